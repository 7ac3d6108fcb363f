//! Three meanings of "plus" and "times". With the first two the recursion is forward or backward,
//! and with the third it is Viterbi.
//!
//! The fast ones have a *floor*: they give every transition a tiny extra weight ε. Nothing can then
//! underflow, every chain forgets where it started, and the result is an upper bound. Each pass
//! proves afterwards that the ε arcs carried no weight that matters, or is run again without them.

use super::{Cell, Pack, Weight};
use crate::engine::links::{Cache, LinkCache};
use crate::math::lanes::Vector;
use crate::math::{Wide, power_of_two};
use crate::model::emission::{Kernel, Strip, on_grid};

/// Boundary vectors this close, entry by entry and as a ratio, are the same vector.
const AGREEMENT: f64 = 2e-12;

/// Space for a strip's likelihoods as the emission kernels write them.
pub struct Fill<'a> {
    pub values: &'a mut [Vector],
    /// Only [`Exact`] uses these.
    pub exponents: &'a mut Vec<Vector>,
    pub shifts: &'a mut [Vector],
}

/// What the recursion computes with.
pub trait Semiring: Copy + Send + Sync + std::fmt::Debug + 'static {
    type Weight: Weight;
    /// The cell that runs several blocks side by side.
    type Many: Cell<Item = Self::Weight>;
    const ZERO: Self::Weight;
    const ONE: Self::Weight;
    /// The tally before any rescaling.
    const NO_TALLY: Self::Weight;

    /// Whether a number is one `f64`, so that a step is short enough for loop overheads to matter.
    const IS_PLAIN: bool = true;
    /// Whether "plus" is a sum.
    const SUMS: bool = true;

    /// ε.
    fn floor(self) -> Self::Weight;
    /// Whether it is enough that each state's weight is right, summed over the ages of its stay.
    fn is_by_state(self) -> bool {
        false
    }
    fn weight(self, value: Wide) -> Self::Weight;
    /// The weight of a link that has the floor beside it.
    fn link(self, value: Wide) -> Self::Weight {
        self.weight(value)
    }
    fn wide(weight: Self::Weight) -> Wide;
    /// The factor that a tally stands for.
    fn tallied(tally: Self::Weight) -> Wide {
        Self::wide(tally)
    }
    /// The sum of `a` and `b`, outside the inner loops.
    fn either(a: Self::Weight, b: Self::Weight) -> Self::Weight;
    /// The product of `a` and `b`, outside the inner loops.
    fn both(a: Self::Weight, b: Self::Weight) -> Self::Weight;
    fn share(part: Self::Weight, whole: Self::Weight) -> Self::Weight;
    /// Whether two entries of normalised boundary vectors are the same.
    fn agree(a: Self::Weight, b: Self::Weight) -> bool;
    /// How far the rounding of a block can be trusted, from its least total and least prior.
    fn trust(self, least_total: Self::Weight, least_prior: Self::Weight) -> Trust;
    fn cache(self, links: &LinkCache) -> &Cache<Self::Weight>;
    /// Asks `kernel` for the likelihoods. Returns whether it wrote shifts.
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: Fill) -> bool;

    #[inline(always)]
    fn plus<P: Pack<Item = Self::Weight>>(pack: P, a: P::Value, b: P::Value) -> P::Value {
        pack.add(a, b)
    }
    #[inline(always)]
    fn times<P: Pack<Item = Self::Weight>>(pack: P, a: P::Value, b: P::Value) -> P::Value {
        pack.mul(a, b)
    }
    /// a × b + c.
    #[inline(always)]
    fn fused<P: Pack<Item = Self::Weight>>(
        pack: P,
        a: P::Value,
        b: P::Value,
        c: P::Value,
    ) -> P::Value {
        pack.mul_add(a, b, c)
    }
    /// The factor that brings `total` to the usual size. `tally` keeps account of it.
    #[inline(always)]
    fn rescale<P: Pack<Item = Self::Weight>>(
        pack: P,
        total: P::Value,
        tally: &mut P::Value,
    ) -> P::Value {
        pack.rescale(total, tally)
    }
}

