//! Each lesson, driven by keys, on Li Hang's boxes unless another model is named.

use super::{COIN, Driver, Model, ModelFile, Source, inline, open, open_on, write};

/// Checks that the screen after `keys` has each of `phrases`, however they are spaced.
#[track_caller]
fn check(model: &str, keys: &str, phrases: &[&str]) -> String {
    let mut driver = open(model);
    driver.press(keys);
    for phrase in phrases {
        driver.shows(phrase);
    }
    driver.text()
}

/// Opens a model of states A and B over the symbols x and y, with these lines at its top.
fn open_chain(chain: &str) -> Driver {
    let emissions = "symbols = ['x', 'y']\nprobabilities = [[0.8, 0.2], [0.3, 0.7]]";
    let text = format!("states = ['A', 'B']\n{chain}\n[emissions]\n{emissions}");
    let (file, mut driver) = (ModelFile::parse(&text, "m.toml").unwrap(), open("boxes"));
    let data = file.observations.clone();
    driver.app.begin(file, data);
    driver.settle();
    driver
}

/// The best path is A B B, with probability 0.6 × 0.8 × 0.1 × 0.7 × 0.9 × 0.7 = 0.021168.
const STAYS: &str = "start = [0.6, 0.4]
transitions = [[0, 1], [1, 0]]
observations = 'x y y'
durations = { kind = 'table', probabilities = [[0.1, 0.1, 0.8], [0.1, 0.8, 0.1]] }";

#[test]
fn why_works_out_the_cell_under_the_cursor() {
    check(
        "boxes",
        "l",
        &["from box3 0.28 × 0.2 = 0.056", "sum 0.154 × 0.5 = 0.077", "seeing 红 白"],
    );
    check("boxes", "ljjj", &["β₂(box1) =", "to box3 0.3 × 0.7 × 1 = 0.21", "sum 0.54"]);
    check("boxes", "l3", &["max 0.056 × 0.5 = 0.028"]);
    check("boxes", "l#", &["α′₂(box1)", "= 0.310484"]);
}

#[test]
fn enter_follows_terms_to_the_base_case_and_backspace_returns() {
    check("boxes", "G<Enter><Enter>", &["α₃(box1) › α₂(box1) ›", "α₁(box3) = π(box3)"]);
    check("boxes", "G<Enter><Enter><Enter>", &["base case"]);
    check("boxes", "G<Space><Enter>", &["α₂(box2) ="]);
    check("boxes", "G<Enter><Enter><Backspace><Backspace>", &["α₃(box1) =", "t = 3/3"]);
}

#[test]
fn an_updated_entry_is_one_count_over_another() {
    check("boxes", ".l", &["Tab what the update did"]);
    check(
        "boxes",
        ".<Tab>jll",
        &["new a(box1 → box3)", "0.163572 ÷ 0.507534 = 0.322288", "Was 0.3"],
    );
    check("boxes", ".<Tab>jll", &["That is a share of 0.322, so it rises from 0.3."]);
    check("boxes", "<Tab>jllf.", &["a(box1 → box3) = 0.3", "It is frozen"]);
}

#[test]
fn a_walk_shows_no_number_before_it_is_worked_out() {
    assert!(!check("boxes", "w", &["initialise"]).contains("0.28"));
    assert!(!check("boxes", "wlll", &["0.4 × 0.7 = 0.28"]).contains("0.077"));
    assert!(!check("boxes", "wllljll", &["sum so far 0.098"]).contains("0.077"));
    check("boxes", "wllljllll", &["0.154 × 0.5 = 0.077"]);
    check("boxes", "wkllll", &["P(O) = Σᵢ α₃(i)", "sum 0.130218"]);
    check("boxes", "w<Tab>GG", &["π(i)", "sum 0.130218"]);
    check("boxes", "3wGGG", &["box3 box3 box3", "That is the whole path"]);
}

