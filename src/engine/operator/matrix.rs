//! The transition matrix, stored whole or as its non-zeros, whichever makes a step cheaper.

use std::collections::BTreeSet;

use super::Direction;
use crate::engine::arithmetic::{Semiring, SimdOps};
use crate::math::{Matrix, OutOfMemory, memory};

pub enum TransitionMatrix<W> {
    /// A row for each source. Rows are `stride` apart, so that a column does not map to one cache
    /// set.
    Dense { states: usize, stride: usize, weights: Vec<W> },
    /// The arcs into each target, which end at `ends[target]`. If they lie on a few diagonals,
    /// `bands` holds those too, so that the product for a single block vectorises along them.
    Sparse { ends: Vec<usize>, arcs: Vec<Arc<W>>, bands: Vec<Band<W>> },
}

#[derive(Clone, Copy)]
pub struct Arc<W> {
    source: usize,
    weight: W,
}

/// The arcs from `source + k` to `target + k`, for each k.
pub struct Band<W> {
    source: usize,
    target: usize,
    weights: Vec<W>,
}

impl<W: Copy> TransitionMatrix<W> {
    pub fn new(
        transitions: &Matrix,
        direction: Direction,
        weight: impl Fn(f64) -> W,
    ) -> Result<Self, OutOfMemory> {
        let states = transitions.height();
        let at = |source: usize, target: usize| match direction {
            Direction::Forward => transitions[(source, target)],
            Direction::Backward => transitions[(target, source)],
        };
        let non_zeros = transitions.views().map(|row| row.non_zeros().count()).sum::<usize>();
        // A listed arc costs about four times as much as an entry of a whole matrix.
        if 4 * non_zeros > states * states {
            let stride = if states > 32 { (states.div_ceil(8) | 1) * 8 } else { states };
            let mut weights = memory::filled(weight(0.0), states * stride)?;
            let (down, across) =
                if direction == Direction::Forward { (stride, 1) } else { (1, stride) };
            for (from, row) in transitions.views().enumerate() {
                row.non_zeros().for_each(|(to, probability)| {
                    weights[from * down + to * across] = weight(probability)
                });
            }
            return Ok(Self::Dense { states, stride, weights });
        }
        // The matrix is read in the order of memory, and only its non-zeros are sorted by target.
        let mut pairs = Vec::new();
        pairs.try_reserve_exact(non_zeros)?;
        for (from, row) in transitions.views().enumerate() {
            pairs.extend(row.non_zeros().map(|(to, _)| {
                if direction == Direction::Forward { (to, from) } else { (from, to) }
            }));
        }
        pairs.sort_unstable();
        let ends = (0..states)
            .map(|state| pairs.partition_point(|&(target, _)| target <= state))
            .collect();
        let mut arcs = Vec::new();
        arcs.try_reserve_exact(non_zeros)?;
        arcs.extend(
            pairs
                .iter()
                .map(|&(target, source)| Arc { source, weight: weight(at(source, target)) }),
        );
        // Where each diagonal that has an arc begins.
        let corner = |&(target, source): &(usize, usize)| {
            (source.saturating_sub(target), target.saturating_sub(source))
        };
        let mut corners = BTreeSet::new();
        corners.extend(pairs.iter().map(corner));
        let len = |&(source, target): &(usize, usize)| states - source - target;
        if corners.iter().map(|corner| len(corner) + 24).sum::<usize>() > 4 * non_zeros {
            corners.clear();
        }
        let band = |corner @ &(source, target)| Band {
            source,
            target,
            weights: (0..len(corner)).map(|k| weight(at(source + k, target + k))).collect(),
        };
        Ok(Self::Sparse { ends, arcs, bands: corners.iter().map(band).collect() })
    }

    pub fn arcs(&self) -> usize {
        match self {
            Self::Dense { states, .. } => states * states,
            Self::Sparse { arcs, .. } => arcs.len(),
        }
    }

    /// The weight of one arc, or `None` if a sparse matrix lacks it.
    #[inline]
    pub fn between(&self, source: usize, target: usize) -> Option<W> {
        if let Self::Dense { stride, weights, .. } = self {
            return Some(weights[source * stride + target]);
        }
        let mut found = None;
        self.sources(target, |other, weight| found = found.or((other == source).then_some(weight)));
        found
    }

    /// Visits the source and the weight of each arc into `target`, lowest source first.
    #[inline(always)]
    pub fn sources(&self, target: usize, mut visit: impl FnMut(usize, W)) {
        match self {
            Self::Dense { states, stride, weights } => {
                for source in 0..*states {
                    visit(source, weights[source * stride + target]);
                }
            }
            Self::Sparse { ends, arcs, .. } => {
                let start = if target == 0 { 0 } else { ends[target - 1] };
                for arc in &arcs[start..ends[target]] {
                    visit(arc.source, arc.weight);
                }
            }
        }
    }

