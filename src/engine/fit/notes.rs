//! Notes for the user about a fit, each with a flag that may help.

use super::auto::Ranking;
use super::pool::RestartPool;
use super::run::Fallback;
use super::{Candidate, Criterion, Request};
use crate::engine::data::column_values;
use crate::engine::train::{Cause, Narrowing, PointMass, PointMasses};
use crate::model::{Criteria, counted};

/// A rejected run gets a note only if it leads by this many nats, since any state can gain a few by
/// collapsing onto one value.
const NOTABLE_LEAD: f64 = 60.0;

/// A point mass as a note names it. With several columns, that includes its column.
fn describe(request: &Request, mass: PointMass) -> String {
    match request.scales.len() {
        1 => written(mass.value),
        _ => format!("{} in {}", written(mass.value), request.input.column_name(mass.column)),
    }
}

fn written(value: f64) -> String {
    if value.abs() < 1e15 { format!("{value}") } else { format!("{value:e}") }
}

/// The flag that makes `mass` a gap. There is none for a derived value, which is not in the file.
fn missing_flag(request: &Request, mass: PointMass) -> Option<String> {
    let reading = &request.input.reading;
    let is_derived = reading.transform.is_some() || !reading.track.is_empty();
    (!is_derived).then(|| format!("`--missing {}`", written(mass.value)))
}

/// What to do about a repeated value, as the end of a sentence.
fn if_missing(request: &Request, mass: PointMass) -> String {
    let advice = |flag| format!(": if it stands for no data, use {flag}");
    missing_flag(request, mass).map(advice).unwrap_or_default()
}

/// The note on a fit that has treated `mass` as missing.
pub(super) fn of_left_out(request: &Request, mass: PointMass) -> String {
    let place = describe(request, mass);
    format!(
        "the estimates and ln P leave out the repeated value {place}, which makes up {:.0}% of the \
         values and is scattered among the others{}",
        100.0 * mass.share,
        if_missing(request, mass)
    )
}

/// At most one note on the narrow states of a search's winner, or of the runs that it beat.
pub(super) fn of_search(
    request: &Request,
    pool: &RestartPool,
    masses: &PointMasses,
) -> Option<String> {
    let winner = pool.runs.first()?;
    let remedy = |narrowing| match narrowing {
        Narrowing::Onto(mass) => {
            let place = describe(request, mass);
            let is_positive = column_values(request.input.sequences, mass.column)
                .all(|it| it >= 0.0 || it.is_nan());
            let zero = match mass.value == 0.0 && is_positive {
                true => format!(
                    "; if it is real, `--column {}:auto`",
                    request.input.column_key(mass.column)
                ),
                false => String::new(),
            };
            format!("the repeated value {place}{}{zero}", if_missing(request, mass))
        }
        _ => "a few close values: try fewer states, or `--covariance tied`".into(),
    };
    let lead =
        winner.rank_key().objective + if winner.fallback.is_some() { 0.0 } else { NOTABLE_LEAD };
    let rejected = pool.runs.iter().find(|run| run.rank_key().objective > lead);
    let common = masses.scattered(winner.model()).find(PointMass::is_common);
    let fewest = winner.trainer.counts().occupancy().into_iter().fold(f64::MAX, f64::min);
    match (winner.narrowing, winner.fallback, rejected) {
        (narrowing, ..) if narrowing.is_spurious() => {
            Some(format!("in every restart a state collapsed onto {}", remedy(narrowing)))
        }
        (Narrowing::Onto(mass @ PointMass { cause: Cause::Outlier, .. }), ..) => {
            let place = describe(request, mass);
            let leave = missing_flag(request, mass)
                .map(|flag| format!("{flag} leaves it out, and "))
                .unwrap_or_default();
            Some(format!(
                "one state holds only the outlier {place}: {leave}`--emissions student-t` allows \
                 for heavy tails"
            ))
        }
        (_, Some(fallback), run) => {
            let beaten = run.map_or(Narrowing::Chance, |run| run.narrowing);
            let (what, narrowing) = match fallback {
                Fallback::Smaller => ("two of the states are equal", beaten),
                Fallback::Tied => ("all states have one variance", beaten),
                Fallback::Stopped => ("training stopped early", beaten),
                Fallback::Without(mass) => {
                    ("the estimates leave a value out", Narrowing::Onto(mass))
                }
            };
            Some(format!("{what}, because otherwise a state collapses onto {}", remedy(narrowing)))
        }
        (_, _, Some(run)) => Some(format!(
            "restarts with a higher ln P were rejected, because a state collapsed onto {}",
            remedy(run.narrowing)
        )),
        _ if common.is_some() => common.map(|mass| {
            format!("the estimates are biased toward {}", remedy(Narrowing::Onto(mass)))
        }),
        (Narrowing::Onto(mass), ..) => {
            let place = describe(request, mass);
            Some(format!("one state holds only the value {place}{}", if_missing(request, mass)))
        }
        (Narrowing::None, ..) if winner.model().emissions.is_density() => {
            (fewest < request.scales.len() as f64 + 2.5).then(|| {
                "one state has only a few steps, so its estimates are poor: try fewer states, or \
                 `--covariance tied`"
                    .into()
            })
        }
        _ => None,
    }
}

/// Which distribution `auto` chose for a column, and how far behind the next few were.
pub(super) fn of_ranking(
    request: &Request,
    Ranking { column, ranked }: &Ranking,
) -> Option<String> {
    let ((best, lowest), others) = ranked.split_first()?;
    let sound = others.iter().filter(|(_, bic)| bic.is_finite()).take(3);
    let behind: Vec<String> =
        sound.map(|(it, bic)| format!("{it} by {:.1}", bic - lowest)).collect();
    let name = request.input.column_name(*column);
    (!behind.is_empty()).then(|| format!("{name} is {best}, whose BIC beats {}", behind.join(", ")))
}

/// Notes on the choice of `best` among the candidates.
pub(super) fn of_choice(request: &Request, candidates: &[Candidate], best: usize) -> Vec<String> {
    let size = |candidate: &Candidate| candidate.trained.model.states.len();
    let (chosen, mut notes) = (&candidates[best], Vec::new());
    let spurious: Vec<_> =
        candidates.iter().filter(|it| it.spurious).map(|it| size(it).to_string()).collect();
    if !chosen.spurious && !spurious.is_empty() {
        notes.push(format!(
            "with {} states a variance collapsed to the floor, so those fits were not considered",
            spurious.join(", ")
        ));
    }
    let Criteria { parameters, steps, .. } = chosen.criteria;
    if parameters > steps && request.input.states.is_none() {
        let (parameters, steps) = (counted(parameters, "parameter"), counted(steps, "step"));
        notes.push(format!("{parameters} are too many for {steps}: try fewer states"));
    }
    let criterion = match request.fitting.choose {
        Criterion::HeldOut => "the held-out likelihood".into(),
        other => other.name().to_uppercase(),
    };
    let (fewest, most) = (*request.states.start(), *request.states.end());
    if candidates.len() > 1 && size(chosen) == most {
        let stricter = match request.fitting.choose {
            Criterion::Icl => "",
            _ => ". It also adds states to make up for a poor distribution: compare `--choose icl`",
        };
        notes.push(format!(
            "{criterion} chose the largest candidate, at the edge of the range, so more states may \
             do better{stricter}"
        ));
    } else if candidates.len() > 1 && size(chosen) == fewest && fewest > 1 {
        notes.push(format!(
            "{criterion} chose the smallest candidate, at the edge of the range, so fewer states \
             may do better: try `--states 1..{most}`"
        ));
    }
    notes
}
