//! Completing the gaps in data.

use std::slice::from_ref;

use super::spans::{CheckpointCache, Span, batches, in_order};
use super::{Engine, EngineError, Method};
use crate::math::argmax;
use crate::model::{Kind, Sequence, Values};

/// The value for a gap: a symbol's index, or a whole row of numbers.
struct Patch {
    sequence: usize,
    step: usize,
    guess: Vec<f64>,
}

impl Engine {
    /// `data` with the likeliest symbol or the expected number in each gap, given everything else.
    /// Scores stay as they are.
    pub fn filled(&self, data: &[Sequence]) -> Result<Vec<Sequence>, EngineError> {
        for (index, score) in self.score(data)?.into_iter().enumerate() {
            score.possible(index)?;
        }
        let (checkpoint_cache, mut filled) = (CheckpointCache::new(self, data)?, data.to_vec());
        let find = |spans: Vec<Span>| {
            let mut patches = Vec::new();
            for span @ Span { index, sequence, steps, .. } in &spans {
                let mut gaps =
                    steps.clone().filter(|&step| sequence.values.lacks_any(step)).peekable();
                let Some(&first) = gaps.peek() else { continue };
                let trellis = checkpoint_cache.of(span)?.forward_backward(
                    self,
                    sequence,
                    first..steps.end,
                )?;
                patches.extend(gaps.filter_map(|step| {
                    Some(self.patch(*index, step, trellis.completion(sequence, step)?))
                }));
            }
            Ok::<_, EngineError>(patches)
        };
        in_order(
            batches(data, |it| 0..it.len(), CheckpointCache::window(self)),
            find,
            |patches| {
                patches.into_iter().for_each(|patch| patch.apply(&mut filled));
                Ok(())
            },
        )?;
        // Symbols that are each the likeliest may be impossible together. Those of one path are not.
        let scores =
            if self.model().symbols().is_some() { self.score(&filled)? } else { Vec::new() };
        for (index, _) in scores.iter().enumerate().filter(|(_, it)| it.impossible_at.is_some()) {
            let path = self.decode(from_ref(&data[index]), Method::Viterbi)?.swap_remove(0).states;
            for step in (0..path.len()).filter(|&step| data[index].values.is_gap(step)) {
                let is_on_path = |state| f64::from(path.get(step) == Some(state));
                let symbols =
                    self.model().expected(&Vec::from_iter((0..self.states()).map(is_on_path)));
                self.patch(index, step, symbols.unwrap_or_default()).apply(&mut filled);
            }
        }
        Ok(filled)
    }

    fn patch(&self, sequence: usize, step: usize, mut guess: Vec<f64>) -> Patch {
        match self.model().emissions.kind() {
            Kind::Categorical => guess = vec![argmax(&guess) as f64],
            Kind::Poisson => guess.iter_mut().for_each(|count| *count = count.round()),
            _ => {}
        }
        Patch { sequence, step, guess }
    }
}

impl Patch {
    fn apply(self, data: &mut [Sequence]) {
        match &mut data[self.sequence].values {
            Values::Symbols(codes) => codes.set(self.step, Some(self.guess[0] as usize)),
            Values::Numbers(rows) => rows.row_mut(self.step).copy_from_slice(&self.guess),
        }
    }
}
