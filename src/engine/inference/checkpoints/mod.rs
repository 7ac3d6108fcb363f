//! Checkpoints: the boundary vectors of one sequence. Any of its steps can be rebuilt from them at
//! once, and an edit needs only the blocks around it.

mod views;

use std::ops::Range;

pub use views::DeltaBlock;

use super::output::PathOutput;
use super::viterbi_blocks::ViterbiBoundaries;
use super::{Path, Score};
use crate::engine::arithmetic::{Accuracy, Exact, MaxPlus, Scaled, Semiring};
use crate::engine::blocks::{Boundaries, Exit, Need, Pass, Plan};
use crate::engine::operator::Direction::{Backward, Forward};
use crate::engine::{Engine, EngineError};
use crate::model::{Codes, Sequence};

/// The boundary vectors of α, β and δ in one sequence, with its score and its best path.
///
/// Each method must be given the engine and the sequence that the checkpoints describe.
#[derive(Clone, Debug)]
pub struct Checkpoints {
    plan: Plan,
    sums: SumProduct,
    viterbi: ViterbiBoundaries,
    score: Score,
    path: Path,
}

/// The boundaries of α and β, in the fastest arithmetic that gets every state right.
#[derive(Clone, Debug)]
enum SumProduct {
    Scaled([Boundaries<Exit<Scaled>>; 2]),
    Exact([Boundaries<Exit<Exact>>; 2]),
}

fn is_fully_accurate(boundaries: &[Boundaries<Exit<Scaled>>; 2]) -> bool {
    boundaries
        .iter()
        .all(|boundaries| boundaries.accuracy(0..boundaries.results.len()) == Accuracy::Full)
}

impl Checkpoints {
    /// Makes one full pass over `sequence`, which may be impossible.
    pub fn new(engine: &Engine, sequence: &Sequence) -> Result<Self, EngineError> {
        engine.check_inputs(std::slice::from_ref(sequence))?;
        let data = [sequence];
        let (max_plus, scaled) =
            (engine.pass(MaxPlus::WITHOUT_EPSILON, &data), engine.pass(Scaled::BY_STATE, &data));
        let plan = max_plus.plan(Need::Windows)?;
        let mut paths = PathOutput::paths(&data, engine.states())?;
        let viterbi = max_plus.trace_all(&plan, &mut paths)?;
        let sums = Self::sums(&scaled, &plan)?;
        let path = Path { states: paths.swap_remove(0), log_probability: 0.0 };
        let score = Score { log_likelihood: 0.0, impossible_at: None };
        let mut checkpoints = Self { plan, sums, viterbi, score, path };
        checkpoints.update_scores(&max_plus)?;
        Ok(checkpoints)
    }

    /// The boundaries of α and β: in scaled `f64` if that is fully accurate, and else in wide
    /// numbers.
    fn sums(scaled: &Pass<Scaled>, plan: &Plan) -> Result<SumProduct, EngineError> {
        fn boundaries<R: Semiring>(
            pass: &Pass<R>,
            plan: &Plan,
        ) -> Result<[Boundaries<Exit<R>>; 2], EngineError> {
            let plan = Plan { mixing_time: pass.plan(Need::Windows)?.mixing_time, ..plan.clone() };
            pass.in_both_directions(&plan, |direction| pass.boundaries(&plan, direction))
        }
        if scaled.engine.fits_f64() {
            let boundaries = boundaries(scaled, plan)?;
            if is_fully_accurate(&boundaries) {
                return Ok(SumProduct::Scaled(boundaries));
            }
        }
        Ok(SumProduct::Exact(boundaries(&scaled.engine.pass(Exact, scaled.data), plan)?))
    }

    /// Computes the score and the path's probability from the blocks.
    fn update_scores(&mut self, max_plus: &Pass<MaxPlus>) -> Result<(), EngineError> {
        let blocks = 0..self.plan.blocks.len();
        self.score = match &self.sums {
            SumProduct::Scaled([forward, _]) => Score::of(&self.plan, forward, blocks.clone()),
            SumProduct::Exact([forward, _]) => Score::of(&self.plan, forward, blocks.clone()),
        };
        let score = Score::of(&self.plan, &self.viterbi.deltas, blocks);
        self.path.log_probability = max_plus.path_log(0, &self.path.states, score)?;
        Ok(())
    }

    /// The sequence's score.
    pub fn score(&self) -> Score {
        self.score
    }

    /// The Viterbi path, unless the sequence is impossible.
    pub fn path(&self) -> Option<&Path> {
        self.score.impossible_at.is_none().then_some(&self.path)
    }

