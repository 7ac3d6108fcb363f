//! The three semirings. With [`Scaled`] or [`Exact`] the recursion is forward or backward, and with
//! [`MaxPlus`] it is Viterbi.
//!
//! The fast variants add a tiny weight ε to every transition. Nothing can then underflow, every
//! chain forgets its initial vector, and the result is an upper bound. Each pass proves afterwards
//! that the ε arcs carried no weight that matters, or is run again without them.

use super::{Cell, SimdOps, Weight};
use crate::engine::operator::{Cache, OperatorCache};
use crate::math::lanes::Vector;
use crate::math::{Wide, power_of_two};
use crate::model::VaryingTransitions;
use crate::model::emission::{Kernel, Strip, on_grid, round_to_grid, split_logs};

/// Boundary vectors this close, entry by entry and as a ratio, are the same vector.
const AGREEMENT: f64 = 2e-12;

/// Space for a strip's likelihoods as the emission kernels write them.
pub struct StripBuffers<'a> {
    pub values: &'a mut [Vector],
    /// Only [`Exact`] uses these.
    pub exponents: &'a mut Vec<Vector>,
    pub shifts: &'a mut [Vector],
}

/// The numbers of the recursion, and its operations "plus" and "times".
pub trait Semiring: Copy + Send + Sync + std::fmt::Debug + 'static {
    type Weight: Weight;
    /// The cell that runs several blocks side by side.
    type Many: Cell<Item = Self::Weight>;
    const ZERO: Self::Weight;
    const ONE: Self::Weight;
    /// The scaling exponent before any rescaling.
    const UNSCALED: Self::Weight;

    /// Whether a number is one `f64`, so that a step is short enough for loop overheads to matter.
    const IS_PLAIN: bool = true;
    /// Whether "plus" is a sum.
    const SUMS: bool = true;

    /// ε.
    fn epsilon(self) -> Self::Weight;
    /// Whether it is enough that each state's weight is right, summed over the ages of its stay.
    fn is_by_state(self) -> bool {
        false
    }
    /// `value` in this semiring's representation.
    fn weight(self, value: Wide) -> Self::Weight;
    /// The weight of a transition, to which ε will be added.
    fn transition_weight(self, value: Wide) -> Self::Weight {
        self.weight(value)
    }
    /// The inverse of `weight`.
    fn wide(weight: Self::Weight) -> Wide;
    /// The factor that a scaling exponent stands for.
    fn factor(exponent: Self::Weight) -> Wide {
        Self::wide(exponent)
    }
    /// The sum of `a` and `b`, outside the inner loops.
    fn add(a: Self::Weight, b: Self::Weight) -> Self::Weight;
    /// The product of `a` and `b`, outside the inner loops.
    fn multiply(a: Self::Weight, b: Self::Weight) -> Self::Weight;
    /// `part` divided by `whole`, outside the inner loops. It is zero if both are.
    fn share(part: Self::Weight, whole: Self::Weight) -> Self::Weight;
    /// Whether two entries of normalised boundary vectors are the same.
    fn agree(a: Self::Weight, b: Self::Weight) -> bool;
    /// How accurate a block's result is, given its least total and its least predicted weight.
    fn accuracy(self, least_total: Self::Weight, least_predicted: Self::Weight) -> Accuracy;
    /// Where the operators in this semiring are kept.
    fn cache(self, operator: &OperatorCache) -> &Cache<Self::Weight>;
    /// Writes a strip's likelihoods, from `kernel`. Returns whether it wrote shifts.
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: StripBuffers) -> bool;
    /// Writes a strip's transition matrices, from `varying`. Only [`Exact`] uses `exponents`.
    fn fill_transitions(
        self,
        varying: &VaryingTransitions,
        strip: &Strip,
        values: &mut [Vector],
        exponents: &mut Vec<Vector>,
    );
    /// Whether a start or a transition of this weight is safe from overflow in this arithmetic.
    fn can_represent(_: Wide) -> bool {
        true
    }

    #[inline(always)]
    fn plus<P: SimdOps<Item = Self::Weight>>(ops: P, a: P::Value, b: P::Value) -> P::Value {
        ops.add(a, b)
    }
    #[inline(always)]
    fn times<P: SimdOps<Item = Self::Weight>>(ops: P, a: P::Value, b: P::Value) -> P::Value {
        ops.mul(a, b)
    }
    /// a × b + c.
    #[inline(always)]
    fn fused<P: SimdOps<Item = Self::Weight>>(
        ops: P,
        a: P::Value,
        b: P::Value,
        c: P::Value,
    ) -> P::Value {
        ops.mul_add(a, b, c)
    }
    /// The factor that rescales `total` to the standard size. `exponent` records it.
    #[inline(always)]
    fn rescale<P: SimdOps<Item = Self::Weight>>(
        ops: P,
        total: P::Value,
        exponent: &mut P::Value,
    ) -> P::Value {
        ops.rescale(total, exponent)
    }
}

