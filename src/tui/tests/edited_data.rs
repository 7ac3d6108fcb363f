//! Edits to a table of data are checked, and read back the same once saved.

use std::fs::read_to_string;

use super::folder::{Folder, SCORES, SYMBOLS, driven_by};
use super::*;

/// ln P of all the data on screen.
fn ln_p(driver: &Driver) -> f64 {
    let engine = crate::engine::Engine::new(driver.app.model().clone());
    engine.score(driver.app.data()).unwrap().iter().map(|score| score.log_likelihood).sum()
}

#[track_caller]
fn assert_ln_p(driver: &Driver, expected: f64) {
    assert!((ln_p(driver) - expected).abs() < 1e-9, "{} is not {expected}", ln_p(driver));
}

#[test]
fn saved_scores_read_back() {
    // Only the paths A A and B A are possible.
    let expected = (0.6 * (-2.0f64).exp() * 0.9 + 0.4 * (-1.0f64).exp() * 0.2).ln() - 3.0;
    let folder = Folder::new(SCORES, "B,A\n-7,-7\n-1,-2\n-inf,-3\n");
    let mut driver = folder.open("d.csv");
    driver.press("i<Delete><Esc>");
    for name in ["e.csv", "e.json", "e.txt", "e.npy"] {
        driver.press(&folder.save(name)).lacks("unsaved");
        assert_ln_p(&folder.open(name), expected);
    }
    assert!(read_to_string(folder.path("e.csv")).unwrap().starts_with("sequence,step,A,B\n"));
}

#[test]
fn saved_scores_are_not_transformed_twice() {
    let folder = Folder::new(&format!("{SCORES}\ndata.transform = 'log'"), "A,B\n0.5,0.25\n");
    folder.open("d.csv").press(&folder.save("e.csv"));
    assert_ln_p(&folder.open("e.csv"), (0.6f64 * 0.5 + 0.4 * 0.25).ln());
}

#[test]
fn typed_covariates_are_saved_in_a_file_of_their_own() {
    let folder = Folder::new(&driven_by("z"), "o,z\nx,2\ny,1\n");
    let mut driver = open(folder.path("m.toml"));
    driver.press("ixy<Esc>:set z 1<Enter>h:set z 2<Enter>");
    driver.press(&format!(":w {}", folder.answer("n.toml"))).shows("n-data.csv");
    driver.shows("unsaved").press(&folder.answer("e.csv")).lacks("unsaved");
    let again = open_on(folder.path("n.toml"), Source::File(folder.path("e.csv")));
    assert_ln_p(&again, ln_p(&folder.open("d.csv")));
}

#[test]
fn sequences_of_one_name_stay_apart_in_a_saved_table() {
    let folder = Folder::new(SYMBOLS, "sequence,step,o\na,1,x\na,2,y\nb,1,y\n");
    let sources = vec![Source::File(folder.path("d.csv")); 2];
    let mut driver = Driver::new(Launch { sources, ..folder.launch("d.csv") }, 200, 40).unwrap();
    let expected = ln_p(driver.press(&folder.save("e.csv")));
    let again = folder.open("e.csv");
    assert_eq!(again.app.data().len(), 4);
    assert_ln_p(&again, expected);
}

#[test]
fn a_renaming_saves_the_data_that_has_the_old_name() {
    let cases = [
        (SYMBOLS, "o\ny\nx\n", None, "<Tab>jjjryw<Enter>"),
        (SYMBOLS, "o,state\ny,A\nx,B\n", Some("state"), "<Tab>rC<Enter>"),
        (SCORES, "B,A\n-1,-2\n-3,-0.5\n", None, "<Tab>rC<Enter>"),
    ];
    for (model, rows, labels, keys) in cases {
        let folder = Folder::new(model, rows);
        let open = |name| {
            let mut launch = folder.launch(name);
            launch.options.labels = labels.map(String::from);
            Driver::new(launch, 200, 40).unwrap()
        };
        let mut driver = open("d.csv");
        let before = ln_p(&driver);
        driver.press(keys).press("<C-s>").shows("Save the edited data as");
        driver.press(&folder.answer("e.csv")).lacks("unsaved");
        assert_ln_p(&open("e.csv"), before);
    }
}

