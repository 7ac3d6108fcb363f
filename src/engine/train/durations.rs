//! The M step for the durations. It maximises Σ ended·ln h + went on·ln(1 − h), where the
//! hazard h is the chance that a stay ends at a length that it has reached. In that form a stay
//! that the end of the data cut off counts for just what was seen of it.

use crate::engine::DurationCounts;
use crate::math::Wide;
use crate::model::{Durations, Entry, NO_DATA, Ratio, Remark, Rules, Table};

/// How many of one state's stays ended, and how many went on, at each length.
#[derive(Clone, Copy)]
struct Hazards<'a> {
    ended: &'a [f64],
    went_on: &'a [f64],
}

impl<'a> Hazards<'a> {
    fn of(counts: &'a DurationCounts, state: usize) -> Self {
        Self { ended: counts.ended.row(state), went_on: counts.went_on.row(state) }
    }

    /// The stays that the data cut off at d + 1 steps. Those cut off at one step carry no information.
    fn cut_off(self, age: usize) -> f64 {
        let reached = age.checked_sub(1).map_or(0.0, |before| self.went_on[before]);
        let left = reached - self.ended[age] - self.went_on[age];
        if left > 1e-12 * reached { left } else { 0.0 }
    }

    /// The expected stays of each length, with those cut off shared out as `law` would end them.
    fn completed(self, law: &[f64]) -> Vec<f64> {
        let (mut hazards, mut tail) = (law.to_vec(), 0.0);
        for hazard in hazards.iter_mut().rev().filter(|chance| **chance > 0.0) {
            tail += *hazard;
            *hazard /= tail;
        }
        let mut open = 0.0;
        let complete = |(age, hazard): (usize, f64)| {
            open += self.cut_off(age);
            let closed = open * hazard;
            open -= closed;
            self.ended[age] + closed
        };
        hazards.into_iter().enumerate().map(complete).collect()
    }

    /// Kaplan and Meier's estimate. At lengths that no stay reached, the old hazards remain.
    fn product_limit(self, old: &[f64], pseudocount: f64) -> Vec<f64> {
        let (mut later, mut tail) = (0.0, 0.0);
        let mut odds = vec![(0.0, 1.0); old.len()];
        for age in (0..old.len()).rev().filter(|&age| old[age] > 0.0) {
            let (stop, go) = (self.ended[age] + pseudocount, self.went_on[age] + later);
            odds[age] = if stop + go < NO_DATA { (old[age], tail) } else { (stop, go) };
            (later, tail) = (later + pseudocount, tail + old[age]);
        }
        let mut alive = 1.0;
        let chance = |(stop, go): (f64, f64)| {
            let ends = alive * (stop / (stop + go));
            alive *= go / (stop + go);
            ends
        };
        odds.into_iter().map(chance).collect()
    }

    /// The log-likelihood of these counts under a distribution of durations.
    fn value(self, law: &[Wide]) -> f64 {
        let term = |count: f64, chance: Wide| if count > 0.0 { count * chance.ln() } else { 0.0 };
        let mut tail = Wide::ZERO;
        let terms = law.iter().enumerate().rev().map(|(age, &chance)| {
            tail = tail + chance;
            term(self.ended[age], chance) + term(self.cut_off(age), tail)
        });
        terms.sum()
    }
}

/// See [`crate::engine::Counts::ratio`]. The cut-off stays are completed under the new distribution.
pub(super) fn ratio(law: &Durations, counts: &DurationCounts, entry: Entry) -> Option<Ratio> {
    let mut new = law.clone();
    reestimate(&mut new, counts, &Rules::default(), &mut Vec::new());
    let chances: Vec<f64> = new.stays(entry.state).into_iter().map(Wide::to_f64).collect();
    let whole: f64 = Hazards::of(counts, entry.state).completed(&chances).iter().sum();
    match new {
        Durations::Table { .. } => Some(Ratio { part: whole * chances[entry.column], whole }),
        Durations::Poisson { rates, .. } => Some(Ratio { part: whole * rates[entry.state], whole }),
        Durations::NegativeBinomial { .. } => None,
    }
}

/// The derivative of ln P by the link of each entry of `table`, which belongs to `durations`.
///
/// With cᵈ stays of each length once those that were cut off are completed, and C in all, it is
/// Σ (cᵈ − C·pᵈ) × ∂ ln(pᵈ before it is scaled to sum to 1).
pub(in crate::engine) fn gradient(
    durations: &Durations,
    counts: &DurationCounts,
    table: Table,
) -> Vec<f64> {
    let of_state = |state: usize| {
        let chances: Vec<f64> = durations.stays(state).into_iter().map(Wide::to_f64).collect();
        let completed = Hazards::of(counts, state).completed(&chances);
        let all: f64 = completed.iter().sum();
        let excess = completed.iter().zip(&chances).map(|(count, chance)| count - all * chance);
        let weighed = |score: &mut dyn FnMut(f64) -> f64| {
            vec![excess.clone().enumerate().map(|(extra, it)| it * score(extra as f64)).sum()]
        };
        match durations {
            Durations::Table { .. } => excess.clone().collect(),
            Durations::Poisson { .. } => weighed(&mut |extra| extra),
            Durations::NegativeBinomial { successes, .. } if table == Table::StaySuccesses => {
                let (r, mut sum) = (successes[state], 0.0);
                weighed(&mut |extra| {
                    sum += if extra > 0.0 { r / (r + extra - 1.0) } else { 0.0 };
                    sum
                })
            }
            Durations::NegativeBinomial { probabilities, .. } => {
                weighed(&mut |extra| -extra * probabilities[state])
            }
        }
    };
    (0..counts.ended.height()).flat_map(of_state).collect()
}

