//! The panes of the main screen, the cursor and the mouse.

use ratatui::style::Color;

use super::*;
use crate::model::Table;
use crate::tui::draw::text;
use crate::tui::terminal::{Mouse, MouseKind};
use crate::tui::{Look, ThemeName};

#[test]
fn the_first_screen_has_every_pane_and_the_textbook_numbers() {
    let mut boxes = open("boxes");
    for part in ["Model", "Trellis", "Why", "Baum-Welch", "Observations", "built-in", "t = 1/3"] {
        boxes.shows(part);
    }
    boxes.shows("P(O) = 0.130218").shows("0.1104").shows("0.2451").shows("Viterbi box3 box3 box3");
}

#[test]
fn each_view_has_its_numbers() {
    let mut boxes = open("boxes");
    boxes.press("2").shows("0.1882").press("3").shows("●0.0147").press("4").shows("0.1852");
    boxes.press("5").shows("box1→box1 0.1037");
    boxes.press("1#").shows("0.1852").press("#").shows("-2.30259");
}

#[test]
fn the_inputs_of_a_cell_are_highlighted() {
    open("boxes").press("|l").shows("[0.30]").shows("┬▶").shows("━╯");
}

#[test]
fn keys_and_commands_move_the_cursor() {
    let mut casino = open("casino");
    casino.press("G").shows("t = 300/300").press("：17<Enter>").shows("t = 17/300");
    casino.press("g<Left>").shows("t = 1/300").press(":9999<Enter>").shows("t = 300/300");
    casino.press("/loa<Enter>");
    assert_eq!(casino.app.cursor.state, 1);
}

#[test]
fn a_mistyped_command_is_kept_and_corrected() {
    let mut boxes = open("boxes");
    boxes.press(":thme<Enter>").shows("did you mean :theme?");
    boxes.press("<C-u>the<Tab>l<Tab><Enter>");
    assert_eq!(boxes.app.theme().0, ThemeName::Light);
}

#[test]
fn plain_numbers_continue_past_the_underflow_of_an_f64() {
    // Each step halves α exactly, and 2^-1075 is the first to round to zero.
    let folder = tempfile::tempdir().unwrap();
    let flat = "states = ['s']\ntransitions = [[1]]\nemissions = { symbols = ['a', 'b'], probabilities = [[0.5, 0.5]] }";
    let mut long = open_on(write(folder.path(), "m.toml", flat), inline(&"a ".repeat(1200)));
    long.press(":underflow<Enter>").shows("t = 1075/1200").shows("↓1075").shows("e-324");
}

#[test]
fn impossible_data_is_located_and_stays_editable() {
    let folder = tempfile::tempdir().unwrap();
    let mut stuck = open_on(write(folder.path(), "m.toml", ONE_WAY), inline("a b a"));
    stuck.shows("impossible at step 3").press("t").shows("Cannot train");
    stuck.press("G<Tab><Tab>x").lacks("impossible").shows("P(O) = 0.5");
}

#[test]
fn disagreements_and_ties_are_marked() {
    open("boxes").press("3l").shows("≠ Viterbi box3 · γ box2");
    let folder = tempfile::tempdir().unwrap();
    let twins = COIN
        .replace("[0.8, 0.2]]", "[0.5, 0.5]]")
        .replace("[0.9, 0.1], [0.2, 0.8]", "[0.5, 0.5], [0.5, 0.5]");
    open(write(folder.path(), "m.toml", &twins)).press("3l").shows("= a tie");
}

#[test]
fn a_gap_shows_what_it_probably_was() {
    open_on("weather", inline("?")).shows("? is probably shop 36.0%, clean 34.0%, walk 30.0%");
}

#[test]
fn the_picker_opens_a_model() {
    let mut picker = Driver::new(Launch::default(), 80, 24).unwrap();
    picker.shows("Choose a model").press("<Esc>").shows("Choose a model");
    picker.press("<Enter>").shows("Rainy").lacks("Choose a model");
}

