//! One column of an `independent` model: its distribution, and the parameters of each state.

use crate::math::{Matrix, normalize};
use crate::model::distribution::{
    Distribution, Instance, LARGEST_COUNT, Support, WeightedData, ZERO,
};
use crate::model::{Axis, ColumnKind, Constraint, Definition, ModelError, Names, quoted};

/// The number of trials behind a count of successes.
#[derive(Clone, Debug, PartialEq)]
pub enum Trials {
    /// A number that is the same at every step.
    Fixed(f64),
    /// The covariate of this name.
    Column(String),
}

/// One parameter of a column's distribution.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnParameter {
    /// A row for each state, with one number, or with one for each symbol.
    pub values: Matrix,
    /// Whether all states share one value, also in training.
    pub shared: bool,
}

/// The distribution of one column, in every state.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnModel {
    /// The column's name in the data, which may be that of a derived column.
    pub name: String,
    /// Its distribution.
    pub distribution: &'static dyn Distribution,
    /// The distribution's parameters in their order, and then the extra mass at 0 if there is one.
    pub parameters: Vec<ColumnParameter>,
    /// The symbols, if the distribution is over symbols.
    pub symbols: Option<Names>,
    /// The trials, if the distribution counts successes.
    pub trials: Option<Trials>,
}

impl ColumnModel {
    /// A column in which every state has the same valid, arbitrary parameters.
    pub fn new(
        name: impl Into<String>,
        distribution: &'static dyn Distribution,
        states: usize,
    ) -> Self {
        let arbitrary = |definition: &Definition| {
            let value = definition.constraint.link().invert(0.0);
            ColumnParameter { values: Matrix::filled(states, 1, value), shared: false }
        };
        let parameters = distribution.parameters().iter().map(arbitrary).collect();
        Self { name: name.into(), distribution, parameters, symbols: None, trials: None }
    }

    /// This column, with an extra mass at 0.
    pub fn with_zero(mut self) -> Self {
        if !self.has_zero() {
            let values = Matrix::filled(self.states(), 1, 0.1);
            self.parameters.push(ColumnParameter { values, shared: false });
        }
        self
    }

    /// This column, with these symbols, all equally likely.
    pub fn with_symbols(mut self, symbols: Names) -> Self {
        let (states, len) = (self.states(), symbols.len());
        self.parameters[0].values = Matrix::filled(states, len, 1.0 / len as f64);
        Self { symbols: Some(symbols), ..self }
    }

    /// This column, with these trials.
    pub fn with_trials(self, trials: Trials) -> Self {
        Self { trials: Some(trials), ..self }
    }

    /// Makes all states share the parameter with this key, at the first state's value.
    pub fn share(&mut self, key: &str) -> Result<(), ModelError> {
        let can_share = |it: &Definition| it.constraint != Constraint::Simplex;
        let Some(at) = self.definitions().position(|it| it.key == key && can_share(it)) else {
            let keys: Vec<_> =
                self.definitions().filter(|it| can_share(it)).map(|it| it.key).collect();
            let (name, distribution) = (quoted(&self.name), self.distribution.name());
            let choices = if keys.is_empty() { "none".into() } else { keys.join(", ") };
            return Err(ModelError::general(format!(
                "the column {name} has no parameter {} to share: {distribution} has {choices}",
                quoted(key)
            )));
        };
        let ColumnParameter { values, shared } = &mut self.parameters[at];
        *values = Matrix::filled(values.height(), 1, values[(0, 0)]);
        *shared = true;
        Ok(())
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.parameters.first().map_or(0, |parameter| parameter.values.height())
    }

    /// Whether it has an extra mass at 0.
    pub fn has_zero(&self) -> bool {
        self.parameters.len() > self.distribution.parameters().len()
    }

    /// The covariate that holds its trials, if one does.
    pub fn trials_column(&self) -> Option<&str> {
        if let Some(Trials::Column(name)) = &self.trials { Some(name) } else { None }
    }

