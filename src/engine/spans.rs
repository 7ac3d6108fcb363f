//! Processing any amount of data a window at a time: in order, on all threads, in bounded memory.

use std::borrow::Cow;
use std::ops::Range;

use super::{Checkpoints, Engine, EngineError};
pub use crate::math::parallel::{bundles, in_order};
use crate::math::{parallel, pieces};
use crate::model::Sequence;

/// Some steps of one sequence.
#[derive(Clone, Debug)]
pub struct Span<'a> {
    /// The sequence's index in the data.
    pub index: usize,
    pub sequence: &'a Sequence,
    pub steps: Range<usize>,
    /// All the steps wanted of this sequence, which are divided among its spans.
    pub wanted: Range<usize>,
}

impl Span<'_> {
    pub fn is_last(&self) -> bool {
        self.steps.end == self.wanted.end
    }
}

/// The `wanted` steps of each sequence, in batches of about `most` steps: one piece of a long
/// sequence, or many short ones. Every sequence has a span, if only an empty one.
pub fn batches<'a>(
    data: &'a [Sequence],
    wanted: impl Fn(&Sequence) -> Range<usize>,
    most: usize,
) -> impl Iterator<Item = Vec<Span<'a>>> {
    let most = most.max(1);
    let spans = data.iter().enumerate().flat_map(move |(index, sequence)| {
        let wanted = wanted(sequence);
        (wanted.start..wanted.end.max(wanted.start + 1)).step_by(most).map(move |start| {
            let steps = start..wanted.end.min(start + most);
            Span { index, sequence, steps, wanted: wanted.clone() }
        })
    });
    bundles(spans, |span| span.steps.len(), most)
}

/// Checkpoints for each sequence of a data set. Only those of long sequences are kept.
pub struct CheckpointCache {
    engine: Engine,
    long: foldhash::HashMap<usize, Checkpoints>,
}

impl CheckpointCache {
    /// The steps in a window whose trellis takes a few megabytes.
    pub fn window_steps(engine: &Engine) -> usize {
        let has_matrices = engine.model().has_varying_transitions();
        let cells = if has_matrices { engine.states().pow(2) } else { engine.slots() };
        ((1 << 15) / cells).max(1024).min((1 << 21) / cells).max(1)
    }

    pub fn new(engine: &Engine, data: &[Sequence]) -> Result<Self, EngineError> {
        let long = data.iter().enumerate().filter(|(_, it)| it.len() > Self::window_steps(engine));
        let long = parallel::try_map(long, |(index, sequence)| {
            Checkpoints::new(engine, sequence).map(|it| (index, it))
        })?;
        Ok(Self { engine: engine.clone(), long: long.into_iter().collect() })
    }

    /// The steps of `span`, a window at a time.
    #[cfg(feature = "app")]
    pub fn windows(&self, span: &Span) -> impl Iterator<Item = Range<usize>> + use<> {
        pieces(span.steps.clone(), Self::window_steps(&self.engine))
    }

    /// The checkpoints of the sequence that `span` is part of.
    pub fn of(&self, span: &Span) -> Result<Cow<'_, Checkpoints>, EngineError> {
        match self.long.get(&span.index) {
            Some(checkpoints) => Ok(Cow::Borrowed(checkpoints)),
            None => Checkpoints::new(&self.engine, span.sequence).map(Cow::Owned),
        }
    }
}
