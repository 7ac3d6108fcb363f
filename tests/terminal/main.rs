//! The real program on a pseudo-terminal. Each test waits for what it expects, and times nothing.

#![cfg(all(unix, feature = "app"))]

mod drawing;
mod input;
mod leaving;
mod pty;

use portable_pty::CommandBuilder;
use pty::Pty;
use tempfile::TempDir;

/// A folder to work in, which also holds the recovery files.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Runs a shell script on an 80×24 terminal. `$HMM` is the program.
    fn shell(&self, script: &str) -> Pty {
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script]);
        command.cwd(self.0.path());
        command.env("HMM", env!("CARGO_BIN_EXE_hmm-tui"));
        command.env("XDG_STATE_HOME", self.0.path());
        for name in ["NO_COLOR", "LC_ALL", "LC_CTYPE", "LANG"] {
            command.env_remove(name);
        }
        Pty::spawn(command, 80, 24)
    }

    /// The explorer on `boxes`, once it has drawn.
    fn boxes(&self, flags: &str) -> Pty {
        let mut pty = self.shell(&format!("exec \"$HMM\" boxes {flags}"));
        pty.wait_for("t = 1/3");
        pty.wait_for("0.130218");
        pty
    }
}

impl Pty {
    fn wrote(&self, bytes: &str) -> bool {
        String::from_utf8_lossy(&self.output).contains(bytes)
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |pty| pty.text().contains(text));
    }

    /// Presses keys, and waits for `text`.
    #[track_caller]
    fn expect(&mut self, keys: &str, text: &str) {
        self.send(keys);
        self.wait_for(text);
    }
}
