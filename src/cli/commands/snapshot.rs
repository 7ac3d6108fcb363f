//! `snapshot`: the explorer's screen, with no terminal.

use super::explore::Opening;
use crate::cli::Result;
use crate::cli::flags::count;
use crate::cli::report::print;
use crate::tui;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ScreenFormat {
    Text,
    Svg,
}

#[derive(Clone, Copy)]
struct Size {
    columns: u16,
    rows: u16,
}

fn size(typed: &str) -> Result<Size, String> {
    let (columns, rows) = typed.split_once(['x', 'X', '×']).ok_or("it must be like 100x30")?;
    let side = |typed| count(1, 1000)(typed).map(|cells| cells as u16);
    Ok(Size { columns: side(columns)?, rows: side(rows)? })
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hmm-tui snapshot boxes --keys 'l<Down>'
  hmm-tui snapshot casino --keys t --size 120x36 --format svg > casino.svg")]
pub struct Snapshot {
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    #[arg(
        help = "Keys to press first, with names such as <Enter>, <Esc>, <Tab>, <Left> and <C-r>"
    )]
    keys: String,
    /// The screen's columns and rows
    #[arg(long, value_name = "COLUMNSxROWS", default_value = "100x30", value_parser = size)]
    size: Size,
    /// Plain text, or an SVG image
    #[arg(long, default_value = "text")]
    format: ScreenFormat,
    #[command(flatten)]
    opening: Opening,
}

impl Snapshot {
    pub fn run(self) -> Result<()> {
        let Size { columns, rows } = self.size;
        let shot = tui::snapshot(self.opening.launch()?, &self.keys, columns, rows)?;
        let text = if self.format == ScreenFormat::Svg { shot.svg() } else { shot.text() };
        print(|out| Ok(out.write_all(text.as_bytes())?))
    }
}
