//! The command line. Results go to stdout, and notes, progress and errors to stderr.

mod commands;
mod failure;
mod flags;
mod future;
mod input;
mod job;
mod output;
mod progress;
mod report;

use std::ffi::OsStr;
use std::path::Path;
use std::process::ExitCode;
use std::thread::available_parallelism;

use clap::{CommandFactory, Parser};

use self::commands::{Command, Explore};
use self::failure::{Failure, Result};
use crate::files::{BUILT_IN, BuiltIn};
use crate::model::{nearest, quoted};

/// Explore hidden Markov models in the terminal, or run one command on them.
/// With no command it opens the explorer, and with no model it offers a list.
#[derive(Parser)]
#[command(name = "hmm-tui", bin_name = "hmm-tui", version, max_term_width = 100)]
#[command(override_usage = "hmm-tui [MODEL] [DATA]... [OPTIONS]\n       hmm-tui <COMMAND> ...")]
#[command(after_help = "Examples:
  hmm-tui weather
  hmm-tui gc genome.fa.gz
  hmm-tui prices.csv --column Close --transform log-returns --states 2..4
  hmm-tui decode weather --obs 'walk shop clean'")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Use at most this many threads. Results do not depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = flags::count(1, 1024))]
    #[arg(help_heading = None::<&str>, display_order = 900)]
    threads: Option<usize>,
    #[command(flatten)]
    explore: Explore,
}

/// Runs the command line. The exit status is 1 for bad input, and 2 for bad usage.
pub fn run() -> ExitCode {
    execute().map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn execute() -> Result<()> {
    std::env::args_os().nth(1).map_or(Ok(()), |first| refuse_misspelt_command(&first))?;
    let Arguments { command, threads, explore } = Arguments::parse();
    let threads = threads.unwrap_or_else(|| available_parallelism().map_or(1, usize::from));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    let pool = match command {
        None => pool.start_handler(|_| crate::tui::lower_priority()),
        // The calling thread joins the pool, which saves a sleep and a wake-up at every pass. It
        // cannot be the only worker, since it may block on a stream's reader.
        Some(_) if threads > 1 => pool.use_current_thread(),
        Some(_) => pool,
    };
    pool.build_global()
        .map_err(|error| Failure::input(format!("cannot start the threads: {error}")))?;
    match command {
        None => explore.run(),
        Some(_) if explore != Explore::default() => {
            Err(Failure::usage("a command's flags go after the command's name"))
        }
        Some(command) => command.run(),
    }
}

/// Fails if the first argument is a word that names no command, model or file. The parser would
/// take a misspelt command for a file, and then report its flags as unknown.
fn refuse_misspelt_command(word: &OsStr) -> Result<()> {
    let is_bare = |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let Some(word) = word.to_str().filter(is_bare) else { return Ok(()) };
    if word == "help" || <Command as clap::Subcommand>::has_subcommand(word) {
        return Ok(());
    }
    let is_file = |path: &str| Path::new(path).exists();
    if BuiltIn::named(word).is_some() || is_file(word) {
        return Ok(());
    }
    let program = Arguments::command();
    let commands = program.get_subcommands().map(clap::Command::get_name);
    let model_file = format!("{word}.toml");
    let suggestion = match word {
        _ if is_file(&model_file) => Some(&model_file[..]),
        "fit" | "learn" => Some("train"),
        "viterbi" => Some("decode"),
        "forecast" => Some("predict"),
        _ => nearest(word, commands.chain(BUILT_IN.iter().map(|model| model.name))),
    };
    let hint = suggestion
        .map(|suggestion| format!("; did you mean {}?", quoted(suggestion)))
        .unwrap_or_default();
    Err(Failure::usage(format!("{} is not a command, a model or a file{hint}", quoted(word))))
}
