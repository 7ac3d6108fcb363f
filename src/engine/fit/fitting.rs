//! The inputs and settings of a fit.

use std::ops::RangeInclusive;

use super::{Criterion, Formula, FormulaTerm};
use crate::engine::train::Training;
use crate::model::{
    Column, ColumnKind, Covariance, DistributionChoice, DurationKind, Kind, Model, ModelError,
    Names, Reading, Section, Sequence, Sharing, Table, check_count, choices, distribution, limits,
    quoted,
};

choices! {
    /// The covariance structure of a Gaussian fit.
    Spread {
        /// Independent columns.
        Diagonal = "diagonal",
        /// A covariance matrix for each state.
        Full = "full",
        /// One covariance matrix for all states.
        Tied = "tied",
    }
}

choices! {
    /// How a fit sets the distribution of the first state.
    StartKind {
        /// The expected first states, with each state's share of all steps counted as one more
        /// sequence. Other data may then begin in any state.
        Smoothed = "smoothed",
        /// The maximum-likelihood estimate. From one sequence, it is certain of one state.
        Free = "free",
        /// The stationary distribution of the transitions.
        Stationary = "stationary",
    }
}

/// The data to fit a model to.
#[derive(Clone, Debug, Default)]
pub struct TrainingData<'a> {
    /// The sequences. The first gives the types of the columns, and the names of any symbols.
    pub sequences: &'a [Sequence],
    /// The names that the sequences' labels index. If there are labels, these are the model's
    /// states.
    pub states: Option<Names>,
    /// The names of the columns.
    pub columns: Vec<String>,
    /// The distribution that was named with each column, such as `gamma` in `step:gamma`.
    pub suffixes: Vec<Option<String>>,
    /// The levels of each text column that is a term.
    pub levels: Vec<(String, Names)>,
    /// How the data was read, for the model to keep.
    pub reading: Reading,
    /// Whether the symbols are words, so that other data will have new ones.
    pub tagged: bool,
}

impl TrainingData<'_> {
    /// The number of columns. Symbols make one.
    pub(super) fn width(&self) -> usize {
        self.sequences.first().map_or(1, |first| first.values.width())
    }

    /// The symbols, if the data is a single column of them.
    pub(super) fn symbols(&self) -> Option<&Names> {
        self.sequences.first()?.symbols()
    }

    pub(super) fn kind(&self, column: usize) -> &ColumnKind {
        self.sequences.first().map_or(&ColumnKind::Number, |first| first.kind(column))
    }

    /// The name by which a model, a term or a formula refers to a column.
    pub(super) fn column_key(&self, column: usize) -> String {
        let known = self.reading.columns.get(column).or(self.columns.get(column)).cloned();
        known.unwrap_or_else(|| Column::unnamed(column, self.width()))
    }

    /// A column as messages name it.
    pub(super) fn column_name(&self, column: usize) -> String {
        let name = self.columns.get(column).map(|name| quoted(name));
        format!("column {}", name.unwrap_or_else(|| (column + 1).to_string()))
    }
}

/// What kind of model to fit, and how. Whatever is `None` is chosen to suit the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitting {
    /// The numbers of states to try.
    pub states: Option<RangeInclusive<usize>>,
    /// The criterion for choosing among them.
    pub choose: Criterion,
    /// The kind of emissions.
    pub emissions: Option<Kind>,
    /// The distribution of every column that has none of its own, such as `gamma` or `auto`.
    pub distribution: Option<String>,
    /// Distributions by column name, such as `poisson+zero` or `binomial(shots)`. They override
    /// [`TrainingData::suffixes`].
    pub distributions: Vec<(String, String)>,
    /// The parameters that all states share, as `COLUMN.PARAMETER`, or `PARAMETER` for every
    /// column.
    pub shared: Vec<String>,
    /// The covariance structure.
    pub covariance: Option<Spread>,
    /// The number of normal components in each state of a mixture.
    pub components: Option<usize>,
    /// The effects of covariates.
    pub formulas: Vec<Formula>,
    /// Each column is regressed on this many of its own lags, or with a full covariance matrix on
    /// those of every column.
    pub lags: usize,
    /// Whether the chain runs in continuous time, which the sequences' times measure.
    pub continuous: bool,
    /// How the start is set.
    pub start: StartKind,
    /// The distribution of durations, for a semi-Markov model.
    pub durations: Option<DurationKind>,
    /// The number of fresh starts for each number of states.
    pub restarts: Option<usize>,
    /// The seed of the starts.
    pub seed: u64,
    /// See [`Training::pseudocount`]. By default it is 0, except that counts from labels are
    /// smoothed.
    pub pseudocount: Option<f64>,
    /// The most updates in each run.
    pub iterations: usize,
    /// See [`Training::tolerance`].
    pub tolerance: f64,
}

impl Default for Fitting {
    fn default() -> Self {
        let Training { iterations, tolerance, .. } = Training::default();
        Self {
            states: None,
            choose: Criterion::Bic,
            emissions: None,
            distribution: None,
            distributions: Vec::new(),
            shared: Vec::new(),
            covariance: None,
            components: None,
            formulas: Vec::new(),
            lags: 0,
            continuous: false,
            start: StartKind::Smoothed,
            durations: None,
            restarts: None,
            seed: 0,
            pseudocount: None,
            iterations,
            tolerance,
        }
    }
}

impl Fitting {
    /// The terms that the data must be read with. Lags of the fitted columns need no reading.
    pub fn terms(&self) -> Vec<String> {
        self.terms_of(|_| true)
    }

