//! Effects of covariates on the emissions of the Gaussian, Poisson and categorical kinds.

use hmm_tui::engine::{Engine, Online, Trainer, Training, Watch};
use hmm_tui::math::Matrix;
use hmm_tui::model::{Covariates, Frozen, Model, Names, Packing, Part, Sequence, Table, Values};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const CHAIN: &str = "states = ['a', 'b']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n[emissions]\n";
const MEANS: &str = "kind = 'gaussian'\nmeans = [[0, 1, 2], [2, -1, 0]]
effects.means.x = [[0.5, -1, 0], [1, 0.3, 2]]\neffects.means.z = 0.4\n";
const CORRELATED: &str = "[[1, 0.6, 0.2], [0.6, 2, -0.5], [0.2, -0.5, 1]]";

fn models() -> Vec<Model> {
    let separate = MEANS.replace("0.4", "[[0.4, 0, 0], [0, 0, 1]]");
    let emissions = [
        format!("{MEANS}variances = [[1, 2, 3], [2, 1, 0.5]]"),
        format!("{separate}variances = [[1, 2, 3], [1, 2, 3]]\ntied = true"),
        format!("{MEANS}covariances = [{CORRELATED}, [[1, 0, 0], [0, 2, 1], [0, 1, 3]]]"),
        format!("{separate}covariances = [{CORRELATED}, {CORRELATED}]\ntied = true"),
        "kind = 'poisson'\nrates = [[2, 5], [9, 1]]\neffects.rates.x = [[0.5, 0], [-0.3, 1]]
effects.rates.z = 0.2"
            .into(),
        "symbols = ['p', 'q', 'r']\nprobabilities = [[0.6, 0.3, 0.1], [0, 0.3, 0.7]]
effects.probabilities.x = [[0, 1, -1], [0, 0, 0.5]]\neffects.probabilities.z = 0.3"
            .into(),
    ];
    emissions.iter().map(|keys| super::parse(&format!("{CHAIN}{keys}")).model).collect()
}

/// A sample whose state changes every 50 steps, with gaps in the terms and in `gaps` of the cells.
fn sample(model: &Model, steps: usize, gaps: f64) -> Sequence {
    let random = &mut Pcg64::seed_from_u64(1);
    let mut terms = Matrix::from_fn(steps, 2, |_, _| random.random_range(-1.0..2.0));
    let mut numbers = Vec::new();
    for step in 0..steps {
        let (now, state) = (model.at(terms.row(step)), step / 50 % 2);
        match now.emissions.source(state) {
            Some(source) => source(random, &mut numbers),
            None => numbers
                .push(hmm_tui::math::draw(now.row(Table::Probabilities, state), random) as f64),
        }
    }
    terms.flat_mut().iter_mut().step_by(41).for_each(|term| *term = f64::NAN);
    numbers.iter_mut().filter(|_| random.random_bool(gaps)).for_each(|cell| *cell = f64::NAN);
    let covariates = Some(Covariates { names: Names::new(["x", "z"]), values: terms });
    Sequence { covariates, ..model.sequence_of(numbers) }
}

fn log_likelihood(model: &Model, data: &Sequence) -> f64 {
    Engine::new(model.clone()).score(std::slice::from_ref(data)).unwrap()[0].log_likelihood
}

#[test]
fn each_step_has_the_likelihood_of_the_plain_model_at_its_terms() {
    for model in models() {
        let data = sample(&model, 45, 0.2);
        for step in 0..data.len() {
            let (one, terms) =
                (data.slice(step..step + 1), model.term_values(&data, step..step + 1));
            let is_gap = model.lacks_term(0, terms.flat());
            let expected = if is_gap { 0.0 } else { log_likelihood(&model.at(terms.flat()), &one) };
            assert!((log_likelihood(&model, &one) - expected).abs() < 1e-12, "{step}: {model:?}");
        }
    }
}

#[test]
fn the_gradient_matches_finite_differences() {
    for model in models() {
        let (data, packing) =
            ([sample(&model, 100, 0.2)], Packing::new(&model, &Frozen::default()));
        let slopes = Engine::new(model.clone()).gradient(&data, &packing).unwrap().slopes;
        for (at, entry) in packing.entries().into_iter().enumerate() {
            let moved = |by: f64| {
                let mut vector = packing.pack(&model);
                vector[at] += by;
                log_likelihood(&packing.unpack(&model, &vector), &data[0])
            };
            let expected = (moved(1e-5) - moved(-1e-5)) / 2e-5;
            assert!((slopes[at] - expected).abs() < 1e-6, "{entry:?}: {} {expected}", slopes[at]);
        }
    }
}

