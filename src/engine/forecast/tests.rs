//! Forecasts and posterior draws are calibrated on data from the model itself.

use super::*;
use crate::engine::{Checkpoints, Engine, Future, Method, Sampler};
use crate::model::{
    Covariates, Durations, Emissions, Gaussian, Names, Poisson, Sequence, Table, Values,
};

fn two_states(emissions: Emissions) -> Model {
    let transitions = Matrix::from_rows(&[[0.95, 0.05], [0.1, 0.9]]);
    Model::new(Names::new(["x", "y"]), vec![0.5, 0.5], transitions, emissions)
}

fn normal(means: [f64; 2], variances: [f64; 2]) -> Model {
    let [means, variances] = [means, variances].map(|it| Matrix::from_flat(1, it.to_vec()));
    two_states(Emissions::Gaussian(Gaussian::diagonal(means, variances)))
}

fn with_effect(mut model: Model, base: Table, term: &str, slopes: &[f64]) -> Model {
    model.reading.columns = vec!["y".into()];
    let table = model.add_effect(base, term, false).unwrap();
    model.numbers_mut(table).unwrap().copy_from_slice(slopes);
    model
}

fn sample(model: &Model, steps: usize, index: usize) -> Sequence {
    Sampler::new(model).unwrap().walk(3, index).take(steps)
}

fn numbers(sequence: &Sequence) -> &Matrix {
    let Values::Numbers(rows) = &sequence.values else { panic!("not numbers") };
    rows
}

fn backtest(model: &Model, sequence: &Sequence) -> (Predictions, Vec<f64>) {
    let engine = Engine::new(model.clone());
    let checkpoints = Checkpoints::new(&engine, sequence).unwrap();
    Backtest::new(&engine).unwrap().forecasts(&checkpoints, sequence, 0..sequence.len()).unwrap()
}

fn predictor<'a>(model: &Model, sequence: &Sequence, future: &'a Future) -> Predictor<'a> {
    // The history is given; only the states' probabilities come from the filter.
    let engine = Engine::new(model.clone());
    let plain = Engine::new(model.at(&vec![f64::NAN; model.terms().len()]).into_owned());
    let forecast = Forecast::after(&plain.filter(sequence).unwrap()).unwrap();
    Predictor::new(&engine, sequence, forecast, future).unwrap()
}

/// Checks that `hits` of `trials` is within 3.5 standard errors of `rate`.
#[track_caller]
fn assert_rate(hits: usize, trials: usize, rate: f64) {
    let (seen, error) = (hits as f64 / trials as f64, (rate * (1.0 - rate) / trials as f64).sqrt());
    assert!((seen - rate).abs() <= 3.5 * error, "{seen} against {rate}");
}

const LEVELS: [f64; 5] = [0.01, 0.05, 0.5, 0.95, 0.99];

#[test]
fn one_step_quantiles_are_calibrated() {
    let model = normal([0.0, 6.0], [1.0, 9.0]);
    let data = sample(&model, 8000, 0);
    let quantiles = backtest(&model, &data).0.quantiles(&LEVELS);
    for (column, level) in LEVELS.into_iter().enumerate() {
        let pairs = numbers(&data).column(0).zip(quantiles.column(column));
        assert_rate(pairs.filter(|(value, quantile)| value <= quantile).count(), 8000, level);
    }
}

#[test]
fn quantiles_several_steps_ahead_are_calibrated() {
    let (model, future, mut below) = (normal([0.0, 6.0], [1.0, 9.0]), Future::default(), [0; 5]);
    for index in 0..1500 {
        let data = sample(&model, 10, index);
        let quantiles =
            predictor(&model, &data.slice(0..6), &future).next(4).unwrap().quantiles(&LEVELS);
        for (count, quantile) in below.iter_mut().zip(quantiles.row(3)) {
            *count += usize::from(numbers(&data)[(9, 0)] <= *quantile);
        }
    }
    below.into_iter().zip(LEVELS).for_each(|(count, level)| assert_rate(count, 1500, level));
}

