//! The graph behind formulas. Equal subexpressions are one node, and each node is simplified as it
//! is made.

use std::cell::RefCell;

use foldhash::HashMap;

use super::Expr;

/// What a value depends on, and so how often it must be computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Neither the state nor the data.
    Constant,
    /// A state's parameters only.
    State,
    /// A step's data only.
    Data,
    /// Both the state and the step.
    Both,
}

impl Stage {
    /// Whether the value is the same at every step.
    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Constant | Self::State)
    }

    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant, stage) | (stage, Self::Constant) => stage,
            _ if self == other => self,
            _ => Self::Both,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Square,
    Recip,
    Ln,
    Ln1p,
    /// ln(1 − x)
    LnComplement,
    Exp,
    Logistic,
    Softplus,
    Sin,
    Cos,
    IsZero,
    LnFactorial,
    /// The derivative of this order of ln x! − x ln x + x.
    FactorialRemainder(u8),
    /// The derivative of this order of ln(I₀(x) e⁻ˣ).
    LnScaledBessel(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// A product in which 0 × ∞ is 0.
    Times,
    Deviance,
    /// The larger of the two, but never −∞. It cancels out of a sum of exponentials, so its
    /// derivative is taken as 0.
    Shift,
}

/// An operation on earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of an `f64`.
    Constant(u64),
    /// A variable. It holds its own position in the graph, which distinguishes it from other
    /// inputs.
    Input(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = usize> {
        let (operands, count) = match self {
            Self::Constant(_) | Self::Input(_) => ([0, 0], 0),
            Self::Unary(_, a) => ([a, a], 1),
            Self::Binary(_, a, b) => ([a, b], 2),
        };
        operands.into_iter().take(count)
    }
}

/// The nodes of some formulas, each after its operands.
#[derive(Default)]
pub struct Graph {
    nodes: RefCell<Vec<(Node, Stage)>>,
    positions: RefCell<HashMap<Node, usize>>,
}

impl Graph {
    /// A new variable.
    pub fn input(&self, stage: Stage) -> Expr<'_> {
        let position = self.len();
        self.insert(Node::Input(position), stage)
    }

    /// A number.
    pub fn constant(&self, value: f64) -> Expr<'_> {
        self.insert(Node::Constant((value + 0.0).to_bits()), Stage::Constant)
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub(super) fn node(&self, id: usize) -> Node {
        self.nodes.borrow()[id].0
    }

    pub(super) fn stage(&self, id: usize) -> Stage {
        self.nodes.borrow()[id].1
    }

    /// The nodes that `outputs` are computed from, themselves included, in order.
    pub(super) fn ancestors(&self, outputs: &[Expr]) -> Vec<usize> {
        let mut needed = vec![false; self.len()];
        outputs.iter().for_each(|output| needed[output.id] = true);
        for id in (0..needed.len()).rev() {
            if needed[id] {
                self.node(id).operands().for_each(|operand| needed[operand] = true);
            }
        }
        (0..needed.len()).filter(|&id| needed[id]).collect()
    }

    fn insert(&self, node: Node, stage: Stage) -> Expr<'_> {
        // A function of constants that was not folded is computed along with the parameters.
        let is_computed = stage == Stage::Constant && node.operands().next().is_some();
        let stage = if is_computed { Stage::State } else { stage };
        let id = *self.positions.borrow_mut().entry(node).or_insert_with(|| {
            self.nodes.borrow_mut().push((node, stage));
            self.len() - 1
        });
        Expr { graph: self, id }
    }
}

