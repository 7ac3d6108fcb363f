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

/// What textbooks and other programs call our keys.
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
pub(super) enum Section {
    Top,
    Emissions(Kind),
    Durations(DurationKind),
    Data,
}

impl Section {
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
            ],
        }
    }

    fn home(self) -> String {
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

    /// Refuses a key that this section does not take, and says what was probably meant.
    pub fn check(self, node: Node) -> Result<()> {
        let mut fields = node.fields().ok_or_else(|| node.expected("a [section] of keys"))?;
        let Some(stray) = fields.find(|field| !self.keys().contains(&field.key)) else {
            return Ok(());
        };
        let mut sections = vec![Self::Top, Self::Data];
        sections.extend(Kind::ALL.iter().copied().map(Self::Emissions));
        sections.extend(DurationKind::ALL.iter().copied().map(Self::Durations));
        if let Self::Durations(_) = self {
            sections.reverse();
        }
        let (key, typed) = (quoted(stray.key), stray.key.trim_end_matches('_').to_lowercase());
        let synonym = SYNONYMS.iter().find(|(_, others)| others.split(' ').any(|it| it == typed));
        let home = |key| sections.iter().find(|section| section.keys().contains(&key));
        if let Some(section) = home(stray.key) {
            let error = stray.error(format!("the key {key} does not belong here"));
            return Err(error.mend(format!("it goes {}", section.home())));
        }
        let error = stray.error(format!("unknown key {key}"));
        Err(match synonym.and_then(|&(ours, _)| Some((ours, home(ours)?))) {
            Some((ours, _)) if self.keys().contains(&ours) => error.suggest(Some(ours)),
            Some((ours, section)) => {
                error.mend(format!("did you mean \"{ours}\", {}?", section.home()))
            }
            None => (error.mend(format!("the keys here are {}", self.keys().join(", "))))
                .suggest(nearest(stray.key, self.keys().iter().copied())),
        })
    }
}
