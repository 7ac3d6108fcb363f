//! Rows that do not quite sum to 1: which were rounded, and which are slips.

use super::node::Node;
use super::numbers::{blame, find, table_node};
use super::shape::levels;
use crate::files::{Error, Result};
use crate::math::significant;
use crate::model::{Axis, Model, Part, Table, counted};

/// A gap this small is what single precision leaves, and is closed without a word.
const SILENT: f64 = 1e-6;
/// The widest gap that rounding may explain.
const WIDEST: f64 = 0.02;
/// The error in adding up a short row. A row within it is used bit for bit.
const NOISE: f64 = 1e-12;

/// Scales the rows that rounding has left a little off, and returns a note of them.
pub(super) fn settle(root: Node, model: &mut Model) -> Result<Vec<String>> {
    let mut rounded = Vec::new();
    for part in model.distributions() {
        let total = model.total(part);
        let terms = match part {
            Part::Row(Table::Transitions, _) => model.states.len() + model.width(Table::End),
            Part::Row(table, _) => model.width(table),
            _ => model.states.len(),
        };
        let gap = (total - 1.0).abs();
        if gap <= NOISE.max(terms as f64 * f64::EPSILON) {
            continue;
        } else if gap > SILENT + NOISE {
            if gap > WIDEST.min(rounding_room(root, model, part)) + NOISE {
                return Err(slip(root, model, part));
            }
            rounded.push((part, total));
        }
        let scale = |shares: &mut [f64]| shares.iter_mut().for_each(|share| *share /= total);
        match part {
            Part::Row(table, state) => {
                let mut row = model.view(table, state).to_vec();
                scale(&mut row);
                model.replace_row(table, state, &row);
                if table == Table::Transitions {
                    scale(model.row_mut(Table::End, state));
                }
            }
            Part::Table(table) => scale(model.numbers_mut(table).unwrap_or_default()),
            Part::Entry(_) => {}
        }
    }
    let note = |&(part, total): &(Part, f64)| {
        let (row, total) = (model.part_label(part), significant(total, 12));
        format!("{row} sums to {total}; that looks like rounding, so it was scaled to 1")
    };
    let mut notes: Vec<String> = rounded.iter().take(3).map(note).collect();
    if rounded.len() > notes.len() {
        notes.push(format!(
            "the same goes for {}",
            counted(rounded.len() - notes.len(), "more row")
        ));
    }
    Ok(notes)
}

/// How far rounding to the typed digits can have moved the sum of a distribution.
fn rounding_room(root: Node, model: &Model, part: Part) -> f64 {
    let (table, depth, state) = match part {
        Part::Row(table, state) => (table, 1, state),
        Part::Table(table) => (table, 0, 0),
        Part::Entry(_) => return 0.0,
    };
    let levels = levels(model, table);
    let of_state = |node: Option<_>| find(node?, &levels[..depth], state).ok();
    let row = of_state(table_node(root, model, table));
    let listed = row.map_or(0.0, |row| row.children().map(half_unit).sum());
    let (rest, count) = match table {
        Table::Transitions => (root.get("end"), 1),
        _ if levels.last().is_some_and(|level| level.axis == Some(Axis::Symbol)) => {
            let omitted = model.width(table) - row.and_then(Node::count).unwrap_or(0);
            (root.get("emissions").and_then(|it| it.get("unlisted")), omitted)
        }
        _ => (None, 0),
    };
    listed + of_state(rest).map_or(0.0, half_unit) * count as f64
}

/// Half a unit in a number's last typed digit. Whole numbers and fractions are exact. So is most
/// of the first decimal: whoever types 0.5 beside 0.48 has not rounded 0.52.
fn half_unit(node: Node) -> f64 {
    let typed = node.string().unwrap_or(node.typed()).trim();
    let (digits, power) = typed.split_once(['e', 'E']).unwrap_or((typed, "0"));
    if typed.contains('/') || !typed.contains(['.', '%', 'e', 'E']) {
        return 0.0;
    }
    let decimals = digits.split_once('.').map_or(0, |(_, it)| it.matches(char::is_numeric).count());
    let power = power.parse().unwrap_or(0.0) - if typed.ends_with('%') { 2.0 } else { 0.0 };
    0.5 * 10f64.powf((power - decimals as f64).min(-2.0))
}

fn slip(root: Node, model: &Model, part: Part) -> Error {
    let mut error = model.bad_sum(part);
    let mut mend = "correct it, or set normalized = false at the top if the rows are weights";
    if let Part::Row(table, _) = part {
        let column =
            |at| (0..model.states.len()).map(|state| model.get(table.at(state, at))).sum::<f64>();
        if model.states.len() > 1
            && (0..model.width(table)).all(|at| (column(at) - 1.0).abs() <= WIDEST / 2.0 + NOISE)
        {
            error.problem += ", but the columns sum to 1";
            mend =
                "swap rows and columns: a row belongs to one state, and says what follows from it";
        }
    }
    blame(root, model, error).mend(mend)
}
