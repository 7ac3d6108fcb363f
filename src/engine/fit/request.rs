//! The settings of a fit, checked against its data and with every default resolved.

use std::ops::RangeInclusive;

use super::columns::choose_columns;
use super::fitting::{check_states, require};
use super::sample::sample;
use super::scale::ColumnScale;
use super::search::SAMPLE;
use super::terms::{self, WantedEffect};
use super::{Fitting, StartKind, TrainingData, template};
use crate::engine::EngineError;
use crate::engine::data::total_steps;
use crate::engine::train::{PointMass, PointMasses, TrainError, Training, min_variances};
use crate::math::Matrix;
use crate::model::{
    Axis, DistributionChoice, Emissions, Model, ModelError, Names, Rates, Rules, Scores, Sequence,
    Transitions, check_count, counted, limits,
};

#[derive(Clone)]
pub(super) struct Request<'a> {
    pub input: &'a TrainingData<'a>,
    pub fitting: &'a Fitting,
    pub training: Training,
    pub states: RangeInclusive<usize>,
    pub steps: usize,
    pub components: usize,
    /// The scale of each column of numbers.
    pub scales: Vec<ColumnScale>,
    /// The distribution of each column of numbers.
    pub columns: Vec<DistributionChoice>,
    pub effects: Vec<WantedEffect>,
}

impl<'a> Request<'a> {
    /// `input` must hold every term, which [`TrainingData::with_terms`] ensures.
    pub fn new(input: &'a TrainingData, fitting: &'a Fitting) -> Result<Self, TrainError> {
        let (data, &Fitting { iterations, tolerance, .. }) = (input.sequences, fitting);
        let pseudocount = fitting.pseudocount.unwrap_or(0.0);
        let training = Training { iterations, tolerance, pseudocount, ..Training::default() };
        training.check()?;
        check_count(fitting.restarts.unwrap_or(1), "restart", Training::MOST_RESTARTS)?;
        let seen = |it: &Sequence| (0..it.len()).any(|step| !it.values.is_gap(step));
        require(data.iter().any(seen), || "there is nothing to fit: every value is missing")?;
        require(
            data[0].values.rows().is_some() || input.symbols().is_some(),
            || "the symbols have no names: give them with `Sequence::with_kinds`",
        )?;
        let kinds: Vec<_> = (0..input.width()).map(|at| input.kind(at).clone()).collect();
        if let Some(sequence) = data.iter().position(|it| !it.fits(&kinds)) {
            return Err(EngineError::Mismatch { sequence }.into());
        }

        let components = fitting.component_count();
        check_count(components, "component", limits::COMPONENTS)?;
        let width = if input.symbols().is_some() { 0 } else { input.width() };
        let steps = total_steps(data);
        let is_scored = fitting.is_scored();
        let states = choose_states(input, fitting, is_scored.then_some(width))?;
        require(states.end() * components <= steps || input.states.is_some(), || {
            let noun = if components > 1 { "mixture component" } else { "state" };
            let (steps, asked) = (counted(steps, "step"), counted(states.end() * components, noun));
            format!("{steps} are too few for {asked}: ask for fewer")
        })?;
        let scales = ColumnScale::of_columns(input)?;
        let columns = if is_scored { Vec::new() } else { choose_columns(input, fitting, &scales)? };
        let effects = terms::wanted_effects(input, fitting, &columns)?;
        let request =
            Self { input, fitting, training, states, steps, components, scales, columns, effects };
        // A trial model makes incompatible settings fail before the search begins.
        let states = if is_scored { width } else { 2 };
        let mut trial = request.blank(Names::numbered("s", states), false)?;
        trial.stationary = fitting.start == StartKind::Stationary;
        request.with_varying_chain(trial)?;
        Ok(request)
    }

    /// The same request with another distribution for column `at`, and the lags that go with it.
    pub fn with_column(&self, at: usize, choice: DistributionChoice) -> Result<Self, ModelError> {
        let mut other = self.clone();
        other.columns[at] = choice;
        if self.fitting.lags > 0 {
            other.effects = terms::wanted_effects(self.input, self.fitting, &other.columns)?;
        }
        Ok(other)
    }

