//! Decides which columns to read, from the flags, the model and the table's first rows.

use super::columns::Columns;
use super::fields::{Field, FieldKind, Selection, WordRules};
use super::timestamp::Timestamp;
use super::types::{Type, is_total};
use crate::files::data::Failure;
use crate::files::data::plan::{self, ColumnFormula, Inputs, Plan};
use crate::files::data::sink::{Sink, Vocabulary};
use crate::files::data::timeline::TimeKind;
use crate::files::{Error, Result};
use crate::model::term::{Geometry, Term, TermError, split_top_level};
use crate::model::{ColumnKind, Names, Split, quoted};

/// One column of the observations.
enum ValueSource {
    Column(usize),
    Derived(String, Term),
}

struct Selector<'a> {
    table: &'a Columns<'a>,
    sink: &'a mut Sink,
    fields: Vec<Field>,
    /// The columns of `--track`.
    track: Option<[usize; 2]>,
    /// The result of [`Timestamp::inputs`].
    time_inputs: Vec<(usize, usize)>,
}

/// Chooses the columns, and gives `sink` their types and the plan that turns rows into steps.
pub(super) fn select(table: &Columns, sink: &mut Sink) -> Result<Selection, Failure> {
    let is_own_output = table.layout.is_own_output();
    let mut selector =
        Selector { table, sink, fields: Vec::new(), track: None, time_inputs: Vec::new() };
    let flags = selector.sink.options.reading.clone();
    let own = selector.sink.model_reading.clone();
    let by = selector.role(&flags.by, &own.by)?.or(is_own_output.then_some(0));
    let time = selector.role(&flags.time, &own.time)?.or(table.written_time(selector.sink));
    let labels =
        selector.sink.options.labels.as_deref().map(|name| table.find(name)).transpose()?;
    selector.track = match &selector.sink.reading.track[..] {
        [] => None,
        // The table may hold the steps and angles in place of the positions.
        [x, _]
            if flags.track.is_empty()
                && !table.has(x)
                && plan::TRACK.iter().any(|it| table.has(it)) =>
        {
            None
        }
        // Saved steps and angles may have been edited, so they outrank the positions beside them.
        _ if flags.track.is_empty()
            && is_own_output
            && (table.has("step_2") || table.has("angle")) =>
        {
            None
        }
        [x, y] => Some([table.find(x)?, table.find(y)?]),
        _ => return Err(Error::new("a track takes two columns, as in --track X,Y").into()),
    };
    let is_free =
        |at: &usize| !([time, by, labels].contains(&Some(*at)) || (is_own_output && *at == 1));
    let mut free: Vec<_> = (0..table.names.len()).filter(is_free).collect();

    let is_by_row = selector.sink.reading.split == Some(Split::Lines) && !is_own_output;
    let values = if is_by_row { selector.row_values(&free)? } else { selector.values(&free)? };
    free.retain(|&at| {
        !values.iter().any(|it| matches!(it, &ValueSource::Column(used) if used == at))
    });
    let timestamp =
        Timestamp::new(table, table.time_columns(if is_own_output { &[] } else { &free }, time))
            .filter(|_| !is_by_row);
    let time_kind = timestamp.as_ref().map_or(TimeKind::Labels, |timestamp| timestamp.time_kind);
    selector.time_inputs = timestamp.iter().flat_map(|timestamp| timestamp.inputs(table)).collect();
    selector.sink.timeline.begin(time_kind, is_own_output);

    let is_end = |&at: &usize| {
        table.kind(at) == Type::Number && table.is_called(at, &["end", "chromend", "stop"])
    };
    let end = free.iter().copied().find(is_end).filter(|_| time_kind == TimeKind::Numbers);
    selector.plan(&values, end, is_by_row)?;
    let stored = selector.fields.len();
    if selector.sink.numeric == Some(false) {
        for value in &values {
            let &ValueSource::Column(column) = value else { continue };
            selector.fields.push(selector.word(column, Vocabulary::Symbols));
        }
    }
    selector.fields.extend(labels.map(|column| selector.word(column, Vocabulary::States)));
    let Selector { fields, .. } = selector;
    let leads_with_word =
        fields.iter().any(|it| it.column == 0 && matches!(it.kind, FieldKind::Word(..)));
    let has_totals =
        !is_own_output && !leads_with_word && table.cells(0).filter(|it| is_total(it)).count() <= 2;
    Ok(Selection {
        width: table.names.len(),
        fields,
        stored,
        timestamp,
        by,
        has_totals,
        is_own_output,
    })
}

