use rand::{RngExt, SeedableRng};
use ratatui::layout::Position;
use tempfile::TempDir;

use super::Overview;
use super::overview::digest::Digest;
use crate::files::data::Source;
use crate::tui::state::Request;
use crate::tui::terminal::{Input, Mouse, MouseKind};
use crate::tui::{Driver, Launch};

/// A model in which `a` and `b` each identify a state, and `c` is rare in both.
const TWO_STATES: &str = "states = ['low', 'high']\ntransitions = [[0.99, 0.01], [0.01, 0.99]]\n\
    [emissions]\nsymbols = ['a', 'b', 'c']\nprobabilities = [[0.999, 0, 0.001], [0, 0.999, 0.001]]";

/// The explorer on a data file of this name, with `TWO_STATES` or with no model.
fn open(name: &str, data: &str, adjust: impl FnOnce(&mut Launch)) -> (Driver, TempDir) {
    let folder = TempDir::new().unwrap();
    let (model, source) = (folder.path().join("sure.toml"), folder.path().join(name));
    std::fs::write(&model, TWO_STATES).unwrap();
    std::fs::write(&source, data).unwrap();
    let mut launch = Launch { sources: vec![Source::File(source)], ..Launch::of(model) };
    adjust(&mut launch);
    (Driver::new(launch, 100, 30).unwrap(), folder)
}

/// The explorer on alternating runs of `a` and `b`, of these lengths.
fn runs(lengths: &[usize]) -> (Driver, TempDir) {
    let text: String = lengths
        .iter()
        .zip(["a", "b"].iter().cycle())
        .map(|(&len, letter)| letter.repeat(len))
        .collect();
    open("runs.txt", &text, |_| {})
}

#[track_caller]
fn expect(driver: &mut Driver, keys: &str, text: &str) {
    let screen = driver.keys(keys).unwrap().text();
    assert!(screen.contains(text), "no {text:?} after {keys:?}:\n{screen}");
}

#[track_caller]
fn step_after(driver: &mut Driver, keys: &str) -> usize {
    driver.keys(keys).unwrap().app.cursor.step + 1
}

#[test]
fn one_step_in_many_thousands_shows_at_every_zoom() {
    let (mut driver, _folder) = runs(&[30_000, 1, 20_000]);
    driver.keys("]h").unwrap();
    for keys in ["", ">", ">", "c", ">", ">", ">", ">"] {
        let screen = driver.keys(keys).unwrap().text();
        let is_track = |line: &&str| line.contains(" Viterbi █") || line.contains("│     high ");
        let track = screen.lines().find(is_track).unwrap_or_else(|| panic!("{screen}"));
        assert!(track.contains(|glyph| matches!(glyph, '▁'..='█')), "{screen}");
        assert!(!track.contains("Viterbi") || track.contains('▁'), "{screen}");
    }
    expect(&mut driver, "", " b ");
}

#[test]
fn jumps_find_changes_surprises_and_runs() {
    let (mut driver, _folder) = open("marks.txt", "aaaabbbcbbaaabab", |_| {});
    assert_eq!(
        ["]", "]", "l[", "[", "["].map(|keys| step_after(&mut driver, keys)),
        [5, 11, 11, 5, 1]
    );
    assert_eq!(step_after(&mut driver, "!"), 8);
    assert_eq!(
        [":find ab<Enter>", "n", "n", "N"].map(|keys| step_after(&mut driver, keys)),
        [13, 15, 4, 15]
    );
    expect(&mut driver, "", "Match 3 of 3");
    expect(&mut driver, ":find cc<Enter>", "none");
}

#[test]
fn the_least_certain_step_is_the_one_between_two_states() {
    let (mut driver, _folder) = open("marks.txt", "aacaacbb", |_| {});
    assert_eq!(step_after(&mut driver, "U"), 6);
    expect(&mut driver, "U", "no. 2");
}

#[test]
fn a_time_label_is_found_and_shown() {
    let mut driver = Driver::new(Launch::of("nile"), 80, 24).unwrap();
    assert_eq!(step_after(&mut driver, "*1899<Enter>"), 29);
    expect(&mut driver, "", "┴1900");
    expect(&mut driver, "sg", "1871 – 1898");
}

