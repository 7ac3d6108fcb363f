//! Saving, quitting, reloading and following files.

use std::fs::read_to_string;

use super::*;
use crate::tui::disk::reload::catch_up;

/// What the watcher does when it sees a file change.
fn detect_change(driver: &mut Driver) -> &mut Driver {
    catch_up(&mut driver.app.parts.context());
    driver.settle();
    driver
}

#[test]
fn a_save_keeps_comments_and_holds_edited_observations() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "coin.toml", COIN);
    open(&path).press("iT<Esc><Tab>j0.75<Enter><C-s>").shows("Saved").lacks("unsaved");
    let saved = read_to_string(&path).unwrap();
    for kept in ["# My own coins.", "\"1/2\"", "[[0.75, 0.25], [0.2, 0.8]]  # sticky"] {
        assert!(saved.contains(kept), "{saved}");
    }
    open(&path).shows("t = 1/9");
}

#[test]
fn trained_values_and_other_files_are_replaced_only_if_the_user_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "coin.toml", COIN);
    let other = write(folder.path(), "b.toml", "mine");
    let mut coin = open(&path);
    coin.press(".<C-s>").shows("trained values").press(&format!("a{}<Enter>", other.display()));
    coin.shows("Replace the file?").press("n").shows("unsaved");
    assert_eq!([&path, &other].map(|path| read_to_string(path).unwrap()), [COIN, "mine"]);
    coin.press("<C-s>y").lacks("unsaved");
    assert_eq!(open(&path).app.model(), coin.app.model());
}

#[test]
fn a_failed_save_keeps_the_edits() {
    let folder = tempfile::tempdir().unwrap();
    let keys = format!("<Tab>+:wq {}/no/such.toml<Enter>", folder.path().display());
    assert!(!open("weather").press(&keys).shows("Not saved").shows("unsaved").has_quit());
}

#[test]
fn data_edited_from_a_file_gets_a_new_name() {
    let folder = tempfile::tempdir().unwrap();
    let model = write(folder.path(), "coin.toml", COIN);
    let data = write(folder.path(), "d.txt", "H H");
    let mut coin = open_on(&model, Source::File(data.clone()));
    let new = folder.path().join("new.txt");
    coin.press("iT<Esc>qs").shows("Save the edited data as");
    coin.press(&format!("{}<Enter>", data.display())).shows("a new name");
    assert!(coin.press(&format!("<C-u>{}<Enter>", new.display())).has_quit());
    assert_eq!([&model, &data].map(|path| read_to_string(path).unwrap()), [COIN, "H H"]);
    open_on(&model, Source::File(new)).shows("seen T H H");
}

#[test]
fn quitting_asks_only_about_unsaved_work() {
    assert!(open("boxes").press("q").has_quit());
    let mut boxes = open("boxes");
    assert!(!boxes.press("<Tab>+q").shows("unsaved changes").press("<Esc><Esc><Esc>").has_quit());
    assert!(boxes.press(":q!<Enter>").has_quit());
}

#[test]
fn changed_files_reload_and_broken_ones_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let model = write(folder.path(), "coin.toml", COIN);
    let data = write(folder.path(), "d.txt", "H H");
    let mut coin = open_on(&model, Source::File(data));
    write(folder.path(), "d.txt", "H H T");
    detect_change(&mut coin).shows("t = 1/3").lacks("unsaved");
    write(folder.path(), "coin.toml", &COIN[..70]);
    detect_change(&mut coin).shows("Not reloaded").shows("bent");
    write(
        folder.path(),
        "coin.toml",
        &COIN.replace("bent", "loaded").replace(r#"["H", "T"]"#, r#"["T", "H"]"#),
    );
    detect_change(&mut coin).shows("loaded").shows("seen H H T");
}

#[test]
fn neither_side_loses_its_edits_when_both_change_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let (path, theirs) = (write(folder.path(), "coin.toml", COIN), COIN.replace("bent", "loaded"));
    let mut coin = open(&path);
    let ours = coin.press("<Tab>+").app.model().clone();
    write(folder.path(), "coin.toml", &theirs);
    detect_change(&mut coin)
        .shows("Your edits are kept")
        .press("<C-s>")
        .shows("The file has changed");
    assert_eq!(read_to_string(&path).unwrap(), theirs);
    assert_eq!(coin.press("<Esc>:reload<Enter>").shows("loaded").press("u").app.model(), &ours);
}

#[test]
fn data_that_cannot_be_read_is_an_error() {
    let launch = Launch { sources: vec![inline("walk swim")], ..Launch::of("weather") };
    assert!(Driver::new(launch, 80, 24).err().unwrap().to_string().contains("swim"));
}

#[test]
fn followed_values_are_filtered_and_are_no_edit() {
    let folder = tempfile::tempdir().unwrap();
    let sources = vec![Source::File(write(folder.path(), "d.txt", "walk\nshop\nclean\n"))];
    let launch = Launch { sources, follow: true, ..Launch::of("weather") };
    let mut followed = Driver::new(launch, 80, 24).unwrap();
    followed.shows("t = 3/3").shows("P(O) = 0.033612").shows("filter 1: walk").lacks("unsaved");
}

