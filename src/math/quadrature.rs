//! Numerical integration by the Gauss-Legendre rule, whose eight points fill the eight lanes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

/// ∫ f over `from..to`, by the Gauss-Legendre rule of 8 points on each of `panels` equal parts.
#[inline(always)]
pub fn integrate_lanes<S: Simd>(
    simd: S,
    from: f64,
    to: f64,
    panels: u32,
    f: impl Fn(f64x8<S>) -> f64x8<S>,
) -> f64 {
    /// The positive nodes, with their weights.
    const RULE: [(f64, f64); 4] = [
        (0.183_434_642_495_649_8, 0.362_683_783_378_362),
        (0.525_532_409_916_329, 0.313_706_645_877_887_3),
        (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
        (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
    ];
    let nodes = f64x8::from_fn(simd, |at| RULE[at / 2].0 * [-1.0, 1.0][at % 2]);
    let (half, mut sums) = (0.5 * (to - from) / f64::from(panels), f64x8::splat(simd, 0.0));
    for panel in 0..panels {
        sums += f((nodes + f64::from(2 * panel + 1)) * half + from);
    }
    half * (sums * f64x8::from_fn(simd, |at| RULE[at / 2].1)).reduce_sum()
}

/// [`integrate_lanes`] on one panel, for a function of one number.
pub fn integrate(f: impl Fn(f64) -> f64, from: f64, to: f64) -> f64 {
    dispatch!(Level::new(), simd => {
        integrate_lanes(simd, from, to, 1, |nodes| f64x8::from_fn(simd, |at| f(nodes[at])))
    })
}
