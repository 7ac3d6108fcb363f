//! The data as rows of standardised features, by which the steps are clustered to make starting
//! values.

use nalgebra::DMatrix;

use super::Request;
use super::scale::ColumnScale;
use crate::engine::data::{column_values, covariate_values, total_steps};
use crate::math::Matrix;
use crate::model::distribution::Support;
use crate::model::{ColumnKind, Sequence, Trials, Values};

/// The most features. Any further columns or symbols are added onto these in turn.
const FEATURES: usize = 16;
/// Residuals are multiplied by at most this many terms.
const SLOPES: usize = 2;

/// One or two sets of features, each with a row for each step. The second is there if terms act on
/// the emissions, and holds what a regression on those terms leaves unexplained.
pub(super) fn feature_sets(request: &Request, data: &[Sequence]) -> Vec<Matrix> {
    let steps = total_steps(data);
    let plain = match request.input.symbols() {
        Some(symbols) => {
            let mut rows = Matrix::filled(steps, symbols.len().min(FEATURES), 0.0);
            let codes = data.iter().filter_map(|sequence| match &sequence.values {
                Values::Symbols(codes) => Some(codes.iter()),
                Values::Numbers(_) => None,
            });
            for (row, code) in rows.rows_mut().zip(codes.flatten()) {
                code.into_iter().for_each(|at| row[at % FEATURES] = 1.0);
            }
            rows
        }
        None => {
            scores((0..request.columns.len()).flat_map(|at| of_column(request, data, at)), steps)
        }
    };
    let mut names: Vec<&str> =
        request.effects.iter().filter(|it| !it.target.is_of_chain()).map(|it| &*it.term).collect();
    names.sort_unstable();
    names.dedup();
    if names.is_empty() {
        return vec![plain];
    }
    let terms = scores(names.iter().map(|name| covariate_values(data, name).collect()), steps);
    let residuals = residuals(&plain, &terms);
    [plain].into_iter().chain(residuals).collect()
}

/// The features of one column, on scales where its distributions are roughly symmetric.
fn of_column(request: &Request, data: &[Sequence], at: usize) -> Vec<Vec<f64>> {
    let (values, choice) = (column_values(data, at), &request.columns[at]);
    let mapped = |map: &dyn Fn(f64) -> f64| {
        values.clone().map(|value| if value.is_nan() { value } else { map(value) }).collect()
    };
    let least = || values.clone().filter(|&value| value > 0.0).fold(f64::MAX, f64::min) / 2.0;
    match (choice.distribution.support(), &choice.trials, request.input.kind(at)) {
        (_, Some(Trials::Column(name)), _) => {
            vec![
                values
                    .zip(covariate_values(data, name))
                    .map(|(hits, trials)| hits / trials)
                    .collect(),
            ]
        }
        (_, _, ColumnKind::Symbols(symbols)) => {
            let indicator = |symbol| mapped(&|value| f64::from(value == symbol as f64));
            (1..symbols.len().clamp(2, FEATURES)).map(indicator).collect()
        }
        (Support::Circle, ..) => vec![mapped(&f64::cos), mapped(&f64::sin)],
        (support @ (Support::Positive | Support::UnitInterval), ..) => {
            let (least, is_share) = (least(), support == Support::UnitInterval);
            vec![mapped(&|it| it.max(least).ln() - if is_share { (-it).ln_1p() } else { 0.0 })]
        }
        (Support::Counts, ..) => vec![mapped(&f64::sqrt)],
        _ => vec![values.collect()],
    }
}

/// `columns` side by side, in standard deviations from their means.
fn scores(columns: impl Iterator<Item = Vec<f64>>, steps: usize) -> Matrix {
    let mut sums: Vec<Vec<f64>> = Vec::new();
    for (at, values) in columns.enumerate() {
        sums.resize(sums.len().max(at % FEATURES + 1), vec![0.0; steps]);
        let Some(scale) = ColumnScale::of(values.iter().copied(), steps) else { continue };
        sums[at % FEATURES].iter_mut().zip(values).for_each(|(sum, it)| *sum += scale.score(it));
    }
    Matrix::from_fn(steps, sums.len(), |step, at| sums[at][step])
}

/// The residuals of a least-squares regression of `features` on `terms`, and their products with
/// the first terms. A state with a steeper slope than the others has higher products.
fn residuals(features: &Matrix, terms: &Matrix) -> Option<Matrix> {
    let dense = |rows: &Matrix| DMatrix::from_row_slice(rows.height(), rows.width(), rows.flat());
    let (x, y) = (dense(terms), dense(features));
    let ridge = DMatrix::identity(x.ncols(), x.ncols()) * 1e-9 * x.nrows() as f64;
    let residuals = &y - &x * (x.tr_mul(&x) + ridge).cholesky()?.solve(&x.tr_mul(&y));
    let columns = residuals.column_iter().flat_map(|residual| {
        let products = x.column_iter().take(SLOPES).map(move |term| term.component_mul(&residual));
        [residual.into_owned()].into_iter().chain(products).map(|it| it.as_slice().to_vec())
    });
    Some(scores(columns, features.height()))
}
