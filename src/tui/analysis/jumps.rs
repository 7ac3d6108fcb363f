//! Moving the cursor to changes of state, peaks of uncertainty or surprise, matches and times.

use std::ops::Range;
use std::sync::Arc;

use super::overview::digest::{Bin, Peak};
use super::overview::state::Overview;
use crate::engine::{Checkpoints, Confusion, Engine, Method};
use crate::files::data::{moments, read_text};
use crate::math::{Wide, significant};
use crate::model::{Codes, Sequence, Times, Values, quoted};
use crate::tui::context::Context;
use crate::tui::draw::text;
use crate::tui::labels::step_label;
use crate::tui::overlays::Prompt;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::{Outcome, Refusal};

const SEARCH: &str = "searching";
/// The steps that are searched before a key returns. The rest are searched in the background.
const NEAR: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

/// What `n` looks for.
#[derive(Default)]
pub(super) struct LastSearch(Option<Search>);

/// What is searched for.
#[derive(Clone)]
enum Search {
    Symbols(Codes),
    Mistake,
}

fn checkpoints(session: &Session) -> Result<&Arc<Checkpoints>, Refusal> {
    session.checkpoints().ok_or_else(|| "The states are still being worked out".into())
}

pub(super) fn path(session: &Session) -> Result<&Codes, Refusal> {
    checkpoints(session)?
        .path()
        .map(|path| &path.states)
        .filter(|path| !path.is_empty())
        .ok_or_else(|| "No path of states explains this data".into())
}

/// The first step of the run that holds `step`.
fn run_start(path: &Codes, step: usize) -> usize {
    let state = path.get(step);
    let mut end = step;
    while end > 4096 && path.slice(end - 4096..end + 1).run_end(0) > 4096 {
        end -= 4096;
    }
    (0..end).rfind(|&before| path.get(before) != state).map_or(0, |before| before + 1)
}

pub(super) fn change(session: &mut Session, direction: Direction) -> Outcome {
    let (path, step) = (path(session)?, session.cursor.step);
    let start = match direction {
        Direction::Forward => Some(path.run_end(step)).filter(|&next| next < path.len()),
        Direction::Backward => step.checked_sub(1).map(|before| run_start(path, before)),
    };
    let start = start.ok_or("There is no change of state in that direction")?;
    let (state, end) = (path.get(start).unwrap_or(0), path.run_end(start));
    let (from, to) = (step_label(session, start), step_label(session, end - 1));
    session.go_to(start);
    session.cursor.state = state;
    let name = &session.model().states[state];
    session.say(format!("{name} from {from} to {to}, a stay of {}", text::grouped(end - start)));
    Ok(())
}

/// Goes to the highest peak, or from one peak to the next highest. Returns its rank and its height.
fn go_to_peak(cx: &mut Context<Overview>, peak: fn(&Bin) -> Peak) -> Result<(usize, f64), Refusal> {
    path(cx)?;
    if !Overview::are_current(&cx.scene()) {
        return Err("The sequence is still being summarised".into());
    }
    let mut peaks: Vec<_> = cx.own.whole.bins().map(peak).collect();
    peaks.sort_by(|a, b| b.value.total_cmp(&a.value));
    let here = peaks.iter().take(100).position(|peak| peak.step == cx.cursor.step);
    // The ranking continues only from a peak that this key went to.
    let rank =
        here.filter(|&rank| cx.own.rank == Some(rank)).map_or(0, |rank| (rank + 1) % peaks.len());
    let Peak { value, step } = *peaks.get(rank).ok_or("There are no observations")?;
    cx.own.rank = Some(rank);
    cx.go_to(step);
    Ok((rank + 1, value))
}

pub(super) fn least_certain(cx: &mut Context<Overview>) -> Outcome {
    let (rank, doubt) = go_to_peak(cx, |bin| bin.least_certain)?;
    let best = significant(1.0 - doubt, 3);
    cx.say(format!(
        "Least certain, no. {rank}: the likeliest state has γ = {best}. U goes to the next."
    ));
    Ok(())
}

pub(super) fn most_surprising(cx: &mut Context<Overview>) -> Outcome {
    let (rank, surprise) = go_to_peak(cx, |bin| bin.surprise)?;
    let ln = significant(-surprise, 4);
    cx.say(format!(
        "Most surprising, no. {rank}: ln P(this | the past) = {ln}. ! goes to the next."
    ));
    Ok(())
}

pub(super) fn ask(cx: &mut Context<LastSearch>) {
    match cx.model().symbols() {
        Some(_) => cx.open(Prompt::new("Find the symbols: ", find)),
        None => cx.open(Prompt::new("Go to the time: ", time)),
    }
}

