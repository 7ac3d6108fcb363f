//! Whether a model can be used. The engine may rely on everything that is checked here.

use std::ops::Range;

use foldhash::HashSet;

use super::{
    Axis, Definition, Entry, Model, Parameter, Part, Sharing, Table, counted, is_unprintable,
    limits, quoted,
};
use crate::math::significant;

/// Why a model, or a request for one, cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{problem}")]
pub struct ModelError {
    /// The numbers at fault, if the fault is in the numbers.
    pub part: Option<Part>,
    /// The cause and the remedy, for users.
    pub problem: String,
}

impl ModelError {
    /// A fault in `part`.
    pub fn new(part: Part, problem: impl Into<String>) -> Self {
        Self { part: Some(part), problem: problem.into() }
    }

    /// A fault that is in no particular number.
    pub fn general(problem: impl Into<String>) -> Self {
        Self { part: None, problem: problem.into() }
    }
}

/// Refuses a `count` of `noun`s that is zero or past `limit`.
pub(crate) fn check_count(count: usize, noun: &str, limit: usize) -> Result<(), ModelError> {
    match count {
        0 => Err(ModelError::general(format!("there must be at least one {noun}"))),
        _ if count > limit => {
            Err(ModelError::general(format!("{count} {noun}s are past the limit of {limit}")))
        }
        _ => Ok(()),
    }
}

impl Axis {
    /// Checks a list of names. The error holds the position of the name at fault, if a single name
    /// is.
    pub(crate) fn check(self, names: &[String]) -> Result<(), (Option<usize>, ModelError)> {
        let limit = if self == Self::State { limits::STATES } else { limits::SYMBOLS };
        check_count(names.len(), self.name(), limit).map_err(|error| (None, error))?;
        let mut seen = HashSet::default();
        seen.reserve(names.len());
        for (at, name) in names.iter().enumerate() {
            let problem = if name.is_empty() {
                "has an empty name".into()
            } else if name.len() > limits::NAME_BYTES {
                format!("has a name past the limit of {} bytes", limits::NAME_BYTES)
            } else if name.contains(is_unprintable) {
                "has a control character in its name".into()
            } else if !seen.insert(name) {
                "is there twice: each needs a name of its own".into()
            } else {
                continue;
            };
            let error = ModelError::general(format!("the {self} {} {problem}", quoted(name)));
            return Err((Some(at), error));
        }
        Ok(())
    }
}

impl Model {
    /// Finds the first reason why this model cannot be used. It never panics, however malformed the
    /// model is.
    pub fn check(&self) -> Result<(), ModelError> {
        for &axis in Axis::ALL {
            if let Some(names) = self.names(axis) {
                axis.check(names).map_err(|(_, error)| error)?;
            }
        }
        self.check_numbers()
    }

    /// Checks all that inference depends on, which is everything but the names.
    pub(crate) fn check_numbers(&self) -> Result<(), ModelError> {
        check_count(self.states.len(), "state", limits::STATES)?;
        // On a small model this check takes nearly as long as a pass, so each table's description
        // is built only once.
        self.check_sizes()?;
        let (described, states) = (Vec::from_iter(self.described()), 0..self.states.len());
        described.iter().try_for_each(|(table, it)| self.check_shape(*table, it))?;
        described.iter().try_for_each(|(table, it)| self.check_rows(*table, it, states.clone()))?;
        self.check_relations()?;
        for (table, parameter) in &described {
            self.distributions_in(*table, parameter).try_for_each(|part| self.check_sum(part))?;
        }
        if self.stationary {
            let start = self.stationary_start()?;
            if start
                .iter()
                .zip(&self.start)
                .any(|(expected, actual)| (expected - actual).abs() > 1e-6)
            {
                let problem = "the start is not the stationary distribution of the transitions";
                return Err(ModelError::new(Part::Table(Table::Start), problem));
            }
        }
        Ok(())
    }

