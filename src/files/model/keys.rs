//! The keys that each section of a model file may hold.

use super::node::Node;
use crate::files::Result;
use crate::model::{Domain, DurationKind, Kind, nearest, quoted};

const TOP: &[&str] = &[
    "name",
    "description",
    "states",
    "start",
    "transitions",
    "rates",
    "exact",
    "end",
    "normalized",
    "frozen",
    "observations",
    "times",
    "emissions",
    "durations",
    "data",
    "effects",
    "centres",
];

/// The names that textbooks and other programs use for each key.
const SYNONYMS: [(&str, &str); 6] = [
    ("start", "pi π initial init startprob start_probability"),
    ("transitions", "a transmat transition_matrix transition_probability"),
    ("probabilities", "b emissionprob emission_probability matrix"),
    ("observations", "o obs sequence"),
    ("means", "mu"),
    ("rates", "lambda lambdas"),
];

/// A section of the file. Which keys it takes may depend on its `kind`.
#[derive(Clone, Copy)]
pub(super) enum FileSection {
    Top,
    Emissions(Kind),
    Durations(DurationKind),
    Data,
}

impl FileSection {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Top => TOP,
            Self::Emissions(kind) => super::emissions::keys(kind),
            Self::Durations(kind) => match kind {
                DurationKind::Table => &["kind", "probabilities", "max"],
                DurationKind::Poisson => &["kind", "rates", "max"],
                DurationKind::NegativeBinomial => &["kind", "successes", "probabilities", "max"],
            },
            Self::Data => &[
                "columns",
                "by",
                "time",
                "split",
                "transform",
                "every",
                "track",
                "missing",
                "missing_covariates",
                "levels",
            ],
        }
    }

    /// Where this section is in a file, in the words of an error message.
    fn location(self) -> String {
        match self {
            Self::Top => "at the top of the file, above the first [section]".into(),
            Self::Emissions(kind) if kind.domain() == Domain::Symbols => {
                "under [emissions], in a model of symbols".into()
            }
            Self::Emissions(kind) => format!("under [emissions], with kind = \"{kind}\""),
            Self::Durations(kind) => format!("under [durations], with kind = \"{kind}\""),
            Self::Data => "under [data]".into(),
        }
    }

    /// Refuses a key that this section does not take, and suggests the likely correction.
    pub fn check(self, node: Node) -> Result<()> {
        let mut fields = node.fields().ok_or_else(|| node.expected("a [section] of keys"))?;
        let Some(unexpected) = fields.find(|field| !self.keys().contains(&field.key)) else {
            return Ok(());
        };
        let mut sections = vec![Self::Top, Self::Data];
        sections.extend(Kind::ALL.iter().copied().map(Self::Emissions));
        sections.extend(DurationKind::ALL.iter().copied().map(Self::Durations));
        // `rates` and `probabilities` are keys of several sections, so the likeliest goes first.
        if let Self::Durations(_) = self {
            sections.reverse();
        }
        let (key, typed) =
            (quoted(unexpected.key), unexpected.key.trim_end_matches('_').to_lowercase());
        let synonym = SYNONYMS.iter().find(|(_, others)| others.split(' ').any(|it| it == typed));
        let location = |key| sections.iter().find(|section| section.keys().contains(&key));
        if let Some(section) = location(unexpected.key) {
            let error = unexpected.error(format!("the key {key} does not belong here"));
            return Err(error.mend(format!("it goes {}", section.location())));
        }
        let error = unexpected.error(format!("unknown key {key}"));
        Err(match synonym.and_then(|&(ours, _)| Some((ours, location(ours)?))) {
            Some((ours, _)) if self.keys().contains(&ours) => error.suggest(Some(ours)),
            Some((ours, section)) => {
                error.mend(format!("did you mean \"{ours}\", {}?", section.location()))
            }
            None => (error.mend(format!("the keys here are {}", self.keys().join(", "))))
                .suggest(nearest(unexpected.key, self.keys().iter().copied())),
        })
    }
}
