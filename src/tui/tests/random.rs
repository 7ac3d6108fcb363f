//! Seeded random use of every kind of model. `HMM_TUI_EVENTS` sets the number of events in all.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use ratatui::layout::{Position, Size};

use super::*;
use crate::files::ModelFile;
use crate::tui::keymap::Binding;
use crate::tui::overlays::{Menu, Prompt};
use crate::tui::terminal::{Mouse, MouseKind};

const CHAIN: &str =
    "states = ['低', 'a state with a very long name']\ntransitions = [[0.9, 0.1], [0.3, 0.7]]\n";
const EMISSIONS: &[&str] = &[
    "observations = '1 2 ? 4 5 6 0 1'\n[emissions]\nkind = 'gaussian'\nmeans = [[0, 1], [5, 6]]\ncovariances = [[[1, 0.2], [0.2, 1]], [[2, 0], [0, 2]]]",
    "observations = '0.1 4 5.5 ? -2'\n[emissions]\nkind = 'gaussian-mixture'\nweights = [[0.5, 0.5], [0.2, 0.8]]\nmeans = [[0, 1], [4, 6]]\nvariances = [[1, 2], [1, 1]]",
    "observations = '-1 -2 -0.5 -3 -4 -0.1'\nnormalized = false\n[emissions]\nkind = 'scores'",
];
const WHOLE: &[&str] = &[
    "states = ['a', 'b']\ntransitions = [[0, 1], [1, 0]]\nobservations = '1 0 7 9 8 ? 1'\n[emissions]\nkind = 'poisson'\nrates = [1, 8]\n[durations]\nkind = 'poisson'\nrates = [1, 2]\nmax = 6",
    "states = ['a', 'b']\ntransitions = [[0.5, 0.5], [0, 0.7]]\nend = [0, 0.3]\nobservations = [['x', 'y'], ['x', 'x', 'y'], ['y']]\n[emissions]\nsymbols = ['x', 'y']\nprobabilities = [[1, 0], [0.1, 0.9]]",
];
const TEXTS: &[&str] = &[
    "0.5",
    "1/3",
    "0",
    "1",
    "7",
    "-2",
    "1e300",
    "0.2 0.8",
    "1 2 3 4",
    "x y",
    "红",
    "?",
    "\u{1b}[2J\n",
    "",
];

fn models(folder: &Path) -> Vec<PathBuf> {
    let texts = EMISSIONS
        .iter()
        .map(|rest| [CHAIN, rest].concat())
        .chain(WHOLE.iter().chain(&[columns::MIXED, covariates::LAGGED]).map(|&text| text.into()));
    let written = texts.enumerate().map(|(at, text)| write(folder, &format!("{at}.toml"), &text));
    written.chain(["boxes", "nile", "earthquakes"].map(PathBuf::from)).collect()
}

/// One event. It leaves out the keys that write files or open other models.
fn act(driver: &mut Driver, random: &mut Pcg64) {
    let rows = driver.app.keymaps().into_iter().flat_map(|keymap| keymap.keys).copied();
    let is_safe = |row: &&Binding| {
        !["<C-s>", "O", ":", "q <C-c>"].contains(&row.keys) && !row.help.starts_with("Export")
    };
    let presses: Vec<_> = rows.filter(is_safe).flat_map(Binding::presses).collect();
    let Size { width, height } = driver.app.ui.size;
    let at =
        Position::new(random.random_range(0..=width), random.random_range(0..height.max(2) - 1));
    match random.random_range(0..100) {
        0..3 => {
            driver.app.ui.size = Size::new(random.random_range(0..130), random.random_range(0..45));
            driver.send(Input::Redraw)
        }
        3..10 => driver.send(Input::Paste((*TEXTS.choose(random).unwrap()).into())),
        10..18 if height > 1 => {
            let kind = *[MouseKind::Click, MouseKind::WheelUp, MouseKind::WheelDown]
                .choose(random)
                .unwrap();
            driver.send(Input::Mouse(Mouse { kind, at }))
        }
        18..20 => driver.press("<Wait>"),
        20..24 => driver.press("<Esc>"),
        24..70 if driver.app.keymaps()[0].title == Menu::<()>::KEYMAP.title => {
            driver.press(["s", "y"].choose(random).unwrap())
        }
        24..60 if driver.app.keymaps()[0].title == Prompt::<()>::KEYMAP.title => {
            driver.press("<Enter>")
        }
        _ => driver.send(Input::Key(
            *presses.choose(random).or(notation::press("<Esc>").as_ref()).unwrap(),
        )),
    };
}

#[test]
fn nothing_panics_and_undoing_everything_gives_back_the_start() {
    let events: u64 = std::env::var("HMM_TUI_EVENTS").map_or(2500, |count| count.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    for (seed, model) in (0..events.div_ceil(250)).zip(models(folder.path()).iter().cycle()) {
        println!("seed {seed} on {}", model.display());
        let (mut driver, mut random) = (open(model), Pcg64::seed_from_u64(seed));
        driver.app.training.rules.iterations = 5;
        let start = (driver.app.model().clone(), driver.app.data().clone());
        (0..250).for_each(|_| act(&mut driver, &mut random));
        driver.app.model().check().unwrap();
        (0..1000).for_each(|_| driver.app.undo());
        assert_eq!(driver.app.model(), &start.0);
        // NaN marks a gap, and is not equal to itself.
        assert_eq!(format!("{:?}", driver.app.data()), format!("{:?}", start.1));
        assert!(!driver.app.document.is_unsaved() && driver.app.frozen().0.is_empty());
    }
}

/// Edits come in bursts, without waiting for the background, on data long enough to be cut in blocks.
#[test]
fn after_any_edits_the_screen_equals_a_fresh_computation() {
    let mut random = Pcg64::seed_from_u64(1);
    let rolls: String = (0..70_000)
        .map(|step| {
            if step / 40 % 3 == 0 && random.random() { '6' } else { random.random_range('1'..='6') }
        })
        .collect();
    let mut edited = open_on("casino", inline(&rolls));
    for _ in 0..12 {
        for _ in 0..random.random_range(1..5) {
            let edits =
                ["i666<Esc>", "i<Delete><Delete>?<Esc>", "<Tab>j+<Esc>", "u", "<C-r>", "G", "g"];
            let keys = format!(
                ":{}<Enter>{}",
                random.random_range(1..70_000),
                edits.choose(&mut random).unwrap()
            );
            edited.burst(&keys);
        }
        edited.settle();
        edited.press("<Wait>");
        let mut fresh = open("casino");
        fresh.app.begin(ModelFile::new((**edited.app.model()).clone()), edited.app.data().to_vec());
        fresh.app.cursor = edited.app.cursor;
        for view in ["1", "2", "3", "4", "5"] {
            let [ours, theirs] = [&mut edited, &mut fresh].map(|driver| driver.press(view).text());
            let panes = |screen: &str| screen.lines().skip(1).collect::<Vec<_>>().join("\n");
            assert!(panes(&ours) == panes(&theirs), "{ours}\n{theirs}");
        }
    }
}

#[test]
fn the_order_of_the_refreshers_does_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, model) in (100..).zip(models(folder.path())) {
        let mut twins = [(); 2].map(|()| (open(&model), Pcg64::seed_from_u64(seed)));
        twins[1].0.app.refreshers.reverse();
        for event in 0..60 {
            let [one, other] = twins.each_mut().map(|(driver, random)| {
                driver.app.training.rules.iterations = 2;
                act(driver, random);
                driver.text()
            });
            assert!(one == other, "seed {seed}, event {event}:\n{one}\n{other}");
        }
    }
}
