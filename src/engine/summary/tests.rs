use super::{Held, Summary, Uncertainty, summary};
use crate::engine::{Sampler, Trainer, Training, Watch};
use crate::math::Matrix;
use crate::model::{
    Categorical, Emissions, Frozen, Gaussian, Model, Names, Part, Sequence, Table, Values,
};

fn chain(emissions: Emissions) -> Model {
    let transitions = Matrix::from_rows(&[[0.9, 0.1], [0.2, 0.8]]);
    Model::new(Names::new(["a", "b"]), vec![0.5, 0.5], transitions, emissions)
}

fn normals(means: [f64; 2], variance: f64) -> Model {
    let (means, variances) = (Matrix::from_flat(1, means.to_vec()), Matrix::filled(2, 1, variance));
    chain(Emissions::Gaussian(Gaussian::diagonal(means, variances)))
}

fn draw(model: &Model, seed: u64, steps: usize) -> Vec<Sequence> {
    vec![Sequence { labels: None, ..Sampler::new(model).unwrap().walk(seed, 0).take(steps) }]
}

fn fitted(model: &Model, data: &[Sequence], uncertainty: &Uncertainty) -> Summary {
    let watch = Watch::default();
    let training = Training { frozen: uncertainty.frozen.clone(), ..Training::default() };
    let trainer = Trainer::new(model.clone(), data, &training, &watch).unwrap();
    let trained = trainer.run(data, &watch, |_| {}).unwrap();
    summary(&trained.model, data, uncertainty, &watch).unwrap()
}

fn error(summary: &Summary, table: Table, state: usize, column: usize) -> f64 {
    summary.interval(table.at(state, column)).unwrap().standard_error
}

#[test]
fn states_that_never_overlap_have_the_errors_of_plain_samples() {
    let truth = normals([0.0, 100.0], 4.0);
    let data = draw(&truth, 1, 2000);
    let found = fitted(&truth, &data, &Uncertainty::default());
    let Values::Numbers(values) = &data[0].values else { unreachable!() };
    let count = |values: &[f64]| values.iter().filter(|&&value| value < 50.0).count() as f64;
    let (steps, transitions) = (count(values.flat()), count(&values.flat()[..1999]));
    let variance = found.model.get(Table::Variances.at(0, 0));
    let stays = found.model.get(Table::Transitions.at(0, 0));
    let near =
        |got: f64, expected: f64| assert!((got / expected - 1.0).abs() < 1e-3, "{got} {expected}");
    near(error(&found, Table::Means, 0, 0), (variance / steps).sqrt());
    near(error(&found, Table::Variances, 0, 0), variance * (2.0 / steps).sqrt());
    near(error(&found, Table::Transitions, 0, 1), (stays * (1.0 - stays) / transitions).sqrt());
    let stay = found.stays[0];
    near(
        stay.interval.unwrap().standard_error,
        error(&found, Table::Transitions, 0, 0) * stay.value.powi(2),
    );
    assert_eq!(found.interval(Table::Start.at(0, 0)), Err(Held::OneSequence));
}

#[test]
fn errors_follow_the_units_and_ignore_an_offset() {
    let at = |offset: f64, unit: f64| {
        let truth = normals([offset, offset + 3.0 * unit], unit * unit);
        let found = fitted(&truth, &draw(&truth, 2, 500), &Uncertainty::default());
        [error(&found, Table::Means, 1, 0) / unit, error(&found, Table::Transitions, 0, 1)]
    };
    for moved in [at(0.0, 1e-9), at(0.0, 1e12), at(1e9, 1.0)] {
        for (got, expected) in moved.into_iter().zip(at(0.0, 1.0)) {
            assert!((got / expected - 1.0).abs() < 5e-3, "{got} {expected}");
        }
    }
}

#[test]
fn what_the_data_does_not_determine_is_named_and_the_rest_keep_their_errors() {
    // With equal, frozen emissions, the likelihood does not depend on the transitions.
    let mut truth = normals([0.0, 0.0], 1.0);
    let Emissions::Gaussian(family) = &mut truth.emissions else { unreachable!() };
    family.tied = true;
    let frozen = Frozen([Part::Table(Table::Means)].into());
    let found =
        fitted(&truth, &draw(&truth, 3, 400), &Uncertainty { frozen, ..Uncertainty::default() });
    assert_eq!(found.interval(Table::Transitions.at(0, 1)), Err(Held::Undetermined));
    assert_eq!(found.interval(Table::Means.at(1, 0)), Err(Held::Frozen));
    let variance = found.model.get(Table::Variances.at(0, 0));
    assert!(
        (error(&found, Table::Variances, 1, 0) / variance - (2.0f64 / 400.0).sqrt()).abs() < 1e-4
    );
    assert!(found.notes[0].contains("a(a → b)") && found.notes[0].contains("not determined"));
}

#[test]
fn a_model_away_from_its_optimum_is_refused() {
    let data = draw(&normals([0.0, 5.0], 1.0), 4, 300);
    let refusal =
        summary(&normals([1.0, 4.0], 1.0), &data, &Uncertainty::default(), &Watch::default());
    assert!(refusal.unwrap_err().to_string().contains("hmm-tui train"));
}

#[test]
fn the_bootstrap_agrees_with_the_information() {
    let truth = normals([0.0, 3.0], 1.0);
    let data = draw(&truth, 5, 600);
    let observed = fitted(&truth, &data, &Uncertainty::default());
    let refitted =
        fitted(&truth, &data, &Uncertainty { bootstrap: Some(200), ..Uncertainty::default() });
    for table in [Table::Means, Table::Variances, Table::Transitions] {
        let ratio = error(&refitted, table, 1, 0) / error(&observed, table, 1, 0);
        assert!((0.8..1.25).contains(&ratio), "{table:?}: {ratio}");
    }
}

#[test]
fn intervals_cover_the_truth_at_their_nominal_level() {
    let probabilities = Matrix::from_rows(&[[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]);
    let symbols =
        chain(Emissions::Categorical(Categorical::new(Names::numbered("o", 3), probabilities)));
    for truth in [symbols, normals([0.0, 3.0], 1.0)] {
        let (mut covered, mut all) = (0, 0);
        for seed in 0..120 {
            let found = fitted(&truth, &draw(&truth, seed, 1000), &Uncertainty::default());
            for entry in found.listed() {
                let Ok(interval) = found.interval(entry) else { continue };
                covered +=
                    usize::from((interval.lower..=interval.upper).contains(&truth.get(entry)));
                all += 1;
            }
        }
        assert!(
            all > 900 && (92 * all..=98 * all).contains(&(100 * covered)),
            "{covered} of {all}"
        );
    }
}
