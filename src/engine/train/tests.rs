//! The rules of training, on random models and on examples with known answers.

use super::*;
use crate::engine::fit::{Fitting, TrainingData, fit};
use crate::engine::tests::generate::{Generator, Shape};
use crate::engine::{Engine, Sampler, Watch};
use crate::math::Matrix;
use crate::model::{
    Categorical, Durations, Emissions, Entry, Gaussian, Kind, Names, Part, Poisson, Section,
    Sequence, Values,
};

fn two_states(start: [f64; 2], transitions: [[f64; 2]; 2], emissions: Emissions) -> Model {
    let states = Names::new(["early", "late"]);
    Model::new(states, start.into(), Matrix::from_rows(&transitions), emissions)
}

fn coins(start: [f64; 2], transitions: [[f64; 2]; 2], probabilities: [[f64; 2]; 2]) -> Model {
    let family = Categorical::new(Names::new(["a", "b"]), Matrix::from_rows(&probabilities));
    two_states(start, transitions, Emissions::Categorical(family))
}

fn small() -> Model {
    coins([0.6, 0.4], [[0.7, 0.3], [0.2, 0.8]], [[0.9, 0.1], [0.3, 0.7]])
}

fn two_normals(means: [f64; 2], variance: f64) -> Model {
    let family =
        Gaussian::diagonal(Matrix::from_flat(1, means.into()), Matrix::filled(2, 1, variance));
    two_states([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], Emissions::Gaussian(family))
}

fn letters(text: &str) -> [Sequence; 1] {
    [Sequence::of_symbols(text.chars().map(|letter| "ab".find(letter)))]
}

fn drawn(model: &Model, index: usize, steps: usize) -> Sequence {
    Sequence { labels: None, ..Sampler::new(model).unwrap().walk(7, index).take(steps) }
}

fn updates(iterations: usize) -> Training {
    Training { iterations, tolerance: 0.0, ..Training::default() }
}

fn train(model: &Model, data: &[Sequence], training: &Training) -> Trained {
    let watch = Watch::default();
    Trainer::new(model.clone(), data, training, &watch).unwrap().run(data, &watch, |_| {}).unwrap()
}

fn score(model: &Model, data: &[Sequence]) -> f64 {
    Engine::new(model.clone()).score(data).unwrap().iter().map(|it| it.log_likelihood).sum()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], within: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= within);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

fn all_entries(model: &Model) -> Vec<Entry> {
    model.tables().into_iter().flat_map(|table| model.entries(table)).collect()
}

/// A random model that can be trained, perhaps tied or stationary, with data and settings.
fn random_case(seed: u64) -> Option<(Model, Vec<Sequence>, Training)> {
    let mut generator = Generator::new(seed);
    let states = 1 + generator.below(4);
    let mut model = Some(generator.model(states)).filter(|model| model.normalized)?;
    let normals = match &mut model.emissions {
        Emissions::Gaussian(normals) => Some(normals),
        Emissions::Mixture(mixture) => Some(&mut mixture.components),
        _ => None,
    };
    if let Some(normals) = normals.filter(|_| generator.chance(0.3)) {
        let first =
            normals.spreads.flat()[..normals.spreads.width() / normals.per_state()].to_vec();
        normals
            .spreads
            .flat_mut()
            .chunks_mut(first.len())
            .for_each(|it| it.copy_from_slice(&first));
        normals.tied = true;
    }
    model.stationary = generator.chance(0.3) && model.stationary_start().is_ok();
    model.follow_transitions();
    let data: Vec<_> = (0..1 + generator.below(3))
        .map(|at| generator.sequence(&model, 1 + at * 9 + seed as usize % 20, false))
        .collect();
    let mut training = Training { pseudocount: [0.0, 0.0, 0.5][generator.below(3)], ..updates(6) };
    let share = [0.0, 0.25][generator.below(2)];
    let may_freeze = |entry: &Entry| entry.table != Table::Start || !model.stationary;
    let frozen =
        all_entries(&model).into_iter().filter(may_freeze).filter(|_| generator.chance(share));
    training.frozen.0.extend(frozen.map(Part::Entry));
    (score(&model, &data) > f64::MIN).then_some((model, data, training))
}

