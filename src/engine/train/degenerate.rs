//! Distinguishes a state that really emits one value from one that has collapsed onto a few.
//!
//! The likelihood of a density grows without bound as a state narrows onto one value, so a state at
//! the minimum variance can beat any real fit. Whether such a fit is acceptable is decided from the
//! data alone, so the decision is the same for every number of states.

use crate::engine::data::column_values;
use crate::model::{Marginal, Model, Remark, Sequence, Values};

/// A state with at least this much extra mass at 0 has few other values, so their spread is not
/// checked.
const MOSTLY_ZERO: f64 = 0.95;

/// A repeated value biases a fit if it makes up more than this share of its column.
const COMMON_SHARE: f64 = 0.05;

/// Why a state may narrow onto one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::engine) enum Cause {
    /// The value repeats in runs or far from all others, such as the 0 of a machine that is
    /// switched off.
    Regime,
    /// The value is rare, and far from all others. A state of its own does the least harm.
    Outlier,
    /// The value repeats at isolated steps among the others, as on days without a trade.
    Scattered,
}

/// A value that a state may narrow onto.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::engine) struct PointMass {
    pub column: usize,
    pub value: f64,
    pub cause: Cause,
    /// The share of the column's values that it makes up.
    pub share: f64,
    /// A state that lies within this distance of the value emits little else.
    radius: f64,
    /// Whether it is a spike: common, far more so than any other value, and with values on both
    /// sides. A coarse scale has many common values. One at the edge, such as the rainfall of a dry
    /// day, is informative about the state.
    pub is_spike: bool,
}

impl PointMass {
    /// Whether it makes up enough of its column to bias a fit.
    pub fn is_common(&self) -> bool {
        self.share > COMMON_SHARE
    }
}

/// The most serious way in which any of a model's states has narrowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::engine) enum Narrowing {
    /// No state is narrow.
    None,
    /// A state has narrowed onto this value.
    Onto(PointMass),
    /// A state is at the minimum variance on a few values that are close by chance.
    Chance,
}

impl Narrowing {
    /// Whether the model's likelihood is an artefact, so that any other model is to be preferred.
    pub fn is_spurious(self) -> bool {
        matches!(self, Self::Chance | Self::Onto(PointMass { cause: Cause::Scattered, .. }))
    }

    fn severity(&self) -> (bool, Option<Cause>) {
        (self.is_spurious(), if let Self::Onto(mass) = self { Some(mass.cause) } else { None })
    }
}

/// The point masses of some data.
#[derive(Debug, Default)]
pub(in crate::engine) struct PointMasses {
    /// δ, the resolution of each column. It is 0 for a column without a minimum variance.
    resolutions: Vec<f64>,
    masses: Vec<PointMass>,
}

/// The mean and standard deviation of one column in a state, or in one of its mixture components.
#[derive(Clone, Copy)]
struct Extent {
    centre: f64,
    deviation: f64,
}

impl Extent {
    fn of(distribution: &dyn Marginal) -> Self {
        if distribution.mass(0.0) >= MOSTLY_ZERO {
            return Self { centre: 0.0, deviation: f64::INFINITY };
        }
        // An extra mass at 0 has a probability, so only the other values can collapse.
        let (rest, mean) = (1.0 - distribution.mass(0.0), distribution.mean());
        let variance = distribution.variance() / rest - mean * mean * (1.0 - rest) / (rest * rest);
        Self { centre: mean / rest, deviation: variance.max(0.0).sqrt() }
    }
}

impl PointMasses {
    pub fn find(data: &[Sequence], min_variances: &[f64]) -> Self {
        let resolutions: Vec<f64> = min_variances.iter().map(|it| (12.0 * it).sqrt()).collect();
        let continuous =
            resolutions.iter().enumerate().filter(|(_, resolution)| **resolution > 0.0);
        let masses =
            continuous.flat_map(|(at, &resolution)| masses_in(data, at, resolution)).collect();
        Self { resolutions, masses }
    }

    /// The scattered values, other than a 0 that `model` gives a probability of its own.
    pub fn scattered(&self, model: &Model) -> impl Iterator<Item = PointMass> {
        let is_modelled = |mass: &PointMass| {
            model
                .emissions
                .marginal(0, mass.column)
                .is_some_and(|marginal| marginal.mass(mass.value) > 0.0)
        };
        self.masses
            .iter()
            .copied()
            .filter(move |it| it.cause == Cause::Scattered && !is_modelled(it))
    }

