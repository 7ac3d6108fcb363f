//! The Why pane for one of the model's numbers: its meaning, its interval and its Baum-Welch
//! update.

use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;

use super::working::Working;
use crate::engine::{Engine, Held, Interval};
use crate::explain::{Expectation, Explanation};
use crate::math::significant;
use crate::model::{Entry, Model, Role};
use crate::tui::draw::{Canvas, below};
use crate::tui::labels::short_label;
use crate::tui::panes::update;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::Pane;
use crate::tui::state::inference::{Counted, step_cost};

pub(in crate::tui) const COUNTING: &str = "counting";
/// The counts of an update that is not being explained are computed only if that takes at most this
/// many multiplications.
const CHEAP_COST: usize = 20_000_000;

/// Whether Why is about the model, and not the trellis.
pub(super) fn is_about_model(session: &Session) -> bool {
    session.ui.focus == Pane::Model || is_about_update(session)
}

/// Whether `key` goes back or forward by an update.
pub(super) fn changes_update(key: KeyCode) -> bool {
    matches!(key, KeyCode::Char(',' | '.'))
}

/// Whether Why shows a whole update: in the Baum-Welch pane, or straight after the key that made
/// it.
fn is_about_update(session: &Session) -> bool {
    let has_changed_update =
        session.ui.focus == Pane::Trellis && changes_update(session.ui.pressed[0]);
    (session.ui.focus == Pane::Training || has_changed_update)
        && model_before_update(session).is_some()
}

/// The model that the update on screen was made from.
pub(super) fn model_before_update(session: &Session) -> Option<&Arc<Model>> {
    session.run()?.before()
}

/// The entry that Why is about, if it is about one.
pub(super) fn explained_entry(session: &Session) -> Option<Entry> {
    (!is_about_update(session)).then_some(session.cursor.entry)
}

/// Computes the expected counts of the update on screen, or else of the next. A walk-through
/// always needs those of the next.
pub(in crate::tui) fn refresh(session: &mut Session) {
    if session.ui.focus == Pane::Model {
        session.want_errors();
    }
    let wants_next = session.counted.wants_next;
    session.ui.is_why_zoomed &= session.ui.zoomed && is_about_model(session);
    let old = model_before_update(session).filter(|_| !wants_next).cloned();
    let asked = Some((session.revision(), old.is_some()));
    if session.counted.asked == asked {
        return;
    }
    session.cancel(COUNTING);
    (session.counted.asked, session.counted.expectation) = (None, None);
    let steps = || session.data().iter().map(|sequence| sequence.len()).sum::<usize>();
    let is_cheap = || steps().saturating_mul(step_cost(session.model())) <= CHEAP_COST;
    let is_wanted = wants_next
        || is_about_model(session) && old.is_some()
        || (is_about_model(session) || old.is_some()) && is_cheap();
    if is_wanted && !session.is_training() && session.model().normalized && steps() > 0 {
        session.counted.asked = asked;
        let model = old.unwrap_or_else(|| Arc::clone(session.model()));
        let data = Arc::clone(session.data());
        let count = move |job: &JobHandle| {
            Expectation::new(&Engine::new(model).watching(job.watch.clone()), &data).ok()
        };
        session.spawn(COUNTING, count, |session, counted| session.counted.expectation = counted);
    }
}

/// How the update computes `entry`, once the expected counts are known.
pub(in crate::tui) fn explanation(session: &Session, entry: Entry) -> Option<Explanation> {
    let Counted { asked, expectation, .. } = &session.counted;
    let (expectation, (_, is_past)) = expectation.as_ref().zip(*asked)?;
    let mut why = expectation.entry(entry, session.frozen())?;
    let (old, now) = (expectation.model().get(entry), session.model().get(entry));
    let ratio = why.value.to_f64() * if why.is_negative { -1.0 } else { 1.0 };
    let (was, update) = (significant(old, 6), session.run().map_or(0, |run| run.at));
    why.subject = format!("{} {}", if is_past { "new" } else { "next" }, why.subject);
    why.meaning = match is_past {
        true => format!("Was {was} before update {update}. {}", why.meaning),
        false => format!("It is {was} now. {}", why.meaning),
    };
    if is_past && (now - ratio).abs() > 1e-9 * now.abs() {
        why.notes.push(format!(
            "It became {}, because a pseudocount, a minimum variance or a shared value also applies.",
            significant(now, 6)
        ));
    }
    if is_past {
        why.notes.push("Its γ and ξ are those from before the update.".into());
    }
    Some(why)
}

fn draw_update(session: &Session, area: Rect, canvas: &mut Canvas) {
    let title = format!("Why · update {}", session.run().map_or(0, |run| run.at));
    let inner = canvas.frame(area, title, false);
    let is_whole = update::draw(session, inner, canvas);
    let zoom = if session.ui.zoomed { Some("Z back") } else { (!is_whole).then_some("Z all") };
    canvas.hints(area, zoom.into_iter().chain([". update", ", back", "W walk through one"]));
}