#[test]
fn mistakes_are_followed_from_one_sequence_to_the_next() {
    let (mut driver, _folder) =
        open("tagged.txt", "a/low a/low\na/low b/low b/high\na/high\n", |launch| {
            launch.options.tagged = true;
        });
    let places = ["J", "J", "J", "K"].map(|keys| {
        let cursor = driver.keys(keys).unwrap().app.cursor;
        (cursor.sequence, cursor.step)
    });
    assert_eq!(places, [(1, 1), (2, 0), (1, 1), (2, 0)]);
    expect(&mut driver, "K", "Mistake 1 of 1 in this sequence; Viterbi is 66.7% right");
    expect(&mut driver, "c", "66.7% right");
}

#[test]
fn the_longest_segment_of_a_state_is_three_keys_away() {
    let (mut driver, _folder) = runs(&[5, 90, 30, 8, 12]);
    assert_eq!(["sl", "f", "j", "r"].map(|keys| step_after(&mut driver, keys)), [6, 96, 134, 1]);
    expect(&mut driver, "r<Enter>", "81–140 of 145");
}

#[test]
fn sequences_sort_by_likelihood_per_step() {
    let (mut driver, _folder) =
        open("three.txt", ">fair\naaaa\n>poor\nacac\n>long\naaaaaaaaac\n", |_| {});
    expect(&mut runs(&[2]).0, "S", "-0.352");
    expect(&mut driver, "Sh", "-3.63");
    assert_eq!(driver.keys("<Enter>").unwrap().app.sequence().name, "poor");
}

#[test]
fn a_click_on_the_chart_moves_the_cursor_and_the_wheel_zooms() {
    let (mut driver, _folder) = runs(&[500, 500]);
    driver.keys("c").unwrap();
    let at = Position::new(97, 10);
    driver.send(Input::Mouse(Mouse { kind: MouseKind::Click, at }));
    assert!(driver.app.cursor.step > 985);
    driver.send(Input::Mouse(Mouse { kind: MouseKind::WheelUp, at }));
    expect(&mut driver, "", "of 1,000");
}

#[test]
fn after_edits_the_digest_equals_a_fresh_one() {
    let (mut driver, _folder) = runs(&[20_000, 3, 20_000]);
    driver
        .keys(":100<Enter>ibc<Esc>:20004<Enter>i<Delete><End><Backspace><Home><Delete><Esc>")
        .unwrap();
    let edited = &driver.app.parts.scene::<Overview>().own.whole;
    assert!(Overview::are_current(&driver.app.parts.scene()) && edited.steps() == (0..40_002));
    let (steps, path) = (edited.steps(), &driver.app.checkpoints().unwrap().path().unwrap().states);
    let all = edited.over(steps.clone());
    let high = path.iter().filter(|&state| state == Some(1)).count();
    assert_eq!((all.doubt.count, all.visits[1] as usize), (steps.len(), high));
    let fresh = &driver.keys("<Wait>").unwrap().app.parts.scene::<Overview>().own.whole;
    assert_eq!(fresh.bins().count(), Digest::blank(steps.clone(), 2).outdated().len());
    let fresh = fresh.over(steps);
    assert_eq!((all.surprise.step, all.data.clone()), (fresh.surprise.step, fresh.data));
}

#[test]
fn segments_are_exported_and_copied_but_never_over_the_data() {
    let (mut driver, folder) = open("in.csv", "x\na\na\nb\n", |_| {});
    let path = |name: &str| folder.path().join(name).display().to_string();
    expect(&mut driver, &format!(":export {}<Enter>", path("out.bed")), "Wrote 2 segments");
    let bed = std::fs::read_to_string(path("out.bed")).unwrap();
    assert!(bed.contains("\t0\t2\tlow") && bed.contains("\t2\t3\thigh"), "{bed}");
    expect(&mut driver, &format!(":export {}<Enter>", path("out.bed")), "already exists");
    expect(&mut driver, &format!("n:export {}<Enter>", path("in.csv")), "never replaced");
    driver.keys("<Esc>Y").unwrap();
    assert!(
        matches!(driver.app.requests.last(), Some(Request::Copy(text)) if text.contains("3,3"))
    );
}

#[test]
fn a_file_with_no_model_leads_through_the_choosers_to_a_fit() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let row = |step: usize| {
        let noise: f64 = random.sample(rand_distr::StandardNormal);
        format!("{step},{}\n", (step / 20 % 2 * 8) as f64 + noise)
    };
    let (mut driver, _folder) = open(
        "two.csv",
        &format!("other,level\n{}", (0..60).map(row).collect::<String>()),
        |launch| {
            launch.model = None;
        },
    );
    expect(&mut driver, "<Esc>", "Which column");
    expect(&mut driver, "Tj<Enter><Esc>", "How many hidden states");
    expect(&mut driver, "<Down><Up><Enter>", "BIC chooses 2 states");
    expect(&mut driver, "E", "Densities of level");
    expect(&mut driver, "Cj<Enter>", "▸ 3");
    expect(&mut driver, "u", "▸ 2");
}

