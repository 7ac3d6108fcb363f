//! Adding, renaming and removing states and symbols.

use super::numbers::tidy;
use crate::model::{
    Codes, Constraint, Dimension, Model, ModelError, Names, Parameter, Role, Section, Sequence,
    Sharing, Table, Transitions, Values, choices,
};

/// The probability that a new state or symbol takes from each row.
const NEW_SHARE: f64 = 0.1;

choices! {
    /// One of a model's two lists of names.
    Axis {
        /// The hidden states.
        State = "state",
        /// The symbols that the states emit.
        Symbol = "symbol",
    }
}

/// A state or symbol that has been removed, for renumbering whatever refers to the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Removal {
    /// Which list it was in.
    pub axis: Axis,
    /// Its index before the removal.
    pub index: usize,
}

impl Removal {
    /// The new index of the name that was at `index`, unless it is the one removed.
    pub fn follow(self, index: usize) -> Option<usize> {
        (index != self.index).then(|| index - usize::from(index > self.index))
    }

    /// Renumbers a sequence. A removed symbol becomes a gap, and a removed state an unknown label.
    /// The sequence's symbol names are dropped, so that its codes index the model's remaining
    /// symbols.
    pub fn apply(self, sequence: &mut Sequence) {
        if self.axis == Axis::Symbol {
            sequence.kinds = Default::default();
        }
        let codes: &mut Codes = match (self.axis, &mut sequence.values, &mut sequence.labels) {
            (Axis::Symbol, Values::Symbols(codes), _) | (Axis::State, _, Some(codes)) => codes,
            _ => return,
        };
        for step in 0..codes.len() {
            codes.set(step, codes.get(step).and_then(|code| self.follow(code)));
        }
    }
}

impl Model {
    /// The states, or the symbols if there are any.
    pub fn names(&self, axis: Axis) -> Option<&Names> {
        match axis {
            Axis::State => Some(&self.states),
            Axis::Symbol => self.symbols(),
        }
    }

    fn names_to_edit(&self, axis: Axis) -> Result<Vec<String>, ModelError> {
        let none = || format!("a {} model has no symbols", self.emissions.kind());
        self.names(axis).map(|names| names.to_vec()).ok_or_else(|| ModelError::general(none()))
    }

    /// Gives a state or a symbol another name.
    pub fn rename(&mut self, axis: Axis, index: usize, name: &str) -> Result<(), ModelError> {
        let mut names = self.names_to_edit(axis)?;
        names[index] = name.into();
        axis.check(&names).map_err(|(_, error)| error)?;
        let (names, unknown) = (Names::new(names), self.emissions.unknown_symbol());
        match axis {
            Axis::State => self.states = names,
            Axis::Symbol => self.emissions.set_symbols(names, unknown),
        }
        Ok(())
    }

    /// Adds a state or a symbol after the others, which keep their indices. It takes a small share
    /// of each row, since training could never raise a zero.
    pub fn add_name(&mut self, axis: Axis, name: &str) -> Result<(), ModelError> {
        let new = self.names_to_edit(axis)?.len();
        self.edit(|model| {
            model.select(axis, &(0..new).chain([new - 1]).collect::<Vec<_>>())?;
            model.rename(axis, new, name)?;
            if let (Axis::State, Transitions::Continuous(rates)) = (axis, &mut model.transitions) {
                rates.connect(new, NEW_SHARE);
            } else {
                let of_symbols = model.emission_matrix().filter(|_| axis == Axis::Symbol);
                let table = of_symbols.unwrap_or(Table::Transitions);
                for state in 0..model.states.len() {
                    model.set_unchecked(table.at(state, new), NEW_SHARE, &[])?;
                }
            }
            if axis == Axis::State {
                model.set_unchecked(Table::Start.at(new, 0), NEW_SHARE, &[])?;
                model.perturb_copy(new)?;
            }
            Ok(())
        })
    }

