//! A sequence while it is being read.

use super::plan::History;
use crate::files::ensure_room;
use crate::math::{OutOfMemory, Store};
use crate::model::{Codes, Times};

/// The rows of one sequence that have been read, and not yet made into steps.
#[derive(Default)]
pub(super) struct Draft {
    pub name: String,
    /// The observations, if they are symbols.
    pub codes: Codes,
    /// Each row's numbers: the observations, and whatever else the plan needs.
    pub numbers: Store,
    pub labels: Option<Codes>,
    pub times: Option<Times>,
    /// The numeric value of each of `times`.
    pub time_values: Vec<f64>,
    /// The rows that a stream has already turned into steps.
    pub rows_taken: usize,
    /// The time of the sequence's first row, from which `--every` counts.
    pub first_time: Option<f64>,
    /// The time of the last row of the previous batch.
    pub last_time: Option<f64>,
    /// The state of lags and differences after the previous batch.
    pub history: Option<Box<History>>,
}

/// Adds a step to `codes`, or fails if memory runs out.
#[inline]
pub(super) fn push_code(codes: &mut Codes, code: Option<usize>) -> Result<(), OutOfMemory> {
    if let (Codes::Bytes(bytes), Some(255..)) = (&*codes, code) {
        ensure_room(bytes.len() * size_of::<u32>())?;
    }
    codes.try_reserve(1)?;
    codes.push(code);
    Ok(())
}

fn extend_codes(codes: &mut Codes, indices: &[f64]) -> Result<(), OutOfMemory> {
    indices
        .iter()
        .try_for_each(|index| push_code(codes, (!index.is_nan()).then_some(*index as usize)))
}

impl Draft {
    #[inline]
    pub fn push_number(&mut self, number: f64) -> Result<(), OutOfMemory> {
        self.numbers.try_extend(&[number])
    }

    /// Adds observations: numbers, or else the indices of symbols, with NaN for a gap.
    pub fn extend_values(&mut self, values: &[f64], numeric: bool) -> Result<(), OutOfMemory> {
        if numeric {
            self.numbers.try_extend(values)
        } else {
            extend_codes(&mut self.codes, values)
        }
    }

    pub fn extend_labels(&mut self, states: &[f64]) -> Result<(), OutOfMemory> {
        extend_codes(self.labels.get_or_insert_default(), states)
    }

    /// How many symbols and numbers it holds.
    pub fn count(&self) -> usize {
        self.codes.len() + self.numbers.len()
    }

    /// How many complete rows it holds, where each has `width` numbers.
    pub fn rows(&self, width: usize) -> usize {
        self.numbers.len().checked_div(width).unwrap_or(self.codes.len())
    }

    pub fn reverse(&mut self, width: usize) -> Result<(), OutOfMemory> {
        ensure_room(self.rows(width) * size_of::<Option<usize>>())?;
        let rows: Vec<_> = (0..self.rows(width)).rev().map(Some).collect();
        self.rearrange(width, &rows, |_| (f64::NAN, String::new()))
    }

    /// Keeps only `rows`, in that order. `None` inserts a gap, whose time and label `new_time`
    /// gives.
    pub fn rearrange(
        &mut self,
        width: usize,
        rows: &[Option<usize>],
        new_time: impl Fn(usize) -> (f64, String),
    ) -> Result<(), OutOfMemory> {
        let mut numbers = Store::zeros(rows.len() * width)?;
        for (new, row) in numbers.chunks_exact_mut(width.max(1)).zip(rows) {
            match row {
                Some(row) => new.copy_from_slice(&self.numbers[row * width..][..width]),
                None => new.fill(f64::NAN),
            }
        }
        self.numbers = numbers;
        ensure_room(rows.len() * 2 * size_of::<f64>())?;
        for codes in self.labels.iter_mut().chain([&mut self.codes]).filter(|it| !it.is_empty()) {
            *codes = rows.iter().map(|&row| codes.get(row?)).collect();
        }
        if let Some(old) = self.times.take() {
            let (times, mut time_values) =
                (self.times.insert(Times::default()), Vec::with_capacity(rows.len()));
            for (step, &row) in rows.iter().enumerate() {
                let new = if row.is_none() { new_time(step) } else { Default::default() };
                let (time, label) =
                    row.map_or((new.0, &new.1[..]), |row| (self.time_values[row], old.get(row)));
                times.try_reserve(1, label.len())?;
                times.push(label);
                time_values.push(time);
            }
            self.time_values = time_values;
        }
        Ok(())
    }
}
