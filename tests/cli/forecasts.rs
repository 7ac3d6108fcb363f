//! Forecasts with their spread, and states with their probabilities.

use serde_json::json;

use crate::Folder;

fn folder() -> Folder {
    let chain = "start = [0.5, 0.5]
        transitions = [[0.9571179290276659, 0.04288207097233403], [0.07586896269986527, 0.9241310373001347]]";
    let emissions = "kind = 'gaussian'\nmeans = [0, 2.75]\nvariances = [1, 4.1209]";
    let values = "-0.2910679 3.239593 4.297671 1.03237 -0.7179048 2.417852 -0.05498148 -0.09594959
        -0.3922911 0.392398 -0.4228234 0.9701543";
    Folder::new().with_model("m.toml", chain, emissions).with("d.txt", values)
}

#[test]
fn a_forecast_has_a_spread_and_quantiles() {
    let want = json!({ "sds": [[1.3002994355718036]], "quantiles": [[[-1.6210521163431613, 2.297881861901495]]] });
    let folder = folder();
    folder.near("predict m.toml d.txt --quantiles 0.05,0.95", "/sequences/0", want, 1e-7);
    folder.prints(
        "predict m.toml d.txt --quantiles 0.05 --format csv",
        &["mean value,sd value,q0.05 value"],
    );
    folder.fails("predict m.toml d.txt --quantiles 5", 2, "probability");
    folder.fails("predict weather --quantiles 0.5", 1, "numbers");
}

#[test]
fn a_backtest_never_looks_ahead() {
    let (folder, along) = (folder(), "predict m.toml d.txt --along");
    folder.gives(along, "/sequences/0/states/1", json!([0.830794317338985, 0.1692056826610148]));
    folder.gives(along, "/sequences/0/log_scores/1", json!(-3.3801223079437217));
    folder.near(along, "/sequences/0/residuals/1", json!([1.4834596081968536]), 1e-7);
    let outlier = "predict m.toml --obs '0 124.55' --along";
    folder.near(outlier, "/sequences/0/residuals/1", json!([60]), 0.1);
}

#[test]
fn states_come_with_their_probabilities() {
    let folder = folder();
    let filter = json!([0.05121767175229027, 0.9487823282477097]);
    folder.gives(
        "decode m.toml d.txt --method filter --probabilities",
        "/sequences/0/probabilities/1",
        filter,
    );
    let gamma = folder.json("trellis m.toml d.txt --show gamma")["sequences"][0]["values"].clone();
    folder.gives("decode m.toml d.txt --probabilities", "/sequences/0/probabilities", gamma);
    let dam = json!({ "start": 29, "start_interval": [27, 30] });
    folder.gives("decode nile --segments --probabilities", "/sequences/0/segments/1", dam);
}

#[test]
fn draws_depend_on_the_seed_alone() {
    let folder = folder();
    let draws = |flags: &str| {
        folder.json(&format!("decode m.toml d.txt {flags}"))["sequences"][0]["paths"].clone()
    };
    let many = draws("--draws 5000 --seed 1");
    assert_eq!(many[4999], draws("--draws 5001 --seed 1 --threads 1")[4999]);
    assert_ne!(many, draws("--draws 5000 --seed 2"));
}

#[test]
fn kept_columns_and_future_times() {
    let rows = "year,flow,note\n1968,1100,=wet\n1969,700,-3\n1970,800,\"a,b\"\n";
    let folder = Folder::new().with("d.csv", rows);
    let table = folder.ok("decode nile d.csv --column flow --keep --format csv").out;
    assert!(table.starts_with("sequence,step,time,flow,state,year,note\n"), "{table}");
    assert!(
        [",1968,'=wet\n", ",1969,-3\n", ",1970,\"a,b\"\n"].iter().all(|end| table.contains(end)),
        "{table}"
    );
    folder.gives(
        "predict nile d.csv --column flow --steps 2",
        "/sequences/0/times",
        json!(["1971", "1972"]),
    );
    folder.fails("decode nile --obs '900 800' --keep", 1, "table");
}

