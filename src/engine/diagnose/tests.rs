//! No doubt is raised on data from the model, and each kind of misfit is named on data from
//! another.

use rand::SeedableRng;
use rand_distr::{Distribution, Exp1, Gamma, Normal, StandardNormal, StudentT, Uniform};
use rand_pcg::Pcg64Mcg;
use statrs::statistics::Statistics;

use super::{Topic, Verdict};
use crate::engine::tests::generate::Generator;
use crate::engine::tests::varying::{varying_model, with_covariates};
use crate::engine::{Engine, Sampler};
use crate::math::Matrix;
use crate::model::*;

fn model(stay: f64, emissions: Emissions) -> Model {
    let transitions = Matrix::from_rows(&[[stay, 1.0 - stay], [1.0 - stay, stay]]);
    Model::new(Names::new(["x", "y"]), vec![0.5, 0.5], transitions, emissions)
}

fn symbols(rows: [[f64; 3]; 2]) -> Emissions {
    Emissions::Categorical(Categorical::new(Names::new(["a", "b", "c"]), Matrix::from_rows(&rows)))
}

fn dice() -> Emissions {
    symbols([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])
}

fn counts(low: f64, high: f64) -> Emissions {
    Emissions::Poisson(Poisson { rates: Matrix::from_rows(&[[low], [high]]) })
}

fn normals(means: [f64; 2], variance: f64) -> Emissions {
    let [means, spreads] = [means, [variance; 2]].map(|it| Matrix::from_flat(1, it.to_vec()));
    Emissions::Gaussian(Gaussian::diagonal(means, spreads))
}

fn semi_markov(emissions: Emissions) -> Model {
    let durations = Some(Durations::Poisson { rates: vec![9.0, 9.0], max: 24 });
    with_durations(model(0.0, emissions), durations)
}

fn with_durations(mut model: Model, durations: Option<Durations>) -> Model {
    model.transitions.set_durations(durations);
    model
}

fn sample(model: &Model, seed: u64, count: usize, len: usize) -> Vec<Sequence> {
    let sampler = Sampler::new(model).unwrap();
    (0..count).map(|index| sampler.walk(seed, index).take(len)).collect()
}

fn doubts(model: &Model, data: &[Sequence]) -> Vec<Topic> {
    let findings = Engine::new(model.clone()).diagnose(data).unwrap().findings;
    findings.iter().filter(|it| it.verdict == Verdict::Doubt).map(|it| it.topic).collect()
}

#[test]
fn no_doubt_on_data_from_the_model() {
    let mut ending = model(0.9, dice());
    ending.transitions.matrix_mut().flat_mut().iter_mut().for_each(|entry| *entry *= 0.9);
    ending.end = Some(vec![0.1, 0.1]);
    let plain = [dice(), counts(0.5, 6.0), normals([0.0, 1.5], 1.0)].map(|it| model(0.9, it));
    for (kind, model) in plain.into_iter().chain([semi_markov(dice()), ending]).enumerate() {
        for seed in 0..12 {
            let (count, len) = [(1, 1500), (100, 8), (2, 60)][seed as usize % 3];
            let data = if model.end.is_some() {
                sample(&model, seed, 100, 999)
            } else {
                sample(&model, seed, count, len)
            };
            assert_eq!(doubts(&model, &data), [], "model {kind}, seed {seed}");
        }
    }
}

