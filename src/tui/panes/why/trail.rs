//! Following a term to the cell that it came from, and coming back the same way.

use ratatui::text::{Line, Span};

use super::cell::{FEW_TERMS, explanation};
use crate::explain::{Cell, Combine, Explanation, Input, Numbers, Term};
use crate::tui::labels::with_short_names;
use crate::tui::session::Session;
use crate::tui::state::cursor::Trail;

pub(in crate::tui) fn refresh(session: &mut Session) {
    let (here, states) = (Some(session.cell()), session.model().states.len());
    let trail = &mut session.trail;
    if trail.here != here || trail.behind.iter().any(|cell| cell.state.max(cell.to) >= states) {
        *trail = Trail { here, ..Trail::default() };
    }
}

/// The cells that can be followed from `why`, in the order of its terms.
pub(super) fn sources(why: &Explanation) -> Vec<Cell> {
    let cell = |input| if let Input::Cell(cell) = input { Some(cell) } else { None };
    let mut sources: Vec<Cell> = match why.combine {
        Combine::Sum | Combine::Max => why.terms.iter().filter_map(Term::source).collect(),
        _ => why.times.iter().filter_map(|named| cell(named.factor.input)).collect(),
    };
    sources.dedup();
    sources
}

/// The cell that Enter goes to: the user's pick, or else the source of the largest term.
pub(super) fn picked(session: &Session, why: &Explanation) -> Option<Cell> {
    let sources = sources(why);
    let is_source = |cell: &Cell| sources.contains(cell);
    let largest = || why.largest_term()?.source().filter(is_source);
    session.trail.picked.filter(is_source).or_else(largest).or(sources.first().copied())
}

/// Picks the next term, or the one before.
pub(in crate::tui) fn pick(session: &mut Session, by: isize) {
    let Some(mut why) = explanation(session) else { return };
    // Many terms are shown with the largest first.
    if why.terms.len() > FEW_TERMS {
        why.sort();
    }
    let (sources, picked) = (sources(&why), picked(session, &why));
    if let Some(at) = sources.iter().position(|&cell| Some(cell) == picked) {
        let next = (at as isize + by).rem_euclid(sources.len() as isize);
        session.trail.picked = Some(sources[next as usize]);
    }
}

pub(in crate::tui) fn follow(session: &mut Session) {
    let Some(why) = explanation(session) else { return };
    match picked(session, &why) {
        Some(cell) => go(session, cell),
        None => session
            .inform("This is the base case: it comes from the model alone. Backspace goes back"),
    }
}

/// Goes to `cell`, and records the way back.
pub(super) fn go(session: &mut Session, cell: Cell) {
    let from = session.cell();
    session.show(cell);
    let trail = &mut session.trail;
    trail.behind.push(from);
    (trail.here, trail.picked) = (Some(cell), None);
}

pub(in crate::tui) fn back(session: &mut Session) {
    let Some(cell) = session.trail.behind.pop() else {
        return session.inform("Enter follows a term to its cell, and Backspace comes back");
    };
    (session.trail.here, session.trail.picked) = (Some(cell), Some(session.cell()));
    session.show(cell);
}

pub(super) fn has_way_back(session: &Session) -> bool {
    !session.trail.behind.is_empty()
}

/// A cell's name, short enough for a border.
pub(super) fn label(session: &Session, cell: Cell) -> String {
    session.spelled(&with_short_names(
        session.model(),
        &cell.label(session.model(), Numbers::Plain),
        12,
    ))
}

/// The pane's title, with as much of the trail as fits in `room`.
pub(super) fn title(session: &Session, room: usize) -> Line<'static> {
    let (mut title, theme) = (Line::from("Why"), session.theme());
    for cell in session.trail.behind.iter().rev() {
        let crumb = Span::raw(format!(" {} ›", label(session, *cell)));
        if title.width() + crumb.width() + 2 > room {
            title.spans.insert(1, Span::styled(" …", theme.dim()));
            break;
        }
        title.spans.insert(1, crumb.style(theme.dim().not_bold()));
    }
    title
}
