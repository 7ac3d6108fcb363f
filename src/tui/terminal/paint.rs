//! The fewest bytes that turn one frame into the next.
//!
//! ratatui's backend sends both colours and an absolute position where one colour or a relative
//! move is enough, and ends even an unchanged frame with a reset. On a slow link that is most of a
//! frame.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthChar;

const MODIFIERS: [(Modifier, u8); 6] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
    (Modifier::CROSSED_OUT, 9),
];

/// The modifiers that show on a blank.
const SHOWN_ON_BLANK: Modifier =
    Modifier::REVERSED.union(Modifier::UNDERLINED).union(Modifier::CROSSED_OUT);

/// A colour's number among the 256, or `None` for the terminal's own. SSH hides whether a terminal
/// has more, so RGB is never sent.
pub(in crate::tui) fn palette_index(colour: Color) -> Option<u8> {
    use Color::*;
    const NAMED: [[Color; 8]; 2] = [
        [Black, Red, Green, Yellow, Blue, Magenta, Cyan, Gray],
        [DarkGray, LightRed, LightGreen, LightYellow, LightBlue, LightMagenta, LightCyan, White],
    ];
    match colour {
        Indexed(index) => Some(index),
        _ => NAMED.as_flattened().iter().position(|&named| named == colour).map(|at| at as u8),
    }
}

fn row(screen: &Buffer, y: u16) -> &[Cell] {
    let width = usize::from(screen.area.width);
    &screen.content[usize::from(y) * width..][..width]
}

/// The cells of one row with their columns, less those that a wide character covers.
pub(in crate::tui) fn visible(screen: &Buffer, y: u16) -> impl Iterator<Item = (u16, &Cell)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (x, cell) = (next, screen.cell((next, y))?);
        next += cell.cell_width().max(1);
        Some((x, cell))
    })
}

/// Whether all terminals agree on the width of `cell`. They differ on emoji and on clusters: tmux
/// gives `☀️` one column, and each part of a joined emoji its own two.
fn has_sure_width(cell: &Cell) -> bool {
    cell.symbol().len() <= 3
}

/// The most columns that any terminal gives to `cell`.
fn greatest_width(cell: &Cell) -> u16 {
    if has_sure_width(cell) {
        return cell.cell_width();
    }
    let parts = cell.symbol().chars().map(|part| part.width().unwrap_or(1) as u16);
    parts.fold(0, u16::saturating_add).max(cell.cell_width())
}

/// The cells of row `y` to send: those that differ between two frames, those that a wide character
/// no longer covers, and those that a cluster just sent may have overwritten.
fn changes<'a>(
    old: &'a Buffer,
    new: &'a Buffer,
    y: u16,
) -> impl Iterator<Item = (u16, u16, &'a Cell)> {
    let mut old = visible(old, y).peekable();
    let mut overwritten = 0;
    let differs = move |&(x, cell): &(u16, &Cell)| {
        while old.next_if(|&(before, _)| before < x).is_some() {}
        let is_sent = x < overwritten || old.peek() != Some(&(x, cell));
        if is_sent {
            overwritten = overwritten.max(x.saturating_add(greatest_width(cell)));
        }
        is_sent
    };
    visible(new, y).filter(differs).map(move |(x, cell)| (x, y, cell))
}

/// How the terminal will write its next character.
#[derive(Clone, Copy, Default, PartialEq)]
struct Pen {
    fg: Option<u8>,
    bg: Option<u8>,
    modifier: Modifier,
}

impl Pen {
    /// Sends the fewest attribute changes that are needed to write `cell`.
    fn prepare(&mut self, cell: &Cell, bytes: &mut String) {
        let (fg, bg) = (palette_index(cell.fg), palette_index(cell.bg));
        let blank =
            cell.symbol() == " " && !(cell.modifier | self.modifier).intersects(SHOWN_ON_BLANK);
        let next =
            if blank { Self { bg, ..*self } } else { Self { fg, bg, modifier: cell.modifier } };
        if next == *self {
            return;
        }
        bytes.push_str("\x1b[");
        if next == Self::default() || !next.modifier.contains(self.modifier) {
            *self = Self::default();
            bytes.push_str("0;");
        }
        for (modifier, code) in MODIFIERS {
            if (next.modifier - self.modifier).contains(modifier) {
                let _ = write!(bytes, "{code};");
            }
        }
        for (layer, now, wanted) in [(3, self.fg, next.fg), (4, self.bg, next.bg)] {
            let _ = match wanted {
                _ if wanted == now => Ok(()),
                Some(index) => write!(bytes, "{layer}8;5;{index};"),
                None => write!(bytes, "{layer}9;"),
            };
        }
        bytes.truncate(bytes.trim_end_matches(';').len() - usize::from(next == Self::default()));
        bytes.push('m');
        *self = next;
    }
}

/// What the terminal shows now. A new painter clears the screen before its first frame.
#[derive(Default)]
pub(in crate::tui) struct Painter {
    shown: Buffer,
    pen: Pen,
    /// Where the next character will go, if that is known.
    at: Option<Position>,
    /// Its row, which is known even past the edge, since lines do not wrap.
    row: Option<u16>,
    cursor: Option<Position>,
}

