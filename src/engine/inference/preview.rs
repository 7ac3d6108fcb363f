//! A trellis of a few steps, computed before any full pass has finished.

use std::ops::Range;

use super::Trellis;
use super::checkpoints::with_neighbours;
use super::table::ScaledTable;
use crate::engine::arithmetic::{Accuracy, MaxPlus, Scaled, Semiring};
use crate::engine::blocks::{BlockJob, BlockResult, Pass, Workspaces, lead_in};
use crate::engine::operator::Direction::{self, Backward, Forward};
use crate::engine::{Engine, EngineError};
use crate::math::Wide;
use crate::math::lanes::LANES;
use crate::model::Sequence;

impl Trellis {
    /// A trellis of `steps` made from the data near them alone, in a few milliseconds whatever the
    /// length. See [`Trellis::is_preview`]. It is `None` if the chain does not mix soon enough.
    pub fn preview(
        engine: &Engine,
        sequence: &Sequence,
        steps: Range<usize>,
    ) -> Result<Option<Self>, EngineError> {
        let (steps, data) = (with_neighbours(steps, sequence), [sequence]);
        if steps.is_empty() || !engine.fits_f64() || engine.ages() > 1 {
            return Ok(None);
        }
        engine.check_inputs(&[sequence.slice(steps.clone())])?;
        let scaled = engine.pass(Scaled::USUAL, &data);
        let Some(predictions) = scaled.table_from_nearby(Forward, &steps)? else { return Ok(None) };
        let Some(betas) = scaled.table_from_nearby(Backward, &steps)? else { return Ok(None) };
        let best_predictions =
            engine.pass(MaxPlus::WITHOUT_EPSILON, &data).table_from_nearby(Forward, &steps)?;
        let trellis = Self::from_tables(engine, sequence, steps, [predictions, betas])?;
        Ok(Some(Self {
            best_predictions: best_predictions.unwrap_or_default(),
            preview: true,
            ..trellis
        }))
    }
}

impl<R: Semiring> Pass<'_, R> {
    /// The predictions over `steps`, from ever longer lead-ins until different start vectors agree.
    fn table_from_nearby(
        &self,
        direction: Direction,
        steps: &Range<usize>,
    ) -> Result<Option<ScaledTable>, EngineError> {
        let (slots, sequence) = (self.engine.slots(), self.data[0]);
        let limit = 20_000_000 / (self.cost()? + 300);
        // Distant data can favour any state by any amount, so each start vector excludes the
        // others' states.
        let count = slots.min(LANES);
        let start = |lane: usize| self.vector(|slot| f64::from(slot % count == lane));
        let (starts, mut workspaces): (Vec<_>, _) =
            ((0..count).map(start).collect(), Workspaces::default());
        let margins = std::iter::successors(Some(16), |margin| Some(2 * margin));
        for margin in margins.take_while(|&margin| margin <= limit) {
            let jobs =
                starts.iter().map(|start| lead_in(sequence, steps, margin, direction, start));
            let exits = self.sweep(
                &jobs.filter(|job| job.rows() > 0).collect::<Vec<_>>(),
                direction,
                &mut workspaces,
            )?;
            if exits.iter().any(|exit| exit.accuracy != Accuracy::Full) {
                break;
            }
            if exits.iter().all(|exit| exit.matches(exits[0].boundary())) {
                let mut table = ScaledTable::new(steps.clone(), slots)?;
                let job = BlockJob::new(
                    sequence,
                    steps.clone(),
                    exits.first().map(|exit| &exit.vector[..]),
                );
                let exit = self.record(job, direction, Wide::ONE, &mut table)?;
                return Ok((exit.accuracy == Accuracy::Full).then_some(table));
            }
        }
        Ok(None)
    }
}
