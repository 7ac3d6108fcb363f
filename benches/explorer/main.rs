//! Times the explorer on a pseudo-terminal, and prints a Markdown table. It needs Linux.
//!
//! `cargo bench --bench explorer -- [PART…]` runs it. `HMM_TUI=path` times another build of the
//! program, `HMM_TUI_BASE=path` compares with a second build, and `HMM_TUI_ROUNDS=5` gives the
//! medians of five rounds.

mod inputs;
#[path = "../../tests/terminal/pty.rs"]
mod pty;
mod report;
mod session;

use std::path::Path;
use std::time::{Duration, Instant};

use report::Row;
use session::{Reply, Session, is_exact};

const PARTS: [&str; 6] = ["bytes", "keys", "covariates", "long", "tagger", "memory"];
const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (200, 50);
const KEYS: usize = 300;
/// Long enough for a whole frame to arrive on a busy machine.
const REPAINT: Duration = Duration::from_millis(300);

struct Bench<'a> {
    program: &'a Path,
    folder: &'a Path,
    rows: Vec<Row>,
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn percentile(replies: &[Reply], percent: usize) -> f64 {
    let mut times: Vec<_> = replies.iter().map(|reply| reply.time).collect();
    times.sort();
    ms(times[(times.len() * percent).div_ceil(100) - 1])
}

fn steps(session: &mut Session) -> Vec<Reply> {
    session.reach("\x0cg", 1);
    // The rest of that repaint must not count as part of the first step.
    session.listen(REPAINT);
    (2..KEYS + 2).map(|step| session.reach("\x1b[C", step)).collect()
}

/// The time of Enter, after the step's number has been typed.
fn jumps(session: &mut Session, len: usize) -> Vec<Reply> {
    let jump = |turn: usize| {
        let step = 1 + (turn as f64 * 0.618_034 % 1.0 * len as f64) as usize;
        let typed = format!(":{step}");
        session.press(&typed, |screen| {
            screen.lines().last().is_some_and(|line| line.contains(&format!("{typed} ")))
        });
        session.reach("\r", step)
    };
    (1..=KEYS / 3).map(jump).collect()
}

/// The first row of the Trellis pane that belongs to the state `AT`.
fn trellis_row(screen: &str) -> Option<String> {
    let mut lines = screen.lines().skip_while(|line| !line.contains("Trellis"));
    let left = lines.next()?.split_once("Trellis")?.0.chars().count().saturating_sub(2);
    lines.map(|line| String::from_iter(line.chars().skip(left))).find(|row| row.contains(" AT "))
}

