//! Columns with distributions of their own: choosing, showing, editing and saving them.

use std::fs::read_to_string;

use tempfile::TempDir;

use super::*;
use crate::model::Transform;
use crate::tui::session::Session;

pub(super) const MIXED: &str = r#"
states = ["resting", "moving"]
transitions = [[0.9, 0.1], [0.2, 0.8]]
observations = "0.2 3 no dry  0.1 -2 no wet  4 0.1 yes dry  6 ? yes dry  0 1 no wet  3 0 yes ?  0.3 2 no dry  5 0.2 yes dry"
[emissions]
kind = "independent"
[emissions.columns]
step = { distribution = "gamma", mean = [0.4, 3.2], sd = [0.4, 4.4], zero = [0.1, 0] }
angle = { distribution = "von-mises", mean = 0, concentration = [0.2, 2] }
awake = { distribution = "bernoulli", probability = [0.1, 0.9] }
ground = { distribution = "categorical", symbols = ["dry", "wet"], probabilities = [[0.5, 0.5], [0.8, 0.2]] }
"#;

fn open_wide(launch: Launch) -> Driver {
    Driver::new(launch, 180, 50).unwrap()
}

fn open_file(folder: &TempDir, name: &str, text: &str) -> Driver {
    open_wide(Launch {
        sources: vec![Source::File(write(folder.path(), name, text))],
        ..Launch::default()
    })
}

/// The positions of two animals, which rest and travel in turn.
fn fixes() -> String {
    let (mut random, mut x, mut y) = (rand_pcg::Pcg64::seed_from_u64(1), 0.0, 0.0);
    let row = |row: usize| {
        let scale = if (row / 10).is_multiple_of(2) { 1.0 } else { 30.0 };
        x += scale * random.random_range(-0.5..1.0);
        y += scale * random.random_range(-1.0..1.0);
        format!("{},{x:.3},{y:.3}\n", ["ann", "bob"][row / 30])
    };
    format!("ID,east,north\n{}", (0..60).map(row).collect::<String>())
}

#[test]
fn a_wide_screen_heads_the_columns_with_whole_names() {
    open_at("movement", 200, 50).shows("step resting foraging travelling").lacks("travelli…");
}

#[test]
fn every_kind_of_column_is_shown_by_its_names_and_can_be_typed() {
    let folder = TempDir::new().unwrap();
    let mut mixed = open_wide(Launch::of(write(folder.path(), "mixed.toml", MIXED)));
    mixed.shows("step resting moving").shows("z zero").shows("awake p").shows("ground dry wet");
    mixed.shows("awake no no yes yes").shows("step 0.2, angle 3, awake no, ground dry");
    mixed
        .press("i")
        .shows("step angle awake ground")
        .press("7 1 yes wet<Enter><Esc>")
        .shows("awake yes no no yes");
    mixed
        .press("E")
        .shows("Densities of step")
        .shows("Densities of ground")
        .shows("zeros: 11.11% seen");
    mixed
        .press("c")
        .shows("awake")
        .shows("ground=wet")
        .press("@")
        .shows("from the steps and turns");
}

#[test]
fn the_chooser_leads_from_positions_to_a_map_of_each_animal() {
    let folder = TempDir::new().unwrap();
    let mut driver = open_file(&folder, "fixes.csv", &fixes());
    driver.shows("ID b sequence?").press("<Space>j<Space>jb").shows("ID ✓ sequence").press("p");
    driver.shows("in 2 sequences").shows("Proposed: step: gamma, angle: von-mises");
    driver
        .press("dl")
        .shows("◂ exponential ▸")
        .press("<Enter>")
        .shows("step: exponential")
        .press("2");
    assert_eq!(
        driver.app.model().emissions.marginal(0, 0).unwrap().description().split('(').next(),
        Some("exponential")
    );
    driver.press("@").shows("ann 1/2").shows("◆").lacks("from the steps and turns");
    driver
        .press("<Esc>:reload<Enter>")
        .shows("Reloaded")
        .press("@")
        .lacks("from the steps and turns");
}

