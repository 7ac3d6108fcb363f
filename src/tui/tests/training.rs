//! Training, stepping through its updates, freezing, and the intervals of what it estimates.

use tempfile::TempDir;

use super::covariates::{PLAIN, open_table};
use super::*;
use crate::model::Table;

#[test]
fn training_converges_and_is_one_step_of_the_history() {
    let mut casino = open("casino");
    let before = casino.app.model().clone();
    casino.press("t").shows("converged").shows("unsaved");
    let trained = casino.app.model().clone();
    assert_ne!(trained, before);
    assert_eq!(casino.press("u").lacks("unsaved").app.model(), &before);
    assert_eq!(casino.press("<C-r>").shows("converged").app.model(), &trained);
}

#[test]
fn updates_go_forward_and_back_with_their_changes_marked() {
    let mut boxes = open("boxes");
    // The first update's start is γ at the first step.
    let once = boxes.press(".").shows("1/1").shows(".322▾").app.model().clone();
    boxes.press("..").shows("3/3").press(",,").shows("1/3");
    assert_eq!(boxes.app.model(), &once);
    boxes.press(",").shows("P(O) = 0.130218").lacks("unsaved");
}

#[test]
fn frozen_numbers_stay_as_they_are() {
    let mut casino = open("casino");
    let before = casino.app.model().clone();
    casino.press("<Tab>jF:freeze emissions<Enter>t").shows("*");
    let after = casino.app.model();
    assert_eq!(after.emissions, before.emissions);
    assert_eq!(after.row(Table::Transitions, 0), before.row(Table::Transitions, 0));
    assert_ne!(after.row(Table::Transitions, 1), before.row(Table::Transitions, 1));
}

#[test]
fn thawing_when_nothing_is_frozen_changes_nothing() {
    open("casino").press(":thaw<Enter>").shows("Nothing is frozen").lacks("unsaved");
}

#[test]
fn freezing_several_tables_freezes_them_all_in_one_step() {
    let mut nile = open("nile");
    let mut frozen_after = |keys| {
        let frozen = nile.press(keys).app.frozen();
        [Table::Means, Table::Variances].map(|table| frozen.contains(table.at(0, 0)))
    };
    assert_eq!(frozen_after(":freeze means<Enter>:freeze emissions<Enter>"), [true, true]);
    assert_eq!(frozen_after(":freeze emissions<Enter>"), [false, false]);
    assert_eq!(frozen_after("u"), [true, true]);
    assert_eq!(frozen_after("u"), [true, false]);
}

#[test]
fn the_entry_under_the_cursor_shows_its_interval_once_the_model_is_trained() {
    let mut nile = open("nile");
    nile.press("<Tab>jjj500<Enter>:errors<Enter>").shows("No intervals").lacks("95%");
    let entry = nile.press("ut<Esc><Tab>gkkkkkkjjjl").app.cursor.entry;
    let summary = nile.app.errors().unwrap().clone().unwrap();
    let interval = summary.interval(entry).unwrap();
    assert!(interval.lower < 1097.0 && 1097.0 < interval.upper && interval.standard_error < 40.0);
    nile.shows(&format!("95%: {:.0} to {:.0}", interval.lower, interval.upper));
    nile.press("kkk").shows("No interval: one sequence");
}

#[test]
fn overfitting_counts_only_the_parameters_that_are_free() {
    let folder = TempDir::new().unwrap();
    // One start, two transitions and two means are left.
    let model = format!("frozen = ['variances']\n{PLAIN}");
    let mut driver = open_table(&folder, &model, "y\n0\n1\n9\n8\n");
    driver.press("t").shows("4 observations for 5 free parameters");
    open_table(&folder, &model, "y\n0\n1\n9\n8\n0\n9\n").press("t").lacks("overfitted");
}
