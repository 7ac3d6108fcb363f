//! Models whose numbers vary from step to step.

use tempfile::TempDir;

use super::*;
use crate::engine::Engine;
use crate::model::Values;

pub(super) const LAGGED: &str = r#"
states = ["a", "b"]
transitions = [[0.9, 0.1], [0.2, 0.8]]
observations = "0.1 0.5 3 2.5 ? 0.2 1 4 3.5 0.3 -1 0.4"
[data]
columns = ["y"]
[emissions]
kind = "gaussian"
means = [0, 3]
variances = [1, 1]
effects.means."lag(y, 2)" = [0.3, -0.2]
effects.means."lag(diff(y), 1)" = [0.1, 0.2]
"#;

pub(super) const DRIVEN: &str = r#"
states = ["a", "b"]
transitions = [[0.5, 0.5], [0.2, 0.8]]
effects.transitions.x = [[0, 1], [0, 0]]
data.columns = ["y"]
emissions = { kind = "gaussian", means = [0, 3], variances = [1, 1] }
"#;

pub(super) const PLAIN: &str = "states = ['A', 'B']\nstart = [0.6, 0.4]\n\
                     transitions = [[0.9, 0.1], [0.2, 0.8]]\ndata.columns = ['y']\n\
                     emissions = { kind = 'gaussian', means = [0, 9], variances = [1, 1] }";

pub(super) fn open_table(folder: &TempDir, model: &str, rows: &str) -> Driver {
    let sources = vec![Source::File(write(folder.path(), "rows.csv", rows))];
    Driver::new(
        Launch { sources, ..Launch::of(write(folder.path(), "model.toml", model)) },
        160,
        44,
    )
    .unwrap()
}

/// Two regimes, in both of which y rises with x.
pub(super) fn regression() -> String {
    let mut random = rand_pcg::Pcg64::seed_from_u64(3);
    let row = |step: usize| {
        let [x, noise]: [f64; 2] = [(); 2].map(|()| random.sample(rand_distr::StandardNormal));
        format!(
            "{:.3},{x:.3},{}\n",
            (step / 10 % 2 * 9) as f64 + x + 0.4 * noise,
            ["left", "right"][step % 3 % 2]
        )
    };
    format!("y,x,side\n{}", (0..60).map(row).collect::<String>())
}

#[test]
fn the_transitions_follow_the_cursor_and_why_derives_them() {
    let folder = TempDir::new().unwrap();
    let mut driver = open_table(&folder, DRIVEN, "y,x\n0,0\n1,2\n3,-1\n");
    // 1 / (1 + e⁻²) is 0.8808, and 1 / (1 + e) is 0.2689.
    driver
        .press("l")
        .shows("Model · t = 2")
        .shows("0.8808")
        .press("l")
        .shows("0.2689")
        .lacks("0.8808");
    driver.press("<Tab>jl").shows("Model · base").shows("0.26894");
}

#[test]
fn a_new_step_is_given_its_covariate() {
    let folder = TempDir::new().unwrap();
    let mut driver = open_table(&folder, DRIVEN, "y,x\n0,0\n3,-1\n");
    driver.press("li1<Enter>").shows(":set gives it one").press("<Esc>:2<Enter>:set x 2<Enter>");
    let whole = open_table(&folder, DRIVEN, "y,x\n0,0\n1,2\n3,-1\n");
    let [ours, theirs] = [&driver, &whole].map(|it| it.app.checkpoints().unwrap().score());
    assert_eq!(ours.log_likelihood, theirs.log_likelihood);
    driver.press(":set y 2<Enter>").shows("not a covariate");
}

#[test]
fn a_model_that_needs_outside_covariates_is_not_sampled() {
    let folder = TempDir::new().unwrap();
    let mut driver = open_table(&folder, DRIVEN, "y,x\n0,0\n3,-1\n");
    driver.press(":sample<Enter>").shows("\"x\"").press("<Esc>X").shows("Nothing to show");
    assert!(!driver.app.document.is_unsaved());
}

#[test]
fn a_sample_of_a_model_with_lags_has_its_terms() {
    let folder = TempDir::new().unwrap();
    let mut driver = open(write(folder.path(), "lagged.toml", LAGGED));
    driver.press(":sample 50<Enter>");
    let sample = driver.app.sequence();
    let terms = driver.app.model().term_values(sample, 7..8);
    assert_eq!(terms.row(0)[0], sample.values.number(5, 0));
    assert!(driver.app.checkpoints().unwrap().score().log_likelihood.is_finite());
    driver.press("X").lacks("Nothing to show");
}

#[test]
fn the_diagram_and_the_stays_use_the_transitions_of_the_cursors_step() {
    let folder = TempDir::new().unwrap();
    let mut driver = open_table(&folder, DRIVEN, "y,x\n0,0\n1,2\n3,-1\n");
    // A stay in a lasts 1 + e⁻ˣ steps on average: 1.135 at x = 2, and 3.718 at x = −1.
    driver.press("v").shows("State diagram · t = 2").shows("0.881").shows("stay 1.14");
    driver.press("<Esc>GV").shows("a · t = 3").shows("mean stay 3.718").lacks("plain HMM");
}

