//! A matrix of `f64`, stored densely or by rows that may be sparse.
//!
//! Most matrices are one flat list. A model's large tables have separate rows instead, so that a
//! copy shares them and a sparse row stores only its non-zeros. Every method works on both forms,
//! but those that return slices must first build the dense form: see [`Matrix::flat`].
//! [`Matrix::view`] and indexing never do.

use std::ops::{Index, IndexMut};
use std::slice::{ChunksExact, ChunksExactMut};

use super::memory::{self, OutOfMemory};
use super::row::{self, Expanded};
use super::{Columns, Row, RowView, Store};

/// A row-major matrix, indexed as `matrix[(row, column)]`.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    width: usize,
    /// Empty if the rows are separate.
    values: Store,
    separate: Option<Box<SeparateRows>>,
}

#[derive(Clone, Debug)]
struct SeparateRows {
    rows: Vec<Row>,
    /// The dense copy that [`Matrix::flat`] makes.
    flat: Expanded,
}

impl SeparateRows {
    #[cold]
    fn flat(&self) -> &[f64] {
        self.flat.get(self.rows.iter().map(Row::view))
    }

    #[inline]
    fn row_mut(&mut self, row: usize) -> &mut Row {
        self.flat.clear();
        &mut self.rows[row]
    }
}

/// Whether a matrix has enough numbers, in rows that are long enough, to gain from separate rows.
fn is_large(height: usize, width: usize) -> bool {
    width >= 64 && height.saturating_mul(width) >= 100_000
}

impl Matrix {
    /// A matrix that holds `value` everywhere.
    pub fn filled(height: usize, width: usize, value: f64) -> Self {
        Self::from_flat(width, vec![value; height * width])
    }

    /// Like [`Matrix::filled`], for a size that the input decides.
    pub fn try_filled(height: usize, width: usize, value: f64) -> Result<Self, OutOfMemory> {
        Ok(Self::from_flat(width, memory::filled(value, height.saturating_mul(width))?))
    }

    /// A matrix of zeros, for a size that the input decides. Its pages cost nothing until written.
    pub fn try_zeros(height: usize, width: usize) -> Result<Self, OutOfMemory> {
        Ok(Self::from_store(width, Store::zeros(height.saturating_mul(width))?))
    }

    /// Cuts `values` into rows of `width`. Panics if the last row would be short.
    pub fn from_flat(width: usize, values: Vec<f64>) -> Self {
        Self::from_store(width, values.into())
    }

    pub(crate) fn from_store(width: usize, values: Store) -> Self {
        assert!(values.len().is_multiple_of(width), "the last row is short");
        Self { width, values, separate: None }
    }

    /// Copies `rows`. Panics unless they have one length.
    pub fn from_rows<R: AsRef<[f64]>>(rows: &[R]) -> Self {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        assert!(rows.iter().all(|row| row.as_ref().len() == width), "the rows differ in length");
        Self::from_flat(width, rows.iter().flat_map(|row| row.as_ref()).copied().collect())
    }

