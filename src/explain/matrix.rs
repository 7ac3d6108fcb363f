//! A whole step of a recursion at once, as a vector times a matrix.

use std::ops::Range;

use super::Quantity::{Alpha, Beta, Delta};
use super::{Combine, Explainer, Explanation, Factor, Numbers, Quantity, subscript};
use crate::math::Wide;

/// A vector, with a number for each state that is shown.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    /// Its name, after the operator that applies it.
    pub label: String,
    /// A value for each state.
    pub values: Vec<Wide>,
}

/// One step in matrix form.
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixForm {
    /// The formula, such as `α₂ = (α₁ A) ∘ b(o₂)`.
    pub formula: String,
    /// The vector that the matrix multiplies.
    pub input: Vector,
    /// The matrix, row by row. For β it is A transposed.
    pub matrix: Vec<Vec<Wide>>,
    /// The product, each vector that then multiplies or divides it, and the result.
    pub lines: Vec<Vector>,
}

impl Explainer<'_> {
    /// The step that computes α, β or δ at `step`, restricted to the states in `shown`. It is
    /// `None` for a base case, and for a semi-Markov model, whose vectors are indexed by state and
    /// age.
    pub fn matrix(
        &self,
        quantity: Quantity,
        step: usize,
        shown: Range<usize>,
    ) -> Option<MatrixForm> {
        // A matrix product has no form in logs.
        let numbers = if self.numbers == Numbers::Log { Numbers::Plain } else { self.numbers };
        let explainer = Explainer { numbers, ..*self };
        let cells: Vec<_> =
            shown.clone().map(|at| explainer.arithmetic(quantity.at(step, at))).collect();
        let first = cells.first().filter(|first| first.combine != Combine::Product)?;
        if self.model().transitions.durations().is_some() {
            return None;
        }
        let line = |label: String, value: &dyn Fn(&Explanation) -> Wide| Vector {
            label,
            values: cells.iter().map(value).collect(),
        };
        let symbol = |step| quantity.symbol(step, numbers);
        let b = |step: usize| format!("b(o{})", subscript(step + 1));
        // `index_of_a` is the position of the transition probability among a term's factors.
        let (index_of_a, input, product) = match quantity {
            Alpha => (1, symbol(step - 1), format!("{} A", symbol(step - 1))),
            Delta => (1, symbol(step - 1), format!("max {} A", symbol(step - 1))),
            Beta => (0, format!("b∘{}", symbol(step + 1)), format!("A(b∘{})", symbol(step + 1))),
            _ => return None,
        };
        let mut rule = match quantity {
            Beta => format!("A ({} ∘ {})", b(step + 1), symbol(step + 1)),
            _ => format!("({product}) ∘ {}", b(step)),
        };
        let mut lines = vec![line(product, &Explanation::total)];
        if quantity != Beta {
            lines.push(line(format!("∘ {}", b(step)), &|cell| cell.times[0].factor.value));
        }
        if let Some(over) = &first.over {
            rule = format!("{rule} / {}", over.label);
            lines.push(line(format!("÷ {}", over.label), &|_| over.factor.value));
        }
        lines.push(line(format!("= {}", symbol(step)), &|cell| cell.value));
        let without_a = |factors: &[Factor]| {
            let others = factors.iter().enumerate().filter(|&(at, _)| at != index_of_a);
            others.fold(Wide::ONE, |product, (_, factor)| product * factor.value)
        };
        let values =
            first.terms[shown.clone()].iter().map(|term| without_a(&term.factors)).collect();
        let row =
            |at: usize| cells.iter().map(|cell| cell.terms[at].factors[index_of_a].value).collect();
        Some(MatrixForm {
            formula: format!("{} = {rule}", symbol(step)),
            input: Vector { label: input, values },
            matrix: shown.map(row).collect(),
            lines,
        })
    }
}
