//! A table that is written as its rows come, however many there are.

use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use unicode_width::UnicodeWidthStr;

use super::rows::Extent;
use super::{Format, Rows};

/// A column of a [`Table`].
#[derive(Clone, Debug)]
pub struct Column {
    title: String,
    numeric: bool,
    /// The widest cells so far.
    extent: Extent,
}

impl Column {
    /// A column of text, aligned to the left.
    pub fn text(title: impl Into<String>) -> Self {
        Self { title: title.into(), numeric: false, extent: Extent::default() }
    }

    /// A column of numbers, aligned on their decimal points.
    pub fn number(title: impl Into<String>) -> Self {
        Self { numeric: true, ..Self::text(title) }
    }

    /// A column of whole numbers, with room from the start for the `largest`.
    pub fn count(title: impl Into<String>, largest: usize) -> Self {
        Self::number(title).with_room(largest.to_string().len(), 0)
    }

    /// Reserves these widths to the left and the right of the decimal point. Text counts as right.
    pub fn with_room(self, left: usize, right: usize) -> Self {
        Self { extent: Extent { left, right }, ..self }
    }
}

/// Gives each repeated title a suffix, as in `x_2`.
pub(super) fn make_unique<'a>(titles: impl IntoIterator<Item = &'a mut String>) {
    let titles = Vec::from_iter(titles.into_iter().filter(|title| !title.is_empty()));
    let mut taken: HashSet<String> = titles.iter().map(|title| String::clone(title)).collect();
    let mut last_suffix: HashMap<String, usize> = HashMap::default();
    for title in titles {
        let suffix = last_suffix.entry(title.clone()).or_insert(0);
        *suffix += 1;
        if *suffix > 1 {
            while !taken.insert(format!("{title}_{suffix}")) {
                *suffix += 1;
            }
            *title = format!("{title}_{suffix}");
        }
    }
}

/// The text before, between and after the cells of a row.
struct Frame {
    open: &'static str,
    between: &'static str,
    close: &'static str,
}

/// Writes rows under a header. Columns fit the first rows written, and widen if later ones need it.
///
/// ```
/// use hmm_tui::files::output::{Column, Format, Table};
///
/// let mut out = Vec::new();
/// let mut table = Table::new(&mut out, Format::Csv, [Column::text("state"), Column::number("p")]);
/// table.row()?.text("=calm").number(0.25).end();
/// table.finish()?;
/// assert_eq!(out, b"state,p\n'=calm,0.25\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Table<'a> {
    out: &'a mut dyn Write,
    format: Format,
    columns: Vec<Column>,
    /// The width that each column's title needs, once the header is written.
    titles: Option<Vec<usize>>,
    /// The rows from [`Table::row`] that are not written yet.
    pending: Rows,
}

impl<'a> Table<'a> {
    /// A table of which nothing is written yet. A title that repeats an earlier one gains `_2`,
    /// `_3` and so on.
    pub fn new(
        out: &'a mut dyn Write,
        format: Format,
        columns: impl IntoIterator<Item = Column>,
    ) -> Self {
        let mut columns: Vec<Column> = columns.into_iter().collect();
        make_unique(columns.iter_mut().map(|column| &mut column.title));
        Self { out, format, columns, titles: None, pending: Rows::new(format) }
    }

    /// The buffer to add the next row to.
    #[inline]
    pub fn row(&mut self) -> io::Result<&mut Rows> {
        if self.pending.is_full() {
            self.flush()?;
        }
        Ok(&mut self.pending)
    }

    /// Writes every row so far.
    pub fn flush(&mut self) -> io::Result<()> {
        let rows = std::mem::replace(&mut self.pending, Rows::new(self.format));
        self.write(&rows)?;
        self.out.flush()
    }

    /// Writes rows that were made elsewhere.
    pub fn write(&mut self, rows: &Rows) -> io::Result<()> {
        for row in rows.cells.chunks(self.columns.len()) {
            for (Column { extent, .. }, (_, cell)) in self.columns.iter_mut().zip(row) {
                *extent = Extent {
                    left: extent.left.max(cell.left),
                    right: extent.right.max(cell.right),
                };
            }
        }
        if self.titles.is_none() {
            let header = self.header();
            self.out.write_all(header.as_bytes())?;
        }
        if self.format.is_for_people() {
            self.out.write_all(&self.padded(rows))
        } else {
            self.out.write_all(rows.text.as_bytes())
        }
    }

