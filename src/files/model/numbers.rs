//! Reads a model's tables of numbers, and finds a number's place in the file again.

use super::node::Node;
use super::shape::{Level, levels};
use crate::files::{Error, Result};
use crate::model::{Model, ModelError, Parameter, Part, Sharing, Table, counted, quoted};

/// The innermost section on the path to a table's key that the file has.
fn section<'a>(root: Node<'a>, model: &Model, table: Table) -> Node<'a> {
    let path = model.key_path(table);
    path[..path.len() - 1].iter().fold(root, |node, key| node.get(key).unwrap_or(node))
}

/// Reads the numbers of every table into the outline of a model.
pub(super) fn fill(root: Node, model: &mut Model) -> Result<()> {
    for (table, parameter) in model.described().collect::<Vec<_>>() {
        let (section, key) = (section(root, model, table), table.key());
        let node = match table_node(root, model, table) {
            _ if table == Table::Start && model.stationary => continue,
            None if table == Table::Start => continue,
            None => section.require(key, &format!("{key} = […], with a value for each state"))?,
            Some(node) => node,
        };
        if parameter.sharing == Sharing::Scalar {
            model.set_shared_number(table, node.number()?);
            continue;
        }
        let (levels, width, name) = (levels(model, table), model.width(table), model.key(table));
        let reader = Reader { name: &name, may_omit: may_omit(model, table) };
        let mut omitted = vec![0.0; model.states.len()];
        if let Some(node) = section.get("unlisted").filter(|_| table.term().is_none()) {
            Reader { name: "emissions.unlisted", ..reader }.read(
                node,
                &levels[..1],
                &mut omitted,
            )?;
        }
        let (mut row, mut is_listed) = (vec![0.0; width], vec![false; omitted.len()]);
        reader.for_each_part(node, &levels, |state, item| {
            row.fill(omitted[state]);
            reader.read(item, &levels[1..], &mut row)?;
            model.replace_row(table, state, &row);
            is_listed[state] = true;
            Ok(())
        })?;
        for state in (0..omitted.len()).filter(|&state| !is_listed[state]) {
            row.fill(omitted[state]);
            model.replace_row(table, state, &row);
        }
    }
    Ok(())
}

/// Whether a row by name may leave out entries, which are then zero: probabilities, transition
/// rates and effects. A mean has no such default.
pub(super) fn may_omit(model: &Model, table: Table) -> bool {
    let has_zeros = |it: Parameter| it.is_simplex() || it.zero_diagonal.is_some();
    table.term().is_some() || model.parameter(table).is_some_and(has_zeros)
}

/// Reads the nested values of the key `name`.
#[derive(Clone, Copy)]
struct Reader<'a> {
    name: &'a str,
    may_omit: bool,
}

impl Reader<'_> {
    fn read(self, node: Node, levels: &[Level], out: &mut [f64]) -> Result<()> {
        let Some((level, inner)) = levels.split_first() else {
            out[0] = node.number()?;
            return Ok(());
        };
        if inner.iter().all(|it| it.optional) && node.read_packed(out) {
            return Ok(());
        }
        let size = out.len() / level.len;
        self.for_each_part(node, levels, |at, item| {
            self.read(item, inner, &mut out[at * size..][..size])
        })
    }

    /// Visits each value of the outermost of `levels`, with its position.
    fn for_each_part<'n>(
        self,
        node: Node<'n>,
        levels: &[Level],
        mut visit: impl FnMut(usize, Node<'n>) -> Result<()>,
    ) -> Result<()> {
        let (level, inner) = (&levels[0], &levels[1..]);
        let (Self { name, .. }, Level { noun, len, .. }) = (self, level);
        let wanted =
            || counted(*len, if inner.iter().all(|it| it.optional) { "number" } else { "row" });
        let miscounted = |found| {
            node.error(format!(
                "`{name}` needs {} here, one for each {noun}, but has {found}",
                wanted()
            ))
        };
        if let (Some(items), Some(found)) = (node.items(), node.count()) {
            if found != *len {
                return Err(miscounted(found));
            }
            items.enumerate().try_for_each(|(at, item)| visit(at, item))
        } else if let (Some(fields), Some(names)) = (node.fields(), &level.names) {
            let found = fields.len();
            for field in fields {
                let at = names.position(field.key).ok_or_else(|| {
                    let error = field.error(format!("there is no {noun} {}", quoted(field.key)));
                    error.mend(format!("add it to the {noun}s")).suggest(names.nearest(field.key))
                })?;
                visit(at, field.node)?;
            }
            if found < *len && !self.may_omit { Err(miscounted(found)) } else { Ok(()) }
        } else if level.optional {
            visit(0, node)
        } else {
            Err(node.expected(&format!("a list of {}, one for each {noun}", wanted())))
        }
    }
}

/// The value that holds the `index`-th number under `node`. If the file leaves that number out,
/// the error is the innermost value that it does have.
pub(super) fn find<'a>(
    node: Node<'a>,
    levels: &[Level],
    index: usize,
) -> Result<Node<'a>, Node<'a>> {
    let Some((level, inner)) = levels.split_first() else { return Ok(node) };
    let size: usize = inner.iter().map(|level| level.len).product();
    let by_name = || node.get(&level.names.as_ref()?[index / size]);
    let child = node.item(index / size).or_else(by_name).or(level.optional.then_some(node));
    find(child.ok_or(node)?, inner, index % size)
}

/// The value of a table's key.
pub(super) fn table_node<'a>(root: Node<'a>, model: &Model, table: Table) -> Option<Node<'a>> {
    model.key_path(table).into_iter().try_fold(root, Node::get)
}

/// Gives `error` the place of the table, row or entry that it is about.
pub(super) fn locate(root: Node, model: &Model, error: ModelError) -> Error {
    let node_of = |part| {
        let (table, depth, index) = match part {
            Part::Table(table) => (table, 0, 0),
            Part::Row(table, state) => (table, 1, state),
            Part::Entry(at) => (at.table, usize::MAX, at.state * model.width(at.table) + at.column),
        };
        let mut levels = levels(model, table);
        levels.truncate(depth);
        Some(find(table_node(root, model, table)?, &levels, index).unwrap_or_else(|outer| outer))
    };
    error.part.and_then(node_of).unwrap_or(root).locate(error)
}
