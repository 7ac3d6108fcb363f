//! The lattice, the table that it falls back to, the state diagram and the layouts.

use ratatui::layout::Size;

use super::{Driver, open, open_at, open_vocabulary};
use crate::tui::state::Pane;

fn height(driver: &Driver, pane: Pane) -> Option<u16> {
    driver.app.layout().area(pane).map(|area| area.height)
}

#[test]
fn the_lattice_falls_back_to_a_table_by_stages() {
    open_at("boxes", 120, 35).press("3").shows("┃●0.0147").shows("━ψ box3━");
    open("boxes").press("3").shows("▶●0.0147").shows("ψ box2").lacks("┃●");
    open_at("boxes", 64, 20).press("3").shows("━━━●0.042").lacks("▶");
    open_vocabulary(7, 3, 5).lacks("size of term");
    open_vocabulary(6, 3, 5).shows("size of term");
}

#[test]
fn a_short_sequence_is_shown_whole_and_hidden_steps_are_marked() {
    let mut driver = open_at("boxes", 120, 35);
    driver.press("i白<Esc>G").shows("1: 白 2: 红 3: 白 4: 红").lacks("│‹");
    driver.press("i白白白<Esc>G").shows("│‹α").lacks("›│");
    driver.press("g").shows("›│").lacks("│‹");
}

#[test]
fn the_table_of_viterbi_lists_psi() {
    let mut driver = open_at("boxes", 120, 35);
    driver.press("3|").shows("ψ box1 · box3 box2").shows("box3 · box3 box3");
}

#[test]
fn a_table_keeps_the_path_visible_beside_the_cursors_edges() {
    open_at("boxes", 120, 35).press("3|l").shows("●0.28 ━━━●0.042");
}

#[test]
fn ascii_draws_the_edges_with_ascii() {
    let mut driver = open_at("weather", 120, 35);
    for view in ["1l", "2", "3", "4", "5", "v"] {
        assert!(driver.press(":ascii<Enter>").press(view).text().is_ascii(), "{}", driver.text());
        driver.press(":ascii<Enter>");
    }
    open("weather").press(":ascii<Enter>3").shows("===*0.7>*0.01344");
}

#[test]
fn the_backtrace_points_along_the_edge_that_its_text_is_about() {
    let mut driver = open_at("weather", 100, 28);
    driver
        .press("3wGlll")
        .shows("into Rainy at step 3")
        .shows("[0.70]")
        .shows("◆ the path")
        .lacks("●");
    driver.press("|").shows("◆0.0384 ◀─━◆0.01344");
}

#[test]
fn short_data_on_a_large_screen_gets_a_tall_lattice_and_no_overview() {
    let driver = open_at("dice", 200, 50);
    assert!(height(&driver, Pane::Trellis) >= Some(16), "{}", driver.text());
    assert_eq!(height(&driver, Pane::Overview), None);
}

#[test]
fn the_presenters_layout_has_the_lattice_and_why_alone() {
    let mut driver = open("boxes");
    driver.press("&l").shows("│ 0.077").shows("0.154 × 0.5").lacks("Model").lacks("Observations");
    driver.press("wllll").shows("│ 0.077").shows("0.154 × 0.5");
    driver.press("<Esc><Esc>").shows("Model");
}

#[test]
fn the_diagram_has_self_loops_and_emissions() {
    open("weather").press("v").shows("╭─0.7─╮").shows("walk 0.1").shows("clean 0.5");
    open("earthquakes").press("v").shows("╭─0.8─╮").shows("30 ± 5.477").shows("█");
    for states in 1..=8 {
        let mut driver = open_vocabulary(states, 12, 5);
        for (width, height) in [(30, 12), (80, 24), (200, 50)] {
            driver.app.ui.size = Size::new(width, height);
            driver.press("v").shows("State diagram").press("<Esc>");
        }
    }
}