    /// Whether α and β stay well within the range of an `f64` at every step, once rescaled.
    pub fn is_plain(&self) -> bool {
        matches!(self.sums, SumProduct::Scaled(_))
    }

    /// The steps of each block. A trellis of whole blocks wastes no work.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.plan.blocks.iter().map(|block| block.steps.clone())
    }

    /// Updates the checkpoints after an edit that put `inserted` steps in place of `removed`.
    /// `sequence` is the result.
    ///
    /// Blocks are run again outward from the edit until their boundaries agree with the stored
    /// ones. Returns the steps outside which γ, the filter and the path are unchanged, apart from
    /// their position. After an error the checkpoints must be made anew.
    pub fn edit(
        &mut self,
        engine: &Engine,
        sequence: &Sequence,
        removed: Range<usize>,
        inserted: usize,
    ) -> Result<Range<usize>, EngineError> {
        if self.plan.blocks.len() < 2 || sequence.is_empty() {
            *self = Self::new(engine, sequence)?;
            return Ok(0..sequence.len());
        }
        engine.check_inputs(&[
            sequence.slice(with_neighbours(removed.start..removed.start + inserted, sequence))
        ])?;
        self.path.states.splice(removed.clone(), &Codes::gaps(inserted, engine.states())?);
        let (old, new) = self.recut(removed, inserted);
        let suspects: Vec<usize> =
            (new.start.saturating_sub(1)..self.plan.blocks.len().min(new.end + 1)).collect();
        let (plan, data) = (&self.plan, [sequence]);
        let (max_plus, scaled) =
            (engine.pass(MaxPlus::WITHOUT_EPSILON, &data), engine.pass(Scaled::BY_STATE, &data));

        self.viterbi.deltas.splice(old.clone(), new.len());
        self.viterbi.traces.splice(old.clone(), new.len());
        let output = PathOutput::new(plan, std::slice::from_mut(&mut self.path.states));
        let mut changed = max_plus.update_paths(plan, &mut self.viterbi, &suspects, &output)?;
        for direction in [Forward, Backward] {
            changed.append(&mut match &mut self.sums {
                SumProduct::Scaled(boundaries) => {
                    boundaries[direction as usize].splice(old.clone(), new.len());
                    scaled.converge(plan, &mut boundaries[direction as usize], suspects.clone())?
                }
                SumProduct::Exact(boundaries) => {
                    boundaries[direction as usize].splice(old.clone(), new.len());
                    engine.pass(Exact, &data).converge(
                        plan,
                        &mut boundaries[direction as usize],
                        suspects.clone(),
                    )?
                }
            });
        }
        if matches!(&self.sums, SumProduct::Scaled(boundaries) if !is_fully_accurate(boundaries)) {
            self.sums = Self::sums(&scaled, plan)?;
            changed.extend([0, plan.blocks.len() - 1]);
        }
        let ends = changed.first().zip(changed.last());
        let steps = ends.map_or(0..0, |(&first, &last)| {
            plan.blocks[first].steps.start..plan.blocks[last].steps.end
        });
        let was_possible = self.score.impossible_at.is_none();
        self.update_scores(&max_plus)?;
        Ok(if was_possible && self.score.impossible_at.is_none() {
            steps
        } else {
            0..sequence.len()
        })
    }

    /// Cuts the blocks around an edit anew. Returns the range of the old blocks, and of the new.
    fn recut(&mut self, removed: Range<usize>, inserted: usize) -> (Range<usize>, Range<usize>) {
        // The step on each side is included, since it may now open or close the sequence.
        let old = self.covering(removed.start.saturating_sub(1)..removed.end + 1);
        let blocks = &mut self.plan.blocks;
        let moved = |step: usize| step + inserted - removed.len();
        let steps = blocks[old.start].steps.start..moved(blocks[old.end - 1].steps.end);
        for block in &mut blocks[old.end..] {
            block.steps = moved(block.steps.start)..moved(block.steps.end);
        }
        let new: Vec<_> = Plan::cut(0, steps, self.plan.longest).collect();
        let new_blocks = old.start..old.start + new.len();
        blocks.splice(old.clone(), new);
        (old, new_blocks)
    }

    /// The blocks that overlap `steps`.
    fn covering(&self, steps: Range<usize>) -> Range<usize> {
        let blocks = &self.plan.blocks;
        blocks.partition_point(|block| block.steps.end <= steps.start)
            ..blocks.partition_point(|block| block.steps.start < steps.end)
    }
}

/// `steps` and one more on each side, within the sequence.
pub(super) fn with_neighbours(steps: Range<usize>, sequence: &Sequence) -> Range<usize> {
    let end = steps.end.saturating_add(1).min(sequence.len());
    steps.start.saturating_sub(1).min(end)..end
}
