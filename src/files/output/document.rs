//! A document of headings, paragraphs and tables, which can be written as Markdown or as LaTeX.

use std::io::{self, Write};

use super::{Column, Format, Table};
use crate::math::Wide;

/// A table for people is split into parts of at most this many columns, besides the labels.
const PART_COLUMNS: usize = 6;
/// The most rows in one LaTeX table, since a `tabular` cannot break across pages.
const PART_ROWS: usize = 40;

const LATEX_OPENING: &str = r"\documentclass{article}
\usepackage[margin=1.5cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\raggedright
\begin{document}
";

/// One cell of a [`Grid`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Nothing.
    Blank,
    /// Room for a student to write in.
    Unanswered,
    /// Any text.
    Text(String),
    /// A whole number.
    Count(usize),
    /// An ordinary number.
    Number(f64),
    /// A log-probability.
    Nats(f64),
    /// A number that may be past the range of an `f64`.
    Wide(Wide),
}

/// A table whose rows each begin with a label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// The heading of the labels.
    pub corner: String,
    /// The headings of the other columns.
    pub titles: Vec<String>,
    /// Each row's label, and a value for each title.
    pub rows: Vec<(String, Vec<Value>)>,
}

impl Grid {
    /// Joins tables that have the same titles, one under another. Each row's label is prefixed with
    /// its table's `corner`.
    pub fn stacked(grids: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for Self { corner, titles, rows } in grids {
            all.titles = titles;
            all.rows.extend(
                rows.into_iter().map(|(label, values)| (format!("{corner} {label}"), values)),
            );
        }
        all
    }

    /// The same table, with its numbers and text left for a student to fill in.
    pub fn unanswered(mut self) -> Self {
        let cells = self.rows.iter_mut().flat_map(|(_, values)| values);
        cells.filter(|value| **value != Value::Blank).for_each(|value| *value = Value::Unanswered);
        self
    }

    /// Writes it as one table for a program, or in parts that fit a page for people.
    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        let even = |count: usize, most: usize| count.div_ceil(count.div_ceil(most).max(1)).max(1);
        let width =
            if format.is_for_people() { even(self.titles.len(), PART_COLUMNS) } else { usize::MAX };
        let height = if format == Format::Latex { PART_ROWS } else { usize::MAX };
        for (part, titles) in self.titles.chunks(width).enumerate() {
            for (block, rows) in self.rows.chunks(height).enumerate() {
                out.write_all(if part + block > 0 { b"\n" } else { b"" })?;
                self.write_part(out, format, titles, rows, part * width)?;
            }
        }
        Ok(())
    }

    fn write_part(
        &self,
        out: &mut dyn Write,
        format: Format,
        titles: &[String],
        rows: &[(String, Vec<Value>)],
        first: usize,
    ) -> io::Result<()> {
        let column = |(at, title): (usize, &String)| {
            let is_text =
                rows.iter().any(|(_, values)| matches!(values[first + at], Value::Text(_)));
            if is_text { Column::text(title) } else { Column::number(title) }
        };
        let columns =
            [Column::text(&self.corner)].into_iter().chain(titles.iter().enumerate().map(column));
        let mut table = Table::new(out, format, columns);
        for (label, values) in rows {
            let row = table.row()?.text(label);
            for value in &values[first..][..titles.len()] {
                match value {
                    Value::Blank => row.blank(),
                    Value::Unanswered => row.text(".............."),
                    Value::Text(text) => row.text(text),
                    Value::Count(count) => row.count(*count),
                    Value::Number(number) => row.number(*number),
                    Value::Nats(nats) => row.nats(*nats),
                    Value::Wide(number) => row.wide(*number),
                };
            }
            row.end();
        }
        table.finish()
    }
}

/// One part of a [`Document`]. Its text is escaped as it is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// The document's title.
    Title(String),
    /// A section's heading.
    Heading(String),
    /// Some sentences, or a formula.
    Paragraph(String),
    /// Lines of working.
    Lines(Vec<String>),
    /// A table.
    Grid(Grid),
}

/// Blocks, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document(pub Vec<Block>);

impl Document {
    /// Adds a heading.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.0.push(Block::Paragraph(text.into()));
    }

    /// Adds lines of working, if there are any.
    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) {
        let lines = Vec::from_iter(lines);
        self.0.extend((!lines.is_empty()).then_some(Block::Lines(lines)));
    }

    /// Adds a table.
    pub fn grid(&mut self, grid: Grid) {
        self.0.push(Block::Grid(grid));
    }

    /// Writes it as Markdown, as a whole LaTeX file, or as plain text. CSV gets only the tables.
    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        let is_latex = format == Format::Latex;
        out.write_all(if is_latex { LATEX_OPENING.as_bytes() } else { b"" })?;
        let blocks =
            self.0.iter().filter(|block| format.is_for_people() || matches!(block, Block::Grid(_)));
        for (at, block) in blocks.enumerate() {
            out.write_all(if at > 0 { b"\n" } else { b"" })?;
            let mut line = |[before, after]: [&str; 2], text: &str| {
                writeln!(out, "{before}{}{after}", format.escaped(text))
            };
            match (block, format) {
                (Block::Grid(grid), _) => grid.write(out, format)?,
                (Block::Title(text), Format::Markdown) => line(["# ", ""], text)?,
                (Block::Title(text), Format::Latex) => line([r"\section*{", "}"], text)?,
                (Block::Heading(text), Format::Markdown) => line(["## ", ""], text)?,
                (Block::Heading(text), Format::Latex) => line([r"\subsection*{", "}"], text)?,
                (Block::Title(text) | Block::Heading(text) | Block::Paragraph(text), _) => {
                    line(["", ""], text)?
                }
                (Block::Lines(lines), _) => {
                    let frame =
                        if is_latex { [r"\hangindent=4em\quad ", r"\par"] } else { ["- ", ""] };
                    lines.iter().try_for_each(|text| line(frame, text))?;
                }
            }
        }
        out.write_all(if is_latex { b"\n\\end{document}\n" } else { b"" })
    }
}
