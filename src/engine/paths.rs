//! Drawing paths from the posterior.
//!
//! A path is drawn forwards: P(sₜ = j | sₜ₋₁ = i, data) ∝ aᵢⱼ · bⱼ(oₜ) · βₜ(j).

use std::ops::Range;

use rand_pcg::Pcg64Mcg;

use super::inference::PathDraw;
use super::sample::generator;
use super::spans::CheckpointCache;
use super::{Checkpoints, Engine, EngineError, Path, Scan, Slot, Trellis};
use crate::math::{Matrix, RowView, Wide, draw, parallel, pieces};
use crate::model::{Codes, Sequence};

/// The forward-backward results over some steps, from which paths are drawn.
pub(super) struct Window {
    steps: Range<usize>,
    /// γ and the one-step forecasts of the states.
    pub scan: Scan,
    /// α and β as wide numbers, where the scan is not enough: with durations, or near underflow.
    trellis: Option<Box<Trellis>>,
    /// The transition matrix into each step but a sequence's first. It is empty if the transitions
    /// are constant.
    transitions: Vec<Matrix>,
}

impl Window {
    pub fn new(
        engine: &Engine,
        checkpoints: &Checkpoints,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Self, EngineError> {
        let transitions = match engine.transitions_vary(sequence) {
            true => engine.transitions_into(sequence, steps.start.max(1)..steps.end)?,
            false => Vec::new(),
        };
        if engine.ages() == 1 && checkpoints.is_plain() {
            let scan = checkpoints.scan(engine, sequence, steps.clone())?;
            return Ok(Self { steps, scan, trellis: None, transitions });
        }
        let trellis = checkpoints.forward_backward(engine, sequence, steps.clone())?;
        let table = |value: fn(&Trellis, usize, usize) -> Wide| {
            let cell = |row, state| value(&trellis, steps.start + row, state).to_f64();
            Matrix::from_fn(steps.len(), engine.states(), cell)
        };
        let scan = Scan {
            posteriors: table(Trellis::gamma),
            forecasts: table(Trellis::forecast),
            surprises: steps.clone().map(|step| trellis.surprise(step)).collect(),
        };
        Ok(Self { steps, scan, trellis: Some(trellis.into()), transitions })
    }

    /// The row of `state` in the transition matrix into `step`.
    pub fn transitions_from<'a>(
        &'a self,
        engine: &'a Engine,
        state: usize,
        step: usize,
    ) -> RowView<'a> {
        let varying = self.transitions.get(step - self.steps.start.max(1));
        varying.unwrap_or(engine.model().transitions.matrix()).view(state)
    }
}

/// Draws one path from the posterior, a step at a time.
pub(super) struct PathSampler<'a> {
    engine: &'a Engine,
    /// With durations, P(a stay ends | its state and age).
    hazards: Option<&'a Matrix>,
    random: Pcg64Mcg,
    /// The state and age at the latest step.
    slot: Slot,
    weights: Vec<f64>,
}

impl<'a> PathSampler<'a> {
    pub fn new(engine: &'a Engine, hazards: Option<&'a Matrix>, random: Pcg64Mcg) -> Self {
        let (slot, weights) = (Slot { state: 0, age: 0 }, vec![0.0; engine.states()]);
        Self { engine, hazards, random, slot, weights }
    }

    /// The state at `step` of `window`, and its age. Steps must come in order, from 0.
    pub fn next(&mut self, window: &Window, step: usize) -> Slot {
        let row = step - window.steps.start;
        match &window.trellis {
            _ if step == 0 => self.weights.copy_from_slice(window.scan.posteriors.row(row)),
            Some(trellis) => self.weigh_by_trellis(trellis, step),
            None => self.weigh_by_scan(window, step),
        }
        let state = draw(&self.weights, &mut self.random);
        let age = if step > 0 && state == self.slot.state { self.slot.age + 1 } else { 0 };
        self.slot = Slot { state, age };
        self.slot
    }

    /// Sets the weights of the next state to a · γ / forecast, since γ / forecast is proportional
    /// to b · β.
    fn weigh_by_scan(&mut self, window: &Window, step: usize) {
        let (scan, row) = (&window.scan, step - window.steps.start);
        let transitions = window.transitions_from(self.engine, self.slot.state, step);
        let (posteriors, forecasts) = (scan.posteriors.row(row), scan.forecasts.row(row));
        self.weights.fill(0.0);
        for (state, probability) in transitions.entries() {
            self.weights[state] =
                posteriors[state] * probability / forecasts[state].max(f64::MIN_POSITIVE);
        }
    }

