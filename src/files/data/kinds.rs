//! The column types that a fit can decide only once all of its data is read: the order of each
//! column's symbols, the levels of covariates, and which columns of numbers have only two values.

use super::sink::{NeededTerm, Sink, Vocabulary};
use crate::files::{Error, Result};
use crate::math::Matrix;
use crate::model::term::Term;
use crate::model::{ColumnKind, Covariates, Names, Sequence, Values, quoted};

/// The most levels of a column of text that a fit takes as a covariate.
const MOST_LEVELS: usize = 256;

/// A covariate after each column of text has been replaced by indicators.
struct Expanded {
    name: String,
    /// The covariate that it is computed from.
    source: usize,
    /// The index of the level that it indicates, if it is an indicator.
    level: Option<f64>,
}

/// Sorts the words that a fit found in columns of observations and of covariates. Each covariate
/// of text is replaced by an indicator for each level but the first. Returns the levels of each.
pub(super) fn sort_words(
    sink: &mut Sink,
    sequences: &mut [Sequence],
) -> Result<Vec<(String, Names)>> {
    let mut factors = Vec::new();
    for (&vocabulary, alphabet) in &mut sink.vocabularies {
        let new_indices = alphabet.sort();
        for sequence in &mut *sequences {
            let (rows, column) = match (vocabulary, &mut sequence.values, &mut sequence.covariates)
            {
                (Vocabulary::Value(column), Values::Numbers(rows), _) => (rows, column),
                (Vocabulary::Covariate(column), _, Some(all)) => (&mut all.values, column),
                _ => continue,
            };
            let known = rows.rows_mut().map(|row| &mut row[column]).filter(|code| !code.is_nan());
            known.for_each(|code| {
                *code = new_indices.get(*code as usize).map_or(f64::NAN, |&it| it.into())
            });
        }
        match vocabulary {
            Vocabulary::Value(column) => {
                sink.kinds[column] = ColumnKind::Symbols(alphabet.names.clone())
            }
            Vocabulary::Covariate(term) => factors.push((term, alphabet.names.clone())),
            _ => {}
        }
    }
    let (mut expanded, mut levels) = (Vec::new(), Vec::new());
    for (at, NeededTerm { name, .. }) in sink.terms.iter().enumerate() {
        let Some((_, words)) = factors.iter().find(|(term, _)| *term == at) else {
            expanded.push(Expanded { name: name.clone(), source: at, level: None });
            continue;
        };
        if words.len() > MOST_LEVELS {
            let (name, count) = (quoted(name), words.len());
            return Err(Error::new(format!(
                "the covariate {name} has {count} levels, which is past the limit of {MOST_LEVELS}"
            )));
        }
        let column = match Term::parse(name, &|_| false) {
            Ok(Term::Column(column)) => column,
            _ => name.clone(),
        };
        for (code, level) in words.iter().enumerate().skip(1) {
            let term = Term::Indicator { column: column.clone(), level: level.clone() };
            expanded.push(Expanded {
                name: term.to_string(),
                source: at,
                level: Some(code as f64),
            });
        }
        levels.push((column, words.clone()));
    }
    let names = Names::new(expanded.iter().map(|it| &it.name));
    for covariates in
        sequences.iter_mut().filter_map(|it| it.covariates.as_mut()).filter(|_| !levels.is_empty())
    {
        let mut values = Matrix::try_zeros(covariates.values.height(), names.len())?;
        for (new, old) in values.rows_mut().zip(covariates.values.rows()) {
            for (value, &Expanded { source, level, .. }) in new.iter_mut().zip(&expanded) {
                let old = old[source];
                *value = level.filter(|_| !old.is_nan()).map_or(old, |it| f64::from(it == old));
            }
        }
        *covariates = Covariates { names: names.clone(), values };
    }
    Ok(levels)
}

/// Changes each column of numbers that has only two values to yes/no or to symbols. A density
/// fitted to it would collapse onto those two points.
pub(super) fn retype_two_values(sink: &mut Sink, sequences: &mut [Sequence]) {
    for column in 0..sink.kinds.len() {
        let suffix = sink
            .suffixes
            .get(column)
            .and_then(Option::as_ref)
            .or(sink.options.distribution.as_ref());
        if sink.kinds[column] != ColumnKind::Number || suffix.is_some_and(|it| it != "auto") {
            continue;
        }
        let Some(pair) = two_values(sequences, column) else { continue };
        let is_lone = sink.kinds.len() == 1 && sink.terms.is_empty();
        let is_derived = sink.columns.get(column).is_some_and(|name| sink.derived.contains(name));
        if pair == [0.0, 1.0] && (!is_lone || is_derived) {
            sink.kinds[column] = ColumnKind::YesNo;
        } else if !is_derived {
            let names = Names::new(pair.map(|value| (value + 0.0).to_string()));
            for sequence in &mut *sequences {
                let Values::Numbers(rows) = &mut sequence.values else { continue };
                let known = rows.rows_mut().map(|row| &mut row[column]).filter(|it| !it.is_nan());
                known.for_each(|value| *value = f64::from(*value == pair[1]));
                if is_lone {
                    let codes = rows.flat().iter().map(|it| (!it.is_nan()).then_some(*it as usize));
                    sequence.values = Values::Symbols(codes.collect());
                }
            }
            if is_lone {
                (sink.numeric, sink.symbols.names) = (Some(false), names.clone());
            }
            sink.kinds[column] = ColumnKind::Symbols(names);
        }
    }
}

/// The two values of a column in ascending order, if it has exactly two in at least six steps.
fn two_values(sequences: &[Sequence], column: usize) -> Option<[f64; 2]> {
    let (mut seen, mut count) = (Vec::new(), 0);
    for sequence in sequences {
        let Values::Numbers(rows) = &sequence.values else { return None };
        for value in rows.column(column).filter(|value| !value.is_nan()) {
            count += 1;
            if !seen.contains(&value) {
                seen.push(Some(value).filter(|_| seen.len() < 2)?);
            }
        }
    }
    seen.sort_by(f64::total_cmp);
    seen.try_into().ok().filter(|_| count >= 6)
}
