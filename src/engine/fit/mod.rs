//! Making a model from data alone, or from data whose states are known.

mod auto;
mod columns;
mod confusion;
mod criteria;
mod durations;
mod features;
mod fitting;
mod formula;
mod labels;
mod names;
mod nested;
mod notes;
mod order;
mod pool;
mod proposals;
mod request;
mod run;
mod sample;
mod scale;
mod search;
mod starts;
mod template;
mod terms;
#[cfg(test)]
mod tests;

pub use confusion::Confusion;
pub use criteria::{Criterion, Validation, compare};
pub use fitting::{Fitting, Spread, StartKind, TrainingData, parse_states};
pub use formula::{Formula, FormulaTerm};

use super::train::{Outcome, Progress, TrainError, Trained};
use super::{EngineError, Watch};
use crate::model::{Criteria, counted};
use request::Request;
use search::Search;

/// The best model that was found for one number of states.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The model, with the history of the run that found it.
    pub trained: Trained,
    /// Its ln P and size, from which AIC and BIC follow.
    pub criteria: Criteria,
    /// ICL and the held-out likelihood, if the fit had several numbers of states to compare.
    pub validation: Option<Validation>,
    /// Whether some variance is held at its minimum, the "floor".
    pub floored: bool,
    /// Whether a state has collapsed onto a few close values, or onto a repeated value that is
    /// scattered among the others. Its likelihood is then an artefact.
    pub spurious: bool,
    /// The number of runs that were started.
    pub restarts: usize,
    /// The number of runs that were not dropped early.
    pub finished: usize,
    /// The number of runs that ended on the best optimum, or were merged into a run that did. The
    /// margin is 0.01 nats, or a little more on long data.
    pub agreed: usize,
}

impl Candidate {
    /// A candidate from a single run.
    fn only(trained: Trained, steps: usize) -> Self {
        let (log_likelihood, parameters) = (trained.log_likelihood(), trained.model.parameters());
        let criteria = Criteria { log_likelihood, parameters, steps };
        Self {
            floored: trained.floored,
            spurious: false,
            trained,
            criteria,
            validation: None,
            restarts: 1,
            finished: 1,
            agreed: 1,
        }
    }

    /// Its value by `criterion`, on a scale where lower is better.
    fn cost(&self, criterion: Criterion) -> f64 {
        match (criterion, self.validation) {
            (Criterion::Bic, _) => self.criteria.bic(),
            (Criterion::Aic, _) => self.criteria.aic(),
            (Criterion::Icl, Some(validation)) => validation.icl,
            (Criterion::HeldOut, Some(validation)) => -validation.held_out,
            (_, None) => f64::INFINITY,
        }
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

/// The result of a fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// A model for each number of states, from the fewest.
    pub candidates: Vec<Candidate>,
    /// The index of the best candidate by the chosen criterion, among those that are not spurious
    /// if there are any.
    pub best: usize,
    /// Notes for the user about that choice. Each candidate has notes of its own.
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
    let sequences = &input.with_terms(fitting)?;
    let input = &TrainingData { sequences, ..input.clone() };
    let request = Request::new(input, fitting)?;
    // No density can describe a spike, which is one value that is common and scattered. Some state
    // would narrow toward it, and its stays would follow that value and not the regimes.
    let Some((mass, rest)) = request.without_spikes()? else {
        return fit_each_size(&request, watch, report);
    };
    let input = &TrainingData { sequences: &rest, ..input.clone() };
    let mut fit = fit_each_size(&Request::new(input, fitting)?, watch, report)?;
    let note = notes::of_left_out(&request, mass);
    fit.candidates.iter_mut().for_each(|candidate| candidate.trained.notes.push(note.clone()));
    Ok(fit)
}

fn fit_each_size(
    request: &Request,
    watch: &Watch,
    report: &(dyn Fn(Progress) + Sync),
) -> Result<Fit, TrainError> {
    let (mut candidates, sizes) = (Vec::new(), request.states.clone());
    // A search takes time roughly in proportion to the square of its states.
    let work = |below: usize| (*sizes.start()..below).map(|it| (it * it) as f64).sum::<f64>();
    for states in sizes.clone() {
        let (before, all) = (work(states), work(sizes.end() + 1));
        let report = |fraction: f64, log_likelihood| {
            let fraction = (before + fraction * (states * states) as f64) / all;
            report(Progress { states, fraction, log_likelihood });
        };
        // From inside the thread pool, a round need not put this thread to sleep and wake another.
        let found = rayon::scope(|_| candidate(request, states, watch, &report));
        let Some(candidate) = TrainError::unless_cancelled(found)? else { break };
        candidates.push(candidate);
    }
    let rank = |at: usize| (candidates[at].spurious, candidates[at].cost(request.fitting.choose));
    let lower = |best, next| if rank(next) < rank(best) { next } else { best };
    let best = (0..candidates.len()).reduce(lower).ok_or(EngineError::Cancelled)?;
    if watch.is_cancelled() {
        candidates[best].trained.outcome = Outcome::Interrupted;
    }
    Ok(Fit { notes: notes::of_choice(request, &candidates, best), candidates, best })
}

fn candidate(
    request: &Request,
    states: usize,
    watch: &Watch,
    report: &(dyn Fn(f64, Option<f64>) + Sync),
) -> Result<Candidate, TrainError> {
    let (request, rankings) = &auto::resolve(request, states, watch)?;
    let has_given_states = request.input.states.is_some() || request.fitting.is_scored();
    let mut candidate = match has_given_states {
        true => Candidate::only(labels::train(request, watch, report)?, request.steps),
        false => Search::new(request, states, watch, report).run()?,
    };
    candidate.trained.notes.extend(rankings.iter().filter_map(|it| notes::of_ranking(request, it)));
    if request.states.start() < request.states.end() {
        let validation =
            Validation::of(request, &candidate.trained.model, candidate.criteria, watch);
        candidate.validation = TrainError::unless_cancelled(validation)?;
    }
    Ok(candidate)
}
