//! Models whose numbers vary from step to step, and their uncertainty.

use tempfile::TempDir;

use super::*;
use crate::engine::{Engine, Formula, TrainingData};
use crate::model::{Table, Values};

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

fn open_table(folder: &TempDir, model: &str, rows: &str) -> Driver {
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
fn a_term_is_added_compared_drawn_with_its_band_and_dropped() {
    let folder = TempDir::new().unwrap();
    let plain = DRIVEN.replace("effects.transitions.x = [[0, 1], [0, 0]]", "");
    let mut driver = open_table(&folder, &plain, &regression());
    driver.app.launch.fit =
        Some(crate::engine::Fitting { restarts: Some(1), ..Default::default() });
    driver
        .press("B")
        .shows("no effects")
        .press(":add-term y ~ nothing<Enter>")
        .shows("nothing")
        .lacks("With y");
    driver
        .press(":add-term y ~ x<Enter>")
        .shows("With y ~ x: ln P +")
        .shows("no terms")
        .shows("best means ~ x");
    assert!(!driver.app.document.is_data_unsaved());
    driver.press("B").shows("means by x").shows("Shaded: 95% intervals");
    let curves = folder.path().join("curves.csv");
    driver.press(&format!(":export {}<Enter>", curves.display())).shows("Wrote the curves");
    for row in std::fs::read_to_string(curves).unwrap().lines().skip(1) {
        let numbers = Vec::from_iter(row.split(',').skip(4).map(|it| it.parse::<f64>().unwrap()));
        assert!(numbers[1] < numbers[0] && numbers[0] < numbers[2], "{row}");
    }
    driver.press(":add-term y ~ side + lag(y, 1)<Enter>").shows("side=right");
    driver.press(":drop-term side<Enter>").shows("Without side");
    let terms: Vec<_> = driver.app.model().terms().iter().map(|term| &*term.name).collect();
    assert_eq!((terms, driver.app.parts.layers.kinds().len()), (vec!["x", "lag(y, 1)"], 1));
    driver.press(":drop-term side<Enter>").shows("has no effect").press("<Esc>uuu");
    assert!(driver.app.model().effects.is_empty());
}

#[test]
fn the_entry_under_the_cursor_shows_its_interval_once_the_model_is_trained() {
    let mut nile = open("nile");
    nile.press("<Tab>jjj500<Enter>:errors<Enter>").shows("No intervals").lacks("95%");
    let entry = nile.press("ut<Esc><Tab>gkkkkkkjjjl").app.cursor.entry;
    let summary = nile.app.errors().unwrap().clone().unwrap();
    let interval = summary.interval(entry).unwrap();
    assert!(interval.lower < 1097.0 && 1097.0 < interval.upper && interval.standard_error < 40.0);
    nile.shows(&format!("95%: {:.0} to {:.0}", interval.lower, interval.upper));
    nile.press("kkk").shows("No interval: one sequence");
}

const PLAIN: &str = "states = ['A', 'B']\nstart = [0.6, 0.4]\n\
                     transitions = [[0.9, 0.1], [0.2, 0.8]]\ndata.columns = ['y']\n\
                     emissions = { kind = 'gaussian', means = [0, 9], variances = [1, 1] }";

fn score(driver: &Driver) -> f64 {
    driver.app.checkpoints().unwrap().score().log_likelihood
}

#[test]
fn a_term_is_credited_only_with_what_it_adds_to_the_trained_model() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['only']\ntransitions = [[1]]\ndata.columns = ['y']\nfrozen = ['variances']\n\
                 emissions = { kind = 'gaussian', means = [0], variances = [1] }";
    let mut driver = open_table(&folder, model, "y,x\n1,-1\n2,-1\n4,1\n5,1\n");
    // At a variance of 1, ln P gains half the fall in the sum of squares: from 46 to 10 by the
    // mean, and then to 1 by the slope. That costs one parameter, and ln 4 − 9 is −7.6.
    driver.press(":add-term y ~ x<Enter>").shows("ln P +4.50, beyond the 18.00");
    driver.shows("AIC -7.0, BIC -7.6");
    driver.press(":drop-term x<Enter>").shows("Without x: ln P -4.50, AIC +7.0");
    assert!(driver.app.model().terms().is_empty());
    assert_eq!(driver.app.frozen().names(driver.app.model()), ["emissions.variances"]);
}

