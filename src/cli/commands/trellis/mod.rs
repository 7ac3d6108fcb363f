//! `trellis`: one table of the recursions, over some steps.

mod backpointers;
mod numbers;

use std::io::{self, IsTerminal};
use std::ops::Range;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use self::numbers::NumberTable;
use crate::cli::flags::{Inputs, MAX_STEPS, TABLES_OR_OTHER, choice, count, one_of};
use crate::cli::job::Job;
use crate::cli::report::{self, Report};
use crate::cli::{Failure, Result};
use crate::engine::EngineError;
use crate::engine::spans::{CheckpointCache, Span};
use crate::explain::{Numbers, Quantity};
use crate::files::output::{Format, write_npy_header};
use crate::model::{Sequence, counted};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui trellis boxes --show alpha
  hmm-tui trellis nile --show gamma --from 25 --to 32 --format markdown
  hmm-tui trellis gc genome.fa.gz --show gamma --format npy > gamma.npy")]
pub struct Trellis {
    /// Which table; forward, backward, posterior, viterbi and backpointers are aliases
    #[arg(long, value_name = "TABLE", default_value = "alpha", value_parser = tables())]
    show: TableChoice,
    /// Write the numbers unscaled, scaled so that each step sums to 1, or as natural logarithms
    #[arg(long, default_value = "plain", value_parser = choice!(Numbers))]
    numbers: Numbers,
    /// The first step to print
    #[arg(long, value_name = "T", default_value = "1", value_parser = count(1, MAX_STEPS))]
    from: usize,
    /// The last step to print [default: the last]
    #[arg(long, value_name = "T", value_parser = count(1, MAX_STEPS))]
    to: Option<usize>,
    /// The output format. Tables show six digits; the others have full precision
    #[arg(long, default_value = "table")]
    #[arg(value_parser = one_of(TABLES_OR_OTHER, |format| format.map_or("npy", Format::name)))]
    format: TextFormat,
    #[command(flatten)]
    inputs: Inputs,
}

/// Up to this many numbers, all of γ is held in memory, which takes half the passes of streaming
/// it.
const MAX_GAMMA_IN_MEMORY: usize = 1 << 24;

/// A text format, or `None` for `.npy`.
type TextFormat = Option<Format>;

#[derive(Clone, Copy, PartialEq)]
enum TableChoice {
    Numbers(Quantity),
    Backpointers,
}

// A table of numbers, and how to write them.
#[derive(clap::Args, Clone, Copy)]
pub struct View {
    /// Which table; forward, backward, posterior and viterbi are aliases
    #[arg(long, value_name = "TABLE", default_value = "alpha", value_parser = quantities())]
    pub show: Quantity,
    /// Write the numbers unscaled, scaled so that each step sums to 1, or as natural logarithms
    #[arg(long, default_value = "plain", value_parser = choice!(Numbers))]
    pub numbers: Numbers,
}

/// The name of a table's letter, with the algorithm that computes it as an alias.
fn possible_value(quantity: Quantity) -> PossibleValue {
    PossibleValue::new(quantity.name()).alias(match quantity {
        Quantity::Alpha => "forward",
        Quantity::Beta => "backward",
        Quantity::Gamma => "posterior",
        Quantity::Delta => "viterbi",
        Quantity::Filter | Quantity::Xi => quantity.letter(),
    })
}

fn find_quantity(typed: &str) -> Option<Quantity> {
    Quantity::ALL.iter().copied().find(|&quantity| possible_value(quantity).matches(typed, false))
}

fn quantities() -> impl TypedValueParser<Value = Quantity> {
    PossibleValuesParser::new(Quantity::ALL.iter().copied().map(possible_value))
        .try_map(|typed| find_quantity(&typed).ok_or("no such table"))
}

fn tables() -> impl TypedValueParser<Value = TableChoice> {
    let psi = PossibleValue::new("psi").aliases(["ψ", "backpointers"]);
    PossibleValuesParser::new(Quantity::ALL.iter().copied().map(possible_value).chain([psi]))
        .map(|typed| find_quantity(&typed).map_or(TableChoice::Backpointers, TableChoice::Numbers))
}

