//! A model's free numbers as one unconstrained vector, through their links.

use nalgebra::DMatrix;

use super::{Entry, Frozen, Link, Model, Parameter, Part};
use crate::math::softmax;

/// The map between the models of one shape and vectors of real numbers.
///
/// Frozen numbers, numbers that sit on a bound of their link (such as a probability of 0) and
/// effects that training holds at 0 are not in the vector.
#[derive(Clone, Debug)]
pub struct Packing {
    groups: Vec<Coordinates>,
}

/// Numbers that are unpacked together.
#[derive(Clone, Debug)]
enum Coordinates {
    /// One coordinate: a number and its shared copies, through its link.
    Single { copies: Vec<Entry>, link: Link },
    /// Probabilities that share `total`. The coordinates are the log-odds of each of `others`
    /// against `reference`.
    Simplex { reference: Entry, others: Vec<Entry>, total: f64 },
    /// A covariance matrix, by the lower triangle of its Cholesky factor with logs on the diagonal.
    /// `corners` has the first entry of each copy of the matrix.
    Covariance { corners: Vec<Entry>, side: usize },
}

/// The rows and columns of a lower triangle.
fn triangle(side: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

fn offset(corner: Entry, by: usize) -> Entry {
    Entry { column: corner.column + by, ..corner }
}

/// The Cholesky factor of the covariance matrix whose first entry is `corner`.
fn cholesky(model: &Model, corner: Entry, side: usize) -> DMatrix<f64> {
    let matrix = DMatrix::from_fn(side, side, |i, j| model.get(offset(corner, i * side + j)));
    nalgebra::Cholesky::new_unchecked(matrix).unpack()
}

impl Packing {
    /// The packing of every model that has the shape and the zeros of `model`.
    pub fn new(model: &Model, frozen: &Frozen) -> Self {
        let mut groups = Vec::new();
        let distributions = model.distributions();
        for (table, parameter) in model.described() {
            if !model.is_estimated(table, &parameter) {
                continue;
            } else if parameter.is_simplex() {
                let own = distributions.iter().filter(|part| part.table() == table);
                groups.extend(own.filter_map(|&part| Coordinates::simplex(model, frozen, part)));
            } else {
                let entries = model.entries(table).filter(|&entry| !model.is_idle_effect(entry));
                let count = parameter.sharing.period().unwrap_or(usize::MAX);
                let step = parameter.covariance_side().map_or(1, |side| side * side);
                let firsts = entries.take(count).step_by(step);
                groups.extend(
                    firsts
                        .filter_map(|entry| Coordinates::linked(model, frozen, &parameter, entry)),
                );
            }
        }
        Self { groups }
    }

    /// For each coordinate, the entry that it chiefly moves.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for group in &self.groups {
            match group {
                Coordinates::Single { copies, .. } => entries.push(copies[0]),
                Coordinates::Simplex { others, .. } => entries.extend(others),
                Coordinates::Covariance { corners, side } => {
                    entries.extend(triangle(*side).map(|(i, j)| offset(corners[0], i * side + j)));
                }
            }
        }
        entries
    }

    /// The vector of `model`.
    pub fn pack(&self, model: &Model) -> Vec<f64> {
        let mut vector = Vec::new();
        for group in &self.groups {
            match group {
                Coordinates::Single { copies, link } => {
                    vector.push(link.apply(model.get(copies[0])))
                }
                Coordinates::Simplex { reference, others, .. } => {
                    let base = model.get(*reference).ln();
                    vector.extend(others.iter().map(|&entry| model.get(entry).ln() - base));
                }
                Coordinates::Covariance { corners, side } => {
                    let factor = cholesky(model, corners[0], *side);
                    let linked = |(i, j)| if i == j { factor[(i, j)].ln() } else { factor[(i, j)] };
                    vector.extend(triangle(*side).map(linked));
                }
            }
        }
        vector
    }

    /// `like`, with the numbers that `vector` stands for.
    pub fn unpack(&self, like: &Model, vector: &[f64]) -> Model {
        let (mut model, mut rest) = (like.clone(), vector.iter().copied());
        let mut write =
            |entry: Entry, value| model.row_mut(entry.table, entry.state)[entry.column] = value;
        for group in &self.groups {
            match group {
                Coordinates::Single { copies, link } => {
                    let value = link.invert(rest.next().unwrap_or_default());
                    copies.iter().for_each(|&copy| write(copy, value));
                }
                Coordinates::Simplex { reference, others, total } => {
                    let mut shares: Vec<f64> =
                        rest.by_ref().take(others.len()).chain([0.0]).collect();
                    softmax(&mut shares);
                    for (&entry, share) in others.iter().chain([reference]).zip(shares) {
                        write(entry, total * share);
                    }
                }
                Coordinates::Covariance { corners, side } => {
                    let mut factor = DMatrix::zeros(*side, *side);
                    for ((i, j), linked) in triangle(*side).zip(rest.by_ref()) {
                        factor[(i, j)] = if i == j { linked.exp() } else { linked };
                    }
                    let matrix = &factor * factor.transpose();
                    for (&corner, at) in
                        corners.iter().flat_map(|it| (0..side * side).map(move |at| (it, at)))
                    {
                        let (i, j) = (at / side, at % side);
                        write(offset(corner, at), matrix[(i.max(j), i.min(j))]);
                    }
                }
            }
        }
        model.follow_transitions();
        model
    }

    /// The gradient of some function in the vector, by the chain rule. `slope` gives its derivative
    /// by each entry's link, as if no entry were shared, and with each simplex kept summing to 1.
    pub fn gradient(&self, model: &Model, slope: impl Fn(Entry) -> f64) -> Vec<f64> {
        let mut gradient = Vec::new();
        for group in &self.groups {
            match group {
                Coordinates::Single { copies, .. } => {
                    gradient.push(copies.iter().copied().map(&slope).sum())
                }
                Coordinates::Simplex { reference, others, total } => {
                    // This sum is zero unless frozen entries hold some of the simplex.
                    let all: f64 = others.iter().chain([reference]).copied().map(&slope).sum();
                    gradient
                        .extend(others.iter().map(|&it| slope(it) - model.get(it) / total * all));
                }
                Coordinates::Covariance { corners, side } => {
                    let factor = cholesky(model, corners[0], *side);
                    let pooled =
                        |i, j| corners.iter().map(|&it| slope(offset(it, i * side + j))).sum();
                    let slopes: DMatrix<f64> = DMatrix::from_fn(*side, *side, pooled);
                    let by_factor = (&slopes + slopes.transpose()) * &factor;
                    let linked =
                        |(i, j)| by_factor[(i, j)] * if i == j { factor[(i, i)] } else { 1.0 };
                    gradient.extend(triangle(*side).map(linked));
                }
            }
        }
        gradient
    }
}