    /// The first scattered value, if there is one, and `data` with gaps in place of every scattered
    /// value. If some of them are spikes, only the spikes count.
    pub fn without_scattered(
        &self,
        model: &Model,
        data: &[Sequence],
    ) -> Option<(PointMass, Vec<Sequence>)> {
        let has_spike = self.scattered(model).any(|mass| mass.is_spike);
        let scattered: Vec<PointMass> =
            self.scattered(model).filter(|mass| mass.is_spike == has_spike).collect();
        let first = *scattered.first()?;
        let mut rest = data.to_vec();
        for sequence in &mut rest {
            let Values::Numbers(rows) = &mut sequence.values else { continue };
            for row in rows.rows_mut() {
                for &PointMass { column, value, .. } in &scattered {
                    row[column] = if row[column] == value { f64::NAN } else { row[column] };
                }
            }
        }
        Some((first, rest))
    }

    /// The most serious narrowing of any state of `model`, whose last update made `remarks`.
    pub fn narrowing(&self, model: &Model, remarks: &[Remark]) -> Narrowing {
        let has_scattered = self.masses.iter().any(|mass| mass.cause == Cause::Scattered);
        let of_state = |state: usize| {
            let at_minimum = remarks.contains(&Remark::MinVariance { state });
            if !at_minimum && !has_scattered {
                return Narrowing::None;
            }
            let parts = extents(model, state).into_iter();
            match worst(parts.map(|extents| self.narrowing_of_part(&extents, at_minimum))) {
                // The covariance matrix is singular along a direction that is no single column.
                Narrowing::None if at_minimum && !is_mostly_zero(model, state) => Narrowing::Chance,
                narrowing => narrowing,
            }
        };
        worst((0..model.states.len()).map(of_state))
    }

    fn narrowing_of_part(&self, extents: &[Extent], at_minimum: bool) -> Narrowing {
        let of_column = |(column, (extent, &resolution)): (usize, (&Extent, &f64))| {
            let is_narrow = at_minimum && extent.deviation < 0.5 * resolution;
            let holds = |mass: &&PointMass| {
                let offset = (extent.centre - mass.value).abs();
                mass.column == column
                    && match mass.cause {
                        Cause::Scattered => offset + 2.0 * extent.deviation < mass.radius,
                        Cause::Regime | Cause::Outlier => is_narrow && offset <= mass.radius,
                    }
            };
            match self.masses.iter().find(holds) {
                Some(&mass) => Narrowing::Onto(mass),
                None if is_narrow => Narrowing::Chance,
                None => Narrowing::None,
            }
        };
        let columns = extents.iter().zip(&self.resolutions).enumerate().map(of_column);
        // A state that holds only an outlier is narrow in the other columns of that row too.
        let is_outlier = |it: &Narrowing| it.severity().1 == Some(Cause::Outlier);
        columns.clone().find(is_outlier).unwrap_or_else(|| worst(columns))
    }
}

/// Whether some column of densities has nearly all its probability in an extra mass at 0.
fn is_mostly_zero(model: &Model, state: usize) -> bool {
    let columns = 0..model.emissions.columns().unwrap_or(0);
    let mut marginals = columns.filter_map(|column| model.emissions.marginal(state, column));
    marginals.any(|marginal| !marginal.is_count() && marginal.mass(0.0) >= MOSTLY_ZERO)
}

fn worst(narrowings: impl Iterator<Item = Narrowing>) -> Narrowing {
    narrowings.max_by_key(Narrowing::severity).unwrap_or(Narrowing::None)
}

/// The extent of each column, for each mixture component of `state` or else for the whole state.
fn extents(model: &Model, state: usize) -> Vec<Vec<Extent>> {
    let mut parts: Vec<Vec<Extent>> = Vec::new();
    for column in 0..model.emissions.columns().unwrap_or(0) {
        let mut own = model.emissions.components(state, column);
        if own.is_empty() {
            own.extend(model.emissions.marginal(state, column).map(|whole| (1.0, whole)));
        }
        parts.resize(own.len(), Vec::new());
        parts.iter_mut().zip(own).for_each(|(part, (_, it))| part.push(Extent::of(&*it)));
    }
    parts
}

