//! `explain`: the arithmetic of one cell, or of one entry's Baum-Welch update.

use serde::Serialize;

use super::trellis::View;
use crate::cli::failure::note_exponents;
use crate::cli::flags::{FormatFlag, Inputs, MAX_STEPS, count};
use crate::cli::job::Job;
use crate::cli::report::Report;
use crate::cli::{Failure, Result};
use crate::engine::Checkpoints;
use crate::explain::{Cell, Expectation, Explainer, Explanation, Numbers, Quantity};
use crate::files;
use crate::files::output::Format;
use crate::files::output::json::WideNumber;
use crate::math::{Wide, significant};
use crate::model::{Entry, Model, Names, Section, Table, counted, quoted};
use crate::worksheet::tables::terms_grid;

/// The most terms listed in formats for people. JSON and CSV have them all.
const MAX_TERMS: usize = 40;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui explain boxes --show alpha --at 2 --state box1
  hmm-tui explain boxes --show xi --at 1 --state box1 --next box3 --format latex
  hmm-tui explain boxes --update a --state box1 --next box3
  hmm-tui explain weather --update b --state Rainy --symbol shop")]
pub struct Explain {
    #[command(flatten)]
    view: View,
    /// The step
    #[arg(long, value_name = "T", default_value = "1", value_parser = count(1, MAX_STEPS))]
    at: usize,
    /// The state [default: the one with the largest value]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    state: Option<String>,
    /// Explain one Baum-Welch update of an entry of this table: pi, a, b, or a table of the model
    /// file, such as means
    #[arg(long, value_name = "TABLE", conflicts_with_all = ["show", "numbers", "at", "sequence"])]
    update: Option<String>,
    /// For xi, the state at the next step. With --update, the entry's column: a state, a symbol, or
    /// a heading of the Model pane [default: the one with the largest value]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, visible_aliases = ["symbol", "of"])]
    next: Option<String>,
    /// Which sequence, if the data holds several
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(1, MAX_STEPS))]
    sequence: usize,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    inputs: Inputs,
}

/// The index of `name` in `names`, if a name was given. An error calls the missing name a `noun`.
fn find(names: &Names, noun: &str, name: Option<String>) -> Result<Option<usize>> {
    let missing = |name: &str| {
        let error = files::Error::new(format!("the model has no {noun} {}", quoted(name)));
        let mut some: Vec<_> = names.iter().take(8).map(|name| quoted(name)).collect();
        some.extend((names.len() > some.len()).then(|| "…".into()));
        error.mend(format!("it has {}", some.join(", "))).suggest(names.nearest(name)).into()
    };
    name.map(|name| names.position(&name).ok_or_else(|| missing(&name))).transpose()
}

/// The `chosen` index alone, or else all indices below `count`.
fn chosen_or_all(chosen: Option<usize>, count: usize) -> std::ops::Range<usize> {
    chosen.map_or(0..count, |at| at..at + 1)
}

/// The table with this textbook letter, or this key in the model file.
fn find_table(model: &Model, typed: &str) -> Result<Table> {
    let tables = model.tables();
    let is_named = |table: &Table| match typed.to_lowercase().as_str() {
        "pi" | "π" => *table == Table::Start,
        "a" => *table == Table::Transitions,
        "b" | "emissions" => table.section() == Section::Emissions,
        name => table.key() == name || model.table_names(*table).iter().any(|it| it == name),
    };
    let names = Names::new(tables.iter().map(|&table| model.key(table)));
    let at = match tables.iter().position(is_named) {
        Some(at) => Some(at),
        None => find(&names, "table", Some(typed.into()))?,
    };
    Ok(tables[at.unwrap_or(0)])
}

/// The entry of `table` at `state` and `column`. Where either is not given, the largest is taken.
fn find_entry(
    model: &Model,
    table: Table,
    state: Option<String>,
    column: Option<String>,
) -> Result<Entry> {
    let width = model.width(table);
    let headings = Names::new((0..width).map(|at| model.column_label(table, at)));
    let noun = match table {
        Table::Transitions => "state",
        _ if model.emission_matrix() == Some(table) => "symbol",
        _ if column.is_some() && headings[0].is_empty() => {
            return Err(Failure::usage(format!(
                "`{}` has one number for each state: give only --state",
                model.key(table)
            )));
        }
        _ => "column",
    };
    let rows = chosen_or_all(find(&model.states, "state", state)?, model.states.len());
    let columns = chosen_or_all(find(&headings, noun, column)?, width);
    let entries = rows.flat_map(|state| columns.clone().map(move |at| table.at(state, at)));
    let larger = |best, it| if model.get(it) > model.get(best) { it } else { best };
    Ok(entries.reduce(larger).unwrap_or(table.at(0, 0)))
}

/// How one update on all the job's data re-estimates `entry`.
fn update(job: &Job, entry: Entry) -> Result<Explanation> {
    let model = job.model();
    if !model.normalized {
        return Err(Failure::input("a model with `normalized = false` has no Baum-Welch update"));
    }
    let expectation = job.run("counting", 2, |engine| Expectation::new(engine, &job.data))?;
    let mut explanation = expectation.entry(entry, &job.frozen).ok_or_else(|| {
        Failure::input(format!(
            "the update of {} is not a ratio of expected counts. {} \
             `train --iterations 1` gives its value",
            model.entry_label(entry),
            expectation.without_ratio(entry, &job.frozen)
        ))
    })?;
    explanation.subject = format!("new {}", explanation.subject);
    explanation.meaning =
        format!("It was {}. {}", significant(model.get(entry), 6), explanation.meaning);
    Ok(explanation)
}

