//! Where α meets β: γ, and the two halves of ξ.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Counts;
use crate::engine::EngineError;
use crate::engine::arithmetic::{Cell, Pack, Semiring, Weight};
use crate::engine::blocks::{Bench, Pass};
use crate::engine::links::{AgedFlows, Direction, Flows, Stays, dot};
use crate::math::lanes::{Vector, with_small_constant};
use crate::math::{memory, power_of_two};

/// The flows are kept this much larger than they are, clear of the subnormal range.
const FLOW_SCALE: f64 = power_of_two(300);

/// One thread's tables for forward-backward.
#[derive(Default)]
pub struct Tables<C> {
    pub forward: Bench<C>,
    pub backward: Bench<C>,
    pub posteriors: Vec<C>,
    leaving: Vec<C>,
    arriving: Vec<C>,
    scales: Vec<C>,
    pub lines: Vec<Vector>,
}

impl<R: Semiring> Pass<'_, R> {
    /// Joins α and β over `rows`: writes γ, and counts ξ if `counts` wants it.
    pub fn meet<C: Cell<Item = R::Weight>>(
        &self,
        tables: &mut Tables<C>,
        rows: Range<usize>,
        live: C,
        leak: &mut C,
        counts: Option<&mut Counts>,
    ) -> Result<(), EngineError> {
        let links = self.links(Direction::Forward)?;
        let (slots, count) = (links.slots(), rows.len());
        let flow_cells = if counts.is_some() { count * links.states } else { 0 };
        memory::grow(&mut tables.posteriors, C::default(), count * links.states)?;
        memory::grow(&mut tables.leaving, C::default(), flow_cells)?;
        memory::grow(&mut tables.arriving, C::default(), flow_cells)?;
        memory::grow(&mut tables.scales, C::default(), count)?;
        let alphas = &tables.forward.vectors[(rows.start + 1) * (slots + 1)..];
        let meeting = Meeting {
            rows: count,
            alphas,
            betas: &tables.backward.priors,
            onward: &tables.backward.vectors,
            live,
            leak,
            posteriors: &mut tables.posteriors,
            leaving: &mut tables.leaving[..flow_cells],
            arriving: &mut tables.arriving[..flow_cells],
            scales: &mut tables.scales,
        };
        dispatch!(self.engine.level, simd => match (links.states, &links.stays) {
            (states, None) if R::IS_PLAIN => with_small_constant!(states, states => meeting.run::<R, _>(C::pack(simd), states, None)),
            (states, stays) => meeting.run::<R, _>(C::pack(simd), states, stays.as_ref()),
        });
        if let Some(counts) = counts {
            let (leaving, arriving) = (&tables.leaving[..], &tables.arriving[..]);
            let flows = Flows { leaving, arriving, rows: count, unit: 1.0 / FLOW_SCALE };
            let aged =
                AgedFlows { alphas, onward: &tables.backward.vectors, scales: &tables.scales };
            dispatch!(self.engine.level, simd => links.count(C::pack(simd), flows, aged, counts));
        }
        Ok(())
    }
}

/// α of some rows in the order of time, beside β as the backward recursion left it.
struct Meeting<'a, C> {
    rows: usize,
    alphas: &'a [C],
    betas: &'a [C],
    /// b × β of the following step, which is zero after the last step of a sequence.
    onward: &'a [C],
    /// 1 in the lanes that have joined, and 0 in the others.
    live: C,
    /// The posterior weight that arcs of weight 1 between all slots would carry.
    leak: &'a mut C,
    posteriors: &'a mut [C],
    leaving: &'a mut [C],
    arriving: &'a mut [C],
    scales: &'a mut [C],
}

impl<C: Cell> Meeting<'_, C> {
    #[inline(always)]
    fn run<R: Semiring<Weight = C::Item>, P: Pack<Cell = C, Item = C::Item>>(
        self,
        pack: P,
        states: usize,
        stays: Option<&Stays<C::Item>>,
    ) {
        let ages = stays.map_or(1, |stays| stays.ages);
        let slots = states * ages;
        let (live, mut leak) = (pack.load(&self.live), pack.load(self.leak));
        let flow_scale = pack.splat(Weight::from_f64(FLOW_SCALE));
        for row in 0..self.rows {
            let back = self.rows - 1 - row;
            let alpha = &self.alphas[row * (slots + 1)..][..slots + 1];
            let beta = &self.betas[back * slots..][..slots];
            let onward = &self.onward[back * (slots + 1)..][..slots + 1];
            let gamma = &mut self.posteriors[row * states..][..states];
            for (state, cell) in gamma.iter_mut().enumerate() {
                *cell = pack.cell(match stays {
                    None => pack.mul(pack.load(&alpha[state]), pack.load(&beta[state])),
                    Some(_) => {
                        dot(pack, &alpha[state * ages..][..ages], &beta[state * ages..][..ages])
                    }
                });
            }
            let total = pack.fold(
                gamma,
                #[inline(always)]
                |a, b| pack.add(a, b),
            );
            let scale = pack.share(live, total);
            for cell in gamma {
                *cell = pack.cell(pack.mul(pack.load(cell), scale));
            }
            let reach = pack.mul(pack.load(&onward[slots]), scale);
            leak = pack.mul_add(pack.load(&alpha[slots]), reach, leak);
            if !self.leaving.is_empty() {
                let scale = pack.mul(scale, flow_scale);
                self.scales[row] = pack.cell(scale);
                for state in 0..states {
                    self.leaving[state * self.rows + row] = match stays {
                        None => alpha[state],
                        Some(stays) => {
                            pack.cell(stays.of(state).moving::<R, P>(pack, &alpha[state * ages..]))
                        }
                    };
                    self.arriving[state * self.rows + row] =
                        pack.cell(pack.mul(pack.load(&onward[state * ages]), scale));
                }
            }
        }
        *self.leak = pack.cell(leak);
    }
}
