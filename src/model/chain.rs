//! The long-run behaviour of the hidden chain, which does not depend on any data.

use nalgebra::{DMatrix, DVector};

use super::Model;
use crate::math::{Matrix, argmax, normalize};

impl Model {
    /// The transitions given that the sequence does not stop, so that every row sums to 1. A state
    /// that always stops gets a self-transition of 1. In continuous time they are for one unit of
    /// time.
    pub fn ongoing_transitions(&self) -> Matrix {
        if let Some(rates) = self.transitions.rates() {
            return rates.over(1.0);
        }
        let mut rows = self.transitions.matrix().clone();
        for state in 0..rows.height() {
            if normalize(rows.stored_mut(state).1) == 0.0 {
                rows[(state, state)] = 1.0;
            }
        }
        rows
    }

    /// The stationary distribution of the transitions within each closed class of states, in the
    /// order of the classes' first states. For a semi-Markov model these are shares of the stays.
    pub fn stationary_distributions(&self) -> Vec<Vec<f64>> {
        // The elimination never reads the diagonal, so it serves rates as it does probabilities.
        let rows = self
            .transitions
            .rates()
            .map_or_else(|| self.ongoing_transitions(), |it| it.matrix.clone());
        closed_classes(&rows).iter().map(|class| stationary(&rows, class)).collect()
    }

    /// Brings a stationary start up to date with the transitions.
    pub(crate) fn follow_transitions(&mut self) {
        if self.stationary
            && let Ok(start) = self.stationary_start()
        {
            self.start = start;
        }
    }

    /// The long-run share of the steps spent in each state, within each closed class.
    pub fn long_run_shares(&self) -> Vec<Vec<f64>> {
        let mut classes = self.stationary_distributions();
        if let Some(durations) = self.transitions.durations() {
            let means: Vec<f64> = (0..self.states.len()).map(|at| durations.mean(at)).collect();
            for shares in &mut classes {
                shares.iter_mut().zip(&means).for_each(|(share, mean)| *share *= mean);
                normalize(shares);
            }
        }
        classes
    }

    /// Whether some states are entered at exactly their observed times, so that a likelihood is a
    /// density in time.
    pub(crate) fn has_exact_states(&self) -> bool {
        self.transitions.rates().is_some_and(|rates| !rates.exact.is_empty())
    }

    /// The expected length of a stay in `state` if the sequence does not stop; `None` if endless.
    pub fn dwell(&self, state: usize) -> Option<f64> {
        if let Some(durations) = self.transitions.durations() {
            return Some(durations.mean(state));
        }
        // Summing the exits avoids the cancellation in 1 − a(i → i).
        let row = self.transitions.matrix().view(state);
        let exits = row.entries().filter(|&(to, _)| to != state).fold(0.0, |sum, (_, p)| sum + p);
        let total = if self.transitions.rates().is_some() { 1.0 } else { exits + row.get(state) };
        Some(total / exits).filter(|stay| stay.is_finite())
    }
}

/// The closed communicating classes: the sets of states that can reach each other and no other.
pub(super) fn closed_classes(rows: &Matrix) -> Vec<Vec<usize>> {
    let states = rows.height();
    let mut reaches_a_class = vec![false; states];
    let mut classes = Vec::new();
    // As in Kosaraju's algorithm: in a search of the reversed graph, a state that finishes late
    // cannot reach one that finishes early unless each can reach the other. So the last to finish
    // among the states not yet visited lies in a closed class.
    let mut seen = vec![false; states];
    let reversed = rows.transposed();
    let order: Vec<usize> =
        (0..states).flat_map(|root| search(root, &mut seen, &reversed)).collect();
    for &root in order.iter().rev() {
        if !search(root, &mut reaches_a_class, &reversed).is_empty() {
            let mut class = search(root, &mut vec![false; states], rows);
            class.sort_unstable();
            classes.push(class);
        }
    }
    classes.sort();
    classes
}

/// The unseen states that a depth-first search from `root` reaches, in the order that they finish.
fn search(root: usize, seen: &mut [bool], arcs: &Matrix) -> Vec<usize> {
    let mut finished = Vec::new();
    let mut stack = Vec::new();
    if !std::mem::replace(&mut seen[root], true) {
        stack.push((root, arcs.view(root).non_zeros()));
    }
    while let Some((state, untried)) = stack.last_mut() {
        if let Some((next, _)) = untried.find(|&(next, weight)| !seen[next] && weight > 0.0) {
            seen[next] = true;
            stack.push((next, arcs.view(next).non_zeros()));
        } else {
            finished.push(*state);
            stack.pop();
        }
    }
    finished
}