#[test]
fn each_topic_raises_a_doubt_on_data_from_another_model() {
    let (dice_model, normal_model) = (model(0.9, dice()), model(0.9, normals([0.0, 4.0], 1.0)));
    for (model, truth, topic) in [
        (&dice_model, model(0.9, symbols([[0.4, 0.5, 0.1], [0.1, 0.5, 0.4]])), Topic::Frequencies),
        (&dice_model, model(0.3, dice()), Topic::Memory),
        (&dice_model, model(0.3, dice()), Topic::Gain),
        (&normal_model, model(0.9, normals([0.0, 4.0], 2.0)), Topic::Residuals),
        (&normal_model, model(0.9, normals([0.0, 5.0], 1.0)), Topic::HeldOut),
        (&normal_model, model(0.98, normals([0.0, 4.0], 1.0)), Topic::Stays),
        (&normal_model, semi_markov(normals([0.0, 4.0], 1.0)), Topic::Stays),
        (&semi_markov(normals([0.0, 4.0], 1.0)), normal_model.clone(), Topic::Stays),
        (
            &model(0.9, normals([0.0, 40.0], 1.0)),
            model(0.9, normals([-1.0, 1.0], 0.2)),
            Topic::Memory,
        ),
        (
            &model(0.9, normals([0.0, 40.0], 1.0)),
            model(0.9, normals([0.0, 0.0], 1.0)),
            Topic::States,
        ),
        (&model(0.9, counts(3.0, 3.01)), model(0.9, counts(3.0, 3.01)), Topic::States),
        (&model(0.9, counts(4.0, 6.0)), model(0.5, counts(1.0, 9.0)), Topic::Residuals),
    ] {
        let found = doubts(model, &sample(&truth, 1, 1, 3000));
        assert!(found.contains(&topic), "{topic} is not in {found:?} for {truth:?}");
    }
}

#[test]
fn a_significant_misfit_too_small_to_matter_raises_no_doubt() {
    let truth = model(0.9, normals([0.0, 4.0], 1.06));
    assert_eq!(doubts(&model(0.9, normals([0.0, 4.0], 1.0)), &sample(&truth, 1, 1, 70_000)), []);
}

#[test]
fn any_model_gets_finite_numbers() {
    for seed in 0..80 {
        let mut generator = Generator::new(seed);
        let (states, len) = (1 + generator.below(4), 1 + generator.below(80));
        let model = generator.model(states);
        let data = [generator.sequence(&model, len, true)];
        if let Ok(found) = Engine::new(model).diagnose(&data) {
            assert!((found.states.iter().map(|it| it.share).sum::<f64>() - 1.0).abs() < 1e-9);
            assert!(!format!("{found:?}").contains("NaN"), "seed {seed}: {found:?}");
        }
    }
}

#[test]
fn a_few_stays_are_not_called_good_and_weights_imply_none() {
    let model = model(0.9, normals([0.0, 4.0], 1.0));
    let diagnose =
        |model: &Model, data: &[Sequence]| Engine::new(model.clone()).diagnose(data).unwrap();
    let verdicts = [60, 6000].map(|len| {
        let findings = diagnose(&model, &sample(&model, 1, 1, len)).findings;
        findings.iter().find(|it| it.topic == Topic::Stays).unwrap().verdict
    });
    assert_eq!(verdicts, [Verdict::Note, Verdict::Good]);
    let data = sample(&model, 1, 1, 60);
    let stays = diagnose(&Model { normalized: false, ..model }, &data).states.remove(0).stays;
    assert!(stays.count > 0 && stays.implied_mean.is_none() && stays.bins.is_empty());
}

#[test]
fn censoring_by_short_sequences_does_not_bias_the_seen_stays() {
    let truth = semi_markov(normals([0.0, 9.0], 1.0));
    let seen = |model: &Model, len| {
        let data = sample(&truth, 1, 40_000 / len, len);
        Engine::new(model.clone()).diagnose(&data).unwrap().states.swap_remove(0).stays
    };
    for stays in [7, 12, 4000].map(|len| seen(&truth, len)) {
        assert!((stays.seen_mean.unwrap() - 10.0).abs() < 0.3, "{stays:?}");
        assert!(stays.bins.iter().all(|bin| (bin.seen - bin.implied).abs() < 0.04), "{stays:?}");
    }
    let durations = Some(Durations::Poisson { rates: vec![15.0; 2], max: 40 });
    let stays = seen(&with_durations(truth.clone(), durations), 25);
    assert!((stays.seen_mean.unwrap() - 10.0).abs() < 0.5, "{stays:?}");
}