#[test]
fn a_future_file_supplies_covariates() {
    let emissions = "kind = 'independent'
        columns.y = { distribution = 'normal', mean = 1, sd = 0.001, effects.mean = { 'lag(x, 1)' = 2, 'sex=male' = 100 } }";
    let folder = Folder::new()
        .with_model("m.toml", "transitions = [[0.9, 0.1], [0.2, 0.8]]", emissions)
        .with("d.csv", "y,x,sex\n0,3,male\n7,5,female\n")
        .with("next.csv", "x,sex\n10,male\n20,female\n");
    folder.gives(
        "predict m.toml d.csv --future next.csv",
        "/sequences/0/means",
        json!([[111], [21]]),
    );
    folder.near(
        "sample m.toml --future next.csv",
        "/sequences/0/observations",
        json!([101, 21]),
        0.01,
    );
    let scores = ["s.csv", "s.json"].map(|file| {
        folder.ok(&format!("sample m.toml --future next.csv -o {file}"));
        folder.json(&format!("score m.toml {file}"))["log_likelihood"].as_f64().unwrap()
    });
    assert!(scores[0] > 0.0 && scores[0] == scores[1], "{scores:?}");
    folder.fails("predict m.toml d.csv", 1, "--future");
    folder.fails("sample m.toml", 1, "--future");
    folder.fails("predict m.toml d.csv --future next.csv --steps 3", 1, "2 rows");
}

#[test]
fn a_forecast_in_continuous_time_is_for_the_times_asked() {
    let folder = Folder::new()
        .with_letters("m.toml", "rates = [[0, 0.5], [0, 0]]\nstart = [1, 0]", "[[1, 0], [0, 1]]")
        .with("d.csv", "t,s\n0,a\n2,a\n")
        .with("next.csv", "t\n3\n7\n");
    let after = |time: f64| [(-0.5 * time).exp(), 1.0 - (-0.5 * time).exp()];
    let predict = "predict m.toml d.csv --time t --column s";
    folder.gives(predict, "/sequences/0/states", json!([after(2.0)]));
    folder.gives(
        &format!("{predict} --future next.csv"),
        "/sequences/0/states",
        json!([after(1.0), after(5.0)]),
    );
}

#[test]
fn angles_and_symbols_are_forecast_and_filled_as_such() {
    let emissions = "kind = 'independent'
        columns.turn = { distribution = 'wrapped-cauchy', mean = [3, -3], concentration = 0.9 }
        columns.sky = { distribution = 'categorical', symbols = ['sun', 'fog', 'rain'], probabilities = [[0.5, 0.1, 0.4], [0.3, 0.1, 0.6]] }";
    let folder = Folder::new()
        .with_model("m.toml", "transitions = [[0.5, 0.5], [0.5, 0.5]]", emissions)
        .with("d.csv", "turn,sky\n3,sun\nNA,NA\n-3,rain\n");
    let forecast = &folder.json("predict m.toml d.csv")["sequences"][0];
    let resultant = 0.9 * -(3_f64.cos());
    assert!((forecast["means"][0][0].as_f64().unwrap().abs() - std::f64::consts::PI).abs() < 1e-6);
    assert!(
        (forecast["sds"][0][0].as_f64().unwrap() - (-2.0 * resultant.ln()).sqrt()).abs() < 1e-4
    );
    assert!(forecast["means"][0][1].is_null());
    folder.gives("predict m.toml d.csv", "/sequences/0/symbols", json!([[0.4, 0.1, 0.5]]));
    folder.gives("decode m.toml d.csv --fill", "/sequences/0/observations/1/1", json!("rain"));
}

#[test]
fn a_term_of_the_time_column_needs_no_future() {
    let emissions = "kind = 'independent'
        columns.y = { distribution = 'normal', mean = 0, sd = 1, effects.mean.year = 2 }";
    let folder = Folder::new()
        .with_model("m.toml", "transitions = [[0.9, 0.1], [0.2, 0.8]]", emissions)
        .with("d.csv", "year,y\n2001,4002\n2002,4005\n2003,4006\n");
    folder.gives(
        "predict m.toml d.csv --time year --steps 2",
        "/sequences/0/means",
        json!([[4008], [4010]]),
    );
}

