//! What the E step keeps of moves that vary. With counts nₜ(i, j) and exposures wₜ(i), the part of
//! EM's objective that concerns them is
//!
//! ```text
//! Σₜ Σᵢⱼ nₜ(i, j) ηₜ(i, j) − Σₜ Σᵢ wₜ(i) ln Σⱼ exp ηₜ(i, j)    in discrete time
//! Σₜ Σᵢⱼ nₜ(i, j) ηₜ(i, j) − Σₜ Σᵢ wₜ(i) Σⱼ exp ηₜ(i, j)       in continuous time
//! ```
//!
//! In discrete time n is ξ and w is γ. In continuous time they are the expected jumps and the
//! expected time in a state. η is linear in the terms, so the counts are needed only summed against
//! each term, and no step's ξ is stored.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use crate::math::lanes::{LANES, Vector, sum_lanes};

/// The expected statistics of a start or of moves that depend on the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VaryingStatistics {
    /// The statistics of the moves, unless only the start varies.
    pub(super) moves: Option<MoveStatistics>,
    pub(super) first_steps: Vec<FirstStep>,
}

/// The first step of one sequence, or of several that have the same terms there.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct FirstStep {
    pub terms: Vec<f64>,
    pub gamma: Vec<f64>,
}

impl VaryingStatistics {
    pub(super) fn add_first_step(&mut self, step: FirstStep) {
        match self.first_steps.last_mut().filter(|last| last.terms == step.terms) {
            Some(last) => last.gamma.iter_mut().zip(step.gamma).for_each(|(sum, it)| *sum += it),
            None => self.first_steps.push(step),
        }
    }

    /// Becomes `keep` × these statistics + `add` × `other`.
    pub(crate) fn blend(&mut self, keep: f64, mut other: Self, add: f64) {
        self.scale(keep);
        other.scale(add);
        other.first_steps.into_iter().for_each(|step| self.add_first_step(step));
        match (&mut self.moves, other.moves) {
            (Some(ours), Some(theirs)) => ours.append(theirs),
            (ours, theirs) => *ours = ours.take().or(theirs),
        }
    }

    fn scale(&mut self, factor: f64) {
        if factor == 1.0 {
            return;
        }
        self.first_steps.iter_mut().flat_map(|step| &mut step.gamma).for_each(|it| *it *= factor);
        for moves in self.moves.iter_mut() {
            let cells = moves.totals.iter_mut().chain(&mut moves.exposures);
            cells.flat_map(|cell| &mut cell.0).for_each(|it| *it *= factor);
        }
    }
}

/// The data of a weighted regression for each source state. Each record holds eight steps.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct MoveStatistics {
    pub sources: usize,
    pub targets: usize,
    pub term_count: usize,
    /// For each source and target, Σₜ nₜ and then Σₜ nₜ × each term, lane by lane.
    totals: Vec<Vector>,
    /// The centred terms of each record.
    terms: Vec<Vector>,
    /// The exposure of each source in each record.
    exposures: Vec<Vector>,
    /// The outside scores of each record, if the data has any.
    scores: Vec<Vector>,
}

/// The data of eight steps, for the regression of one source state.
pub(super) struct Record<'a> {
    pub terms: &'a [Vector],
    pub exposure: &'a Vector,
    /// One for each target, or none.
    pub scores: &'a [Vector],
}

/// Where a row of counts has its exposure.
#[derive(Clone, Copy, PartialEq)]
enum Exposure {
    RowSum,
    Diagonal,
}

impl MoveStatistics {
    pub fn new(sources: usize, targets: usize, term_count: usize) -> Self {
        let totals = vec![Vector::default(); sources * targets * (term_count + 1)];
        let (terms, exposures, scores) = Default::default();
        Self { sources, targets, term_count, totals, terms, exposures, scores }
    }

    /// The regression of the first states, as moves from one source.
    pub fn of_first_steps(steps: &[FirstStep], states: usize, term_count: usize) -> Self {
        let mut statistics = Self::new(1, states, term_count);
        for steps in steps.chunks(LANES) {
            let across = |value: &dyn Fn(&FirstStep) -> f64| {
                Vector(std::array::from_fn(|lane| steps.get(lane).map_or(0.0, value)))
            };
            let terms: Vec<_> = (0..term_count).map(|at| across(&|step| step.terms[at])).collect();
            let counts: Vec<_> = (0..states).map(|at| across(&|step| step.gamma[at])).collect();
            statistics.add_moves(Level::new(), &terms, &[], &counts);
        }
        statistics
    }

    /// Adds rows of expected moves in discrete time, with their terms and any scores.
    pub fn add_moves(&mut self, level: Level, terms: &[Vector], scores: &[Vector], xi: &[Vector]) {
        self.add(level, terms, scores, xi, Exposure::RowSum);
    }

    /// Adds rows of expected jumps in continuous time, with the expected times on their diagonals.
    pub fn add_jumps(&mut self, level: Level, terms: &[Vector], expected: &[Vector]) {
        self.add(level, terms, &[], expected, Exposure::Diagonal);
    }

