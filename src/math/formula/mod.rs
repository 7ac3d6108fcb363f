//! Formulas as data, so that a log-density is written once and everything else is derived from it.
//!
//! Arithmetic on [`Expr`] records a graph. From the graph come its exact derivatives, its
//! sufficient statistics if it has any, and a [`Program`] that evaluates it on many values at once.
//! Only the interpreter is compiled for each instruction set, not every formula and its
//! derivatives.

mod derivative;
mod graph;
mod program;
mod separate;

use std::ops::{Add, Div, Mul, Neg, Sub};

use graph::{Binary, Node, Unary};
pub(crate) use graph::{Graph, Stage};
pub(crate) use program::{BLOCK, Block, Bound, Evaluator, Program};
pub(crate) use separate::Separated;

/// A number in a formula. It supports `+`, `-`, `*` and `/`, with its own kind and with `f64`.
#[derive(Clone, Copy)]
pub struct Expr<'a> {
    graph: &'a Graph,
    id: usize,
}

impl Expr<'_> {
    /// x²
    pub fn square(self) -> Self {
        self.unary(Unary::Square)
    }

    /// ln x
    pub fn ln(self) -> Self {
        self.unary(Unary::Ln)
    }

    /// ln(1 + x)
    pub fn ln_1p(self) -> Self {
        self.unary(Unary::Ln1p)
    }

    /// eˣ
    pub fn exp(self) -> Self {
        self.unary(Unary::Exp)
    }

    /// 1 / (1 + e⁻ˣ)
    pub fn logistic(self) -> Self {
        self.unary(Unary::Logistic)
    }

    /// sin x
    pub fn sin(self) -> Self {
        self.unary(Unary::Sin)
    }

    /// cos x
    pub fn cos(self) -> Self {
        self.unary(Unary::Cos)
    }

    /// 1 if x is 0, and otherwise 0.
    pub fn is_zero(self) -> Self {
        self.unary(Unary::IsZero)
    }

    /// ln x! − x ln x + x. With [`Expr::deviance`], it gives factorials and gamma functions a form
    /// in which large terms do not cancel.
    pub fn factorial_remainder(self) -> Self {
        self.unary(Unary::FactorialRemainder(0))
    }

    /// ln(I₀(x) e⁻ˣ), where I₀ is the modified Bessel function.
    pub fn ln_scaled_bessel(self) -> Self {
        self.unary(Unary::LnScaledBessel(0))
    }

    /// x ln(x / mean) + mean − x
    pub fn deviance(self, mean: Self) -> Self {
        self.binary(Binary::Deviance, mean)
    }

    /// x × other, which is 0 where x is, even if the other is infinite.
    pub fn times(self, other: Self) -> Self {
        self.binary(Binary::Times, other)
    }

    /// ln(eˣ + Σ e^other), without overflow.
    pub fn ln_sum_exp(self, others: &[Self]) -> Self {
        let top = others.iter().fold(self, |top, &other| top.binary(Binary::Shift, other));
        top + others.iter().fold((self - top).exp(), |sum, &other| sum + (other - top).exp()).ln()
    }

    /// A constant in the same formula.
    pub fn constant(self, value: f64) -> Self {
        self.graph.constant(value)
    }

    /// What the value depends on.
    pub(crate) fn stage(self) -> Stage {
        self.graph.stage(self.id)
    }

    fn node(self) -> Node {
        self.graph.node(self.id)
    }

    /// Another node of the same graph.
    fn at(self, id: usize) -> Self {
        Self { graph: self.graph, id }
    }
}

impl Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident = |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl $name for Expr<'_> {
            type Output = Self;

            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }

        impl $name<f64> for Expr<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }

        impl<'a> $name<Expr<'a>> for f64 {
            type Output = Expr<'a>;

            fn $method(self, other: Expr<'a>) -> Expr<'a> {
                other.constant(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add::add = |a, b| a.binary(Binary::Add, b);
    Sub::sub = |a, b| a.binary(Binary::Sub, b);
    Mul::mul = |a, b| a.binary(Binary::Mul, b);
    // Reciprocals are shared between a formula and its derivatives, and often depend on no data.
    Div::div = |a, b| a.binary(Binary::Mul, b.unary(Unary::Recip));
}
