//! Fits with covariates, lags and continuous time.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::columns::{normal, rows};
use super::*;
use crate::model::{Covariates, Times};

/// A sequence of `y`, the first number of each row, whose other numbers are the `terms`.
fn with_terms(numbers: &[f64], terms: &[&str]) -> [Sequence; 1] {
    let all = Matrix::from_flat(terms.len() + 1, numbers.into());
    let values = Matrix::from_fn(all.height(), terms.len(), |step, at| all[(step, at + 1)]);
    let covariates = (!terms.is_empty())
        .then(|| Covariates { names: Names::new(terms.iter().copied()), values });
    [Sequence { covariates, ..Sequence::of_numbers(1, all.column(0).collect()) }]
}

fn input(sequences: &[Sequence]) -> TrainingData<'_> {
    TrainingData { sequences, columns: vec!["y".into()], ..TrainingData::default() }
}

fn formula(text: &str) -> Fitting {
    Fitting { formulas: vec![Formula::parse(text).unwrap()], ..states(2) }
}

#[test]
fn crossing_regressions_are_found_at_any_offset() {
    let fitted = |offset: f64, unit: f64| {
        let numbers = rows(200, |rising, random| {
            let x = normal(random);
            [if rising { 2.0 * x } else { -x } + 0.3 * normal(random), offset + unit * x]
        });
        best(attempt(&input(&with_terms(&numbers, &["x"])), &formula("y ~ x")).unwrap())
    };
    let (plain, shifted) = (fitted(0.0, 1.0), fitted(2e6, 1e3));
    let mut slopes = plain.model.effects.list[0].slopes.clone();
    slopes.sort_by(f64::total_cmp);
    assert!((slopes[0] + 1.0).abs() < 0.1 && (slopes[1] - 2.0).abs() < 0.1, "{slopes:?}");
    assert!((plain.log_likelihood() - shifted.log_likelihood()).abs() < 1e-3);
    assert!(
        plain.model.terms()[0].centre == 0.0 && (shifted.model.terms()[0].centre - 2e6).abs() < 1e3
    );
}

#[test]
fn an_effect_on_the_transitions_is_recovered() {
    let (mut random, mut high) = (Pcg64::seed_from_u64(2), false);
    let row = |_| {
        let x = normal(&mut random);
        let log_odds = if high { -1.0 } else { -1.0 + 2.0 * x };
        high ^= random.random_bool(1.0 / (1.0 + f64::exp(-log_odds)));
        [5.0 * f64::from(high) + normal(&mut random), x]
    };
    let data = with_terms(&(0..600).flat_map(row).collect::<Vec<_>>(), &["x"]);
    let model = best(attempt(&input(&data), &formula("transitions ~ x")).unwrap()).model;
    let slopes = &model.effects.list[0].slopes;
    assert!((slopes[1] - 2.0).abs() < 0.6 && slopes[2].abs() < 0.4, "{slopes:?}");

    let again = states(2).like(&model, &["y".into()]);
    assert_eq!(again.formulas, formula("transitions ~ x").formulas);
}

#[test]
fn rates_are_recovered_from_irregular_times() {
    let (mut random, mut high, mut now) = (Pcg64::seed_from_u64(3), false, 0.0);
    let visit = |_| {
        let interval: f64 = random.random_range(1.0..40.0);
        // Both rates are 0.01.
        high ^= random.random_bool((1.0 - (-0.02 * interval).exp()) / 2.0);
        now += interval;
        (now, 5.0 * f64::from(high) + normal(&mut random))
    };
    let (times, values): (Vec<f64>, Vec<f64>) = (0..500).map(visit).unzip();
    let times = times.iter().map(|_| "").collect::<Times>().with_numbers(times);
    let data = [Sequence { times: Some(times), ..Sequence::of_numbers(1, values) }];
    let model =
        best(attempt(&input(&data), &Fitting { continuous: true, ..states(2) }).unwrap()).model;
    let rates = &model.transitions.rates().unwrap().matrix;
    assert!(
        [rates[(0, 1)], rates[(1, 0)]].iter().all(|rate| (rate - 0.01).abs() < 0.004),
        "{rates:?}"
    );
}

#[test]
fn terms_that_cannot_be_estimated_are_refused_by_name() {
    let numbers = rows(30, |_, random| {
        let (a, b) = (normal(random), normal(random));
        [normal(random), a, b, 2.0 * a - b + 1.0, 7.0]
    });
    let data = with_terms(&numbers, &["a", "b", "sum", "seven"]);
    let refusal = |text| attempt(&input(&data), &formula(text)).unwrap_err().to_string();
    assert!(refusal("y ~ a + seven").contains("\"seven\" is constant"));
    assert!(
        refusal("transitions ~ a + b + sum").contains("\"sum\" is collinear with \"a\", \"b\"")
    );
    assert!(refusal("y ~ y").contains("use lag(y, 1)"));
    assert!(refusal("z ~ a").contains("\"z\" is not the target"));
    assert!(refusal("rates ~ a").contains("--continuous"));
}

#[test]
fn fits_with_different_lags_compare_alike_in_any_units() {
    let gain = |unit: f64| {
        let mut last = 0.0;
        let numbers = rows(100, |_, random| {
            last = 0.8 * last + normal(random);
            [unit * last]
        });
        let data = with_terms(&numbers, &[]);
        let fittings = [0, 3].map(|lags| Fitting { lags, ..states(1) });
        let models = fittings.each_ref().map(|it| best(attempt(&input(&data), it).unwrap()).model);
        let data = input(&data).with_terms(&fittings[1]).unwrap();
        let free = crate::model::Frozen::default();
        let criteria =
            compare(&models.each_ref().map(|it| (it, &free)), &data, &Watch::default()).unwrap();
        criteria[1].log_likelihood - criteria[0].log_likelihood
    };
    assert!(gain(1.0) > 20.0 && (gain(1.0) - gain(1e6)).abs() < 1e-4);
}
