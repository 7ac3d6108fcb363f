//! The M step for transitions whose stationary distribution π is also the start.
//!
//! It maximises Σ nᵢⱼ ln aᵢⱼ + Σ sᵢ ln πᵢ(A), which has no closed form. Each round multiplies
//! every entry by the positive part of its gradient over the negative part, and is kept only if it
//! raises the objective.

use super::update::update_exits;
use crate::engine::Counts;
use crate::math::Matrix;
use crate::model::{Entry, Model, Rules, Table, stationary_gradient};

const ROUNDS: usize = 50;
/// A round that gains fewer nats than this is the last.
const TOLERANCE: f64 = 1e-11;

/// The best transitions, starting from `old` or from `plain`, the update that ignores the start.
pub(super) fn maximise(old: &Model, plain: Model, counts: &Counts, rules: &Rules) -> Model {
    let objective = Objective { old, counts, rules };
    let mut best = objective.evaluate(plain);
    let kept = objective.value(old);
    if best.value <= kept {
        best = Point { model: old.clone(), value: kept };
    }
    // A round costs N³, and the start matters little beside the counts of so many states.
    for _ in 0..if old.states.len() > 100 { 1 } else { ROUNDS } {
        let Some(start_slope) = start_gradient(&best.model, &counts.start) else { break };
        let mut trials =
            (0..12).map(|halved| objective.step(&best.model, &start_slope, 0.5f64.powi(halved)));
        let Some(trial) = trials.find(|trial| trial.value > best.value - TOLERANCE) else { break };
        if trial.value < best.value + TOLERANCE {
            break;
        }
        best = trial;
    }
    best.model
}

struct Point {
    model: Model,
    value: f64,
}

struct Objective<'a> {
    old: &'a Model,
    counts: &'a Counts,
    rules: &'a Rules,
}

impl Objective<'_> {
    /// The transitions and the `end` of `state` that training may change.
    fn free(&self, state: usize) -> impl Iterator<Item = Entry> {
        let exits = self.old.row_entries(Table::Transitions.at(state, 0)).into_iter();
        exits.filter(|&entry| self.old.get(entry) > 0.0 && !self.rules.frozen.contains(entry))
    }

    fn count(&self, entry: Entry) -> f64 {
        self.counts.of_chain(entry) + self.rules.pseudocount
    }

    fn value(&self, model: &Model) -> f64 {
        let term =
            |count: f64, probability: f64| if count > 0.0 { count * probability.ln() } else { 0.0 };
        let exits = (0..model.states.len()).flat_map(|state| self.free(state));
        let starts = self.counts.start.iter().zip(&model.start).map(|(&n, &p)| term(n, p));
        exits.map(|entry| term(self.count(entry), model.get(entry))).chain(starts).sum()
    }

    /// Sets the start of `model` to its stationary distribution, and evaluates the objective.
    fn evaluate(&self, mut model: Model) -> Point {
        let value = model.stationary_start().map_or(f64::NEG_INFINITY, |start| {
            model.start = start;
            self.value(&model)
        });
        Point { model, value }
    }

    /// One multiplicative update, with each factor raised to the power `step_size`.
    fn step(&self, from: &Model, start_slope: &Matrix, step_size: f64) -> Point {
        let start_slope = |entry: Entry| match entry.table {
            Table::Transitions => start_slope[(entry.state, entry.column)],
            _ => 0.0,
        };
        let unsmoothed = Rules { frozen: self.rules.frozen.clone(), ..Rules::default() };
        let mut model = from.clone();
        for state in 0..from.states.len() {
            let total = |of: &dyn Fn(Entry) -> f64| self.free(state).map(of).sum::<f64>();
            let (free_mass, all_start_slopes) =
                (total(&|entry| from.get(entry)), total(&start_slope));
            let all_counts = total(&|entry| self.count(entry));
            update_exits(&mut model, state, &unsmoothed, |entry| {
                let share = from.get(entry) / free_mass;
                let net = start_slope(entry) - share * all_start_slopes;
                let (up, down) =
                    (self.count(entry) + net.max(0.0), share * all_counts + (-net).max(0.0));
                // An entry that fell to zero at once could make the chain reducible.
                share * if down > 0.0 { (up / down).clamp(1e-6, 1e6).powf(step_size) } else { 1.0 }
            });
        }
        self.evaluate(model)
    }
}

/// The derivative of Σ sᵢ ln πᵢ by each ln aᵢⱼ, with the rows kept summing to 1.
pub(in crate::engine) fn start_gradient(model: &Model, starts: &[f64]) -> Option<Matrix> {
    stationary_gradient(&model.ongoing_transitions(), &model.start, starts, true)
}