pub(super) fn reestimate(
    law: &mut Durations,
    counts: &DurationCounts,
    rules: &Rules,
    remarks: &mut Vec<Remark>,
) {
    for state in 0..counts.ended.height() {
        let hazards = Hazards::of(counts, state);
        let free = |table: Table| !rules.frozen.contains(table.at(state, 0));
        let seen = hazards.ended[0] + hazards.went_on[0] >= NO_DATA;
        let (table, had_data) = match law {
            Durations::Table { probabilities } => {
                let row = probabilities.row_mut(state);
                (Table::StayProbabilities, update_table(row, state, hazards, rules))
            }
            Durations::Poisson { rates, max } => {
                if seen && free(Table::StayRates) {
                    update_poisson(&mut rates[state], *max, hazards);
                }
                (Table::StayRates, seen || !free(Table::StayRates))
            }
            Durations::NegativeBinomial { successes, probabilities, max } => {
                let free = [Table::StaySuccesses, Table::StayProbabilities].map(free);
                if seen {
                    let numbers = [&mut successes[state], &mut probabilities[state]];
                    update_negative_binomial(numbers, free, *max, hazards);
                }
                (Table::StaySuccesses, seen || free == [false; 2])
            }
        };
        if !had_data {
            remarks.push(Remark::NoData { table, state });
        }
    }
}

fn update_table(row: &mut [f64], state: usize, hazards: Hazards, rules: &Rules) -> bool {
    let entry = |age| Table::StayProbabilities.at(state, age);
    let seen = hazards.ended[0] + hazards.went_on[0] + rules.pseudocount >= NO_DATA;
    if seen && !(0..row.len()).any(|age| rules.frozen.contains(entry(age))) {
        let estimate = hazards.product_limit(row, rules.pseudocount);
        row.copy_from_slice(&estimate);
        return true;
    }
    // Hazards cannot hold one probability fixed. Completing the cut-off stays again and again
    // converges to the same optimum, under any constraint.
    (0..20).all(|_| {
        let stays = hazards.completed(row);
        rules.reestimate(row, |age| stays[age], entry)
    })
}

fn update_poisson(rate: &mut f64, max: usize, hazards: Hazards) {
    let scaled = |by: f64| (*rate * by.exp()).min(1e15);
    let law = |by| Durations::Poisson { rates: vec![scaled(by)], max };
    *rate = scaled(climb(|by| hazards.value(&law(by).stays(0))));
}

/// The two numbers lie on a long ridge, so one line search changes the mean alone and the other
/// the shape alone.
fn update_negative_binomial(numbers: [&mut f64; 2], free: [bool; 2], max: usize, hazards: Hazards) {
    let [successes, chance] = numbers;
    let lines: &[[f64; 2]] = match free {
        [true, true] => &[[0.0, 1.0], [1.0, 1.0]],
        [true, false] => &[[1.0, 0.0]],
        [false, true] => &[[0.0, 1.0]],
        [false, false] => &[],
    };
    for line in lines {
        let moved = |by: f64| {
            let [more, odds] = line.map(|share| (share * by).exp());
            let (odds, same) = (*chance * odds, odds == 1.0);
            (*successes * more, if same { *chance } else { odds / (odds + (1.0 - *chance)) })
        };
        let value = |by| match moved(by) {
            // With more successes than this, the distribution is Poisson to within rounding.
            (count, chance) if (1e-9..=1e8).contains(&count) && chance >= 1e-300 || by == 0.0 => {
                let (successes, probabilities) = (vec![count], vec![chance]);
                hazards
                    .value(&Durations::NegativeBinomial { successes, probabilities, max }.stays(0))
            }
            _ => f64::NEG_INFINITY,
        };
        (*successes, *chance) = moved(climb(value));
    }
}

/// Where `value` peaks near 0, by Newton's method. It is never lower there than at 0.
fn climb(value: impl Fn(f64) -> f64) -> f64 {
    const PROBE: f64 = 1e-4;
    let (mut at, mut here) = (0.0, value(0.0));
    for _ in 0..8 {
        let (left, right) = (value(at - PROBE), value(at + PROBE));
        let (slope, bend) =
            ((right - left) / (2.0 * PROBE), (2.0 * here - left - right) / (PROBE * PROBE));
        let stride = if bend > slope.abs() { slope / bend } else { slope.signum() };
        if stride.is_nan() || (stride * slope).abs() < 1e-11 {
            break;
        }
        let trials = (0..6).map(|halved| at + stride * 0.5f64.powi(halved));
        match trials.map(|to| (to, value(to))).find(|&(_, there)| there > here) {
            Some(better) => (at, here) = better,
            None => break,
        }
    }
    at
}