#[test]
fn one_update_with_known_states_reaches_the_maximum() {
    for model in models() {
        let mut data = [sample(&model, 400, 0.0)];
        data[0].labels = Some((0..400).map(|step| step / 50 % 2).collect());
        let held = model.effects.list[0].table().at(0, 1);
        for parts in [vec![], vec![Part::Entry(held)]] {
            let frozen = Frozen(parts.into_iter().chain([Part::Table(Table::Start)]).collect());
            let training = Training { frozen: frozen.clone(), ..Training::default() };
            let trainer = Trainer::new(model.clone(), &data, &training, &Watch::default());
            let next = trainer.unwrap().next_model();
            next.check().unwrap();
            assert_eq!(next.get(held) == model.get(held), frozen.contains(held));
            let packing = Packing::new(&next, &frozen);
            let slopes = Engine::new(next.clone()).gradient(&data, &packing).unwrap().slopes;
            assert!(slopes.iter().all(|slope| slope.abs() < 1e-3), "{slopes:?} at {next:?}");
        }
    }
}

#[test]
fn training_does_not_depend_on_the_units_or_the_offset() {
    let train = |model: Model, data: Sequence| {
        let (data, watch) = ([data], Watch::default());
        let training = Training { iterations: 4, ..Training::default() };
        Trainer::new(model, &data, &training, &watch).unwrap().run(&data, &watch, |_| {}).unwrap()
    };
    let column = "kind = 'independent'\n[emissions.columns.y]\ndistribution = 'student-t'\ndf = 4";
    let in_units = |unit: f64, offset: f64| {
        let (high, slope) = (offset + 3.0 * unit, 0.5 * unit);
        let keys = format!("location = [{offset:e}, {high:e}]\nscale = [{unit:e}, {unit:e}]");
        let effects = format!("effects.location.x = [{slope:e}, 0]\neffects.scale.z = 0.1");
        super::parse(&format!("{CHAIN}{column}\n{keys}\n{effects}")).model
    };
    let data = sample(&in_units(1.0, 0.0), 200, 0.1);
    let expected = train(in_units(1.0, 0.0), data.clone()).model.transitions;
    for (unit, offset) in [(1e-30, 0.0), (1e40, 1e46)] {
        let mut data = data.clone();
        let Values::Numbers(numbers) = &mut data.values else { unreachable!() };
        numbers.flat_mut().iter_mut().for_each(|value| *value = offset + unit * *value);
        let found = train(in_units(unit, offset), data).model.transitions;
        assert!((found.matrix()[(0, 1)] - expected.matrix()[(0, 1)]).abs() < 1e-7, "{unit}");
    }
}

#[test]
fn perfect_separation_stops_at_a_limit_with_a_note() {
    let keys = "kind = 'independent'\n[emissions.columns.y]\ndistribution = 'bernoulli'
probability = 0.5\neffects.probability.x = 0.1";
    let x = Matrix::from_fn(40, 1, |step, _| step as f64 - 19.5);
    let values = x.flat().iter().map(|&x| f64::from(x > 0.0)).collect();
    let covariates = Some(Covariates { names: Names::new(["x"]), values: x });
    let (data, watch) =
        ([Sequence { covariates, ..Sequence::of_numbers(1, values) }], Watch::default());
    let model = super::parse(&format!("{CHAIN}{keys}")).model;
    let trainer = Trainer::new(model, &data, &Training::default(), &watch).unwrap();
    let trained = trainer.run(&data, &watch, |_| {}).unwrap();
    assert_eq!(trained.model.effects.list[0].slopes, [5.0, 5.0]);
    assert!(trained.notes.iter().any(|note| note.contains("separates")), "{:?}", trained.notes);
}

#[test]
fn a_stream_of_several_batches_recovers_a_regression() {
    let (truth, watch) = (models().swap_remove(3), Watch::default());
    let (piece, mut start) = (sample(&truth, 10_000, 0.0), truth.clone());
    start.effects.list.iter_mut().for_each(|effect| effect.slopes.fill(0.0));
    let mut online =
        Online::new(start, &Training { iterations: 4, ..Training::default() }).unwrap();
    (0..15).for_each(|_| online.push(piece.clone(), false, &watch).unwrap());
    let found = online.finish(&watch).unwrap().model;
    let mut pairs = found.effects.list[0].slopes.iter().zip(&truth.effects.list[0].slopes);
    assert!(pairs.all(|(found, truth)| (found - truth).abs() < 0.08), "{found:?}");
}

#[test]
fn trials_come_from_a_covariate_and_bound_the_successes() {
    let keys = "kind = 'independent'\n[emissions.columns.hits]\ndistribution = 'binomial'
probability = 0.25\ntrials = 'shots'";
    let model = super::parse(&format!("{CHAIN}{keys}")).model;
    let score = |hits: [f64; 3], shots: [f64; 3]| {
        let (names, values) = (Names::new(["shots"]), Matrix::from_flat(1, shots.into()));
        let covariates = Some(Covariates { names, values });
        log_likelihood(&model, &Sequence { covariates, ..Sequence::of_numbers(1, hits.into()) })
    };
    assert!((score([1.0, 0.0, 7.0], [2.0, 0.0, f64::NAN]) - 0.375f64.ln()).abs() < 1e-12);
    assert_eq!(score([3.0, 0.0, 0.0], [2.0; 3]), f64::NEG_INFINITY);
}