    /// The first spike in the data, if there is one, and the data with gaps in place of all spikes.
    pub fn without_spikes(&self) -> Result<Option<(PointMass, Vec<Sequence>)>, TrainError> {
        if self.columns.is_empty() {
            return Ok(None);
        }
        let (blank, data) = (self.blank(Names::numbered("s", 1), false)?, self.input.sequences);
        let some = sample(data, &self.scales, SAMPLE);
        let masses = PointMasses::find(&some, &min_variances(&blank, &some));
        let has_spike = masses.scattered(&blank).any(|mass| mass.is_spike);
        Ok(has_spike.then(|| masses.without_scattered(&blank, data)).flatten())
    }

    /// The rules for every model of this fit.
    pub fn rules(&self, blank: &Model) -> Rules {
        let min_variances = min_variances(blank, self.input.sequences);
        Rules { pseudocount: self.training.pseudocount, min_variances, ..Rules::default() }
    }

    /// A model with a uniform, constant chain, and states that are all like the whole data. If
    /// `tied`, they share one spread.
    pub fn blank(&self, states: Names, tied: bool) -> Result<Model, TrainError> {
        let (count, even) = (states.len(), 1.0 / states.len() as f64);
        let chain = Matrix::try_filled(count, count, even)?;
        let mut model = if self.fitting.is_scored() {
            let emissions = Emissions::Scores(Scores { states: count, priors: None });
            Model::new(states, vec![even; count], chain, emissions)
        } else {
            let mut single = template::one_state(self, tied)?;
            single.ensure_room(count)?;
            single.select(Axis::State, &vec![0; count])?;
            Model { states, start: vec![even; count], transitions: chain.into(), ..single }
        };
        model.reading = self.input.reading.clone();
        self.input.record_levels(&mut model);
        Ok(model)
    }

    /// Whether the start or the transitions depend on the step.
    pub fn has_varying_chain(&self) -> bool {
        self.fitting.continuous || self.effects.iter().any(|it| it.target.is_of_chain())
    }

    /// Converts the constant chain of `model` to continuous time, and adds effects of zero to it,
    /// where the request has them.
    pub fn with_varying_chain(&self, mut model: Model) -> Result<Model, ModelError> {
        let is_plain = self.effects.is_empty() && !self.has_varying_chain();
        require(is_plain || self.fitting.durations.is_none(), || {
            let other = if self.effects.is_empty() {
                "continuous time"
            } else {
                "lags or other covariates"
            };
            format!("durations do not combine with {other}")
        })?;
        if self.fitting.continuous {
            let matrix = rates_like(model.transitions.matrix(), self.mean_interval()?);
            model.transitions = Transitions::Continuous(Rates { matrix, exact: Vec::new() });
        }
        for effect in self.effects.iter().filter(|it| it.target.is_of_chain()) {
            let table = template::table_of(self.input, &model, &effect.target)?;
            effect.add_to(&mut model, table)?;
        }
        Ok(model)
    }

    fn mean_interval(&self) -> Result<f64, ModelError> {
        let span = |sequence: &Sequence| {
            let times = sequence.times.as_ref()?.numbers()?;
            Some(times.last()? - times.first()?)
        };
        let total: Option<f64> = self.input.sequences.iter().map(span).sum();
        let intervals = self.steps - self.input.sequences.len();
        total.filter(|&total| total > 0.0).map(|total| total / intervals as f64).ok_or_else(|| {
            ModelError::general(
                "continuous time needs rising times or dates: name them with `--time`",
            )
        })
    }
}

/// Rates under which a state is left within `interval` as often as under `chain` in one step.
fn rates_like(chain: &Matrix, interval: f64) -> Matrix {
    Matrix::from_fn(chain.height(), chain.width(), |from, to| {
        let leaving = (1.0 - chain[(from, from)]).clamp(1e-9, 0.9);
        let share = chain[(from, to)] / (1.0 - chain[(from, from)]).max(1e-9);
        if from == to { 0.0 } else { -(-leaving).ln_1p() * share / interval }
    })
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
        || "durations need two states or more",
    )?;
    Ok(states)
}
