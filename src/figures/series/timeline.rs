//! Where each step lies along the horizontal axis.

use std::ops::Range;

use crate::figures::axis::{Axis, Tick, Ticks};
use crate::figures::chart::shortened;
use crate::files::output::are_dates;
use crate::model::Sequence;

/// The steps shown of one sequence.
pub struct ShownSequence<'a> {
    /// The sequence's index in the data.
    pub index: usize,
    pub sequence: &'a Sequence,
    pub steps: Range<usize>,
    /// The times, if steps are placed by them.
    times: Option<&'a [f64]>,
    /// The position of step 0, if steps are not placed by their times.
    origin: f64,
}

impl ShownSequence<'_> {
    pub fn x(&self, step: usize) -> f64 {
        self.times.map_or(self.origin + step as f64, |times| times[step])
    }

    /// The part of the axis that a step covers: halfway to each neighbour.
    pub fn cell(&self, step: usize) -> Range<f64> {
        let before = (step > self.steps.start).then(|| (self.x(step) - self.x(step - 1)) / 2.0);
        let after = (step + 1 < self.steps.end).then(|| (self.x(step + 1) - self.x(step)) / 2.0);
        self.x(step) - before.or(after).unwrap_or(0.5)
            ..self.x(step) + after.or(before).unwrap_or(0.5)
    }

    pub fn extent(&self) -> Range<f64> {
        self.cell(self.steps.start).start..self.cell(self.steps.end - 1).end
    }
}

/// One sequence over its own times, or several one after another.
pub struct Timeline<'a> {
    pub sequences: Vec<ShownSequence<'a>>,
    pub axis: Axis,
}

/// The times of `sequence`, if they are finite numbers that never decrease and are not all equal.
pub fn rising_times(sequence: &Sequence) -> Option<&[f64]> {
    let times = sequence.times.as_ref()?.numbers()?;
    let rises = times.windows(2).all(|pair| pair[0] <= pair[1]) && times.first() < times.last();
    (rises && times.iter().all(|time| time.is_finite())).then_some(times)
}

/// An axis over the times of `sequence` if it `is_timed`, or else over its steps.
pub fn time_axis(
    sequence: &Sequence,
    is_timed: bool,
    title: Option<&str>,
    range: Range<f64>,
) -> Axis {
    match sequence.times.as_ref().filter(|_| is_timed) {
        Some(times) if are_dates(times) => Axis::exact("", range).with_ticks(Ticks::Dates),
        Some(_) => Axis::exact(title.unwrap_or("time"), range),
        None => Axis::exact("step", range).with_ticks(Ticks::Integers),
    }
}

impl<'a> Timeline<'a> {
    /// `shown` lists each sequence's index and steps. It is `None` if there are no steps.
    pub fn new(
        data: &'a [Sequence],
        shown: Vec<(usize, Range<usize>)>,
        title: Option<&str>,
    ) -> Option<Self> {
        let (is_alone, mut next) = (shown.len() == 1, 0.0);
        let part = |(index, steps): (usize, Range<usize>)| {
            let sequence = &data[index];
            let origin = if is_alone { 1.0 } else { next - steps.start as f64 };
            next += steps.len() as f64;
            ShownSequence {
                index,
                sequence,
                steps,
                times: rising_times(sequence).filter(|_| is_alone),
                origin,
            }
        };
        let sequences: Vec<ShownSequence> =
            shown.into_iter().filter(|(_, steps)| !steps.is_empty()).map(part).collect();
        let (first, last) = (sequences.first()?, sequences.last()?);
        let range = first.extent().start..last.extent().end;
        let axis = if is_alone {
            time_axis(first.sequence, first.times.is_some(), title, range)
        } else {
            let tick = |it: &ShownSequence| Tick {
                at: it.extent().start.midpoint(it.extent().end),
                label: shortened(&it.sequence.name, 20),
            };
            Axis::exact("sequences, one after another", range)
                .with_ticks(Ticks::Named(sequences.iter().map(tick).collect()))
        };
        Some(Self { sequences, axis })
    }

    pub fn len(&self) -> usize {
        self.sequences.iter().map(|part| part.steps.len()).sum()
    }

    /// Every step shown, with its stretch.
    pub fn steps(&self) -> impl Iterator<Item = (&ShownSequence<'a>, usize)> {
        self.sequences.iter().flat_map(|part| part.steps.clone().map(move |step| (part, step)))
    }
}

/// Equal parts of an axis, into which steps are gathered when there are too many to draw.
pub struct Bins {
    range: Range<f64>,
    pub count: usize,
}

impl Bins {
    pub fn new(axis: &Axis, count: usize) -> Self {
        Self { range: axis.range.clone(), count }
    }

    pub fn of(&self, x: f64) -> usize {
        let share = (x - self.range.start) / (self.range.end - self.range.start);
        ((share * self.count as f64) as usize).min(self.count - 1)
    }

    /// The position at which `bin` starts. A fractional `bin` gives a position within it.
    pub fn edge(&self, bin: f64) -> f64 {
        self.range.start + (self.range.end - self.range.start) * bin / self.count as f64
    }
}
