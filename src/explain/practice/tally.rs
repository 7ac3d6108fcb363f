//! A student's results over many questions.

use std::collections::BTreeMap;

use super::{Judgement, Slip};
use crate::model::counted;

/// The progress on one question.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attempt {
    /// How many hints have been shown. One more than the question has means that its answer was
    /// shown.
    pub hints: usize,
    /// For each wrong answer, the slip that it matched, if any.
    pub mistakes: Vec<Option<Slip>>,
}

impl Attempt {
    /// Records an answer. A mistake reveals the next hint.
    pub fn record(&mut self, judgement: Judgement) {
        let slip = match judgement {
            Judgement::Slip(slip) => Some(slip),
            Judgement::Wrong => None,
            Judgement::Right | Judgement::TooFewDigits | Judgement::Close => return,
        };
        self.mistakes.push(slip);
        self.hints += 1;
    }
}

/// Counts of the finished questions, and of their slips.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    unaided: usize,
    helped: usize,
    shown: usize,
    slips: BTreeMap<&'static str, usize>,
}

impl Tally {
    /// Adds a question that the student `solved`, or else was shown the answer to.
    pub fn add(&mut self, attempt: &Attempt, solved: bool) {
        match attempt.hints {
            _ if !solved => self.shown += 1,
            0 => self.unaided += 1,
            _ => self.helped += 1,
        }
        for slip in attempt.mistakes.iter().flatten() {
            *self.slips.entry(slip.name()).or_default() += 1;
        }
    }

    /// The number of questions.
    pub fn total(&self) -> usize {
        self.unaided + self.helped + self.shown
    }

    /// A few words, such as `4 of 5 right`.
    pub fn score(&self) -> String {
        format!("{} of {} right", self.unaided + self.helped, self.total())
    }

    /// The counts and the slips, as sentences.
    pub fn sentences(&self) -> Vec<String> {
        let Self { unaided, helped, shown, .. } = *self;
        let parts =
            [(unaided, "right at the first try"), (helped, "right after a hint"), (shown, "shown")];
        let parts =
            parts.iter().filter(|part| part.0 > 0).map(|(count, how)| format!("{count} {how}"));
        let mut slips = Vec::from_iter(&self.slips);
        slips.sort_by(|a, b| b.1.cmp(a.1));
        let slips = Vec::from_iter(slips.iter().map(|(name, count)| format!("{name} ({count})")));
        let mut sentences = vec![format!(
            "{}: {}.",
            counted(self.total(), "question"),
            Vec::from_iter(parts).join(", ")
        )];
        sentences.extend((!slips.is_empty()).then(|| format!("Slips: {}.", slips.join(", "))));
        sentences
    }
}
