//! Matches the states of one model to those of another, since training may find them in any order.

use crate::math::Matrix;
use crate::model::{Axis, Dimension, Model, Parameter};

/// For each state of `truth`, the state of `trained` that is most like it, each used once. Models
/// of different shapes are matched by position.
pub fn match_states(truth: &Model, trained: &Model) -> Vec<usize> {
    let states = truth.states.len();
    let mut order: Vec<usize> = (0..states.min(trained.states.len())).collect();
    let shape = |it: &Model| (it.states.len(), it.emissions.kind(), it.emission_parameters());
    if shape(truth) != shape(trained) || truth.emission_parameters() == 0 {
        return order;
    }
    let costs = Matrix::from_fn(states, states, |i, j| distance(truth, i, trained, j));
    // A greedy assignment, which swaps of two states then improve.
    let mut pairs: Vec<_> = (0..states * states).map(|at| (at / states, at % states)).collect();
    pairs.sort_by(|&one, &other| costs[one].total_cmp(&costs[other]));
    let (mut placed, mut taken) = (vec![false; states], vec![false; states]);
    for &(i, j) in &pairs {
        if !placed[i] && !taken[j] {
            (order[i], placed[i], taken[j]) = (j, true, true);
        }
    }
    let swap_helps = |order: &[usize], i: usize, j: usize| {
        costs[(i, order[j])] + costs[(j, order[i])] < costs[(i, order[i])] + costs[(j, order[j])]
    };
    for _ in 0..10 {
        for &(i, j) in &pairs {
            if swap_helps(&order, i, j) {
                order.swap(i, j);
            }
        }
    }
    order
}

/// `trained` with its states in the order of those of `truth` that they match, and named as they
/// are.
pub fn matched(truth: &Model, trained: &Model) -> Model {
    let (order, mut model) = (match_states(truth, trained), trained.clone());
    if truth.states.len() == model.states.len() && model.select(Axis::State, &order).is_ok() {
        model.states = truth.states.clone();
        model.follow_transitions();
    }
    model
}

/// The dissimilarity of two states: that of their emissions, plus a small term for their
/// self-transition probabilities.
fn distance(one: &Model, i: usize, other: &Model, j: usize) -> f64 {
    let root_distance = |(a, b): (&f64, &f64)| (a.sqrt() - b.sqrt()).powi(2);
    // Mixture weights are left out: their components come in any order.
    let of_symbols = |it: &Parameter| {
        it.is_simplex() && matches!(it.shape[..], [Dimension::Symbols | Dimension::Levels(_)])
    };
    let tables = one.described().filter(|(_, parameter)| of_symbols(parameter));
    let symbols = tables.flat_map(|(table, _)| one.row(table, i).iter().zip(other.row(table, j)));
    let numbers = (0..one.emissions.columns().unwrap_or(0)).filter_map(|column| {
        let (a, b) = (one.emissions.marginal(i, column)?, other.emissions.marginal(j, column)?);
        let shift = (a.mean() - b.mean()).powi(2) + root_distance((&a.variance(), &b.variance()));
        Some((shift / (a.variance() + b.variance()).max(f64::MIN_POSITIVE)).ln_1p())
    });
    let stays =
        root_distance((&one.transitions.matrix()[(i, i)], &other.transitions.matrix()[(j, j)]));
    symbols.map(root_distance).chain(numbers).sum::<f64>() + 0.1 * stays
}
