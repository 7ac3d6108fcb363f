//! The notes that accompany a summary.

use super::{Held, Summary};
use crate::math::significant;
use crate::model::counted;

/// The most entries that one note names. The rest are counted.
const MOST_NAMED: usize = 8;

impl Held {
    /// The reason in a word or two, for a table.
    pub fn label(self) -> &'static str {
        match self {
            Self::Frozen => "frozen",
            Self::OneSequence => "one sequence",
            Self::Boundary => "on its boundary",
            Self::Undetermined => "not determined",
            Self::Structural => "fixed by design",
        }
    }

    /// The reason as a clause.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Frozen => "frozen, and so not estimated",
            Self::OneSequence => "a start learnt from one sequence depends on a single step",
            Self::Boundary => "on the boundary of its range, or at the floor or a limit of the fit",
            Self::Undetermined => {
                "not determined by the data, which other values explain as well; the model may \
                 have more states or terms than the data supports"
            }
            Self::Structural => "fixed by the design of the model",
        }
    }
}

pub(super) fn notes(summary: &Summary, start_gain: f64, is_scored: bool) -> Vec<String> {
    let (model, mut notes) = (&summary.model, Vec::new());
    for reason in [Held::Undetermined, Held::Boundary, Held::OneSequence, Held::Frozen] {
        let held: Vec<_> =
            summary.listed().filter(|&it| summary.interval(it) == Err(reason)).collect();
        let mut names: Vec<String> =
            held.iter().take(MOST_NAMED).map(|&it| model.shared_label(it)).collect();
        names.extend((held.len() > MOST_NAMED).then(|| counted(held.len() - MOST_NAMED, "other")));
        if !held.is_empty() {
            notes.push(format!("no standard error for {}: {}", names.join(", "), reason.reason()));
        }
    }
    if start_gain > 0.005 {
        notes.push(format!(
            "the start was moved to its optimum, which raises ln P by {} over the model's own",
            significant(start_gain, 3)
        ));
    }
    if is_scored {
        notes.push(
            "the transition scores change the transitions at every step, so a state has no single \
             expected stay or share: `plot --show diagram` draws the transitions' expected \
             frequencies, and the model's own numbers hold where every score is 0"
                .into(),
        );
    } else if model.transitions_follow_a_cycle() {
        notes.push(
            "the transitions follow a cycle, so a state has no single expected stay or share: \
             `plot --show effects` draws the transitions and the shares over the cycle, and the \
             model's own numbers hold where every term is at its centre"
                .into(),
        );
    } else if model.end.is_some() {
        notes.push("the stays and the shares assume that the sequence does not stop".into());
    }
    notes
}
