//! Where every reader puts its values, and the rules that those values must meet.

use std::mem::take;

use super::alphabet::{Alphabet, Stranger};
use super::{Options, Target, Unknown};
use crate::files::{Error, Result, ensure_room};
use crate::math::{Matrix, OutOfMemory, Store};
use crate::model::{
    Axis, Codes, Emissions, Kind, Names, Poisson, Reading, Sequence, Times, Transform, Values,
    counted, limits, quoted,
};

/// What a step holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Symbols,
    Numbers(usize),
}

/// A sequence that is being read.
#[derive(Default)]
pub(super) struct Draft {
    pub name: String,
    pub codes: Codes,
    pub numbers: Store,
    pub labels: Option<Codes>,
    pub times: Option<Times>,
}

/// Adds a step to `codes`, or fails for want of memory.
#[inline]
pub(super) fn push_code(codes: &mut Codes, code: Option<usize>) -> Result<(), OutOfMemory> {
    if let (Codes::Bytes(bytes), Some(255..)) = (&*codes, code) {
        ensure_room(bytes.len() * size_of::<u32>())?;
    }
    codes.try_reserve(1)?;
    codes.push(code);
    Ok(())
}

impl Draft {
    #[inline]
    pub fn push_number(&mut self, number: f64) -> Result<(), OutOfMemory> {
        self.numbers.try_extend(&[number])
    }

    /// The symbols or numbers that it holds.
    pub fn count(&self) -> usize {
        self.codes.len() + self.numbers.len()
    }

    /// Hands over the whole steps read so far.
    pub fn take(&mut self, shape: Shape) -> Sequence {
        let values = match shape {
            Shape::Symbols => Values::Symbols(take(&mut self.codes)),
            Shape::Numbers(width) => {
                let end = self.numbers.len() / width * width;
                let rest = self.numbers[end..].to_vec();
                let mut whole = std::mem::replace(&mut self.numbers, rest.into());
                whole.truncate(end);
                whole.shrink_to_fit();
                Values::Numbers(Matrix::from_store(width, whole))
            }
        };
        let (labels, times) = (self.labels.take(), self.times.take());
        Sequence { labels, times, ..Sequence::new(self.name.clone(), values) }
    }
}

/// Which numbers are observations.
pub(super) struct Measure {
    /// The family that judges, if it has rules beyond the limit on size.
    family: Option<Emissions>,
    /// What is done to the numbers of the source being read, before they are judged.
    pub transform: Transform,
}

impl Measure {
    pub fn kind(&self) -> Option<Kind> {
        self.family.as_ref().map(Emissions::kind)
    }

    /// Why the model cannot take `value`, if it cannot.
    #[inline]
    pub fn objection(&self, value: f64) -> Option<&'static str> {
        match &self.family {
            Some(family) => family.objection(value),
            None => (value.abs() > limits::MAGNITUDE).then_some("is past the limit of 1e140"),
        }
    }

    /// Why `value` cannot stand in the source, if it cannot.
    #[inline]
    pub fn raw_objection(&self, value: f64) -> Option<&'static str> {
        match self.transform {
            Transform::None => self.objection(value),
            _ if value.is_infinite() => Some("is not finite"),
            Transform::Diff => None,
            _ => (value <= 0.0).then_some("has no logarithm, which the transform needs"),
        }
    }

    /// Passes `value`, which was written as `text`, or refuses it.
    #[inline]
    pub fn check(&self, value: f64, text: &str) -> Result<f64> {
        let refuse = |reason| Err(Error::new(format!("{} {reason}", quoted(text))));
        self.raw_objection(value).map_or(Ok(value), refuse)
    }

    /// Whether nothing is wrong with some steps. It has no early exit, so that it vectorises.
    pub fn accepts(&self, numbers: &[f64], width: usize) -> bool {
        numbers.iter().fold(true, |all, &value| all & self.raw_objection(value).is_none())
            && (self.family.is_none()
                || numbers.chunks_exact(width).all(|it| self.check_step(it).is_ok()))
    }

    /// Refuses a step that has scores for only some states, which would favour the others.
    #[inline]
    pub fn check_step(&self, row: &[f64]) -> Result<()> {
        let differs = |score: &f64| score.is_nan() != row[0].is_nan();
        if matches!(self.family, Some(Emissions::Scores(_))) && row.iter().any(differs) {
            return Err(Error::new("this step has scores for only some of the states")
                .mend("give all of them or none; -inf rules a state out"));
        }
        Ok(())
    }

    /// Checks the whole steps in a draft's numbers after `from`, and drops them if one is refused.
    #[inline]
    pub fn check_steps(&self, draft: &mut Draft, from: usize, width: usize) -> Result<()> {
        let checked =
            draft.numbers[from..].chunks_exact(width).try_for_each(|it| self.check_step(it));
        checked.inspect_err(|_| draft.numbers.truncate(from))
    }
}

