//! A model and its data, ready for a command to run.

use foldhash::HashMap;

use super::failure::{Impossibility, note};
use super::flags::{DataSources, Inputs};
use super::input::{no_data, open_model};
use super::progress::Progress;
use super::{Failure, Result};
use crate::engine::{Engine, EngineError, Score, Watch};
use crate::files::data::{Data, KeptColumns, Source, Target};
use crate::model::{Frozen, Model, Reading, Sequence, Values, counted};

/// The most impossible sequences that are reported one by one.
const MAX_NOTES: usize = 5;

pub struct Job {
    pub engine: Engine,
    /// The sequences to work on.
    pub data: Vec<Sequence>,
    /// The sequences that were taken out of `data` because they have probability zero.
    pub impossible: Vec<Impossible>,
    /// The titles of the columns of values, if they have any.
    pub columns: Vec<String>,
    /// The parameters that the model file lists as frozen.
    pub frozen: Frozen,
    /// The names of the data's sources. Empty if the data is the model's own observations.
    pub sources: Vec<String>,
    /// The options with which the data was read.
    pub reading: Reading,
    /// The reader's notes.
    pub notes: Vec<String>,
    /// Under `--keep`, the input's columns for each sequence, by its position in the input.
    pub kept: Vec<KeptColumns>,
    /// For each sequence in `data`, its position in the input.
    positions: Vec<usize>,
    /// The original text of each step that was read as the model's `unknown` symbol, by position in
    /// the input and step.
    unseen: HashMap<(usize, usize), String>,
}

/// A sequence that the model cannot produce.
pub struct Impossible {
    pub sequence: Sequence,
    /// Its position in the input.
    pub position: usize,
    /// The first step at which every path has probability zero.
    pub step: usize,
}

/// One sequence of the input.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// Its index in [`Job::data`].
    Possible(usize),
    Impossible(&'a Impossible),
}

impl Inputs {
    pub fn load(self) -> Result<Job> {
        self.load_with(|_, _| Ok(()))
    }

    /// Like [`Inputs::load`]. Once the model is open, `adjust` may change how the data is read.
    pub fn load_with(
        self,
        adjust: impl FnOnce(&Model, &mut DataSources) -> Result<()>,
    ) -> Result<Job> {
        let path = self.model.clone();
        let job = self.load_optional_data(adjust)?;
        if job.data.is_empty() { Err(no_data(&path)) } else { Ok(job) }
    }

    /// Like [`Inputs::load_with`], but having no data is not an error.
    pub fn load_optional_data(
        self,
        adjust: impl FnOnce(&Model, &mut DataSources) -> Result<()>,
    ) -> Result<Job> {
        let mut feed = self.flags.sources(self.data)?;
        let file = open_model(&self.model)?;
        adjust(&file.model, &mut feed)?;
        if feed.sources.is_empty() {
            return Ok(Job { frozen: file.frozen, ..Job::new(file.model, file.observations) });
        }
        let Data { sequences, columns, unseen, reading, notes, kept, .. } =
            feed.read(Target::Model(&file.model))?;
        let sources = feed.sources.iter().map(Source::name).collect();
        let mut job = Job {
            frozen: file.frozen,
            columns,
            reading,
            notes,
            kept,
            sources,
            ..Job::new(file.model, sequences)
        };
        for (index, spellings) in unseen.into_iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            if let Values::Symbols(codes) = &job.data[index].values {
                let unknown = job.engine.model().emissions.unknown_symbol();
                let steps = (0..codes.len()).filter(|&step| codes.get(step) == unknown);
                job.unseen.extend(steps.map(|step| (index, step)).zip(spellings));
            }
        }
        Ok(job)
    }
}

/// Removes the impossible sequences from `data`, with a note. Fails if all are impossible.
pub fn remove_impossible(data: &mut Vec<Sequence>, scores: &[Score]) -> Result<Vec<Impossible>> {
    if let [Score { impossible_at: Some(step), .. }, ..] = *scores
        && scores.iter().all(|score| score.impossible_at.is_some())
    {
        return Err(Failure::of_engine(EngineError::Impossible { sequence: 0, step }, data));
    }
    let mut impossible = Vec::new();
    for (position, (sequence, score)) in std::mem::take(data).into_iter().zip(scores).enumerate() {
        match score.impossible_at {
            Some(step) => impossible.push(Impossible { sequence, position, step }),
            None => data.push(sequence),
        }
    }
    note(impossible.iter().take(MAX_NOTES).map(|Impossible { sequence, position, step }| {
        let Impossibility { cause, advice } =
            Impossibility::new(sequence, Some(*position), 0, *step);
        format!("{cause}, and is left out; {advice}")
    }));
    note((impossible.len() > MAX_NOTES).then(|| {
        let count = counted(impossible.len(), "sequence");
        format!("in all, {count} have probability zero; `hmm-tui score` lists them")
    }));
    Ok(impossible)
}