    fn add(
        &mut self,
        level: Level,
        terms: &[Vector],
        scores: &[Vector],
        counts: &[Vector],
        exposure: Exposure,
    ) {
        let (size, count) = (self.sources * self.targets, self.term_count);
        dispatch!(level, simd => for (row, counts) in counts.chunks_exact(size).enumerate() {
            if counts.iter().all(|cell| *cell == Vector::default()) {
                continue;
            }
            let terms = &terms[row * count..][..count];
            // Steps with the same terms and no scores can share a record.
            if self.exposures.is_empty() || !scores.is_empty() || !self.terms.ends_with(terms) {
                self.terms.extend_from_slice(terms);
                self.scores.extend_from_slice(scores.get(row * size..(row + 1) * size).unwrap_or_default());
                self.exposures.resize(self.exposures.len() + self.sources, Vector::default());
            }
            let first = self.exposures.len() - self.sources;
            for (source, cell) in self.exposures[first..].iter_mut().enumerate() {
                let mut sum = f64x8::splat(simd, 0.0);
                for target in 0..self.targets {
                    let entry = source * self.targets + target;
                    let moves = counts[entry].load(simd);
                    if exposure == Exposure::RowSum || source == target {
                        sum += moves;
                    }
                    if exposure == Exposure::RowSum || source != target {
                        let totals = &mut self.totals[entry * (count + 1)..][..count + 1];
                        let total = totals[0].load(simd) + moves;
                        totals[0].store(total);
                        for (total, term) in totals[1..].iter_mut().zip(terms) {
                            total.store(moves.mul_add(term.load(simd), total.load(simd)));
                        }
                    }
                }
                cell.store(cell.load(simd) + sum);
            }
        });
    }

    fn append(&mut self, mut other: Self) {
        for (ours, theirs) in self.totals.iter_mut().zip(&other.totals) {
            ours.0.iter_mut().zip(theirs.0).for_each(|(sum, it)| *sum += it);
        }
        self.terms.append(&mut other.terms);
        self.exposures.append(&mut other.exposures);
        self.scores.append(&mut other.scores);
    }

    /// For each target of `source`, Σₜ nₜ and then Σₜ nₜ × each term.
    pub fn totals(&self, source: usize) -> Vec<f64> {
        let width = self.targets * (self.term_count + 1);
        self.totals[source * width..][..width].iter().map(|cell| cell.0.iter().sum()).collect()
    }

    /// The whole exposure of `source`.
    pub fn exposure(&self, source: usize) -> f64 {
        sum_lanes(self.exposures.iter().skip(source).step_by(self.sources)).iter().sum()
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.exposures.len() / self.sources
    }

    #[inline(always)]
    pub fn record(&self, index: usize, source: usize) -> Record<'_> {
        let (at, targets) = (index * self.sources + source, self.targets);
        Record {
            terms: &self.terms[index * self.term_count..][..self.term_count],
            exposure: &self.exposures[at],
            scores: self.scores.get(at * targets..(at + 1) * targets).unwrap_or_default(),
        }
    }

    /// The usual size of a change in a term: the gap between its values if it has two, and else
    /// its mean absolute deviation, which an outlier moves little. It is 0 for a constant.
    pub fn spread(&self, level: Level, term: usize) -> f64 {
        dispatch!(level, simd => {
            let zero = f64x8::splat(simd, 0.0);
            let (mut low, mut high) = (zero + f64::MAX, zero + f64::MIN);
            let (mut weights, mut sums) = (zero, zero);
            for index in 0..self.len() {
                let (value, weight) = self.weighted_term(simd, index, term);
                low = weight.simd_gt(0.0).select(low.min(value), low);
                high = weight.simd_gt(0.0).select(high.max(value), high);
                (weights, sums) = (weights + weight, value.mul_add(weight, sums));
            }
            let low = low.to_array().into_iter().fold(f64::MAX, f64::min);
            let high = high.to_array().into_iter().fold(f64::MIN, f64::max);
            let mean = sums.reduce_sum() / weights.reduce_sum();
            let (mut deviations, mut between) = (zero, zero);
            for index in 0..self.len() {
                let (value, weight) = self.weighted_term(simd, index, term);
                deviations = (value - mean).abs().mul_add(weight, deviations);
                between = (value - low).min(-value + high).max(0.0).mul_add(weight, between);
            }
            match between.reduce_sum() > 0.0 {
                true => deviations.reduce_sum() / weights.reduce_sum(),
                false => (high - low).max(0.0),
            }
        })
    }

    /// A term in one record, and the exposure of all sources together.
    #[inline(always)]
    fn weighted_term<S: Simd>(&self, simd: S, index: usize, term: usize) -> (f64x8<S>, f64x8<S>) {
        let mut weight = f64x8::splat(simd, 0.0);
        for exposure in &self.exposures[index * self.sources..][..self.sources] {
            weight += exposure.load(simd);
        }
        (self.terms[index * self.term_count + term].load(simd), weight)
    }
}
