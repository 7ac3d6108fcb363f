//! What the user should know of a fit, and which flag helps.

use super::auto::Ranking;
use super::pool::RestartPool;
use super::run::Held;
use super::{Candidate, Criterion, Request};
use crate::engine::train::{Cause, Narrowing, PointMass, PointMasses, column};
use crate::model::{Criteria, counted};

/// Any state can gain some nats by collapsing onto one value. A lead of this many is more than that.
const FAR_AHEAD: f64 = 60.0;

/// A point mass as a note names it, and the flag that makes it a gap. No flag can name a value that
/// is derived from the file's.
fn describe(
    request: &Request,
    PointMass { column, value, .. }: PointMass,
) -> (String, Option<String>) {
    let number = if value.abs() < 1e15 { format!("{value}") } else { format!("{value:e}") };
    let is_derived =
        request.input.reading.transform.is_some() || !request.input.reading.track.is_empty();
    let flag = (!is_derived).then(|| format!("`--missing {number}`"));
    match request.scales.len() {
        1 => (number, flag),
        _ => (format!("{number} in {}", request.input.column_name(column)), flag),
    }
}

/// What to do about a repeated value, as the end of a sentence.
fn if_missing(flag: Option<String>) -> String {
    flag.map(|flag| format!(": if it stands for no data, use {flag}")).unwrap_or_default()
}

/// The note on a fit that has made gaps of `mass`.
pub(super) fn of_left_out(request: &Request, mass: PointMass) -> String {
    let (place, flag) = describe(request, mass);
    format!(
        "the estimates and ln P leave out the repeated value {place}, which makes up {:.0}% of the \
         values and is scattered among the others{}",
        100.0 * mass.share,
        if_missing(flag)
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
            let (place, flag) = describe(request, mass);
            let is_positive =
                column(request.input.sequences, mass.column).all(|it| it >= 0.0 || it.is_nan());
            let zero = match mass.value == 0.0 && is_positive {
                true => format!(
                    "; if it is real, `--column {}:auto`",
                    request.input.column_key(mass.column)
                ),
                false => String::new(),
            };
            format!("the repeated value {place}{}{zero}", if_missing(flag))
        }
        _ => "a few close values: try fewer states, or `--covariance tied`".into(),
    };
    let lead = winner.merit().objective + if winner.held.is_some() { 0.0 } else { FAR_AHEAD };
    let passed_over = pool.runs.iter().find(|run| run.merit().objective > lead);
    let common = masses.scattered(winner.model()).find(PointMass::is_common);
    let fewest = winner.trainer.counts().occupancy().into_iter().fold(f64::MAX, f64::min);
    match (winner.narrowing, winner.held, passed_over) {
        (narrowing, ..) if narrowing.is_spurious() => {
            Some(format!("in every restart a state collapsed onto {}", remedy(narrowing)))
        }
        (Narrowing::Onto(mass @ PointMass { cause: Cause::Outlier, .. }), ..) => {
            let (place, flag) = describe(request, mass);
            let leave = flag.map(|flag| format!("{flag} leaves it out, and ")).unwrap_or_default();
            Some(format!(
                "one state holds only the outlier {place}: {leave}`--emissions student-t` allows for \
                 heavy tails"
            ))
        }
        (_, Some(held), run) => {
            let beaten = run.map_or(Narrowing::Chance, |run| run.narrowing);
            let (what, narrowing) = match held {
                Held::Smaller => ("two of the states are equal", beaten),
                Held::Tied => ("all states have one variance", beaten),
                Held::Stopped => ("training stopped early", beaten),
                Held::Without(mass) => ("the estimates leave a value out", Narrowing::Onto(mass)),
            };
            Some(format!("{what}, because otherwise a state collapses onto {}", remedy(narrowing)))
        }
        (_, _, Some(run)) => Some(format!(
            "restarts with a higher ln P were rejected, because a state collapsed onto {}",
            remedy(run.narrowing)
        )),
        _ if common.is_some() => common.map(|mass| {
            format!("the estimates are pulled toward {}", remedy(Narrowing::Onto(mass)))
        }),
        (Narrowing::Onto(mass), ..) => {
            let (place, flag) = describe(request, mass);
            Some(format!("one state holds only the value {place}{}", if_missing(flag)))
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
pub(super) fn of_ranking(request: &Request, (column, ranked): &Ranking) -> Option<String> {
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
