//! Asks which columns to use, where a command would have to give up.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Disk, load};
use crate::files::data::ColumnChoice;
use crate::model::{Transform, counted};
use crate::tui::context::{Context, Layer, Scene, key, key_in};
use crate::tui::disk;
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::state::Place;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Choosing columns",
    keys: &[
        &key_in::<Disk>("<Down> j", "Next column", |cx| {
            cx.with(|chooser: &mut Chooser, _| chooser.step(1))
        })
        .hint("↑↓ choose"),
        &key_in::<Disk>("<Up> k", "Previous column", |cx| {
            cx.with(|chooser: &mut Chooser, _| chooser.step(-1))
        }),
        &key_in::<Disk>("<Space>", "Mark the column, to use several", |cx| cx.with(Chooser::mark))
            .hint("Space mark"),
        &key_in::<Disk>("t", "Next transform", |cx| cx.with(Chooser::transform))
            .hint("t transform"),
        &key_in::<Disk>("T", "Label the steps with this column, or not", |cx| {
            cx.with(Chooser::time)
        })
        .hint("T as time"),
        &key_in::<Disk>("<Enter>", "Read the data", |cx| cx.with(Chooser::accept)).hint("⏎ open"),
        &key("<Esc>", "Go back to the model, if there is one", |cx| {
            if !cx.stop_work() && cx.has_model() {
                cx.close::<Chooser>();
            }
        }),
        &key_in("q <C-c>", "Quit", disk::save::quit).hint("q quit"),
    ],
    commands: &[],
};

/// It stays open until the data has been read, so that a choice that fails can be changed.
pub(in crate::tui) struct Chooser {
    choice: ColumnChoice,
    selected: usize,
    /// In the order that they were marked, which is the order that the model gets them in.
    marked: Vec<usize>,
    transform: Transform,
}

/// Opens the chooser.
pub(in crate::tui) fn choose_columns(cx: &mut Context<Disk>, choice: ColumnChoice) {
    if choice.candidates.is_empty() {
        return cx.fail(choice.error);
    }
    let selected = choice.candidates.iter().position(|column| column.numeric).unwrap_or(0);
    let transform = cx.launch.options.reading.transform.unwrap_or(Transform::None);
    cx.open(Chooser { choice, selected, marked: Vec::new(), transform });
}

impl Chooser {
    fn step(&mut self, rows: isize) {
        self.selected =
            self.selected.saturating_add_signed(rows).min(self.choice.candidates.len() - 1);
    }

    fn mark(&mut self, _: &mut Context<Disk>) {
        match self.marked.iter().position(|&column| column == self.selected) {
            Some(at) => _ = self.marked.remove(at),
            None => self.marked.push(self.selected),
        }
    }

    fn time(&mut self, cx: &mut Context<Disk>) {
        let (time, name) =
            (&mut cx.launch.options.reading.time, &self.choice.candidates[self.selected].name);
        *time = (time.as_ref() != Some(name)).then(|| name.clone());
    }

    fn transform(&mut self, _: &mut Context<Disk>) {
        self.transform = Transform::ALL[(self.transform as usize + 1) % Transform::ALL.len()];
    }

    fn accept(&mut self, cx: &mut Context<Disk>) {
        let chosen = if self.marked.is_empty() { &[self.selected][..] } else { &self.marked };
        if cx.has_model() && chosen.len() != self.choice.needed {
            return cx.warn(format!(
                "The model needs {}: Space marks one",
                counted(self.choice.needed, "column")
            ));
        }
        let reading = &mut cx.launch.options.reading;
        reading.columns =
            chosen.iter().map(|&at| self.choice.candidates[at].name.clone()).collect();
        reading.transform = Some(self.transform).filter(|&transform| transform != Transform::None);
        load::load_data(cx);
    }
}

impl Layer for Chooser {
    type Own = Disk;

    fn keymap(&self) -> &'static Keymap {
        &KEYMAP
    }

    fn place(&self) -> Place {
        Place::Dialog
    }

    fn draw(&self, scene: &Scene<Disk>, area: Rect, canvas: &mut Canvas) {
        let (columns, theme) = (&self.choice.candidates, canvas.theme);
        let inner =
            canvas.popup(area, 68, columns.len() + 2, "Which column holds the observations?");
        let width =
            columns.iter().map(|column| text::width(&column.name)).max().unwrap_or(0).min(24);
        let list = Rect { height: inner.height.saturating_sub(2), ..inner };
        let first = canvas.list(list, columns.len(), self.selected, |at| {
            let is_time = scene.launch.options.reading.time.as_ref() == Some(&columns[at].name);
            let mark = match self.marked.contains(&at) {
                true => "✓ ",
                false if is_time => "T ",
                false => "  ",
            };
            let samples = columns[at].samples.iter().take((64 - width) / 11);
            let samples: String = samples.map(|sample| text::pad(sample, 10) + " ").collect();
            Line::from(vec![
                mark.into(),
                text::pad(&columns[at].name, width + 2).into(),
                Span::styled(samples, theme.dim()),
            ])
        });
        canvas.on_click_in::<Disk>(list, move |cx, at| {
            cx.with(|chooser: &mut Self, _| {
                chooser.selected = first;
                chooser.step((at.y - list.y) as isize);
            });
        });
        let mut transforms = Line::from(Span::styled("transform ", theme.dim()));
        for &transform in Transform::ALL {
            let style = if transform == self.transform { theme.cursor() } else { theme.dim() };
            transforms.push_span(Span::styled(format!(" {transform} "), style));
        }
        canvas.line(inner, usize::from(list.height) + 1, transforms);
    }
}
