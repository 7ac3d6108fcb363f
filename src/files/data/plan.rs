//! From the rows that were read to a sequence's steps: derived columns, the transform, covariates
//! and the choice of rows by time. It works a row at a time, so a stream gives what a file does.

use std::mem::take;

use super::dates::{self, SECONDS_A_DAY};
use super::draft::Draft;
use super::interval;
use super::rules::check_trials;
use super::sink::{NeededTerm, Sink, Vocabulary};
use super::timeline::TimeKind;
use crate::files::{Error, Place, Result, ensure_room};
use crate::math::{Matrix, Store};
use crate::model::term::{Evaluator, Field, Geometry, Term, TermError, Track};
use crate::model::{
    Column, ColumnKind, Covariates, MissingCovariates, Names, Sequence, Transform, Values, quoted,
};

// The inputs of a `ColumnFormula` are one array for each row: the time, the time of day, the hour,
// the track's step and angle, the observations, and then the stored fields.
pub(super) const TIME: usize = 0;
pub(super) const TIME_OF_DAY: usize = 1;
pub(super) const HOUR: usize = 2;
pub(super) const STEP: usize = 3;
const VALUES: usize = 5;
/// The columns that `--track` adds.
pub(super) const TRACK: [&str; 2] = ["step", "angle"];

/// The index of the first stored field among the inputs.
pub(super) fn first_field(sink: &Sink) -> usize {
    VALUES + sink.width.unwrap_or(0)
}

/// How one column of observations or of covariates is computed.
#[derive(Clone)]
pub(super) struct ColumnFormula {
    name: String,
    evaluator: Evaluator,
    /// The rows at the start for which a lag has no value.
    lookback: usize,
    /// Whether a missing value is an error, as in a term that drives the transitions.
    is_required: bool,
}

impl ColumnFormula {
    /// The formula for `term`, where `input` gives the index of each column that it names.
    pub fn new(
        name: &str,
        term: &Term,
        input: &mut dyn FnMut(&str) -> Result<usize>,
    ) -> Result<Self> {
        let columns = term.columns();
        let inputs = columns.iter().map(|column| input(column)).collect::<Result<Vec<_>>>()?;
        let evaluator = term.evaluator(&|name| {
            Some(Field { index: inputs[columns.iter().position(|it| *it == name)?], words: None })
        })?;
        Ok(Self { name: name.into(), evaluator, lookback: term.lookback(), is_required: false })
    }

    /// The formula that copies one input.
    pub fn copy(name: &str, input: usize) -> Result<Self> {
        Self::new(name, &Term::Column(name.into()), &mut |_| Ok(input))
    }

    fn advance(&mut self, inputs: &[f64]) -> Result<f64> {
        let error = |error| Error::new(format!("{error} (column {})", quoted(&self.name)));
        self.evaluator.advance(inputs).map_err(error)
    }
}

impl From<TermError> for Error {
    fn from(error: TermError) -> Self {
        Self::new(error.to_string())
    }
}

/// The columns of a source that terms can use.
pub(super) trait Inputs {
    fn sink(&mut self) -> &mut Sink;
    fn has(&self, name: &str) -> bool;
    /// Reads a column as numbers, and returns its index among the inputs.
    fn input(&mut self, name: &str) -> Result<usize>;
    /// Reads a column as indices into `vocabulary` if it holds text, and returns its index among
    /// the inputs.
    fn factor(&mut self, name: &str, vocabulary: Vocabulary) -> Option<usize>;
}

/// Text and arrays have no columns but the observations.
impl Inputs for Sink {
    fn sink(&mut self) -> &mut Sink {
        self
    }

    fn has(&self, _: &str) -> bool {
        false
    }

    fn input(&mut self, name: &str) -> Result<usize> {
        Err(Error::new(format!("the covariate {} is not in this data", quoted(name)))
            .mend("give a table with a column of that name"))
    }

    fn factor(&mut self, _: &str, _: Vocabulary) -> Option<usize> {
        None
    }
}

