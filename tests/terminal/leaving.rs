//! However the explorer ends, the terminal is given back and no edit is lost.

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};
use vt100::MouseProtocolMode;

use crate::{Home, Pty};

/// Adds a fourth observation, and leaves it unsaved.
fn edit(pty: &mut Pty) {
    pty.expect("Gi白\r", "/4");
}

fn is_given_back(pty: &mut Pty) -> bool {
    let settings = tcgetattr(pty.link.as_ref().unwrap()).unwrap();
    let screen = pty.emulator.screen();
    settings.local_modes.contains(LocalModes::ICANON | LocalModes::ECHO)
        && !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste())
        && screen.mouse_protocol_mode() == MouseProtocolMode::None
}

fn wait_for_exit(pty: &mut Pty) -> u32 {
    pty.wait_until("the exit", |pty| pty.child.try_wait().unwrap().is_some());
    pty.child.wait().unwrap().exit_code()
}

fn assert_edit_is_offered(home: &Home) {
    let mut again = home.shell("exec \"$HMM\" boxes");
    again.wait_for("ecover");
    again.expect("r", "/4");
}

#[test]
fn quitting_restores_every_mode_and_prints_nothing() {
    let home = Home::new();
    let mut pty = home.boxes("");
    assert!(!is_given_back(&mut pty));
    pty.send("q");
    pty.wait_until("the restore", is_given_back);
    assert_eq!((wait_for_exit(&mut pty), pty.text().trim()), (0, ""));
}

#[test]
fn a_signal_restores_the_terminal_and_keeps_the_edit() {
    for signal in [Signal::TERM, Signal::INT, Signal::QUIT, Signal::HUP] {
        let home = Home::new();
        let mut pty = home.boxes("");
        edit(&mut pty);
        kill_process(Pid::from_raw(pty.child.process_id().unwrap() as i32).unwrap(), signal)
            .unwrap();
        pty.wait_until("the restore", is_given_back);
        wait_for_exit(&mut pty);
        assert_edit_is_offered(&home);
    }
}

#[test]
fn a_dropped_link_leaves_no_process_and_keeps_the_edit() {
    // The second shell neither dies of the hang-up nor passes it on.
    for script in ["exec \"$HMM\" boxes", "trap : HUP; \"$HMM\" boxes; true"] {
        let home = Home::new();
        let mut pty = home.shell(script);
        pty.wait_for("t = 1/3");
        edit(&mut pty);
        pty.link = None;
        wait_for_exit(&mut pty);
        assert_edit_is_offered(&home);
    }
}

#[test]
fn recovered_work_is_not_saved_over_a_newer_file_unasked() {
    let model = "states = ['a', 'b']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\nobservations = 'H T'\n\
                 emissions = { symbols = ['H', 'T'], probabilities = [[0.5, 0.5], [0.8, 0.2]] }\n";
    for (on_disk, outcome) in
        [(None, "Saved"), (Some(format!("# Theirs.\n{model}")), "The file has changed")]
    {
        let home = Home::new();
        home.write("coin.toml", model);
        let mut pty = home.shell("exec \"$HMM\" coin.toml");
        pty.wait_for("t = 1/2");
        pty.expect("\t+", "unsaved");
        pty.link = None;
        wait_for_exit(&mut pty);
        on_disk.inspect(|text| home.write("coin.toml", text));
        let mut again = home.shell("exec \"$HMM\" coin.toml");
        again.wait_for("ecover");
        again.expect("r", "Recovered");
        again.expect("\x13", outcome);
    }
}

#[test]
fn ctrl_z_gives_the_shell_a_sound_terminal_and_fg_repaints() {
    let home = Home::new();
    let mut pty = home.shell("set -m; echo 红 白 | \"$HMM\" boxes -; echo paused; read line; fg");
    pty.wait_for("t = 1/2");
    pty.expect("\x1a", "paused");
    assert!(is_given_back(&mut pty));
    pty.expect("\n", "t = 1/2");
    pty.expect("l", "t = 2/2");
    assert!(!is_given_back(&mut pty));
}