#[test]
fn a_quantile_of_counts_is_the_least_that_reaches_its_level() {
    let model =
        two_states(Emissions::Poisson(Poisson { rates: Matrix::from_rows(&[[0.5], [40.0]]) }));
    let predictions = backtest(&model, &sample(&model, 30, 0)).0;
    for (states, quantiles) in predictions.states.rows().zip(predictions.quantiles(&LEVELS).rows())
    {
        let below = |count: f64| -> f64 {
            let one =
                |state| states[state] * model.emissions.marginal(state, 0).unwrap().below(count);
            if count < 0.0 { 0.0 } else { (0..2).map(one).sum() }
        };
        for (&count, level) in quantiles.iter().zip(LEVELS) {
            let is_least = below(count - 1.0) < level + 1e-12 && below(count) >= level - 1e-12;
            assert!(count.fract() == 0.0 && is_least, "{count} at {level}");
        }
    }
}

#[test]
fn log_scores_sum_to_the_log_likelihood() {
    let mut stopping = normal([0.0, 2.0], [1.0, 1.0]);
    stopping.transitions.matrix_mut().flat_mut().iter_mut().for_each(|it| *it *= 0.98);
    stopping.end = Some(vec![0.02, 0.02]);
    for model in [stopping, semi_markov()] {
        let data = sample(&model, 40, 1);
        let score = Engine::new(model.clone()).score(std::slice::from_ref(&data)).unwrap()[0];
        let sum: f64 = backtest(&model, &data).1.iter().sum();
        assert!((sum - score.log_likelihood).abs() < 1e-9, "{sum} against {score:?}");
    }
}

fn semi_markov() -> Model {
    let mut model = normal([0.0, 1.5], [1.0, 1.0]);
    *model.transitions.matrix_mut() = Matrix::from_rows(&[[0.0, 1.0], [1.0, 0.0]]);
    model.transitions.set_durations(Some(Durations::Poisson { rates: vec![2.0, 3.0], max: 12 }));
    model
}

#[test]
fn lags_are_fed_back_into_forecasts() {
    // Both states are the autoregression y = 1 + 0.5·lag(y) + noise, whose forecasts are known.
    let model = with_effect(normal([1.0; 2], [1.0; 2]), Table::Means, "lag(y, 1)", &[0.5, 0.5]);
    let (data, future) = (Sequence::of_numbers(1, vec![3.0, 10.0]), Future::default());
    let mut predictor = predictor(&model, &data, &future);
    let (first, later) = (predictor.next(3).unwrap(), predictor.next(2).unwrap());
    assert!(
        (first.means()[(0, 0)] - 6.0).abs() < 1e-12 && (first.sds()[(0, 0)] - 1.0).abs() < 1e-12
    );
    for (step, (mean, variance)) in [(4.0, 1.25_f64), (3.0, 1.3125)].into_iter().enumerate() {
        assert!((later.means()[(step, 0)] - mean).abs() < 0.03);
        assert!((later.sds()[(step, 0)] - variance.sqrt()).abs() < 0.03);
    }
}

#[test]
fn future_covariates_drive_forecasts_and_samples() {
    let model = with_effect(normal([0.0; 2], [1e-6; 2]), Table::Means, "lag(x, 1)*x", &[2.0, 2.0]);
    let covariates = |x: &[f64]| Covariates {
        names: Names::new(["x"]),
        values: Matrix::from_flat(1, x.to_vec()),
    };
    let data =
        Sequence { covariates: Some(covariates(&[3.0])), ..Sequence::of_numbers(1, vec![0.0]) };
    let future = Future { inputs: covariates(&[5.0, 7.0]), times: None };
    let mut predictor = predictor(&model, &data, &future);
    assert_eq!(
        predictor.check(3),
        Err(Undefined::MissingTerm { term: "lag(x, 1)*x".into(), step: 3 })
    );
    let means = predictor.next(2).unwrap().means();
    assert!((means[(0, 0)] - 30.0).abs() < 1e-9 && (means[(1, 0)] - 70.0).abs() < 1e-9);
    let drawn = Sampler::with_future(&model, future.clone()).unwrap().walk(0, 0).take(2);
    assert!((numbers(&drawn)[(1, 0)] - 70.0).abs() < 0.01);
}

