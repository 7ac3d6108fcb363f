//! Particular models whose answers are known.

use super::checks::*;
use super::generate::{Generator, Shape};
use crate::engine::*;
use crate::math::Matrix;
use crate::model::*;

fn two_symbols(start: &[f64], transitions: &[[f64; 2]], emissions: &[[f64; 2]]) -> Engine {
    let family = Categorical::new(Names::new(["a", "b"]), Matrix::from_rows(emissions));
    Engine::new(Model::new(
        Names::new(["x", "y"]),
        start.to_vec(),
        Matrix::from_rows(transitions),
        Emissions::Categorical(family),
    ))
}

#[test]
fn a_state_whose_probability_underflows_can_dominate_later() {
    let engine = two_symbols(&[1.0, 0.0], &[[0.9, 0.1], [0.0, 1.0]], &[[0.9, 0.1], [0.1, 0.9]]);
    let data = [Sequence::of_symbols((0..1400).map(|step| usize::from(step < 400)))];
    same_log(engine.score(&data).unwrap()[0].log_likelihood, -1173.7799280187687);
    same_shares(
        engine.posteriors(&data).unwrap()[0].row(1398).to_vec(),
        &[0.9982853223593965, 0.0017146776406035667],
    );
    check_all(&mut Generator::new(0), &engine, &data);
}

#[test]
fn ties_go_to_the_lowest_state_however_they_round() {
    let flat = two_symbols(&[0.5; 2], &[[0.5; 2]; 2], &[[0.5; 2]; 2]);
    let long = [Sequence::of_symbols((0..5000).map(|step| step % 2))];
    for &method in Method::ALL {
        assert!(flat.decode(&long, method).unwrap()[0].states.iter().all(|state| state == Some(0)));
    }
    for (start, emitted) in [([0.25, 0.75], [0.6, 0.2]), ([0.75, 0.25], [0.2, 0.6])] {
        let engine = two_symbols(&start, &[[0.5; 2]; 2], &emitted.map(|p| [p, 1.0 - p]));
        let data = [Sequence::of_symbols([Some(0), None])];
        assert_eq!(states_of(&engine.decode(&data, Method::Viterbi).unwrap()[0]), [0, 0]);
        let trellis =
            Checkpoints::new(&engine, &data[0]).unwrap().trellis(&engine, &data[0], 0..2).unwrap();
        assert_eq!(trellis.best_sources(1, 1), [0, 1]);
    }
}

#[test]
fn geometric_durations_equal_the_plain_model() {
    let mut generator = Generator::new(5);
    let plain = generator.plain(3, Shape::Dense, Kind::Categorical);
    let data = [generator.sequence(&plain, 600, false)];
    let mut semi = plain.clone();
    let probabilities =
        (0..3).map(|state| 1.0 - plain.transitions.matrix()[(state, state)]).collect();
    semi.transitions.set_durations(Some(Durations::NegativeBinomial {
        successes: vec![1.0; 3],
        probabilities,
        max: 200,
    }));
    for (state, row) in semi.transitions.matrix_mut().rows_mut().enumerate() {
        row[state] = 0.0;
        crate::math::normalize(row);
    }
    let [plain, semi] = [plain, semi].map(Engine::new);
    same_log(
        semi.score(&data).unwrap()[0].log_likelihood,
        plain.score(&data).unwrap()[0].log_likelihood,
    );
    same_shares(
        semi.posteriors(&data).unwrap().remove(0).into_flat(),
        plain.posteriors(&data).unwrap()[0].flat(),
    );
}

#[test]
fn data_of_another_kind_and_cancelled_work_are_errors() {
    let engine = two_symbols(&[0.5; 2], &[[0.5; 2]; 2], &[[0.5; 2]; 2]);
    for data in [Sequence::of_symbols([2]), Sequence::of_numbers(1, vec![0.0])] {
        assert_eq!(engine.score(&[data]), Err(EngineError::Mismatch { sequence: 0 }));
    }
    let watch = Watch::default();
    watch.cancel();
    assert_eq!(
        engine.watching(watch).score(&[Sequence::of_symbols([0])]),
        Err(EngineError::Cancelled)
    );
}

#[test]
fn the_symbols_of_the_data_must_be_a_prefix_of_those_of_the_model() {
    let symbols = |names: &[&str]| ColumnKind::Symbols(Names::new(names.iter().copied()));
    let plain = two_symbols(&[0.5; 2], &[[0.5; 2]; 2], &[[0.5; 2]; 2]);
    let column = DistributionChoice::default_for(&symbols(&[])).column("word");
    let columns = vec![column.with_symbols(Names::new(["a", "b"]))];
    let emissions = Emissions::Independent(Independent { columns });
    let mixed = Engine::new(Model { emissions, ..Model::placeholder("only") });
    for engine in [&plain, &mixed] {
        let score = |kind: ColumnKind| {
            let data = engine.model().sequence_of(vec![0.0]);
            let scores = engine.score(&[data.clone(), data.with_kinds([kind])]);
            scores.map(|scores| scores[1].log_likelihood.exp())
        };
        assert_eq!([symbols(&["a", "b"]), symbols(&["a"])].map(score), [Ok(0.5); 2]);
        for kind in [symbols(&["b", "a"]), symbols(&["a", "b", "c"]), ColumnKind::YesNo] {
            assert_eq!(score(kind), Err(EngineError::Mismatch { sequence: 1 }));
        }
    }
    let numbers = [Sequence::of_numbers(1, vec![0.0])];
    assert_eq!(mixed.score(&numbers), Err(EngineError::Mismatch { sequence: 0 }));
}

#[test]
fn a_short_path_has_its_probability_to_the_last_digits() {
    let engine = two_symbols(&[0.6, 0.4], &[[0.7, 0.3], [0.2, 0.8]], &[[0.9, 0.1], [0.3, 0.7]]);
    let path = engine.decode(&[Sequence::of_symbols([0, 0])], Method::Viterbi).unwrap().remove(0);
    assert!((path.log_probability.exp() - 0.6 * 0.9 * 0.7 * 0.9).abs() < 1e-15);
}

#[test]
fn a_subnormal_start_is_not_zero() {
    let engine = two_symbols(&[1.0, 1e-320], &[[0.5; 2]; 2], &[[0.5; 2]; 2]);
    check_all(&mut Generator::new(0), &engine, &[Sequence::of_symbols([0, 1])]);
}
