//! Unsaved work survives a kill. The tests simulate one by dropping the explorer with no cleanup.

use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;
use tempfile::TempDir;

use super::*;
use crate::engine::Fitting;
use crate::model::Transform;
use crate::tui::disk::{Disk, recovery};

const LEVELS: &str = "states = ['low', 'high']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n\
                      [emissions]\nkind = 'gaussian'\nmeans = [0, 5]\nvariances = [1, 2]\n";

/// The explorer as it starts on a terminal, with its recovery folders in `folder`.
fn start(folder: &TempDir, launch: &Launch) -> Driver {
    let mut driver = Driver::new(launch.clone(), 120, 40).unwrap();
    let cx = &mut driver.app.parts.context::<Disk>();
    cx.own.recovery.home = Some(folder.path().join("state"));
    if cx.has_model() || !cx.launch.sources.is_empty() {
        recovery::offer_soon(cx);
    } else {
        recovery::offer_any(cx);
    }
    driver.settle();
    driver
}

/// Lets the copy be made, kills the explorer, and recovers its work in another.
fn kill_and_recover(mut driver: Driver, folder: &TempDir, launch: &Launch) -> Driver {
    driver.press("<Wait><Wait>");
    drop(driver);
    let mut again = start(folder, launch);
    again.shows("Recover unsaved work?").press("<Enter>").shows("Recovered");
    again
}

fn dated_and_labelled(folder: &TempDir) -> Launch {
    let row =
        |day: usize| format!("2020-01-{day:02},{}.5,{}\n", day % 7, ["low", "high"][day % 7 / 4]);
    let rows: String = (1..=28).map(row).collect();
    let data = write(folder.path(), "days.csv", &format!("date,level,regime\n{rows}"));
    let mut launch = Launch::of(write(folder.path(), "levels.toml", LEVELS));
    launch.sources = vec![Source::File(data)];
    launch.options.labels = Some("regime".into());
    launch
}

fn prices(folder: &TempDir) -> Launch {
    let row = |day: usize| format!("{},{}\n", 1900 + day, 100 + day * day % 17);
    let rows: String = (0..30).map(row).collect();
    let data = write(folder.path(), "prices.csv", &format!("year,price\n{rows}"));
    let mut launch = Launch { sources: vec![Source::File(data)], ..Launch::default() };
    launch.options.reading.columns = vec!["price".into()];
    launch
}

/// The screen with the cursors and the focus put back, and with no message.
fn settled(driver: &mut Driver) -> String {
    driver.app.cursor = Default::default();
    driver.press("<Esc><Esc><Esc>").text()
}

#[test]
fn after_any_edits_a_kill_and_a_recovery_give_the_same_screen() {
    let edits = [
        "i3<Enter><Esc>",
        "i?<Enter><Esc>",
        "i<Delete><Esc>",
        "i<C-o>4<Enter><Esc>",
        "lll",
        "G",
        "u",
        "<C-r>",
        "<Tab>j+<Esc>",
        "<Tab>jlf<Esc>",
        "<Tab>kF<Esc>",
        ":freeze start<Enter>",
        ":title Mine<Enter>",
        ":add-state extra<Enter><Esc>",
        "<Tab>gkkkkkkkkkkkkrsx<Enter><Esc>",
    ];
    for seed in 0..8 {
        let (folder, mut random) = (TempDir::new().unwrap(), Pcg64::seed_from_u64(seed));
        let launch = if seed % 2 == 0 { dated_and_labelled(&folder) } else { Launch::of("casino") };
        let mut driver = start(&folder, &launch);
        for _ in 0..random.random_range(1..12) {
            driver.press(edits.choose(&mut random).unwrap());
        }
        driver.press(edits[[0, 8][random.random_range(0..2)]]);
        let (screen, data) = (settled(&mut driver), format!("{:?}", driver.app.data()));
        // The second kill comes before any new edit.
        for _ in 0..2 {
            driver = kill_and_recover(driver, &folder, &launch);
            let again = settled(&mut driver);
            assert!(again == screen, "seed {seed}:\n{screen}\n{again}");
            assert_eq!(format!("{:?}", driver.app.data()), data);
        }
    }
}

