//! The M step for the durations. It maximises Σ ended·ln h + went on·ln(1 − h), where the hazard h
//! is the probability that a stay ends at a length that it has reached. In that form, a stay that
//! is censored by the end of the data contributes only its observed steps.

use crate::engine::DurationCounts;
use crate::math::Wide;
use crate::model::{Durations, Entry, NO_DATA, Ratio, Remark, Rules, Table};

/// How many of one state's stays ended, and how many went on, at each length.
#[derive(Clone, Copy)]
struct StayCounts<'a> {
    ended: &'a [f64],
    went_on: &'a [f64],
}

impl<'a> StayCounts<'a> {
    fn of(counts: &'a DurationCounts, state: usize) -> Self {
        Self { ended: counts.ended.row(state), went_on: counts.went_on.row(state) }
    }

    /// The expected number of stays censored at `age` + 1 steps. Those censored at one step carry
    /// no information, and count as 0.
    fn censored(self, age: usize) -> f64 {
        let reached = age.checked_sub(1).map_or(0.0, |before| self.went_on[before]);
        let left = reached - self.ended[age] - self.went_on[age];
        if left > 1e-12 * reached { left } else { 0.0 }
    }

    /// The expected number of stays of each length, with each censored stay distributed over the
    /// longer lengths according to `probabilities`.
    fn completed(self, probabilities: &[f64]) -> Vec<f64> {
        let (mut hazards, mut tail) = (probabilities.to_vec(), 0.0);
        for hazard in hazards.iter_mut().rev().filter(|probability| **probability > 0.0) {
            tail += *hazard;
            *hazard /= tail;
        }
        let mut open = 0.0;
        let complete = |(age, hazard): (usize, f64)| {
            open += self.censored(age);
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
        let mut surviving = 1.0;
        let probability = |(stop, go): (f64, f64)| {
            let ends = surviving * (stop / (stop + go));
            surviving *= go / (stop + go);
            ends
        };
        odds.into_iter().map(probability).collect()
    }

    /// The log-likelihood of these counts under a distribution of durations.
    fn log_likelihood(self, probabilities: &[Wide]) -> f64 {
        let term = |count: f64, probability: Wide| {
            if count > 0.0 { count * probability.ln() } else { 0.0 }
        };
        let mut tail = Wide::ZERO;
        let terms = probabilities.iter().enumerate().rev().map(|(age, &probability)| {
            tail = tail + probability;
            term(self.ended[age], probability) + term(self.censored(age), tail)
        });
        terms.sum()
    }
}

/// See [`crate::engine::Counts::ratio`]. The censored stays are completed under the new
/// distribution.
pub(super) fn ratio(durations: &Durations, counts: &DurationCounts, entry: Entry) -> Option<Ratio> {
    let mut new = durations.clone();
    reestimate(&mut new, counts, &Rules::default(), &mut Vec::new());
    let pmf: Vec<f64> = new.stays(entry.state).into_iter().map(Wide::to_f64).collect();
    let stays = StayCounts::of(counts, entry.state).completed(&pmf);
    let whole: f64 = stays.iter().sum();
    match new {
        Durations::Table { .. } => Some(Ratio { part: whole * pmf[entry.column], whole }),
        Durations::Poisson { rates, .. } => {
            // The rate is the mean of the extra steps only if the cut at `max` removes no real mass.
            let extra: f64 = stays.iter().enumerate().map(|(age, count)| age as f64 * count).sum();
            let part = whole * rates[entry.state];
            ((part - extra).abs() <= 1e-4 * extra + NO_DATA).then_some(Ratio { part, whole })
        }
        Durations::NegativeBinomial { .. } => None,
    }
}

/// The derivative of ln P by the link of each entry of `table`, which belongs to `durations`.
///
/// With cᵈ stays of each length once the censored ones are completed, and C in all, it is
/// Σ (cᵈ − C·pᵈ) × ∂ ln(pᵈ before it is scaled to sum to 1).
pub(in crate::engine) fn gradient(
    durations: &Durations,
    counts: &DurationCounts,
    table: Table,
) -> Vec<f64> {
    let of_state = |state: usize| {
        let pmf: Vec<f64> = durations.stays(state).into_iter().map(Wide::to_f64).collect();
        let completed = StayCounts::of(counts, state).completed(&pmf);
        let all: f64 = completed.iter().sum();
        let excess =
            completed.iter().zip(&pmf).map(|(count, probability)| count - all * probability);
        let weighted_sum = |score: &mut dyn FnMut(f64) -> f64| {
            vec![excess.clone().enumerate().map(|(extra, it)| it * score(extra as f64)).sum()]
        };
        match durations {
            Durations::Table { .. } => excess.clone().collect(),
            Durations::Poisson { .. } => weighted_sum(&mut |extra| extra),
            Durations::NegativeBinomial { successes, .. } if table == Table::StaySuccesses => {
                let (r, mut sum) = (successes[state], 0.0);
                weighted_sum(&mut |extra| {
                    sum += if extra > 0.0 { r / (r + extra - 1.0) } else { 0.0 };
                    sum
                })
            }
            Durations::NegativeBinomial { probabilities, .. } => {
                weighted_sum(&mut |extra| -extra * probabilities[state])
            }
        }
    };
    (0..counts.ended.height()).flat_map(of_state).collect()
}

pub(super) fn reestimate(
    durations: &mut Durations,
    counts: &DurationCounts,
    rules: &Rules,
    remarks: &mut Vec<Remark>,
) {
    for state in 0..counts.ended.height() {
        let own = StayCounts::of(counts, state);
        let free = |table: Table| !rules.frozen.contains(table.at(state, 0));
        let seen = own.ended[0] + own.went_on[0] >= NO_DATA;
        let (table, had_data) = match durations {
            Durations::Table { probabilities } => {
                let row = probabilities.row_mut(state);
                (Table::StayProbabilities, update_table(row, state, own, rules))
            }
            Durations::Poisson { rates, max } => {
                if seen && free(Table::StayRates) {
                    update_poisson(&mut rates[state], *max, own);
                }
                (Table::StayRates, seen || !free(Table::StayRates))
            }
            Durations::NegativeBinomial { successes, probabilities, max } => {
                let free = [Table::StaySuccesses, Table::StayProbabilities].map(free);
                if seen {
                    let numbers = [&mut successes[state], &mut probabilities[state]];
                    update_negative_binomial(numbers, free, *max, own);
                }
                (Table::StaySuccesses, seen || free == [false; 2])
            }
        };
        if !had_data {
            remarks.push(Remark::NoData { table, state });
        }
    }
}

fn update_table(row: &mut [f64], state: usize, own: StayCounts, rules: &Rules) -> bool {
    let entry = |age| Table::StayProbabilities.at(state, age);
    let seen = own.ended[0] + own.went_on[0] + rules.pseudocount >= NO_DATA;
    if seen && !(0..row.len()).any(|age| rules.frozen.contains(entry(age))) {
        let estimate = own.product_limit(row, rules.pseudocount);
        row.copy_from_slice(&estimate);
        return true;
    }
    // Hazards cannot hold one probability fixed. Repeatedly completing the censored stays converges
    // to the same optimum, under any constraint.
    (0..20).all(|_| {
        let stays = own.completed(row);
        rules.reestimate(row, |age| stays[age], entry)
    })
}

fn update_poisson(rate: &mut f64, max: usize, own: StayCounts) {
    let scaled = |by: f64| (*rate * by.exp()).min(1e15);
    let durations = |by| Durations::Poisson { rates: vec![scaled(by)], max };
    *rate = scaled(local_maximum(|by| own.log_likelihood(&durations(by).stays(0))));
}

/// The likelihood has a long ridge in the two parameters, so one line search changes the mean alone
/// and the other the shape alone.
fn update_negative_binomial(numbers: [&mut f64; 2], free: [bool; 2], max: usize, own: StayCounts) {
    let [successes, probability] = numbers;
    let lines: &[[f64; 2]] = match free {
        [true, true] => &[[0.0, 1.0], [1.0, 1.0]],
        [true, false] => &[[1.0, 0.0]],
        [false, true] => &[[0.0, 1.0]],
        [false, false] => &[],
    };
    for line in lines {
        let moved = |by: f64| {
            let [more, odds] = line.map(|share| (share * by).exp());
            let (odds, same) = (*probability * odds, odds == 1.0);
            (
                *successes * more,
                if same { *probability } else { odds / (odds + (1.0 - *probability)) },
            )
        };
        let value = |by| match moved(by) {
            // With more successes than this, the distribution is Poisson to within rounding.
            (count, probability)
                if (1e-9..=1e8).contains(&count) && probability >= 1e-300 || by == 0.0 =>
            {
                let (successes, probabilities) = (vec![count], vec![probability]);
                own.log_likelihood(
                    &Durations::NegativeBinomial { successes, probabilities, max }.stays(0),
                )
            }
            _ => f64::NEG_INFINITY,
        };
        (*successes, *probability) = moved(local_maximum(value));
    }
}

/// The position of a local maximum of `value` near 0, by Newton's method. `value` is never lower
/// there than at 0.
fn local_maximum(value: impl Fn(f64) -> f64) -> f64 {
    const DELTA: f64 = 1e-4;
    let (mut at, mut here) = (0.0, value(0.0));
    for _ in 0..8 {
        let (left, right) = (value(at - DELTA), value(at + DELTA));
        let (slope, curvature) =
            ((right - left) / (2.0 * DELTA), (2.0 * here - left - right) / (DELTA * DELTA));
        let step = if curvature > slope.abs() { slope / curvature } else { slope.signum() };
        if step.is_nan() || (step * slope).abs() < 1e-11 {
            break;
        }
        let trials = (0..6).map(|halved| at + step * 0.5f64.powi(halved));
        match trials.map(|to| (to, value(to))).find(|&(_, there)| there > here) {
            Some(better) => (at, here) = better,
            None => break,
        }
    }
    at
}
