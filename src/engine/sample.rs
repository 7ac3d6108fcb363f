//! Drawing sequences from a model. The same seed gives the same sequences.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::simulate::{Future, Simulation, Simulator, TermState};
use super::{EngineError, Undefined};
use crate::math::{Matrix, Weighted};
use crate::model::{Codes, Covariates, Model, Sequence, Source, Times, Values};

/// The random numbers of stream number `index` among those of `seed`.
pub(super) fn generator(seed: u64, index: usize) -> Pcg64Mcg {
    // Scrambling the seed first keeps the streams of neighbouring seeds apart.
    let scrambled: u64 = Pcg64Mcg::seed_from_u64(seed).random();
    Pcg64Mcg::seed_from_u64(scrambled ^ index as u64)
}

/// A model prepared for drawing sequences.
///
/// ```
/// # use hmm_tui::{engine::Sampler, math::Matrix, model::*};
/// # let flip = Matrix::from_rows(&[[0.0, 1.0], [1.0, 0.0]]);
/// # let shows = Emissions::Categorical(Categorical::new(Names::new(["a", "b"]), flip.clone()));
/// # let model = Model::new(Names::new(["x", "y"]), vec![1.0, 0.0], flip, shows);
/// let drawn = Sampler::new(&model)?.walk(7, 0).take(3);
/// assert_eq!(drawn.labels, Some([0, 1, 0].into_iter().collect()));
/// # Ok::<(), hmm_tui::engine::Undefined>(())
/// ```
pub struct Sampler<'a> {
    model: &'a Model,
    future: Future,
    preparation: Preparation,
}

enum Preparation {
    /// Every step has the same distributions, which are prepared once.
    Constant(Distributions),
    /// The distributions are computed at each step. This holds the terms' state before the first
    /// step.
    Varying(TermState),
}

struct Distributions {
    start: Weighted,
    /// For each state, the distribution of the next state. The index after the last state stands
    /// for the end.
    transitions: Vec<Weighted>,
    /// For each state, the distribution of a stay's steps after its first, if the model has
    /// durations.
    stays: Vec<Weighted>,
    /// For each state, the distribution of its symbol, if the model has symbols.
    symbols: Vec<Weighted>,
    /// For each state, a sampler of its row of numbers, if the model has numbers.
    sources: Vec<Source>,
}

impl Distributions {
    fn new(model: &Model) -> Self {
        let states = 0..model.states.len();
        let transitions = |state| {
            let end = model.end.as_ref().map(|end| (model.states.len(), end[state]));
            Weighted::sparse(model.transitions.matrix().view(state).entries().chain(end))
        };
        let stays = |state| {
            let stays = model.transitions.durations()?.stays(state);
            Some(Weighted::new(stays.into_iter().map(|probability| probability.to_f64())))
        };
        let symbols = |state| {
            model.symbols().map(|_| {
                Weighted::new(model.emissions.symbol_probabilities(state, 0).iter().copied())
            })
        };
        Self {
            start: Weighted::new(model.start.iter().copied()),
            stays: states.clone().map_while(stays).collect(),
            symbols: states.clone().map_while(symbols).collect(),
            sources: states.clone().map_while(|state| model.emissions.source(state)).collect(),
            transitions: states.map(transitions).collect(),
        }
    }

    #[inline]
    fn stay(&self, state: usize, random: &mut Pcg64Mcg) -> usize {
        self.stays.get(state).map_or(0, |stays| stays.draw(random))
    }
}

impl<'a> Sampler<'a> {
    /// Fails for a model that is not a distribution over observations.
    pub fn new(model: &'a Model) -> Result<Self, Undefined> {
        Self::with_future(model, Future::default())
    }

    /// A sampler whose sequences all have the covariates and the times in `future`.
    pub fn with_future(model: &'a Model, future: Future) -> Result<Self, Undefined> {
        Undefined::check_probabilities(model)?;
        Undefined::check_observations(model)?;
        let preparation = match model.terms().is_empty() && !model.depends_on_time() {
            true => Preparation::Constant(Distributions::new(model)),
            false => Preparation::Varying(TermState::new(model)?),
        };
        Ok(Self { model, future, preparation })
    }

    /// Fails if a term would have no value in a sequence of this `length`, without drawing one.
    pub fn check(&self, length: usize) -> Result<(), Undefined> {
        match &self.preparation {
            Preparation::Constant(_) => Ok(()),
            Preparation::Varying(terms) => terms.check(&self.future, 0..length),
        }
    }

