//! `convert`: converts a model file between TOML and JSON.

use std::path::PathBuf;

use crate::cli::input::open_model;
use crate::cli::{Failure, Result};
use crate::files;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui convert weather weather.json
  hmm-tui convert from-hmmlearn.json model.toml")]
pub struct Convert {
    /// A model file (.toml or .json), or a built-in model's name
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write: .toml, or .json with hmmlearn's attribute names
    #[arg(value_name = "OUT")]
    output: PathBuf,
}

impl Convert {
    pub fn run(self) -> Result<()> {
        let extension = self.output.extension().unwrap_or_default();
        if !["toml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Err(Failure::usage("OUT must end in .toml or .json"));
        }
        let file = open_model(&self.input)?;
        let text = file.text_for(&self.output, &file.model, &file.observations)?;
        files::save(&self.output, |out| out.write_all(text.as_bytes()))?;
        Ok(())
    }
}
