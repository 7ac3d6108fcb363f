//! Setting and nudging numbers, so that every distribution still sums to 1.

use crate::math::{POWERS_OF_TEN, significant};
use crate::model::{Entry, Model, ModelError, Part, Table, counted, quoted};

/// A number as people type it: `0.25`, `.25`, `2.5e-1`, `1/4` or `25%`.
pub fn parse_number(text: &str) -> Result<f64, ModelError> {
    let plain = |text: &str| text.trim().replace('−', "-").parse::<f64>().ok();
    let value = match (text.split_once('/'), text.trim_end().strip_suffix('%')) {
        (Some((numerator, denominator)), _) => {
            plain(numerator).zip(plain(denominator)).map(|(a, b)| a / b)
        }
        (None, Some(percent)) => plain(&format!("{}e-2", percent.trim_end())),
        (None, None) => plain(text),
    };
    value.filter(|value| value.is_finite()).ok_or_else(|| {
        ModelError::general(format!("{} is not a number, such as 0.25 or 1/6", quoted(text)))
    })
}

/// The largest power of ten that is no larger than `size`.
fn decade(size: f64) -> f64 {
    10f64.powf(size.log10().floor())
}

/// `value` without the noise in its last digits, so that 1 − 0.8 is saved as 0.2.
pub(super) fn tidy(value: f64) -> f64 {
    // Only with an exact power is the quotient the nearest number to the decimal.
    let decimals = usize::try_from((13.0 - value.abs().log10().floor()) as i64);
    let scale = decimals.ok().and_then(|decimals| POWERS_OF_TEN.get(decimals));
    scale.map_or(value, |scale| (value * scale).round() / scale)
}

impl Model {
    /// Sets one number. The rest of its distribution is rescaled to keep the sum at 1. The entries
    /// in `typed` are rescaled only if the others cannot make up the difference. Covariances stay
    /// symmetric, tied spreads stay tied, and a stationary start follows the transitions until it
    /// is itself set.
    pub fn set(&mut self, entry: Entry, value: f64, typed: &[Entry]) -> Result<(), ModelError> {
        self.edit_rows(entry, |model| model.set_unchecked(entry, value, typed))
    }

    /// [`Model::set`] without the check of the resulting model.
    pub(super) fn set_unchecked(
        &mut self,
        entry: Entry,
        value: f64,
        typed: &[Entry],
    ) -> Result<(), ModelError> {
        if let Some(mut others) = self.distribution(entry).filter(|_| self.normalized) {
            others.retain(|&other| other != entry);
            let refuse = |rule: &str| Err(ModelError::new(Part::Entry(entry), rule));
            if !(0.0..=1.0).contains(&value) {
                return refuse("a probability must lie between 0 and 1");
            } else if others.is_empty() && value != 1.0 {
                return refuse("it is the only choice, so its probability is 1");
            }
            let held: Vec<_> = others.extract_if(.., |other| typed.contains(other)).collect();
            let remainder = 1.0 - value - held.iter().map(|&entry| self.get(entry)).sum::<f64>();
            self.rescale_entries(&others, remainder.max(0.0));
            if remainder < -1e-13 || (others.is_empty() && remainder > 1e-13) {
                self.rescale_entries(&held, 1.0 - value);
            }
        }
        self.write(entry, value);
        Ok(())
    }

    /// Scales `entries` to sum to `remainder`. If they are all zero, they get equal shares.
    pub(super) fn rescale_entries(&mut self, entries: &[Entry], remainder: f64) {
        let remainder = (remainder * 1e15).round() / 1e15;
        let rows: Vec<_> =
            entries.chunk_by(|a, b| a.state == b.state && a.table == b.table).collect();
        let mut total = 0.0;
        for entries in &rows {
            let row = self.view(entries[0].table, entries[0].state);
            entries.iter().for_each(|entry| total += row.get(entry.column));
        }
        // Entries that already fit stay bit for bit, so that a saved file keeps their fractions.
        if (total - remainder).abs() > 1e-13 * remainder {
            let even = 1.0 / entries.len() as f64;
            for entries in rows {
                let row = self.row_mut(entries[0].table, entries[0].state);
                for &Entry { column, .. } in entries {
                    row[column] =
                        tidy(if total > 0.0 { row[column] / total } else { even } * remainder);
                }
            }
        }
    }

