//! The state that all readers share: what the values should be, and the values read so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::alphabet::{Alphabet, Unlisted};
use super::draft::Draft;
use super::kept::KeptCells;
use super::plan::Plan;
use super::rules::Rules;
use super::timeline::Timeline;
use super::{Options, Target, Unknown};
use crate::files::{Error, Result};
use crate::math::OutOfMemory;
use crate::model::distribution::Support;
use crate::model::term::split_top_level;
use crate::model::{
    Axis, ColumnKind, ColumnModel, DistributionChoice, Domain, Kind, Model, Names, Reading,
    Section, Split, Transform, counted, limits, printable, quoted,
};

/// Which alphabet the words of a column belong to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Vocabulary {
    Symbols,
    States,
    /// One of several columns of observations.
    Value(usize),
    /// A term of a fit that is a column of text.
    Covariate(usize),
}

/// A term that is evaluated at every step.
#[derive(Clone)]
pub(super) struct NeededTerm {
    pub name: String,
    /// Whether a missing value is an error, as in a term that drives the transitions.
    pub is_required: bool,
}

pub(super) struct Sink {
    pub options: Options,
    /// The model's `[data]` table.
    pub model_reading: Reading,
    /// The flags, with the model's `[data]` table for those that are not given.
    pub reading: Reading,
    /// Whether the symbols and states are to be found in the data.
    pub fitting: bool,
    /// Whether each column's type is inferred from the data.
    pub infers_kinds: bool,
    /// Whether steps are rows of numbers, once the model, a flag or the first source has decided
    /// it.
    pub numeric: Option<bool>,
    /// How many numbers a step has, once the model or the first source has decided it.
    pub width: Option<usize>,
    /// What each of those numbers stands for.
    pub kinds: Vec<ColumnKind>,
    /// The types that sequences get as they are read. A fit's are known only at the end.
    pub model_kinds: Arc<[ColumnKind]>,
    /// The names of the columns that were read, if they have any.
    pub columns: Vec<String>,
    /// The model's names for those columns, if it has a distribution for each.
    pub model_column_names: Vec<String>,
    /// The names of the derived columns among them.
    pub derived: Vec<String>,
    /// The distribution that a fit's flags give each column.
    pub suffixes: Vec<Option<String>>,
    pub terms: Vec<NeededTerm>,
    pub is_continuous: bool,
    pub symbols: Alphabet,
    pub states: Alphabet,
    pub vocabularies: BTreeMap<Vocabulary, Alphabet>,
    pub rules: Rules,
    /// The transform that the values have had, here or before they were written.
    pub units: Transform,
    /// A column that seems to divide the rows into sequences.
    pub grouping: Option<String>,
    // The remaining fields belong to the source being read.
    pub drafts: Vec<Draft>,
    pub plan: Option<Plan>,
    pub timeline: Timeline,
    pub kept: KeptCells,
    pub notes: Vec<String>,
}

impl Sink {
    pub fn new(target: Target, options: &Options) -> Self {
        let (domain, model_reading) = match target {
            Target::Fit(kind) => {
                (kind.map(Kind::domain).filter(|&it| it != Domain::Mixed), Reading::default())
            }
            Target::Model(model) => (Some(model.emissions.kind().domain()), model.reading.clone()),
        };
        let reading = options.reading.clone().or(&model_reading);
        let open = |axis| Alphabet::new(axis, Names::default(), Unlisted::Added, &reading.missing);
        let is_numeric = options
            .distribution
            .as_deref()
            .and_then(named_column)
            .is_some_and(|it| it.distribution.support() != Support::Symbols);
        let term = |name: &String| NeededTerm {
            name: name.clone(),
            is_required: options.move_terms.contains(name),
        };
        let mut sink = Self {
            options: options.clone(),
            fitting: matches!(target, Target::Fit(_)),
            infers_kinds: domain.is_none(),
            derived: Vec::new(),
            model_column_names: Vec::new(),
            numeric: domain.map(|it| it != Domain::Symbols).or(is_numeric.then_some(true)),
            width: None,
            kinds: Vec::new(),
            model_kinds: Arc::default(),
            columns: Vec::new(),
            suffixes: Vec::new(),
            terms: options.terms.iter().map(term).collect(),
            is_continuous: options.continuous,
            symbols: open(Axis::Symbol),
            states: open(Axis::State),
            vocabularies: BTreeMap::new(),
            rules: Rules::new(domain.unwrap_or(Domain::Mixed), &reading.missing),
            units: Transform::None,
            grouping: None,
            drafts: Vec::new(),
            plan: None,
            timeline: Timeline::default(),
            kept: KeptCells::default(),
            notes: Vec::new(),
            model_reading,
            reading,
        };
        if let Target::Model(model) = target {
            sink.expect_model(model);
        }
        sink.rules.has_window = options.has_time_range();
        sink
    }

