//! Starts and moves that depend on the data: effects, outside scores and continuous time.

use super::checks::{check_all, same_log, same_shares};
use super::generate::{Generator, SHAPES};
use super::gradient::check_gradient;
use super::properties::{check_by_enumeration, for_seeds};
use super::reference::{LOG_ZERO, Tables, all_paths, log_joint, log_moves, log_start};
use crate::engine::*;
use crate::math::Matrix;
use crate::model::*;

const TERMS: [&str; 2] = ["x", "flag"];

/// A model whose moves vary, and whether its data must have transition scores.
pub(crate) fn varying_model(
    generator: &mut Generator,
    states: usize,
    largest_effect: f64,
) -> (Model, bool) {
    let kind = if generator.chance(0.5) { Kind::Categorical } else { Kind::Gaussian };
    let shape = SHAPES[generator.below(SHAPES.len())];
    let mut model = generator.plain(states, shape, kind);
    let (is_continuous, mut is_scored) = (generator.chance(0.35), false);
    if is_continuous {
        let mut matrix = model.transitions.matrix().clone();
        (0..states).for_each(|state| matrix[(state, state)] = 0.0);
        let exact = Vec::from_iter(generator.chance(0.5).then_some(states - 1));
        exact.iter().for_each(|&state| matrix.row_mut(state).fill(0.0));
        model.transitions = Transitions::Continuous(Rates { matrix, exact });
    } else {
        (is_scored, model.normalized) = (generator.chance(0.4), generator.chance(0.8));
    }
    model.stationary =
        model.normalized && generator.chance(0.3) && model.stationary_start().is_ok();
    model.follow_transitions();
    let largest = if is_continuous { largest_effect.min(1.0) } else { largest_effect };
    for (base, term) in [model.transitions.table(), Table::Start]
        .into_iter()
        .flat_map(|base| TERMS.map(|term| (base, term)))
    {
        let shared = generator.chance(0.2);
        if generator.chance(0.6)
            && let Ok(table) = model.add_effect(base, term, shared)
        {
            let common = generator.between(-largest, largest);
            for entry in
                model.entries(table).filter(|&it| !model.is_idle_effect(it)).collect::<Vec<_>>()
            {
                let slope = if shared { common } else { generator.between(-largest, largest) };
                model.row_mut(table, entry.state)[entry.column] = slope;
            }
        }
    }
    model.effects.terms.iter_mut().for_each(|term| term.centre = generator.between(-0.5, 0.5));
    model.check().unwrap();
    (model, is_scored)
}

/// A sequence with covariates and times, and with transition scores if it `is_scored`.
pub(crate) fn with_covariates(
    generator: &mut Generator,
    model: &Model,
    len: usize,
    is_scored: bool,
) -> Sequence {
    let mut sequence = generator.sequence(model, len, false);
    let values = Matrix::from_fn(len, 3, |_, column| match column {
        1 => generator.below(2) as f64,
        _ if generator.chance(0.02) => f64::NAN,
        _ => generator.between(-1.5, 1.5),
    });
    sequence.covariates = Some(Covariates { names: Names::new(["unused", "flag", "x"]), values });
    let mut now = 0.0;
    let times = (0..len).map(|_| {
        now += if generator.chance(0.05) { 0.0 } else { generator.between(0.0, 2.0) };
        now
    });
    sequence.times = Some((0..len).map(|_| "").collect::<Times>().with_numbers(times.collect()));
    if is_scored {
        let largest_score = if generator.chance(0.2) { 900.0 } else { 2.0 };
        let score = |_, _| {
            if generator.chance(0.3 / len as f64) {
                LOG_ZERO
            } else {
                generator.between(-largest_score, largest_score)
            }
        };
        sequence.transition_scores =
            Some(Matrix::from_fn(len - 1, model.states.len().pow(2), score));
    }
    sequence
}