impl Job {
    pub fn new(model: Model, data: Vec<Sequence>) -> Self {
        Self {
            engine: Engine::new(model),
            positions: (0..data.len()).collect(),
            data,
            impossible: Vec::new(),
            frozen: Frozen::default(),
            columns: Vec::new(),
            sources: Vec::new(),
            reading: Reading::default(),
            notes: Vec::new(),
            kept: Vec::new(),
            unseen: HashMap::default(),
        }
    }

    /// The original text at `step` of sequence `index`, if it was read as the `unknown` symbol.
    #[inline]
    pub fn unseen(&self, index: usize, step: usize) -> Option<&str> {
        self.unseen.get(&(self.positions[index], step)).map(String::as_str)
    }

    pub fn model(&self) -> &Model {
        self.engine.model()
    }

    pub fn steps(&self) -> usize {
        self.data.iter().map(Sequence::len).sum()
    }

    /// The position in the input of sequence `index`.
    pub fn position(&self, index: usize) -> usize {
        self.positions[index]
    }

    /// How many sequences were read.
    pub fn count(&self) -> usize {
        self.data.len() + self.impossible.len()
    }

    /// The sequence at `position` in the input.
    pub fn item(&self, position: usize) -> Item<'_> {
        match self.impossible.binary_search_by_key(&position, |it| it.position) {
            Ok(index) => Item::Impossible(&self.impossible[index]),
            Err(before) => Item::Possible(position - before),
        }
    }

    /// The index in `data` of the sequence at `position` in the input, as chosen by `--sequence`.
    /// Fails if there is none, or if it was removed as impossible.
    pub fn index_of(&self, position: usize) -> Result<usize> {
        match self.item(position) {
            _ if position >= self.count() => {
                let count = counted(self.count(), "sequence");
                Err(Failure::input(format!(
                    "--sequence {} is past the data's {count}",
                    position + 1
                )))
            }
            Item::Possible(index) => Ok(index),
            Item::Impossible(Impossible { sequence, step, .. }) => {
                Err(Impossibility::new(sequence, Some(position), 0, *step).into())
            }
        }
    }

    /// Runs `work`, which makes about `passes` passes over the data, with a progress bar.
    pub fn run<T>(
        &self,
        activity: &'static str,
        passes: usize,
        work: impl FnOnce(&Engine) -> Result<T, EngineError>,
    ) -> Result<T> {
        self.with_progress(activity, passes, work)
            .map_err(|error| Failure::of_engine(error, &self.data))
    }

    fn with_progress<T>(
        &self,
        activity: &'static str,
        passes: usize,
        work: impl FnOnce(&Engine) -> T,
    ) -> T {
        let watch = Watch::default();
        let _progress = Progress::following(activity, watch.clone(), passes * self.steps());
        work(&self.engine.watching(watch))
    }

    /// Like [`Job::run`], for work that conditions on the data. If some sequences are impossible,
    /// it is repeated without them. That is rare, so the data is not scored first.
    pub fn run_on_possible<T>(
        &mut self,
        activity: &'static str,
        passes: usize,
        work: impl Fn(&Engine, &[Sequence]) -> Result<T, EngineError>,
    ) -> Result<T> {
        match self.with_progress(activity, passes, |engine| work(engine, &self.data)) {
            Err(EngineError::Impossible { .. }) => {
                self.keep_possible()?;
                self.run(activity, passes, |engine| work(engine, &self.data))
            }
            other => Ok(other?),
        }
    }

    pub fn scores(&self) -> Result<Vec<Score>> {
        self.run("scoring", 1, |engine| engine.score(&self.data))
    }

    /// Moves the sequences of probability zero to [`Job::impossible`].
    pub fn keep_possible(&mut self) -> Result<()> {
        let scores = self.scores()?;
        let mut is_possible = scores.iter().map(|score| score.impossible_at.is_none());
        self.impossible.extend(remove_impossible(&mut self.data, &scores)?);
        self.positions.retain(|_| is_possible.next() == Some(true));
        Ok(())
    }
}
