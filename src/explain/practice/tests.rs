//! Each slip's value must equal the engine's result on a model or data that is changed in the same
//! way.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::Judgement::{Close, Right, TooFewDigits, Wrong};
use super::*;
use crate::engine::{Checkpoints, Engine, Trellis};
use crate::explain::Quantity::{Alpha, Beta, Delta, Gamma, Xi};
use crate::explain::tests::{boxes, trellis};
use crate::model::{Frozen, Model, Observation, Sequence};

fn plain<'a>(trellis: &'a Trellis, sequence: &'a Sequence) -> Explainer<'a> {
    Explainer { trellis, sequence, numbers: Numbers::Plain }
}

fn symbol(sequence: &Sequence, step: usize) -> Option<usize> {
    match sequence.values.get(step) {
        Observation::Symbol(symbol) => symbol,
        Observation::Numbers(_) => None,
    }
}

/// One step of a recursion as a problem of its own, so that the engine can run it with a slip.
#[derive(Clone)]
struct Step {
    /// Its `start` holds the column before, and its `end` the column after.
    model: Model,
    seen: Option<usize>,
}

impl Step {
    fn value(&self, cell: Cell) -> f64 {
        let step = usize::from(cell.quantity != Beta);
        let sequence = Sequence::of_symbols([None, self.seen]);
        Cell { step, ..cell }.value(&trellis(self.model.clone(), &sequence)).to_f64()
    }

    fn with_transitions(&self, entry: impl Fn(usize, usize) -> f64) -> Self {
        let (mut changed, states) = (self.clone(), self.model.states.len());
        for (from, to) in (0..states * states).map(|at| (at / states, at % states)) {
            changed.model.row_mut(Table::Transitions, from)[to] = entry(from, to);
        }
        changed
    }
}

/// What the engine gives for α, β or δ at `cell` with `slip` built into the model or the data.
fn recursion_with(slip: Slip, problem: &Problem, whole: &Trellis, cell: Cell) -> Option<f64> {
    let Problem { model, sequence } = problem;
    let Cell { quantity, step, state, .. } = cell;
    let (source, emitted) = if quantity == Beta { (step + 1, step + 1) } else { (step - 1, step) };
    let column =
        quantity.column(whole, source, Numbers::Plain).into_iter().map(Wide::to_f64).collect();
    let mut weights = Model { normalized: false, ..model.clone() };
    if quantity == Beta {
        weights.end = Some(column)
    } else {
        weights.start = column
    }
    let right = Step { model: weights, seen: symbol(sequence, emitted) };
    let a = |from, to| model.get(Table::Transitions.at(from, to));
    let b = |state| model.get(Table::Probabilities.at(state, right.seen.unwrap()));
    let seeing = |seen| Step { seen, ..right.clone() };
    Some(match slip {
        Slip::Transposed => right.with_transitions(|from, to| a(to, from)).value(cell),
        Slip::TransitionLeftOut => right.with_transitions(|_, _| 1.0).value(cell),
        Slip::OwnTermOnly => right
            .with_transitions(|from, to| if from == to { a(from, to) } else { 0.0 })
            .value(cell),
        Slip::EmissionLeftOut => seeing(None).value(cell),
        Slip::EmissionTooEarly => seeing(symbol(sequence, emitted - 1)).value(cell),
        Slip::EmissionTooLate => seeing(symbol(sequence, emitted + 1)).value(cell),
        Slip::EmissionOfOtherState => {
            seeing(None).with_transitions(|from, to| b(from) * a(from, to)).value(cell)
        }
        Slip::SumForMaximum => right.value(Alpha.at(step, state)),
        Slip::MaximumForSum if quantity == Alpha => right.value(Delta.at(step, state)),
        Slip::BetaLeftOut => {
            Step { model: Model { end: None, ..right.model.clone() }, ..right }.value(cell)
        }
        _ => return None,
    })
}

/// The value of γ or ξ at `cell` under `slip`, from the engine's tables.
fn posterior_with(slip: Slip, whole: &Trellis, cell: Cell) -> Option<f64> {
    let Cell { quantity, step, state, to } = cell;
    let alphas = |step| Alpha.column(whole, step, Numbers::Plain).into_iter().sum::<Wide>();
    let joint = cell.value(whole) * alphas(whole.steps().end - 1);
    let value = match slip {
        Slip::NotDivided => joint,
        Slip::DividedByAlpha => joint / alphas(step),
        Slip::DividedByRow => cell.value(whole) / whole.gamma(step, state),
        Slip::BetaLeftOut if quantity == Gamma => whole.filter(step, state),
        Slip::BetaLeftOut => cell.value(whole) / whole.beta(step + 1, to),
        Slip::EmissionLeftOut => cell.value(whole) / whole.emission(step + 1, to),
        _ => return None,
    };
    Some(value.to_f64())
}

