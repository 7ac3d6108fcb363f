//! Updates a list in a saved file as states or symbols are added, renamed and removed.

use toml_edit::{Array, RawString, Value};

use crate::model::Names;

/// The correspondence between an old list of names and a new one.
pub(super) struct NameMap {
    old: Names,
    new: Names,
    /// The old position of each new name.
    pub sources: Vec<Option<usize>>,
    /// The new position of each old name.
    destinations: Vec<Option<usize>>,
    /// Whether the lists differ by nothing but renaming.
    pub keeps_positions: bool,
}

impl NameMap {
    /// A new name in the position of a removed one is taken to be that one, renamed.
    pub fn new(old: Option<&Names>, new: Option<&Names>) -> Self {
        let (old, new) = (old.cloned().unwrap_or_default(), new.cloned().unwrap_or_default());
        let mut destinations: Vec<_> = old.iter().map(|name| new.position(name)).collect();
        let (mut sources, mut next) = (Vec::new(), 0);
        for (at, name) in new.iter().enumerate() {
            let source =
                old.position(name).or((destinations.get(next) == Some(&None)).then_some(next));
            if let Some(source) = source {
                (destinations[source], next) = (Some(at), source + 1);
            }
            sources.push(source);
        }
        let keeps_positions = sources.iter().copied().eq((0..old.len()).map(Some));
        Self { old, new, sources, destinations, keeps_positions }
    }

    pub fn is_renamed(&self, at: usize) -> bool {
        self.sources[at].is_some_and(|source| self.old[source] != self.new[at])
    }

    pub fn new_position(&self, name: &str) -> Option<usize> {
        self.destinations[self.old.position(name)?]
    }
}

/// An item of a list, with the white space and comments around it.
#[derive(Clone)]
struct DecoratedItem {
    /// The line breaks, comment lines and indentation before it.
    lead: String,
    value: Value,
    /// The comment after its comma.
    comment: String,
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// Cuts the space between two items into the end of the first one's line, and the rest.
fn split(between: &str) -> (&str, &str) {
    between.split_at(between.find('\n').unwrap_or(0))
}

/// Gives `list` an item for each new name: the old one with its comments, or else one from `fresh`.
pub(super) fn rearrange(list: &mut Array, name_map: &NameMap, fresh: impl Fn(usize) -> Value) {
    let Some(last) = list.iter().last().filter(|_| name_map.old != name_map.new) else { return };
    // The parser attaches an end-of-line comment to the next item, though it is about the previous
    // one.
    let closing = [text(last.decor().suffix()), text(Some(list.trailing()))].concat();
    let gaps: Vec<&str> =
        list.iter().map(|item| text(item.decor().prefix())).chain([closing.as_str()]).collect();
    let decorated = |(item, gaps): (&Value, &[&str])| DecoratedItem {
        lead: split(gaps[0]).1.into(),
        value: item.clone(),
        comment: split(gaps[1]).0.into(),
    };
    let items: Vec<DecoratedItem> = list.iter().zip(gaps.windows(2)).map(decorated).collect();
    let (mut comment, closing) = (split(gaps[0]).0.to_string(), split(&closing).1);
    // A new item is laid out like the last one.
    let template = items.len() - 1;

    list.clear();
    for (at, source) in name_map.sources.iter().enumerate() {
        let mut decorated = items[source.unwrap_or(template)].clone();
        // A comment that is only the item's name is renamed with it.
        let name = &name_map.old[source.unwrap_or(template)];
        let label = decorated.comment.strip_suffix(name).filter(|start| start.trim() == "#");
        if let Some(start) = label {
            decorated.comment = format!("{start}{}", name_map.new[at]);
        } else if source.is_none() {
            decorated.comment.clear();
        }
        if source.is_none() {
            decorated.value = fresh(at);
            decorated.lead.drain(..decorated.lead.rfind('\n').unwrap_or(0));
        }
        if !decorated.lead.contains('\n') {
            decorated.lead = match (at, comment.contains('#')) {
                (0, _) => items[0].lead[items[0].lead.rfind('\n').unwrap_or(0)..].into(),
                (_, true) => "\n  ".into(),
                (_, false) if decorated.lead.is_empty() && source.unwrap_or(template) == 0 => {
                    " ".into()
                }
                (_, false) => decorated.lead,
            };
        }
        list.push_formatted(decorated.value.decorated(comment + &decorated.lead, ""));
        comment = decorated.comment;
    }
    let line_break = if comment.contains('#') && !closing.contains('\n') { "\n" } else { "" };
    list.set_trailing(comment + line_break + closing);
}
