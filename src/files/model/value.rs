//! The values of a model file, between the model and its text. They are JSON values, except that a
//! list of numbers is stored as one row: a large model has millions of numbers, and a JSON value
//! takes 72 bytes.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};
use serde_json::Value;

use crate::math::{OutOfMemory, Row};

/// The shortest list of numbers that is deserialised as [`Tree::Numbers`].
const LONG: usize = 32;

pub(super) type Keys = IndexMap<String, Tree>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Tree {
    /// Null, a boolean, a number or a string.
    Scalar(Value),
    Numbers(Row),
    List(Vec<Tree>),
    Keys(Keys),
}

impl Tree {
    /// The value of `key`, unless there is none or it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_keys()?.get(key).filter(|value| **value != Self::Scalar(Value::Null))
    }

    pub fn as_keys(&self) -> Option<&Keys> {
        if let Self::Keys(keys) = self { Some(keys) } else { None }
    }

    pub fn is_keys(&self) -> bool {
        self.as_keys().is_some()
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Scalar(value) = self { value.as_str() } else { None }
    }

    /// The items of a [`Tree::List`]. Anything else has none.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The length of a list of either kind.
    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Numbers(row) => Some(row.view().len()),
            Self::List(items) => Some(items.len()),
            _ => None,
        }
    }

    /// How many values it would be in JSON, itself included.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::Scalar(_) => 0,
            Self::Numbers(row) => row.view().len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Keys(keys) => keys.values().map(Self::size).sum(),
        }
    }

    pub fn to_json(&self) -> Value {
        // Only keys that are not strings could fail.
        serde_json::to_value(self).unwrap_or_default()
    }

    /// The number, if it is one that an `f64` is sure to hold as it was written.
    fn exact_number(&self) -> Option<f64> {
        let Self::Scalar(Value::Number(number)) = self else { return None };
        number.as_f64().filter(|value| number.is_f64() || value.abs() < 1e15)
    }
}

pub(super) fn keys(json: impl IntoIterator<Item = (String, Value)>) -> Keys {
    json.into_iter().map(|(key, value)| (key, value.into())).collect()
}

impl From<Value> for Tree {
    fn from(value: Value) -> Self {
        match value {
            Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Value::Object(fields) => Self::Keys(keys(fields)),
            scalar => Self::Scalar(scalar),
        }
    }
}

impl From<f64> for Tree {
    fn from(number: f64) -> Self {
        Self::Scalar(number.into())
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Scalar(value) => value.serialize(serializer),
            Self::Numbers(row) => serializer.collect_seq(row.view().iter()),
            Self::List(items) => serializer.collect_seq(items),
            Self::Keys(keys) => serializer.collect_map(keys),
        }
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Tree, E> {
            Ok(Tree::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Tree;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Tree, A::Error> {
        let (mut numbers, mut items) = (Vec::new(), Vec::new());
        while let Some(item) = list.next_element::<Tree>()? {
            if let Some(number) = item.exact_number().filter(|_| items.is_empty()) {
                numbers.push(number);
                continue;
            }
            items.try_reserve(numbers.len() + 1).map_err(|_| A::Error::custom(OutOfMemory))?;
            items.extend(numbers.drain(..).map(Tree::from).chain([item]));
        }
        if numbers.len() >= LONG {
            return Ok(Tree::Numbers(Row::new(numbers[..].into())));
        }
        items.extend(numbers.into_iter().map(Tree::from));
        Ok(Tree::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Tree, A::Error> {
        let keys = std::iter::from_fn(|| fields.next_entry().transpose());
        keys.collect::<Result<_, _>>().map(Tree::Keys)
    }
}
