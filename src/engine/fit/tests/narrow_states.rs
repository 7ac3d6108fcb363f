//! Fits of data with runs of one value, scattered zeros, rounding and outliers.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::*;

#[derive(Clone, Copy, Debug)]
enum Anomaly {
    RunsOfZeros,
    ScatteredZeros,
    Rounding,
    Outlier { step: usize, value: f64 },
}

/// Values from two regimes that last about 20 steps.
fn regimes(anomaly: Anomaly, seed: u64) -> Vec<f64> {
    let (mut random, mut high) = (Pcg64::seed_from_u64(seed), seed.is_multiple_of(2));
    let value = |at: usize| {
        high ^= random.random_bool(0.05);
        let (noise, level): (f64, _) = (random.sample(StandardNormal), f64::from(high));
        match anomaly {
            Anomaly::RunsOfZeros => level * (400.0 + 8.0 * noise).round(),
            Anomaly::ScatteredZeros if random.random_bool(0.2) => 0.0,
            Anomaly::ScatteredZeros => (1e4 * noise * (1.0 + 4.0 * level)).round() / 1e4,
            Anomaly::Rounding => (3.0 * level + 0.6 * noise).round(),
            Anomaly::Outlier { step, value } if step == at => value,
            Anomaly::Outlier { .. } => 5.0 * level + noise,
        }
    };
    (0..200).map(value).collect()
}

fn fitted(numbers: &[f64], fitting: Fitting) -> Trained {
    let fitting = Fitting { emissions: Some(Kind::Gaussian), restarts: None, ..fitting };
    best(of_numbers(1, numbers, &fitting).unwrap())
}

fn score(model: &Model, numbers: &[f64]) -> f64 {
    let data = [Sequence::of_numbers(1, numbers.into())];
    Engine::new(model.clone()).score(&data).unwrap()[0].log_likelihood
}

fn assert_properties_hold(anomaly: Anomaly) {
    for seed in 0..2 {
        let numbers = regimes(anomaly, seed);
        let mut smaller = f64::NEG_INFINITY;
        for count in 1..=3 {
            let context = format!("{anomaly:?}, seed {seed}, {count} states");
            let trained = fitted(&numbers, states(count));
            let (ours, model) = (trained.log_likelihood(), trained.model);
            let tied =
                fitted(&numbers, Fitting { covariance: Some(Spread::Tied), ..states(count) });
            assert!(ours > smaller.max(tied.log_likelihood()) - 0.02, "{context}");
            smaller = ours;

            let data = [Sequence::of_numbers(1, numbers.clone())];
            let occupancy = Engine::new(model.clone()).expect(&data).unwrap().occupancy();
            assert!(occupancy.iter().all(|&steps| steps > 0.9), "{context}: {occupancy:?}");
            assert!(
                score(&proposals::mixed_with_uniform(&model, 1e-4), &numbers) < ours + 0.1,
                "{context}"
            );
        }
    }
}

#[test]
fn properties_hold_with_runs_of_one_value() {
    assert_properties_hold(Anomaly::RunsOfZeros);
}

#[test]
fn properties_hold_with_scattered_zeros() {
    assert_properties_hold(Anomaly::ScatteredZeros);
}

#[test]
fn properties_hold_with_rounding() {
    assert_properties_hold(Anomaly::Rounding);
}

#[test]
fn properties_hold_with_an_outlier() {
    assert_properties_hold(Anomaly::Outlier { step: 0, value: 100.0 });
}

#[test]
fn a_value_that_repeats_in_runs_is_a_state() {
    for seed in 0..2 {
        let trained = fitted(&regimes(Anomaly::RunsOfZeros, seed), states(2));
        let means = trained.model.numbers(Table::Means).unwrap();
        assert!(means[0].abs() < 1e-9 && (means[1] - 400.0).abs() < 3.0, "{means:?}");
        assert!(trained.notes[0].contains("floor") && trained.notes[1].contains("`--missing 0`"));
    }
}

#[test]
fn scattered_zeros_are_not_a_state() {
    for seed in 0..4 {
        let numbers = regimes(Anomaly::ScatteredZeros, seed);
        let trained = fitted(&numbers, states(2));
        let rest: Vec<_> =
            numbers.iter().map(|&it| if it == 0.0 { f64::NAN } else { it }).collect();
        assert_eq!(trained.model, fitted(&rest, states(2)).model);
        let (data, watch) = ([Sequence::of_numbers(1, numbers)], Watch::default());
        let found = crate::engine::summary(&trained.model, &data, &Default::default(), &watch);
        assert!(found.unwrap().notes.last().unwrap().contains("left out"));
        let mut variances = trained.model.numbers(Table::Variances).unwrap().to_vec();
        variances.sort_by(f64::total_cmp);
        // The regimes have variances of 1 and 25.
        assert!((0.6..1.6).contains(&variances[0]) && variances[1] > 12.0, "{variances:?}");
        assert!(trained.notes.len() == 1 && trained.notes[0].contains("`--missing 0`"));
    }
}

#[test]
fn a_fill_value_gets_a_state_and_leaves_the_regimes_alone() {
    let trained = fitted(&regimes(Anomaly::Outlier { step: 77, value: 1e20 }, 3), states(3));
    let means = trained.model.numbers(Table::Means).unwrap();
    assert!(means[0].abs() < 0.4 && (means[1] - 5.0).abs() < 0.4 && means[2] == 1e20, "{means:?}");
    assert!(trained.notes.iter().any(|note| note.contains("`--missing 1e20`")));
}

#[test]
fn the_default_start_lets_other_data_begin_in_any_state() {
    let numbers = regimes(Anomaly::Outlier { step: 999, value: 0.0 }, 0);
    let trained = fitted(&numbers, Fitting { start: StartKind::Smoothed, ..states(2) });
    let high = numbers.iter().filter(|&&value| value > 2.5).count() as f64 / 200.0;
    let expected = (f64::from(numbers[0] > 2.5) + high) / 2.0;
    assert!((trained.model.start[1] - expected).abs() < 0.01);
    assert!((trained.log_likelihood() - score(&trained.model, &numbers)).abs() < 1e-9);
}

#[test]
fn a_coarse_scale_keeps_its_common_values() {
    let mut numbers = regimes(Anomaly::ScatteredZeros, 0);
    numbers.iter_mut().step_by(7).for_each(|value| *value = 1.5);
    let trained = fitted(&numbers, states(1));
    let mean = numbers.iter().sum::<f64>() / 200.0;
    assert!((trained.model.numbers(Table::Means).unwrap()[0] - mean).abs() < 1e-9);
}
