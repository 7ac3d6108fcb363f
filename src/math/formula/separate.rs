//! Finds the sufficient statistics of a log-density, by expanding it into a sum of terms that each
//! multiply a function of the parameters by a function of the data.

use super::{Binary, Expr, Node, Stage, Unary};

/// coefficient × statistic, or coefficient × (statistic − centre)².
#[derive(Clone, Copy)]
pub struct Product<'a> {
    /// A function of the parameters.
    pub coefficient: Expr<'a>,
    /// A function of the data.
    pub statistic: Expr<'a>,
    /// A function of the parameters. The square is not expanded, since its terms could cancel.
    pub centre: Option<Expr<'a>>,
}

/// A formula as constant + Σ products.
#[derive(Clone)]
pub struct Separated<'a> {
    /// The part that depends on no data.
    pub constant: Expr<'a>,
    /// The parts that depend on the data.
    pub products: Vec<Product<'a>>,
}

impl<'a> Product<'a> {
    /// Whether the product is the same in every state.
    pub fn is_fixed(&self) -> bool {
        self.coefficient.value().is_some() && self.centre.is_none()
    }

    /// Whether the two can be merged by adding their coefficients.
    fn is_like(&self, other: &Product<'a>) -> bool {
        self.statistic.is(other.statistic)
            && self.centre.or(other.centre).is_none()
            && self.coefficient.stage() == other.coefficient.stage()
    }
}

impl<'a> Separated<'a> {
    /// `formula` in this form, if it has one.
    pub fn of(formula: Expr<'a>) -> Option<Self> {
        let of = |id| Self::of(formula.at(id));
        match (formula.stage(), formula.node()) {
            (Stage::Constant | Stage::State, _) => {
                Some(Self { constant: formula, products: Vec::new() })
            }
            // Expands to ln x! − x ln x + x. Then ln x! is a table look-up, and x ln x cancels
            // against the same term of a deviance.
            (Stage::Data, Node::Unary(Unary::FactorialRemainder(0), x)) => {
                let x = formula.at(x);
                let rest =
                    Self::single(x.times(x.ln()), None).negated().plus(Self::single(x, None));
                Some(Self::single(x.unary(Unary::LnFactorial), None).plus(rest))
            }
            (Stage::Data, Node::Binary(Binary::Add | Binary::Sub, ..))
                if has_remainder(formula) =>
            {
                Self::of_operation(formula)
            }
            (_, Node::Unary(Unary::Neg, a)) => Some(of(a)?.negated()),
            (Stage::Data, _) => Some(Self::single(formula, None)),
            (Stage::Both, _) => Self::of_operation(formula),
        }
    }

    fn of_operation(formula: Expr<'a>) -> Option<Self> {
        let of = |id| Self::of(formula.at(id));
        match formula.node() {
            Node::Binary(Binary::Add, a, b) => Some(of(a)?.plus(of(b)?)),
            Node::Binary(Binary::Sub, a, b) => Some(of(a)?.plus(of(b)?.negated())),
            Node::Binary(Binary::Mul | Binary::Times, a, b) => of(a)?.times(&of(b)?),
            Node::Binary(Binary::Deviance, x, mean) => {
                let (x, mean) = (formula.at(x), formula.at(mean));
                let cross = Self::of(x)?.times(&Self::of_ln(mean)?)?.plus(Self::of(x)?);
                Some(Self::of(x.times(x.ln()))?.plus(Self::of(mean)?).plus(cross.negated()))
            }
            Node::Unary(Unary::Square, a) => {
                let Node::Binary(Binary::Sub, x, centre) = formula.at(a).node() else {
                    return None;
                };
                let (x, centre) = (formula.at(x), formula.at(centre));
                let fits = x.stage() == Stage::Data && centre.stage().is_uniform();
                fits.then(|| Self::single(x, Some(centre)))
            }
            _ => None,
        }
    }

    /// The logarithm of a product, as the sum of the logarithms of its factors.
    fn of_ln(formula: Expr<'a>) -> Option<Self> {
        match (formula.stage(), formula.node()) {
            (Stage::Both, Node::Binary(Binary::Mul, a, b)) => {
                Some(Self::of_ln(formula.at(a))?.plus(Self::of_ln(formula.at(b))?))
            }
            _ => Self::of(formula.ln()),
        }
    }

    fn single(statistic: Expr<'a>, centre: Option<Expr<'a>>) -> Self {
        let product = Product { coefficient: statistic.constant(1.0), statistic, centre };
        Self { constant: statistic.constant(0.0), products: vec![product] }
    }

    fn plus(mut self, other: Self) -> Self {
        self.constant = self.constant + other.constant;
        for product in other.products {
            match self.products.iter_mut().find(|ours| ours.is_like(&product)) {
                Some(ours) => ours.coefficient = ours.coefficient + product.coefficient,
                None => self.products.push(product),
            }
        }
        self.products.retain(|product| product.coefficient.value() != Some(0.0));
        self
    }

    fn scaled(&self, factor: Expr<'a>) -> Self {
        let scale = |it: &Product<'a>| Product { coefficient: it.coefficient * factor, ..*it };
        let products = self.products.iter().map(scale).collect();
        Self { constant: self.constant * factor, products }
    }

    fn negated(&self) -> Self {
        self.scaled(self.constant.constant(-1.0))
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let zero = self.constant.constant(0.0);
        let varying = Self { constant: zero, products: self.products.clone() };
        let mut sum = other.scaled(self.constant).plus(varying.scaled(other.constant));
        for ours in &self.products {
            for theirs in &other.products {
                if ours.centre.or(theirs.centre).is_some() {
                    return None;
                }
                let product = Self::single(ours.statistic.times(theirs.statistic), None);
                sum = sum.plus(product.scaled(ours.coefficient * theirs.coefficient));
            }
        }
        Some(sum)
    }
}

fn has_remainder(formula: Expr) -> bool {
    let is_remainder =
        |id| matches!(formula.graph.node(id), Node::Unary(Unary::FactorialRemainder(_), _));
    formula.graph.ancestors(&[formula]).into_iter().any(is_remainder)
}
