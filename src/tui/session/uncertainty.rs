//! Standard errors of the model on screen, computed in the background when a pane needs them.

use std::sync::Arc;
use std::time::Duration;

use super::Session;
use crate::engine::{Summary, Uncertainty, summary};
use crate::tui::state::inference::{Errors, step_cost};

const JOB: &str = "standard errors";
/// The delay after an edit. Edits often follow one another, and each would cancel the job.
const PAUSE: Duration = Duration::from_millis(300);
/// Standard errors take a pass for each parameter. Above this many multiplications in all, they are
/// computed only on request.
const AUTOMATIC_COST: usize = 4_000_000_000;
/// With fewer steps than this, as in a textbook's example, asymptotic errors are not valid.
const FEWEST_STEPS: usize = 20;

impl Session {
    /// The standard errors of the present model, or why there are none, once that is known.
    pub fn errors(&self) -> Option<&Result<Arc<Summary>, String>> {
        self.errors.result.as_ref()
    }

    pub fn is_finding_errors(&self) -> bool {
        self.is_running(JOB) || self.jobs.has_timer(JOB)
    }

    /// Starts computing the standard errors, unless they are known, under way or too costly.
    pub fn want_errors(&mut self) {
        let model = self.model();
        if self.errors.is_asked
            || self.is_training()
            || self.is_inferring()
            || self.is_running(super::FOLLOWING)
        {
            return;
        }
        let (steps, parameters) =
            (self.data().iter().map(|sequence| sequence.len()).sum::<usize>(), model.parameters());
        let cost = steps.saturating_mul(step_cost(model)).saturating_mul(parameters);
        if steps < FEWEST_STEPS
            || cost > AUTOMATIC_COST
            || parameters > Uncertainty::MOST_PARAMETERS
        {
            return;
        }
        self.errors.is_asked = true;
        match self.is_live {
            true => {
                self.jobs.after(JOB, PAUSE, Box::new(|host| host.session().start_errors(false)))
            }
            false => self.start_errors(false),
        }
    }

    /// Starts computing the standard errors at any cost, and shows a message when the job ends.
    pub fn find_errors(&mut self) {
        self.inform("Working out the intervals…");
        self.start_errors(true);
    }

    fn start_errors(&mut self, is_reported: bool) {
        self.errors = Errors { is_asked: true, result: None };
        let (model, data) = (Arc::clone(self.model()), Arc::clone(self.data()));
        let settings = Uncertainty { frozen: self.frozen().clone(), ..Uncertainty::default() };
        self.spawn(
            JOB,
            move |job| {
                summary(&model, &data, &settings, &job.watch)
                    .map(Arc::new)
                    .map_err(|error| error.to_string())
            },
            move |session, result| {
                match &result {
                    Ok(_) if is_reported => session
                        .inform("Why now shows the interval of each number in the Model pane"),
                    Err(why) if is_reported => session.warn(format!("No intervals: {why}")),
                    _ => {}
                }
                session.errors.result = Some(result);
            },
        );
    }

    pub(super) fn forget_errors(&mut self) {
        self.cancel(JOB);
        self.errors = Errors::default();
    }
}
