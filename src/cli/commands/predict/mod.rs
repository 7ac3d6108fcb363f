//! `predict`: forecasts of the steps after the data, or of each step of the data.

mod ahead;
mod along;
mod columns;

use std::path::PathBuf;

use crate::cli::flags::{FormatFlag, Inputs, count};
use crate::cli::report::Report;
use crate::cli::{Failure, Result};
use crate::model::Model;

/// The most quantiles of one forecast.
const MAX_LEVELS: usize = 1000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui predict weather --obs 'walk shop clean' --steps 3
  hmm-tui predict nile --steps 5 --quantiles 0.05,0.95
  hmm-tui predict model.toml prices.csv --along --quantiles 0.01 --format csv")]
pub struct Predict {
    /// How many steps to forecast [default: 1, or the rows of --future]
    #[arg(long, value_name = "K", value_parser = count(1, 1_000_000_000))]
    steps: Option<usize>,
    /// Add these quantiles of each column's forecast, as in 0.05,0.95
    #[arg(long, value_name = "P,...", value_delimiter = ',', value_parser = level)]
    quantiles: Vec<f64>,
    /// A table of the covariates and times of future steps
    #[arg(long, value_name = "FILE")]
    future: Option<PathBuf>,
    /// Forecast each step of the data from the steps before it, and score the forecast. With
    /// --since, the forecasts also condition on the earlier rows, which are not listed
    #[arg(long, conflicts_with_all = ["steps", "future"])]
    along: bool,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    inputs: Inputs,
}

fn level(typed: &str) -> Result<f64, &'static str> {
    let level = typed.trim().parse().ok().filter(|level| 0.0 < *level && *level < 1.0);
    level.ok_or("a quantile is a probability above 0 and below 1, such as 0.05")
}

fn check_quantiles(model: &Model, levels: &[f64]) -> Result<()> {
    if levels.len() > MAX_LEVELS {
        Err(Failure::usage(format!("--quantiles is past the limit of {MAX_LEVELS} levels")))
    } else if !levels.is_empty()
        && (model.emissions.marginal(0, 0).is_none()
            || model.observed_columns().iter().all(|it| it.symbols().is_some()))
    {
        Err(Failure::input("--quantiles needs a model that forecasts numbers"))
    } else {
        Ok(())
    }
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let (format, levels) = (self.format.format, &self.quantiles);
        if self.along {
            // The rows before --since are read too, since the forecasts condition on them.
            let mut since = None;
            let job = self.inputs.load_with(|_, feed| {
                since = feed.options.since.take();
                Ok(())
            })?;
            check_quantiles(job.model(), levels)?;
            return Report::print(format, |report| {
                along::write(report, job, since.as_deref(), levels)
            });
        }
        let (job, futures) = self.inputs.load_with_future(self.future.as_deref())?;
        check_quantiles(job.model(), levels)?;
        Report::print(format, |report| ahead::write(report, job, &futures, self.steps, levels))
    }
}
