//! Screens that must stay readable: in ASCII, with long names, and where room is short.

use super::*;

fn sized(launch: Launch, width: u16, height: u16) -> Driver {
    Driver::new(launch, width, height).unwrap()
}

fn in_ascii(model: &str) -> Driver {
    let mut launch = Launch::of(model);
    launch.look.ascii = true;
    sized(launch, 80, 24)
}

const MARKET: &str = r#"
states = ["Bull market rising fast", "Bull market cooling down", "Bear market capitulation"]
transitions = [[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.15, 0.05, 0.8]]
observations = "large-gain-on-volume small-loss-on-the-day large-gain-on-volume"
emissions.symbols = ["large-gain-on-volume", "small-loss-on-the-day"]
emissions.probabilities = [[0.7, 0.3], [0.5, 0.5], [0.1, 0.9]]
"#;

#[test]
fn ascii_spells_formulas_out() {
    let mut boxes = in_ascii("boxes");
    boxes.shows("alpha_1(box1) = pi(box1) * b(box1, 红)").shows("2gamma");
    boxes.press("|").shows("beta box1");
    boxes.press("l").shows("[sum_i alpha_1(i) * a(i->box1)] * b(box1,白)");
    boxes
        .press("p")
        .shows("N^T = 27")
        .press("<Esc>P")
        .shows("inf")
        .press("<Esc>v")
        .shows("+-0.5-+");
    boxes.press("<Esc>w").shows("recurse, t = 2..T").shows("alpha_1(j) = pi(j)");
    boxes.press("<Esc>?<Space>").shows("h <-");
    boxes.press("<Space>").shows("k Up").shows("from alpha to beta");
}

#[test]
fn the_start_has_one_name() {
    open("boxes").shows("π(box1) ·").press("<Tab>").shows("π(box1) = 0.2").lacks("start(");
}

#[test]
fn long_names_are_shortened_before_the_formula_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "m.toml", MARKET);
    let mut market = open(&path);
    market.press("l").shows("[Σᵢ α₁(i)·a(i→rising…)]·b(rising…,small-…)").shows("from cooling…");
    let mut wide = sized(Launch::of(&path), 200, 50);
    wide.press("v").shows("Bear market capitulation").shows("small-loss-on-the-day 0.9");
    wide.press("<Esc>P").shows("│ Bull market cooling down 0.");
}

#[test]
fn an_update_lists_both_sums_and_keeps_its_entry_at_full_screen() {
    let mut boxes = open("boxes");
    boxes.press(".<Tab>jll").shows("t=1 0.0393955 0.188223").shows("t=2 0.124176 0.319311");
    boxes.press("Z").lacks("Observations").shows("new a(box1 → box3)");
    boxes.press("h").shows("new a(box1 → box2)").press("Z").shows("Observations");
    boxes.press("z").shows("π start").lacks("new a(");
}

#[test]
fn three_states_of_numbers_fit_a_small_screen() {
    let mut quakes = open("earthquakes");
    quakes.press("1").shows("λ rate [10] 20 30").shows("active 7.986e-5").shows("β is below it");
    quakes.press("jjj").shows("β calm").shows("α is above it");
}

#[test]
fn the_observed_symbol_is_in_view_without_scrolling_b() {
    let mut tagger = open_vocabulary(12, 25, 50);
    tagger.press("1");
    for _ in 0..20 {
        let app = &tagger.press("l").app;
        let seen = crate::explain::observation(app.sequence(), app.cursor.step);
        let screen = tagger.text();
        let heads = screen.lines().find(|line| line.contains("B shows")).unwrap();
        let heads: Vec<_> = heads.split('│').nth(1).unwrap().split_whitespace().collect();
        assert!(
            heads.contains(&"w1") && heads.iter().any(|head| head.starts_with(&seen)),
            "{screen}"
        );
    }
}

#[test]
fn a_truncated_sentence_or_list_is_marked() {
    let mut narrow = sized(Launch::of("boxes"), 30, 7);
    narrow.press(":clear<Enter><Esc>").shows("Press i to type or…");
    open("gc").press("p").shows("7.31457e-584 ↓ │");
    sized(Launch::of("gc"), 120, 36).press("p").shows("steps changed").shows("↓ more");
}

#[test]
fn diagnostic_plots_share_a_large_screen_in_two_rows() {
    let screen = sized(Launch::of("gc"), 200, 50).press("D").text();
    let titles = screen.lines().filter(|line| line.contains("╭ S") || line.contains("╭ Each"));
    assert_eq!(titles.count(), 2, "{screen}");
}

#[test]
fn four_states_get_one_whole_block_and_every_term() {
    open("segment").press("l").shows("β is below it").shows("from M").lacks("3 more");
}

#[test]
fn each_density_is_named_on_the_plot_as_well_as_under_it() {
    let screen = open("earthquakes").press("tE").text();
    assert_eq!(["calm", "normal", "active"].map(|name| screen.matches(name).count()), [2; 3]);
}

#[test]
fn why_explains_mixtures_several_columns_and_entries_that_are_solved_for() {
    let saved = |name| format!("{}/tests/models/saved/{name}.toml", env!("CARGO_MANIFEST_DIR"));
    let mut mixture = open_on(saved("mixture"), inline("1 2\n3 0\n9 1"));
    mixture.press("1Z").shows("seeing (1,2) and").press("Z<Tab>jjjjjllZ");
    mixture.shows("Σₜ γₜ(low, #2) · oₜ / Σₜ γₜ(low, #2)");
    let mut stays = open_on(saved("negative-binomial-stays"), inline("1 2 -1"));
    stays.press("<Tab>").shows("An update solves for it");
}
