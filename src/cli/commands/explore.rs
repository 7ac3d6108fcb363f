//! Opens the explorer, when no command is given.

use std::path::PathBuf;

use super::train::FitFlags;
use crate::cli::flags::{DataFlags, choice};
use crate::cli::input::looks_like_data;
use crate::cli::{Failure, Result};
use crate::explain::practice::Problem;
use crate::files;
use crate::tui::{self, Launch, Look, ThemeName};

#[derive(clap::Args, Default, PartialEq)]
pub struct Explore {
    /// Keep reading a pipe or a growing file, and filter the values as they arrive
    #[arg(long)]
    follow: bool,
    /// Do not capture the mouse, so that the terminal can select text
    #[arg(long)]
    no_mouse: bool,
    #[command(flatten)]
    opening: Opening,
}

// The explorer's model, data and appearance.
#[derive(clap::Args, Default, PartialEq)]
pub struct Opening {
    /// A model file or a built-in model's name, and then data files. With --states, all are data
    #[arg(value_name = "MODEL|DATA")]
    paths: Vec<PathBuf>,
    /// With --states and no data, open the problem that `worksheet` invents from this seed
    #[arg(long, value_name = "S", requires = "states", conflicts_with_all = ["paths", "obs"])]
    seed: Option<u64>,
    /// The colours [default: to suit the terminal's background, or mono under NO_COLOR]
    #[arg(long, value_parser = choice!(ThemeName))]
    theme: Option<ThemeName>,
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
    #[command(flatten)]
    fit: FitFlags,
    #[command(flatten)]
    flags: DataFlags,
}

impl Opening {
    pub fn launch(mut self) -> Result<Launch> {
        let first = self.paths.first();
        let names_model = first.is_some_and(|first| files::is_model(first));
        self.fit.refuse_model(names_model)?;
        // A file of no known kind, such as a pipe, is a model if data follows it.
        let precedes_data =
            first.is_some_and(|first| !looks_like_data(first)) && self.paths.len() > 1;
        let has_model = !self.fit.has_states() && (names_model || precedes_data);
        let model = has_model.then(|| self.paths.remove(0));
        if !self.fit.has_states() {
            self.fit.refuse()?;
        }
        let fit = self.fit.has_states().then(|| self.fit.fitting()).transpose()?;
        let mut feed = self.flags.sources(self.paths)?;
        fit.iter().for_each(|fit| FitFlags::set_read_options(fit, &mut feed.options));
        let look = Look { theme: self.theme, ascii: self.ascii, mouse: false };
        if let Some(fit) = fit.as_ref().filter(|_| feed.sources.is_empty()) {
            let (states, most) = fit.states.clone().map_or((0, 0), |range| range.into_inner());
            let Some(seed) = self.seed.filter(|_| states == most) else {
                return Err(Failure::usage(
                    "--states needs data to fit, or one number and --seed to invent a problem",
                ));
            };
            let problem = Problem::invent(states, seed, None)
                .map_err(|error| Failure::usage(error.to_string()))?;
            return Ok(Launch { problem: Some(problem), look, ..Launch::default() });
        }
        Ok(Launch {
            model,
            sources: feed.sources,
            options: feed.options,
            fit,
            look,
            ..Launch::default()
        })
    }
}

impl Explore {
    pub fn run(self) -> Result<()> {
        let mut launch = Launch { follow: self.follow, ..self.opening.launch()? };
        launch.look.mouse = !self.no_mouse;
        if self.follow && (launch.model.is_none() || launch.sources.len() != 1) {
            return Err(Failure::usage("--follow needs a model, and one file or `-`"));
        }
        Ok(tui::run(launch)?)
    }
}
