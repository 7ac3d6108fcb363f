//! Rows that do not sum to 1: those that rounding explains are scaled, and the others are errors.

use super::node::Node;
use super::numbers::{find, locate, table_node};
use super::shape::levels;
use crate::files::{Error, Result};
use crate::math::significant;
use crate::model::{Axis, Model, Part, Table, counted};

/// A sum that is off by this little, as from single precision, is scaled to 1 without a note.
const SILENT_GAP: f64 = 1e-6;
/// The most that a sum may be off by and still be put down to rounding.
const WIDEST_GAP: f64 = 0.02;
/// The floating-point error in summing a short row. A row within it is used bit for bit.
const NOISE: f64 = 1e-12;

/// Scales the rows that rounding has left a little off, and returns a note of them.
pub(super) fn scale_rounded(root: Node, model: &mut Model) -> Result<Vec<String>> {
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
        } else if gap > SILENT_GAP + NOISE {
            if gap > WIDEST_GAP.min(rounding_allowance(root, model, part)) + NOISE {
                return Err(sum_error(root, model, part));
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
fn rounding_allowance(root: Node, model: &Model, part: Part) -> f64 {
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

/// Half a unit in a number's last typed digit. Whole numbers and fractions are exact. One decimal
/// counts as two, since someone who types 0.5 beside 0.48 has not rounded 0.52.
fn half_unit(node: Node) -> f64 {
    let typed = node.string().unwrap_or(node.source_text()).trim();
    let (digits, power) = typed.split_once(['e', 'E']).unwrap_or((typed, "0"));
    if typed.contains('/') || !typed.contains(['.', '%', 'e', 'E']) {
        return 0.0;
    }
    let decimals = digits.split_once('.').map_or(0, |(_, it)| it.matches(char::is_numeric).count());
    let power = power.parse().unwrap_or(0.0) - if typed.ends_with('%') { 2.0 } else { 0.0 };
    0.5 * 10f64.powf((power - decimals as f64).min(-2.0))
}

fn sum_error(root: Node, model: &Model, part: Part) -> Error {
    let mut error = model.bad_sum(part);
    let mut mend = "correct it, or set normalized = false at the top if the rows are weights";
    if let Part::Row(table, _) = part {
        let column =
            |at| (0..model.states.len()).map(|state| model.get(table.at(state, at))).sum::<f64>();
        if model.states.len() > 1
            && (0..model.width(table))
                .all(|at| (column(at) - 1.0).abs() <= WIDEST_GAP / 2.0 + NOISE)
        {
            error.problem += ", but the columns sum to 1";
            mend = "swap rows and columns: a row belongs to one state, and gives the probabilities from that state";
        }
    }
    locate(root, model, error).mend(mend)
}
