//! One run of a search: Baum-Welch with momentum, a few updates at a time.

use std::sync::Arc;

use super::proposals::mixed_keeping_start;
use crate::engine::Watch;
use crate::engine::train::{Momentum, Narrowing, PointMass, PointMasses, TrainError, Trainer};
use crate::model::{Model, Sequence};

/// The updates in a stride, over which a run's rate of gain is measured.
pub(super) const STRIDE: usize = 3;
/// Two runs may be approaching the same optimum if they differ by fewer nats than this.
const MERGE_NATS: f64 = 0.5;
/// The square roots of their states' occupancies must also differ by less than this. The square
/// root of a Poisson count has a standard deviation of about 0.5.
const MERGE_ROOT_OCCUPANCY: f64 = 0.2;

/// The rank of a run. A sound run, which is one that is not spurious, beats a spurious one whatever
/// their objectives.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct RankKey {
    pub sound: bool,
    pub objective: f64,
}

/// The origin of a model that gets no more updates, because they would make it spurious.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fallback {
    /// The best model with one state fewer, with a state duplicated.
    Smaller,
    /// The best model with one spread for all states.
    Tied,
    /// The best model for the data without its scattered repeated values, such as this one.
    Without(PointMass),
    /// The last sound model of a run.
    Stopped,
}

#[derive(Clone)]
pub(super) struct Run {
    pub trainer: Trainer,
    /// The rise in the objective over the last stride.
    pub gain: f64,
    /// The run has converged when a stride gains fewer nats than this.
    pub tolerance: f64,
    /// The number of runs that it represents: itself, and those that were merged into it.
    pub merged: usize,
    pub narrowing: Narrowing,
    pub fallback: Option<Fallback>,
    masses: Arc<PointMasses>,
    momentum: Momentum,
}

impl Run {
    pub fn new(trainer: Trainer, tolerance: f64, masses: Arc<PointMasses>) -> Self {
        let (gain, narrowing) = (f64::INFINITY, trainer.narrowing(&masses));
        Self {
            trainer,
            gain,
            tolerance,
            merged: 1,
            narrowing,
            fallback: None,
            masses,
            momentum: Momentum::default(),
        }
    }

    /// Marks the run as a fallback, which gets no more updates.
    pub fn into_fallback(self, fallback: Fallback) -> Self {
        Self { fallback: Some(fallback), merged: 1, ..self }
    }

    pub fn model(&self) -> &Model {
        self.trainer.model()
    }

    pub fn rank_key(&self) -> RankKey {
        RankKey { sound: !self.narrowing.is_spurious(), objective: self.trainer.objective() }
    }

    pub fn is_finished(&self) -> bool {
        self.fallback.is_some() || self.gain < self.tolerance || self.trainer.updates_left() == 0
    }

    /// Whether two runs have converged on the same optimum, to within their tolerance.
    pub fn agrees(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.rank_key(), other.rank_key());
        ours.sound == theirs.sound
            && (ours.objective - theirs.objective).abs() < 4.0 * self.tolerance
    }

    /// Whether this run is converging to the same optimum as `other`, with its states in any order.
    pub fn approaches(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.rank_key(), other.rank_key());
        let roots = |run: &Self| {
            let mut occupancy = run.trainer.counts().occupancy();
            occupancy.sort_by(f64::total_cmp);
            occupancy.into_iter().map(f64::sqrt)
        };
        ours.sound == theirs.sound
            && (-1e-5..MERGE_NATS).contains(&(theirs.objective - ours.objective))
            && roots(self)
                .zip(roots(other))
                .all(|(ours, theirs)| (ours - theirs).abs() < MERGE_ROOT_OCCUPANCY)
    }

    /// Makes up to `count` strides, and returns how many it made.
    pub fn advance(
        &mut self,
        count: usize,
        data: &[Sequence],
        watch: &Watch,
    ) -> Result<usize, TrainError> {
        let mut made = 0;
        while made < count && !self.is_finished() {
            let gain = TrainError::unless_cancelled(self.stride(data, watch))?;
            self.gain = gain.unwrap_or(f64::NEG_INFINITY);
            made += 1;
        }
        self.narrowing = self.trainer.narrowing(&self.masses);
        Ok(made)
    }

    /// Makes one stride, and returns its gain.
    fn stride(&mut self, data: &[Sequence], watch: &Watch) -> Result<f64, TrainError> {
        let before = self.trainer.objective();
        for _ in 0..STRIDE.min(self.trainer.updates_left()) {
            self.momentum.update(&mut self.trainer, data, watch)?;
        }
        if self.trainer.objective() - before < self.tolerance && self.trainer.updates_left() > 1 {
            self.revive_zeros(data, watch)?;
        }
        Ok(self.trainer.objective() - before)
    }

    /// Makes every start and transition possible again, if that raises the objective. A probability
    /// that has reached zero can force a step into the wrong state, and no update can raise it.
    fn revive_zeros(&mut self, data: &[Sequence], watch: &Watch) -> Result<(), TrainError> {
        if self.trainer.move_if_better(mixed_keeping_start(self.model(), 1e-6), data, watch)? {
            self.momentum = Momentum::default();
        }
        Ok(())
    }
}
