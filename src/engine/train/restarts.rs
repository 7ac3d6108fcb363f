//! Training one model from many starting values.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::guess::Guesser;
use super::update::log_prior;
use super::{Guess, PointMasses, TrainError, Trained, Trainer, Training, matched, min_variances};
use crate::engine::{EngineError, Watch};
use crate::math::parallel;
use crate::model::{Link, Model, Parameter, Rules, Sequence, Table, check_count};

/// The progress of a search for a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The number of states that is being fitted.
    pub states: usize,
    /// The share of the work that is done, roughly.
    pub fraction: f64,
    /// A recent ln P of all the data, if there is one yet.
    pub log_likelihood: Option<f64>,
}

/// Every run of a model's training, and the best.
#[derive(Clone, Debug, PartialEq)]
pub struct Restarts {
    /// The runs. The first began from the model's own values.
    pub runs: Vec<Trained>,
    /// The index of the best run, or of the first if several tie. A run with a state that has
    /// collapsed onto a few close values, or onto a scattered repeated value, never beats one
    /// without.
    pub best: usize,
}

/// Trains `count` runs: one from the values of `model`, and the rest from seeded guesses that keep
/// its zeros and frozen values. If `watch` is cancelled, the result holds the runs so far.
pub fn restarts(
    model: &Model,
    data: &[Sequence],
    training: &Training,
    count: usize,
    seed: u64,
    watch: &Watch,
    report: &(dyn Fn(Progress) + Sync),
) -> Result<Restarts, TrainError> {
    check_count(count, "restart", Training::MOST_RESTARTS)?;
    model.ensure_room(count + Training::COPIES * count.min(rayon::current_num_threads()))?;
    let rules =
        Arc::new(Rules { min_variances: min_variances(model, data), ..training.rules(model)? });
    let (guesser, done) = (Guesser::new(model, data, watch)?, AtomicUsize::new(0));
    let masses = PointMasses::find(data, &rules.min_variances);
    let progress = |trainer: &Trainer| {
        let fraction = done.load(Ordering::Relaxed) as f64 / count as f64;
        let log_likelihood = trainer.history().last().copied();
        report(Progress { states: model.states.len(), fraction, log_likelihood });
    };
    let run = |run: usize| {
        watch.tick(0)?;
        let guess = if run % 2 == 1 { Guess::Sticky } else { Guess::Random };
        let start = match run {
            0 => model.clone(),
            _ => guesser.guess(guess, &rules, seed_of(seed, run))?,
        };
        let mut trainer =
            Trainer::with_rules(Arc::clone(&rules), start.into(), data, training, watch)?;
        trainer.converge(data, watch, progress)?;
        done.fetch_add(1, Ordering::Relaxed);
        Ok((!trainer.narrowing(&masses).is_spurious(), trainer.finish()))
    };
    let runs: Vec<_> = parallel::map(0..count, run);
    let runs = runs.into_iter().filter_map(|run| TrainError::unless_cancelled(run).transpose());
    let (sound, mut runs): (Vec<bool>, Vec<Trained>) = runs.collect::<Result<_, _>>()?;
    if is_symmetric(model, data, &rules) {
        // A guess finds the states in any order, but the user's names have meanings.
        for run in runs.iter_mut().skip(1).filter(|run| run.notes.is_empty()) {
            run.model = matched(model, &run.model);
        }
    }
    let rank =
        |at: usize| (sound[at], runs[at].log_likelihood() + log_prior(&runs[at].model, &rules));
    let better = |best: usize, next: usize| {
        let (sound, objective) = rank(best);
        if rank(next) > (sound, objective + training.tolerance) { next } else { best }
    };
    let best = (0..runs.len()).reduce(better).ok_or(EngineError::Cancelled)?;
    if watch.is_cancelled() {
        runs[best].outcome = super::Outcome::Interrupted;
    }
    Ok(Restarts { runs, best })
}

/// The seed of one run, unrelated to those of the runs of nearby seeds.
pub(in crate::engine) fn seed_of(seed: u64, run: usize) -> u64 {
    seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(run as u64)
}

/// Whether the states can be permuted freely: nothing is frozen, the data does not refer to them,
/// and there are no structural zeros.
fn is_symmetric(model: &Model, data: &[Sequence], rules: &Rules) -> bool {
    let has_structural_zeros = |(table, parameter): (Table, Parameter)| {
        let zeros = model.numbers(table).into_iter().flatten().filter(|&&it| it == 0.0).count();
        parameter.definition.constraint.link() != Link::Identity
            && zeros > parameter.zero_diagonal.map_or(0, |_| model.states.len())
    };
    rules.frozen.0.is_empty()
        && data.iter().all(|it| it.labels.is_none() && it.transition_scores.is_none())
        && !model.described().any(has_structural_zeros)
}