#[test]
fn tab_reaches_every_pane_of_a_tiny_screen() {
    let mut tiny = Driver::new(Launch::of("boxes"), 40, 10).unwrap();
    for title in ["Model", "Observations", "Baum-Welch", "Why", "t = 1/3"] {
        tiny.press("<Tab>").shows(title);
    }
}

#[test]
fn the_mono_ascii_look_has_no_colour_and_no_unicode() {
    let look = Look { theme: Some(ThemeName::Mono), ascii: true, mouse: false };
    let mut plain = Driver::new(Launch { look, ..Launch::of("casino") }, 200, 50).unwrap();
    for key in ["l", "j", "j", "2", "3", "4", "5", ".", "<Tab>", "?", "G", "<Esc>", ":"] {
        let shot = plain.press(key).shot();
        assert_eq!(shot.text().replace(|letter: char| letter.is_ascii(), ""), "", "after {key}");
        assert!(shot.buffer.content.iter().all(|cell| [cell.fg, cell.bg] == [Color::Reset; 2]));
    }
}

/// A ring of states, each of which emits its own symbol.
fn ring(states: usize) -> String {
    let names = |letter: char| (0..states).map(|at| format!("{letter}{at}")).collect::<Vec<_>>();
    let rows = |table: &str, letter: char, ahead: usize| -> String {
        let row = |at| format!("{table}.s{at} = {{ {letter}{} = 1 }}\n", (at + ahead) % states);
        (0..states).map(row).collect()
    };
    let (moves, shows) = (rows("transitions", 's', 1), rows("emissions.probabilities", 'w', 0));
    format!("states = {:?}\nemissions.symbols = {:?}\n{moves}{shows}", names('s'), names('w'))
}

#[test]
fn many_states_are_heat_maps_and_the_likeliest_come_first() {
    let folder = tempfile::tempdir().unwrap();
    let mut ring = open_on(write(folder.path(), "m.toml", &ring(40)), inline("w33 w34"));
    ring.press("2").shows("likeliest first").shows("γ s33 1").press("kk").shows("s33▾");
    ring.press("^/s2<Enter>").lacks("likeliest first").press("/w39<Enter>").shows("b(s2, w39) = 0");
}

#[test]
fn known_states_and_words_are_shown_beside_the_path() {
    let folder = tempfile::tempdir().unwrap();
    let data = write(folder.path(), "d.csv", "did,sky\nwalk,Rainy\nshop,Rainy\nclean,\n");
    let mut launch = Launch { sources: vec![Source::File(data)], ..Launch::of("weather") };
    launch.options.labels = Some("sky".into());
    Driver::new(launch, 80, 24)
        .unwrap()
        .shows("Viterbi Sunny Rainy")
        .shows("known Rainy Rainy")
        .shows("✗");
    open_on("segment", inline("我们喜欢学习")).shows("words 我们/喜欢/学习/");
}

#[test]
fn the_mouse_clicks_cells_and_turns_the_wheel() {
    let mut boxes = open("boxes");
    let mut point = |kind, text: &str| {
        let screen = boxes.text();
        let place = |(y, line): (usize, &str)| Some((text::width(&line[..line.find(text)?]), y));
        let (x, y) = screen.lines().enumerate().find_map(place).unwrap();
        boxes.send(Input::Mouse(Mouse { kind, at: (x as u16, y as u16).into() })).app.cursor
    };
    let cursor = point(MouseKind::Click, "0.1104");
    assert_eq!((cursor.step, cursor.state), (1, 1));
    assert_eq!(point(MouseKind::WheelDown, "0.1104").step, 2);
    assert_eq!(point(MouseKind::Click, "0.70").entry, Table::Probabilities.at(2, 0));
}

#[test]
fn ascii_names_the_enter_key_and_a_crowded_row_shows_where_decodings_differ() {
    let mut launch = Launch::of("gc");
    launch.look.ascii = true;
    let mut gc = Driver::new(launch, 200, 50).unwrap();
    gc.press("1l")
        .shows("Enter to alpha_1(")
        .shows("as Viterbi")
        .press("p")
        .shows("Enter redraw it");
}
