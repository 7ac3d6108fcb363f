//! A long list of small indices, at one byte each where they fit.

use std::ops::Range;

use crate::math::{OutOfMemory, memory};

/// A symbol or a state for each step, or a gap. The largest value of the storage type is the gap.
#[derive(Clone, Debug)]
pub enum Codes {
    /// For indices up to 254.
    Bytes(Vec<u8>),
    /// For any index.
    Words(Vec<u32>),
}

/// A run of steps in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The steps, counted from 0.
    pub steps: Range<usize>,
    /// The state.
    pub state: usize,
}

/// The posterior support for a [`Segment`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SegmentSupport {
    /// The mean of γ over its steps.
    pub probability: f64,
    /// The first step of a 95% interval for its start.
    pub earliest: usize,
    /// The last step of that interval.
    pub latest: usize,
}

impl Codes {
    /// The gap in [`Codes::Bytes`].
    pub const BYTE_GAP: u8 = u8::MAX;
    /// The gap in [`Codes::Words`].
    pub const WORD_GAP: u32 = u32::MAX;

    /// `len` gaps, stored so that any index below `count` fits.
    pub fn gaps(len: usize, count: usize) -> Result<Self, OutOfMemory> {
        Ok(if count <= usize::from(Self::BYTE_GAP) {
            Self::Bytes(memory::filled(Self::BYTE_GAP, len)?)
        } else {
            Self::Words(memory::filled(Self::WORD_GAP, len)?)
        })
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(codes) => codes.len(),
            Self::Words(codes) => codes.len(),
        }
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One more than the largest index, or 0 if there are only gaps.
    pub fn bound(&self) -> usize {
        // Adding one wraps a gap round to zero.
        match self {
            Self::Bytes(codes) => {
                codes.iter().fold(0, |top, code| code.wrapping_add(1).max(top)).into()
            }
            Self::Words(codes) => {
                codes.iter().fold(0, |top, code| code.wrapping_add(1).max(top)) as usize
            }
        }
    }

    /// The index at `step`, or `None` for a gap. Panics past the end.
    #[inline]
    pub fn get(&self, step: usize) -> Option<usize> {
        match self {
            Self::Bytes(codes) => (codes[step] != Self::BYTE_GAP).then(|| codes[step].into()),
            Self::Words(codes) => (codes[step] != Self::WORD_GAP).then(|| codes[step] as usize),
        }
    }

    /// Every step's index, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Option<usize>> + ExactSizeIterator + '_ {
        (0..self.len()).map(|step| self.get(step))
    }

    /// Changes one step, and widens the storage if it must.
    #[inline]
    pub fn set(&mut self, step: usize, code: Option<usize>) {
        if code >= Some(Self::BYTE_GAP.into()) {
            self.widen();
        }
        match self {
            Self::Bytes(codes) => codes[step] = code.map_or(Self::BYTE_GAP, |code| code as u8),
            Self::Words(codes) => codes[step] = code.map_or(Self::WORD_GAP, |code| code as u32),
        }
    }

    /// Adds a step at the end.
    #[inline]
    pub fn push(&mut self, code: Option<usize>) {
        match self {
            Self::Bytes(codes) => codes.push(Self::BYTE_GAP),
            Self::Words(codes) => codes.push(Self::WORD_GAP),
        }
        self.set(self.len() - 1, code);
    }

    /// Makes room for `more` steps, so that pushing them cannot abort.
    pub fn try_reserve(&mut self, more: usize) -> Result<(), OutOfMemory> {
        match self {
            Self::Bytes(codes) => Ok(codes.try_reserve(more)?),
            Self::Words(codes) => Ok(codes.try_reserve(more)?),
        }
    }

    /// A copy of some steps.
    pub fn slice(&self, steps: Range<usize>) -> Self {
        match self {
            Self::Bytes(codes) => Self::Bytes(codes[steps].to_vec()),
            Self::Words(codes) => Self::Words(codes[steps].to_vec()),
        }
    }

    /// Puts `with` in place of `steps`.
    pub fn splice(&mut self, steps: Range<usize>, with: &Self) {
        if let (Self::Bytes(codes), Self::Bytes(new)) = (&mut *self, with) {
            codes.splice(steps, new.iter().copied());
            return;
        }
        self.widen();
        if let Self::Words(codes) = self {
            codes.splice(steps, with.words());
        }
    }

    fn words(&self) -> impl Iterator<Item = u32> + '_ {
        self.iter().map(|code| code.map_or(Self::WORD_GAP, |code| code as u32))
    }

    fn widen(&mut self) {
        if let Self::Bytes(_) = self {
            *self = Self::Words(self.words().collect());
        }
    }

    /// The first step after `step` that differs from it, or the length.
    pub fn run_end(&self, step: usize) -> usize {
        fn run<T: Copy + PartialEq>(codes: &[T]) -> usize {
            // Whole chunks are compared without a branch for each step, which vectorises.
            let same =
                |chunk: &&[T]| chunk.iter().fold(true, |all, &code| all & (code == codes[0]));
            let skipped = 32 * codes.chunks_exact(32).take_while(same).count();
            skipped + codes[skipped..].iter().take_while(|&&code| code == codes[0]).count()
        }
        step + match self {
            Self::Bytes(codes) => run(&codes[step..]),
            Self::Words(codes) => run(&codes[step..]),
        }
    }

    /// The runs of equal indices, in order. Gaps belong to none.
    pub fn segments(&self) -> impl Iterator<Item = Segment> + '_ {
        let mut next = 0;
        std::iter::from_fn(move || {
            while next < self.len() {
                let steps = next..self.run_end(next);
                next = steps.end;
                if let Some(state) = self.get(steps.start) {
                    return Some(Segment { steps, state });
                }
            }
            None
        })
    }
}

impl Default for Codes {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

impl PartialEq for Codes {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(ours), Self::Bytes(theirs)) => ours == theirs,
            _ => self.iter().eq(other.iter()),
        }
    }
}

impl<T: Into<Option<usize>>> FromIterator<T> for Codes {
    fn from_iter<I: IntoIterator<Item = T>>(codes: I) -> Self {
        let mut all = Self::default();
        codes.into_iter().for_each(|code| all.push(code.into()));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widening_keeps_gaps() {
        let mut codes: Codes = [Some(3), None].into_iter().collect();
        codes.push(Some(255));
        assert_eq!(codes.iter().collect::<Vec<_>>(), [Some(3), None, Some(255)]);
    }

    #[test]
    fn segments_cross_chunks_and_skip_gaps() {
        let codes: Codes = (0..100).map(|step| (step != 70).then_some(step / 90)).collect();
        let found: Vec<_> = codes.segments().map(|run| (run.steps, run.state)).collect();
        assert_eq!(found, [(0..70, 0), (71..90, 0), (90..100, 1)]);
    }
}