#[track_caller]
fn assert_constraints_hold(old: &Model, new: &Model, frozen: &Frozen, seed: u64) {
    assert_eq!(new.check(), Ok(()), "seed {seed}");
    for entry in all_entries(old) {
        let is_zero =
            old.get(entry) == 0.0 && (old.is_simplex(entry.table) || entry.table == Table::Rates);
        if frozen.contains(entry) || (is_zero && !(old.stationary && entry.table == Table::Start)) {
            assert_eq!(
                new.get(entry).to_bits(),
                old.get(entry).to_bits(),
                "seed {seed}: {entry:?}"
            );
        }
    }
}

#[test]
fn the_objective_never_falls_and_zeros_and_frozen_values_stay() {
    let watch = Watch::default();
    for (seed, (model, data, training)) in (0..400).filter_map(|it| Some((it, random_case(it)?))) {
        let mut trainer = Trainer::new(model.clone(), &data, &training, &watch).unwrap();
        while trainer.outcome().is_none() {
            let before = trainer.objective();
            assert_eq!(trainer.step(&data, &watch), Ok(()), "seed {seed}");
            let slack =
                if trainer.is_at_min_variance() { 1e-5 } else { 1e-10 } * (1.0 + before.abs());
            assert!(trainer.objective() >= before - slack, "seed {seed}");
            assert_constraints_hold(&model, trainer.model(), &training.frozen, seed);
        }
        for &kind in Guess::ALL {
            let fresh = guess(&model, &data, kind, &training.frozen, seed).unwrap();
            assert_constraints_hold(&model, &fresh, &training.frozen, seed);
        }
        assert_constraints_hold(
            &model,
            &nudged(&model, &training.frozen, seed),
            &training.frozen,
            seed,
        );
    }
}

#[test]
fn a_ratio_is_the_next_value_of_its_entry() {
    for (seed, (model, data, _)) in (0..150).filter_map(|it| Some((it, random_case(it)?))) {
        let trainer = Trainer::new(model.clone(), &data, &updates(1), &Watch::default()).unwrap();
        let next = trainer.next_model();
        let plain = |entry: &Entry| match entry.table {
            Table::Variances | Table::Covariances => false,
            Table::Transitions | Table::End => !model.stationary,
            _ => true,
        };
        for entry in all_entries(&model).into_iter().filter(plain) {
            if let Some(ratio) = trainer.counts().ratio(&model, entry).filter(|it| it.whole > 1e-9)
            {
                let (found, new) = (ratio.part / ratio.whole, next.get(entry));
                assert!((found - new).abs() <= 1e-9 * (1.0 + new.abs()), "seed {seed}: {entry:?}");
            }
        }
    }
}

#[test]
fn updates_across_gaps_match_exact_arithmetic() {
    let trained = train(&small(), &letters("a?bb?aa"), &updates(3));
    let history = [-3.192839527621649, -2.959570859382407, -2.774945750150358, -2.660442144397595];
    assert_near(&trained.history, &history, 1e-12);
    assert_near(
        trained.model.transitions.matrix().row(0),
        &[0.5501130716459183, 0.4498869283540817],
        1e-12,
    );
    assert_eq!((trained.outcome, trained.iterations), (Outcome::Limit, 3));
}

#[test]
fn pseudocounts_match_exact_arithmetic_and_keep_zeros() {
    let model = coins([1.0, 0.0], [[0.9, 0.1], [0.0, 1.0]], [[0.9, 0.1], [0.1, 0.9]]);
    let trained = train(&model, &letters("aabbaa"), &Training { pseudocount: 1.0, ..updates(1) });
    let expected = [0.8212926378279598, 0.17870736217204025, 0.0, 1.0];
    assert_near(trained.model.transitions.matrix().flat(), &expected, 1e-12);
}

#[test]
fn notes_name_the_states_with_no_data_or_at_the_floor() {
    let sure = coins([0.5, 0.5], [[0.5, 0.5], [0.25, 0.75]], [[1.0, 0.0], [0.0, 1.0]]);
    let trained = train(&sure, &letters("aaab"), &updates(1));
    assert_eq!(trained.model.transitions.matrix().row(1), [0.25, 0.75]);
    assert!(trained.notes[0].contains("no data for the transitions of \"late\""));

    let data = [Sequence::of_numbers(1, vec![2.0, 2.0, 2.0, 2.0, 2.0, 7.1, 8.3, 6.4])];
    let trained = train(&two_normals([2.0, 7.0], 1.0), &data, &Training::default());
    assert_near(trained.model.row(Table::Variances, 0), &[0.7 * 0.7 / 12.0], 1e-12);
    assert!(trained.floored && trained.notes[0].contains("\"early\" is held at the floor"));
}

