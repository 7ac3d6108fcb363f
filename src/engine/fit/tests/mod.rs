//! Fits of data with known answers, and of awkward data.

mod columns;
mod effects;
mod narrow_states;

use super::*;
use crate::engine::tests::generate::{Generator, Shape};
use crate::engine::{Engine, Method, Sampler, Trainer, Training};
use crate::math::Matrix;
use crate::model::{
    Codes, ColumnKind, DurationKind, Durations, Emissions, Kind, Model, Names, Poisson, Sequence,
    Table,
};

/// Major earthquakes in each year from 1900 to 2006 (USGS, as in Zucchini and MacDonald).
const EARTHQUAKES: [u8; 107] = [
    13, 14, 8, 10, 16, 26, 32, 27, 18, 32, 36, 24, 22, 23, 22, 18, 25, 21, 21, 14, 8, 11, 14, 23,
    18, 17, 19, 20, 22, 19, 13, 26, 13, 14, 22, 24, 21, 22, 26, 21, 23, 24, 27, 41, 31, 27, 35, 26,
    28, 36, 39, 21, 17, 22, 17, 19, 15, 34, 10, 15, 22, 18, 15, 20, 15, 22, 19, 16, 30, 27, 29, 23,
    20, 16, 21, 21, 25, 16, 18, 15, 18, 14, 10, 15, 8, 15, 6, 11, 8, 7, 18, 16, 13, 12, 13, 20, 15,
    16, 12, 18, 15, 16, 13, 15, 16, 11, 11,
];

fn states(count: usize) -> Fitting {
    Fitting {
        states: Some(count..=count),
        restarts: Some(6),
        start: StartKind::Free,
        ..Fitting::default()
    }
}

fn attempt(input: &TrainingData, fitting: &Fitting) -> Result<Fit, TrainError> {
    let fit = fit(input, fitting, &Watch::default(), &|_| {})?;
    fit.candidates.iter().for_each(|it| assert_eq!(it.trained.model.check(), Ok(())));
    Ok(fit)
}

fn of_numbers(columns: usize, numbers: &[f64], fitting: &Fitting) -> Result<Fit, TrainError> {
    let sequences = &[Sequence::of_numbers(columns, numbers.into())];
    attempt(&TrainingData { sequences, ..TrainingData::default() }, fitting)
}

fn best(mut fit: Fit) -> Trained {
    fit.candidates.swap_remove(fit.best).trained
}

fn earthquakes(fitting: Fitting) -> Fit {
    let fitting = Fitting { emissions: Some(Kind::Poisson), ..fitting };
    of_numbers(1, &EARTHQUAKES.map(f64::from), &fitting).unwrap()
}

#[test]
fn finds_the_published_optima_and_picks_by_bic() {
    let fit = earthquakes(Fitting { states: Some(2..=3), ..states(2) });
    let bics: Vec<f64> = fit.candidates.iter().map(|it| it.criteria.bic()).collect();
    assert!((bics[0] - 707.1216).abs() < 0.002 && (bics[1] - 708.4561).abs() < 0.002, "{bics:?}");
    let three = &fit.candidates[1].trained.model;
    assert_eq!((fit.best, &three.states[..]), (0, &["low", "mid", "high"].map(String::from)[..]));
    assert!((three.get(Table::Rates.at(2, 0)) - 29.71).abs() < 0.05);
    assert!(fit.candidates[0].agreed > 1);
}

#[test]
fn a_stationary_fit_reaches_the_published_optimum() {
    let trained = best(earthquakes(Fitting { start: StartKind::Stationary, ..states(3) }));
    assert!((trained.log_likelihood() + 329.46028).abs() < 0.002);
}

