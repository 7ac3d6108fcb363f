//! Drawing sequences from a model. The same seed gives the same sequences.

use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{EngineError, Undefined};
use crate::math::Matrix;
use crate::model::{Codes, Emissions, Model, Sequence, Source, Values};

/// A row of probabilities, summed up once so that a draw is a binary search.
struct Lottery(Option<WeightedIndex<f64>>);

impl Lottery {
    fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        Self(WeightedIndex::new(weights).ok())
    }

    /// An index whose weight is not zero, or 0 if all are.
    #[inline]
    fn draw(&self, random: &mut Pcg64Mcg) -> usize {
        self.0.as_ref().map_or(0, |weights| random.sample(weights))
    }
}

/// A model made ready to draw from.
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
    start: Lottery,
    /// Each state's next state. One past the last state is the end.
    moves: Vec<Lottery>,
    /// Each state's further steps in one stay, if the model has durations.
    stays: Vec<Lottery>,
    /// Each state's symbol, if the model has symbols.
    symbols: Vec<Lottery>,
    /// Each state's numbers, if the model has numbers.
    sources: Vec<Source>,
}

impl<'a> Sampler<'a> {
    /// Fails for a model that is not a distribution over observations.
    pub fn new(model: &'a Model) -> Result<Self, Undefined> {
        let states = 0..model.states.len();
        let symbols = match &model.emissions {
            _ if !model.normalized => return Err(Undefined::Weights),
            Emissions::Scores(_) => return Err(Undefined::Scores),
            Emissions::Categorical(family) => {
                family.probabilities.rows().map(|row| Lottery::new(row.iter().copied())).collect()
            }
            _ => Vec::new(),
        };
        let moves = |state| {
            let end = model.end.as_ref().map(|end| end[state]);
            Lottery::new(model.transitions.matrix().row(state).iter().copied().chain(end))
        };
        let stays = |state| {
            let stays = model.transitions.durations()?.stays(state);
            Some(Lottery::new(stays.into_iter().map(|chance| chance.to_f64())))
        };
        let (start, stays) = (Lottery::new(model.start.clone()), states.clone().filter_map(stays));
        Ok(Self {
            model,
            start,
            stays: stays.collect(),
            sources: states.clone().map_while(|state| model.emissions.source(state)).collect(),
            moves: states.map(moves).collect(),
            symbols,
        })
    }

    /// The start of sequence number `index` among those of `seed`.
    pub fn walk(&self, seed: u64, index: usize) -> Walk<'_> {
        // Scrambling the seed first keeps the sequences of neighbouring seeds apart.
        let scrambled: u64 = Pcg64Mcg::seed_from_u64(seed).random();
        let mut random = Pcg64Mcg::seed_from_u64(scrambled ^ index as u64);
        let state = self.start.draw(&mut random);
        Walk { sampler: self, left: self.stay(state, &mut random), state, random }
    }

    /// A draw with the length and the gaps of `like`, and labels where that has them.
    pub fn replicate(
        &self,
        like: &Sequence,
        seed: u64,
        index: usize,
    ) -> Result<Sequence, EngineError> {
        let is_open = self.model.end.is_some();
        let mut drawn =
            self.walk(seed, index).take(if is_open { 1000 * like.len() } else { like.len() });
        let shared = 0..like.len().min(drawn.len());
        match (&mut drawn.values, &like.values) {
            (Values::Numbers(new), Values::Numbers(old)) => {
                let pairs = new.flat_mut().iter_mut().zip(old.flat());
                pairs.filter(|(_, old)| old.is_nan()).for_each(|(new, _)| *new = f64::NAN);
            }
            (Values::Symbols(new), Values::Symbols(old)) => {
                shared
                    .clone()
                    .filter(|&step| old.get(step).is_none())
                    .for_each(|step| new.set(step, None));
            }
            _ => return Err(EngineError::Mismatch { sequence: index }),
        }
        drawn.labels = drawn.labels.zip(like.labels.as_ref()).map(|(mut new, old)| {
            shared.filter(|&step| old.get(step).is_none()).for_each(|step| new.set(step, None));
            new
        });
        Ok(drawn)
    }

    #[inline]
    fn stay(&self, state: usize, random: &mut Pcg64Mcg) -> usize {
        self.stays.get(state).map_or(0, |stays| stays.draw(random))
    }
}

/// One sequence, which is drawn a piece at a time.
#[derive(Clone)]
pub struct Walk<'a> {
    sampler: &'a Sampler<'a>,
    random: Pcg64Mcg,
    /// The state at the next step.
    state: usize,
    /// The steps of its stay after that one.
    left: usize,
}

impl Walk<'_> {
    /// Whether the model's `end` has stopped the sequence.
    pub fn has_ended(&self) -> bool {
        self.state == self.sampler.moves.len()
    }

    /// The next `steps` steps, or fewer if the sequence ends, labelled with their true states.
    pub fn take(&mut self, steps: usize) -> Sequence {
        let (sampler, emissions) = (self.sampler, &self.sampler.model.emissions);
        let (mut states, mut symbols, mut numbers) =
            (Codes::default(), Codes::default(), Vec::new());
        while states.len() < steps && !self.has_ended() {
            let (state, random) = (self.state, &mut self.random);
            states.push(Some(state));
            if let Some(shown) = sampler.symbols.get(state) {
                symbols.push(Some(shown.draw(random)));
            } else if let Some(source) = sampler.sources.get(state) {
                source(random, &mut numbers);
            }
            if self.left > 0 {
                self.left -= 1;
            } else {
                self.state = sampler.moves[state].draw(random);
                self.left = sampler.stay(self.state, random);
            }
        }
        let values = match emissions.columns() {
            Some(columns) => Values::Numbers(Matrix::from_flat(columns, numbers)),
            None => Values::Symbols(symbols),
        };
        Sequence { labels: Some(states), ..Sequence::new("sample", values) }
    }
}
