//! The dialog that asks which columns of a table to read. A command reports an error instead.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::state::Disk;
use crate::files::data::{Candidate, ColumnChoice, Options};
use crate::model::{Transform, counted};
use crate::tui::context::{Context, Layer, Scene, key, key_in};
use crate::tui::draw::{Canvas, Theme, text};
use crate::tui::keymap::Keymap;
use crate::tui::state::{Action, Place};

/// The width of the dialog, and of a column's role.
const WIDTH: usize = 72;
const ROLE_WIDTH: usize = 13;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Choosing columns",
    keys: &[
        &key_in::<Disk>("<Down> j", "Next column", |cx| {
            cx.with(|chooser: &mut Chooser, _| chooser.move_selection(1))
        }),
        &key_in::<Disk>("<Up> k", "Previous column", |cx| {
            cx.with(|chooser: &mut Chooser, _| chooser.move_selection(-1))
        }),
        &key_in::<Disk>("<Space>", "Mark the column, to use several", |cx| {
            cx.with(Chooser::toggle_mark)
        })
        .hint("Space mark"),
        &key_in::<Disk>("b", "This column gives each row's sequence", |cx| {
            assign(cx, Role::Sequence)
        })
        .hint("b by"),
        &key_in::<Disk>("T", "This column gives each step's time", |cx| assign(cx, Role::Time))
            .hint("T time"),
        &key_in::<Disk>("L", "This column holds known states", |cx| assign(cx, Role::Labels))
            .hint("L labels"),
        &key_in::<Disk>("t", "Next transform", |cx| cx.with(Chooser::next_transform))
            .hint("t transform"),
        &key_in::<Disk>("p", "The two marked columns are positions: read steps and turns", |cx| {
            cx.with(Chooser::accept_track)
        })
        .hint("p track"),
        &key_in::<Disk>("<Enter>", "Read the data", |cx| cx.with(Chooser::accept)).hint("⏎ open"),
        &key_in("<Esc>", "Go back to the model, if there is one", cancel),
        &key("q <C-c>", "Quit", |cx| cx.request(Action::Quit)).hint("q quit"),
    ],
    commands: &[],
};

/// The dialog stays open until the data has been read, so that a choice that fails can be changed.
pub(in crate::tui) struct Chooser {
    choice: ColumnChoice,
    /// The candidates for the observations, and then the columns that can only have another role.
    columns: Vec<Candidate>,
    selected: usize,
    /// The columns of observations, in the order of marking, which becomes their order in the
    /// model.
    marked: Vec<usize>,
    transform: Transform,
}

/// What a column can be for, other than the observations.
#[derive(Clone, Copy)]
enum Role {
    Sequence,
    Time,
    Labels,
}

impl Role {
    const ALL: [Self; 3] = [Self::Sequence, Self::Time, Self::Labels];

    fn key(self) -> char {
        match self {
            Self::Sequence => 'b',
            Self::Time => 'T',
            Self::Labels => 'L',
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Sequence => "sequence",
            Self::Time => "time",
            Self::Labels => "labels",
        }
    }

    /// The columns whose values suit this role.
    fn candidates(self, choice: &ColumnChoice) -> &[Candidate] {
        match self {
            Self::Sequence => &choice.groups,
            Self::Time => &choice.times,
            Self::Labels => &choice.labels,
        }
    }

    fn column(self, options: &Options) -> Option<&String> {
        match self {
            Self::Sequence => options.reading.by.as_ref(),
            Self::Time => options.reading.time.as_ref(),
            Self::Labels => options.labels.as_ref(),
        }
    }

    fn set(self, options: &mut Options, column: Option<String>) {
        match self {
            Self::Sequence => options.reading.by = column,
            Self::Time => options.reading.time = column,
            Self::Labels => options.labels = column,
        }
    }
}

pub(in crate::tui) fn choose_columns(cx: &mut Context<Disk>, choice: ColumnChoice) {
    if choice.candidates.is_empty() {
        return cx.fail(choice.error);
    }
    let mut columns = choice.candidates.clone();
    for other in Role::ALL.into_iter().flat_map(|role| role.candidates(&choice)) {
        if !columns.contains(other) {
            columns.push(other.clone());
        }
    }
    let selected = choice
        .candidates
        .iter()
        .position(|column| column.numeric && !choice.groups.contains(column))
        .unwrap_or(0);
    let transform = cx.launch.options.reading.transform.unwrap_or(Transform::None);
    cx.open(Chooser { choice, columns, selected, marked: Vec::new(), transform });
}

fn cancel(cx: &mut Context<Disk>) {
    if !cx.stop_work() && cx.has_model() {
        cx.close::<Chooser>();
        if let Some(launch) = cx.own.launch_before_choice.take() {
            cx.launch = launch;
        }
    }
}

