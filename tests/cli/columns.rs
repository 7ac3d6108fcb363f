//! `diagnose` and `explain` with a distribution for each column, effects and continuous time.

use serde_json::json;

use crate::Folder;

const CHAIN: &str = "states = ['a', 'b']\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n";
const COLUMNS: &str = "[emissions]
kind = 'independent'
[emissions.columns.length]
distribution = 'gamma'
mean = [0.5, 4]
sd = [0.4, 2]
zero = [0.1, 0]
[emissions.columns.angle]
distribution = 'von-mises'
mean = [3.1, 0]
concentration = [2, 1]
[emissions.columns.calls]
distribution = 'negative-binomial'
mean = [1, 6]
size = 3
effects.mean.'lag(angle, 1)' = 0.2
[emissions.columns.seen]
distribution = 'bernoulli'
probability = [0.2, 0.7]
[emissions.columns.place]
distribution = 'categorical'
symbols = ['wood', 'field', 'river']
probabilities = [[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]]
";

#[test]
fn each_kind_of_column_passes_under_its_own_model_and_fails_under_another() {
    let folder = Folder::new().with("true.toml", &format!("{CHAIN}{COLUMNS}"));
    folder.ok("sample true.toml --length 1200 --seed 1 -o data.csv");
    let found = folder.ok("diagnose true.toml data.csv --format csv").out;
    assert!(!found.contains("doubt"), "{found}");
    for (right, wrong, doubt) in [
        ("zero = [0.1, 0]", "zero = [0.02, 0]", "of length are zero-inflated"),
        ("concentration = [2, 1]", "concentration = [6, 1]", "of angle"),
        ("size = 3", "size = 300", "overdispersed"),
        ("probability = [0.2, 0.7]", "probability = [0.05, 0.4]", "of seen are 1"),
        ("[0.6, 0.3, 0.1]", "[0.8, 0.1, 0.1]", "field"),
    ] {
        let folder = Folder::new().with("data.csv", &folder.read("data.csv"));
        let folder =
            folder.with("wrong.toml", &format!("{CHAIN}{}", COLUMNS.replace(right, wrong)));
        folder.prints("diagnose wrong.toml data.csv --format csv", &[doubt]);
    }
}

#[test]
fn correlated_columns_are_reported_as_not_independent() {
    let model =
        "states = ['a']\ntransitions = [[1]]\n[emissions]\nkind = 'gaussian'\nmeans = [[0, 0]]\n";
    let folder = Folder::new()
        .with("full.toml", &format!("{model}covariances = [[[1, 0.5], [0.5, 1]]]"))
        .with("diagonal.toml", &format!("{model}variances = [[1, 1]]"));
    folder.ok("sample full.toml --length 400 -o data.csv");
    folder.prints(
        "diagnose diagonal.toml data.csv --format csv",
        &["not independent", "--covariance full"],
    );
    assert!(!folder.ok("diagnose full.toml data.csv").out.contains("doubt"));
}

#[test]
fn explain_works_out_densities_and_effects() {
    let effects = "effects.transitions.'lag(calls, 1)' = [[0, -0.5], [0.25, 0]]\n";
    let folder = Folder::new()
        .with("model.toml", &format!("{CHAIN}{effects}{COLUMNS}"))
        .with("data.csv", "length,angle,calls,seen,place\n1,2,2,yes,wood\n0.25,3,4,no,river\n");
    let pieces = [
        "from gamma(mean 0.5, sd 0.4, zero 0.1)",
        "x = 0.25, μ = 0.5, σ = 0.4, z = 0.1",
        "= 1 × exp(0.2 × 2) = 1.4918, where lag(angle, 1) = 2",
        "has the weight 0.2 × exp(0.25 × 2) = 0.32974",
        "0.32974 ÷ (0.32974 + 0.8) = 0.29188",
    ];
    folder.prints("explain model.toml data.csv --show xi --state b --next a", &pieces);
}

#[test]
fn explain_derives_a_transition_from_the_rates() {
    let model = "states = ['a', 'b']\nrates = [[0, 0.1], [0.3, 0]]\n[emissions]\nkind = 'poisson'\nrates = [1, 5]";
    let folder = Folder::new().with("model.toml", model).with("data.csv", "t,n\n0,1\n2,4\n");
    // With two states, the entry is 0.1/0.4 × (1 − e^(−0.4 × 2)).
    let pieces = ["exp(QΔt)(a, b) = 0.13767, with Δt = 2", "0 + 0.2 − 0.08 + 0.021333"];
    folder.prints("explain model.toml data.csv --time t --show xi --state a --next b", &pieces);
}

#[test]
fn diagnose_suggests_another_lag_for_remaining_autocorrelation() {
    let model = "states = ['a']\ntransitions = [[1]]\n[emissions]\nkind = 'independent'
[emissions.columns.x]\ndistribution = 'normal'\nmean = [0]\nsd = [1]\neffects.mean.'lag(x, 1)' = ";
    let folder = Folder::new()
        .with("true.toml", &format!("{model}0.6"))
        .with("weak.toml", &format!("{model}0.1"));
    folder.ok("sample true.toml --length 500 -o data.csv");
    folder.prints("diagnose weak.toml data.csv --format csv", &["--lags 2"]);
}

#[test]
fn a_saved_term_keeps_a_column_whose_name_looks_like_an_expression() {
    // Each value of the column comes with errors of both signs, so least squares is exact.
    let row = |step: u8| {
        let value = f64::from(1 + step / 2 % 5);
        format!("{step},{value},{}\n", 2.0 * value.ln() + [0.5, -0.5][usize::from(step % 2)])
    };
    for name in ["t+1", "t*t"] {
        let folder = Folder::new()
            .with("d.csv", &format!("t,{name},y\n{}", String::from_iter((2..42).map(row))))
            .with("f.csv", &format!("t,{name}\n42,100\n"));
        folder.ok(&format!(
            "train d.csv --column y --states 1 --formula 'y ~ log({name})' -o m.toml"
        ));
        assert!(folder.read("m.toml").contains(&format!("log(`{name}`)")));
        let mean = json!([[2.0 * 100_f64.ln()]]);
        folder.near("predict m.toml d.csv --future f.csv", "/sequences/0/means", mean, 1e-6);
    }
}

#[test]
fn a_quoted_column_of_text_has_an_effect_for_each_level() {
    let folder =
        Folder::new().with("d.csv", &format!("g h,y\n{}", "u,0\nu,2\nv,5\nv,7\n".repeat(5)));
    let train = "train d.csv --column y --states 1 --formula 'y ~ `g h`'";
    folder.near(train, "/model/emissions/effects/means", json!({ "g h=v": [5] }), 1e-6);
}
