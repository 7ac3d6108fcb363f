//! What is sent to the terminal.

use std::num::NonZeroU16;

use rustix::termios::{Winsize, tcsetwinsize};
use vt100::{Cell, Color};

use crate::{Home, Pty};

fn cells(pty: &Pty) -> impl Iterator<Item = &Cell> {
    (0..24).flat_map(move |row| {
        (0..80).filter_map(move |column| pty.emulator.screen().cell(row, column))
    })
}

#[test]
fn a_resize_repaints_without_asking_where_the_cursor_is() {
    let home = Home::new();
    let mut pty = home.boxes("");
    let [rows, cols] = [30, 120].map(|cells| NonZeroU16::new(cells).unwrap());
    pty.emulator.set_size(rows, cols);
    let size = Winsize { ws_row: 30, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
    tcsetwinsize(pty.link.as_ref().unwrap(), size).unwrap();
    pty.wait_until("the hints on the new last row", |pty| {
        pty.text().lines().nth(29).is_some_and(|line| line.contains('?'))
    });
    pty.emulator.process(b"\x1b[2J");
    pty.expect("\x0c", "t = 1/3");
    assert!(!pty.wrote("\x1b[6n"));
}

#[test]
fn a_late_answer_about_the_background_changes_the_theme_and_types_nothing() {
    let home = Home::new();
    let mut pty = home.boxes("");
    assert!(pty.wrote("\x1b]11;?"));
    let colours = |pty: &Pty| cells(pty).take(160).map(Cell::fgcolor).collect::<Vec<_>>();
    let dark = colours(&pty);
    pty.expect("l\x1b]11;rgb:ffff/ffff/ffff\x1b\\l", "t = 3/3");
    assert_ne!(colours(&pty), dark);
    pty.expect("u", "Nothing to undo");
}

#[test]
fn colours_come_from_the_256_and_leave_the_background_alone() {
    let home = Home::new();
    let pty = home.boxes("");
    assert!(cells(&pty).any(|cell| matches!(cell.fgcolor(), Color::Idx(_))));
    assert!(!pty.wrote("8;2;"));
    assert!(cells(&pty).filter(|cell| cell.bgcolor() == Color::Default).count() > 80 * 24 / 2);
}

#[test]
fn no_color_keeps_bold_and_reverse() {
    let home = Home::new();
    let mut pty = home.shell("NO_COLOR=1 exec \"$HMM\" boxes");
    pty.wait_for("Observations");
    pty.wait_until("emphasis", |pty| cells(pty).any(Cell::inverse) && cells(pty).any(Cell::bold));
    assert!(!pty.wrote("8;5;"));
}

#[test]
fn ascii_draws_nothing_of_doubtful_width() {
    let home = Home::new();
    let mut pty = home.shell("exec \"$HMM\" nile --ascii");
    pty.wait_for("t = 1/100");
    pty.expect("c", "surprise");
    assert!(pty.output.is_ascii(), "{}", pty.text());
}

#[test]
fn a_locale_with_another_encoding_gets_ascii() {
    let home = Home::new();
    for (locale, is_ascii) in [("LANG=en_US.ISO-8859-1", true), ("LANG=C.KOI8-R LC_ALL=C", false)] {
        let mut pty = home.shell(&format!("{locale} exec \"$HMM\" weather"));
        pty.wait_for("t = 1/3");
        assert_eq!(pty.output.is_ascii(), is_ascii, "{locale}");
    }
}

/// Like tmux, the emulator gives `☀️` one column where the explorer gives it two.
#[test]
fn an_emoji_with_a_variation_selector_leaves_no_stale_text() {
    let home = Home::new();
    let model = "states = ['☀️ dry', '☁️☁️']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n\
                 observations = 'H T'\n\
                 emissions = { symbols = ['H', 'T'], probabilities = [[0.5, 0.5], [0.8, 0.2]] }\n";
    home.write("sky.toml", model);
    let mut pty = home.shell("exec \"$HMM\" sky.toml");
    pty.wait_for("t = 1/2");
    pty.expect("?", "Help");
    pty.expect("\x1bu", "Nothing to undo");
    let rows = |pty: &Pty| -> Vec<String> {
        let rows = pty.emulator.screen().rows(0, 80).take(23);
        rows.map(|row| row.trim_end().to_owned()).collect()
    };
    let updated = rows(&pty);
    pty.emulator.process(b"\x1b[2J");
    pty.expect("\x0c", "q quit");
    assert_eq!(updated, rows(&pty));
}

#[test]
fn a_popup_keeps_its_border_over_wide_characters() {
    let home = Home::new();
    // Every other name is shifted by a cell, so half of them straddle any column.
    let record = |row: usize| format!(">{}{}\n红\n", "x".repeat(row % 2), "白".repeat(20));
    home.write("names.txt", &(0..30).map(record).collect::<String>());
    let mut pty = home.shell("exec \"$HMM\" boxes names.txt");
    pty.wait_for("t = 1/1");
    pty.expect("i白\r\x1bS", "per step");
    pty.send("q");
    pty.wait_until("an unbroken border", |pty| {
        let at = |row, column| pty.emulator.screen().cell(row, column).unwrap().contents();
        let mut corners = (3..24).flat_map(|row| (12..29).map(move |column| (row, column)));
        corners.find(|&(row, column)| at(row, column) == "╭").is_some_and(|(top, left)| {
            (top + 1..24).map(|row| at(row, left)).find(|&glyph| glyph != "│") == Some("╰")
        })
    });
}

#[test]
fn a_flat_or_impossible_likelihood_draws() {
    let home = Home::new();
    let model = "states = ['a']\ntransitions = [[1]]\n[emissions]\nsymbols = ['x', 'y']\nprobabilities = [[1, 0]]";
    home.write("sure.toml", model);
    let mut pty = home.shell("exec \"$HMM\" sure.toml --obs 'x x'");
    pty.wait_for("t = 1/2");
    pty.expect("t", "converged");
    pty.expect("iy\r\x1btG", "t = 3/3");
}

#[test]
fn control_characters_in_labels_never_reach_the_terminal() {
    let home = Home::new();
    home.write("bad.csv", "when,flow\n\x1b]0;owned\x07,1000\n\x1b[5mb,900\n");
    let mut pty = home.shell("exec \"$HMM\" nile bad.csv --column flow --time when");
    pty.wait_for("t = 1/2");
    pty.expect("c", "surprise");
    pty.expect("s", "Segments");
    assert!(!pty.wrote("\x1b]0;") && !pty.wrote("\x1b[5m"));
}

#[test]
fn keys_that_change_nothing_send_nothing() {
    let home = Home::new();
    let mut pty = home.boxes("");
    // A copy changes the same cells each time, and its escape sequence marks a place in the output.
    let mut copies = 0;
    let mut marked = |pty: &mut Pty, keys: &str| {
        pty.send(keys);
        copies += 1;
        let marks = |pty: &Pty| String::from_utf8_lossy(&pty.output).matches("\x1b]52;c;").count();
        pty.wait_until("a copy", |pty| marks(pty) == copies);
    };
    marked(&mut pty, "y");
    pty.wait_for("Copied");
    marked(&mut pty, "y");
    marked(&mut pty, "y");
    marked(&mut pty, "y");
    let output = String::from_utf8_lossy(&pty.output);
    let between = output.rsplit("\x1b]52;c;").nth(1).unwrap();
    assert!(between.ends_with("\x1b\\") && between.matches('\x1b').count() == 1, "{between:?}");
}