    /// Makes a state that is a copy of another differ from it, so that training can separate them.
    fn perturb_copy(&mut self, state: usize) -> Result<(), ModelError> {
        for (table, parameter) in self.described().collect::<Vec<_>>() {
            let (width, is_emission) = (self.width(table), table.section() == Section::Emissions);
            let has_symbols =
                matches!(parameter.shape[..], [Dimension::Symbols | Dimension::Levels(_)]);
            if parameter.is_simplex() && (has_symbols || table == Table::Transitions) {
                // Column 0 is off the diagonal, as the new state is never the first.
                let entries = self.distribution(table.at(state, 0)).unwrap_or_default();
                self.row_mut(table, state).fill(0.0);
                entries
                    .iter()
                    .for_each(|entry| self.row_mut(entry.table, state)[entry.column] = 0.0);
                self.rescale_entries(&entries, 1.0);
                if has_symbols {
                    self.set_unchecked(
                        table.at(state, state % width),
                        tidy(0.5 + 0.5 / width as f64),
                        &[],
                    )?;
                }
            } else if is_emission
                && parameter.definition.role == Role::Location
                && parameter.sharing == Sharing::Separate
            {
                for entry in (0..width).map(|column| table.at(state, column)) {
                    let value = self.get(entry);
                    self.row_mut(table, state)[entry.column] =
                        tidy(match parameter.definition.constraint {
                            Constraint::Positive => 1.5 * value + 1.0,
                            Constraint::UnitInterval => {
                                if value > 0.5 {
                                    value - 0.3
                                } else {
                                    value + 0.3
                                }
                            }
                            _ => value + 2.0 * self.natural_size(entry).unwrap_or(1.0),
                        });
                }
            }
        }
        Ok(())
    }

    /// Removes a state or a symbol. Each row is rescaled to sum to 1 again.
    pub fn remove(&mut self, axis: Axis, index: usize) -> Result<Removal, ModelError> {
        let kept: Vec<usize> =
            (0..self.names_to_edit(axis)?.len()).filter(|&at| at != index).collect();
        if kept.is_empty() {
            return Err(ModelError::general(format!("the only {axis} cannot be removed")));
        }
        self.edit(|model| {
            model.select(axis, &kept)?;
            for part in model.distributions() {
                model.rescale_entries(&model.members(part), 1.0);
            }
            Ok(())
        })?;
        Ok(Removal { axis, index })
    }

    /// Keeps the states or symbols at `sources`, in that order. Nothing is rebalanced.
    pub(crate) fn select(&mut self, axis: Axis, sources: &[usize]) -> Result<(), ModelError> {
        let chosen = |names: &Names| Names::new(sources.iter().map(|&at| &names[at]));
        let along = if axis == Axis::State { Dimension::States } else { Dimension::Symbols };
        if axis == Axis::State {
            self.emissions.check_sizes(sources.len())?;
        }
        let states = self.states.len();
        for (table, Parameter { shape, .. }) in self.described().collect::<Vec<_>>() {
            let kept = |is_chosen: bool, len| {
                if is_chosen { sources.to_vec() } else { (0..len).collect() }
            };
            let (rows, columns) = (
                kept(axis == Axis::State, states),
                kept(shape == [along.clone()], self.width(table)),
            );
            let rows = rows.iter().map(|&state| self.view(table, state));
            let new = rows.flat_map(|row| columns.iter().map(move |&at| *row.get(at))).collect();
            if let Some(storage) = self.storage_mut(table) {
                storage.replace(columns.len(), new);
            }
        }
        match (axis, self.symbols().cloned()) {
            (Axis::Symbol, Some(symbols)) => {
                let unknown = self.emissions.unknown_symbol();
                let unknown = sources.iter().position(|&at| Some(at) == unknown);
                self.emissions.set_symbols(chosen(&symbols), unknown);
            }
            _ => {
                self.states = chosen(&self.states);
                self.transitions.select(sources);
            }
        }
        Ok(())
    }
}
