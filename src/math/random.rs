//! Drawing an index by its weight, and thinning a range.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

/// Weights that are summed once, so that each draw is a binary search.
#[derive(Clone, Debug)]
pub struct Weighted {
    sums: Option<WeightedIndex<f64>>,
    /// The index of each weight in `sums`. Those that are zero are left out.
    indices: Vec<usize>,
}

impl Weighted {
    /// The weights need not sum to 1. One that is negative or NaN counts as 0.
    pub fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        Self::sparse(weights.into_iter().enumerate())
    }

    /// Like [`Weighted::new`], from (index, weight) pairs. An index that is left out has weight 0.
    pub fn sparse(weights: impl Iterator<Item = (usize, f64)>) -> Self {
        let (indices, weights): (_, Vec<f64>) = weights.filter(|&(_, weight)| weight > 0.0).unzip();
        Self { sums: WeightedIndex::new(weights).ok(), indices }
    }

    /// An index whose weight is not zero, or 0 if all are.
    #[inline]
    pub fn draw(&self, random: &mut (impl Rng + ?Sized)) -> usize {
        self.sums.as_ref().map_or(0, |sums| self.indices[random.sample::<usize, _>(sums)])
    }
}

/// A random index, each as likely as its weight. A weight of zero is never drawn.
pub fn draw(weights: &[f64], random: &mut (impl Rng + ?Sized)) -> usize {
    Weighted::new(weights.iter().copied()).draw(random)
}

/// At most `most` positions in order, one from each equal part of `0..len`. The offset within a
/// part advances by the golden ratio, since a fixed one could always fall on one phase of a cycle.
pub fn thinned(len: usize, most: usize) -> impl Iterator<Item = usize> {
    let stride = len.div_ceil(most).max(1);
    let offset = move |part: usize| ((part as f64 * 0.618_034).fract() * stride as f64) as usize;
    (0..len / stride).map(move |part| part * stride + offset(part))
}
