//! Large tables are stored by their rows, without most zeros. They must behave as small ones do.

use hmm_tui::engine::{Engine, Forecast, Method, Sampler, Trainer, Training, Watch};
use hmm_tui::files::ModelFile;
use hmm_tui::math::Matrix;
use hmm_tui::model::{Categorical, Emissions, Model, Names, Sequence, Table};

use crate::parse;

const STATES: usize = 320;

fn ring() -> ModelFile {
    let row = |at: usize| {
        let (next, far) = ((at + 1) % STATES, (at + 7) % STATES);
        let (stay, go) = [(0.5, 0.3), (0.25, 0.55), (0.7, 0.1)][at % 3];
        format!("s{at} = {{ s{at} = {stay}, s{next} = {go}, s{far} = 0.2 }} # row {at}\n")
    };
    let states: Vec<String> = (0..STATES).map(|at| format!("s{at}")).collect();
    let shows: Vec<[f64; 2]> = (0..STATES).map(|at| [[0.9, 0.1], [0.2, 0.8]][at / 5 % 2]).collect();
    parse(&format!(
        "states = {states:?}\n[transitions]\n{}[emissions]\nsymbols = ['a', 'b']\nprobabilities = {shows:?}\n",
        (0..STATES).map(row).collect::<String>()
    ))
}

fn updated(model: &Model, data: &[Sequence]) -> Model {
    let training = Training { pseudocount: 0.1, ..Training::default() };
    Trainer::new(model.clone(), data, &training, &Watch::default()).unwrap().next_model()
}

#[test]
fn a_sparse_ring_gives_the_results_of_its_dense_copy() {
    let sparse = ring().model;
    let flat = sparse.numbers(Table::Transitions).unwrap().to_vec();
    let dense = Model { transitions: Matrix::from_flat(STATES, flat).into(), ..sparse.clone() };
    let results = |model: &Model| {
        let drawn = Sampler::new(model).unwrap().walk(1, 0).take(60);
        let (data, engine) = ([Sequence { labels: None, ..drawn }], Engine::new(model.clone()));
        let forecast = Forecast::after(&engine.filter(&data[0]).unwrap()).unwrap().nth(5);
        let path = engine.decode(&data, Method::Viterbi).unwrap();
        let counts = engine.expect(&data).unwrap();
        (path, counts, forecast, model.stationary_distributions(), updated(model, &data))
    };
    assert!(results(&sparse) == results(&dense));

    let shares = &sparse.stationary_distributions()[0];
    for (state, share) in shares.iter().enumerate() {
        let inflow = dense.transitions.matrix().column(state).zip(shares).map(|(a, p)| a * p);
        assert!((inflow.sum::<f64>() - share).abs() < 1e-16 && *share > 1e-4);
    }
}

#[test]
fn a_sparse_ring_is_edited_in_place_and_survives_json() {
    let file = ring();
    let mut model = file.model.clone();
    model.set(Table::Transitions.at(3, 100), 0.5, &[]).unwrap();
    let text = file.to_toml(&model, &[]).unwrap();
    assert!(text.contains("s3 = { s3 = 0.25, s4 = 0.15, s10 = 0.1, s100 = 0.5 } # row 3\n"));
    assert!(parse(&text).model == model);
    let json = file.text_for("ring.json", &model, &[]).unwrap();
    assert!(json.contains("\"transmat_\": [[0.5,0.3,0.0,0.0,0.0,0.0,0.0,0.2,0.0,"));
    assert!(ModelFile::parse(&json, "ring.json").unwrap().model == model);
}

#[test]
fn a_large_vocabulary_is_scored_alike_before_and_after_its_table_is_made() {
    let chance = |state: usize, word: usize| (1 + (word + state) % 2 * 2) as f64 / 10_000.0;
    let words = Categorical::new(Names::numbered("w", 5000), Matrix::from_fn(2, 5000, chance));
    let (start, stay) = (vec![0.0, 1.0], Matrix::from_rows(&[[1.0, 0.0], [0.0, 1.0]]));
    let model = Model::new(Names::numbered("s", 2), start, stay, Emissions::Categorical(words));
    let (engine, data) = (Engine::new(model), [Sequence::of_symbols(4000..4900)]);
    let first = engine.score(&data).unwrap();
    let expected = 450.0 * (1e-4_f64.ln() + 3e-4_f64.ln());
    assert!((first[0].log_likelihood - expected).abs() < 1e-8);
    assert!((0..30).all(|_| engine.score(&data).unwrap() == first));
}

#[test]
fn errors_among_long_lists_name_their_place() {
    let row = vec!["0.01"; 100].join(", ");
    let symbols: Vec<String> = (0..100).map(|at| format!("w{at}")).collect();
    let error = |second: &str, last: &str| {
        let text = format!(
            "states = ['x', 'y']\ntransitions = [[1, 0], [0, 1]]\n[emissions]\n\
             symbols = {symbols:?}\nprobabilities = [[{row}],\n[{second}]]\n{last}"
        );
        let place = ModelFile::parse(&text, "test.toml").unwrap_err().place.unwrap();
        (place.line, place.column.unwrap())
    };
    assert_eq!(error(&row, "knid = 1"), (7, 1));
    assert_eq!(error(&row, "kind = = 1").0, 7);
    assert_eq!(error(&format!("0.0.1{}", &row[4..]), ""), (6, 2));
    assert_eq!(error(&format!("0.01, -{}", &row[6..]), ""), (6, 8));
    assert_eq!(error(&row[6..], ""), (6, 1));
    assert_eq!(error(&row.replacen(", ", " ", 1), "").0, 6);
}
