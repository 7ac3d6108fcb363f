//! Remakes the pictures in `screenshots/`, by pressing keys in the real explorer.
//!
//! `cargo run --release --example screenshots` runs it. The bacterial genome is not kept here: it
//! comes with Debian's `bowtie-examples`, or its path can be given as an argument.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hmm_tui::files::data::Source;
use hmm_tui::tui::{Background, Driver, Launch, ThemeName, svg};

const E_COLI: &str = "/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz";

fn with_data(model: &str, data: PathBuf) -> Launch {
    Launch { sources: vec![Source::File(data)], ..Launch::of(model) }
}

fn light(mut launch: Launch) -> Launch {
    launch.look.theme = Some(ThemeName::Light);
    launch
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let write =
        |name: &str, svg: String| std::fs::write(root.join(format!("screenshots/{name}.svg")), svg);
    let mut stills = vec![
        ("explorer", Launch::of("boxes"), (120, 35), "3l"),
        ("forward", light(Launch::of("weather")), (100, 28), "&ll"),
        ("diagram", Launch::of("weather"), (80, 24), "v"),
        ("training", light(Launch::of("ice-cream")), (120, 42), "t2:14<Enter>"),
        ("lambda", with_data("gc", root.join("tests/cli/data/lambda.fa.gz")), (120, 36), "t2]]l"),
        ("chart", Launch::of("earthquakes"), (100, 30), "tc:time 1950<Enter>"),
        ("densities", light(Launch::of("earthquakes")), (100, 30), "tE"),
        ("diagnostics", Launch::of("earthquakes"), (124, 40), "tD"),
    ];
    match std::env::args_os().nth(1).map_or(PathBuf::from(E_COLI), PathBuf::from) {
        genome if genome.exists() => {
            stills.push(("genome", with_data("gc", genome), (124, 40), "tslf>>"))
        }
        genome => eprintln!("genome.svg is not remade, since there is no {}", genome.display()),
    }
    for (name, launch, (width, height), keys) in stills {
        write(name, Driver::new(launch, width, height)?.keys(keys)?.shot().svg())?;
    }

    let mut driver = Driver::new(Launch::of("ice-cream"), 110, 34)?;
    // Keys, how often they are pressed, and the milliseconds that each frame is shown for.
    let script = [
        ("", 1, 1500),
        ("l", 4, 800),
        ("j", 1, 1200),
        ("3", 1, 1800),
        ("2", 1, 1200),
        (".", 10, 450),
        ("", 1, 2000),
    ];
    let mut frames = Vec::new();
    for (keys, times, pause) in script {
        for _ in 0..times {
            frames.push((driver.keys(keys)?.shot().buffer, Duration::from_millis(pause)));
        }
    }
    Ok(write("tour", svg::animation(&frames, Background::Dark))?)
}
