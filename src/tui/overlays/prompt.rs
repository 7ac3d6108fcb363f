//! A question on the bottom line, with completion. A refused answer stays there to be corrected.

use std::any::Any;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::text_input::TextInput;
use crate::tui::context::{Context, Layer, Scene, key, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::session::Session;
use crate::tui::state::{Outcome, Place, Refusal};
use crate::tui::terminal::Input;

/// A candidate for the whole answer, and the help that is listed beside it.
pub(crate) struct Completion {
    pub text: String,
    pub help: String,
}

impl From<String> for Completion {
    fn from(text: String) -> Self {
        Self { text, help: String::new() }
    }
}

type Answer<P> = Box<dyn Fn(&mut Context<P>, &str) -> Outcome>;
type Complete = Box<dyn Fn(&Session, &str) -> Vec<Completion>>;

pub(crate) struct Prompt<P = ()> {
    label: String,
    field: TextInput,
    answer: Answer<P>,
    complete: Complete,
    /// `None` until they are computed for the present text.
    completions: Option<Vec<Completion>>,
    chosen: Option<usize>,
    refusal: Option<String>,
    /// Whether the Model pane also shows the text, under its cursor.
    is_mirrored: bool,
}

impl<P: Any> Prompt<P> {
    /// A prompt that shows `label`, and passes the trimmed text to `answer`.
    pub fn new(
        label: impl Into<String>,
        answer: impl Fn(&mut Context<P>, &str) -> Outcome + 'static,
    ) -> Self {
        Self {
            label: label.into(),
            field: TextInput::default(),
            answer: Box::new(answer),
            complete: Box::new(|_, _| Vec::new()),
            completions: None,
            chosen: None,
            refusal: None,
            is_mirrored: false,
        }
    }

    /// Starts with `text` typed.
    pub fn typed(self, text: impl Into<String>) -> Self {
        Self { field: TextInput::new(text), ..self }
    }

    /// Starts with the reason that the text was refused.
    pub fn refused(self, refusal: Refusal) -> Self {
        Self { refusal: Some(refusal.0), ..self }
    }

    /// Shows the text under the Model pane's cursor as well.
    pub fn mirrored(self) -> Self {
        Self { is_mirrored: true, ..self }
    }

    /// The text for the Model pane to show, if the prompt is mirrored.
    pub fn mirror(&self) -> Option<&str> {
        self.is_mirrored.then(|| self.field.text())
    }

    pub fn completing<C: Into<Completion>>(
        self,
        complete: impl Fn(&Session, &str) -> Vec<C> + 'static,
    ) -> Self {
        let complete = move |cx: &Session, typed: &str| {
            complete(cx, typed).into_iter().map(Into::into).collect()
        };
        Self { complete: Box::new(complete), ..self }
    }

    fn accept(&mut self, cx: &mut Context<P>) {
        // It closes first, since the answer may open another prompt.
        cx.close::<Self>();
        if let Err(refusal) = (self.answer)(cx, self.field.text().trim()) {
            cx.open(std::mem::replace(self, Self::new("", |_, _| Ok(()))).refused(refusal));
        }
    }

    fn cycle(&mut self, forward: bool) {
        let Some(found) = self.completions.as_ref().filter(|found| !found.is_empty()) else {
            return;
        };
        let last = found.len() - 1;
        let chosen = match (self.chosen, forward) {
            (Some(at), true) if at < last => at + 1,
            (_, true) => 0,
            (Some(at @ 1..), false) => at - 1,
            (_, false) => last,
        };
        (self.field, self.chosen) = (TextInput::new(&found[chosen].text), Some(chosen));
        if last == 0 {
            (self.completions, self.chosen) = (None, None);
        }
    }

    fn draw_completions(&self, above: Rect, canvas: &mut Canvas) {
        let Some(found) = self.completions.as_ref().filter(|found| !found.is_empty()) else {
            return;
        };
        let widest = |cells: fn(&Completion) -> usize| found.iter().map(cells).max().unwrap_or(0);
        let names = widest(|one| text::width(&one.text)).min(48);
        let width = (names + widest(|one| text::width(&one.help)) + 6).min(above.width.into());
        let height = (found.len().min(10) as u16 + 2).min(above.height);
        let frame = Rect::new(above.x, above.bottom() - height, width.max(9) as u16, height);
        canvas.clear(frame);
        let (inner, dim) = (canvas.frame(frame, "Tab", false), canvas.theme.dim());
        let row = |at: usize| {
            let Completion { text, help } = &found[at];
            Line::from(vec![text::pad(text, names + 2).into(), Span::styled(help, dim)])
        };
        match self.chosen {
            Some(chosen) => _ = canvas.list(inner, found.len(), chosen, row),
            None => canvas.paragraph(inner, (0..found.len()).map(row)),
        }
    }
}

impl<P: Any> Layer for Prompt<P> {
    type Own = P;

    const KEYMAP: &'static Keymap = &Keymap {
        title: "Typing an answer or a command",
        keys: &[
            &key_in::<P>("<Enter>", "Accept", |cx| cx.with(Self::accept)),
            &key_in::<P>(
                "<Tab> <Down>",
                "Next completion; on a number of the model, accept",
                |cx| {
                    cx.with(|prompt: &mut Self, cx| {
                        if prompt.is_mirrored { prompt.accept(cx) } else { prompt.cycle(true) }
                    });
                },
            ),
            &key_in::<P>("<BackTab> <Up>", "Previous completion", |cx| {
                cx.with(|prompt: &mut Self, _| prompt.cycle(false));
            }),
            &key("<Esc> <C-c>", "Cancel", |cx| cx.close::<Self>()),
        ],
        commands: &[],
    };
    const PLACE: Place = Place::Bottom;

    fn input(&mut self, _: &mut Context<P>, input: &Input) -> bool {
        let taken = self.field.input(input);
        if taken {
            (self.completions, self.chosen, self.refusal) = (None, None, None);
        }
        taken
    }

    fn refresh(&mut self, cx: &mut Context<P>) {
        self.completions.get_or_insert_with(|| (self.complete)(cx, self.field.text()));
    }

    fn draw(&self, _: &Scene<P>, screen: Rect, canvas: &mut Canvas) {
        let above = Rect { height: screen.height.saturating_sub(1), ..screen };
        let bottom = Rect { y: above.bottom(), height: 1, ..screen };
        let label = text::fit(&self.label, usize::from(screen.width) * 2 / 3);
        let label = canvas.put(bottom, 1, 0, Span::styled(label, canvas.theme.accent()));
        let rest = Rect { x: label.right(), ..bottom }.intersection(screen);
        let keys = "Enter accepts  Esc cancels ";
        if text::width(self.field.text()) + keys.len() + 2 <= rest.width.into() {
            canvas.right(rest, 0, Span::styled(keys, canvas.theme.dim()));
        }
        self.field.draw(rest, canvas);
        match &self.refusal {
            Some(refusal) => canvas.banner(above, refusal, canvas.theme.warning()),
            None => self.draw_completions(above, canvas),
        }
    }
}

const MAX_COMPLETIONS: usize = 200;

/// The `names` that begin with `typed`, ignoring ASCII case, up to [`MAX_COMPLETIONS`] of them.
pub(crate) fn starting<'a>(names: impl IntoIterator<Item = &'a str>, typed: &str) -> Vec<String> {
    let begins =
        |name: &&str| name.get(..typed.len()).is_some_and(|s| s.eq_ignore_ascii_case(typed));
    names.into_iter().filter(begins).take(MAX_COMPLETIONS).map(str::to_owned).collect()
}
