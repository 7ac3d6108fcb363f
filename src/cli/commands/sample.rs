//! `sample`: sequences drawn from a model.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::cli::failure::note;
use crate::cli::flags::{MAX_STEPS, TABLES_OR_OTHER, count, one_of};
use crate::cli::future::Futures;
use crate::cli::input::{check_output, open_model};
use crate::cli::progress::Progress;
use crate::cli::{Result, output};
use crate::engine::{Sampler, Undefined};
use crate::files::data::{Options, Source};
use crate::files::output::{DataFile, DataSource, Format, IndexColumns, Layout, PIECE_CELLS};
use crate::model::Sequence;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui sample casino --length 300 --seed 7 -o rolls.txt
  hmm-tui sample weather --length 5 --count 2 --format table")]
pub struct Sample {
    /// A model file (.toml or .json), or a built-in model's name
    model: PathBuf,
    /// The number of steps in each sequence. A model with `end` may stop sooner [default: 100, or
    /// the rows of --future]
    #[arg(long, value_name = "T", value_parser = count(1, MAX_STEPS))]
    length: Option<usize>,
    /// How many sequences
    #[arg(long, value_name = "K", default_value = "1", value_parser = count(1, 1_000_000_000))]
    count: usize,
    /// The random seed
    #[arg(long, value_name = "S", default_value = "0")]
    seed: u64,
    /// A table of the steps' covariates and times, for a model that depends on them
    #[arg(long, value_name = "FILE")]
    future: Option<PathBuf>,
    /// Write to this file, in the format of its extension: .txt, .fa, .csv, .tsv, .json or .npy,
    /// optionally with .gz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output format. Text has only the observations; the others add the true states [default:
    /// by the extension of -o, or text, or CSV if the model needs named columns]
    #[arg(long, value_parser = one_of(TABLES_OR_OTHER, |format| format.map_or("text", Format::name)))]
    format: Option<::std::option::Option<Format>>,
}

impl Sample {
    pub fn run(self) -> Result<()> {
        let model = open_model(&self.model)?.model;
        let futures = Futures::read(self.future.as_deref(), &model, &Options::default())?;
        let (future, length) = futures.for_samples(self.length)?;
        let length = length.unwrap_or(100);
        note(model.has_exact_states().then_some(
            "a sample has the states at its observation times, not their times of entry, so \
             remove `exact` from any model that reads it",
        ));
        let titles = model.column_titles();
        let by_name = self.output.as_deref().map(DataFile::for_path).transpose()?;
        let mut file =
            by_name.unwrap_or(DataFile { layout: Layout::usual(&model), compressed: false });
        if let Some(format) = self.format {
            file.layout = format.map_or(Layout::Text, Layout::Formatted);
        }
        let samples = Samples {
            arguments: &self,
            length,
            timed: future.times.is_some() || model.depends_on_time(),
            covariates: future.inputs.names.to_vec(),
            sampler: Sampler::with_future(&model, future)?,
            error: OnceLock::new(),
            piece_steps: (PIECE_CELLS / model.emissions.columns().unwrap_or(1)).max(1),
            // A bar would be mixed with values that go to the terminal or to a pager.
            progress: self.output.is_some().then(|| Progress::start("sampling")),
        };
        samples.sampler.check(length)?;
        let write = |out: &mut dyn Write| {
            file.write(out, &model, &titles, &samples)?;
            samples.error.get().map_or(Ok(()), |why| Err(io::Error::other(why.to_string())))
        };
        if let Some(path) = &self.output {
            let inputs = self.future.iter().chain([&self.model]).cloned().map(Source::File);
            check_output(path, &Vec::from_iter(inputs))?;
        }
        output::write_to(self.output.as_deref(), write)
    }
}

/// The sequences, which are drawn as they are written.
struct Samples<'a> {
    arguments: &'a Sample,
    length: usize,
    timed: bool,
    covariates: Vec<String>,
    sampler: Sampler<'a>,
    /// Why a sequence could not be drawn to its end, such as the log of a negative draw.
    error: OnceLock<Undefined>,
    /// The steps in a piece.
    piece_steps: usize,
    progress: Option<Progress>,
}

impl DataSource for Samples<'_> {
    fn count(&self) -> usize {
        self.arguments.count
    }

    fn names(&self) -> impl Fn(usize) -> String + Sync {
        |index| format!("sample{}", index + 1)
    }

    fn pieces(&self, index: usize) -> impl Iterator<Item = Sequence> {
        let (length, mut walk) = (self.length, self.sampler.walk(self.arguments.seed, index));
        (0..length).step_by(self.piece_steps).map_while(move |before| {
            if let Some(progress) = &self.progress {
                let done = index as f64 + before as f64 / length as f64;
                progress.show(Some(done / self.arguments.count as f64), String::new);
            }
            let piece = walk.take(self.piece_steps.min(length - before));
            if let Some(why) = walk.error() {
                self.error.get_or_init(|| why.clone());
            }
            Some(piece).filter(|piece| !piece.is_empty())
        })
    }

    fn index_columns(&self, format: Format) -> IndexColumns {
        let named = format.names_sequences(self.arguments.count);
        IndexColumns { named, timed: self.timed, last: self.length }
    }

    fn covariates(&self) -> Vec<String> {
        self.covariates.clone()
    }

    fn is_labelled(&self) -> bool {
        true
    }
}
