//! Symbols from a list, each with a probability in each state.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::dispatch;

use super::factor::{self, Factor, Factors};
use super::{Family, Kernel, Marginal, Ratio, Source, Strip, lookup, on_grid};
use crate::math::Matrix;
use crate::math::lanes::{LANES, Vector, with_small_constant};
use crate::math::transpose::Rows;
use crate::model::{
    Codes, Constraint, Definition, Dimension, Effects, Entry, ModelError, Names, Parameter,
    Parameterised, Remark, Rules, Section, Statistics, Storage, Table, Values, distribution,
    limits, simplex_gradient,
};

#[expect(non_upper_case_globals, reason = "they are used like the variants of an enum")]
impl Table {
    /// B: a column for each symbol.
    pub const Probabilities: Self = Self::new(Section::Emissions, PROBABILITIES.key);
}

const PROBABILITIES: Definition = Definition::new(
    "probabilities",
    "B",
    Constraint::Simplex,
    "The chance that a step in {state} shows {column}.",
)
.labelled("b");

/// The textbook emission matrix B.
#[derive(Clone, Debug, PartialEq)]
pub struct Categorical {
    /// The symbols, in the user's order.
    pub symbols: Names,
    /// P(symbol k | state i), at row i and column k.
    pub probabilities: Matrix,
    /// The symbol that values outside the list become.
    pub unknown: Option<usize>,
}

impl Categorical {
    /// A family with no symbol for unseen values.
    pub fn new(symbols: Names, probabilities: Matrix) -> Self {
        Self { symbols, probabilities, unknown: None }
    }

    /// With effects, the probabilities differ from step to step, and are run as a factor.
    fn factors(&self, effects: &Effects) -> Option<Vec<Factor>> {
        effects.on(Table::Probabilities).next()?;
        let mut factor = Factor::new(0, &distribution::categorical::Categorical);
        (0..self.symbols.len()).for_each(|at| factor.add(self, effects, Table::Probabilities, at));
        Some(vec![factor])
    }

    pub(super) fn kernel(&self, effects: &Effects) -> Box<dyn Kernel> {
        if let Some(factors) = self.factors(effects) {
            return Box::new(Factors::new(1, factors));
        }
        let (plain, logs, grid_logs, gathered) = Default::default();
        let probabilities = self.probabilities.clone();
        Box::new(Lookup { probabilities, plain, logs, grid_logs, gathered })
    }

    /// The sums have a row for each symbol and then one for gaps, each padded to whole vectors.
    fn stride(&self) -> usize {
        self.probabilities.height().next_multiple_of(LANES)
    }
}

impl Parameterised for Categorical {
    fn tables(&self) -> Vec<Table> {
        vec![Table::Probabilities]
    }

    fn parameter(&self, table: Table) -> Option<Parameter> {
        let takes_effects = self.symbols.len() <= limits::SYMBOLS_WITH_EFFECTS;
        (table == Table::Probabilities).then(|| Parameter {
            takes_effects,
            ..Parameter::new(PROBABILITIES, [Dimension::Symbols])
        })
    }

    fn storage(&self, table: Table) -> Option<&dyn Storage> {
        (table == Table::Probabilities).then_some(&self.probabilities)
    }

    fn storage_mut(&mut self, table: Table) -> Option<&mut dyn Storage> {
        (table == Table::Probabilities).then_some(&mut self.probabilities)
    }
}

impl Family for Categorical {
    fn columns(&self) -> Option<usize> {
        None
    }

    fn symbols(&self) -> Option<&Names> {
        Some(&self.symbols)
    }

    fn unknown_symbol(&self) -> Option<usize> {
        self.unknown
    }

    fn set_symbols(&mut self, symbols: Names, unknown: Option<usize>) {
        (self.symbols, self.unknown) = (symbols, unknown);
    }

    fn symbol_probabilities(&self, state: usize, _: usize) -> &[f64] {
        self.probabilities.row(state)
    }

    fn is_density(&self) -> bool {
        false
    }

    fn source(&self, _: usize) -> Option<Source> {
        None
    }

    fn marginal(&self, _: usize, _: usize) -> Option<Box<dyn Marginal>> {
        None
    }

    fn check_sizes(&self, _: usize) -> Result<(), ModelError> {
        match self.unknown >= Some(self.symbols.len()) {
            true => Err(ModelError::general("`unknown` is not one of the symbols")),
            false => Ok(()),
        }
    }

    fn empty_statistics(&self, _: &Effects) -> Statistics {
        let values = vec![0.0; (self.symbols.len() + 1) * self.stride()];
        Statistics { values, ..Statistics::default() }
    }

    fn ratio(&self, sums: &Statistics, entry: Entry) -> Option<Ratio> {
        let count = |symbol: usize| sums.values[symbol * self.stride() + entry.state];
        (entry.table == Table::Probabilities && sums.factors.is_empty()).then(|| Ratio {
            part: count(entry.column),
            whole: (0..self.symbols.len()).map(count).sum(),
        })
    }

    fn gradient(&self, sums: &Statistics, effects: &Effects, table: Table) -> Vec<f64> {
        if let Some(factors) = self.factors(effects) {
            return factor::gradient(&factors, sums, table);
        }
        let of_state = |(state, row)| {
            simplex_gradient(row, |symbol| sums.values[symbol * self.stride() + state])
        };
        self.probabilities.rows().enumerate().flat_map(of_state).collect()
    }