impl Coordinates {
    fn simplex(model: &Model, frozen: &Frozen, part: Part) -> Option<Self> {
        let mut others = model.members(part);
        others.retain(|&entry| model.get(entry) > 0.0 && !frozen.contains(entry));
        let total = others.iter().map(|&entry| model.get(entry)).sum();
        // The largest entry is the best determined, so the others are measured against it.
        let values: Vec<f64> = others.iter().map(|&entry| model.get(entry)).collect();
        (others.len() > 1).then(|| {
            let reference = others.remove(crate::math::argmax(&values));
            Self::Simplex { reference, others, total }
        })
    }

    /// The group that begins at `entry`, unless it is fixed.
    fn linked(model: &Model, frozen: &Frozen, parameter: &Parameter, entry: Entry) -> Option<Self> {
        let copies = model.copies(entry);
        let size = parameter.covariance_side().map_or(1, |side| side * side);
        if copies.iter().any(|&copy| (0..size).any(|at| frozen.contains(offset(copy, at)))) {
            return None;
        }
        match parameter.covariance_side() {
            Some(side) => Some(Self::Covariance { corners: copies, side }),
            None => {
                let link = parameter.definition.constraint.link();
                link.apply(model.get(entry)).is_finite().then_some(Self::Single { copies, link })
            }
        }
    }
}
