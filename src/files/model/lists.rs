//! Follows states and symbols through a saved list as they are added, renamed and removed.

use toml_edit::{Array, RawString, Value};

use crate::model::Names;

/// Which name in a new list was which in an old one.
pub(super) struct Lineage {
    old: Names,
    new: Names,
    /// For each new name, where it stood before.
    pub sources: Vec<Option<usize>>,
    /// For each old name, where it stands now.
    heirs: Vec<Option<usize>>,
    /// Whether every name is where it was, if perhaps renamed.
    pub is_steady: bool,
}

impl Lineage {
    /// A new name that stands where a lost one stood is taken to be that one, renamed.
    pub fn new(old: Option<&Names>, new: Option<&Names>) -> Self {
        let (old, new) = (old.cloned().unwrap_or_default(), new.cloned().unwrap_or_default());
        let mut heirs: Vec<_> = old.iter().map(|name| new.position(name)).collect();
        let (mut sources, mut next) = (Vec::new(), 0);
        for (at, name) in new.iter().enumerate() {
            let source = old.position(name).or((heirs.get(next) == Some(&None)).then_some(next));
            if let Some(source) = source {
                (heirs[source], next) = (Some(at), source + 1);
            }
            sources.push(source);
        }
        let is_steady = sources.iter().copied().eq((0..old.len()).map(Some));
        Self { old, new, sources, heirs, is_steady }
    }

    pub fn is_renamed(&self, at: usize) -> bool {
        self.sources[at].is_some_and(|source| self.old[source] != self.new[at])
    }

    /// Where an old name stands now.
    pub fn follow(&self, name: &str) -> Option<usize> {
        self.heirs[self.old.position(name)?]
    }
}

/// An item of a list with what surrounds it.
#[derive(Clone)]
struct Slot {
    /// The line breaks, comment lines and indentation before it.
    lead: String,
    value: Value,
    /// The comment after its comma.
    remark: String,
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// Cuts the space between two items into the end of the first one's line, and the rest.
fn split(between: &str) -> (&str, &str) {
    between.split_at(between.find('\n').unwrap_or(0))
}

/// Gives `list` an item for each new name: the old one with its comments, or else a `fresh` one.
pub(super) fn rearrange(list: &mut Array, lineage: &Lineage, fresh: impl Fn(usize) -> Value) {
    let Some(last) = list.iter().last().filter(|_| lineage.old != lineage.new) else { return };
    // The parser files a comment under the item that follows it, though it speaks of the one before.
    let closing = [text(last.decor().suffix()), text(Some(list.trailing()))].concat();
    let gaps: Vec<&str> =
        list.iter().map(|item| text(item.decor().prefix())).chain([closing.as_str()]).collect();
    let slot = |(item, gaps): (&Value, &[&str])| Slot {
        lead: split(gaps[0]).1.into(),
        value: item.clone(),
        remark: split(gaps[1]).0.into(),
    };
    let slots: Vec<Slot> = list.iter().zip(gaps.windows(2)).map(slot).collect();
    let (mut remark, closing) = (split(gaps[0]).0.to_string(), split(&closing).1);
    let model = slots.len() - 1;

    list.clear();
    for (at, source) in lineage.sources.iter().enumerate() {
        let mut slot = slots[source.unwrap_or(model)].clone();
        // A comment that is just the item's name follows the name.
        let name = &lineage.old[source.unwrap_or(model)];
        let label = slot.remark.strip_suffix(name).filter(|start| start.trim() == "#");
        if let Some(start) = label {
            slot.remark = format!("{start}{}", lineage.new[at]);
        } else if source.is_none() {
            slot.remark.clear();
        }
        if source.is_none() {
            slot.value = fresh(at);
            slot.lead.drain(..slot.lead.rfind('\n').unwrap_or(0));
        }
        if !slot.lead.contains('\n') {
            slot.lead = match (at, remark.contains('#')) {
                (0, _) => slots[0].lead[slots[0].lead.rfind('\n').unwrap_or(0)..].into(),
                (_, true) => "\n  ".into(),
                (_, false) if slot.lead.is_empty() && source.unwrap_or(model) == 0 => " ".into(),
                (_, false) => slot.lead,
            };
        }
        list.push_formatted(slot.value.decorated(remark + &slot.lead, ""));
        remark = slot.remark;
    }
    let line_break = if remark.contains('#') && !closing.contains('\n') { "\n" } else { "" };
    list.set_trailing(remark + line_break + closing);
}
