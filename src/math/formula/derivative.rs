//! Exact derivatives of formulas, by the chain rule.

use foldhash::HashMap;

use super::{Binary, Expr, Node, Unary};

impl Expr<'_> {
    /// The formula, its gradient in `inputs`, and the lower triangle of its Hessian, row by row.
    pub(crate) fn with_derivatives(self, inputs: &[Self]) -> Vec<Self> {
        let gradient: Vec<Self> = inputs.iter().map(|&input| self.derivative(input)).collect();
        let mut all = [&[self], &gradient[..]].concat();
        for (row, slope) in gradient.iter().enumerate() {
            all.extend(inputs[..=row].iter().map(|&input| slope.derivative(input)));
        }
        all
    }

    fn derivative(self, input: Self) -> Self {
        let mut slopes: HashMap<usize, Self> = HashMap::default();
        for id in self.graph.ancestors(&[self]) {
            let node = self.at(id);
            let slope = match node.node() {
                _ if node.is(input) => self.constant(1.0),
                other if other.operands().all(|operand| slopes[&operand].value() == Some(0.0)) => {
                    self.constant(0.0)
                }
                Node::Unary(operation, a) => node.outer_slope(operation, self.at(a)) * slopes[&a],
                Node::Binary(operation, a, b) => {
                    let (a, b, da, db) = (self.at(a), self.at(b), slopes[&a], slopes[&b]);
                    match operation {
                        Binary::Add => da + db,
                        Binary::Sub => da - db,
                        Binary::Mul => da * b + a * db,
                        Binary::Times => da * b + a.times(db),
                        Binary::Deviance => (a / b).ln() * da + (b - a) * b.relative_slope(db),
                        Binary::Shift => self.constant(0.0),
                    }
                }
                Node::Constant(_) | Node::Input(_) => self.constant(0.0),
            };
            slopes.insert(id, slope);
        }
        slopes[&self.id]
    }

    /// `slope` / x, where `slope` is the derivative of x. Under a log link, the two cancel.
    fn relative_slope(self, slope: Self) -> Self {
        if slope.is(self) { self.constant(1.0) } else { slope / self }
    }

    /// The derivative of this node, which is `operation` of x, with respect to x.
    fn outer_slope(self, operation: Unary, x: Self) -> Self {
        match operation {
            Unary::Neg => self.constant(-1.0),
            Unary::Square => 2.0 * x,
            Unary::Recip => -self.square(),
            Unary::Ln => 1.0 / x,
            Unary::Ln1p => 1.0 / (1.0 + x),
            Unary::LnComplement => -1.0 / (1.0 - x),
            Unary::Exp => self,
            Unary::Logistic => self * (1.0 - self),
            Unary::Softplus => x.logistic(),
            Unary::Sin => x.cos(),
            Unary::Cos => -x.sin(),
            Unary::IsZero => self.constant(0.0),
            Unary::LnFactorial => x.unary(Unary::FactorialRemainder(1)) + x.ln(),
            Unary::FactorialRemainder(order) => x.unary(Unary::FactorialRemainder(order + 1)),
            Unary::LnScaledBessel(order) => x.unary(Unary::LnScaledBessel(order + 1)),
        }
    }
}
