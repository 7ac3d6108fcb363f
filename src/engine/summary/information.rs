//! The observed information, −∇² ln P, by differences of the exact gradient: one pass for each
//! parameter. Its inverse is the covariance of the estimates.

use nalgebra::{DMatrix, DVector};

use super::nearby::NearbyModels;
use super::optimum::Optimum;
use super::{Held, Uncertainty};
use crate::engine::data::{Moments, covariate_values};
use crate::engine::{Engine, EngineError, TrainError, Watch};
use crate::math::parallel;
use crate::model::{Constraint, Entry, Link, Model, ModelError, Packing, Parameter, Sequence};

/// The step of a difference, in a coordinate's natural unit.
const STEP: f64 = 1e-5;
/// A coordinate with less information than this has a standard error of over ten natural units: a
/// factor of e¹⁰ in a rate or in odds, or ten standard deviations in a mean.
const LEAST_INFORMATION: f64 = 0.01;
/// A coordinate that could gain this many nats by itself, after training, is taken to be at a
/// bound.
const BLOCKED_GAIN: f64 = 0.01;

/// The nearby models for the delta method, and the entries that had to be held fixed to make the
/// information invertible.
pub(super) fn invert(
    optimum: &Optimum,
    data: &[Sequence],
    watch: &Watch,
) -> Result<(NearbyModels, Vec<(Entry, Held)>), TrainError> {
    let model = &optimum.model;
    let packing = Packing::new(model, &optimum.frozen);
    let (entries, centre) = (packing.entries(), packing.pack(model));
    if entries.len() > Uncertainty::MOST_PARAMETERS {
        let (count, limit) = (entries.len(), Uncertainty::MOST_PARAMETERS);
        let problem = format!(
            "{count} free parameters are past the limit of {limit} for standard errors: hold some \
             fixed with `--freeze`, or use `--bootstrap`"
        );
        return Err(ModelError::general(problem).into());
    }
    let units: Vec<f64> = entries.iter().map(|&entry| natural_unit(model, data, entry)).collect();
    let slopes = optimum.counts.gradient(model, &packing).slopes;

    // Column k of the information, in natural units, from a step in coordinate k.
    let difference = |k: usize, step: f64| {
        let mut vector = centre.clone();
        vector[k] += (step * units[k]).max(64.0 * f64::EPSILON * centre[k].abs());
        let step = (vector[k] - centre[k]) / units[k];
        let engine = Engine::new(packing.unpack(model, &vector)).watching(watch.clone());
        let moved = engine.gradient(data, &packing)?.slopes;
        Ok(DVector::from_fn(centre.len(), |i, _| (slopes[i] - moved[i]) * units[i] / step))
    };
    let is_at_limit: Vec<bool> = entries.iter().map(|&entry| is_at_limit(model, entry)).collect();
    let column = |k: usize| -> Result<DVector<f64>, EngineError> {
        if is_at_limit[k] {
            return Ok(DVector::zeros(centre.len()));
        }
        let column = difference(k, STEP)?;
        // The step must be small beside the standard error, which can be far below the unit.
        let error = column[k].sqrt().recip();
        if STEP > 0.1 * error { difference(k, 1e-3 * error) } else { Ok(column) }
    };
    let columns: Vec<_> = parallel::try_map(0..centre.len(), column)?;
    let size = centre.len();
    let information = DMatrix::from_fn(size, size, |i, j| (columns[i][j] + columns[j][i]) / 2.0);

    let is_blocked = |k: usize| {
        let slope = slopes[k] * units[k];
        is_at_limit[k]
            || slope * slope / 2.0 > BLOCKED_GAIN * information[(k, k)].max(LEAST_INFORMATION)
    };
    let mut candidates: Vec<usize> = (0..size).filter(|&k| !is_blocked(k)).collect();
    let (kept, _) = pivoted_cholesky(information.clone(), candidates.clone());
    // An effect is held fixed if its parameter is, since its error given that parameter would be
    // too small.
    let unknown: Vec<Entry> = (0..size).filter(|k| !kept.contains(k)).map(|k| entries[k]).collect();
    candidates.retain(|&k| {
        let (entry, table) = (entries[k], entries[k].table.base());
        entry.table == table || !unknown.contains(&Entry { table, ..entry })
    });
    let (kept, factor) = pivoted_cholesky(information.clone(), candidates);
    let reason = |k: usize| {
        let is_near = model
            .parameter(entries[k].table)
            .is_some_and(|it| is_near_bound(&it, model.get(entries[k])));
        if is_blocked(k) || is_near { Held::Boundary } else { Held::Undetermined }
    };
    let held = (0..size).filter(|k| !kept.contains(k)).map(|k| (entries[k], reason(k))).collect();

    // If the information is L Lᵀ, the columns of L⁻ᵀ are independent errors of one deviation each.
    let mut directions = DMatrix::identity(kept.len(), kept.len());
    factor.tr_solve_lower_triangular_unchecked_mut(&mut directions);
    let pair = |direction: nalgebra::DVectorView<f64>| {
        [-NearbyModels::STEP, NearbyModels::STEP].map(|step| {
            let mut vector = centre.clone();
            kept.iter().zip(direction).for_each(|(&k, by)| vector[k] += step * by * units[k]);
            packing.unpack(model, &vector)
        })
    };
    model.ensure_room(2 * kept.len())?;
    Ok((NearbyModels::Directions(directions.column_iter().map(pair).collect()), held))
}