    /// Writes a number, and those that are bound to equal it.
    fn write(&mut self, entry: Entry, value: f64) {
        for copy in self.copies(entry) {
            self.row_mut(copy.table, copy.state)[copy.column] = value;
        }
    }

    /// The entries that are typed together with `entry` as one row, in order. The start and the
    /// priors are each one row, and a row of transitions goes on with its `end`.
    pub fn row_entries(&self, entry: Entry) -> Vec<Entry> {
        let row = |table: Table| (0..self.width(table)).map(move |at| table.at(entry.state, at));
        match entry.table {
            Table::Transitions | Table::End => {
                row(Table::Transitions).chain(row(Table::End)).collect()
            }
            table => self.distribution(entry).unwrap_or_else(|| row(table).collect()),
        }
    }

    /// Sets all of [`Model::row_entries`]. Probabilities that nearly sum to 1 are scaled to do so.
    pub fn set_row(&mut self, entry: Entry, values: &[f64]) -> Result<(), ModelError> {
        let entries = self.row_entries(entry);
        let refuse = |problem| Err(ModelError::new(Part::Row(entry.table, entry.state), problem));
        if values.len() != entries.len() {
            let needed = counted(entries.len(), "number");
            return refuse(format!("this row takes {needed}, not {}", values.len()));
        }
        self.edit_rows(entry, |model| {
            entries.iter().zip(values).for_each(|(&entry, &value)| model.write(entry, value));
            model.check_values_in(model.affected_rows(entry))?;
            if entries.iter().zip(values).any(|(&entry, &value)| model.get(entry) != value) {
                return refuse("covariances must be symmetric, and shared numbers equal".into());
            }
            if model.normalized && model.is_simplex(entry.table) {
                let total: f64 = values.iter().sum();
                if (total - 1.0).abs() > 0.02 {
                    return refuse(format!("this row sums to {}, not 1", significant(total, 6)));
                }
                model.rescale_entries(&entries, 1.0);
            }
            Ok(())
        })
    }

    /// Moves a number up or down by some small, round steps, as [`Model::set`] would. A
    /// probability moves by 0.01, and by less near 0 and 1, where the small digits matter.
    pub fn nudge(&mut self, entry: Entry, steps: i32, typed: &[Entry]) -> Result<(), ModelError> {
        let is_probability = (self.parameter(entry.table))
            .is_some_and(|it| it.is_probability() && (self.normalized || !it.is_simplex()));
        let (mut value, direction) = (self.get(entry), f64::from(steps.signum()));
        for _ in 0..steps.unsigned_abs() {
            // The step's size is taken just past the value in the direction of the move. That makes
            // a step down from 0.01 undo a step up from 0.009.
            let ahead = value
                + direction * 1e-3 * if is_probability { value.min(1.0 - value) } else { value };
            let size = match self.natural_size(entry) {
                Some(size) => size,
                None if is_probability => (10.0 * ahead.min(1.0 - ahead)).min(0.5),
                None => ahead,
            };
            let step = if size > 0.0 { decade(size) / 10.0 } else { 0.01 };
            value = if (value + direction * step).abs() < step * 1e-9 {
                0.0
            } else {
                tidy(value + direction * step)
            };
            if is_probability {
                value = value.clamp(0.0, 1.0);
            }
        }
        self.set(entry, value, typed)
    }

    /// A typical scale for changes to a number that may pass through zero: a mean, a covariance of
    /// two columns, or an effect.
    pub(crate) fn natural_size(&self, entry: Entry) -> Option<f64> {
        match entry.table.term() {
            // The units of a term are not known here, so an effect moves in proportion to itself.
            Some(_) => {
                Some(if self.get(entry) == 0.0 { 0.1 } else { self.get(entry).abs().max(1e-9) })
            }
            None => self.emissions.scale(entry),
        }
    }
}
