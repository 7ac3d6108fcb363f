//! A walk-through on screen: the present stop's arithmetic, and the pseudocode beside it.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::position::{PACES, Walk, on_best_path};
use super::quiz::{draw_question, draw_tally};
use super::script::Stop;
use crate::explain::subscript;
use crate::math::{Wide, significant};
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, below, text};
use crate::tui::lessons::path_text::path_line;
use crate::tui::lessons::workspace::Workspace;
use crate::tui::panes::why::entry;
use crate::tui::panes::why::working::Working;
use crate::tui::session::Session;

pub(super) fn draw(walk: &Walk, scene: &Scene, canvas: &mut Canvas) {
    let (stop, theme) = (walk.stop(scene), canvas.theme);
    let motion = if walk.is_playing { "▶ playing" } else { "paused" };
    let (algorithm, quiz) = (walk.algorithm.title(), &walk.quiz);
    let title = match quiz.asking {
        Some(_) if quiz.tally.total() > 0 => {
            format!("{algorithm} · your turn · {}", quiz.tally.score())
        }
        Some(_) => format!("{algorithm} · your turn"),
        None => format!("{algorithm} · by {} · {motion} at {}/s", walk.stride, PACES[walk.pace]),
    };
    let code = if scene.model().transitions.durations().is_some() {
        "Pseudocode (plain HMM)"
    } else {
        "Pseudocode"
    };
    let Workspace { main, side } = Workspace::draw(scene, canvas, &title, code);
    draw_pseudocode(walk, scene, side, canvas);
    if let Some(asking) = &quiz.asking {
        return draw_question(walk, asking, scene, main, canvas);
    } else if quiz.shows_tally {
        return draw_tally(walk, scene, main, canvas);
    }
    let (words, advice) = match (stop, walk.explanation(scene)) {
        (Stop::Start, _) => (
            walk.algorithm.purpose(),
            "Press a to work it out yourself, → to be shown the first cell, ↓ to go term by term, or Space to watch.",
        ),
        (Stop::Apply, _) => {
            (guarantee(scene), "Press → to make this update, or Esc to leave the model as it is.")
        }
        (Stop::Trace(step), _) => return draw_trace(scene, step, main, canvas),
        (_, Some(why)) => {
            Working { why, picked: None, shown: walk.terms }.draw(scene, main, canvas);
            return;
        }
        (Stop::Entry(at), None) if !scene.is_running(entry::COUNTING) => {
            (
                "This number is not found as one count over another.",
                scene.counted.expectation.as_ref().map_or(
                    "Weights are not trained, and nor is a model on impossible data.",
                    |it| it.without_ratio(at, scene.frozen()),
                ),
            )
        }
        (_, None) => ("", "Working it out…"),
    };
    let row = canvas.prose(main, 0, words, Style::new());
    canvas.prose(main, row + usize::from(row > 0), advice, theme.dim());
}

/// What an update does, and what it cannot lower.
fn guarantee(session: &Session) -> &'static str {
    if session.training.rules.pseudocount > 0.0 {
        "All the new numbers replace the old at once. With a pseudocount, the data may be less likely under them."
    } else if session.data().iter().any(|sequence| sequence.labels.is_some()) {
        "All the new numbers replace the old at once. The data with its labels cannot be less likely under them."
    } else {
        "All the new numbers replace the old at once. The data cannot be less likely under them."
    }
}

fn draw_pseudocode(walk: &Walk, session: &Session, area: Rect, canvas: &mut Canvas) {
    let (script, theme) = (walk.script(session), canvas.theme);
    let lines = script.pseudocode(session.model(), session.sequence());
    let current = script.line(walk.stop(session), walk.terms.is_some());
    let width = usize::from(area.width);
    // In ASCII a line is longer, and may need a second row.
    let mut rows = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let line = session.spelled(line);
        let first = text::wrap(&line, width).first().map_or(0, |first| first.len());
        let (first, rest) = line.split_at(first);
        rows.push((at, first.to_owned()));
        rows.extend((!rest.is_empty()).then(|| (at, format!("  {rest}"))));
    }
    let here = rows.iter().position(|row| Some(row.0) == current).unwrap_or(0);
    let shown = text::page(here, rows.len(), area.height.into());
    for (row, (at, words)) in rows[shown].iter().enumerate() {
        let style = match lines[*at].starts_with(' ') {
            _ if current == Some(*at) => theme.cursor(),
            true => Style::new(),
            false => theme.dim(),
        };
        canvas.line(area, row, Span::styled(text::pad(words, width.min(38)), style));
    }
}

fn draw_trace(session: &Session, step: usize, area: Rect, canvas: &mut Canvas) {
    let (names, theme) = (&session.model().states, canvas.theme);
    let (Some(path), Some(state)) =
        (session.checkpoints().and_then(|it| it.path()), on_best_path(session, step))
    else {
        canvas.prose(area, 0, "There is no best path to trace.", theme.dim());
        return;
    };
    let (name, here, next) = (&names[state], subscript(step + 1), subscript(step + 2));
    let (rule, words) = match on_best_path(session, step + 1) {
        Some(to) if session.model().transitions.durations().is_some() => (
            format!("ψ{next}({}, its age)", names[to]),
            "Each age of a stay has its own ψ. The trellis shows only that of the best age.".into(),
        ),
        Some(to) => (
            format!("ψ{next}({})", names[to]),
            format!("The best way into {} at step {} came from {name}.", names[to], step + 2),
        ),
        None => {
            let end = if session.model().end.is_some() { " · end(i)" } else { "" };
            (format!("best i of δ{here}(i){end}"), format!("The best path of all ends in {name}."))
        }
    };
    let state = Span::styled(name.as_str(), theme.state(state).bold());
    canvas.line(
        area,
        0,
        Line::from(vec![
            session.spelled(&format!("q{here}")).bold(),
            session.spelled(&format!(" = {rule} = ")).into(),
            state,
        ]),
    );
    let mut line = path_line(
        session,
        &path.states,
        None,
        step..session.sequence().len(),
        usize::from(area.width).saturating_sub(2),
    );
    if step > 0 {
        line.spans.insert(0, Span::styled("… ", theme.dim()));
    }
    canvas.line(area, 2, line);
    let row = canvas.prose(area, 4, &words, Style::new());
    if step == 0 {
        let chance = significant(Wide::from_ln(path.log_probability), 6);
        let done = format!("That is the whole path. With the data, it comes to {chance}.");
        canvas.prose(below(area, row), 0, &done, theme.good());
    }
}