pub(super) struct Sink {
    pub options: Options,
    /// The model's `[data]` table.
    pub remembered: Reading,
    /// Whether the symbols and states are to be found in the data.
    pub fitting: bool,
    /// Whether steps are numbers, once the model, a flag or the first source has said.
    pub numeric: Option<bool>,
    /// The numbers in a step, once the model or the first source has said.
    pub width: Option<usize>,
    /// The names of the columns that were read, if they have any.
    pub columns: Vec<String>,
    pub symbols: Alphabet,
    pub states: Alphabet,
    pub measure: Measure,
    /// The sequences of the source being read.
    pub drafts: Vec<Draft>,
    pub notes: Vec<String>,
}

impl Sink {
    pub fn new(target: Target, options: &Options) -> Self {
        let lenient = options.unknown == Some(Unknown::Missing);
        let hazard = |lenient| if lenient { Stranger::Missing } else { Stranger::Refused };
        let mut symbols = Alphabet::new(Axis::Symbol, Names::default(), Stranger::Joins);
        let mut states = Alphabet::new(Axis::State, Names::default(), Stranger::Joins);
        let (kind, family, width, remembered) = match target {
            Target::Fit(kind) => {
                let counts = || Emissions::Poisson(Poisson { rates: Matrix::default() });
                (kind, (kind == Some(Kind::Poisson)).then(counts), None, Reading::default())
            }
            Target::Model(model) => {
                // A test corpus may well have a rare tag that the training corpus had not.
                let unseen_label = hazard(lenient || options.tagged);
                states = Alphabet::new(Axis::State, model.states.clone(), unseen_label);
                if let Emissions::Categorical(family) = &model.emissions {
                    let unknown = family.unknown.filter(|_| !lenient);
                    let stranger = unknown.map_or(hazard(lenient), Stranger::Becomes);
                    symbols = Alphabet::new(Axis::Symbol, family.symbols.clone(), stranger);
                    symbols.unknown = family.unknown;
                }
                let width = model.emissions.columns();
                let is_choosy = !matches!(model.emissions.kind(), Kind::Gaussian | Kind::Mixture);
                let family = width.filter(|_| is_choosy).map(|_| model.emissions.clone());
                (Some(model.emissions.kind()), family, width, model.reading.clone())
            }
        };
        Self {
            options: options.clone(),
            remembered,
            fitting: matches!(target, Target::Fit(_)),
            numeric: kind.map(|kind| kind != Kind::Categorical),
            width,
            columns: Vec::new(),
            symbols,
            states,
            measure: Measure { family, transform: Transform::None },
            drafts: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn shape(&self) -> Shape {
        match self.numeric {
            Some(true) => Shape::Numbers(self.width.unwrap_or(1)),
            _ => Shape::Symbols,
        }
    }

    /// Says that the source holds `width` columns of numbers, which must suit what went before.
    pub fn expect_width(&mut self, width: usize) -> Result<()> {
        let wanted = *self.width.get_or_insert(width);
        let (found, limit) = (counted(width, "column"), limits::COLUMNS);
        let whose = if self.fitting { "the first file has" } else { "the model has" };
        match width {
            _ if width > limit => Err(Error::new(format!("{found} are past the limit of {limit}"))),
            _ if width != wanted => {
                Err(Error::new(format!("this gives {found}, and {whose} {wanted}")))
            }
            _ => Ok(()),
        }
    }

    /// Decides what is done to the numbers of a source. The model's transform goes with the columns
    /// that it names, since other data may be in the model's units already.
    pub fn choose_transform(&mut self, own_columns: bool) {
        let Reading { columns, transform, .. } = &self.remembered;
        let applies = own_columns || columns.is_empty();
        let (flag, own) = (self.options.reading.transform, transform.unwrap_or(Transform::None));
        self.measure.transform = flag.unwrap_or(if applies { own } else { Transform::None });
        if flag.is_none() && self.measure.transform != own {
            self.notes.push(format!(
                "took these numbers as they stand, since the model's transform goes with the \
                 column {}; --transform {own} applies it here too",
                quoted(&columns[0])
            ));
        }
    }

    /// Starts a sequence, and gives its index.
    pub fn begin(&mut self, name: String) -> Result<usize, OutOfMemory> {
        self.drafts.try_reserve(1)?;
        self.drafts.push(Draft { name, ..Draft::default() });
        Ok(self.drafts.len() - 1)
    }

    /// Says that `done` of the source's `size` bytes have been read, and that the rest may be alike.
    pub fn expect(&mut self, done: u64, size: u64) {
        if let [Draft { numbers, .. }] = &mut self.drafts[..] {
            numbers.expect((1.25 * numbers.len() as f64 * size as f64 / done as f64) as usize);
        }
    }

    /// Hands over what there is to say about the source called `name`.
    pub fn take_notes(&mut self, name: &str) -> Vec<String> {
        let strangers = [self.symbols.take_note(), self.states.take_note()];
        let notes = self.notes.drain(..).chain(strangers.into_iter().flatten());
        notes.map(|note| format!("{}: {note}", crate::model::printable(name))).collect()
    }
}
