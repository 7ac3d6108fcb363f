//! The `effects` and `[centres]` keys of a model file.

use super::node::Node;
use crate::files::Result;
use crate::model::{Model, Table, nearest, quoted};

/// Adds a blank effect to `model` for each that the file has, and sets the terms' centres.
pub(super) fn outline(root: Node, model: &mut Model) -> Result<()> {
    let tables = model.tables();
    let same_section =
        |a: &Table, b: &Table| (a.section(), a.column()) == (b.section(), b.column());
    for siblings in tables.chunk_by(same_section) {
        let mut path = model.key_path(siblings[0]);
        path.pop();
        let Some(node) = path.into_iter().chain(["effects"]).try_fold(root, Node::get) else {
            continue;
        };
        let example = "keys such as effects.KEY.TERM";
        for field in node.fields().ok_or_else(|| node.expected(example))? {
            let base = siblings.iter().find(|table| table.key() == field.key).ok_or_else(|| {
                let keys: Vec<&str> = siblings.iter().map(|table| table.key()).collect();
                let error =
                    field.error(format!("there is no parameter {} here", quoted(field.key)));
                error
                    .mend(format!("the parameters here are {}", keys.join(", ")))
                    .suggest(nearest(field.key, keys))
            })?;
            for term in field.node.fields().ok_or_else(|| field.node.expected(example))? {
                let shared = term.node.count().is_none();
                model
                    .add_effect(*base, term.key, shared)
                    .map_err(|error| term.node.locate(error))?;
            }
        }
    }
    let Some(centres) = root.get("centres") else { return Ok(()) };
    for field in centres.fields().ok_or_else(|| centres.expected("a [section] of terms"))? {
        let terms = &mut model.effects.terms;
        let Some(at) = terms.iter().position(|term| term.name == field.key) else {
            let error = field.error(format!("no effect has the term {}", quoted(field.key)));
            return Err(
                error.suggest(nearest(field.key, terms.iter().map(|term| term.name.as_str())))
            );
        };
        terms[at].centre = field.node.number()?;
    }
    Ok(())
}
