//! The Viterbi paths and the posteriors, which several figures share.

use std::ops::Range;

use crate::engine::spans::{CheckpointCache, Span, batches};
use crate::engine::{Engine, EngineError, Method};
use crate::math::parallel::in_order;
use crate::math::{Matrix, normalize};
use crate::model::{Codes, Sequence};

pub struct Decoding {
    /// The Viterbi path of each sequence.
    pub paths: Vec<Codes>,
    /// Each state's expected share of the steps. It is empty if there is no data.
    pub shares: Vec<f64>,
    cache: CheckpointCache,
}

impl Decoding {
    pub fn new(engine: &Engine, data: &[Sequence]) -> Result<Self, EngineError> {
        let paths =
            engine.decode(data, Method::Viterbi)?.into_iter().map(|path| path.states).collect();
        let mut decoding =
            Self { paths, shares: Vec::new(), cache: CheckpointCache::new(engine, data)? };
        let mut shares = vec![0.0; engine.model().states.len()];
        decoding.each_posterior(
            engine,
            data,
            |_, it| 0..it.len(),
            |_, _, gamma| {
                shares.iter_mut().zip(gamma).for_each(|(sum, share)| *sum += share);
            },
        )?;
        if normalize(&mut shares) > 0.0 {
            decoding.shares = shares;
        }
        Ok(decoding)
    }

    /// Calls `visit` with the sequence's index, the step and γ, for the `wanted` steps of each
    /// sequence in order.
    pub fn each_posterior(
        &self,
        engine: &Engine,
        data: &[Sequence],
        wanted: impl Fn(usize, &Sequence) -> Range<usize> + Sync,
        mut visit: impl FnMut(usize, usize, &[f64]),
    ) -> Result<(), EngineError> {
        let smooth = |spans: Vec<Span>| {
            let mut tables = Vec::new();
            for span in spans {
                let wanted = wanted(span.index, span.sequence);
                let steps = span.steps.start.max(wanted.start)..span.steps.end.min(wanted.end);
                if !steps.is_empty() {
                    let gamma =
                        self.cache.of(&span)?.posteriors(engine, span.sequence, steps.clone())?;
                    tables.push((span.index, steps, gamma));
                }
            }
            Ok(tables)
        };
        let take = |tables: Vec<(usize, Range<usize>, Matrix)>| {
            for (index, steps, gamma) in tables {
                steps.zip(gamma.rows()).for_each(|(step, row)| visit(index, step, row));
            }
            Ok(())
        };
        in_order(
            batches(data, |it| 0..it.len(), 8 * CheckpointCache::window_steps(engine)),
            smooth,
            take,
        )
    }
}
