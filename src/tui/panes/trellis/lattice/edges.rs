//! Which edges join two steps, and how strong each is.
//!
//! The weights are the terms that Why lists, so they hold for any kind of transition.

use ratatui::text::Span;

use super::super::cells::Cells;
use super::super::marks;
use crate::explain::{Cell, Explainer, Numbers, Quantity};
use crate::math::Wide;
use crate::tui::draw::lattice::{Edge, Label, Role, Stroke};
use crate::tui::draw::text;
use crate::tui::session::Session;
use crate::tui::state::Mark;

/// The columns of a transition probability or a ξ on an edge.
pub(super) const LABEL: usize = 5;

/// A possible move from one step to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub from: usize,
    pub to: usize,
    /// Its term in the sum for α, β or γ, or in the maximum for δ.
    pub weight: Wide,
    /// Its transition probability at this step. A semi-Markov model has one for each duration so
    /// far, and so none.
    pub probability: Option<Wide>,
}

/// The moves from `step` that the model allows, with their weights in `quantity`.
pub(super) fn moves(explainer: Explainer, quantity: Quantity, step: usize) -> Vec<Move> {
    let trellis = explainer.trellis;
    let model = trellis.engine().model();
    let (recursion, own_step) = match quantity {
        Quantity::Beta => (quantity, step),
        Quantity::Delta => (quantity, step + 1),
        _ => (Quantity::Alpha, step + 1),
    };
    let mut moves = Vec::new();
    for state in 0..model.states.len() {
        let why = explainer.arithmetic(recursion.at(own_step, state));
        let total = why.total();
        for other in 0..model.states.len() {
            let (from, to) =
                if quantity == Quantity::Beta { (state, other) } else { (other, state) };
            let terms = why.terms.iter().filter(|term| term.state == Some(other));
            let term = match quantity {
                Quantity::Delta => terms.map(|term| term.value).fold(Wide::ZERO, Wide::max),
                _ => terms.map(|term| term.value).sum(),
            };
            let weight = match quantity {
                Quantity::Gamma | Quantity::Xi => trellis.xi(step, from, to),
                _ if total.is_zero() => Wide::ZERO,
                _ => term / total * why.value,
            };
            let has_durations = model.transitions.durations().is_some();
            let probability = (!has_durations).then(|| trellis.transition(step + 1, from, to));
            if !probability.unwrap_or(term).is_zero() {
                moves.push(Move { from, to, weight, probability });
            }
        }
    }
    moves
}

/// The edges from `step` to the next, for the current view and lesson, in a gap of `width`.
pub(super) fn after(cells: &Cells, step: usize, width: usize) -> Vec<Edge> {
    let quantity = cells.scene.cursor.quantity;
    let trellis = cells.trellis(Cell { quantity: Quantity::Xi, step, state: 0, to: 0 });
    let Some(trellis) = trellis else { return Vec::new() };
    let sequence = cells.scene.sequence();
    let mut moves = moves(Explainer { trellis, sequence, numbers: Numbers::Plain }, quantity, step);
    let gap = Gap::new(cells, step, width, &moves);
    // The user may draw a path through a move that cannot happen.
    if let [Some(from), Some(to)] = gap.chosen
        && !moves.iter().any(|it| (it.from, it.to) == (from, to))
    {
        moves.push(Move { from, to, weight: Wide::ZERO, probability: Some(Wide::ZERO) });
    }
    moves.into_iter().filter_map(|it| gap.edge(it)).collect()
}

/// What the edges between two steps have in common.
struct Gap<'a> {
    cells: &'a Cells<'a>,
    step: usize,
    width: usize,
    largest: Wide,
    /// The states of a lesson's path at the two steps.
    chosen: [Option<usize>; 2],
}

impl<'a> Gap<'a> {
    fn new(cells: &'a Cells<'a>, step: usize, width: usize, moves: &[Move]) -> Self {
        let quantity = node_quantity(cells.scene);
        let chosen = [step, step + 1].map(|step| {
            let mut states = 0..cells.scene.model().states.len();
            states.find(|&state| cells.mark(quantity.at(step, state)) == Some(Mark::Chosen))
        });
        let largest = moves.iter().map(|it| it.weight).fold(Wide::ZERO, Wide::max);
        Self { cells, step, width, largest, chosen }
    }