    /// The start of sequence number `index` among those of `seed`.
    pub fn walk(&self, seed: u64, index: usize) -> Walk<'_> {
        let mut random = generator(seed, index);
        let position = match &self.preparation {
            Preparation::Constant(distributions) => {
                let state = distributions.start.draw(&mut random);
                let left = distributions.stay(state, &mut random);
                Position::Constant { distributions, state, left, random }
            }
            Preparation::Varying(terms) => {
                Position::Varying(Simulation { slot: None, terms: terms.clone(), random })
            }
        };
        Walk { sampler: self, position, steps: 0, has_ended: false, error: None }
    }

    /// A draw with the length, the gaps, the times and the covariates of `like`, and labels where
    /// that has them. Lags of the observations come from the draw. A value that `like` has but that
    /// the model cannot score, such as one before the first lag, is kept as it is.
    pub fn replicate(
        &self,
        like: &Sequence,
        seed: u64,
        index: usize,
    ) -> Result<Sequence, EngineError> {
        let mismatch = EngineError::Mismatch { sequence: index };
        let mut drawn = match &self.preparation {
            _ if like.transition_scores.is_some() || !like.fits(&self.model.column_kinds()) => {
                return Err(mismatch);
            }
            // A model with `end` draws the length too.
            Preparation::Constant(_) if self.model.end.is_some() => {
                self.walk(seed, index).take(1000 * like.len())
            }
            Preparation::Constant(_) => self.walk(seed, index).take(like.len()),
            Preparation::Varying(terms) => {
                let simulation =
                    Simulation { slot: None, terms: terms.clone(), random: generator(seed, index) };
                Simulator::new(self.model).replicate(simulation, like).map_err(|_| mismatch)?
            }
        };
        let shared = 0..like.len().min(drawn.len());
        let copy_gaps = |new: &mut Codes, old: &Codes| {
            shared
                .clone()
                .filter(|&step| old.get(step).is_none())
                .for_each(|step| new.set(step, None));
        };
        match (&mut drawn.values, &like.values) {
            (Values::Numbers(new), Values::Numbers(old)) => {
                let pairs = new.flat_mut().iter_mut().zip(old.flat());
                pairs.filter(|(_, old)| old.is_nan()).for_each(|(new, _)| *new = f64::NAN);
            }
            (Values::Symbols(new), Values::Symbols(old)) => copy_gaps(new, old),
            _ => return Err(mismatch),
        }
        drawn.labels = drawn.labels.zip(like.labels.as_ref()).map(|(mut new, old)| {
            copy_gaps(&mut new, old);
            new
        });
        Ok(drawn)
    }
}

/// One sequence, which is drawn a piece at a time.
#[derive(Clone)]
pub struct Walk<'a> {
    sampler: &'a Sampler<'a>,
    position: Position<'a>,
    steps: usize,
    has_ended: bool,
    error: Option<Undefined>,
}

#[derive(Clone)]
enum Position<'a> {
    /// The `state` at the next step, and the steps of its stay that are `left` after that one.
    Constant {
        distributions: &'a Distributions,
        state: usize,
        left: usize,
        random: Pcg64Mcg,
    },
    Varying(Simulation),
}

impl Walk<'_> {
    /// Whether the model's `end`, or an error, has stopped the sequence.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Why a term could not be computed, if that is what stopped the sequence.
    pub fn error(&self) -> Option<&Undefined> {
        self.error.as_ref()
    }

    /// The next `steps` steps, or fewer if the sequence ends, labelled with their true states. They
    /// carry the sampler's times, and its inputs as covariates.
    pub fn take(&mut self, steps: usize) -> Sequence {
        let Sampler { model, future, .. } = self.sampler;
        let (mut states, mut symbols, mut numbers) =
            (Codes::default(), Codes::default(), Vec::new());
        match &mut self.position {
            Position::Constant { distributions, state, left, random } => {
                while states.len() < steps && !self.has_ended {
                    states.push(Some(*state));
                    if let Some(emission) = distributions.symbols.get(*state) {
                        symbols.push(Some(emission.draw(random)));
                    } else if let Some(source) = distributions.sources.get(*state) {
                        source(random, &mut numbers);
                    }
                    if *left > 0 {
                        *left -= 1;
                    } else {
                        *state = distributions.transitions[*state].draw(random);
                        *left = distributions.stay(*state, random);
                        self.has_ended = *state == distributions.transitions.len();
                    }
                }
            }
            Position::Varying(simulation) => {
                let mut simulator = Simulator::new(model);
                while states.len() < steps && !self.has_ended {
                    let step = self.steps + states.len();
                    match simulator.step(
                        simulation,
                        future,
                        step,
                        future.elapsed(step, None),
                        &mut numbers,
                    ) {
                        Ok(Some(state)) => states.push(Some(state)),
                        ended => (self.has_ended, self.error) = (true, ended.err()),
                    }
                }
                numbers.truncate(states.len() * model.emissions.columns().unwrap_or(1));
            }
        }
        let mut drawn = model.sequence_of(numbers);
        if !symbols.is_empty() {
            drawn.values = Values::Symbols(symbols);
        }
        let rows = self.steps..self.steps + states.len();
        self.steps = rows.end;
        let Covariates { names, values: inputs } = &future.inputs;
        let input = |row, column| match rows.start + row {
            row if row < inputs.height() => inputs[(row, column)],
            _ => f64::NAN,
        };
        let inputs = || Covariates {
            names: names.clone(),
            values: Matrix::from_fn(rows.len(), names.len(), input),
        };
        let counted = || {
            let labels: Times = rows.clone().map(|step| step.to_string()).collect();
            labels.with_numbers(rows.clone().map(|step| step as f64).collect())
        };
        let times = future
            .times
            .as_ref()
            .filter(|it| it.len() >= rows.end)
            .map(|it| it.slice(rows.clone()));
        Sequence {
            name: "sample".into(),
            labels: Some(states),
            covariates: (!names.is_empty()).then(inputs),
            times: times.or_else(|| model.depends_on_time().then(counted)),
            ..drawn
        }
    }
}
