//! One path for each sequence, by step or by segment.

use std::ops::Range;

use foldhash::HashSet;
use serde::Serialize;

use super::accuracy;
use crate::cli::Result;
use crate::cli::job::Job;
use crate::cli::report::{Report, json, nats};
use crate::engine::spans::{CheckpointCache, Span};
use crate::engine::{Checkpoints, Confusion, EngineError, Method, Path};
use crate::explain::word_ends;
use crate::files::output::json::Array;
use crate::files::output::{Column, Format, Label, ValueColumns, write_supported_segments};
use crate::math::{Matrix, Wide, parallel, significant};
use crate::model::{Datum, Segment, SegmentSupport, Sequence, Times};

pub struct Decoded {
    job: Job,
    method: Method,
    paths: Vec<Path>,
    confusion: Option<Confusion>,
}

/// The keys that a sequence has whether it is listed by step or by segment.
#[derive(Serialize)]
struct CommonKeys {
    log_probability: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<Vec<String>>,
}

#[derive(Serialize)]
struct ByStep<T, S, P> {
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<T>,
    #[serde(flatten)]
    common_keys: CommonKeys,
    path: S,
    #[serde(skip_serializing_if = "Option::is_none")]
    probabilities: Option<P>,
}

#[derive(Serialize)]
struct BySegment<S> {
    #[serde(flatten)]
    common_keys: CommonKeys,
    segments: S,
}

#[derive(Serialize)]
struct SegmentJson<'a> {
    start: usize,
    end: usize,
    state: &'a Label,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_interval: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from_interval: Option<[&'a str; 2]>,
}

/// The input's columns that `--keep` adds, without those that are already shown as observations.
struct ExtraColumns<'a> {
    titles: Vec<&'a str>,
}

impl<'a> ExtraColumns<'a> {
    fn new(job: &'a Job, shown: &[String]) -> Self {
        let mut seen: HashSet<&str> = shown.iter().map(String::as_str).collect();
        let titles = job.kept.iter().flatten().map(|(title, _)| title.as_str());
        Self { titles: titles.filter(|title| seen.insert(title)).collect() }
    }

