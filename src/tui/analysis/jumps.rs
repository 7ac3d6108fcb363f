//! Moving the cursor to changes of state, and to peaks of uncertainty or surprise.

use std::sync::Arc;

use super::overview::digest::{Bin, Peak};
use super::overview::state::Overview;
use crate::engine::Checkpoints;
use crate::math::significant;
use crate::model::Codes;
use crate::tui::context::Context;
use crate::tui::draw::text;
use crate::tui::labels::step_label;
use crate::tui::session::Session;
use crate::tui::state::{Outcome, Refusal};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

pub(super) fn checkpoints(session: &Session) -> Result<&Arc<Checkpoints>, Refusal> {
    session.checkpoints().ok_or_else(|| "The states are still being worked out".into())
}

/// The Viterbi path of the cursor's sequence.
pub(super) fn path(session: &Session) -> Result<&Codes, Refusal> {
    checkpoints(session)?
        .path()
        .map(|path| &path.states)
        .filter(|path| !path.is_empty())
        .ok_or_else(|| "No path of states explains this data".into())
}

/// The first step of the run that holds `step`.
fn run_start(path: &Codes, step: usize) -> usize {
    const CHUNK: usize = 4096;
    let state = path.get(step);
    let mut end = step;
    // `run_end` is much faster than `get` for each step, so a long run is skipped in chunks.
    while end > CHUNK && path.slice(end - CHUNK..end + 1).run_end(0) > CHUNK {
        end -= CHUNK;
    }
    (0..end).rfind(|&before| path.get(before) != state).map_or(0, |before| before + 1)
}

/// Goes to the start of the next run of one state, or of the last run that starts before the
/// cursor.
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
    session.inform(format!("{name} from {from} to {to}, a stay of {}", text::grouped(end - start)));
    Ok(())
}

/// Goes to the highest peak, or from one peak to the next highest. Returns its rank, from 1, and
/// its value.
fn go_to_peak(cx: &mut Context<Overview>, peak: fn(&Bin) -> Peak) -> Result<(usize, f64), Refusal> {
    path(cx)?;
    if !Overview::are_current(&cx.scene()) {
        return Err("The sequence is still being summarised".into());
    }
    let mut peaks: Vec<_> = cx.own.whole.bins().map(peak).collect();
    peaks.sort_by(|a, b| b.value.total_cmp(&a.value));
    let here = peaks.iter().take(100).position(|peak| peak.step == cx.cursor.step);
    // The ranking continues only if the last jump put the cursor on this peak.
    let rank =
        here.filter(|&rank| cx.own.rank == Some(rank)).map_or(0, |rank| (rank + 1) % peaks.len());
    let Peak { value, step } = *peaks.get(rank).ok_or("There are no observations")?;
    cx.own.rank = Some(rank);
    cx.go_to(step);
    Ok((rank + 1, value))
}

pub(super) fn least_certain(cx: &mut Context<Overview>) -> Outcome {
    let (rank, uncertainty) = go_to_peak(cx, |bin| bin.least_certain)?;
    let best = significant(1.0 - uncertainty, 3);
    cx.inform(format!(
        "Least certain, no. {rank}: the likeliest state has γ = {best}. U goes to the next."
    ));
    Ok(())
}

pub(super) fn most_surprising(cx: &mut Context<Overview>) -> Outcome {
    let (rank, surprise) = go_to_peak(cx, |bin| bin.surprise)?;
    let ln = significant(-surprise, 4);
    cx.inform(format!(
        "Most surprising, no. {rank}: ln P(this | the past) = {ln}. ! goes to the next."
    ));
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
}
