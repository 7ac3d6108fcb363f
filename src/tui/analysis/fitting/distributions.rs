//! A proposed distribution for each column.

use super::data::FitData;
use crate::model::distribution::{self, Support};
use crate::model::{Column, ColumnKind, DistributionChoice};

const AUTO: &str = "auto";

/// The distributions that one column could have, by the names that flags use.
pub(super) struct Proposal {
    pub column: String,
    pub choices: Vec<String>,
    pub chosen: usize,
    /// The distribution that a fit uses if none is named.
    default: String,
}

impl Proposal {
    pub fn chosen(&self) -> &str {
        &self.choices[self.chosen]
    }

    pub fn is_default(&self) -> bool {
        self.chosen() == self.default
    }
}

/// A proposal for each column of numbers. It reads every value several times.
pub(super) fn propose(data: &FitData) -> Vec<Proposal> {
    let input = &data.description;
    let Some(first) = data.sequences.first() else { return Vec::new() };
    let width = first.values.rows().map_or(0, |rows| rows.width());
    let of_column = |at: usize| {
        let kind = first.kind(at);
        let tables = data.sequences.iter().filter_map(|it| it.values.rows());
        let values = tables.flat_map(move |rows| rows.column(at)).filter(|value| !value.is_nan());
        let column = input.columns.get(at).cloned().unwrap_or_else(|| Column::unnamed(at, width));
        let default = DistributionChoice::default_for(kind).to_string();
        let mut choices = possible(kind, values.clone());
        let suggested = || {
            usual(&column, values)
                .and_then(|name| choices.iter().find(|choice| choice.starts_with(name)).cloned())
        };
        let chosen =
            input.suffixes.get(at).cloned().flatten().or_else(suggested).unwrap_or(default.clone());
        choices.extend((!choices.contains(&chosen)).then(|| chosen.clone()));
        let chosen = choices.iter().position(|choice| *choice == chosen).unwrap_or(0);
        Proposal { column, choices, chosen, default }
    };
    (0..width).map(of_column).collect()
}

/// The distributions whose support holds all of `values`, if need be with a point mass at zero.
fn possible(kind: &ColumnKind, values: impl Iterator<Item = f64> + Clone) -> Vec<String> {
    if *kind != ColumnKind::Number {
        return vec![DistributionChoice::default_for(kind).to_string()];
    }
    let has_zero = values.clone().any(|value| value == 0.0);
    let mut names = Vec::new();
    for distribution in distribution::ALL {
        let (name, support) = (distribution.name(), distribution.support());
        if !matches!(support, Support::Symbols | Support::Successes)
            && values.clone().all(|value| value == 0.0 || support.contains(value))
        {
            names.extend((!has_zero || support.contains(0.0)).then(|| name.to_owned()));
            names.extend((has_zero && support.takes_zero()).then(|| format!("{name}+zero")));
        }
    }
    names.push(AUTO.into());
    names
}

/// The distribution that is usual for a column of this name and shape, where that is not the
/// normal.
fn usual(name: &str, values: impl Iterator<Item = f64> + Clone) -> Option<&'static str> {
    let mean_of = |of: &dyn Fn(f64) -> f64| {
        values.clone().map(of).sum::<f64>() / values.clone().count() as f64
    };
    let mean = mean_of(&|value| value);
    let variance = mean_of(&|value| (value - mean).powi(2));
    let skewness = mean_of(&|value| (value - mean).powi(3)) / variance.powf(1.5);
    let is_count = values.clone().all(|value| Support::Counts.contains(value));
    // The values alone do not distinguish angles from other small numbers, so the name decides.
    if ["angle", "turn", "radians", "heading", "direction"].iter().any(|word| {
        name.to_lowercase().split(|it: char| !it.is_alphabetic()).any(|part| part == *word)
    }) {
        Some("von-mises")
    } else if is_count && mean < 50.0 && variance > 0.8 * mean {
        Some(if variance > 5.0 * mean { "negative-binomial" } else { "poisson" })
    } else {
        (name == "step" || (skewness > 1.0 && variance > 0.25 * mean * mean)).then_some("gamma")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_distribution_goes_by_the_name_and_the_shape() {
        let of = |name, values: &[f64]| usual(name, values.iter().copied());
        assert_eq!(of("turn_angle", &[-3.0, 0.1, 2.0]), Some("von-mises"));
        assert_eq!(of("returns", &[-3.0, 0.1, 2.0]), None);
        assert_eq!(of("quakes", &[3.0, 9.0, 5.0, 1.0]), Some("poisson"));
        assert_eq!(of("flow", &[1120.0, 813.0, 1370.0, 456.0]), None);
        assert_eq!(of("rain", &[0.1, 0.3, 0.2, 0.5, 9.5]), Some("gamma"));
    }
}