impl View {
    fn is_plain_gamma(self) -> bool {
        self.show == Quantity::Gamma && self.numbers != Numbers::Log
    }
}

/// The steps to print of each sequence.
struct StepSelection<'a> {
    job: &'a Job,
    cache: CheckpointCache,
    range: Range<usize>,
    /// Whether the last step is left out, as it is for ξ, which needs a next step.
    omits_last: bool,
}

impl<'a> StepSelection<'a> {
    fn wanted(&self, sequence: &Sequence) -> Range<usize> {
        let end = self.range.end.min(sequence.len() - usize::from(self.omits_last));
        self.range.start.min(end)..end
    }

    fn span(&self, index: usize, steps: Range<usize>) -> Span<'a> {
        let sequence = &self.job.data[index];
        Span { index, sequence, steps, wanted: self.wanted(sequence) }
    }
}

#[derive(Serialize)]
struct TableJson<T, V> {
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<T>,
    values: V,
}

impl Trellis {
    fn check(&self) -> Result<()> {
        let problem = match self.show {
            _ if self.to.is_some_and(|to| to < self.from) => "--from is past --to".into(),
            TableChoice::Backpointers if self.numbers != Numbers::Plain => {
                "psi holds states, so --numbers does not apply".into()
            }
            _ if self.format.is_some() => return Ok(()),
            TableChoice::Numbers(table) if !table.is_share() && self.numbers == Numbers::Plain => {
                format!(
                    "plain {table} would underflow in an array; \
                     add --numbers log, or --numbers scaled"
                )
            }
            _ if io::stdout().is_terminal() => {
                "an array is not text; send it to a file, as in > out.npy".into()
            }
            _ => return Ok(()),
        };
        Err(Failure::Usage(problem))
    }

    pub fn run(self) -> Result<()> {
        self.check()?;
        let (mut job, range) = (self.inputs.load()?, self.from - 1..self.to.unwrap_or(MAX_STEPS));
        let longest = job.data.iter().map(Sequence::len).max().unwrap_or(0);
        if self.from > longest {
            let steps = counted(longest, "step");
            return Err(Failure::input(format!("--from {} is past the data's {steps}", self.from)));
        }
        let view = match self.show {
            TableChoice::Numbers(show) => Some(View { show, numbers: self.numbers }),
            TableChoice::Backpointers => None,
        };
        let is_whole = range.start == 0 && range.end >= longest;
        if self.format.is_none()
            && view.is_some_and(View::is_plain_gamma)
            && is_whole
            && write_gamma(&job)?
        {
            return Ok(());
        }
        if view.is_some_and(|view| view.show.is_share()) {
            job.keep_possible()?;
        }
        let cache = job.run("analysing", 4, |engine| CheckpointCache::new(engine, &job.data))?;
        let steps = StepSelection {
            job: &job,
            cache,
            range,
            omits_last: self.show == TableChoice::Numbers(Quantity::Xi),
        };
        match (view.map(|view| NumberTable::new(&steps, view)), self.format) {
            (Some(table), Some(format)) => Report::print(format, |report| table.write(report)),
            (Some(table), None) => report::print(|out| table.array(out)),
            (None, Some(format)) => {
                Report::print(format, |report| backpointers::write(&steps, report))
            }
            (None, None) => report::print(|out| backpointers::array(&steps, out)),
        }
    }
}

/// Writes all of γ as an array, and returns `true`, if it fits in memory and every sequence is
/// possible.
fn write_gamma(job: &Job) -> Result<bool> {
    let shape = [job.steps(), job.model().states.len()];
    if shape[0] * shape[1] > MAX_GAMMA_IN_MEMORY {
        return Ok(false);
    }
    let tables = job.run("smoothing", 2, |engine| match engine.posteriors(&job.data) {
        Err(EngineError::Impossible { .. }) => Ok(None),
        other => other.map(Some),
    })?;
    let Some(tables) = tables else { return Ok(false) };
    report::print(|out| {
        write_npy_header(out, &shape)?;
        Ok(tables.iter().try_for_each(|table| out.write_all(bytemuck::cast_slice(table.flat())))?)
    })?;
    Ok(true)
}
