//! Redundant states: those that are never used, and those whose emissions are nearly identical.

use super::{Finding, StateUse, Topic, Verdict};
use crate::engine::data::total_steps;
use crate::engine::spans::batches;
use crate::engine::{Engine, EngineError};
use crate::model::{Sequence, quoted};

/// Two states are nearly the same if their Bhattacharyya distance over a whole stay is under this
/// many nats.
const LEAST_DISTANCE: f64 = 0.02;

/// For each state, the square root of its share of the likelihood at steps from all over the data.
fn profiles(engine: &Engine, data: &[Sequence]) -> Result<Vec<Vec<f64>>, EngineError> {
    const RUN: usize = 32;
    let (states, steps) = (engine.states(), total_steps(data));
    let runs = ((1 << 24) / (states * states)).clamp(2, 64);
    let mut profiles = vec![Vec::new(); states];
    for spans in batches(data, |it| 0..it.len(), steps.div_ceil(runs).max(RUN)) {
        let span = &spans[0];
        let steps = span.steps.start..span.steps.end.min(span.steps.start + RUN);
        let shares = engine.likelihood_shares(span.sequence, steps.clone())?;
        for (_, row) in steps.zip(shares.rows()).filter(|it| !span.sequence.values.is_gap(it.0)) {
            profiles.iter_mut().zip(row).for_each(|(profile, share)| profile.push(share.sqrt()));
        }
    }
    Ok(profiles)
}

/// The first two states in use whose observations are nearly alike.
fn alike_pair(states: &[StateUse], profiles: &[Vec<f64>], used: &[usize]) -> Option<[usize; 2]> {
    let dot =
        |a: usize, b: usize| profiles[a].iter().zip(&profiles[b]).map(|(x, y)| x * y).sum::<f64>();
    let sizes: Vec<f64> = (0..profiles.len()).map(|state| dot(state, state).sqrt()).collect();
    let stays: Vec<f64> = states
        .iter()
        .map(|it| it.stays.implied_mean.or(it.stays.seen_mean).unwrap_or(1e6))
        .collect();
    // The cosine estimates the overlap of the two distributions, by Bhattacharyya's measure. A
    // state with little weight in the sample is not judged.
    let are_alike = |&[a, b]: &[usize; 2]| {
        let distance = -(dot(a, b) / (sizes[a] * sizes[b])).ln();
        sizes[a].min(sizes[b]) > 2.0 && distance * stays[a].min(stays[b]) < LEAST_DISTANCE
    };
    (0..used.len()).flat_map(|at| used[..at].iter().map(move |&a| [a, used[at]])).find(are_alike)
}

/// `usage` is the expected number of steps in each state.
pub fn findings(
    engine: &Engine,
    data: &[Sequence],
    usage: &[f64],
    states: &[StateUse],
) -> Result<Vec<Finding>, EngineError> {
    let name = |state: usize| quoted(&engine.model().states[state]);
    let (used, unused): (Vec<_>, Vec<_>) = (0..usage.len()).partition(|&state| usage[state] >= 0.5);
    let mut findings = Vec::new();
    if let [first, others @ ..] = &unused[..] {
        // A few steps cannot be expected to visit every state.
        let is_ample = usage.iter().sum::<f64>() >= 50.0 * usage.len() as f64;
        let who = match others.len() {
            0 => format!("{} is", name(*first)),
            more => format!("{} and {more} more are", name(*first)),
        };
        let (verdict, remedy) =
            if is_ample { (Verdict::Doubt, " Try fewer states.") } else { (Verdict::Note, "") };
        let sentence = format!("{who} unused, with under one step of the data.{remedy}");
        findings.push(Topic::States.finding(verdict, sentence));
    }
    if let Some([a, b]) = alike_pair(states, &profiles(engine, data)?, &used) {
        let (a, b) = (name(a), name(b));
        let sentence = format!(
            "{a} and {b} are nearly the same: their emissions hardly differ. Try fewer states."
        );
        findings.push(Topic::States.finding(Verdict::Doubt, sentence));
    }
    if findings.is_empty() {
        findings =
            Topic::States.findings(None, "Every state is used, and no two are nearly the same.");
    }
    Ok(findings)
}
