//! A student's practice: typed answers, invented problems and exports.

use super::{Driver, open, open_at};

/// Types each of `answers`, and Enter after it.
fn answer<'a>(driver: &'a mut Driver, answers: &str) -> &'a mut Driver {
    driver.press(&String::from_iter(answers.split(' ').map(|it| format!("{it}<Enter>"))))
}

#[test]
fn wrong_answers_get_a_diagnosis_then_hints_then_the_answer() {
    let mut driver = open("boxes");
    driver.press("wa").shows("α₁(box1) =").lacks("0.130218");
    answer(&mut driver, ".1 0.4*0.4 0.28 0.077").shows("Right: α₂(box1) = 0.077").lacks("0.1104");
    answer(&mut driver, "0.0996")
        .shows("A transposed")
        .shows("Hint: α₂(box2) =")
        .lacks("0.16 × 0.5");
    answer(&mut driver, "0.184").shows("b left out").shows("0.16 × 0.5").lacks("0.1104");
    answer(&mut driver, "0.9").shows("α₂(box2) = 0.1104");
    answer(driver.press("<Enter>"), "1/").shows("Not marked");
    answer(driver.press("<C-u><Tab>"), "0.0606 0.0419 0.0355 0.0528 0.13");
    driver
        .shows("Finished: 9 of 10 right")
        .shows("8 right at the first try")
        .shows("A transposed (1)");
}

#[test]
fn viterbi_asks_for_each_backpointer_and_the_path() {
    let mut driver = open("boxes");
    answer(driver.press("3w"), "0.1 0.16 0.28 0.077").shows("That is a sum");
    answer(&mut driver, "0.028").shows("ψ₂(box1) =");
    answer(&mut driver, "box3 0.0504 3 0.042 3 0.00756 2 0.01008 2 0.0147 2")
        .shows("the largest δ");
    answer(&mut driver, "3 0.0147 3 3 3").shows("Finished: 19 of 19 right");
}

#[test]
fn an_update_is_asked_for_entry_by_entry() {
    let mut driver = open("boxes");
    answer(driver.press("Wa"), "0.1*0.2451").shows("only the numerator");
    driver.press("<Esc>").lacks("0.1882");
    driver.press("GGGa").shows("new a(box1 → box1) =").shows("0.188223, 0.319311, 0.321538");
    answer(&mut driver, "0.303").shows("wrong denominator");
    answer(&mut driver, "0.496").press("<Esc>").shows("So far: 1 of 1 right");
}

#[test]
fn export_writes_the_view_on_screen() {
    let folder = tempfile::tempdir().unwrap();
    let exported = |keys: &str, command: &str, name: &str| {
        let path = folder.path().join(name);
        open("boxes").press(&format!("{keys}:{command} {}<Enter>", path.display()));
        std::fs::read_to_string(path).unwrap()
    };
    assert!(exported("3", "export", "delta.csv").starts_with("δ,1: 红,2: 白,3: 红\nbox1,0.1,0.02"));
    let delta = exported("3", "export", "delta.md");
    assert!(["0.0147", "| ψ", "box3, box3, box3"].iter().all(|it| delta.contains(it)), "{delta}");
    assert!(exported("", "export", "both.tex").contains(r"$\beta$ box1"));
    let walked = exported("wlll", "export", "walked.md");
    assert!(walked.contains("0.28") && !walked.contains("0.077"), "{walked}");
    assert!(exported("<Tab>", "export", "model.md").contains("| transitions"));
    assert!(exported("lZ", "export", "why.md").contains("0.154 × 0.5 = 0.077"));
    assert!(exported("s", "export", "segments.csv").contains("1,3,3,box3"));
    assert!(exported("D", "export", "findings.csv").starts_with("verdict,topic,finding"));
    assert!(exported("", "export diagram", "diagram.svg").contains("box3"));
    assert!(exported("", "export", "report.html").contains("<svg"));
    assert!(exported("", "solution", "answers.md").contains("0.130218"));
    assert!(!exported("", "worksheet", "sheet.md").contains("0.130218"));
}

#[test]
fn exporting_a_solution_notes_that_its_numbers_are_trained() {
    let folder = tempfile::tempdir().unwrap();
    let solution = |name| format!(":solution {}<Enter>", folder.path().join(name).display());
    let mut driver = open_at("boxes", 200, 50);
    driver.press(".").press(&solution("a.md")).shows("the numbers after 1 update. u goes back");
    driver.press("u").press(&solution("b.md")).shows("Wrote the solution").lacks("numbers after");
}

#[test]
fn worksheet_and_export_point_to_the_solution() {
    open("boxes").press(":worksheet --solutions<Enter>").shows("type :solution FILE.md");
    let folder = tempfile::tempdir().unwrap();
    let export = format!(":export {}<Enter>", folder.path().join("a.md").display());
    open_at("boxes", 200, 50).press(&export).shows(":solution writes the whole working");
}

#[test]
fn the_update_and_long_formulas_are_right_at_80_columns() {
    open("weather")
        .press("WGlGlGlG")
        .shows("0.420921 ÷ 1.14423")
        .shows("falls from 0.6")
        .lacks("79%");
    assert!(open("weather").press("WGlG").text().contains("β₃(Sunny)"));
}

#[test]
fn an_invented_problem_explains_how_to_practise() {
    open("boxes").press(":problem<Enter>").shows("press w and then a").lacks("Type a row");
}
