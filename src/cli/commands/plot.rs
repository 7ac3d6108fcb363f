//! `plot`: one figure, as SVG or PNG.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::summary::UncertaintyFlags;
use crate::cli::failure::note;
use crate::cli::flags::{Inputs, MAX_STEPS, choice, count};
use crate::cli::future::Futures;
use crate::cli::input::check_output;
use crate::cli::job::Job;
use crate::cli::progress::Progress;
use crate::cli::{Failure, Result, output};
use crate::figures::{FigureError, FigureKind, Figures, Options};
use crate::files::data::{self, Source};
use crate::model::{Model, Sequence, Transform};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui plot nile -o nile.svg
  hmm-tui plot gc genome.fa.gz --from 20000 --to 40000 -o gc.png
  hmm-tui plot model.toml prices.csv --show forecast --steps 20 -o fan.svg")]
pub struct Plot {
    /// Which figure
    #[arg(long, value_name = "FIGURE", default_value = "series", value_parser = choice!(FigureKind))]
    show: FigureKind,
    /// The file to write, ending in .svg or .png [default: SVG on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    figure: FigureFlags,
    #[command(flatten, next_help_heading = "Confidence bands of effects")]
    uncertainty: UncertaintyFlags,
    #[command(flatten)]
    inputs: Inputs,
}

// The flags that choose what a figure shows.
#[derive(clap::Args)]
#[command(next_help_heading = "What to draw")]
pub struct FigureFlags {
    /// One sequence, counted from 1 [default: all for the series, else the first]
    #[arg(long, value_name = "K", value_parser = count(1, MAX_STEPS))]
    sequence: Option<usize>,
    /// The first step of the series or the trellis
    #[arg(long, value_name = "T", value_parser = count(1, MAX_STEPS))]
    from: Option<usize>,
    /// The last step of the series or the trellis
    #[arg(long, value_name = "T", value_parser = count(1, MAX_STEPS))]
    to: Option<usize>,
    /// Another column to draw in the series; repeat it for several. Columns before --transform, and
    /// a track's map, are always drawn
    #[arg(long = "with", value_name = "COLUMN")]
    extra: Vec<String>,
    /// How many steps to forecast [default: up to 30, or the rows of --future]
    #[arg(long, value_name = "K", value_parser = count(1, 1000))]
    steps: Option<usize>,
    /// A table of the covariates and times of future steps
    #[arg(long, value_name = "FILE")]
    future: Option<PathBuf>,
}

impl From<FigureError> for Failure {
    fn from(error: FigureError) -> Self {
        match error {
            FigureError::Engine(error) => error.into(),
            FigureError::Undefined(why) => why.into(),
            other => Self::input(other.to_string()),
        }
    }
}

impl FigureFlags {
    /// Reads the data with the extra columns that figures show, and checks that `output` is not an
    /// input.
    pub fn load(&self, inputs: Inputs, output: Option<&Path>) -> Result<(Job, Options)> {
        if self.from.zip(self.to).is_some_and(|(from, to)| from > to) {
            return Err(Failure::usage("--from is past --to"));
        }
        let files = self.future.iter().chain([&inputs.model]).cloned().map(Source::File);
        let files = Vec::from_iter(files);
        let mut futures = Futures::default();
        let mut job = inputs.load_optional_data(|model: &Model, feed| {
            output
                .map_or(Ok(()), |path| check_output(path, &[&feed.sources[..], &files].concat()))?;
            futures = Futures::read(self.future.as_deref(), model, &feed.options)?;
            let options = &mut feed.options;
            options.terms.extend(self.extra.iter().cloned());
            options.originals = true;
            Futures::request_inputs(model, options)
        })?;
        if !job.data.is_empty() {
            job.keep_possible()?;
        }
        let sequence = self.sequence.map(|number| job.index_of(number - 1)).transpose()?;
        let is_cut = self.from.is_some() || self.to.is_some();
        let steps = is_cut.then(|| self.from.unwrap_or(1) - 1..self.to.unwrap_or(usize::MAX));
        let mut options = Options { sequence, steps, ahead: self.steps, ..Options::default() };
        if let Some(first) = job.data.get(sequence.unwrap_or(0)) {
            let usual = self.future.is_none().then(|| Options::usual_ahead(first));
            let horizon = futures.after(job.model(), first, self.steps.or(usual))?;
            (options.ahead, options.future) = (Some(horizon.steps), horizon.future);
        }
        Ok((job, options))
    }

    pub fn figures<'a>(&self, job: &'a Job) -> Figures<'a> {
        let mut figures = Figures::new(&job.engine, &job.data, &job.columns);
        let is_read = |name: &String| {
            job.data
                .iter()
                .all(|it| it.covariates.as_ref().is_some_and(|it| it.position(name).is_some()))
        };
        let is_transformed = job.reading.transform.is_some_and(|it| it != Transform::None);
        let originals = job
            .reading
            .columns
            .iter()
            .filter(|_| is_transformed)
            .map(|name| (name.clone(), data::original_name(name)));
        let extra = self.extra.iter().map(|name| (name.clone(), name.clone()));
        figures.extra_series =
            originals.filter(|(_, name)| is_read(name)).take(3).chain(extra).collect();
        figures.track = job
            .reading
            .track
            .clone()
            .try_into()
            .ok()
            .filter(|names: &[String; 2]| names.iter().all(is_read));
        figures.time_title = job.reading.time.clone();
        figures.frozen = job.frozen.clone();
        figures
    }
}

impl Plot {
    pub fn run(self) -> Result<()> {
        let extension = self
            .output
            .as_deref()
            .map(|path| path.extension().unwrap_or_default().to_ascii_lowercase());
        let is_png = match extension {
            Some(extension) if extension == "png" => true,
            Some(extension) if extension != "svg" => {
                return Err(Failure::usage("-o must end in .svg or .png"));
            }
            None if io::stdout().is_terminal() => {
                return Err(Failure::usage("name the figure's file, as in -o figure.svg"));
            }
            _ => false,
        };
        let (job, options) = self.figure.load(self.inputs, self.output.as_deref())?;
        let mut figures = self.figure.figures(&job);
        if self.show == FigureKind::Effects
            && !job.model().effects.is_empty()
            && !job.data.is_empty()
        {
            let summary = self.uncertainty.try_summary(&job)?;
            figures.summary =
                summary.inspect_err(|why| note([format!("the curves have no bands: {why}")])).ok();
        }
        let steps = job.data.get(options.sequence.unwrap_or(0)).map_or(0, Sequence::len);
        let shown = Options::TRELLIS_STEPS;
        if self.show == FigureKind::Trellis && options.steps.is_none() && steps > shown {
            note([format!(
                "the trellis shows the first {shown} of {steps} steps; \
                 --from and --to choose others"
            )]);
        }
        let progress = Progress::start("drawing");
        let figure = figures.draw(self.show, &options)?;
        let bytes = if is_png { figure.png()? } else { figure.svg()?.into_bytes() };
        drop(progress);
        output::write_to(self.output.as_deref(), |out| out.write_all(&bytes))
    }
}