    /// The terms that act on the start or the transitions, and so may not be missing.
    pub fn move_terms(&self) -> Vec<String> {
        self.terms_of(Formula::is_of_chain)
    }

    fn terms_of(&self, is_wanted: impl Fn(&Formula) -> bool) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for term in self.formulas.iter().filter(|it| is_wanted(it)).flat_map(|it| &it.terms) {
            if !names.contains(&term.name) {
                names.push(term.name.clone());
            }
        }
        names
    }

    /// The settings to fit a model with the structure of `model`, whose columns are called
    /// `columns`. The settings of the search stay those of `self`.
    pub fn like(&self, model: &Model, columns: &[String]) -> Self {
        let name = |at: usize| columns.get(at).cloned().unwrap_or_else(|| model.data_column(at));
        let target = |table: Table| match (table.section(), table.column()) {
            (Section::Emissions, Some(at)) => format!("{}.{}", name(at), table.key()),
            (Section::Emissions, None) => "means".into(),
            _ => table.key().into(),
        };
        let formulas = model.effects.list.iter().map(|effect| {
            let name = model.terms()[effect.term].name.clone();
            Formula {
                target: target(effect.base),
                terms: vec![FormulaTerm { name, shared: effect.shared }],
            }
        });
        let shared = model.described().filter(|(table, parameter)| {
            table.term().is_none()
                && table.column().is_some()
                && parameter.sharing == Sharing::Scalar
        });
        let mut shared: Vec<String> = shared.map(|(table, _)| target(table)).collect();
        let normals = model.normals();
        let covariance = normals.map(|it| match (it.covariance, it.tied) {
            (Covariance::Diagonal, _) => Spread::Diagonal,
            (_, true) => Spread::Tied,
            (_, false) => Spread::Full,
        });
        if covariance == Some(Spread::Diagonal) && normals.is_some_and(|it| it.tied) {
            shared.push("sd".into());
        }
        let choices =
            model.emissions.column_models().iter().map(DistributionChoice::of).enumerate();
        Self {
            states: Some(model.states.len()..=model.states.len()),
            emissions: Some(model.emissions.kind()),
            distribution: None,
            distributions: choices.map(|(at, choice)| (name(at), choice.to_string())).collect(),
            shared,
            covariance: covariance.filter(|&it| it != Spread::Diagonal),
            components: normals.map(|normals| normals.per_state()),
            formulas: formulas.collect(),
            lags: 0,
            continuous: model.transitions.rates().is_some(),
            start: match self.start {
                _ if model.stationary => StartKind::Stationary,
                StartKind::Stationary => StartKind::Smoothed,
                other => other,
            },
            durations: model.transitions.durations().map(|durations| durations.kind()),
            ..self.clone()
        }
    }

    /// The key of a feature of `model` that no fit has, and that changes what its ln P measures.
    pub fn lacks(model: &Model) -> Option<&'static str> {
        let features = [
            ("normalized = false", !model.normalized),
            ("end", model.end.is_some()),
            ("exact", model.has_exact_states()),
            ("priors", model.parameter(Table::Priors).is_some()),
        ];
        features.into_iter().find_map(|(key, is_present)| is_present.then_some(key))
    }

    /// Whether the data is outside scores, with a column for each state.
    pub(super) fn is_scored(&self) -> bool {
        self.emissions == Some(Kind::Scores)
    }

    /// The number of normal components in each state.
    pub(super) fn component_count(&self) -> usize {
        self.components.unwrap_or(if self.emissions == Some(Kind::Mixture) { 2 } else { 1 })
    }

    /// Whether every column must be normal.
    pub(super) fn is_gaussian(&self) -> bool {
        matches!(self.emissions, Some(Kind::Gaussian | Kind::Mixture))
            || self.covariance.is_some()
            || self.component_count() > 1
    }

    /// The name of the distribution of every column that has none of its own, if one was asked for.
    pub(super) fn common_distribution(&self) -> Option<&str> {
        let of_kind = self.emissions.map(Kind::name).filter(|it| distribution::find(it).is_some());
        self.distribution.as_deref().or(of_kind).or(self.is_gaussian().then_some("normal"))
    }

    pub(super) fn has_full_covariance(&self) -> bool {
        matches!(self.covariance, Some(Spread::Full | Spread::Tied))
    }
}

/// A number of states, `3`, or a range with both of its ends, `2..4`.
pub fn parse_states(text: &str) -> Result<RangeInclusive<usize>, ModelError> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let count = |text: &str| text.trim().parse::<usize>().ok();
    let Some((low, high)) = count(low).zip(count(high.strip_prefix('=').unwrap_or(high))) else {
        let problem = format!("{} is not a number of states, such as 3 or 2..4", quoted(text));
        return Err(ModelError::general(problem));
    };
    check_states(&(low..=high)).map(|()| low..=high)
}

pub(super) fn check_states(states: &RangeInclusive<usize>) -> Result<(), ModelError> {
    const MOST_CANDIDATES: usize = 64;
    let (low, high) = (*states.start(), *states.end());
    [low, high].into_iter().try_for_each(|count| check_count(count, "state", limits::STATES))?;
    require(low <= high, || format!("{low}..{high} runs backwards: write {high}..{low}"))?;
    check_count(high - low + 1, "candidate", MOST_CANDIDATES)
}

pub(super) fn require<T: Into<String>>(
    holds: bool,
    problem: impl FnOnce() -> T,
) -> Result<(), ModelError> {
    if holds { Ok(()) } else { Err(ModelError::general(problem())) }
}
