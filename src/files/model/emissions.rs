//! The `[emissions]` section: the keys of each `kind`, and its outline, in which every table has
//! its shape but no numbers yet.

use super::independent;
use super::keys::FileSection;
use super::node::Node;
use super::read::{names, size};
use crate::files::Result;
use crate::math::Matrix;
use crate::model::{
    Axis, Categorical, Covariance, Emissions, Gaussian, Kind, Mixture, Poisson, Scores, limits,
    quoted,
};

pub(super) fn keys(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Categorical => {
            &["kind", "symbols", "probabilities", "unlisted", "unknown", "effects"]
        }
        Kind::Gaussian => &["kind", "means", "variances", "covariances", "tied", "effects"],
        Kind::Poisson => &["kind", "rates", "effects"],
        Kind::Mixture => &["kind", "weights", "means", "variances", "covariances", "tied"],
        Kind::Independent => &["kind", "columns"],
        Kind::Scores => &["kind", "priors"],
    }
}

pub(super) fn outline(section: Node, states: usize) -> Result<Emissions> {
    let kind = section.get("kind").map(|node| node.choice(Kind::ALL, Kind::NAMES));
    let kind = kind.transpose()?.unwrap_or(Kind::Categorical);
    FileSection::Emissions(kind).check(section)?;
    let blank = |width| Matrix::try_filled(states, width, 0.0);
    let columns = |key, depth| size(section, key, depth, "column", limits::COLUMNS);
    let normals = |components: usize, columns: usize| -> Result<Gaussian> {
        let (covariance, depth) = match (section.get("variances"), section.get("covariances")) {
            (Some(_), Some(both)) => {
                return Err(both.error("give variances or covariances, not both"));
            }
            (None, Some(_)) => (Covariance::Full, columns),
            _ => (Covariance::Diagonal, 1),
        };
        let tied = section.get("tied").map_or(Ok(false), Node::boolean)?;
        let (spreads, means) = (blank(components * columns * depth)?, blank(components * columns)?);
        Ok(Gaussian { columns, means, spreads, covariance, tied })
    };
    Ok(match kind {
        Kind::Categorical => {
            let symbols =
                section.require("symbols", "a line like symbols = [\"walk\", \"shop\"]")?;
            let symbols = names(symbols, Axis::Symbol)?;
            let unknown = section.get("unknown").map(|node| {
                let name = node.name()?;
                symbols.position(name).ok_or_else(|| {
                    let error = node.error(format!("{} is not one of the symbols", quoted(name)));
                    error.mend("add it to `symbols`").suggest(symbols.nearest(name))
                })
            });
            let (unknown, probabilities) =
                (unknown.transpose()?, Matrix::try_blank(states, symbols.len())?);
            Emissions::Categorical(Categorical { symbols, probabilities, unknown })
        }
        Kind::Gaussian => Emissions::Gaussian(normals(1, columns("means", 1)?)?),
        Kind::Poisson => Emissions::Poisson(Poisson { rates: blank(columns("rates", 1)?)? }),
        Kind::Mixture => {
            let count = size(section, "weights", 1, "component", limits::COMPONENTS)?;
            let components = normals(count, columns("means", 2)?)?;
            Emissions::Mixture(Mixture { weights: blank(count)?, components })
        }
        Kind::Independent => Emissions::Independent(independent::outline(section, states)?),
        Kind::Scores => {
            let priors = section.get("priors").map(|_| vec![0.0; states]);
            Emissions::Scores(Scores { states, priors })
        }
    })
}