#[test]
fn a_walk_goes_back_the_way_that_it_came() {
    for start in ["wk", "w", "wj", "3wj", "Wj", "Wk"] {
        for strides in 0..5 {
            let there = format!("{start}{}", "l".repeat(strides));
            let back = format!("{there}l{}", if start == "wk" && strides == 4 { "" } else { "h" });
            assert_eq!(check("boxes", &back, &[]), check("boxes", &there, &[]), "{back}");
        }
    }
}

#[test]
fn a_walk_plays_by_itself_and_ends_with_the_update() {
    check("boxes", "w<Space><Wait><Wait>", &["playing", "α₁(box3) ="]);
    let updated = check("boxes", "WGGGGGGl", &[]);
    assert_eq!(updated.lines().next(), check("boxes", ".", &[]).lines().next());
}

#[test]
fn a_step_is_a_matrix_product_and_every_step_has_the_same_total() {
    check("boxes", "m", &["α₂ = (α₁ A) ∘ b(o₂)", "0.154 0.184 0.202", "0.077 0.1104 0.0606"]);
    assert_eq!(check("boxes", "b", &["0.04158 +"]).matches("= 0.130218").count(), 4);
}

#[test]
fn the_paths_add_up_to_the_likelihood() {
    let phrases =
        ["All 27", "2 box3 box2 box2 0.01008 0.02478", "100% of P(O)", "T·Nᵀ = 81", "T·N² = 27"];
    check("boxes", "p", &phrases);
    check("casino", "p", &["the rest are left out"]);
}

#[test]
fn a_drawn_path_is_compared_with_viterbis() {
    check("boxes", "d", &["This is Viterbi's path"]);
    check("boxes", "dlklk", &["box3 box2 box2 0.01008", "1.458 times as likely"]);
    check("boxes", "do", &["yours box3 box2 box3"]);
}

#[test]
fn the_forecast_tends_to_the_stationary_distribution() {
    check("boxes", "P", &["0.3237 0.3294", "should show 红", "53.9%", "0.3333"]);
    check("weather", "PG", &["0.5714 0.5714"]);
}

#[test]
fn with_an_end_the_forecast_tends_to_the_quasi_stationary_distribution() {
    // The leading left eigenvector of A has the ratio (1 + √17) / 2 − 1.
    let chain = "start = [0.5, 0.5]\ntransitions = [[0.5, 0.4], [0.1, 0.4]]\nend = [0.1, 0.5]";
    let mut driver = open_chain(&format!("{chain}\nobservations = 'x y x'"));
    driver.press("PG").shows("A 0.3904 0.3904 0.3904 0.3904").lacks("stationary");
}

#[test]
fn the_diagram_has_every_move_and_the_expected_stays() {
    check("weather", "v", &["─0.3─", "─0.4─", "╭─0.7─╮", "stay 3.33", "stay 2.5"]);
}

#[test]
fn restarts_can_be_taken_and_uniform_values_are_explained() {
    check("ice-cream", "R", &["yours", "#5", "✓"]);
    let start = check("ice-cream", "", &[]);
    assert_ne!(check("ice-cream", "R<Enter>", &[]).lines().next(), start.lines().next());
    assert_eq!(check("ice-cream", "R<Enter>u", &[]).lines().next(), start.lines().next());
    check("weather", ":start uniform<Enter>", &["get stuck"]);
}

#[test]
fn the_experiment_relearns_a_model_from_its_own_sample() {
    check("umbrella", "X", &["1,000 sampled steps", "a(Sunny → Sunny) 0.700"]);
    check("umbrella", "X<Enter>", &["t = 1/1000"]);
}

#[test]
fn the_tour_ends_if_its_instructions_are_followed() {
    check("weather", "Tl<Enter>jj3.<Tab>u", &["Tour 8/8"]);
    assert!(!check("weather", "Tl<Enter>jj3.<Tab>uM<Esc>", &[]).contains("Tour"));
}

#[test]
fn the_model_can_be_edited_while_a_lesson_follows() {
    // With π(box1) = 1, only the nine paths from box1 are left.
    let screen = check("boxes", "p<Tab>1/1<Enter>", &["All 9 possible paths", "box3 0.70 0.30"]);
    assert!(!screen.contains("↑↓ path"), "{screen}");
}

