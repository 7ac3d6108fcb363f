//! The help: every key table, with those that apply now at the top.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::tables;
use crate::tui::context::{Context, Layer, Scene, key};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::notation;
use crate::tui::session::Session;
use crate::tui::state::Place;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Help",
    keys: &[
        &key("j <Down>", "Scroll down", |cx| scroll(cx, 1)).hint("↑↓ scroll"),
        &key("k <Up>", "Scroll up", |cx| scroll(cx, -1)),
        &key("<Space> <PageDown>", "Next page", |cx| scroll(cx, page_len(cx))).hint("Space page"),
        &key("b <PageUp>", "Previous page", |cx| scroll(cx, -page_len(cx))),
        &key("g <Home>", "Top", |cx| scroll(cx, isize::MIN)),
        &key("G <End>", "Bottom", |cx| scroll(cx, isize::MAX)),
        &key("<Esc> q ? <F1>", "Close", |cx| cx.close::<Help>()).hint("Esc close"),
    ],
    commands: &[],
};

/// The width of a row's keys, and of the whole row.
const KEYS_WIDTH: usize = 22;
const WIDTH: usize = 76;

/// The first page: two columns of (keys, description). A row with no keys is a heading.
const ESSENTIALS: [&[(&str, &str)]; 2] = [
    &[
        ("", "Look"),
        ("<Left> <Right>", "step"),
        ("<Up> <Down>", "state"),
        ("g G", "first step, last step"),
        ("1 2 3 4 5", "the five trellis views"),
        ("#", "plain, scaled or log"),
        ("<Enter>", "follow a term back"),
        ("<Tab> z", "next pane, full screen"),
        ("& |", "present, table"),
        ("", "Learn"),
        ("T", "a short tour"),
        ("w", "walk through a recursion"),
        ("M", "all the lessons"),
        ("", ""),
        ("", "Anywhere"),
        (":", "commands; Tab completes"),
        ("<Esc> q", "go back, quit"),
    ],
    &[
        ("", "Change"),
        ("i", "edit the observations"),
        ("<Tab>", "to the Model, then type"),
        ("t", "train, or stop"),
        (", .", "one update back, forward"),
        ("u <C-r>", "undo, redo"),
        ("<C-s>", "save"),
        ("O", "open another model"),
        ("", ""),
        ("", "Long data"),
        ("c", "the chart"),
        ("[ ]", "previous, next change"),
        ("s S", "segments, sequences"),
        ("{ }", "previous, next sequence"),
        ("D", "is the model any good?"),
    ],
];

/// What the marks on the main screen mean.
const LEGEND: &[(&str, &str)] = &[
    ("[0.50]", "An input of the number under the cursor"),
    ("Shades", "A probability, or a share of its step: the stronger, the larger"),
    ("╌ ─ ━", "A term under a tenth, under half, or over half of the step's largest"),
    ("━┬▶", "In a table, the edge with the largest term"),
    ("◆", "On the path that a lesson shows"),
    ("≈0 ≈1", "Nearer to 0 or 1 than the digits show"),
    ("● =", "On the Viterbi path; a tie between predecessors"),
    ("≠ ✗", "Decodings disagree; the posterior path cannot happen"),
    ("↓", "A plain 64-bit α would underflow to 0 at this step"),
    ("▴ ▾ *", "Raised or lowered by the last update; frozen"),
    ("…", "Still being worked out"),
];

