//! A tour of the main screen. Each stop asks for one key, and ends once that key has had its
//! effect.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::workspace::{self, Lessons};
use crate::explain::Quantity;
use crate::tui::context::{Context, Layer, Scene, key};
use crate::tui::disk::recovery;
use crate::tui::draw::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::overlays::Menu;
use crate::tui::state::{Pane, Place};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "In the tour",
    keys: &[&key("T", "Do what the tour asks, and go to its next stop", |cx| cx.with(Tour::skip))
        .hint("T skip")],
    commands: &[],
};

struct Stop {
    /// The view of the trellis that the text assumes. If there is one, the trellis also gets the
    /// focus.
    view: Option<Quantity>,
    text: &'static str,
    /// Does what the text asks for, so that the next stop's text is true after a skip.
    skip: fn(&mut Context),
    is_done: fn(&Scene) -> bool,
}

const STOPS: &[Stop] = &[
    Stop {
        view: Some(Quantity::Alpha),
        text: "In a hidden Markov model, a state that you cannot see changes from step to step \
                (π and A), and each state shows something that you can (B). Press →.",
        skip: |cx| cx.go_to(1),
        is_done: |scene| {
            scene.cursor.step > 0
                || scene.sequence().len() == 1 && scene.ui.pressed[0] == KeyCode::Right
        },
    },
    Stop {
        view: Some(Quantity::Alpha),
        text: "The trellis has a column for each step and a row for each state. Why works out the \
                number under the cursor. Press Enter to follow its largest term back.",
        skip: |cx| cx.go_to(0),
        is_done: |scene| scene.cursor.step == 0,
    },
    Stop {
        view: Some(Quantity::Alpha),
        text: "α runs forward, and sums to how likely the data is. β runs backward. \
                Press ↓ past the last state to see β.",
        skip: |cx| cx.cursor.quantity = Quantity::Beta,
        is_done: |scene| scene.cursor.quantity == Quantity::Beta,
    },
    Stop {
        view: Some(Quantity::Beta),
        text: "The keys 1 to 5 change the view. Press 3 for Viterbi, which finds the likeliest \
                path of hidden states.",
        skip: |cx| cx.cursor.quantity = Quantity::Delta,
        is_done: |scene| scene.cursor.quantity == Quantity::Delta,
    },
    Stop {
        view: Some(Quantity::Delta),
        text: "● marks the best path. Now let the model learn from the data: press . for one \
                Baum-Welch update.",
        skip: |cx| cx.step_through_updates(1),
        is_done: |scene| scene.run().is_some(),
    },
    Stop {
        view: Some(Quantity::Delta),
        text: "The model has changed. Press Tab to go to its numbers, and Why will show what changed \
                each one.",
        skip: |cx| cx.ui.focus = Pane::Model,
        is_done: |scene| scene.ui.focus == Pane::Model,
    },
    Stop {
        view: None,
        text: "The arrows pick a number, and Enter types over it. Press u to undo the update.",
        skip: |cx| cx.undo(),
        is_done: |scene| scene.run().is_none(),
    },
    Stop {
        view: None,
        text: "That is the whole screen. ? lists every key. Press M for the lessons: walk-throughs, \
                best paths, forecasts and more.",
        skip: |cx| cx.ui.focus = Pane::Trellis,
        is_done: |scene| scene.layers.get::<Menu>().is_some(),
    },
];

/// The stops about training, which are skipped if the model cannot be trained on the data.
const TRAINING_STOPS: std::ops::Range<usize> = 4..7;

struct Tour {
    at: usize,
}

pub(super) fn open(cx: &mut Context) {
    cx.show(Quantity::Alpha.at(0, 0));
    workspace::open_on_data(cx, Tour { at: 0 });
}

/// Offers the tour, the first time that this user has a model on screen.
pub(super) fn greet(cx: &mut Context<Lessons>) {
    let is_free = cx.ui.message.is_none() && cx.has_model() && !cx.sequence().is_empty();
    if cx.is_live && is_free && !std::mem::replace(&mut cx.own.has_greeted, true) {
        let is_first = |home: std::path::PathBuf| {
            std::fs::create_dir_all(&home)
                .and_then(|()| std::fs::File::create_new(home.join("greeted")))
                .is_ok()
        };
        if recovery::home().is_some_and(is_first) {
            cx.inform("New here? Press T for a one-minute tour, or ? for every key");
        }
    }
}

impl Tour {
    fn skip(&mut self, cx: &mut Context) {
        (STOPS[self.at].skip)(cx);
        // The update is made in the background, and `refresh` advances the tour when it is done.
        if self.at != TRAINING_STOPS.start {
            self.advance(cx);
        }
    }

    fn advance(&mut self, cx: &mut Context) {
        let is_possible = cx.checkpoints().is_none_or(|it| it.score().impossible_at.is_none());
        let can_train = cx.model().normalized && is_possible;
        let at = if self.at + 1 == TRAINING_STOPS.start && !can_train {
            TRAINING_STOPS.end
        } else {
            self.at + 1
        };
        let Some(next) = STOPS.get(at) else { return cx.close::<Self>() };
        self.at = at;
        if let Some(view) = next.view {
            (cx.cursor.quantity, cx.ui.focus) = (view, Pane::Trellis);
        }
    }
}

impl Layer for Tour {
    type Own = ();

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Popup;
    const IS_LESSON: bool = true;

    fn draw(&self, scene: &Scene, body: Rect, canvas: &mut Canvas) {
        let text = STOPS[self.at].text;
        let needed = canvas.rows(text, body.width.saturating_sub(4)) as u16 + 2;
        let strip =
            scene.layout().area(Pane::Observations).filter(|area| area.right() == body.right());
        let covered = strip.map_or(0, |area| area.height);
        let height = needed.max(covered).min(body.height);
        let frame = Rect { y: body.bottom() - height, height, ..body };
        canvas.clear(frame);
        let inner = canvas.frame(frame, format!("Tour {}/{}", self.at + 1, STOPS.len()), true);
        canvas.prose(inner, 0, text, Style::new().bold());
        canvas.hints(frame, ["T skip", "Esc leave"]);
    }

    fn refresh(&mut self, cx: &mut Context) {
        if (STOPS[self.at].is_done)(&cx.scene()) {
            self.advance(cx);
        }
    }
}
