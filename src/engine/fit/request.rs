//! What to fit and to what, checked once.

use std::ops::RangeInclusive;

use nalgebra::DMatrix;

use super::scale::Scale;
use crate::engine::train::{Training, column, min_variances};
use crate::math::{Matrix, OutOfMemory};
use crate::model::{
    Categorical, Covariance, DurationKind, Emissions, Gaussian, Kind, Mixture, Model, ModelError,
    Names, Poisson, Reading, Rules, Scores, Sequence, Values, check_count, choices, counted,
    limits, quoted,
};

choices! {
    /// What the normals of a fitted model may look like.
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
    /// The sequences.
    pub sequences: &'a [Sequence],
    /// What their symbols index, unless they hold numbers.
    pub symbols: Option<Names>,
    /// What their labels index. If there are labels, they are the model's states.
    pub states: Option<Names>,
    /// The names of the columns, for messages.
    pub columns: Vec<String>,
    /// How the data was read, for the model to keep.
    pub reading: Reading,
    /// Whether the symbols are words, so that other data will have new ones.
    pub tagged: bool,
}

/// What kind of model to fit, and how. Whatever is `None` is chosen to suit the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitting {
    /// The numbers of states to try.
    pub states: Option<RangeInclusive<usize>>,
    /// The family of emissions.
    pub emissions: Option<Kind>,
    /// The shape of the normals.
    pub covariance: Option<Spread>,
    /// The normals in each state of a mixture.
    pub components: Option<usize>,
    /// How the start is set.
    pub start: StartKind,
    /// The law of the stays, for a semi-Markov model.
    pub durations: Option<DurationKind>,
    /// The fresh starts for each number of states.
    pub restarts: Option<usize>,
    /// The seed of the starts.
    pub seed: u64,
    /// See [`Training`]. Left out, it is 0, but counts from labels are smoothed.
    pub pseudocount: Option<f64>,
    /// See [`Training`]. It holds for each run.
    pub iterations: usize,
    /// See [`Training`].
    pub tolerance: f64,
}