/// The sentences of the doubts about `columns` of numbers.
fn sentences(model: &Model, columns: &[Vec<f64>]) -> Vec<String> {
    let rows = Matrix::from_fn(columns[0].len(), columns.len(), |step, at| columns[at][step]);
    let data = [Sequence::new("", Values::Numbers(rows))];
    let findings = Engine::new(model.clone()).diagnose(&data).unwrap().findings;
    let doubts = findings.into_iter().filter(|it| it.verdict == Verdict::Doubt);
    doubts.map(|it| it.sentence).collect()
}

fn draws(seed: u64, count: usize, distribution: impl Distribution<f64>) -> Vec<f64> {
    distribution.sample_iter(Pcg64Mcg::seed_from_u64(seed)).take(count).collect()
}

fn single(emissions: Emissions) -> Model {
    Model::new(Names::new(["only"]), vec![1.0], Matrix::filled(1, 1, 1.0), emissions)
}

/// One normal state with the mean and variance of `values`.
fn fitted_normal(values: &[f64]) -> Model {
    let [mean, variance] = [values.mean(), values.variance()].map(|it| Matrix::filled(1, 1, it));
    single(Emissions::Gaussian(Gaussian::diagonal(mean, variance)))
}

#[test]
fn each_misfit_of_a_fitted_normal_is_named() {
    let skewed = draws(1, 1000, Gamma::new(4.0, 1.0).unwrap());
    let mut level = 0.0;
    let autoregressive = draws(2, 1000, StandardNormal).into_iter().map(|noise| {
        level = 0.5 * level + noise;
        level
    });
    for (values, words) in [
        (skewed.iter().map(|it| -it).collect(), ["skewed to the left", "Try"]),
        (skewed, ["skewed to the right", "`--emissions gamma`"]),
        (draws(3, 300, Exp1), ["never negative", "Try"]),
        (draws(4, 4000, StudentT::new(7.0).unwrap()), ["heavy", "student-t"]),
        (draws(5, 1000, Uniform::new(-1.0, 1.0).unwrap()), ["light tails", "Try"]),
        (autoregressive.collect(), ["autocorrelated", "--lags 1"]),
    ] {
        let found = sentences(&fitted_normal(&values), &[values]);
        assert!(
            found.iter().any(|it| words.iter().all(|word| it.contains(word))),
            "{words:?}: {found:?}"
        );
    }
}

#[test]
fn overdispersion_and_zero_inflation_are_named() {
    let poisson = |rate| single(Emissions::Poisson(Poisson { rates: Matrix::filled(1, 1, rate) }));
    let spread = draws(1, 300, Gamma::new(2.0, 50.0).unwrap().map(f64::round));
    let found = sentences(&poisson(100.0), &[spread]);
    assert!(
        found[0].contains("overdispersed") && found[0].contains("negative-binomial"),
        "{found:?}"
    );
    let mut inflated = draws(2, 1000, rand_distr::Poisson::new(5.0).unwrap());
    draws(3, 80, Uniform::new(0.0, 1000.0).unwrap())
        .iter()
        .for_each(|&at| inflated[at as usize] = 0.0);
    let found = sentences(&poisson(4.6), &[inflated]);
    assert!(found[0].contains("zero-inflated") && found[0].contains("poisson+zero"), "{found:?}");
}

#[test]
fn an_outlier_is_named_with_its_step_and_size_even_between_the_states() {
    let model = model(0.9, normals([0.0, 100.0], 1.0));
    for (value, words) in
        [(160.0, "step 137 is 160, 60 standard"), (20.0, "step 137 is 20, 20 standard")]
    {
        let Values::Numbers(rows) = sample(&model, 1, 1, 400).remove(0).values else {
            unreachable!()
        };
        let mut values = rows.into_flat();
        values[136] = value;
        let found = sentences(&model, &[values]);
        assert!(found[0].contains(words), "{found:?}");
        assert!(!found.iter().any(|it| it.contains("skew") || it.contains("vary")), "{found:?}");
    }
    let data = [Sequence::new("", Values::Numbers(Matrix::from_flat(1, vec![0.0, 160.0, 1.0])))];
    let residuals = Engine::new(model).diagnose(&data).unwrap().residuals;
    assert_eq!(residuals[0].quantiles.last().unwrap().observed, 60.0);
}