impl Explain {
    pub fn run(mut self) -> Result<()> {
        let format = self.format.format;
        let explanation = match self.update.take() {
            Some(table) => {
                let mut job = self.inputs.load()?;
                job.keep_possible()?;
                let table = find_table(job.model(), &table)?;
                update(&job, find_entry(job.model(), table, self.state, self.next)?)?
            }
            None => self.cell()?,
        };
        if !format.is_for_people()
            && explanation.numbers != Numbers::Log
            && !explanation.value.fits()
        {
            note_exponents();
        }
        Report::print(format, |report| match format {
            Format::Json => json(report, &explanation),
            _ => table(report, explanation),
        })
    }

    fn cell(self) -> Result<Explanation> {
        let (View { show: quantity, numbers }, step) = (self.view, self.at - 1);
        if self.next.is_some() && quantity != Quantity::Xi {
            return Err(Failure::usage("--next goes with --show xi or --update"));
        }
        let job = self.inputs.load()?;
        let index = job.index_of(self.sequence - 1)?;
        let (sequence, states) = (&job.data[index], &job.model().states);
        let (from, to) = (find(states, "state", self.state)?, find(states, "state", self.next)?);
        if self.at > sequence.len() {
            let steps = counted(sequence.len(), "step");
            return Err(Failure::input(format!("--at {} is past the sequence's {steps}", self.at)));
        } else if self.at == sequence.len() && quantity == Quantity::Xi {
            return Err(Failure::input(
                "xi needs a next step, so it is not defined at the last step",
            ));
        }
        let trellis = job.run("analysing", 4, |engine| {
            let checkpoints = Checkpoints::new(engine, sequence)?;
            if quantity.is_share() {
                checkpoints.score().possible(index)?;
            }
            checkpoints.trellis(engine, sequence, step..step + 1)
        })?;
        let targets = chosen_or_all(to, if quantity == Quantity::Xi { states.len() } else { 1 });
        let cells = chosen_or_all(from, states.len())
            .flat_map(|state| targets.clone().map(move |to| Cell { quantity, step, state, to }));
        let larger = |best: Cell, it: Cell| {
            if it.value(&trellis) > best.value(&trellis) { it } else { best }
        };
        let cell = cells.reduce(larger).unwrap_or(quantity.at(step, 0));
        let explainer = Explainer { trellis: &trellis, sequence, numbers };
        let mut explanation = explainer.cell(cell);
        explanation.notes.extend(
            explainer.impossibility(step).filter(|cause| !explanation.notes.contains(cause)),
        );
        if let Some(times) = &sequence.times {
            explanation.notes.push(format!("Step {} is {}.", self.at, times.get(step)));
        }
        Ok(explanation)
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Plain(f64),
    Wide(WideNumber),
}

#[derive(Serialize)]
struct TermJson<'a> {
    label: &'a str,
    factors: Vec<Number>,
    value: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    divisor: Option<Number>,
    chosen: bool,
}

#[derive(Serialize)]
struct FactorJson<'a> {
    label: &'a str,
    value: Number,
}

#[derive(Serialize)]
struct ExplanationJson<'a, H> {
    subject: &'a str,
    value: Number,
    formula: String,
    headings: H,
    terms: Vec<TermJson<'a>>,
    total: Number,
    times: Vec<FactorJson<'a>>,
    over: Vec<FactorJson<'a>>,
    meaning: &'a str,
    notes: &'a [String],
}

fn json(report: &mut Report, explanation: &Explanation) -> Result<()> {
    let number = |value: Wide, is_negative: bool| match explanation.numbers {
        Numbers::Log => Number::Plain(value.ln()),
        _ if is_negative => Number::Plain(-value.to_f64()),
        _ => Number::Wide(WideNumber(value)),
    };
    let terms = explanation.terms.iter().map(|term| TermJson {
        label: &term.label,
        factors: (term.factors.iter().enumerate())
            .map(|(at, factor)| number(factor.value, term.is_negative && at == 0))
            .collect(),
        value: number(term.value, term.is_negative),
        divisor: term.divisor.map(|divisor| number(divisor, false)),
        chosen: term.is_chosen,
    });
    let [times, over] = [&explanation.times[..], explanation.over.as_slice()].map(|factors| {
        let each = factors.iter();
        each.map(|it| FactorJson { label: &it.label, value: number(it.factor.value, false) })
            .collect()
    });
    let total = explanation.combined(&explanation.terms);
    report.json(&ExplanationJson {
        subject: &explanation.subject,
        value: number(explanation.value, explanation.is_negative),
        formula: explanation.formula(),
        headings: &explanation.headings,
        terms: terms.collect(),
        total: number(total.value, total.is_negative),
        times,
        over,
        meaning: &explanation.meaning,
        notes: &explanation.notes,
    })
}

fn table(report: &mut Report, mut explanation: Explanation) -> Result<()> {
    if report.format.is_for_people() {
        explanation.fold(MAX_TERMS);
    }
    report.sentence(explanation.formula())?;
    if !explanation.terms.is_empty() || !report.format.is_for_people() {
        let format = report.format;
        terms_grid(&explanation).write(report.block()?, format)?;
    }
    report.result_sentence(&format!(
        "{} = {}",
        explanation.written(&explanation.subject),
        explanation.conclusion(6)
    ))?;
    Ok([&explanation.meaning]
        .into_iter()
        .chain(&explanation.notes)
        .try_for_each(|sentence| report.sentence(sentence))?)
}