impl Default for Fitting {
    fn default() -> Self {
        let Training { iterations, tolerance, .. } = Training::default();
        Self {
            states: None,
            emissions: None,
            covariance: None,
            components: None,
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

fn check_states(states: &RangeInclusive<usize>) -> Result<(), ModelError> {
    const MOST_CANDIDATES: usize = 64;
    let (low, high) = (*states.start(), *states.end());
    [low, high].into_iter().try_for_each(|count| check_count(count, "state", limits::STATES))?;
    require(low <= high, || format!("{low}..{high} runs backwards: write {high}..{low}"))?;
    check_count(high - low + 1, "candidate", MOST_CANDIDATES)
}

fn require<T: Into<String>>(holds: bool, problem: impl FnOnce() -> T) -> Result<(), ModelError> {
    if holds { Ok(()) } else { Err(ModelError::general(problem())) }
}

/// A fit that makes sense, with every choice made.
pub(super) struct Request<'a> {
    pub input: &'a TrainingData<'a>,
    pub fitting: &'a Fitting,
    pub training: Training,
    pub states: RangeInclusive<usize>,
    pub kind: Kind,
    pub steps: usize,
    /// The scale of each column of numbers.
    pub scales: Vec<Scale>,
    pub components: usize,
}

impl<'a> Request<'a> {
    pub fn new(input: &'a TrainingData, fitting: &'a Fitting) -> Result<Self, ModelError> {
        let (data, &Fitting { iterations, tolerance, .. }) = (input.sequences, fitting);
        let pseudocount = fitting.pseudocount.unwrap_or(0.0);
        let training = Training { iterations, tolerance, pseudocount, ..Training::default() };
        training.check()?;
        check_count(fitting.restarts.unwrap_or(1), "restart", Training::MOST_RESTARTS)?;
        let seen = |it: &Sequence| (0..it.len()).any(|step| !it.values.is_gap(step));
        require(data.iter().any(seen), || "there is nothing to fit: every value is missing")?;

        let kind = choose_kind(input, fitting)?;
        let components = fitting.components.unwrap_or(if kind == Kind::Mixture { 2 } else { 1 });
        check_count(components, "component", limits::COMPONENTS)?;
        let width = match &data[0].values {
            Values::Numbers(rows) => rows.width(),
            Values::Symbols(_) => 0,
        };
        let steps = data.iter().map(Sequence::len).sum();
        let states = choose_states(input, fitting, (kind == Kind::Scores).then_some(width))?;
        let normals = states.end() * components;
        require(normals <= steps || input.states.is_some(), || {
            let noun = if components > 1 { "mixture component" } else { "state" };
            format!(
                "{} cannot bear {}: ask for fewer",
                counted(steps, "step"),
                counted(normals, noun)
            )
        })?;
        let scale = |at| {
            let empty = || format!("{} has no values: leave it out", column_name(input, at));
            Scale::of(column(data, at), steps).ok_or_else(|| ModelError::general(empty()))
        };
        let scales = (0..width).map(scale).collect::<Result<_, _>>()?;
        let request = Self { input, fitting, training, states, kind, steps, scales, components };
        request.check_columns().map(|()| request)
    }

    pub fn column_name(&self, column: usize) -> String {
        column_name(self.input, column)
    }

    fn is_full(&self) -> bool {
        matches!(self.fitting.covariance, Some(Spread::Full | Spread::Tied))
    }

    fn check_columns(&self) -> Result<(), ModelError> {
        let name = |at| column_name(self.input, at);
        for (at, Scale { moments, .. }) in self.scales.iter().enumerate() {
            if self.kind == Kind::Poisson {
                let family = Emissions::Poisson(Poisson { rates: Matrix::default() });
                let objection = |value| Some((value, family.objection(value)?));
                if let Some((value, why)) = column(self.input.sequences, at).find_map(objection) {
                    return Err(ModelError::general(format!("{value} in {} {why}", name(at))));
                }
            }
            let is_normal = matches!(self.kind, Kind::Gaussian | Kind::Mixture);
            let noise = 4.0 * f64::EPSILON * moments.mean.abs();
            require(!is_normal || moments.variance.sqrt() > noise.max(1e-145), || {
                let mend = if self.scales.len() > 1 { "leave it out" } else { "pick another" };
                format!("{} is constant, so it has no variance to fit: {mend}", name(at))
            })?;
        }
        match self.is_full().then(|| self.dependent_column()).flatten() {
            Some(at) => Err(ModelError::general(format!(
                "{} is a duplicate or a blend of the columns before it, so no covariance matrix \
                 fits them: leave it out, or use `--covariance diagonal`",
                name(at)
            ))),
            None => Ok(()),
        }
    }

    /// The first column that the earlier ones determine, judged by the rows that have every value.
    fn dependent_column(&self) -> Option<usize> {
        let width = self.scales.len();
        let mut products = DMatrix::<f64>::zeros(width + 1, width + 1);
        let (mut point, mut rows) = (nalgebra::DVector::repeat(width + 1, 1.0), 0);
        let is_ordinary =
            |(value, scale): (&f64, &Scale)| !value.is_nan() && !scale.is_wild(*value);
        for sequence in self.input.sequences {
            let Values::Numbers(numbers) = &sequence.values else { continue };
            for row in numbers.rows().filter(|row| row.iter().zip(&self.scales).all(is_ordinary)) {
                for (at, (value, scale)) in row.iter().zip(&self.scales).enumerate() {
                    point[at + 1] = scale.score(*value);
                }
                products.syger(1.0, &point, &point, 1.0);
                rows += 1;
            }
        }
        // The pivots of Cholesky's factor are what each column adds to those before it.
        let factor = nalgebra::Cholesky::new_unchecked(products).unpack_dirty();
        let adds = |at: usize| factor[(at + 1, at + 1)].powi(2) > 1e-10 * rows as f64;
        (0..width).find(|&at| !adds(at)).filter(|_| rows > width)
    }

    /// The rules for every model of this fit.
    pub fn rules(&self, blank: &Model) -> Rules {
        let min_variances = min_variances(blank, self.input.sequences);
        Rules { pseudocount: self.training.pseudocount, min_variances, ..Rules::default() }
    }

    /// A plain model whose states are all alike: uniform, or with the data's own moments.
    /// If `tied`, they share one spread.
    pub fn blank(&self, states: Names, tied: bool) -> Result<Model, OutOfMemory> {
        let (count, columns) = (states.len(), self.scales.len());
        let uniform = |width: usize| Matrix::try_filled(count, width, 1.0 / width as f64);
        let table = |width: usize, entry: &dyn Fn(usize) -> f64| {
            let mut table = Matrix::try_zeros(count, width)?;
            table.flat_mut().iter_mut().enumerate().for_each(|(at, it)| *it = entry(at % width));
            Ok::<_, OutOfMemory>(table)
        };
        let means =
            || table(self.components * columns, &|at| self.scales[at % columns].moments.mean);
        let normals = || {
            let depth = if self.is_full() { columns } else { 1 };
            let spreads = table(self.components * columns * depth, &|at| {
                let own = depth == 1 || at / columns % columns == at % columns;
                if own { self.scales[at % columns].moments.variance } else { 0.0 }
            })?;
            let covariance = if self.is_full() { Covariance::Full } else { Covariance::Diagonal };
            let tied = tied || self.fitting.covariance == Some(Spread::Tied);
            Ok::<_, OutOfMemory>(Gaussian { columns, means: means()?, spreads, covariance, tied })
        };
        let emissions = match (&self.input.symbols, self.kind) {
            (Some(symbols), _) => {
                Emissions::Categorical(Categorical::new(symbols.clone(), uniform(symbols.len())?))
            }
            (_, Kind::Poisson) => Emissions::Poisson(Poisson { rates: means()? }),
            (_, Kind::Scores) => Emissions::Scores(Scores { states: count, priors: None }),
            (_, Kind::Mixture) => {
                let weights = uniform(self.components)?;
                Emissions::Mixture(Mixture { weights, components: normals()? })
            }
            _ => Emissions::Gaussian(normals()?),
        };
        let start = vec![1.0 / count as f64; count];
        let reading = self.input.reading.clone();
        Ok(Model { reading, ..Model::new(states, start, uniform(count)?, emissions) })
    }
}

fn column_name(input: &TrainingData, column: usize) -> String {
    let name = input.columns.get(column).map(|name| quoted(name));
    format!("column {}", name.unwrap_or_else(|| (column + 1).to_string()))
}

fn choose_kind(input: &TrainingData, fitting: &Fitting) -> Result<Kind, ModelError> {
    let symbols = input.symbols.is_some();
    let kind = fitting.emissions.unwrap_or(match fitting.components {
        _ if symbols => Kind::Categorical,
        Some(2..) => Kind::Mixture,
        _ => Kind::Gaussian,
    });
    let blends = fitting.components.is_some_and(|count| count != 1);
    let kind = if kind == Kind::Gaussian && blends { Kind::Mixture } else { kind };
    require(symbols == (kind == Kind::Categorical), || {
        let found = if symbols { "symbols" } else { "numbers" };
        format!("the data is {found}, which {kind} emissions do not describe")
    })?;
    let is_normal = matches!(kind, Kind::Gaussian | Kind::Mixture);
    require(is_normal || (!blends && fitting.covariance.is_none()), || {
        format!("`--covariance` and `--components` are for gaussian emissions, not {kind}")
    })?;
    Ok(kind)
}

fn choose_states(
    input: &TrainingData,
    fitting: &Fitting,
    scored: Option<usize>,
) -> Result<RangeInclusive<usize>, ModelError> {
    let given = input.states.as_ref().map(|names| names.len()).or(scored);
    let Some(states) = given.map(|count| count..=count).or(fitting.states.clone()) else {
        return Err(ModelError::general(
            "say how many states to fit, as in `--states 3` or `2..4`",
        ));
    };
    check_states(&states)?;
    require(fitting.states.as_ref().is_none_or(|asked| asked.contains(states.start())), || {
        let source = if input.states.is_some() { "labels" } else { "columns of scores" };
        format!("the {source} make {}: leave `--states` out", counted(*states.start(), "state"))
    })?;
    require(
        fitting.durations.is_none() || *states.end() > 1,
        || "durations need two states or more, to take turns",
    )?;
    Ok(states)
}
