//! What a model's numbers are called, in files, headings and messages.

use crate::model::distribution::ZERO;
use crate::model::{Dimension, Entry, Model, Parameter, Part, Sharing, Table, printable, quoted};

impl Model {
    /// The name of a column of the data: the model's own, or `x1`, `x2` and so on.
    pub fn data_column(&self, column: usize) -> String {
        let remembered = || self.reading.columns.get(column).map(String::as_str);
        let name = self.emissions.column_name(column).or_else(remembered);
        name.map_or_else(|| format!("x{}", column + 1), |name| printable(name).into())
    }

    /// The keys that lead to a table in a model file, from the top.
    pub fn key_path(&self, table: Table) -> Vec<&str> {
        let column = table.column().and_then(|column| self.emissions.column_name(column));
        let term = table.term().and_then(|term| self.effects.terms.get(term));
        let mut path = Vec::from_iter(table.section().name());
        path.extend(column.into_iter().flat_map(|name| ["columns", name]));
        match term {
            Some(term) => path.extend(["effects", table.key(), &term.name]),
            None => path.push(table.key()),
        }
        path
    }

    /// A table's whole key, such as `emissions.means`, for messages and flags.
    pub fn key(&self, table: Table) -> String {
        printable(&self.key_path(table).join(".")).into()
    }

    /// The shortest name of a table that is unambiguous, such as `means`, `step.sd` or
    /// `effects.transitions.water`.
    pub fn short_key(&self, table: Table) -> String {
        let is_emission = table.section() == crate::model::Section::Emissions;
        let skipped = usize::from(is_emission) + usize::from(table.column().is_some());
        printable(&self.key_path(table)[skipped..].join(".")).into()
    }

    /// What users may call a table in flags and commands, from the widest name to the narrowest.
    pub fn table_names(&self, table: Table) -> Vec<String> {
        let mut names = Vec::from_iter(table.section().name().map(String::from));
        names.extend(table.column().map(|column| self.data_column(column)));
        names.extend(table.term().map(|_| "effects".into()));
        names.extend([self.key(table), self.short_key(table)]);
        names.dedup();
        names
    }

    /// The heading of a table's column: a state, a symbol, a component (`#2`), a data column, a
    /// pair of them, or a duration. It is empty for a table of one unnamed column.
    pub fn column_label(&self, table: Table, column: usize) -> String {
        let Some(Parameter { shape, .. }) = self.parameter(table) else { return String::new() };
        let (mut label, mut size) = (String::new(), self.width(table));
        for (depth, dimension) in shape.iter().enumerate() {
            let len = self.extent(dimension);
            size /= len;
            let at = column / size % len;
            let word = match dimension {
                Dimension::States => self.states[at].clone(),
                Dimension::Symbols => self.symbols().map_or_else(String::new, |it| it[at].clone()),
                Dimension::Levels(names) => names[at].clone(),
                Dimension::Durations(_) => (at + 1).to_string(),
                Dimension::Components(1) if shape.len() > 1 => continue,
                Dimension::Components(_) => format!("#{}", at + 1),
                Dimension::Columns(1) => continue,
                Dimension::Columns(_) => self.data_column(at),
            };
            if !label.is_empty() {
                label.push(if shape[depth - 1] == *dimension { '×' } else { ' ' });
            }
            label += &word;
        }
        label
    }

    /// The data column that an entry describes, if it describes just one.
    pub fn column_of(&self, entry: Entry) -> Option<usize> {
        match self.parameter(entry.table)?.shape[..] {
            [.., Dimension::Columns(side), Dimension::Columns(_)] => {
                Some(entry.column % side).filter(|&column| column == entry.column / side % side)
            }
            [.., Dimension::Columns(columns)] => Some(entry.column % columns),
            _ => entry.table.column(),
        }
    }

