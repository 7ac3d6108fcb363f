//! `--fill`: the data, with its missing values imputed.

use serde::Serialize;

use crate::cli::Result;
use crate::cli::failure::note;
use crate::cli::job::{Item, Job};
use crate::cli::report::{Report, json};
use crate::engine::Undefined;
use crate::files::output::json::Array;
use crate::files::output::{Column, DataFile, Format, Layout, ValueColumns};
use crate::model::{Sequence, counted};

#[derive(Serialize)]
struct Filled<T, F, O> {
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<T>,
    filled: F,
    observations: O,
}

/// Writes the imputed data: as a data file if `as_data` is set, and otherwise in the report's
/// format.
pub fn write(report: &mut Report, mut job: Job, as_data: bool) -> Result<()> {
    Undefined::check_observations(job.model())?;
    let filled = job.run_on_possible("filling", 6, |engine, data| engine.filled(data))?;
    let job = &job;
    let gaps = |it: &Sequence| (0..it.len()).filter(|&step| it.values.lacks_any(step)).count();
    let unfilled = if job.model().terms().is_empty() { 0 } else { filled.iter().map(gaps).sum() };
    note((unfilled > 0).then(|| {
        format!(
            "the gaps in {} are not filled, since a covariate is missing there too",
            counted(unfilled, "step")
        )
    }));
    let was_filled = |index: usize, step: usize| {
        job.data[index].values.lacks_any(step) && !filled[index].values.lacks_any(step)
    };
    if as_data {
        // An impossible sequence keeps its gaps, so that no data is lost.
        let mut filled = filled.into_iter();
        let all = (0..job.count()).filter_map(|position| match job.item(position) {
            Item::Possible(_) => filled.next(),
            Item::Impossible(it) => Some(it.sequence.clone()),
        });
        let file = DataFile { layout: Layout::usual(job.model()), compressed: false };
        return Ok(file.write(
            report.block()?,
            job.model(),
            &job.columns,
            &Vec::from_iter(all)[..],
        )?);
    }
    let values = &ValueColumns::new(report.format, job.model(), &job.columns);
    let width = values.titles.len();
    if report.format == Format::Json {
        let result = |index: usize| {
            let (before, after) = (&job.data[index], &filled[index].values);
            let gaps = move || (0..before.len()).filter(move |&step| was_filled(index, step));
            Ok(Filled {
                times: json::times(before, 0..before.len()),
                filled: Array(move || gaps().map(|step| step + 1)),
                observations: json::by_step(0..after.len(), width, move |step| {
                    values.json(after, step)
                }),
            })
        };
        return report.json_sequences((), json::sequences(job, |it| it.len() * width, result));
    }
    let columns = values.columns().chain([Column::text("filled")]);
    report.steps(
        job,
        |it: &Sequence| 0..it.len(),
        columns,
        width + 2,
        |span, rows| {
            for step in span.steps.clone() {
                let row = values.write(rows.at(step), &filled[span.index].values, step);
                if was_filled(span.index, step) { row.text("yes").end() } else { row.blank().end() }
            }
            Ok(())
        },
    )
}
