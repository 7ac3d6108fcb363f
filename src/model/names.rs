//! An ordered list of names that can be searched quickly and copied for free.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

/// The names of states or symbols. It dereferences to a slice of strings.
#[derive(Clone, Default)]
pub struct Names(Arc<Inner>);

#[derive(Default)]
struct Inner {
    list: Vec<String>,
    positions: OnceLock<HashMap<String, usize>>,
}

impl Names {
    /// Keeps `names` in their order.
    pub fn new<T: Into<String>>(names: impl IntoIterator<Item = T>) -> Self {
        let list = names.into_iter().map(Into::into).collect();
        Self(Arc::new(Inner { list, positions: OnceLock::new() }))
    }

    /// `prefix1`, `prefix2` and so on.
    pub fn numbered(prefix: &str, count: usize) -> Self {
        Self::new((1..=count).map(|number| format!("{prefix}{number}")))
    }

    /// The index of the first name that equals `name`.
    pub fn position(&self, name: &str) -> Option<usize> {
        let index = || self.iter().enumerate().rev().map(|(i, name)| (name.clone(), i)).collect();
        self.0.positions.get_or_init(index).get(name).copied()
    }

    /// The name that `typed` was probably meant to be.
    pub fn nearest(&self, typed: &str) -> Option<&str> {
        nearest(typed, self.iter().map(String::as_str))
    }
}

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0.list
    }
}

impl fmt::Debug for Names {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.list.fmt(out)
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.list == other.0.list
    }
}

/// The choice that `typed` was probably meant to be, if one is near enough to suggest.
pub fn nearest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance costs the product of the lengths, and there may be a million choices.
    let fold = |text: &str| text.chars().take(40).flat_map(char::to_lowercase).collect::<String>();
    let typed = fold(typed);
    let length = typed.chars().count();
    choices
        .into_iter()
        .map(|choice| (strsim::osa_distance(&typed, &fold(choice)), choice))
        .filter(|&(distance, _)| distance <= length.div_ceil(2) && distance < length)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, choice)| choice)
}
