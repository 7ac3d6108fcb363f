//! One row of numbers, which leaves out its zeros if it is mostly zeros.

use std::sync::{Arc, OnceLock};

/// A row or a matrix is sparse if at most one in this many of its entries is not zero.
pub(super) const SPARSE: usize = 8;

/// A row that is cheap to clone.
#[derive(Clone, Debug)]
pub(crate) enum Row {
    /// Clones share the numbers until one of them is changed.
    Dense(Arc<[f64]>),
    /// The `values` of some `columns`, in rising order. The other entries are zero.
    Sparse { len: usize, columns: Vec<u32>, values: Vec<f64>, expanded: Expanded },
}

/// A dense copy of sparse or separate rows, made on first use. A clone starts without it.
#[derive(Debug, Default)]
pub(crate) struct Expanded(OnceLock<Vec<f64>>);

impl Clone for Expanded {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Expanded {
    pub(super) fn get<'a>(&self, rows: impl Iterator<Item = RowView<'a>> + Clone) -> &[f64] {
        self.0.get_or_init(|| joined(rows))
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.0.take();
    }
}

/// The entries of `rows`, one row after another.
pub(super) fn joined<'a>(rows: impl Iterator<Item = RowView<'a>> + Clone) -> Vec<f64> {
    let (mut all, mut first) = (vec![0.0; rows.clone().map(RowView::len).sum()], 0);
    for row in rows {
        row.entries().for_each(|(column, value)| all[first + column] = value);
        first += row.len;
    }
    all
}

impl Row {
    pub fn zeros(len: usize) -> Self {
        Self::Sparse { len, columns: Vec::new(), values: Vec::new(), expanded: Expanded::default() }
    }

    /// A copy of `row`, sparse or dense according to its share of zeros.
    pub fn new(row: RowView) -> Self {
        // −0 is kept, so that the copy is exact.
        let is_kept = |value: &f64| value.to_bits() != 0;
        if SPARSE * row.stored.iter().filter(|value| is_kept(value)).count() > row.len {
            return Self::Dense(row.as_slice().map_or_else(|| row.to_vec().into(), Arc::from));
        }
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        // Whole chunks of zeros are skipped by a test that vectorises.
        for (index, chunk) in row.stored.chunks(32).enumerate() {
            if chunk.iter().fold(false, |any, value| any | is_kept(value)) {
                for (at, &value) in (32 * index..).zip(chunk).filter(|(_, value)| is_kept(value)) {
                    columns.push(row.columns.of(at) as u32);
                    values.push(value);
                }
            }
        }
        Self::Sparse { len: row.len, columns, values, expanded: Expanded::default() }
    }

    #[inline]
    pub fn view(&self) -> RowView<'_> {
        match self {
            Self::Dense(values) => values[..].into(),
            Self::Sparse { len, columns, values, .. } => {
                RowView { len: *len, columns: Columns(Some(columns)), stored: values }
            }
        }
    }

    pub fn as_slice(&self) -> &[f64] {
        match self {
            Self::Dense(values) => values,
            Self::Sparse { expanded, .. } => expanded.get([self.view()].into_iter()),
        }
    }

    /// Every entry, to change. The row becomes dense.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        if let Self::Sparse { .. } = self {
            *self = Self::Dense(self.view().to_vec().into());
        }
        self.stored_mut().1
    }

    pub fn stored_mut(&mut self) -> (Columns<'_>, &mut [f64]) {
        match self {
            Self::Dense(values) => (Columns(None), Arc::make_mut(values)),
            Self::Sparse { columns, values, expanded, .. } => {
                expanded.clear();
                (Columns(Some(columns)), values)
            }
        }
    }

    /// One entry, to change. It is stored from now on.
    #[inline]
    pub fn entry_mut(&mut self, column: usize) -> &mut f64 {
        let mut at = column;
        if let Self::Sparse { len, columns, values, .. } = self {
            assert!(column < *len, "the row has no such column");
            at = columns.binary_search(&(column as u32)).unwrap_or_else(|at| {
                columns.insert(at, column as u32);
                values.insert(at, 0.0);
                at
            });
        }
        &mut self.stored_mut().1[at]
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        self.view() == other.view()
    }
}

/// The columns that a row's stored numbers belong to: a list for a sparse row, and `None` for a
/// dense one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Columns<'a>(Option<&'a [u32]>);

impl Columns<'_> {
    /// The column of the `at`-th stored number.
    #[inline]
    pub fn of(self, at: usize) -> usize {
        self.0.map_or(at, |columns| columns[at] as usize)
    }
}

/// A borrowed row, dense or sparse.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowView<'a> {
    len: usize,
    pub columns: Columns<'a>,
    /// Some of the entries, in order. All the others are zero.
    pub stored: &'a [f64],
}

impl<'a> From<&'a [f64]> for RowView<'a> {
    #[inline]
    fn from(stored: &'a [f64]) -> Self {
        Self { len: stored.len(), columns: Columns(None), stored }
    }
}

impl<'a> RowView<'a> {
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Every entry, if all are stored.
    #[inline]
    pub fn as_slice(self) -> Option<&'a [f64]> {
        (self.stored.len() == self.len).then_some(self.stored)
    }

    pub fn to_vec(self) -> Vec<f64> {
        joined([self].into_iter())
    }

    #[inline]
    pub fn get(self, column: usize) -> &'a f64 {
        let Columns(Some(columns)) = self.columns else { return &self.stored[column] };
        assert!(column < self.len, "the row has no such column");
        columns.binary_search(&(column as u32)).map_or(&0.0, |at| &self.stored[at])
    }

    /// Every entry, zeros included.
    pub fn iter(self) -> impl ExactSizeIterator<Item = f64> + Clone + 'a {
        let mut at = 0;
        (0..self.len).map(move |column| {
            let is_stored = at < self.stored.len() && self.columns.of(at) == column;
            at += usize::from(is_stored);
            if is_stored { self.stored[at - 1] } else { 0.0 }
        })
    }

    /// The stored entries, with their columns.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        self.stored.iter().enumerate().map(move |(at, &value)| (self.columns.of(at), value))
    }

    /// The entries that are not zero, with their columns.
    #[inline]
    pub fn non_zeros(self) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        self.entries().filter(|&(_, value)| value != 0.0)
    }

    /// The first column whose entry passes `test`.
    pub fn position(self, test: impl Fn(f64) -> bool) -> Option<usize> {
        match test(0.0) {
            true => self.iter().position(test),
            false => {
                self.stored.iter().position(|&value| test(value)).map(|at| self.columns.of(at))
            }
        }
    }

    #[inline]
    pub fn sum(self) -> f64 {
        self.stored.iter().fold(0.0, |sum, value| sum + value)
    }

    /// Adds `factor` × this row to `sums`.
    #[inline]
    pub fn add_to(self, sums: &mut [f64], factor: f64) {
        match self.as_slice() {
            Some(all) => sums.iter_mut().zip(all).for_each(|(sum, value)| *sum += factor * value),
            None => self.entries().for_each(|(column, value)| sums[column] += factor * value),
        }
    }
}

impl PartialEq for RowView<'_> {
    fn eq(&self, other: &Self) -> bool {
        match self.as_slice().zip(other.as_slice()) {
            Some((ours, theirs)) => ours == theirs,
            None => self.len == other.len && self.non_zeros().eq(other.non_zeros()),
        }
    }
}