    fn expect_model(&mut self, model: &Model) {
        let (lenient, markers) =
            (self.options.unknown == Some(Unknown::Missing), &self.reading.missing);
        let unlisted = |lenient| if lenient { Unlisted::Gap } else { Unlisted::Error };
        // A test corpus may have a rare tag that the training corpus lacked.
        let is_corpus = self.options.tagged || self.reading.split == Some(Split::Paragraphs);
        self.states = Alphabet::new(
            Axis::State,
            model.states.clone(),
            unlisted(lenient || is_corpus),
            markers,
        );
        if let Some(symbols) = model.symbols() {
            let unknown = model.emissions.unknown_symbol();
            let others = unknown.filter(|_| !lenient).map_or(unlisted(lenient), Unlisted::Becomes);
            self.symbols = Alphabet::new(Axis::Symbol, symbols.clone(), others, markers);
            self.symbols.unknown = unknown;
        }
        self.model_kinds = model.column_kinds();
        self.width = model.emissions.columns();
        self.kinds = self.model_kinds[..self.width.unwrap_or(0)].to_vec();
        self.is_continuous = model.transitions.rates().is_some();
        if let columns @ [_, ..] = model.emissions.column_models() {
            for (at, kind) in self.kinds.iter().enumerate() {
                if let ColumnKind::Symbols(names) = kind {
                    let alphabet =
                        Alphabet::new(Axis::Symbol, names.clone(), unlisted(lenient), markers);
                    self.vocabularies.insert(Vocabulary::Value(at), alphabet);
                }
            }
            self.rules.columns = columns.iter().cloned().map(Some).collect();
            let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
            // Flags that list the model's own columns in another order must not swap them.
            if names.iter().all(|name| self.options.reading.columns.contains(name))
                && names.len() == self.options.reading.columns.len()
            {
                self.options.reading.columns.clone_from(&names);
            }
            if self.model_reading.columns.is_empty() {
                self.model_reading.columns.clone_from(&names);
            }
            self.model_column_names = names;
        }
        for (at, term) in model.terms().iter().enumerate() {
            let mut effects = model.effects.list.iter();
            let drives_chain =
                effects.any(|it| it.term == at && it.base.section() == Section::Chain);
            self.add_term(&term.name, drives_chain);
        }
    }

    fn add_term(&mut self, name: &str, is_required: bool) {
        match self.terms.iter_mut().find(|term| term.name == name) {
            Some(term) => term.is_required |= is_required,
            None => self.terms.push(NeededTerm { name: name.into(), is_required }),
        }
    }

    /// The names of the value columns: from the flags, else the model, else a fit's first file.
    pub fn wanted_columns(&self) -> &[String] {
        let first_file = if self.fitting { &self.columns[..] } else { &[] };
        let lists = [&self.options.reading.columns, &self.model_reading.columns, first_file];
        lists.into_iter().find(|names| !names.is_empty()).unwrap_or_default()
    }

    /// For a fit, removes and returns the distribution in a `name` such as `step:gamma`, unless the
    /// whole name `is_column`.
    pub fn split_suffix(&self, name: &mut String, is_column: bool) -> Option<String> {
        let parts = split_top_level(name, ':');
        let suffix =
            parts.last().filter(|_| self.fitting && !is_column && parts.len() > 1)?.to_string();
        name.truncate(name.len() - suffix.len() - 1);
        Some(suffix.trim().into())
    }

    /// Whether some of the observations' columns are not plain numbers.
    pub fn is_mixed(&self) -> bool {
        self.kinds.iter().any(|kind| *kind != ColumnKind::Number)
    }

    /// Records the types of the source's columns, and checks them against the model or the first
    /// source.
    pub fn expect_columns(
        &mut self,
        found: Vec<ColumnKind>,
        mut suffixes: Vec<Option<String>>,
    ) -> Result<()> {
        let count = found.len();
        if self.fitting && self.kinds.is_empty() {
            suffixes.resize(count, None);
            for (kind, suffix) in found.into_iter().zip(suffixes) {
                let suffix = suffix.or_else(|| self.options.distribution.clone());
                let named = suffix.as_deref().and_then(named_column);
                let is_lone_word = count == 1 && kind != ColumnKind::Number;
                self.kinds.push(match named.as_ref().map(|it| it.distribution.support()) {
                    Some(Support::Symbols) => ColumnKind::Symbols(Names::default()),
                    Some(Support::YesNo) => ColumnKind::YesNo,
                    None if self.infers_kinds && is_lone_word => {
                        ColumnKind::Symbols(Names::default())
                    }
                    None if self.infers_kinds => kind,
                    _ => ColumnKind::Number,
                });
                self.suffixes.push(suffix);
                self.rules.columns.push(named);
            }
            let trials: Vec<_> = self.rules.trials().map(|(_, name)| name.to_owned()).collect();
            trials.iter().for_each(|name| self.add_term(name, false));
        }
        if *self.numeric.get_or_insert(!matches!(self.kinds[..], [ColumnKind::Symbols(_)])) {
            self.expect_width(count)?;
        } else if count > 1 {
            return Err(Error::new(format!("symbols come from one column, not {count}")));
        }
        Ok(())
    }