    /// What each of `parameters` is.
    pub fn definitions(&self) -> impl Iterator<Item = &'static Definition> + use<> {
        self.distribution.parameters().iter().chain(self.has_zero().then_some(&ZERO))
    }

    /// The type of the data that it takes.
    pub fn kind(&self) -> ColumnKind {
        match (self.distribution.support(), &self.symbols) {
            (_, Some(symbols)) => ColumnKind::Symbols(symbols.clone()),
            (Support::YesNo, _) => ColumnKind::YesNo,
            _ => ColumnKind::Number,
        }
    }

    /// The distribution in one state, with every term at its centre. If the trials come from a
    /// column, it is the distribution of one trial. [`crate::model::Model::at`] fills in the trials
    /// of a step.
    pub fn instance(&self, state: usize) -> Instance {
        let (own, zero) = self.parameters.split_at(self.distribution.parameters().len());
        let trials = self.trials.as_ref().map(|trials| match trials {
            Trials::Fixed(trials) => *trials,
            Trials::Column(_) => 1.0,
        });
        let rows = own.iter().flat_map(|parameter| parameter.values.row(state));
        Instance {
            distribution: self.distribution,
            parameters: rows.copied().chain(trials).collect(),
            zero: zero.first().map_or(0.0, |zero| zero.values[(state, 0)]),
        }
    }

    /// Why `value` cannot be an observation of this column, if it cannot.
    pub fn objection(&self, value: f64) -> Option<String> {
        match (&self.trials, &self.symbols) {
            (Some(Trials::Fixed(trials)), _) if value > *trials => {
                Some(format!("is more successes than the {trials} trials: poisson allows it"))
            }
            (_, Some(symbols)) if value >= symbols.len() as f64 => {
                Some(format!("is not the index of one of the {} symbols", symbols.len()))
            }
            _ => self.distribution.objection(value, self.has_zero()),
        }
    }

    /// Sets a state's parameters roughly from `data`, to start a fit from. They stay clear of their
    /// limits, and the variance stays above `min_variance`. A shared one is set in every state.
    pub fn guess(&mut self, state: usize, data: &WeightedData, min_variance: f64) {
        let support = self.distribution.support();
        let zeros = data.mean(|value| f64::from(value == 0.0));
        let kept = |&value: &f64| if self.has_zero() && value == 0.0 { f64::NAN } else { value };
        let values: Vec<f64> = data.values.iter().map(kept).collect();
        let trials = match self.trials {
            Some(Trials::Fixed(trials)) => &vec![trials; values.len()],
            _ => data.trials,
        };
        let mut guess = self.distribution.guess(&WeightedData { values: &values, trials, ..*data });
        if support == Support::Symbols {
            // Training could never raise a probability of 0.
            let row = self.parameters[0].values.row_mut(state);
            let least = 0.01 / row.len() as f64;
            guess.resize(row.len(), 0.0);
            row.iter_mut().zip(guess).for_each(|(to, share)| *to = share + least);
            normalize(row);
            return;
        }
        if let Some((at, range)) = self.distribution.spread_limit(min_variance.sqrt(), &guess) {
            guess[at] = guess[at].max(*range.start()).min(*range.end());
        }
        guess.push(if support.is_discrete() { 0.5 * zeros } else { zeros });
        let definitions = self.definitions();
        for ((parameter, definition), value) in
            self.parameters.iter_mut().zip(definitions).zip(guess)
        {
            let margin = match definition.constraint {
                Constraint::UnitInterval => (1e-4, 1.0 - 1e-4),
                Constraint::Positive if support.is_discrete() => (1e-4, f64::MAX),
                _ => definition.limits,
            };
            let value =
                value.clamp(margin.0, margin.1).clamp(definition.limits.0, definition.limits.1);
            let states =
                if parameter.shared { 0..parameter.values.height() } else { state..state + 1 };
            if !value.is_nan() {
                parameter.values.flat_mut()[states].fill(value);
            }
        }
    }

    /// Checks that the parts suit the distribution.
    pub(super) fn check(&self) -> Result<(), ModelError> {
        let (support, own) = (self.distribution.support(), self.distribution.parameters().len());
        let is_count = |trials: f64| Support::Counts.contains(trials);
        let problem = match (&self.trials, &self.symbols) {
            _ if !(own..=own + 1).contains(&self.parameters.len()) => {
                "has the wrong number of parameters".into()
            }
            _ if self.has_zero() && !support.takes_zero() => {
                "takes no `zero`, which is for positive numbers and counts".into()
            }
            (None, _) if support == Support::Successes => {
                "needs `trials`: a whole number, or the name of a column".into()
            }
            (Some(_), _) if support != Support::Successes => "takes no `trials`".into(),
            (Some(Trials::Fixed(trials)), _) if !is_count(*trials) => {
                format!("needs a whole number of `trials` up to {LARGEST_COUNT:e}, not {trials}")
            }
            (_, None) if support == Support::Symbols => "needs `symbols`".into(),
            (_, Some(_)) if support != Support::Symbols => "takes no `symbols`".into(),
            (_, Some(_)) if self.parameters[0].shared => "cannot share its probabilities".into(),
            (_, Some(symbols)) => return Axis::Symbol.check(symbols).map_err(|(_, error)| error),
            _ => return Ok(()),
        };
        let (name, distribution) = (quoted(&self.name), self.distribution.name());
        Err(ModelError::general(format!("the {distribution} column {name} {problem}")))
    }
}
