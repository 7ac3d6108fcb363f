//! Forward-backward for a semi-Markov model, by whole stays (Guédon, 2003).
//!
//! ```text
//! begins(j, s) = Σᵢ ends(i, s − 1) × a(i → j)
//! ends(j, t)   = Σₛ begins(j, s) × P(a stay in j lasts t − s + 1) × b(j, oₛ) … b(j, oₜ)
//! ```
//!
//! The one recursion carries a weight for every age, which is fastest while stays are short. This
//! keeps a few numbers for each step and state, whatever the longest stay. The sum skips a start s
//! once a later start outweighs it whatever data follows, so a step costs in proportion to the age
//! of the current stay. It works in wide numbers, and needs no ε.

mod backward;
mod forward;

use std::ops::Range;

pub use backward::{PathDraw, StayCounts};
pub use forward::Stretch;

use self::backward::Backward;
use self::forward::Boundary;
use crate::engine::{Engine, EngineError, Method, Score};
use crate::math::{Matrix, OutOfMemory, Wide, WideVec, pieces};
use crate::model::{Codes, Durations, Sequence};

/// From this `max` on, the method is faster than the one recursion: for a forward pass, for
/// forward-backward, and for work that would take a trellis of every age.
const LONG_FOR_SCORES: usize = 512;
const LONG_FOR_POSTERIORS: usize = 128;
const LONG_FOR_PATHS: usize = 3;
/// This many transitions take as long as one state's stays.
const SWITCHES_PER_STATE: usize = 6;
/// A start is dropped when another outweighs it by 2 to this power.
const NEGLIGIBLE: f64 = 100.0;

/// The distribution of one state's stays. Its tables run from the longest stay to the shortest,
/// which is the order of their starts.
struct Lengths {
    /// The longest stay that is possible.
    longest: usize,
    /// P(a stay has this length).
    exactly: WideVec,
    /// P(it has at least this length).
    at_least: WideVec,
    /// The log₂ of a factor by which a later start must exceed an earlier one, to outweigh it
    /// wherever both may end.
    dominance_margin: f64,
}

impl Lengths {
    fn new(durations: &Durations, state: usize) -> Result<Self, OutOfMemory> {
        let (stays, survival) = (durations.stays(state), durations.survival(state));
        let longest = survival.partition_point(|tail| !tail.is_zero());
        let reversed = |table: &[Wide]| {
            WideVec::new(longest, table[..longest].iter().rev().map(|&it| it / survival[0]))
        };
        let (mut likeliest, mut odds) = (Wide::ZERO, 0f64);
        for &stay in stays[..longest].iter().rev() {
            likeliest = likeliest.max(stay);
            odds = odds.max(likeliest.exponent() - stay.exponent());
        }
        let (exactly, at_least) = (reversed(&stays)?, reversed(&survival)?);
        Ok(Self { longest, exactly, at_least, dominance_margin: odds + NEGLIGIBLE })
    }
}

/// A transition that is possible.
#[derive(Clone, Copy)]
struct Switch {
    from: usize,
    to: usize,
    weight: Wide,
}

/// A semi-Markov model, made ready for passes by whole stays.
///
/// A pass gives `None` for a sequence that is impossible, or so unlikely that exponents would no
/// longer be exact. The one recursion deals with those.
pub struct ByStays<'a> {
    engine: &'a Engine,
    lengths: Vec<Lengths>,
    switches: Vec<Switch>,
    /// Whether a labelled step can only be in its labelled state.
    pub labelled: bool,
    /// Whether each [`Stretch`] holds the one-step forecasts of the states.
    pub forecasts: bool,
    /// The most steps in a [`Stretch`], whose numbers are kept at once. Longer data takes a second
    /// forward pass.
    pub stretch_steps: usize,
}

