//! Giving a plain model explicit durations.

use super::proposals::mixed_with_uniform;
use crate::engine::data::Moments;
use crate::engine::{Engine, EngineError, Method, Watch};
use crate::math::{Matrix, Wide, normalize};
use crate::model::{Codes, DurationKind, Durations, Model, Sequence, limits};

/// The share of a distribution that its `max` may cut off.
const NEGLIGIBLE: f64 = 1e-6;

/// `plain` as a semi-Markov model, whose stays resemble those in the labels or else in its best
/// paths. By default, `max` is well above the longest of them.
pub(super) fn semi_markov(
    plain: &Model,
    kind: DurationKind,
    max: Option<usize>,
    data: &[Sequence],
    watch: &Watch,
) -> Result<Model, EngineError> {
    let mut model = mixed_with_uniform(plain, 1e-6);
    let paths = Engine::new(model.clone()).watching(watch.clone()).decode(data, Method::Viterbi)?;
    let mut lengths = vec![Vec::new(); plain.states.len()];
    for (path, sequence) in paths.iter().zip(data) {
        let known = |step| sequence.labels.as_ref().and_then(|labels| labels.get(step));
        let states: Codes =
            (0..sequence.len()).map(|at| known(at).or(path.states.get(at))).collect();
        states.segments().for_each(|stay| lengths[stay.state].push(stay.steps.len()));
    }
    let longest = lengths.iter().flatten().copied().max().unwrap_or(1);
    let max = max.unwrap_or(longest + longest / 4 + 5).min(limits::STAY);
    let extra = |lengths: &Vec<usize>| {
        let moments = Moments::of(lengths.iter().map(|&length| length as f64 - 1.0));
        moments.map_or((1.0, 2.0), |Moments { mean, variance }| {
            // The variance of a few stays is uncertain, so the first estimate is inflated.
            let (mean, uncertainty) = (mean + 0.1, 1.0 / lengths.len() as f64);
            (mean, (variance + uncertainty * mean * mean).max(1.2 * mean))
        })
    };
    let (means, variances): (Vec<f64>, Vec<f64>) = lengths.iter().map(extra).unzip();
    let shape = |(mean, variance): (&f64, f64)| (mean * mean / (variance - mean), mean / variance);
    let (successes, probabilities) = means.iter().zip(variances).map(shape).unzip();
    let smooth = Durations::NegativeBinomial { successes, probabilities, max };
    model.transitions.set_durations(Some(match kind {
        DurationKind::NegativeBinomial => smooth,
        DurationKind::Poisson => Durations::Poisson { rates: means, max },
        DurationKind::Table => {
            let mut probabilities = Matrix::try_filled(means.len(), max, 0.01 / max as f64)?;
            for (state, row) in probabilities.rows_mut().enumerate() {
                row.iter_mut().zip(smooth.stays(state)).for_each(|(to, it)| *to += it.to_f64());
                normalize(row);
            }
            Durations::Table { probabilities }
        }
    }));
    for (state, row) in model.transitions.matrix_mut().rows_mut().enumerate() {
        row[state] = 0.0;
        normalize(row);
    }
    let mut model = mixed_with_uniform(&model, 0.01);
    model.follow_transitions();
    Ok(lengthened(&model, data).unwrap_or(model))
}

/// `model` with a larger `max`, if its present one cuts off more than a negligible share. A state
/// that never ends would need an unbounded `max`, so the longest sequence sets a bound.
pub(super) fn lengthened(model: &Model, data: &[Sequence]) -> Option<Model> {
    let mut longer = model.clone();
    let durations = longer.transitions.durations_mut()?;
    let bound = (4 * data.iter().map(Sequence::len).max()? + 50).min(limits::STAY);
    let old = durations.max();
    set_max(durations, (4 * old).min(bound).max(old))?;
    let needed =
        |state| durations.survival(state).partition_point(|&it| it > Wide::from(NEGLIGIBLE));
    let needed = (0..model.states.len()).map(needed).max().filter(|&needed| needed > old)?;
    set_max(durations, (needed + needed / 8).min(bound))?;
    Some(longer)
}

fn set_max(durations: &mut Durations, to: usize) -> Option<()> {
    match durations {
        Durations::Poisson { max, .. } | Durations::NegativeBinomial { max, .. } => *max = to,
        Durations::Table { .. } => return None,
    }
    Some(())
}