/// The formula for each term that the model or the fit needs.
pub(super) fn covariates(source: &mut impl Inputs) -> Result<Vec<ColumnFormula>> {
    let sink = source.sink();
    let (terms, fitting) = (sink.terms.clone(), sink.fitting);
    // A term that names a column of observations sees it as the model does, after the transform.
    let lists =
        [&sink.columns, &sink.model_reading.columns, &sink.model_column_names].map(Vec::clone);
    let kinds = sink.kinds.clone();
    let observed = |name: &str| {
        let unnamed = || {
            (0..kinds.len())
                .position(|at| Column::unnamed(at, kinds.len()) == name)
                .filter(|_| lists[0].is_empty())
        };
        let at = lists
            .iter()
            .find_map(|names| names.iter().position(|it| it == name))
            .or_else(unnamed)?;
        matches!(kinds.get(at), Some(ColumnKind::Number | ColumnKind::YesNo)).then_some(VALUES + at)
    };
    let (mut formulas, mut sources) = (Vec::new(), Vec::new());
    for (at, NeededTerm { mut name, is_required }) in terms.into_iter().enumerate() {
        let term = Term::parse(&name, &|part| observed(part).is_some() || source.has(part))?;
        let factor = match &term {
            Term::Column(column) if fitting => source.factor(column, Vocabulary::Covariate(at)),
            _ => None,
        };
        if fitting && factor.is_none() {
            // A saved term is parsed without the source's names, so it must quote any that would
            // be misread. An indicator needs no quotes, since it is read by its whole name.
            let is_observed = |part: &str| observed(part).is_some();
            let is_column =
                |part: &str| is_observed(part) || (source.has(part) && !part.contains('='));
            if let Ok(meant) = Term::parse(&name, &is_column)
                && Term::parse(&name, &is_observed).as_ref() != Ok(&meant)
            {
                name = meant.to_string();
                source.sink().terms[at].name.clone_from(&name);
            }
        }
        let formula = ColumnFormula::new(&name, &term, &mut |name| {
            factor.or(observed(name)).map_or_else(|| source.input(name), Ok)
        })?;
        // A saved table has a column for the term itself, which is blank where a lag has no value.
        let is_part = |part: &str| part != name && (observed(part).is_some() || source.has(part));
        let spelled = Term::parse(&name, &is_part).unwrap_or(term);
        let lookback = spelled.lookback();
        sources.extend(spelled.columns().into_iter().map(String::from));
        formulas.push(ColumnFormula { is_required, lookback, ..formula });
    }
    sources.retain(|name| source.sink().options.term_sources && observed(name).is_none());
    for name in sources {
        if formulas.iter().all(|formula| formula.name != name)
            && let Ok(input) = source.input(&name)
        {
            formulas.push(ColumnFormula::copy(&name, input)?);
            // A fit keeps only the listed terms when it expands columns of text.
            source.sink().terms.extend(fitting.then_some(NeededTerm { name, is_required: false }));
        }
    }
    Ok(formulas)
}

/// What is computed from each row.
#[derive(Default)]
pub(super) struct Plan {
    /// How many numbers are stored for each row.
    pub width: usize,
    /// The columns of the observations. Empty if those are symbols.
    pub values: Vec<ColumnFormula>,
    pub covariates: Vec<ColumnFormula>,
    /// The inputs that hold the positions of `--track`, and their geometry.
    pub track: Option<([usize; 2], Geometry)>,
    /// The input that holds the end of the row's interval.
    pub end: Option<usize>,
    /// The input that holds the row's line number in the file.
    pub line: Option<usize>,
}

/// The state that carries from one row of a sequence to the next, for lags and differences.
pub(super) struct History {
    values: Vec<ColumnFormula>,
    covariates: Vec<ColumnFormula>,
    /// The last known value of each column before its transform, and then of each covariate.
    last_known: Vec<f64>,
}

/// The columns that a plan has computed, for the rows that are kept.
#[derive(Default)]
struct Computed {
    rows: Vec<Option<usize>>,
    values: Store,
    covariates: Store,
    ends: Vec<f64>,
    lines: Vec<f64>,
}

impl Plan {
    /// The plan for a source whose rows are just the observations.
    pub fn of_values(sink: &mut Sink) -> Result<Self> {
        let width = sink.stored_width();
        sink.kinds.resize(sink.kinds.len().max(width), ColumnKind::Number);
        let copy = |at: usize| ColumnFormula::copy(&(at + 1).to_string(), first_field(sink) + at);
        let values = (0..width).map(copy).collect::<Result<_>>()?;
        Ok(Self { width, values, covariates: covariates(sink)?, ..Self::default() })
    }

