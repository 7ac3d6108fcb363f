//! Long lists that a pass needs only while it runs. Each thread keeps the latest few for its next
//! pass. Before version 2.38, glibc cannot fit an aligned block into the gap that one of the same size
//! has left, so without this a worker's heap grows to several times what it uses.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};

use super::{OutOfMemory, memory};

/// The sizes that are kept. The largest tables that a plan asks for are about half the upper end.
const KEPT_BYTES: Range<usize> = 1 << 19..1 << 27;
const MOST_KEPT: usize = 4;

thread_local! {
    static KEPT: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// A list that only grows, and whose memory is reused after it is dropped.
#[derive(Default)]
pub struct Scratch<T: Copy + 'static>(Vec<T>);

impl<T: Copy> Scratch<T> {
    /// Makes the list at least `len` long.
    #[inline]
    pub fn grow(&mut self, value: T, len: usize) -> Result<(), OutOfMemory> {
        if len > self.0.capacity() && len.saturating_mul(size_of::<T>()) >= KEPT_BYTES.start {
            let mut list = Self::with_room(len)?;
            list.extend_from_slice(&self.0);
            self.0 = list;
        }
        memory::grow(&mut self.0, value, len)
    }

    /// The smallest kept list that has room for `len` items, or else a new one in place of those that
    /// are too short.
    fn with_room(len: usize) -> Result<Vec<T>, OutOfMemory> {
        let mut list = KEPT.with_borrow_mut(|kept| {
            let room = |at: usize| kept[at].downcast_ref().map_or(0, Vec::<T>::capacity);
            let best = (0..kept.len()).filter(|&at| room(at) >= len).min_by_key(|&at| room(at));
            let list = best.and_then(|at| kept.remove(at).downcast::<Vec<T>>().ok());
            if list.is_none() {
                kept.retain(|other| !other.is::<Vec<T>>());
            }
            list.map(|list| *list).unwrap_or_default()
        });
        list.clear();
        if list.capacity() < len {
            // The blocks of a pass differ a little in length.
            list.try_reserve_exact(len.saturating_add(len / 64))?;
        }
        Ok(list)
    }
}

impl<T: Copy> Drop for Scratch<T> {
    fn drop(&mut self) {
        if KEPT_BYTES.contains(&(self.0.capacity() * size_of::<T>())) {
            // A thread that is ending has nowhere to keep it.
            let _ = KEPT.try_with(|kept| {
                let mut kept = kept.borrow_mut();
                kept.insert(0, Box::new(std::mem::take(&mut self.0)));
                kept.truncate(MOST_KEPT);
            });
        }
    }
}

impl<T: Copy> Deref for Scratch<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Copy> DerefMut for Scratch<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_reuses_the_memory_of_the_last_but_not_its_items() {
        let (mut first, mut second) = (Scratch::default(), Scratch::default());
        first.grow(1.0, 200_000).unwrap();
        let memory = first.as_ptr();
        drop(first);
        // A list of another type does not displace it.
        Scratch::default().grow(0_u8, 1 << 20).unwrap();
        assert_eq!(KEPT.with_borrow(Vec::len), 2);
        second.grow(2.0, 3).unwrap();
        second.grow(0.0, 200_100).unwrap();
        assert_eq!((second.as_ptr(), second.len()), (memory, 200_100));
        assert_eq!(second.iter().sum::<f64>(), 6.0);
    }
}
