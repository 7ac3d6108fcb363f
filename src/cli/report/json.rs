//! JSON arrays with an item for each sequence or step, computed in parallel as they are written.

use std::ops::Range;

use serde::Serialize;
use serde::ser::{Error as _, SerializeSeq, Serializer};

use crate::cli::Result;
use crate::cli::job::{Item, Job};
use crate::files::output::PIECE_CELLS;
use crate::files::output::json::{self, Array};
use crate::math::parallel::{bundles, in_order};
use crate::math::{Matrix, pieces};
use crate::model::Sequence;

/// Adds to `array` the items of the arrays that `make` gives for `parts`.
fn extend<A: SerializeSeq, P: Send, T: Serialize>(
    array: &mut A,
    parts: impl Iterator<Item = P>,
    make: impl Fn(P) -> Result<T> + Sync,
) -> Result<(), A::Error> {
    let format = |part| {
        let mut text = Vec::new();
        let items = make(part).map_err(|failure| failure.to_string())?;
        json::write(&mut text, &items).map_err(|error| error.to_string())?;
        Ok(text)
    };
    // The serializer's error type is not `Send`, so the error is kept on this thread.
    let mut write_error = None;
    let take = |text: Vec<u8>| {
        write_error = json::extend(array, &text).err();
        if write_error.is_some() { Err(String::new()) } else { Ok(()) }
    };
    in_order(parts, format, take)
        .map_err(|cause| write_error.unwrap_or_else(|| A::Error::custom(cause)))
}

/// The concatenation of the arrays that `make` returns for each of the `parts`.
pub fn joined<I: Iterator<Item: Send>, T: Serialize>(
    parts: impl Fn() -> Result<I>,
    make: impl Fn(I::Item) -> Result<T> + Sync,
) -> impl Serialize {
    Joined { parts, make }
}

struct Joined<P, M> {
    parts: P,
    make: M,
}

impl<P, M, I, T> Serialize for Joined<P, M>
where
    P: Fn() -> Result<I>,
    M: Fn(I::Item) -> Result<T> + Sync,
    I: Iterator<Item: Send>,
    T: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut parts = (self.parts)().map_err(S::Error::custom)?.peekable();
        let first = match parts.next() {
            // A single part is serialized directly, on this thread.
            Some(only) if parts.peek().is_none() => {
                return (self.make)(only).map_err(S::Error::custom)?.serialize(serializer);
            }
            first => first,
        };
        let mut array = serializer.serialize_seq(None)?;
        extend(&mut array, first.into_iter().chain(parts), &self.make)?;
        array.end()
    }
}

/// `steps` in ranges that one thread formats at a time, if each step has about `width` numbers.
pub fn ranges(steps: Range<usize>, width: usize) -> impl Iterator<Item = Range<usize>> {
    pieces(steps, (PIECE_CELLS / width.max(1)).max(1))
}

/// An array with an item for each of `steps`. `make` gives the array for a range of them.
pub fn by_range<T: Serialize>(
    steps: Range<usize>,
    width: usize,
    make: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> impl Serialize {
    joined(move || Ok(ranges(steps.clone(), width)), make)
}

/// An array of what `item` gives for each of `steps`.
pub fn by_step<T: Serialize>(
    steps: Range<usize>,
    width: usize,
    item: impl Fn(usize) -> T + Copy + Sync,
) -> impl Serialize {
    by_range(steps, width, move |steps| Ok(Array(move || steps.clone().map(item))))
}

/// The time labels of some steps, if the sequence has them.
pub fn times(sequence: &Sequence, steps: Range<usize>) -> Option<impl Serialize> {
    sequence.times.as_ref().map(|times| by_step(steps, 1, move |step| times.get(step)))
}

/// An array of a matrix's rows.
pub struct MatrixRows(pub Matrix);

impl Serialize for MatrixRows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.rows())
    }
}

/// The key that gives the order of the states in each row.
#[derive(Serialize)]
pub struct States<'a> {
    pub states: &'a [String],
}

#[derive(Serialize)]
struct SequenceJson<'a, T> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    impossible_at: Option<usize>,
    #[serde(flatten)]
    result: Option<T>,
}

/// An object for each sequence of the input: its `name`, and either `impossible_at` or the keys
/// that `result` gives for its index in the job's data. `size` estimates the numbers in a result.
pub fn sequences<T: Serialize>(
    job: &Job,
    size: impl Fn(&Sequence) -> usize,
    result: impl Fn(usize) -> Result<T> + Sync,
) -> impl Serialize {
    Sequences { job, size, result }
}

struct Sequences<'a, Z, R> {
    job: &'a Job,
    size: Z,
    result: R,
}

impl<Z, R, T> Serialize for Sequences<'_, Z, R>
where
    Z: Fn(&Sequence) -> usize,
    R: Fn(usize) -> Result<T> + Sync,
    T: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (job, result) = (self.job, &self.result);
        let entry = |position| match job.item(position) {
            Item::Possible(index) => {
                let name = &job.data[index].name;
                Ok(SequenceJson { name, impossible_at: None, result: Some(result(index)?) })
            }
            Item::Impossible(it) => Ok(SequenceJson {
                name: &it.sequence.name,
                impossible_at: Some(it.step + 1),
                result: None,
            }),
        };
        let size = |position: &usize| match job.item(*position) {
            Item::Possible(index) => (self.size)(&job.data[index]) + 8,
            Item::Impossible(_) => 8,
        };
        let (mut array, mut positions) =
            (serializer.serialize_seq(None)?, (0..job.count()).peekable());
        // Small results are formatted in parallel bundles. A large one is parallel within its
        // arrays.
        while positions.peek().is_some() {
            let small = std::iter::from_fn(|| positions.next_if(|it| size(it) <= PIECE_CELLS));
            extend(&mut array, bundles(small, size, PIECE_CELLS).fuse(), |bundle| {
                bundle.into_iter().map(entry).collect::<Result<Vec<_>>>()
            })?;
            if let Some(large) = positions.next() {
                array.serialize_element(&entry(large).map_err(S::Error::custom)?)?;
            }
        }
        array.end()
    }
}