/// The re-estimate of `entry` under `slip`, from the engine's tables.
fn update_with(slip: Slip, problem: &Problem, whole: &Trellis, entry: Entry) -> f64 {
    let (len, states) = (problem.sequence.len(), 0..problem.model.states.len());
    let gammas =
        |steps: usize| (0..steps).map(|step| whole.gamma(step, entry.state).to_f64()).sum::<f64>();
    let is_transition = entry.table == Table::Transitions;
    let count = |state, column| -> f64 {
        let term = |step| match is_transition {
            true => whole.xi(step, state, column).to_f64(),
            false if symbol(&problem.sequence, step) == Some(column) => {
                whole.gamma(step, state).to_f64()
            }
            false => 0.0,
        };
        (0..len - usize::from(is_transition)).map(term).sum()
    };
    let own = count(entry.state, entry.column);
    match slip {
        Slip::OldValue => problem.model.get(entry),
        Slip::NotDivided => own,
        Slip::LastStepCounted => own / gammas(len),
        Slip::LastStepLeftOut => own / gammas(len - 1),
        Slip::Transposed => count(entry.column, entry.state) / gammas(len - 1),
        Slip::DividedByColumn => own / states.map(|state| count(state, entry.column)).sum::<f64>(),
        Slip::DividedBySteps => own / (len - usize::from(is_transition)) as f64,
        _ => panic!("{slip:?} is not a slip of an update"),
    }
}

/// Checks each slip of `question` for which `expected` has a value, and adds it to `seen`.
fn check(question: &Question, seen: &mut BTreeSet<Slip>, expected: impl Fn(Slip) -> Option<f64>) {
    let Answer::Number { right, slips } = &question.answer else { panic!("{question:?}") };
    assert_eq!(
        question.judge(&format!("{:.2e}", right.magnitude.to_f64())),
        Ok(Right),
        "{question:?}"
    );
    let filled = question.hints.last().unwrap().split_once(" = ").unwrap().1;
    assert_eq!(question.judge(filled), Ok(Right), "{question:?}");
    for &(slip, value) in slips {
        let Some(expected) = expected(slip) else { continue };
        let agrees = |value: Signed| (value.magnitude.to_f64() - expected).abs() <= 1e-9 * expected;
        assert!(agrees(value), "{slip:?} should give {expected}: {question:?}");
        // Two slips may give the same number, and a slip may give the right one.
        match question.judge(&format!("{expected:.14e}")).unwrap() {
            Judgement::Slip(named) => assert!(slips.iter().any(|it| it.0 == named && agrees(it.1))),
            other => assert!(other == Right && agrees(*right), "{slip:?}: {question:?}"),
        }
        seen.insert(slip);
    }
}

#[test]
fn each_slip_is_what_the_engine_gives_when_it_makes_that_slip() {
    let mut seen = BTreeSet::new();
    for seed in 0..30 {
        let (states, len) = (2 + seed as usize % 4, 3 + seed as usize % 3);
        let problem = Problem::invent(states, seed, Some(len)).unwrap();
        let Problem { model, sequence } = &problem;
        let whole = trellis(model.clone(), sequence);
        let explainer = plain(&whole, sequence);
        let expectation = Expectation::new(whole.engine(), std::slice::from_ref(sequence)).unwrap();
        for (step, state) in (1..len).flat_map(|step| (0..states).map(move |state| (step, state))) {
            for cell in [Alpha.at(step, state), Delta.at(step, state), Beta.at(step - 1, state)] {
                check(&explainer.cell_question(cell), &mut seen, |slip| {
                    recursion_with(slip, &problem, &whole, cell)
                });
            }
            for cell in
                [Gamma.at(step, state), Cell { to: step % states, ..Xi.at(step - 1, state) }]
            {
                check(&explainer.cell_question(cell), &mut seen, |slip| {
                    posterior_with(slip, &whole, cell)
                });
            }
            for entry in [
                Table::Transitions.at(state, step % states),
                Table::Probabilities.at(state, step % 2),
            ] {
                check(
                    &expectation.question(entry, &Frozen::default()).unwrap(),
                    &mut seen,
                    |slip| Some(update_with(slip, &problem, &whole, entry)),
                );
            }
        }
        check(&explainer.cell_question(Alpha.at(0, 1)), &mut seen, |slip| {
            (slip == Slip::StartLeftOut).then(|| whole.emission(0, 1).to_f64())
        });
    }
    // All but the last, which gives a state and not a number.
    assert_eq!(seen.len(), Slip::LargestDelta as usize, "{seen:?}");
}

