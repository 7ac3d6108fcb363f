//! The log-densities of factors, by the fastest of three methods that applies to each value:
//!
//! 1. a sum over sufficient statistics, which costs one multiplication for each of them and state;
//! 2. a table, for symbols and small counts;
//! 3. the distribution's formula.
//!
//! The choice depends only on the value and the model, so equal values get equal log-densities.

use std::sync::{Arc, OnceLock};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::compiled::{Compiled, FIRST_PARAMETER, Sufficient};
use super::observed::Observed;
use super::squares::{self, Square};
use super::{Factor, Selection};
use crate::math::Vectors;
use crate::math::formula::{Bound, Evaluator};
use crate::math::lanes::{LANES, Vector, where_present, with_small_constant};
use crate::math::pick::PickTable;
use crate::math::special::replace;
use crate::model::Statistics;
use crate::model::emission::tabulated::Tabulated;
use crate::model::emission::{Kernel, Strip, lookup};

/// Cancellation between larger terms than this could leave an error above 10⁻¹¹.
const LARGEST_TERM: f64 = 32768.0;

/// A list of factors, ready for inference.
pub struct Factors {
    columns: usize,
    list: Vec<Prepared>,
    /// For each state in turn, the log-density of every factor that is a lone square.
    squares: Vec<Square>,
}

/// A factor with its programs and tables.
pub(super) struct Prepared {
    pub factor: Factor,
    /// Absent for a plain table of symbols.
    compiled: Option<Arc<Compiled>>,
    /// The parameters' part of the formula, once that is needed.
    bound: OnceLock<Bound>,
    pub shortcut: Shortcut,
}

/// A faster method than the formula.
pub(super) enum Shortcut {
    None,
    /// A sum over sufficient statistics.
    Sum(Vec<Summand>),
    /// The log-probabilities of the whole numbers below a length, and then a row of zeros.
    Table(usize, PickTable),
}

/// One statistic's part in the log-density.
pub(super) struct Summand {
    states: Vec<SummandConstants>,
    /// Where the statistic is larger than this, the formula is used.
    limit: f64,
    is_squared: bool,
}

/// A summand's numbers in one state.
#[derive(Clone, Copy)]
struct SummandConstants {
    coefficient: f64,
    /// What a squared statistic is measured from.
    centre: f64,
    /// The constant of the whole log-density in the first summand, and 0 in the others.
    constant: f64,
}

/// Buffers that the factors of a strip use in turn.
#[derive(Default)]
pub(super) struct StripWorkspace {
    pub observed: Observed,
    /// Each computed statistic, for all rows.
    pub statistics: Vectors,
    /// The part of the sum that all states have in common, or NaN where the sum is not used.
    common: Vectors,
}

impl Factors {
    pub fn new(columns: usize, factors: Vec<Factor>) -> Self {
        let list: Vec<_> = factors.into_iter().map(Prepared::new).collect();
        let mut squares = Vec::new();
        for state in 0..list[0].factor.states() {
            squares.extend(list.iter().filter_map(|prepared| prepared.lone_square(state)));
        }
        Self { columns, list, squares }
    }

    /// The fastest kernel of `factors`.
    pub fn kernel(columns: usize, factors: Vec<Factor>) -> Box<dyn Kernel> {
        let is_tabular = columns == 1 && factors.iter().all(Factor::is_plain_count);
        match (factors[0].states(), Self::new(columns, factors)) {
            (states, kernel) if is_tabular => Box::new(Tabulated::new(kernel, states)),
            (_, kernel) => Box::new(kernel),
        }
    }
}

impl Kernel for Factors {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        let (points, mut workspace) = (strip.points(self.columns), StripWorkspace::default());
        if !self.squares.is_empty() {
            squares::store_sums(strip.level, &self.squares, out.len() / strip.rows, &points, out);
        }
        let others = self.list.iter().filter(|prepared| prepared.lone_square(0).is_none());
        for (position, prepared) in others.enumerate() {
            let is_first = position == 0 && self.squares.is_empty();
            workspace.observed.load(&prepared.factor, strip, &points);
            let impossible = workspace.observed.take_impossible();
            prepared.add_logs(strip.level, &mut workspace, out, is_first);
            for (row, lane) in impossible {
                let logs = &mut out[row * prepared.factor.states()..][..prepared.factor.states()];
                logs.iter_mut().for_each(|ln| ln.0[lane] = f64::NEG_INFINITY);
            }
        }
    }

    fn accumulate(&self, strip: &Strip, weights: &[Vector], statistics: &mut Statistics) {
        let (points, mut workspace) = (strip.points(self.columns), StripWorkspace::default());
        statistics.factors.resize_with(self.list.len(), Default::default);
        for (prepared, statistics) in self.list.iter().zip(&mut statistics.factors) {
            workspace.observed.load(&prepared.factor, strip, &points);
            statistics.accumulate(strip.level, prepared, &mut workspace, weights);
        }
    }
}

