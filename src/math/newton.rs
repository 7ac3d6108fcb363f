//! Maximises a smooth function within bounds, by Newton's method with backtracking.
//!
//! The caller evaluates the function, so several maximisations can share each pass over the data.
//! Variables are scaled by their curvature, which makes the steps independent of their units.

use nalgebra::{DMatrix, DVector};

/// The most evaluations in one maximisation. Three or four are usual.
const MOST_EVALUATIONS: usize = 500;

/// One unknown.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// Where it starts, within its bounds.
    pub start: f64,
    /// The least value that it may take.
    pub least: f64,
    /// The greatest value that it may take.
    pub greatest: f64,
    /// The size of a change over which the function's curvature stays of the same order. A step
    /// moves the variable by at most three times this. It may be infinite.
    pub scale: f64,
}

/// A function's value and derivatives at a point.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The value.
    pub value: f64,
    /// The first derivatives.
    pub gradient: DVector<f64>,
    /// The second derivatives.
    pub hessian: DMatrix<f64>,
}

impl Evaluation {
    /// All zeros, in `size` variables.
    pub fn zeros(size: usize) -> Self {
        Self { value: 0.0, gradient: DVector::zeros(size), hessian: DMatrix::zeros(size, size) }
    }

    fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().chain(&self.hessian).all(|x| x.is_finite())
    }
}

/// A maximisation in progress. The function never falls from one accepted point to the next.
pub struct Newton {
    variables: Vec<Variable>,
    /// A step whose predicted gain is below this is within the range where the function is
    /// quadratic, so it can be taken without evaluating the function again.
    small_gain: f64,
    best: Vec<f64>,
    best_value: f64,
    step: Vec<f64>,
    /// The point to evaluate next, or none at the end.
    trial: Option<Vec<f64>>,
    evaluations: usize,
    rejections: usize,
}

impl Newton {
    /// Starts to maximise a sum of log-densities whose weights add up to `weight`.
    pub fn new(variables: Vec<Variable>, weight: f64) -> Self {
        let best: Vec<f64> = variables.iter().map(|variable| variable.start).collect();
        Self {
            trial: (!best.is_empty()).then(|| best.clone()),
            small_gain: 1e-7 * weight,
            best_value: f64::NEG_INFINITY,
            step: Vec::new(),
            evaluations: 0,
            rejections: 0,
            variables,
            best,
        }
    }

    /// The point to evaluate next, unless the maximum has been found.
    pub fn trial(&self) -> Option<&[f64]> {
        self.trial.as_deref()
    }

    /// The best point so far.
    pub fn best(&self) -> &[f64] {
        &self.best
    }

    /// Takes the evaluation at the trial point, and chooses the next one.
    pub fn advance(&mut self, found: &Evaluation) {
        let Some(trial) = self.trial.take() else { return };
        self.evaluations += 1;
        if found.is_finite() && found.value > self.best_value {
            (self.best, self.best_value, self.rejections) = (trial, found.value, 0);
            if self.choose_step(found) {
                self.best = self.destination();
                return;
            }
        } else if self.step.is_empty() || self.rejections == 12 || found.value == self.best_value {
            return;
        } else {
            self.rejections += 1;
            self.step.iter_mut().for_each(|change| *change *= 0.25);
        }
        let next = self.destination();
        self.trial = (self.evaluations < MOST_EVALUATIONS && next != self.best).then_some(next);
    }

    /// The best point plus the step, clamped to the bounds.
    fn destination(&self) -> Vec<f64> {
        let moved = self.best.iter().zip(&self.step).zip(&self.variables);
        moved.map(|((x, change), it)| (x + change).clamp(it.least, it.greatest)).collect()
    }

    /// Sets the step from the best point. Returns whether it reaches the maximum, to rounding.
    fn choose_step(&mut self, at: &Evaluation) -> bool {
        let size = self.variables.len();
        let is_blocked = |index: usize, direction: f64| {
            let (x, variable) = (self.best[index], self.variables[index]);
            (x <= variable.least && direction < 0.0) || (x >= variable.greatest && direction > 0.0)
        };
        let mut free: Vec<bool> = (0..size).map(|i| !is_blocked(i, at.gradient[i])).collect();
        let (mut step, is_concave) = loop {
            let (step, is_concave) = self.newton_step(at, &free);
            match (0..size).find(|&index| free[index] && is_blocked(index, step[index])) {
                Some(index) => free[index] = false,
                None => break (step, is_concave),
            }
        };
        let scaled_steps =
            step.iter().zip(&self.variables).map(|(change, it)| change.abs() / it.scale);
        let length = scaled_steps.fold(0.0, f64::max);
        step /= (length / 3.0).max(1.0);
        self.step = step.iter().copied().collect();
        let is_inside = (self.best.iter().zip(&step).zip(&self.variables))
            .all(|((x, change), it)| (it.least..=it.greatest).contains(&(x + change)));
        // The next step would be about the square of this one, and its gain lost in rounding.
        let is_small = step.dot(&at.gradient) <= self.small_gain + 1e-13 * at.value.abs();
        is_concave && is_inside && is_small && length < 0.01
    }

    /// The step in the `free` variables, and whether the function is concave in them. If it is not,
    /// the step is damped towards the gradient, as in Levenberg and Marquardt's method.
    fn newton_step(&self, at: &Evaluation, free: &[bool]) -> (DVector<f64>, bool) {
        let size = free.len();
        let scale_of = |i: usize, _| {
            let least = 1e-6 * at.gradient[i].abs() / self.variables[i].scale;
            let curvature = at.hessian[(i, i)].abs().max(least);
            if free[i] && curvature > 0.0 { curvature.sqrt().recip() } else { 0.0 }
        };
        let scales = DVector::from_fn(size, scale_of);
        let solve = |damping: f64| {
            let entry = |i: usize, j: usize| {
                let ridge = if scales[i] == 0.0 { 1.0 } else { damping };
                -at.hessian[(i, j)] * scales[i] * scales[j] + if i == j { ridge } else { 0.0 }
            };
            let factor = DMatrix::from_fn(size, size, entry).cholesky()?;
            Some(factor.solve(&at.gradient.component_mul(&scales)).component_mul(&scales))
        };
        // This tiny damping only keeps collinear variables from drifting.
        if let Some(step) = solve(1e-13) {
            return (step, true);
        }
        let enough = (-12..40).map(|power| 3f64.powi(power)).find(|&it| solve(it).is_some());
        (enough.and_then(|it| solve(2.0 * it)).unwrap_or_else(|| DVector::zeros(size)), false)
    }
}
