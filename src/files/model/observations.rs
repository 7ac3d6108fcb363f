//! The data in a model file: `observations`, and their labels in `times`.

use serde_json::{Map, Value};

use super::node::Node;
use crate::files::{Error, Result, data};
use crate::math::Matrix;
use crate::model::{Codes, ColumnKind, Datum, Model, Sequence, Times, Values, counted, quoted};

const NAME: &str = "observations";
const GAP: &str = "?";

pub(super) fn read(root: Node, model: &Model) -> Result<Vec<Sequence>> {
    let Some(node) = root.get(NAME) else {
        let unexpected =
            |times: Node| Err(times.error("`times` labels `observations`, but there are none"));
        return root.get("times").map_or(Ok(Vec::new()), unexpected);
    };
    let mut sequences = match node.string() {
        Some(text) => data::read_text(text, model).map_err(|error| node.locate_within(error))?,
        None => {
            // For symbols, a list of lists is several sequences. For numbers, it is the rows of one
            // sequence.
            let depth = if model.symbols().is_some() { 1 } else { 2 };
            let inner = (0..depth).try_fold(node, |node, _| node.item(0));
            let lists: Vec<Node> = match inner.and_then(Node::count) {
                Some(_) => node.items().into_iter().flatten().collect(),
                None => vec![node],
            };
            let name =
                |at| if lists.len() > 1 { format!("{NAME} {}", at + 1) } else { NAME.into() };
            let kinds = model.column_kinds();
            let read = |(at, &list)| {
                Ok(Sequence::new(name(at), values(list, model)?).with_kinds(kinds.clone()))
            };
            lists.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?
        }
    };
    sequences.retain(|sequence| !sequence.is_empty());
    sequences.iter_mut().filter(|it| it.name.is_empty()).for_each(|it| it.name = NAME.into());
    if let Some(node) = root.get("times") {
        label(node, &mut sequences)?;
    }
    // A list holds no covariates, but the lags of its own values can be computed.
    let columns = model.observed_columns();
    let position = |name: &str| columns.iter().position(|column| column.name == name);
    for sequence in sequences.iter_mut().filter(|sequence| sequence.covariates.is_none()) {
        if model.inputs().is_ok_and(|inputs| inputs.is_empty()) {
            let mut terms = model.terms().iter();
            let added = terms.try_for_each(|term| sequence.add_term(&term.name, &position));
            added.map_err(|error| node.error(error.to_string()))?;
        }
    }
    Ok(sequences)
}

fn values(list: Node, model: &Model) -> Result<Values> {
    let items = list.items().ok_or_else(|| list.expected("text in quotes, or a list of values"))?;
    let Some(columns) = model.emissions.columns() else {
        let symbol = |item: Node| match item.name()? {
            "nan" if item.string().is_none() => Ok(None),
            name => match model.symbols().and_then(|symbols| symbols.position(name)) {
                None => data::read_value(name, model).map_err(|error| item.locate(error)),
                exact => Ok(exact),
            },
        };
        return items.map(symbol).collect::<Result<Codes>>().map(Values::Symbols);
    };
    let (mut numbers, kinds) = (Vec::new(), model.column_kinds());
    for row in items {
        if row.count().unwrap_or(1) != columns {
            return Err(row.error(format!("each step takes {}", counted(columns, "number"))));
        }
        let cells = row.items().into_iter().flatten().chain([row]).take(columns);
        for (column, cell) in cells.enumerate() {
            let number = number(cell, &kinds[column])?;
            if let Some(objection) = model.emissions.column_objection(column, number) {
                return Err(cell.error(format!("{number:?} {objection}")));
            }
            numbers.push(number);
        }
    }
    Ok(Values::Numbers(Matrix::from_flat(columns, numbers)))
}