#[test]
fn a_change_of_units_changes_nothing_else() {
    let data = drawn(&two_normals([0.0, 3.0], 1.0), 0, 60);
    let Values::Numbers(rows) = &data.values else { unreachable!() };
    let in_units = |unit: f64| {
        let data = [Sequence::of_numbers(1, rows.flat().iter().map(|x| x * unit).collect())];
        let trained =
            train(&two_normals([unit, 2.0 * unit], unit * unit), &data, &Training::default());
        let (model, ln) = (&trained.model, trained.log_likelihood() + 60.0 * unit.ln());
        let variance = model.get(Table::Variances.at(0, 0)) / unit / unit;
        [trained.iterations as f64, ln, variance, model.transitions.matrix()[(0, 1)]]
    };
    for unit in [1e-30, 0.3048, 1e30] {
        assert_near(&in_units(unit), &in_units(1.0), 1e-9);
    }
}

/// Checks that no small change in any of `entries` raises ln P.
#[track_caller]
fn assert_local_maximum(model: &Model, data: &[Sequence], entries: impl Iterator<Item = Entry>) {
    for (entry, factor) in entries.flat_map(|entry| [(entry, 0.999), (entry, 1.001)]) {
        let mut moved = model.clone();
        if moved.set(entry, model.get(entry) * factor, &[]).is_ok() {
            assert!(score(&moved, data) < score(model, data) + 1e-7, "{entry:?} × {factor}");
        }
    }
}

#[test]
fn a_stationary_start_reaches_the_constrained_optimum() {
    let mut model = coins([0.4, 0.6], [[0.7, 0.3], [0.2, 0.8]], [[0.95, 0.05], [0.1, 0.9]]);
    let data: Vec<_> = (0..12).map(|index| drawn(&model, index, 4)).collect();
    model.stationary = true;
    let mut training = Training { tolerance: 1e-11, ..Training::default() };
    training.frozen.0.insert(Part::Table(Table::Probabilities));
    let trained = train(&model, &data, &training).model;
    assert_local_maximum(&trained, &data, trained.entries(Table::Transitions));

    training.frozen.0.insert(Part::Table(Table::Start));
    assert!(training.rules(&model).unwrap_err().problem.contains("stationary"));
}

#[test]
fn censored_stays_count_for_their_observed_steps() {
    let mut model = coins([0.5, 0.5], [[0.0, 1.0], [1.0, 0.0]], [[1.0, 0.0], [0.0, 1.0]]);
    let data = ["abbaaaaaabbbbbaab", "aaabbbbbbbabaaaaaaa", "bbabbbb"].map(letters).concat();
    let kinds = [
        Durations::Table { probabilities: Matrix::filled(2, 8, 0.125) },
        Durations::Poisson { rates: vec![1.0, 1.0], max: 8 },
        Durations::NegativeBinomial {
            successes: vec![1.0; 2],
            probabilities: vec![0.5; 2],
            max: 30,
        },
    ];
    for durations in kinds {
        model.transitions.set_durations(Some(durations));
        let trained = train(&model, &data, &updates(25)).model;
        let stays =
            all_entries(&model).into_iter().filter(|it| it.table.section() == Section::Durations);
        assert_local_maximum(&trained, &data, stays);
    }
}

#[test]
fn a_nudge_separates_interchangeable_states() {
    let data = letters("aaaaaaaabbbbbbbbaaaaaaaabbbbbbbb");
    let stuck = coins([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], [[0.5, 0.5], [0.5, 0.5]]);
    let trained = train(&stuck, &data, &Training::default());
    assert!(trained.notes[0].contains("\"early\" and \"late\" are interchangeable"));
    let separated = train(&nudged(&stuck, &Frozen::default(), 1), &data, &updates(60));
    assert!(
        separated.notes.is_empty() && separated.log_likelihood() > trained.log_likelihood() + 5.0
    );

    let found =
        restarts(&stuck, &data, &Training::default(), 4, 0, &Watch::default(), &|_| {}).unwrap();
    assert_eq!(found.runs[0], trained);
    assert!(found.runs[found.best].log_likelihood() > trained.log_likelihood() + 5.0);
}

