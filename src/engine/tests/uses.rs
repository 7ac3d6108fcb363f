//! What is built on the recursions: the best paths, forecasts, completions and samples.

use super::generate::{Generator, Shape};
use super::reference::{all_paths, log_joint};
use crate::engine::*;
use crate::math::Matrix;
use crate::model::*;

fn codes(path: &Codes) -> Vec<usize> {
    path.iter().flatten().collect()
}

#[test]
fn the_best_paths_are_those_of_enumeration() {
    for seed in 0..300 {
        let mut generator = Generator::new(seed);
        let (states, len, count) =
            (1 + generator.below(3), 1 + generator.below(6), 1 + generator.below(90));
        let model = generator.model(states);
        let (sequence, engine) =
            (generator.sequence(&model, len, true), Engine::new(model.clone()));
        let joint = |path: &[usize]| log_joint(&model, &sequence, path);
        let mut logs: Vec<f64> =
            all_paths(states, len).map(|it| joint(&it)).filter(|it| it.is_finite()).collect();
        logs.sort_by(|a, b| b.total_cmp(a));
        let checkpoints = Checkpoints::new(&engine, &sequence).unwrap();
        let Ok(top) = checkpoints.top_paths(&engine, &sequence, count) else {
            assert!(logs.is_empty(), "seed {seed}");
            continue;
        };
        assert_eq!(top.len(), count.min(logs.len()), "seed {seed}");
        assert_eq!(top.states(0), checkpoints.path().unwrap().states);
        let paths: Vec<_> = (0..top.len()).map(|rank| codes(&top.states(rank))).collect();
        for (rank, (path, want)) in paths.iter().zip(logs).enumerate() {
            let is_near = |got: f64| (got - want).abs() <= 1e-8 * want.abs().max(1.0);
            assert!(is_near(top.log_probability(rank)) && is_near(joint(path)), "seed {seed}");
            assert!(!paths[..rank].contains(path), "seed {seed}");
        }
    }
}

#[test]
fn the_best_paths_are_right_across_blocks() {
    let mut generator = Generator::new(1);
    let model = generator.plain(3, Shape::Sticky, Kind::Gaussian);
    let (sequence, engine) = (generator.sequence(&model, 25_000, false), Engine::new(model));
    let top =
        Checkpoints::new(&engine, &sequence).unwrap().top_paths(&engine, &sequence, 2000).unwrap();
    assert!((1..2000).all(|rank| top.log_probability(rank) <= top.log_probability(rank - 1)));
    for rank in [1, 700, 1999] {
        let direct = engine.path_log_probability(&sequence, &top.states(rank)).unwrap();
        assert!((direct - top.log_probability(rank)).abs() < 1e-6);
    }
}

#[test]
fn a_forecast_is_the_filter_over_gaps() {
    for seed in 0..60 {
        let mut generator = Generator::new(seed);
        let mut model = generator.plain(3, Shape::Dense, Kind::Categorical);
        if seed % 2 == 0 {
            generator.add_durations(&mut model);
        }
        let (sequence, engine) = (generator.sequence(&model, 7, false), Engine::new(model));
        let mut filter = Filter::new(&engine);
        filter.push(&sequence).unwrap();
        let trellis = Checkpoints::new(&engine, &sequence).unwrap().forward_backward(
            &engine,
            &sequence,
            6..7,
        );
        let forecasts = [Forecast::after(&filter), Forecast::from_step(&trellis.unwrap(), 6)];
        let want = filter.push(&Sequence::of_symbols([None; 12])).unwrap();
        for forecast in forecasts {
            let mut pairs = forecast.unwrap().take(12).flatten().zip(want.flat());
            assert!(pairs.all(|(got, want)| (got - want).abs() < 1e-12), "seed {seed}");
        }
    }
}

#[test]
fn a_completion_is_in_proportion_to_the_likelihood_of_each_filling() {
    let mut generator = Generator::new(5);
    let model = generator.plain(3, Shape::Dense, Kind::Categorical);
    let (symbols, engine) = (model.symbols().unwrap().len(), Engine::new(model));
    let with = |symbol| [Sequence::of_symbols([Some(0), symbol, Some(1), None])];
    let likelihood = |symbol| engine.score(&with(symbol)).unwrap()[0].log_likelihood.exp();
    let [gappy] = with(None);
    let trellis =
        Checkpoints::new(&engine, &gappy).unwrap().forward_backward(&engine, &gappy, 0..4).unwrap();
    let got = trellis.completion(&gappy, 1).unwrap();
    assert!(
        (0..symbols).all(|at| (got[at] - likelihood(Some(at)) / likelihood(None)).abs() < 1e-12)
    );
    assert_eq!(trellis.completion(&gappy, 0), None);
}

#[test]
fn filled_data_is_possible() {
    let flip = Matrix::from_rows(&[[0.0, 1.0], [1.0, 0.0]]);
    let emissions = Emissions::Categorical(Categorical::new(Names::new(["a", "b"]), flip.clone()));
    let engine = Engine::new(Model::new(Names::new(["x", "y"]), vec![0.5, 0.5], flip, emissions));
    let filled = engine.filled(&[Sequence::of_symbols([None; 4])]).unwrap();
    assert_eq!(engine.score(&filled).unwrap()[0].log_likelihood, 0.5_f64.ln());
}

#[test]
fn sampled_paths_have_the_frequencies_of_the_model() {
    for seed in 0..4 {
        let mut generator = Generator::new(seed);
        let mut model = generator.plain(3, Shape::Dense, Kind::Categorical);
        if seed % 2 == 0 {
            generator.add_durations(&mut model);
        }
        let (sampler, gaps) = (Sampler::new(&model).unwrap(), Sequence::of_symbols([None; 3]));
        let drawn = |index| codes(&sampler.walk(seed, index).take(3).labels.unwrap());
        let paths: Vec<_> = (0..10_000).map(drawn).collect();
        for path in all_paths(3, 3) {
            let expected = 10_000.0 * log_joint(&model, &gaps, &path).exp();
            let seen = paths.iter().filter(|&it| *it == path).count() as f64;
            assert!((seen - expected).abs() <= 5.0 * expected.sqrt(), "seed {seed}, {path:?}");
        }
    }
}

#[test]
fn a_sample_is_the_same_in_any_pieces() {
    let model = Generator::new(2).plain(3, Shape::Dense, Kind::Mixture);
    let sampler = Sampler::new(&model).unwrap();
    let (whole, mut walk) = (sampler.walk(9, 4).take(30), sampler.walk(9, 4));
    assert_eq!([walk.take(11), walk.take(19)], [whole.slice(0..11), whole.slice(11..30)]);
    assert_ne!(whole, sampler.walk(10, 4).take(30));
}
