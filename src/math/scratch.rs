//! The pool of large lists: the tables of α and of likelihoods, which a pass needs only while it
//! runs. The latest few are kept for the next pass, because page faults make fresh memory slow.
//! Before version 2.38, glibc also cannot fit an aligned block into the gap that one of the same
//! size has left, so a worker's heap would grow to several times its use.
//!
//! Small lists have a pool of their own, in `vectors.rs`. They are taken several times for each
//! strip of steps, so that pool is thread-local and needs no lock. This one is used a few times a
//! pass, and must be shared because its lists move between threads.

use std::any::Any;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{OutOfMemory, memory};

/// The sizes of the lists that are kept. The largest tables that a plan asks for are about half the
/// upper end.
const KEPT_BYTES: Range<usize> = 1 << 19..1 << 27;
const KEPT_FOR_EACH_THREAD: usize = 4;

/// The lists that are free, latest first. All threads share them, because a pass's lists are made
/// by workers and dropped by their caller.
static KEPT: Mutex<Vec<Box<dyn Any + Send>>> = Mutex::new(Vec::new());

fn kept() -> MutexGuard<'static, Vec<Box<dyn Any + Send>>> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A list that only grows, and whose memory is reused after it is dropped.
#[derive(Default)]
pub struct Scratch<T: Copy + Send + 'static>(Vec<T>);

impl<T: Copy + Send> Scratch<T> {
    /// Makes the list at least `len` long. New items are `value`, or else left from an earlier use.
    #[inline]
    pub fn grow(&mut self, value: T, len: usize) -> Result<(), OutOfMemory> {
        if len > self.0.capacity() && len.saturating_mul(size_of::<T>()) >= KEPT_BYTES.start {
            let mut list = Self::with_room(len)?;
            memory::grow(&mut list, value, len)?;
            list[..self.0.len()].copy_from_slice(&self.0);
            self.0 = list;
        }
        memory::grow(&mut self.0, value, len)
    }

    /// The smallest kept list that has room for `len` items, or else a new one. In that case the
    /// kept lists of this type are all too short, and are freed.
    fn with_room(len: usize) -> Result<Vec<T>, OutOfMemory> {
        let mut kept = kept();
        let room = |at: usize| kept[at].downcast_ref().map_or(0, Vec::<T>::capacity);
        let best = (0..kept.len()).filter(|&at| room(at) >= len).min_by_key(|&at| room(at));
        if let Some(list) = best.and_then(|at| kept.remove(at).downcast().ok()) {
            return Ok(*list);
        }
        kept.retain(|other| !other.is::<Vec<T>>());
        let mut list = Vec::new();
        // The blocks of a pass differ a little in length.
        list.try_reserve_exact(len.saturating_add(len / 64))?;
        Ok(list)
    }
}

impl<T: Copy + Send> Drop for Scratch<T> {
    fn drop(&mut self) {
        if KEPT_BYTES.contains(&(self.0.capacity() * size_of::<T>())) {
            let most = KEPT_FOR_EACH_THREAD * rayon::current_num_threads();
            let mut kept = kept();
            kept.insert(0, Box::new(std::mem::take(&mut self.0)));
            kept.truncate(most);
        }
    }
}

impl<T: Copy + Send> Deref for Scratch<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Copy + Send> DerefMut for Scratch<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_moves_to_kept_memory_keeps_its_items() {
        let (mut first, mut second) = (Scratch::default(), Scratch::default());
        first.grow(1_i32, 200_000).unwrap();
        drop(first);
        second.grow(2_i32, 3).unwrap();
        second.grow(0, 200_100).unwrap();
        assert_eq!((&second[..3], second.len()), (&[2; 3][..], 200_100));
    }
}