/// The stationary distribution within one closed `class`, by Grassmann, Taksar and Heyman's
/// elimination. It never subtracts, so stiff chains come out right.
pub(super) fn stationary(rows: &Matrix, class: &[usize]) -> Vec<f64> {
    let size = class.len();
    // Once the later states are eliminated: where a state's exits lead, and the moves into it.
    let (mut onward, mut inward) = (Matrix::blank(size, size), vec![Vec::new(); size]);
    let (mut exits, mut row) = (vec![0.0; size], vec![0.0; size]);
    for state in (0..size).rev() {
        for (to, weight) in rows.view(class[state]).non_zeros() {
            class.binary_search(&to).into_iter().for_each(|to| row[to] = weight);
        }
        let mut last = size;
        while let Some(later) = row[state + 1..last].iter().rposition(|&weight| weight > 0.0) {
            last = state + 1 + later;
            let through = row[last];
            onward.view(last).add_to(&mut row[..last], through);
            inward[last].push((state, through));
        }
        row[state..].fill(0.0);
        exits[state] = normalize(&mut row[..state]);
        onward.set_row(state, &row);
        row.fill(0.0);
    }
    // Shares may differ by more than an `f64` can hold, so they are rescaled at every state.
    let mut shares = vec![1.0];
    for (moves, &exit) in inward.iter().zip(&exits).skip(1) {
        let inflow: f64 = moves.iter().rev().map(|&(from, weight)| shares[from] * weight).sum();
        if inflow > 0.0 {
            shares.iter_mut().for_each(|share| *share *= exit / (exit + inflow));
        }
        shares.push(if inflow > 0.0 { inflow / (exit + inflow) } else { 0.0 });
    }
    let mut distribution = vec![0.0; rows.height()];
    class.iter().zip(shares).for_each(|(&state, share)| distribution[state] = share);
    distribution
}

/// The derivative of Σ sᵢ ln πᵢ by each ln aᵢⱼ, where π are the stationary `shares` of `rows`, and
/// s are the expected `starts`. Rows of probabilities are kept summing to 1, and rows of rates are
/// not.
///
/// It is πᵢ aᵢⱼ (vⱼ − Σₖ aᵢₖ vₖ), or πᵢ qᵢⱼ (vⱼ − vᵢ) for rates, where v solves Poisson's equation
/// (I − A) v = s/π − Σs.
pub(crate) fn stationary_gradient(
    rows: &Matrix,
    shares: &[f64],
    starts: &[f64],
    are_probabilities: bool,
) -> Option<Matrix> {
    let (states, total) = (starts.len(), starts.iter().sum::<f64>());
    // v is fixed only up to a constant, so one state's is set to 0.
    let anchor = argmax(shares);
    let exits = |i: usize| (0..states).filter(|&j| j != i).map(|j| rows[(i, j)]).sum();
    let system = DMatrix::from_fn(states, states, |i, j| match i {
        _ if i == anchor => f64::from(i == j),
        _ if i == j => exits(i),
        _ => -rows[(i, j)],
    });
    let right_side = DVector::from_fn(states, |i, _| match i {
        _ if i == anchor || shares[i] == 0.0 => 0.0,
        _ => starts[i] / shares[i] - total,
    });
    let v = system.lu().solve(&right_side)?;
    let drift = |i: usize| (0..states).map(|j| rows[(i, j)] * (v[j] - v[i])).sum();
    let drifts: Vec<f64> =
        (0..states).map(|i| if are_probabilities { drift(i) } else { 0.0 }).collect();
    let slope = |i: usize, j: usize| shares[i] * rows[(i, j)] * (v[j] - v[i] - drifts[i]);
    Some(Matrix::from_fn(states, states, slope))
        .filter(|it| it.flat().iter().all(|x| x.is_finite()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_closed_class_and_skips_transient_states() {
        let rows = Matrix::from_rows(&[
            [0.5, 0.2, 0.0, 0.3],
            [0.0, 0.0, 1.0, 0.0],
            [0.0, 1.0, 0.0, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ]);
        assert_eq!(closed_classes(&rows), [vec![1, 2], vec![3]]);
        assert_eq!(stationary(&rows, &[1, 2]), [0.0, 0.5, 0.5, 0.0]);
    }

    #[test]
    fn the_stationary_distribution_of_a_stiff_chain_is_accurate() {
        let rows = Matrix::from_rows(&[[1.0 - 1e-12, 1e-12], [2e-12, 1.0 - 2e-12]]);
        assert!((stationary(&rows, &[0, 1])[0] - 2.0 / 3.0).abs() < 1e-15);
    }
}
