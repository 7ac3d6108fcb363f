//! Searching for a run of symbols, a decoding mistake or a time label.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::jumps::{Direction, checkpoints, path};
use crate::engine::{Checkpoints, Confusion, Engine, Method};
use crate::files::data::{parse_time, read_text};
use crate::math::Wide;
use crate::model::{Codes, Sequence, Times, Values, quoted};
use crate::tui::context::Context;
use crate::tui::draw::text;
use crate::tui::overlays::Prompt;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::Outcome;

const SEARCH: &str = "searching";
/// This many steps are searched on the explorer's thread, and the rest in the background.
const NEAR_STEPS: usize = 200_000;

/// The search that `n` and `N` repeat.
#[derive(Default)]
pub(super) struct LastSearch(Option<Search>);

#[derive(Clone)]
enum Search {
    /// A run of these symbols.
    Symbols(Codes),
    /// A step where the Viterbi path differs from the known state.
    Mistake,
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

    /// The Viterbi path of `sequence`, if this search needs it: from `checkpoints`, or else
    /// decoded.
    fn path<'a>(
        &self,
        engine: &Engine,
        sequence: &Sequence,
        checkpoints: Option<&'a Checkpoints>,
    ) -> Option<Cow<'a, Codes>> {
        if !matches!(self, Self::Mistake) || sequence.labels.is_none() {
            return None;
        }
        if let Some(checkpoints) = checkpoints {
            return Some(Cow::Borrowed(&checkpoints.path()?.states));
        }
        let mut paths = engine.decode(std::slice::from_ref(sequence), Method::Viterbi).ok()?;
        Some(Cow::Owned(paths.pop()?.states))
    }
}

/// Searches every sequence, starting at the cursor and wrapping around to it.
fn search_from_cursor(session: &mut Session, wanted: Search, direction: Direction) {
    let (here, step, len) =
        (session.cursor.sequence, session.cursor.step, session.sequence().len());
    let (before, after) = (0..step, len.min(step + 1)..len);
    let (near, first, last) = match direction {
        Direction::Forward => {
            (after.start..len.min(step + NEAR_STEPS), after.clone(), 0..after.start)
        }
        Direction::Backward => (step.saturating_sub(NEAR_STEPS)..step, before, step..len),
    };
    if let Some(step) = wanted.within(session.sequence(), path(session).ok(), near, direction) {
        session.go_to(step);
        return show_rank(session, wanted, "");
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
            let path =
                wanted.path(&engine, &data[at], checkpoints.as_deref().filter(|_| at == here));
            Some((at, wanted.within(&data[at], path.as_deref(), steps, direction)?))
        })
    };
    session.spawn(SEARCH, search, move |session, found| match found {
        Some(found) => {
            if found.0 != here && found.0 < session.data().len() {
                session.go_to_sequence(found.0);
            }
            session.go_to(found.1);
            let has_wrapped = (found <= (here, step)) == (direction == Direction::Forward)
                || found == (here, step);
            let remark = if has_wrapped { ". The search wrapped around" } else { "" };
            show_rank(session, sought, remark);
        }
        None if revision == session.revision() => session.warn("There is none in the data"),
        None => session.warn("None was found before the model or the data changed"),
    });
}

/// Counts this sequence's matches in the background, and then shows which one the cursor is on.
fn show_rank(session: &mut Session, wanted: Search, remark: &'static str) {
    let (here, step, checkpoints) =
        (session.cursor.sequence, session.cursor.step, session.checkpoints().cloned());
    let (engine, data) = (Arc::clone(session.engine()), Arc::clone(session.data()));
    let scope = if data.len() > 1 { " in this sequence" } else { "" };
    let work = move |job: &JobHandle| {
        let sequence = &data[here];
        let path = wanted.path(&engine, sequence, checkpoints.as_deref());
        let path = path.as_deref();
        let matches = |steps: Range<usize>| {
            let steps = steps.take_while(|_| !job.watch.is_cancelled());
            steps.filter(|&step| wanted.is_at(sequence, path, step)).count()
        };
        let before = matches(0..step);
        let [rank, all] = [before + 1, before + matches(step..sequence.len())].map(text::grouped);
        let Some((labels, path)) = sequence.labels.as_ref().zip(path) else {
            return format!("Match {rank} of {all}{scope}{remark}");
        };
        let mut confusion = Confusion::new(engine.model().states.len());
        confusion.add(labels, path);
        let right = text::percent(Wide::from(confusion.accuracy().unwrap_or(0.0)));
        format!("Mistake {rank} of {all}{scope}; Viterbi is {right} right{remark}")
    };
    session.spawn(SEARCH, work, move |session, words| {
        if (session.cursor.sequence, session.cursor.step) == (here, step) {
            session.inform(words);
        }
    });
}

/// The step whose label is nearest in time to `typed`, if they are all dates or all numbers.
fn nearest(times: &Times, typed: &str) -> Option<usize> {
    let is_number = |label: &str| label.parse::<f64>().is_ok();
    let wanted = parse_time(typed)
        .filter(|_| times.iter().next().map(is_number) == Some(is_number(typed)))?;
    // A date has a reading for each order of day, month and year. The first order that is valid for
    // every label is used.
    (0..wanted.len()).find_map(|order| {
        let mut labels = times.iter().enumerate().filter(|(_, label)| !label.is_empty());
        let nearer = |best: (f64, usize), (step, label)| {
            let gap = (parse_time(label)?[order]? - wanted[order]?).abs();
            Some(if gap < best.0 { (gap, step) } else { best })
        };
        labels.try_fold((f64::INFINITY, 0), nearer).map(|(_, step)| step)
    })
}

/// The first step whose label is `typed`, or else begins with it, or else contains it.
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
        found.ok_or_else(|| format!("No time label contains {}", quoted(&typed)))
    };
    cx.spawn(SEARCH, search, |cx, found| match found {
        Ok((step, remark)) => {
            cx.go_to(step);
            remark.into_iter().for_each(|remark| cx.inform(remark));
        }
        Err(reason) => cx.warn(reason),
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_with_no_row_leads_to_the_nearest() {
        let times: Times = ["9/11/2008", "9/12/2008", "9/15/2008"].into_iter().collect();
        assert_eq!(
            ["2008-09-14", "9/13/2008", "1 Jan 1990", "2030", "soon"].map(|it| nearest(&times, it)),
            [Some(2), Some(1), Some(0), None, None]
        );
    }

    #[test]
    fn a_whole_label_is_preferred_to_a_part_of_one() {
        let times: Times = ["15", "51", "5"].into_iter().collect();
        assert_eq!(
            ["5", "1", "51", "7"].map(|typed| labelled(&times, typed)),
            [Some(2), Some(0), Some(1), None]
        );
    }
}
