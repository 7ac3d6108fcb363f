//! Making a model from data alone, or from data whose states are known.

mod confusion;
mod durations;
mod labels;
mod moves;
mod pool;
mod request;
mod run;
mod sample;
mod search;
mod starts;
#[cfg(test)]
mod tests;
mod tidy;

pub use confusion::Confusion;
pub use request::{Fitting, Spread, TrainingData, parse_states};

use super::train::{Outcome, Progress, TrainError, Trained};
use super::{EngineError, Watch};
use crate::model::{Criteria, Kind, counted};
use request::Request;
use search::Search;

/// The best model that was found for one number of states.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The model, with the run that ended on it.
    pub trained: Trained,
    /// How well it explains the data, for its size.
    pub criteria: Criteria,
    /// Whether some variance is held at the floor.
    pub floored: bool,
    /// The runs that were begun.
    pub restarts: usize,
    /// Those that were not dropped on the way.
    pub finished: usize,
    /// Those that ended on the best optimum, or joined a run that did. The margin is 0.01 nats, or
    /// a little more on long data.
    pub agreed: usize,
}

impl Candidate {
    /// A candidate that took no search.
    fn only(trained: Trained, steps: usize) -> Self {
        let (log_likelihood, parameters) = (trained.log_likelihood(), trained.model.parameters());
        let criteria = Criteria { log_likelihood, parameters, steps };
        Self { floored: trained.floored, trained, criteria, restarts: 1, finished: 1, agreed: 1 }
    }

    /// How many restarts agreed on this optimum, in words.
    pub fn agreement(&self) -> String {
        let agreed = format!("{} of {} agreed", self.agreed, counted(self.restarts, "restart"));
        match self.restarts - self.finished {
            0 => agreed,
            dropped => format!("{agreed}; {dropped} dropped early"),
        }
    }
}

/// What a fit found.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// A model for each number of states, from the fewest.
    pub candidates: Vec<Candidate>,
    /// The one with the lowest BIC, among those with no variance at the floor if there are any.
    pub best: usize,
    /// What the user should know of the choice. Each candidate has notes of its own.
    pub notes: Vec<String>,
}

/// Fits a model to `input`. The result depends on the seed, and not on the threads or the
/// data's units. If `watch` is cancelled, it holds the candidates so far.
pub fn fit(
    input: &TrainingData,
    fitting: &Fitting,
    watch: &Watch,
    report: &(dyn Fn(Progress) + Sync),
) -> Result<Fit, TrainError> {
    let request = Request::new(input, fitting)?;
    let (mut candidates, sizes) = (Vec::new(), request.states.clone());
    if input.states.is_some() || request.kind == Kind::Scores {
        candidates.push(Candidate::only(labels::train(&request, watch, report)?, request.steps));
    } else {
        // A search takes time roughly in proportion to the square of its states.
        let work = |below: usize| (*sizes.start()..below).map(|it| (it * it) as f64).sum::<f64>();
        for states in sizes.clone() {
            let (before, all) = (work(states), work(sizes.end() + 1));
            let report = |fraction: f64, log_likelihood| {
                let fraction = (before + fraction * (states * states) as f64) / all;
                report(Progress { states, fraction, log_likelihood });
            };
            // From inside the pool, a round need not put this thread to sleep and wake another.
            let found = rayon::scope(|_| Search::new(&request, states, watch, &report).run());
            let Some(candidate) = TrainError::unless_cancelled(found)? else { break };
            candidates.push(candidate);
        }
    }
    let rank = |at: usize| (candidates[at].floored, candidates[at].criteria.bic());
    let lower = |best, next| if rank(next) < rank(best) { next } else { best };
    let best = (0..candidates.len()).reduce(lower).ok_or(EngineError::Cancelled)?;
    if watch.is_cancelled() {
        candidates[best].trained.outcome = Outcome::Interrupted;
    }
    Ok(Fit { notes: notes(&request, &candidates, best), candidates, best })
}

fn notes(request: &Request, candidates: &[Candidate], best: usize) -> Vec<String> {
    let size = |candidate: &Candidate| candidate.trained.model.states.len();
    let (chosen, mut notes) = (&candidates[best], Vec::new());
    let floored: Vec<_> =
        candidates.iter().filter(|it| it.floored).map(|it| size(it).to_string()).collect();
    if chosen.floored && request.input.states.is_none() {
        notes.push(
            "every restart ended with a variance at the floor, on an outlier or a repeated value: \
             try fewer states, `--covariance tied`, or `--emissions poisson` for counts"
                .into(),
        );
    } else if !chosen.floored && !floored.is_empty() {
        let sizes = floored.join(", ");
        notes
            .push(format!("with {sizes} states a variance is at the floor, so BIC does not count"));
    }
    let Criteria { parameters, steps, .. } = chosen.criteria;
    if parameters > steps && request.input.states.is_none() {
        let (parameters, steps) = (counted(parameters, "parameter"), counted(steps, "step"));
        notes.push(format!("{parameters} are more than {steps} can bear: try fewer states"));
    }
    if candidates.len() > 1 && size(chosen) == *request.states.end() {
        notes.push("the largest candidate has the lowest BIC, so more states may do better".into());
    }
    notes
}
