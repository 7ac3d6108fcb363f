//! Steps laid out for the SIMD lanes, as the kernels of emissions and transitions read them.

use fearless_simd::Level;

use crate::math::lanes::{LANES, Vector};
use crate::math::{Vectors, transpose};
use crate::model::{Covariate, Sequence, Values};

/// Consecutive steps of one sequence.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// The sequence.
    pub sequence: &'a Sequence,
    /// The earliest step.
    pub start: usize,
    /// The number of steps.
    pub len: usize,
}

impl Run<'_> {
    /// The step that a row holds.
    #[inline(always)]
    pub fn step(&self, row: usize, reversed: bool) -> usize {
        self.start + if reversed { self.len - 1 - row } else { row }
    }
}

/// Eight runs side by side. Row r holds each run's r-th step, and a run that is too short is padded
/// with gaps. Tables over a strip have a vector for each state in each row.
#[derive(Clone, Copy)]
pub struct Strip<'a> {
    /// The instruction set to use.
    pub level: Level,
    /// One run for each lane.
    pub runs: [Run<'a>; LANES],
    /// The number of rows.
    pub rows: usize,
    /// Whether the rows go from each run's last step to its first.
    pub reversed: bool,
}

impl<'a> Strip<'a> {
    /// The observed numbers, a vector for each of `columns` in each row, with NaN for what is
    /// missing.
    pub fn points(&self, columns: usize) -> Vectors {
        if let Values::Symbols(_) = self.runs[0].sequence.values {
            return self
                .gather(|run| {
                    let code = |step| match &run.sequence.values {
                        Values::Symbols(codes) => codes.get(step),
                        Values::Numbers(_) => None,
                    };
                    move |step| code(step).map_or(f64::NAN, |code| code as f64)
                })
                .into();
        }
        let numbers = self.runs.map(|run| match &run.sequence.values {
            Values::Numbers(numbers) => &numbers.flat()[run.start * columns..][..run.len * columns],
            Values::Symbols(_) => &[],
        });
        let mut points = Vectors::default();
        points.clear_for(self.rows * columns);
        if !self.reversed {
            transpose::extend_with_lanes(self.level, &mut points, numbers);
        }
        let done = points.len();
        points.resize(self.rows * columns, Vector::all(f64::NAN));
        for (lane, numbers) in numbers.into_iter().enumerate() {
            let copy = |(point, &number): (&mut Vector, &f64)| point.0[lane] = number;
            if self.reversed {
                points.iter_mut().zip(numbers.chunks_exact(columns).rev().flatten()).for_each(copy);
            } else {
                points[done..].iter_mut().zip(&numbers[done..]).for_each(copy);
            }
        }
        points
    }

    /// A term minus its centre, with a vector for each row, and NaN where it is missing.
    pub fn term(&self, term: &Covariate) -> Vec<Vector> {
        self.gather(|run| {
            let all = run.sequence.covariates.as_ref();
            let found = all.and_then(|all| Some((&all.values, all.position(&term.name)?)));
            let (numbers, width) = found.map_or((&[][..], 0), |(all, at)| {
                (all.flat().get(at..).unwrap_or_default(), all.width())
            });
            move |step| numbers.get(step * width).map_or(f64::NAN, |value| value - term.centre)
        })
    }

    /// A vector for each row, from a function of the step that `reader` makes for each run.
    fn gather<F: Fn(usize) -> f64>(&self, reader: impl Fn(Run<'a>) -> F) -> Vec<Vector> {
        let mut vectors = vec![Vector::all(f64::NAN); self.rows];
        for (lane, run) in self.runs.into_iter().enumerate() {
            let read = reader(run);
            for (row, vector) in vectors[..run.len].iter_mut().enumerate() {
                vector.0[lane] = read(run.step(row, self.reversed));
            }
        }
        vectors
    }
}
