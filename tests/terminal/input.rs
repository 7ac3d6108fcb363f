//! Keys, pastes and clicks, as terminals really send them.

use vt100::MouseProtocolMode;

use crate::Home;

#[test]
fn piped_data_leaves_the_keyboard_working() {
    let home = Home::new();
    let mut pty = home.shell("echo walk shop clean walk walk | \"$HMM\" weather -");
    pty.wait_for("t = 1/5");
    pty.expect("G", "t = 5/5");
}

#[test]
fn keys_typed_before_the_first_frame_are_kept() {
    let home = Home::new();
    let mut pty = home.shell("read line; exec \"$HMM\" boxes");
    pty.expect("\nll", "t = 3/3");
}

#[test]
fn the_pieces_of_an_arrow_key_do_no_harm() {
    let home = Home::new();
    let mut pty = home.boxes("");
    // Esc twice is one Esc to crossterm, so this is what an arrow cut after its Esc looks like.
    pty.expect("\x1b\x1b[C", "t = 2/3");
    // If the rest comes too late to be joined, it is typed.
    pty.send("[A[B[C[D");
    pty.expect("u", "Nothing to undo");
}

#[test]
fn an_old_style_mouse_report_cut_after_its_esc_is_not_typed() {
    let home = Home::new();
    let mut pty = home.boxes("");
    // The wheel turns down in column 81, which is sent as `q`.
    pty.send("\x1b\x1b[Maq%");
    pty.expect("?", "Help");
    // Here the rest comes only after the Esc has been acted on.
    pty.send("\x1b");
    pty.wait_until("the help to close", |pty| !pty.text().contains("Help"));
    pty.send("[M#q%");
    pty.expect("u", "Nothing to undo");
}

#[test]
fn ctrl_h_erases() {
    Home::new().boxes("").expect(":39\x08\r", "t = 3/3");
}

#[test]
fn a_chinese_input_method_reaches_the_help_and_the_command_line() {
    let home = Home::new();
    let mut pty = home.boxes("");
    pty.expect("：2\r", "t = 2/3");
    pty.expect("？", "Help");
}

#[test]
fn a_paste_is_data_and_never_keys() {
    let home = Home::new();
    let mut pty = home.boxes("");
    assert!(pty.emulator.screen().bracketed_paste());
    pty.expect("\x1b[200~q\r:q!\r\x1b[201~", "\"q\"");
    pty.expect("\x1b", "i edit data");
    pty.expect("i\x1b[200~红 白\r白\x1b[201~", "/6");
}

#[test]
fn the_mouse_reports_clicks_alone_and_can_be_turned_off() {
    let home = Home::new();
    let mut pty = home.boxes("");
    assert_eq!(pty.emulator.screen().mouse_protocol_mode(), MouseProtocolMode::PressRelease);
    pty.expect("\x1b[<65;60;5M", "t = 2/3");
    pty.send(":mouse\r");
    pty.wait_until("no mouse", |pty| {
        pty.emulator.screen().mouse_protocol_mode() == MouseProtocolMode::None
    });
    assert!(!home.boxes("--no-mouse").wrote("\x1b[?1000h"));
}