#[test]
fn every_column_is_judged_and_the_worst_comes_first() {
    let scales = |at| match at {
        0..5 => 1.5,
        39 => 3.0,
        _ => 1.0,
    };
    let columns =
        Vec::from_iter((0..40).map(|at| draws(at, 400, Normal::new(0.0, scales(at)).unwrap())));
    let [means, variances] = [0.0, 1.0].map(|it| Matrix::filled(1, 40, it));
    let mut found =
        sentences(&single(Emissions::Gaussian(Gaussian::diagonal(means, variances))), &columns);
    found.retain(|it| it.contains("vary more"));
    assert!(found.len() == 6 && found[0].contains("of x40"), "{found:?}");
}

#[test]
fn a_symbol_that_never_occurs_raises_a_doubt_wherever_it_is_listed() {
    for (absent, name) in [(0, "\"a\" 0 times"), (2, "\"c\" 0 times")] {
        let choice = DistributionChoice::parse("categorical").unwrap();
        let column = choice.column("place").with_symbols(Names::new(["a", "b", "c"]));
        let mut model = single(Emissions::Independent(Independent { columns: vec![column] }));
        let probabilities = model.row_mut(model.symbol_table(0).unwrap(), 0);
        probabilities.fill(0.48);
        probabilities[absent] = 0.04;
        let values = (0..2000).map(|step| [1.0, 2.0 - absent as f64][step % 2]).collect();
        let found = Engine::new(model.clone()).diagnose(&[model.sequence_of(values)]).unwrap();
        let words = format!("{name}, where the model expects 80");
        assert!(found.findings[0].sentence.contains(&words), "{:?}", found.findings);
    }
}

#[test]
fn data_without_observations_gets_a_note() {
    for sequence in [Sequence::of_symbols([0usize; 0]), Sequence::of_symbols([None, None])] {
        let found = Engine::new(model(0.9, dice())).diagnose(&[sequence]).unwrap();
        assert!(found.frequencies.is_empty() && found.states.is_empty());
        assert_eq!(Vec::from_iter(found.findings.iter().map(|it| it.verdict)), [Verdict::Note]);
    }
}

#[test]
fn too_little_data_is_never_called_good() {
    for model in [dice(), normals([0.0, 4.0], 1.0)].map(|it| model(0.9, it)) {
        let engine = Engine::new(model.clone());
        let mut mostly_gaps = sample(&model, 1, 1, 500);
        (4..500).for_each(|step| mostly_gaps[0].values.clear(step));
        let short = [3, 5, 49].map(|len| (sample(&model, 1, 1, len), len));
        for (data, observed) in short.into_iter().chain([(mostly_gaps, 4)]) {
            let findings = engine.diagnose(&data).unwrap().findings;
            let words = format!("too little data to judge the fit: with {observed} observed");
            assert!(findings[0].sentence.contains(&words), "{findings:?}");
            assert!(findings.iter().all(|it| it.verdict != Verdict::Good), "{findings:?}");
        }
        let findings = engine.diagnose(&sample(&model, 1, 1, 50)).unwrap().findings;
        assert_eq!(findings[0].verdict, Verdict::Good);
    }
}

#[test]
fn too_little_data_can_still_raise_a_doubt() {
    let found = sentences(&model(0.9, normals([0.0, 4.0], 1.0)), &[vec![0.0, 60.0, 1.0]]);
    assert!(found.iter().any(|it| it.contains("step 2 is 60")), "{found:?}");
}