#[test]
fn paths_are_drawn_with_their_posterior_probabilities() {
    for model in [normal([0.0, 1.0], [1.0, 1.0]), semi_markov()] {
        let (engine, data) =
            (Engine::new(model), Sequence::of_numbers(1, vec![0.0, 0.4, 1.5, 1.0, 0.1]));
        let checkpoints = Checkpoints::new(&engine, &data).unwrap();
        let drawn = checkpoints.draw_paths(&engine, &data, 1, 0..3000).unwrap();
        let top = checkpoints.top_paths(&engine, &data, 6).unwrap();
        for rank in 0..6 {
            let share = (top.log_probability(rank) - checkpoints.score().log_likelihood).exp();
            assert_rate(
                drawn.iter().filter(|it| it.states == top.states(rank)).count(),
                3000,
                share,
            );
        }
    }
}

#[test]
fn intervals_for_a_change_cover_it() {
    let mut model = normal([0.0, 1.0], [1.0, 1.0]);
    model.start = vec![1.0, 0.0];
    *model.transitions.matrix_mut() = Matrix::from_rows(&[[0.98, 0.02], [0.0, 1.0]]);
    let (engine, mut covered, mut found, mut width) = (Engine::new(model.clone()), 0, 0, 0);
    for index in 0..400 {
        let mut data = sample(&model, 200, index);
        let change = data.labels.take().unwrap().run_end(0);
        let path =
            engine.decode(std::slice::from_ref(&data), Method::Viterbi).unwrap().remove(0).states;
        let support =
            Checkpoints::new(&engine, &data).unwrap().segment_support(&engine, &data, &path);
        if let [_, second] = support.unwrap()[..] {
            covered += usize::from((second.earliest..=second.latest).contains(&change));
            (found, width) = (found + 1, width + second.latest - second.earliest);
        }
    }
    // Steps are discrete, so the intervals hold a little more than 95%.
    let share = covered as f64 / found as f64;
    assert!((0.94..0.995).contains(&share) && width < 20 * found, "{covered} of {found}, {width}");
}

#[test]
fn a_forecast_is_given_that_the_sequence_reaches_its_step() {
    let mut model = normal([0.0, 3.0], [1.0, 1.0]);
    *model.transitions.matrix_mut() = Matrix::from_rows(&[[0.95, 0.04], [0.01, 0.09]]);
    model.end = Some(vec![0.01, 0.9]);
    let (data, future) = (Sequence::of_numbers(1, vec![1.5]), Future::default());
    // The filter is even, and (1, 1)·A = (0.96, 0.13), and (1, 1)·A² = (0.9133, 0.0501).
    let want = [0.96 / 1.09, 0.9133 / 0.9634];
    let ahead = predictor(&model, &data, &future).next(2).unwrap().states;
    let along = backtest(&model, &Sequence::of_numbers(1, vec![1.5, f64::NAN, f64::NAN])).0.states;
    for (step, want) in want.into_iter().enumerate() {
        assert!((ahead[(step, 0)] - want).abs() < 1e-12, "{ahead:?}");
        assert!((along[(step + 1, 0)] - want).abs() < 1e-12, "{along:?}");
    }

    let lagged = with_effect(model.clone(), Table::Means, "lag(y, 1)", &[0.5, 0.5]);
    let mut simulated = predictor(&lagged, &data, &future);
    simulated.next(1).unwrap();
    assert!((simulated.next(1).unwrap().states[(0, 0)] - want[1]).abs() < 0.01);

    // The left eigenvector of A for its larger eigenvalue.
    let root = 0.52 + (0.43_f64.powi(2) + 0.04 * 0.01).sqrt();
    let filter = Engine::new(model).filter(&data).unwrap();
    let limit = Forecast::after(&filter).unwrap().limit().unwrap();
    assert!((limit[1] / limit[0] - 0.04 / (root - 0.09)).abs() < 1e-10, "{limit:?}");
}

#[test]
fn the_states_stay_once_the_sequence_is_certain_to_stop() {
    let mut model = normal([0.0, 3.0], [1.0, 1.0]);
    *model.transitions.matrix_mut() = Matrix::from_rows(&[[0.0, 1.0], [0.0, 0.0]]);
    model.end = Some(vec![0.0, 1.0]);
    let (data, future) = (Sequence::of_numbers(1, vec![1.5]), Future::default());
    assert_eq!(
        predictor(&model, &data, &future).next(2).unwrap().states.flat(),
        [0.0, 1.0, 0.0, 1.0]
    );
}