    /// to(j) = Σᵢ from(i) × a(i → j) + ε.
    #[inline(always)]
    pub fn apply<R: Semiring<Weight = W>, P: SimdOps<Item = W>>(
        &self,
        ops: P,
        from: &[P::Cell],
        epsilon: P::Value,
        to: &mut [P::Cell],
    ) {
        if let Self::Sparse { bands, .. } = self
            && P::IS_SCALAR
            && !bands.is_empty()
        {
            to.iter_mut().for_each(|cell| *cell = ops.cell(epsilon));
            for Band { source, target, weights } in bands {
                for ((cell, from), &weight) in
                    to[*target..].iter_mut().zip(&from[*source..]).zip(weights)
                {
                    *cell =
                        ops.cell(R::fused(ops, ops.load(from), ops.splat(weight), ops.load(cell)));
                }
            }
            return;
        }
        self.product::<R, P>(
            ops,
            from,
            epsilon,
            #[inline(always)]
            |first, sums| {
                for (cell, &sum) in to[first..][..sums.len()].iter_mut().zip(sums) {
                    *cell = ops.cell(sum);
                }
            },
        );
    }

    /// The sums of [`TransitionMatrix::apply`], passed to `take` a few targets at a time, with the
    /// index of the first. A target may be passed twice if `P::IS_SCALAR`, and otherwise never is.
    #[inline(always)]
    pub fn product<R: Semiring<Weight = W>, P: SimdOps<Item = W>>(
        &self,
        ops: P,
        from: &[P::Cell],
        epsilon: P::Value,
        mut take: impl FnMut(usize, &[P::Value]),
    ) {
        let states = from.len();
        match self {
            Self::Dense { stride, weights, .. } if const { P::IS_SCALAR } => {
                macro_rules! widest_tile {
                    ($($size:literal)*) => {$(
                        if const { P::TILE >= $size } && states >= $size {
                            // The last tile overlaps the one before it, which is cheaper than a
                            // ragged end.
                            for index in 0..states.div_ceil($size) {
                                let first = (index * $size).min(states - $size);
                                take(first, &tile::<R, P, $size>(ops, &weights[first..], *stride, from, epsilon));
                            }
                            return;
                        }
                    )*};
                }
                widest_tile!(64 32 16 8 4 2 1);
            }
            Self::Dense { stride, weights, .. } => {
                let mut first = 0;
                while first < states {
                    let size = tile_size(states - first, P::TILE);
                    macro_rules! tile_of_size {
                        ($($size:literal)*) => {$(
                            if const { P::TILE >= $size } && size == $size {
                                take(first, &tile::<R, P, $size>(ops, &weights[first..], *stride, from, epsilon));
                            }
                        )*};
                    }
                    tile_of_size!(16 8 7 6 5 4 3 2 1);
                    first += size;
                }
            }
            Self::Sparse { ends, arcs, .. } => {
                let mut start = 0;
                for (target, &end) in ends.iter().enumerate() {
                    let mut sum = epsilon;
                    for arc in &arcs[start..end] {
                        sum =
                            R::fused(ops, ops.load(&from[arc.source]), ops.splat(arc.weight), sum);
                    }
                    take(target, &[sum]);
                    start = end;
                }
            }
        }
    }
}

/// How many of the `left` targets the next tile takes. It leaves no small tile for the end, which
/// would have too few independent sums to hide the latency of addition.
#[inline(always)]
fn tile_size(left: usize, widest: usize) -> usize {
    let usual = widest.min(8);
    match left {
        _ if left == widest || left >= widest + 5 => widest,
        _ if left <= usual => left,
        _ if left < 2 * usual => left / 2,
        _ if left < 2 * usual + 5 => usual.min(left / 3).max(1),
        _ => usual,
    }
}

/// The dense product for `SIZE` neighbouring targets, whose sums stay in registers.
#[inline(always)]
fn tile<R: Semiring, P: SimdOps<Item = R::Weight>, const SIZE: usize>(
    ops: P,
    weights: &[R::Weight],
    stride: usize,
    from: &[P::Cell],
    epsilon: P::Value,
) -> [P::Value; SIZE] {
    let mut sums = [ops.splat(R::ZERO); SIZE];
    for (source, cell) in from.iter().enumerate() {
        let (value, row) = (ops.load(cell), &weights[source * stride..][..SIZE]);
        for k in 0..SIZE {
            sums[k] = R::fused(ops, value, ops.splat(row[k]), sums[k]);
        }
    }
    // ε is added last. It depends on the previous step's total, which the products then need not
    // wait for.
    for sum in sums.iter_mut().take_while(|_| R::IS_PLAIN) {
        *sum = R::plus(ops, *sum, epsilon);
    }
    sums
}