impl Painter {
    /// The bytes that show `frame`.
    pub fn paint(&mut self, frame: Buffer, cursor: Option<Position>) -> String {
        let mut bytes = String::new();
        if frame.area != self.shown.area {
            *self = Self { shown: Buffer::empty(frame.area), ..Self::default() };
            bytes.push_str("\x1b[m\x1b[?25l\x1b[2J");
        }
        let shown = std::mem::take(&mut self.shown);
        let changed_rows = (0..frame.area.height).filter(|&y| row(&shown, y) != row(&frame, y));
        for (x, y, cell) in changed_rows.flat_map(|y| changes(&shown, &frame, y)) {
            self.move_to(Position::new(x, y), &frame, &mut bytes);
            // A blank that changes the background also sets the attributes of the text after it.
            let is_bare = |it: &Cell| it.bg == cell.bg && !it.modifier.intersects(SHOWN_ON_BLANK);
            let is_new = cell.symbol() == " " && self.pen.bg != palette_index(cell.bg);
            let rest = row(&frame, y)[x.into()..].iter();
            let next = rest.take_while(|it| is_new && is_bare(it)).find(|it| it.symbol() != " ");
            self.pen.prepare(next.unwrap_or(cell), &mut bytes);
            let printable = !cell.symbol().contains(char::is_control);
            if !has_sure_width(cell) && cell.cell_width() > 1 {
                // A terminal that draws it narrower would leave the old text in its other columns.
                let _ = write!(bytes, "{:1$}\x1b[{2}G", "", cell.cell_width().into(), x + 1);
            }
            bytes.push_str(if printable { cell.symbol() } else { "?" });
            let next = x + if printable { cell.cell_width() } else { 1 };
            self.at =
                (has_sure_width(cell) && next < frame.area.width).then_some(Position::new(next, y));
        }
        if let Some(cursor) = cursor {
            self.move_to(cursor, &frame, &mut bytes);
        }
        if cursor.is_some() != self.cursor.is_some() {
            bytes.push_str(if cursor.is_some() { "\x1b[?25h" } else { "\x1b[?25l" });
        }
        (self.shown, self.cursor) = (frame, cursor);
        bytes
    }

    fn move_to(&mut self, to: Position, frame: &Buffer, bytes: &mut String) {
        let row = self.row.replace(to.y);
        match self.at.replace(to) {
            Some(at) if at.y == to.y && at.x <= to.x => {
                // Writing a few cells again is shorter than jumping over them.
                let (mut pen, mut again) = (self.pen, String::new());
                let short = (at.x..to.x).all(|x| {
                    frame.cell((x, to.y)).is_some_and(|cell| {
                        pen.prepare(cell, &mut again);
                        again.push_str(cell.symbol());
                        again.len() < 4 && again.bytes().all(|byte| matches!(byte, b' '..=b'~'))
                    })
                });
                let _ = match short {
                    true => write!(bytes, "{again}"),
                    false if to.x == at.x + 1 => write!(bytes, "\x1b[C"),
                    false => write!(bytes, "\x1b[{}C", to.x - at.x),
                };
            }
            _ if to.x == 0 && row == to.y.checked_sub(1) && to.y > 0 => bytes.push_str("\r\n"),
            _ if row == to.y.checked_sub(1) && to.y > 0 => {
                _ = write!(bytes, "\n\x1b[{}G", to.x + 1)
            }
            _ => {
                let _ = write!(bytes, "\x1b[{};{}H", to.y + 1, to.x + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use ratatui::layout::Rect;
    use ratatui::style::Style;

    use super::*;

    #[test]
    fn a_terminal_shows_each_frame_exactly() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let (mut painter, mut terminal) = (Painter::default(), vt100::Parser::default());
        let colours = [Color::Reset, Color::Red, Color::Indexed(208)];
        let modifiers = [Modifier::empty(), Modifier::BOLD, Modifier::REVERSED];
        for _ in 0..500 {
            let mut frame = Buffer::empty(Rect::new(0, 0, 20, 3));
            for y in 0..3 {
                let mut x = 0;
                while x < 18 {
                    let style = Style::new()
                        .fg(*colours.choose(&mut random).unwrap())
                        .bg(colours[random.random_range(0..9usize).saturating_sub(6)])
                        .add_modifier(*modifiers.choose(&mut random).unwrap());
                    let text = *["a", "  ", "红", "─ b"].choose(&mut random).unwrap();
                    x = frame.set_stringn(x, y, text, 9, style).0;
                }
            }
            terminal.process(painter.paint(frame.clone(), None).as_bytes());
            for at in frame.area.positions() {
                let (ours, theirs) = (&frame[at], terminal.screen().cell(at.y, at.x).unwrap());
                assert_eq!(theirs.contents().trim(), ours.symbol().trim());
                if theirs.is_wide_continuation() {
                    continue;
                }
                let colour = |ours| palette_index(ours).map(vt100::Color::Idx).unwrap_or_default();
                assert_eq!(theirs.bgcolor(), colour(ours.bg));
                assert_eq!(theirs.inverse(), ours.modifier == Modifier::REVERSED);
                if ours.symbol() != " " {
                    assert_eq!(theirs.fgcolor(), colour(ours.fg));
                    assert_eq!(theirs.bold(), ours.modifier == Modifier::BOLD);
                }
            }
            assert_eq!(painter.paint(frame, None), "");
        }
    }
}
