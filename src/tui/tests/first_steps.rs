//! What a newcomer meets in the first minutes.

use super::{Driver, Launch, open, open_at};
use crate::explain::Quantity;
use crate::model::Table;
use crate::tui::terminal::Input;

fn paste<'a>(driver: &'a mut Driver, text: &str) -> &'a mut Driver {
    driver.send(Input::Paste(text.into()))
}

fn numbers(driver: &Driver, table: Table) -> Vec<f64> {
    let numbers = driver.app.model().numbers(table).unwrap().iter();
    numbers.map(|number| (number * 1e9).round() / 1e9).collect()
}

#[test]
fn the_description_is_on_the_first_screen() {
    open("boxes").shows("red (红)");
    open("nile").shows("flow at Aswan");
    open_at("boxes", 120, 35).press("ll3").shows("red (红) or white (白)");
}

#[test]
fn the_tour_explains_the_model_and_skips_one_stop_at_a_time() {
    let mut driver = open("weather");
    driver.press("T").shows("In a hidden Markov model");
    for stop in 2..=8 {
        driver.press("T").shows(&format!("Tour {stop}/8"));
        assert_eq!(driver.has("The model has changed"), stop == 6);
        assert_eq!(driver.app.run().is_some(), [6, 7].contains(&stop));
    }
    driver.press("T").lacks("Tour");
}

#[test]
fn overfitting_is_reported_and_more_data_is_offered() {
    let mut driver = open("weather");
    driver.press("t").shows("overfitted").shows("3 observations for 7 free parameters");
    driver.shows(":sample").lacks("converged");
    driver.press(":sample<Enter>").shows("/500");
    assert_eq!(numbers(&driver, Table::Transitions), [0.7, 0.3, 0.4, 0.6]);
    driver.press("t").lacks("overfitted");
    open("ice-cream").press("t").shows("converged");
}

#[test]
fn long_or_numeric_data_opens_on_gamma_and_ln_p() {
    for name in ["nile", "casino", "earthquakes", "gc"] {
        let mut driver = open_at(name, 120, 35);
        assert_eq!(driver.app.cursor.quantity, Quantity::Gamma);
        driver.shows("ln").lacks("e-1").lacks("e-2").lacks("(O) =");
        driver.press("1").shows("(O) =");
    }
}

#[test]
fn an_exercise_is_typed_and_pasted_into_a_new_model() {
    let mut driver = Driver::new(Launch::default(), 80, 24).unwrap();
    driver.shows("new model").press("nb1 b2 b3 / red white<Enter>").shows("3 states");
    driver.press("0.2 0.4 0.4<Enter>");
    paste(&mut driver, "\tb1\tb2\tb3\nb1\t0.5\t0.2\t0.3\nb2\t0.3\t0.5\t0.2\nb3\t0.2\t0.3\t0.5\n");
    paste(&mut driver, r"\begin{bmatrix} 1/2 & 1/2 \\ .4 & .6 \\ 70% & 30% \end{bmatrix}");
    driver.press("ir w r <Esc>").shows("P(O) = 0.130218");
}

#[test]
fn a_pasted_matrix_is_one_edit_and_a_bad_row_is_named() {
    let mut driver = open("weather");
    paste(driver.press("<Tab>jj"), "np.array([[0.9, 0.1], [0.2, 0.8]])");
    assert_eq!(numbers(&driver, Table::Transitions), [0.9, 0.1, 0.2, 0.8]);
    paste(driver.press("uk"), "0.5 0.5\n-1 2").shows("in the row of Sunny");
    assert_eq!(numbers(&driver, Table::Transitions), [0.7, 0.3, 0.4, 0.6]);
}

#[test]
fn an_unknown_symbol_can_be_added() {
    let mut driver = open("weather");
    driver.press("iswim<Enter>").shows("add \"swim\"").press("<Esc>").shows("Insert: swim");
    driver.press("<Enter><Enter>walk <Esc>").shows("/5");
    paste(&mut driver, "read shop sleep")
        .shows("add \"read\", \"sleep\"")
        .press("<Enter>")
        .shows("/8");
    assert_eq!(driver.app.model().symbols().unwrap().len(), 6);
}

#[test]
fn digits_switch_views_unless_they_go_on_to_a_number() {
    let mut driver = open("weather");
    driver.press("<Tab>253");
    assert_eq!(driver.app.cursor.quantity, Quantity::Delta);
    assert!(!driver.press("1<Enter><Esc>3<Enter><Enter>").app.document.is_unsaved());
    for (keys, value) in [("1/4", 0.25), ("35%", 0.35), ("1.0", 1.0), (".3", 0.3), ("1 0", 1.0)] {
        driver.press("<PageUp>g").press(keys).press("<Enter>");
        assert_eq!(numbers(&driver, Table::Start)[0], value, "{keys}");
        assert_eq!(driver.app.cursor.quantity, Quantity::Delta);
    }
}

#[test]
fn an_update_is_shown_for_every_entry() {
    let mut driver = open("boxes");
    driver.press(".").shows("old count total new").press("Z");
    driver
        .shows("a(box1 → box3) 0.30000 0.16357 ÷ 0.50753 = 0.32229▴")
        .shows("b(box3, 白)")
        .shows("π(box1)");
}

#[test]
fn the_curve_of_hot_days_moves_with_each_update() {
    let mut driver = open_at("ice-cream", 120, 35);
    let mut curve = |keys| {
        let text = driver.press(keys).shows("P(Hot)").lacks("share 3").text();
        text.lines().skip_while(|line| !line.contains("Overview")).take(6).collect::<String>()
    };
    let [before, first, second, back] = ["", ".", ".", ",,"].map(&mut curve);
    assert!(before != first && first != second && back == before);
}

#[test]
fn shades_have_a_legend_and_a_pane_has_one_notation() {
    open_at("weather", 120, 35).shows("probability 0 1").shows("share of step 0 1");
    open_at("weather", 120, 35).press("t").shows("e-42").lacks("≈0");
    open("weather").press("t").shows("≈0").lacks(">.9");
    open_at("dice", 200, 50).shows("8.33333e-2").shows("2.35854e-5").lacks("0.0012963");
}

#[test]
fn each_scaling_factor_has_its_own_name_and_derivation() {
    let mut driver = open_at("boxes", 100, 28);
    driver.press("l#").shows("c₂ = 0.1426 + 0.2044 + 0.1122").shows("Rabiner");
    driver.press("jjj").shows("d₂ = 0.18 + 0.1633 + 0.19").shows("Rabiner scales β").lacks("c₂");
}

#[test]
fn enter_takes_the_first_lesson_of_a_fresh_menu() {
    open("weather").press("M<Enter>").shows("Pseudocode");
}

#[test]
fn names_formulas_and_numbers_are_not_truncated() {
    open("gc").shows("Trellis");
    open("earthquakes").shows("calm normal active").lacks("…");
    open("nile").press(".<Tab>jjjj").shows("/Σₜ γₜ").lacks("Σₜ …");
    open_at("dice", 200, 50).shows(".125 .125").lacks("0.12 ");
    let text = open_at("casino", 120, 35).text();
    let strip = text.split("Observations").nth(1).unwrap();
    assert!(
        !strip.split_whitespace().any(|word| ["loa", "l", "f", "fai"].contains(&word)),
        "{text}"
    );
}
