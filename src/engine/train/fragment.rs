//! The E step on fragments of sequences, whose edges are neither starts nor ends.

use super::trainer::expect;
use crate::engine::{Counts, EngineError, Watch};
use crate::model::{Model, Sequence};

pub(super) struct FragmentCounts {
    pub counts: Counts,
    /// If the fragments are cut, the sum over them of P(state at the last step | the fragment).
    pub last_shares: Option<Vec<f64>>,
}

/// The expected counts of `fragments`. With an `entry` distribution, they begin inside a sequence
/// and add no start counts. If they are `cut`, they stop inside one and add no end counts.
pub(super) fn expect_fragments(
    model: &Model,
    fragments: &[Sequence],
    entry: Option<Vec<f64>>,
    cut: bool,
    watch: &Watch,
) -> Result<FragmentCounts, EngineError> {
    let (mut model, is_resumed) = (model.clone(), entry.is_some());
    if let Some(entry) = entry {
        (model.start, model.stationary) = (entry, false);
    }
    if cut {
        // Without `end`, the rows of the transitions sum to less than 1.
        model.normalized = model.end.take().is_none();
    }
    let mut counts = expect(&model.into(), fragments, watch)?;
    if is_resumed {
        counts.start.fill(0.0);
    }
    let last_shares =
        cut.then(|| std::mem::replace(&mut counts.end, vec![0.0; counts.start.len()]));
    Ok(FragmentCounts { counts, last_shares })
}