/// What a block's result is good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// Nothing: some step was too unlikely for this arithmetic.
    None,
    /// An upper bound. Some entry came near the floor, which may or may not matter.
    Bound,
    /// Every entry is right to rounding, or for [`Scaled::BY_STATE`] every state's sum.
    Full,
}

/// Statistics of products in plain `f64`, rescaled at every step.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    floor: f64,
    by_state: bool,
}

impl Scaled {
    /// The arithmetic of every fast pass.
    pub const USUAL: Self = Self { floor: power_of_two(-600), by_state: false };
    /// The same, for results that do not tell a stay's ages apart. It lets an age be drowned by the
    /// floor where a new stay in that state outweighs it whatever follows.
    pub const BY_STATE: Self = Self { by_state: true, ..Self::USUAL };
    /// A much higher floor, to see how much the floor matters.
    pub const RAISED: Self = Self { floor: power_of_two(-500), ..Self::BY_STATE };
    /// The largest weight that cannot make this arithmetic overflow or its bounds fail.
    pub const LARGEST_WEIGHT: f64 = power_of_two(20);
}

impl Semiring for Scaled {
    type Weight = f64;
    type Many = Vector;
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;
    const NO_TALLY: f64 = 0.0;

    fn floor(self) -> f64 {
        self.floor
    }
    fn is_by_state(self) -> bool {
        self.by_state
    }
    fn weight(self, value: Wide) -> f64 {
        value.to_f64()
    }
    fn link(self, value: Wide) -> f64 {
        // The floor more than makes up for a subnormal weight, which would only be slow.
        if value.fits() { value.to_f64() } else { 0.0 }
    }
    fn wide(weight: f64) -> Wide {
        Wide::from(weight)
    }
    fn tallied(tally: f64) -> Wide {
        Wide::new(1.0, tally)
    }
    fn either(a: f64, b: f64) -> f64 {
        a + b
    }
    fn both(a: f64, b: f64) -> f64 {
        a * b
    }
    fn share(part: f64, whole: f64) -> f64 {
        if whole > 0.0 { part / whole } else { 0.0 }
    }
    fn agree(a: f64, b: f64) -> bool {
        // What is far below the floor is drowned by it at the next step.
        (a - b).abs() <= AGREEMENT * a + power_of_two(-700)
    }
    fn trust(self, least_total: f64, least_prior: f64) -> Trust {
        // Both are on the scale where a total is about 2⁴⁰⁰.
        if least_total < 1.0 {
            Trust::None
        } else if least_prior < self.floor * power_of_two(400 + 64) {
            Trust::Bound
        } else {
            Trust::Full
        }
    }
    fn cache(self, links: &LinkCache) -> &Cache<f64> {
        &links.plain
    }
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: Fill) -> bool {
        kernel.likelihoods(strip, out.values, out.shifts)
    }
}

/// Statistics of products in numbers that cannot underflow. It needs no floor and no proof.
#[derive(Clone, Copy, Debug)]
pub struct Exact;

impl Semiring for Exact {
    type Weight = Wide;
    type Many = super::ranged::Parts<Vector>;
    const ZERO: Wide = Wide::ZERO;
    const ONE: Wide = Wide::ONE;
    const NO_TALLY: Wide = Wide::ONE;
    const IS_PLAIN: bool = false;

