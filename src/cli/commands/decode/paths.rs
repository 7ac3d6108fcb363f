//! `--top` and `--draws`: several paths for each sequence.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::cli::Result;
use crate::cli::job::Job;
use crate::cli::report::{Report, json};
use crate::engine::{Checkpoints, Engine, EngineError, Path, TopPaths};
use crate::files::output::json::Array;
use crate::files::output::{Column, Format, Label, Rows};
use crate::math::Wide;
use crate::math::parallel::{bundles, in_order};
use crate::model::{Codes, Names, Segment};

/// The longest path that is listed step by step in formats for people.
const MAX_LISTED_STEPS: usize = 24;

/// Which paths to list.
#[derive(Clone, Copy)]
pub enum Selection {
    Likeliest(usize),
    Drawn { count: usize, seed: u64 },
}

impl Selection {
    fn count(self) -> usize {
        let (Self::Likeliest(count) | Self::Drawn { count, .. }) = self;
        count
    }
}

/// The paths of one sequence, which are built a few at a time.
struct Paths<'a> {
    job: &'a Job,
    index: usize,
    log_likelihood: f64,
    source: Source,
}

enum Source {
    Likeliest(TopPaths),
    Drawn { checkpoints: Box<Checkpoints>, count: usize, seed: u64 },
}

impl<'a> Paths<'a> {
    fn new(job: &'a Job, index: usize, selection: Selection) -> Result<Self> {
        let find = |engine: &Engine| -> Result<Self, EngineError> {
            let checkpoints = Checkpoints::new(engine, &job.data[index])?;
            let log_likelihood = checkpoints.score().log_likelihood;
            let source = match selection {
                Selection::Likeliest(count) => {
                    Source::Likeliest(checkpoints.top_paths(engine, &job.data[index], count)?)
                }
                // Each sequence has its own random numbers, so that its draws are independent.
                Selection::Drawn { count, seed } => {
                    let seed = seed ^ (job.position(index) as u64).reverse_bits();
                    Source::Drawn { checkpoints: checkpoints.into(), count, seed }
                }
            };
            Ok(Self { job, index, log_likelihood, source })
        };
        // With several sequences there is no bar, since results appear as each one finishes.
        if job.data.len() == 1 { job.run("searching", 7, find) } else { Ok(find(&job.engine)?) }
    }

    /// The indices of the paths, in ranges that one thread builds at a time.
    fn ranges(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let steps = self.job.data[self.index].len();
        match &self.source {
            Source::Likeliest(paths) => json::ranges(0..paths.len(), steps),
            // Draws in one range share a forward-backward pass, so a range holds at least eight.
            Source::Drawn { count, .. } => json::ranges(0..*count, steps.min(1 << 12)),
        }
    }

    fn build(&self, numbers: Range<usize>) -> Result<Vec<Path>> {
        let (engine, sequence) = (&self.job.engine, &self.job.data[self.index]);
        match &self.source {
            Source::Likeliest(paths) => {
                let path = |rank| Path {
                    log_probability: paths.log_probability(rank),
                    states: paths.states(rank),
                };
                Ok(numbers.map(path).collect())
            }
            Source::Drawn { checkpoints, seed, .. } => {
                Ok(checkpoints.draw_paths(engine, sequence, *seed, numbers)?)
            }
        }
    }

    /// P(path | data), from ln P(path, data).
    fn posterior(&self, log_probability: f64) -> Wide {
        Wide::from_ln((log_probability - self.log_likelihood).min(0.0))
    }

    /// The cumulative sum of P(path | data) over the most probable paths. It is empty for draws,
    /// which may repeat.
    fn cumulative_posteriors(&self) -> Vec<Wide> {
        let Source::Likeliest(paths) = &self.source else { return Vec::new() };
        let add = |sum: &mut Wide, rank| {
            *sum = *sum + self.posterior(paths.log_probability(rank));
            Some(*sum)
        };
        (0..paths.len()).scan(Wide::ZERO, add).collect()
    }
}

