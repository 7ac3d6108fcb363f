//! Writes a changed model into the text that it was read from, and touches only what has changed.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use toml_edit::{Decor, DocumentMut, InlineTable, Item, Key, TableLike, Value};

use super::lists::{NameMap, rearrange};
use super::parse::Packed;
use super::shape::{Level, Numbers, levels};
use super::value::{Keys, Tree};
use super::{ModelFile, numbers, parse, print, tree};
use crate::model::{Axis, Model, Table, parse_number};

/// Appends to `text` the comments of `file` that it no longer has.
pub(super) fn with_lost_comments(file: &ModelFile, mut text: String) -> String {
    let Some(source) = file.source.as_deref().filter(|it| it.contains('#')) else { return text };
    let (source, new) = (Packed::new(source), Packed::new(&text));
    let kept: HashSet<&str> = new.comments().collect();
    // A comment that is just a name only labels its row.
    let names = || Axis::ALL.iter().filter_map(|&axis| file.model.names(axis));
    let is_label = |comment: &str| names().any(|it| it.position(comment[1..].trim()).is_some());
    let lost = source.comments().filter(|it| !kept.contains(it) && !is_label(it));
    let lost: Vec<&str> = lost.collect();
    if !lost.is_empty() {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        text += &["", "# Comments on lines that have been rewritten:"].join(newline);
        text.extend([newline, &lost.join(newline), newline]);
    }
    text
}

/// The text of `file`, changed to hold `model`, whose keys in a new file would be `keys`. It is
/// `None` if there is no text, if the text is just what a new file would be and so has no layout to
/// keep, or if it cannot be parsed for editing.
pub(super) fn patch(file: &ModelFile, model: &Model, keys: &Keys) -> Option<String> {
    let source = file.source.as_deref()?;
    let old_keys = tree::file_tree(&file.model, &file.observations, &file.frozen);
    if old_keys == *keys {
        return Some(source.clone());
    } else if *source == print::document(&old_keys) {
        return None;
    }
    let unix = source.contains("\r\n").then(|| source.replace("\r\n", "\n"));
    let packed = Packed::new(unix.as_ref().unwrap_or(source));
    parse::ensure_room_to_parse(&packed.text).ok()?;
    let mut document: DocumentMut = packed.text.parse().ok()?;
    let name_map = |axis| NameMap::new(file.model.names(axis), model.names(axis));
    let patch = Patch {
        old: &file.model,
        new: model,
        tables: model.tables().into_iter().map(|table| (model.key_path(table), table)).collect(),
        states: name_map(Axis::State),
        symbols: name_map(Axis::Symbol),
        packed: &packed,
        rewritten: RefCell::default(),
    };
    patch.section(document.as_table_mut(), &[], &old_keys, keys);
    let rewritten = patch.rewritten.take();
    let text = packed.unpack(&document.to_string(), |text, index, typed| {
        *text += rewritten.get(&index).map_or(typed, String::as_str);
    });
    Some(if unix.is_some() { text.replace('\n', "\r\n") } else { text })
}

/// The change from the `old` model to the `new` one, to be applied to a parsed file.
struct Patch<'a> {
    old: &'a Model,
    new: &'a Model,
    /// The new model's tables, by the keys that lead to them.
    tables: HashMap<Vec<&'a str>, Table>,
    states: NameMap,
    symbols: NameMap,
    packed: &'a Packed<'a>,
    /// The new text of each packed list whose numbers have changed, by the list's index.
    rewritten: RefCell<HashMap<usize, String>>,
}

/// The numbers that one value of the file should hold.
#[derive(Clone, Copy)]
struct NewNumbers<'a> {
    numbers: Numbers<'a>,
    /// For each row, the value of an entry that is left out. `None` if every entry must be listed.
    omitted: Option<&'a [f64]>,
    /// For each row, whether it is unchanged. Its text is then kept, even if reading scales it.
    unchanged: &'a [bool],
}