impl Prepared {
    fn new(factor: Factor) -> Self {
        let (states, parameters) = (factor.states(), &factor.parameters);
        if factor.is_table() {
            let ln = |symbol: usize, state: usize| {
                parameters.get(symbol).map_or(0.0, |it| it.base(state).ln())
            };
            let shortcut =
                Shortcut::Table(parameters.len(), PickTable::new(parameters.len() + 1, states, ln));
            return Self { factor, compiled: None, bound: OnceLock::new(), shortcut };
        }
        let compiled = factor.compiled();
        let summands = compiled.sufficient.as_ref().map(|it| summands(&factor, it));
        let shortcut = summands.map_or(Shortcut::None, Shortcut::Sum);
        let mut prepared =
            Self { factor, compiled: Some(compiled), bound: OnceLock::new(), shortcut };
        prepared.tabulate();
        prepared
    }

    /// Makes a table of small counts, if it applies and there is nothing faster.
    fn tabulate(&mut self) {
        let (factor, states) = (&self.factor, self.factor.states());
        if factor.is_plain_count() && matches!(self.shortcut, Shortcut::None) {
            let len = ((1 << 16) / states).min(1024);
            let counts = Observed::whole_numbers(factor, len);
            let mut logs = vec![Vector::default(); (counts.values.len() + 1) * states];
            self.add_formula(Level::new(), &counts, &mut logs);
            let ln =
                |count: usize, state: usize| logs[count / LANES * states + state].0[count % LANES];
            self.shortcut = Shortcut::Table(len, PickTable::new(len + 1, states, ln));
        }
    }

    pub fn sufficient(&self) -> Option<&Sufficient> {
        self.compiled.as_ref()?.sufficient.as_ref()
    }

    /// A state's log-density, if it is one square of the value.
    fn lone_square(&self, state: usize) -> Option<Square> {
        let Shortcut::Sum(summands) = &self.shortcut else { return None };
        let is_plain = self.factor.selection == Selection::All && self.factor.terms.is_empty();
        match (&summands[..], self.sufficient()?.statistics[0].is_value) {
            ([square], true) if square.is_squared && is_plain => {
                let SummandConstants { coefficient, centre, constant } = square.states[state];
                Some(Square { column: self.factor.column, coefficient, centre, constant })
            }
            _ => None,
        }
    }

    /// Adds this factor's log-densities to `out`, or stores them there if it `is_first`.
    fn add_logs(
        &self,
        level: Level,
        workspace: &mut StripWorkspace,
        out: &mut [Vector],
        is_first: bool,
    ) {
        if is_first && !matches!(self.shortcut, Shortcut::Sum(_)) {
            out.fill(Vector::default());
        }
        let any_left = match (&self.shortcut, self.sufficient()) {
            (Shortcut::Sum(summands), Some(sufficient)) => {
                add_sum(level, summands, sufficient, workspace, out, is_first)
            }
            (Shortcut::Table(len, table), _) => {
                let values = &mut workspace.observed.values;
                let states = out.len() / values.len();
                dispatch!(level, simd => {
                    let mut any_left = false;
                    for (value, logs) in values.iter_mut().zip(out.chunks_exact_mut(states)) {
                        let picks = lookup::take_picks(simd, value, *len, &mut any_left);
                        lookup::pick::<_, true>(simd, table, &picks, logs);
                    }
                    any_left
                })
            }
            _ => true,
        };
        if any_left {
            self.add_formula(level, &workspace.observed, out);
        }
    }

    fn add_formula(&self, level: Level, observed: &Observed, out: &mut [Vector]) {
        let Some(compiled) = &self.compiled else { return };
        let (factor, states) = (&self.factor, self.factor.states());
        let base = |state, input: usize| factor.parameters[input - FIRST_PARAMETER].base(state);
        let bound = self.bound.get_or_init(|| compiled.log_density.bind(states, base));
        let varying = if factor.varies() { 0..states } else { 0..0 };
        let linked: Vec<_> = varying.map(|state| factor.linked(state)).collect();
        let mut evaluator = Evaluator::new(&compiled.log_density, level);
        for rows in observed.blocks().filter(|rows| rows.clone().any(|it| observed.has_values(it)))
        {
            observed.feed(&mut evaluator, rows.clone());
            for state in 0..states {
                if let Some(linked) = linked.get(state) {
                    observed.feed_predictors(level, &mut evaluator, factor, linked, rows.clone());
                }
                evaluator.run_state(bound, state, rows.len());
                let logs = evaluator.output(0);
                dispatch!(level, simd => for (at, row) in rows.clone().enumerate() {
                    // NaN comes only from ∞ − ∞, at a value so extreme that its density in the
                    // state is 0.
                    let ln = replace(logs(at).load(simd).is_nan(), f64::NEG_INFINITY, logs(at).load(simd));
                    let sum = &mut out[row * states + state];
                    sum.store(sum.load(simd) + where_present(observed.values[row].load(simd), ln));
                });
            }
        }
    }
}

