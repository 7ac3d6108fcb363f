//! Names and observations, shortened to fit.

use crate::model::{ColumnKind, Datum, Entry, Model, Names, Sequence, Transform};

use crate::tui::draw::text;
use crate::tui::session::Session;

/// The significant digits of a number when the model has many states: see `Session::is_crowded`.
pub(crate) const BRIEF: usize = 4;

/// The cells that the longest of `names` takes, up to `most`.
pub(crate) fn widest(names: &[String], most: usize) -> usize {
    // This runs for every frame, so only the first names of a large vocabulary are measured.
    names.iter().take(256).map(|name| text::width(name)).max().unwrap_or(0).min(most)
}

/// A name in at most `cells`. If truncation would leave it the same as a name near it in the list,
/// their common prefix is dropped instead, so that `state1` and `state2` remain distinct.
pub(crate) fn short_name(names: &Names, index: usize, cells: usize) -> String {
    let name = &names[index];
    if text::width(name) <= cells {
        return name.clone();
    }
    let nearby = names[index.saturating_sub(8)..].iter().take(17).filter(|&other| other != name);
    let prefix_len = |other: &String| {
        let same = name.chars().zip(other.chars()).take_while(|(ours, theirs)| ours == theirs);
        same.map(|(letter, _)| letter.len_utf8()).sum::<usize>()
    };
    let prefix = &name[..nearby.map(prefix_len).max().unwrap_or(0)];
    // The prefix ends at a space, or before a number, so that no word or number is split.
    let prefix = prefix
        .rfind(' ')
        .map_or(prefix.trim_end_matches(|c: char| c.is_ascii_digit()), |at| &prefix[..=at]);
    let is_ambiguous = text::width(prefix) + 2 > cells && prefix.len() < name.len();
    let kept = if is_ambiguous { &name[prefix.len()..] } else { name };
    if cells < 4 { text::clip(kept, cells).to_owned() } else { text::fit(kept, cells) }
}

/// `formula` with each state and symbol that it names cut to `cells`.
pub(crate) fn with_short_names(model: &Model, formula: &str, cells: usize) -> String {
    const ENDS: [char; 4] = [')', ']', ',', '→'];
    let shorten = |piece: &str| {
        let name = piece.trim_end_matches(ENDS).trim();
        let lists = [&model.states].into_iter().chain(model.symbols());
        let mut lists = lists.filter(|_| text::width(name) > cells);
        let short = lists.find_map(|names| Some(short_name(names, names.position(name)?, cells)));
        short.map_or(piece.to_owned(), |short| piece.replacen(name, &short, 1))
    };
    formula.split_inclusive(|it| ENDS.contains(&it) || "(=".contains(it)).map(shorten).collect()
}

/// An entry's name in at most `cells`. The names inside it are shortened first.
pub(crate) fn short_label(session: &Session, entry: Entry, cells: usize) -> String {
    let whole = session.model().entry_label(entry);
    let with_names_of = |each| session.spelled(&with_short_names(session.model(), &whole, each));
    let fitting = (4..=cells).rev().map(with_names_of).find(|label| text::width(label) <= cells);
    fitting.unwrap_or_else(|| text::fit(&session.spelled(&whole), cells))
}

/// Whether the model's columns have distributions, unlike plain symbols and outside scores.
pub(crate) fn has_distributions(model: &Model) -> bool {
    model.emissions.support(0).is_some()
}

/// One value of a column of this kind, in at most `cells`.
pub(crate) fn value(kind: &ColumnKind, value: f64, cells: usize) -> String {
    match (kind.read(value), kind.symbols()) {
        (Datum::Missing, _) => "?".into(),
        (Datum::Symbol(_), Some(symbols)) => short_name(symbols, value as usize, cells),
        (Datum::YesNo(is_yes), _) if cells >= 3 => if is_yes { "yes" } else { "no" }.into(),
        _ => text::number(value, cells),
    }
}

/// The name of a data column, with its transform. `None` if the only column has no name.
pub(crate) fn column_name(model: &Model, column: usize) -> Option<String> {
    let name = match model.emissions.columns()? {
        _ if !has_distributions(model) => model.states[column].clone(),
        1 if model.reading.columns.is_empty() && model.emissions.column_name(0).is_none() => {
            return None;
        }
        _ => model.data_column(column),
    };
    Some(match model.reading.transform.unwrap_or(Transform::None) {
        Transform::None => name,
        Transform::Diff => format!("Δ {name}"),
        Transform::Log => format!("ln {name}"),
        Transform::LogReturns => format!("Δln {name}"),
    })
}

/// A step's time label, or else its number.
pub(crate) fn step_label(session: &Session, step: usize) -> String {
    match session.sequence().times.as_ref().filter(|times| step < times.len()) {
        Some(times) => text::fit(times.get(step), 24),
        None => text::grouped(step + 1),
    }
}

/// The observation at `step`, in at most `cells`.
pub(crate) fn seen(sequence: &Sequence, step: usize, cells: usize) -> String {
    let shown =
        |at: usize, cells| value(sequence.kind(at), sequence.values.number(step, at), cells);
    let Some(width) = sequence.values.rows().map(|rows| rows.width()) else {
        return shown(0, cells);
    };
    // Numbers are dropped from the end, since a truncated one would read as a different value.
    let all_fit = width == 1 || 6 * width <= cells + 1;
    let room = if all_fit { cells + 1 } else { cells.saturating_sub(1) };
    let count = (room / 6).clamp(1, width);
    let each = (room / count).saturating_sub(1);
    let mut numbers: Vec<_> = (0..count).map(|at| shown(at, each)).collect();
    if !all_fit && numbers[count - 1] != "…" {
        numbers.push("…".into());
    }
    text::fit(&numbers.join(" "), cells)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_of_numbers_loses_whole_numbers() {
        let row = Sequence::of_numbers(3, vec![-1.25, 0.5, 3.0]);
        let shown = [17, 13, 7, 2].map(|cells| seen(&row, 0, cells));
        assert_eq!(shown, ["-1.25 0.5 3", "-1.25 0.5 …", "-1.25 …", "…"]);
    }

    #[test]
    fn names_with_a_common_prefix_remain_distinct() {
        let names =
            Names::new(["Bull market rising", "Bull market falling", "Bear", "state10", "state11"]);
        let short: Vec<_> = (0..names.len()).map(|at| short_name(&names, at, 6)).collect();
        assert_eq!(short, ["rising", "falli…", "Bear", "10", "11"]);
    }
}