#[test]
fn adding_a_term_keeps_names_zeros_and_frozen_values() {
    let folder = TempDir::new().unwrap();
    let model = format!("frozen = ['means']\n{}", PLAIN.replace("[0.2, 0.8]", "[0, 1]"));
    let mut driver = open_table(&folder, &model, &regression());
    // An effect on `sd` needs independent columns.
    for (formula, means) in
        [("transitions ~ x", Table::Means), ("y.sd ~ x", Table::of_column(0, "mean"))]
    {
        driver.press(&format!(":add-term {formula}<Enter>")).shows(&format!("With {formula}"));
        let model = driver.app.model();
        assert_eq!(model.states, Names::new(["A", "B"]));
        assert_eq!(model.row(Table::Transitions, 1), [0.0, 1.0]);
        assert_eq!(model.numbers(means).unwrap(), [0.0, 9.0]);
        assert!(model.entries(means).all(|entry| driver.app.frozen().contains(entry)));
    }
}

#[test]
fn an_effect_of_zero_on_one_column_leaves_the_likelihood_as_it_was() {
    let folder = TempDir::new().unwrap();
    let rows = "y,k,x\n1,0,11\n2,3,12\n4,1,14\n5,2,11\n0,7,13\n";
    for emissions in [
        "kind = 'gaussian'\nmeans = [[0, 1], [3, 2]]\nvariances = [[2, 3], [4, 5]]\n\
         effects.means.x = [[0.1, 0.2], [-0.1, 0]]",
        "kind = 'poisson'\nrates = [[1, 2], [3, 4]]",
    ] {
        let model = format!(
            "states = ['A', 'B']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n\
             effects.transitions.x = [[0, 0.1], [0, 0]]\ndata.columns = ['y', 'k']\n\
             [emissions]\n{emissions}"
        );
        let driver = open_table(&folder, &model, rows);
        let (model, sequences) = (driver.app.model(), &driver.app.data()[..]);
        let input =
            TrainingData { sequences, reading: model.reading.clone(), ..Default::default() };
        let target = if model.normals().is_some() { "k.sd" } else { "k" };
        let formula = Formula::parse(&format!("{target} ~ x")).unwrap();
        let (new, _) = input.with_effects(model, driver.app.frozen(), &formula).unwrap();
        assert_eq!(new.emissions.column_models().len(), 2);
        assert!(
            (Engine::new(new).log_likelihood(sequences).unwrap() - score(&driver)).abs() < 1e-9
        );
    }
}

#[test]
fn no_fit_loses_what_the_likelihood_depends_on() {
    let folder = TempDir::new().unwrap();
    let with = |chain: &str| PLAIN.replace("transitions = [[0.9, 0.1], [0.2, 0.8]]", chain);
    let ends = with("transitions = [[0.8, 0.1], [0.2, 0.3]]\nend = [0.1, 0.5]");
    let mut driver = open_table(&folder, &ends, &regression());
    driver.press(":fit 2<Enter>").shows("would lose the model's `end`");
    driver.press("<Esc>:add-term transitions ~ x<Enter>").shows("do not combine with `end`");
    driver.press("<Esc>:add-term y ~ x<Enter>").shows("With y ~ x");
    assert!(driver.app.model().end.is_some());

    let weights = with("transitions = [[3, 1], [1, 5]]\nnormalized = false");
    let mut driver = open_table(&folder, &weights, &regression());
    driver.press(":fit 2<Enter>").shows("would lose the model's `normalized = false`");
    driver.press("<Esc>:add-term y ~ x<Enter>").shows("holds weights").lacks("With y");

    let exact = "states = ['well', 'dead']\nstart = [1, 0]\nrates = [[0, 4], [0, 0]]\n\
                 exact = ['dead']\ndata = { columns = ['y'], time = 't', by = 'id' }\n\
                 emissions = { symbols = ['w', 'd'], probabilities = [[1, 0], [0, 1]] }";
    let rows = "id,t,y,x\n1,0,w,0\n1,1,d,0\n2,0,w,1\n2,4,d,1\n";
    let mut driver = open_table(&folder, exact, rows);
    driver.press(":fit 2<Enter>").shows("would lose the model's `exact`");
    // Deaths at 1 and 4 have rates of 1 and 1/4, or of 2/5 together: ln(1/4) − 2 ln(2/5) is 0.446.
    driver.press("<Esc>:add-term rates ~ x<Enter>").shows("ln P +0.45");
}

#[test]
fn undoing_past_a_new_lag_leaves_nothing_of_it() {
    let folder = TempDir::new().unwrap();
    let add = ":add-term y ~ lag(y)<Enter>";
    let mut direct = open_table(&folder, PLAIN, &regression());
    direct.press(add).shows("With y");
    let mut driver = open_table(&folder, PLAIN, &regression());
    driver.press(":5<Enter>i<Delete><Esc>").press(add).shows("With y").press("<Esc><Esc>uu");
    assert!(driver.app.sequence().covariates.is_none());
    driver.press(add);
    assert!((score(&driver) - score(&direct)).abs() < 1e-9);
    driver.press("<Esc><Esc>u<C-r>");
    assert!((score(&driver) - score(&direct)).abs() < 1e-9);
    assert!(!driver.app.document.is_data_edited());
}

