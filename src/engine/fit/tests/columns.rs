//! Fits with a distribution for each column, the names of their states, and the criteria.

use rand::{RngExt, SeedableRng};
use rand_distr::{Gamma, StandardNormal};
use rand_pcg::Pcg64;

use super::*;
use crate::model::{ColumnKind, DistributionChoice};

/// Rows made by `row(is in the second regime, random)`, in regimes that last about 15 steps.
pub(super) fn rows<const N: usize>(
    steps: usize,
    mut row: impl FnMut(bool, &mut Pcg64) -> [f64; N],
) -> Vec<f64> {
    let (mut random, mut second) = (Pcg64::seed_from_u64(1), false);
    let next = |_| {
        second ^= random.random_bool(0.07);
        row(second, &mut random)
    };
    (0..steps).flat_map(next).collect()
}

pub(super) fn normal(random: &mut Pcg64) -> f64 {
    random.sample(StandardNormal)
}

/// Fits `columns`, each written `NAME` or `NAME:DISTRIBUTION`.
fn of_columns(columns: &[&str], numbers: &[f64], fitting: &Fitting) -> Result<Fit, TrainError> {
    let parts =
        columns.iter().map(|it| it.split_once(':').map_or((*it, None), |it| (it.0, Some(it.1))));
    let input = TrainingData {
        sequences: &[Sequence::of_numbers(columns.len(), numbers.into())],
        columns: parts.clone().map(|it| it.0.into()).collect(),
        suffixes: parts.map(|it| it.1.map(String::from)).collect(),
        ..TrainingData::default()
    };
    attempt(&input, fitting)
}

/// Short steps that turn back, and long ones that go straight on.
fn track(unit: f64) -> Vec<f64> {
    rows(300, |moving, random| {
        let step = random.sample(Gamma::new(2.0, if moving { 5.0 } else { 0.4 }).unwrap());
        let angle = if moving { 0.4 * normal(random) } else { 3.1 + 0.8 * normal(random) };
        let is_still = !moving && random.random_bool(0.05);
        [if is_still { 0.0 } else { unit * step }, angle.sin().atan2(angle.cos())]
    })
}

#[test]
fn a_track_is_fitted_alike_in_any_units() {
    for unit in [1e-9, 1.0, 1e9] {
        let fit = of_columns(&["step:gamma", "angle:von-mises"], &track(unit), &states(2));
        let model = best(fit.unwrap()).model;
        let number = |column, key, state| model.get(Table::of_column(column, key).at(state, 0));
        assert!((number(0, "mean", 0) / unit - 0.8).abs() < 0.15, "{model:?}");
        assert!((number(0, "mean", 1) / unit - 10.0).abs() < 1.5 && number(0, "zero", 0) > 0.01);
        assert!(number(1, "mean", 0).cos() < -0.95 && number(1, "mean", 1).cos() > 0.95);
        assert_eq!(model.states[..], ["low-step", "high-step"]);
    }
}

#[test]
fn a_fit_has_the_simplest_kind_that_expresses_it() {
    let counts = EARTHQUAKES.map(f64::from);
    let kind = |column: &str, shared: &[&str]| {
        let shared = shared.iter().map(|&it| it.into()).collect();
        let fit =
            of_columns(&[column], &counts, &Fitting { shared, restarts: Some(1), ..states(2) });
        let model = best(fit.unwrap()).model;
        (model.emissions.kind(), model.emission_parameters())
    };
    assert_eq!(kind("n:normal", &[]), (Kind::Gaussian, 4));
    assert_eq!(kind("n", &["n.sd"]), (Kind::Gaussian, 3));
    assert_eq!(kind("n", &["mean"]), (Kind::Independent, 3));
    assert_eq!(kind("n:poisson", &[]), (Kind::Poisson, 2));
    assert_eq!(kind("n:negative-binomial", &["n.size"]), (Kind::Independent, 3));
}

#[test]
fn what_cannot_be_fitted_is_refused_by_name() {
    let refusal = |column: &str, shared: &[&str]| {
        let fitting = Fitting { shared: shared.iter().map(|&it| it.into()).collect(), ..states(1) };
        of_columns(&[column], &[1.5, -2.0, 3.0], &fitting).unwrap_err().to_string()
    };
    assert!(refusal("y:gamma", &[]).starts_with("-2 in column \"y\""));
    assert!(refusal("y:gama", &[]).contains("did you mean \"gamma\""));
    assert!(refusal("y:binomial", &[]).contains("needs its trials"));
    assert!(refusal("y", &["y.size"]).contains("no parameter \"size\", only mean, sd"));
}

#[test]
fn auto_finds_the_distribution_and_compares_like_with_like() {
    let skewed = rows(400, |high, random| [(normal(random) + 4.0 * f64::from(high)).exp()]);
    let trained = best(of_columns(&["y:auto"], &skewed, &states(2)).unwrap());
    assert!(trained.notes.iter().any(|note| note.contains("is log-normal")), "{:?}", trained.notes);

    let suitable =
        |values: &[f64]| DistributionChoice::suitable(&ColumnKind::Number, values.iter().copied());
    let is_discrete = |it: &DistributionChoice| it.distribution.support().is_discrete();
    assert!(suitable(&[0.0, 3.0, 7.0]).iter().all(is_discrete));
    assert!(suitable(&[0.0, 3.5, 7.0]).iter().all(|it| it.zero && !is_discrete(it)));
    assert!(suitable(&[-1.0, 0.0, 7.0]).iter().all(|it| !it.zero && !is_discrete(it)));
}

#[test]
fn states_are_named_after_the_columns_that_differ() {
    let mut step = 0;
    let numbers = rows(240, |_, random| {
        step += 1;
        let (wet, warm) = [(0.0, 0.0), (9.0, 0.0), (0.0, 20.0)][step / 20 % 3];
        [normal(random), wet + normal(random), warm + normal(random)]
    });
    let model = best(of_columns(&["wind", "rain", "temp"], &numbers, &states(3)).unwrap()).model;
    let mut names = model.states.to_vec();
    names.sort();
    assert_eq!(names, ["high-temp", "low-temp+high-rain", "low-temp+low-rain"]);
}

#[test]
fn each_criterion_finds_two_clear_regimes() {
    let numbers = rows(200, |high, random| [6.0 * f64::from(high) + normal(random)]);
    for choose in [Criterion::Bic, Criterion::Icl, Criterion::HeldOut] {
        let fitting = Fitting { states: Some(1..=3), choose, ..states(1) };
        let fit = of_columns(&["y"], &numbers, &fitting).unwrap();
        assert_eq!((fit.best, fit.notes.len()), (1, 0), "{choose}");
        for Candidate { criteria, validation, .. } in fit.candidates {
            let Validation { icl, held_out } = validation.unwrap();
            assert!(icl >= criteria.bic() - 1e-6 && held_out < criteria.log_likelihood + 15.0);
        }
    }
    let fit = of_columns(&["y"], &numbers, &Fitting { states: Some(1..=2), ..states(1) }).unwrap();
    assert!(fit.notes[0].contains("edge of the range"));
}
