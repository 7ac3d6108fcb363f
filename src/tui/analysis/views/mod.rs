//! The views that take the whole screen, as tabs of one layer. Keys that they leave alone still work,
//! so a model can be trained while any of them is watched.

mod chart;
pub(super) mod densities;
pub(super) mod diagnosis;
pub(super) mod effects;
mod fits;
pub(super) mod map;
mod panels;
pub(super) mod segments;
pub(super) mod sequences;
mod stays;
pub(super) mod table;

use crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Span};

use super::Analysis;
use crate::files::output::Grid;
use crate::tui::context::{Context, KeyFn, Layer, Layers, Scene, key, key_in};
use crate::tui::draw::{Canvas, Theme, text};
use crate::tui::keymap::{Binding, Keymap};
use crate::tui::labels::has_distributions;
use crate::tui::state::{Pane, Place};
use crate::tui::terminal::Input;

pub(in crate::tui) static KEYMAPS: &[&Keymap] = &[
    &chart::KEYMAP,
    &segments::KEYMAP,
    &sequences::KEYMAP,
    &densities::KEYMAP,
    &stays::KEYMAP,
    &diagnosis::KEYMAP,
    &fits::KEYMAP,
    &effects::KEYMAP,
    &map::KEYMAP,
    &super::fitting::distributions::KEYMAP,
    &super::fitting::progress::KEYMAP,
];

const NEXT: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<Tab>", "Next view", |cx| turn(cx, View::ALL)).hint("Tab view");
const PREVIOUS: Binding<KeyFn<Analysis>> =
    key_in::<Analysis>("<BackTab>", "Previous view", |cx| turn(cx, View::ALL.into_iter().rev()));
const LEAVE: Binding<KeyFn<()>> =
    key("<Esc>", "Back to the trellis", |cx| cx.close::<View>()).hint("Esc back");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Chart,
    Segments,
    Sequences,
    Densities,
    Stays,
    Diagnosis,
    Fits,
    Effects,
    Map,
}

impl View {
    const ALL: [Self; 9] = [
        Self::Chart,
        Self::Segments,
        Self::Sequences,
        Self::Densities,
        Self::Stays,
        Self::Diagnosis,
        Self::Fits,
        Self::Effects,
        Self::Map,
    ];

    /// The key that opens it, and its name.
    pub fn label(self, theme: Theme) -> Line<'static> {
        let (key, name) = match self {
            Self::Chart => ("c", "chart"),
            Self::Segments => ("s", "segments"),
            Self::Sequences => ("S", "sequences"),
            Self::Densities => ("E", "densities"),
            Self::Stays => ("V", "stays"),
            Self::Diagnosis => ("D", "diagnose"),
            Self::Fits => ("C", "fits"),
            Self::Effects => ("B", "effects"),
            Self::Map => ("@", "map"),
        };
        Line::from(vec![
            Span::styled(format!(" {key} "), theme.accent()),
            format!("{name} ").into(),
        ])
    }

    /// Why there is nothing to show, if there is not.
    fn objection(self, scene: &Scene<Analysis>) -> Option<&'static str> {
        match self {
            Self::Densities if !has_distributions(scene.model()) => {
                Some("Only a model of numbers has densities to draw")
            }
            Self::Stays if !scene.model().normalized => {
                Some("Weights imply no distribution of durations")
            }
            Self::Effects if scene.model().effects.is_empty() => {
                Some("The model has no effects of covariates: try :add-term transitions ~ COLUMN")
            }
            Self::Map if map::source(scene).is_none() => {
                Some("Only a track has a map: read two columns of positions with --track X,Y")
            }
            Self::Fits if scene.own.fits.list.is_empty() => {
                Some("No models have been fitted: try :fit 2..4")
            }
            _ => None,
        }
    }

    /// The tabs that are worth a place in the bar.
    fn is_listed(self, scene: &Scene<Analysis>) -> bool {
        let is_trivial = match self {
            Self::Sequences => scene.data().len() == 1,
            Self::Stays => scene.model().transitions.durations().is_none(),
            _ => false,
        };
        Self::shown(scene.layers) == Some(self) || !is_trivial && self.objection(scene).is_none()
    }

    /// What it shows as a table, with the words for that, unless it is a plot or is not ready.
    pub fn grid(self, scene: &Scene<Analysis>) -> Option<(&'static str, Grid)> {
        match self {
            Self::Sequences => Some(("the list of sequences", sequences::grid(scene))),
            Self::Diagnosis => Some(("the findings", diagnosis::grid(scene)?)),
            Self::Fits => Some(("the fitted models", fits::grid(scene))),
            _ => None,
        }
    }

    pub fn shown(layers: &Layers) -> Option<Self> {
        layers.get::<Self>().copied()
    }

    pub fn toggle(self, cx: &mut Context<Analysis>) {
        match self.objection(&cx.scene()) {
            _ if Self::shown(cx.layers) == Some(self) => cx.close::<Self>(),
            Some(objection) => cx.warn(objection),
            None => {
                // Keys must not reach a pane that edits what cannot be seen.
                cx.ui.focus = Pane::Trellis;
                cx.open(self);
            }
        }
    }

    fn draw_tabs(self, scene: &Scene<Analysis>, row: Rect, canvas: &mut Canvas) {
        let (theme, mut column) = (canvas.theme, 1);
        let views: Vec<_> = Self::ALL.into_iter().filter(|view| view.is_listed(scene)).collect();
        let fits =
            views.iter().map(|view| view.label(theme).width()).sum::<usize>() < row.width.into();
        for view in views {
            let mut label = view.label(theme);
            if !fits && view != self {
                label.spans[1].content =
                    format!("{} ", text::clip(&label.spans[1].content, 3)).into();
            }
            let cells = canvas.put(row, column, 0, label);
            if view == self {
                canvas.buffer.set_style(cells, theme.cursor());
            }
            canvas.on_click_in::<Analysis>(cells, move |cx, _| cx.open(view));
            column += usize::from(cells.width);
        }
    }
}

