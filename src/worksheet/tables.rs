//! A model, a trellis and an explanation as tables, laid out as the explorer shows them.

use std::ops::Range;

use crate::explain::{
    Combine, Explainer, Explanation, Factor, Numbers, Quantity, Term, observation,
};
use crate::files::output::{Grid, Value};
use crate::math::Wide;
use crate::model::{Datum, Entry, Model, Sequence, Table};

/// One of the model's tables, with a row for each state and `value` for each entry.
pub fn parameter_grid(model: &Model, table: Table, value: impl Fn(Entry) -> Value) -> Grid {
    let columns = 0..model.width(table);
    let row = |(state, name): (usize, &String)| {
        (name.clone(), columns.clone().map(|at| value(table.at(state, at))).collect())
    };
    Grid {
        corner: model.key(table).to_string(),
        titles: columns.clone().map(|at| model.column_label(table, at)).collect(),
        rows: model.states.iter().enumerate().map(row).collect(),
    }
}

/// Every table of the model.
pub fn model_grids(model: &Model) -> impl Iterator<Item = Grid> {
    model
        .tables()
        .into_iter()
        .map(|table| parameter_grid(model, table, |entry| Value::Number(model.get(entry))))
}

/// Each step's number or time, with its observation.
pub(super) fn step_titles(sequence: &Sequence, steps: Range<usize>) -> Vec<String> {
    steps
        .map(|step| format!("{}: {}", step_label(sequence, step), observation(sequence, step)))
        .collect()
}

/// The observations, with a column for each step.
pub fn observation_grid(model: &Model, sequence: &Sequence, steps: Range<usize>) -> Grid {
    let cell = |step, column| match sequence.datum(step, column) {
        Datum::Symbol(symbol) => Value::Text(symbol.into()),
        Datum::Missing if sequence.symbols().is_some() => Value::Text("?".into()),
        _ => Value::Number(sequence.values.number(step, column)),
    };
    let row = |column| {
        let title =
            sequence.symbols().map_or_else(|| model.data_column(column), |_| "symbol".into());
        (title, steps.clone().map(|step| cell(step, column)).collect())
    };
    let rows = (0..sequence.values.width()).map(row).collect();
    Grid {
        corner: "step".into(),
        titles: steps.map(|step| step_label(sequence, step)).collect(),
        rows,
    }
}

fn step_label(sequence: &Sequence, step: usize) -> String {
    sequence.times.as_ref().map_or((step + 1).to_string(), |times| times.get(step).into())
}

fn number(value: Wide, numbers: Numbers) -> Value {
    if numbers == Numbers::Log { Value::Nats(value.ln()) } else { Value::Wide(value) }
}

/// A table of the recursions, with a column for each step and a row for each state, or for each
/// pair of states in ξ.
pub fn trellis_grid(explainer: &Explainer, quantity: Quantity, steps: Range<usize>) -> Grid {
    let Explainer { trellis, sequence, numbers } = *explainer;
    let (model, is_xi) = (trellis.engine().model(), quantity == Quantity::Xi);
    let steps = steps.start..steps.end.min(sequence.len() - usize::from(is_xi));
    let columns: Vec<_> =
        steps.clone().map(|step| quantity.column(trellis, step, numbers)).collect();
    let names = model.states.iter();
    let labels: Vec<String> = match is_xi {
        true => names
            .clone()
            .flat_map(|from| names.clone().map(move |to| format!("{from} → {to}")))
            .collect(),
        false => names.cloned().collect(),
    };
    let row = |(at, label)| {
        (label, columns.iter().map(|column: &Vec<Wide>| number(column[at], numbers)).collect())
    };
    let corner = match numbers {
        Numbers::Log => format!("ln {}", quantity.letter()),
        Numbers::Scaled if !quantity.is_share() => format!("{}′", quantity.letter()),
        _ => quantity.letter().into(),
    };
    Grid {
        corner,
        titles: step_titles(sequence, steps),
        rows: labels.into_iter().enumerate().map(row).collect(),
    }
}

/// Viterbi's backpointers ψ, laid out like δ.
pub fn backpointer_grid(explainer: &Explainer, steps: Range<usize>) -> Grid {
    let model = explainer.trellis.engine().model();
    let pointer = |step, state| {
        explainer
            .trellis
            .best_sources(step, state)
            .first()
            .map_or(Value::Blank, |&from| Value::Text(model.states[from].clone()))
    };
    let row = |(state, name): (usize, &String)| {
        (name.clone(), steps.clone().map(|step| pointer(step, state)).collect())
    };
    Grid {
        corner: "ψ".into(),
        titles: step_titles(explainer.sequence, steps.clone()),
        rows: model.states.iter().enumerate().map(row).collect(),
    }
}

/// The terms of an explanation, and then their sum or the largest.
pub fn terms_grid(explanation: &Explanation) -> Grid {
    let mut titles: Vec<_> =
        explanation.headings.iter().map(|heading| explanation.written(heading)).collect();
    let label = if explanation.combine == Combine::Max { "largest" } else { "sum" };
    let total = Term { label: label.into(), ..explanation.combined(&explanation.terms) };
    let all: Wide = explanation.terms.iter().map(|term| term.value).sum();
    let values = |term: &Term| match explanation.divisor_heading() {
        Some(_) => {
            vec![Value::Number(term.signed()), Value::Wide(term.divisor.unwrap_or(Wide::ZERO))]
        }
        None => {
            let factor = |at| {
                term.factors
                    .get(at)
                    .map_or(Value::Blank, |it: &Factor| number(it.value, explanation.numbers))
            };
            let share = if std::ptr::eq(term, &total) {
                Value::Blank
            } else {
                Value::Number(term.value.share_of(all))
            };
            (0..explanation.headings.len())
                .map(factor)
                .chain([number(term.value, explanation.numbers), share])
                .collect()
        }
    };
    match explanation.divisor_heading() {
        Some(heading) => titles.push(heading.into()),
        None => titles.extend([explanation.written("product"), "share".into()]),
    }
    let rows = explanation
        .terms
        .iter()
        .chain([&total])
        .map(|term| (term.label.clone(), values(term)))
        .collect();
    Grid { corner: "term".into(), titles, rows }
}