    /// Records that the source has `width` columns of numbers, and checks that against the model or
    /// the first source.
    pub fn expect_width(&mut self, width: usize) -> Result<()> {
        let wanted = *self.width.get_or_insert(width);
        let (found, limit) = (counted(width, "column"), limits::COLUMNS);
        let whose = if self.fitting { "the first file has" } else { "the model has" };
        if width > limit {
            return Err(Error::new(format!("{found} are past the limit of {limit}")));
        } else if width != wanted {
            return Err(Error::new(format!("this gives {found}, and {whose} {wanted}")));
        }
        self.kinds.resize(width, ColumnKind::Number);
        Ok(())
    }

    /// How many numbers a draft holds for each row.
    pub fn stored_width(&self) -> usize {
        let values = if self.numeric == Some(true) { self.width.unwrap_or(1) } else { 0 };
        self.plan.as_ref().map_or(values, |plan| plan.width)
    }

    /// The name of the flag or the feature that needs numeric times, if there is one.
    pub fn needs_times(&self) -> Option<&'static str> {
        let needs = [
            (self.is_continuous, "continuous time"),
            (self.options.since.is_some(), "--since"),
            (self.options.until.is_some(), "--until"),
            (self.options.reading.every.is_some(), "--every"),
        ];
        needs.into_iter().find_map(|(is_needed, need)| is_needed.then_some(need))
    }

    pub fn alphabet(&self, vocabulary: Vocabulary) -> Option<&Alphabet> {
        match vocabulary {
            Vocabulary::Symbols => Some(&self.symbols),
            Vocabulary::States => Some(&self.states),
            _ => self.vocabularies.get(&vocabulary),
        }
    }

    pub fn alphabet_mut(&mut self, vocabulary: Vocabulary) -> &mut Alphabet {
        let new = || {
            Alphabet::new(Axis::Symbol, Names::default(), Unlisted::Added, &self.reading.missing)
        };
        match vocabulary {
            Vocabulary::Symbols => &mut self.symbols,
            Vocabulary::States => &mut self.states,
            _ => self.vocabularies.entry(vocabulary).or_insert_with(new),
        }
    }

    /// Whether `text` is a name in one of the alphabets that the source's cells may belong to.
    pub fn declares(&self, text: &str) -> bool {
        let states = self.options.labels.as_ref().map(|_| &self.states);
        let mut alphabets =
            [&self.symbols].into_iter().chain(states).chain(self.vocabularies.values());
        alphabets.any(|alphabet| alphabet.find(text).is_some())
    }

    /// Chooses the transform for a source. The model's transform applies only to the columns that
    /// the model names, since other data may be in the model's units already.
    pub fn choose_transform(&mut self, own_columns: bool) {
        let Reading { columns, transform, .. } = &self.model_reading;
        let applies = own_columns || columns.is_empty();
        let (flag, own) = (self.options.reading.transform, transform.unwrap_or(Transform::None));
        self.rules.transform = flag.unwrap_or(if applies { own } else { Transform::None });
        self.units = self.rules.transform;
        if flag.is_none() && self.rules.transform != own {
            self.notes.push(format!(
                "did not transform these numbers, since the model's transform applies to the \
                 column {}; --transform {own} applies it here too",
                quoted(&columns[0])
            ));
        }
    }

    /// Marks the source as already in the model's units, so that only a flag transforms it.
    pub fn skip_transform(&mut self) {
        self.rules.transform = self.options.reading.transform.unwrap_or(Transform::None);
        self.units = self.reading.transform.unwrap_or(Transform::None);
    }

    /// Starts a sequence, and returns its index.
    pub fn begin(&mut self, name: String) -> Result<usize, OutOfMemory> {
        self.drafts.try_reserve(1)?;
        self.drafts.push(Draft { name, ..Draft::default() });
        Ok(self.drafts.len() - 1)
    }

    /// Reserves memory for the whole source, by extrapolating from the first `done` of its `size`
    /// bytes.
    pub fn reserve(&mut self, done: u64, size: u64) {
        if let [Draft { numbers, .. }] = &mut self.drafts[..] {
            numbers.expect((1.25 * numbers.len() as f64 * size as f64 / done as f64) as usize);
        }
    }

    /// Takes the notes so far, each prefixed with the `name` of the source.
    pub fn take_notes(&mut self, name: &str) -> Vec<String> {
        let alphabets =
            [&mut self.symbols, &mut self.states].into_iter().chain(self.vocabularies.values_mut());
        let notes = self.notes.drain(..).chain(alphabets.filter_map(Alphabet::take_note));
        notes.map(|note| format!("{}: {note}", printable(name))).collect()
    }
}

/// The column that a fit's `suffix` asks for. The fit itself refuses a suffix that is not valid.
fn named_column(suffix: &str) -> Option<ColumnModel> {
    let choice = DistributionChoice::parse(suffix).ok()?;
    // A fit gives the column a mass at 0 if the data has zeros.
    Some(
        DistributionChoice { zero: choice.distribution.support().takes_zero(), ..choice }
            .column(""),
    )
}