/// How accurate a block's result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accuracy {
    /// Some step was too unlikely for this arithmetic, so the result must not be used.
    Unreliable,
    /// Some entry came near ε, so the result is only known to be an upper bound.
    UpperBound,
    /// Every entry is right to rounding, or for [`Scaled::BY_STATE`] every state's sum.
    Full,
}

/// Sums of products in plain `f64`, rescaled at every step.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    epsilon: f64,
    by_state: bool,
}

impl Scaled {
    /// The arithmetic of every fast pass.
    pub const USUAL: Self = Self { epsilon: power_of_two(-600), by_state: false };
    /// Like `USUAL`, for results that sum over a stay's ages. An old age may then fall under ε,
    /// provided that a new stay in that state outweighs it whatever data follows.
    pub const BY_STATE: Self = Self { by_state: true, ..Self::USUAL };
    /// A much larger ε, to measure how much ε matters.
    pub const LARGE_EPSILON: Self = Self { epsilon: power_of_two(-500), ..Self::BY_STATE };
    /// The largest weight that cannot make this arithmetic overflow or its bounds fail.
    pub const LARGEST_WEIGHT: f64 = power_of_two(20);
}

impl Semiring for Scaled {
    type Weight = f64;
    type Many = Vector;
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;
    const UNSCALED: f64 = 0.0;

    fn epsilon(self) -> f64 {
        self.epsilon
    }
    fn is_by_state(self) -> bool {
        self.by_state
    }
    fn weight(self, value: Wide) -> f64 {
        value.to_f64()
    }
    fn transition_weight(self, value: Wide) -> f64 {
        // ε exceeds any subnormal weight, which would only be slow.
        if value.fits() { value.to_f64() } else { 0.0 }
    }
    fn wide(weight: f64) -> Wide {
        Wide::from(weight)
    }
    fn factor(exponent: f64) -> Wide {
        Wide::new(1.0, exponent)
    }
    fn add(a: f64, b: f64) -> f64 {
        a + b
    }
    fn multiply(a: f64, b: f64) -> f64 {
        a * b
    }
    fn share(part: f64, whole: f64) -> f64 {
        if whole > 0.0 { part / whole } else { 0.0 }
    }
    fn agree(a: f64, b: f64) -> bool {
        // A difference far below ε is lost at the next step.
        (a - b).abs() <= AGREEMENT * a + power_of_two(-700)
    }
    fn accuracy(self, least_total: f64, least_predicted: f64) -> Accuracy {
        // Both are on the scale where a total is about 2⁴⁰⁰.
        if least_total < 1.0 {
            Accuracy::Unreliable
        } else if least_predicted < self.epsilon * power_of_two(400 + 64) {
            Accuracy::UpperBound
        } else {
            Accuracy::Full
        }
    }
    fn cache(self, operator: &OperatorCache) -> &Cache<f64> {
        &operator.plain
    }
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: StripBuffers) -> bool {
        kernel.likelihoods(strip, out.values, out.shifts)
    }
    fn fill_transitions(
        self,
        varying: &VaryingTransitions,
        strip: &Strip,
        values: &mut [Vector],
        _: &mut Vec<Vector>,
    ) {
        // A matrix of zeros leaves only ε, so a pass with too large a weight is marked unreliable
        // and run again in wide numbers.
        varying.weights(strip, Self::LARGEST_WEIGHT, values);
    }
    fn can_represent(weight: Wide) -> bool {
        weight <= Wide::from(Self::LARGEST_WEIGHT)
    }
}

/// Sums of products in numbers that cannot underflow. It needs no ε and no proof.
#[derive(Clone, Copy, Debug)]
pub struct Exact;

impl Semiring for Exact {
    type Weight = Wide;
    type Many = super::wide::Parts<Vector>;
    const ZERO: Wide = Wide::ZERO;
    const ONE: Wide = Wide::ONE;
    const UNSCALED: Wide = Wide::ONE;
    const IS_PLAIN: bool = false;

