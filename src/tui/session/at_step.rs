//! The model's numbers at one step, where covariates, times or scores make them vary.

use super::Session;
use crate::model::Model;
use crate::tui::draw::text;

pub(crate) struct AtStep {
    pub step: usize,
    /// The model with this step's values in its base tables. It still has its effects, so it is
    /// for display only.
    pub model: Model,
    /// Whether the table of rates holds the probabilities of moving over the step's interval.
    pub has_interval: bool,
}

impl AtStep {
    /// The numbers that the cursor's cell is computed from. `None` if they are the same at every
    /// step.
    pub fn of_cell(session: &Session) -> Option<Self> {
        Self::new(session, session.parameter_step(), true)
    }

    /// The parameters at the cursor's step, or at the second if no transition leads to that one.
    /// Rates stay rates. `None` if they are the same at every step.
    pub fn of_chain(session: &Session) -> Option<Self> {
        let step = session.cursor.step.max(1).min(session.sequence().len().saturating_sub(1));
        Self::new(session, step, !session.model().depends_on_time())
    }

    /// `title`, followed by the step if the numbers are those of one.
    pub fn title(title: &str, at_step: Option<&Self>) -> String {
        let step = at_step.map(|at| format!(" · t = {}", text::grouped(at.step + 1)));
        title.to_owned() + &step.unwrap_or_default()
    }

    /// With `needs_matrix`, the transitions' table holds the matrix of the move into `step`.
    fn new(session: &Session, step: usize, needs_matrix: bool) -> Option<Self> {
        let (base, sequence) = (session.model(), session.sequence());
        let matrix_varies = needs_matrix
            && (base.has_varying_transitions() || sequence.transition_scores.is_some());
        if sequence.is_empty() || (base.effects.is_empty() && !matrix_varies) {
            return None;
        }
        let at = |step: usize| base.at(base.term_values(sequence, step..step + 1).flat());
        let (plain, mut model) = (at(step), Model::clone(base));
        for table in plain.tables() {
            model.numbers_mut(table)?.copy_from_slice(plain.numbers(table)?);
        }
        model.start.clone_from(&at(0).start);
        let matrix = (matrix_varies && step > 0)
            .then(|| session.engine().transition_into(sequence, step).ok())
            .flatten();
        let has_interval = matrix.is_some() && base.depends_on_time();
        if let Some(matrix) = matrix {
            *model.transitions.matrix_mut() = matrix.into_owned();
        }
        Some(Self { step, model, has_interval })
    }
}