    /// A matrix of `entry(row, column)`.
    pub fn from_fn(
        height: usize,
        width: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut values = Vec::with_capacity(height * width);
        for row in 0..height {
            values.extend((0..width).map(|column| entry(row, column)));
        }
        Self::from_flat(width, values)
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> usize {
        match &self.separate {
            None => self.values.len().checked_div(self.width).unwrap_or(0),
            Some(separate) => separate.rows.len(),
        }
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row. A sparse row is expanded into a dense copy, which is kept until the row changes.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        match &self.separate {
            None => &self.values[row * self.width..][..self.width],
            Some(separate) => separate.rows[row].as_slice(),
        }
    }

    /// One row, to change. A sparse row becomes dense.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        match &mut self.separate {
            None => &mut self.values[row * self.width..][..self.width],
            Some(separate) => separate.row_mut(row).as_mut_slice(),
        }
    }

    /// The rows, from the top. It expands a sparse matrix, as [`Matrix::flat`] does.
    #[inline]
    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.flat().chunks_exact(self.width.max(1))
    }

    /// The rows, to change. It makes the matrix dense, as [`Matrix::flat_mut`] does.
    #[inline]
    pub fn rows_mut(&mut self) -> ChunksExactMut<'_, f64> {
        let width = self.width.max(1);
        self.flat_mut().chunks_exact_mut(width)
    }

    /// One column, from the top.
    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone + '_ {
        (0..self.height()).map(move |row| self[(row, column)])
    }

    /// Every entry, row after row, zeros included.
    ///
    /// This is free for a matrix from any public constructor. But the crate may store a large
    /// matrix of transitions, of emissions or of their expected counts by rows, without its zeros.
    /// The first call then allocates a dense copy of height × width numbers, which is kept until
    /// the matrix changes. Indexing and [`Matrix::column`] read such a matrix without expanding it.
    #[inline]
    pub fn flat(&self) -> &[f64] {
        self.separate.as_ref().map_or(&self.values, |separate| separate.flat())
    }

    /// Every entry, to change. A matrix that is stored by rows becomes one dense list for good, and
    /// no longer shares rows with its copies.
    #[inline]
    pub fn flat_mut(&mut self) -> &mut [f64] {
        self.store_mut()
    }

    /// Every entry, row after row. The storage is reused if it is already a `Vec`.
    pub fn into_flat(mut self) -> Vec<f64> {
        std::mem::take(self.store_mut()).into_vec()
    }

    /// Puts the rows of `with` in place of `rows`.
    pub fn splice(&mut self, rows: std::ops::Range<usize>, with: &Matrix) {
        let range = rows.start * self.width..rows.end * self.width;
        self.store_mut().splice(range, with.flat());
    }

    #[inline]
    fn store_mut(&mut self) -> &mut Store {
        if self.separate.is_some() {
            self.join_rows();
        }
        &mut self.values
    }

    #[cold]
    fn join_rows(&mut self) {
        *self = Self::from_flat(self.width, row::joined(self.views()));
    }
}

/// Methods that never expand a sparse matrix, so that their cost follows the numbers stored.
impl Matrix {
    fn of_rows(width: usize, rows: Vec<Row>) -> Self {
        let separate = SeparateRows { rows, flat: Expanded::default() };
        Self { width, values: Store::default(), separate: Some(separate.into()) }
    }

    /// A matrix of zeros, with separate rows if it is large.
    pub(crate) fn blank(height: usize, width: usize) -> Self {
        match is_large(height, width) {
            true => Self::of_rows(width, vec![Row::zeros(width); height]),
            false => Self::filled(height, width, 0.0),
        }
    }

    /// Like [`Matrix::blank`], but an error unless there is enough memory for every entry.
    #[cfg(feature = "files")]
    pub(crate) fn try_blank(height: usize, width: usize) -> Result<Self, OutOfMemory> {
        memory::ensure_room(height.saturating_mul(width).saturating_mul(size_of::<f64>()))?;
        Ok(Self::blank(height, width))
    }

    /// A copy with separate rows.
    pub(crate) fn separated(&self) -> Self {
        Self::of_rows(self.width, self.views().map(Row::new).collect())
    }

    /// Separates the rows, if the matrix is large.
    pub(crate) fn separate_if_large(&mut self) {
        if self.separate.is_none() && is_large(self.height(), self.width) {
            *self = self.separated();
        }
    }

    /// Whether most entries are zeros that are not stored.
    pub(crate) fn is_sparse(&self) -> bool {
        let stored = || self.views().map(|row| row.stored.len()).sum::<usize>();
        self.separate.is_some() && row::SPARSE * stored() <= self.height() * self.width
    }