    /// The nodes at the two ends of a move.
    fn ends(&self, Move { from, to, .. }: Move) -> [Cell; 2] {
        let quantity = node_quantity(self.cells.scene);
        [quantity.at(self.step, from), quantity.at(self.step + 1, to)]
    }

    /// The cell that a move is a term of.
    fn owner(&self, it: Move) -> Cell {
        match self.cells.scene.cursor.quantity {
            Quantity::Xi => {
                Cell { quantity: Quantity::Xi, step: self.step, state: it.from, to: it.to }
            }
            Quantity::Beta => self.ends(it)[0],
            _ => self.ends(it)[1],
        }
    }

    /// Whether a move is under the cursor, or joins the cursor's node to one of its inputs.
    fn is_input(&self, it: Move) -> bool {
        let (cursor, lit, [left, right]) =
            (self.cells.scene.cell(), &self.cells.lit.cells, self.ends(it));
        match cursor.quantity {
            Quantity::Xi => cursor == self.owner(it),
            _ => cursor == left && lit.contains(&right) || cursor == right && lit.contains(&left),
        }
    }

    /// Whether a walk-through, which goes term by term, has already passed this one.
    fn is_passed(&self, it: Move) -> bool {
        let (owner, [left, right]) = (self.owner(it), self.ends(it));
        let other = if owner == left { right } else { left };
        let is_later = |lit: &Cell| {
            (lit.quantity, lit.step) == (other.quantity, other.step) && lit.state > other.state
        };
        owner == self.cells.scene.cell() && self.cells.lit.cells.iter().any(is_later)
    }

    fn edge(&self, it: Move) -> Option<Edge> {
        let (cells, owner, is_input) = (self.cells, self.owner(it), self.is_input(it));
        let is_best = self.ends(it).iter().all(|&end| marks::is_on_best_path(cells.scene, end));
        let role = match () {
            () if self.chosen == [Some(it.from), Some(it.to)] => Role::Chosen,
            () if is_best => Role::Best,
            () if is_input => Role::Input,
            () if cells.is_hidden(owner) && !self.is_passed(it) => return None,
            () => Role::Plain,
        };
        let is_backpointer = || cells.backpointer(owner) == Some(it.from);
        let stroke = match (role, owner.quantity) {
            (Role::Chosen | Role::Best, _) => Stroke::Thick,
            // The strength of a term would give away an answer that is still hidden.
            _ if cells.is_hidden(owner) => Stroke::Thin,
            (_, Quantity::Delta) if is_backpointer() => Stroke::Thin,
            (Role::Input, Quantity::Delta) => Stroke::Dotted,
            (_, Quantity::Delta) => return None,
            _ => Stroke::of(it.weight.share_of(self.largest)),
        };
        Some(Edge { from: it.from, to: it.to, stroke, role, label: self.label(it, role) })
    }

    /// ξ in its own view, and elsewhere the transition probability of the edges that stand out.
    fn label(&self, it: Move, role: Role) -> Option<Label> {
        let (scene, owner, is_input) = (self.cells.scene, self.owner(it), self.is_input(it));
        let (theme, numbers) = (scene.theme(), scene.ui.numbers);
        if owner.quantity == Quantity::Xi {
            let (digits, _) = self.cells.number(owner, Wide::ONE, self.width / 2)?;
            let is_few = scene.model().states.len() <= 3;
            let is_near = scene.model().states.len() <= 2 || self.step == scene.cursor.step;
            let text = Span::styled(digits, self.cells.style(owner, theme.dim()));
            return is_near.then_some(Label { text, is_needed: is_input || is_few });
        }
        if role == Role::Plain && owner.quantity != Quantity::Delta {
            return None;
        }
        let probability = it.probability?;
        let words = match numbers {
            Numbers::Log => text::number(probability.ln(), LABEL).replace("inf", "∞"),
            _ if (0.9995..1.0).contains(&probability.to_f64()) => "×≈1".into(),
            _ => format!("×{}", text::wide(probability, LABEL)),
        };
        let style = if is_input { theme.input_edge().bold() } else { theme.dim() };
        Some(Label { text: Span::styled(words, style), is_needed: is_input })
    }
}

/// The quantity in the nodes. ξ belongs to the edges, and sums to γ in the nodes.
pub(super) fn node_quantity(session: &Session) -> Quantity {
    match session.cursor.quantity {
        Quantity::Xi => Quantity::Gamma,
        quantity => quantity,
    }
}