#[test]
fn the_hour_of_the_day_needs_no_future() {
    let emissions = "kind = 'independent'
        columns.y = { distribution = 'normal', mean = 0, sd = 1, effects.mean.hour = 2 }";
    let folder = Folder::new()
        .with_model("m.toml", "transitions = [[0.9, 0.1], [0.2, 0.8]]", emissions)
        .with(
            "d.csv",
            "year,month,day,hour,y\n2014,12,31,20,40\n2014,12,31,21,42\n2014,12,31,22,44\n",
        );
    folder.gives("predict m.toml d.csv --steps 3", "/sequences/0/means", json!([[46], [0], [2]]));
}

#[test]
fn a_backtest_conditions_on_the_rows_before_since() {
    let folder = Folder::new();
    let along = format!("predict nile {}/docs/data/nile.csv --column volume --along", crate::ROOT);
    let [all, late] = ["", "--since 1900"].map(|it| folder.json(&format!("{along} {it}")));
    for key in ["times", "states", "log_scores"] {
        let [all, late] = [&all, &late].map(|it| it["sequences"][0][key].as_array().unwrap());
        assert_eq!(all[29..], late[..], "{key}");
    }
    assert_eq!(folder.ok(&format!("{along} --since 1969 --format csv")).out.lines().count(), 3);
    folder.fails(&format!("{along} --since 1971"), 1, "within --since");
}

#[test]
fn lags_of_counts_and_of_positive_numbers_are_of_logarithms() {
    let folder = Folder::new();
    folder.ok("sample earthquakes --length 100 --seed 1 -o n.txt");
    for (distribution, term) in [
        ("poisson", "lag(log(value + 1), 1)"),
        ("log-normal", "lag(log(value), 1)"),
        ("gamma", "lag(log(value + "),
        ("normal", "lag(value, 1)"),
    ] {
        folder.ok(&format!("train n.txt --emissions {distribution} --lags 1 --states 1 -o m.toml"));
        assert!(folder.read("m.toml").contains(term), "{}", folder.read("m.toml"));
        assert_eq!(folder.read("m.toml").contains("effects.sd"), distribution == "gamma");
        let mean = &folder.json("predict m.toml n.txt --steps 3")["sequences"][0]["means"][2][0];
        assert!((10.0..30.0).contains(&mean.as_f64().unwrap()), "{distribution}: {mean}");
    }
}

#[test]
fn a_forecast_that_explodes_is_refused() {
    let emissions = "kind = 'independent'
        columns.y = { distribution = 'exponential', mean = 1, effects.mean.'lag(y, 1)' = 0.5 }";
    let folder =
        Folder::new().with_model("m.toml", "transitions = [[0.9, 0.1], [0.2, 0.8]]", emissions);
    folder.gives("predict m.toml --obs '1 2'", "/sequences/0/means", json!([[1_f64.exp()]]));
    let ran = folder.run("hmm-tui predict m.toml --obs '1 2' --steps 5");
    assert!(ran.status == Some(1) && ran.err.contains("explode"), "{}", ran.err);
}

#[test]
fn a_backtest_scores_an_exact_entry_by_its_density() {
    let chain = "rates = [[0, 0.5], [0, 0]]\nstart = [1, 0]\nexact = ['y']";
    let folder = Folder::new()
        .with_letters("m.toml", chain, "[[1, 0], [0, 1]]")
        .with("d.csv", "t,s\n0,a\n2,a\n3,b\n");
    let after = |time: f64| [(-0.5 * time).exp(), 1.0 - (-0.5 * time).exp()];
    let want = json!({ "states": [after(0.0), after(2.0), after(1.0)], "log_scores": [0, -1, 0.5_f64.ln() - 0.5] });
    folder.gives("predict m.toml d.csv --time t --column s --along", "/sequences/0", want);
}
