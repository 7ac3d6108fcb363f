//! Varied starting values. Most come from a rough labelling of the steps: by quantile, by k-means,
//! by season, or by what windows of the sequence have in common.

use std::borrow::Cow;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::proposals::with_sparse_chain;
use super::scale::ColumnScale;
use crate::engine::data::total_steps;
use crate::engine::train::{expect, maximise, perturbed, reweighted};
use crate::engine::{Counts, EngineError, Watch};
use crate::math::{Matrix, draw};
use crate::model::{Codes, Frozen, Model, Rules, Sequence, Table, Values};

/// The longest cycle of seasons that is looked for: the hours of a day.
const LONGEST_CYCLE: usize = 24;

/// Estimates a starting model from labelled steps.
pub(super) struct Initialiser<'a> {
    /// The model of one state, once for each state.
    pub pooled: std::sync::Arc<Model>,
    /// Its counts, in which each state has an equal share of every step.
    shared: Counts,
    rules: &'a Rules,
    watch: &'a Watch,
}

impl<'a> Initialiser<'a> {
    pub fn new(
        blank: &Model,
        unlabelled: &[Sequence],
        scales: &[ColumnScale],
        rules: &'a Rules,
        watch: &'a Watch,
    ) -> Result<Self, EngineError> {
        let shared =
            expect(&blank.clone().into(), &without_outlying_values(unlabelled, scales), watch)?;
        // A value that this sample lacks must not get probability 0.
        let smoothed = Rules { pseudocount: 0.01, ..rules.clone() };
        Ok(Self { pooled: maximise(blank, &shared, &smoothed).0.into(), shared, rules, watch })
    }

    /// The model estimated from labelled data. Each state also gets `shrinkage` steps' worth of all
    /// the data, so that none begins empty or collapsed.
    pub fn estimate(
        &self,
        labelled: &[Sequence],
        shrinkage: f64,
        random: &mut Pcg64,
    ) -> Result<Model, EngineError> {
        let mut counts = expect(&self.pooled, labelled, self.watch)?;
        let steps = total_steps(labelled);
        let states = self.pooled.states.len() as f64;
        counts.blend(1.0, self.shared.clone(), shrinkage * states / steps as f64, &self.pooled);
        let mut model = maximise(&self.pooled, &counts, self.rules).0;
        model.start.fill(1.0 / states);
        if model.emissions.components(0, 0).len() > 1 {
            model.emissions = perturbed(&model, &Frozen::default(), 0.7, random).emissions;
        }
        Ok(model)
    }
}

/// `data` with gaps in place of its outlying values, which would dominate every state's variance.
fn without_outlying_values<'a>(
    data: &'a [Sequence],
    scales: &[ColumnScale],
) -> Cow<'a, [Sequence]> {
    let mut ordinary = Cow::Borrowed(data);
    for (index, sequence) in data.iter().enumerate() {
        let Values::Numbers(rows) = &sequence.values else { continue };
        let values = rows.flat().iter().zip(scales.iter().cycle()).enumerate();
        for (at, _) in values.filter(|(_, (value, scale))| scale.is_outlying(**value)) {
            if let Values::Numbers(rows) = &mut ordinary.to_mut()[index].values {
                rows.flat_mut()[at] = f64::NAN;
            }
        }
    }
    ordinary
}

/// A source of starting models for some data.
pub(super) struct Starts<'a> {
    initialiser: Initialiser<'a>,
    data: &'a [Sequence],
    /// The sets of features, each with a row for each step.
    feature_sets: Vec<Matrix>,
}

impl<'a> Starts<'a> {
    pub fn new(
        initialiser: Initialiser<'a>,
        data: &'a [Sequence],
        feature_sets: Vec<Matrix>,
    ) -> Self {
        Self { initialiser, data, feature_sets }
    }