    /// Sets the weights of the next state to a · b · β, allowing for the age of the stay.
    fn weigh_by_trellis(&mut self, trellis: &Trellis, step: usize) {
        let (from, last_age) = (self.slot, self.engine.ages() - 1);
        let hazard = self.hazards.map(|hazards| hazards[(from.state, from.age.min(last_age))]);
        let weight = |state: usize| {
            let transition = || trellis.transition(step, from.state, state);
            let (probability, age) = match hazard {
                None => (transition(), 0),
                Some(hazard) if state == from.state => {
                    (Wide::from((1.0 - hazard).max(0.0)), last_age.min(from.age + 1))
                }
                Some(hazard) => (Wide::from(hazard) * transition(), 0),
            };
            let ahead =
                trellis.emission(step, state) * trellis.slot_beta(step, Slot { state, age });
            probability * ahead
        };
        let total: Wide = (0..self.weights.len()).map(weight).sum();
        for (state, share) in self.weights.iter_mut().enumerate() {
            *share = weight(state).share_of(total);
        }
    }
}

impl Checkpoints {
    /// Paths drawn from P(path | `sequence`), one for each number in `draws`. A path depends only
    /// on `seed` and its number.
    pub fn draw_paths(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        seed: u64,
        draws: Range<usize>,
    ) -> Result<Vec<Path>, EngineError> {
        self.score().possible(0)?;
        let paths = match draw_by_stays(engine, sequence, seed, draws.clone())? {
            Some(paths) => paths,
            None => self.draw_by_steps(engine, sequence, seed, draws)?,
        };
        let scored = paths.into_iter().map(|states| {
            Ok(Path { log_probability: engine.path_log_probability(sequence, &states)?, states })
        });
        scored.collect()
    }

    fn draw_by_steps(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        seed: u64,
        draws: Range<usize>,
    ) -> Result<Vec<Codes>, EngineError> {
        let hazards = super::forecast::hazard_table(engine.model());
        let mut paths = Vec::new();
        for number in draws {
            let sampler = PathSampler::new(engine, hazards.as_ref(), generator(seed, number));
            paths.push((sampler, Codes::gaps(sequence.len(), engine.states())?));
        }
        for steps in windows(engine, sequence) {
            let window = Window::new(engine, self, sequence, steps.clone())?;
            parallel::map(&mut paths, |(sampler, path)| {
                steps
                    .clone()
                    .for_each(|step| path.set(step, Some(sampler.next(&window, step).state)))
            });
        }
        Ok(paths.into_iter().map(|(_, states)| states).collect())
    }
}

/// Draws the paths of a semi-Markov model by whole stays. It gives `None` if that method does not
/// apply to the model or the sequence.
fn draw_by_stays(
    engine: &Engine,
    sequence: &Sequence,
    seed: u64,
    draws: Range<usize>,
) -> Result<Option<Vec<Codes>>, EngineError> {
    let Some(pass) = engine.stays_for_paths()? else { return Ok(None) };
    let mut paths = Vec::new();
    for number in draws {
        paths.push((PathDraw::new(&pass, sequence.len())?, generator(seed, number)));
    }
    let smoothed = pass.smooth(sequence, None, |segment, _| {
        parallel::map(&mut paths, |(path, random)| path.extend(&pass, segment, random));
    })?;
    Ok(smoothed.map(|_| paths.into_iter().map(|(path, _)| path.states).collect()))
}

/// The steps in a [`Window`] that takes a few megabytes. Without durations it usually holds only a
/// scan, which is smaller than a trellis.
pub(super) fn window_steps(engine: &Engine) -> usize {
    CheckpointCache::window_steps(engine) * if engine.ages() == 1 { 4 } else { 1 }
}

/// The steps of `sequence`, in ranges of [`window_steps`].
pub(super) fn windows(
    engine: &Engine,
    sequence: &Sequence,
) -> impl Iterator<Item = Range<usize>> + use<> {
    pieces(0..sequence.len(), window_steps(engine))
}
