//! What a worksheet's answers need besides the model's tables: each step's covariates, times and
//! scores, and the rules that turn them into the step's parameters.

use super::tables::step_titles;
use crate::explain::varies;
use crate::files::output::{Document, Grid, Value};
use crate::math::significant;
use crate::model::{Link, Model, Section, Sequence, Table};

pub(super) fn write(document: &mut Document, model: &Model, sequence: &Sequence) {
    let grid = step_grid(model, sequence);
    if !grid.rows.is_empty() {
        document.grid(grid);
    }
    let varying = model.tables().into_iter().filter(|&table| varies(model, sequence, table));
    for rule in varying.filter_map(|table| rule(model, sequence, table)) {
        document.paragraph(rule);
    }
    if let Some(rates) = model.transitions.rates() {
        document.paragraph(
            "The transitions into a step are exp(QΔt), where Q has the rates off its diagonal, and \
             each of its rows sums to 0.",
        );
        for name in rates.exact.iter().map(|&state| &model.states[state]) {
            document.paragraph(format!(
                "The time of entry to {name} is exact, so from any other state i, a(i → {name}) is \
                 the density Σₖ exp(QΔt)(i, k) · q(k → {name})."
            ));
        }
    }
    if model.stationary && varies(model, sequence, model.transitions.table()) {
        document
            .paragraph("The start is the stationary distribution of the transitions at step 1.");
    }
    if let Some(durations) = model.transitions.durations() {
        document.paragraph(format!(
            "The distribution of stays ({}) is scaled to sum to 1 over the lengths 1 to {}. \
             The last stay may continue past the data.",
            durations.kind(),
            durations.max()
        ));
    }
}

/// A row for each term, for Δt, and for each transition's score, with a column for each step.
fn step_grid(model: &Model, sequence: &Sequence) -> Grid {
    let (steps, states) = (0..sequence.len(), &model.states);
    let number =
        |value: f64| if value.is_nan() { Value::Text("?".into()) } else { Value::Number(value) };
    // No transition leads into the first step.
    let of_moves = |value: &dyn Fn(usize) -> f64| -> Vec<Value> {
        steps
            .clone()
            .map(|step| step.checked_sub(1).map_or(Value::Blank, |it| number(value(it))))
            .collect()
    };
    let (terms, mut rows) = (model.term_values(sequence, steps.clone()), Vec::new());
    for (at, term) in model.terms().iter().enumerate() {
        let label = format!("{} (centre {})", term.name, significant(term.centre, super::DIGITS));
        rows.push((label, steps.clone().map(|step| number(terms[(step, at)])).collect()));
    }
    let times = sequence.times.as_ref().and_then(|times| times.numbers());
    if let Some(times) = times.filter(|_| model.transitions.rates().is_some()) {
        rows.push(("Δt".into(), of_moves(&|before| times[before + 1] - times[before])));
    }
    if let Some(scores) = &sequence.transition_scores {
        for at in 0..scores.width() {
            let label =
                format!("score {} → {}", states[at / states.len()], states[at % states.len()]);
            rows.push((label, of_moves(&|before| scores[(before, at)])));
        }
    }
    Grid { corner: "step".into(), titles: step_titles(sequence, steps), rows }
}

/// How an entry of `table` at one step follows from its base value.
fn rule(model: &Model, sequence: &Sequence, table: Table) -> Option<String> {
    let parameter = model.parameter(table)?;
    let has_effects = model.effects.act_on(table);
    let has_scores = table == Table::Transitions && sequence.transition_scores.is_some();
    let parts =
        [has_effects.then_some("Σ effect × (term − centre)"), has_scores.then_some("score")];
    let sum = Vec::from_iter(parts.into_iter().flatten()).join(" + ");
    let value = match parameter.definition.constraint.link() {
        _ if parameter.is_simplex() && model.normalized => {
            format!("base × exp({sum}), scaled so that each distribution sums to 1")
        }
        Link::Identity if !parameter.is_simplex() => format!("base + {sum}"),
        Link::Logit if !parameter.is_simplex() => format!("logistic(logit(base) + {sum})"),
        _ => format!("base × exp({sum})"),
    };
    let missing = match table.section() {
        _ if !has_effects => "",
        Section::Emissions => " Where one of its terms is missing, the observation is ignored.",
        _ => " A missing term has no effect.",
    };
    let place = match table {
        Table::Start => "At step 1",
        _ if table == model.transitions.table() => "Into each step",
        _ => "At each step",
    };
    Some(format!("{place}, an entry of {} is {value}.{missing}", model.key(table)))
}
