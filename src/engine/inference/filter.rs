//! Filtering a stream as it arrives, in constant memory.

use super::Slot;
use crate::engine::arithmetic::{Accuracy, Exact, Scaled, Semiring};
use crate::engine::blocks::{BlockJob, Chunk, Group, Keep, Workspace};
use crate::engine::operator::Direction;
use crate::engine::{Engine, EngineError};
use crate::math::{Matrix, Wide};
use crate::model::Sequence;

/// P(state | the data so far), for data that comes a piece at a time.
#[derive(Clone, Debug)]
pub struct Filter {
    engine: Engine,
    /// The share of each slot after the latest step. It is empty before the first.
    shares: Vec<Wide>,
    likelihood: Wide,
    steps: usize,
    /// The latest step, if the move from it depends on its time.
    latest: Option<Sequence>,
}

impl Filter {
    /// A filter before its first step.
    pub fn new(engine: &Engine) -> Self {
        Self {
            engine: engine.clone(),
            shares: Vec::new(),
            likelihood: Wide::ONE,
            steps: 0,
            latest: None,
        }
    }

    /// The engine that it runs on.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The steps seen so far.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// ln P(the data so far), with no term for stopping.
    pub fn log_likelihood(&self) -> f64 {
        self.likelihood.ln()
    }

    /// P(`slot` at the latest step | the data so far), or 0 before the first step.
    pub fn share(&self, slot: Slot) -> Wide {
        self.shares.get(slot.state * self.engine.ages() + slot.age).copied().unwrap_or_default()
    }

    /// Takes in more steps, and returns the filter at each: a row of probabilities of the states.
    /// If a step is impossible, the error counts it from the start of the stream, and nothing
    /// changes.
    ///
    /// After the first piece, any transition scores must begin with the move into the piece.
    pub fn push(&mut self, more: &Sequence) -> Result<Matrix, EngineError> {
        let joined = self.joined(more)?;
        let (piece, first) = joined.as_ref().map_or((more, 0), |joined| (joined, 1));
        self.engine.check_inputs(std::slice::from_ref(piece)).map_err(|error| match error {
            EngineError::Moves { sequence, cause } => {
                EngineError::Moves { sequence, cause: cause.later(self.steps - first) }
            }
            other => other,
        })?;
        let mut rows = Matrix::try_zeros(more.len(), self.engine.states())?;
        if more.is_empty() {
            return Ok(rows);
        }
        if !(self.engine.fits_f64() && self.advance(Scaled::USUAL, piece, first, &mut rows)?) {
            self.advance(Exact, piece, first, &mut rows)?;
        }
        if self.engine.model().transitions.rates().is_some() {
            self.latest = Some(more.slice(more.len() - 1..more.len()));
        }
        Ok(rows)
    }

    /// `more` with the previous step put in front, if the move between them depends on times or on
    /// transition scores. The filter does not run over that step again.
    fn joined(&self, more: &Sequence) -> Result<Option<Sequence>, EngineError> {
        let is_scored = self.steps > 0 && more.transition_scores.is_some();
        if more.is_empty() || !(is_scored || self.latest.is_some()) {
            return Ok(None);
        }
        let mut joined = Sequence { transition_scores: None, ..more.clone() };
        self.engine.check_inputs(std::slice::from_ref(&joined))?;
        let before = self.latest.clone().unwrap_or_else(|| joined.slice(0..1));
        joined.splice(0..0, &before);
        Ok(Some(Sequence { transition_scores: more.transition_scores.clone(), ..joined }))
    }

    /// Runs over `piece` from its step `first`. Returns false, and keeps its state, if this
    /// arithmetic may be inaccurate in some share.
    fn advance<R: Semiring>(
        &mut self,
        semiring: R,
        piece: &Sequence,
        first: usize,
        rows: &mut Matrix,
    ) -> Result<bool, EngineError> {
        let (ages, slots, data) = (self.engine.ages(), self.engine.slots(), [piece]);
        let entry: Vec<R::Weight> =
            self.shares.iter().map(|&share| semiring.weight(share)).collect();
        let job = BlockJob {
            open_ended: true,
            ..BlockJob::new(piece, first..piece.len(), (self.steps > 0).then_some(&entry[..]))
        };
        let group = Group { jobs: &[job], direction: Direction::Forward };
        let mut write = |chunk: &Chunk<R::Weight>| {
            for (step, vector) in
                chunk.rows.clone().zip(chunk.vectors.chunks_exact(slots + 1).skip(1))
            {
                for (share, stay) in rows.row_mut(step).iter_mut().zip(vector.chunks_exact(ages)) {
                    let sum = stay.iter().copied().fold(R::ZERO, R::add);
                    *share = R::wide(R::share(sum, vector[slots])).to_f64();
                }
            }
        };
        let pass = self.engine.pass(semiring, &data);
        let exit = pass
            .sweep_on(&group, &mut Workspace::default(), Keep::Nothing, &mut write)?
            .swap_remove(0);
        if exit.accuracy != Accuracy::Full {
            return Ok(false);
        }
        if let Some(row) = exit.zero_at {
            return Err(EngineError::Impossible { sequence: 0, step: self.steps + row });
        }
        let shares: Vec<Wide> = exit.vector.into_iter().map(R::wide).collect();
        // A share near ε is only an upper bound, and later data could make it dominant.
        let near_noise = R::wide(semiring.epsilon());
        if !near_noise.is_zero() && shares.iter().any(|&share| share < near_noise) {
            return Ok(false);
        }
        (self.shares, self.likelihood) = (shares, self.likelihood * exit.gain);
        self.steps += rows.height();
        Ok(true)
    }
}
