//! Paths drawn from the posterior, and how sure the posterior is of a path's segments.
//!
//! A path is drawn forwards: P(sₜ = j | sₜ₋₁ = i, data) ∝ aᵢⱼ · bⱼ(oₜ) · βₜ(j).

use std::ops::Range;

use rand_pcg::Pcg64Mcg;

use super::inference::PathDraw;
use super::sample::generator;
use super::spans::CheckpointCache;
use super::{Checkpoints, Engine, EngineError, Path, Scan, Slot, Trellis};
use crate::math::{Matrix, RowView, Wide, draw, parallel};
use crate::model::{Codes, Segment, SegmentSupport, Sequence};

/// The forward-backward results over some steps, from which paths are drawn.
pub(super) struct Window {
    steps: Range<usize>,
    /// γ and the one-step forecasts of the states.
    pub scan: Scan,
    /// Every number in full, where the scan is not enough: with durations, or near underflow.
    trellis: Option<Box<Trellis>>,
    /// The moves into the steps, apart from a sequence's first. It is empty if they are constant.
    moves: Vec<Matrix>,
}

impl Window {
    pub fn new(
        engine: &Engine,
        checkpoints: &Checkpoints,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Self, EngineError> {
        let moves = match engine.transitions_vary(sequence) {
            true => engine.transitions_into(sequence, steps.start.max(1)..steps.end)?,
            false => Vec::new(),
        };
        if engine.ages() == 1 && checkpoints.is_plain() {
            let scan = checkpoints.scan(engine, sequence, steps.clone())?;
            return Ok(Self { steps, scan, trellis: None, moves });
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
        Ok(Self { steps, scan, trellis: Some(trellis.into()), moves })
    }

    /// The row of `state` in the matrix of the move into `step`.
    pub fn transitions_from<'a>(
        &'a self,
        engine: &'a Engine,
        state: usize,
        step: usize,
    ) -> RowView<'a> {
        let varying = self.moves.get(step - self.steps.start.max(1));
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
            Some(trellis) => self.weigh_in_full(trellis, step),
            None => self.weigh(window, step),
        }
        let state = draw(&self.weights, &mut self.random);
        let age = if step > 0 && state == self.slot.state { self.slot.age + 1 } else { 0 };
        self.slot = Slot { state, age };
        self.slot
    }

    /// γ divided by the forecast is proportional to b · β.
    fn weigh(&mut self, window: &Window, step: usize) {
        let (scan, row) = (&window.scan, step - window.steps.start);
        let moves = window.transitions_from(self.engine, self.slot.state, step);
        let (posteriors, forecasts) = (scan.posteriors.row(row), scan.forecasts.row(row));
        self.weights.fill(0.0);
        for (state, chance) in moves.entries() {
            self.weights[state] =
                posteriors[state] * chance / forecasts[state].max(f64::MIN_POSITIVE);
        }
    }

    fn weigh_in_full(&mut self, trellis: &Trellis, step: usize) {
        let (from, last_age) = (self.slot, self.engine.ages() - 1);
        let hazard = self.hazards.map(|hazards| hazards[(from.state, from.age.min(last_age))]);
        let weight = |state: usize| {
            let moving = || trellis.transition(step, from.state, state);
            let (probability, age) = match hazard {
                None => (moving(), 0),
                Some(hazard) if state == from.state => {
                    (Wide::from((1.0 - hazard).max(0.0)), last_age.min(from.age + 1))
                }
                Some(hazard) => (Wide::from(hazard) * moving(), 0),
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

/// The share of the posterior that an interval for a segment's start leaves out on each side.
const TAIL: f64 = 0.025;

impl Checkpoints {
    /// Paths drawn from P(path | `sequence`), one for each number in `draws`. A path depends only on
    /// `seed` and its number.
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

    /// How sure the posterior is of each segment of `path`.
    ///
    /// Near one change of state, γₜ of the new state is P(the change is at t or before). So a 95%
    /// interval for a start runs from where γ last rose above 2.5% to where it first reaches 97.5%.
    /// It stays within the segment and the one before it.
    pub fn segment_support(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        path: &Codes,
    ) -> Result<Vec<SegmentSupport>, EngineError> {
        let (mut segments, mut support) = (path.segments(), Vec::<SegmentSupport>::new());
        let (mut current, mut is_settled) = (Segment { steps: 0..0, state: 0 }, true);
        // For each state, the step since which γ has been above the tail.
        let mut plausible_since = vec![0; engine.states()];
        for steps in windows(engine, sequence) {
            let posteriors = self.posteriors(engine, sequence, steps.clone())?;
            for (step, gamma) in steps.zip(posteriors.rows()) {
                if let Some(next) = (step == current.steps.end).then(|| segments.next()).flatten() {
                    let earliest =
                        plausible_since[next.state].max(current.steps.start + 1).min(step);
                    support.push(SegmentSupport { probability: 0.0, earliest, latest: step });
                    (current, is_settled) = (next, step == 0);
                }
                if let Some(last) = support.last_mut() {
                    last.probability += gamma[current.state] / current.steps.len() as f64;
                    last.latest = if is_settled { last.latest } else { step };
                    is_settled |= gamma[current.state] >= 1.0 - TAIL;
                }
                for (since, _) in plausible_since.iter_mut().zip(gamma).filter(|it| *it.1 <= TAIL) {
                    *since = step + 1;
                }
            }
        }
        support.iter_mut().for_each(|it| it.probability = it.probability.min(1.0));
        Ok(support)
    }
}

/// The paths of a semi-Markov model, where the pass by whole stays holds.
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
    let held = pass.smooth(sequence, None, |segment, _| {
        parallel::map(&mut paths, |(path, random)| path.extend(&pass, segment, random));
    })?;
    Ok(held.map(|_| paths.into_iter().map(|(path, _)| path.states).collect()))
}

/// The steps of `sequence`, in ranges whose numbers take a few megabytes.
fn windows(engine: &Engine, sequence: &Sequence) -> impl Iterator<Item = Range<usize>> + use<> {
    let (size, end) = (CheckpointCache::window(engine), sequence.len());
    let size = if engine.ages() == 1 { 4 * size } else { size };
    (0..end).step_by(size).map(move |start| start..end.min(start + size))
}
