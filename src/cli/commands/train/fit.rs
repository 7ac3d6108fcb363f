//! Fitting a model from data alone.

use std::ops::RangeInclusive;

use super::{Destination, Train, TrainingResult, interruptible, show_progress};
use crate::cli::failure::{note, print_stderr};
use crate::cli::flags::{DataSources, choice, count};
use crate::cli::progress::Progress;
use crate::cli::{Failure, Result};
use crate::engine::{self, Criterion, Fitting, Formula, Spread, StartKind, Training, parse_states};
use crate::files::ModelFile;
use crate::files::data::{Options, Target};
use crate::model::{
    DistributionChoice, DurationKind, Kind, ModelError, distribution, limits, printable,
};

/// The heading of the flags that `--help` lists and `-h` leaves out.
const OTHER_FITS: &str = "Other kinds of fit";

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Fitting from data alone")]
pub struct FitFlags {
    /// The number of states, or a range to choose from
    #[arg(long, value_name = "N|A..B", value_parser = parse_states)]
    states: Option<RangeInclusive<usize>>,
    /// What chooses from a range of states [default: bic]
    #[arg(long, value_name = "CRITERION", value_parser = choice!(Criterion))]
    #[arg(help_heading = OTHER_FITS, hide_short_help = true)]
    choose: Option<Criterion>,
    #[arg(long, value_name = "NAME", value_parser = parse_emissions, help = emissions_help())]
    emissions: Option<String>,
    /// A parameter that all states share, such as step.sd; repeat it for several
    #[arg(long, value_name = "COLUMN.PARAMETER")]
    #[arg(help_heading = OTHER_FITS, hide_short_help = true)]
    shared: Vec<String>,
    /// How the columns of a Gaussian vary together; tied is one full matrix [default: diagonal]
    #[arg(long, value_parser = choice!(Spread))]
    #[arg(help_heading = OTHER_FITS, hide_short_help = true)]
    covariance: Option<Spread>,
    /// The Gaussian components in each state, which make it a mixture
    #[arg(long, value_name = "K", value_parser = count(1, limits::COMPONENTS))]
    #[arg(help_heading = OTHER_FITS, hide_short_help = true)]
    components: Option<usize>,
    /// The first state's distribution: smoothed lets other data begin in any state, and free is the
    /// plain maximum of the likelihood [default: smoothed]
    #[arg(long, value_parser = choice!(StartKind))]
    #[arg(help_heading = OTHER_FITS, hide_short_help = true)]
    start: Option<StartKind>,
    /// Effects of covariates, as in 'transitions ~ temp + cycle(hour, 24)'. TARGET is transitions,
    /// start, rates, a column or COLUMN.PARAMETER; repeat it for several
    #[arg(long, value_name = "TARGET ~ TERMS", value_parser = Formula::parse)]
    formula: Vec<Formula>,
    /// Regress each column on its last P values, or on their logarithms for counts and positive
    /// distributions; with a full or tied covariance, on those of all
    #[arg(long, value_name = "P", value_parser = count(0, Formula::MOST_LAGS))]
    lags: Option<usize>,
    /// Fit rates in continuous time, for rows at the irregular times in --time
    #[arg(long)]
    #[arg(help_heading = OTHER_FITS, hide_short_help = true)]
    continuous: bool,
    /// Give the states explicit distributions of duration, which makes the model semi-Markov
    #[arg(long, value_name = "KIND", value_parser = choice!(DurationKind))]
    #[arg(help_heading = OTHER_FITS, hide_short_help = true)]
    durations: Option<DurationKind>,
}

/// The kinds of emissions, and then the distributions whose names are not among those.
fn emission_names() -> impl Iterator<Item = &'static str> {
    let distributions = distribution::ALL.iter().map(|distribution| distribution.name());
    Kind::NAMES.iter().copied().chain(distributions.filter(|name| Kind::named(name).is_none()))
}

fn emissions_help() -> String {
    format!(
        "The distribution of every column; --column NAME:DISTRIBUTION sets one. auto chooses by BIC \
         [default: by the column's type] [possible values: auto, {}]",
        emission_names().collect::<Vec<_>>().join(", ")
    )
}

fn parse_emissions(text: &str) -> std::result::Result<String, ModelError> {
    if text != "auto" && Kind::named(text).is_none() {
        DistributionChoice::parse(text)?;
    }
    Ok(text.into())
}

impl FitFlags {
    pub fn has_states(&self) -> bool {
        self.states.is_some()
    }

    /// Fails if any of these flags was given, for a command that has a model already.
    pub fn refuse(&self) -> Result<()> {
        let problem = "flags such as --emissions, --formula and --start describe a model to fit with \
                       --states; to change a model, edit its file";
        if *self == Self::default() { Ok(()) } else { Err(Failure::usage(problem)) }
    }

    /// Fails if `--states` is given although the first argument `is_model`.
    pub fn refuse_model(&self, is_model: bool) -> Result<()> {
        let problem = "--states fits a new model, so every argument must be data";
        if is_model && self.has_states() { Err(Failure::usage(problem)) } else { Ok(()) }
    }

    /// Sets `options` to read the columns and terms that `fitting` needs.
    pub fn set_read_options(fitting: &Fitting, options: &mut Options) {
        (options.terms, options.move_terms) = (fitting.terms(), fitting.move_terms());
        options.continuous = fitting.continuous;
        options.distribution.clone_from(&fitting.distribution);
    }

    pub fn fitting(&self) -> Result<Fitting> {
        let kind = self.emissions.as_deref().and_then(Kind::named);
        let is_normal = matches!(kind, Some(Kind::Gaussian | Kind::Mixture))
            || matches!(self.emissions.as_deref(), None | Some("normal"));
        let is_gaussian = self.covariance.is_some() || self.components.is_some();
        if is_gaussian && !is_normal {
            return Err(Failure::usage("--covariance and --components go with Gaussian emissions"));
        }
        Ok(Fitting {
            states: self.states.clone(),
            choose: self.choose.unwrap_or(Criterion::Bic),
            emissions: kind.or(is_gaussian.then_some(Kind::Gaussian)),
            distribution: self.emissions.clone().filter(|_| kind.is_none()),
            shared: self.shared.clone(),
            formulas: self.formula.clone(),
            lags: self.lags.unwrap_or(0),
            continuous: self.continuous,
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
        mut feed: DataSources,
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
        FitFlags::set_read_options(&fitting, &mut feed.options);
        let data = feed.read(Target::Fit(fitting.emissions))?;
        print_stderr(printable(&data.summary));
        let progress = Progress::start("fitting");
        let fit = engine::fit(
            &data.for_training(),
            &fitting,
            &interruptible(),
            &show_progress(&progress),
        );
        drop(progress);
        let fit = fit.map_err(|error| Failure::from_training(error, &data.sequences))?;
        let trained = &fit.candidates[fit.best].trained;
        note(fit.notes.iter().chain(&trained.notes));
        destination.deliver(
            &ModelFile::new(trained.model.clone()),
            TrainingResult { trained, fit: Some(&fit) },
        )
    }
}
