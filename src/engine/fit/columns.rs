//! The distribution of each column: as it was named, or as the column's type and values suggest.

use super::fitting::require;
use super::scale::ColumnScale;
use super::{Fitting, TrainingData};
use crate::engine::data::column_values;
use crate::model::distribution::{self, Support};
use crate::model::{ColumnKind, DistributionChoice, ModelError};

/// The distribution of each column of numbers. One that is `auto` begins as the most flexible.
pub(super) fn choose_columns(
    input: &TrainingData,
    fitting: &Fitting,
    scales: &[ColumnScale],
) -> Result<Vec<DistributionChoice>, ModelError> {
    let (is_gaussian, of_all) = (fitting.is_gaussian(), fitting.common_distribution());
    let named = |at: usize| {
        let is_own =
            |name: &String| input.columns.get(at) == Some(name) || *name == input.column_key(at);
        let given = fitting.distributions.iter().rfind(|(name, _)| is_own(name));
        given.map(|(_, text)| &**text).or_else(|| input.suffixes.get(at)?.as_deref())
    };
    if input.symbols().is_some() {
        let asked = named(0).or(of_all).unwrap_or("auto");
        return require(
            asked == "auto"
                || distribution::find(asked).is_some_and(|it| it.support() == Support::Symbols),
            || format!("the data is symbols, which {asked} emissions do not describe"),
        )
        .map(|()| Vec::new());
    }
    let choose = |(at, scale): (usize, &ColumnScale)| {
        let (values, name) = (column_values(input.sequences, at), input.column_name(at));
        let kind = input.kind(at);
        let is_text = matches!(kind, ColumnKind::Symbols(_));
        // A distribution that was named for all columns does not apply to those that hold text.
        let mut choice = match named(at).or(of_all.filter(|_| !is_text || is_gaussian)) {
            None => DistributionChoice::default_for(kind),
            Some("auto") => {
                let suitable = DistributionChoice::suitable(kind, values.clone()).into_iter().rev();
                let most = suitable.max_by_key(|it| it.distribution.parameters().len().min(2));
                DistributionChoice {
                    auto: true,
                    ..most.unwrap_or(DistributionChoice::default_for(kind))
                }
            }
            Some(text) => DistributionChoice::parse(text)?,
        };
        let (distribution, support) = (choice.distribution, choice.distribution.support());
        require(is_text == (support == Support::Symbols), || {
            let found = if is_text { "symbols" } else { "numbers" };
            format!("{name} holds {found}, which {choice} emissions do not describe")
        })?;
        let needs_zero = support.takes_zero() && !support.contains(0.0);
        choice.zero |= needs_zero && values.clone().any(|value| value == 0.0);
        let outside = values.filter(|&value| !support.contains(value));
        for value in outside {
            if let Some(why) = distribution.objection(value, choice.zero) {
                return Err(ModelError::general(format!("{value} in {name} {why}")));
            }
        }
        let noise = (4.0 * f64::EPSILON * scale.moments.mean.abs()).max(1e-145);
        require(support.is_discrete() || scale.moments.variance.sqrt() > noise, || {
            let remedy = if scales.len() > 1 { "leave it out" } else { "pick another" };
            format!("{name} is constant, so it has no variance to fit: {remedy}")
        })?;
        Ok(choice)
    };
    scales.iter().enumerate().map(choose).collect()
}
