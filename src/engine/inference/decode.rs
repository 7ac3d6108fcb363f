//! A state, or a distribution over the states, for every step.

use super::canvas::{Canvas, StateCanvas};
use super::smooth::{Sink, Verdict};
use super::{Answers, Path, Score};
use crate::engine::arithmetic::{Best, Cell, Exact, Scaled, Semiring, Trust};
use crate::engine::blocks::{Bench, Chunk, Exit, Group, Keep, Need, Pass, Plan, as_strip};
use crate::engine::links::Direction;
use crate::engine::{Engine, EngineError};
use crate::math::lanes::{LANES, Vector};
use crate::math::{Matrix, transpose};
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
    /// The state that [`Method::Posterior`] and [`Method::Filter`] pick from a step's probabilities:
    /// the most likely, or the lowest of those that only rounding tells apart.
    #[inline]
    pub fn pick(probabilities: impl IntoIterator<Item = f64>) -> usize {
        let (mut best, mut bar) = (0, 0.0);
        for (state, probability) in probabilities.into_iter().enumerate() {
            let wins = probability > bar;
            best = std::hint::select_unpredictable(wins, state, best);
            bar = std::hint::select_unpredictable(wins, probability * (1.0 + Best::TIE), bar);
        }
        best
    }
}

/// Writes the likeliest state of each step.
struct Picker<'a, 'b>(&'a Plan, &'a StateCanvas<'b>);

impl Sink for Picker<'_, '_> {
    fn take(&mut self, blocks: [usize; LANES], strip: &Strip, beliefs: &[Vector]) {
        let states = beliefs.len() / strip.rows;
        for (lane, run) in strip.runs.iter().enumerate().filter(|(_, run)| run.len > 0) {
            let pick = |row: &[Vector]| Method::pick(row.iter().map(|line| line.0[lane])) as u32;
            let first = run.start - self.0.blocks[blocks[lane]].steps.start;
            self.1.write(blocks[lane], first, beliefs.chunks_exact(states).take(run.len).map(pick));
        }
    }
}

/// Writes γ.
pub struct Copier<'a, 'b>(pub &'a Plan, pub &'a Canvas<'b, f64>);

impl Sink for Copier<'_, '_> {
    fn take(&mut self, blocks: [usize; LANES], strip: &Strip, posteriors: &[Vector]) {
        let states = posteriors.len() / strip.rows;
        // The lanes of one block are neighbouring runs, in order.
        let mut parts: [_; LANES] = std::array::from_fn(|lane| {
            (lane == 0 || blocks[lane] != blocks[0]).then(|| self.1.part(blocks[lane]))
        });
        let (mut parts, mut rest) = (parts.iter_mut(), &mut [][..]);
        let rows = std::array::from_fn(|lane| {
            let run = strip.runs[lane];
            if let Some(Some(part)) = parts.next() {
                rest = &mut part[(run.start - self.0.blocks[blocks[lane]].steps.start) * states..];
            }
            rest.split_off_mut(..run.len * states).unwrap_or_default()
        });
        transpose::split_lanes(strip.level, posteriors, rows);
    }
}

impl Engine {
    /// A path for each sequence. Ties go to the lowest last state, then to the lowest predecessor.
    pub fn decode(&self, data: &[Sequence], method: Method) -> Result<Vec<Path>, EngineError> {
        self.admit(data)?;
        if method == Method::Viterbi {
            let mut answers = Answers::new(data);
            // The floor helps a chain to forget, but stays must keep moving on in any case.
            if self.ages() == 1 {
                answers.attempt(|data| self.pass(Best::FLOORED, data).viterbi())?;
            }
            answers.attempt(|data| self.pass(Best::UNFLOORED, data).viterbi())?;
            return Ok(answers.finish());
        }
        let mut answers = Answers::new(data);
        if self.is_tame() {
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

    /// γ for each sequence: P(state i at step t | the whole sequence), at row t and column i.
    pub fn posteriors(&self, data: &[Sequence]) -> Result<Vec<Matrix>, EngineError> {
        self.admit(data)?;
        let mut answers = Answers::new(data);
        if self.is_tame() {
            answers.attempt(|data| self.pass(Scaled::BY_STATE, data).posteriors())?;
        }
        answers.attempt(|data| self.pass(Exact, data).posteriors())?;
        Ok(answers.finish())
    }
}

/// The results whose verdicts hold. It is an error if one holds and says "impossible".
fn upheld<T>(results: Vec<T>, verdicts: Vec<Verdict>) -> Result<Vec<Option<T>>, EngineError> {
    let judge = |(index, (result, verdict)): (usize, (T, Verdict))| {
        verdict.holds().then(|| verdict.score.possible(index).map(|_| result)).transpose()
    };
    results.into_iter().zip(verdicts).enumerate().map(judge).collect()
}

impl<R: Semiring> Pass<'_, R> {
    fn posteriors(&self) -> Result<Vec<Option<Matrix>>, EngineError> {
        let (plan, states) = (self.plan(Need::Tables)?, self.engine.states());
        let blank = |sequence: &&Sequence| Matrix::try_zeros(sequence.len(), states);
        let mut tables = self.data.iter().map(blank).collect::<Result<Vec<_>, _>>()?;
        let canvas = Canvas::new(&plan, states, tables.iter_mut().map(Matrix::flat_mut));
        let (_, verdicts) = self.smooth(&plan, 64, || Ok(Copier(&plan, &canvas)))?;
        upheld(tables, verdicts)
    }

    fn pick(&self, method: Method) -> Result<Vec<Option<Codes>>, EngineError> {
        let plan =
            self.plan(if method == Method::Filter { Need::Boundaries } else { Need::Tables })?;
        let mut paths = StateCanvas::paths(self.data, self.engine.states())?;
        let canvas = StateCanvas::new(&plan, &mut paths);
        let verdicts = match method {
            Method::Filter => self.pick_by_filter(&plan, &canvas)?,
            _ => self.smooth(&plan, 64, || Ok(Picker(&plan, &canvas)))?.1,
        };
        upheld(paths, verdicts)
    }

    fn pick_by_filter(
        &self,
        plan: &Plan,
        canvas: &StateCanvas,
    ) -> Result<Vec<Verdict>, EngineError> {
        let mut relay = self.warm_up(plan, Direction::Forward)?;
        relay.settle(&plan.blocks, 0..plan.blocks.len(), |relay, blocks| {
            let exits = self.in_groups(
                blocks,
                |block| plan.blocks[block].steps.len(),
                |blocks, benches| {
                    let jobs: Vec<_> =
                        blocks.iter().map(|&block| self.job(plan, relay, block)).collect();
                    let group = Group { jobs: &jobs, direction: Direction::Forward };
                    let lanes = std::array::from_fn(|lane| *blocks.get(lane).unwrap_or(&blocks[0]));
                    match jobs.len() {
                        1 => {
                            self.filter_group(&group, lanes, &mut benches.one, Picker(plan, canvas))
                        }
                        _ => self.filter_group(
                            &group,
                            lanes,
                            &mut benches.many,
                            Picker(plan, canvas),
                        ),
                    }
                },
            )?;
            Ok(exits.collect())
        })?;
        // The filter has no future to show that the floor did no harm, so a bound will not do.
        let verdict = |blocks: std::ops::Range<usize>| Verdict {
            trust: if relay.trust(blocks.clone()) == Trust::Full {
                Trust::Full
            } else {
                Trust::None
            },
            score: Score::of(plan, &relay, blocks),
            stray: 0.0,
        };
        Ok(plan.by_sequence(self.data.len()).map(verdict).collect())
    }

    fn filter_group<C: Cell<Item = R::Weight>>(
        &self,
        group: &Group<R::Weight>,
        blocks: [usize; LANES],
        bench: &mut Bench<C>,
        mut picker: Picker,
    ) -> Result<Vec<Exit<R>>, EngineError> {
        let (states, ages) = (self.engine.states(), self.engine.ages());
        let (mut beliefs, mut lines) = (Vec::new(), Vec::new());
        self.sweep_on(group, bench, Keep::Nothing, &mut |chunk: &Chunk<C>| {
            beliefs.clear();
            for row in chunk.vectors.chunks_exact(states * ages + 1).skip(1) {
                beliefs.extend(row.chunks_exact(ages).take(states).map(|stay| {
                    let mut belief = C::default();
                    for lane in 0..C::LANES {
                        let sum =
                            stay.iter().fold(R::ZERO, |sum, cell| R::either(sum, cell.lane(lane)));
                        belief.set_lane(lane, R::share(sum, row[states * ages].lane(lane)));
                    }
                    belief
                }));
            }
            let strip = group.strip(self.engine.level, chunk.rows.clone());
            picker.take(blocks, &strip, as_strip(&mut beliefs, &mut lines, strip.rows * states));
        })
    }
}
