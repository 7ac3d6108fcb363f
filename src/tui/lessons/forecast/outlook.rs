//! The forecasts that the lesson shows, computed in the background.

use crate::engine::{Checkpoints, Engine, Forecast, Future, Predictions, Predictor};
use crate::explain::describe;
use crate::files::output::Calendar;
use crate::math::{Matrix, argmax, largest};
use crate::model::distribution::Support;
use crate::model::{Model, Sequence, printable};
use crate::tui::state::Refusal;

pub(super) const MAX_STEPS: usize = 500;
/// Fewer steps are forecast if they would take more multiplications than this.
const MAX_COST: usize = 100_000_000;
/// The most states that the table lists, and the most symbols or columns.
const MAX_ROWS: usize = 24;
/// The most steps ahead where each needs quantiles or simulated paths.
const MAX_COSTLY_STEPS: usize = 60;
/// The quantiles of the fan: the ends of the 90% and 50% intervals, around the median.
const LEVELS: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];

pub(super) struct Outlook {
    /// The states that have rows in the table, the likeliest first if they are many.
    pub states: Vec<usize>,
    /// The symbols that have rows, ordered likewise, or else the columns.
    pub emissions: Vec<usize>,
    /// The columns that have a fan chart: those of numbers other than angles.
    pub fan_columns: Vec<usize>,
    pub steps: Vec<Step>,
    /// The stationary distribution, if there is just one and the model does not vary. With `end`,
    /// it is the limit of the forecasts.
    pub long_run: Option<Step>,
}

pub(super) struct Step {
    /// The step's time label, if the data's times can be extrapolated.
    pub time: Option<String>,
    /// The probability of each of [`Outlook::states`].
    pub states: Vec<f64>,
    /// The probability or the mean of each of [`Outlook::emissions`].
    pub emissions: Vec<f64>,
    /// For each column with a fan, its quantiles at [`LEVELS`].
    pub quantiles: Vec<[f64; 5]>,
    /// A phrase that names the likeliest observation and state.
    pub summary: String,
}

/// The columns of `model` whose values lie on a line.
fn fan_columns(model: &Model) -> Vec<usize> {
    let is_linear = |&column: &usize| {
        model
            .emissions
            .support(column)
            .is_some_and(|it| !matches!(it, Support::Circle | Support::Symbols | Support::YesNo))
    };
    (0..model.emissions.columns().unwrap_or(0)).filter(is_linear).take(MAX_ROWS).collect()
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
        let fan_columns = fan_columns(model);
        let calendar = sequence.times.as_ref().and_then(Calendar::after);
        let ages = model.transitions.durations().map_or(0, |it| it.max() * model.states.len());
        let most = if fan_columns.is_empty() && model.terms().is_empty() {
            MAX_STEPS
        } else {
            MAX_COSTLY_STEPS
        };
        let cost = model.parameters() * if fan_columns.is_empty() { 1 } else { 10_000 };
        let count = (MAX_COST / (cost + ages + 1)).clamp(3, most);
        let future =
            Future { times: calendar.as_ref().map(|it| it.times(count)), ..Future::default() };
        let mut predictor =
            Predictor::new(engine, sequence, Forecast::from_step(&trellis, last)?, &future)?;

        let mut outlook = Self {
            states: Vec::new(),
            emissions: Vec::new(),
            fan_columns,
            steps: Vec::new(),
            long_run: None,
        };
        while outlook.steps.len() < count {
            let predictions = predictor.next(count - outlook.steps.len())?;
            let expected = expected(model, &predictions);
            let quantiles = predictions.quantiles(&LEVELS);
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
                    quantiles: outlook.fan_columns.iter().map(of_column).collect(),
                    ..outlook.step(model, states, expected)
                });
            }
        }
        let limit = if !model.terms().is_empty() {
            None
        } else if model.end.is_some() {
            Forecast::from_step(&trellis, last)?.limit()
        } else {
            <[_; 1]>::try_from(model.long_run_shares()).ok().map(|[shares]| shares)
        };
        outlook.long_run = limit.map(|shares| {
            outlook.step(model, &shares, &model.expected(&shares).unwrap_or_default())
        });
        Ok(outlook)
    }

    fn choose_rows(&mut self, model: &Model, states: &[f64], expected: &[f64]) {
        let rows = |values: &[f64], are_probabilities: bool| match values.len() {
            5.. if are_probabilities => largest(values, MAX_ROWS),
            len => (0..len.min(MAX_ROWS)).collect(),
        };
        (self.states, self.emissions) =
            (rows(states, true), rows(expected, model.symbols().is_some()));
        // A column of symbols has no mean.
        self.emissions.retain(|&at| !expected[at].is_nan());
    }

    fn step(&self, model: &Model, states: &[f64], expected: &[f64]) -> Step {
        let best = argmax(states);
        let state =
            format!("is likeliest in {} ({:.1}%)", model.states[best], 100.0 * states[best]);
        Step {
            time: None,
            states: self.states.iter().map(|&at| states[at]).collect(),
            emissions: self.emissions.iter().filter_map(|&at| expected.get(at).copied()).collect(),
            quantiles: Vec::new(),
            summary: match expected {
                [] => state,
                _ => format!("should show {}, and {state}", describe(model, expected)),
            },
        }
    }
}