#[test]
fn dates_and_labels_stay_with_their_rows_even_from_the_picker() {
    let folder = TempDir::new().unwrap();
    let mut driver = start(&folder, &dated_and_labelled(&folder));
    driver.press("i<Delete><End>9<Enter><Esc>");
    let again = kill_and_recover(driver, &folder, &Launch::default());
    let sequence = again.app.sequence();
    let (times, labels) = (sequence.times.as_ref().unwrap(), sequence.labels.as_ref().unwrap());
    assert_eq!([0, 26, 27].map(|step| times.get(step)), ["2020-01-02", "2020-01-28", ""]);
    assert_eq!([1, 2, 27].map(|step| labels.get(step)), [Some(0), Some(1), None]);
    assert!(!again.app.document.is_model_unsaved() && again.app.document.is_data_unsaved());
}

#[test]
fn later_changes_do_not_delay_the_copy() {
    let folder = TempDir::new().unwrap();
    let mut driver = start(&folder, &Launch::of("casino"));
    let due = driver.press("<Tab>j+").app.jobs.deadline().unwrap();
    assert!(due <= Instant::now() + Duration::from_secs(1));
    assert_eq!(driver.press("<Esc>...").app.jobs.deadline(), Some(due));
}

#[test]
fn a_fit_is_recovered_with_its_transform_without_the_flag() {
    let folder = TempDir::new().unwrap();
    let plain = prices(&folder);
    let mut launch = Launch {
        fit: Some(Fitting { states: Some(1..=1), ..Fitting::default() }),
        ..plain.clone()
    };
    launch.options.reading.transform = Some(Transform::LogReturns);
    let driver = start(&folder, &launch);
    let (model, data) = (driver.app.model().clone(), format!("{:?}", driver.app.data()));
    let mut again = kill_and_recover(driver, &folder, &plain);
    for keys in ["", ":reload<Enter>"] {
        again.press(keys).shows("log-returns");
        assert_eq!((again.app.model(), format!("{:?}", again.app.data())), (&model, data.clone()));
    }
}

#[test]
fn long_edited_data_survives_two_kills() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['a']\ntransitions = [[1]]\nemissions = { symbols = ['H', 'T'], probabilities = [[0.5, 0.5]] }";
    let launch = Launch::of(write(folder.path(), "coin.toml", model));
    let mut driver = Driver::new(launch.clone(), 80, 24).unwrap();
    let data = vec![
        Sequence::of_symbols((0..1_000_001).map(|step| step % 2))
            .with_kinds(driver.app.model().column_kinds()),
    ];
    // No pass over the data is awaited, since the copy depends on none.
    let cx = &mut driver.app.parts.context::<Disk>();
    cx.own.recovery.home = Some(folder.path().join("state"));
    cx.change("the paste", [crate::tui::state::Change::Data(data.clone().into())]);
    cx.own.recovery.keep_now(cx).unwrap();
    for _ in 0..2 {
        drop(driver);
        driver = start(&folder, &launch);
        driver.burst("r").run_until(|session| session.sequence().len() > 1);
        assert!(**driver.app.data() == data);
    }
}

#[test]
fn frozen_marks_are_recovered_and_saved() {
    let folder = TempDir::new().unwrap();
    let path = write(folder.path(), "coin.toml", COIN);
    let mut driver = start(&folder, &Launch::of(&path));
    let frozen = driver.press("<Tab>jlf:freeze start<Enter>").shows("unsaved").app.frozen().clone();
    let mut again = kill_and_recover(driver, &folder, &Launch::of(&path));
    assert_eq!(again.app.frozen(), &frozen);
    again.press("<C-s>").shows("Saved");
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(
        saved.contains(r#"frozen = ["start", "transitions.fair.bent"]"#)
            && saved.contains("# sticky"),
        "{saved}"
    );
    assert_eq!(open(&path).app.frozen(), &frozen);
    again.press(":thaw<Enter><C-s>");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), COIN);
}

#[test]
fn the_folder_of_an_earlier_version_is_recovered() {
    let folder = TempDir::new().unwrap();
    let old = folder.path().join("state/1-1");
    std::fs::create_dir_all(&old).unwrap();
    for (name, text) in [("subject", "weather"), ("model.toml", COIN), ("data.txt", "T T H")] {
        write(&old, name, text);
    }
    start(&folder, &Launch::of("weather")).press("r").shows("bent").shows("seen T T H");
}
