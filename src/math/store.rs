//! A list of numbers that may be long. On ordinary pages, the page faults of fresh memory cost more
//! than inference does, so a list that is known to be large is put on huge pages.

use std::ops::{Deref, DerefMut, Range};

use memmap2::MmapMut;

use super::OutOfMemory;

const HUGE_PAGE: usize = 2 << 20;

#[derive(Debug)]
pub(crate) enum Store {
    Heap(Vec<f64>),
    /// The first `len` numbers of `pages`.
    Pages {
        pages: MmapMut,
        len: usize,
    },
}

/// Zeroed huge pages with room for `len` numbers, if that is enough to fill two.
fn huge_pages(len: usize) -> Option<MmapMut> {
    let bytes = len.checked_mul(size_of::<f64>()).filter(|&bytes| bytes >= 2 * HUGE_PAGE)?;
    let pages = MmapMut::map_anon(bytes.checked_next_multiple_of(HUGE_PAGE)?).ok()?;
    #[cfg(target_os = "linux")]
    pages.advise(memmap2::Advice::HugePage).ok()?;
    Some(pages)
}

impl Store {
    pub fn zeros(len: usize) -> Result<Self, OutOfMemory> {
        match huge_pages(len) {
            Some(pages) => Ok(Self::Pages { pages, len }),
            None => bytemuck::try_zeroed_vec(len).map(Self::Heap).map_err(|()| OutOfMemory),
        }
    }

    /// A copy of `values` on huge pages, with `room` for that many in all, unless it is too short
    /// for huge pages.
    fn paged(values: &[f64], room: usize) -> Option<Self> {
        let mut pages = huge_pages(room.max(values.len()))?;
        bytemuck::cast_slice_mut(&mut pages)[..values.len()].copy_from_slice(values);
        Some(Self::Pages { pages, len: values.len() })
    }

    /// Puts `new` in the place of the numbers in `old`.
    pub fn splice(&mut self, old: Range<usize>, new: &[f64]) {
        let after = self.len() - old.len() + new.len();
        match self {
            Self::Heap(values) => drop(values.splice(old, new.iter().copied())),
            Self::Pages { pages, len } if after <= pages.len() / size_of::<f64>() => {
                let values: &mut [f64] = bytemuck::cast_slice_mut(pages);
                values.copy_within(old.end..*len, old.start + new.len());
                values[old.start..][..new.len()].copy_from_slice(new);
                *len = after;
            }
            Self::Pages { .. } => {
                *self = [&self[..old.start], new, &self[old.end..]].concat().into()
            }
        }
    }

    pub fn into_vec(self) -> Vec<f64> {
        if let Self::Heap(values) = self { values } else { self.to_vec() }
    }
}

/// Methods for the file readers, which fill a list as they go.
#[cfg(feature = "files")]
impl Store {
    /// Hints that the list will grow to about `total` numbers, so that it can move to huge pages
    /// now.
    pub fn expect(&mut self, total: usize) {
        if let Self::Heap(values) = self
            && let Some(paged) = Self::paged(values, total)
        {
            *self = paged;
        }
    }

    /// Makes room for `more` numbers. Only the heap can grow without a copy.
    #[inline]
    pub fn try_reserve(&mut self, more: usize) -> Result<(), OutOfMemory> {
        match self {
            Self::Heap(values) => Ok(values.try_reserve(more)?),
            Self::Pages { pages, len } if *len + more <= pages.len() / size_of::<f64>() => Ok(()),
            Self::Pages { .. } => self.move_to_heap(more),
        }
    }

    #[cold]
    fn move_to_heap(&mut self, more: usize) -> Result<(), OutOfMemory> {
        let mut values = Vec::new();
        values.try_reserve(self.len() + more)?;
        values.extend_from_slice(self);
        *self = Self::Heap(values);
        Ok(())
    }

    #[inline]
    pub fn try_extend(&mut self, more: &[f64]) -> Result<(), OutOfMemory> {
        self.try_reserve(more.len())?;
        match self {
            Self::Heap(values) => values.extend_from_slice(more),
            Self::Pages { pages, len } => {
                bytemuck::cast_slice_mut(pages)[*len..][..more.len()].copy_from_slice(more);
                *len += more.len();
            }
        }
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.splice(len..self.len(), &[]);
    }

    /// Frees the heap's spare capacity. Spare pages were never touched, and cost nothing.
    pub fn shrink_to_fit(&mut self) {
        if let Self::Heap(values) = self {
            values.shrink_to_fit();
        }
    }
}

impl Deref for Store {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match self {
            Self::Heap(values) => values,
            Self::Pages { pages, len } => &bytemuck::cast_slice(pages)[..*len],
        }
    }
}

impl DerefMut for Store {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Heap(values) => values,
            Self::Pages { pages, len } => &mut bytemuck::cast_slice_mut(pages)[..*len],
        }
    }
}

impl From<Vec<f64>> for Store {
    fn from(values: Vec<f64>) -> Self {
        Self::Heap(values)
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::Heap(Vec::new())
    }
}

impl Clone for Store {
    fn clone(&self) -> Self {
        Self::paged(self, self.len()).unwrap_or_else(|| self.to_vec().into())
    }
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

#[cfg(all(test, feature = "files"))]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_behaves_as_a_vector_does_even_past_the_room_expected() {
        let counting = |len: usize| (0..len).map(|at| at as f64).collect::<Vec<_>>();
        for (old, new) in [(5..9, 1), (5..6, 70), (0..0, 600_000), (9..550_000, 0)] {
            let (mut store, mut plain) = (Store::from(counting(10)), counting(550_000));
            store.expect(560_000);
            store.try_extend(&plain[10..]).unwrap();
            store.splice(old.clone(), &counting(new));
            plain.splice(old, counting(new));
            assert!(store.clone()[..] == plain);
            store.try_extend(&counting(900_000)).unwrap();
            plain.extend(counting(900_000));
            assert!(store.into_vec() == plain);
        }
    }
}