#[test]
fn a_density_is_shown_with_its_parameters() {
    check("nile", "1l", &["Z more"]);
    check("nile", "1lZ", &["b(low, 1160) = Normal(mean 850, variance 20000)", "a density"]);
}

#[test]
fn closing_a_lesson_restores_the_view() {
    for lesson in ["P", "p", "d", "W"] {
        assert_eq!(check("boxes", &format!("l{lesson}<Esc>"), &[]), check("boxes", "l", &[]));
    }
}

#[test]
fn each_stop_of_the_tour_sets_its_view() {
    check("weather", "Tl3<Tab>Tjj", &["Tour 4/8"]);
}

#[test]
fn a_formula_with_no_room_loses_its_arguments_and_not_its_end() {
    open_on("nile", inline(&"1100.25 ".repeat(1300)))
        .press("1:1216<Enter>")
        .shows("α₁₂₁₅ · a ] · b");
    check("weather", "l3", &["δ₂(Rainy) = │", "│ [maxᵢ δ₁(i)"]);
    check("boxes", "l##", &["-1.8708 − 0.693147"]);
}

#[test]
fn long_names_are_shortened_so_that_the_number_fits() {
    let folder = tempfile::tempdir().unwrap();
    let names = COIN.replace("fair", "Bull market rising").replace("bent", "Bull market falling");
    let mut driver =
        open(write(folder.path(), "long.toml", &names.replace("0.9, 0.1", "0.875, 0.125")));
    driver.press("<Tab>jl").shows("…) = 0.125").shows("a(rising → falling) = 0.125");
}

#[test]
fn the_largest_stay_is_the_picked_one() {
    let folder = tempfile::tempdir().unwrap();
    let timed = COIN.replace("[[0.9, 0.1], [0.2, 0.8]]", "[[0, 1], [1, 0]]")
        + "[durations]\nkind = 'poisson'\nrates = [9, 9]\nmax = 20";
    open(write(folder.path(), "timed.toml", &timed)).press("ll3Z").shows("▸ stay of 3");
}

#[test]
fn drawing_a_path_survives_clearing_the_data() {
    let mut driver = open("boxes");
    driver.press("d:clear<Enter>jk");
    assert!(driver.app.sequence().is_empty());
    driver.press("u").shows("This is Viterbi's path");
}

#[test]
fn a_semi_markov_backtrace_follows_the_path_and_not_the_best_age() {
    let walk = ":walk viterbi<Enter>Glll";
    open_chain(STAYS).press(walk).press("l").shows("q₁ = ψ₂(B, its age) = A").shows("0.021168");
    open_chain(STAYS).press(walk).press("aA<Enter>").shows("1 of 1 right");
    open_chain(STAYS).press(walk).press("aB<Enter>").shows("✗ B");
    open_chain(STAYS).press("3ljZ").shows("ψ₂(B) = B, over all ages");
}

#[test]
fn an_entry_beside_a_frozen_one_is_not_a_plain_ratio() {
    check("boxes", "<Tab>jllfhZ", &["a(box1 → box2) = 0.2", "depends on a frozen entry"]);
}

const STATIONARY: &str = "start = 'stationary'
transitions = [[0.9, 0.1], [0.2, 0.8]]
observations = 'x x x x x y y y'";

#[test]
fn transitions_under_a_stationary_start_are_not_a_ratio() {
    open_chain(STATIONARY).press("<Tab>j").shows("An update solves for it").lacks("0.8165");
    let mut updated = open_chain(STATIONARY);
    updated.press(".<Tab>jZ").shows("0.871946").shows("since the start").lacks("pseudocount");
}

#[test]
fn an_update_with_known_states_says_so_and_asks_nothing() {
    let after = |keys| {
        let (file, mut driver) = (ModelFile::parse(COIN, "coin.toml").unwrap(), open("boxes"));
        let mut sequence = file.observations[0].slice(0..2);
        sequence.labels = Some([None, Some(0)].into_iter().collect());
        driver.app.begin(file, vec![sequence]);
        driver.settle();
        driver.press(keys);
        driver
    };
    // After H, and given fair next: 0.5 × 0.9 / (0.5 × 0.9 + 0.8 × 0.2).
    after("WGGl").shows("0.737705").shows("known");
    after("WGGa").shows("This one needs γ and ξ").lacks("new π(fair) =");
    after("WGGGGGG").shows("labels cannot");
}

