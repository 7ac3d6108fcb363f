//! Fitting a model from data alone.

use std::ops::RangeInclusive;

use super::{Destination, Learnt, Train, follow, interruptible};
use crate::cli::failure::{note, tell};
use crate::cli::flags::{Feed, choice, count};
use crate::cli::progress::Progress;
use crate::cli::{Failure, Result};
use crate::engine::{self, Fitting, Spread, StartKind, Training, TrainingData, parse_states};
use crate::files::ModelFile;
use crate::files::data::{Data, Target};
use crate::model::{DurationKind, Kind, limits, printable};

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Fitting from data alone")]
pub struct FitFlags {
    /// The number of states, or a range from which the lowest BIC chooses
    #[arg(long, value_name = "N|A..B", value_parser = parse_states)]
    states: Option<RangeInclusive<usize>>,
    /// What the states show [default: gaussian for numbers, else categorical]
    #[arg(long, value_name = "KIND", value_parser = choice!(Kind))]
    emissions: Option<Kind>,
    /// How the columns of a Gaussian vary together; tied is one full matrix [default: diagonal]
    #[arg(long, value_parser = choice!(Spread))]
    covariance: Option<Spread>,
    /// The Gaussian components in each state, which make it a mixture
    #[arg(long, value_name = "K", value_parser = count(1, limits::COMPONENTS))]
    components: Option<usize>,
    /// The first state's distribution: smoothed lets other data begin in any state, and free is the
    /// plain maximum of the likelihood [default: smoothed]
    #[arg(long, value_parser = choice!(StartKind))]
    start: Option<StartKind>,
    /// Give the states explicit laws of stay, which makes the model semi-Markov
    #[arg(long, value_name = "KIND", value_parser = choice!(DurationKind))]
    durations: Option<DurationKind>,
}

impl FitFlags {
    pub fn has_states(&self) -> bool {
        self.states.is_some()
    }

    /// Fails if any of these flags was given, for a command that has a model already.
    pub fn refuse(&self) -> Result<()> {
        let problem = "--emissions, --covariance, --components, --start and --durations describe a \
                       model to fit with --states; to change a model, edit its file";
        if *self == Self::default() { Ok(()) } else { Err(Failure::usage(problem)) }
    }

    /// Fails if there are `--states` to fit, and yet the first argument `is_model`.
    pub fn refuse_model(&self, is_model: bool) -> Result<()> {
        let problem = "--states fits a new model, so every argument must be data";
        if is_model && self.has_states() { Err(Failure::usage(problem)) } else { Ok(()) }
    }

    pub fn fitting(&self) -> Result<Fitting> {
        let is_normal = matches!(self.emissions, None | Some(Kind::Gaussian | Kind::Mixture));
        if !is_normal && (self.covariance.is_some() || self.components.is_some()) {
            return Err(Failure::usage("--covariance and --components go with Gaussian emissions"));
        }
        Ok(Fitting {
            states: self.states.clone(),
            emissions: self.emissions,
            covariance: self.covariance,
            components: self.components,
            start: self.start.unwrap_or(StartKind::Smoothed),
            durations: self.durations,
            ..Fitting::default()
        })
    }
}

impl Train {
    pub(super) fn fit(
        &self,
        feed: &Feed,
        training: &Training,
        destination: &Destination,
    ) -> Result<()> {
        let (Training { iterations, tolerance, .. }, Self { restarts, seed, pseudocount, .. }) =
            (training, self);
        let fitting = Fitting {
            iterations: *iterations,
            tolerance: *tolerance,
            restarts: *restarts,
            seed: *seed,
            pseudocount: *pseudocount,
            ..self.fit.fitting()?
        };
        let Data { sequences, symbols, states, columns, reading, summary, .. } =
            feed.read(Target::Fit(fitting.emissions))?;
        tell(printable(&summary));
        let (tagged, progress) = (feed.options.tagged, Progress::start("fitting"));
        let input =
            TrainingData { sequences: &sequences, symbols, states, columns, reading, tagged };
        let fit = engine::fit(&input, &fitting, &interruptible(), &follow(&progress));
        drop(progress);
        let fit = fit.map_err(|error| Failure::from_training(error, &sequences))?;
        let trained = &fit.candidates[fit.best].trained;
        note(fit.notes.iter().chain(&trained.notes));
        destination
            .deliver(&ModelFile::new(trained.model.clone()), Learnt { trained, fit: Some(&fit) })
    }
}
