//! Single values too extreme for the model, even allowing for how many values there are.

use super::evidence::{about, threshold};
use crate::engine::predictive::normal_quantile;
use crate::math::significant;
use crate::model::{Sequence, printable, quoted};

/// The most outliers that are listed for a column.
const LISTED: usize = 20;
/// The most outliers that a sentence names.
const NAMED: usize = 3;

/// A value that its state would almost never produce.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outlier {
    /// The index of its sequence.
    pub sequence: usize,
    /// Its step, from 0.
    pub step: usize,
    /// The state that was drawn for it from γ.
    pub state: usize,
    /// The value.
    pub value: f64,
    /// Its pseudo-residual given the state, which is never clipped.
    pub residual: f64,
}

impl Outlier {
    /// The size of residual that the largest among this number of `values` is very unlikely to
    /// reach.
    pub(super) fn limit(values: usize) -> f64 {
        -normal_quantile((-threshold(4 * values)).exp())
    }

    fn describe(&self, data: &[Sequence]) -> String {
        let sequence = &data[self.sequence];
        let mut place = format!("step {}", self.step + 1);
        if let Some(times) = &sequence.times {
            place += &format!(" ({})", printable(times.get(self.step)));
        }
        if data.len() > 1 {
            place += &format!(" of sequence {}", self.sequence + 1);
            if !sequence.name.is_empty() && sequence.name != (self.sequence + 1).to_string() {
                place += &format!(" ({})", quoted(&sequence.name));
            }
        }
        let way = if self.residual > 0.0 { "high" } else { "low" };
        format!(
            "{place} is {}, {} standard deviations too {way}",
            significant(self.value, 6),
            about(self.residual.abs())
        )
    }
}

/// The outliers of one column.
#[derive(Clone, Default)]
pub struct Outliers {
    pub count: usize,
    /// The most extreme ones, the worst first.
    pub worst: Vec<Outlier>,
}

impl Outliers {
    pub fn add(&mut self, outlier: Outlier) {
        self.count += 1;
        let at = self.worst.partition_point(|it| it.residual.abs() >= outlier.residual.abs());
        self.worst.insert(at, outlier);
        self.worst.truncate(LISTED);
    }

    pub fn merge(&mut self, other: &Self) {
        other.worst.iter().for_each(|&outlier| self.add(outlier));
        self.count += other.count - other.worst.len();
    }

    /// What follows "The values" in a sentence.
    pub fn describe(&self, data: &[Sequence]) -> String {
        let named: Vec<_> = self.worst.iter().take(NAMED).map(|it| it.describe(data)).collect();
        match self.count {
            1 => format!("have an outlier: {}", named[0]),
            count if count <= NAMED => format!("have {count} outliers: {}", named.join("; ")),
            count => format!("have {count} outliers. The worst: {}", named.join("; ")),
        }
    }
}
