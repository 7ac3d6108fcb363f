//! Models with no file: one to type an exercise into, and an invented problem.

use crate::explain::practice::Problem;
use crate::files::ModelFile;
use crate::math::Matrix;
use crate::model::{Categorical, Emissions, Model, Names};
use crate::tui::state::Refusal;

/// The most states, and the most symbols, of a model that is typed in.
const MAX_NAMES: usize = 100;
/// The weight of the diagonal entry of a row of A or B. The other entries have weight 1.
const DIAGONAL_WEIGHT: f64 = 2.0;

/// The model that `text` describes: the states and then the symbols, each as a count or as names.
/// For example: `3`, `3 4`, `Hot Cold / 1 2 3` or `Hot,Cold a,b`.
pub(super) fn parse(text: &str) -> Result<Model, Refusal> {
    let words: Vec<_> = text.split_whitespace().collect();
    let is_list = |word: &str| count(word).is_some() || word.trim_matches(',').contains(',');
    let (states, symbols) = match (text.split_once(['/', ';', '|']), &words[..]) {
        (Some(parts), _) => parts,
        (None, &[states, symbols]) if is_list(states) && is_list(symbols) => (states, symbols),
        (None, _) => (text, ""),
    };
    let states = names(states, "states", |count| Names::numbered("s", count))?;
    let symbols = names(symbols, "symbols", |count| match count {
        ..=26 => Names::new(('a'..='z').take(count)),
        _ => Names::numbered("o", count),
    })?;
    let count = states.len();
    let emissions = Categorical::new(symbols.clone(), favouring_diagonal(count, symbols.len()));
    let (start, transitions) = (vec![1.0 / count as f64; count], favouring_diagonal(count, count));
    let model = Model::new(states, start, transitions, Emissions::Categorical(emissions));
    model.check()?;
    Ok(model)
}

/// `word` as a number, if it is all digits. One that overflows becomes `usize::MAX`.
fn count(word: &str) -> Option<usize> {
    word.bytes().all(|byte| byte.is_ascii_digit()).then(|| word.parse().unwrap_or(usize::MAX))
}

/// The names that `text` lists. If it is a count, `invent` makes that many. The default is two.
fn names(text: &str, noun: &str, invent: fn(usize) -> Names) -> Result<Names, Refusal> {
    let words = text.split(|letter: char| letter.is_whitespace() || ",，、".contains(letter));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let wanted = match words[..] {
        [] => Some(2),
        [word] => count(word),
        _ => None,
    };
    if !(1..=MAX_NAMES).contains(&wanted.unwrap_or(words.len())) {
        return Err(
            format!("give from 1 to {MAX_NAMES} {noun}; a larger model needs a file").into()
        );
    }
    Ok(wanted.map_or_else(|| Names::new(words), invent))
}

/// A stochastic matrix with unequal rows, since training cannot separate identical states.
fn favouring_diagonal(rows: usize, columns: usize) -> Matrix {
    let total = columns as f64 - 1.0 + DIAGONAL_WEIGHT;
    let weight = |row: usize, column| if row % columns == column { DIAGONAL_WEIGHT } else { 1.0 };
    Matrix::from_fn(rows, columns, |row, column| weight(row, column) / total)
}

/// An invented problem: the one that `worksheet --states N --seed S` prints.
pub(in crate::tui) fn problem_file(Problem { model, sequence }: Problem) -> ModelFile {
    let mut file = ModelFile::new(model);
    file.observations = vec![sequence];
    file.notes = vec!["To work this problem yourself, press w and then a".into()];
    file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_and_symbols_are_counts_or_names() {
        for (text, states, symbols) in [
            ("", "s1 s2", "a b"),
            ("3", "s1 s2 s3", "a b"),
            ("2 3", "s1 s2", "a b c"),
            ("Hot Cold", "Hot Cold", "a b"),
            ("Hot, Cold / 1 2 3", "Hot Cold", "1 2 3"),
            ("Hot,Cold x,y", "Hot Cold", "x y"),
            ("3; H T", "s1 s2 s3", "H T"),
        ] {
            let model = parse(text).unwrap();
            assert_eq!(
                [model.states.join(" "), model.symbols().unwrap().join(" ")],
                [states, symbols]
            );
        }
        for text in ["0", "99999999999999999999999", "a a", "2 / x x"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
