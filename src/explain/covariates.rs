//! The covariate values at which a model's expected stays and stationary distribution are given.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::engine::Summary;
use crate::math::significant;
use crate::model::{Model, Sequence};

/// A value for each of some terms. It displays as `temp = 20, rain = 0`, and serializes as a map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CovariateValues(Vec<(String, f64)>);

impl CovariateValues {
    /// Each term that acts on the transitions, at its mean in `data`, or at its centre if `data`
    /// has no value of it.
    pub fn of_transitions(model: &Model, data: &[Sequence]) -> Self {
        let means = model.term_means(data);
        let value = |index: usize| {
            let (term, mean) = (&model.terms()[index], means[index]);
            (term.name.clone(), if mean.is_nan() { term.centre } else { mean })
        };
        Self(model.effects.on(model.transitions.table()).map(|effect| value(effect.term)).collect())
    }

    /// The values at which `summary`, made from `data`, has its stays and shares. There are none if
    /// it has no stays, as when the transitions follow a cycle.
    pub fn of_summary(summary: &Summary, data: &[Sequence]) -> Self {
        match summary.stays.is_empty() {
            true => Self::default(),
            false => Self::of_transitions(&summary.model, data),
        }
    }

    /// The sentence that states the values of [`CovariateValues::of_summary`], if there are any.
    pub fn summary_sentence(&self) -> Option<String> {
        (!self.is_empty()).then(|| {
            format!(
                "The expected stays and stationary shares are at the covariates' means: {self}."
            )
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for CovariateValues {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each =
            self.0.iter().map(|(name, value)| format!("{name} = {}", significant(*value, 6)));
        out.write_str(&Vec::from_iter(each).join(", "))
    }
}

impl Serialize for CovariateValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