impl Selector<'_> {
    /// The column that a flag names, else the one that the model's `[data]` names if the table has
    /// it.
    fn role(&mut self, flag: &Option<String>, own: &Option<String>) -> Result<Option<usize>> {
        if let Some(name) = flag {
            return self.table.find(name).map(Some);
        }
        let Some(name) = own.as_ref().filter(|_| !self.table.layout.is_own_output()) else {
            return Ok(None);
        };
        let column = self.table.find(name).ok();
        if column.is_none() {
            self.sink.notes.push(format!(
                "read it without the model's column {}, which it lacks",
                quoted(name)
            ));
        }
        Ok(column)
    }

    fn track_input(&self, name: &str) -> Option<usize> {
        self.track.and(plan::TRACK.iter().position(|it| *it == name)).map(|at| plan::STEP + at)
    }

    /// The column or the derived column called `name`.
    fn value(&self, name: &str) -> Result<ValueSource> {
        if self.track_input(name).is_none()
            && (self.table.has(name) || name.trim().parse::<usize>().is_ok())
        {
            return self.table.find(name).map(ValueSource::Column);
        }
        let term = Term::parse(name, &|part| self.has(part))?;
        match (term.columns().into_iter().find(|name| !self.has(name)), &term) {
            (Some(lacking), _) => Err(self
                .table
                .find(lacking)
                .err()
                .unwrap_or_else(|| TermError::NoColumn(lacking.into()).into())),
            (None, Term::Column(name))
                if self.table.has(name) && self.track_input(name).is_none() =>
            {
                self.table.find(name).map(ValueSource::Column)
            }
            _ => Ok(ValueSource::Derived(name.into(), term)),
        }
    }

    /// The columns of the observations. It also sets their names, types and transform in the sink.
    fn values(&mut self, free: &[usize]) -> Result<Vec<ValueSource>, Failure> {
        let (table, is_flagged) = (self.table, !self.sink.options.reading.columns.is_empty());
        let mut names = self.sink.wanted_columns().to_vec();
        if names.is_empty() && self.track.is_some() {
            names = plan::TRACK.map(String::from).into();
        }
        let suffixes: Vec<_> =
            names.iter_mut().map(|name| self.sink.split_suffix(name, table.has(name))).collect();
        let count = self.sink.width.unwrap_or(names.len().max(1));
        let written = (table.layout.is_own_output() && !is_flagged && self.track.is_none())
            .then(|| {
                (0..count)
                    .map(|at| table.written_column(at, count, self.sink))
                    .collect::<Option<Vec<_>>>()
            })
            .flatten();
        let is_transformed = written.as_ref().is_some_and(|all| all[0].is_transformed);
        let of_states =
            table.named_after(&self.sink.states.names).filter(|_| self.sink.rules.is_scores());
        let named = names.iter().map(|name| self.value(name)).collect::<Result<Vec<_>>>();
        let plain =
            |columns: Vec<usize>| columns.into_iter().map(ValueSource::Column).collect::<Vec<_>>();
        let mut values = match (written, named, of_states) {
            (Some(columns), ..) => {
                columns.into_iter().map(|it| ValueSource::Column(it.index)).collect()
            }
            (_, Ok(named), _) if !named.is_empty() => named,
            (_, Err(error), _) if is_flagged => return Err(error.into()),
            (.., Some(columns)) => plain(columns),
            (_, Err(error), _) if table.layout.header.is_some() => {
                return Err(table.offer_choice(error, free, self.sink));
            }
            _ => plain(table.choose(free, self.sink)?),
        };
        let column = |value: &ValueSource| {
            if let &ValueSource::Column(at) = value { Some(at) } else { None }
        };
        if let Some(chosen) = values
            .iter()
            .map(column)
            .collect::<Option<Vec<_>>>()
            .filter(|_| self.sink.rules.is_scores())
        {
            values = plain(table.order_scores(chosen, self.sink)?);
        }

        let kind = |value| match column(value).map(|at| table.kind(at)) {
            Some(Type::Text) => ColumnKind::Symbols(Names::default()),
            Some(Type::YesNo) => ColumnKind::YesNo,
            _ => ColumnKind::Number,
        };
        self.sink.expect_columns(values.iter().map(kind).collect(), suffixes)?;
        let title = |value: &ValueSource| match value {
            ValueSource::Column(at) => table.unique_name(*at),
            ValueSource::Derived(name, _) => name.clone(),
        };
        if let (Some(false), [ValueSource::Derived(name, _)]) = (self.sink.numeric, &values[..]) {
            return Err(Error::new(format!("{} gives numbers, not symbols", quoted(name))).into());
        }
        self.sink.derived = values.iter().filter(|it| column(it).is_none()).map(title).collect();
        let own = self
            .sink
            .model_reading
            .columns
            .iter()
            .map(|name| self.value(name).ok().map(|it| title(&it)));
        let is_own = !is_flagged || own.eq(values.iter().map(title).map(Some));
        if is_transformed {
            self.sink.skip_transform()
        } else {
            self.sink.choose_transform(is_own)
        }
        if self.sink.columns.is_empty() && (table.layout.header.is_some() || is_flagged) {
            self.sink.columns = if is_transformed && !names.is_empty() {
                names
            } else {
                values.iter().map(title).collect()
            };
        }
        Ok(values)
    }

    /// Under `--split lines`, the columns that hold a row's steps.
    fn row_values(&mut self, free: &[usize]) -> Result<Vec<ValueSource>, Failure> {
        let table = self.table;
        let named = self.sink.options.reading.columns.iter().map(|name| table.find(name));
        let mut columns = named.collect::<Result<Vec<_>>>()?;
        if columns.is_empty() {
            let is_step = |&at: &usize| !table.is_index(at) && table.kind(at) != Type::Date;
            columns = free.iter().copied().filter(is_step).collect();
        }
        if self.sink.options.labels.is_some() || self.sink.options.reading.time.is_some() {
            return Err(Error::new("with --split lines a row is a sequence, so no column can give a step's time or state").into());
        }
        let is_text = |&at: &usize| matches!(table.kind(at), Type::Text | Type::YesNo);
        let kind = if columns.iter().any(is_text)
            && !columns.iter().any(|&at| table.kind(at) == Type::Number)
        {
            ColumnKind::Symbols(Names::default())
        } else {
            ColumnKind::Number
        };
        self.sink.expect_columns(vec![kind], Vec::new())?;
        self.sink.choose_transform(true);
        Ok(columns.into_iter().map(ValueSource::Column).collect())
    }

    /// The field that reads a column as indices into `vocabulary`.
    fn word(&self, column: usize, vocabulary: Vocabulary) -> Field {
        let is_number = |text| self.table.layout.types.of(text) == Type::Number;
        let rules = match self.table.kind(column) {
            Type::Number if self.table.cells(column).all(is_number) => WordRules::Numbers,
            _ if self.sink.reading.split == Some(Split::Paragraphs) => WordRules::Tokens,
            _ => WordRules::Words,
        };
        Field { column, kind: FieldKind::Word(vocabulary, rules), value: None }
    }

    /// The field that reads a column as numbers, dates or yes/no, according to its type.
    fn number(&self, column: usize) -> Field {
        match self.table.kind(column) {
            Type::Date => Field { column, kind: FieldKind::Date, value: None },
            Type::YesNo => Field { column, kind: FieldKind::YesNo, value: None },
            _ => self.plain_number(column),
        }
    }

    fn plain_number(&self, column: usize) -> Field {
        let decimal = self.sink.options.decimal.or_else(|| self.table.decimal(column));
        let point_may_group = self.table.layout.separator == b';';
        Field { column, kind: FieldKind::Number { decimal, point_may_group }, value: None }
    }

    /// Adds a field unless it is there already, and returns its index among the inputs of a
    /// [`ColumnFormula`].
    fn add(&mut self, field: Field) -> usize {
        let known = self.fields.iter().position(|it| *it == field && field.value.is_none());
        let at = known.unwrap_or(self.fields.len());
        self.fields.extend(known.is_none().then_some(field));
        plan::first_field(self.sink) + at
    }

    /// Adds the fields that are stored as numbers, and gives the sink its plan for them.
    fn plan(&mut self, values: &[ValueSource], end: Option<usize>, is_by_row: bool) -> Result<()> {
        let mut plan = Plan::default();
        for (at, value) in values
            .iter()
            .enumerate()
            .filter(|_| self.sink.numeric == Some(true))
            .collect::<Vec<_>>()
        {
            let at = if is_by_row { 0 } else { at };
            plan.values.push(match (value, &self.sink.kinds[at]) {
                (ValueSource::Derived(name, term), _) => {
                    ColumnFormula::new(name, term, &mut |name| self.input(name))?
                }
                (&ValueSource::Column(column), kind) => {
                    let field = match kind {
                        ColumnKind::Symbols(_) => self.word(column, Vocabulary::Value(at)),
                        ColumnKind::YesNo => {
                            Field { kind: FieldKind::YesNo, ..self.number(column) }
                        }
                        ColumnKind::Number
                            if self.sink.fitting && !self.sink.wanted_columns().is_empty() =>
                        {
                            self.number(column)
                        }
                        ColumnKind::Number => self.plain_number(column),
                    };
                    ColumnFormula::copy(
                        &self.table.names[column],
                        self.add(Field { value: Some(at), ..field }),
                    )?
                }
            });
        }
        if is_by_row {
            self.sink.plan = Some(Plan::of_values(self.sink)?);
            return Ok(());
        }
        plan.covariates = plan::covariates(self)?;
        plan.track = self.track.map(|columns| {
            let [x, y] = columns.map(|at| &self.table.names[at]);
            (columns.map(|at| self.add(self.number(at))), Geometry::from_names(x, y))
        });
        if self.sink.options.originals {
            let track = self.track.iter().flatten().map(|&at| &self.table.names[at][..]);
            plan.add_originals(track, self.sink)?;
        }
        plan.end = end.map(|at| self.add(self.number(at)));
        let is_derived = values.iter().any(|it| matches!(it, ValueSource::Derived(..)));
        if is_derived || !plan.covariates.is_empty() || self.sink.options.keep {
            plan.line = Some(self.add(Field { column: 0, kind: FieldKind::Line, value: None }));
        }
        self.sink.plan = Some(Plan { width: self.fields.len(), ..plan });
        Ok(())
    }

    /// The column and the level in `name`, if it is an indicator such as `sex=male` on a column of
    /// text.
    fn indicator(&self, name: &str) -> Option<(usize, String)> {
        let term = name.contains('=').then(|| Term::parse(name, &|part| self.table.has(part)))?;
        let Ok(Term::Indicator { column, level }) = term else { return None };
        let at = self.table.find(&column).ok().filter(|&at| self.table.kind(at) == Type::Text)?;
        // In `lag(sex=male, 2)`, the number is not part of the level.
        let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
        let ends_in_number =
            matches!(split_top_level(name, ',')[..], [_, .., last] if is_number(last));
        (!ends_in_number || self.table.cells(at).any(|cell| cell == level)).then_some((at, level))
    }
}