    /// The start of one run. The first few runs have one of each kind.
    pub fn make(&self, run: usize, seed: u64) -> Result<Model, EngineError> {
        let random = &mut Pcg64::seed_from_u64(seed);
        let features = &self.feature_sets[(run + run / 2 + run / 8) % self.feature_sets.len()];
        let (states, steps) = (self.initialiser.pooled.states.len(), features.height());
        let longest = (steps / (4 * states)).max(3) as f64;
        let window = longest.powf(random.random_range(0.25..1.0)).ceil() as usize;
        let of_symbols = self.initialiser.pooled.symbols().is_some();
        let (window, groups) = match run % 8 {
            0 | 4 => (window, k_means(&self.windows(features, window), states, 4, random)),
            6 => (1, k_means(&self.seasons(features, random), states, 4, random)),
            _ if of_symbols && run % 8 != 2 => return Ok(self.at_random(run % 8 == 5, random)),
            2 => (window, quantiles(&self.windows(features, window), states, false, random)),
            1 => (1, k_means(features, states, 4, random)),
            3 => (1, quantiles(features, states, run < 8, random)),
            5 => (1, k_means(features, states, 0, random)),
            _ => return Ok(self.at_random(random.random(), random)),
        };
        let labelled = self.labelled(|step| groups[step / window % groups.len()]);
        let model = self.initialiser.estimate(&labelled, 1.0, random)?;
        Ok(match random.random_range(0..5) {
            // The first runs by windows and by season keep the chain that they found.
            _ if matches!(run, 0 | 2 | 6) => model,
            0 | 1 => with_sparse_chain(model, random),
            2 | 3 => with_chain(&model, window == 1, random),
            _ => model,
        })
    }

    /// A model whose first state has a few steps with values close to those of a random one.
    pub fn narrow(&self, random: &mut Pcg64) -> Result<Model, EngineError> {
        let features = &self.feature_sets[0];
        let steps = features.height();
        let size = ((features.width() + 1) as f64 * 8f64.powf(random.random())) as usize;
        let centre = features.row(random.random_range(0..steps));
        // Single precision hides the rounding by which a change of units could break a tie.
        let distances: Vec<f32> =
            features.rows().map(|row| squared_distance(row, centre) as f32).collect();
        let radius =
            *distances.clone().select_nth_unstable_by(size.min(steps) - 1, f32::total_cmp).1;
        self.initialiser.estimate(
            &self.labelled(|step| usize::from(distances[step] > radius)),
            0.05,
            random,
        )
    }

    /// The data, with each step in the state that `label` gives it.
    fn labelled(&self, label: impl Fn(usize) -> usize) -> Vec<Sequence> {
        let mut labels = (0..).map(label);
        let label = |sequence: &Sequence| Sequence {
            labels: Some(labels.by_ref().take(sequence.len()).collect::<Codes>()),
            covariates: sequence.covariates.clone(),
            kinds: sequence.kinds.clone(),
            ..Sequence::new("", sequence.values.clone())
        };
        self.data.iter().map(label).collect()
    }

    fn at_random(&self, sticky: bool, random: &mut Pcg64) -> Model {
        let size = random.random_range(0.3..1.5);
        let model = perturbed(&self.initialiser.pooled, &Frozen::default(), size, random);
        match !sticky && random.random() {
            true => with_sparse_chain(model, random),
            false => with_chain(&model, sticky, random),
        }
    }

    /// A row for each season of a cycle: the mean of each feature. The cycle is drawn at random,
    /// favouring those whose seasons differ most, and is repeated until there is a season for each
    /// state.
    fn seasons(&self, features: &Matrix, random: &mut Pcg64) -> Matrix {
        let (steps, width) = (features.height(), features.width());
        let means = |cycle: usize| {
            let mut means = Matrix::filled(cycle, width, 0.0);
            for turn in features.flat().chunks_exact(cycle * width) {
                let sums = means.flat_mut().iter_mut().zip(turn);
                sums.for_each(|(mean, value)| *mean += value / (steps / cycle) as f64);
            }
            means
        };
        let overall = means(1);
        let strength = |cycle: usize| {
            let spread: f64 =
                means(cycle).rows().map(|row| squared_distance(row, overall.row(0))).sum();
            // The divisor is how the spread grows with the period when there is no cycle.
            (spread / (cycle * (cycle - 1)) as f64).powi(2)
        };
        let strengths: Vec<f64> = (2..=LONGEST_CYCLE).map(strength).collect();
        means(self.initialiser.pooled.states.len().next_multiple_of(2 + draw(&strengths, random)))
    }