enum Row {
    Title(&'static str),
    Key(String, String),
    /// One line of both columns of the essentials.
    Essentials(usize),
}

struct Help {
    rows: Vec<Row>,
    top: usize,
}

pub(in crate::tui) fn open(cx: &mut Context) {
    let active = tables::active(&cx.scene());
    let others = tables::all()
        .chain([&KEYMAP])
        .filter(|map| active.iter().all(|own| own.title != map.title));
    // While a layer is open, the help begins with its keys, and leaves out the first page.
    let is_main_screen = cx.layers.iter().next().is_none();
    let mut rows = Vec::new();
    if is_main_screen {
        rows.extend((0..=ESSENTIALS[0].len()).map(Row::Essentials));
        rows.extend(["The marks and every key follow: press Space", ""].map(Row::Title));
    }
    let mut section = |title, entries: Vec<(String, &'static str)>| {
        if !entries.is_empty() {
            rows.push(Row::Title(title));
            for (mut label, help) in entries {
                if text::width(&label) >= KEYS_WIDTH {
                    rows.push(Row::Key(std::mem::take(&mut label), String::new()));
                }
                for line in text::wrap(&cx.spelled(help), WIDTH - KEYS_WIDTH) {
                    rows.push(Row::Key(std::mem::take(&mut label), line.into()));
                }
            }
            rows.push(Row::Title(""));
        }
    };
    let keys = |keymap: &Keymap| {
        keymap.keys.iter().map(|row| (cx.spelled(&row.label()), row.help)).collect()
    };
    let marks = LEGEND.iter().filter(|_| is_main_screen);
    section("Marks", marks.map(|&(mark, meaning)| (mark.to_owned(), meaning)).collect());
    active.iter().for_each(|keymap| section(keymap.title, keys(keymap)));
    let commands = tables::all().flat_map(|keymap| keymap.commands);
    section("Commands", commands.map(|command| (command.label(), command.help)).collect());
    others.for_each(|keymap| section(keymap.title, keys(keymap)));
    cx.open(Help { rows, top: 0 });
}

/// The columns and rows of help that fit in `body`, the area of the panes.
fn grid(body: Rect) -> (usize, usize) {
    ((usize::from(body.width) / (WIDTH + 4)).max(1), body.height.saturating_sub(2).into())
}

/// The rows of help on one screen.
fn page_len(session: &Session) -> isize {
    let (columns, rows) = grid(session.layout().body);
    (columns * rows) as isize
}

fn scroll(cx: &mut Context, by: isize) {
    cx.with(|help: &mut Help, cx| {
        let last = help.rows.len().saturating_sub(page_len(cx).unsigned_abs());
        help.top = help.top.saturating_add_signed(by).min(last);
    });
}

fn essentials(session: &Session, line: usize) -> Line<'static> {
    let half = |&(keys, words): &(&str, &str)| match keys {
        "" => [text::pad(words, WIDTH / 2).bold(), Span::default()],
        _ => [
            Span::styled(
                text::pad(&session.spelled(&notation::labels(keys)), 11),
                session.theme().accent(),
            ),
            text::pad(words, WIDTH / 2 - 11).into(),
        ],
    };
    ESSENTIALS.iter().filter_map(|column| column.get(line)).flat_map(half).collect()
}

impl Layer for Help {
    type Own = ();

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Dialog;

    fn draw(&self, scene: &Scene, area: Rect, canvas: &mut Canvas) {
        let (columns, height) = grid(area);
        let last = (self.top + columns * height).min(self.rows.len());
        let title = match self.top {
            0 => "Help".to_owned(),
            _ => format!("Help · {}%", 100 * last / self.rows.len()),
        };
        let inner = canvas.popup(area, columns * (WIDTH + 4) - 4, height, title);
        for (at, row) in self.rows[self.top..last].iter().enumerate() {
            let line = match row {
                Row::Essentials(line) => essentials(scene, *line),
                Row::Title(title) => Line::from(title.bold()),
                Row::Key(label, help) => {
                    let label = text::pad(label, KEYS_WIDTH.max(text::width(label)));
                    Line::from(vec![
                        Span::styled(label, canvas.theme.accent()),
                        help.as_str().into(),
                    ])
                }
            };
            canvas.put(inner, at / height * (WIDTH + 4), at % height, line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_essential_key_is_bound() {
        for token in ESSENTIALS.into_iter().flatten().flat_map(|row| row.0.split_whitespace()) {
            let key = notation::press(token).unwrap();
            assert!(tables::GLOBAL.iter().any(|keymap| keymap.find(key).is_some()), "{token}");
        }
    }
}