/// The point masses of one column, whose resolution is `resolution`.
fn masses_in(data: &[Sequence], at: usize, resolution: f64) -> Vec<PointMass> {
    let values: Vec<f64> = column_values(data, at).filter(|value| !value.is_nan()).collect();
    let mut runs: Vec<&[f64]> =
        values.chunk_by(|a, b| a == b).filter(|run| run.len() > 1).collect();
    runs.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut sorted = values.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let is_two_valued = sorted.chunk_by(|a, b| a == b).nth(2).is_none();
    let counts = sorted.chunk_by(|a, b| a == b).map(<[f64]>::len);
    let (_, second_most) =
        counts.fold((0, 0), |(most, second), it| (most.max(it), second.max(it.min(most))));

    let classify = |equal: &[f64]| {
        let (value, count) = (equal[0], equal.len());
        let neighbours = Neighbours::of(value, &sorted, resolution);
        let own = &runs[runs.partition_point(|run| run[0] < value)..];
        let lengths = own.iter().take_while(|run| run[0] == value).map(|run| run.len());
        let (cause, radius) = if is_two_valued || comes_in_runs(lengths, count, values.len()) {
            (Cause::Regime, resolution / 2.0)
        } else if neighbours.are_far(resolution) {
            (if count < 5 { Cause::Outlier } else { Cause::Regime }, resolution / 2.0)
        } else {
            // In rounded data every value repeats, but then the next values are as common.
            let radius = neighbours.distance(count / 4 + 1);
            (count >= 5 && radius > 4.5 * resolution).then_some((Cause::Scattered, radius))?
        };
        let share = count as f64 / values.len() as f64;
        let is_inside = !neighbours.below.is_empty() && !neighbours.above.is_empty();
        let is_spike = is_inside && share > COMMON_SHARE && count >= 4 * second_most;
        Some(PointMass { column: at, value: value + 0.0, cause, share, radius, is_spike })
    };
    sorted.chunk_by(|a, b| a == b).filter_map(classify).collect()
}

/// Whether a value that makes up `count` of `total` steps, in runs of these `lengths` and otherwise
/// singly, persists as a regime does.
fn comes_in_runs(lengths: impl Iterator<Item = usize> + Clone, count: usize, total: usize) -> bool {
    let repeats: usize = lengths.clone().map(|length| length - 1).sum();
    let (persistence, share) = (repeats as f64 / count as f64, count as f64 / total as f64);
    // Its runs are on average twice as long as chance would make them, or five steps long.
    let has_long_runs = persistence >= (0.5 + share / 2.0).min(0.8);
    // Or one run is far too long for the others, as when a sensor sticks at a common value.
    let longest = lengths.max().unwrap_or(1) as f64;
    repeats >= 4 && (has_long_runs || count as f64 * persistence.powf(longest - 1.0) < 1e-6)
}

/// The data on each side of a value, in rising order, without those within rounding of it.
struct Neighbours<'a> {
    value: f64,
    below: &'a [f64],
    above: &'a [f64],
}

impl<'a> Neighbours<'a> {
    fn of(value: f64, sorted: &'a [f64], resolution: f64) -> Self {
        let below = &sorted[..sorted.partition_point(|&it| value - it > 1.5 * resolution)];
        let above = &sorted[sorted.partition_point(|&it| it - value <= 1.5 * resolution)..];
        Self { value, below, above }
    }

    /// On each side that has data, the distances to the values at `ranks(count on that side)`.
    fn distances<const N: usize>(
        &self,
        ranks: impl Fn(usize) -> [usize; N],
    ) -> impl Iterator<Item = [f64; N]> {
        let below = (!self.below.is_empty()).then(|| {
            ranks(self.below.len()).map(|rank| self.value - self.below[self.below.len() - 1 - rank])
        });
        let above = (!self.above.is_empty())
            .then(|| ranks(self.above.len()).map(|rank| self.above[rank] - self.value));
        below.into_iter().chain(above)
    }

    /// The distance within which neither side has more than `count` values.
    fn distance(&self, count: usize) -> f64 {
        let full = |side: &[f64]| side.len() >= count;
        let below = full(self.below).then(|| self.value - self.below[self.below.len() - count]);
        let above = full(self.above).then(|| self.above[count - 1] - self.value);
        below.into_iter().chain(above).reduce(f64::min).unwrap_or(0.0)
    }

    /// Whether, on each side, the distance to the nearest value is five times that between the 10th
    /// nearest and the 50th. Among 300 normal values, that takes about 7 standard deviations.
    fn are_far(&self, resolution: f64) -> bool {
        let ranks = |len: usize| [0, len.min(50) / 5, len.min(50) - 1];
        let is_far = |[gap, near, far]: [f64; 3]| gap > 5.0 * (far - near).max(resolution);
        self.below.len() + self.above.len() > 0 && self.distances(ranks).all(is_far)
    }
}