    /// Adds the covariates of [`Options::originals`](super::Options::originals). `track` names the
    /// positions.
    pub fn add_originals<'a>(
        &mut self,
        track: impl Iterator<Item = &'a str>,
        sink: &Sink,
    ) -> Result<()> {
        for (name, place) in track.zip(self.track.iter().flat_map(|(places, _)| *places)) {
            self.covariates.push(ColumnFormula::copy(name, place)?);
        }
        let transformed = self.values.iter().filter(|_| sink.rules.transform != Transform::None);
        let original = |it: &ColumnFormula| ColumnFormula {
            name: super::original_name(&it.name),
            ..it.clone()
        };
        self.covariates.extend(transformed.map(original));
        Ok(())
    }

    /// Takes the complete rows of `draft` as steps. Under `Options::keep`, it also returns the line
    /// of each.
    pub fn take(&self, draft: &mut Draft, sink: &Sink) -> Result<(Sequence, Vec<f64>)> {
        let (rows, window) =
            (draft.rows(self.width), interval::window(&sink.options, sink.timeline.time_kind)?);
        // A stream of text may be part of the way through a row.
        let unfinished = draft.numbers[rows * self.width..].to_vec();
        draft.numbers.truncate(rows * self.width);
        let is_plain =
            self.width == self.values.len() && self.line.is_none() && self.covariates.is_empty();
        let mut computed = Computed::default();
        if is_plain && window.is_none() && sink.rules.transform == Transform::None {
            computed.values = take(&mut draft.numbers);
        } else {
            computed = self.compute(draft, window, sink)?;
            if computed.rows.len() < rows {
                draft.rearrange(0, &computed.rows, |_| Default::default())?;
            }
        }
        (draft.numbers, draft.rows_taken) = (unfinished.into(), draft.rows_taken + rows);
        computed.values.shrink_to_fit();
        let values = match self.values.len() {
            0 => Values::Symbols(take(&mut draft.codes)),
            width => Values::Numbers(Matrix::from_store(width, computed.values)),
        };
        let mut sequence = Sequence::new(draft.name.clone(), values);
        sequence.set_kinds(&sink.model_kinds);
        (sequence.labels, sequence.times) = (draft.labels.take(), draft.times.take());
        let time_values = take(&mut draft.time_values);
        if sink.timeline.time_kind != TimeKind::Labels {
            sequence.times = sequence.times.map(|times| times.with_numbers(time_values));
        }
        if self.end.is_some() {
            sequence.times = sequence.times.map(|times| times.with_ends(computed.ends));
        }
        sequence.covariates = (!self.covariates.is_empty()).then(|| Covariates {
            names: Names::new(self.covariates.iter().map(|formula| &formula.name)),
            values: Matrix::from_store(self.covariates.len(), computed.covariates),
        });
        Ok((sequence, computed.lines))
    }

    /// Computes every row, and keeps those whose time is in `window`, if there is one.
    fn compute(
        &self,
        draft: &mut Draft,
        window: Option<std::ops::Range<f64>>,
        sink: &Sink,
    ) -> Result<Computed> {
        let (rows, first, width) = (draft.rows(self.width), first_field(sink), self.values.len());
        ensure_room(rows * 8 * size_of::<f64>())?;
        let field = |place: usize, row: usize| draft.numbers[row * self.width + place - first];
        let locate = |row: usize, error: Error| match self.line.map(|place| field(place, row)) {
            Some(line) if !line.is_nan() => error.at(Place::line(line as usize)),
            _ => {
                let place =
                    format!("step {} of {}", draft.rows_taken + row + 1, quoted(&draft.name));
                Error { cause: format!("{place}: {}", error.cause), ..error }
            }
        };
        let track = self.track.map(|(places, geometry)| {
            let [x, y] =
                places.map(|place| (0..rows).map(|row| field(place, row)).collect::<Vec<_>>());
            Track::new(&x, &y, geometry).map_err(|error| match error {
                TermError::Domain { row, .. } => locate(row, error.into()),
                _ => error.into(),
            })
        });
        let track = track.transpose()?;
        let mut history = draft.history.take().unwrap_or_else(|| {
            let last_known = vec![f64::NAN; width + self.covariates.len()];
            Box::new(History {
                values: self.values.clone(),
                covariates: self.covariates.clone(),
                last_known,
            })
        });
        let loses_first = matches!(sink.rules.transform, Transform::Diff | Transform::LogReturns);
        let (mut inputs, mut terms) =
            (vec![f64::NAN; first + self.width], vec![0.0; self.covariates.len()]);
        let mut computed = Computed::default();
        for row in 0..rows {
            inputs[first..].copy_from_slice(&draft.numbers[row * self.width..][..self.width]);
            inputs[TIME] = draft.time_values.get(row).copied().unwrap_or(f64::NAN);
            if !self.covariates.is_empty() {
                let seconds = dates::seconds_since_midnight(inputs[TIME]);
                (inputs[TIME_OF_DAY], inputs[HOUR]) = (seconds / SECONDS_A_DAY, seconds / 3600.0);
            }
            if let Some(Track { step, angle }) = &track {
                (inputs[STEP], inputs[STEP + 1]) = (step[row], angle[row]);
            }
            let is_kept = window.as_ref().is_none_or(|window| window.contains(&inputs[TIME]));
            history.observe(&mut inputs, is_kept, sink).map_err(|error| locate(row, error))?;
            let Some(step) = (draft.rows_taken + row).checked_sub(loses_first.into()) else {
                continue;
            };
            history
                .evaluate(&inputs, is_kept.then_some(step), &mut terms, sink)
                .map_err(|error| locate(row, error))?;
            if is_kept {
                computed.rows.push(Some(row));
                computed.values.try_extend(&inputs[VALUES..][..width])?;
                computed.covariates.try_extend(&terms)?;
                computed.ends.extend(self.end.map(|place| inputs[place]));
                computed
                    .lines
                    .extend(self.line.filter(|_| sink.options.keep).map(|place| inputs[place]));
            }
        }
        draft.history = Some(history);
        Ok(computed)
    }
}