#[test]
fn an_answer_is_right_to_the_digits_that_it_gives() {
    let sequence = boxes().sequence_of(vec![0.0, 1.0, 0.0]);
    let whole = trellis(boxes(), &sequence);
    // Li Hang's example 10.2: α₂(2) = 0.1104.
    let question = plain(&whole, &sequence).cell_question(Alpha.at(1, 1));
    for (typed, judgement) in [
        ("0.1104", Right),
        (".11", Right),
        ("0,110", Right),
        ("11.04%", Right),
        ("1.1E-1", Right),
        ("(0.1*0.2 + 0.16×0.5 + 0.28 x 0.3) * 0.6", Right),
        ("(0.184)(3/5) = 0.1104", Right),
        ("exp(ln(0.184) + ln(0.6))", Right),
        ("0.1", TooFewDigits),
        ("0.1100", Close),
        ("0", Wrong),
        ("-0.1104", Wrong),
        ("0.9", Wrong),
        ("0.184", Judgement::Slip(Slip::EmissionLeftOut)),
        ("0.0996", Judgement::Slip(Slip::Transposed)),
        ("0.074", Judgement::Slip(Slip::EmissionTooEarly)),
        ("max(0.1*0.2, 0.16*0.5, 0.28*0.3)*0.6", Judgement::Slip(Slip::MaximumForSum)),
    ] {
        assert_eq!(question.judge(typed), Ok(judgement), "{typed}");
    }
    for typed in ["", "0.1 +", "(0.1", "1/0", "1..2", "abc", "ln(-1)", "1e", &"(".repeat(9999)] {
        assert!(question.judge(typed).is_err(), "{typed}");
    }
}

#[test]
fn answers_may_be_logs_or_past_the_range_of_a_float() {
    let sequence = Sequence::of_symbols(vec![0; 3000]);
    let whole = trellis(boxes(), &sequence);
    let (cell, explainer) = (Alpha.at(2999, 0), plain(&whole, &sequence));
    let value = cell.value(&whole);
    assert_eq!(explainer.cell_question(cell).judge(&significant(value, 3)), Ok(Right));
    assert_eq!(explainer.cell_question(cell).judge("0"), Ok(Wrong));
    let question = Explainer { numbers: Numbers::Log, ..explainer }.cell_question(cell);
    assert_eq!(question.judge(&format!("{:.2}", value.ln())), Ok(Right));
    assert_eq!(question.judge(question.hints[1].split_once(" = ").unwrap().1), Ok(Right));
}

#[test]
fn a_backpointer_is_a_state_by_name_or_number() {
    let sequence = boxes().sequence_of(vec![0.0, 1.0, 0.0]);
    let whole = trellis(boxes(), &sequence);
    let explainer = plain(&whole, &sequence);
    // Li Hang's example 10.3: ψ₃(3) = 3, although δ₂(2) is the largest.
    let question = explainer.backpointer_question(2, 2).unwrap();
    let judgements =
        ["box3", "BOX3", " 3", "box2", "1"].map(|typed| question.judge(typed).unwrap());
    assert_eq!(judgements, [Right, Right, Right, Judgement::Slip(Slip::LargestDelta), Wrong]);
    assert!(question.judge("box").is_err() && question.judge("4").is_err());
    assert_eq!(explainer.backpointer_question(0, 2), None);
    assert_eq!(
        explainer.backtrace_question(2, &[Some(2); 3].into_iter().collect()).unwrap().solution,
        "box3"
    );
}

#[test]
fn invented_problems_are_valid_and_have_round_numbers_and_no_ties() {
    for (states, seed) in Problem::STATES.flat_map(|states| (0..4).map(move |seed| (states, seed)))
    {
        let steps = (seed == 0).then_some(*Problem::STEPS.end());
        let Problem { model, sequence } = Problem::invent(states, seed, steps).unwrap();
        assert_eq!(Problem::invent(states, seed, steps).unwrap().model, model);
        model.check().unwrap();
        for table in model.tables() {
            assert!(
                model
                    .numbers(table)
                    .unwrap()
                    .iter()
                    .all(|&it| it > 0.0 && (it * 20.0).round() / 20.0 == it)
            );
        }
        let engine = Engine::new(model);
        let whole = Checkpoints::new(&engine, &sequence)
            .unwrap()
            .trellis(&engine, &sequence, 0..sequence.len())
            .unwrap();
        assert!(
            (1..sequence.len())
                .all(|step| (0..states).all(|state| whole.best_sources(step, state).len() == 1))
        );
    }
    assert_eq!(Problem::invent(1, 0, None), Err(problem::ProblemError::States));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn arithmetic_agrees_with_floats(a in -9.0..9.0f64, b in 0.1..9.0f64, c in -9.0..9.0f64) {
        let typed = TypedAnswer::parse(&format!("{a} - {c} * ({a} + 20) / sqrt({b}) ^ 3 + max({a}, {c})")).unwrap();
        prop_assert!(typed.is_exactly((a - c * (a + 20.0) / b.sqrt().powi(3) + a.max(c)).into()));
    }
}