#[test]
fn a_refitted_model_of_scores_reads_the_same_columns() {
    let folder = TempDir::new().unwrap();
    let model =
        "states = ['A', 'B']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\nemissions.kind = 'scores'";
    let rows = "B,A\n-1,-2\n-3,-0.5\n-1,-4\n";
    let mut driver = open_table(&folder, model, rows);
    // The best chain alternates, and so takes the higher score of every row.
    let again = saved_and_reopened(driver.press(":fit 2<Enter>"), &folder, rows);
    assert!((score(&again) + 2.5).abs() < 1e-3, "{}", score(&again));
    let mut driver = open_table(&folder, &format!("{model}\nemissions.priors = [0.3, 0.7]"), rows);
    driver.press(":fit 2<Enter>").shows("would lose the model's `priors`");
}

fn saved_and_reopened(driver: &mut Driver, folder: &TempDir, rows: &str) -> Driver {
    let path = folder.path().join("saved.toml");
    driver.press(&format!("<Esc><Esc>:w {}<Enter>", path.display()));
    open_table(folder, &std::fs::read_to_string(path).unwrap(), rows)
}

#[test]
fn a_refitted_model_keeps_the_name_of_its_column() {
    let folder = TempDir::new().unwrap();
    let model = "states = ['A', 'B']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n\
                 [emissions]\nkind = 'independent'\n\
                 columns.y = { distribution = 'normal', mean = [0, 9], sd = 1.5 }";
    let mut driver = open_table(&folder, model, &regression());
    let again = saved_and_reopened(driver.press(":fit 2<Enter>"), &folder, &regression());
    assert_eq!(again.app.model().reading.columns, ["y"]);
    assert!((score(&again) - score(&driver)).abs() < 1e-6);
}

#[test]
fn a_new_term_quotes_a_column_that_looks_like_a_sum() {
    let folder = TempDir::new().unwrap();
    let rows = "y,t,t+1\n0,1,5\n1,2,1\n9,3,4\n8,4,2\n0.5,5,7\n9.5,6,3\n";
    let mut driver = open_table(&folder, PLAIN, rows);
    driver.press(":add-term transitions ~ log(t+1)<Enter>").shows("With transitions");
    let model = driver.app.model();
    assert_eq!(model.terms()[0].name, "log(`t+1`)");
    let values = &driver.app.sequence().covariates.as_ref().unwrap().values;
    assert!((values[(0, 0)] - 5f64.ln()).abs() < 1e-12);
}

#[test]
fn overfitting_counts_only_the_parameters_that_are_free() {
    let folder = TempDir::new().unwrap();
    // One start, two transitions and two means are left.
    let model = format!("frozen = ['variances']\n{PLAIN}");
    let mut driver = open_table(&folder, &model, "y\n0\n1\n9\n8\n");
    driver.press("t").shows("4 observations for 5 free parameters");
    open_table(&folder, &model, "y\n0\n1\n9\n8\n0\n9\n").press("t").lacks("overfitted");
}

#[test]
fn a_term_that_is_loaded_already_may_have_no_gaps_in_the_transitions() {
    let folder = TempDir::new().unwrap();
    let rows = "y,x\n0,1\n1,3\n9,\n8,2\n0.5,5\n9.5,1\n1,2\n9,4\n";
    let keys = ":add-term y ~ shared(x)<Enter><Esc><Esc>:add-term transitions ~ x<Enter>";
    open_table(&folder, PLAIN, rows).press(keys).shows("\"x\" is missing at step 3");
    let model = format!("data.missing_covariates = 'previous'\n{PLAIN}");
    let mut driver = open_table(&folder, &model, rows);
    driver.press(keys).shows("With transitions");
    let again = saved_and_reopened(&mut driver, &folder, rows);
    assert!((score(&again) - score(&driver)).abs() < 1e-6);
}

#[test]
fn a_term_is_dropped_under_any_name_of_its_target() {
    let folder = TempDir::new().unwrap();
    let columns = PLAIN.replace(
        "kind = 'gaussian', means = [0, 9], variances = [1, 1]",
        "kind = 'independent', columns.y = { distribution = 'normal', mean = [0, 9], sd = [1, 1] }",
    );
    for model in [PLAIN, &columns] {
        for target in ["y", "y.mean", "means"] {
            let mut driver = open_table(&folder, model, &regression());
            driver.press(":add-term y ~ x<Enter><Esc><Esc>:add-term y.mean ~ x<Enter>");
            assert_eq!(driver.app.model().effects.list.len(), 1);
            driver.press("<Esc><Esc>:drop-term y.sd ~ x<Enter>").shows("has no effect");
            driver.press(&format!("<Esc><Esc>:drop-term {target} ~ x<Enter>")).shows("Without");
            assert!(driver.app.model().terms().is_empty());
        }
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
