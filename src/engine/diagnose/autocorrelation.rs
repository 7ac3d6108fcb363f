//! The autocorrelation of a series that arrives in pieces and has gaps.

use super::evidence::{FEWEST_PAIRS, add_to, normal_evidence, threshold};

/// The lags that are tested and shown.
pub const NEAR_LAGS: usize = 20;
/// A weaker correlation does not matter, however significant it is.
pub const WEAKEST: f64 = 0.05;

/// A correlation that is significant and large enough to matter.
pub struct Correlation {
    pub lag: usize,
    pub value: f64,
    pub evidence: f64,
}

/// The sums behind a series' autocorrelation.
#[derive(Clone)]
pub struct Autocorrelation<const LAGS: usize> {
    /// The count, the sum and the sum of squares.
    powers: [f64; 3],
    /// At each lag, the sum of the products and their number.
    products: [f64; LAGS],
    pairs: [f64; LAGS],
}

impl<const LAGS: usize> Default for Autocorrelation<LAGS> {
    fn default() -> Self {
        Self { powers: [0.0; 3], products: [0.0; LAGS], pairs: [0.0; LAGS] }
    }
}

/// Adds Σₜ xₜ xₜ₊ₖ to `sums[k − 1]`. The series must end in `LAGS` zeros.
fn add_lagged_products<const LAGS: usize>(sums: &mut [f64; LAGS], padded: &[f64]) {
    let mut local = [0.0; LAGS];
    for window in padded.windows(LAGS + 1) {
        local.iter_mut().zip(&window[1..]).for_each(|(sum, later)| *sum += window[0] * later);
    }
    add_to(sums, &local);
}

impl<const LAGS: usize> Autocorrelation<LAGS> {
    /// Adds consecutive values, where NaN is missing.
    pub fn add(&mut self, series: impl Iterator<Item = f64>) {
        let split = |value: f64| if value.is_nan() { (0.0, 0.0) } else { (value, 1.0) };
        let (values, present): (Vec<f64>, Vec<f64>) =
            series.map(split).chain([(0.0, 0.0); LAGS]).unzip();
        for (value, present) in values.iter().zip(&present) {
            add_to(&mut self.powers, &[*present, *value, value * value]);
        }
        add_lagged_products(&mut self.products, &values);
        add_lagged_products(&mut self.pairs, &present);
    }

    pub fn merge(&mut self, other: &Self) {
        add_to(&mut self.powers, &other.powers);
        add_to(&mut self.products, &other.products);
        add_to(&mut self.pairs, &other.pairs);
    }

    /// The correlation at lags 1, 2 and so on, as far as there are pairs to estimate it from.
    pub fn by_lag(&self) -> Vec<f64> {
        let [count, sum, squares] = self.powers;
        let squared_mean = (sum / count).powi(2);
        let variance = squares / count - squared_mean;
        let lags = self.products.iter().zip(self.pairs);
        lags.take_while(|&(_, pairs)| variance > 1e-9 && pairs >= 5.0)
            .map(|(product, pairs)| ((product / pairs - squared_mean) / variance).clamp(-1.0, 1.0))
            .collect()
    }

    /// How many pairs of values are `lag` steps apart.
    pub fn pairs(&self, lag: usize) -> f64 {
        self.pairs[lag - 1]
    }

    /// The strongest correlation that matters, with a correction for the number of series that are
    /// tested, `tests`.
    pub fn strongest(&self, tests: usize) -> Option<Correlation> {
        let lags = (1..).zip(self.by_lag()).zip(self.pairs);
        lags.filter(|&((_, value), pairs)| pairs >= FEWEST_PAIRS && value.abs() > WEAKEST)
            .map(|((lag, value), pairs)| Correlation {
                lag,
                value,
                evidence: normal_evidence(value, pairs.powf(-0.5)),
            })
            .filter(|it| it.evidence > threshold(tests * LAGS))
            .max_by(|a, b| a.value.abs().total_cmp(&b.value.abs()))
    }
}