#[test]
fn a_lag_of_another_column_follows_edits_and_reads_back() {
    for term in ["lag(z)", "lag(z, 2)", "diff(z)", "lag(g=b)"] {
        let rows = "o,z,g\nx,1,a\ny,3,b\nx,-2,a\nx,0.5,b\ny,2,b\ny,-1,a\nx,4,a\n";
        let folder = Folder::new(&driven_by(term), rows);
        write(folder.0.path(), "less.csv", &rows.replace("x,-2,a\n", ""));
        write(folder.0.path(), "least.csv", &rows.replace("y,3,b\nx,-2,a\n", ""));
        let expected = ln_p(&folder.open("less.csv"));
        let mut driver = folder.open("d.csv");
        assert_ln_p(driver.press(":3<Enter>i<Delete><Esc>").press(&folder.save("e.csv")), expected);
        let mut again = folder.open("e.csv");
        assert_ln_p(&again, expected);
        assert_ln_p(again.press(":2<Enter>i<Delete><Esc>"), ln_p(&folder.open("least.csv")));
    }
}

#[test]
fn a_lag_is_still_carried_over_a_gap_after_an_edit() {
    let model = format!("data.missing_covariates = 'previous'\n{}", driven_by("lag(z)"));
    let folder = Folder::new(&model, "o,z\nx,1\ny,3\nx,\nx,2\ny,2\n");
    write(folder.0.path(), "less.csv", "o,z\nx,1\nx,\nx,2\ny,2\n");
    let mut driver = folder.open("d.csv");
    assert_ln_p(driver.press(":2<Enter>i<Delete><Esc>"), ln_p(&folder.open("less.csv")));
}

/// The explorer on `data`, with the transition scores in the file `scores`.
fn open_scored(folder: &Folder, data: &str, scores: &str) -> Driver {
    let mut launch = folder.launch(data);
    launch.options.transition_scores = Some(folder.path(scores));
    Driver::new(launch, 200, 40).unwrap()
}

/// The steps y x y, whose last move is ruled out unless it is from A to B.
fn scored() -> (Folder, Driver) {
    let (folder, mut bytes) = (Folder::new(SYMBOLS, "o\ny\nx\ny\n"), Vec::new());
    crate::files::output::write_npy_header(&mut bytes, &[2, 2, 2]).unwrap();
    let never = f64::NEG_INFINITY;
    bytes.extend(bytemuck::cast_slice::<_, u8>(&[1.0, 2.0, 3.0, 4.0, never, 0.5, never, never]));
    std::fs::write(folder.path("s.npy"), bytes).unwrap();
    let driver = open_scored(&folder, "d.csv", "s.npy");
    (folder, driver)
}

#[test]
fn transition_scores_fix_the_states_and_are_saved_beside_the_data() {
    let (folder, mut driver) = scored();
    driver.press(":add-state N<Enter>").shows("the states are fixed").press("<Esc>");
    driver.press("i<Delete><Esc>").press(&folder.save("e.csv")).shows("e.transitions.npy");
    // The one move that is left is certain, since its row is scaled to sum to 1.
    let expected = (0.6f64 * 0.8 * 0.7).ln();
    assert_ln_p(&open_scored(&folder, "e.csv", "e.transitions.npy"), expected);
    driver.press("<Tab>x").shows("the states are fixed").lacks("unsaved");
}

#[test]
fn a_typed_count_is_checked_against_the_trials_of_its_step() {
    let model = "emissions.kind = 'independent'\n\
        emissions.columns.k = { distribution = 'binomial', trials = 'n', probability = [0.2, 0.6] }";
    let mut driver = Folder::new(model, "k,n\n0,3\n").open("d.csv");
    driver.press("i<C-o>2<Enter><Esc>");
    for (keys, refusal) in [
        ("i<C-o>4<Enter>", "more successes than the 3 trials"),
        (":set n 1<Enter>", "more successes than the 1 trials"),
        (":set n -1<Enter>", "not a number of trials"),
        (":set n 2.5<Enter>", "not a number of trials"),
    ] {
        driver.press(keys).shows(refusal).press("<Esc>");
    }
    assert_ln_p(&driver, (3.0f64 * (0.6 * 0.04 * 0.8 + 0.4 * 0.36 * 0.4)).ln());
}

fn paste_two_sequences(driver: &mut Driver) -> &mut Driver {
    driver.press("i").app.handle(Event::Input(Input::Paste(">a\nx y\n>b\ny".into())));
    driver.settle();
    driver
}

