//! `trellis`: one table of the recursions, over some steps.

mod source;

use std::io::{self, IsTerminal, Write};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use self::source::{Source, Values};
use crate::cli::flags::{Inputs, STEPS, TABLES_OR_OTHER, choice, count, one_of};
use crate::cli::report::{self, Json, Listing, Report, Seen};
use crate::cli::{Failure, Result};
use crate::engine::spans::{CheckpointCache, Span};
use crate::explain::{Numbers, Quantity};
use crate::files::output::{Column, Format, Label, write_npy_header};
use crate::math::Matrix;
use crate::model::{Sequence, counted};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui trellis boxes --show alpha
  hmm-tui trellis nile --show gamma --from 25 --to 32 --format markdown
  hmm-tui trellis gc genome.fa.gz --show gamma --format npy > gamma.npy")]
pub struct Trellis {
    #[command(flatten)]
    view: View,
    /// The first step to print
    #[arg(long, value_name = "T", default_value = "1", value_parser = count(1, STEPS))]
    from: usize,
    /// The last step to print [default: the last]
    #[arg(long, value_name = "T", value_parser = count(1, STEPS))]
    to: Option<usize>,
    /// How to write the result. Tables show six digits; the others carry them all
    #[arg(long, default_value = "table")]
    #[arg(value_parser = one_of(TABLES_OR_OTHER, |format| format.map_or("npy", Format::name)))]
    format: TextFormat,
    #[command(flatten)]
    inputs: Inputs,
}

/// Up to this many numbers, γ is held whole, which takes half the passes of streaming it.
const AT_ONCE: usize = 1 << 24;

/// A format of text, or else `.npy`.
type TextFormat = Option<Format>;

#[derive(clap::Args, Clone, Copy)]
pub struct View {
    /// Which table; forward, backward, posterior and viterbi name them too
    #[arg(long, value_name = "TABLE", default_value = "alpha", value_parser = quantities())]
    pub show: Quantity,
    /// Numbers as they are, scaled so that each step sums to 1, or as natural logarithms
    #[arg(long, default_value = "plain", value_parser = choice!(Numbers))]
    pub numbers: Numbers,
}

/// Parses a table by its letter's name, or by that of the algorithm that fills it.
fn quantities() -> impl TypedValueParser<Value = Quantity> {
    let value = |&quantity: &Quantity| {
        PossibleValue::new(quantity.name()).alias(match quantity {
            Quantity::Alpha => "forward",
            Quantity::Beta => "backward",
            Quantity::Gamma => "posterior",
            Quantity::Delta => "viterbi",
            Quantity::Filter | Quantity::Xi => quantity.letter(),
        })
    };
    PossibleValuesParser::new(Quantity::ALL.iter().map(value)).try_map(move |typed| {
        Quantity::ALL
            .iter()
            .copied()
            .find(|it| value(it).matches(&typed, false))
            .ok_or("no such table")
    })
}

impl View {
    fn is_plain_gamma(self) -> bool {
        self.show == Quantity::Gamma && self.numbers != Numbers::Log
    }
}

fn write_rows(out: &mut dyn Write, tables: &[Matrix]) -> Result<()> {
    Ok(tables.iter().try_for_each(|table| out.write_all(bytemuck::cast_slice(table.flat())))?)
}