    /// One sequence's cells under each title, or `None` where its file lacks the column.
    fn cells(&self, job: &'a Job, index: usize) -> Vec<Option<&'a Times>> {
        let columns = job.kept.get(job.position(index)).map_or(&[][..], Vec::as_slice);
        let find =
            |title: &&str| columns.iter().find(|(own, _)| own == title).map(|(_, cells)| cells);
        self.titles.iter().map(find).collect()
    }
}

/// The keys beside `sequences`.
#[derive(Serialize)]
#[serde(untagged)]
enum Header<'a> {
    Labelled(accuracy::Accuracy<'a>),
    States(json::States<'a>),
}

impl Decoded {
    pub fn new(mut job: Job, method: Method) -> Result<Self> {
        let paths =
            job.run_on_possible("decoding", 2, |engine, data| engine.decode(data, method))?;
        let mut confusion = None;
        for (sequence, path) in job.data.iter().zip(&paths) {
            if let Some(labels) = &sequence.labels {
                let empty = || Confusion::new(job.model().states.len());
                confusion.get_or_insert_with(empty).add(labels, &path.states);
            }
        }
        Ok(Self { job, method, paths, confusion })
    }

    /// γ over some steps of a sequence, or the filtered probabilities under `--method filter`.
    fn probabilities(
        &self,
        cache: &CheckpointCache,
        index: usize,
        steps: Range<usize>,
    ) -> Result<Matrix> {
        let (engine, sequence) = (&self.job.engine, &self.job.data[index]);
        let span = Span { index, sequence, steps: steps.clone(), wanted: steps.clone() };
        let (checkpoints, states) = (cache.of(&span)?, self.job.model().states.len());
        if self.method != Method::Filter {
            return Ok(checkpoints.posteriors(engine, sequence, steps)?);
        }
        let mut filter = Vec::new();
        for steps in cache.windows(&span) {
            let trellis = checkpoints.forward_backward(engine, sequence, steps.clone())?;
            for step in steps {
                filter.extend((0..states).map(|state| trellis.filter(step, state).to_f64()));
            }
        }
        Ok(Matrix::from_flat(states, filter))
    }

    pub fn steps(&self, report: &mut Report, with_probabilities: bool) -> Result<()> {
        let (job, model) = (&self.job, self.job.model());
        let cache = || job.run("smoothing", 4, |engine| CheckpointCache::new(engine, &job.data));
        let cache = with_probabilities.then(cache).transpose()?;
        if report.format == Format::Json {
            return self.steps_json(report, cache.as_ref());
        }
        let values = ValueColumns::new(report.format, model, &job.columns);
        let (states, labelled) =
            (Label::each(report.format, &model.states), self.confusion.is_some());
        let mut columns: Vec<Column> = values.columns().chain([Column::text("state")]).collect();
        columns.extend(labelled.then(|| Column::text("label")));
        columns.extend(model.states.iter().filter(|_| with_probabilities).map(Column::number));
        let kept = ExtraColumns::new(job, &values.titles);
        columns.extend(kept.titles.iter().copied().map(Column::text));
        let width = columns.len() + 1;
        report.steps(
            job,
            |it| 0..it.len(),
            columns,
            width,
            |span, rows| {
                let (sequence, path) = (span.sequence, &self.paths[span.index].states);
                let table = |cache| self.probabilities(cache, span.index, span.steps.clone());
                let probabilities = cache.as_ref().map(table).transpose()?;
                let kept = kept.cells(job, span.index);
                for step in span.steps.clone() {
                    let row = match job.unseen(span.index, step) {
                        Some(word) => rows.at(step).text(word),
                        None => values.write(rows.at(step), &sequence.values, step),
                    };
                    row.label(&states[path.get(step).unwrap_or(0)]);
                    if let Some(label) =
                        sequence.labels.as_ref().and_then(|labels| labels.get(step))
                    {
                        row.label(&states[label]);
                    } else if labelled {
                        row.blank();
                    }
                    if let Some(probabilities) = &probabilities {
                        row.numbers(probabilities.row(step - span.steps.start));
                    }
                    kept.iter()
                        .fold(row, |row, cells| row.text(cells.map_or("", |it| it.get(step))))
                        .end();
                }
                Ok(())
            },
        )?;
        self.summarise(report)
    }

    fn steps_json(&self, report: &mut Report, cache: Option<&CheckpointCache>) -> Result<()> {
        let states = &Label::each(Format::Json, &self.job.model().states);
        let result = |index: usize| {
            let (sequence, path) = (&self.job.data[index], &self.paths[index].states);
            let all = 0..sequence.len();
            Ok(ByStep {
                times: json::times(sequence, all.clone()),
                common_keys: self.common_keys(index),
                path: json::by_step(all.clone(), 1, move |step| {
                    path.get(step).map(|it| &states[it])
                }),
                probabilities: cache.map(|cache| {
                    let table =
                        move |steps| self.probabilities(cache, index, steps).map(json::MatrixRows);
                    json::by_range(all, states.len(), table)
                }),
            })
        };
        let width = if cache.is_some() { states.len() } else { 1 };
        let sequences = json::sequences(&self.job, |it| it.len() * width, result);
        report.json_sequences(self.header(cache.is_some()), sequences)
    }

    fn support(&self) -> Result<Vec<Vec<SegmentSupport>>> {
        self.job.run("smoothing", 6, |engine| {
            let support = |(sequence, path): (&Sequence, &Path)| -> Result<_, EngineError> {
                Checkpoints::new(engine, sequence)?.segment_support(engine, sequence, &path.states)
            };
            parallel::try_map(self.job.data.iter().zip(&self.paths), support)
        })
    }

    pub fn segments(&self, report: &mut Report, with_probabilities: bool) -> Result<()> {
        let (format, names) = (report.format, &self.job.model().states);
        let support = with_probabilities.then(|| self.support()).transpose()?;
        let support = support.as_deref();
        if format != Format::Json {
            let paths = self.job.data.iter().zip(self.paths.iter().map(|path| &path.states));
            let (paths, named) = (Vec::from_iter(paths), format.names_sequences(self.job.count()));
            write_supported_segments(report.block()?, format, names, &paths, named, support)?;
            return self.summarise(report);
        }
        let states = &Label::each(format, names);
        let result = |index: usize| {
            let times = self.job.data[index].times.as_ref();
            let time = move |step| times.map(|times| times.get(step));
            let segment = move |(number, Segment { steps, state }): (usize, Segment)| {
                let support = support.map(|support| support[index][number]);
                SegmentJson {
                    start: steps.start + 1,
                    end: steps.end,
                    state: &states[state],
                    from: time(steps.start),
                    to: time(steps.end - 1),
                    probability: support.map(|it| it.probability),
                    start_interval: support.map(|it| [it.earliest + 1, it.latest + 1]),
                    from_interval: support
                        .and_then(|it| Some([time(it.earliest)?, time(it.latest)?])),
                }
            };
            let segments = move || self.paths[index].states.segments().enumerate().map(segment);
            Ok(BySegment { common_keys: self.common_keys(index), segments: Array(segments) })
        };
        report.json_sequences(self.header(false), json::sequences(&self.job, Sequence::len, result))
    }

    fn header(&self, lists_states: bool) -> Option<Header<'_>> {
        let states = &self.job.model().states;
        let labelled =
            self.confusion.as_ref().map(|it| Header::Labelled(accuracy::json(it, states)));
        labelled.or(lists_states.then_some(Header::States(json::States { states })))
    }

    fn common_keys(&self, index: usize) -> CommonKeys {
        CommonKeys { log_probability: self.paths[index].log_probability, words: self.words(index) }
    }

    /// The words into which the path segments the text, if the states are B, M, E and S.
    fn words(&self, index: usize) -> Option<Vec<String>> {
        let (model, path) = (self.job.model(), &self.paths[index].states);
        let sequence = Some(&self.job.data[index]).filter(|it| it.symbols().is_some())?;
        let (ends, mut words) = (word_ends(model)?, vec![String::new()]);
        for (step, state) in path.iter().flatten().enumerate() {
            let symbol =
                if let Datum::Symbol(symbol) = sequence.datum(step, 0) { symbol } else { "?" };
            words.last_mut()?.push_str(self.job.unseen(index, step).unwrap_or(symbol));
            words.extend((ends.contains(&state) && step + 1 < path.len()).then(String::new));
        }
        Some(words)
    }

    fn summarise(&self, report: &mut Report) -> Result<()> {
        let total: f64 = self.paths.iter().map(|path| path.log_probability).sum();
        let subject = match (self.job.model().normalized, self.paths.len()) {
            (true, 1) => "P(path, data)",
            (true, _) => "P(paths, data)",
            (false, _) => "weight",
        };
        // The probability itself is printed only if it is within the range of `f64`.
        let plain = Some(Wide::from_ln(total)).filter(|plain| plain.fits());
        let plain = plain.map(|it| format!(", so {subject} = {}", significant(it, 6)));
        report.sentence(format!("ln {subject} = {}{}.", nats(total), plain.unwrap_or_default()))?;
        if total == f64::NEG_INFINITY {
            report.result_sentence(
                "The most probable states of the single steps form a path of probability zero.",
            )?;
        }
        if report.format.is_for_people() {
            for words in (0..self.paths.len()).map_while(|index| self.words(index)) {
                report.sentence(format!("Words: {}", words.join(" / ")))?;
            }
        }
        let states = &self.job.model().states;
        self.confusion.as_ref().map_or(Ok(()), |it| accuracy::write(report, it, states))
    }
}
