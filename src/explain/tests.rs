//! The terms must reproduce the engine's values on any model, and be written as in the textbooks.

use super::Quantity::{Alpha, Beta, Delta, Gamma, Xi};
use super::*;
use crate::engine::tests::generate::Generator;
use crate::engine::tests::varying::{varying_model, with_covariates};
use crate::engine::{Checkpoints, Engine};
use crate::math::{Matrix, Wide};
use crate::model::{Categorical, Emissions, Entry, Frozen, Names, Table};

pub(super) fn trellis(model: Model, sequence: &Sequence) -> Trellis {
    let engine = Engine::new(model);
    Checkpoints::new(&engine, sequence)
        .unwrap()
        .trellis(&engine, sequence, 0..sequence.len())
        .unwrap()
}

pub(super) fn boxes() -> Model {
    let emissions = Matrix::from_rows(&[[0.5, 0.5], [0.4, 0.6], [0.7, 0.3]]);
    Model::new(
        Names::numbered("box", 3),
        vec![0.2, 0.4, 0.4],
        Matrix::from_rows(&[[0.5, 0.2, 0.3], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5]]),
        Emissions::Categorical(Categorical::new(Names::new(["红", "白"]), emissions)),
    )
}

fn explain(model: Model, sequence: &Sequence, numbers: Numbers, cell: Cell) -> Explanation {
    Explainer { trellis: &trellis(model, sequence), sequence, numbers }.cell(cell)
}

fn agree(a: Wide, b: Wide) -> bool {
    a == b || (a.ln() - b.ln()).abs() < 1e-9 + 1e-14 * a.ln().abs()
}

fn check_cell(explainer: &Explainer, cell: Cell, expected: Wide) {
    let mut explanation = explainer.cell(cell);
    let is_missing = cell.quantity == Xi && explainer.is_last(cell.step);
    assert!(agree(explanation.value, expected), "{explanation:#?}");
    assert!(
        is_missing || agree(explanation.result(), expected),
        "{} from {explanation:#?}",
        explanation.result()
    );
    assert!(explanation.terms.iter().all(|term| term.factors.len() == explanation.headings.len()));
    if explanation.combine == Combine::Max && !expected.is_zero() {
        assert!(explanation.terms.iter().any(|term| term.is_chosen), "{explanation:#?}");
    }
    let before = explanation.result();
    explanation.fold(2);
    assert!(explanation.terms.len() <= 2 && agree(explanation.result(), before));
    assert!(
        !format!("{} {:?}", explanation.conclusion(6), explanation.notes).contains("NaN"),
        "{explanation:#?}"
    );
}

