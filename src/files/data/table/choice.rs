//! Finds the columns of the observations when none are named, and the choices to offer if that is
//! ambiguous.

use super::columns::Columns;
use super::grouping;
use super::types::Type;
use crate::files::data::alphabet::listed;
use crate::files::data::sink::Sink;
use crate::files::data::{ColumnChoice, Failure};
use crate::files::{Error, Result};
use crate::model::{Column, Transform, counted, quoted};

/// A column of values in a table that this program wrote.
pub(super) struct WrittenColumn {
    pub index: usize,
    /// Whether its values are in the model's units already.
    pub is_transformed: bool,
}

impl Columns<'_> {
    /// The observations' columns, if the candidates among the `free` ones are exactly as many as
    /// needed. A free column is one that has no other role.
    pub fn choose(&self, free: &[usize], sink: &Sink) -> Result<Vec<usize>, Failure> {
        let candidates = self.candidates(free, sink);
        // A fit of scores has a state for each column, however many there are.
        let default = if sink.rules.is_scores() { candidates.len().max(1) } else { 1 };
        if candidates.len() == sink.width.unwrap_or(default) {
            return Ok(candidates);
        }
        Err(self.offer_choice(self.choice_error(&candidates, sink), free, sink))
    }

    /// `error`, with the columns that a user could choose from.
    pub fn offer_choice(&self, error: Error, free: &[usize], sink: &Sink) -> Failure {
        let (candidates, needed) = (self.candidates(free, sink), sink.width.unwrap_or(1));
        if candidates.len() < needed {
            return Failure::Error(error);
        }
        let those = |keep: &dyn Fn(usize) -> bool| {
            free.iter().filter(|&&at| keep(at)).map(|&at| self.candidate(at)).collect()
        };
        Failure::Columns(Box::new(ColumnChoice {
            error,
            needed,
            candidates: candidates.iter().map(|&at| self.candidate(at)).collect(),
            groups: those(&|at| grouping::may_group(self, at)),
            times: those(&|at| self.kind(at) == Type::Date || self.is_mostly_monotonic(at)),
            labels: those(&|at| grouping::repeats(self, at)),
        }))
    }

    /// The `free` columns that are most likely to be observations.
    pub fn candidates(&self, free: &[usize], sink: &Sink) -> Vec<usize> {
        let is_data =
            |&at: &usize| !self.is_index(at) && !self.is_named(at, &["date", "timestamp"]);
        let mut free: Vec<_> =
            free.iter().copied().filter(|at| free.len() == 1 || is_data(at)).collect();
        let times = self.time_columns(&free, None);
        let others = free.iter().filter(|at| !times.contains(at) && self.kind(**at) != Type::Empty);
        if others.count() >= sink.width.unwrap_or(1) {
            free.retain(|at| !times.contains(at));
        }
        let those = |keep: &dyn Fn(usize) -> bool| {
            free.iter().copied().filter(|&at| keep(at)).collect::<Vec<_>>()
        };
        let numbers = those(&|at| self.kind(at) == Type::Number);
        let any = those(&|at| !matches!(self.kind(at), Type::Date | Type::Empty));
        let is_declared = |at: usize| {
            let known = self.cells(at).filter(|cell| sink.symbols.find_value(cell).is_some());
            2 * known.count() > self.cells(at).count()
        };
        let best = match sink.numeric {
            _ if sink.is_mixed() => any.clone(),
            Some(true) if free.len() > 1 && !any.is_empty() => return numbers,
            Some(true) => Vec::new(),
            Some(false) if sink.fitting => any.clone(),
            Some(false) => those(&is_declared),
            None if numbers.iter().all(|&at| self.is_counter(at)) => any.clone(),
            None => numbers,
        };
        let undated = those(&|at| self.kind(at) != Type::Date);
        [best, any, undated].into_iter().find(|list| !list.is_empty()).unwrap_or(free)
    }

    /// The error for `candidates` that are too few or too many.
    fn choice_error(&self, candidates: &[usize], sink: &Sink) -> Error {
        let names = listed(candidates.iter().map(|&at| self.unique_name(at)));
        let what = if sink.numeric == Some(true) { "numbers" } else { "values" };
        let (needed, has_header) = (sink.width.unwrap_or(1), self.layout.header.is_some());
        let count = counted(needed, "column");
        let is_whole = |at| self.cells(at).all(|cell| cell.parse::<i64>().is_ok());
        let is_bare_pair = self.layout.separator == b',' && !has_header && self.names.len() == 2;
        match candidates {
            [] => Error::new(format!("no column holds {what}"))
                .mend(format!("name one of {} with --column", listed(self.names.iter()))),
            _ if candidates.len() < needed => {
                Error::new(format!("the model needs {count} of {what}, and there is only {names}"))
            }
            _ if !has_header && self.layout.rows.len() == 1 => {
                Error::new("it has one row, and a table has a row for each step")
                    .mend("add --input text to read along the row")
            }
            [_, _] if is_bare_pair && (0..2).all(is_whole) => {
                Error::new("each row may be one number with a decimal comma, or two numbers")
                    .mend("add --decimal comma for one, or choose --column 1 or --column 2")
            }
            [.., last] => {
                let last = quoted(&self.unique_name(*last));
                let or =
                    if has_header { "" } else { ", or add --split lines to read along the rows" };
                Error::new(format!("several columns could hold the data: {names}"))
                    .mend(format!("choose {count}, as in --column {last}{or}"))
            }
        }
    }

    /// The columns of scores: by the states' names if the header has them all, else as `chosen`.
    pub fn order_scores(&self, chosen: Vec<usize>, sink: &Sink) -> Result<Vec<usize>> {
        let states = &sink.states.names;
        if let Some(named) =
            self.named_after(states).filter(|it| it.iter().all(|at| chosen.contains(at)))
        {
            return Ok(named);
        }
        let is_misplaced = |&(state, &at): &(usize, &usize)| {
            let name = &self.names[at];
            name.parse::<usize>().is_err() && sink.states.find(name).is_some_and(|it| it != state)
        };
        let Some((_, &at)) = chosen.iter().enumerate().find(is_misplaced) else {
            return Ok(chosen);
        };
        let name = quoted(&self.names[at]);
        Err(Error::new(format!("the column {name} is named after a state, but not all are"))
            .mend(format!("name the columns {}", listed(states.iter()))))
    }

    /// The column of each of `names`, if there are some and the header has them all.
    pub fn named_after(&self, names: &[String]) -> Option<Vec<usize>> {
        self.layout.header.as_ref().filter(|_| !names.is_empty())?;
        names.iter().map(|name| self.has(name).then(|| self.find(name).ok())?).collect()
    }

    /// The column of times, in a table that this program wrote. Values too may be called `time`.
    pub fn written_time(&self, sink: &Sink) -> Option<usize> {
        let is_value =
            sink.wanted_columns().first().is_some_and(|it| it == "time") && !self.has("time_2");
        (self.layout.is_own_output() && self.names.get(2)? == "time" && !is_value).then_some(2)
    }

    /// The column of value number `at`, of `count`, in a table that this program wrote.
    pub fn written_column(&self, at: usize, count: usize, sink: &Sink) -> Option<WrittenColumn> {
        let first = self.written_time(sink).map_or(2, |time| time + 1);
        let find = |title: &str| (first..self.names.len()).find(|&at| self.names[at] == title);
        let name = sink.wanted_columns().get(at);
        let transform = sink.model_reading.transform.filter(|&it| it != Transform::None);
        let transformed = name.and_then(|name| find(&transform?.title(name)));
        let own = || {
            // A second column called `step` or `time` is written with a suffix.
            let name = name?;
            let renamed =
                || find(&format!("{name}_2")).filter(|_| self.names[..first].contains(name));
            find(name).or_else(renamed)
        };
        let generic = || find(&Column::unnamed(at, count)).or_else(|| find("symbol"));
        // Unnamed values come first, and a later column such as `state` may have the model's name.
        let unnamed = find(&Column::unnamed(at, count)).filter(|&found| found == first + at);
        let column = |is_transformed| move |index| WrittenColumn { index, is_transformed };
        (transformed.or(unnamed).map(column(true)))
            .or_else(|| own().map(column(false)))
            .or_else(|| generic().map(column(true)))
    }
}