    /// The row and column of an entry in words, with the data column that its table belongs to.
    fn place_label(&self, entry: Entry) -> [String; 2] {
        let own = entry.table.column().map(|column| self.data_column(column));
        let column = match (own, self.column_label(entry.table, entry.column)) {
            (Some(own), column) if column.is_empty() => own,
            (Some(own), column) => format!("{own} = {column}"),
            (None, column) => column,
        };
        [self.states[entry.state].clone(), column]
    }

    /// A short name for one number, such as `a(Rainy → Sunny)`, `mean(high, wind)` or
    /// `temp on mean(high, wind)`.
    pub fn entry_label(&self, entry: Entry) -> String {
        self.label_in(entry, self.place_label(entry))
    }

    /// Like [`Model::entry_label`], but with `all` in place of the state if every state shares the
    /// number.
    pub fn shared_label(&self, entry: Entry) -> String {
        let [state, column] = self.place_label(entry);
        let place = match self.parameter(entry.table).map(|it| (it.sharing, it.shape)) {
            Some((Sharing::Scalar, shape)) if shape == [Dimension::States] => {
                ["all".into(), "others".into()]
            }
            Some((Sharing::Scalar | Sharing::Tied(_), _)) if self.states.len() > 1 => {
                ["all".into(), column]
            }
            _ => [state, column],
        };
        self.label_in(entry, place)
    }

    fn label_in(&self, entry: Entry, [state, column]: [String; 2]) -> String {
        let Some(base) = self.parameter(entry.table.base()) else { return String::new() };
        let name = base.definition.label;
        let label = match base.shape[..] {
            [Dimension::States] => format!("{name}({state} → {column})"),
            _ if column.is_empty() => format!("{name}({state})"),
            _ => format!("{name}({state}, {column})"),
        };
        match entry.table.term() {
            Some(term) => format!("{} on {label}", printable(&self.effects.terms[term].name)),
            None => label,
        }
    }

    /// One plain sentence on what the number at `entry` is.
    pub fn meaning(&self, entry: Entry) -> String {
        let Some(base) = self.parameter(entry.table.base()) else { return String::new() };
        if let Some(term) = entry.table.term() {
            let term = printable(&self.effects.terms[term].name);
            let label = self.entry_label(Entry { table: entry.table.base(), ..entry });
            return format!("What one unit of {term} adds to {}.", base.on_link_scale(&label));
        }
        let [state, column] = self.place_label(entry);
        let of = if column.is_empty() { String::new() } else { format!(" of {column}") };
        let mut template = base.definition.meaning.to_owned();
        if base.is_simplex() && !self.normalized {
            template = template.replacen("The chance", "The weight", 1);
        }
        let is_zero_mass = |table: &Table| {
            table.key() == ZERO.key
                && table.term().is_none()
                && table.column() == entry.table.column()
        };
        let zero = self.tables().into_iter().find(is_zero_mass).filter(|&it| it != entry.table);
        if zero.is_some_and(|table| self.get(table.at(entry.state, 0)) > 0.0) {
            template = template.replacen('.', ", apart from the extra zeros.", 1);
        }
        if self.effects.act_on(entry.table) {
            template = template.replacen('.', ", where every term is at its centre.", 1);
        }
        // One pass, so that braces in a user's names are left alone.
        let mut pieces = template.split(['{', '}']);
        let mut sentence = String::from(pieces.next().unwrap_or_default());
        while let (Some(slot), Some(text)) = (pieces.next(), pieces.next()) {
            sentence += match slot {
                "state" => &state,
                "column" => &column,
                _ => &of,
            };
            sentence += text;
        }
        sentence
    }

    /// A distribution as the subject of a sentence.
    pub(crate) fn part_label(&self, part: Part) -> String {
        let key = self.key(part.table());
        match part {
            Part::Table(_) => format!("`{key}`"),
            Part::Row(table, state) => {
                let with_end = table == Table::Transitions && self.end.is_some();
                let end = if with_end { ", with its `end`," } else { "" };
                format!("the row of {} in `{key}`{end}", quoted(&self.states[state]))
            }
            Part::Entry(entry) => self.entry_label(entry),
        }
    }
}
