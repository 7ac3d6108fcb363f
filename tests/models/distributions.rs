//! The conformance test. It names no distribution, so a new one is checked as soon as it is in the
//! list.

use hmm_tui::engine::{Engine, Trainer, Training, Watch};
use hmm_tui::files::ModelFile;
use hmm_tui::math::{Matrix, normalize};
use hmm_tui::model::distribution::{ALL, Instance, Marginal, Support, WeightedData};
use hmm_tui::model::{
    ColumnModel, Constraint, Covariates, Emissions, Frozen, Independent, Model, Names, Packing,
    Part, Role, Sequence, Table, Trials,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// Every distribution, with and without an extra mass at 0, at moderate random parameters.
fn columns(states: usize, random: &mut Pcg64) -> Vec<ColumnModel> {
    let mut all = Vec::new();
    for &distribution in ALL {
        let column = ColumnModel::new(distribution.name(), distribution, states);
        let column = match distribution.support() {
            Support::Successes => column.with_trials(Trials::Fixed(12.0)),
            Support::Symbols => column.with_symbols(Names::numbered("symbol", 3)),
            _ => column,
        };
        all.extend(distribution.support().takes_zero().then(|| column.clone().with_zero()));
        all.push(column);
    }
    for column in &mut all {
        for (definition, parameter) in column.definitions().zip(&mut column.parameters) {
            let range = match (definition.constraint, definition.key) {
                (_, "zero") => -2.0..-1.0,
                (Constraint::Positive, _) if definition.role == Role::Other => 1.6..2.0,
                (Constraint::Positive, _) => 0.1..0.8,
                _ => -1.0..1.0,
            };
            for row in parameter.values.rows_mut() {
                row.fill_with(|| {
                    definition.constraint.link().invert(random.random_range(range.clone()))
                });
                if definition.constraint == Constraint::Simplex {
                    normalize(row);
                }
            }
        }
    }
    all
}

fn model(column: &ColumnModel) -> Model {
    let states = column.states();
    let moves =
        Matrix::from_fn(states, states, |i, j| 0.8 * f64::from(i == j) + 0.2 / states as f64);
    let emissions = Emissions::Independent(Independent { columns: vec![column.clone()] });
    let model = Model::new(
        Names::numbered("s", states),
        vec![1.0 / states as f64; states],
        moves,
        emissions,
    );
    model.check().unwrap();
    model
}

fn draws(instance: &Instance, count: usize, random: &mut Pcg64) -> Vec<f64> {
    let sampler = instance.sampler();
    (0..count).map(|_| sampler(random)).collect()
}

/// Runs of each state in turn, with gaps, and with a covariate `x` that has gaps of its own.
fn sequence(column: &ColumnModel, each: usize, random: &mut Pcg64) -> Sequence {
    let of_state = |state| draws(&column.instance(state), each, random);
    let mut values: Vec<f64> = (0..column.states()).flat_map(of_state).collect();
    values.iter_mut().step_by(17).for_each(|value| *value = f64::NAN);
    let term = |step| if step % 23 == 5 { f64::NAN } else { (step as f64).sin() };
    let x = Matrix::from_fn(values.len(), 1, |step, _| term(step));
    let covariates = Some(Covariates { names: Names::new(["x"]), values: x });
    Sequence { covariates, ..typed(column, values) }
}

fn typed(column: &ColumnModel, values: Vec<f64>) -> Sequence {
    Sequence::of_numbers(1, values).with_kinds([column.kind()])
}

/// The model as it is, with its last parameter shared, and with an effect on every parameter.
fn variants(column: &ColumnModel) -> [Model; 3] {
    let mut shared = column.clone();
    let last = column.definitions().last().unwrap();
    assert_eq!(shared.share(last.key).is_ok(), last.constraint != Constraint::Simplex);
    let mut with_effects = model(column);
    for (at, definition) in column.definitions().enumerate() {
        let table =
            with_effects.add_effect(Table::of_column(0, definition.key), "x", at == 1).unwrap();
        for entry in with_effects
            .entries(table)
            .filter(|it| !with_effects.is_idle_effect(*it))
            .collect::<Vec<_>>()
        {
            with_effects.row_mut(table, entry.state)[entry.column] = 0.2;
        }
    }
    [model(column), model(&shared), with_effects]
}

fn log_likelihood(model: &Model, data: &[Sequence]) -> f64 {
    Engine::new(model.clone()).score(data).unwrap()[0].log_likelihood
}

/// The sum or the integral of the density over `from` < x ≤ `to`.
fn probability(instance: &Instance, from: f64, to: f64) -> f64 {
    if instance.is_count() {
        return (from as u64 + 1..=to as u64).map(|count| instance.density(count as f64)).sum();
    }
    let (parts, at) =
        (400, |part: u32| instance.density(from + (to - from) * f64::from(part) / 400.0));
    let simpson = (0..parts).step_by(2).map(|part| at(part) + 4.0 * at(part + 1) + at(part + 2));
    simpson.sum::<f64>() * (to - from) / f64::from(3 * parts)
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64, about: impl std::fmt::Debug) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}: {about:?}");
}