fn turn(cx: &mut Context<Analysis>, order: impl IntoIterator<Item = View>) {
    let views: Vec<_> = order.into_iter().filter(|view| view.is_listed(&cx.scene())).collect();
    let at = views.iter().position(|&view| Some(view) == View::shown(cx.layers)).unwrap_or(0);
    cx.open(views[(at + 1) % views.len()]);
}

pub(super) fn refresh(cx: &mut Context<Analysis>) {
    let shown = View::shown(cx.layers);
    if shown.is_some_and(|view| view.objection(&cx.scene()).is_some()) {
        cx.close::<View>();
    }
    segments::refresh(cx, shown == Some(View::Segments));
    diagnosis::refresh(cx, shown == Some(View::Diagnosis));
    match shown {
        Some(View::Sequences) => sequences::refresh(cx),
        Some(View::Densities) => densities::refresh(cx),
        Some(View::Effects) => effects::refresh(cx),
        Some(View::Map) => map::refresh(cx),
        _ => {}
    }
}

impl Layer for View {
    type Own = Analysis;

    fn keymap(&self) -> &'static Keymap {
        KEYMAPS[*self as usize]
    }

    fn place(&self) -> Place {
        Place::Screen
    }

    /// Closes the view for keys that act on the main screen.
    fn input(&mut self, cx: &mut Context<Analysis>, input: &Input) -> bool {
        let is_for_panes = match input {
            Input::Key(key) => matches!(key.code, KeyCode::Char('1'..='5' | 'i' | 'z')),
            _ => matches!(input, Input::Paste(_)),
        };
        if is_for_panes {
            cx.close::<Self>();
        }
        false
    }

    fn draw(&self, scene: &Scene<Analysis>, area: Rect, canvas: &mut Canvas) {
        let [tabs, body] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        self.draw_tabs(scene, tabs, canvas);
        let draw = match self {
            Self::Chart => chart::draw,
            Self::Segments => segments::draw,
            Self::Sequences => sequences::draw,
            Self::Densities => densities::draw,
            Self::Stays => stays::draw,
            Self::Diagnosis => diagnosis::draw,
            Self::Fits => fits::draw,
            Self::Effects => effects::draw,
            Self::Map => map::draw,
        };
        draw(scene, body, canvas);
    }
}

/// Splits `area` into the overview and, beneath it, room for a `list` of so many rows if it can be had.
fn under_overview(scene: &Scene<Analysis>, area: Rect, list: u16, canvas: &mut Canvas) -> Rect {
    let rows =
        if area.height < 14 { 0 } else { area.height.saturating_sub(list).max(area.height / 3) };
    let [above, below] =
        Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).areas(area);
    super::overview::draw(scene, above, canvas, "Overview", false);
    below
}

/// Splits `area` for as many of `count` plots as fit, each of at least `least` cells, in reading order.
fn plot_places(area: Rect, count: usize, least: Size) -> Vec<Rect> {
    let across = usize::from(area.width / least.width).clamp(1, count.clamp(1, 4));
    // Two rows of wide plots read better than one of tall, thin ones.
    let down =
        usize::from(area.height / least.height).clamp(1, count.div_ceil(across.min(2)).max(1));
    let shown = count.min(across * down);
    let strips = Layout::vertical(vec![Constraint::Fill(1); down]).split(area);
    let places = |(row, strip): (usize, &Rect)| {
        Layout::horizontal(vec![Constraint::Fill(1); (shown + down - 1 - row) / down])
            .split(*strip)
            .to_vec()
    };
    strips.iter().enumerate().flat_map(places).collect()
}
