//! Refuses a model or data on which inference would give a wrong number.

use std::sync::Arc;

use fearless_simd::dispatch;

use super::{Engine, EngineError};
use crate::math::{Matrix, parallel, power_of_two};
use crate::model::distribution::Support;
use crate::model::{Codes, Model, MoveError, Sequence, Values};

/// How many values one thread checks at a time.
const VALUES_PER_TASK: usize = 1 << 16;

/// The values of one column that are certainly allowed. The emissions check any other value
/// individually.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Allowed {
    least: f64,
    greatest: f64,
    is_whole: bool,
}

impl Allowed {
    /// The allowed values of each column. It is empty if the emissions take any number.
    fn in_model(model: &Model) -> Vec<Self> {
        if model.emissions.takes_any_number() {
            return Vec::new();
        }
        let of_column = |column: usize| {
            let support = model.emissions.support(column).unwrap_or(Support::Real);
            let (least, greatest) = support.bounds();
            let kind = model.emissions.column_kind(column);
            let greatest = kind.symbols().map_or(greatest, |symbols| (symbols.len() - 1) as f64);
            Self { least, greatest, is_whole: support.is_discrete() }
        };
        (0..model.emissions.columns().unwrap_or(0)).map(of_column).collect()
    }

    /// Whether `value` needs an individual check. A gap does not. There is no branch, so that a
    /// loop over this is vectorised.
    #[inline(always)]
    fn excludes(self, value: f64) -> bool {
        let rounded = (value + power_of_two(52)) - power_of_two(52);
        (value < self.least)
            | (value > self.greatest)
            | (self.is_whole & ((rounded - value).abs() > 0.0))
    }
}

impl Engine {
    pub(super) fn check_model(&self) -> Result<(), EngineError> {
        if self.compiled.is_valid { Ok(()) } else { Err(EngineError::InvalidModel) }
    }

    /// Refuses an invalid model, and data that does not suit the model.
    pub(super) fn check_inputs(&self, data: &[Sequence]) -> Result<(), EngineError> {
        self.check_model()?;
        let model = self.model();
        let kinds = model.column_kinds();
        let is_scored = data.iter().any(|sequence| sequence.transition_scores.is_some());
        for (index, sequence) in data.iter().enumerate() {
            // Sequences that were read together share their types, which may hold many names.
            let shares_kinds = |other: &Sequence| Arc::ptr_eq(&other.kinds, &sequence.kinds);
            let fits = data[..index].last().is_some_and(shares_kinds) || sequence.fits(&kinds);
            if !fits || !self.has_expected_storage(sequence) {
                return Err(EngineError::Mismatch { sequence: index });
            }
            if let Values::Numbers(rows) = &sequence.values
                && let Some((step, column)) = self.first_unsupported(rows)
            {
                return Err(EngineError::Unsupported { sequence: index, step, column });
            }
            let lacks_scores =
                is_scored && sequence.len() > 1 && sequence.transition_scores.is_none();
            let checked =
                if lacks_scores { Err(MoveError::ScoreShape) } else { model.check_moves(sequence) };
            checked.map_err(|cause| EngineError::Moves { sequence: index, cause })?;
        }
        Ok(())
    }

    /// Whether `sequence` is stored as the model's kernel reads it, and has labels that are its
    /// states.
    fn has_expected_storage(&self, sequence: &Sequence) -> bool {
        let values = match (&sequence.values, self.model().symbols()) {
            (Values::Symbols(codes), Some(symbols)) => codes.bound() <= symbols.len(),
            (Values::Numbers(rows), None) => self.model().emissions.columns() == Some(rows.width()),
            _ => false,
        };
        let are_states =
            |labels: &Codes| labels.len() == sequence.len() && labels.bound() <= self.states();
        values && sequence.labels.as_ref().is_none_or(are_states)
    }

    /// The step and the column of the first value outside its distribution's support.
    fn first_unsupported(&self, rows: &Matrix) -> Option<(usize, usize)> {
        let allowed = self.compiled.allowed.get_or_init(|| Allowed::in_model(self.model()));
        let (&first, width) = (allowed.first()?, rows.width());
        if allowed.iter().all(|&other| other == first) {
            let has_any = |values: &[f64]| {
                dispatch!(self.level, _ => {
                    values.iter().fold(false, |any, &value| any | first.excludes(value))
                })
            };
            let is_any_excluded = match rows.flat() {
                values if values.len() < 4 * VALUES_PER_TASK => has_any(values),
                values => parallel::map(values.chunks(VALUES_PER_TASK), has_any).contains(&true),
            };
            if !is_any_excluded {
                return None;
            }
        }
        let is_refused = |(column, (&value, allowed)): (usize, (&f64, &Allowed))| {
            allowed.excludes(value)
                && self.model().emissions.column_objection(column, value).is_some()
        };
        let mut steps = rows.flat().chunks_exact(width).enumerate();
        steps.find_map(|(step, row)| {
            Some((step, row.iter().zip(allowed).enumerate().position(is_refused)?))
        })
    }
}
