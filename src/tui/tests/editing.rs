//! Editing the model's numbers and names, and the observations.

use super::*;
use crate::model::Table;

fn row(driver: &Driver, table: Table, state: usize) -> Vec<f64> {
    driver.app.model().row(table, state).to_vec()
}

#[test]
fn a_row_typed_entry_by_entry_is_the_row_that_was_typed() {
    let mut boxes = open("boxes");
    boxes.press("<Tab>j0.1<Enter>0.6<Enter>0.3<Enter>");
    assert_eq!(row(&boxes, Table::Transitions, 0), [0.1, 0.6, 0.3]);
    boxes.press("k1/2<Enter>1/4<Enter>");
    assert_eq!(row(&boxes, Table::Transitions, 0), [0.5, 0.25, 0.25]);
}

#[test]
fn a_row_is_typed_or_pasted_whole() {
    let mut weather = open("weather");
    weather.press("<Tab>j1/4 3/4<Enter>").send(Input::Paste("[0.5, 0.5]\n".into()));
    assert_eq!(weather.app.model().transitions.matrix().flat(), [0.25, 0.75, 0.5, 0.5]);
}

#[test]
fn a_bad_number_changes_nothing_and_can_be_corrected() {
    let mut weather = open("weather");
    weather.press("<Tab>1.5<Enter>").lacks("unsaved").press("<Home><Delete>0<Enter>");
    assert_eq!(weather.app.model().start, [0.5, 0.5]);
}

#[test]
fn a_minus_before_digits_is_a_sign_and_not_a_nudge() {
    let mut nile = open("nile");
    let before = row(&nile, Table::Means, 0);
    nile.press("<Tab>jjj-3.5<Enter>");
    assert_eq!(row(&nile, Table::Means, 0), [-3.5]);
    assert_eq!(row(nile.press("u"), Table::Means, 0), before);
}

#[test]
fn the_data_follows_a_renamed_or_removed_symbol() {
    let mut weather = open_on("weather", inline("walk shop clean"));
    weather.press("<Tab>jjjryrun<Enter>").shows("seen run shop clean").shows("Rainy");
    weather.press("xy").shows("seen ? shop clean");
    assert!(weather.app.checkpoints().is_some());
    weather.press("uu").shows("seen walk shop clean");
    assert!(weather.app.checkpoints().is_some());
}

#[test]
fn observations_are_inserted_replaced_deleted_and_pasted() {
    let mut weather = open_on("weather", inline("walk"));
    weather.press("i<End>sh c<Tab><Enter>?<Esc>").shows("seen walk shop clean ?");
    weather.press("g<Tab><Tab>rclean<Esc>").shows("seen clean shop clean ?");
    weather
        .press("x")
        .send(Input::Paste("walk, walk".into()))
        .shows("seen clean walk walk clean ?");
    weather
        .press("iswim<Enter><Esc>")
        .shows("Insert: swim")
        .press("<C-u><Esc>uuuuuu")
        .lacks("unsaved");
    open("boxes").press("i白白<Esc>").shows("seen 白 白 红 白 红");
}

#[test]
fn letters_typed_after_an_unknown_symbol_do_not_answer_the_question() {
    let mut weather = open_on("weather", inline("walk"));
    let before = Model::clone(weather.app.model());
    weather.press("iwlak nay q").shows("Enter add").shows("Esc go back");
    assert!(**weather.app.model() == before);
    weather.press("<Esc>").shows("Insert: wlak").press(" <Enter>").shows("seen wlak + walk");
}

#[test]
fn every_step_can_be_deleted_and_new_ones_typed() {
    let mut boxes = open("boxes");
    boxes.press("<Tab><Tab>xxxx").shows("no observations").press("i红<Esc>").shows("P(O) = 0.54");
}

#[test]
fn names_are_added_renamed_and_removed_and_the_data_follows() {
    let mut weather = open_on("weather", inline("walk shop clean"));
    weather.press("<Tab>asFoggy<Enter>rWet<Enter>").shows("Foggy").shows("Wet").lacks("Rainy");
    weather.press("/shop<Enter>xy").shows("seen walk ? clean");
    weather.press("uuu").shows("P(O) = 0.033612").lacks("unsaved").press("<C-r>").shows("Foggy");
}

#[test]
fn a_point_before_digits_is_a_decimal_point_and_not_an_update() {
    let mut boxes = open("boxes");
    let before = boxes.app.model().clone();
    boxes.press("<Tab>j.1<Enter>").burst(".6<Enter>");
    assert_eq!(row(&boxes, Table::Transitions, 0), [0.1, 0.6, 0.3]);
    assert_eq!(boxes.app.model().emissions, before.emissions);
    assert_eq!(boxes.press("uu").app.model(), &before);
    assert_eq!(row(open("nile").press("<Tab>jjj-.5<Enter>"), Table::Means, 0), [-0.5]);
}

#[test]
fn the_editor_clears_the_sequence_for_retyping() {
    open("boxes").press("li").shows("Ctrl-X clear all").press("<C-x>白白<Esc>").shows("t = 2/2");
}

#[test]
fn a_new_model_is_typed_in_with_its_data() {
    let mut new = open("boxes");
    new.press(":new<Enter>:title Mine<Enter>1 0<Enter>ia<Esc>")
        .shows("Mine")
        .shows("P(O) = 0.666667");
    new.press("S").lacks("updating").press("<Esc>:clear<Enter>").shows("no observations");
}

#[test]
fn a_negative_variance_is_refused_and_not_taken_as_positive() {
    let mut nile = open("nile");
    let before = nile.app.model().clone();
    nile.press("<Tab>jjjj-1<Enter>").shows("variance(low) = -1");
    assert_eq!(nile.press("<Esc>").app.model(), &before);
}

#[test]
fn a_held_nudge_of_a_long_row_keeps_two_steps_of_history() {
    let mut tagger = open_vocabulary(2, 5000, 20);
    let first = Model::clone(tagger.app.model());
    let before_last = Model::clone(tagger.press("<Tab>jjj+++++").app.model());
    let last = Model::clone(tagger.press("+").app.model());
    assert!(first != before_last && before_last != last);
    assert!(**tagger.press("u").app.model() == before_last);
    assert!(**tagger.press("u").app.model() == first);
    assert!(**tagger.press("u").shows("Nothing to undo").press("<C-r><C-r>").app.model() == last);
}

#[test]
fn edits_of_a_large_model_are_the_same_on_shared_rows() {
    let mut tagger = open_vocabulary(3, 40_000, 20);
    let mut plain = Model::clone(tagger.press("<Tab>").app.model());
    for (turn, keys) in "l j jl j j j k kkk kk jjjjj . , j k".split(' ').enumerate() {
        tagger.press(keys);
        if matches!(keys, "." | ",") {
            plain = Model::clone(tagger.app.model());
        }
        for _ in 0..=turn % 3 {
            plain.nudge(tagger.app.cursor.entry, 1, &[]).unwrap();
            // With no wait between keys, jobs still share some of the model's rows.
            assert!(**tagger.burst("+").app.model() == plain, "after {keys} in turn {turn}");
        }
    }
}