impl Trellis {
    pub fn run(self) -> Result<()> {
        let (view, steps) = (self.view, self.from - 1..self.to.unwrap_or(STEPS));
        if steps.is_empty() {
            return Err(Failure::usage("--from is past --to"));
        }
        if self.format.is_none() && !view.show.is_share() && view.numbers == Numbers::Plain {
            let problem = format!("plain {} would underflow in an array", view.show.name());
            return Err(Failure::usage(problem + "; add --numbers log, or --numbers scaled"));
        } else if self.format.is_none() && io::stdout().is_terminal() {
            return Err(Failure::usage("an array is not text; send it to a file, as in > out.npy"));
        }
        let job = self.inputs.load()?;
        let longest = job.data.iter().map(Sequence::len).max().unwrap_or(0);
        if self.from > longest {
            let steps = counted(longest, "step");
            return Err(Failure::input(format!("--from {} is past the data's {steps}", self.from)));
        }
        let numbers = job.steps() * job.model().states.len();
        let is_whole = self.from == 1 && steps.end >= longest;
        if self.format.is_none() && view.is_plain_gamma() && is_whole && numbers <= AT_ONCE {
            let tables = job.run("smoothing", 2, |engine| engine.posteriors(&job.data))?;
            return report::print(|out| {
                write_npy_header(out, &[job.steps(), job.model().states.len()])?;
                write_rows(out, &tables)
            });
        }
        if view.show.is_share() {
            job.possible_scores()?;
        }
        let checkpoint_cache =
            job.run("analysing", 4, |engine| CheckpointCache::new(engine, &job.data))?;
        let source = Source { job: &job, checkpoint_cache, view, steps };
        match self.format {
            None => report::print(|out| source.array(out)),
            Some(Format::Json) => Report::print(Format::Json, |report| source.json(report)),
            Some(format) => Report::print(format, |report| source.table(report)),
        }
    }
}

impl Source<'_> {
    /// One array, in which the sequences follow one another.
    fn array(&self, out: &mut dyn Write) -> Result<()> {
        let (data, states) = (&self.job.data, self.job.model().states.len());
        let steps = data.iter().map(|sequence| self.wanted(sequence).len()).sum();
        write_npy_header(out, &[steps, states, states][..2 + usize::from(self.is_xi())])?;
        let make = |spans: Vec<Span>| spans.iter().map(|span| self.rounded(span)).collect();
        let take = |tables: Vec<Matrix>| write_rows(out, &tables);
        report::in_batches(data, |it| self.wanted(it), (1 << 19) / self.width(), make, take)
    }

    fn json(&self, report: &mut Report) -> Result<()> {
        let (states, mut top) = (&self.job.model().states, Json::default());
        top.key("states").value(&states[..]);
        let listing = Listing {
            top,
            data: &self.job.data,
            wanted: &|sequence| self.wanted(sequence),
            head: &|_, _| {},
            key: "values",
            width: self.weight(),
        };
        let write_row = |json: &mut Json, row: Values| {
            json.open('[');
            for value in row.iter() {
                match self.view.numbers {
                    Numbers::Log => json.number(value.ln()),
                    _ => json.wide(value),
                };
            }
            json.close(']');
        };
        report.listing(listing, |span, json| {
            self.each_step(span, |_, values| {
                if self.is_xi() {
                    json.open('[');
                    (0..states.len())
                        .for_each(|from| write_row(json, values.row(from, states.len())));
                    json.close(']');
                } else {
                    write_row(json, values);
                }
            })
        })
    }

    fn table(&self, report: &mut Report) -> Result<()> {
        let (model, format) = (self.job.model(), report.format);
        let (seen, names) =
            (Seen::new(format, model, &self.job.columns), Label::each(format, &model.states));
        let columns = (seen.columns().chain(self.is_xi().then(|| Column::text("from")))).chain(
            model.states.iter().map(|name| match self.is_xi() {
                true => Column::number(format!("to {name}")),
                false => Column::number(name),
            }),
        );
        let wanted = |sequence: &Sequence| self.wanted(sequence);
        report.steps(&self.job.data, wanted, columns, self.weight(), |span, rows| {
            self.each_step(span, |step, values| {
                for (at, from) in names.iter().enumerate().take(self.width() / names.len()) {
                    let row = seen.write(rows.at(step), &span.sequence.values, step);
                    if self.is_xi() {
                        row.label(from);
                    }
                    match (self.view.numbers, values.row(at, names.len())) {
                        (Numbers::Log, values) => {
                            values.iter().fold(row, |row, it| row.nats(it.ln()))
                        }
                        (_, Values::Plain(values)) => row.numbers(values),
                        (_, Values::Wide(values)) => {
                            values.iter().fold(row, |row, &it| row.wide(it))
                        }
                    }
                    .end();
                }
            })
        })
    }
}
