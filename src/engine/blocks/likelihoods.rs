//! Converts between the strips that the emission kernels fill and the recursion's tables.

use std::ops::Range;

use super::{Group, Pass, Workspace};

use crate::engine::arithmetic::{Cell, Semiring, StripBuffers, Weight};
use crate::math::lanes::{LANES, Vector};
use crate::math::{Vectors, Wide, transpose};
use crate::model::emission::Strip;

/// Space for a strip's table, for cells that are not laid out as the kernels write them.
#[derive(Default)]
pub struct Staging {
    values: Vectors,
    exponents: Vec<Vector>,
}

impl Staging {
    /// Fills `out`, which has `width` cells in a row, with the values and exponents that `write`
    /// gives.
    pub fn fill<C: Cell>(
        &mut self,
        strip: &Strip,
        width: usize,
        out: &mut [C],
        write: &mut dyn FnMut(&mut [Vector], &mut Vec<Vector>),
    ) {
        if let Some(values) = C::as_vectors(out) {
            return write(values, &mut self.exponents);
        }
        let len = strip.rows * width;
        write(self.values.sized(len), &mut self.exponents);
        if let Some(numbers) = C::as_plain(out) {
            let mut shares = numbers.chunks_mut(len);
            let shares = std::array::from_fn(|_| shares.next().unwrap_or_default());
            transpose::split_lanes(strip.level, &self.values[..len], shares);
        } else {
            C::join(strip.level, &self.values[..len], &self.exponents, out);
        }
    }
}

impl<R: Semiring> Pass<'_, R> {
    /// Writes the likelihoods of `rows` to `workspace.likelihoods[cells]`, and their shifts. In a
    /// labelled pass, a labelled step has likelihood zero in every other state.
    pub fn fill<C: Cell<Item = R::Weight>>(
        &self,
        group: &Group<R::Weight>,
        rows: Range<usize>,
        workspace: &mut Workspace<C>,
        cells: Range<usize>,
    ) {
        let (states, strip) = (self.engine.states(), group.strip(self.engine.level, rows.clone()));
        let out = &mut workspace.likelihoods[cells];
        let shifts = &mut workspace.shifts;
        shifts.sized(strip.rows);
        workspace.staging.fill(&strip, states, out, &mut |values, exponents| {
            let buffers = StripBuffers { values, exponents, shifts };
            if !self.semiring.fill(self.engine.kernel(), &strip, buffers) {
                shifts.clear();
            }
        });
        for (lane, job) in group.jobs.iter().enumerate().filter(|_| self.labelled) {
            let Some(labels) = &job.sequence.labels else { continue };
            let run = group.run(lane, rows.clone());
            for (row, cells) in out.chunks_exact_mut(states).take(run.len).enumerate() {
                let Some(label) = labels.get(run.step(row, strip.reversed)) else { continue };
                let others = cells.iter_mut().enumerate().filter(|&(state, _)| state != label);
                others.for_each(|(_, cell)| cell.set_lane(lane, R::ZERO));
            }
        }
    }
}

/// For each lane of a strip of `vectors` vectors, which of a table's `cells` hold it.
fn lanes_of<C: Cell>(cells: usize, vectors: usize) -> impl Iterator<Item = Range<usize>> {
    let start = move |lane: usize| if C::LANES == 1 { cells.min(lane * vectors) } else { 0 };
    (0..LANES).map(move |lane| start(lane)..cells.min(start(lane) + vectors))
}

/// One lane's share of a strip's shifts. A single job has all eight lanes of its strip.
pub fn shifts<C: Cell>(vectors: &[Vector], lane: usize) -> impl Iterator<Item = f64> {
    let lanes = if C::LANES == 1 { 0..LANES } else { lane..lane + 1 };
    lanes.flat_map(|lane| vectors.iter().map(move |vector| vector.0[lane]))
}

/// e^`shift`: the factor that shifted likelihoods must be multiplied by.
pub fn shift_factor(shift: f64) -> Wide {
    if shift == 0.0 { Wide::ONE } else { Wide::from_ln(shift) }
}

/// `cells` as plain numbers in the layout of their strip, which has `len` vectors.
pub fn as_strip<'a, C: Cell>(
    cells: &'a mut [C],
    vectors: &'a mut Vectors,
    len: usize,
) -> &'a [Vector] {
    if C::as_vectors(cells).is_some() {
        return C::as_vectors(cells).unwrap_or_default();
    }
    vectors.clear_for(len);
    vectors.resize(len, Vector::default());
    for (lane, share) in lanes_of::<C>(cells.len(), len).enumerate() {
        vectors
            .iter_mut()
            .zip(&cells[share])
            .for_each(|(vector, cell)| vector.0[lane] = cell.lane(lane).to_f64());
    }
    vectors
}