/// Cholesky's factor of the largest part of `information` that is well determined, and the
/// coordinates of that part. Each pivot is the `candidate` with the most information left, given
/// those before it.
fn pivoted_cholesky(
    mut information: DMatrix<f64>,
    mut candidates: Vec<usize>,
) -> (Vec<usize>, DMatrix<f64>) {
    let (mut kept, mut columns) = (Vec::new(), Vec::new());
    // What is left after elimination is known only as well as the differences are.
    let least: Vec<f64> =
        information.diagonal().iter().map(|all| LEAST_INFORMATION.max(1e-7 * all)).collect();
    loop {
        candidates.retain(|&k| information[(k, k)] > least[k]);
        let left = |&&k: &&usize| information[(k, k)];
        let Some(&pivot) = candidates.iter().max_by(|a, b| left(a).total_cmp(&left(b))) else {
            break;
        };
        let column = information.column(pivot) / information[(pivot, pivot)].sqrt();
        information.ger(-1.0, &column, &column, 1.0);
        candidates.retain(|&k| k != pivot);
        kept.push(pivot);
        columns.push(column);
    }
    let factor =
        DMatrix::from_fn(
            kept.len(),
            kept.len(),
            |i, j| if j <= i { columns[j][kept[i]] } else { 0.0 },
        );
    (kept, factor)
}

/// The natural unit of the coordinate of `entry`, which makes the tests above free of the data's
/// units: 1 in a log or in log-odds, a standard deviation in a mean, and for an effect that of its
/// parameter for each standard deviation of its term.
fn natural_unit(model: &Model, data: &[Sequence], entry: Entry) -> f64 {
    let base = Entry { table: entry.table.base(), ..entry };
    let Some(parameter) = model.parameter(base.table) else { return 1.0 };
    let unit = match (parameter.covariance_side(), parameter.definition.constraint) {
        // Below the diagonal, a Cholesky factor is in the units of its row.
        (Some(side), _) if model.column_of(base).is_none() => {
            let (row, column) = (base.column / side % side, base.column % side);
            model.get(Entry { column: base.column - column + row, ..base }).sqrt()
        }
        (None, Constraint::Real) => model.natural_size(base).unwrap_or(1.0),
        _ => 1.0,
    };
    let deviation =
        entry.table.term().and_then(|term| deviation(data, &model.effects.terms[term].name));
    unit / deviation.unwrap_or(1.0)
}

/// The standard deviation of a covariate, if it varies.
fn deviation(data: &[Sequence], term: &str) -> Option<f64> {
    let moments = Moments::of(covariate_values(data, term))?;
    Some(moments.variance.sqrt()).filter(|&deviation| deviation > 0.0)
}

/// Whether an estimate has stopped at one of its stated limits.
fn is_at_limit(model: &Model, entry: Entry) -> bool {
    model.parameter(entry.table).is_some_and(|parameter| {
        let (link, (least, greatest)) =
            (parameter.definition.constraint.link(), parameter.definition.limits);
        let value = link.apply(model.get(entry));
        link != Link::Identity
            && [least, greatest].into_iter().any(|it| (value - link.apply(it)).abs() < 2.0 * STEP)
    })
}

/// Whether a number that the data does not determine is close to an end of its range.
pub(super) fn is_near_bound(parameter: &Parameter, value: f64) -> bool {
    match parameter.definition.constraint {
        Constraint::Simplex | Constraint::UnitInterval => value.min(1.0 - value) < 0.01,
        Constraint::Positive => value < 0.01 && parameter.definition.range.0 == 0.0,
        _ => false,
    }
}