impl NewNumbers<'_> {
    /// Writes `number`, as a fraction if it is a probability such as 1/3.
    fn write(self, text: &mut String, number: f64) {
        match self.omitted.and_then(|_| fraction(number)) {
            Some(share) => *text += &share,
            None => print::write_number(text, number),
        }
    }

    /// The single number to write, or `None` if the number that is `typed` there can stay.
    fn replacement_for(self, typed: Option<f64>) -> Option<f64> {
        Some(self.numbers.first()).filter(|&it| !self.unchanged[0] && typed != Some(it))
    }

    /// Rewrites the changed numbers in `list`, which is `count` plain numbers with commas between
    /// them.
    fn rewritten(self, list: &str, count: usize) -> String {
        let (mut text, mut done) = (String::with_capacity(list.len()), 0);
        let is_gap = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
        for part in (0..count).map(|at| self.part(at, count)) {
            let start = done + list.as_bytes()[done..].iter().take_while(|it| is_gap(it)).count();
            let Ok((typed, len)) = fast_float2::parse_partial(&list[start..]) else { break };
            match part.replacement_for(Some(typed)) {
                Some(number) => {
                    text += &list[done..start];
                    part.write(&mut text, number);
                }
                None => text += &list[done..start + len],
            }
            done = start + len;
        }
        text + &list[done..]
    }

    /// The `at`-th of `count` equal parts.
    fn part(self, at: usize, count: usize) -> Self {
        fn cut<T>(all: &[T], at: usize, count: usize) -> &[T] {
            if all.len() < count {
                all
            } else {
                &all[at * (all.len() / count)..][..all.len() / count]
            }
        }
        let omitted = self.omitted.map(|omitted| cut(omitted, at, count));
        Self {
            numbers: self.numbers.part(at, count),
            omitted,
            unchanged: cut(self.unchanged, at, count),
        }
    }
}

fn parsed(text: &str) -> Value {
    text.parse().unwrap_or_else(|_| text.into())
}

/// A fraction such as `"1/3"`, if one with a denominator up to 100 gives `share` bit for bit and
/// six decimals do not.
fn fraction(share: f64) -> Option<String> {
    (share.abs() >= 0.01).then_some(())?;
    let is_whole = |scale: f64| (share * scale).round() / scale == share;
    let denominators = || (3..101).map(f64::from);
    // Nearly every number fails this first test, which vectorises. Adding 6e15 rounds to a whole.
    let is_near = |scale: f64| ((share * scale + 6e15 - 6e15) - share * scale).abs() < 1e-9;
    denominators().fold(false, |any, scale| any | is_near(scale)).then_some(())?;
    let denominator = denominators().find(|&scale| is_whole(scale) && !is_whole(1e6))?;
    Some(format!("\"{}/{denominator}\"", (share * denominator).round()))
}

/// Puts `new` in the place of `old`, between the same comments.
fn replace(old: &mut Value, mut new: Value) {
    *new.decor_mut() = old.decor().clone();
    *old = new;
}

/// The white space around the last value of `table`. Its suffix is the space before the brace.
fn last_decor(table: &mut InlineTable) -> Option<&mut Decor> {
    table.iter_mut().last().map(|(_, value)| value.decor_mut())
}

