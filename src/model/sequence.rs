//! Observed data: typed columns with a value for each step, and optional times, known states and
//! covariates.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::{Codes, ColumnKind, Datum, Names, Times};
use crate::math::Matrix;

/// The observation at one step.
#[derive(Clone, Debug, PartialEq)]
pub enum Observation {
    /// An index into the symbols, or `None` for a gap.
    Symbol(Option<usize>),
    /// One number for each column, with NaN where it is missing.
    Numbers(Vec<f64>),
}

/// How the observations are stored, in the two layouts that the likelihood kernels load.
/// [`Sequence::kinds`] gives what the stored values stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// One column of symbols, as their indices.
    Symbols(Codes),
    /// A row for each step, with NaN for a missing value.
    Numbers(Matrix),
}

impl Values {
    /// The number of steps.
    pub fn len(&self) -> usize {
        match self {
            Self::Symbols(codes) => codes.len(),
            Self::Numbers(rows) => rows.height(),
        }
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        match self {
            Self::Symbols(_) => 1,
            Self::Numbers(rows) => rows.width(),
        }
    }

    /// One value as a number: a symbol is its index, and a gap is NaN.
    #[inline]
    pub fn number(&self, step: usize, column: usize) -> f64 {
        match self {
            Self::Symbols(codes) => codes.get(step).map_or(f64::NAN, |code| code as f64),
            Self::Numbers(rows) => rows[(step, column)],
        }
    }

    /// Changes one value, which is given as [`Values::number`] gives it.
    pub fn set(&mut self, step: usize, column: usize, number: f64) {
        match self {
            Self::Symbols(codes) => codes.set(step, (!number.is_nan()).then_some(number as usize)),
            Self::Numbers(rows) => rows[(step, column)] = number,
        }
    }

    /// Makes a gap of a whole step.
    pub fn clear(&mut self, step: usize) {
        (0..self.width()).for_each(|column| self.set(step, column, f64::NAN));
    }

    /// One step's values, as [`Values::number`] gives them.
    pub fn numbers(&self, step: usize) -> Vec<f64> {
        (0..self.width()).map(|column| self.number(step, column)).collect()
    }

    /// The matrix, unless it is a single column of symbols.
    pub fn rows(&self) -> Option<&Matrix> {
        if let Self::Numbers(rows) = self { Some(rows) } else { None }
    }

    /// A copy of one step.
    pub fn get(&self, step: usize) -> Observation {
        match self {
            Self::Symbols(codes) => Observation::Symbol(codes.get(step)),
            Self::Numbers(rows) => Observation::Numbers(rows.row(step).to_vec()),
        }
    }

    /// Whether every column is missing at `step`.
    pub fn is_gap(&self, step: usize) -> bool {
        match self {
            Self::Symbols(codes) => codes.get(step).is_none(),
            Self::Numbers(rows) => rows.row(step).iter().all(|value| value.is_nan()),
        }
    }

    /// Whether anything is missing at `step`.
    pub fn lacks_any(&self, step: usize) -> bool {
        match self {
            Self::Symbols(codes) => codes.get(step).is_none(),
            Self::Numbers(rows) => rows.row(step).iter().any(|value| value.is_nan()),
        }
    }

    /// The number of missing values.
    pub fn missing(&self) -> usize {
        fn count<T: Copy>(values: &[T], is_gap: impl Fn(T) -> bool) -> usize {
            // Sums that fit a byte vectorise well.
            let in_block = |block: &[T]| {
                block.iter().map(|&it| u8::from(is_gap(it))).fold(0, u8::wrapping_add)
            };
            values.chunks(128).map(|block| usize::from(in_block(block))).sum()
        }
        match self {
            Self::Symbols(Codes::Bytes(codes)) => count(codes, |code| code == Codes::BYTE_GAP),
            Self::Symbols(Codes::Words(codes)) => count(codes, |code| code == Codes::WORD_GAP),
            Self::Numbers(rows) => {
                dispatch!(Level::new(), _ => rows.flat().iter().filter(|it| it.is_nan()).count())
            }
        }
    }

    /// A copy of some steps.
    pub fn slice(&self, steps: Range<usize>) -> Self {
        match self {
            Self::Symbols(codes) => Self::Symbols(codes.slice(steps)),
            Self::Numbers(rows) => Self::Numbers(copy_rows(rows, steps)),
        }
    }

