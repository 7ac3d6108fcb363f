//! One column of data with a weight for each value, for starting guesses.

/// Values with their weights. Values that are NaN are left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct WeightedData<'a> {
    /// The values.
    pub values: &'a [f64],
    /// The weight of each value. If it is empty, each weighs 1.
    pub weights: &'a [f64],
    /// The trials behind each value, for counts of successes.
    pub trials: &'a [f64],
}

impl WeightedData<'_> {
    /// The position and the weight of each value that is present and has weight.
    fn present(&self) -> impl Iterator<Item = (usize, f64)> {
        let weight = |at: usize| (at, self.weights.get(at).copied().unwrap_or(1.0));
        let all = (0..self.values.len()).map(weight);
        all.filter(|&(at, weight)| weight > 0.0 && !self.values[at].is_nan())
    }

    /// The weighted mean of `of(position)`, which is NaN if there is no data.
    fn average(&self, of: impl Fn(usize) -> f64) -> f64 {
        let add = |(sum, total), (at, weight)| (sum + weight * of(at), total + weight);
        let (sum, total) = self.present().fold((0.0, 0.0), add);
        sum / total
    }

    /// The mean of f(value).
    pub fn mean(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.average(|at| f(self.values[at]))
    }

    /// The mean and the standard deviation of f(value).
    pub fn mean_and_sd(&self, f: impl Fn(f64) -> f64) -> (f64, f64) {
        let mean = self.mean(&f);
        (mean, self.mean(|value| (f(value) - mean).powi(2)).sqrt())
    }

    /// The median of f(value).
    pub fn median(&self, f: impl Fn(f64) -> f64) -> f64 {
        let mut pairs: Vec<_> =
            self.present().map(|(at, weight)| (f(self.values[at]), weight)).collect();
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = 0.5 * pairs.iter().map(|&(_, weight)| weight).sum::<f64>();
        let middle = pairs.iter().find(|&&(_, weight)| {
            left -= weight;
            left <= 0.0
        });
        middle.map_or(f64::NAN, |&(value, _)| value)
    }

    /// The share of each whole number, from 0 up to the largest that there is.
    pub fn frequencies(&self) -> Vec<f64> {
        let mut shares = Vec::new();
        for (at, weight) in self.present() {
            let index = self.values[at] as usize;
            shares.resize(shares.len().max(index + 1), 0.0);
            shares[index] += weight;
        }
        crate::math::normalize(&mut shares);
        shares
    }

    /// The mean number of trials.
    pub fn mean_trials(&self) -> f64 {
        self.average(|at| self.trials.get(at).copied().unwrap_or(f64::NAN))
    }
}
