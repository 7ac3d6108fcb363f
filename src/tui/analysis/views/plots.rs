//! Layout that is shared by the views with several plots.

use ratatui::layout::{Constraint, Layout, Rect, Size};

use crate::model::printable;
use crate::tui::draw::Canvas;

/// Draws a frame with the reason that a view has nothing to show.
pub(super) fn notice(title: &str, words: &str, area: Rect, canvas: &mut Canvas) {
    let inner = canvas.frame(area, title, true);
    canvas.prose(inner, 0, &printable(words), canvas.theme.dim());
}

/// Splits `area` for as many of `count` plots as fit, each of at least `least` cells, in reading
/// order.
pub(super) fn plot_places(area: Rect, count: usize, least: Size) -> Vec<Rect> {
    let across = usize::from(area.width / least.width).clamp(1, count.clamp(1, 4));
    // Two rows of wide plots are preferred to one row of tall, narrow ones.
    let down =
        usize::from(area.height / least.height).clamp(1, count.div_ceil(across.min(2)).max(1));
    let shown = count.min(across * down);
    let strips = Layout::vertical(vec![Constraint::Fill(1); down]).split(area);
    let places = |(row, strip): (usize, &Rect)| {
        Layout::horizontal(vec![Constraint::Fill(1); (shown + down - 1 - row) / down])
            .split(*strip)
            .to_vec()
    };
    strips.iter().enumerate().flat_map(places).collect()
}