pub fn write(report: &mut Report, mut job: Job, selection: Selection) -> Result<()> {
    job.keep_possible()?;
    if report.format == Format::Json {
        json(report, &job, selection)
    } else {
        table(report, &job, selection)
    }
}

#[derive(Serialize)]
struct SequenceJson<P> {
    paths: P,
}

#[derive(Serialize)]
struct PathJson<S> {
    log_probability: f64,
    path: S,
}

fn json(report: &mut Report, job: &Job, selection: Selection) -> Result<()> {
    let names = &Label::each(Format::Json, &job.model().states);
    let entry = move |Path { log_probability, states }| {
        let states = Arc::new(states);
        let path = Array(move || {
            let states = Arc::clone(&states);
            (0..states.len()).map(move |step| states.get(step).map(|state| &names[state]))
        });
        PathJson { log_probability, path }
    };
    let result = |index| {
        let paths = Paths::new(job, index, selection)?;
        let ranges: Vec<_> = paths.ranges().collect();
        let build = move |numbers| Ok(Vec::from_iter(paths.build(numbers)?.into_iter().map(entry)));
        Ok(SequenceJson { paths: json::joined(move || Ok(ranges.clone().into_iter()), build) })
    };
    report.json_sequences((), json::sequences(job, |it| it.len() * selection.count(), result))
}

fn table(report: &mut Report, job: &Job, selection: Selection) -> Result<()> {
    let (format, names) = (report.format, &job.model().states);
    let named = format.names_sequences(job.count());
    let titles = match (format.is_for_people(), job.model().normalized) {
        (false, _) => ["log_probability", "probability", "share", "running_share"],
        (true, true) => ["ln P", "P(path, data)", "share", "running"],
        (true, false) => ["ln weight", "weight", "share", "running"],
    };
    let (number, titles) = match selection {
        Selection::Likeliest(_) => ("rank", &titles[..]),
        Selection::Drawn { .. } => ("draw", &titles[..3]),
    };
    let columns = (named.then(|| Column::text("sequence")).into_iter())
        .chain([Column::count(number, selection.count())])
        .chain(titles.iter().copied().map(Column::number))
        .chain([Column::text("path")]);
    let mut table = report.table(columns)?;
    let mut write = |paths: &Paths| {
        let running = paths.cumulative_posteriors();
        let make = |numbers: Range<usize>| -> Result<Rows> {
            let mut rows = Rows::new(format);
            for (number, path) in numbers.clone().zip(paths.build(numbers)?) {
                if named {
                    rows.text(&job.data[paths.index].name);
                }
                let ln = path.log_probability;
                rows.count(number + 1).nats(ln).exp(ln).wide(paths.posterior(ln));
                if let Some(&total) = running.get(number) {
                    rows.wide(total);
                }
                rows.text(&path_text(&path.states, names, format)).end();
            }
            Ok(rows)
        };
        in_order(paths.ranges(), make, |rows| Ok(table.write(&rows)?))
    };
    let groups =
        bundles(0..job.data.len(), |&index| job.data[index].len() + selection.count(), 1 << 12);
    let find = |group: Vec<usize>| {
        group.into_iter().map(|index| Paths::new(job, index, selection)).collect()
    };
    in_order(groups, find, |found: Vec<Paths>| found.iter().try_for_each(&mut write))?;
    Ok(table.finish()?)
}

/// The states of `path`. Formats for people have a long one as runs, such as `fair×48 loaded×18`.
fn path_text(path: &Codes, names: &Names, format: Format) -> String {
    let mut text = String::new();
    for Segment { steps, state } in path.segments() {
        if format.is_for_people() && path.len() > MAX_LISTED_STEPS {
            text.extend([&names[state], "×", itoa::Buffer::new().format(steps.len()), " "]);
        } else {
            steps.for_each(|_| text.extend([&names[state], " "]));
        }
    }
    text.pop();
    text
}
