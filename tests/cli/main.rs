//! The commands, run as a user would run them: from a shell, in an empty folder.
#![cfg(all(unix, feature = "app"))]

mod answers;
mod columns;
mod docs;
mod figures;
mod forecasts;
mod formats;
mod results;
mod summary;
mod training;
mod usage;
mod worksheet;

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A temporary folder, in which `hmm-tui` is on the path.
struct Folder(TempDir);

struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.0.path().join(name), text).unwrap();
        self
    }

    /// Adds a model of states x and y, with these lines at the top and under `[emissions]`.
    fn with_model(self, name: &str, chain: &str, emissions: &str) -> Self {
        self.with(name, &format!("states = ['x', 'y']\n{chain}\n[emissions]\n{emissions}\n"))
    }

    /// Adds a model of states x and y over the symbols a and b.
    fn with_letters(self, name: &str, chain: &str, rows: &str) -> Self {
        self.with_model(name, chain, &format!("symbols = ['a', 'b']\nprobabilities = {rows}"))
    }

    fn with_small(self) -> Self {
        let chain = "start = [0.6, 0.4] # mine\ntransitions = [[0.7, 0.3], [0.2, 0.8]]";
        self.with_letters("small.toml", chain, "[[0.9, 0.1], [0.3, 0.7]]")
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// A shell that will run `line`, with the public test data in `$DATA`.
    fn shell(&self, line: &str) -> Command {
        let program = Path::new(env!("CARGO_BIN_EXE_hmm-tui")).parent().unwrap();
        let path = format!("{}:{}", program.display(), env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(self.0.path()).stdin(Stdio::null());
        shell.env("PATH", path).env("DATA", format!("{ROOT}/tests/cli/data"));
        shell.env("XDG_STATE_HOME", self.0.path());
        shell
    }

    fn run(&self, line: &str) -> Ran {
        let done = self.shell(line).output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: done.status.code(), out, err }
    }

    /// Runs `hmm-tui arguments`, which must succeed.
    #[track_caller]
    fn ok(&self, arguments: &str) -> Ran {
        let ran = self.run(&format!("hmm-tui {arguments}"));
        assert_eq!(ran.status, Some(0), "{arguments}: {}", ran.err);
        ran
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --format json")).out).unwrap()
    }

    /// Checks the part of the JSON at `pointer`. Numbers may differ by at most `within`.
    #[track_caller]
    fn near(&self, arguments: &str, pointer: &str, want: Value, within: f64) {
        let json = self.json(arguments);
        let got = json.pointer(pointer).unwrap_or_else(|| panic!("no {pointer} in {json}"));
        assert!(matches(got, &want, within), "{arguments}: {got} against {want}");
    }

    #[track_caller]
    fn gives(&self, arguments: &str, pointer: &str, want: Value) {
        self.near(arguments, pointer, want, 1e-9);
    }

    #[track_caller]
    fn prints(&self, arguments: &str, pieces: &[&str]) {
        let out = self.ok(arguments).out;
        assert!(pieces.iter().all(|piece| out.contains(piece)), "{arguments}: {out}");
    }

    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, piece: &str) {
        let Ran { status: got, out, err } = self.run(&format!("hmm-tui {arguments}"));
        assert!(
            got == Some(status) && err.contains(piece) && out.is_empty(),
            "{arguments}: {got:?} {err}"
        );
    }
}

/// Whether `got` matches `want`. Objects in `got` may have extra keys.
fn matches(got: &Value, want: &Value, within: f64) -> bool {
    match (got, want) {
        (Value::Number(got), Value::Number(want)) => {
            (got.as_f64().unwrap() - want.as_f64().unwrap()).abs() <= within
        }
        (Value::Array(got), Value::Array(want)) => {
            got.len() == want.len() && got.iter().zip(want).all(|(a, b)| matches(a, b, within))
        }
        (Value::Object(got), Value::Object(want)) => {
            want.iter().all(|(key, part)| got.get(key).is_some_and(|it| matches(it, part, within)))
        }
        _ => got == want,
    }
}