#[test]
fn neither_units_nor_threads_matter() {
    let in_units = |unit: f64, threads: usize| {
        let numbers = EARTHQUAKES.map(|count| f64::from(count) * unit);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        best(pool.install(|| of_numbers(1, &numbers, &states(2))).unwrap())
    };
    let (plain, tiny) = (in_units(1.0, 1), in_units(1e-9, 1));
    assert_eq!(plain, in_units(1.0, 3));
    assert!((tiny.log_likelihood() + 107.0 * 1e-9f64.ln() - plain.log_likelihood()).abs() < 1e-5);
    let variance = |it: &Trained| it.model.get(Table::Variances.at(1, 0));
    assert!((variance(&tiny) * 1e18 / variance(&plain) - 1.0).abs() < 1e-4);
}

#[test]
fn tight_clusters_far_apart_keep_their_variances() {
    let numbers =
        [0.0, 1e6].map(|base| [1.0, 2.0, 3.0, 2.0, 1.0, 3.0].map(|it| base + it)).concat();
    let model = best(of_numbers(1, &numbers, &states(2)).unwrap()).model;
    assert!(
        model.numbers(Table::Variances).unwrap().iter().all(|it| (it - 2.0 / 3.0).abs() < 1e-6)
    );
}

#[test]
fn degenerate_data_is_refused_with_the_reason() {
    let refusal = |columns, numbers: &[f64], fitting: &Fitting| {
        of_numbers(columns, numbers, fitting).unwrap_err().to_string()
    };
    let full = Fitting { covariance: Some(Spread::Full), ..states(2) };
    assert!(refusal(2, &[1.0, 5.0, 2.0, 5.0, 4.0, 5.0], &full).contains("column 2 is constant"));
    assert!(refusal(2, &[1.0, 2.0, 2.0, 4.0, 4.0, 8.0, 7.0, 14.0], &full).contains("duplicate"));
    assert!(refusal(1, &[1.0, 2.0], &states(3)).contains("too few for 3 states"));
    assert!(refusal(1, &[f64::NAN; 4], &states(2)).contains("missing"));
}

#[test]
fn a_range_has_both_ends() {
    assert_eq!((parse_states("3"), parse_states("2..4")), (Ok(3..=3), Ok(2..=4)));
    assert!(["0", "4..2", "2..", "x", "5000", "1..99"].iter().all(|it| parse_states(it).is_err()));
}

fn drawn(model: &Model, steps: usize) -> [Sequence; 1] {
    [Sampler::new(model).unwrap().walk(1, 0).take(steps)]
}

#[test]
fn every_kind_of_fit_explains_its_data_as_well_as_the_truth() {
    let duration_kinds = [
        None,
        Some(DurationKind::Poisson),
        Some(DurationKind::NegativeBinomial),
        Some(DurationKind::Table),
    ];
    let kinds = [Kind::Mixture, Kind::Categorical, Kind::Poisson, Kind::Gaussian];
    for (durations, kind) in duration_kinds.into_iter().zip(kinds) {
        let mut truth = Generator::new(5).plain(2, Shape::Dense, kind);
        if durations.is_some() {
            truth.transitions.matrix_mut().flat_mut().copy_from_slice(&[0.0, 1.0, 1.0, 0.0]);
            truth
                .transitions
                .set_durations(Some(Durations::Poisson { rates: vec![3.0, 6.0], max: 30 }));
        }
        let sequences = &drawn(&truth, 120).map(|it| Sequence { labels: None, ..it });
        let input = TrainingData { sequences, ..TrainingData::default() };
        let fitting = Fitting {
            emissions: Some(kind),
            covariance: truth.normals().map(|_| Spread::Full),
            components: truth.normals().map(|normals| normals.per_state()),
            durations,
            iterations: 40,
            ..states(2)
        };
        let trained = best(attempt(&input, &fitting).unwrap());
        let threshold = Engine::new(truth).score(sequences).unwrap()[0].log_likelihood;
        assert!(
            trained.log_likelihood() > threshold,
            "{kind}: {} < {threshold}",
            trained.log_likelihood()
        );
        assert_eq!(trained.model.transitions.durations().map(|it| it.kind()), durations);
    }
}