/// One cell of a step of numbers. A symbol is held as its index.
fn number(cell: Node, kind: &ColumnKind) -> Result<f64> {
    match (kind, cell.name()?) {
        (ColumnKind::Symbols(symbols), name) => match symbols.position(name) {
            Some(index) => Ok(index as f64),
            None if name == GAP || name == "nan" => Ok(f64::NAN),
            None => {
                let error = cell.error(format!("{} is not one of the symbols", quoted(name)));
                Err(error.suggest(symbols.nearest(name)))
            }
        },
        (_, GAP) => Ok(f64::NAN),
        (_, "-inf") => Ok(f64::NEG_INFINITY),
        (ColumnKind::YesNo, "yes" | "true") => Ok(1.0),
        (ColumnKind::YesNo, "no" | "false") => Ok(0.0),
        _ => cell.number(),
    }
}

/// Gives the sequences their `times`: a label for each step of each sequence in turn, or a whole
/// number to count up from.
fn label(node: Node, sequences: &mut [Sequence]) -> Result<()> {
    let steps: usize = sequences.iter().map(Sequence::len).sum();
    let labels = match node.name().unwrap_or_default().parse::<i64>() {
        Ok(first) => (i128::from(first)..).take(steps).map(|time| time.to_string()).collect(),
        Err(_) => node
            .names()
            .map_err(|error: Error| error.mend("give a list of labels, or the first year"))?,
    };
    if labels.len() != steps {
        let (labels, steps) = (counted(labels.len(), "label"), counted(steps, "observation"));
        return Err(node.error(format!("`times` has {labels} for {steps}")));
    }
    let mut labels = labels.iter();
    for sequence in sequences {
        sequence.times =
            Some(data::with_parsed_times(labels.by_ref().take(sequence.len()).collect()));
    }
    Ok(())
}

/// The keys `observations` and `times` for `sequences`. A key with nothing to hold is left out.
pub(super) fn keys(model: &Model, sequences: &[Sequence]) -> Map<String, Value> {
    let sequences: Vec<&Sequence> = sequences.iter().filter(|it| !it.is_empty()).collect();
    let value = match sequences[..] {
        [] => return Map::new(),
        [only] => words(model, &only.values).unwrap_or_else(|| list(model, &only.values, false)),
        _ => sequences.iter().map(|it| list(model, &it.values, true)).collect(),
    };
    let mut keys = Map::from_iter([(NAME.into(), value)]);
    let times: Option<Vec<&Times>> = sequences.iter().map(|it| it.times.as_ref()).collect();
    let labels: Vec<&str> = times.into_iter().flatten().flat_map(Times::iter).collect();
    if let Some(first) = labels.first() {
        let counts_up = |&first: &i64| {
            labels.iter().zip(i128::from(first)..).all(|(label, time)| *label == time.to_string())
        };
        let first = first.parse().ok().filter(counts_up);
        keys.insert("times".into(), first.map_or_else(|| labels.into(), Value::from));
    }
    keys
}

/// The symbols as one string with spaces between them, if every symbol is alphanumeric and so is
/// sure to read back.
fn words(model: &Model, values: &Values) -> Option<Value> {
    let (Values::Symbols(codes), Some(symbols)) = (values, model.symbols()) else { return None };
    let plain = symbols.iter().all(|symbol| symbol.chars().all(char::is_alphanumeric));
    let words = codes.iter().map(|code| code.map_or(GAP, |code| &symbols[code]));
    plain.then(|| words.collect::<Vec<_>>().join(" ").into())
}

fn list(model: &Model, values: &Values, one_of_several: bool) -> Value {
    let kinds = model.column_kinds();
    let cell = |step: usize, column: usize| {
        let (kind, number) = (&kinds[column], values.number(step, column));
        match kind.read(number) {
            // Null is written as `nan`, which no symbol can be taken for.
            Datum::Missing if kind.symbols().is_some_and(|it| it.position(GAP).is_some()) => {
                Value::Null
            }
            Datum::Missing => GAP.into(),
            Datum::Symbol(symbol) => symbol.into(),
            _ if number == f64::NEG_INFINITY => "-inf".into(),
            _ => number.into(),
        }
    };
    let is_flat = values.rows().is_none() || (values.width() == 1 && !one_of_several);
    let row = |step| (0..values.width()).map(|column| cell(step, column)).collect();
    (0..values.len()).map(|step| if is_flat { cell(step, 0) } else { row(step) }).collect()
}