impl History {
    /// Computes the next row's observations, and stores them in `inputs`. They are checked against
    /// the model only if the row `is_kept`.
    fn observe(&mut self, inputs: &mut [f64], is_kept: bool, sink: &Sink) -> Result<()> {
        for (at, (formula, last)) in self.values.iter_mut().zip(&mut self.last_known).enumerate() {
            let raw = formula.advance(inputs)?;
            let transform = if sink.kinds[at] == ColumnKind::Number {
                sink.rules.transform
            } else {
                Transform::None
            };
            let value = match transform {
                Transform::None => raw,
                Transform::Diff => raw - *last,
                Transform::Log => raw.ln(),
                Transform::LogReturns => (raw / *last).ln(),
            };
            *last = if raw.is_nan() { *last } else { raw };
            let before =
                || Some((raw, formula.name.clone(), sink.rules.raw_objection(Some(at), raw)?));
            let after =
                || Some((value, transform.title(&formula.name), sink.rules.objection(at, value)?));
            if let Some((value, name, reason)) = before().or_else(|| is_kept.then(after)?) {
                return Err(Error::new(format!("{value:?} {reason} (column {})", quoted(&name))));
            }
            inputs[VALUES + at] = value;
        }
        Ok(())
    }

    /// Puts the next row's covariates in `terms`, and checks them if the row is kept as a `step`.
    fn evaluate(
        &mut self,
        inputs: &[f64],
        step: Option<usize>,
        terms: &mut [f64],
        sink: &Sink,
    ) -> Result<()> {
        let last_known = &mut self.last_known[self.values.len()..];
        for ((formula, last), term) in self.covariates.iter_mut().zip(last_known).zip(&mut *terms) {
            *term = formula.advance(inputs)?;
            if term.is_nan() && formula.is_required && step >= Some(formula.lookback) {
                let mend = match sink.reading.missing_covariates {
                    Some(MissingCovariates::Previous) => {
                        "fill it in: there is no earlier value to carry on"
                    }
                    _ => {
                        "fill it in, or add --missing-covariates previous to carry the last value on"
                    }
                };
                if last.is_nan()
                    || sink.reading.missing_covariates != Some(MissingCovariates::Previous)
                {
                    let name = quoted(&formula.name);
                    return Err(Error::new(format!(
                        "the covariate {name} is missing, and the transitions depend on it"
                    ))
                    .mend(mend));
                }
                *term = *last;
            }
            if let Some(reason) = sink.rules.raw_objection(None, *term) {
                return Err(Error::new(format!(
                    "{term:?} {reason} (column {})",
                    quoted(&formula.name)
                )));
            }
            *last = if term.is_nan() { *last } else { *term };
        }
        for (column, name) in sink.rules.trials() {
            let at = self.covariates.iter().position(|formula| formula.name == name);
            let trials = at.map_or(f64::NAN, |at| terms[at]);
            check_trials((inputs[VALUES + column], &self.values[column].name), (trials, name))?;
        }
        Ok(())
    }
}