    /// A row for each window of steps: the mean of each feature and, for numbers, its spread.
    fn windows(&self, features: &Matrix, length: usize) -> Matrix {
        let width = features.width();
        let spreads = if self.initialiser.pooled.symbols().is_some() { 0 } else { width };
        let mut rows = Vec::new();
        for window in features.flat().chunks(length * width) {
            let steps = (window.len() / width) as f64;
            let column = |at: usize| window[at..].iter().step_by(width);
            let first = rows.len();
            rows.extend((0..width).map(|at| column(at).sum::<f64>() / steps));
            for at in 0..spreads {
                let mean = rows[first + at];
                rows.push(column(at).map(|value| (value - mean).abs()).sum::<f64>() / steps);
            }
        }
        Matrix::from_flat(width + spreads, rows)
    }
}

/// The emissions of `model`, with random transitions.
fn with_chain(model: &Model, sticky: bool, random: &mut Pcg64) -> Model {
    let stay = model.states.len() as f64 * 10f64.powf(random.random_range(0.5..2.0));
    reweighted(model, &Frozen::default(), |entry| match entry.table {
        Table::Transitions if sticky && entry.state == entry.column => stay,
        Table::Transitions => random.random_range(0.1..1.0f64).powi(2),
        Table::Start => 1.0,
        _ => model.get(entry),
    })
}

/// Groups the rows by their rank along a random line, into `even` or random shares.
fn quantiles(rows: &Matrix, groups: usize, even: bool, random: &mut Pcg64) -> Vec<usize> {
    let line: Vec<f64> = (0..rows.width()).map(|_| random.sample(StandardNormal)).collect();
    // Single precision hides the rounding by which a change of units could break a tie.
    let along = |row: &[f64]| row.iter().zip(&line).map(|(x, w)| x * w).sum::<f64>() as f32;
    let places: Vec<f32> = rows.rows().map(along).collect();
    let mut sorted = places.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    let share = |at: usize| if even { at as f64 / groups as f64 } else { random.random() };
    let cuts: Vec<f32> = (1..groups)
        .map(share)
        .map(|share| sorted[(share * sorted.len() as f64) as usize])
        .collect();
    places.iter().map(|place| cuts.iter().filter(|&cut| cut <= place).count()).collect()
}

/// The square of the distance between two rows.
fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// Groups the rows by so many `rounds` of Lloyd's algorithm, from centres that are seeded apart as
/// in k-means++.
fn k_means(rows: &Matrix, groups: usize, rounds: usize, random: &mut Pcg64) -> Vec<usize> {
    // The centres are found on a few rows, which also keeps outliers from seeding them each time.
    let mut subset: Vec<&[f64]> = rows.rows().collect();
    let count = (random.random_range(10..100) * groups).min(subset.len());
    let subset = &*subset.partial_shuffle(random, count).0;
    let mut centres = Matrix::filled(groups, rows.width(), 0.0);
    let mut distances = vec![f64::from(f32::MAX); subset.len()];
    for centre in centres.rows_mut() {
        centre.copy_from_slice(subset[draw(&distances, random)]);
        distances
            .iter_mut()
            .zip(subset)
            .for_each(|(distances, row)| *distances = distances.min(squared_distance(row, centre)));
    }
    let nearest = |centres: &Matrix, row: &[f64]| {
        let distances = centres.rows().map(|centre| squared_distance(row, centre)).enumerate();
        let closer = |best: (usize, f64), next: (usize, f64)| {
            if next.1 < best.1 * (1.0 - 1e-9) { next } else { best }
        };
        distances.reduce(closer).map_or(0, |(group, _)| group)
    };
    for _ in 0..rounds {
        let (old, mut sizes) = (centres.clone(), vec![0.0; groups]);
        for row in subset {
            let group = nearest(&old, row);
            sizes[group] += 1.0;
            let centre = centres.row_mut(group).iter_mut();
            centre.zip(*row).for_each(|(mean, value)| *mean += (value - *mean) / sizes[group]);
        }
    }
    rows.rows().map(|row| nearest(&centres, row)).collect()
}