impl Bench<'_> {
    fn row(&mut self, what: &str, value: f64, unit: &'static str, target: impl Into<Option<f64>>) {
        self.rows.push(Row { what: what.to_owned(), value, unit, target: target.into() });
    }

    fn open(&self, arguments: &str, size: (u16, u16)) -> Session {
        let mut session = Session::open(self.program, self.folder, arguments, size);
        session.settle();
        session
    }

    fn bytes(&mut self) {
        for size @ (width, height) in [SMALL, LARGE] {
            let at = |what: &str| format!("{what}, {width}×{height}");
            let Reply { time, bytes } = self.open("weather", size).first_frame;
            self.row(&at("First frame of `weather`"), ms(time), " ms", 100.0);
            self.row(&at("Its bytes"), bytes as f64 / 1e3, " kB", 16.0);
            let mut session = self.open("gc 50k.fa", size);
            let whole = session.reach("\x0c", 1).bytes + session.listen(REPAINT);
            self.row(&at("A whole frame on 50,000 steps"), whole as f64 / 1e3, " kB", 16.0);
            let sent: Vec<_> =
                steps(&mut session).iter().map(|reply| reply.bytes as f64 / 1e3).collect();
            self.row(
                &at("A cursor step, mean"),
                sent.iter().sum::<f64>() / KEYS as f64,
                " kB",
                3.0,
            );
            // A large screen has room for a large lattice.
            let aim = if size == LARGE { 6.0 } else { 3.0 };
            self.row(
                &at("A cursor step, largest"),
                sent.into_iter().fold(0.0, f64::max),
                " kB",
                aim,
            );
            self.row(
                &at("A held arrow's overrun, 1 Mbit/s and 100 ms"),
                ms(session.overrun()),
                " ms",
                250.0,
            );
        }
        let mut session = self.open("gc 50k.fa", LARGE);
        let before = session.cpu();
        self.row(
            "Output in 3 idle seconds",
            session.listen(Duration::from_secs(3)) as f64,
            " bytes",
            0.0,
        );
        self.row("Processor time in them", ms(session.cpu() - before), " ms", 0.0);
    }

    fn keys(&mut self, what: &str, arguments: &str, len: usize) {
        let mut session = self.open(arguments, LARGE);
        self.row(&format!("First frame, {what}"), ms(session.first_frame.time), " ms", 100.0);
        for during in ["", ", during training"] {
            let mut replies = steps(&mut session);
            replies.extend(jumps(&mut session, len));
            self.row(
                &format!("A key, 99th percentile, {what}{during}"),
                percentile(&replies, 99),
                " ms",
                16.0,
            );
            // With no tolerance, training lasts as long as the measurement.
            session.pty.send(":tolerance 0\r:train 1000000\r");
        }
    }

    fn scaling(&mut self) {
        let medians = [("gc 1k.fa", 1000), ("gc 10M.fa", 10_000_000)].map(|(arguments, len)| {
            let mut session = self.open(arguments, LARGE);
            [steps(&mut session), jumps(&mut session, len)].map(|replies| percentile(&replies, 50))
        });
        for (at, what) in ["step", "jump"].into_iter().enumerate() {
            let (short, long) = (medians[0][at], medians[1][at]);
            self.row(&format!("A {what}, median, 1,000 steps"), short, " ms", None);
            self.row(&format!("A {what}, median, 10 million steps"), long, " ms", None);
            self.row(
                &format!("A {what} at 10 million steps against 1,000"),
                long / short,
                "×",
                2.0,
            );
        }
    }

    fn edits(&mut self) {
        let mut session = self.open("gc 10M.fa", LARGE);
        session.reach("2:5000000\r\t", 5_000_000);
        let (mut in_view, mut passes, mut splices) = (Vec::new(), Vec::new(), Vec::new());
        let header = |screen: &str| screen.lines().next().unwrap_or_default().to_owned();
        // The cursor goes to an emission probability, on which every γ depends.
        session.pty.send("jjj");
        for _ in 0..5 {
            session.settle();
            let (began, before, mut frames) = (Instant::now(), session.pty.text(), Vec::new());
            passes.push(session.press("-", |screen| {
                frames.push((began.elapsed(), trellis_row(screen)));
                is_exact(screen) && header(screen) != header(&before)
            }));
            session.settle();
            let right = trellis_row(&session.pty.text());
            assert_ne!(right, trellis_row(&before));
            let (time, _) = frames.into_iter().find(|frame| frame.1 == right).unwrap();
            in_view.push(Reply { time, bytes: 0 });
        }
        session.pty.send("\x1bi");
        for _ in 0..9 {
            session.settle();
            let before = header(&session.pty.text());
            splices.push(
                session.press("\x1b[3~", |screen| is_exact(screen) && header(screen) != before),
            );
        }
        self.row(
            "Editing the model at 10 million steps, until γ in view is right",
            percentile(&in_view, 50),
            " ms",
            50.0,
        );
        let (splice, pass) = (percentile(&splices, 50), percentile(&passes, 50));
        self.row("The same edit, until every pane is exact", pass, " ms", None);
        self.row("Deleting one observation, until every pane is exact", splice, " ms", None);
        self.row("That deletion against the edit of the model", 100.0 * splice / pass, "%", 5.0);
    }

    fn tagger(&mut self) {
        let mut session = self.open("tagger.toml words.txt", LARGE);
        let opened = session.peak_megabytes();
        let mut largest = 0;
        for view in ["2", "3", "4", "5", "1"] {
            session.pty.send(&format!("g{view}"));
            session.settle();
            for step in 2..KEYS + 2 {
                // Whatever the background adds to the frame counts too.
                let bytes = session.reach("\x1b[C", step).bytes;
                largest = largest.max(bytes + session.listen(Duration::from_millis(25)));
            }
        }
        self.row(
            "A cursor step, largest in any view, 45 states, 200×50",
            largest as f64 / 1e3,
            " kB",
            3.0,
        );
        // The caption of the Model pane holds the entry in full.
        let caption = |screen: &str, table: &str| {
            let line = screen.lines().find(|line| line.starts_with('╰') && line.contains(table));
            line.and_then(|line| Some(line.split_once('╯')?.0.to_owned()))
        };
        for (table, letter, keys) in [("A", "a(", "\tj".to_owned()), ("B", "b(", "j".repeat(50))] {
            session.press(&keys, |screen| caption(screen, letter).is_some());
            session.settle();
            let nudge = |turn: usize| {
                // A held key repeats 30 times a second.
                session.listen(Duration::from_millis(25));
                let before = caption(&session.pty.text(), letter);
                session.press(["+", "-"][turn / 10 % 2], |screen| caption(screen, letter) != before)
            };
            let replies: Vec<_> = (0..KEYS).map(nudge).collect();
            let what = format!("Nudging {table}, 99th percentile, 45 states and 50,000 words");
            self.row(&what, percentile(&replies, 99), " ms", 16.0);
        }
        // By then the recovery file has been written too.
        session.listen(Duration::from_secs(2));
        session.settle();
        self.row("Peak memory on opening that model", opened, " MB", None);
        self.row("Peak memory after those nudges", session.peak_megabytes(), " MB", None);
    }

    fn memory(&mut self) {
        let mut session = self.open("gc 100M.fa", LARGE);
        self.row("First frame, 100 million bases", ms(session.first_frame.time), " ms", 100.0);
        session.reach("G", 100_000_000);
        session.press(".", |screen| screen.contains("unsaved"));
        session.settle();
        session.pty.send(":tolerance 0\r:train 1000000\r");
        session.listen(Duration::from_secs(30));
        self.row(
            "Peak memory with them, after 30 s of training",
            session.peak_megabytes(),
            " MB",
            350.0,
        );
    }
}