#[test]
fn pasted_sequences_are_checked_and_completed_as_typed_steps_are() {
    let folder = Folder::new(&driven_by("z"), "o,z\nx,1\n");
    paste_two_sequences(&mut folder.open("d.csv")).shows("no value of \"z\"");

    write(
        folder.0.path(),
        "m.toml",
        &format!("states = ['A', 'B']\nrates = [[0, 1], [1, 0]]\ndata.time = 'z'\n{SYMBOLS}"),
    );
    paste_two_sequences(&mut folder.open("d.csv")).shows("needs a time").lacks("unsaved");

    let (folder, mut driver) = scored();
    let added = (0.48f64 * (0.9 * 0.2 + 0.1 * 0.7) + 0.12 * (0.2 * 0.2 + 0.8 * 0.7)) * 0.4;
    let expected = ln_p(&driver) + added.ln();
    paste_two_sequences(&mut driver).press("<Esc>").press(&folder.save("e.csv"));
    assert_ln_p(&open_scored(&folder, "e.csv", "e.transitions.npy"), expected);
}

#[test]
fn data_is_not_saved_while_the_transitions_lack_a_covariate() {
    let folder = Folder::new(&driven_by("lag(z)"), "o,z\nx,1\ny,3\n");
    write(folder.0.path(), "more.csv", "o,z\nx,1\nx,2\ny,3\n");
    let mut driver = folder.open("d.csv");
    driver.press("lix").shows("no value of \"z\"").press("<Esc>").press(&folder.save("e.csv"));
    driver.shows("need \"lag(z)\" at step 3").shows("unsaved");
    assert!(!folder.path("e.csv").exists());
    driver.press("<Esc>:2<Enter>:set z 2<Enter>").press(&folder.save("e.csv")).lacks("unsaved");
    assert_ln_p(&folder.open("e.csv"), ln_p(&folder.open("more.csv")));
}

#[test]
fn a_table_is_offered_for_data_that_only_a_table_can_hold() {
    let model = "emissions.kind = 'independent'\n[emissions.columns]\n\
        k = { distribution = 'poisson', rate = [1, 4] }\n\
        o = { distribution = 'categorical', symbols = ['x', 'y'], probabilities = [[1, 0], [0, 1]] }";
    let folder = Folder::new(model, "k,o\n1,x\n2,y\n");
    folder.open("d.csv").press("i<Delete><Esc><C-s>").shows("m-data.csv");
}

#[test]
fn a_lag_keeps_the_row_before_since_through_an_edit() {
    let folder = Folder::new(&driven_by("lag(z)"), "t,o,z\n1,x,1\n2,y,3\n3,x,-2\n4,x,1\n");
    let mut launch = folder.launch("d.csv");
    (launch.options.reading.time, launch.options.since) = (Some("t".into()), Some("2".into()));
    let mut driver = Driver::new(launch, 200, 40).unwrap();
    driver.press(":set z 5<Enter>");
    assert_eq!(
        driver.app.model().term_values(driver.app.sequence(), 0..3).flat(),
        [1.0, 5.0, -2.0]
    );
}

#[test]
fn an_edited_track_reads_back_as_edited() {
    let model = "data = { columns = ['step', 'angle'], track = ['x', 'y'] }\n\
        emissions = { kind = 'gaussian', means = [[1, 0], [3, 0]], variances = [[1, 1], [2, 2]] }";
    let folder = Folder::new(model, "x,y\n0,0\n1,0\n1,2\n4,2\n4,3\n");
    let mut driver = folder.open("d.csv");
    let expected =
        ln_p(driver.press(":2<Enter>i<C-o>9.5 0.2<Enter><Esc>").press(&folder.save("e.csv")));
    assert!(expected < ln_p(&folder.open("d.csv")) - 1.0);
    assert_ln_p(&folder.open("e.csv"), expected);
}

#[test]
fn data_on_a_grid_of_times_reads_back_after_steps_are_deleted_and_added() {
    let model = format!("data.every = '1h'\n{}", driven_by("cos(Date, 1)"));
    let row = |hour: u8| format!("2024-03-01 0{hour}:00,{}\n", if hour < 3 { 'x' } else { 'y' });
    let folder = Folder::new(&model, &format!("Date,o\n{}", [0, 1, 2, 4, 5].map(row).concat()));
    let mut driver = folder.open("d.csv");
    driver.press(":2<Enter>i<Delete><End>x<Esc>G:set Date 2024-03-01 12:00<Enter>");
    let (model, sequence) = (driver.app.model(), driver.app.sequence());
    assert!((model.term_values(sequence, 5..6).flat()[0] + 1.0).abs() < 1e-9);
    let expected = ln_p(driver.press(&folder.save("e.csv")));
    assert_ln_p(&folder.open("e.csv"), expected);
}