#[test]
fn the_terms_give_the_engines_value_for_every_quantity_and_kind_of_numbers() {
    for seed in 0..400 {
        let mut generator = Generator::new(seed);
        let (states, len) =
            (1 + generator.below(4), if seed % 40 == 0 { 900 } else { 1 + generator.below(9) });
        let model = generator.model(states);
        let sequence = generator.sequence(&model, len, seed % 3 == 0);
        let trellis = trellis(model, &sequence);
        for (&numbers, &quantity) in Numbers::ALL
            .iter()
            .flat_map(|numbers| Quantity::ALL.iter().map(move |one| (numbers, one)))
        {
            let explainer = Explainer { trellis: &trellis, sequence: &sequence, numbers };
            for step in [0, generator.below(len), len - 1] {
                let cells = quantity.cells(explainer.model(), step);
                for (cell, value) in cells.zip(quantity.column(&trellis, step, numbers)) {
                    check_cell(&explainer, cell, value);
                }
                let likelihood = explainer.likelihood(step);
                assert!(agree(likelihood, explainer.likelihood(0)), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_re_estimate_is_the_ratio_of_its_terms() {
    let mut listed = std::collections::BTreeSet::new();
    for seed in 0..600 {
        let mut generator = Generator::new(seed);
        let model = generator.model(3);
        let data: Vec<_> = (0..=seed % 2).map(|_| generator.sequence(&model, 12, false)).collect();
        let Ok(expectation) = Expectation::new(&Engine::new(model.clone()), &data) else {
            continue;
        };
        for table in model.tables() {
            let entry = Entry {
                table,
                state: generator.below(3),
                column: generator.below(model.width(table)),
            };
            assert!(model.meaning(entry).contains(&model.states[entry.state]));
            let Some(mut explanation) = expectation.entry(entry, &Frozen::default()) else {
                continue;
            };
            let Some(whole) = explanation.over.as_ref().map(|over| over.factor.value) else {
                continue;
            };
            explanation.fold(3);
            let (value, result) = (explanation.value.to_f64(), explanation.result().to_f64());
            assert!(
                (value - result).abs() <= 1e-8 * value.max(1.0),
                "seed {seed}: {explanation:#?}"
            );
            let all = explanation.combined(&explanation.terms);
            if let Some(divisor) = all.divisor {
                assert!(
                    (divisor.to_f64() - whole.to_f64()).abs() < 1e-8,
                    "seed {seed}: {explanation:#?}"
                );
                assert!(all.is_negative == explanation.is_negative || value < 1e-8, "seed {seed}");
                let statistic = statistic::Statistic::of(&model, table).map(|it| it as usize);
                listed.extend(statistic.filter(|_| explanation.terms[0].label != "all the data"));
            }
        }
    }
    // All but the two statistics of durations.
    assert_eq!(listed.len(), 8, "{listed:?}");
}

#[test]
fn a_re_estimate_lists_both_of_its_sums() {
    let expectation =
        Expectation::new(&Engine::new(boxes()), &[boxes().sequence_of(vec![0.0, 1.0, 0.0])]);
    let explanation =
        expectation.unwrap().entry(Table::Probabilities.at(0, 1), &Frozen::default()).unwrap();
    assert_eq!(explanation.formula(), "b(box1, 白) = Σₜ γₜ(box1) · [oₜ = 白] / Σₜ γₜ(box1)");
    let row = |term: &Term| {
        format!("{} {:.4} {:.4}", term.label, term.signed(), term.divisor.unwrap().to_f64())
    };
    let rows: Vec<_> = explanation.terms.iter().map(row).collect();
    assert_eq!(rows, ["t=1 红 0.0000 0.1882", "t=2 白 0.3193 0.3193", "t=3 红 0.0000 0.3215"]);
}

#[test]
fn formulas_match_the_textbook() {
    let sequence = boxes().sequence_of(vec![0.0, 1.0, 0.0]);
    let lines = |numbers, cell| {
        let explanation = explain(boxes(), &sequence, numbers, cell);
        [explanation.formula(), explanation.conclusion(6)]
    };
    for (numbers, cell, formula, conclusion) in [
        (Numbers::Plain, Alpha.at(0, 2), "α₁(box3) = π(box3) · b(box3, 红)", "0.4 × 0.7 = 0.28"),
        (
            Numbers::Plain,
            Alpha.at(1, 0),
            "α₂(box1) = [ Σᵢ α₁(i) · a(i → box1) ] · b(box1, 白)",
            "0.154 × 0.5 = 0.077",
        ),
        (Numbers::Plain, Beta.at(0, 1), "β₁(box2) = Σⱼ a(box2 → j) · b(j, 白) · β₂(j)", "0.2622"),
        (Numbers::Plain, Beta.at(2, 1), "β₃(box2) = 1", "1"),
        (
            Numbers::Plain,
            Gamma.at(1, 0),
            "γ₂(box1) = α₂(box1) · β₂(box1) / Σᵢ α₂(i) · β₂(i)",
            "0.077 × 0.54 ÷ 0.130218 = 0.319311",
        ),
        (
            Numbers::Log,
            Delta.at(1, 0),
            "ln δ₂(box1) = [ maxᵢ ln δ₁(i) + ln a(i → box1) ] + ln b(box1, 白)",
            "-2.8824 − 0.693147 = -3.57555",
        ),
    ] {
        assert_eq!(lines(numbers, cell), [formula, conclusion]);
    }
}

#[test]
fn a_step_in_matrix_form_has_the_same_numbers() {
    let sequence = boxes().sequence_of(vec![0.0, 1.0, 0.0]);
    let trellis = trellis(boxes(), &sequence);
    let explainer = Explainer { trellis: &trellis, sequence: &sequence, numbers: Numbers::Plain };
    assert_eq!(explainer.matrix(Alpha, 0, 0..3), None);
    for (quantity, formula) in [(Alpha, "α₂ = (α₁ A) ∘ b(o₂)"), (Beta, "β₂ = A (b(o₃) ∘ β₃)")]
    {
        let form = explainer.matrix(quantity, 1, 0..3).unwrap();
        assert_eq!(form.formula, formula);
        for state in 0..3 {
            let rows = form.input.values.iter().zip(&form.matrix);
            assert!(agree(rows.map(|(&x, row)| x * row[state]).sum(), form.lines[0].values[state]));
        }
    }
}

#[test]
fn notes_explain_impossible_data_and_impute_gaps() {
    let mut model = boxes();
    let notes = |model: &Model, symbols: [Option<usize>; 2]| {
        let sequence = Sequence::of_symbols(symbols).with_kinds(model.column_kinds());
        explain(model.clone(), &sequence, Numbers::Plain, Alpha.at(1, 0)).notes
    };
    // (0.154 × 0.5 + 0.184 × 0.4 + 0.202 × 0.7) / 0.54
    let guess = "Given all the rest, the ? at step 2 is 红 54.1%, 白 45.9%.";
    assert_eq!(notes(&model, [Some(0), None])[0], guess);
    for state in 0..3 {
        model.row_mut(Table::Probabilities, state).copy_from_slice(&[1.0, 0.0]);
    }
    let reason = "The data is impossible: no state can emit 白 at step 2.";
    assert_eq!(notes(&model, [Some(0), Some(1)])[0], reason);
}

#[test]
fn each_recursion_ends_at_the_engines_total() {
    for seed in 0..200 {
        let mut generator = Generator::new(seed);
        let model = generator.model(3);
        let sequence = generator.sequence(&model, 1 + seed as usize % 7, false);
        let trellis = trellis(model, &sequence);
        let checkpoints = Checkpoints::new(trellis.engine(), &sequence).unwrap();
        let explainer =
            Explainer { trellis: &trellis, sequence: &sequence, numbers: Numbers::Plain };
        let best = checkpoints.path().map_or(f64::NEG_INFINITY, |path| path.log_probability);
        let all = checkpoints.score().log_likelihood;
        for (quantity, ln) in [(Alpha, all), (Beta, all), (Delta, best)] {
            let explanation = explainer.total(quantity);
            assert!(
                agree(explanation.result(), Wide::from_ln(ln)),
                "seed {seed}: {explanation:#?}"
            );
        }
    }
}

#[test]
fn the_terms_use_the_start_and_the_transitions_of_their_own_step() {
    for seed in 0..150 {
        let mut generator = Generator::new(seed);
        let (model, is_scored) = varying_model(&mut generator, 3, 2.0);
        let sequence = with_covariates(&mut generator, &model, 4, is_scored);
        let trellis = trellis(model, &sequence);
        let explainer =
            Explainer { trellis: &trellis, sequence: &sequence, numbers: Numbers::Plain };
        for (quantity, step) in
            [Alpha, Beta, Delta, Xi].into_iter().flat_map(|it| (0..3).map(move |step| (it, step)))
        {
            let to = if quantity == Xi { generator.below(3) } else { 0 };
            let cell = Cell { quantity, step, state: generator.below(3), to };
            check_cell(&explainer, cell, cell.value(&trellis));
        }
        assert!(agree(explainer.total(Beta).result(), explainer.likelihood(0)), "seed {seed}");
    }
}