pub(super) fn draw(session: &Session, area: Rect, canvas: &mut Canvas) {
    let (model, theme) = (session.model(), canvas.theme);
    let Some(entry) = explained_entry(session) else { return draw_update(session, area, canvas) };
    let inner = canvas.frame(area, "Why", false);
    let (why, is_past) = (explanation(session, entry), model_before_update(session).is_some());
    let (mut row, is_frozen) = (0, session.frozen().contains(entry));
    // In a low pane, a past update is shown in place of the definition and the interval, unless the
    // entry is frozen or has converged.
    if why.is_none() || !is_past || is_at_optimum(session, entry) || is_frozen || inner.height > 12
    {
        let value = format!(" = {}", significant(model.get(entry), 6));
        let label =
            short_label(session, entry, usize::from(inner.width).saturating_sub(value.len()));
        canvas.line(inner, 0, Line::from(vec![label.bold(), value.into()]));
        row = interval(session, entry)
            .map_or(1, |words| canvas.prose(inner, 1, &words, theme.accent()));
        for line in derivation(session, entry) {
            row = canvas.prose(inner, row, &line, Style::new());
        }
        row = canvas.prose(inner, row, &model.meaning(entry), Style::new());
        row += usize::from(inner.height > 5);
    }
    let rest = below(inner, row);
    let mut has_more = false;
    match why {
        _ if is_frozen => {
            canvas.prose(rest, 0, "It is frozen, so training leaves it alone.", theme.dim());
        }
        Some(why) if !is_past && rest.height < 9 => {
            let next =
                format!("An update would make it {}, from expected counts.", why.conclusion(4));
            canvas.prose(rest, 0, &next, theme.dim());
            has_more = true;
        }
        Some(why) => {
            let is_folded = why.terms.len() + 3 > rest.height.into();
            let used = Working { why, picked: None, shown: None }.draw(session, rest, canvas);
            has_more = is_folded || used.is_none();
        }
        None if session.is_running(COUNTING) => _ = canvas.prose(rest, 0, "Counting…", theme.dim()),
        None => {
            if let Some(counted) =
                session.counted.expectation.as_ref().filter(|_| !is_given(model, entry))
            {
                let words = format!(
                    "{} It is not a ratio of expected counts.",
                    counted.without_ratio(entry, session.frozen())
                );
                canvas.prose(rest, 0, &words, theme.dim());
            }
        }
    }
    let zoom = if session.ui.zoomed {
        "Z back"
    } else if has_more {
        "Z more"
    } else {
        ""
    };
    let hints = [zoom, ". update", if is_past { ", back" } else { "" }, "W walk through one"];
    canvas.hints(area, hints.into_iter().filter(|hint| !hint.is_empty()));
}

fn is_given(model: &Model, entry: Entry) -> bool {
    model.parameter(entry.table).is_some_and(|parameter| parameter.definition.role == Role::Given)
}

/// The derivation of the entry's value at the cursor's step. For an effect, it is that of the entry
/// that the effect acts on.
fn derivation(session: &Session, entry: Entry) -> Vec<String> {
    let entry = Entry { table: entry.table.base(), ..entry };
    // No move leads into the first step.
    let first = usize::from(entry.table == session.model().transitions.table());
    super::cell::explainer(session).map_or(Vec::new(), |explainer| {
        explainer.derivation(entry, session.parameter_step().max(first))
    })
}

/// Whether the entry lies within a twentieth of a standard error of its optimum. With no standard
/// error, it must agree with the optimum to about four digits.
fn is_at_optimum(session: &Session, entry: Entry) -> bool {
    let Some(Ok(summary)) = session.errors() else { return false };
    let distance = (summary.model.get(entry) - session.model().get(entry)).abs();
    let size = summary.model.get(entry).abs().max(1.0);
    distance <= summary.interval(entry).map_or(1e-4 * size, |it| 0.05 * it.standard_error)
}

/// The entry's confidence interval in words, or why it has none, once that is known.
fn interval(session: &Session, entry: Entry) -> Option<String> {
    let summary = session.errors()?.as_ref().ok()?;
    let reason = match summary.interval(entry) {
        Ok(Interval { standard_error, lower, upper }) => {
            let (optimum, level) = (summary.model.get(entry), 100.0 * summary.level);
            let about = if !is_at_optimum(session, entry) {
                format!(", about the optimum {}", significant(optimum, 4))
            } else {
                String::new()
            };
            let [lower, upper] = [lower, upper].map(|end| significant(end, 4));
            return Some(format!(
                "{level}%: {lower} to {upper}, SE {}{about}",
                significant(standard_error, 2)
            ));
        }
        Err(Held::Frozen | Held::Structural) => return None,
        Err(Held::OneSequence) => "one sequence has only one start",
        Err(Held::Boundary) => "it is at the edge of its range",
        Err(Held::Undetermined) => "the data does not determine it",
    };
    Some(format!("No interval: {reason}."))
}