    /// The stationary distribution of the transitions, or an error if it is not unique.
    pub fn stationary_start(&self) -> Result<Vec<f64>, ModelError> {
        <[_; 1]>::try_from(self.stationary_distributions()).map(|[only]| only).map_err(|all| {
            let problem = format!(
                "a stationary start is ambiguous, because {} groups of states never reach each \
                 other: link them, or give the start as numbers",
                all.len()
            );
            ModelError::new(Part::Table(Table::Start), problem)
        })
    }

    pub(crate) fn check_shapes(&self) -> Result<(), ModelError> {
        self.check_sizes()?;
        self.described().try_for_each(|(table, parameter)| self.check_shape(table, &parameter))
    }

    /// Checks what the descriptions of the tables depend on.
    fn check_sizes(&self) -> Result<(), ModelError> {
        check_count(self.emissions.columns().unwrap_or(1), "column", limits::COLUMNS)?;
        self.emissions.check_sizes(self.states.len())?;
        self.transitions.check_combination(self)?;
        self.check_effects()
    }

    fn check_shape(&self, table: Table, parameter: &Parameter) -> Result<(), ModelError> {
        let width: usize = parameter.shape.iter().map(|it| self.extent(it)).product();
        let fits = self.storage(table).is_some_and(|storage| {
            storage.count() == self.states.len() * width
                && storage.matrix().is_none_or(|matrix| matrix.width() == width)
        });
        if fits {
            return Ok(());
        }
        let (key, numbers) = (self.key(table), counted(width, "number"));
        let problem = format!("`{key}` must have {numbers} for each state");
        Err(ModelError::new(Part::Table(table), problem))
    }

    /// Checks each number by itself, given tables of the right shape.
    pub(crate) fn check_values(&self) -> Result<(), ModelError> {
        let whole = |table| (table, 0..self.states.len());
        self.check_values_in(self.tables().into_iter().map(whole).collect())
    }

    /// Like [`Model::check_values`], where only these rows of these tables can have changed.
    pub(super) fn check_values_in(
        &self,
        places: Vec<(Table, Range<usize>)>,
    ) -> Result<(), ModelError> {
        for (table, states) in places {
            self.parameter(table).map_or(Ok(()), |it| self.check_rows(table, &it, states))?;
        }
        self.check_relations()
    }

    /// Checks what is particular to the transitions and the emissions, given numbers in range.
    fn check_relations(&self) -> Result<(), ModelError> {
        self.transitions.rates().map_or(Ok(()), |rates| rates.check_exact(self))?;
        self.emissions.check()
    }

    fn check_rows(
        &self,
        table: Table,
        parameter: &Parameter,
        states: Range<usize>,
    ) -> Result<(), ModelError> {
        let refuse = |entry: Entry, rule: &str| {
            let (name, value) = (self.entry_label(entry), significant(self.get(entry), 15));
            Err(ModelError::new(Part::Entry(entry), format!("{name} is {value}, but {rule}")))
        };
        let rows = || self.views(table).enumerate();
        if let Some(reason) = parameter.zero_diagonal
            && let Some((state, _)) = rows().find(|&(state, row)| *row.get(state) != 0.0)
        {
            return refuse(table.at(state, state), &format!("it must be 0, because {reason}"));
        }
        let (least, greatest) = self.range(parameter);
        for (state, row) in rows().take(states.end).skip(states.start) {
            if let Some(column) = row.position(|value| !(least..=greatest).contains(&value)) {
                return refuse(table.at(state, column), &self.range_rule(parameter));
            }
        }
        if let Some(period) = parameter.sharing.period() {
            let (numbers, width) = (self.numbers(table).unwrap_or_default(), self.width(table));
            let entry = |at: usize| table.at(at / width, at % width);
            let shared_places = || (0..numbers.len()).filter(|&at| !self.is_idle_effect(entry(at)));
            let first =
                |at: usize| if period == 1 { shared_places().next() } else { Some(at % period) };
            let expected = |at| first(at).map_or(0.0, |first| numbers[first]);
            if let Some(at) = shared_places().find(|&at| numbers[at] != expected(at)) {
                let cause = if parameter.sharing == Sharing::Scalar { "sharing" } else { "`tied`" };
                let rule = format!("{cause} requires it to equal the first, {}", expected(at));
                return refuse(entry(at), &rule);
            }
        }
        Ok(())
    }

