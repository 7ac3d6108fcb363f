//! One run of a search: Baum-Welch, accelerated by Nesterov's momentum.
//!
//! Each update is extrapolated by as much again as the parameters have just moved, which crosses
//! plateaus quickly at one pass for each update. An extrapolation that does not raise the objective
//! is discarded, and the momentum is reset.

use std::sync::Arc;

use super::moves::released;
use crate::engine::Watch;
use crate::engine::train::{Narrowing, PointMass, PointMasses, TrainError, Trainer};
use crate::math::normalize;
use crate::model::{Constraint, Definition, Model, Sequence, Table};

/// The updates in a stride, over which a run's rate of gain is measured.
pub(super) const STRIDE: usize = 3;
/// The largest factor by which extrapolation may change a positive number. A probability that came
/// too near zero would take many updates to recover.
const LARGEST_FACTOR: f64 = 1.7;
/// Two runs may be approaching the same optimum if they differ by fewer nats than this.
const CLOSE_BEHIND: f64 = 0.5;
/// The square roots of their states' occupancies must also differ by less than this. The square root
/// of a Poisson count has a standard deviation of about 0.5.
const ALIKE: f64 = 0.2;

/// How good a run is. A sound run beats a spurious one, whatever their objectives.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Merit {
    pub sound: bool,
    pub objective: f64,
}

/// Where a model came from that gets no more updates, because they would make it spurious.
#[derive(Clone, Copy, Debug)]
pub(super) enum Held {
    /// It is the best with one state fewer, with a state duplicated.
    Smaller,
    /// It is the best with one spread for all states.
    Tied,
    /// It is the best for the data without its scattered repeated values, such as this one.
    Without(PointMass),
    /// It is the last sound model of a run.
    Stopped,
}

#[derive(Clone)]
pub(super) struct Run {
    pub trainer: Trainer,
    /// What the last stride gained.
    pub gain: f64,
    /// It has converged when a stride gains fewer nats than this.
    pub tolerance: f64,
    /// The runs that it stands for: itself, and those that were merged into it.
    pub merged: usize,
    pub narrowing: Narrowing,
    pub held: Option<Held>,
    masses: Arc<PointMasses>,
    /// What a plain update makes of the previous model, and of the present one.
    momentum: Option<[Model; 2]>,
}

impl Run {
    pub fn new(trainer: Trainer, tolerance: f64, masses: Arc<PointMasses>) -> Self {
        let (gain, narrowing) = (f64::INFINITY, trainer.narrowing(&masses));
        Self { trainer, gain, tolerance, merged: 1, narrowing, held: None, masses, momentum: None }
    }

    /// The same run, which makes no more updates.
    pub fn hold(self, held: Held) -> Self {
        Self { held: Some(held), merged: 1, ..self }
    }

    pub fn model(&self) -> &Model {
        self.trainer.model()
    }

    pub fn merit(&self) -> Merit {
        Merit { sound: !self.narrowing.is_spurious(), objective: self.trainer.objective() }
    }

    pub fn is_finished(&self) -> bool {
        self.held.is_some() || self.gain < self.tolerance || self.trainer.updates_left() == 0
    }

    /// Whether two runs have converged on the same optimum, as far as their tolerance can tell.
    pub fn agrees(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.merit(), other.merit());
        ours.sound == theirs.sound
            && (ours.objective - theirs.objective).abs() < 4.0 * self.tolerance
    }

    /// Whether it is heading for the same optimum as `other`, with its states in any order.
    pub fn approaches(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.merit(), other.merit());
        let roots = |run: &Self| {
            let mut occupancy = run.trainer.counts().occupancy();
            occupancy.sort_by(f64::total_cmp);
            occupancy.into_iter().map(f64::sqrt)
        };
        ours.sound == theirs.sound
            && (-1e-5..CLOSE_BEHIND).contains(&(theirs.objective - ours.objective))
            && roots(self).zip(roots(other)).all(|(ours, theirs)| (ours - theirs).abs() < ALIKE)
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
        (0..STRIDE.min(self.trainer.updates_left())).try_for_each(|_| self.update(data, watch))?;
        if self.trainer.objective() - before < self.tolerance && self.trainer.updates_left() > 1 {
            self.release(data, watch)?;
        }
        Ok(self.trainer.objective() - before)
    }

    /// Makes every start and move possible again, if that raises the objective. A probability that
    /// has reached zero can hold a step in a state that does not suit it, and no update frees it.
    fn release(&mut self, data: &[Sequence], watch: &Watch) -> Result<(), TrainError> {
        if self.trainer.move_if_better(released(self.model(), 1e-6), data, watch)? {
            self.momentum = None;
        }
        Ok(())
    }

    fn update(&mut self, data: &[Sequence], watch: &Watch) -> Result<(), TrainError> {
        // A run ends on a plain update, which respects the minimum variance.
        let momentum = self.momentum.take().filter(|_| self.trainer.updates_left() > 1);
        if let Some([last, next]) = momentum {
            let target = extrapolated(last, &next);
            if target.emissions.check().is_ok()
                && let Some(after) = self.trainer.extrapolate(target, data, watch)?
            {
                self.momentum = Some([next, after]);
                return Ok(());
            }
        }
        self.trainer.step(data, watch)?;
        let momentum = || [self.model().clone(), self.trainer.next_model()];
        self.momentum = (!self.trainer.is_at_min_variance()).then(momentum);
        Ok(())
    }
}

/// `next`, moved on as far again as it is from `last`.
fn extrapolated(mut last: Model, next: &Model) -> Model {
    for (table, parameter) in next.described() {
        let Definition { constraint, limits: (least, greatest), .. } = parameter.definition;
        let factor = |ratio: f64| ratio.clamp(1.0 / LARGEST_FACTOR, LARGEST_FACTOR);
        let numbers = last.numbers_mut(table).into_iter().flatten();
        for (number, &next) in numbers.zip(next.numbers(table).into_iter().flatten()) {
            let moved = match constraint {
                _ if table == Table::Start || next == *number => next,
                Constraint::Real | Constraint::Covariance => next + (next - *number),
                Constraint::Angle => next + (next - *number).sin(),
                Constraint::Positive | Constraint::Simplex => next * factor(next / *number),
                Constraint::UnitInterval => {
                    let odds = factor(next / *number * (1.0 - *number) / (1.0 - next));
                    next * odds / (next * odds + (1.0 - next))
                }
            };
            *number = moved.clamp(least.min(next), greatest.max(next));
        }
        if table != Table::Start && parameter.is_simplex() {
            for state in 0..next.states.len() {
                normalize(last.row_mut(table, state));
            }
        }
    }
    last.follow_transitions();
    last
}