#[test]
fn cancelling_returns_the_model_so_far() {
    let (data, watch) = (letters("abbabaaab"), Watch::default());
    let trainer = Trainer::new(small(), &data, &updates(50), &watch).unwrap();
    let stop = |trainer: &Trainer| {
        if trainer.history().len() == 3 {
            watch.cancel();
        }
    };
    let trained = trainer.run(&data, &watch, stop).unwrap();
    assert_eq!(trained.outcome, Outcome::Interrupted);
    assert_eq!(trained.model, train(&small(), &data, &updates(2)).model);
}

#[test]
fn weights_and_settings_out_of_range_are_refused() {
    let weights = Model { normalized: false, ..small() };
    assert!(Training::default().rules(&weights).unwrap_err().problem.contains("normalized"));
    assert!(Training { tolerance: f64::NAN, ..Training::default() }.check().is_err());
    assert!(updates(usize::MAX).check().unwrap_err().problem.contains("limit"));
}

#[test]
fn freeze_targets_may_hold_dots() {
    let model = Model { states: Names::new(["v1.0", "v2"]), ..small() };
    let parts = |target| frozen_parts(&model, target).map_err(|error| error.problem);
    assert_eq!(parts("emissions"), Ok(vec![Part::Table(Table::Probabilities)]));
    assert_eq!(parts("transitions.v1.0"), Ok(vec![Part::Row(Table::Transitions, 0)]));
    assert_eq!(parts("transitions.v2.v1.0"), Ok(vec![Part::Entry(Table::Transitions.at(1, 0))]));
    assert_eq!(parts("emissions.v1.0.b"), Ok(vec![Part::Entry(Table::Probabilities.at(0, 1))]));
    assert!(parts("transition").unwrap_err().contains("did you mean \"transitions\""));
    assert!(parts("start.v3").unwrap_err().contains("no state \"v3\""));
    let means = frozen_parts(&two_normals([0.0, 1.0], 1.0), "emissions.means.late");
    assert_eq!(means, Ok(vec![Part::Row(Table::Means, 1)]));
}

#[test]
fn relabelled_states_are_matched() {
    for kind in [Kind::Categorical, Kind::Gaussian, Kind::Poisson, Kind::Mixture] {
        let truth = Generator::new(3).plain(4, Shape::Dense, kind);
        let mut shuffled = truth.clone();
        shuffled.select(crate::model::Axis::State, &[2, 0, 3, 1]).unwrap();
        assert_eq!(match_states(&truth, &nudged(&shuffled, &Frozen::default(), 0)), [1, 3, 0, 2]);
        assert_eq!(matched(&truth, &shuffled), truth);
    }
}

#[test]
fn online_training_comes_close_to_the_batch_fit() {
    let (truth, watch) = (two_normals([0.0, 2.5], 1.0), Watch::default());
    let (data, start) =
        ([drawn(&truth, 0, 3500), drawn(&truth, 1, 2500)], two_normals([1.0, 1.5], 4.0));
    let mut online = Online::new(start.clone(), &Training::default()).unwrap();
    online.batch_steps = 500;
    for sequence in &data {
        for from in (0..sequence.len()).step_by(130) {
            let piece = sequence.slice(from..sequence.len().min(from + 130));
            online.push(piece, from > 0, &watch).unwrap();
        }
    }
    let (streamed, batch) =
        (online.finish(&watch).unwrap(), train(&start, &data, &Training::default()));
    let loss = batch.log_likelihood() - score(&streamed.model, &data);
    assert!(loss < 2.0, "{loss}");
    assert!((batch.log_likelihood() - streamed.log_likelihood()).abs() < 20.0);
}

#[test]
fn a_symbol_may_first_appear_late_in_a_stream() {
    let (mut training, watch) = (updates(20), Watch::default());
    training.frozen.0.insert(Part::Row(Table::Transitions, 1));
    let mut online = Online::new(small(), &training).unwrap();
    online.batch_steps = 20;
    let [sequence] = letters(&("a".repeat(45) + &"b".repeat(45)));
    online.push(sequence, false, &watch).unwrap();
    let model = online.finish(&watch).unwrap().model;
    assert!(model.get(Table::Probabilities.at(1, 1)) > 0.5);
    assert_constraints_hold(&small(), &model, &training.frozen, 0);
}