#[test]
fn the_density_adds_up_to_the_distribution_function_and_so_to_one() {
    for column in columns(1, &mut Pcg64::seed_from_u64(1)) {
        let instance = column.instance(0);
        let cuts =
            [1e-7, 1e-6, 0.3, 0.5, 0.9, 1.0 - 1e-6, 1.0 - 1e-7].map(|p| instance.quantile(p));
        for at in [0, 2, 3, 5].into_iter().filter(|&at| cuts[at] < cuts[at + 1]) {
            let (from, to) = (cuts[at], cuts[at + 1]);
            let expected = match at {
                5 => instance.above(from) - instance.above(to),
                _ => instance.below(to) - instance.below(from),
            };
            let tolerance = if at % 5 == 0 { 1e-2 * expected } else { 1e-7 };
            assert_close(probability(&instance, from, to), expected, tolerance, &instance);
            assert_close(instance.below(to) + instance.above(to), 1.0, 1e-12, &instance);
        }
        if !instance.is_circular() {
            assert_eq!((instance.below(-1e200), instance.above(1e200)), (0.0, 0.0));
            assert_close(
                instance.below(0.0) - instance.below(-1e-200),
                instance.mass(0.0),
                1e-12,
                &instance,
            );
        }
    }
}

#[test]
fn the_sampler_agrees_with_the_quantiles_and_the_moments() {
    let random = &mut Pcg64::seed_from_u64(2);
    for column in columns(1, random) {
        let instance = column.instance(0);
        let values = draws(&instance, 20_000, random);
        assert!(values.iter().all(|&value| column.objection(value).is_none()), "{instance:?}");
        let data = WeightedData { values: &values, ..WeightedData::default() };
        for cut in [0.05, 0.3, 0.6, 0.95].map(|p| instance.quantile(p)) {
            assert_close(data.mean(|x| f64::from(x <= cut)), instance.below(cut), 0.012, &instance);
        }
        let (mean, sd) = (instance.mean(), instance.variance().sqrt());
        let (offset, spread) = data.mean_and_sd(|x| instance.support().canonical(x - mean));
        assert_close(offset, 0.0, 0.03 * sd, &instance);
        assert_eq!(instance.circular_variance().is_some(), instance.is_circular());
        if let Some(variance) = instance.circular_variance() {
            assert_close(
                data.mean(|x| 1.0 - (x - mean).cos()),
                variance,
                0.05 * variance,
                &instance,
            );
        }
        // A sample understates the spread of a very long tail.
        let is_long = instance.quantile(1.0 - 1e-6) > mean + 30.0 * sd;
        assert_close(spread, sd, if is_long { 0.7 } else { 0.05 } * sd, &instance);
    }
}

#[test]
fn the_engine_agrees_with_the_density_also_at_extreme_parameters() {
    let random = &mut Pcg64::seed_from_u64(3);
    for column in columns(1, random).into_iter().filter(|column| column.symbols.is_none()) {
        for (at, definition) in column.definitions().enumerate() {
            for linked in [-12.0, -4.0, 0.3, 9.0, 17.0] {
                let (mut column, (least, greatest)) = (column.clone(), definition.limits);
                let value = definition.constraint.link().invert(linked).clamp(least, greatest);
                column.parameters[at].values[(0, 0)] = value;
                let instance = column.instance(0);
                let values = draws(&instance, 20, random);
                let expected: f64 = values.iter().map(|&value| instance.ln_density(value)).sum();
                let found = log_likelihood(&model(&column), &[typed(&column, values)]);
                assert_close(found, expected, 1e-10 * expected.abs().max(1.0), &instance);
            }
        }
    }
}

