//! `train`: improves a model by Baum-Welch, or fits one from data alone.

mod destination;
mod fit;
mod online;

use std::path::PathBuf;

use destination::{Destination, TrainingResult};
pub use fit::FitFlags;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use crate::cli::failure::note;
use crate::cli::flags::{DataFlags, FormatFlag, count};
use crate::cli::input::{looks_like_data, no_data, open_model};
use crate::cli::job::remove_impossible;
use crate::cli::progress::Progress;
use crate::cli::report::nats;
use crate::cli::{Failure, Result};
use crate::engine::{
    self, Engine, EngineError, TrainError, Trained, Trainer, Training, Watch, frozen_parts,
    restarts,
};
use crate::files;
use crate::files::data::Target;
use crate::model::{Model, Sequence};

const CONTROL: &str = "Controlling the training";

#[derive(clap::Args)]
#[command(override_usage = "hmm-tui train MODEL [DATA]... [OPTIONS]
       hmm-tui train DATA... --states N|A..B [OPTIONS]
       hmm-tui train DATA... --labels NAME|--tagged [OPTIONS]")]
#[command(after_help = "Ctrl-C stops the training, and still delivers the model so far.

Examples:
  hmm-tui train gc genome.fa.gz -o trained.toml
  hmm-tui train prices.csv --column Close --transform log-returns --states 2..4 -o regimes.toml
  hmm-tui train gps.csv --track x,y --column step:gamma --column angle:von-mises --states 2
  hmm-tui train load.csv --column kw --lags 2 --formula 'transitions ~ cycle(hour, 24)' --states 3
  hmm-tui train corpus.txt --tagged -o tagger.toml")]
pub struct Train {
    /// A model file or a built-in model's name, and then data files. With --states, all are data
    #[arg(value_name = "MODEL|DATA", required_unless_present = "obs")]
    paths: Vec<PathBuf>,
    /// Save the model here (.toml or .json), in place of printing it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    fit: FitFlags,
    #[command(flatten)]
    flags: DataFlags,
    /// The most updates to make [default: 1000]
    #[arg(long, value_name = "N", value_parser = count(0, Training::MOST_ITERATIONS))]
    #[arg(help_heading = CONTROL)]
    iterations: Option<usize>,
    /// Stop at an update that gains less than this; 0 never stops early [default: 1e-4]
    #[arg(long, value_name = "NATS", allow_negative_numbers = true)]
    #[arg(help_heading = CONTROL)]
    tolerance: Option<f64>,
    /// Train from this many starts, and keep the best. A model's own values are the first
    #[arg(long, value_name = "R", value_parser = count(1, Training::MOST_RESTARTS))]
    #[arg(help_heading = CONTROL)]
    restarts: Option<usize>,
    /// The seed of the restarts
    #[arg(long, value_name = "S", default_value = "0")]
    #[arg(help_heading = CONTROL)]
    seed: u64,
    /// Keep some numbers as they are: start, transitions[.FROM[.TO]], emissions[.STATE[.SYMBOL]]
    /// and so on; repeat it for several
    #[arg(long, value_name = "PART", conflicts_with = "states")]
    #[arg(help_heading = CONTROL)]
    freeze: Vec<String>,
    /// Add this to the expected count of each probability that is neither zero nor frozen
    /// [default: 0, except when counting a model from labels]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    #[arg(help_heading = CONTROL)]
    pseudocount: Option<f64>,
    /// Learn from one pass over a stream, in constant memory (online EM)
    #[arg(long, conflicts_with_all = ["states", "restarts", "iterations", "tolerance"])]
    #[arg(help_heading = CONTROL)]
    online: bool,
}

/// A watch that Ctrl-C or a request to terminate cancels. A second one ends the program at once.
fn interruptible() -> Watch {
    let watch = Watch::default();
    for &signal in TERM_SIGNALS {
        // If a handler cannot be installed, the signal just ends the program, so training goes
        // ahead.
        let _ = flag::register_conditional_shutdown(signal, 130, watch.flag());
        let _ = flag::register(signal, watch.flag());
    }
    watch
}

/// The callback that shows the progress of restarts.
fn show_progress(progress: &Progress) -> impl Fn(engine::Progress) + Sync {
    |engine::Progress { states, fraction, log_likelihood }| {
        let score =
            || log_likelihood.map(|ln| format!(", ln P = {}", nats(ln))).unwrap_or_default();
        progress.show(Some(fraction), || format!("{states} states{}", score()));
    }
}

