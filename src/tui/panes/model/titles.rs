//! The titles of the model's tables, made from their descriptions.

use crate::model::{Dimension, Model, Section, Table, printable};
use crate::tui::draw::text;
use crate::tui::editing::grid::has_own_header;

/// The title of `table`, in at most `cells`.
pub(super) fn title(model: &Model, table: Table, cells: usize, is_ascii: bool) -> String {
    let Some(base) = model.parameter(table.base()) else { return String::new() };
    let definition = base.definition;
    let symbol = if is_ascii && !definition.symbol.is_ascii() { "" } else { definition.symbol };
    let word = if definition.label.chars().count() > 1 { definition.label } else { definition.key };
    let short = if symbol.is_empty() { word } else { symbol };
    let joined = |word: &str| format!("{symbol} {word}").trim_start().to_owned();
    let own_column = table
        .column()
        .filter(|_| !base.shape.is_empty() || !has_own_header(&model.tables(), table));
    let title = match (table.term(), own_column, &base.shape[..]) {
        // The title of an effect with its own header includes the table that it acts on.
        (Some(term), _, shape) => {
            let on = if shape.is_empty() || model.width(table) == 1 { "" } else { short };
            format!("{on}+{}", printable(&model.terms()[term].name))
        }
        (_, Some(column), []) => {
            let room = cells.saturating_sub(text::width(short) + 1).max(3);
            format!("{} {short}", text::fit(&model.data_column(column), room))
        }
        (_, Some(column), _) => model.data_column(column),
        (.., [Dimension::States]) if is_ascii => joined("to ->"),
        (.., [Dimension::States]) => joined(" to →"),
        (.., [Dimension::Symbols]) => joined("shows"),
        (.., [Dimension::Durations(_)]) => "stay of".into(),
        _ if table.section() == Section::Durations => format!("stay {symbol}"),
        _ if text::width(&joined(word)) <= cells => joined(word),
        _ => joined(text::clip(word, 3)),
    };
    text::fit(&title, cells)
}

/// The name of the data column whose parameters follow a header, if they are all that column's.
pub(super) fn group(model: &Model, table: Table) -> Option<String> {
    table
        .column()
        .filter(|_| has_own_header(&model.tables(), table))
        .map(|column| model.data_column(column))
}

/// The cells that the titles need, for the tables that are named after a column or a term.
pub(super) fn widest_named(model: &Model) -> usize {
    let named = model
        .tables()
        .into_iter()
        .filter(|table| table.column().is_some() || table.term().is_some());
    let cells = |table| {
        text::width(&title(model, table, usize::MAX, false))
            .max(group(model, table).map_or(0, |name| text::width(&name)))
    };
    named.take(32).map(cells).max().unwrap_or(0)
}
