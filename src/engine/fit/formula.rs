//! Requests for effects of covariates, written `TARGET ~ TERM + TERM`.

use std::fmt;

use crate::model::term::{split_call, split_top_level};
use crate::model::{ModelError, quoted};

/// Effects of some terms on one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    /// `transitions`, `start`, `rates`, a column, or `COLUMN.PARAMETER`, as it was written.
    pub target: String,
    /// The terms, with cycles and ranges of lags written out.
    pub terms: Vec<FormulaTerm>,
}

/// One term of a [`Formula`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormulaTerm {
    /// A column, perhaps a derived one. A text column stands for an indicator of each of its levels
    /// but the first.
    pub name: String,
    /// Whether all states have the same effect.
    pub shared: bool,
}

impl Formula {
    /// The most lags that one range, or [`Fitting::lags`](super::Fitting::lags), may ask for.
    pub const MOST_LAGS: usize = 100;

    /// Parses `TARGET ~ TERM + TERM`. Backticks quote a name.
    pub fn parse(text: &str) -> Result<Self, ModelError> {
        let refuse = |cause: &str| {
            ModelError::general(format!("cannot read the formula {}: {cause}", quoted(text)))
        };
        let [target, right] = split_top_level(text, '~')[..] else {
            return Err(refuse("write it as TARGET ~ TERM + TERM"));
        };
        if target.trim().is_empty() {
            return Err(refuse("before ~, name transitions, start, rates or a column"));
        }
        let mut terms = Vec::new();
        expand_sum(right, false, &mut terms).map_err(|cause| refuse(&cause))?;
        Ok(Self { target: target.trim().into(), terms })
    }

    /// Whether its target is the start or the transitions, and not a column.
    pub fn is_of_chain(&self) -> bool {
        ["transitions", "start", "rates"].contains(&self.target.as_str())
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let written = |term: &FormulaTerm| match term.shared {
            true => format!("shared({})", term.name),
            false => term.name.clone(),
        };
        let terms: Vec<String> = self.terms.iter().map(written).collect();
        write!(out, "{} ~ {}", self.target, terms.join(" + "))
    }
}

fn expand_sum(sum: &str, shared: bool, terms: &mut Vec<FormulaTerm>) -> Result<(), String> {
    for part in split_top_level(sum, '+').into_iter().map(str::trim) {
        match split_call(part) {
            _ if part.is_empty() => return Err("a term is missing".into()),
            // The intercept, as R writes it, is always there.
            _ if part == "1" => {}
            Some(("shared", inner)) if !shared => expand_sum(inner, true, terms)?,
            _ => terms.extend(expand(part)?.into_iter().map(|name| FormulaTerm { name, shared })),
        }
    }
    Ok(())
}

/// The terms that `text` stands for. Each factor of a product is written out by itself.
fn expand(text: &str) -> Result<Vec<String>, String> {
    let mut products = vec![String::new()];
    for factor in split_top_level(text, '*') {
        let factors = expand_factor(factor.trim())?;
        if products.len() * factors.len() > Formula::MOST_LAGS {
            return Err(format!("{} makes more than {} terms", quoted(text), Formula::MOST_LAGS));
        }
        let times = |left: &String, right: &String| match left.is_empty() {
            true => right.clone(),
            false => format!("{left}*{right}"),
        };
        let pairs = products.iter().flat_map(|left| factors.iter().map(|it| times(left, it)));
        products = pairs.collect();
    }
    Ok(products)
}

fn expand_factor(text: &str) -> Result<Vec<String>, String> {
    let Some((function, arguments)) = split_call(text) else { return Ok(vec![text.into()]) };
    let arguments: Vec<&str> = split_top_level(arguments, ',').into_iter().map(str::trim).collect();
    match (function, &arguments[..]) {
        ("cycle", [x, period]) => {
            Ok(["cos", "sin"].map(|it| format!("{it}({x}, {period})")).into())
        }
        ("cycle", _) => Err("a cycle needs a column and a period, as in cycle(hour, 24)".into()),
        ("lag", [x, range]) if range.contains("..") => {
            let most = Formula::MOST_LAGS;
            let ends: Vec<_> = range.split("..").map(|end| end.trim().parse::<usize>()).collect();
            match ends[..] {
                [Ok(first @ 1..), Ok(last)]
                    if (first..first.saturating_add(most)).contains(&last) =>
                {
                    Ok((first..=last).map(|lag| format!("lag({x}, {lag})")).collect())
                }
                _ => Err(format!("{range} is not a range of up to {most} lags, such as 1..4")),
            }
        }
        ("lag", [x, lag]) => Ok(vec![format!("lag({x}, {lag})")]),
        _ => Ok(vec![text.into()]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_and_ranges_are_written_out() {
        let written = |text| Formula::parse(text).unwrap().to_string();
        assert_eq!(
            written("y.sd~1+cycle(hour,24) + shared(lag(y, 1..2)+`a + b`)"),
            "y.sd ~ cos(hour, 24) + sin(hour, 24) + shared(lag(y, 1)) + shared(lag(y, 2)) + \
             shared(`a + b`)"
        );
        assert_eq!(written("y ~ x * cycle(t, 7)"), "y ~ x*cos(t, 7) + x*sin(t, 7)");
    }

    #[test]
    fn malformed_formulas_are_refused() {
        let texts = ["y", "~ x", "y ~", "y ~ x +", "y ~ x ~ z", "y ~ cycle(x)", "y ~ lag(y, 3..1)"];
        assert!(texts.iter().all(|text| Formula::parse(text).is_err()));
    }
}
