//! Each step's contribution to the numerator and the denominator of a Baum-Welch update.

use super::statistic::Statistic;
use super::{Cell, Factor, Input, Quantity, Term, observation};
use crate::engine::{Checkpoints, Engine, EngineError, Trellis};
use crate::model::{Entry, Model, Section, Sequence, Table};

/// The most steps that are listed, and the most cells of the trellis that are kept for them.
const MAX_STEPS: usize = 1000;
const MAX_CELLS: usize = 1 << 18;
/// The limit is lower for a mixture, whose components are evaluated again at every listed step.
const MAX_MIXTURE_STEPS: usize = 64;

/// A sequence with its whole trellis.
#[derive(Clone, Debug)]
pub(super) struct SequenceTrellis {
    sequence: Sequence,
    trellis: Trellis,
    /// The start of each step's label, which identifies the sequence if there are several.
    prefix: String,
}

impl SequenceTrellis {
    /// Every sequence of `data`, or none if there are too many steps to list.
    pub fn of(engine: &Engine, data: &[Sequence]) -> Result<Vec<Self>, EngineError> {
        let (model, len) = (engine.model(), data.iter().map(Sequence::len).sum::<usize>());
        let cells = model.states.len() * model.transitions.ages();
        let max_steps = if Statistic::Components.table(model).is_some() {
            MAX_MIXTURE_STEPS
        } else {
            MAX_STEPS
        };
        if len > max_steps.min(MAX_CELLS / cells) {
            return Ok(Vec::new());
        }
        let steps = |(at, it): (usize, &Sequence)| {
            let trellis =
                Checkpoints::new(engine, it)?.forward_backward(engine, it, 0..it.len())?;
            let prefix = if data.len() > 1 { format!("#{} ", at + 1) } else { String::new() };
            Ok(Self { sequence: it.clone(), trellis, prefix })
        };
        data.iter().enumerate().filter(|(_, it)| !it.is_empty()).map(steps).collect()
    }

    fn model(&self) -> &Model {
        self.trellis.engine().model()
    }

    pub fn gammas(&self, state: usize) -> impl DoubleEndedIterator<Item = f64> {
        (0..self.sequence.len()).map(move |step| self.trellis.gamma(step, state).to_f64())
    }

    pub fn has_gaps(&self) -> bool {
        (0..self.sequence.len()).any(|step| self.sequence.values.is_gap(step))
    }

    /// Whether the counts of `table` are sums over the trellis. They are not for durations, where
    /// the censored last stay is imputed; for shared parameters; or for correlated columns with
    /// partly missing rows.
    pub fn can_list(&self, table: Table, statistic: Statistic) -> bool {
        let values = &self.sequence.values;
        let is_partial = |step| values.lacks_any(step) && !values.is_gap(step);
        let is_correlated = Statistic::Products.table(self.model()).is_some();
        match statistic {
            Statistic::Stays | Statistic::ExtraSteps => false,
            Statistic::Values | Statistic::Products
                if is_correlated && (0..self.sequence.len()).any(is_partial) =>
            {
                false
            }
            _ => self.model().parameter(table).is_some_and(|it| it.sharing.period().is_none()),
        }
    }

    /// A term for each step that contributes to `entry`. Deviations are taken from the state's new
    /// `means`.
    pub fn terms<'a>(
        &'a self,
        entry: Entry,
        statistic: Statistic,
        means: &'a [f64],
    ) -> impl Iterator<Item = Term> + 'a {
        (0..self.sequence.len()).filter_map(move |step| {
            let (part, whole) = self.contribution(entry, statistic, step, means)?;
            let cell = match statistic {
                Statistic::Transitions => {
                    Cell { to: entry.column, ..Quantity::Xi.at(step, entry.state) }
                }
                _ => Quantity::Gamma.at(step, entry.state),
            };
            let mut label = format!("{}t={}", self.prefix, step + 1);
            if entry.table.section() == Section::Emissions {
                label = format!("{label} {}", observation(&self.sequence, step));
            }
            let factor = Factor { value: part.abs().into(), input: Input::Cell(cell) };
            let term = Term::new(label, Some(entry.state), vec![factor]);
            Some(Term { is_negative: part < 0.0, divisor: Some(whole.into()), ..term })
        })
    }

    /// The contribution of `step` to the numerator and the denominator, or `None` if it is in
    /// neither sum.
    fn contribution(
        &self,
        entry: Entry,
        statistic: Statistic,
        step: usize,
        means: &[f64],
    ) -> Option<(f64, f64)> {
        let (Entry { table, state, column }, model) = (entry, self.model());
        let gamma = self.trellis.gamma(step, state).to_f64();
        let is_last = step + 1 == self.sequence.len();
        let xi = |to| self.trellis.xi(step, state, to).to_f64();
        let only_if = |is_so: bool| Some((if is_so { gamma } else { 0.0 }, gamma));
        let observed = self.sequence.values.numbers(step);
        match statistic {
            Statistic::Starts => (step == 0).then_some((gamma, 1.0)),
            Statistic::Stops => only_if(is_last),
            Statistic::Transitions if is_last => model.end.as_ref().map(|_| (0.0, gamma)),
            Statistic::Transitions if model.transitions.durations().is_some() => {
                Some((xi(column), (0..model.states.len()).filter(|&to| to != state).map(xi).sum()))
            }
            Statistic::Transitions => Some((xi(column), gamma)),
            _ if self.sequence.values.is_gap(step) => None,
            Statistic::Symbols => {
                let symbol =
                    Some(observed[table.column().unwrap_or(0)]).filter(|it| !it.is_nan())?;
                only_if(symbol as usize == column)
            }
            Statistic::Components => {
                Some((gamma * model.emissions.responsibilities(state, &observed)[column], gamma))
            }
            _ => {
                let size = observed.len().pow(if statistic == Statistic::Products { 2 } else { 1 });
                let (component, x) = (column / size, column % observed.len());
                let deviation = |at: usize| observed[at] - means[component * observed.len() + at];
                let value = match statistic {
                    Statistic::Squares => deviation(x) * deviation(x),
                    Statistic::Products => deviation(x) * deviation(column % size / observed.len()),
                    _ => observed[x],
                };
                let weight = gamma * model.emissions.responsibilities(state, &observed)[component];
                (!value.is_nan()).then_some((weight * value, weight))
            }
        }
    }
}
