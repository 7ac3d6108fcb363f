//! The periodically stationary distribution of a chain whose transition matrices repeat every L
//! steps.
//!
//! ```text
//! δ₀ = δ₀ × A₁ × … × A_L
//! δₜ = δₜ₋₁ × Aₜ
//! ```

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use crate::math::Matrix;
use crate::model::term::Term;
use crate::model::{Model, Sequence};

/// The longest cycle in steps: a day of one-minute steps.
const LONGEST_CYCLE: f64 = 1440.0;

/// The length L of the cycle in steps, if the transitions follow exactly one cycle. It is found
/// from the mean angle by which the cycle advances in a step of `data`.
pub fn steps_in_cycle(model: &Model, data: &[Sequence]) -> Option<usize> {
    let terms = model.parsed_terms().ok().filter(|_| !model.depends_on_time())?;
    let acting = model.effects.on(model.transitions.table()).map(|effect| effect.term);
    let cyclic: Vec<usize> = acting.filter(|&term| terms[term].is_cyclic()).collect();
    let [first, second] = cyclic[..] else { return None };
    match (&terms[first], &terms[second]) {
        (Term::Cos(x, p), Term::Sin(y, q)) | (Term::Sin(x, p), Term::Cos(y, q))
            if (x, p) == (y, q) && matches!(**x, Term::Column(_)) => {}
        _ => return None,
    }
    let (mut sine, mut cosine) = (0.0, 0.0);
    for covariates in data.iter().filter_map(|sequence| sequence.covariates.as_ref()) {
        let column = |term: usize| {
            Some(covariates.values.column(covariates.position(&model.terms()[term].name)?))
        };
        let points = column(first)?.zip(column(second)?).filter(|(x, y)| !(x + y).is_nan());
        for ((x, y), (next_x, next_y)) in points.clone().zip(points.skip(1)) {
            (sine, cosine) = (sine + x * next_y - y * next_x, cosine + x * next_x + y * next_y);
        }
    }
    let steps = (TAU / f64::atan2(sine, cosine).abs()).round();
    (2.0..=LONGEST_CYCLE).contains(&steps).then_some(steps as usize)
}

/// δ₀ to δ_L, one after another, given the matrices A₁ to A_L. Rows are scaled to sum to 1, so any
/// probability of ending is left out.
pub fn periodic_shares(matrices: &[Matrix]) -> Vec<f64> {
    let stochastic = |mut matrix: DMatrix<f64>| {
        matrix.row_iter_mut().for_each(|mut row| row /= row.sum().max(f64::MIN_POSITIVE));
        matrix
    };
    let states = matrices[0].width();
    let of_step = |step: &Matrix| stochastic(DMatrix::from_row_slice(states, states, step.flat()));
    let identity = DMatrix::identity(states, states);
    let cycle = matrices.iter().fold(identity.clone(), |product, step| product * of_step(step));
    // With the identity added, the powers converge even if the cycle permutes the states.
    let limit = (0..64).fold(stochastic(cycle + identity), |power, _| stochastic(&power * &power));
    let mut shares = limit.rows(0, 1).into_owned();
    let mut all = shares.as_slice().to_vec();
    for step in matrices {
        shares *= of_step(step);
        all.extend_from_slice(shares.as_slice());
    }
    all
}
