//! The von Mises distribution of angles.

use std::f64::consts::{PI, TAU};

use fearless_simd::{Level, dispatch};
use rand::RngExt;

use super::circle::{self, DIRECTION};
use super::{Distribution, Expr, Sampler, SpreadLimit, Support, Tails, WeightedData};
use crate::math::integrate_lanes;
use crate::math::special::{self, ln_scaled_bessel};
use crate::model::{Constraint, Definition, Role};

const CONCENTRATION: Definition = Definition::new(
    "concentration",
    "κ",
    Constraint::Positive,
    "How closely the angles{of} gather in {state}. At 0, every direction is as likely.",
)
.with_role(Role::Spread)
.within(0.0, 1e15)
.limited(1e-8, 1e10);

pub struct VonMises;

impl Distribution for VonMises {
    fn name(&self) -> &'static str {
        "von-mises"
    }

    fn advice(&self) -> &'static str {
        "angles, such as the turns of a track or the wind direction"
    }

    fn support(&self) -> Support {
        Support::Circle
    }

    fn parameters(&self) -> &'static [Definition] {
        &[DIRECTION, CONCENTRATION]
    }

    fn formula(&self) -> &'static str {
        "exp(κ cos(x − μ)) / (2π I₀(κ))"
    }

    fn log_density<'a>(&self, x: Expr<'a>, parameters: &[Expr<'a>]) -> Expr<'a> {
        let (mean, concentration) = (parameters[0], parameters[1]);
        -0.5 * concentration * circle::squared_chord(x, mean)
            - (concentration.ln_scaled_bessel() + TAU.ln())
    }

    fn tails(&self, x: f64, parameters: &[f64]) -> Tails {
        let (mean, concentration) = (parameters[0], parameters[1]);
        let peak = (-ln_scaled_bessel(concentration, 0)).exp() / TAU;
        circle::tails(x, mean, |from| {
            // By this turn, the density has fallen by a further e⁻³⁶.
            let to =
                2.0 * ((0.5 * from).sin().powi(2) + 18.0 / concentration).min(1.0).sqrt().asin();
            peak * dispatch!(Level::new(), simd => {
                integrate_lanes(simd, from, to, 8, #[inline(always)] |turn| {
                    let sine = special::sine(turn * 0.5, 0.0);
                    special::exp(sine * sine * (-2.0 * concentration))
                })
            })
        })
    }

    fn moments(&self, parameters: &[f64]) -> (f64, f64) {
        let (mean, concentration) = (parameters[0], parameters[1]);
        circle::moments(mean, concentration.sqrt().recip(), |turn| {
            (-2.0 * concentration * (0.5 * turn).sin().powi(2)).exp()
        })
    }

    fn circular_variance(&self, parameters: &[f64]) -> Option<f64> {
        Some(-ln_scaled_bessel(parameters[1], 1))
    }

    fn sampler(&self, parameters: &[f64]) -> Sampler {
        let (mean, concentration) = (parameters[0], parameters[1]);
        // Rejection from a wrapped Cauchy distribution, after Best and Fisher (1979). With
        // y = tan(turn/2), its draws are Cauchy with this scale.
        let offset = 0.5 + 0.25 / (concentration + concentration.hypot(0.5));
        let scale = (offset / (offset + 2.0 * concentration)).sqrt();
        Box::new(move |random| {
            loop {
                let y = scale * (PI * (random.random::<f64>() - 0.5)).tan();
                let c = offset + concentration * 2.0 * y * y / (1.0 + y * y);
                if random.random::<f64>() < c * (1.0 - c).exp() {
                    return mean + 2.0 * y.atan();
                }
            }
        })
    }

    fn guess(&self, data: &WeightedData) -> Vec<f64> {
        // Banerjee and others' approximation to the maximum-likelihood concentration.
        let (mean, length) = circle::resultant(data);
        vec![mean, length * (2.0 - length * length) / (1.0 - length * length)]
    }

    fn spread_limit(&self, sd: f64, _: &[f64]) -> Option<SpreadLimit> {
        Some((1, 0.0..=(sd * sd).recip()))
    }
}