#[test]
fn diagnostics_draw_the_findings_and_their_plots() {
    let mut driver = Driver::new(Launch::of("nile"), 80, 24).unwrap();
    expect(&mut driver, "D", "Q-Q");
    expect(&mut driver, "ll", "Each state's share");
    expect(&mut runs(&[40, 40]).0, "D", "predicted");
}

#[test]
fn every_view_survives_any_size() {
    for (model, (width, height)) in ["nile", "earthquakes", "boxes"].into_iter().flat_map(|model| {
        [(1, 1), (5, 3), (12, 7), (30, 15), (80, 4), (80, 24)].map(|size| (model, size))
    }) {
        let mut driver = Driver::new(Launch::of(model), width, height).unwrap();
        driver.keys("oc>>sjSEVDljB@<Tab><Tab>").unwrap();
        assert_eq!(driver.text().lines().count(), usize::from(height));
    }
}

#[test]
fn a_choice_that_cannot_be_read_is_asked_again_and_the_transform_is_named() {
    let rows: String =
        (1..40).map(|at| format!("{},{}\n", at % 5 - 2, 50 + at * at % 17)).collect();
    let (mut driver, _folder) =
        open("two.csv", &format!("gain,price\n{rows}"), |it| it.model = None);
    expect(&mut driver, "ttt<Enter>", "Which column");
    assert!(driver.app.ui.message.as_ref().is_some_and(|message| message.is_warning));
    expect(&mut driver, "j<Enter>2l", "Δln price");
    expect(&mut driver, "", "· log-returns");
}

#[test]
fn a_spike_is_marked_off_the_scale_in_the_colour_of_its_own_step() {
    let text = format!("{0}4000 {0}", "850 860 ".repeat(400));
    let (mut driver, _folder) = open("flow.txt", &text, |it| it.model = Some("nile".into()));
    expect(&mut driver, "c", " 860 ");
    let screen = driver.shot().buffer;
    let path = &driver.app.checkpoints().unwrap().path().unwrap().states;
    assert_ne!(path.get(800), path.get(790));
    let tip = screen.content.iter().find(|cell| cell.symbol() == "▲").unwrap();
    assert_eq!(Some(tip.fg), driver.app.theme().state(path.get(800).unwrap()).fg);
}

#[test]
fn an_ascii_legend_shows_only_the_textures_in_use() {
    let (mut driver, _folder) = open("runs.txt", &"aaabb".repeat(20), |it| it.look.ascii = true);
    expect(&mut driver, "", ". low  # high");
    assert!(!driver.keys("c").unwrap().text().contains("# high"));
}

#[test]
fn the_plots_export_their_numbers() {
    let folder = TempDir::new().unwrap();
    let exported = |model: &str, view: &str| {
        let path = folder.path().join(format!("{model}{}.csv", view.as_bytes()[0]));
        let keys = format!("{view}:export {}<Enter>", path.display());
        expect(&mut Driver::new(Launch::of(model), 80, 24).unwrap(), &keys, "Wrote the");
        let text = std::fs::read_to_string(path).unwrap();
        Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(',').map(String::from))))
    };
    let sum = |rows: &[Vec<String>], columns: std::ops::Range<usize>| -> f64 {
        rows[1..]
            .iter()
            .flat_map(|row| &row[columns.clone()])
            .map(|it| it.parse::<f64>().unwrap())
            .sum()
    };
    // Over whole numbers, the histogram sums to 1, and so do the states' densities but for their
    // tails.
    let densities = exported("earthquakes", "E");
    assert_eq!(densities[0][1..], ["value", "histogram", "calm", "normal", "active"]);
    assert!(
        (sum(&densities, 2..3) - 1.0).abs() < 1e-9 && (sum(&densities, 3..6) - 1.0).abs() < 0.01
    );
    // Four means of a geometric distribution hold about 1 − e⁻⁴ of it.
    assert!((sum(&exported("casino", "V"), 2..3) / 2.0 - 0.982).abs() < 0.01);
    assert_eq!(exported("movement", "@")[1][..3], ["1", "0.0", "0.0"]);
}
