//! Proposals for leaving a local optimum: starting values that keep most of a good model and change
//! one part.

use rand::RngExt;
use rand_pcg::Pcg64;

use super::run::Run;
use super::starts::Starts;
use crate::engine::EngineError;
use crate::engine::train::{perturbed, smooth_emissions};
use crate::math::{draw, normalize};
use crate::model::{Axis, Frozen, Model, ModelError, Names, Section};

/// The probability left to the transitions that a proposal removes. With much more, updates undo
/// the proposal at once. With much less, they cannot restore a transition that is needed.
const NEARLY_REMOVED: f64 = 0.004;

/// A random proposal from one of `parents`, most often the first.
///
/// The optima that fresh starts miss are of two kinds: those with a sparse chain, in which similar
/// states alternate, and those with a narrow state on a few close values.
pub(super) fn propose(
    parents: &[Run],
    starts: &Starts,
    random: &mut Pcg64,
) -> Result<Model, EngineError> {
    let parent = &parents[(random.random::<f64>().powi(2) * parents.len() as f64) as usize];
    let (model, visits) = (parent.model(), parent.trainer.counts().occupancy());
    // A state with many steps gains most from a split, and one with few is the cheapest to remove.
    let sizes: Vec<f64> = visits.iter().map(|visits| (visits + 1.0).sqrt()).collect();
    let state = draw(&sizes, random);
    let removal_weight =
        |(at, size): (usize, &f64)| if at == state { 0.0 } else { size.powf(-1.5) };
    let spare = draw(&sizes.iter().enumerate().map(removal_weight).collect::<Vec<_>>(), random);
    Ok(match random.random_range(0..if model.normals().is_some() { 8 } else { 6 }) {
        0 => starts.make(random.random_range(8..64), random.random())?,
        1 => sparsified(&mixed_with_uniform(model, 0.05), 4, random),
        2 => split(model, state, spare, random),
        3..6 => split_by_predecessor(model, state, spare, random),
        _ => with_state_replaced(model, spare, &starts.narrow(random)?),
    })
}

/// `model` with `share` of each distribution spread evenly, so that a probability near zero can
/// grow again. A share of 1e-6 only makes everything possible.
pub(super) fn mixed_with_uniform(model: &Model, share: f64) -> Model {
    let mut new = model.clone();
    new.start.fill(1.0 / model.states.len() as f64);
    let (is_continuous, has_durations) =
        (model.transitions.rates().is_some(), model.transitions.durations().is_some());
    let matrix = new.transitions.matrix_mut();
    let total = if is_continuous { matrix.flat().iter().sum() } else { 1.0 };
    for (state, row) in matrix.rows_mut().enumerate() {
        let even = share * total / row.len() as f64;
        row.iter_mut().for_each(|probability| *probability += even);
        if is_continuous || has_durations {
            row[state] = 0.0;
        }
        if !is_continuous {
            normalize(row);
        }
    }
    smooth_emissions(&mut new, share);
    new
}

/// `model` softened by `share`, with its start nearly as it was.
pub(super) fn mixed_keeping_start(model: &Model, share: f64) -> Model {
    let mut new = mixed_with_uniform(model, share);
    let start = new.start.iter_mut().zip(&model.start);
    start.for_each(|(uniform, own)| *uniform = 0.01 * *uniform + 0.99 * own);
    new.follow_transitions();
    new
}

/// `model`, certain to begin in `state`. With few sequences, each first state gives a local
/// optimum.
pub(super) fn starting_in(model: &Model, state: usize) -> Model {
    let mut new = mixed_with_uniform(model, 1e-3);
    new.start.fill(0.0);
    new.start[state] = 1.0;
    new
}

/// `model` with all of its numbers perturbed.
pub(super) fn jittered(model: &Model, random: &mut Pcg64) -> Model {
    let soft = mixed_with_uniform(model, 10f64.powf(random.random_range(-2.0..0.0)));
    perturbed(&soft, &Frozen::default(), random.random_range(0.1..0.8), random)
}

