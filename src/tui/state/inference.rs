//! The results of inference that the screen emissions, and how far the work on them has got.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::engine::{Checkpoints, Engine, EngineError, Score, Summary, Trellis};
use crate::explain::Expectation;
use crate::model::Model;

/// `inserted` steps in place of `removed`.
#[derive(Clone)]
pub(crate) struct Splice {
    pub removed: Range<usize>,
    pub inserted: usize,
}

impl Splice {
    /// One splice that does what this one and then `next` do.
    pub fn then(self, next: Self) -> Self {
        let start = self.removed.start.min(next.removed.start);
        let end = (self.removed.start + self.inserted).max(next.removed.end);
        Self {
            removed: start..end + self.removed.len() - self.inserted,
            inserted: end - start - next.removed.len() + next.inserted,
        }
    }
}

/// How far the checkpoints of the cursor's sequence have got.
#[derive(Default)]
pub(crate) enum Progress {
    #[default]
    Wanted,
    Computing,
    /// Released to save memory, until training sends new ones.
    Awaited,
    Done(Arc<Checkpoints>),
    /// The checkpoints from before an edit of the data.
    Behind(Arc<Checkpoints>, Splice),
    /// A job is updating the checkpoints after an edit. This holds the edits made since it began.
    Editing(Option<Splice>),
    Failed(EngineError),
}

#[derive(Default)]
pub(crate) struct Inference {
    /// Built by the first thread that needs it, since building is slow for a large vocabulary.
    pub engine: Arc<OnceLock<Arc<Engine>>>,
    /// The sequence that the checkpoints and the window describe.
    pub sequence: usize,
    pub progress: Progress,
    /// Whether some edits were not reported to the overview, which must then start again.
    pub has_unreported_edits: bool,
    pub window: Option<Trellis>,
    /// The steps last requested, and whether they were exact and not a preview.
    pub asked: Option<(Range<usize>, bool)>,
    pub scores: Option<Vec<Score>>,
    pub are_scores_asked: bool,
}

/// Roughly the multiplications in one step of a pass.
pub(crate) fn step_cost(model: &Model) -> usize {
    let ages = model.transitions.durations().map_or(0, |durations| 4 * durations.max());
    // Symbols are only looked up, but a large table of them is slow to prepare.
    let emissions = model.emission_parameters();
    let emissions = if model.symbols().is_some() { emissions / 512 } else { 8 * emissions };
    model.states.len() * (model.states.len() + ages) + emissions + 4
}

/// The expected counts behind an update.
#[derive(Default)]
pub(crate) struct Counted {
    /// The revision that was counted, and true if the counts are those of the update on screen
    /// and not of the next one.
    pub asked: Option<(u64, bool)>,
    pub expectation: Option<Expectation>,
    /// Whether a walk-through needs the next update, even if one is on screen.
    pub wants_next: bool,
}

/// The standard errors of the model. Any change to the document resets them.
#[derive(Default)]
pub(crate) struct Errors {
    pub is_asked: bool,
    pub result: Option<Result<Arc<Summary>, String>>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_splices_touch_everything_that_either_did() {
        let splices = |len: usize| {
            let ranges = (0..=len).flat_map(move |start| (start..=len).map(move |end| start..end));
            ranges.flat_map(|removed| {
                (0..3).map(move |inserted| Splice { removed: removed.clone(), inserted })
            })
        };
        let apply = |items: &[usize], splice: &Splice| {
            [
                &items[..splice.removed.start],
                &vec![99; splice.inserted],
                &items[splice.removed.end..],
            ]
            .concat()
        };
        let old = [0, 1, 2, 3, 4];
        for first in splices(old.len()) {
            let middle = apply(&old, &first);
            for second in splices(middle.len()) {
                let (new, merged) =
                    (apply(&middle, &second), apply(&old, &first.clone().then(second)));
                assert_eq!(new.len(), merged.len());
                assert!(
                    new.iter().zip(&merged).all(|(new, merged)| *merged == 99 || new == merged)
                );
            }
        }
    }
}