#[test]
fn a_termination_includes_the_probability_of_stopping() {
    let chain = "start = [0.6, 0.4]\ntransitions = [[0.89, 0.1], [0.2, 0.3]]
end = [0.01, 0.5]\nobservations = 'x x'";
    // δ₂ is (0.34176, 0.0144), so B wins only by its end: 0.0072 against 0.0034176.
    open_chain(chain).press("3wGll").shows("q₂ = best i of δ₂(i) · end(i) = B").shows("δₜ end");
    // α₂ is (0.36096, 0.0252).
    open_chain(chain).press("wGl").shows("P(O) = Σᵢ αₜ(i) end(i)").shows("0.0162096");
}

#[test]
fn the_pseudocode_shows_a_ratio_only_where_the_update_is_one() {
    check("boxes", "W", &["π(i) = γ₁(i)", "a(i→j) = Σ ξₜ / Σ γₜ"]);
    let mut driver = open_chain(STATIONARY);
    driver.press("WGGl").shows("π: solved for").shows("a: solved for").shows("since the start");
    let folder = tempfile::tempdir().unwrap();
    let model = write(
        folder.path(),
        "m.toml",
        &COIN.replace(
            "observations = \"H T H H H T H H\"",
            "effects.start.z = [0, 1]\ndata.columns = ['o']",
        ),
    );
    let data = write(folder.path(), "d.csv", "o,z\nH,0.5\nT,1\nH,2\n");
    let mut driver = open_on(model, Source::from_argument(data));
    driver.press("WGGl").shows("π: solved for").shows("Σ ξₜ / Σ γₜ").lacks("stationary");
}

#[test]
fn a_semi_markov_path_has_its_stays_among_its_factors() {
    let mut driver = open_chain(STAYS);
    driver.press("d").shows("0.6 × 0.8 = 0.48").shows("0.021168");
    driver.press("l").shows("0.1 × 1 × 0.7 = 0.07").press("l").shows("0.9 × 0.7 = 0.63");
    open_chain(STAYS).press("ljjZ").shows("at step 2 and the data so far");
}

#[test]
fn an_exact_time_of_entry_makes_alpha_a_density() {
    let folder = tempfile::tempdir().unwrap();
    let model = "states = ['alive', 'dead']\nstart = [1, 0]\nrates = [[0, 4], [0, 0]]
exact = ['dead']\ndata = { columns = ['o'], time = 't' }
emissions = { symbols = ['a', 'd'], probabilities = [[1, 0], [0, 1]] }";
    let data = write(folder.path(), "d.csv", "t,o\n0,a\n0.25,d\n");
    let mut driver = open_on(write(folder.path(), "m.toml", model), Source::from_argument(data));
    // 4 exp(−4 × 0.25)
    driver.press("1ljZ").shows("1.47152").shows("The density of seeing");
}

#[test]
fn a_base_parameter_is_not_called_the_states_own() {
    let interest = open("interest").app.model().clone();
    let meaning = |model: &Model, key: &str| {
        let table = model.tables().into_iter().find(|it| it.key() == key).unwrap();
        model.meaning(table.at(0, 0))
    };
    let mean = "The mean of rate at a step in steady, where every term is at its centre.";
    assert_eq!(meaning(&interest, "mean"), mean);
    assert_eq!(meaning(&interest, "sd"), "The standard deviation of rate in steady.");
    let text = "states = ['A']\ntransitions = [[1]]\nemissions.kind = 'independent'
emissions.columns.c = { distribution = 'poisson', rate = [4], zero = [0.5] }";
    let inflated = ModelFile::parse(text, "m.toml").unwrap().model;
    let rate = "The expected count of c at a step in A, apart from the extra zeros.";
    assert_eq!(meaning(&inflated, "rate"), rate);
    assert!(!meaning(&inflated, "zero").contains("apart"));
}
