//! A screen being drawn. Everything is clipped, so panes need not check the terminal's size.

use std::any::Any;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::theme::Theme;
use super::{glyphs, text};

/// A click handler. Its argument is the explorer's state, as `Any` so that this module need not
/// import it. `Canvas::on_click` makes one.
type Click = Box<dyn Fn(&mut dyn Any, Position)>;

/// A clickable area of the screen.
pub(crate) struct Target {
    pub area: Rect,
    pub click: Click,
}

pub(crate) struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: Theme,
    pub is_ascii: bool,
    /// Where the terminal's own cursor shows, while text is typed.
    pub caret: Option<Position>,
    /// Later targets lie over earlier ones.
    pub targets: Vec<Target>,
}

impl Canvas<'_> {
    /// Writes one line at `row` of `area`, and returns the cells that it took.
    pub fn line<'t>(&mut self, area: Rect, row: usize, line: impl Into<Line<'t>>) -> Rect {
        self.put(area, 0, row, line)
    }

    /// Writes one line from `column` and `row` of `area`, and returns the cells that it took.
    pub fn put<'t>(
        &mut self,
        area: Rect,
        column: usize,
        row: usize,
        line: impl Into<Line<'t>>,
    ) -> Rect {
        let area = area.intersection(self.buffer.area);
        if column >= area.width.into() || row >= area.height.into() {
            return Rect::ZERO;
        }
        let (x, y) = (area.x + column as u16, area.y + row as u16);
        let (end, _) = self.buffer.set_line(x, y, &line.into(), area.right() - x);
        Rect::new(x, y, end - x, 1)
    }

    /// Writes one line against the right edge of `area`.
    pub fn right<'t>(&mut self, area: Rect, row: usize, line: impl Into<Line<'t>>) -> Rect {
        let line = line.into();
        self.put(area, usize::from(area.width).saturating_sub(line.width()), row, line)
    }

    /// Writes lines from the top of `area`, as many as fit.
    pub fn paragraph<'t>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'t>>) {
        for (row, line) in lines.into_iter().take(area.height.into()).enumerate() {
            self.line(area, row, line);
        }
    }

    /// The rows that `prose` takes in `width` cells.
    pub fn rows(&self, prose: &str, width: u16) -> usize {
        text::wrap(&glyphs::spelled(prose, self.is_ascii), width.into()).len()
    }

    /// Writes `prose` from `row` on, broken at spaces, and returns the row after it.
    pub fn prose(&mut self, area: Rect, row: usize, prose: &str, style: Style) -> usize {
        let prose = glyphs::spelled(prose, self.is_ascii);
        let lines = text::wrap(&prose, area.width.into());
        for (at, &line) in (row..).zip(&lines) {
            let is_cut = at + 1 == usize::from(area.height) && at + 1 < row + lines.len();
            let cut = is_cut.then(|| text::clip(line, usize::from(area.width).saturating_sub(1)));
            let line = cut.map_or(line.to_owned(), |start| format!("{start}…"));
            self.line(area, at, Span::styled(line, style));
        }
        row + lines.len()
    }

    /// Writes `prose` over the last rows of `area`, on as many as it needs.
    pub fn banner(&mut self, area: Rect, prose: &str, style: Style) {
        let prose = crate::model::printable(prose);
        let rows = self.rows(&prose, area.width.saturating_sub(2));
        let height = rows.min(area.height.into()) as u16;
        let strip = Rect { y: area.bottom() - height, height, ..area };
        self.clear(strip);
        self.prose(strip.inner(Margin::new(1, 0)), 0, &prose, style);
    }

    /// Draws a border with a title, and returns the area inside, less a margin at each side.
    pub fn frame<'t>(&mut self, area: Rect, title: impl Into<Line<'t>>, focused: bool) -> Rect {
        let area = area.intersection(self.buffer.area);
        let border = if focused { self.theme.accent() } else { self.theme.border() };
        // Without colour, the focus shows as a heavier line.
        let heavy = focused && !self.theme.has_colour();
        let lines = if heavy { BorderType::Thick } else { BorderType::Rounded };
        Block::bordered().border_type(lines).border_style(border).render(area, self.buffer);
        let mut title = title.into();
        title.spans.insert(0, " ".into());
        title.spans.push(" ".into());
        let style = Style::reset().patch(if focused { border } else { Style::new() }).bold();
        self.line(area.inner(Margin::new(1, 0)), 0, title.style(style));
        area.inner(Margin::new(2, 1))
    }

    /// Writes a caption into the top or bottom border of a frame, at its right.
    pub fn caption<'t>(&mut self, frame: Rect, row: u16, caption: impl Into<Line<'t>>) -> Rect {
        let mut caption = caption.into();
        caption.spans.insert(0, " ".into());
        caption.spans.push(" ".into());
        let style = Style::reset().patch(caption.style);
        self.right(frame.inner(Margin::new(1, 0)), row.into(), caption.style(style))
    }

    /// Writes as many hints as fit into the bottom border of `frame`. Each is a key and some words.
    pub fn hints<'t>(&mut self, frame: Rect, hints: impl IntoIterator<Item = &'t str>) {
        let mut line = Line::default();
        for hint in hints {
            let hint = glyphs::spelled(hint, self.is_ascii);
            if line.width() + text::width(&hint) + 6 <= frame.width.into() {
                line.extend((!line.spans.is_empty()).then_some(Span::raw("  ")));
                line.extend(
                    self.theme
                        .hint(&hint)
                        .map(|it| Span::styled(it.content.into_owned(), it.style)),
                );
            }
        }
        if !line.spans.is_empty() {
            self.caption(frame, frame.height.saturating_sub(1), line);
        }
    }

    /// Blanks `area`, so that nothing beneath it is visible or clickable.
    pub fn clear(&mut self, area: Rect) {
        let area = area.intersection(self.buffer.area);
        Clear.render(area, self.buffer);
        // A wide letter that begins just outside would cover the first cell.
        for y in area.top()..area.bottom() {
            let before = area.x.checked_sub(1).and_then(|x| self.buffer.cell_mut((x, y)));
            if let Some(cell) = before.filter(|cell| text::width(cell.symbol()) > 1) {
                cell.set_char(' ');
            }
        }
        self.targets.push(Target { area, click: Box::new(|_, _| {}) });
    }

    /// Opens a frame in the middle of `area` with room for `width` by `height`, and returns its
    /// inside.
    pub fn popup<'t>(
        &mut self,
        area: Rect,
        width: usize,
        height: usize,
        title: impl Into<Line<'t>>,
    ) -> Rect {
        let length = |cells: usize| Constraint::Length(cells.try_into().unwrap_or(u16::MAX));
        let frame = area.centered(length(width + 4), length(height + 2));
        self.clear(frame);
        self.frame(frame, title, true)
    }

    /// Draws the page of a list that holds `selected`, and returns the index of its first row. Only
    /// the rows in view are asked for.
    pub fn list<'t>(
        &mut self,
        area: Rect,
        len: usize,
        selected: usize,
        item: impl Fn(usize) -> Line<'t>,
    ) -> usize {
        let shown = text::page(selected, len, area.height.into());
        for (row, index) in shown.clone().enumerate() {
            let cells = self.line(area, row, item(index));
            if index == selected {
                let whole = Rect { width: area.width, ..cells }.intersection(area);
                self.buffer.set_style(whole, self.theme.cursor());
            }
        }
        shown.start
    }
}

/// `area` without its first `rows`.
pub(crate) fn below(area: Rect, rows: usize) -> Rect {
    let rows = rows.min(area.height.into()) as u16;
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}