fn summands(factor: &Factor, sufficient: &Sufficient) -> Vec<Summand> {
    let program = &sufficient.coefficients;
    let bound = program.bind(factor.states(), |state, at| factor.parameters[at].base(state));
    let summand = |at: usize| {
        let numbers = |state| {
            let output = |output| program.uniform_output(&bound, state, output);
            // A probability of 0 has an infinite coefficient, which must give 0 where it is not
            // used.
            let coefficient = output(1 + 2 * at).clamp(f64::MIN, f64::MAX);
            let constant = if at == 0 { output(0) } else { 0.0 };
            SummandConstants { coefficient, centre: output(2 + 2 * at), constant }
        };
        let states: Vec<_> = (0..factor.states()).map(numbers).collect();
        let largest = states.iter().map(|it| it.coefficient.abs()).fold(0.0, f64::max);
        let limit = if largest == f64::MAX { 0.0 } else { LARGEST_TERM / largest };
        Summand { states, limit, is_squared: sufficient.statistics[at].is_squared }
    };
    (0..sufficient.statistics.len()).map(summand).collect()
}

impl StripWorkspace {
    /// Computes the first `count` statistics of every row.
    pub fn compute(&mut self, level: Level, sufficient: &Sufficient, count: usize) {
        if sufficient.statistics[..count].iter().all(|statistic| statistic.is_value) {
            return;
        }
        let program =
            if count == sufficient.count { &sufficient.sufficient } else { &sufficient.all };
        let (mut evaluator, len) = (Evaluator::new(program, level), self.observed.values.len());
        self.statistics.sized(count * len);
        dispatch!(level, simd => for rows in self.observed.blocks() {
            self.observed.feed(&mut evaluator, rows.clone());
            for at in (0..count).filter(|&at| !sufficient.statistics[at].is_value) {
                let output = evaluator.output(at);
                for (row, to) in self.statistics[at * len..][rows.clone()].iter_mut().enumerate() {
                    to.store(output(row).load(simd));
                }
            }
        });
    }

    /// A statistic that has been computed, with a vector for each row.
    #[inline(always)]
    pub fn statistic(&self, sufficient: &Sufficient, at: usize) -> &[Vector] {
        let values = &self.observed.values;
        match sufficient.statistics[at].is_value {
            true => values,
            false => &self.statistics[at * values.len()..][..values.len()],
        }
    }
}

/// Adds the sum over statistics, and takes the values that it covers out of `workspace`. Returns
/// whether any are left.
fn add_sum(
    level: Level,
    summands: &[Summand],
    sufficient: &Sufficient,
    workspace: &mut StripWorkspace,
    out: &mut [Vector],
    is_first: bool,
) -> bool {
    workspace.compute(level, sufficient, summands.len());
    let mut common = std::mem::take(&mut workspace.common);
    common.sized(workspace.observed.values.len());
    let any_left = dispatch!(level, simd => {
        for (common, value) in common.iter_mut().zip(workspace.observed.values.iter()) {
            common.store(value.load(simd) * 0.0);
        }
        let mut any_left = false;
        for (at, summand) in summands.iter().enumerate() {
            let fixed = if at < sufficient.count { 0.0 } else { summand.states[0].coefficient };
            if !summand.is_squared {
                for (common, statistic) in common.iter_mut().zip(workspace.statistic(sufficient, at)) {
                    let (sum, statistic) = (common.load(simd), statistic.load(simd));
                    let is_large = statistic.abs().simd_gt(summand.limit) & !sum.is_nan();
                    any_left |= is_large.any_true();
                    common.store(replace(is_large, f64::NAN, statistic.mul_add(fixed, sum)));
                }
            }
        }
        any_left
    });
    for (at, summand) in summands[..sufficient.count].iter().enumerate() {
        let rows = workspace.statistic(sufficient, at).iter().zip(common.iter());
        summand.add(level, rows, at == 0, out, is_first && at == 0);
    }
    for (value, common) in
        workspace.observed.values.iter_mut().zip(common.iter()).take_while(|_| any_left)
    {
        let left = |lane: usize| if common.0[lane].is_nan() { value.0[lane] } else { f64::NAN };
        value.0 = std::array::from_fn(left);
    }
    workspace.common = common;
    any_left
}

impl Summand {
    /// Adds this summand to `out`, or stores it there. Each of `rows` is the statistic and the
    /// common part, which is NaN where the sum is not used.
    fn add<'a>(
        &self,
        level: Level,
        rows: impl Iterator<Item = (&'a Vector, &'a Vector)>,
        with_common: bool,
        out: &mut [Vector],
        overwrites: bool,
    ) {
        let is_squared = self.is_squared;
        dispatch!(level, simd => with_small_constant!(self.states.len(), states => {
            let (zero, numbers) = (f64x8::splat(simd, 0.0), &self.states[..states]);
            for (logs, (statistic, common)) in out.chunks_exact_mut(states).zip(rows) {
                let (statistic, common) = (statistic.load(simd), common.load(simd));
                let start = if with_common { common } else { zero };
                for (ln, &constants) in logs.iter_mut().zip(numbers) {
                    let SummandConstants { coefficient, centre, constant } = constants;
                    let term = match is_squared {
                        true => ((statistic - centre) * coefficient).mul_add(statistic - centre, constant),
                        false => statistic.mul_add(coefficient, constant),
                    };
                    let term = where_present(common, term + start);
                    ln.store(if overwrites { term } else { ln.load(simd) + term });
                }
            }
        }));
    }
}
