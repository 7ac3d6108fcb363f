//! The arithmetic of the cell under the cursor.

use crate::explain::{Explainer, Explanation, Numbers};
use crate::tui::session::Session;

/// With more terms than this, the largest come first.
pub(super) const FEW_TERMS: usize = 8;

/// The number of terms of a longer sum that are highlighted, and shown unless Why fills the screen.
pub(super) const LEADING_TERMS: usize = 5;

/// The explainer of the cells around the cursor, once their numbers are known.
pub(in crate::tui) fn explainer(session: &Session) -> Option<Explainer<'_>> {
    let trellis = session.trellis_or_preview()?;
    let numbers = if trellis.is_preview() { Numbers::Scaled } else { session.ui.numbers };
    Some(Explainer { trellis, sequence: session.sequence(), numbers })
}

/// Whether a probability is explained by scaled α and β, since the plain ones would be tiny.
pub(super) fn avoids_plain_numbers(session: &Session) -> bool {
    let is_plain = session.ui.numbers == Numbers::Plain;
    is_plain && session.cursor.quantity.is_share() && session.opens_on_posterior()
}

/// The arithmetic of the cell under the cursor.
pub(in crate::tui) fn explanation(session: &Session) -> Option<Explanation> {
    let (mut explainer, cell) = (explainer(session)?, session.cell());
    if avoids_plain_numbers(session) {
        explainer.numbers = Numbers::Scaled;
    }
    // A preview may have no δ at all.
    let is_unknown = explainer.trellis.is_preview() && cell.value(explainer.trellis).is_zero();
    (!is_unknown).then(|| explainer.cell(cell))
}