/// Counts from four states that mostly follow one another in a cycle, with nearly equal rates in
/// pairs.
fn cyclic_counts() -> (Model, [Sequence; 1]) {
    let next =
        |from: usize| std::array::from_fn(|to| if to == (from + 1) % 4 { 0.97 } else { 0.01 });
    let truth = Model::new(
        Names::numbered("s", 4),
        vec![0.25; 4],
        Matrix::from_rows(&[0, 1, 2, 3].map::<_, [f64; 4]>(next)),
        Emissions::Poisson(Poisson { rates: Matrix::from_rows(&[[4.0], [4.0], [6.0], [6.5]]) }),
    );
    let data = drawn(&truth, 300).map(|it| Sequence { labels: None, ..it });
    (truth, data)
}

#[test]
fn similar_states_in_a_cycle_are_found_from_any_seed() {
    let (truth, sequences) = &cyclic_counts();
    let watch = &Watch::default();
    let trainer = Trainer::new(truth.clone(), sequences, &Training::default(), watch).unwrap();
    let threshold = trainer.run(sequences, watch, |_| {}).unwrap().log_likelihood();
    for seed in 0..4 {
        let fitting = Fitting { emissions: Some(Kind::Poisson), restarts: None, seed, ..states(4) };
        let found = best(
            attempt(&TrainingData { sequences, ..TrainingData::default() }, &fitting).unwrap(),
        );
        assert!(
            found.log_likelihood() > threshold - 0.01,
            "{seed}: {} < {threshold}",
            found.log_likelihood()
        );
    }
}

#[test]
fn a_start_follows_a_cycle_of_seasons() {
    // The level drifts more than the seasons differ, which leads other starts to sticky states.
    let level = |step: usize| (step as f64 / 15.0).sin() + (step * step % 17) as f64 / 17.0;
    let numbers = (0..120).map(|step| level(step) + [0.0, 1.0, -1.0][step % 3]).collect();
    let sequences = &[Sequence::of_numbers(1, numbers)];
    let (input, fitting) = (TrainingData { sequences, ..TrainingData::default() }, states(3));
    let (request, watch) = (Request::new(&input, &fitting).unwrap(), Watch::default());
    let blank = request.blank(Names::numbered("s", 3), false).unwrap();
    let rules = request.rules(&blank);
    let initialiser =
        starts::Initialiser::new(&blank, sequences, &request.scales, &rules, &watch).unwrap();
    let start =
        starts::Starts::new(initialiser, sequences, features::feature_sets(&request, sequences))
            .make(6, 0)
            .unwrap();
    assert!((0..3).all(|state| start.transitions.matrix()[(state, state)] < 0.05), "{start:?}");
}

#[test]
fn momentum_reaches_the_same_optimum_in_fewer_updates() {
    let (truth, data) = &cyclic_counts();
    let (start, watch) = (proposals::mixed_with_uniform(truth, 4.0), &Watch::default());
    let trainer = Trainer::new(start, data, &Training::default(), watch).unwrap();
    let plain = trainer.clone().run(data, watch, |_| {}).unwrap();
    let mut run = run::Run::new(trainer, 1e-4, Default::default());
    run.advance(1000, data, watch).unwrap();
    let history = run.trainer.history();
    assert!(history.is_sorted_by(|before, after| *after > before - 1e-9));
    assert!(run.trainer.objective() > plain.log_likelihood() - 0.01);
    assert!(2 * history.len() < plain.iterations, "{} of {}", history.len(), plain.iterations);
}

#[test]
fn a_search_ends_once_most_runs_agree() {
    let fit = earthquakes(Fitting { restarts: None, ..states(2) });
    let Candidate { restarts, finished, agreed, .. } = fit.candidates[0];
    assert!(restarts <= 30 && 2 * agreed > restarts, "{agreed} of {restarts}");
    assert!(agreed <= finished && finished <= restarts);
}