    /// The least and the greatest number that `parameter` may hold in this model.
    fn range(&self, parameter: &Parameter) -> (f64, f64) {
        let is_weight = parameter.is_simplex() && !self.normalized;
        if is_weight { (0.0, limits::MAGNITUDE) } else { parameter.definition.range }
    }

    /// The range of `parameter` in words, for an error message.
    fn range_rule(&self, parameter: &Parameter) -> String {
        let Definition { label, .. } = parameter.definition;
        let (least, greatest) = self.range(parameter);
        let [low, high] = [least, greatest].map(|bound| significant(bound, 6));
        match (least > 0.0 && least <= 1e-300, greatest == f64::MAX) {
            _ if parameter.is_simplex() && self.normalized => {
                "a probability must lie between 0 and 1".into()
            }
            _ if parameter.is_simplex() => format!("a weight must lie between 0 and {high}"),
            _ if least == f64::MIN => "it must be a finite number".into(),
            _ if least == -greatest => {
                format!("it must be a finite number, within the limit of ±{high}")
            }
            (true, true) => format!("a {label} must be above 0 (at least {low}), and finite"),
            (true, false) => format!("it must be above 0, and at most {high}"),
            (false, true) => format!("it must be at least {low}, and finite"),
            (false, false) => format!("it must lie between {low} and {high}"),
        }
    }

    /// Checks the sum of each distribution that `may_have_changed`.
    pub(super) fn check_sums(
        &self,
        may_have_changed: impl Fn(Part) -> bool,
    ) -> Result<(), ModelError> {
        let mut changed = self.distributions().into_iter().filter(|&part| may_have_changed(part));
        changed.try_for_each(|part| self.check_sum(part))
    }

    fn check_sum(&self, part: Part) -> Result<(), ModelError> {
        if (self.total(part) - 1.0).abs() > 1e-9 { Err(self.bad_sum(part)) } else { Ok(()) }
    }

    /// The error for a distribution that does not sum to 1.
    pub(crate) fn bad_sum(&self, part: Part) -> ModelError {
        let total = significant(self.total(part), 12);
        ModelError::new(part, format!("{} sums to {total}, not 1", self.part_label(part)))
    }

    /// Every row or table that must sum to 1. A row of transitions includes its `end`.
    pub(crate) fn distributions(&self) -> Vec<Part> {
        self.described().flat_map(|(table, it)| self.distributions_in(table, &it)).collect()
    }

    pub(super) fn distributions_in(
        &self,
        table: Table,
        parameter: &Parameter,
    ) -> impl Iterator<Item = Part> + use<> {
        let is_whole = parameter.shape.is_empty();
        let count = match table {
            _ if !self.normalized || !parameter.is_simplex() => 0,
            Table::End => 0,
            _ if is_whole => 1,
            _ => self.states.len(),
        };
        (0..count)
            .map(move |state| if is_whole { Part::Table(table) } else { Part::Row(table, state) })
    }

    /// The entries of one of [`Model::distributions`].
    pub(crate) fn members(&self, part: Part) -> Vec<Entry> {
        let entry = match part {
            // Any entry off the diagonal will do. A diagonal that is fixed at zero is in no
            // distribution.
            Part::Row(table, state) => table.at(state, usize::from(state == 0)),
            Part::Table(table) => table.at(0, 0),
            Part::Entry(entry) => entry,
        };
        self.distribution(entry).unwrap_or_default()
    }

    /// The sum of one of [`Model::distributions`].
    pub(crate) fn total(&self, part: Part) -> f64 {
        match part {
            Part::Table(table) => self.numbers(table).unwrap_or_default().iter().sum(),
            Part::Row(Table::Transitions, state) => {
                let end = self.end.as_ref().map_or(0.0, |end| end[state]);
                self.transitions.matrix().view(state).sum() + end
            }
            Part::Row(table, state) => self.view(table, state).sum(),
            Part::Entry(_) => 0.0,
        }
    }
}
