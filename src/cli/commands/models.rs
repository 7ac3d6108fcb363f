//! `models`: the built-in models.

use serde_json::json;

use crate::cli::Result;
use crate::cli::flags::{FormatFlag, one_of};
use crate::cli::report::{Report, print};
use crate::files::output::{Column, Format};
use crate::files::{BUILT_IN, BuiltIn};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hmm-tui models weather > mine.toml")]
pub struct Models {
    /// The model whose file to print
    #[arg(value_parser = one_of(BUILT_IN, |model| model.name), conflicts_with = "format")]
    name: Option<BuiltIn>,
    #[command(flatten)]
    format: FormatFlag,
}

impl Models {
    pub fn run(self) -> Result<()> {
        if let Some(model) = self.name {
            return print(|out| Ok(out.write_all(model.text.as_bytes())?));
        }
        Report::print(self.format.format, |report| {
            if report.format == Format::Json {
                let entry =
                    |model: &BuiltIn| json!({ "name": model.name, "summary": model.summary });
                return report
                    .json(&json!({ "models": Vec::from_iter(BUILT_IN.iter().map(entry)) }));
            }
            let mut table = report.table(["name", "summary"].map(Column::text))?;
            for model in BUILT_IN {
                table.row()?.text(model.name).text(model.summary).end();
            }
            table.finish()?;
            Ok(report.sentence(
                "Open one with `hmm-tui NAME`, or print its file with `hmm-tui models NAME`.",
            )?)
        })
    }
}
