//! The rows of the Observations pane, and their titles.

use crate::explain::word_ends;
use crate::tui::labels::column_name;
use crate::tui::session::Session;

/// The cells of the rows' titles.
pub(super) const TITLE: usize = 9;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Row {
    Time,
    /// The symbols, or one column of numbers.
    Seen(usize),
    Viterbi,
    Posterior,
    Filter,
    Known,
    Words,
}

pub(super) fn rows(session: &Session, is_tall: bool) -> Vec<Row> {
    let columns = session.model().emissions.columns().unwrap_or(1).min(if is_tall { 4 } else { 1 });
    let is_full = is_tall && session.is_step_cheap() && !session.is_crowded();
    let others = [
        (true, Row::Viterbi),
        (is_full, Row::Posterior),
        (is_full, Row::Filter),
        (session.sequence().labels.is_some(), Row::Known),
        (word_ends(session.model()).is_some(), Row::Words),
    ];
    let others = others.into_iter().filter_map(|(is_shown, row)| is_shown.then_some(row));
    is_tall
        .then_some(Row::Time)
        .into_iter()
        .chain((0..columns).map(Row::Seen))
        .chain(others)
        .collect()
}

pub(super) fn title(session: &Session, row: Row) -> String {
    let (model, has_times) = (session.model(), session.sequence().times.is_some());
    match row {
        Row::Seen(column) => column_name(model, column).unwrap_or("seen".into()),
        Row::Time if has_times => "time".into(),
        // A track has a column of its own that is called `step`.
        Row::Time if column_name(model, 0).as_deref() == Some("step") => "t".into(),
        Row::Time => "step".into(),
        Row::Viterbi => "Viterbi".into(),
        Row::Posterior if session.launch.look.ascii => "gamma".into(),
        Row::Posterior => "best γ".into(),
        Row::Filter => "filter".into(),
        Row::Known => "known".into(),
        Row::Words => "words".into(),
    }
}