/// The explorer on `boxes` as a job of a shell, which then runs `rest`, and its process id.
fn start_job(home: &Home, rest: &str) -> (Pty, Pid) {
    let job = "sh -c 'echo $$ > pid; exec \"$HMM\" boxes'";
    let mut pty = home.shell(&format!("set -m; {job}; echo paused; read line; {rest}"));
    pty.wait_for("t = 1/3");
    let pid = std::fs::read_to_string(home.0.path().join("pid")).unwrap();
    (pty, Pid::from_raw(pid.trim().parse().unwrap()).unwrap())
}

#[test]
fn a_suspended_explorer_can_be_killed_and_keeps_the_edit() {
    // `kill %1` sends these two signals. The second line is typed ahead, and is the shell's to
    // read.
    let kill = "kill -TERM %1; kill -CONT %1; while kill -0 $(cat pid); do sleep 0.05; done";
    for before in ["", "bg; sleep 0.7;"] {
        let home = Home::new();
        let (mut pty, _) = start_job(&home, &format!("{before} {kill}; read line; echo got $line"));
        edit(&mut pty);
        pty.expect("\x1a", "paused");
        pty.expect("\nahead\n", "got ahead");
        assert!(is_given_back(&mut pty));
        assert_edit_is_offered(&home);
    }
}

#[test]
fn a_stop_signal_from_outside_restores_the_terminal_first() {
    let home = Home::new();
    let (mut pty, pid) = start_job(&home, "fg");
    kill_process(pid, Signal::TSTP).unwrap();
    pty.wait_for("paused");
    assert!(is_given_back(&mut pty));
    pty.expect("\n", "t = 1/3");
    pty.expect("l", "t = 2/3");
}

#[test]
fn a_dumb_terminal_is_refused() {
    let home = Home::new();
    let mut pty = home.shell("TERM=dumb \"$HMM\" boxes; echo \"status $?\"; read line");
    pty.wait_for("status 1");
    assert!(pty.wrote("TERM is `dumb`") && !pty.wrote("\x1b"), "{}", pty.text());
}

#[test]
fn ctrl_z_with_no_shell_to_return_from_does_not_freeze() {
    let home = Home::new();
    home.boxes("").expect("\x1al", "t = 2/3");
}

#[test]
fn bad_data_is_reported_on_the_ordinary_screen() {
    let home = Home::new();
    home.write("typo.txt", "walk shpo");
    let mut pty = home.shell("\"$HMM\" weather typo.txt; echo \"status $?\"; read line");
    pty.wait_for("status 1");
    assert!(is_given_back(&mut pty) && pty.text().contains("shpo"), "{}", pty.text());
}

#[test]
fn without_a_terminal_it_says_so() {
    Home::new().shell("\"$HMM\" boxes > out.txt; read line").wait_for("needs a terminal");
}

/// The test runs itself again as the explorer, with a thread that panics once a file appears.
#[test]
fn a_panic_on_any_thread_restores_the_terminal_and_keeps_the_edit() {
    if std::env::var_os("HMM").is_some_and(|program| program == "this test") {
        std::thread::spawn(|| {
            while !std::path::Path::new("now").exists() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            panic!("on purpose");
        });
        return drop(hmm_tui::tui::run(hmm_tui::tui::Launch::of("boxes")));
    }
    let (home, tests) = (Home::new(), std::env::current_exe().unwrap());
    let mut pty = home
        .shell(&format!("HMM='this test' {tests:?} a_panic_on --nocapture; echo ended; read line"));
    pty.wait_for("t = 1/3");
    edit(&mut pty);
    home.write("now", "");
    pty.wait_for("ended");
    let output = String::from_utf8_lossy(&pty.output).into_owned();
    assert!(output.split_once("\x1b[?1049l").unwrap().1.contains("on purpose"));
    assert!(is_given_back(&mut pty));
    assert_edit_is_offered(&home);
}
