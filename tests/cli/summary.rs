use serde_json::json;

use crate::Folder;

/// The expected errors are from a numerical Hessian of the likelihood.
#[test]
fn a_parameter_on_its_boundary_leaves_the_others_their_errors() {
    let folder = Folder::new();
    folder.ok("train earthquakes -o quakes.toml");
    let ran = folder.ok("summary quakes.toml");
    assert!(ran.out.contains("on its boundary") && ran.err.contains("a(active → calm)"));
    let errors = json!({"emissions": {"rates": [0.6605, 0.8702, 1.6798]}});
    folder.near("summary quakes.toml", "/standard_errors", errors, 1e-3);
    assert!(folder.json("summary quakes.toml")["standard_errors"]["transitions"][2][0].is_null());
    folder.fails("summary earthquakes", 1, "hmm-tui train");
}

#[test]
fn the_level_sets_the_width_of_an_interval() {
    let folder = Folder::new();
    folder.ok("train nile -o nile.toml");
    let found = folder.json("summary nile.toml --level 0.5");
    let mean = |key: &str| found[key]["emissions"]["means"][0].as_f64().unwrap();
    let deviations = (mean("upper") - mean("model")) / mean("standard_errors");
    assert!((deviations - 0.674_489_75).abs() < 1e-6, "{deviations}");
    folder.prints(
        "summary nile.toml --format csv",
        &["parameter,estimate,standard_error,lower,upper"],
    );
    folder.prints("summary nile.toml --bootstrap 20 --format latex", &["tabular", "20 refits"]);
    folder.fails("summary nile.toml --level 95", 1, "between 0 and 1");
}
