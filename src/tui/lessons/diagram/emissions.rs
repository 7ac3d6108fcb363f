//! A state's emission distribution, as lines of text for its box.

use ratatui::text::{Line, Span};

use crate::math::{argmax, largest, significant};
use crate::model::{Marginal, Model};
use crate::tui::draw::{Theme, glyphs, text};
use crate::tui::labels::{column_name, short_name, widest};

/// The most symbols or columns that a box lists.
const MAX_LISTED: usize = 8;
const CURVE_ROWS: usize = 2;
/// The curves span this many standard deviations on each side of every state's mean.
const CURVE_SDS: f64 = 3.0;

/// The rows that a box needs to show its emissions in full.
pub(super) fn rows(model: &Model) -> usize {
    match model.symbols() {
        Some(symbols) => symbols.len().min(MAX_LISTED),
        None => match model.emissions.distributed_columns() {
            1 => 1 + CURVE_ROWS,
            columns => columns.min(MAX_LISTED),
        },
    }
}

/// What the lines mean, for the legend.
pub(super) fn legend(model: &Model) -> Option<&'static str> {
    match model.symbols() {
        Some(_) => Some("bars: B"),
        None => (model.emissions.distributed_columns() > 0).then_some("mean ± sd"),
    }
}

/// The emissions of `state`, in at most `rows` lines of `width` cells.
pub(super) fn lines(
    model: &Model,
    state: usize,
    width: usize,
    rows: usize,
    theme: Theme,
) -> Vec<Line<'static>> {
    if let Some(symbols) = model.symbols() {
        let row = model.emissions.symbol_probabilities(state, 0);
        let listed = if row.len() <= rows { (0..row.len()).collect() } else { largest(row, rows) };
        let name = widest(symbols, width.saturating_sub(6).max(3));
        let bar = width.saturating_sub(name + 7);
        let line = |symbol: usize| {
            let label = text::pad(&short_name(symbols, symbol, name), name + 1);
            let value = text::pad(&text::number(row[symbol], 5), 6);
            let bar = Span::styled(glyphs::bar(row[symbol], bar), theme.state(state));
            Line::from(vec![label.into(), value.into(), bar])
        };
        return listed.into_iter().map(line).collect();
    }
    let summary = |column: usize| {
        let marginal = model.emissions.marginal(state, column)?;
        let name = column_name(model, column).filter(|_| model.emissions.distributed_columns() > 1);
        let numbers = text::spelled(width - name.as_ref().map_or(0, |_| width / 3), |digits| {
            if let Some(symbols) = model.emissions.column_kind(column).symbols() {
                // A column of symbols has no mean, so its likeliest symbol is shown.
                let masses = Vec::from_iter((0..symbols.len()).map(|at| marginal.mass(at as f64)));
                let (best, digits) = (argmax(&masses), digits.min(2));
                let name = short_name(symbols, best, width / 3);
                return format!("{name} {}", significant(masses[best], digits));
            }
            let moments = [marginal.mean(), marginal.variance().sqrt()];
            moments.map(|value| significant(value, digits.min(4))).join(" ± ")
        });
        let room = width - text::width(&numbers);
        Some(Line::from(match name {
            Some(name) => text::pad(&text::fit(&name, room - 1), room) + &numbers,
            None => text::centre(&numbers, width),
        }))
    };
    let mut lines: Vec<_> =
        (0..model.emissions.distributed_columns().min(rows)).filter_map(summary).collect();
    if model.emissions.distributed_columns() == 1 {
        let curve = curve(model, state, width, rows.saturating_sub(1)).into_iter();
        lines.extend(curve.map(|row| Line::styled(row, theme.state(state))));
    }
    lines
}

/// The distribution of the only column, on an axis that all the states share.
fn curve(model: &Model, state: usize, width: usize, rows: usize) -> Vec<String> {
    let states = 0..model.states.len();
    let all: Vec<Box<dyn Marginal>> =
        states.filter_map(|it| model.emissions.marginal(it, 0)).collect();
    let ends =
        |sign: f64| all.iter().map(move |it| it.mean() + sign * CURVE_SDS * it.variance().sqrt());
    let (low, high) = (ends(-1.0).fold(f64::MAX, f64::min), ends(1.0).fold(f64::MIN, f64::max));
    if !(high - low).is_finite() {
        return Vec::new();
    }
    let below = |at: usize| all[state].below(low + (high - low) * at as f64 / width as f64);
    let masses: Vec<_> = (0..width).map(|at| below(at + 1) - below(at)).collect();
    let peak = masses.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let row = |row: usize| {
        masses.iter().map(|mass| glyphs::level(mass / peak * rows as f64 - row as f64)).collect()
    };
    (0..rows).rev().map(row).collect()
}