#[test]
fn the_gradient_matches_finite_differences() {
    let random = &mut Pcg64::seed_from_u64(4);
    for column in columns(2, random) {
        let data = [sequence(&column, 30, random)];
        for model in variants(&column) {
            let packing = Packing::new(&model, &Frozen::default());
            let slopes = Engine::new(model.clone()).gradient(&data, &packing).unwrap().slopes;
            for (at, entry) in packing.entries().into_iter().enumerate() {
                let moved = |by: f64| {
                    let mut vector = packing.pack(&model);
                    vector[at] += by;
                    log_likelihood(&packing.unpack(&model, &vector), &data)
                };
                assert_close(
                    slopes[at],
                    (moved(1e-5) - moved(-1e-5)) / 2e-5,
                    1e-6,
                    (&column, entry),
                );
            }
        }
    }
}

#[test]
fn one_update_from_the_guess_recovers_the_parameters() {
    let random = &mut Pcg64::seed_from_u64(5);
    for column in columns(1, random) {
        let (truth, mut start) = (column.instance(0), column.clone());
        let values = draws(&truth, 5000, random);
        start.guess(0, &WeightedData { values: &values, ..WeightedData::default() }, 0.0);
        let data = [typed(&column, values)];
        let trainer = Trainer::new(model(&start), &data, &Training::default(), &Watch::default());
        let (found, best) = (trainer.unwrap().next_model(), log_likelihood(&model(&column), &data));
        assert!(log_likelihood(&model(&start), &data) > best - 0.2 * 5000.0, "{start:?}");
        assert!((0.0..10.0).contains(&(log_likelihood(&found, &data) - best)), "{found:?}");
        let fitted = found.emissions.marginal(0, 0).unwrap();
        for cut in [0.1, 0.5, 0.9].map(|p| truth.quantile(p)) {
            assert_close(fitted.below(cut), truth.below(cut), 0.025, &found);
        }
    }
}

#[test]
fn an_update_is_an_exact_maximisation_that_keeps_frozen_and_shared_values() {
    let random = &mut Pcg64::seed_from_u64(6);
    for column in columns(2, random) {
        // With every state known, the M step maximises ln P itself.
        let mut data = [sequence(&column, 400, random)];
        data[0].labels = Some((0..800).map(|step| step / 400).collect());
        for model in variants(&column) {
            let held = Table::of_column(0, column.distribution.parameters()[0].key);
            let frozen = Frozen([Part::Row(held, 1), Part::Table(Table::Start)].into());
            let training = Training { frozen: frozen.clone(), ..Training::default() };
            let trainer = Trainer::new(model.clone(), &data, &training, &Watch::default());
            let next = trainer.unwrap().next_model();
            next.check().unwrap();
            assert_eq!(next.row(held, 1), model.row(held, 1));
            let packing = Packing::new(&next, &frozen);
            let slopes = Engine::new(next.clone()).gradient(&data, &packing).unwrap().slopes;
            for (slope, entry) in slopes.into_iter().zip(packing.entries()) {
                assert_close(slope, 0.0, 1e-3, (entry, &next));
            }
        }
    }
}

#[test]
fn data_that_repeats_one_value_ends_at_a_limit_with_a_valid_model() {
    let random = &mut Pcg64::seed_from_u64(7);
    for column in columns(2, random) {
        let instance = column.instance(0);
        for value in [instance.quantile(0.01), instance.quantile(0.8)] {
            let (data, watch) = ([typed(&column, vec![value; 40])], Watch::default());
            let training = Training { iterations: 5, ..Training::default() };
            let trainer = Trainer::new(model(&column), &data, &training, &watch).unwrap();
            let trained = trainer.run(&data, &watch, |_| {});
            let trained = trained.unwrap_or_else(|error| panic!("{error}: {value} in {column:?}"));
            trained.model.check().unwrap();
            assert!(trained.log_likelihood().is_finite(), "{column:?}");
        }
    }
}

#[test]
fn every_model_survives_a_save() {
    for model in columns(2, &mut Pcg64::seed_from_u64(8)).iter().flat_map(variants) {
        let text = ModelFile::new(model.clone()).to_toml(&model, &[]).unwrap();
        assert_eq!(super::parse(&text).model, model, "{text}");
    }
}

#[test]
fn a_value_outside_the_support_is_refused_with_a_suitable_alternative() {
    for distribution in ALL.iter().filter(|it| it.support() != Support::Real) {
        let objection = distribution.objection(-7.5, false).unwrap();
        let advice =
            if distribution.support() == Support::Circle { "degrees" } else { ALL[0].name() };
        assert!(
            objection.contains(distribution.name()) && objection.contains(advice),
            "{objection}"
        );
    }
}