impl Expr<'_> {
    /// The same formula, with each of `inputs` replaced by the corresponding one of `values`.
    pub(crate) fn substitute(self, inputs: &[Self], values: &[Self]) -> Self {
        let mut new: HashMap<usize, Self> =
            inputs.iter().map(|input| input.id).zip(values.iter().copied()).collect();
        for id in self.graph.ancestors(&[self]) {
            let rebuilt = match self.graph.node(id) {
                Node::Unary(operation, a) => new[&a].unary(operation),
                Node::Binary(operation, a, b) => new[&a].binary(operation, new[&b]),
                Node::Constant(_) | Node::Input(_) => self.at(id),
            };
            new.entry(id).or_insert(rebuilt);
        }
        new[&self.id]
    }

    /// The number, if this is one.
    pub(crate) fn value(self) -> Option<f64> {
        match self.node() {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Whether the two are the same node.
    pub(crate) fn is(self, other: Self) -> bool {
        self.id == other.id
    }

    /// The operand, if this is the result of `operation`.
    fn operand_of(self, operation: Unary) -> Option<Self> {
        match self.node() {
            Node::Unary(found, a) if found == operation => Some(self.at(a)),
            _ => None,
        }
    }

    /// The two factors, if this is a product of a uniform factor and one that is not.
    fn factors(self) -> Option<(Self, Self)> {
        let Node::Binary(Binary::Mul, a, b) = self.node() else { return None };
        let (a, b) = (self.at(a), self.at(b));
        (a.stage().is_uniform() && !b.stage().is_uniform()).then_some((a, b))
    }

    /// The node for `operation` of this one, simplified.
    pub(super) fn unary(self, operation: Unary) -> Self {
        use Unary::{Exp, Ln, LnComplement, Logistic, Neg, Recip, Softplus, Square};
        match (operation, self.node(), self.value()) {
            (Neg, _, Some(value)) => self.constant(-value),
            (Square, _, Some(value)) => self.constant(value * value),
            (Recip, _, Some(value)) => self.constant(value.recip()),
            (Neg, Node::Unary(Neg, a), _) | (Ln, Node::Unary(Exp, a), _) => self.at(a),
            // These keep a parameter on its link's scale, where it cannot round to 0 or 1.
            (Recip, Node::Unary(Exp, a), _) => (-self.at(a)).exp(),
            (Square, Node::Unary(Exp, a), _) => (2.0 * self.at(a)).exp(),
            (Ln, Node::Unary(Logistic, a), _) => -(-self.at(a)).unary(Softplus),
            (LnComplement, Node::Unary(Logistic, a), _) => -self.at(a).unary(Softplus),
            (Ln, Node::Binary(Binary::Sub, a, b), _) if self.at(a).value() == Some(1.0) => {
                self.at(b).unary(LnComplement)
            }
            _ => match self.factors() {
                Some((uniform, rest)) if operation == Neg => -uniform * rest,
                _ => self.graph.insert(Node::Unary(operation, self.id), self.stage()),
            },
        }
    }

    /// The node for `operation` of this one and `other`, simplified.
    pub(super) fn binary(self, operation: Binary, other: Self) -> Self {
        use Binary::{Add, Mul, Sub, Times};
        let rank = |it: Self| (!it.stage().is_uniform(), it.value().is_none(), it.id);
        let swap = matches!(operation, Add | Mul) && rank(other) < rank(self);
        let (a, b) = if swap { (other, self) } else { (self, other) };
        let simpler = match (operation, a.value(), b.value()) {
            (Add, Some(x), Some(y)) => Some(a.constant(x + y)),
            (Sub, Some(x), Some(y)) => Some(a.constant(x - y)),
            (Mul, Some(x), Some(y)) => Some(a.constant(x * y)),
            (Add, Some(0.0), _) | (Mul | Times, Some(1.0), _) | (Times, _, Some(0.0)) => Some(b),
            (Sub, _, Some(0.0)) | (Mul | Times, Some(0.0), _) | (Times, _, Some(1.0)) => Some(a),
            (Sub, Some(0.0), _) | (Mul, Some(-1.0), _) => Some(-b),
            (Sub, Some(1.0), _) => b.operand_of(Unary::Logistic).map(|it| (-it).logistic()),
            (Sub, ..) => b.operand_of(Unary::Neg).map(|b| a + b),
            (Add, ..) => b.operand_of(Unary::Neg).map(|b| a - b),
            (Mul, ..) => a.simpler_product(b),
            _ => None,
        };
        let stage = a.stage().join(b.stage());
        simpler.unwrap_or_else(|| a.graph.insert(Node::Binary(operation, a.id, b.id), stage))
    }

    /// Gathers the uniform factors of a product, so that they are multiplied once for each state.
    fn simpler_product(self, other: Self) -> Option<Self> {
        let is_uniform = self.stage().is_uniform();
        let exponents = self.operand_of(Unary::Exp).zip(other.operand_of(Unary::Exp));
        if let Some((a, b)) = exponents.filter(|_| other.stage().is_uniform()) {
            return Some((a + b).exp());
        }
        let (uniform, rest) = other.factors().filter(|_| is_uniform)?;
        Some(self * uniform * rest)
    }
}
