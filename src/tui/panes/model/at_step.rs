//! The model's numbers at the cursor's step, where covariates, times or scores make them vary.

use crate::model::Model;
use crate::tui::session::Session;

pub(super) struct AtStep {
    pub step: usize,
    /// The model with this step's values in its base tables. It still has its effects, so it is
    /// for display only.
    pub model: Model,
    /// Whether the table of rates holds the probabilities of moving over the step's interval.
    pub has_interval: bool,
}

impl AtStep {
    /// `None` if the numbers are the same at every step.
    pub fn of(session: &Session) -> Option<Self> {
        let (base, sequence, step) =
            (session.model(), session.sequence(), session.parameter_step());
        let moves_vary = base.has_varying_transitions() || sequence.transition_scores.is_some();
        if sequence.is_empty() || (base.effects.is_empty() && !moves_vary) {
            return None;
        }
        let at = |step: usize| base.at(base.term_values(sequence, step..step + 1).flat());
        let (plain, mut model) = (at(step), Model::clone(base));
        for table in plain.tables() {
            model.numbers_mut(table)?.copy_from_slice(plain.numbers(table)?);
        }
        model.start.clone_from(&at(0).start);
        let moves = (moves_vary && step > 0)
            .then(|| session.engine().transition_into(sequence, step).ok())
            .flatten();
        let has_interval = moves.is_some() && base.depends_on_time();
        if let Some(moves) = moves {
            *model.transitions.matrix_mut() = moves.into_owned();
        }
        Some(Self { step, model, has_interval })
    }
}