/// `model` without the state `spare`, and with `state` split in two.
fn split(model: &Model, state: usize, spare: usize, random: &mut Pcg64) -> Model {
    let mut sources: Vec<usize> = (0..model.states.len()).collect();
    sources[spare] = state;
    let mut new = model.clone();
    if new.select(Axis::State, &sources).is_ok() {
        new.states = model.states.clone();
    }
    // The halves may differ in when they occur as well as in what they emit.
    let persistence: f64 = [0.5, 0.9, 0.1][random.random_range(0..3)];
    for (from, row) in new.transitions.matrix_mut().rows_mut().enumerate() {
        let share = match from {
            _ if from == state => persistence,
            _ if from == spare => 1.0 - persistence,
            _ => random.random_range(0.1..0.9),
        };
        (row[state], row[spare]) = (row[state] * share, row[state] * (1.0 - share));
    }
    let mut new = mixed_with_uniform(&new, 0.15);
    let donor = perturbed(&new, &Frozen::default(), 0.25, random);
    for half in [state, spare] {
        copy_emissions(&mut new, half, &donor, half);
    }
    new
}

/// A split in which each state leads to only one of the halves. They then differ in what comes
/// before them, which updates are slow to find from an even split.
fn split_by_predecessor(model: &Model, state: usize, spare: usize, random: &mut Pcg64) -> Model {
    let mut new = split(model, state, spare, random);
    for row in new.transitions.matrix_mut().rows_mut() {
        let both = row[state] + row[spare];
        (row[state], row[spare]) = if random.random() { (both, 0.0) } else { (0.0, both) };
    }
    mixed_with_uniform(&new, NEARLY_REMOVED)
}

/// `model` with each transition scaled by a random share to this `power`, which brings some near 0.
fn sparsified(model: &Model, power: i32, random: &mut Pcg64) -> Model {
    let mut new = model.clone();
    for row in new.transitions.matrix_mut().rows_mut() {
        row.iter_mut().for_each(|probability| *probability *= random.random::<f64>().powi(power));
        normalize(row);
    }
    mixed_with_uniform(&new, NEARLY_REMOVED)
}

/// The emissions of `model`, with a random chain in which each state leads to only one or two.
pub(super) fn with_sparse_chain(mut model: Model, random: &mut Pcg64) -> Model {
    model.transitions.matrix_mut().flat_mut().fill(1.0);
    sparsified(&model, 2 * model.states.len() as i32, random)
}

/// `model` with `spare` replaced by the first state of `donor`.
fn with_state_replaced(model: &Model, spare: usize, donor: &Model) -> Model {
    let (mut new, states) = (model.clone(), model.states.len());
    copy_emissions(&mut new, spare, donor, 0);
    let stay = donor.transitions.matrix()[(0, 0)];
    new.transitions.matrix_mut().row_mut(spare).fill((1.0 - stay) / states as f64);
    new.transitions.matrix_mut()[(spare, spare)] += stay;
    mixed_with_uniform(&new, 0.2)
}

/// Gives `state` the emissions of `source` in `donor`. A shared parameter stays as it is.
fn copy_emissions(model: &mut Model, state: usize, donor: &Model, source: usize) {
    for (table, parameter) in donor.described() {
        if table.section() == Section::Emissions && parameter.sharing.period().is_none() {
            model.row_mut(table, state).copy_from_slice(donor.row(table, source));
        }
    }
}

/// `model` with one more state, a copy of `state` that takes half of its steps. The likelihood of
/// any data is unchanged.
pub(super) fn with_state_duplicated(model: &Model, state: usize) -> Result<Model, ModelError> {
    let (mut new, copy) = (model.clone(), model.states.len());
    new.select(Axis::State, &(0..copy).chain([state]).collect::<Vec<_>>())?;
    new.states = Names::numbered("s", copy + 1);
    for row in new.transitions.matrix_mut().rows_mut().chain([&mut new.start[..]]) {
        (row[state], row[copy]) = (row[state] / 2.0, row[state] / 2.0);
    }
    Ok(new)
}
