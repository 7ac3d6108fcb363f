//! The sufficient statistic in the numerator of an update, derived from the parameter's
//! description.

use crate::model::{Constraint, Dimension, Entry, Model, Role, Section, Table};

/// The expected sufficient statistic of one table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Statistic {
    Starts,
    Transitions,
    Stops,
    /// The steps that emit a given symbol.
    Symbols,
    /// The steps that one component of a mixture emits.
    Components,
    /// The sum of the observations.
    Values,
    /// Squared deviations from the new mean.
    Squares,
    /// Products of two columns' deviations.
    Products,
    /// The number of stays of a given length.
    Stays,
    /// The number of steps in stays, other than each stay's first.
    ExtraSteps,
}

impl Statistic {
    pub fn of(model: &Model, table: Table) -> Option<Self> {
        let parameter = model.parameter(table)?;
        let (constraint, role) = (parameter.definition.constraint, parameter.definition.role);
        Some(match (table.section(), constraint) {
            _ if table == Table::Start => Self::Starts,
            _ if table == Table::End => Self::Stops,
            (Section::Chain, _) => Self::Transitions,
            (Section::Durations, Constraint::Simplex) => Self::Stays,
            (Section::Durations, _) => Self::ExtraSteps,
            (_, Constraint::Simplex)
                if matches!(parameter.shape[..], [Dimension::Components(_)]) =>
            {
                Self::Components
            }
            (_, Constraint::Simplex) => Self::Symbols,
            (_, Constraint::Covariance) => Self::Products,
            _ if role == Role::Spread => Self::Squares,
            _ => Self::Values,
        })
    }

    pub fn is_deviation(self) -> bool {
        matches!(self, Self::Squares | Self::Products)
    }

    /// The first of the model's tables that has this statistic.
    pub fn table(self, model: &Model) -> Option<Table> {
        model
            .tables()
            .into_iter()
            .find(|&table| table.term().is_none() && Self::of(model, table) == Some(self))
    }
}

/// The numerator and the denominator of an entry's update, as formulas and in words.
pub(super) struct RatioLabels {
    pub numerator: String,
    pub denominator: String,
    pub numerator_words: String,
    pub denominator_words: String,
}

impl RatioLabels {
    pub fn new(model: &Model, entry: Entry, statistic: Statistic) -> Self {
        let (name, table) = (&model.states[entry.state], entry.table);
        let column = model.column_label(table, entry.column);
        let parameter = model.parameter(table);
        let is_tied = parameter.as_ref().is_some_and(|it| it.sharing.period().is_some());
        let (inside, place) = match parameter.as_ref().map(|it| &it.shape[..]) {
            _ if is_tied => ("any".into(), "all states, which share it".into()),
            // Each component of a mixture counts only the steps that it emits.
            Some(&[Dimension::Components(components @ 2..), _, ..]) => {
                let own = entry.column / (model.width(table) / components) + 1;
                (format!("{name}, #{own}"), format!("{name} that draw from #{own}"))
            }
            _ => (name.clone(), name.clone()),
        };
        let gamma = format!("γₜ({inside})");
        let weighted =
            |by: &str, numerator_words: &str| (format!("{gamma}{by}"), numerator_words.to_owned());
        let (numerator, numerator_words) = match statistic {
            Statistic::Starts => (format!("γ₁({name})"), format!("starts in {name}")),
            Statistic::Transitions => {
                (format!("ξₜ({name} → {column})"), format!("moves to {column}"))
            }
            Statistic::Stops => weighted(" · [t = T]", "stops"),
            Statistic::Symbols => {
                weighted(&format!(" · [oₜ = {column}]"), &format!("emissions of {column}"))
            }
            Statistic::Components => {
                (format!("γₜ({name}, {column})"), format!("draws from {column}"))
            }
            Statistic::Values => weighted(" · oₜ", "as the sum of the values"),
            Statistic::Squares => weighted(" · [oₜ − new mean]²", "as the sum of squares"),
            Statistic::Products => weighted(" · deviations", "as the sum of products"),
            Statistic::ExtraSteps => ("extra steps".into(), "steps past a stay's first".into()),
            Statistic::Stays => (format!("stays of {column}"), format!("stays of length {column}")),
        };
        let (denominator, denominator_words) = match statistic {
            Statistic::Starts => ("sequences".into(), "starts in all".into()),
            Statistic::Transitions if model.transitions.durations().is_some() => {
                ("ended stays".into(), format!("moves out of {name}"))
            }
            Statistic::Transitions => (format!("Σₜ {gamma}"), format!("moves from {name}")),
            Statistic::Stays | Statistic::ExtraSteps => {
                ("stays".into(), format!("stays in {name}"))
            }
            _ => (format!("Σₜ {gamma}"), format!("steps in {place}")),
        };
        Self { numerator, denominator, numerator_words, denominator_words }
    }
}