/// The tagger counted from "the/D dog/N runs/V", "dogs/N run/V" and "the/D run/N".
fn tagger(pseudocount: Option<f64>) -> Model {
    let sentence = |(words, tags): (&[usize], &[usize])| Sequence {
        labels: Some(tags.iter().copied().collect()),
        ..Sequence::of_symbols(words.iter().copied())
            .with_kinds([ColumnKind::Symbols(Names::new(["the", "dog", "runs", "dogs", "run"]))])
    };
    let sentences: [(&[usize], &[usize]); 3] =
        [(&[0, 1, 2], &[0, 1, 2]), (&[3, 4], &[1, 2]), (&[0, 4], &[0, 1])];
    let input = TrainingData {
        sequences: &sentences.map(sentence),
        states: Some(Names::new(["D", "N", "V"])),
        tagged: true,
        ..TrainingData::default()
    };
    best(attempt(&input, &Fitting { pseudocount, ..Fitting::default() }).unwrap()).model
}

#[test]
fn plain_counts_leave_a_row_with_none_uniform() {
    let model = tagger(Some(0.0));
    assert_eq!(model.transitions.matrix().row(2), [1.0 / 3.0; 3]);
    let paths =
        Engine::new(model).decode(&[Sequence::of_symbols([0, 4, 2])], Method::Viterbi).unwrap();
    assert!((paths[0].log_probability + 9f64.ln()).abs() < 1e-12);
}

#[test]
fn a_smoothed_tagger_decodes_new_words() {
    let model = tagger(None);
    let Emissions::Categorical(family) = &model.emissions else { unreachable!() };
    let unseen = &family.probabilities.row(0)[1..5];
    assert!(unseen.iter().all(|&probability| probability > 0.0 && probability == unseen[0]));
    let sentence = Sequence::of_symbols([Some(0), family.unknown, Some(2)]);
    let paths = Engine::new(model).decode(&[sentence], Method::Viterbi).unwrap();
    let mut confusion = Confusion::new(3);
    confusion.add(&[Some(0), Some(1), None].into_iter().collect(), &paths[0].states);
    confusion.add(&[2].into_iter().collect(), &[1].into_iter().collect());
    assert_eq!((confusion.accuracy(), confusion.count(2, 1)), (Some(2.0 / 3.0), 1));
}

#[test]
fn a_few_labels_name_the_states_of_the_rest() {
    let numbers = [9.0, 9.5, 8.7, 9.2, 1.0, 1.4, 0.8, 1.1, 9.1, 8.9, 0.9, 1.3];
    let mut labels = Codes::gaps(12, 2).unwrap();
    labels.set(0, Some(0));
    labels.set(5, Some(1));
    let sequences = &[Sequence { labels: Some(labels), ..Sequence::of_numbers(1, numbers.into()) }];
    let input = TrainingData {
        sequences,
        states: Some(Names::new(["on", "off"])),
        ..TrainingData::default()
    };
    let model = best(attempt(&input, &Fitting::default()).unwrap()).model;
    let means = model.numbers(Table::Means).unwrap();
    assert!(
        (means[0] - 54.4 / 6.0).abs() < 1e-6 && (means[1] - 6.5 / 6.0).abs() < 1e-6,
        "{means:?}"
    );
}

#[test]
fn a_cancelled_fit_of_long_data_gives_a_model_of_all_of_it() {
    let truth = Generator::new(2).plain(2, Shape::Sticky, Kind::Poisson);
    let (sequences, watch) =
        (&drawn(&truth, 70_000).map(|it| Sequence { labels: None, ..it }), Watch::default());
    let fitting = Fitting { emissions: Some(Kind::Poisson), restarts: Some(1), ..states(2) };
    let input = TrainingData { sequences, ..TrainingData::default() };
    let trained = best(fit(&input, &fitting, &watch, &|_| watch.cancel()).unwrap());
    let score = Engine::new(trained.model.clone()).score(sequences).unwrap()[0].log_likelihood;
    assert_eq!(trained.outcome, Outcome::Interrupted);
    assert!((score / trained.log_likelihood() - 1.0).abs() < 1e-10);
}
