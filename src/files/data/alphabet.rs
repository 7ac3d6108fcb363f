//! From names as people type them to indices: a model's symbols or states, or those of the data.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::files::{Error, Result};
use crate::math::OutOfMemory;
use crate::model::{Axis, Names, Sequence, Values, counted, is_unprintable, limits, quoted};

/// The spellings of a gap. The later ones serve models in which `?` is a symbol.
pub(super) const GAPS: [&str; 3] = ["?", "？", "∅"];

/// What becomes of a name that is not in an alphabet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unlisted {
    Error,
    Gap,
    Becomes(usize),
    /// It is added to the alphabet.
    Added,
}

pub(super) struct Alphabet {
    axis: Axis,
    pub names: Names,
    pub unlisted: Unlisted,
    /// The model's symbol for unseen values, even if a flag keeps them from becoming it.
    pub unknown: Option<usize>,
    /// The spelling of each value that has become it, in the source being read.
    pub unseen: Vec<String>,
    /// The names that were added, numbered as they came.
    added: HashMap<String, usize>,
    /// The names that no other one equals once both are folded.
    folded: OnceLock<HashMap<String, Option<usize>>>,
    /// How many values were replaced for want of a name, and the first of them.
    replaced: Option<(usize, String)>,
    /// The user's own ways to write a missing value.
    markers: Vec<String>,
}

/// `text` without its letter case, its width or the way that its accents are stored.
pub(super) fn fold(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return text.into();
    }
    text.nfkc().flat_map(char::to_lowercase).collect()
}

/// Refuses a name or a value that is too long.
pub(super) fn check_length(text: &str) -> Result<()> {
    if text.len() > limits::NAME_BYTES {
        let limit = limits::NAME_BYTES;
        return Err(Error::new(format!("{} is past the limit of {limit} bytes", quoted(text))));
    }
    Ok(())
}

impl Alphabet {
    pub fn new(axis: Axis, names: Names, unlisted: Unlisted, markers: &[String]) -> Self {
        let (added, folded, unseen) = Default::default();
        Self {
            axis,
            names,
            unlisted,
            unknown: None,
            unseen,
            added,
            folded,
            replaced: None,
            markers: markers.to_vec(),
        }
    }

    /// Whether its names come from the data, and not from a model.
    pub fn is_open(&self) -> bool {
        self.unlisted == Unlisted::Added
    }

    fn noun(&self) -> &'static str {
        if self.axis == Axis::State { "state" } else { "symbol" }
    }

    /// The index of exactly this name.
    #[inline]
    pub fn exact(&self, name: &str) -> Option<usize> {
        match self.unlisted {
            Unlisted::Added => self.added.get(name).copied(),
            _ => self.names.position(name),
        }
    }

    /// The index of the one name that `typed` can mean.
    pub fn find(&self, typed: &str) -> Option<usize> {
        let index = || {
            let mut folded = HashMap::<String, _>::default();
            for (code, name) in self.names.iter().enumerate() {
                folded.entry(fold(name).into()).and_modify(|it| *it = None).or_insert(Some(code));
            }
            folded
        };
        self.exact(typed).or_else(|| *self.folded.get_or_init(index).get(&*fold(typed))?)
    }

    /// Like [`Alphabet::find`], but `3.0` is `3` too: pandas writes that in a column with gaps.
    pub fn find_value(&self, typed: &str) -> Option<usize> {
        self.find(typed).or_else(|| {
            let number: f64 = fast_float2::parse(typed).ok()?;
            self.exact(&(number + 0.0).to_string())
        })
    }

    /// The index of a value in text, or `None` for a gap.
    pub fn code(&mut self, typed: &str) -> Result<Option<usize>> {
        match self.find_value(typed) {
            None if GAPS.contains(&typed) => Ok(None),
            None => self.admit(typed),
            code => Ok(code),
        }
    }

    /// What a name that is not in the alphabet stands for.
    pub fn admit(&mut self, name: &str) -> Result<Option<usize>> {
        check_length(name)?;
        let code = match self.unlisted {
            _ if self.markers.iter().any(|marker| marker == name) => return Ok(None),
            Unlisted::Error => return Err(self.refusal(name)),
            Unlisted::Added => return self.add(name).map(Some),
            Unlisted::Gap => None,
            Unlisted::Becomes(code) => {
                self.unseen.try_reserve(1).map_err(OutOfMemory::from)?;
                self.unseen.push(name.into());
                Some(code)
            }
        };
        self.replaced.get_or_insert_with(|| (0, name.into())).0 += 1;
        Ok(code)
    }

    fn add(&mut self, name: &str) -> Result<usize> {
        let code = self.added.len();
        let limit = if self.axis == Axis::State { limits::STATES } else { limits::SYMBOLS };
        if code == limit {
            let noun = self.noun();
            return Err(Error::new(format!("the data is past the limit of {limit} {noun}s")));
        }
        if name.contains(is_unprintable) {
            return Err(Error::new(format!("{} has a control character in it", quoted(name))));
        }
        self.added.insert(name.into(), code);
        Ok(code)
    }

    fn refusal(&self, name: &str) -> Error {
        let noun = self.noun();
        let mend = match self.names.nearest(name) {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None => format!(
                "its {noun}s are {}; --unknown missing makes a gap of any other",
                listed(self.names.iter())
            ),
        };
        Error::new(format!("the model has no {noun} {}", quoted(name))).mend(mend)
    }

    /// For each of a source's `sequences`, the words that became the unknown symbol. There are none
    /// unless each such step has one, which a source that spells the symbol out does not give.
    pub fn share_unseen(&mut self, sequences: &[Sequence]) -> Vec<Vec<String>> {
        let count = |sequence: &Sequence| match &sequence.values {
            Values::Symbols(codes) if !self.unseen.is_empty() => {
                codes.iter().filter(|&code| code == self.unknown).count()
            }
            _ => 0,
        };
        let counts: Vec<_> = sequences.iter().map(count).collect();
        if counts.iter().sum::<usize>() != self.unseen.len() {
            self.unseen.clear();
        }
        let mut words = self.unseen.drain(..);
        counts.into_iter().map(|count| words.by_ref().take(count).collect()).collect()
    }

    /// Says what became of the unlisted names since the last time of asking.
    pub fn take_note(&mut self) -> Option<String> {
        self.unseen.clear();
        let (count, first) = self.replaced.take()?;
        let outcome = match self.unlisted {
            Unlisted::Becomes(code) => quoted(&self.names[code]),
            _ => "missing".into(),
        };
        let (count, first) = (counted(count, self.noun()), quoted(&first));
        Some(format!("read {count} that the model lacks, such as {first}, as {outcome}"))
    }

    /// Makes the added names the alphabet's own, with numbers by size before words by
    /// spelling, and gives each one's new index.
    pub fn sort(&mut self) -> Vec<u32> {
        let size = |name: &str| name.parse().ok().filter(|size: &f64| size.is_finite());
        let keyed = |(name, code): (String, usize)| (size(&name).unwrap_or(f64::MAX), name, code);
        let mut all: Vec<_> = self.added.drain().map(keyed).collect();
        all.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let mut moves = vec![0; all.len()];
        for (new, &(_, _, old)) in all.iter().enumerate() {
            moves[old] = new as u32;
        }
        self.names = Names::new(all.into_iter().map(|(_, name, _)| name));
        moves
    }
}

/// Some names as a message lists them, cut short if they are many.
pub(super) fn listed<T: AsRef<str>>(names: impl ExactSizeIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let more = names.len().saturating_sub(SHOWN);
    let shown: Vec<_> = names.take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}