    fn floor(self) -> Wide {
        Wide::ZERO
    }
    fn weight(self, value: Wide) -> Wide {
        value
    }
    fn wide(weight: Wide) -> Wide {
        weight
    }
    fn either(a: Wide, b: Wide) -> Wide {
        a + b
    }
    fn both(a: Wide, b: Wide) -> Wide {
        a * b
    }
    fn share(part: Wide, whole: Wide) -> Wide {
        part / whole
    }
    fn agree(a: Wide, b: Wide) -> bool {
        a == b || (a.share_of(b) - 1.0).abs() <= AGREEMENT
    }
    fn trust(self, _: Wide, _: Wide) -> Trust {
        Trust::Full
    }
    fn cache(self, links: &LinkCache) -> &Cache<Wide> {
        &links.wide
    }
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: Fill) -> bool {
        out.exponents.resize(out.values.len(), Vector::default());
        kernel.exact_likelihoods(strip, out.values, out.exponents, out.shifts)
    }
}

/// Maxima of sums of logs.
#[derive(Clone, Copy, Debug)]
pub struct Best {
    floor: f64,
    on_grid: bool,
}

impl Best {
    /// The arithmetic of the fast Viterbi pass.
    pub const FLOORED: Self = Self { floor: -400.0, on_grid: true };
    /// The same with no floor, so that every δ is right.
    pub const UNFLOORED: Self = Self { floor: f64::NEG_INFINITY, on_grid: true };
    /// Logs that are not rounded to the grid, for showing δ with all of its digits.
    pub const UNROUNDED: Self = Self { floor: f64::NEG_INFINITY, on_grid: false };
    /// Logs this close are a tie. It is wide enough for the grid's rounding of a few hundred terms,
    /// so that 0.2 × 0.3 ties with 0.1 × 0.6.
    pub const TIE: f64 = power_of_two(-33);
}

impl Semiring for Best {
    type Weight = f64;
    type Many = Vector;
    const ZERO: f64 = f64::NEG_INFINITY;
    const ONE: f64 = 0.0;
    const SUMS: bool = false;
    const NO_TALLY: f64 = 0.0;

    fn floor(self) -> f64 {
        self.floor
    }
    fn weight(self, value: Wide) -> f64 {
        if self.on_grid { on_grid(value.ln()) } else { value.ln() }
    }
    fn wide(weight: f64) -> Wide {
        Wide::from_ln(weight)
    }
    fn either(a: f64, b: f64) -> f64 {
        a.max(b)
    }
    fn both(a: f64, b: f64) -> f64 {
        a + b
    }
    fn share(part: f64, whole: f64) -> f64 {
        if whole > Self::ZERO { part - whole } else { part }
    }
    fn agree(a: f64, b: f64) -> bool {
        a == b
    }
    fn trust(self, _: f64, least_prior: f64) -> Trust {
        if least_prior < self.floor + 1.0 { Trust::Bound } else { Trust::Full }
    }
    fn cache(self, links: &LinkCache) -> &Cache<f64> {
        if self.on_grid { &links.grid_logs } else { &links.logs }
    }
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: Fill) -> bool {
        if self.on_grid {
            return kernel.grid_logs(strip, out.values, out.shifts);
        }
        kernel.shifted_logs(strip, out.values, out.shifts)
    }

    #[inline(always)]
    fn plus<P: Pack<Item = f64>>(pack: P, a: P::Value, b: P::Value) -> P::Value {
        pack.max(a, b)
    }
    #[inline(always)]
    fn times<P: Pack<Item = f64>>(pack: P, a: P::Value, b: P::Value) -> P::Value {
        pack.add(a, b)
    }
    #[inline(always)]
    fn fused<P: Pack<Item = f64>>(pack: P, a: P::Value, b: P::Value, c: P::Value) -> P::Value {
        pack.max(pack.add(a, b), c)
    }
    #[inline(always)]
    fn rescale<P: Pack<Item = f64>>(pack: P, total: P::Value, tally: &mut P::Value) -> P::Value {
        *tally = pack.add(*tally, total);
        // −(−∞) would turn an impossible step into NaN.
        pack.mul(pack.max(total, pack.splat(f64::MIN / 2.0)), pack.splat(-1.0))
    }
}
