use hmm_tui::math::Matrix;
use hmm_tui::model::{Categorical, Emissions, Model, Names, Sequence, Values};

use crate::open;

const SENTENCES: &str = include_str!("../../models/segment-sentences.txt");
const B: usize = 0;
const M: usize = 1;
const E: usize = 2;
const S: usize = 3;
/// The column for `end`, after those of the states.
const STOP: usize = 4;

fn tags(word: &str) -> Vec<usize> {
    match word.chars().count() {
        1 => vec![S],
        length => [vec![B], vec![M; length - 2], vec![E]].concat(),
    }
}

/// Normalises each row. The counts are whole, so each result equals its fraction in the file
/// exactly.
fn shares(counts: &Matrix) -> Matrix {
    let total = |row| counts.row(row).iter().sum::<f64>();
    Matrix::from_fn(counts.rows().len(), counts.width(), |row, at| counts[(row, at)] / total(row))
}

/// The text of `segment.toml`, with the numbers that its sentences give.
fn recounted() -> String {
    let sentences = || SENTENCES.lines().filter(|line| !line.starts_with('#'));
    let mut letters = vec!['□'];
    for letter in sentences().flat_map(str::chars).filter(|&it| it != ' ') {
        if !letters.contains(&letter) {
            letters.push(letter);
        }
    }
    let symbols = Names::new(letters.iter().map(char::to_string));
    let mut start = Matrix::filled(1, 4, 0.0);
    let mut moves = Matrix::from_fn(4, 5, |from, to| f64::from(from >= E && to == STOP));
    let mut shown = Matrix::filled(4, symbols.len(), 0.0);
    for sentence in sentences() {
        let path: Vec<usize> = sentence.split(' ').flat_map(tags).chain([STOP]).collect();
        start[(0, path[0])] += 1.0;
        for (pair, letter) in path.windows(2).zip(sentence.replace(' ', "").chars()) {
            moves[(pair[0], pair[1])] += 1.0;
            shown[(pair[0], symbols.position(&letter.to_string()).unwrap())] += 1.0;
        }
    }
    for row in shown.rows_mut() {
        row[0] = row.iter().filter(|&&count| count == 1.0).count() as f64;
        row.iter_mut().for_each(|count| *count = 10.0 * *count + 1.0);
    }
    let (file, moves) = (open("segment"), shares(&moves));
    let family = Categorical { unknown: Some(0), ..Categorical::new(symbols, shares(&shown)) };
    let model = Model {
        start: shares(&start).flat().to_vec(),
        transitions: Matrix::from_fn(4, 4, |from, to| moves[(from, to)]).into(),
        end: Some(moves.rows().map(|row| row[STOP]).collect()),
        emissions: Emissions::Categorical(family),
        ..file.model.clone()
    };
    let Values::Symbols(codes) = &file.observations[0].values else { panic!("not symbols") };
    let old = file.model.symbols().unwrap();
    let moved = codes.iter().map(|code| model.symbols().unwrap().position(&old[code?]));
    file.to_toml(&model, &[Sequence::of_symbols(moved)]).unwrap()
}

#[test]
fn the_model_is_the_counts_of_its_sentences() {
    let stale = recounted() != include_str!("../../models/segment.toml");
    assert!(!stale, "run: cargo test --test models recount -- --ignored");
}

#[test]
#[ignore = "rewrites models/segment.toml"]
fn recount() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/models/segment.toml");
    std::fs::write(path, recounted()).unwrap();
}