#[test]
fn an_error_in_a_stream_is_placed_from_the_start_of_the_stream() {
    let emissions = Emissions::Poisson(Poisson { rates: Matrix::from_rows(&[[1.0], [3.0]]) });
    let (model, watch) = (two_states([0.5; 2], [[0.5; 2]; 2], emissions), Watch::default());
    let mut online = Online::new(model, &updates(2)).unwrap();
    online.batch_steps = 20;
    online.push(Sequence::of_numbers(1, vec![2.0; 30]), false, &watch).unwrap();
    let counts = (0..50).map(|step| if step == 44 { 2.5 } else { 2.0 }).collect();
    online.push(Sequence::of_numbers(1, counts), false, &watch).unwrap();
    let expected = EngineError::Unsupported { sequence: 1, step: 44, column: 0 };
    assert_eq!(online.finish(&watch), Err(expected.into()));
}

#[test]
fn online_training_finds_each_regime_wherever_it_comes() {
    let (truth, watch) = (two_normals([0.0, 10.0], 4.0), Watch::default());
    let (low, high) = (two_normals([0.0, 0.0], 4.0), two_normals([10.0, 10.0], 4.0));
    for regimes in [[&low, &truth, &truth], [&high, &high, &low], [&truth, &low, &low]] {
        let data = [0, 1, 2].map(|at| drawn(regimes[at], at as _, 2100));
        let mut online = Online::new(truth.clone(), &updates(50)).unwrap();
        online.batch_steps = 1000;
        data.iter().for_each(|it| online.push(it.clone(), false, &watch).unwrap());
        let model = online.finish(&watch).unwrap().model;
        assert_near(
            &[0, 1].map(|state| model.get(Table::Means.at(state, 0)) + 10.0),
            &[10.0, 20.0],
            0.2,
        );
    }
}

#[test]
fn states_keep_the_order_of_their_transition_scores() {
    let (model, watch) = (two_normals([0.0, 3.0], 1.0), Watch::default());
    let mut sequence = drawn(&model, 0, 200);
    // The scores favour the first state wherever the value is high, against the model's order.
    let favour = |step: usize, at: usize| {
        let is_high = sequence.values.numbers(step + 1)[0] > 1.5;
        if is_high == at.is_multiple_of(2) { 2.0 } else { 0.0 }
    };
    sequence.transition_scores = Some(Matrix::from_fn(199, 4, favour));
    let data = [sequence];
    let mut found = restarts(&model, &data, &Training::default(), 8, 0, &watch, &|_| {}).unwrap();
    let input = TrainingData { sequences: &data, ..TrainingData::default() };
    let fitting = Fitting { states: Some(2..=2), restarts: Some(12), ..Fitting::default() };
    let fitted = fit(&input, &fitting, &watch, &|_| {}).unwrap().candidates.remove(0).trained;
    for trained in [found.runs.remove(found.best), fitted] {
        assert_near(&[trained.log_likelihood()], &[score(&trained.model, &data)], 1e-8);
        let means = trained.model.numbers(Table::Means).unwrap();
        assert!(means[0] > means[1], "{means:?}");
    }
}

#[test]
fn a_poisson_rate_is_a_ratio_only_if_its_cut_removes_nothing() {
    let ratio = |max| {
        let mut model = coins([0.5, 0.5], [[0.0, 1.0], [1.0, 0.0]], [[1.0, 0.0], [0.0, 1.0]]);
        model.transitions.set_durations(Some(Durations::Poisson { rates: vec![3.0, 2.0], max }));
        let counts = Engine::new(model.clone()).expect(&letters("aaaabbaabaaab")).unwrap();
        counts.ratio(&model, Table::StayRates.at(0, 0)).map(|it| [it.part, it.whole])
    };
    // Stays of 4, 2 and 3 steps have 6 steps past their first.
    assert_near(&ratio(30).unwrap(), &[6.0, 3.0], 1e-4);
    assert_eq!(ratio(4), None);
}
