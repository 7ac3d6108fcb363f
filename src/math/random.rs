//! Drawing an index by its weight.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

/// Weights that are summed once, so that each draw is a binary search.
#[derive(Clone, Debug)]
pub struct Weighted(Option<WeightedIndex<f64>>);

impl Weighted {
    /// The weights need not sum to 1. One that is negative or NaN counts as 0.
    pub fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        Self(WeightedIndex::new(weights.into_iter().map(|weight| weight.max(0.0))).ok())
    }

    /// An index whose weight is not zero, or 0 if all are.
    #[inline]
    pub fn draw(&self, random: &mut (impl Rng + ?Sized)) -> usize {
        self.0.as_ref().map_or(0, |weights| random.sample(weights))
    }
}

/// A random index, each as likely as its weight. A weight of zero is never drawn.
pub fn draw(weights: &[f64], random: &mut (impl Rng + ?Sized)) -> usize {
    Weighted::new(weights.iter().copied()).draw(random)
}
