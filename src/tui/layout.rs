//! Where each pane goes. As the screen shrinks, panes give way in turn, and the focused one stays.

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

/// Places the panes, and takes the focus from one that has nothing to show.
pub(super) fn update(session: &mut Session) {
    if !has(session, session.ui.focus) {
        session.ui.focus = Pane::Trellis;
    }
    session.ui.layout = layout(session);
}

fn layout(session: &Session) -> Layout {
    let mut body = Rect::from(session.ui.size);
    let footer = bottom(&mut body, 1);
    let header = top(&mut body, u16::from(session.ui.size.height > 5));
    let mut panes = if session.ui.zoomed { Vec::new() } else { arrange(session, body) };
    panes.retain(|(_, area)| area.height > 2 && area.width > 4);
    let is_placed = panes.iter().any(|placed| placed.0 == session.ui.focus);
    if !is_placed && has(session, session.ui.focus) && !body.is_empty() {
        let is_why = session.ui.zoomed && session.ui.is_why_zoomed;
        panes = vec![(if is_why { Pane::Why } else { session.ui.focus }, body)];
    }
    Layout { header, body, footer, panes }
}

/// Whether `pane` has anything to show for this data.
fn has(session: &Session, pane: Pane) -> bool {
    pane != Pane::Overview || analysis::overview_height(session, Rect::from(session.ui.size)) > 0
}

fn arrange(session: &Session, mut body: Rect) -> Vec<(Pane, Rect)> {
    let is_tall = body.height >= 32;
    let strip = panes::observations::height(session, is_tall);
    let spare = body.height.saturating_sub(TWO_ROWS.min(body.height * 2 / 3));
    let mut observations = bottom(&mut body, if spare >= strip { strip } else { 0 });
    let chart = analysis::overview_height(session, Rect::from(session.ui.size));
    let wanted =
        (panes::model::height(session) + TRAINING).min(body.height * 3 / 4) * u16::from(is_tall);
    let chart = chart.min(body.height.saturating_sub(wanted.max(TWO_ROWS + 1)));
    let overview = bottom(&mut body, if chart > 2 { chart } else { 0 });

    let most = (body.width * 2 / 5).max(34).min(body.width / 2);
    let width = if body.width < TWO_COLUMNS { 0 } else { panes::model::width(session, most) };
    let mut left = Rect { width, ..body };
    let mut right = Rect { x: left.right(), width: body.width - width, ..body };
    let is_split = body.height >= TWO_ROWS;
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

    let least = panes::why::height(session).clamp(WHY, WHY.max(right.height / 2));
    let trellis = panes::trellis::height(session, right.height.saturating_sub(least));
    let trellis = top(&mut right, if is_split { trellis } else { body.height });
    vec![
        (Pane::Model, left),
        (Pane::Training, training),
        (Pane::Trellis, trellis),
        (Pane::Why, right),
        (Pane::Overview, overview),
        (Pane::Observations, observations),
    ]
}

/// Gives the focus to the next pane, or the one before.
pub(super) fn cycle_focus(session: &mut Session, forward: bool) {
    let mut panes: Vec<_> = Pane::ALL.into_iter().filter(|&pane| has(session, pane)).collect();
    if !forward {
        panes.reverse();
    }
    let after = panes.iter().skip_while(|&&pane| pane != session.ui.focus).nth(1);
    session.ui.focus = *after.unwrap_or(&panes[0]);
}
