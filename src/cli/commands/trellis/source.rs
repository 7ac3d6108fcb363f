//! The numbers that `trellis` was asked for, a span at a time.

use std::ops::Range;

use super::View;
use crate::cli::Result;
use crate::cli::input::Job;
use crate::engine::Checkpoints;
use crate::engine::spans::{CheckpointCache, Span};
use crate::explain::{Cell, Numbers, Quantity};
use crate::math::{Matrix, Wide};
use crate::model::Sequence;

pub struct Source<'a> {
    pub job: &'a Job,
    pub checkpoint_cache: CheckpointCache,
    pub view: View,
    pub steps: Range<usize>,
}

/// Some numbers of one step.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Plain(&'a [f64]),
    Wide(&'a [Wide]),
}

impl<'a> Values<'a> {
    /// The `row`-th run of `width` numbers.
    pub fn row(self, row: usize, width: usize) -> Self {
        match self {
            Self::Plain(values) => Self::Plain(&values[row * width..][..width]),
            Self::Wide(values) => Self::Wide(&values[row * width..][..width]),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Wide> + use<'a> {
        let (plain, wide) = match self {
            Self::Plain(values) => (values, &[][..]),
            Self::Wide(values) => (&[][..], values),
        };
        plain.iter().copied().map(Wide::from).chain(wide.iter().copied())
    }
}

impl Source<'_> {
    pub fn wanted(&self, sequence: &Sequence) -> Range<usize> {
        let end = self.steps.end.min(sequence.len() - usize::from(self.is_xi()));
        self.steps.start.min(end)..end
    }

    pub fn is_xi(&self) -> bool {
        self.view.show == Quantity::Xi
    }

    /// The numbers at each step.
    pub fn width(&self) -> usize {
        self.job.model().states.len().pow(if self.is_xi() { 2 } else { 1 })
    }

    /// What a step counts for when the work is shared out. The engine is best on long spans.
    pub fn weight(&self) -> usize {
        (self.width() + 1).div_ceil(3)
    }

    /// γ over `span`, if that is what is wanted and none of it is under `least`. Plain numbers are
    /// many times faster than wide ones, and as good while none is near underflow.
    fn plain_gamma(
        &self,
        checkpoints: &Checkpoints,
        span: &Span,
        least: f64,
    ) -> Result<Option<Matrix>> {
        if self.view.show != Quantity::Gamma || span.steps.len() < 100 {
            return Ok(None);
        }
        if least > 0.0 && !checkpoints.is_plain() {
            return Ok(None);
        }
        let gamma = checkpoints.posteriors(&self.job.engine, span.sequence, span.steps.clone())?;
        Ok(gamma.flat().iter().fold(true, |all, &share| all & (share >= least)).then_some(gamma))
    }

    /// The numbers over `span`, each as its nearest `f64`.
    pub fn rounded(&self, span: &Span) -> Result<Matrix> {
        let (checkpoints, is_log) =
            (self.checkpoint_cache.of(span)?, self.view.numbers == Numbers::Log);
        if self.view.is_plain_gamma()
            && let Some(gamma) = self.plain_gamma(&checkpoints, span, 0.0)?
        {
            return Ok(gamma);
        }
        let (round, mut all) = (if is_log { Wide::ln } else { Wide::to_f64 }, Vec::new());
        self.walk(&checkpoints, span, |_, values| all.extend(values.iter().map(round)))?;
        Ok(Matrix::from_flat(self.width(), all))
    }

    /// Shows `visit` each step of `span`, with its numbers.
    pub fn each_step(&self, span: &Span, visit: impl FnMut(usize, Values)) -> Result<()> {
        self.walk(&*self.checkpoint_cache.of(span)?, span, visit)
    }

    fn walk(
        &self,
        checkpoints: &Checkpoints,
        span: &Span,
        mut visit: impl FnMut(usize, Values),
    ) -> Result<()> {
        if let Some(gamma) = self.plain_gamma(checkpoints, span, 1e-60)? {
            span.steps
                .clone()
                .zip(gamma.rows())
                .for_each(|(step, row)| visit(step, Values::Plain(row)));
            return Ok(());
        }
        let (View { show: quantity, numbers }, engine) = (self.view, &self.job.engine);
        let (states, mut values) = (self.job.model().states.len(), Vec::new());
        let targets = self.width() / states;
        for steps in self.checkpoint_cache.windows(span) {
            let trellis = match quantity {
                Quantity::Delta => checkpoints.trellis(engine, span.sequence, steps.clone())?,
                _ => checkpoints.forward_backward(engine, span.sequence, steps.clone())?,
            };
            for step in steps {
                let scale = quantity.scale(&trellis, step, numbers);
                values.clear();
                for state in 0..states {
                    let cells = (0..targets).map(|to| Cell { quantity, step, state, to });
                    values.extend(cells.map(|cell| cell.value(&trellis) / scale));
                }
                visit(step, Values::Wide(&values));
            }
        }
        Ok(())
    }
}