#[test]
fn short_sequences_agree_with_enumeration() {
    for_seeds(300, |generator| {
        let (states, len) = (2 + generator.below(2), 1 + generator.below(5));
        let largest = if generator.chance(0.2) { 300.0 } else { 2.0 };
        let (model, is_scored) = varying_model(generator, states, largest);
        let sequence = with_covariates(generator, &model, len, is_scored);
        let engine = Engine::new(model.clone());
        let weights =
            |logs: Vec<f64>| logs.into_iter().map(|log| log.exp().min(1e300)).collect::<Vec<_>>();
        let capped = |numbers: &[f64]| numbers.iter().map(|it| it.min(1e300)).collect::<Vec<_>>();
        same_shares(
            capped(&engine.start_of(&sequence).unwrap()),
            &weights(log_start(&model, &sequence)),
        );
        for step in 1..len {
            let matrix = engine.transition_into(&sequence, step).unwrap();
            same_shares(
                capped(matrix.flat()),
                &weights(log_moves(&model, &sequence, step).into_flat()),
            );
        }
        let mut joints: Vec<f64> =
            all_paths(states, len).map(|path| log_joint(&model, &sequence, &path)).collect();
        joints.retain(|&joint| joint > LOG_ZERO);
        joints.sort_by(|a, b| b.total_cmp(a));
        if let Ok(top) =
            Checkpoints::new(&engine, &sequence).unwrap().top_paths(&engine, &sequence, 9)
        {
            assert_eq!(top.len(), joints.len().min(9));
            for (rank, &joint) in joints.iter().enumerate().take(9) {
                same_log(top.log_probability(rank), joint);
                same_log(engine.path_log_probability(&sequence, &top.states(rank)).unwrap(), joint);
            }
        }
        check_by_enumeration(generator, model, sequence);
    });
}

#[test]
fn blocks_and_lanes_agree_with_the_log_space_version() {
    for_seeds(30, |generator| {
        let states = [2, 3, 5][generator.below(3)];
        let largest = if generator.chance(0.2) { 300.0 } else { 2.0 };
        let (model, is_scored) = varying_model(generator, states, largest);
        let long = if model.transitions.rates().is_some() { 400 } else { 4200 };
        let data =
            [long, 40, 33, 30, 2, 1].map(|len| with_covariates(generator, &model, len, is_scored));
        check_all(generator, &Engine::new(model), &data);
    });
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let pools =
        [1, 3].map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap());
    for seed in 0..6 {
        let mut generator = Generator::new(seed);
        let (model, is_scored) = varying_model(&mut generator, 3, 2.0);
        let data =
            [12_000, 900, 30].map(|len| with_covariates(&mut generator, &model, len, is_scored));
        let engine = Engine::new(model);
        let all =
            || (engine.score(&data), engine.expect(&data), engine.decode(&data, Method::Viterbi));
        assert!(pools[0].install(all) == pools[1].install(all), "seed {seed}");
    }
}

#[test]
fn a_stream_is_filtered_like_the_whole() {
    for_seeds(40, |generator| {
        let (model, is_scored) = varying_model(generator, 3, 2.0);
        let sequence = with_covariates(generator, &model, 60, is_scored);
        let (tables, mut filter) =
            (Tables::new(&model, &sequence, false), Filter::new(&Engine::new(model)));
        while tables.total > LOG_ZERO && filter.steps() < sequence.len() {
            let steps =
                filter.steps()..sequence.len().min(filter.steps() + 1 + generator.below(20));
            let transition_scores =
                sequence.slice(steps.start.max(1) - 1..steps.end).transition_scores;
            let rows = filter
                .push(&Sequence { transition_scores, ..sequence.slice(steps.clone()) })
                .unwrap();
            steps
                .zip(rows.rows())
                .for_each(|(step, row)| same_shares(row.to_vec(), &tables.filter(step)));
        }
    });
}

fn some_frozen(generator: &mut Generator, model: &Model) -> Frozen {
    let tables = model.tables().into_iter().filter(|&it| it != Table::Start || !model.stationary);
    let entries: Vec<_> = tables.flat_map(|table| model.entries(table)).collect();
    Frozen(entries.into_iter().filter(|_| generator.chance(0.05)).map(Part::Entry).collect())
}

#[test]
fn the_gradient_matches_finite_differences() {
    for seed in 0..80 {
        let mut generator = Generator::new(seed);
        let states = 2 + generator.below(2);
        let (model, is_scored) = varying_model(&mut generator, states, 1.0);
        let data = [25, 8, 3].map(|len| with_covariates(&mut generator, &model, len, is_scored));
        if model.normalized {
            check_gradient(&model, &data, &some_frozen(&mut generator, &model), seed);
        }
    }
}

