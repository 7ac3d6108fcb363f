//! Where each pane goes. As the screen shrinks, panes are dropped in turn, and the focused one
//! stays.

use ratatui::layout::Rect;

use crate::tui::session::Session;
use crate::tui::state::{Layout, Pane};
use crate::tui::{analysis, panes};

/// Cuts `rows` off the top of `area`.
fn top(area: &mut Rect, rows: u16) -> Rect {
    let cut = Rect { height: rows.min(area.height), ..*area };
    *area = Rect { y: cut.bottom(), height: area.height - cut.height, ..*area };
    cut
}

/// Cuts `rows` off the bottom of `area`.
fn bottom(area: &mut Rect, rows: u16) -> Rect {
    let kept = top(area, area.height.saturating_sub(rows));
    std::mem::replace(area, kept)
}

/// The least width for two columns of panes, and the least height for two panes in a column.
const TWO_COLUMNS: u16 = 64;
const TWO_ROWS: u16 = 12;
/// The least heights of panes, borders included.
const TRAINING: u16 = 4;
const WHY: u16 = 6;
/// The least height of a screen that shows the model's description under the header.
const DESCRIPTION: u16 = 28;

/// Places the panes. If the focused one has nothing to show, the focus goes to the trellis.
pub(super) fn update(session: &mut Session) {
    if !has_content(session, session.ui.focus) {
        session.ui.focus = Pane::Trellis;
    }
    session.ui.layout = layout(session);
}

fn layout(session: &Session) -> Layout {
    let mut body = Rect::from(session.ui.size);
    let footer = bottom(&mut body, 1);
    let header = top(&mut body, u16::from(session.ui.size.height > 5));
    let has_description = session.ui.size.height >= DESCRIPTION && !session.ui.zoomed;
    let description =
        top(&mut body, if has_description { panes::bars::description_height(session) } else { 0 });
    let mut panes = match session.ui.focus {
        _ if session.ui.zoomed => Vec::new(),
        Pane::Trellis | Pane::Why if session.ui.is_presenting => {
            trellis_and_why(session, body).into()
        }
        _ => arrange(session, body),
    };
    panes.retain(|(_, area)| area.height > 2 && area.width > 4);
    let is_placed = panes.iter().any(|placed| placed.0 == session.ui.focus);
    if !is_placed && has_content(session, session.ui.focus) && !body.is_empty() {
        let is_why = session.ui.zoomed && session.ui.is_why_zoomed;
        panes = vec![(if is_why { Pane::Why } else { session.ui.focus }, body)];
    }
    Layout { header, description, body, footer, panes }
}

/// Whether `pane` has anything to show for this data.
fn has_content(session: &Session, pane: Pane) -> bool {
    pane != Pane::Overview || analysis::overview_height(session, Rect::from(session.ui.size)) > 0
}

fn arrange(session: &Session, mut body: Rect) -> Vec<(Pane, Rect)> {
    let is_tall = body.height >= 32;
    let strip = panes::observations::height(session, is_tall);
    let most = (body.width * 2 / 5).max(34).min(body.width / 2);
    let width = if body.width < TWO_COLUMNS { 0 } else { panes::model::width(session, most) };
    let has_room = panes::model::height(session) + TRAINING + strip <= body.height;
    if has_room
        && !has_content(session, Pane::Overview)
        && panes::observations::fits_whole(session, width)
    {
        return arrange_in_columns(session, body, width, strip);
    }
    let spare = body.height.saturating_sub(TWO_ROWS.min(body.height * 2 / 3));
    let mut observations = bottom(&mut body, if spare >= strip { strip } else { 0 });
    let chart = analysis::overview_height(session, Rect::from(session.ui.size));
    let wanted =
        (panes::model::height(session) + TRAINING).min(body.height * 3 / 4) * u16::from(is_tall);
    let chart = chart.min(body.height.saturating_sub(wanted.max(TWO_ROWS + 1)));
    let overview = bottom(&mut body, if chart > 2 { chart } else { 0 });

    let mut left = Rect { width, ..body };
    let right = Rect { x: left.right(), width: body.width - width, ..body };
    let spare = left.height.saturating_sub(panes::model::height(session));
    let training = if spare < TRAINING && !is_tall {
        // The model needs the whole column, so Baum-Welch goes beside the observations.
        let beside = Rect { width, ..observations };
        observations = Rect { x: beside.right(), width: right.width, ..observations };
        beside
    } else {
        let least = TRAINING.max(left.height / 4) * u16::from(is_tall);
        bottom(&mut left, spare.max(least))
    };

    let [trellis, why] = trellis_and_why(session, right);
    vec![
        (Pane::Model, left),
        (Pane::Training, training),
        trellis,
        why,
        (Pane::Overview, overview),
        (Pane::Observations, observations),
    ]
}

/// A short sequence goes under the model, which leaves the full height to the trellis and Why.
fn arrange_in_columns(session: &Session, body: Rect, width: u16, strip: u16) -> Vec<(Pane, Rect)> {
    let mut left = Rect { width, ..body };
    let right = Rect { x: left.right(), width: body.width - width, ..body };
    let model = top(&mut left, panes::model::height(session));
    let observations = bottom(&mut left, strip);
    let [trellis, why] = trellis_and_why(session, right);
    vec![
        (Pane::Model, model),
        (Pane::Training, left),
        trellis,
        why,
        (Pane::Observations, observations),
    ]
}

fn trellis_and_why(session: &Session, mut area: Rect) -> [(Pane, Rect); 2] {
    let why = panes::why::height(session).clamp(WHY, WHY.max(area.height / 2));
    let height = match area.height {
        TWO_ROWS.. => panes::trellis::height(session, area.as_size(), why),
        whole => whole,
    };
    [(Pane::Trellis, top(&mut area, height)), (Pane::Why, area)]
}

/// Shows only the trellis and Why, or all the panes again.
pub(super) fn toggle_presenting(session: &mut Session) {
    session.ui.is_presenting ^= true;
    (session.ui.zoomed, session.ui.focus) = (false, Pane::Trellis);
}

/// Gives the focus to the next pane, or the one before.
pub(super) fn cycle_focus(session: &mut Session, forward: bool) {
    let mut panes: Vec<_> =
        Pane::ALL.into_iter().filter(|&pane| has_content(session, pane)).collect();
    if !forward {
        panes.reverse();
    }
    let after = panes.iter().skip_while(|&&pane| pane != session.ui.focus).nth(1);
    session.ui.focus = *after.unwrap_or(&panes[0]);
}
