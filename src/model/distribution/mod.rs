//! The distributions that one column of data can have.
//!
//! A distribution is one file that implements [`Distribution`], and one line in the list below.
//! Its log-density is written once, as a formula. The vectorised likelihood, the gradient, the
//! sufficient statistics and the M step are all derived from that formula, and model files, flags,
//! explanations and diagnostics read the rest of the description. The conformance test, in
//! `tests/models/distributions.rs`, checks every distribution in the list.

mod choice;
mod circle;
mod instance;
mod marginal;
mod support;
mod weighted;

use std::ops::RangeInclusive;

pub use choice::DistributionChoice;
pub use instance::Instance;
pub use marginal::Marginal;
use rand::{Rng, RngExt};
pub use support::Support;
pub use weighted::WeightedData;

use super::{Constraint, Definition, Role};
pub use crate::math::Tails;
pub use crate::math::formula::Expr;

macro_rules! distributions {
    ($($file:ident::$name:ident,)*) => {
        $(pub(crate) mod $file;)*

        /// Every distribution.
        pub const ALL: &[&dyn Distribution] = &[$(&$file::$name),*];
    };
}

distributions! {
    normal::Normal,
    student_t::StudentT,
    log_normal::LogNormal,
    gamma::Gamma,
    exponential::Exponential,
    weibull::Weibull,
    beta::Beta,
    von_mises::VonMises,
    wrapped_cauchy::WrappedCauchy,
    poisson::Poisson,
    negative_binomial::NegativeBinomial,
    bernoulli::Bernoulli,
    binomial::Binomial,
    categorical::Categorical,
}

/// The distribution with this name.
pub fn find(name: &str) -> Option<&'static dyn Distribution> {
    ALL.iter().copied().find(|distribution| distribution.name() == name)
}

/// A parametric family of distributions of one number.
///
/// Wherever a method takes `parameters`, they come in the order of [`Distribution::parameters`].
/// The number of trials follows them if the support is [`Support::Successes`], and a simplex has
/// one for each symbol.
pub trait Distribution: Send + Sync {
    /// Its name in model files and flags.
    fn name(&self) -> &'static str;

    /// The data that it suits, as a phrase such as "counts that vary more than their mean".
    fn advice(&self) -> &'static str;

    /// The values that it can take.
    fn support(&self) -> Support;

    /// Its parameters. Covariates act on the first, unless a formula names another.
    fn parameters(&self) -> &'static [Definition];

    /// The density or probability of x as a textbook writes it, in the parameters' symbols.
    fn formula(&self) -> &'static str;

    /// The logarithm of the density or probability of x, which lies in the support.
    ///
    /// Write a squared distance from a parameter as `(f(x) - g(parameters)).square()`, and products
    /// of large factorials and powers with [`Expr::deviance`], so that no digits cancel.
    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a>;

    /// The probabilities on each side of x, which lies in the support. Angles start from −π.
    fn tails(&self, x: f64, parameters: &[f64]) -> Tails;

    /// The mean and the variance, which may be infinite. For angles, they are the mean direction
    /// and the mean square of the turn from it.
    fn moments(&self, parameters: &[f64]) -> (f64, f64);

    /// For angles, 1 minus the mean cosine of the turn from the mean direction.
    fn circular_variance(&self, _parameters: &[f64]) -> Option<f64> {
        None
    }

    /// A sampler for these parameters.
    fn sampler(&self, parameters: &[f64]) -> Sampler;

    /// Rough parameters for some data, from which to start a fit. They need not be within limits.
    fn guess(&self, data: &WeightedData) -> Vec<f64>;

    /// Which parameter keeps the standard deviation from falling below about `sd`, and the range
    /// in which it does. A density needs this, or it could collapse onto one repeated value.
    fn spread_limit(&self, _sd: f64, _parameters: &[f64]) -> Option<SpreadLimit> {
        None
    }
}

/// The position of a parameter, and the values that it may take.
pub type SpreadLimit = (usize, RangeInclusive<f64>);

/// Draws one random value. Constants that its draws share are computed when it is made.
pub type Sampler = Box<dyn Fn(&mut dyn Rng) -> f64 + Send + Sync>;

impl std::fmt::Debug for dyn Distribution {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

impl PartialEq for dyn Distribution {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

/// The extra mass at 0 that positive and count distributions may have.
pub const ZERO: Definition = Definition::new(
    "zero",
    "z",
    Constraint::UnitInterval,
    "The extra chance that the value{of} is exactly 0 at a step in {state}.",
)
.limited(PROBABILITY.limits.0, PROBABILITY.limits.1);

const MEAN: Definition =
    Definition::new("mean", "μ", Constraint::Real, "The mean{of} at a step in {state}.")
        .with_role(Role::Location);

const POSITIVE_MEAN: Definition =
    Definition { constraint: Constraint::Positive, ..MEAN }.within(1e-150, 1e150);

/// Past this, an `f64` cannot hold every whole number.
pub const LARGEST_COUNT: f64 = 9e15;

const MEAN_COUNT: Definition =
    Definition { meaning: "The expected count{of} at a step in {state}.", ..POSITIVE_MEAN }
        .within(0.0, LARGEST_COUNT)
        .limited(1e-12, LARGEST_COUNT);

const SD: Definition =
    Definition::new("sd", "σ", Constraint::Positive, "The standard deviation{of} in {state}.")
        .with_role(Role::Spread)
        .within(1e-150, 1e150);

const PROBABILITY: Definition = Definition::new(
    "probability",
    "p",
    Constraint::UnitInterval,
    "The chance of a success{of} at a step in {state}.",
)
.with_role(Role::Location)
.limited(1e-12, 1.0 - 1e-12);

/// A sampler from one of `rand_distr`. That crate refuses parameters that leave only one possible
/// value, and the sampler then always gives `otherwise`.
fn sampler_of<D, E>(made: Result<D, E>, otherwise: f64) -> Sampler
where
    D: rand_distr::Distribution<f64> + Send + Sync + 'static,
{
    let made = made.ok();
    Box::new(move |random| made.as_ref().map_or(otherwise, |made| random.sample(made)))
}

/// ln[n! / (a! b!) × pᵃ qᵇ], where a + b = n and p + q = 1. Neither a nor b need be whole.
fn ln_binomial<'a>(a: Expr<'a>, b: Expr<'a>, n: Expr<'a>, p: Expr<'a>, q: Expr<'a>) -> Expr<'a> {
    let factorials = n.factorial_remainder() - a.factorial_remainder() - b.factorial_remainder();
    factorials - a.deviance(n * p) - b.deviance(n * q)
}
