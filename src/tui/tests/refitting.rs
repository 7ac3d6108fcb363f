//! Fitting the open model again: `:add-term`, `:drop-term` and `:fit`.

use tempfile::TempDir;

use super::covariates::{DRIVEN, PLAIN, open_table, regression};
use super::folder::{Folder, SYMBOLS};
use super::*;
use crate::engine::{Engine, Formula, TrainingData};
use crate::model::Table;

fn score(driver: &Driver) -> f64 {
    driver.app.checkpoints().unwrap().score().log_likelihood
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
fn a_renaming_does_not_stop_a_column_from_being_added() {
    let folder = Folder::new(SYMBOLS, "o,z,s\nx,1,A\ny,3,B\nx,-2,A\nx,0.5,B\ny,2,B\ny,-1,A\n");
    let mut launch = folder.launch("d.csv");
    launch.options.labels = Some("s".into());
    let mut driver = Driver::new(launch, 200, 40).unwrap();
    driver.press("<Tab>rQ<Enter>:add-term transitions ~ z<Enter>").shows("With transitions");
}