    fn epsilon(self) -> Wide {
        Wide::ZERO
    }
    fn weight(self, value: Wide) -> Wide {
        value
    }
    fn wide(weight: Wide) -> Wide {
        weight
    }
    fn add(a: Wide, b: Wide) -> Wide {
        a + b
    }
    fn multiply(a: Wide, b: Wide) -> Wide {
        a * b
    }
    fn share(part: Wide, whole: Wide) -> Wide {
        part / whole
    }
    fn agree(a: Wide, b: Wide) -> bool {
        a == b || (a.share_of(b) - 1.0).abs() <= AGREEMENT
    }
    fn accuracy(self, _: Wide, _: Wide) -> Accuracy {
        Accuracy::Full
    }
    fn cache(self, operator: &OperatorCache) -> &Cache<Wide> {
        &operator.wide
    }
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: StripBuffers) -> bool {
        out.exponents.resize(out.values.len(), Vector::default());
        kernel.exact_likelihoods(strip, out.values, out.exponents, out.shifts)
    }
    fn fill_transitions(
        self,
        varying: &VaryingTransitions,
        strip: &Strip,
        values: &mut [Vector],
        exponents: &mut Vec<Vector>,
    ) {
        exponents.resize(values.len(), Vector::default());
        varying.logs(strip, values);
        split_logs(strip.level, values, exponents);
    }
}

/// Maxima of sums of logs.
#[derive(Clone, Copy, Debug)]
pub struct MaxPlus {
    epsilon: f64,
    on_grid: bool,
}

impl MaxPlus {
    /// The arithmetic of the fast Viterbi pass.
    pub const WITH_EPSILON: Self = Self { epsilon: -400.0, on_grid: true };
    /// Viterbi without ε, so that every δ is right.
    pub const WITHOUT_EPSILON: Self = Self { epsilon: f64::NEG_INFINITY, on_grid: true };
    /// Logs that are not rounded to the grid, for showing δ with all of its digits.
    pub const UNROUNDED: Self = Self { epsilon: f64::NEG_INFINITY, on_grid: false };
    /// Logs this close are a tie. It is wide enough for the grid's rounding of a few hundred terms,
    /// so that 0.2 × 0.3 ties with 0.1 × 0.6.
    pub const TIE: f64 = power_of_two(-33);
}

impl Semiring for MaxPlus {
    type Weight = f64;
    type Many = Vector;
    const ZERO: f64 = f64::NEG_INFINITY;
    const ONE: f64 = 0.0;
    const SUMS: bool = false;
    const UNSCALED: f64 = 0.0;

    fn epsilon(self) -> f64 {
        self.epsilon
    }
    fn weight(self, value: Wide) -> f64 {
        if self.on_grid { on_grid(value.ln()) } else { value.ln() }
    }
    fn wide(weight: f64) -> Wide {
        Wide::from_ln(weight)
    }
    fn add(a: f64, b: f64) -> f64 {
        a.max(b)
    }
    fn multiply(a: f64, b: f64) -> f64 {
        a + b
    }
    fn share(part: f64, whole: f64) -> f64 {
        if whole > Self::ZERO { part - whole } else { part }
    }
    fn agree(a: f64, b: f64) -> bool {
        a == b
    }
    fn accuracy(self, _: f64, least_predicted: f64) -> Accuracy {
        if least_predicted < self.epsilon + 1.0 { Accuracy::UpperBound } else { Accuracy::Full }
    }
    fn cache(self, operator: &OperatorCache) -> &Cache<f64> {
        if self.on_grid { &operator.grid_logs } else { &operator.logs }
    }
    fn fill(self, kernel: &dyn Kernel, strip: &Strip, out: StripBuffers) -> bool {
        if self.on_grid {
            return kernel.grid_logs(strip, out.values, out.shifts);
        }
        kernel.shifted_logs(strip, out.values, out.shifts)
    }
    fn fill_transitions(
        self,
        varying: &VaryingTransitions,
        strip: &Strip,
        values: &mut [Vector],
        _: &mut Vec<Vector>,
    ) {
        varying.logs(strip, values);
        if self.on_grid {
            round_to_grid(strip.level, values);
        }
    }

    #[inline(always)]
    fn plus<P: SimdOps<Item = f64>>(ops: P, a: P::Value, b: P::Value) -> P::Value {
        ops.max(a, b)
    }
    #[inline(always)]
    fn times<P: SimdOps<Item = f64>>(ops: P, a: P::Value, b: P::Value) -> P::Value {
        ops.add(a, b)
    }
    #[inline(always)]
    fn fused<P: SimdOps<Item = f64>>(ops: P, a: P::Value, b: P::Value, c: P::Value) -> P::Value {
        ops.max(ops.add_for_max(a, b), c)
    }
    #[inline(always)]
    fn rescale<P: SimdOps<Item = f64>>(
        ops: P,
        total: P::Value,
        exponent: &mut P::Value,
    ) -> P::Value {
        *exponent = ops.add(*exponent, total);
        // −(−∞) would turn an impossible step into NaN.
        ops.mul(ops.max(total, ops.splat(f64::MIN / 2.0)), ops.splat(-1.0))
    }
}