    fn reestimate(
        &mut self,
        sums: &Statistics,
        effects: &mut Effects,
        rules: &Rules,
        remarks: &mut Vec<Remark>,
    ) {
        if let Some(factors) = self.factors(effects) {
            return factor::reestimate(self, effects, &factors, sums, rules, remarks);
        }
        let (table, stride) = (Table::Probabilities, self.stride());
        for state in 0..self.probabilities.height() {
            let (symbols, row) = self.probabilities.stored_mut(state);
            let count = |at: usize| sums.values[symbols.of(at) * stride + state];
            if !rules.reestimate(row, count, |at| table.at(state, symbols.of(at))) {
                remarks.push(Remark::NoData { table, state });
            }
        }
    }
}

/// B, and tables made from it with a row for each symbol and a last row for gaps, so that a step is
/// one look-up.
struct Lookup {
    probabilities: Matrix,
    plain: OnceLock<Rows>,
    logs: OnceLock<Rows>,
    grid_logs: OnceLock<Rows>,
    /// The steps that have been read from B itself.
    gathered: AtomicUsize,
}

impl Lookup {
    /// The row of the table for each step of the strip, one lane after another.
    #[inline(always)]
    fn symbols(&self, strip: &Strip) -> Vec<u32> {
        let gap = self.probabilities.width() as u32;
        let mut all = vec![gap; strip.rows * LANES];
        for (lane, run) in strip.runs.iter().enumerate() {
            let (rows, steps) =
                (&mut all[lane * strip.rows..][..run.len], run.start..run.start + run.len);
            match &run.sequence.values {
                Values::Symbols(Codes::Bytes(codes)) => {
                    for (row, &code) in rows.iter_mut().zip(&codes[steps]) {
                        *row = if code == Codes::BYTE_GAP { gap } else { code.into() };
                    }
                }
                Values::Symbols(Codes::Words(codes)) => {
                    for (row, &code) in rows.iter_mut().zip(&codes[steps]) {
                        *row = code.min(gap);
                    }
                }
                Values::Numbers(_) => {}
            }
            if strip.reversed {
                rows.reverse();
            }
        }
        all
    }

    fn look_up(&self, table: &Rows, strip: &Strip, out: &mut [Vector]) {
        dispatch!(strip.level, simd => {
            let symbols = self.symbols(strip);
            with_small_constant!(self.probabilities.height(), states => for row in 0..strip.rows {
                let (picks, vectors) = (picks(&symbols, strip.rows, row), &mut out[row * states..][..states]);
                lookup::pick::<_, false>(simd, table, &picks, vectors);
            });
        });
    }

    /// Looks up `map` of each probability, in a `table` that is made once it would repay its cost.
    fn look_up_mapped(
        &self,
        table: &OnceLock<Rows>,
        map: impl Fn(f64) -> f64,
        strip: &Strip,
        out: &mut [Vector],
    ) {
        /// A table of no more symbols is made at once.
        const FEW: usize = 4096;
        /// Reading a step from B costs about as much as making a symbol's row of a table. A table
        /// takes memory too, so it waits for this many steps for each symbol.
        const PATIENCE: usize = 4;
        let (states, symbols) = (self.probabilities.height(), self.probabilities.width());
        let entry = |symbol, state| {
            map(if symbol < symbols { self.probabilities[(state, symbol)] } else { 1.0 })
        };
        let gathered = || self.gathered.fetch_add(strip.rows * LANES, Ordering::Relaxed);
        if symbols <= FEW || table.get().is_some() || gathered() > PATIENCE * symbols {
            let table = table.get_or_init(|| Rows::new(symbols + 1, states, entry));
            return self.look_up(table, strip, out);
        }
        let all = self.symbols(strip);
        for (row, vectors) in out.chunks_exact_mut(states).take(strip.rows).enumerate() {
            let picks = picks(&all, strip.rows, row);
            for (state, vector) in vectors.iter_mut().enumerate() {
                vector.0 = picks.map(|symbol| entry(symbol as usize, state));
            }
        }
    }
}

#[inline(always)]
fn picks(symbols: &[u32], rows: usize, row: usize) -> [u32; LANES] {
    let mut picks = [0; LANES];
    for (lane, pick) in picks.iter_mut().enumerate() {
        *pick = symbols[lane * rows..][..rows][row];
    }
    picks
}

impl Kernel for Lookup {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        self.look_up_mapped(&self.logs, f64::ln, strip, out);
    }

    fn absorb(&self, strip: &Strip, weights: &[Vector], sums: &mut Statistics) {
        dispatch!(strip.level, simd => {
            let symbols = self.symbols(strip);
            with_small_constant!(self.probabilities.height(), states => for row in 0..strip.rows {
                let (picks, vectors) = (picks(&symbols, strip.rows, row), &weights[row * states..][..states]);
                lookup::count(simd, &mut sums.values, &picks, vectors);
            });
        });
    }

    fn grid_logs(&self, strip: &Strip, out: &mut [Vector], _: &mut [Vector]) -> bool {
        self.look_up_mapped(&self.grid_logs, |probability| on_grid(probability.ln()), strip, out);
        false
    }

    fn likelihoods(&self, strip: &Strip, out: &mut [Vector], _: &mut [Vector]) -> bool {
        self.look_up_mapped(&self.plain, |probability| probability, strip, out);
        false
    }

    fn exact_likelihoods(
        &self,
        strip: &Strip,
        mantissas: &mut [Vector],
        exponents: &mut [Vector],
        shifts: &mut [Vector],
    ) -> bool {
        exponents.fill(Vector::default());
        self.likelihoods(strip, mantissas, shifts)
    }
}
