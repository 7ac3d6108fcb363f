//! A popup that shows a text, and may offer choices, each with a key.

use std::any::Any;

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::model::printable;
use crate::tui::context::{Context, Layer, Scene, key, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::state::Place;
use crate::tui::terminal::{Input, command_key};

type Handler<P> = Box<dyn FnOnce(&mut Context<P>)>;

struct Choice<P> {
    key: KeyCode,
    label: String,
    action: Handler<P>,
}

impl<P> Choice<P> {
    /// The key's name, with the space between it and the label.
    fn key_name(&self) -> String {
        match self.key {
            KeyCode::Char(letter) => format!("{letter}  "),
            key => format!("{:7}", format!("{key:?}")),
        }
    }
}

pub(crate) struct Menu<P = ()> {
    title: String,
    text: String,
    choices: Vec<Choice<P>>,
    /// The choice that Enter takes. It is `None` at first, so that a stray Enter never answers a
    /// question about the user's work. That Enter only marks the last choice, which is the safe
    /// one.
    marked: Option<usize>,
}

impl<P: Any> Menu<P> {
    /// A popup with no choices yet. `text` may have several lines.
    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { title: title.into(), text: text.into(), choices: Vec::new(), marked: None }
    }

    pub fn choice(
        self,
        letter: char,
        label: impl Into<String>,
        action: impl FnOnce(&mut Context<P>) + 'static,
    ) -> Self {
        self.on_key(KeyCode::Char(letter), label, action)
    }

    /// Offers `action` on Enter, and going back on Esc. A question that opens in the middle of
    /// typing must use this, since the next letters of the text would answer it.
    pub fn enter_or_escape(
        self,
        label: impl Into<String>,
        action: impl FnOnce(&mut Context<P>) + 'static,
    ) -> Self {
        self.on_key(KeyCode::Enter, label, action)
            .on_key(KeyCode::Esc, "go back", |_| {})
            .suggesting_first()
    }

    fn on_key(
        mut self,
        key: KeyCode,
        label: impl Into<String>,
        action: impl FnOnce(&mut Context<P>) + 'static,
    ) -> Self {
        self.choices.push(Choice { key, label: label.into(), action: Box::new(action) });
        self
    }

    /// Marks the first choice, so that Enter takes it.
    pub fn suggesting_first(self) -> Self {
        Self { marked: Some(0), ..self }
    }

    fn move_mark(&mut self, by: isize) {
        let next = self.marked.map_or(0, |at| at.saturating_add_signed(by));
        self.marked = self.choices.len().checked_sub(1).map(|last| next.min(last));
    }

    fn accept(&mut self, cx: &mut Context<P>) {
        match self.marked {
            Some(at) => self.choose(cx, at),
            None if self.choices.is_empty() => cx.close::<Self>(),
            None => self.marked = Some(self.choices.len() - 1),
        }
    }

    fn choose(&mut self, cx: &mut Context<P>, at: usize) {
        cx.close::<Self>();
        (self.choices.remove(at).action)(cx);
    }
}

impl<P: Any> Layer for Menu<P> {
    type Own = P;

    const KEYMAP: &'static Keymap = &Keymap {
        title: "Questions",
        keys: &[
            &key_in::<P>("<Down>", "Next choice", |cx| {
                cx.with(|menu: &mut Self, _| menu.move_mark(1))
            })
            .hint("↑↓ choose"),
            &key_in::<P>("<Up>", "Previous choice", |cx| {
                cx.with(|menu: &mut Self, _| menu.move_mark(-1))
            }),
            &key_in::<P>("<Enter>", "Take the marked choice", |cx| cx.with(Self::accept))
                .hint("⏎ take it"),
            &key("<Esc> <C-c>", "Go back without choosing", |cx| cx.close::<Self>())
                .hint("Esc back"),
        ],
        commands: &[],
    };
    const PLACE: Place = Place::Dialog;

    fn input(&mut self, cx: &mut Context<P>, input: &Input) -> bool {
        let Input::Key(key) = input else { return false };
        let pressed = key.modifiers.is_empty().then(|| command_key(*key).code);
        // Enter is left to the keymap, which takes the marked choice.
        let pressed = pressed.filter(|&code| code != KeyCode::Enter);
        let chosen = self.choices.iter().position(|it| pressed == Some(it.key));
        chosen.inspect(|&at| self.choose(cx, at)).is_some()
    }

    fn draw(&self, scene: &Scene<P>, area: Rect, canvas: &mut Canvas) {
        let lines: Vec<_> = self.text.lines().map(printable).collect();
        let labels = self.choices.iter().map(|choice| {
            text::width(&choice.key_name()) + text::width(&scene.spelled(&choice.label))
        });
        let widest = lines.iter().map(|line| text::width(line)).chain(labels).max().unwrap_or(0);
        let width = widest.clamp(30, 72).min(area.width.saturating_sub(4).into());
        let rows: usize = lines.iter().map(|line| canvas.rows(line, width as u16).max(1)).sum();
        let gap = usize::from(rows > 0 && !self.choices.is_empty());
        let inner = canvas.popup(area, width, rows + gap + self.choices.len(), self.title.as_str());
        lines.iter().fold(0, |row, line| canvas.prose(inner, row, line, Style::new()).max(row + 1));
        for (row, choice) in self.choices.iter().enumerate() {
            let key = Span::styled(choice.key_name(), canvas.theme.accent().bold());
            let cells = canvas.line(
                inner,
                rows + gap + row,
                Line::from(vec![key, scene.spelled(&choice.label).into()]),
            );
            if self.marked == Some(row) {
                canvas.buffer.set_style(cells, canvas.theme.cursor());
            }
            canvas.on_click_in::<P>(cells, move |cx, _| {
                cx.with(|menu: &mut Self, cx| menu.choose(cx, row));
            });
        }
    }
}
