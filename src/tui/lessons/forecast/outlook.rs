//! The forecasts that the lesson shows, worked out in the background.

use crate::engine::{Checkpoints, Engine, Forecast, Future, Predictions, Predictor};
use crate::explain::describe;
use crate::files::output::Calendar;
use crate::math::{Matrix, argmax, largest};
use crate::model::distribution::Support;
use crate::model::{Model, Sequence, printable};
use crate::tui::state::Refusal;

/// The most steps ahead, the most multiplications for them, and the most rows of each kind.
pub(super) const STEPS: usize = 500;
const WORK: usize = 100_000_000;
const ROWS: usize = 24;
/// The most steps ahead where each needs quantiles or simulated paths.
const COSTLY_STEPS: usize = 60;
/// The quantiles of the fan: the ends of the 90% and 50% intervals, around the median.
const LEVELS: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];

pub(super) struct Outlook {
    /// The states and the symbols or columns that have rows, the likeliest first if they are many.
    pub states: Vec<usize>,
    pub shown: Vec<usize>,
    /// The columns that have a fan: those of numbers on a line.
    pub fanned: Vec<usize>,
    pub steps: Vec<Step>,
    /// The stationary distribution, if there is just one and the model does not vary.
    pub long_run: Option<Step>,
}

pub(super) struct Step {
    /// Its time, if the data's times can be continued.
    pub time: Option<String>,
    pub states: Vec<f64>,
    pub shown: Vec<f64>,
    /// For each fanned column, its quantiles at [`LEVELS`].
    pub quantiles: Vec<[f64; 5]>,
    /// What will probably happen.
    pub words: String,
}

/// The columns of `model` whose values lie on a line.
fn fanned(model: &Model) -> Vec<usize> {
    let is_linear = |&column: &usize| {
        model
            .emissions
            .support(column)
            .is_some_and(|it| !matches!(it, Support::Circle | Support::Symbols | Support::YesNo))
    };
    (0..model.emissions.columns().unwrap_or(0)).filter(is_linear).take(ROWS).collect()
}

/// The probability of each symbol, or the mean of each column.
fn expected(model: &Model, predictions: &Predictions) -> Matrix {
    if model.symbols().is_some() { predictions.symbols() } else { predictions.means() }
}

impl Outlook {
    pub fn new(
        engine: &Engine,
        sequence: &Sequence,
        checkpoints: &Checkpoints,
    ) -> Result<Self, Refusal> {
        let (model, last) = (engine.model(), sequence.len() - 1);
        if let Some(input) = model.inputs()?.first() {
            return Err(format!(
                "it needs the future values of {}, which `hmm-tui predict --future` takes",
                printable(input)
            )
            .into());
        }
        let trellis = checkpoints.forward_backward(engine, sequence, last..last + 1)?;
        let (fanned, calendar) = (fanned(model), sequence.times.as_ref().and_then(Calendar::after));
        let ages = model.transitions.durations().map_or(0, |it| it.max() * model.states.len());
        let most = if fanned.is_empty() && model.terms().is_empty() { STEPS } else { COSTLY_STEPS };
        let cost = model.parameters() * if fanned.is_empty() { 1 } else { 10_000 };
        let count = (WORK / (cost + ages + 1)).clamp(3, most);
        let future =
            Future { times: calendar.as_ref().map(|it| it.times(count)), ..Future::default() };
        let mut predictor =
            Predictor::new(engine, sequence, Forecast::from_step(&trellis, last)?, &future)?;

        let mut outlook = Self {
            states: Vec::new(),
            shown: Vec::new(),
            fanned,
            steps: Vec::new(),
            long_run: None,
        };
        while outlook.steps.len() < count {
            let predictions = predictor.next(count - outlook.steps.len())?;
            let (expected, quantiles) =
                (expected(model, &predictions), predictions.quantiles(&LEVELS));
            for (at, states) in predictions.states.rows().enumerate() {
                let expected = if expected.width() == 0 { &[] } else { expected.row(at) };
                if outlook.steps.is_empty() {
                    outlook.choose_rows(model, states, expected);
                }
                let of_column = |column: &usize| {
                    std::array::from_fn(|level| quantiles[(at, column * LEVELS.len() + level)])
                };
                outlook.steps.push(Step {
                    time: future.times.as_ref().map(|times| times.get(outlook.steps.len()).into()),
                    quantiles: outlook.fanned.iter().map(of_column).collect(),
                    ..outlook.step(model, states, expected)
                });
            }
        }
        if let ([shares], []) = (&model.long_run_shares()[..], model.terms()) {
            outlook.long_run =
                Some(outlook.step(model, shares, &model.expected(shares).unwrap_or_default()));
        }
        Ok(outlook)
    }

    fn choose_rows(&mut self, model: &Model, states: &[f64], expected: &[f64]) {
        let rows = |values: &[f64], are_probabilities: bool| match values.len() {
            5.. if are_probabilities => largest(values, ROWS),
            len => (0..len.min(ROWS)).collect(),
        };
        (self.states, self.shown) = (rows(states, true), rows(expected, model.symbols().is_some()));
    }

    fn step(&self, model: &Model, states: &[f64], expected: &[f64]) -> Step {
        let best = argmax(states);
        let state =
            format!("is likeliest in {} ({:.1}%)", model.states[best], 100.0 * states[best]);
        Step {
            time: None,
            states: self.states.iter().map(|&at| states[at]).collect(),
            shown: self.shown.iter().filter_map(|&at| expected.get(at).copied()).collect(),
            quantiles: Vec::new(),
            words: match expected {
                [] => state,
                _ => format!("should show {}, and {state}", describe(model, expected)),
            },
        }
    }
}