impl Patch<'_> {
    /// Replaces `value` by its list, if it is the placeholder of a packed one.
    fn unpack(&self, value: &mut Value) {
        if let Some((_, numbers)) = value.as_str().and_then(|it| self.packed.list(it)) {
            replace(value, parsed(&format!("[{numbers}]")));
        }
    }

    fn name_map(&self, axis: Axis) -> &NameMap {
        if axis == Axis::State { &self.states } else { &self.symbols }
    }

    /// Updates the `section` at `path` from the `old` keys to the `new` ones.
    fn section(&self, section: &mut dyn TableLike, path: &[&str], old: &Keys, new: &Keys) {
        // `unlisted` depends on which entries the file lists, so where the rows are patched in
        // place it is updated with them, and not from the keys of a new file.
        let keeps_rows = path == ["emissions"]
            && self
                .table_at(&["emissions", "probabilities"])
                .is_some_and(|it| self.keeps_shape(it));
        let follows_rows = |key: &String| keeps_rows && key == "unlisted";
        for key in old.keys().filter(|key| !new.contains_key(*key) && !follows_rows(key)) {
            section.remove(key);
        }
        for (key, value) in new.iter().filter(|(key, _)| !follows_rows(key)) {
            let full = [path, &[key.as_str()]].concat();
            let typed_as_numbers =
                section.get(key).is_some_and(|item| !item.is_str()) && value.as_str().is_none();
            // Observations that run together may be split differently once the symbols change.
            let stale = old.get(key) != Some(value)
                || (full == ["observations"] && self.old.symbols() != self.new.symbols());
            match (self.table_at(&full), value) {
                (Some(table), _) if typed_as_numbers && self.keeps_shape(table) => {
                    self.table(section, key, table);
                }
                (None, Tree::Keys(keys)) => {
                    let none = Keys::new();
                    let old = old.get(key).and_then(Tree::as_keys).unwrap_or(&none);
                    let mut blank = toml_edit::Table::new();
                    blank.set_dotted(full.contains(&"effects"));
                    blank.set_implicit(true);
                    if let Some(inner) =
                        section.entry(key).or_insert(blank.into()).as_table_like_mut()
                    {
                        self.section(inner, &full, old, keys);
                    }
                }
                _ if !stale => {}
                _ => self.key(section, key, value),
            }
        }
    }

    /// The table of the new model that has this key `path`.
    fn table_at(&self, path: &[&str]) -> Option<Table> {
        let tables: &HashMap<Vec<&str>, Table> = &self.tables;
        tables.get(path).copied()
    }

    /// Replaces the value of `key`. A list of states or symbols is updated item by item instead.
    fn key(&self, section: &mut dyn TableLike, key: &str, value: &Tree) {
        let whole = || parsed(&print::block(value));
        let axis = Axis::ALL.iter().find(|axis| key.strip_suffix('s') == Some(axis.name()));
        let mut typed = section.get_mut(key).and_then(Item::as_value_mut);
        typed.iter_mut().for_each(|typed| self.unpack(typed));
        match (typed, axis) {
            (Some(Value::Array(list)), Some(&axis)) => {
                let (name_map, name) =
                    (self.name_map(axis), |at: usize| parsed(&print::inline(&value.items()[at])));
                rearrange(list, name_map, name);
                let renamed =
                    list.iter_mut().enumerate().filter(|&(at, _)| name_map.is_renamed(at));
                renamed.for_each(|(at, item)| replace(item, name(at)));
            }
            (Some(typed), _) => replace(typed, whole()),
            (None, _) => drop(section.insert(key, whole().into())),
        }
    }

    /// Whether both models have `table`, in shapes that differ only in their states and symbols.
    fn keeps_shape(&self, table: Table) -> bool {
        let shape = |model: &Model| {
            let level = |level: Level| {
                (level.noun, level.axis.is_none().then_some((level.len, level.names)))
            };
            (model.width(table) > 0 && model.shared_number(table).is_none())
                .then(|| levels(model, table).into_iter().map(level).collect::<Vec<_>>())
        };
        self.old.key_path(table) == self.new.key_path(table)
            && shape(self.new).is_some()
            && shape(self.old) == shape(self.new)
    }

    /// Updates the numbers of `table`, which is under `key`, in the layout that the file has for
    /// them.
    fn table(&self, section: &mut dyn TableLike, key: &str, table: Table) {
        let (model, levels) = (self.new, levels(self.new, table));
        let keeps_positions = levels
            .iter()
            .filter_map(|level| level.axis)
            .all(|axis| self.name_map(axis).keeps_positions);
        let same_row = |table, state| self.old.view(table, state) == model.view(table, state);
        let is_unchanged = |state| match table {
            _ if !keeps_positions || self.old.normalized != model.normalized => false,
            Table::Transitions | Table::End => {
                same_row(Table::Transitions, state) && same_row(Table::End, state)
            }
            _ if levels.len() == 1 && model.is_simplex(table) => {
                self.old.numbers(table) == model.numbers(table)
            }
            _ => same_row(table, state),
        };
        let unchanged: Vec<bool> = (0..model.states.len()).map(is_unchanged).collect();
        let zeros = vec![0.0; unchanged.len()];
        let mut omitted = zeros.clone();
        if let Some(unlisted) = section.get_mut("unlisted").filter(|_| table.term().is_none()) {
            omitted = model.views(table).map(tree::majority).collect();
            self.item(
                unlisted,
                &levels[..1],
                NewNumbers {
                    numbers: Numbers::Row(omitted[..].into()),
                    omitted: Some(&zeros),
                    unchanged: &unchanged,
                },
            );
        }
        let omitted = numbers::may_omit(model, table).then_some(&omitted[..]);
        if let Some(item) = section.get_mut(key) {
            let numbers = Numbers::Table(model, table);
            self.item(item, &levels, NewNumbers { numbers, omitted, unchanged: &unchanged });
        }
    }

    fn item(&self, item: &mut Item, levels: &[Level], target: NewNumbers) {
        match item {
            Item::Value(value) => self.value(value, levels, target),
            Item::Table(table) => {
                let entries = self.updated_entries(table, levels, target);
                table.extend(entries);
            }
            _ => {}
        }
    }

    fn value(&self, value: &mut Value, levels: &[Level], target: NewNumbers) {
        if let [level] = levels
            && let Some((index, list)) = value.as_str().and_then(|it| self.packed.list(it))
            && level.axis.is_none_or(|axis| self.name_map(axis).keeps_positions)
        {
            if target.unchanged.contains(&false) {
                self.rewritten.borrow_mut().insert(index, target.rewritten(list, level.len));
            }
            return;
        }
        self.unpack(value);
        match (value, levels.split_first()) {
            (Value::InlineTable(table), Some(_)) => {
                // The space before the closing brace stays there, whichever entry ends up last.
                let closing = last_decor(table).and_then(|decor| {
                    let suffix = decor.suffix().cloned();
                    decor.set_suffix("");
                    suffix
                });
                let entries = self.updated_entries(table, levels, target).into_iter();
                table
                    .extend(entries.filter_map(|(key, item)| Some((key, item.into_value().ok()?))));
                if let Some((decor, closing)) = last_decor(table).zip(closing) {
                    decor.set_suffix(closing);
                }
            }
            (Value::Array(list), Some((level, inner))) => {
                let fresh = |at| {
                    parsed(&print::inline(&tree::nest(inner, target.part(at, level.len).numbers)))
                };
                let name_map = level.axis.map(|axis| self.name_map(axis));
                name_map.into_iter().for_each(|name_map| rearrange(list, name_map, fresh));
                for (at, item) in list
                    .iter_mut()
                    .enumerate()
                    .filter(|&(at, _)| name_map.is_none_or(|it| it.sources[at].is_some()))
                {
                    self.value(item, inner, target.part(at, level.len));
                }
            }
            (value, _) => {
                let typed = value.as_float().or(value.as_integer().map(|whole| whole as f64));
                let typed = typed.or_else(|| parse_number(value.as_str()?).ok());
                if let Some(number) = target.replacement_for(typed) {
                    let mut text = String::new();
                    target.write(&mut text, number);
                    replace(value, parsed(&text));
                }
            }
        }
    }

    /// Empties a `table` whose entries go by name, and returns its updated entries in order, since
    /// a key cannot be renamed in place. The caller puts them back: `TableLike` would drop the
    /// quotes and the spacing of an inline table's keys.
    fn updated_entries(
        &self,
        table: &mut dyn TableLike,
        levels: &[Level],
        target: NewNumbers,
    ) -> Vec<(Key, Item)> {
        let Some((level @ Level { names: Some(names), .. }, inner)) = levels.split_first() else {
            return Vec::new();
        };
        let keys: Vec<Key> = table.iter().filter_map(|(key, _)| table.key(key).cloned()).collect();
        let items: Vec<Item> = table.iter_mut().map(|(_, item)| std::mem::take(item)).collect();
        table.clear();
        let (mut entries, mut listed) = (Vec::new(), HashSet::default());
        for (key, mut item) in keys.into_iter().zip(items) {
            let new_position = |axis| self.name_map(axis).new_position(key.get());
            let Some(at) = level.axis.map_or_else(|| names.position(key.get()), new_position)
            else {
                continue;
            };
            self.item(&mut item, inner, target.part(at, level.len));
            let renamed = || Key::new(&names[at]).with_leaf_decor(key.leaf_decor().clone());
            let key = if key.get() == names[at] { key.clone() } else { renamed() };
            entries.push((key, item));
            listed.insert(at);
        }
        let candidates: Vec<usize> = match (target.numbers, target.omitted) {
            (Numbers::Row(row), Some(&[omitted])) if inner.is_empty() => {
                tree::differing(row, omitted).map(|(at, _)| at).collect()
            }
            _ => (0..level.len).collect(),
        };
        for at in candidates {
            let (name, part) = (&names[at], target.part(at, level.len));
            let omitted = part.omitted.map(|omitted| omitted[0]);
            let is_omitted =
                |omitted| tree::differing(part.numbers.row(), omitted).next().is_none();
            if part.unchanged[0] || omitted.is_some_and(is_omitted) || listed.contains(&at) {
                continue;
            }
            let fresh = match (inner, omitted) {
                ([Level { names: Some(names), .. }], Some(omitted)) => {
                    tree::listed(names, part.numbers.row(), omitted)
                }
                _ => tree::nest(inner, part.numbers),
            };
            entries.push((Key::new(name), parsed(&print::inline(&fresh)).into()));
        }
        entries
    }
}
