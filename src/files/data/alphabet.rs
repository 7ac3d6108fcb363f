//! Maps names in the data to indices: those of a model's symbols or states, or new ones for a fit.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::files::{Error, Result};
use crate::math::OutOfMemory;
use crate::model::{Axis, Names, Sequence, Values, counted, is_unprintable, limits, quoted};

/// The spellings of a gap. The later ones serve models in which `?` is a symbol.
pub(super) const GAPS: [&str; 3] = ["?", "？", "∅"];

/// How to read a name that is not in an alphabet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unlisted {
    Error,
    Gap,
    /// It is read as the symbol with this index.
    Becomes(usize),
    /// It is added to the alphabet.
    Added,
}

pub(super) struct Alphabet {
    axis: Axis,
    pub names: Names,
    pub unlisted: Unlisted,
    /// The model's `unknown` symbol, even if `--unknown missing` keeps it from being used.
    pub unknown: Option<usize>,
    /// The text of each value that was read as the `unknown` symbol, in the current source.
    pub unseen: Vec<String>,
    /// The names that were added, numbered in order of appearance.
    added: HashMap<String, usize>,
    /// The index of each folded name, or `None` where several names fold to it.
    folded: OnceLock<HashMap<String, Option<usize>>>,
    /// How many unlisted names were read as a gap or as the `unknown` symbol, and the first of
    /// them.
    replaced: Option<(usize, String)>,
    /// The values of `--missing`.
    markers: Vec<String>,
}

/// Normalises `text` for matching: lower case, and NFKC for letter width and accents.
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

    /// The index of exactly this name.
    #[inline]
    pub fn exact(&self, name: &str) -> Option<usize> {
        match self.unlisted {
            Unlisted::Added => self.added.get(name).copied(),
            _ => self.names.position(name),
        }
    }

    /// The index of the name `typed`, or else of the only name that equals it once both are folded.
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
            None => self.read_unlisted(typed),
            code => Ok(code),
        }
    }

    /// The index, or `None` for a gap, of a name that is not in the alphabet. See [`Unlisted`].
    pub fn read_unlisted(&mut self, name: &str) -> Result<Option<usize>> {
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
            let noun = self.axis.name();
            return Err(Error::new(format!("the data is past the limit of {limit} {noun}s")));
        }
        if name.contains(is_unprintable) {
            return Err(Error::new(format!("{} has a control character in it", quoted(name))));
        }
        self.added.insert(name.into(), code);
        Ok(code)
    }

    fn refusal(&self, name: &str) -> Error {
        let noun = self.axis.name();
        let mend = match self.names.nearest(name) {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None => format!(
                "its {noun}s are {}; --unknown missing makes a gap of any other",
                listed(self.names.iter())
            ),
        };
        Error::new(format!("the model has no {noun} {}", quoted(name))).mend(mend)
    }

    /// For each of a source's `sequences`, the words that were read as the `unknown` symbol. All
    /// the lists are empty if the source also holds that symbol itself, since words and steps then
    /// do not pair up.
    pub fn take_unseen(&mut self, sequences: &[Sequence]) -> Vec<Vec<String>> {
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

    /// A note on the unlisted names that were replaced since the last call.
    pub fn take_note(&mut self) -> Option<String> {
        self.unseen.clear();
        let (count, first) = self.replaced.take()?;
        let outcome = match self.unlisted {
            Unlisted::Becomes(code) => quoted(&self.names[code]),
            _ => "missing".into(),
        };
        let (count, first) = (counted(count, self.axis.name()), quoted(&first));
        Some(format!("read {count} that the model lacks, such as {first}, as {outcome}"))
    }

    /// Sorts the added names into `names`, numbers by value and then words alphabetically. Returns
    /// the new index for each old one.
    pub fn sort(&mut self) -> Vec<u32> {
        let size = |name: &str| name.parse().ok().filter(|size: &f64| size.is_finite());
        let keyed = |(name, code): (String, usize)| (size(&name).unwrap_or(f64::MAX), name, code);
        let mut all: Vec<_> = self.added.drain().map(keyed).collect();
        all.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let mut new_indices = vec![0; all.len()];
        for (new, &(_, _, old)) in all.iter().enumerate() {
            new_indices[old] = new as u32;
        }
        self.names = Names::new(all.into_iter().map(|(_, name, _)| name));
        new_indices
    }
}

/// Some names as a message lists them, cut short if they are many.
pub(super) fn listed<T: AsRef<str>>(names: impl ExactSizeIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let more = names.len().saturating_sub(SHOWN);
    let shown: Vec<_> = names.take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}