/// Measures one part on one build, with its inputs already in `folder`.
fn measure(part: &str, program: &Path, folder: &Path) -> Vec<Row> {
    let mut bench = Bench { program, folder, rows: Vec::new() };
    match part {
        "bytes" => bench.bytes(),
        "keys" => {
            bench.keys("50,000 steps", "gc 50k.fa", 50_000);
            bench.keys("10 million steps", "gc 10M.fa", 10_000_000);
            bench.keys("256 states", "256.toml 50k.fa", 50_000);
            bench.keys("10,000 sequences", "gc many.fa", 500);
        }
        "covariates" => {
            bench.keys("a million steps with covariates", "driven.toml driven.csv", 1_000_000);
        }
        "long" => {
            bench.scaling();
            bench.edits();
        }
        "tagger" => bench.tagger(),
        _ => bench.memory(),
    }
    bench.rows
}

fn write_inputs(folder: &Path) {
    let path = |name| folder.join(name);
    inputs::genome(&path("1k.fa"), 1, 1000);
    inputs::genome(&path("50k.fa"), 1, 50_000);
    inputs::genome(&path("10M.fa"), 1, 10_000_000);
    inputs::genome(&path("100M.fa"), 1, 100_000_000);
    inputs::genome(&path("many.fa"), 10_000, 500);
    inputs::model(&path("256.toml"), 256);
    inputs::driven(&path("driven.toml"), &path("driven.csv"), 1_000_000);
    inputs::tagger(&path("tagger.toml"), &path("words.txt"), 45, 50_000, 50_000);
}

fn main() {
    let program = std::env::var_os("HMM_TUI").unwrap_or(env!("CARGO_BIN_EXE_hmm-tui").into());
    let base = std::env::var_os("HMM_TUI_BASE");
    let rounds = std::env::var("HMM_TUI_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let named: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let folder = tempfile::tempdir().unwrap();
    write_inputs(folder.path());
    report::print_heading(base.is_some());
    for part in PARTS.iter().filter(|part| named.is_empty() || named.iter().any(|it| it == *part)) {
        let round = |program| measure(part, Path::new(program), folder.path());
        // The builds alternate, so that a change in the machine's speed affects both alike.
        let (ours, theirs): (Vec<_>, Vec<_>) =
            (0..rounds).map(|_| (round(&program), base.as_ref().map(round))).unzip();
        let theirs = theirs.into_iter().collect::<Option<_>>().map(report::medians);
        for (at, row) in report::medians(ours).iter().enumerate() {
            report::print(row, theirs.as_ref().map(|rows| &rows[at]));
        }
    }
}
