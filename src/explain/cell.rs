//! The address of a number in the trellis, and the ways of writing it.

use super::subscript;
use crate::engine::Trellis;
use crate::math::{Wide, significant};
use crate::model::{Model, choices};

choices! {
    /// One of the tables that the recursions fill.
    Quantity {
        /// αₜ(i) = P(o₁…oₜ, qₜ = i).
        Alpha = "alpha",
        /// βₜ(i) = P(oₜ₊₁…o_T | qₜ = i).
        Beta = "beta",
        /// γₜ(i) = P(qₜ = i | O).
        Gamma = "gamma",
        /// The filtered probability, P(qₜ = i | o₁…oₜ).
        Filter = "filter",
        /// δₜ(i): the joint probability of o₁…oₜ and the best path that ends in state i.
        Delta = "delta",
        /// ξₜ(i, j) = P(qₜ = i, qₜ₊₁ = j | O).
        Xi = "xi",
    }
}

choices! {
    /// How the numbers of the trellis are written.
    Numbers {
        /// Unscaled, however small.
        Plain = "plain",
        /// Divided so that each step sums to 1.
        Scaled = "scaled",
        /// As natural logarithms.
        Log = "log",
    }
}

impl Numbers {
    /// Formats `value`, or its logarithm, to `digits` significant digits. Any scaling must already
    /// be done.
    pub fn write(self, value: Wide, digits: usize) -> String {
        if self != Self::Log {
            return significant(value, digits);
        }
        // At least two decimals are kept, since in a long sequence the logs are large and differ
        // only after the point.
        let ln = value.ln();
        let whole = if ln.is_finite() { ln.abs().max(1.0).log10() as usize + 1 } else { 0 };
        significant(ln, digits.max(whole + 2).min(16))
    }

    /// The operator for a product, which is + for logarithms.
    pub fn times(self) -> &'static str {
        if self == Self::Log { "+" } else { "×" }
    }

    /// The operator for a quotient, which is − for logarithms.
    pub fn over(self) -> &'static str {
        if self == Self::Log { "−" } else { "÷" }
    }
}

impl Quantity {
    /// The textbook's letter.
    pub fn letter(self) -> &'static str {
        ["α", "β", "γ", "filter", "δ", "ξ"][self as usize]
    }

    /// The letter with its step, such as `α₂`. A prime marks a scaled value.
    pub fn symbol(self, step: usize, numbers: Numbers) -> String {
        let prime = if numbers == Numbers::Scaled && !self.is_share() { "′" } else { "" };
        format!("{}{prime}{}", self.letter(), subscript(step + 1))
    }

    /// Whether it is a conditional probability, which sums to 1 at each step and is undefined on
    /// impossible data.
    pub fn is_share(self) -> bool {
        matches!(self, Self::Gamma | Self::Filter | Self::Xi)
    }

    /// The cell at `step` and `state`. For ξ, the next state is state 0.
    pub fn at(self, step: usize, state: usize) -> Cell {
        Cell { quantity: self, step, state, to: 0 }
    }

    /// The divisor of the values at `step`: their sum if they are to be scaled, and otherwise 1.
    pub fn scale(self, trellis: &Trellis, step: usize, numbers: Numbers) -> Wide {
        if numbers != Numbers::Scaled || self.is_share() {
            return Wide::ONE;
        }
        let states = 0..trellis.engine().model().states.len();
        states.map(|state| self.at(step, state).value(trellis)).sum()
    }

    /// Each state's value at `step`, scaled if `numbers` is `Scaled`. For ξ it is N×N, row by row.
    pub fn column(self, trellis: &Trellis, step: usize, numbers: Numbers) -> Vec<Wide> {
        let (model, scale) = (trellis.engine().model(), self.scale(trellis, step, numbers));
        self.cells(model, step).map(|cell| cell.value(trellis) / scale).collect()
    }

    /// The cells of `step`, in the order of the states. For ξ there are N×N, row by row.
    pub fn cells(self, model: &Model, step: usize) -> impl Iterator<Item = Cell> + use<> {
        let states = model.states.len();
        let width = if self == Self::Xi { states } else { 1 };
        (0..states * width).map(move |at| Cell {
            quantity: self,
            step,
            state: at / width,
            to: at % width,
        })
    }
}

/// One number of the trellis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// The table that it belongs to.
    pub quantity: Quantity,
    /// The step t, from 0.
    pub step: usize,
    /// The state at step t.
    pub state: usize,
    /// For ξ, the state at the next step, and otherwise 0.
    pub to: usize,
}

impl Cell {
    /// The engine's plain value. ξ is 0 at the last step, which has no next one.
    pub fn value(self, trellis: &Trellis) -> Wide {
        let Self { quantity, step, state, to } = self;
        match quantity {
            Quantity::Alpha => trellis.alpha(step, state),
            Quantity::Beta => trellis.beta(step, state),
            Quantity::Gamma => trellis.gamma(step, state),
            Quantity::Filter => trellis.filter(step, state),
            Quantity::Delta => trellis.delta(step, state),
            Quantity::Xi if step + 1 == trellis.steps().end => Wide::ZERO,
            Quantity::Xi => trellis.xi(step, state, to),
        }
    }

    /// A name such as `α₂(box1)` or `ξ₁(box1 → box3)`.
    pub fn label(self, model: &Model, numbers: Numbers) -> String {
        let (symbol, state) = (self.quantity.symbol(self.step, numbers), &model.states[self.state]);
        match self.quantity {
            Quantity::Xi => format!("{symbol}({state} → {})", model.states[self.to]),
            _ => format!("{symbol}({state})"),
        }
    }
}