#[test]
fn keys_typed_ahead_wait_for_the_save() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "coin.toml", COIN);
    assert!(open(&path).burst("<Tab>+<C-s>q").press("<Wait>").has_quit());
    assert_ne!(read_to_string(&path).unwrap(), COIN);
}

#[test]
fn an_unreadable_followed_file_is_an_error_and_a_reload_resumes_following() {
    let folder = tempfile::tempdir().unwrap();
    let follow = |text| {
        let sources = vec![Source::File(write(folder.path(), "d.txt", text))];
        Driver::new(Launch { sources, follow: true, ..Launch::of("weather") }, 80, 24)
    };
    assert!(follow("swim\n").err().unwrap().to_string().contains("swim"));
    let mut followed = follow("walk\nshop\n").unwrap();
    write(folder.path(), "d.txt", "walk\nshop\nclean\n");
    followed.press(":reload<Enter>").shows("P(O) = 0.033612").lacks("unsaved");
}

#[test]
fn cancelling_the_choice_of_columns_keeps_the_data_file_that_is_on_screen() {
    let folder = tempfile::tempdir().unwrap();
    let first = write(folder.path(), "first.txt", "900 950 1000");
    let other = write(folder.path(), "other.csv", "p,q\n900.5,1000.2\n850.1,1100.7\n870.3,901.1\n");
    let mut nile = open_on("nile", Source::File(first.clone()));
    nile.press(&format!(":data {}<Enter>", other.display())).shows("Which column").press("T<Esc>");
    assert_eq!(nile.app.launch.options.reading.time, None);
    write(folder.path(), "first.txt", "900 950 1000 1050");
    nile.press(":reload<Enter>").shows("t = 1/4");
    nile.press(&format!(":write-data {}<Enter>", first.display())).shows("a new name");
}

#[test]
fn a_report_names_the_model_file_that_is_open_now() {
    let folder = tempfile::tempdir().unwrap();
    let (model, report) = (write(folder.path(), "coin.toml", COIN), folder.path().join("r.html"));
    let keys = format!(":open {}<Enter>:export {}<Enter>", model.display(), report.display());
    open("boxes").press(&keys).shows("Wrote the report");
    let html = read_to_string(report).unwrap();
    assert!(html.contains("coin.toml") && !html.contains("made in the explorer"));
}

const CHAIN: &str =
    "states = ['A', 'B']\nstart = [0.6, 0.4]\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n";
const SCORES: &str = "emissions.kind = 'scores'";
const SYMBOLS: &str = "data.columns = ['o']\n\
    emissions = { symbols = ['x', 'y'], probabilities = [[0.8, 0.2], [0.3, 0.7]] }\n";

/// [`SYMBOLS`], with an effect of `term` on the transitions.
fn driven_by(term: &str) -> String {
    format!("{SYMBOLS}effects.transitions.'{term}' = [[0, 1], [-1, 0]]")
}

/// A folder with `m.toml`, which is [`CHAIN`] and more, and `d.csv`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new(model: &str, rows: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "m.toml", &format!("{CHAIN}{model}"));
        write(folder.path(), "d.csv", rows);
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn launch(&self, data: &str) -> Launch {
        Launch { sources: vec![Source::File(self.path(data))], ..Launch::of(self.path("m.toml")) }
    }

    fn open(&self, data: &str) -> Driver {
        Driver::new(self.launch(data), 200, 40).unwrap()
    }

    /// The keys that answer a prompt with the file `name`.
    fn answer(&self, name: &str) -> String {
        format!("{}<Enter>", self.path(name).display())
    }

    /// The keys that save the data as `name`.
    fn save(&self, name: &str) -> String {
        format!(":write-data {}", self.answer(name))
    }
}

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
fn following_ends_only_once_other_data_has_been_read() {
    let folder = Folder::new(SYMBOLS, "o\nx\n");
    let mut driver =
        Driver::new(Launch { follow: true, ..folder.launch("d.csv") }, 200, 40).unwrap();
    driver.press(&format!(":data {}", folder.answer("none.csv"))).shows("none.csv");
    assert!(driver.app.launch.follow);
    write(folder.0.path(), "e.csv", "o\nx\ny\n");
    driver.press(&format!(":data {}", folder.answer("e.csv"))).shows("t = 1/2");
    assert!(!driver.app.launch.follow);
}

#[test]
fn a_renaming_does_not_stop_a_column_from_being_added() {
    let folder = Folder::new(SYMBOLS, "o,z,s\nx,1,A\ny,3,B\nx,-2,A\nx,0.5,B\ny,2,B\ny,-1,A\n");
    let mut launch = folder.launch("d.csv");
    launch.options.labels = Some("s".into());
    let mut driver = Driver::new(launch, 200, 40).unwrap();
    driver.press("<Tab>rQ<Enter>:add-term transitions ~ z<Enter>").shows("With transitions");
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