#[test]
fn a_column_that_seems_to_group_the_rows_is_offered() {
    let folder = TempDir::new().unwrap();
    let mut driver = open_file(&folder, "fixes.csv", &fixes());
    driver
        .press("<Enter>")
        .shows("in 1 sequence")
        .shows("one sequence for each ID")
        .press("b")
        .shows("in 2 sequences");
}

#[test]
fn saved_data_reads_back_with_its_times_and_labels_and_is_not_transformed_twice() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['calm', 'wild']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n\
                 data = { columns = ['price'], transform = 'log-returns' }\n\
                 emissions = { kind = 'gaussian', means = [0, 0], variances = [0.01, 1] }";
    let rows = "date,price,state\n2020-01-01,10,calm\n2020-01-02,11,calm\n2020-01-03,30,wild\n2020-01-06,29,calm\n";
    let mut launch = Launch::of(write(folder.path(), "model.toml", model));
    launch.sources = vec![Source::File(write(folder.path(), "prices.csv", rows))];
    launch.options.labels = Some("state".into());
    let mut edited = open_wide(launch.clone());
    assert_eq!(edited.app.model().reading.transform, Some(Transform::LogReturns));
    edited.press("li<C-o>0.5<Enter><Esc><C-s>").shows("model-data.csv").press("<Esc>");
    let path = |name: &str| folder.path().join(name);
    edited
        .press(&format!(":write-data {}<Enter>", path("new.txt").display()))
        .shows("a second time")
        .press("<Esc>");
    for name in ["new.csv", "new.tsv.gz"] {
        edited.press(&format!(":write-data {}<Enter>", path(name).display())).lacks("unsaved");
        let again = open_wide(Launch { sources: vec![Source::File(path(name))], ..launch.clone() });
        let parts = |driver: &Driver| {
            let Sequence { values, times, labels, .. } = driver.app.sequence();
            format!("{values:?} {times:?} {labels:?}")
        };
        assert_eq!(parts(&again), parts(&edited), "{name}");
    }
    assert!(
        read_to_string(path("new.csv"))
            .unwrap()
            .starts_with("sequence,step,time,log-returns(price),state")
    );
}

#[test]
fn text_is_offered_as_a_table_where_it_would_lose_the_times() {
    let folder = TempDir::new().unwrap();
    let mut nile = open("nile");
    nile.press(&format!(":write-data {}<Enter>", folder.path().join("flow.txt").display()));
    nile.shows("Save only the values?").press("c");
    assert!(read_to_string(folder.path().join("flow.csv")).unwrap().contains("1871"));
}

#[test]
fn a_followed_file_that_is_rotated_or_rewritten_continues_as_a_new_sequence() {
    let folder = TempDir::new().unwrap();
    let path = write(folder.path(), "log.txt", "walk\nshop\n");
    let launch =
        Launch { sources: vec![Source::File(path.clone())], follow: true, ..Launch::of("weather") };
    let mut driver = Driver::live(launch);
    let lengths = |session: &Session| session.data().iter().map(Sequence::len).collect::<Vec<_>>();
    driver.run_until(|session| lengths(session) == [2]);
    std::fs::rename(&path, folder.path().join("log.1")).unwrap();
    write(folder.path(), "log.txt", "clean\nclean\nwalk\n");
    driver.run_until(|session| lengths(session) == [2, 3]);
    write(folder.path(), "log.txt", "shop\nshop\nshop\nshop\n");
    driver.run_until(|session| lengths(session) == [2, 3, 4]);
    driver.shows("3/3").lacks("unsaved");
}

#[test]
fn the_views_of_columns_and_effects_survive_any_size() {
    let folder = TempDir::new().unwrap();
    for text in [MIXED, covariates::LAGGED] {
        let model = write(folder.path(), "model.toml", text);
        for (width, height) in [(1, 1), (5, 3), (12, 7), (30, 15), (80, 4), (80, 24)] {
            let mut driver = Driver::new(Launch::of(&model), width, height).unwrap();
            driver.press("cvEv@kl0Bl<Esc><Tab>jjjjjjjj");
            assert_eq!(driver.text().lines().count(), usize::from(height));
        }
    }
}