    /// Puts `with` in place of `steps`. Panics if one holds symbols and the other numbers.
    pub fn splice(&mut self, steps: Range<usize>, with: &Self) {
        match (self, with) {
            (Self::Symbols(codes), Self::Symbols(new)) => codes.splice(steps, new),
            (Self::Numbers(rows), Self::Numbers(new)) => rows.splice(steps, new),
            _ => panic!("symbols and numbers do not mix"),
        }
    }
}

impl From<Observation> for Values {
    fn from(observation: Observation) -> Self {
        match observation {
            Observation::Symbol(code) => Self::Symbols([code].into_iter().collect()),
            Observation::Numbers(row) => Self::Numbers(Matrix::from_flat(row.len(), row)),
        }
    }
}

/// The terms that a model's parameters depend on, evaluated at every step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Covariates {
    /// The terms, as a model or a formula writes them. A model may use only some of them.
    pub names: Names,
    /// A row for each step and a column for each term, with NaN where one is missing.
    pub values: Matrix,
}

impl Covariates {
    /// The column of `values` that holds `term`.
    pub fn position(&self, term: &str) -> Option<usize> {
        self.names.position(term)
    }
}

fn copy_rows(matrix: &Matrix, rows: Range<usize>) -> Matrix {
    let width = matrix.width();
    Matrix::from_flat(width, matrix.flat()[rows.start * width..rows.end * width].to_vec())
}

/// One unbroken run of observations.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    /// A file name, a FASTA id or the like.
    pub name: String,
    /// The observations.
    pub values: Values,
    /// The type of each column. If it is empty, numbers are plain numbers, and symbols have no
    /// names: they are then taken as indices into those of any model.
    pub kinds: Arc<[ColumnKind]>,
    /// The state at each step where it is known.
    pub labels: Option<Codes>,
    /// The time of each step, such as a date.
    pub times: Option<Times>,
    /// The terms that parameters depend on.
    pub covariates: Option<Covariates>,
    /// Log-weights from an outside model. Row t holds the N×N scores of the move from step t.
    pub transition_scores: Option<Matrix>,
}

impl Sequence {
    /// A sequence with no labels.
    pub fn new(name: impl Into<String>, values: Values) -> Self {
        Self {
            name: name.into(),
            values,
            kinds: Arc::default(),
            labels: None,
            times: None,
            covariates: None,
            transition_scores: None,
        }
    }

    /// An unnamed sequence of symbol indices, where `None` is a gap.
    pub fn of_symbols<T: Into<Option<usize>>>(symbols: impl IntoIterator<Item = T>) -> Self {
        Self::new("", Values::Symbols(symbols.into_iter().collect()))
    }

    /// An unnamed sequence with `columns` numbers for each step, where NaN is missing.
    pub fn of_numbers(columns: usize, numbers: Vec<f64>) -> Self {
        Self::new("", Values::Numbers(Matrix::from_flat(columns, numbers)))
    }

    /// Whether an outside model scores its transitions.
    pub fn has_transition_scores(&self) -> bool {
        self.transition_scores.is_some()
    }

    /// This sequence, with a type for each column.
    pub fn with_kinds(mut self, kinds: impl Into<Arc<[ColumnKind]>>) -> Self {
        self.set_kinds(&kinds.into());
        self
    }

    /// Gives each column a type. Sequences can share one list.
    pub fn set_kinds(&mut self, kinds: &Arc<[ColumnKind]>) {
        let is_plain = kinds.iter().all(|kind| *kind == ColumnKind::Number);
        self.kinds = if is_plain { Arc::default() } else { kinds.clone() };
    }

    /// The type of one column.
    pub fn kind(&self, column: usize) -> &ColumnKind {
        self.kinds.get(column).unwrap_or(&ColumnKind::Number)
    }

    /// The names of the symbols, if it is a single column of symbols that have names.
    pub fn symbols(&self) -> Option<&Names> {
        self.kind(0).symbols().filter(|_| self.values.rows().is_none())
    }

