//! A distribution with values for its parameters.

use std::collections::HashMap;
use std::sync::LazyLock;

use fearless_simd::Level;
use rand::RngExt;

use super::{ALL, Distribution, Marginal, Sampler, Support, Tails, ZERO};
use crate::math::formula::{Evaluator, Graph, Program, Stage};
use crate::math::lanes::Vector;
use crate::math::significant;

/// Each distribution's log-density, with the value and then the parameters as its inputs.
static LOG_DENSITIES: LazyLock<HashMap<&str, Program>> = LazyLock::new(|| {
    let compile = |distribution: &&dyn Distribution| {
        let graph = Graph::default();
        let trials = usize::from(distribution.support() == Support::Successes);
        let inputs = 0..1 + distribution.parameters().len() + trials;
        let inputs: Vec<_> = inputs.map(|_| graph.input(Stage::Data)).collect();
        let formula = distribution.log_density(inputs[0], &inputs[1..]);
        (distribution.name(), Program::new(&inputs, &[formula]))
    };
    ALL.iter().map(compile).collect()
});

/// A distribution with values for its parameters, and perhaps an extra mass at 0.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The distribution.
    pub distribution: &'static dyn Distribution,
    /// Its parameters, as its methods take them.
    pub parameters: Vec<f64>,
    /// The extra mass at 0. Everything else is scaled by 1 minus this.
    pub zero: f64,
}

impl Instance {
    /// An instance with no extra mass at 0.
    pub fn new(distribution: &'static dyn Distribution, parameters: impl Into<Vec<f64>>) -> Self {
        Self { distribution, parameters: parameters.into(), zero: 0.0 }
    }

    /// A sampler of this distribution, the extra mass included.
    pub fn sampler(&self) -> Sampler {
        let (draw, support) = (self.distribution.sampler(&self.parameters), self.support());
        let (zero, (least, greatest)) = (self.zero, self.bounds());
        // A draw can round to the edge of the support, which a reader would then refuse.
        let least = if least > 0.0 { 1e-300 } else { least };
        Box::new(move |random| match zero > 0.0 && random.random::<f64>() < zero {
            true => 0.0,
            false => support.canonical(draw(random)).clamp(least, greatest),
        })
    }

    /// The least and the greatest value, leaving aside the extra mass.
    fn bounds(&self) -> (f64, f64) {
        match (self.support(), self.parameters.last()) {
            (Support::Successes, Some(&trials)) if trials >= 0.0 => (0.0, trials),
            (Support::Symbols, _) => (0.0, self.parameters.len() as f64 - 1.0),
            (support, _) => support.bounds(),
        }
    }

    /// The log-density without the extra mass.
    fn ln_plain_density(&self, value: f64) -> f64 {
        let (least, greatest) = self.bounds();
        if !(least..=greatest).contains(&value) {
            return f64::NEG_INFINITY;
        } else if self.support() == Support::Symbols {
            return self.parameters[value as usize].ln();
        }
        let program = &LOG_DENSITIES[self.distribution.name()];
        let mut evaluator = Evaluator::new(program, Level::new());
        for (input, &number) in [value].iter().chain(&self.parameters).enumerate() {
            evaluator.input(input)[0] = Vector::all(number);
        }
        evaluator.run_data(1);
        evaluator.output(0)(0).0[0].max(f64::NEG_INFINITY)
    }

    /// The key, the symbol and the value of each parameter.
    fn named(&self) -> impl Iterator<Item = (&'static str, &'static str, f64)> {
        let names = self.distribution.parameters().iter().map(|it| (it.key, it.symbol));
        let names = names.chain([("trials", "n")]);
        names.zip(&self.parameters).map(|((key, symbol), &value)| (key, symbol, value))
    }
}

impl Marginal for Instance {
    fn support(&self) -> Support {
        self.distribution.support()
    }

    fn mean(&self) -> f64 {
        match self.support() {
            // The mean direction is the first parameter. `moments` would also integrate the
            // variance.
            Support::Circle => Support::Circle.canonical(self.parameters[0]),
            _ => (1.0 - self.zero) * self.distribution.moments(&self.parameters).0,
        }
    }

    fn circular_variance(&self) -> Option<f64> {
        self.distribution.circular_variance(&self.parameters)
    }

    fn variance(&self) -> f64 {
        let (mean, variance) = self.distribution.moments(&self.parameters);
        (1.0 - self.zero) * (variance + self.zero * mean * mean)
    }

    fn ln_density(&self, value: f64) -> f64 {
        let value = if self.is_count() { value.round() } else { self.support().canonical(value) };
        let scaled = self.ln_plain_density(value) + (-self.zero).ln_1p();
        if value == 0.0 && self.zero > 0.0 { (self.zero + scaled.exp()).ln() } else { scaled }
    }

    fn tails(&self, value: f64) -> Tails {
        let value = if self.is_count() { value.floor() } else { self.support().canonical(value) };
        let plain = match self.bounds() {
            (least, _) if value < least => Tails::from_below(0.0),
            (_, greatest) if value >= greatest => Tails::from_above(0.0),
            _ => self.distribution.tails(value, &self.parameters),
        };
        let (below, above) = if value < 0.0 { (0.0, self.zero) } else { (self.zero, 0.0) };
        let rest = 1.0 - self.zero;
        Tails { below: below + rest * plain.below, above: above + rest * plain.above }
    }

    fn mass(&self, value: f64) -> f64 {
        match self.is_count() {
            true if value == value.round() => self.density(value),
            false if value == 0.0 => self.zero,
            _ => 0.0,
        }
    }

    fn distribution(&self) -> Option<&'static dyn Distribution> {
        Some(self.distribution)
    }

    fn description(&self) -> String {
        if self.support() == Support::Symbols {
            return self.distribution.name().into();
        }
        let zero = (self.zero > 0.0).then_some((ZERO.key, ZERO.symbol, self.zero));
        let each = |(key, _, value)| format!("{key} {}", significant(value, 5));
        let parameters: Vec<String> = self.named().chain(zero).map(each).collect();
        format!("{}({})", self.distribution.name(), parameters.join(", "))
    }

    fn working(&self, value: f64) -> Option<String> {
        let plain = self.distribution.formula();
        let formula = match (self.zero > 0.0, value == 0.0, self.is_count()) {
            _ if self.support() == Support::Symbols => return None,
            (true, true, false) => return None,
            (true, true, true) => format!("z + (1 − z) × {plain}"),
            (true, false, _) => format!("(1 − z) × {plain}"),
            (false, ..) => plain.into(),
        };
        let zero = (self.zero > 0.0).then_some((ZERO.symbol, self.zero));
        let numbers = [("x", value)].into_iter().chain(self.named().map(|it| (it.1, it.2)));
        let each = |(symbol, value)| format!("{symbol} = {}", significant(value, 5));
        let numbers: Vec<String> = numbers.chain(zero).map(each).collect();
        Some(format!("{formula}, at {}", numbers.join(", ")))
    }
}
