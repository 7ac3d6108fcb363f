//! Typing and nudging the model's numbers.

use std::sync::Arc;

use super::grid;
use super::state::Editing;
use crate::model::{Entry, Model, ModelError, parse_number};
use crate::tui::context::Context;
use crate::tui::labels::short_label;
use crate::tui::overlays::Prompt;
use crate::tui::state::{Change, Outcome};

/// The entries that were typed just before `entry`. They keep their values when its row is
/// rescaled.
fn held(cx: &Context<Editing>, entry: Entry) -> Vec<Entry> {
    let typed =
        cx.own.typed.entries.iter().copied().filter(|_| cx.own.typed.revision == cx.revision());
    typed.take_while(|&before| before != entry).collect()
}

/// Applies `edit` to the cursor's entry or row. It works on a copy, since jobs may share the model.
fn change(
    cx: &mut Context<Editing>,
    edit: impl FnOnce(&mut Model) -> Result<(), ModelError>,
) -> Outcome {
    let (entry, mut new) = (cx.cursor.entry, Model::clone(cx.model()));
    new.separate_rows();
    let before = new.excerpt(entry);
    edit(&mut new)?;
    if new.excerpt(entry) != before {
        let label = format!("the edit of {}", new.entry_label(entry));
        cx.change(&label, [Change::Model(Arc::new(new))]);
        cx.document.undo_by(before);
    }
    Ok(())
}

/// Opens the prompt for the entry under the cursor, with `typed` in it.
pub(in crate::tui) fn open_prompt(cx: &mut Context<Editing>, typed: &str) {
    let label = short_label(cx, cx.cursor.entry, usize::from(cx.ui.size.width) / 2) + " = ";
    cx.open(Prompt::new(label, enter).typed(typed).mirrored());
}

/// The numbers in `text`, which may be a matrix as NumPy, R, Markdown, LaTeX or a spreadsheet
/// writes it, with the model's names around it.
fn numbers(model: &Model, text: &str) -> Result<Vec<f64>, ModelError> {
    let text = text.replace(" /", "/").replace("/ ", "/");
    let words = text.split(|c: char| c.is_whitespace() || ",;[]()|&\\，；、".contains(c));
    let is_name = |word: &str| {
        let mut lists = [&model.states].into_iter().chain(model.symbols());
        lists.any(|names| names.position(word).is_some())
    };
    let is_markup = |word: &str| {
        ["begin{", "end{"].iter().any(|start| word.starts_with(start))
            || ["array", "np.array", "c"].contains(&word)
            || word.trim_matches(['-', ':']).is_empty()
    };
    let is_one_word = !text.trim().contains([' ', '\t', '\n', ',', '(']);
    let is_skipped = |word: &str| !is_one_word && (is_name(word) || is_markup(word));
    let parsed = words.filter(|word| !word.is_empty()).map(|word| (word, parse_number(word)));
    parsed.filter(|(word, number)| number.is_ok() || !is_skipped(word)).map(|it| it.1).collect()
}

/// Sets whole rows as one step of the history: the table if all its rows are given, and otherwise
/// those from the cursor on.
fn set_rows(cx: &mut Context<Editing>, values: &[f64]) -> Outcome {
    let section = grid::current(cx);
    let rows = values.chunks(section.columns);
    let first = if rows.len() == section.rows { 0 } else { cx.cursor.entry.state };
    if first + rows.len() > section.rows {
        let (given, left) = (rows.len(), section.rows - first);
        return Err(format!("that is {given} rows, and the table has room for {left}").into());
    }
    let mut model = Model::clone(cx.model());
    for (row, values) in (first..).zip(rows.clone()) {
        let refusal = |error| format!("in the row of {}: {error}", cx.model().states[row]);
        model.set_row(section.entry(row, 0), values).map_err(refusal)?;
    }
    cx.change("the rows", [Change::Model(Arc::new(model))]);
    cx.cursor.entry = section.entry(first + rows.len() - 1, 0);
    Ok(())
}

/// Sets the entry under the cursor from one number, or its row or table from several, and advances
/// the cursor.
pub(super) fn enter(cx: &mut Context<Editing>, text: &str) -> Outcome {
    let entry = cx.cursor.entry;
    let (values, mut held) = (numbers(cx.model(), text)?, held(cx, entry));
    let section = grid::current(cx);
    match values[..] {
        [] => return Ok(()),
        [value] => change(cx, |model| model.set(entry, value, &held))?,
        // `0,25` is a decimal with a comma, and not a row of two numbers.
        _ if text.starts_with("0,")
            && values.len() == 2
            && !text.contains([' ', '.'])
            && values[1] > 1.0 =>
        {
            return Err("write decimals with a point, as in 0.5".into());
        }
        // A number for each state, in a table that is laid across.
        _ if cx.model().row_entries(entry).len() == 1 && values.len() == section.columns => {
            let mut row =
                values.iter().enumerate().map(|(at, &value)| (section.entry(0, at), value));
            change(cx, |model| row.try_for_each(|(entry, value)| model.set(entry, value, &[])))?;
        }
        // Several whole rows.
        _ if !section.is_across
            && values.len() > section.columns.max(cx.model().row_entries(entry).len())
            && values.len().is_multiple_of(section.columns) =>
        {
            set_rows(cx, &values)?;
        }
        _ => change(cx, |model| model.set_row(entry, &values))?,
    }
    held.push(entry);
    if values.len() > 1 {
        held.clear();
        grid::move_column(cx, isize::MAX);
    }
    (cx.own.typed.entries, cx.own.typed.revision) = (held, cx.revision());
    grid::advance(cx);
    Ok(())
}

pub(in crate::tui) fn nudge(cx: &mut Context<Editing>, steps: i32) {
    let entry = cx.cursor.entry;
    cx.attempt(|cx| change(cx, |model| model.nudge(entry, steps, &[])));
}
