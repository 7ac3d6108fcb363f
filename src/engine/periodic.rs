//! The periodically stationary distribution of a chain whose moves repeat every L steps.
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

/// The steps of a day at one a minute.
const LONGEST_CYCLE: f64 = 1440.0;

/// L, from the mean angle by which `data` advances in a step, if the moves follow just one cycle.
pub fn steps_in_cycle(model: &Model, data: &[Sequence]) -> Option<usize> {
    let terms = model.parsed_terms().ok().filter(|_| !model.depends_on_time())?;
    let moving = model.effects.on(model.transitions.table()).map(|effect| effect.term);
    let cyclic: Vec<usize> = moving.filter(|&term| terms[term].is_cyclic()).collect();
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

/// δ₀ to δ_L, one after another, given the moves A₁ to A_L. The sequence is taken not to stop.
pub fn periodic_shares(moves: &[Matrix]) -> Vec<f64> {
    let stochastic = |mut matrix: DMatrix<f64>| {
        matrix.row_iter_mut().for_each(|mut row| row /= row.sum().max(f64::MIN_POSITIVE));
        matrix
    };
    let states = moves[0].width();
    let of_step = |step: &Matrix| stochastic(DMatrix::from_row_slice(states, states, step.flat()));
    let identity = DMatrix::identity(states, states);
    let cycle = moves.iter().fold(identity.clone(), |product, step| product * of_step(step));
    // With the identity added, the powers converge even if the cycle permutes the states.
    let limit = (0..64).fold(stochastic(cycle + identity), |power, _| stochastic(&power * &power));
    let mut shares = limit.rows(0, 1).into_owned();
    let mut all = shares.as_slice().to_vec();
    for step in moves {
        shares *= of_step(step);
        all.extend_from_slice(shares.as_slice());
    }
    all
}
