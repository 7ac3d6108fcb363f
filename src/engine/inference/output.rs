//! Per-step results, split along the blocks so that threads can write them at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x8};

use super::forward_backward::Sink;
use crate::engine::blocks::Plan;
use crate::math::lanes::{LANES, Vector};
use crate::math::{OutOfMemory, transpose};
use crate::model::emission::Strip;
use crate::model::{Codes, Sequence};

/// A part for each block, with `width` items for each of its steps.
pub struct BlockOutput<'a, T>(Vec<Mutex<&'a mut [T]>>);

impl<'a, T> BlockOutput<'a, T> {
    pub fn new(
        plan: &Plan,
        width: usize,
        sequences: impl IntoIterator<Item = &'a mut [T]>,
    ) -> Self {
        let (mut parts, mut blocks) = (Vec::with_capacity(plan.blocks.len()), plan.blocks.iter());
        for mut rest in sequences {
            while let Some(part) = (!rest.is_empty())
                .then(|| rest.split_off_mut(..blocks.next()?.steps.len() * width))
                .flatten()
            {
                parts.push(Mutex::new(part));
            }
        }
        Self(parts)
    }

    pub fn part(&self, block: usize) -> MutexGuard<'_, &'a mut [T]> {
        self.0[block].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The output of paths, whose states are stored in bytes or in words.
pub enum PathOutput<'a> {
    Bytes(BlockOutput<'a, u8>),
    Words(BlockOutput<'a, u32>),
}

impl<'a> PathOutput<'a> {
    /// A blank path for each sequence.
    pub fn paths(data: &[&Sequence], states: usize) -> Result<Vec<Codes>, OutOfMemory> {
        data.iter().map(|sequence| Codes::gaps(sequence.len(), states)).collect()
    }

    pub fn new(plan: &Plan, paths: &'a mut [Codes]) -> Self {
        let (mut bytes, mut words) = (Vec::new(), Vec::new());
        for path in paths {
            match path {
                Codes::Bytes(codes) => bytes.push(&mut codes[..]),
                Codes::Words(codes) => words.push(&mut codes[..]),
            }
        }
        if words.is_empty() {
            Self::Bytes(BlockOutput::new(plan, 1, bytes))
        } else {
            Self::Words(BlockOutput::new(plan, 1, words))
        }
    }

    /// Writes the whole of each of `blocks` from its lane of `states`.
    pub fn write_lanes(&self, level: Level, blocks: &[usize], states: &[[u32; LANES]]) {
        let mut done = [0; LANES];
        if let Self::Bytes(output) = self {
            // Eight rows make one 64-bit word for each lane.
            let mut parts: [_; LANES] =
                std::array::from_fn(|lane| Some(output.part(*blocks.get(lane)?)));
            let mut words = parts
                .each_mut()
                .map(|part| part.as_mut().map_or(&mut [][..], |part| part.as_chunks_mut::<8>().0));
            dispatch!(level, simd => for (index, rows) in states.as_chunks::<8>().0.iter().enumerate() {
                let mut packed = u64x8::splat(simd, 0);
                for row in rows.iter().rev() {
                    packed = (packed << 8) | u64x8::from_fn(simd, |lane| row[lane].into());
                }
                for (words, packed) in words.iter_mut().zip(packed.to_array()) {
                    if let Some(word) = words.get_mut(index) {
                        *word = packed.to_le_bytes();
                    }
                }
            });
            done = words.map(|words| 8 * words.len());
        }
        for (lane, &block) in blocks.iter().enumerate() {
            self.write(block, done[lane], states[done[lane]..].iter().map(|row| row[lane]));
        }
    }

    /// Writes `states` into a block, from its row `first` on.
    pub fn write(&self, block: usize, first: usize, states: impl Iterator<Item = u32>) {
        match self {
            Self::Bytes(output) => output.part(block)[first..]
                .iter_mut()
                .zip(states)
                .for_each(|(to, state)| *to = state as u8),
            Self::Words(output) => output.part(block)[first..]
                .iter_mut()
                .zip(states)
                .for_each(|(to, state)| *to = state),
        }
    }
}

/// The sink that writes γ to each block's part of the output.
pub struct PosteriorWriter<'a, 'b>(pub &'a Plan, pub &'a BlockOutput<'b, f64>);

impl Sink for PosteriorWriter<'_, '_> {
    fn take(&mut self, blocks: [usize; LANES], strip: &Strip, posteriors: &[Vector]) {
        let states = posteriors.len() / strip.rows;
        // The lanes of one block are neighbouring runs, in order.
        let mut parts: [_; LANES] = std::array::from_fn(|lane| {
            (lane == 0 || blocks[lane] != blocks[0]).then(|| self.1.part(blocks[lane]))
        });
        let (mut parts, mut rest) = (parts.iter_mut(), &mut [][..]);
        let rows = std::array::from_fn(|lane| {
            let run = strip.runs[lane];
            if let Some(Some(part)) = parts.next() {
                rest = &mut part[(run.start - self.0.blocks[blocks[lane]].steps.start) * states..];
            }
            rest.split_off_mut(..run.len * states).unwrap_or_default()
        });
        transpose::split_lanes(strip.level, posteriors, rows);
    }
}