    /// The value of one column at one step.
    pub fn datum(&self, step: usize, column: usize) -> Datum<'_> {
        self.kind(column).read(self.values.number(step, column))
    }

    /// The value of each column at one step.
    pub fn row(&self, step: usize) -> impl ExactSizeIterator<Item = Datum<'_>> {
        (0..self.values.width()).map(move |column| self.datum(step, column))
    }

    /// Whether its values mean the same in columns of these `kinds`.
    pub fn fits(&self, kinds: &[ColumnKind]) -> bool {
        let is_unnamed = self.values.rows().is_none() && self.kinds.is_empty();
        let fits = |(column, kind)| is_unnamed || self.kind(column).fits(kind);
        self.values.width() == kinds.len() && kinds.iter().enumerate().all(fits)
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// A copy of some steps, with their labels, times, covariates and transition scores.
    pub fn slice(&self, steps: Range<usize>) -> Self {
        Self {
            name: self.name.clone(),
            values: self.values.slice(steps.clone()),
            kinds: self.kinds.clone(),
            labels: self.labels.as_ref().map(|labels| labels.slice(steps.clone())),
            times: self.times.as_ref().map(|times| times.slice(steps.clone())),
            covariates: self.covariates.as_ref().map(|all| Covariates {
                names: all.names.clone(),
                values: copy_rows(&all.values, steps.clone()),
            }),
            transition_scores: self.transition_scores.as_ref().map(|scores| {
                copy_rows(scores, if steps.is_empty() { 0..0 } else { steps.start..steps.end - 1 })
            }),
        }
    }

    /// Puts `with` in place of `steps`. What `with` lacks is blank in the new steps: no labels,
    /// missing covariates, and transition scores of 0.
    pub fn splice(&mut self, steps: Range<usize>, with: &Self) {
        self.splice_transition_scores(steps.clone(), with);
        if let Some(Covariates { names, values }) = &mut self.covariates {
            let new = with.covariates.as_ref();
            let columns: Vec<_> = names.iter().map(|name| new?.position(name)).collect();
            let value = |step, term: usize| Some(new?.values[(step, columns[term]?)]);
            let rows = Matrix::from_fn(with.len(), names.len(), |step, term| {
                value(step, term).unwrap_or(f64::NAN)
            });
            values.splice(steps.clone(), &rows);
        }
        self.values.splice(steps.clone(), &with.values);
        if let Some(labels) = &mut self.labels {
            let blank: Codes = (0..with.len()).map(|_| None).collect();
            labels.splice(steps.clone(), with.labels.as_ref().unwrap_or(&blank));
        }
        if let Some(times) = &mut self.times {
            let blank: Times = (0..with.len()).map(|_| "").collect();
            times.splice(steps, with.times.as_ref().unwrap_or(&blank));
        }
    }

    /// The scores of a move belong to the step that it enters. A new step without scores of its own
    /// keeps those of the step that it replaces, or else gets 0.
    fn splice_transition_scores(&mut self, steps: Range<usize>, with: &Self) {
        let Some(scores) = &mut self.transition_scores else { return };
        let width = scores.width();
        // A row for the first step, which no move enters, lines the rows up with the steps.
        scores.splice(0..0, &Matrix::filled(usize::from(!self.values.is_empty()), width, 0.0));
        let rows = Matrix::from_fn(with.len(), width, |step, at| match &with.transition_scores {
            Some(new) if step > 0 => new[(step - 1, at)],
            _ if step < steps.len() => scores[(steps.start + step, at)],
            _ => 0.0,
        });
        scores.splice(steps, &rows);
        scores.splice(0..scores.height().min(1), &Matrix::default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_spliced_back_undoes_an_edit() {
        let mut sequence = Sequence::of_numbers(1, vec![1.0, 2.0, 3.0, 4.0]);
        sequence.times = Some(["a", "bb", "ccc", "d"].into_iter().collect());
        sequence.times = sequence.times.map(|times| times.with_numbers(vec![1.0, 2.0, 4.0, 8.0]));
        let values = Matrix::from_flat(1, vec![5.0, 6.0, 7.0, 8.0]);
        sequence.covariates = Some(Covariates { names: Names::new(["x"]), values });
        sequence.transition_scores = Some(Matrix::from_flat(1, vec![0.1, 0.2, 0.3]));
        sequence.labels = Some([0, 1, 1, 0].into_iter().collect());
        let (before, removed) = (sequence.clone(), sequence.slice(1..3));
        sequence.splice(1..3, &Sequence::of_numbers(1, vec![9.0]));
        assert_eq!(sequence.times.as_ref().unwrap().iter().collect::<Vec<_>>(), ["a", "", "d"]);
        sequence.splice(1..2, &removed);
        assert_eq!(sequence, before);
    }
}
