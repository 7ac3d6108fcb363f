//! A state, or a distribution over the states, for every step.

use super::forward_backward::{SequenceOutcome, Sink, accepted};
use super::output::PathOutput;
use super::{Answers, Path, Score};
use crate::engine::arithmetic::{Accuracy, Cell, Exact, MaxPlus, Scaled, Semiring};
use crate::engine::blocks::{Chunk, Exit, Group, Keep, Need, Pass, Plan, Workspace, as_strip};
use crate::engine::operator::Direction;
use crate::engine::{Engine, EngineError};
use crate::math::Vectors;
use crate::math::lanes::{LANES, Vector};

use crate::model::emission::Strip;
use crate::model::{Codes, Sequence, choices};

choices! {
    /// How to choose a state for each step.
    Method {
        /// The most likely whole path.
        Viterbi = "viterbi",
        /// The most likely state at each step, given all the data.
        Posterior = "posterior",
        /// The most likely state at each step, given only the data so far.
        Filter = "filter",
    }
}

impl Method {
    /// The state that [`Method::Posterior`] and [`Method::Filter`] pick from a step's
    /// probabilities: the most likely, or the lowest of those that tie to within rounding.
    #[inline]
    pub fn pick(probabilities: impl IntoIterator<Item = f64>) -> usize {
        let (mut best, mut threshold) = (0, 0.0);
        for (state, probability) in probabilities.into_iter().enumerate() {
            let wins = probability > threshold;
            best = std::hint::select_unpredictable(wins, state, best);
            threshold = std::hint::select_unpredictable(
                wins,
                probability * (1.0 + MaxPlus::TIE),
                threshold,
            );
        }
        best
    }
}

/// Writes the likeliest state of each step.
struct StateWriter<'a, 'b>(&'a Plan, &'a PathOutput<'b>);

impl Sink for StateWriter<'_, '_> {
    fn take(&mut self, blocks: [usize; LANES], strip: &Strip, probabilities: &[Vector]) {
        let states = probabilities.len() / strip.rows;
        for (lane, run) in strip.runs.iter().enumerate().filter(|(_, run)| run.len > 0) {
            let pick =
                |row: &[Vector]| Method::pick(row.iter().map(|vector| vector.0[lane])) as u32;
            let first = run.start - self.0.blocks[blocks[lane]].steps.start;
            self.1.write(
                blocks[lane],
                first,
                probabilities.chunks_exact(states).take(run.len).map(pick),
            );
        }
    }
}

impl Engine {
    /// A path for each sequence. Ties go to the lowest last state, then to the lowest predecessor.
    pub fn decode(&self, data: &[Sequence], method: Method) -> Result<Vec<Path>, EngineError> {
        self.check_inputs(data)?;
        if method == Method::Viterbi {
            return self.viterbi(data);
        }
        let mut answers = Answers::new(data);
        if method == Method::Posterior
            && let Some(by_stays) = self.stays_for_posteriors()?
        {
            answers.attempt_each(|sequence| by_stays.pick(sequence))?;
        }
        if self.fits_f64() {
            answers.attempt(|data| self.pass(Scaled::BY_STATE, data).pick(method))?;
        }
        answers.attempt(|data| self.pass(Exact, data).pick(method))?;
        let paths = answers.finish();
        let logs = self.path_logs(&data.iter().collect::<Vec<_>>(), &paths)?;
        Ok(paths
            .into_iter()
            .zip(logs)
            .map(|(states, log_probability)| Path { states, log_probability })
            .collect())
    }
}

impl<R: Semiring> Pass<'_, R> {
    /// Each sequence's states by `method`, or `None` where this arithmetic is not accurate.
    fn pick(&self, method: Method) -> Result<Vec<Option<Codes>>, EngineError> {
        let plan =
            self.plan(if method == Method::Filter { Need::Boundaries } else { Need::Tables })?;
        let mut paths = PathOutput::paths(self.data, self.engine.states())?;
        let output = PathOutput::new(&plan, &mut paths);
        let outcomes = match method {
            Method::Filter => self.pick_by_filter(&plan, &output)?,
            _ => self.smooth(&plan, usize::MAX, || Ok(StateWriter(&plan, &output)))?.1,
        };
        accepted(paths, outcomes)
    }

    fn pick_by_filter(
        &self,
        plan: &Plan,
        output: &PathOutput,
    ) -> Result<Vec<SequenceOutcome>, EngineError> {
        let mut boundaries = self.warm_up(plan, Direction::Forward)?;
        boundaries.converge(&plan.blocks, 0..plan.blocks.len(), |boundaries, blocks| {
            self.in_groups(
                blocks,
                |block| plan.blocks[block].steps.len(),
                |blocks, workspaces| {
                    let jobs: Vec<_> =
                        blocks.iter().map(|&block| self.job(plan, boundaries, block)).collect();
                    let group = Group { jobs: &jobs, direction: Direction::Forward };
                    let lanes = std::array::from_fn(|lane| *blocks.get(lane).unwrap_or(&blocks[0]));
                    match jobs.len() {
                        1 => self.filter_group(
                            &group,
                            lanes,
                            &mut workspaces.one,
                            StateWriter(plan, output),
                        ),
                        _ => self.filter_group(
                            &group,
                            lanes,
                            &mut workspaces.many,
                            StateWriter(plan, output),
                        ),
                    }
                },
            )
        })?;
        // Without β there is no proof that ε left the result unchanged, so an upper bound is not
        // enough.
        let outcome = |blocks: std::ops::Range<usize>| SequenceOutcome {
            accuracy: if boundaries.accuracy(blocks.clone()) == Accuracy::Full {
                Accuracy::Full
            } else {
                Accuracy::Unreliable
            },
            score: Score::of(plan, &boundaries, blocks),
            epsilon_mass: 0.0,
        };
        Ok(plan.by_sequence(self.data.len()).map(outcome).collect())
    }

    fn filter_group<C: Cell<Item = R::Weight>>(
        &self,
        group: &Group<R::Weight>,
        blocks: [usize; LANES],
        workspace: &mut Workspace<C>,
        mut writer: StateWriter,
    ) -> Result<Vec<Exit<R>>, EngineError> {
        let (states, ages) = (self.engine.states(), self.engine.ages());
        let (mut probabilities, mut vectors) = (Vec::new(), Vectors::default());
        self.sweep_on(group, workspace, Keep::Nothing, &mut |chunk: &Chunk<C>| {
            probabilities.clear();
            for row in chunk.vectors.chunks_exact(states * ages + 1).skip(1) {
                probabilities.extend(row.chunks_exact(ages).take(states).map(|stay| {
                    let mut probability = C::default();
                    for lane in 0..C::LANES {
                        let sum =
                            stay.iter().fold(R::ZERO, |sum, cell| R::add(sum, cell.lane(lane)));
                        probability.set_lane(lane, R::share(sum, row[states * ages].lane(lane)));
                    }
                    probability
                }));
            }
            let strip = group.strip(self.engine.level, chunk.rows.clone());
            writer.take(
                blocks,
                &strip,
                as_strip(&mut probabilities, &mut vectors, strip.rows * states),
            );
        })
    }
}