impl Engine {
    /// The passes by whole stays, if the model has durations with a `max` of at least `least_max`.
    /// Transitions are summed one by one here, so with many of them `max` must be larger in
    /// proportion.
    pub(in crate::engine) fn by_stays(
        &self,
        least_max: usize,
    ) -> Result<Option<ByStays<'_>>, OutOfMemory> {
        let (transitions, states) = (&self.model().transitions, self.states());
        let Some(durations) = transitions.durations() else { return Ok(None) };
        let switches = transitions.matrix().views().enumerate().flat_map(|(from, row)| {
            row.non_zeros().map(move |(to, weight)| Switch { from, to, weight: weight.into() })
        });
        if self.ages() < least_max
            || self.slots() < least_max * switches.clone().count() / SWITCHES_PER_STATE
        {
            return Ok(None);
        }
        let lengths = (0..states).map(|state| Lengths::new(durations, state));
        Ok(Some(ByStays {
            engine: self,
            lengths: lengths.collect::<Result<_, _>>()?,
            switches: switches.collect(),
            labelled: false,
            forecasts: false,
            stretch_steps: ((1 << 17) / states).max(self.ages()),
        }))
    }

    /// The passes by whole stays, if they are the faster way to a score.
    pub(super) fn stays_for_scores(&self) -> Result<Option<ByStays<'_>>, OutOfMemory> {
        self.by_stays(LONG_FOR_SCORES)
    }

    /// The passes by whole stays, if they are the faster way to posteriors.
    pub(super) fn stays_for_posteriors(&self) -> Result<Option<ByStays<'_>>, OutOfMemory> {
        self.by_stays(LONG_FOR_POSTERIORS)
    }

    /// The passes by whole stays, if they are the faster way to draw paths.
    pub(in crate::engine) fn stays_for_paths(&self) -> Result<Option<ByStays<'_>>, OutOfMemory> {
        self.by_stays(LONG_FOR_PATHS)
    }
}

impl ByStays<'_> {
    fn stretches(&self, sequence: &Sequence) -> impl Iterator<Item = Range<usize>> + use<> {
        pieces(0..sequence.len(), self.stretch_steps)
    }

    /// The score of one sequence.
    pub fn score(&self, sequence: &Sequence) -> Result<Option<Score>, EngineError> {
        let mut boundary = Boundary::start(self)?;
        for steps in self.stretches(sequence) {
            boundary = self.forward(sequence, steps, &boundary, false)?.1;
        }
        let score = |log_likelihood| Score { log_likelihood, impossible_at: None };
        Ok(boundary.log_likelihood().map(score))
    }

    /// Passes each stretch with its γ to `visit`, from the last to the first, and adds to `counts`.
    /// Returns ln P. If that is `None`, it has done neither.
    pub fn smooth(
        &self,
        sequence: &Sequence,
        mut counts: Option<&mut StayCounts>,
        mut visit: impl FnMut(&Stretch, Matrix),
    ) -> Result<Option<f64>, EngineError> {
        let (mut boundary, mut earlier, mut last) = (Boundary::start(self)?, Vec::new(), None);
        for steps in self.stretches(sequence) {
            drop(last.take());
            let forecasts = self.forecasts && steps.end == sequence.len();
            let (stretch, next) = self.forward(sequence, steps.clone(), &boundary, forecasts)?;
            earlier.push((steps, std::mem::replace(&mut boundary, next)));
            last = Some(stretch);
        }
        let Some(log_likelihood) = boundary.log_likelihood() else { return Ok(None) };
        let mut backward = Backward::new(self, boundary.total);
        for (steps, boundary) in earlier.into_iter().rev() {
            let stretch = match last.take() {
                Some(stretch) => stretch,
                None => self.forward(sequence, steps, &boundary, self.forecasts)?.0,
            };
            let posteriors = backward.run(&stretch, counts.as_deref_mut())?;
            visit(&stretch, posteriors);
        }
        Ok(Some(log_likelihood))
    }

    /// γ of one sequence.
    pub fn posteriors(&self, sequence: &Sequence) -> Result<Option<Matrix>, EngineError> {
        let mut table = Matrix::try_zeros(sequence.len(), self.lengths.len())?;
        let write = |stretch: &Stretch, gamma: Matrix| {
            let cells = &mut table.flat_mut()[stretch.steps.start * gamma.width()..];
            cells[..gamma.flat().len()].copy_from_slice(gamma.flat());
        };
        Ok(self.smooth(sequence, None, write)?.map(|_| table))
    }

    /// The likeliest state at each step of one sequence.
    pub fn pick(&self, sequence: &Sequence) -> Result<Option<Codes>, EngineError> {
        let mut states = Codes::gaps(sequence.len(), self.lengths.len())?;
        let write = |stretch: &Stretch, gamma: Matrix| {
            for (step, row) in stretch.steps.clone().zip(gamma.rows()) {
                states.set(step, Some(Method::pick(row.iter().copied())));
            }
        };
        Ok(self.smooth(sequence, None, write)?.map(|_| states))
    }
}
