//! One column of small counts has few distinct values, so its likelihoods can be looked up. The
//! tables hold what the kernel itself gives for each count, and so change no result.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::dispatch;

use super::{Kernel, Run, Strip, lookup};
use crate::math::lanes::{LANES, Vector, with_small_constant};
use crate::math::pick::PickTable;
use crate::model::{Sequence, Statistics};

/// A method of [`Kernel`] that writes values and shifts.
type KernelMethod<K> = fn(&K, &Strip, &mut [Vector], &mut [Vector]) -> bool;

/// A kernel of one column of counts that depends on no covariate.
pub struct Tabulated<K> {
    kernel: K,
    states: usize,
    rows_seen: AtomicUsize,
    /// A row for each count from 0, and then one for a gap. The last column is the shift.
    likelihoods: OnceLock<PickTable>,
    grid_logs: OnceLock<PickTable>,
}

impl<K: Kernel> Tabulated<K> {
    pub fn new(kernel: K, states: usize) -> Self {
        let (rows_seen, likelihoods, grid_logs) = Default::default();
        Self { kernel, states, rows_seen, likelihoods, grid_logs }
    }

    /// The rows of a strip that holds a whole table.
    fn table_rows(&self) -> usize {
        (8192 / self.states).clamp(1, 128)
    }

    fn tabulate(&self, method: KernelMethod<K>, template: &Strip) -> PickTable {
        let (rows, len) = (self.table_rows(), self.table_rows() * LANES);
        let counts = (0..len - 1).map(|count| count as f64).chain([f64::NAN]);
        let sequence = &Sequence::of_numbers(1, counts.collect());
        let runs = std::array::from_fn(|lane| Run { sequence, start: lane * rows, len: rows });
        let mut values = vec![Vector::default(); rows * self.states];
        let mut shifts = vec![Vector::default(); rows];
        let strip = Strip { level: template.level, runs, rows, reversed: false };
        method(&self.kernel, &strip, &mut values, &mut shifts);
        let entry = |count: usize, column: usize| {
            let (lane, row) = (count / rows, count % rows);
            values[row * self.states..][..self.states].get(column).unwrap_or(&shifts[row]).0[lane]
        };
        PickTable::new(len, self.states + 1, entry)
    }

    fn look_up(
        &self,
        method: KernelMethod<K>,
        table: &OnceLock<PickTable>,
        strip: &Strip,
        out: &mut [Vector],
        shifts: &mut [Vector],
    ) -> bool {
        // The table is made only once enough data has been seen to justify its cost.
        let is_early = || self.rows_seen.fetch_add(strip.rows, Ordering::Relaxed) < 512;
        if table.get().is_none() && is_early() {
            return method(&self.kernel, strip, out, shifts);
        }
        let (table, mut counts) =
            (table.get_or_init(|| self.tabulate(method, strip)), strip.points(1));
        let (gap, mut any_left) = (self.table_rows() * LANES - 1, false);
        dispatch!(strip.level, simd => for count in counts.iter_mut() {
            *count = lookup::take_picks(simd, count, gap, &mut any_left);
        });
        if any_left {
            return method(&self.kernel, strip, out, shifts);
        }
        dispatch!(strip.level, simd => with_small_constant!(self.states, states => {
            for ((picks, out), shift) in counts.iter().zip(out.chunks_exact_mut(states)).zip(shifts) {
                table.pick(simd, picks, states + 1, #[inline(always)] |column, entries| {
                    out.get_mut(column).unwrap_or(shift).store(entries);
                });
            }
        }));
        true
    }
}

impl<K: Kernel> Kernel for Tabulated<K> {
    fn logs(&self, strip: &Strip, out: &mut [Vector]) {
        self.kernel.logs(strip, out);
    }

    fn accumulate(&self, strip: &Strip, weights: &[Vector], statistics: &mut Statistics) {
        self.kernel.accumulate(strip, weights, statistics);
    }

    fn grid_logs(&self, strip: &Strip, out: &mut [Vector], shifts: &mut [Vector]) -> bool {
        self.look_up(K::grid_logs, &self.grid_logs, strip, out, shifts)
    }

    fn likelihoods(&self, strip: &Strip, out: &mut [Vector], shifts: &mut [Vector]) -> bool {
        self.look_up(K::likelihoods, &self.likelihoods, strip, out, shifts)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::math::Matrix;
    use crate::model::{Effects, Emissions, Poisson};

    #[test]
    fn tabulated_likelihoods_equal_the_formula_bit_for_bit() {
        let rates = Matrix::from_flat(1, vec![0.0, 3.5, 800.0]);
        let kernel = Emissions::Poisson(Poisson { rates }).kernel(&Effects::default());
        let outputs = |largest: f64| {
            let sequence = &Sequence::of_numbers(1, vec![0.0, 7.0, f64::NAN, 500.0, largest]);
            let runs = std::array::from_fn(|lane| Run { sequence, start: 0, len: 5 - lane / 2 });
            let strip = Strip { level: Level::new(), runs, rows: 5, reversed: true };
            [<dyn Kernel>::likelihoods, <dyn Kernel>::grid_logs].map(|method| {
                let (mut values, mut shifts) = ([Vector::default(); 15], [Vector::default(); 5]);
                method(&*kernel, &strip, &mut values, &mut shifts);
                (values, shifts)
            })
        };
        // The last count in the table, the count whose row holds the gap, and one far past it.
        let all = || [1022.0, 1023.0, 1e9].map(outputs);
        let first = all();
        for _ in 0..40 {
            assert_eq!(all(), first);
        }
    }
}