#[test]
fn training_never_lowers_the_objective_and_keeps_zeros_and_frozen_numbers() {
    for_seeds(80, |generator| {
        let states = 2 + generator.below(2);
        let (model, is_scored) = varying_model(generator, states, 1.0);
        let data = [90, 40, 8, 3, 1].map(|len| with_covariates(generator, &model, len, is_scored));
        if !model.normalized || Engine::new(model.clone()).expect(&data).is_err() {
            return;
        }
        let (frozen, pseudocount) =
            (some_frozen(generator, &model), 0.5 * generator.below(2) as f64);
        let training =
            Training { iterations: 12, frozen: frozen.clone(), pseudocount, ..Training::default() };
        let watch = Watch::default();
        // A falling objective is an error.
        let trained = Trainer::new(model.clone(), &data, &training, &watch)
            .unwrap()
            .run(&data, &watch, |_| {})
            .unwrap()
            .model;
        trained.check().unwrap();
        for entry in model.tables().into_iter().flat_map(|table| model.entries(table)) {
            let is_zero = entry.table == model.transitions.table() && model.get(entry) == 0.0;
            if is_zero || frozen.contains(entry) || model.is_idle_effect(entry) {
                assert_eq!(trained.get(entry), model.get(entry), "{}", model.entry_label(entry));
            }
        }
    });
}

/// Two states, each of which emits its own symbol.
fn observed(transitions: impl Into<Transitions>) -> Model {
    let emissions =
        Categorical::new(Names::new(["a", "b"]), Matrix::from_rows(&[[1.0, 0.0], [0.0, 1.0]]));
    Model::new(
        Names::new(["A", "B"]),
        vec![1.0, 0.0],
        transitions,
        Emissions::Categorical(emissions),
    )
}

fn survival_model(rate: f64, is_exact: bool) -> Model {
    let matrix = Matrix::from_rows(&[[0.0, rate], [0.0, 0.0]]);
    observed(Transitions::Continuous(Rates {
        matrix,
        exact: Vec::from_iter(is_exact.then_some(1)),
    }))
}

fn visits(states: &[usize], times: &[f64]) -> Sequence {
    let times = times.iter().map(|_| "").collect::<Times>().with_numbers(times.to_vec());
    Sequence { times: Some(times), ..Sequence::of_symbols(states.iter().copied()) }
}

fn trained(model: Model, data: &[Sequence]) -> Trained {
    let (training, watch) =
        (Training { tolerance: 1e-12, ..Training::default() }, Watch::default());
    Trainer::new(model, data, &training, &watch).unwrap().run(data, &watch, |_| {}).unwrap()
}

#[test]
fn survival_far_below_the_range_of_a_float_stays_accurate() {
    let data = [visits(&[0, 0, 1], &[0.0, 2000.0, 2500.0])];
    same_log(
        Engine::new(survival_model(3.0, true)).score(&data).unwrap()[0].log_likelihood,
        3f64.ln() - 7500.0,
    );
    same_log(
        Engine::new(survival_model(3.0, false)).score(&data).unwrap()[0].log_likelihood,
        -6000.0,
    );
    // One death in 2,500 units of time.
    let rate = trained(survival_model(3.0, true), &data).model.transitions.matrix()[(0, 1)];
    assert!((rate * 2500.0 - 1.0).abs() < 1e-6, "{rate}");
}

#[test]
fn a_nudge_keeps_the_zeros_and_the_exit_rates() {
    let mut model = survival_model(2.0, true);
    model.add_name(Axis::State, "C").unwrap();
    let nudged = nudged(&model, &Frozen::default(), 1);
    nudged.check().unwrap();
    assert_ne!(nudged.transitions, model.transitions);
    same_shares(nudged.transitions.matrix().rows().map(|row| row.iter().sum()), &[2.2, 0.0, 0.4]);
}

#[test]
fn stiff_rates_reach_their_stationary_shares() {
    let rates = Rates { matrix: Matrix::from_rows(&[[0.0, 1e9], [1e-9, 0.0]]), exact: Vec::new() };
    assert!((rates.over(1e6)[(1, 0)] / 1e-18 - 1.0).abs() < 1e-12);
}

/// Trains an effect of a flag on 20 moves out of A. Of the 10 where the flag is f, `leaving[f]`
/// lead to B.
fn switching(leaving: [usize; 2]) -> (Trained, Table) {
    let pair = |at: usize| {
        let values = Matrix::from_flat(1, vec![0.0, (at / 10) as f64]);
        let covariates = Some(Covariates { names: Names::new(["flag"]), values });
        Sequence {
            covariates,
            ..Sequence::of_symbols([0, usize::from(at % 10 < leaving[at / 10])])
        }
    };
    let mut model = observed(Matrix::filled(2, 2, 0.5));
    let effect = model.add_effect(Table::Transitions, "flag", false).unwrap();
    (trained(model, &Vec::from_iter((0..20).map(pair))), effect)
}

