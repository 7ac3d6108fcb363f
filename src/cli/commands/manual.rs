//! `completions` and `man`: shell completions and the man page.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::report::print;
use crate::cli::{Arguments, Result};

#[derive(clap::Args)]
#[command(after_help = "Example:
  hmm-tui completions bash > ~/.local/share/bash-completion/completions/hmm-tui")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics on a write error, so it writes to a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "hmm-tui", &mut script);
        print(|out| Ok(out.write_all(&script)?))
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hmm-tui man | man -l -")]
pub struct Man {}

impl Man {
    pub fn run(self) -> Result<()> {
        print(|out| Ok(write_page(out)?))
    }
}

/// One page for the program and all of its commands.
fn write_page(out: &mut dyn Write) -> io::Result<()> {
    let mut program = Arguments::command().disable_help_subcommand(true);
    program.build();
    let page = clap_mangen::Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    for command in program.get_subcommands() {
        // The flags for reading data are the same for every command, and are listed above.
        let is_shared = |flag: &clap::Arg| flag.get_help_heading() == Some("Reading data");
        let command = command.clone().mut_args(|flag| {
            let hidden = is_shared(&flag) || flag.is_global_set();
            flag.hide(hidden)
        });
        writeln!(out, ".SS {}\n.nf", command.get_name())?;
        for line in command.term_width(72).render_help().to_string().lines() {
            writeln!(
                out,
                "\\&{}",
                line.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq")
            )?;
        }
        writeln!(out, ".fi")?;
    }
    writeln!(out, ".SH \"EXIT STATUS\"\n0 on success, 1 on bad input, 2 on bad usage.")
}
