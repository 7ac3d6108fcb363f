//! Checks of a model's fit to data.
//!
//! Each check raises a doubt only if the misfit is both significant and large enough to matter,
//! since with millions of steps any real model fails a test of significance alone.

mod autocorrelation;
mod bounds;
mod columns;
mod comparison;
mod cycles;
mod dependence;
mod evidence;
mod frequencies;
mod histogram;
mod outliers;
mod remedy;
mod residuals;
mod shape;
mod states;
mod stays;
mod sums;
mod survival;

pub use columns::Residuals;
pub use comparison::{Gain, HeldOut};
pub use frequencies::Frequency;
pub use histogram::Quantile;
pub use outliers::Outlier;
pub use stays::{StayBin, Stays};

use self::evidence::{Doubt, FEWEST_PAIRS, FEWEST_STEPS};
use self::residuals::Columns;
use self::sums::PosteriorSource;
use super::{Engine, EngineError, Training};
use crate::engine::data::total_steps;
use crate::model::{Frozen, Sequence, choices, counted};

choices! {
    /// What a finding is about.
    Topic {
        /// Whether the numbers follow their forecast distributions.
        Residuals = "residuals",
        /// Whether symbols occur as often as they are forecast.
        Frequencies = "frequencies",
        /// Whether the data has serial dependence that the model does not explain.
        Memory = "memory",
        /// Whether states last as long as the model implies.
        Stays = "stays",
        /// Whether each state is used, and differs from the others.
        States = "states",
        /// Whether the states explain more than one state would.
        Gain = "gain",
        /// Whether the model predicts data that it was not fitted to.
        HeldOut = "held-out",
    }
}

choices! {
    /// The result of a check.
    Verdict {
        /// The check found no misfit, on at least 50 observed steps.
        Good = "good",
        /// The finding is worth knowing, but is no evidence against the model.
        Note = "note",
        /// The data is evidence against the model.
        Doubt = "doubt",
    }
}

/// The outcome of one check.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// What was checked.
    pub topic: Topic,
    /// The result.
    pub verdict: Verdict,
    /// What was found, in plain words. A doubt goes on to name a remedy.
    pub sentence: String,
}

impl Topic {
    fn finding(self, verdict: Verdict, sentence: impl Into<String>) -> Finding {
        Finding { topic: self, verdict, sentence: sentence.into() }
    }

    /// The `doubts`, the strongest first, or else one good finding with the sentence `if_good`.
    fn findings(self, doubts: impl IntoIterator<Item = Doubt>, if_good: &str) -> Vec<Finding> {
        let mut doubts = Vec::from_iter(doubts);
        if doubts.is_empty() {
            return vec![self.finding(Verdict::Good, if_good)];
        }
        doubts.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        doubts.into_iter().map(|doubt| self.finding(Verdict::Doubt, doubt.sentence)).collect()
    }
}

/// The findings about serial dependence, in data with this many `pairs` of consecutive values.
/// Many short sequences can have plenty of steps and yet too few pairs.
fn memory_findings(doubts: Vec<Doubt>, pairs: f64, if_good: &str) -> Vec<Finding> {
    if doubts.is_empty() && pairs < FEWEST_PAIRS {
        let sentence = "There are too few consecutive observations to judge serial dependence.";
        return vec![Topic::Memory.finding(Verdict::Note, sentence)];
    }
    Topic::Memory.findings(doubts, if_good)
}

/// How one state is used.
#[derive(Clone, Debug, PartialEq)]
pub struct StateUse {
    /// Its expected share of the steps, given the data.
    pub share: f64,
    /// The lengths of its stays, as seen and as the model implies them.
    pub stays: Stays,
}

/// The results of checking a model against data. Whatever is not defined for the model is left
/// empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnosis {
    /// The outcome of each check, by topic.
    pub findings: Vec<Finding>,
    /// The forecast pseudo-residuals of each column of numbers.
    pub residuals: Vec<Residuals>,
    /// Each symbol's predicted and observed count, commonest first.
    pub frequencies: Vec<Frequency>,
    /// Each state's use.
    pub states: Vec<StateUse>,
    /// The comparison with a model of one state.
    pub gain: Option<Gain>,
    /// The likelihood of the last part of the data, after a refit on the rest.
    pub held_out: Option<HeldOut>,
}

impl Diagnosis {
    /// The columns' residuals, from the one with the strongest doubt to those with none.
    pub fn worst_first(&self) -> Vec<&Residuals> {
        let mut columns = Vec::from_iter(&self.residuals);
        columns.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        columns
    }
}

impl Engine {
    /// Checks the model against `data`, in bounded memory. Known labels play no part.
    pub fn diagnose(&self, data: &[Sequence]) -> Result<Diagnosis, EngineError> {
        self.diagnose_frozen(data, &Frozen::default())
    }

    /// [`Engine::diagnose`] for a model whose `frozen` numbers training may not change.
    pub fn diagnose_frozen(
        &self,
        data: &[Sequence],
        frozen: &Frozen,
    ) -> Result<Diagnosis, EngineError> {
        let model = self.model();
        model.ensure_room(Training::COPIES + 1)?;
        let (log_likelihood, method) = PosteriorSource::choose(self, data)?;
        let observed = |it: &Sequence| {
            (0..it.len()).filter(|&step| !it.values.is_gap(step)).take(FEWEST_STEPS).count()
        };
        let observed_steps: usize = data.iter().map(observed).sum();
        if observed_steps == 0 {
            let note =
                Topic::Residuals.finding(Verdict::Note, "There are no observations to check.");
            return Ok(Diagnosis { findings: vec![note], ..Diagnosis::default() });
        }
        let columns = Columns::new(model, data);
        let (all, stays) = method.sum(self, &columns)?;

        let mut found = Diagnosis::default();
        if model.normalized {
            columns::report(&all.residuals, &columns, &mut found);
            if model.has_exact_states() {
                let why = "Entering an exact state causes an observation, so stays and frequencies \
                           have no forecasts to check.";
                found.findings.push(Topic::Stays.finding(Verdict::Note, why));
            } else {
                all.frequencies.report(model, &mut found);
            }
            found.findings.extend(stays.findings());
        }
        let steps = total_steps(data).max(1) as f64;
        let state =
            |(at, used): (usize, &f64)| StateUse { share: used / steps, stays: stays.of(at) };
        found.states = all.usage.iter().enumerate().map(state).collect();
        found.findings.extend(states::findings(self, data, &all.usage, &found.states)?);
        if model.normalized {
            comparison::report(self, data, frozen, log_likelihood, &mut found)?;
        } else {
            let why = "The model holds weights, so it makes no forecasts to check.";
            found.findings.push(Topic::Gain.finding(Verdict::Note, why));
        }
        if observed_steps < FEWEST_STEPS {
            // On so little data a wrong model passes the checks too. A doubt remains valid.
            found.findings.retain(|finding| finding.verdict != Verdict::Good);
            let sentence = format!(
                "There is too little data to judge the fit: with {}, the checks would miss most \
                 misfits. They need at least {FEWEST_STEPS}.",
                counted(observed_steps, "observed step")
            );
            found.findings.insert(0, Topic::Residuals.finding(Verdict::Note, sentence));
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests;