pub(super) fn find(cx: &mut Context<LastSearch>, typed: &str) -> Outcome {
    let runs = read_text(typed, cx.model())?;
    let Some(Values::Symbols(codes)) = runs.into_iter().next().map(|run| run.values) else {
        return Err("Give a run of the model's symbols; :time finds a time label".into());
    };
    cx.own.0 = Some(Search::Symbols(codes));
    again(cx, Direction::Forward)
}

pub(super) fn again(cx: &mut Context<LastSearch>, direction: Direction) -> Outcome {
    let wanted = cx.own.0.clone().ok_or("Nothing is being searched for: * starts a search")?;
    search_from_cursor(cx, wanted, direction);
    Ok(())
}

pub(super) fn mistake(session: &mut Session, direction: Direction) -> Outcome {
    if session.data().iter().all(|sequence| sequence.labels.is_none()) {
        return Err("This data has no known states: --labels and --tagged read them".into());
    }
    checkpoints(session)?;
    search_from_cursor(session, Search::Mistake, direction);
    Ok(())
}

impl Search {
    /// Whether there is a match at `step`. `path` is Viterbi's, if it is known.
    fn is_at(&self, sequence: &Sequence, path: Option<&Codes>, step: usize) -> bool {
        match (self, &sequence.values) {
            (Self::Symbols(run), Values::Symbols(codes)) => {
                step + run.len() <= codes.len()
                    && (step..).zip(run.iter()).all(|(at, code)| codes.get(at) == code)
            }
            (Self::Symbols(_), Values::Numbers(_)) => false,
            (Self::Mistake, _) => {
                sequence.labels.as_ref().zip(path).is_some_and(|(known, path)| {
                    known.get(step).is_some_and(|state| path.get(step) != Some(state))
                })
            }
        }
    }

    /// The nearest match within `steps`.
    fn within(
        &self,
        sequence: &Sequence,
        path: Option<&Codes>,
        mut steps: Range<usize>,
        direction: Direction,
    ) -> Option<usize> {
        let is_match = |&step: &usize| self.is_at(sequence, path, step);
        if direction == Direction::Forward { steps.find(is_match) } else { steps.rfind(is_match) }
    }

    fn decode(&self, engine: &Engine, sequence: &Sequence) -> Option<Codes> {
        let needed = matches!(self, Self::Mistake) && sequence.labels.is_some();
        let paths =
            needed.then(|| engine.decode(std::slice::from_ref(sequence), Method::Viterbi))?;
        Some(paths.ok()?.pop()?.states)
    }
}

/// Searches from the cursor through every sequence, and round to the cursor again.
fn search_from_cursor(session: &mut Session, wanted: Search, direction: Direction) {
    let (here, step, len) =
        (session.cursor.sequence, session.cursor.step, session.sequence().len());
    let (before, after) = (0..step, len.min(step + 1)..len);
    let (near, first, last) = match direction {
        Direction::Forward => (after.start..len.min(step + NEAR), after.clone(), 0..after.start),
        Direction::Backward => (step.saturating_sub(NEAR)..step, before, step..len),
    };
    if let Some(step) = wanted.within(session.sequence(), path(session).ok(), near, direction) {
        session.go_to(step);
        return count(session, wanted, "");
    }
    let (engine, data, revision) =
        (Arc::clone(session.engine()), Arc::clone(session.data()), session.revision());
    let (checkpoints, sought) = (session.checkpoints().cloned(), wanted.clone());
    let search = move |job: &JobHandle| {
        let others = (1..data.len()).take_while(|_| !job.watch.is_cancelled()).map(|turn| {
            let turn = if direction == Direction::Forward { turn } else { data.len() - turn };
            let other = (here + turn) % data.len();
            (other, 0..data[other].len())
        });
        [(here, first)].into_iter().chain(others).chain([(here, last)]).find_map(|(at, steps)| {
            let decoded = (at != here).then(|| wanted.decode(&engine, &data[at])).flatten();
            let path = if at == here {
                checkpoints.as_ref().and_then(|checkpoints| Some(&checkpoints.path()?.states))
            } else {
                decoded.as_ref()
            };
            Some((at, wanted.within(&data[at], path, steps, direction)?))
        })
    };
    session.spawn(SEARCH, search, move |session, found| match found {
        Some(found) => {
            if found.0 != here && found.0 < session.data().len() {
                session.go_to_sequence(found.0);
            }
            session.go_to(found.1);
            let went_round = (found <= (here, step)) == (direction == Direction::Forward)
                || found == (here, step);
            count(session, sought, if went_round { ". The search went round the end" } else { "" });
        }
        None if revision == session.revision() => session.warn("There is none in the data"),
        None => session.warn("None was found before the model or the data changed"),
    });
}