impl Inputs for Selector<'_> {
    fn sink(&mut self) -> &mut Sink {
        self.sink
    }

    fn has(&self, name: &str) -> bool {
        self.table.has(name) || self.track_input(name).is_some() || self.indicator(name).is_some()
    }

    fn input(&mut self, name: &str) -> Result<usize> {
        if let Some(input) = self.track_input(name) {
            return Ok(input);
        }
        if let Some((column, level)) = self.indicator(name) {
            let mut listed = self.sink.reading.levels.iter();
            let known = listed.find(|(name, _)| self.table.find(name) == Ok(column));
            let kind = FieldKind::Is { level, known: known.map(|it| it.1.clone()) };
            return Ok(self.add(Field { column, kind, value: None }));
        }
        let column = self.table.find(name)?;
        if let Some(&(_, input)) = self.time_inputs.iter().find(|it| it.0 == column) {
            return Ok(input);
        }
        if self.table.kind(column) == Type::Text {
            let example = self.table.cells(column).next().unwrap_or_default().into();
            return Err(TermError::NotNumbers { column: name.into(), example }.into());
        }
        Ok(self.add(self.number(column)))
    }

    fn factor(&mut self, name: &str, vocabulary: Vocabulary) -> Option<usize> {
        let column = self.table.find(name).ok().filter(|&at| self.table.kind(at) == Type::Text)?;
        Some(self.add(self.word(column, vocabulary)))
    }
}