/// Gives the selected column `role`, or takes it away. A column has one role at most.
fn assign(cx: &mut Context<Disk>, role: Role) {
    cx.with(|chooser: &mut Chooser, cx| {
        let had_role = role.column(&cx.launch.options) == Some(chooser.name());
        chooser.clear_role(&mut cx.launch.options);
        chooser.marked.retain(|&column| column != chooser.selected);
        role.set(&mut cx.launch.options, (!had_role).then(|| chooser.name().clone()));
    });
}

impl Chooser {
    fn name(&self) -> &String {
        &self.columns[self.selected].name
    }

    fn clear_role(&self, options: &mut Options) {
        for role in Role::ALL {
            if role.column(options) == Some(self.name()) {
                role.set(options, None);
            }
        }
    }

    fn move_selection(&mut self, rows: isize) {
        self.selected = self.selected.saturating_add_signed(rows).min(self.columns.len() - 1);
    }

    fn toggle_mark(&mut self, cx: &mut Context<Disk>) {
        self.clear_role(&mut cx.launch.options);
        match self.marked.iter().position(|&column| column == self.selected) {
            Some(at) => _ = self.marked.remove(at),
            None => self.marked.push(self.selected),
        }
    }

    fn next_transform(&mut self, _: &mut Context<Disk>) {
        self.transform = Transform::ALL[(self.transform as usize + 1) % Transform::ALL.len()];
    }

    fn chosen(&self) -> Vec<String> {
        let chosen = if self.marked.is_empty() { &[self.selected][..] } else { &self.marked };
        chosen.iter().map(|&at| self.columns[at].name.clone()).collect()
    }

    fn accept(&mut self, cx: &mut Context<Disk>) {
        let chosen = self.chosen();
        if cx.has_model() && chosen.len() != self.choice.needed {
            return cx.warn(format!(
                "The model needs {}: Space marks one",
                counted(self.choice.needed, "column")
            ));
        }
        if self.marked.is_empty() && self.role_of(self.selected, &cx.launch.options).is_some() {
            return cx
                .warn("Go to the column that holds the observations, or mark several with Space");
        }
        let reading = &mut cx.launch.options.reading;
        (reading.columns, reading.track) = (chosen, Vec::new());
        reading.transform = Some(self.transform).filter(|&transform| transform != Transform::None);
        cx.request(Action::ReadData);
    }

    fn accept_track(&mut self, cx: &mut Context<Disk>) {
        if self.marked.len() != 2 {
            return cx.warn("Mark the two columns of positions with Space first");
        }
        let reading = &mut cx.launch.options.reading;
        (reading.columns, reading.track, reading.transform) =
            (vec!["step".into(), "angle".into()], self.chosen(), None);
        cx.request(Action::ReadData);
    }

    fn role_of(&self, column: usize, options: &Options) -> Option<Role> {
        Role::ALL.into_iter().find(|role| role.column(options) == Some(&self.columns[column].name))
    }

    /// The role of a column. If it has none, a role that it would suit is shown dimmed, with its
    /// key.
    fn role_label(&self, column: usize, options: &Options, theme: Theme) -> Span<'static> {
        let is_suggested = |role: &Role| {
            role.column(options).is_none()
                && role.candidates(&self.choice).contains(&self.columns[column])
        };
        let (words, style) =
            match (self.role_of(column, options), Role::ALL.into_iter().find(is_suggested)) {
                _ if self.marked.contains(&column) => ("✓ values".into(), theme.good()),
                (Some(role), _) => (format!("✓ {}", role.name()), theme.good()),
                (None, Some(role)) => (format!("{} {}?", role.key(), role.name()), theme.dim()),
                (None, None) => (String::new(), theme.dim()),
            };
        Span::styled(text::pad(&words, ROLE_WIDTH), style)
    }
}

impl Layer for Chooser {
    type Own = Disk;

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Dialog;

    fn draw(&self, scene: &Scene<Disk>, area: Rect, canvas: &mut Canvas) {
        let (columns, theme) = (&self.columns, canvas.theme);
        let inner =
            canvas.popup(area, WIDTH, columns.len() + 2, "Which column holds the observations?");
        let width =
            columns.iter().map(|column| text::width(&column.name)).max().unwrap_or(0).min(24);
        let list = Rect { height: inner.height.saturating_sub(2), ..inner };
        let first = canvas.list(list, columns.len(), self.selected, |at| {
            let samples = columns[at].samples.iter().take((WIDTH - ROLE_WIDTH - width - 2) / 11);
            let samples: String = samples.map(|sample| text::pad(sample, 10) + " ").collect();
            Line::from(vec![
                text::pad(&columns[at].name, width + 2).into(),
                self.role_label(at, &scene.launch.options, theme),
                Span::styled(samples, theme.dim()),
            ])
        });
        canvas.on_click_in::<Disk>(list, move |cx, at| {
            cx.with(|chooser: &mut Self, _| {
                chooser.selected = first;
                chooser.move_selection((at.y - list.y) as isize);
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