impl Train {
    fn training(&self) -> Result<Training> {
        let usual = Training::default();
        let training = Training {
            iterations: self.iterations.unwrap_or(usual.iterations),
            tolerance: self.tolerance.unwrap_or(usual.tolerance),
            pseudocount: self.pseudocount.unwrap_or(usual.pseudocount),
            ..usual
        };
        training.check().map_err(|error| Failure::usage(error.problem))?;
        Ok(training)
    }

    pub fn run(mut self) -> Result<()> {
        let (mut training, flags) = (self.training()?, std::mem::take(&mut self.flags));
        let names_model = self.paths.first().is_some_and(|first| files::is_model(first));
        let from_data = self.fit.has_states() || (flags.has_labels() && !names_model);
        let model = (!from_data && !self.paths.is_empty()).then(|| self.paths.remove(0));
        let feed = flags.sources(std::mem::take(&mut self.paths))?;
        match &model {
            None if from_data && (self.online || !self.freeze.is_empty()) => {
                Err(Failure::usage("--freeze and --online need a model to start from"))
            }
            None if from_data => self.fit.refuse_model(names_model),
            Some(path) if names_model || !looks_like_data(path) => self.fit.refuse(),
            _ => Err(Failure::usage("name a model to start from, or fit one with --states N")),
        }?;
        let destination =
            Destination::check(self.output.take(), self.format.format, &feed.sources)?;
        let Some(path) = model else { return self.fit(feed, &training, &destination) };

        let file = open_model(&path)?;
        destination.check_format(&file)?;
        training.frozen.clone_from(&file.frozen);
        for part in &self.freeze {
            training.frozen.0.extend(frozen_parts(&file.model, part)?);
        }
        let mut reading = feed.options.reading.clone().or(&file.model.reading);
        let mut trained = match feed.sources.is_empty() {
            _ if self.online => online::train(&file.model, &feed, &training)?,
            true if file.observations.is_empty() => return Err(no_data(&path)),
            true => self.train_on_possible(&file.model, file.observations.clone(), &training)?,
            false => {
                let data = feed.read(Target::Model(&file.model))?;
                reading = data.reading.or(&reading);
                self.train_on_possible(&file.model, data.sequences, &training)?
            }
        };
        note(&trained.notes);
        trained.model.reading = reading;
        destination.deliver(&file, TrainingResult { trained: &trained, fit: None })
    }

    /// Trains on those sequences that are possible under `model`, with a note on any others.
    fn train_on_possible(
        &self,
        model: &Model,
        mut data: Vec<Sequence>,
        training: &Training,
    ) -> Result<Trained> {
        let mut trained = self.train(model, &data, training);
        if let Err(TrainError::Engine(EngineError::Impossible { .. })) = trained {
            let scores = Engine::new(model.clone()).score(&data);
            let scores = scores.map_err(|error| Failure::of_engine(error, &data))?;
            if !remove_impossible(&mut data, &scores)?.is_empty() {
                trained = self.train(model, &data, training);
            }
        }
        trained.map_err(|error| Failure::from_training(error, &data))
    }

    /// Trains from `model`, and from further starts if `--restarts` asks for them.
    fn train(
        &self,
        model: &Model,
        data: &[Sequence],
        training: &Training,
    ) -> std::result::Result<Trained, TrainError> {
        let (watch, progress) = (interruptible(), Progress::start("training"));
        let Some(count @ 2..) = self.restarts else {
            let show = |trainer: &Trainer| {
                if let [.., before, last] = trainer.history() {
                    let (update, gain) = (trainer.history().len() - 1, last - before);
                    progress.show(None, || {
                        format!("update {update}, ln P = {}, gain {gain:.1e}", nats(*last))
                    });
                }
            };
            let trainer = Trainer::new(model.clone(), data, training, &watch);
            return trainer.and_then(|trainer| trainer.run(data, &watch, show));
        };
        let all =
            restarts(model, data, training, count, self.seed, &watch, &show_progress(&progress));
        let engine::Restarts { mut runs, best } = all?;
        let agrees =
            |run: &&Trained| (run.log_likelihood() - runs[best].log_likelihood()).abs() < 0.01;
        let (agreed, count) = (runs.iter().filter(agrees).count(), runs.len());
        let mut trained = runs.swap_remove(best);
        let start = if best == 0 {
            "the model's own values"
        } else {
            "a guess, so states may have swapped roles"
        };
        trained.notes.push(format!(
            "{agreed} of {count} runs reached the best ln P; this one began from {start}"
        ));
        Ok(trained)
    }
}
