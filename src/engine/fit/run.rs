//! One run of a search: Baum-Welch, hastened by Nesterov's momentum.
//!
//! Each update leaps on by as much again as the numbers have just moved, so a run gathers speed
//! across plateaus at one pass an update. A leap that does not gain is not taken, and the run starts
//! again from rest.

use crate::engine::Watch;
use crate::engine::train::{TrainError, Trainer};
use crate::math::normalize;
use crate::model::{Model, Sequence, Table};

/// The updates that a run's pace is measured over.
pub(super) const STRIDE: usize = 3;
/// The largest factor by which a leap may change a positive number. A probability that was flung
/// toward zero would take long to come back.
const FARTHEST: f64 = 1.7;
/// A run follows another if it is fewer nats behind than this,
const CLOSE_BEHIND: f64 = 0.5;
/// and the roots of their states' visits differ by less than this. Chance moves a root by 0.5.
const ALIKE: f64 = 0.2;

#[derive(Clone)]
pub(super) struct Run {
    pub trainer: Trainer,
    /// What the last stride gained.
    pub gain: f64,
    /// It has settled when a stride gains fewer nats than this.
    pub tolerance: f64,
    /// The runs that it stands for: itself, and those that joined it.
    pub runs: usize,
    /// What a plain update makes of the model before this one, and of this one.
    trail: Option<[Model; 2]>,
}

impl Run {
    pub fn new(trainer: Trainer, tolerance: f64) -> Self {
        Self { trainer, gain: f64::INFINITY, tolerance, runs: 1, trail: None }
    }

    /// Higher is better.
    pub fn merit(&self) -> (bool, f64) {
        (!self.trainer.is_at_min_variance(), self.trainer.objective())
    }

    pub fn is_settled(&self) -> bool {
        self.gain < self.tolerance || self.trainer.updates_left() == 0
    }

    /// Whether two runs have settled on the same optimum, as far as their tolerance can tell.
    pub fn agrees(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.merit(), other.merit());
        ours.0 == theirs.0 && (ours.1 - theirs.1).abs() < 4.0 * self.tolerance
    }

    /// The steps that each state is expected to take up.
    pub fn visits(&self) -> Vec<f64> {
        let counts = self.trainer.counts();
        let exits = counts.transitions.rows().zip(&counts.end);
        exits.map(|(row, end)| end + row.iter().sum::<f64>()).collect()
    }

    /// Whether it is climbing the same hill as `other`, with its states in any order.
    pub fn follows(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.merit(), other.merit());
        let roots = |run: &Self| {
            let mut visits = run.visits();
            visits.sort_by(f64::total_cmp);
            visits.into_iter().map(f64::sqrt)
        };
        ours.0 == theirs.0
            && (-1e-5..CLOSE_BEHIND).contains(&(theirs.1 - ours.1))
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
        while made < count && !self.is_settled() {
            let before = self.trainer.objective();
            let updates = STRIDE.min(self.trainer.updates_left());
            let stride = (0..updates).try_for_each(|_| self.update(data, watch));
            let stride = TrainError::unless_cancelled(stride)?;
            self.gain = stride.map_or(f64::NEG_INFINITY, |()| self.trainer.objective() - before);
            made += 1;
        }
        Ok(made)
    }

    fn update(&mut self, data: &[Sequence], watch: &Watch) -> Result<(), TrainError> {
        // A run ends on a plain update, which keeps to the floor.
        if let Some([last, next]) = self.trail.take().filter(|_| self.trainer.updates_left() > 1) {
            let target = extended(last, &next);
            if target.emissions.check().is_ok()
                && let Some(after) = self.trainer.leap(target, data, watch)?
            {
                self.trail = Some([next, after]);
                return Ok(());
            }
        }
        self.trainer.step(data, watch)?;
        let trail = || [Model::clone(self.trainer.model()), self.trainer.next_model()];
        self.trail = (!self.trainer.is_at_min_variance()).then(trail);
        Ok(())
    }
}

/// `next`, carried on as far again as it is from `last`.
fn extended(mut last: Model, next: &Model) -> Model {
    for table in next.tables() {
        let numbers = last.numbers_mut(table).into_iter().flatten();
        for (number, &next) in numbers.zip(next.numbers(table).into_iter().flatten()) {
            let scaled = || next * (next / *number).clamp(1.0 / FARTHEST, FARTHEST);
            *number = match table {
                Table::Means | Table::Covariances => next + (next - *number),
                _ if table == Table::Start || next == 0.0 => next,
                Table::StayProbabilities => scaled().min(1.0),
                _ => scaled(),
            };
        }
        if table != Table::Start && next.is_simplex(table) {
            for state in 0..next.states.len() {
                normalize(last.row_mut(table, state));
            }
        }
    }
    last.follow_transitions();
    last
}