    /// One row, as it is stored.
    #[inline]
    pub(crate) fn view(&self, row: usize) -> RowView<'_> {
        match &self.separate {
            None => self.row(row).into(),
            Some(separate) => separate.rows[row].view(),
        }
    }

    pub(crate) fn views(&self) -> impl Iterator<Item = RowView<'_>> + Clone {
        (0..self.height()).map(|row| self.view(row))
    }

    /// The stored numbers of a row, for a change that leaves zeros as they are.
    #[inline]
    pub(crate) fn stored_mut(&mut self, row: usize) -> (Columns<'_>, &mut [f64]) {
        match &mut self.separate {
            None => (Columns::default(), &mut self.values[row * self.width..][..self.width]),
            Some(separate) => separate.row_mut(row).stored_mut(),
        }
    }

    /// Puts `values` in place of a row.
    pub(crate) fn set_row(&mut self, row: usize, values: &[f64]) {
        assert_eq!(values.len(), self.width, "the rows differ in length");
        match &mut self.separate {
            None => self.row_mut(row).copy_from_slice(values),
            Some(separate) => *separate.row_mut(row) = Row::new(values.into()),
        }
    }

    pub(crate) fn transposed(&self) -> Self {
        if !self.is_sparse() {
            return Self::from_fn(self.width, self.height(), |i, j| self[(j, i)]);
        }
        let mut transposed = Self::blank(self.width, self.height());
        for (i, row) in self.views().enumerate() {
            row.entries().for_each(|(j, value)| transposed[(j, i)] = value);
        }
        transposed
    }

    /// The product of the row vector `left` and this matrix.
    pub(crate) fn premultiply(&self, left: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        self.views().zip(left).for_each(|(row, &factor)| row.add_to(&mut sums, factor));
        sums
    }

    /// Becomes `keep` × itself + `add` × `other`, which has the same shape.
    pub(crate) fn blend(&mut self, keep: f64, other: &Self, add: f64) {
        for (at, theirs) in other.views().enumerate() {
            self.stored_mut(at).1.iter_mut().for_each(|ours| *ours *= keep);
            match theirs.as_slice() {
                Some(_) => theirs.add_to(self.row_mut(at), add),
                None => theirs.entries().for_each(|(to, value)| self[(at, to)] += add * value),
            }
        }
    }
}

impl PartialEq for Matrix {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width && self.views().eq(other.views())
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        self.view(row).get(column)
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        match &mut self.separate {
            None => &mut self.values[row * self.width..][..self.width][column],
            Some(separate) => separate.row_mut(row).entry_mut(column),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A matrix whose first row is dense, and whose other rows have one or two non-zeros.
    fn example() -> Matrix {
        let is_set = |i: usize, j: usize| i == 0 || j == i || j == 3 * i;
        Matrix::from_fn(40, 40, |i, j| if is_set(i, j) { (1 + i + 2 * j) as f64 } else { 0.0 })
    }

    #[test]
    fn separate_rows_read_as_flat_ones_do_after_every_kind_of_change() {
        let changes: [fn(&mut Matrix); 8] = [
            |it| it[(2, 4)] = 5.0,
            |it| it[(0, 4)] = 0.0,
            |it| it.row_mut(3)[39] = 6.0,
            |it| it.stored_mut(5).1.iter_mut().for_each(|value| *value *= 2.0),
            |it| it.set_row(0, &[0.0; 40]),
            |it| it.blend(0.5, &example().separated().transposed(), 3.0),
            |it| *it = it.transposed(),
            |it| it.flat_mut()[77] = 7.0,
        ];
        let (mut flat, mut separate) = (example(), example().separated());
        assert!(separate.is_sparse());
        for change in changes {
            let (before, copy) = (flat.clone(), separate.clone());
            change(&mut flat);
            change(&mut separate);
            assert!(separate == flat && separate != before && copy == before);
            assert_eq!(separate.flat(), flat.flat());
            for row in 0..40 {
                assert_eq!(separate.row(row), flat.row(row));
                assert!(separate.view(row).iter().eq(flat.row(row).iter().copied()));
                assert!(separate.column(row).eq(flat.column(row)));
            }
        }
    }

    #[test]
    fn a_copy_shares_the_rows_that_neither_has_changed() {
        let first = Matrix::filled(2, 40, 1.0).separated();
        let mut second = first.clone();
        second[(1, 0)] = 2.0;
        assert!(std::ptr::eq(first.row(0), second.row(0)));
        assert_eq!((first[(1, 0)], second[(1, 0)]), (1.0, 2.0));
    }

    #[test]
    fn a_sparse_matrix_multiplies_like_the_flat_one() {
        let left: Vec<f64> = (0..40).map(f64::from).collect();
        let sum = |to| example().column(to).zip(&left).map(|(a, b)| a * b).sum::<f64>();
        assert_eq!(example().separated().premultiply(&left), Vec::from_iter((0..40).map(sum)));
    }
}