#[test]
fn the_expected_zeros_are_averaged_over_the_covariates() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['a']\ntransitions = [[1]]\nemissions.kind = 'independent'\n\
                 [emissions.columns.y]\ndistribution = 'gamma'\nmean = [1]\nsd = [1]\n\
                 zero = [0.5]\neffects.zero.x = [1]";
    let mut driver = open_table(&folder, model, "y,x\n0,2\n1,0\n0,2\n3,0\n");
    // The mean of 1 / (1 + e⁻²) and 1/2 is 0.6904.
    driver.press("E").shows("50.00% seen, 69.04% expected").shows("base mean 1");
}

#[test]
fn a_column_of_symbols_is_given_no_mean() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['a']\ntransitions = [[1]]\n[emissions]\nkind = 'independent'\n\
                 columns.y = { distribution = 'normal', mean = [1], sd = [2] }\n\
                 columns.side = { distribution = 'categorical', symbols = ['left', 'right'], \
                 probabilities = [[0.25, 0.75]] }";
    let mut driver = open_table(&folder, model, "y,side\n0.5,left\n1.5,right\n");
    driver.press("v").shows("1 ± 2").shows("right 0.75").press("<Esc>P").lacks("NaN");
}

#[test]
fn with_exact_states_the_likelihood_is_a_density() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['well', 'dead']\nstart = [1, 0]\nrates = [[0, 4], [0, 0]]\n\
                 exact = ['dead']\ndata = { columns = ['y'], time = 't' }\n\
                 emissions = { symbols = ['w', 'd'], probabilities = [[1, 0], [0, 1]] }";
    let mut driver = open_table(&folder, model, "t,y\n0,w\n0.25,d\n");
    // The density of dying at 0.25 is 4 / e.
    driver.press("l").shows("p(O) = 1.47152").shows("a density");
}

#[test]
fn rates_are_shown_as_the_probabilities_over_the_interval() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['a', 'b']\nstart = [1, 0]\nrates = [[0, 0.5], [0, 0]]\ndata = { columns = ['y'], time = 't' }\n\
                 emissions = { kind = 'gaussian', means = [0, 3], variances = [1, 1] }";
    let mut driver = open_table(&folder, model, "t,y\n0,0\n2,1\n3,3\n");
    // The probability of staying for 2 units of time is e⁻¹.
    driver.shows("Q to").press("l").shows("P(Δt)").shows("0.3679");
    driver.press("i1<Enter>").shows("needs a time").press("<C-o><Enter><Esc>").shows("unsaved");
}

#[test]
fn stays_in_continuous_time_are_exponential() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['a', 'b']\nrates = [[0, 4], [0.5, 0]]\n\
                 data = { columns = ['y'], time = 't' }\n\
                 emissions = { kind = 'gaussian', means = [0, 3], variances = [1, 1] }";
    let mut driver = open_table(&folder, model, "t,y\n0,0\n2,1\n3,3\n");
    driver.press("V").shows("mean stay 0.25 exponential").lacks("geometric");
    let path = folder.path().join("stays.csv");
    driver.press(&format!(":export {}<Enter>", path.display()));
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.starts_with("state,time,density\na,0.0,4.0\n"), "{text}");
    for row in text.lines().skip(1) {
        let rate: f64 = if row.starts_with('a') { 4.0 } else { 0.5 };
        let numbers = Vec::from_iter(row.split(',').skip(1).map(|it| it.parse::<f64>().unwrap()));
        assert!((numbers[1] - rate * (-rate * numbers[0]).exp()).abs() < 1e-9, "{row}");
    }
}

#[test]
fn after_any_edits_the_lags_are_those_of_a_fresh_reading() {
    let (folder, mut random) = (TempDir::new().unwrap(), rand_pcg::Pcg64::seed_from_u64(1));
    let mut driver = open(write(folder.path(), "lagged.toml", LAGGED));
    let edits = [
        "i2.5<Enter>",
        "i?<Enter>",
        "i<Delete>",
        "i<C-o>-1<Enter>",
        "i<C-o>?<Enter>",
        "i<End>4<Enter>",
        "u",
    ];
    for turn in 0..40 {
        let (step, edit) = (random.random_range(1..14), edits[random.random_range(0..edits.len())]);
        driver.press(&format!(":{step}<Enter>{edit}<Esc>"));
        let (model, edited) = (driver.app.model(), driver.app.sequence());
        let Values::Numbers(rows) = &edited.values else { panic!("the data is numbers") };
        let text: Vec<_> = rows
            .flat()
            .iter()
            .map(|y| if y.is_nan() { "?".into() } else { y.to_string() })
            .collect();
        let fresh = crate::files::data::read_text(&text.join(" "), model).unwrap();
        let terms =
            |sequence: &Sequence| format!("{:?}", model.term_values(sequence, 0..sequence.len()));
        assert_eq!(terms(edited), terms(&fresh[0]), "turn {turn}");
        let score = Engine::new(model.clone()).score(&fresh).unwrap()[0].log_likelihood;
        assert!((driver.app.checkpoints().unwrap().score().log_likelihood - score).abs() < 1e-9);
    }
}

#[test]
fn a_lag_of_an_indicator_may_give_its_rows() {
    let folder = TempDir::new().unwrap();
    let model = format!("{PLAIN}\neffects.transitions.'lag(g=b, 2)' = [[0, 1], [1, 0]]");
    let driver = open_table(&folder, &model, "y,g\n0,b\n1,a\n9,b\n8,a\n");
    let terms = driver.app.model().term_values(driver.app.sequence(), 2..4);
    assert_eq!(terms.flat(), [1.0, 0.0]);
}
