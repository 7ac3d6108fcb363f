//! The names of the numbers to freeze, and how many parameters they leave free.

use super::{Entry, Frozen, Model, ModelError, Parameter, Part, Table, nearest, quoted};

/// The numbers that `target` names: a table such as `transitions` or `means`, or a whole section
/// such as `emissions`, then perhaps `.STATE`, then perhaps `.COLUMN`. Names may hold dots too.
pub fn frozen_parts(model: &Model, target: &str) -> Result<Vec<Part>, ModelError> {
    let refuse =
        |cause: String| ModelError::general(format!("cannot freeze {}: {cause}", quoted(target)));
    let tables = model.tables();
    let spellings = |table| model.table_names(table).into_iter();
    let mut table_names: Vec<String> = tables.iter().flat_map(|&table| spellings(table)).collect();
    // `emissions.means` names a table, not the state "means", so longer names are tried first.
    table_names.sort_by_key(|head| std::cmp::Reverse(head.len()));
    let Some((head, rest)) = table_names.iter().find_map(|head| Some((head, after(target, head)?)))
    else {
        let mut known: Vec<String> = tables.iter().filter_map(|&it| spellings(it).next()).collect();
        known.dedup();
        let hint = hint(target.split('.').next().unwrap_or(target), &table_names);
        return Err(refuse(format!("this model has {}{hint}", known.join(", "))));
    };
    let tables: Vec<Table> =
        tables.into_iter().filter(|&table| spellings(table).any(|name| name == *head)).collect();
    let Some(rest) = rest else { return Ok(tables.into_iter().map(Part::Table).collect()) };

    let mut cause = format!("there is no state {}{}", quoted(rest), hint(rest, &model.states));
    let mut matches: Vec<Vec<Part>> = Vec::new();
    for (state, name) in model.states.iter().enumerate() {
        match after(rest, name) {
            Some(None) => matches.push(tables.iter().map(|&it| Part::Row(it, state)).collect()),
            Some(Some(label)) => {
                let row =
                    |&table: &Table| (0..model.width(table)).map(move |at| table.at(state, at));
                let entries = || tables.iter().flat_map(row);
                let labels: Vec<String> =
                    entries().map(|entry| model.column_label(entry.table, entry.column)).collect();
                let named = entries().zip(&labels).filter(|(_, name)| *name == label);
                matches.push(named.map(|(entry, _)| Part::Entry(entry)).collect());
                let (name, hint) = (quoted(name), hint(label, &labels));
                cause = format!("the row of {name} has no column {}{hint}", quoted(label));
            }
            None => {}
        }
    }
    matches.retain(|parts| !parts.is_empty());
    match <[_; 1]>::try_from(matches) {
        Ok([parts]) => Ok(parts),
        Err(none) if none.is_empty() => Err(refuse(cause)),
        Err(_) => Err(refuse("the dots in the names make it ambiguous; rename a state".into())),
    }
}

/// `Some(None)` if `text` is `head`, and `Some(Some(rest))` if it is `head.rest`.
fn after<'a>(text: &'a str, head: &str) -> Option<Option<&'a str>> {
    match text.strip_prefix(head)? {
        "" => Some(None),
        rest => rest.strip_prefix('.').map(Some),
    }
}

fn hint(typed: &str, names: &[impl AsRef<str>]) -> String {
    let near = nearest(typed, names.iter().map(AsRef::as_ref));
    near.map_or_else(String::new, |name| format!("; did you mean {}?", quoted(name)))
}

impl Frozen {
    /// The name of each part, as [`frozen_parts`] reads it.
    pub fn names(&self, model: &Model) -> Vec<String> {
        let name = |&part: &Part| {
            let key = model.key(part.table());
            match part {
                Part::Table(_) => key,
                Part::Entry(entry) if model.width(entry.table) > 1 => {
                    let column = model.column_label(entry.table, entry.column);
                    format!("{key}.{}.{column}", model.states[entry.state])
                }
                Part::Row(_, state) | Part::Entry(Entry { state, .. }) => {
                    format!("{key}.{}", model.states[state])
                }
            }
        };
        self.0.iter().map(name).collect()
    }

    /// The same parts of `old`, found by name in `new`. Parts that `new` lacks are dropped.
    pub fn carried(&self, old: &Model, new: &Model) -> Self {
        let parts = |name: String| frozen_parts(new, &name).unwrap_or_default();
        Self(self.names(old).into_iter().flat_map(parts).collect())
    }
}

impl Model {
    /// [`Model::parameters`], less those that are `frozen` and so not estimated.
    pub fn free_parameters(&self, frozen: &Frozen) -> usize {
        let estimated = self.described().filter(|(table, parameter)| {
            !frozen.0.is_empty() && self.is_estimated(*table, parameter)
        });
        let held = estimated.map(|(table, parameter)| self.frozen_in(table, &parameter, frozen));
        self.parameters().saturating_sub(held.sum())
    }

    /// The number of parameters of `table` that `frozen` holds.
    fn frozen_in(&self, table: Table, parameter: &Parameter, frozen: &Frozen) -> usize {
        if parameter.is_simplex() {
            // The last member of a distribution follows from the others.
            let held = |part| {
                let members = self.members(part);
                let count = members.iter().filter(|&&entry| frozen.contains(entry)).count();
                count.min(members.len().saturating_sub(1))
            };
            return self.distributions_in(table, parameter).map(held).sum();
        }
        let is_parameter = |&entry: &Entry| {
            let is_diagonal = parameter.zero_diagonal.is_some() && entry.state == entry.column;
            !is_diagonal && !self.is_reference(entry)
        };
        let distinct = parameter.sharing.period().unwrap_or(usize::MAX);
        let entries = Vec::from_iter(self.entries(table).filter(is_parameter).take(distinct));
        let is_held = |&entry: &Entry| self.copies(entry).into_iter().any(|it| frozen.contains(it));
        // One frozen covariance holds its whole matrix.
        let side = parameter.covariance_side().unwrap_or(1);
        let groups = entries.chunks(side * side).filter(|group| group.iter().any(is_held));
        groups.count() * side * (side + 1) / 2
    }
}