    /// Ends the table.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        let end = if self.format == Format::Latex { "\\hline\n\\end{tabular}\n" } else { "" };
        self.out.write_all(end.as_bytes())
    }

    fn frame(&self) -> Frame {
        match self.format {
            Format::Markdown => Frame { open: "| ", between: " | ", close: " |" },
            Format::Latex => Frame { open: "", between: " & ", close: r" \\" },
            _ => Frame { open: "", between: "  ", close: "" },
        }
    }

    fn widths(&self) -> Vec<usize> {
        let titles = self.columns.iter().zip(self.titles.iter().flatten());
        titles
            .map(|(Column { extent, .. }, &title)| title.max(extent.left + extent.right))
            .collect()
    }

    fn header(&mut self) -> String {
        let titles: Vec<_> = self.columns.iter().map(|it| self.format.escaped(&it.title)).collect();
        // A Markdown rule needs room for a dash and a colon.
        self.titles = Some(titles.iter().map(|title| title.width().max(2)).collect());
        let (Frame { open, between, close }, widths) = (self.frame(), self.widths());
        let line = |cell: &dyn Fn(usize) -> String| {
            let cells: Vec<String> = (0..titles.len()).map(cell).collect();
            format!("{open}{}{close}", cells.join(between)).trim_end().to_owned() + "\n"
        };
        let numeric = |at: usize| self.columns[at].numeric;
        let top = line(&|at| {
            let (title, gap) = (&titles[at], " ".repeat(widths[at] - titles[at].width()));
            if numeric(at) { gap + title } else { format!("{title}{gap}") }
        });
        match self.format {
            Format::Bed => String::new(),
            Format::Csv | Format::Json => titles.join(",") + "\n",
            Format::Tsv => titles.join("\t") + "\n",
            Format::Table => top + &line(&|at| "─".repeat(widths[at])),
            Format::Markdown => {
                top + &line(&|at| "-".repeat(widths[at] - 1) + if numeric(at) { ":" } else { "-" })
            }
            Format::Latex => {
                let sides: String =
                    (0..titles.len()).map(|at| if numeric(at) { 'r' } else { 'l' }).collect();
                format!("\\begin{{tabular}}{{{sides}}}\n\\hline\n{top}\\hline\n")
            }
        }
    }

    /// Aligns `rows` by copying each cell into a buffer of spaces, which saves writing the padding.
    fn padded(&self, rows: &Rows) -> Vec<u8> {
        let (Frame { open, between, close }, widths) = (self.frame(), self.widths());
        let line = open.len() + widths.iter().map(|width| width + between.len()).sum::<usize>() + 1;
        let mut out = vec![b' '; rows.text.len() + rows.cells.len() / widths.len() * line];
        let (mut from, mut to) = (0, 0);
        let mut put = |at: usize, text: &[u8]| {
            out[at..][..text.len()].copy_from_slice(text);
            at + text.len()
        };
        for row in rows.cells.chunks_exact(widths.len()) {
            let mut text_end = to;
            for (at, &(end, cell)) in row.iter().enumerate() {
                let (Column { extent, numeric, .. }, width) = (&self.columns[at], widths[at]);
                let before = if *numeric { width - extent.right - cell.left } else { 0 };
                to = match (at, self.format) {
                    (0, Format::Table) => to,
                    (_, Format::Table) => to + between.len(),
                    _ => put(to, if at == 0 { open } else { between }.as_bytes()),
                };
                to = put(to + before, &rows.text.as_bytes()[from..end]);
                text_end = if end > from { to } else { text_end };
                (from, to) = (end, to + width - before - cell.left - cell.right);
            }
            to = if close.is_empty() { text_end } else { put(to, close.as_bytes()) };
            to = put(to, b"\n");
        }
        out.truncate(to);
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(format: Format) -> String {
        let mut out = Vec::new();
        let columns = [Column::text("ball"), Column::number("p"), Column::text("note")];
        let mut table = Table::new(&mut out, format, columns);
        table.row().unwrap().text("红").number(-12.5).text("a|b").end();
        table.row().unwrap().text("white").number(1.0 / 3e7).blank().end();
        table.finish().unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn aligns_by_display_width_and_on_the_point() {
        let lines = [
            "ball              p  note",
            "─────  ────────────  ────",
            "红     -12.5         a|b",
            "white    3.33333e-8\n",
        ];
        assert_eq!(written(Format::Table), lines.join("\n"));
    }

    #[test]
    fn no_two_columns_share_a_title() {
        let mut out = Vec::new();
        let columns = ["step", "step", "step_2", "step"].map(Column::text);
        Table::new(&mut out, Format::Csv, columns).finish().unwrap();
        assert_eq!(out, b"step,step_3,step_2,step_4\n");
    }

    #[test]
    fn each_format_has_its_frame() {
        assert_eq!(
            written(Format::Csv),
            "ball,p,note\n红,-12.5,a|b\nwhite,3.3333333333333334e-8,\n"
        );
        assert!(written(Format::Markdown).contains("| -----------: | ---- |\n| 红    | -12.5 "));
        assert!(written(Format::Latex).contains(r"$3.33333\times10^{-8}$ &"));
    }
}
