//! The distribution of one column in one state.

use std::f64::consts::PI;

use super::{Distribution, Support, Tails};

/// The distribution of one column in one state. Its methods accept any number.
pub trait Marginal: Send + Sync {
    /// The values that it can take, besides 0 if it has an extra mass there.
    fn support(&self) -> Support;

    /// The expected value, or for angles the mean direction.
    fn mean(&self) -> f64;

    /// The variance, which may be infinite.
    fn variance(&self) -> f64;

    /// For angles, 1 minus the mean cosine of the turn from the mean direction.
    fn circular_variance(&self) -> Option<f64> {
        None
    }

    /// The logarithm of [`Marginal::density`], which does not underflow.
    fn ln_density(&self, value: f64) -> f64;

    /// The probabilities on each side of `value`. Angles are counted from −π.
    fn tails(&self, value: f64) -> Tails;

    /// P(X = `value`), which is 0 wherever there is a density.
    fn mass(&self, _value: f64) -> f64 {
        0.0
    }

    /// The distribution that it is an instance of, unless it is a mixture.
    fn distribution(&self) -> Option<&'static dyn Distribution> {
        None
    }

    /// Its name and parameters, such as `gamma(mean 3.2, sd 4.4)`.
    fn description(&self) -> String;

    /// The density's formula and the numbers that go into it at `value`, if it has a single one.
    fn working(&self, _value: f64) -> Option<String> {
        None
    }

    /// The likelihood of `value`: its density, or its probability if it has one.
    fn density(&self, value: f64) -> f64 {
        self.ln_density(value).exp()
    }

    /// P(X ≤ `value`).
    fn below(&self, value: f64) -> f64 {
        self.tails(value).below
    }

    /// P(X > `value`), accurate far out in the tail.
    fn above(&self, value: f64) -> f64 {
        self.tails(value).above
    }

    /// Whether its values are whole numbers.
    fn is_count(&self) -> bool {
        self.support().is_discrete()
    }

    /// Whether its values are angles.
    fn is_circular(&self) -> bool {
        self.support() == Support::Circle
    }

    /// The least value with P(X ≤ value) ≥ `probability`.
    fn quantile(&self, probability: f64) -> f64 {
        let (least, greatest) = match self.support() {
            Support::Circle => (-PI, PI),
            support => (support.bounds().0.min(0.0).next_down(), support.bounds().1),
        };
        // Bisection over the bits, which are ordered as the numbers are, ends in 64 steps.
        let rank = |x: f64| i128::from(x.abs().to_bits()) * x.signum() as i128;
        let number = |rank: i128| f64::from_bits(rank.unsigned_abs() as u64).copysign(rank as f64);
        let (mut low, mut high) = (rank(least), rank(greatest));
        while high - low > 1 {
            let middle = low.midpoint(high);
            let Tails { below, above } = self.tails(number(middle));
            let reached =
                if probability > 0.5 { above <= 1.0 - probability } else { below >= probability };
            (low, high) = if reached { (low, middle) } else { (middle, high) };
        }
        number(high)
    }
}
