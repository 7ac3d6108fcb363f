//! The pool of small lists: the temporary vectors of one strip of steps. The system allocator is
//! slow to give memory aligned to a cache line, and the kernels need several such lists for every
//! strip, so each thread keeps a few for reuse, with no lock.
//!
//! Large lists have a pool of their own, in `scratch.rs`. That one is shared between threads and
//! searched by type and size, under a lock that every strip would contend for.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::lanes::Vector;

/// How many lists a thread keeps, and the capacity of the largest. Together they come to 2 MB.
const MOST_KEPT: usize = 16;
const LONGEST_KEPT: usize = 2048;

thread_local! {
    static KEPT: RefCell<Vec<Vec<Vector>>> = const { RefCell::new(Vec::new()) };
}

/// A `Vec<Vector>` whose memory is reused after it is dropped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vectors(Vec<Vector>);

impl Vectors {
    fn reuse_memory(&mut self) {
        if self.0.capacity() == 0 {
            self.0 = KEPT.with_borrow_mut(Vec::pop).unwrap_or_default();
        }
    }

    /// Empties the list, and makes room for `capacity` vectors.
    pub fn clear_for(&mut self, capacity: usize) {
        self.reuse_memory();
        self.0.clear();
        self.0.reserve(capacity);
    }

    /// Resizes the list to `len`, for the caller to overwrite. It may hold values from an earlier
    /// use.
    pub fn sized(&mut self, len: usize) -> &mut [Vector] {
        self.reuse_memory();
        self.0.resize(len, Vector::default());
        &mut self.0
    }

    /// A list of `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let mut vectors = Self::default();
        if len > 0 {
            vectors.clear_for(len);
            vectors.resize(len, Vector::default());
        }
        vectors
    }
}

impl From<Vec<Vector>> for Vectors {
    fn from(vectors: Vec<Vector>) -> Self {
        Self(vectors)
    }
}

impl Drop for Vectors {
    #[inline]
    fn drop(&mut self) {
        if (1..=LONGEST_KEPT).contains(&self.0.capacity()) {
            // A thread that is ending may have dropped its pool already. The list is then freed.
            let _ = KEPT.try_with(|kept| {
                if kept.borrow().len() < MOST_KEPT {
                    kept.borrow_mut().push(std::mem::take(&mut self.0));
                }
            });
        }
    }
}

impl Deref for Vectors {
    type Target = Vec<Vector>;

    #[inline(always)]
    fn deref(&self) -> &Vec<Vector> {
        &self.0
    }
}

impl DerefMut for Vectors {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<Vector> {
        &mut self.0
    }
}
