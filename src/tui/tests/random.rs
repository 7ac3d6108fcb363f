//! Seeded random use of every kind of model. `HMM_TUI_EVENTS` asks for about that many events,
//! if that is more than one round over the models.

use std::collections::BTreeSet;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use ratatui::layout::{Position, Size};

use super::*;
use crate::engine::Fitting;
use crate::files::ModelFile;
use crate::tui::context::Layer;
use crate::tui::keymap::{Binding, Command};
use crate::tui::keys::tables;
use crate::tui::lessons;
use crate::tui::overlays::{Menu, Prompt};
use crate::tui::state::View;
use crate::tui::terminal::{Mouse, MouseKind};

const CHAIN: &str =
    "states = ['低', 'a state with a very long name']\ntransitions = [[0.9, 0.1], [0.3, 0.7]]\n";
const EMISSIONS: &[&str] = &[
    "observations = '1 2 ? 4 5 6 0 1'\n[emissions]\nkind = 'gaussian'\nmeans = [[0, 1], [5, 6]]\ncovariances = [[[1, 0.2], [0.2, 1]], [[2, 0], [0, 2]]]",
    "observations = '0.1 4 5.5 ? -2'\n[emissions]\nkind = 'gaussian-mixture'\nweights = [[0.5, 0.5], [0.2, 0.8]]\nmeans = [[0, 1], [4, 6]]\nvariances = [[1, 2], [1, 1]]",
    "observations = '-1 -2 -0.5 -3 -4 -0.1'\nnormalized = false\n[emissions]\nkind = 'scores'",
];
const WHOLE_MODELS: &[&str] = &[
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

/// Models that read a table with the columns `id`, `t`, `y`, `x`, `east`, `north` and `state`.
const FOR_TABLE: &[&str] = &[
    covariates::DRIVEN,
    "states = ['a', 'b']\nrates = [[0, 0.5], [0.1, 0]]\neffects.rates.x = [[0, 0.3], [0, 0]]\ndata = { columns = ['y'], time = 't', by = 'id' }\nemissions = { kind = 'gaussian', means = [0, 3], variances = [1, 1] }",
    "states = ['a', 'b']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\ndata = { track = ['east', 'north'], by = 'id' }\n[emissions]\nkind = 'independent'\n[emissions.columns]\nstep = { distribution = 'gamma', mean = [1, 4], sd = [1, 3], effects.mean.x = [0.1, 0] }\nangle = { distribution = 'wrapped-cauchy', mean = 0, concentration = [0.2, 0.7] }",
];
/// An argument for each command that takes one. `@` stands for the test's folder.
const ARGUMENTS: &[(&str, &[&str])] = &[
    ("add-state", &["new"]),
    ("add-symbol", &["z"]),
    ("add-term", &["transitions ~ x", "start ~ x", "y ~ lag(y, 1)", "rates ~ east"]),
    ("drop-term", &["x", "lag(y, 2)"]),
    ("export", &["@/view.csv", "@/view.tex", "@/segments.bed", "@/screen.svg", "series @/it.svg"]),
    ("find", &["x y", "红"]),
    ("fit", &["2", "1..2"]),
    ("freeze", &["transitions", "emissions"]),
    ("lesson", &["walk", ""]),
    ("numbers", &["log", "scaled"]),
    ("pseudocount", &["0.5"]),
    ("sample", &["1", "12"]),
    ("sequence", &["1", "2"]),
    ("set", &["x 2", "x -1e300", "east 0"]),
    ("solution", &["@/solution.md"]),
    ("start", &["sticky", "random", "uniform"]),
    ("theme", &["light", "mono"]),
    ("time", &["3", "1900"]),
    ("title", &["A title"]),
    ("tolerance", &["0.1"]),
    ("train", &["2"]),
    ("walk", &["viterbi", "baum-welch"]),
    ("worksheet", &["@/sheet.tex"]),
    ("data", &["@/rows.csv"]),
    ("new", &["3 2"]),
    ("open", &["", "movement"]),
    ("problem", &["2 1"]),
    ("w", &["@/saved.toml"]),
    ("wq", &["@/saved.json"]),
    ("write-data", &["@/saved.csv"]),
];
/// The commands that change what is open or what is saved, which undo does not reverse.
const IRREVERSIBLE: [&str; 10] =
    ["data", "new", "open", "problem", "q", "q!", "reload", "w", "wq", "write-data"];

/// The table that [`FOR_TABLE`] describes: two animals, seen at uneven times.
fn rows(folder: &Path) -> Source {
    let row = |at: usize| {
        let (t, y, x) = (at * 3 / 2, at / 4 % 2 * 3 + at % 3, at * at % 7);
        format!(
            "{},{t},{y}.{x},{x},{},{},{}\n",
            at / 12,
            at * 2 + y,
            at * x % 11,
            ["a", "b", ""][at % 3]
        )
    };
    let text = format!("id,t,y,x,east,north,state\n{}", String::from_iter((0..24).map(row)));
    Source::File(write(folder, "rows.csv", &text))
}

/// A launch for each kind of model.
fn launches(folder: &Path) -> Vec<Launch> {
    let whole =
        WHOLE_MODELS.iter().chain(&[columns::MIXED, covariates::LAGGED]).map(|&text| text.into());
    let texts = EMISSIONS.iter().map(|rest| [CHAIN, rest].concat()).chain(whole);
    let written = texts.enumerate().map(|(at, text)| write(folder, &format!("{at}.toml"), &text));
    let mut launches = Vec::from_iter(
        written.chain(["boxes", "nile", "earthquakes"].map(PathBuf::from)).map(Launch::of),
    );
    for (at, text) in FOR_TABLE.iter().enumerate() {
        let mut launch = Launch::of(write(folder, &format!("table{at}.toml"), text));
        (launch.sources, launch.options.labels) =
            (vec![rows(folder)], (at == 1).then(|| "state".into()));
        launches.push(launch);
    }
    launches
}

/// The explorer, with training and fits kept short.
fn begin(launch: &Launch) -> Driver {
    let mut driver = Driver::new(launch.clone(), 80, 24).unwrap();
    driver.app.training.rules.iterations = 3;
    driver.app.launch.fit = Some(Fitting { restarts: Some(1), ..Fitting::default() });
    driver
}

/// The keys that run each command that `is_wanted`.
fn commands(folder: &Path, random: &mut Pcg64, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let all = tables::all().flat_map(|keymap| keymap.commands);
    let typed = |command: &&Command| {
        let arguments = ARGUMENTS.iter().find(|it| it.0 == command.name).map(|it| it.1);
        assert_eq!(arguments.is_none(), command.arguments.is_empty(), ":{}", command.name);
        let argument = arguments.map_or("", |all| all.choose(random).unwrap());
        format!(":{} {}<Enter>", command.name, argument.replace('@', folder.to_str().unwrap()))
    };
    all.filter(|command| is_wanted(command.name)).map(typed).collect()
}

/// The keys of every view, every lesson and every command that can be undone, in a random order.
fn shuffled_keys(folder: &Path, random: &mut Pcg64) -> Vec<String> {
    let views = View::ALL.map(|view| view.key().to_owned());
    let lessons = lessons::KEYMAP.keys.iter().map(|row| row.keys.to_owned());
    let mut keys = commands(folder, random, |name| !IRREVERSIBLE.contains(&name));
    keys.extend(lessons.chain(views).chain(["wa", "i", "?"].map(String::from)));
    keys.shuffle(random);
    keys
}

/// Closes whatever would take the keys of the main screen.
fn go_back(driver: &mut Driver) -> &mut Driver {
    while driver.app.parts.layers.is_modal() {
        driver.press("<Esc>");
    }
    driver.press("<Esc><Esc>")
}

/// Sends one random event. It leaves out the keys that write files or open other models.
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
fn nothing_panics_and_undoing_everything_restores_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let (launches, mut reached) = (launches(folder.path()), BTreeSet::new());
    let events: usize = std::env::var("HMM_TUI_EVENTS").map_or(0, |count| count.parse().unwrap());
    for (seed, launch) in launches.iter().cycle().take(launches.len().max(events / 250)).enumerate()
    {
        println!("seed {seed} on {:?}", launch.model);
        let (mut driver, mut random) = (begin(launch), Pcg64::seed_from_u64(seed as u64));
        let model = driver.app.model().clone();
        // A fit may add covariates. NaN marks a gap, and is not equal to itself, so text is
        // compared.
        let as_read = |it: &Sequence| {
            format!("{:?}", (&it.values, &it.times, &it.labels, model.term_values(it, 0..it.len())))
        };
        let data = Vec::from_iter(driver.app.data().iter().map(as_read));
        for keys in shuffled_keys(folder.path(), &mut random) {
            go_back(&mut driver).press(&keys);
            for _ in 0..random.random_range(1..7) {
                reached.extend(driver.app.keymaps().iter().map(|keymap| keymap.title));
                act(&mut driver, &mut random);
            }
        }
        driver.app.model().check().unwrap();
        (0..1000).for_each(|_| driver.app.undo());
        assert_eq!(driver.app.model(), &model);
        assert_eq!(Vec::from_iter(driver.app.data().iter().map(as_read)), data);
        assert!(!driver.app.document.is_unsaved() && driver.app.frozen().0.is_empty());

        let irreversible = commands(folder.path(), &mut random, |name| {
            name == IRREVERSIBLE[seed % IRREVERSIBLE.len()]
        });
        go_back(&mut driver).press(&irreversible[0]);
        (0..10).for_each(|_| act(&mut driver, &mut random));
    }
    // The next test covers the dialogs that come before a model. The progress dialog is never
    // reached, because a driver waits for each fit to end.
    let elsewhere =
        |title: &str| title.starts_with("Choosing") || title == "While models are fitted";
    let titles = tables::all().map(|keymap| keymap.title);
    let missed =
        Vec::from_iter(titles.filter(|title| !reached.contains(title) && !elsewhere(title)));
    assert!(missed.is_empty(), "never reached: {missed:?}");
}