/// Says which of this sequence's matches the cursor is on, once they have been counted.
fn count(session: &mut Session, wanted: Search, remark: &'static str) {
    let (here, step, checkpoints) =
        (session.cursor.sequence, session.cursor.step, session.checkpoints().cloned());
    let (engine, data) = (Arc::clone(session.engine()), Arc::clone(session.data()));
    let scope = if data.len() > 1 { " in this sequence" } else { "" };
    let work = move |job: &JobHandle| {
        let sequence = &data[here];
        let decoded = checkpoints.is_none().then(|| wanted.decode(&engine, sequence)).flatten();
        let path =
            checkpoints.as_ref().and_then(|it| Some(&it.path()?.states)).or(decoded.as_ref());
        let matches = |steps: Range<usize>| {
            let steps = steps.take_while(|_| !job.watch.is_cancelled());
            steps.filter(|&step| wanted.is_at(sequence, path, step)).count()
        };
        let before = matches(0..step);
        let [rank, all] = [before + 1, before + matches(step..sequence.len())].map(text::grouped);
        let Some((labels, path)) =
            sequence.labels.as_ref().zip(path).filter(|_| matches!(wanted, Search::Mistake))
        else {
            return format!("Match {rank} of {all}{scope}{remark}");
        };
        let mut confusion = Confusion::new(engine.model().states.len());
        confusion.add(labels, path);
        let right = text::percent(Wide::from(confusion.accuracy().unwrap_or(0.0)));
        format!("Mistake {rank} of {all}{scope}; Viterbi is {right} right{remark}")
    };
    session.spawn(SEARCH, work, move |session, words| {
        if (session.cursor.sequence, session.cursor.step) == (here, step) {
            session.say(words);
        }
    });
}

/// The step whose label is nearest in time to `typed`, if they are all dates or all numbers.
fn nearest(times: &Times, typed: &str) -> Option<usize> {
    let is_number = |label: &str| label.parse::<f64>().is_ok();
    let wanted =
        moments(typed).filter(|_| times.iter().next().map(is_number) == Some(is_number(typed)))?;
    // Day, month and year come in the first order that makes a date of every label.
    (0..wanted.len()).find_map(|order| {
        let mut labels = times.iter().enumerate().filter(|(_, label)| !label.is_empty());
        let nearer = |best: (f64, usize), (step, label)| {
            let gap = (moments(label)?[order]? - wanted[order]?).abs();
            Some(if gap < best.0 { (gap, step) } else { best })
        };
        labels.try_fold((f64::INFINITY, 0), nearer).map(|(_, step)| step)
    })
}

/// The first step whose label is `typed`, or else begins with it, or else holds it.
fn labelled(times: &Times, typed: &str) -> Option<usize> {
    let tests: [fn(&str, &str) -> bool; 3] =
        [|a, b| a == b, |a, b| a.starts_with(b), |a, b| a.contains(b)];
    tests.iter().find_map(|test| times.iter().position(|label| test(label, typed)))
}

pub(super) fn time(cx: &mut Context<LastSearch>, typed: &str) -> Outcome {
    if cx.sequence().times.is_none() {
        return Err("This data has no time labels: :1234 goes to a step by its number".into());
    }
    let (data, here, typed) = (Arc::clone(cx.data()), cx.cursor.sequence, typed.to_owned());
    let search = move |_: &JobHandle| {
        let found = data[here].times.as_ref().and_then(|times| {
            let exact = labelled(times, &typed).map(|step| (step, None));
            let remark =
                |step| format!("No step is at {typed}; the nearest is {}", times.get(step));
            exact.or_else(|| nearest(times, &typed).map(|step| (step, Some(remark(step)))))
        });
        found.ok_or_else(|| format!("No time label holds {}", quoted(&typed)))
    };
    cx.spawn(SEARCH, search, |cx, found| match found {
        Ok((step, remark)) => {
            cx.go_to(step);
            remark.into_iter().for_each(|remark| cx.say(remark));
        }
        Err(reason) => cx.warn(reason),
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_followed_back_to_its_start() {
        let path: Codes = (0..20_000).map(|step| usize::from(step >= 3)).collect();
        assert_eq!([2, 3, 4099, 19_999].map(|step| run_start(&path, step)), [0, 3, 3, 3]);
    }

    #[test]
    fn a_date_with_no_row_leads_to_the_nearest() {
        let times: Times = ["9/11/2008", "9/12/2008", "9/15/2008"].into_iter().collect();
        assert_eq!(
            ["2008-09-14", "9/13/2008", "1 Jan 1990", "2030", "soon"].map(|it| nearest(&times, it)),
            [Some(2), Some(1), Some(0), None, None]
        );
    }

    #[test]
    fn a_whole_label_beats_a_part_of_one() {
        let times: Times = ["15", "51", "5"].into_iter().collect();
        assert_eq!(
            ["5", "1", "51", "7"].map(|typed| labelled(&times, typed)),
            [Some(2), Some(0), Some(1), None]
        );
    }
}
