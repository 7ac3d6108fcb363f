//! The bytes that one key may send to the terminal: 3 kB, or 6 kB for a lattice on a large screen.

use ratatui::layout::Size;

use super::{Driver, Launch, inline, open_vocabulary};
use crate::tui::terminal::Painter;

const BUDGET: usize = 3000;
const LARGE_LATTICE: usize = 6000;

/// The most bytes that one of `count` presses of `key` sends, after the keys of `setup`.
fn most_sent(driver: &mut Driver, setup: &str, key: &str, count: usize) -> usize {
    let mut painter = Painter::default();
    let mut sent = |keys| painter.paint(driver.press(keys).shot().buffer, None).len();
    sent(setup);
    (0..count).map(|_| sent(key)).max().unwrap()
}

/// Steps through every view at `size`.
fn check_steps(driver: &mut Driver, (width, height): (u16, u16), steps: usize, budget: usize) {
    driver.app.ui.size = Size::new(width, height);
    let states = driver.app.model().states.len();
    let most = ["g1", "g2", "g3", "g4", "g5"].map(|view| most_sent(driver, view, "l", steps));
    assert!(
        most.iter().all(|&bytes| bytes <= budget),
        "{most:?}: {states} states at {width}×{height}"
    );
}

fn few_states() -> impl Iterator<Item = Driver> {
    let built_in = ["casino", "dice", "earthquakes", "nile"].map(super::open);
    built_in.into_iter().chain((2..=6).map(|states| open_vocabulary(states, 5, 200)))
}

#[test]
fn a_step_on_a_small_screen_keeps_to_the_budget() {
    for mut driver in few_states() {
        check_steps(&mut driver, (80, 24), 16, BUDGET);
        check_steps(driver.press("z"), (80, 24), 8, BUDGET);
    }
}

#[test]
fn a_step_in_a_large_lattice_keeps_to_its_budget() {
    for mut driver in few_states() {
        check_steps(&mut driver, (200, 50), 10, LARGE_LATTICE);
        check_steps(driver.press("&"), (200, 50), 8, LARGE_LATTICE);
    }
}

#[test]
fn a_step_in_a_large_table_keeps_to_the_budget() {
    for name in ["casino", "earthquakes", "nile"] {
        check_steps(super::open(name).press("|"), (200, 50), 70, BUDGET);
    }
    for (states, words) in [(12, 8), (25, 20), (45, 60), (100, 4)] {
        check_steps(&mut open_vocabulary(states, words, 3000), (200, 50), 70, BUDGET);
    }
}

#[test]
fn a_key_in_the_list_of_paths_keeps_to_the_budget() {
    for len in [3, 7, 14, 24, 60] {
        let data: String = ["红", "白", "白", "红", "红"].into_iter().cycle().take(len).collect();
        let launch = Launch { sources: vec![inline(&data)], ..Launch::of("boxes") };
        for (setup, budget) in [("p", LARGE_LATTICE), ("|p", BUDGET)] {
            let most =
                most_sent(&mut Driver::new(launch.clone(), 200, 50).unwrap(), setup, "j", 18);
            assert!(most <= budget, "{most} bytes on {len} steps, after {setup}");
        }
    }
}