#[test]
fn nothing_panics_on_the_way_to_a_first_model() {
    let folder = tempfile::tempdir().unwrap();
    let launch = Launch { sources: vec![rows(folder.path())], ..Launch::default() };
    for (seed, (keys, title)) in (0..).zip([
        ("", "Choosing columns"),
        ("jj<Enter>d", "Choosing distributions"),
        ("jj<Enter>m", "Choosing a model"),
    ]) {
        let mut driver = Driver::new(launch.clone(), 80, 24).unwrap();
        let mut random = Pcg64::seed_from_u64(seed);
        assert_eq!(driver.press(keys).app.keymaps()[0].title, title, "{}", driver.text());
        (0..40).for_each(|_| act(&mut driver, &mut random));
    }
}

/// Edits come in bursts, without waiting for the background, on data long enough to be cut in
/// blocks.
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
    for (seed, launch) in (100..).zip(launches(folder.path())) {
        let mut twins = [(); 2].map(|()| (begin(&launch), Pcg64::seed_from_u64(seed)));
        twins[1].0.app.refreshers.reverse();
        for event in 0..60 {
            let [one, other] = twins.each_mut().map(|(driver, random)| {
                act(driver, random);
                driver.text()
            });
            assert!(one == other, "seed {seed}, event {event}:\n{one}\n{other}");
        }
    }
}
