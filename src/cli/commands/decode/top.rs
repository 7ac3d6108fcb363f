//! `--top`: the likeliest paths.

use std::ops::Range;

use crate::cli::Result;
use crate::cli::input::Job;
use crate::cli::report::{Json, Report};
use crate::engine::spans::{bundles, in_order};
use crate::engine::{Checkpoints, Engine, EngineError, TopPaths};
use crate::files::output::{Column, Format, Label, Rows};
use crate::math::Wide;
use crate::model::{Codes, Names, Segment};

/// The longest path that people are shown step by step.
const SPELT: usize = 24;

/// The paths of one sequence.
struct Found {
    index: usize,
    paths: TopPaths,
    log_likelihood: f64,
}

/// Shows `take` the paths of each sequence in turn.
fn each(job: &Job, count: usize, mut take: impl FnMut(&Found) -> Result<()>) -> Result<()> {
    let search = |engine: &Engine, index: usize| -> Result<Found, EngineError> {
        let checkpoints = Checkpoints::new(engine, &job.data[index])?;
        let paths = checkpoints.top_paths(engine, &job.data[index], count)?;
        Ok(Found { index, paths, log_likelihood: checkpoints.score().log_likelihood })
    };
    // With several sequences, the results themselves show the progress.
    if job.data.len() == 1 {
        return take(&job.run("searching", 7, |engine| search(engine, 0))?);
    }
    let search = |index: usize| search(&job.engine, index);
    let groups = bundles(0..job.data.len(), |&index| job.data[index].len() + count, 1 << 12);
    in_order(
        groups,
        |group| Ok(group.into_iter().map(search).collect::<Result<Vec<_>, _>>()?),
        |found| found.iter().try_for_each(&mut take),
    )
}

/// The ranks of `found`, in pieces that are worth a thread's while.
fn pieces(job: &Job, found: &Found) -> impl Iterator<Item = Range<usize>> {
    let (size, count) = (((1 << 16) / job.data[found.index].len()).max(1), found.paths.len());
    (0..count).step_by(size).map(move |first| first..count.min(first + size))
}

pub fn write(report: &mut Report, job: &Job, count: usize) -> Result<()> {
    job.possible_scores()?;
    if report.format == Format::Json { json(report, job, count) } else { table(report, job, count) }
}

fn json(report: &mut Report, job: &Job, count: usize) -> Result<()> {
    let states = Label::each(Format::Json, &job.model().states);
    report.sequences(Json::default(), |report, json| {
        each(job, count, |found| {
            let make = |ranks: Range<usize>| -> Result<Json> {
                let mut json = Json::default();
                for rank in ranks {
                    json.open('{').key("log_probability").number(found.paths.log_probability(rank));
                    let (path, list) = (found.paths.states(rank), json.key("path").open('['));
                    path.iter()
                        .fold(list, |it, state| it.label(&states, state))
                        .close(']')
                        .close('}');
                }
                Ok(json)
            };
            json.open('{').key("name").text(&job.data[found.index].name).key("paths").open('[');
            in_order(pieces(job, found), make, |piece| Ok(report.spill(json.append(&piece))?))?;
            json.close(']').close('}');
            Ok(())
        })
    })
}

fn table(report: &mut Report, job: &Job, count: usize) -> Result<()> {
    let (format, names) = (report.format, &job.model().states);
    let named = format.names_sequences(job.data.len());
    let titles = match (format.is_for_people(), job.model().normalized) {
        (false, _) => ["log_probability", "probability", "share", "running_share"],
        (true, true) => ["ln P", "P(path, data)", "share", "running"],
        (true, false) => ["ln weight", "weight", "share", "running"],
    };
    let columns = (named.then(|| Column::text("sequence")).into_iter())
        .chain([Column::count("rank", count)])
        .chain(titles.map(Column::number))
        .chain([Column::text("path")]);
    let mut table = report.table(columns)?;
    each(job, count, |found @ Found { index, paths, log_likelihood }| {
        let share = |rank| Wide::from_ln((paths.log_probability(rank) - log_likelihood).min(0.0));
        let add = |sum: &mut Wide, rank| {
            *sum = *sum + share(rank);
            Some(*sum)
        };
        let running: Vec<Wide> = (0..paths.len()).scan(Wide::ZERO, add).collect();
        let make = |ranks: Range<usize>| -> Result<Rows> {
            let mut rows = Rows::new(format);
            for rank in ranks {
                if named {
                    rows.text(&job.data[*index].name);
                }
                let ln = paths.log_probability(rank);
                rows.count(rank + 1).nats(ln).exp(ln).wide(share(rank));
                rows.wide(running[rank]).text(&spelt(&paths.states(rank), names, format)).end();
            }
            Ok(rows)
        };
        in_order(pieces(job, found), make, |rows| Ok(table.write(&rows)?))
    })?;
    Ok(table.finish()?)
}

/// The states of `path`. People get a long one as runs, such as `fair×48 loaded×18`.
fn spelt(path: &Codes, names: &Names, format: Format) -> String {
    let mut text = String::new();
    for Segment { steps, state } in path.segments() {
        if format.is_for_people() && path.len() > SPELT {
            text.extend([&names[state], "×", itoa::Buffer::new().format(steps.len()), " "]);
        } else {
            steps.for_each(|_| text.extend([&names[state], " "]));
        }
    }
    text.pop();
    text
}