#[test]
fn observed_moves_give_the_odds_ratio() {
    let (Trained { model, .. }, effect) = switching([2, 6]);
    assert!((model.transitions.matrix()[(0, 1)] - 0.2).abs() < 1e-6);
    assert!((model.get(effect.at(0, 1)) - 6f64.ln()).abs() < 1e-5);
}

#[test]
fn perfect_separation_ends_at_the_limit_with_a_note() {
    let (Trained { model, notes, .. }, effect) = switching([2, 10]);
    assert_eq!(model.get(effect.at(0, 1)), 20.0);
    assert!(notes.iter().any(|note| note.contains("limit")), "{notes:?}");
}

#[test]
fn data_with_missing_or_invalid_times_scores_or_covariates_is_refused() {
    let refusal = |model: Model, sequence| match Engine::new(model).score(&[sequence]) {
        Err(EngineError::Moves { cause, .. }) => cause,
        other => panic!("{other:?}"),
    };
    let (plain, mut driven) =
        (Sequence::of_symbols([0, 1, 1]), observed(Matrix::filled(2, 2, 0.5)));
    let scored = |rows, score| Sequence {
        transition_scores: Some(Matrix::filled(rows, 4, score)),
        ..visits(&[0, 1, 1], &[0.0; 3])
    };
    assert_eq!(refusal(survival_model(1.0, false), plain.clone()), MoveError::MissingTimes);
    assert_eq!(
        refusal(survival_model(1.0, false), visits(&[0, 0, 1], &[0.0, 2.0, 1.0])),
        MoveError::TimeFalls(2)
    );
    assert_eq!(
        refusal(survival_model(1.0, false), scored(2, 0.0)),
        MoveError::ScoresUndefined("`rates`")
    );
    assert_eq!(refusal(driven.clone(), scored(3, 0.0)), MoveError::ScoreShape);
    assert_eq!(refusal(driven.clone(), scored(2, f64::NAN)), MoveError::BadScore(1));
    driven.add_effect(Table::Transitions, "x", false).unwrap();
    assert_eq!(refusal(driven, plain), MoveError::MissingTerm);
}

#[test]
fn a_value_outside_its_distribution_gives_an_error_and_no_number() {
    let mut generator = Generator::new(0);
    for (kind, value) in [
        (Kind::Poisson, 2.5),
        (Kind::Poisson, -1.0),
        (Kind::Scores, f64::INFINITY),
        (Kind::Mixture, 1e200),
    ] {
        let model = generator.plain(2, SHAPES[0], kind);
        let columns = model.emissions.columns().unwrap();
        let mut numbers = vec![1.0; 3 * columns];
        numbers[2 * columns - 1] = value;
        let error = EngineError::Unsupported { sequence: 0, step: 1, column: columns - 1 };
        let data = [model.sequence_of(numbers)];
        assert_eq!(Engine::new(model).score(&data), Err(error));
    }
}

#[test]
fn states_can_be_added_to_and_removed_from_rates() {
    let mut model = survival_model(2.0, true);
    model.add_name(Axis::State, "C").unwrap();
    assert_eq!(model.transitions.matrix().flat(), [0.0, 2.0, 0.2, 0.0, 0.0, 0.0, 0.2, 0.2, 0.0]);
    model.remove(Axis::State, 0).unwrap();
    assert_eq!(model.transitions.rates().unwrap().exact, [0]);
    assert!(model.set(Table::TransitionRates.at(0, 1), 1.0, &[]).is_err());
}

#[test]
fn an_invalid_model_gives_an_error_and_no_number() {
    let data = [Sequence::of_symbols([0, 1])];
    for matrix in
        [Matrix::filled(2, 2, 0.6), Matrix::filled(2, 2, f64::NAN), Matrix::filled(1, 1, 1.0)]
    {
        let engine = Engine::new(observed(matrix.clone()));
        assert_eq!(engine.score(&data), Err(EngineError::InvalidModel));
        assert_eq!(engine.decode(&data, Method::Viterbi), Err(EngineError::InvalidModel));
        assert!(Engine::try_new(observed(matrix)).is_err());
    }
}