#[test]
fn sequences_of_one_step_get_no_verdict_on_serial_dependence() {
    for model in [dice(), normals([0.0, 4.0], 1.0)].map(|it| model(0.9, it)) {
        let verdicts = [1, 2].map(|len| {
            let found = Engine::new(model.clone()).diagnose(&sample(&model, 1, 200, len)).unwrap();
            found.findings.iter().find(|it| it.topic == Topic::Memory).unwrap().verdict
        });
        assert_eq!(verdicts, [Verdict::Note, Verdict::Good]);
    }
}

#[test]
fn no_doubt_on_data_from_a_model_whose_transitions_vary() {
    let mut checked = 0;
    for seed in 0..24 {
        let mut generator = Generator::new(seed);
        let (model, is_scored) = varying_model(&mut generator, 2, 2.0);
        let like = with_covariates(&mut generator, &model, 600, is_scored);
        let Some(Ok(data)) = Sampler::new(&model).ok().map(|it| it.replicate(&like, seed, 0))
        else {
            continue;
        };
        let mut found = doubts(&model, &[data]);
        // A random model may well have a state that is unused, or two that are alike.
        found.retain(|&topic| topic != Topic::States);
        assert_eq!(found, [], "seed {seed}: {model:?}");
        checked += 1;
    }
    assert!(checked > 10);
}

#[test]
fn a_repeated_value_is_called_a_point_mass() {
    let lamp = draws(1, 400, Normal::new(400.0, 1.0).unwrap());
    let lamp = lamp.iter().enumerate().map(|(step, &on)| if step / 20 % 2 == 0 { 0.0 } else { on });
    let found = sentences(&model(0.95, normals([0.0, 400.0], 1.0)), &[lamp.collect()]);
    assert!(found[0].contains("point mass") && found[0].contains("+zero"), "{found:?}");
    assert!(!found.iter().any(|it| it.contains("vary less")), "{found:?}");
}

#[test]
fn the_last_step_of_a_sequence_is_not_time_at_risk() {
    let model = model(0.9, symbols([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]));
    // Five moves start in the first state, and two of them leave it.
    let mut data = [[0usize, 0, 0], [0, 0, 1], [0, 1, 0]].map(Sequence::of_symbols);
    let stays = |data: &[Sequence]| {
        Engine::new(model.clone()).diagnose(data).unwrap().states.remove(0).stays
    };
    assert_eq!(stays(&data).seen_mean, Some(2.5));
    // Scores of zero make the transitions count as varying, and leave the hazard at 0.1.
    data.iter_mut().for_each(|it| it.transition_scores = Some(Matrix::filled(2, 4, 0.0)));
    assert!((stays(&data).implied_mean.unwrap() - 10.0).abs() < 1e-9);
}

#[test]
fn exact_times_of_entry_leave_the_residuals_standard_normal() {
    let rates = Rates { matrix: Matrix::from_rows(&[[0.0, 0.5], [0.0, 0.0]]), exact: vec![1] };
    let transitions = Transitions::Continuous(rates);
    let model =
        Model { start: vec![1.0, 0.0], transitions, ..model(0.5, normals([0.0, 9.0], 1.0)) };
    // Visits are 2 apart, until the exact state is entered.
    let subject = |(seed, wait): (u64, f64)| {
        let entry = 2.0 * wait;
        let visits = (0..).map(|visit| 2.0 * f64::from(visit)).take_while(|&time| time < entry);
        let times: Vec<f64> = visits.chain([entry]).collect();
        let mut values = draws(seed, times.len(), StandardNormal);
        values[times.len() - 1] += 9.0;
        Sequence {
            times: Some(Times::from_iter(times.iter().map(f64::to_string)).with_numbers(times)),
            ..Sequence::of_numbers(1, values)
        }
    };
    let data: Vec<Sequence> = (1..).zip(draws(0, 1000, Exp1)).map(subject).collect();
    let found = Engine::new(model).diagnose(&data).unwrap();
    let residuals = &found.residuals[0];
    assert!(residuals.mean.abs() < 0.06 && (residuals.deviation - 1.0).abs() < 0.05, "{found:?}");
    assert!(found.findings.iter().all(|it| it.verdict != Verdict::Doubt) && found.gain.is_none());
}
