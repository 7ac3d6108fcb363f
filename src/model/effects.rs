//! Effects of covariates on a model's parameters.
//!
//! A parameter's value at a step is link⁻¹(link(base) + Σ effect × (term − centre)).

use super::{
    Constraint, Definition, Entry, Link, Model, ModelError, Parameter, Sharing, Table, quoted,
};

const EFFECT: Definition = Definition::new("effects", "β", Constraint::Real, "");

/// A column of the data, perhaps a derived one, that has an effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    /// The term as it is written, such as `lag(x, 2)`.
    pub name: String,
    /// The value at which it has no effect.
    pub centre: f64,
}

/// The effect of one term on one parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// The table of the parameter that it acts on.
    pub base: Table,
    /// The term, as an index into [`Effects::terms`].
    pub term: usize,
    /// The change on the link's scale for each unit of the term, laid out like the parameter.
    pub slopes: Vec<f64>,
    /// Whether the slopes are one number, apart from those that [`Model::is_reference`] holds at 0.
    pub shared: bool,
}

impl Effect {
    /// The address of the slopes.
    pub fn table(&self) -> Table {
        self.base.effect(self.term)
    }
}

/// Every effect in a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    /// The terms, each once.
    pub terms: Vec<Covariate>,
    /// The effects, at most one for each parameter and term.
    pub list: Vec<Effect>,
}

impl Effects {
    /// Whether there are no effects.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The effects on one parameter.
    pub fn on(&self, base: Table) -> impl Iterator<Item = &Effect> + Clone {
        self.list.iter().filter(move |effect| effect.base == base)
    }

    /// Whether any effect acts on `base`.
    pub(crate) fn act_on(&self, base: Table) -> bool {
        self.on(base).next().is_some()
    }

    /// The effect whose slopes are `table`.
    pub fn get(&self, table: Table) -> Option<&Effect> {
        self.list.iter().find(|effect| effect.table() == table)
    }

    /// The effect whose slopes are `table`, to change.
    pub fn get_mut(&mut self, table: Table) -> Option<&mut Effect> {
        self.list.iter_mut().find(|effect| effect.table() == table)
    }

    /// The index of the term with this name, which is added if it is new.
    pub fn term(&mut self, name: &str) -> usize {
        self.terms.iter().position(|term| term.name == name).unwrap_or_else(|| {
            self.terms.push(Covariate { name: name.into(), centre: 0.0 });
            self.terms.len() - 1
        })
    }
}

impl Model {
    /// Gives `term` an effect of zero on `base`, unless it has one, and returns the slopes'
    /// address.
    pub fn add_effect(
        &mut self,
        base: Table,
        term: &str,
        shared: bool,
    ) -> Result<Table, ModelError> {
        self.admit_effect(base, term)?;
        let term = self.effects.term(term);
        if self.effects.get(base.effect(term)).is_none() {
            let slopes = vec![0.0; self.states.len() * self.width(base)];
            self.effects.list.push(Effect { base, term, slopes, shared });
        }
        Ok(base.effect(term))
    }

    /// Refuses an effect on a parameter that takes none, with the reason.
    fn admit_effect(&self, base: Table, term: &str) -> Result<(), ModelError> {
        if self.parameter(base).is_some_and(|parameter| parameter.takes_effects) {
            return Ok(());
        }
        let (key, term) = (self.key(base), quoted(term));
        let cause = match base {
            _ if self.transitions.durations().is_some() => {
                "covariates do not combine with durations"
            }
            Table::Start if self.stationary => "a stationary start follows the transitions",
            Table::Transitions | Table::TransitionRates | Table::End => {
                "effects on the moves do not combine with `end`"
            }
            _ => "that is not defined for this kind of model",
        };
        Err(ModelError::general(format!("{term} cannot have an effect on `{key}`: {cause}")))
    }

    /// Checks what the effects refer to. Their numbers are checked like any table's.
    pub(super) fn check_effects(&self) -> Result<(), ModelError> {
        let is_term = |name| self.terms().iter().any(|term| term.name == name);
        if let Some((_, name)) = self.emissions.trials().into_iter().find(|it| !is_term(it.1)) {
            let problem = format!("the trials {} are not among the model's terms", quoted(name));
            return Err(ModelError::general(problem));
        }
        for effect in &self.effects.list {
            let missing = || ModelError::general("an effect has no term");
            let term = self.effects.terms.get(effect.term).ok_or_else(missing)?;
            self.admit_effect(effect.base, &term.name)?;
            if !(EFFECT.range.0..=EFFECT.range.1).contains(&term.centre) {
                let problem =
                    format!("the centre of {} is past the limit of 1e140", quoted(&term.name));
                return Err(ModelError::general(problem));
            }
        }
        Ok(())
    }

    pub(super) fn effect_parameter(&self, table: Table) -> Option<Parameter> {
        let (effect, base) = (self.effects.get(table)?, self.parameter(table.base())?);
        let sharing = if effect.shared { Sharing::Scalar } else { Sharing::Separate };
        Some(Parameter { definition: EFFECT, sharing, takes_effects: false, ..base })
    }

    /// Whether `entry` is an effect on the reference category of its row: staying in the state, or
    /// else the first outcome that is possible. Training holds it at 0.
    pub fn is_reference(&self, entry: Entry) -> bool {
        let base = Entry { table: entry.table.base(), ..entry };
        entry.table.term().is_some() && self.reference(base) == Some(base)
    }

    /// The reference category of the simplex that holds `entry`. Log-odds are taken against it.
    pub fn reference(&self, entry: Entry) -> Option<Entry> {
        let (table, state) = (entry.table, entry.state);
        let parameter = self.parameter(table).filter(Parameter::is_simplex)?;
        let first_possible = |numbers: &[f64]| numbers.iter().position(|&chance| chance > 0.0);
        if parameter.shape.is_empty() {
            return Some(table.at(first_possible(self.numbers(table)?)?, 0));
        }
        let row = self.row(table, state);
        let can_stay = table == Table::Transitions && row[state] > 0.0;
        Some(table.at(state, if can_stay { state } else { first_possible(row)? }))
    }

    /// Whether `entry` is an effect that changes nothing, or that training holds at 0: one on a
    /// reference, or on a probability or rate of zero.
    pub fn is_idle_effect(&self, entry: Entry) -> bool {
        let base = Entry { table: entry.table.base(), ..entry };
        let stays_zero = |it: Parameter| it.definition.constraint.link() != Link::Identity;
        entry.table.term().is_some()
            && (self.is_reference(entry)
                || (self.get(base) == 0.0 && self.parameter(base.table).is_some_and(stays_zero)))
    }
}
