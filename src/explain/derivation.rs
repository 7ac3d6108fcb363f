//! How a parameter's value at one step follows from its base value and effects, or from exp(QΔt).

use super::Explainer;
use super::notation::{number, simplify_signs};
use crate::math::{Matrix, Wide, significant};
use crate::model::{Entry, Link, Model, Sequence, Table, listed};

/// The most terms of a sum that are written out. Lists of weights and covariates may have twice as
/// many.
const MAX_TERMS: usize = 4;

/// `parts` written as a sum, with a minus sign before a negative part.
fn sum(parts: impl IntoIterator<Item = String>) -> String {
    simplify_signs(&Vec::from_iter(parts).join(" + "))
}

/// Whether `table` holds base values, which covariates or transition scores change at each step of
/// `sequence`.
pub fn varies(model: &Model, sequence: &Sequence, table: Table) -> bool {
    model.effects.act_on(table)
        || table == Table::Transitions && sequence.transition_scores.is_some()
}

/// One summand of a linear predictor.
struct Contribution {
    text: String,
    value: f64,
}

impl Explainer<'_> {
    /// The values of the model's terms at `step`.
    pub(super) fn terms_at(&self, step: usize) -> Vec<f64> {
        self.model().term_values(self.sequence, step..step + 1).into_flat()
    }

    /// The lines that derive the value of `entry` at `step`. There are none if it is constant. For
    /// a transition, `step` is the step entered.
    pub fn derivation(&self, entry: Entry, step: usize) -> Vec<String> {
        let (model, is_transition) =
            (self.model(), entry.table == self.model().transitions.table());
        match entry.table {
            _ if step >= self.sequence.len() || is_transition && step == 0 => Vec::new(),
            Table::TransitionRates => self.through_rates(entry, step),
            Table::Start
                if model.stationary && self.trellis.engine().transitions_vary(self.sequence) =>
            {
                let value = significant(self.start(entry.state).value, 5);
                vec![format!(
                    "{} = {value}, its stationary probability under the transitions at step 1.",
                    model.entry_label(entry)
                )]
            }
            _ if !varies(model, self.sequence, entry.table) => Vec::new(),
            Table::Start => self.through_simplex(entry, 0),
            table if model.is_simplex(table) => self.through_simplex(entry, step),
            _ => self.through_link(entry, step),
        }
    }

    /// The nonzero effects on `entry` at `step`, and any transition score.
    fn contributions(&self, entry: Entry, step: usize) -> Vec<Contribution> {
        let (model, terms) = (self.model(), self.terms_at(step));
        let mut parts = Vec::new();
        for effect in model.effects.on(entry.table) {
            let (slope, centre) = (
                model.get(Entry { table: effect.table(), ..entry }),
                model.terms()[effect.term].centre,
            );
            let value = terms[effect.term];
            if slope != 0.0 && !value.is_nan() {
                let term = match centre == 0.0 {
                    true if value >= 0.0 => number(value),
                    true => format!("({})", number(value)),
                    false => format!("({})", sum([number(value), number(-centre)])),
                };
                let text = format!("{} × {term}", number(slope));
                parts.push(Contribution { text, value: slope * (value - centre) });
            }
        }
        if let Some(scores) =
            self.sequence.transition_scores.as_ref().filter(|_| entry.table == Table::Transitions)
        {
            let score = scores[(step - 1, entry.state * model.states.len() + entry.column)];
            parts.push(Contribution { text: format!("score {}", number(score)), value: score });
        }
        parts
    }

    /// The terms that act on `table`, with their values: ", where temp = 23".
    fn where_clause(&self, table: Table, step: usize) -> String {
        let (model, terms) = (self.model(), self.terms_at(step));
        let each = model.effects.on(table).map(|effect| {
            match (&model.terms()[effect.term].name, terms[effect.term]) {
                (name, value) if value.is_nan() => format!("{name} is missing"),
                (name, value) => format!("{name} = {}", number(value)),
            }
        });
        Some(listed(each, ", ", 2 * MAX_TERMS))
            .filter(|list| !list.is_empty())
            .map_or(String::new(), |list| format!(", where {list}"))
    }

    /// Derives `entry` as link⁻¹(link(base) + Σ effect × (term − centre)).
    fn through_link(&self, entry: Entry, step: usize) -> Vec<String> {
        let model = self.model();
        let Some(parameter) = model.parameter(entry.table) else { return Vec::new() };
        let (base, parts) = (
            number(model.get(entry)),
            self.contributions(entry, step).into_iter().map(|part| part.text),
        );
        let working = match (parameter.definition.constraint.link(), Vec::from_iter(parts)) {
            (_, parts) if parts.is_empty() => base,
            (Link::Identity, parts) => sum([base].into_iter().chain(parts)),
            (Link::Log, parts) => format!("{base} × exp({})", sum(parts)),
            (Link::Logit, parts) => {
                format!("logistic({})", sum([format!("logit({base})")].into_iter().chain(parts)))
            }
        };
        let value = number(model.at(&self.terms_at(step)).get(entry));
        let result = if value == working { value } else { format!("{working} = {value}") };
        vec![format!(
            "{} at step {} = {result}{}.",
            model.entry_label(entry),
            step + 1,
            self.where_clause(entry.table, step)
        )]
    }

    /// Derives a probability: each entry of its row is multiplied by exp(Σ effects), and the row is
    /// normalised.
    fn through_simplex(&self, entry: Entry, step: usize) -> Vec<String> {
        let model = self.model();
        let weight = |entry: Entry| {
            let exponent = self.contributions(entry, step).iter().map(|part| part.value).sum();
            significant(Wide::from(model.get(entry)) * Wide::from_ln(exponent), 5)
        };
        let parts =
            Vec::from_iter(self.contributions(entry, step).into_iter().map(|part| part.text));
        let mut working = number(model.get(entry));
        if !parts.is_empty() {
            working += &format!(" × exp({}) = {}", sum(parts), weight(entry));
        }
        let (label, terms) = (model.entry_label(entry), self.where_clause(entry.table, step));
        let place = if entry.table == Table::Transitions { "into" } else { "at" };
        let mut lines =
            vec![format!("{label} {place} step {} has the weight {working}{terms}.", step + 1)];
        if let Some(row) = model.distribution(entry).filter(|_| model.normalized) {
            let value = match entry.table {
                Table::Transitions => {
                    self.transition(step, entry.state, entry.column).value.to_f64()
                }
                _ => model.at(&self.terms_at(step)).get(entry),
            };
            let weights = listed(row.into_iter().map(weight), " + ", 2 * MAX_TERMS);
            lines.push(format!(
                "Scaled so that its row sums to 1: {} ÷ ({weights}) = {}.",
                weight(entry),
                number(value)
            ));
        }
        lines
    }

    /// Derives a transition in continuous time: an entry of exp(QΔt), or the density of entering an
    /// `exact` state.
    fn through_rates(&self, entry: Entry, step: usize) -> Vec<String> {
        let Entry { state: from, column: to, .. } = entry;
        let current = self.model().at(&self.terms_at(step));
        let times = self.sequence.times.as_ref().and_then(|times| times.numbers());
        let (Some(rates), Some(times)) = (current.transitions.rates(), times) else {
            return Vec::new();
        };
        let (elapsed, value) =
            (times[step] - times[step - 1], significant(self.transition(step, from, to).value, 5));
        let subject = format!("{} into step {}", self.transition_label(from, to), step + 1);
        let mut lines = if rates.exact.contains(&to) && from != to {
            let (over, entering) =
                (rates.over(elapsed), self.states().filter(|&last| rates.matrix[(last, to)] > 0.0));
            let terms = entering.map(|last| {
                format!("{} × {}", number(over[(from, last)]), number(rates.matrix[(last, to)]))
            });
            vec![format!(
                "{subject} is a density, as its time is exact: Σₖ exp(QΔt)({}, k) · q(k → {}) \
                 = {} = {value}, with Δt = {}.",
                self.name(from),
                self.name(to),
                listed(terms, " + ", MAX_TERMS),
                number(elapsed)
            )]
        } else {
            let series = sum(series(&current, from, to, elapsed).map(number));
            vec![
                format!(
                    "{subject} = exp(QΔt)({}, {}) = {value}, with Δt = {}.",
                    self.name(from),
                    self.name(to),
                    number(elapsed)
                ),
                format!(
                    "That entry of I + QΔt + (QΔt)²/2 + … is {series} + …, \
                     where each row of Q sums to 0."
                ),
            ]
        };
        if from != to && self.model().effects.on(entry.table).next().is_some() {
            lines.extend(self.through_link(entry, step));
        }
        lines
    }
}

/// The first terms of the power series of exp(QΔt), at row `from` and column `to`.
fn series(model: &Model, from: usize, to: usize, elapsed: f64) -> impl Iterator<Item = f64> {
    let (rates, states) = (model.transitions.matrix(), model.states.len());
    let generator = Matrix::from_fn(states, states, |i, j| {
        if i == j { -rates.row(i).iter().sum::<f64>() } else { rates[(i, j)] }
    });
    let mut row: Vec<f64> = (0..states).map(|state| f64::from(state == from)).collect();
    (1..=MAX_TERMS).map(move |power| {
        let term = row[to];
        let next = |j| {
            row.iter().zip(generator.column(j)).map(|(x, q)| x * q).sum::<f64>() * elapsed
                / power as f64
        };
        row = (0..states).map(next).collect();
        term
    })
}
