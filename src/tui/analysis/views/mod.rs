//! The full-screen views, as tabs of one layer. Keys that they do not bind still work, so a model
//! can be trained while any of them is open.
//!
//! Each view has its own state and reads no other's. This file passes it whatever else it needs.

mod chart;
mod densities;
mod diagnosis;
mod effects;
mod fits;
mod keys;
mod map;
mod panels;
mod plots;
mod segments;
mod sequences;
mod stays;

use std::any::Any;

use crossterm::event::KeyCode;
use densities::Weights;
use ratatui::layout::{Constraint, Layout, Rect};

use super::fitting::fits::Fits;
use super::overview::state::Overview;
use super::{export, fitting, overview};
use crate::figures::FigureKind;
use crate::files::output::Grid;
use crate::tui::context::{AnyLayer, Parts};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::has_distributions;
use crate::tui::session::Session;
use crate::tui::state::{Pane, Place, View, ViewAction};
use crate::tui::terminal::Input;

/// The views' tables in the order of [`View::ALL`], and then those of the dialogs of a fit.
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
    &fitting::dialog::KEYMAP,
    &fitting::progress::KEYMAP,
];

pub(super) fn states() -> [Box<dyn Any>; 6] {
    [
        Box::<segments::Segments>::default(),
        Box::<sequences::Sequences>::default(),
        Box::<densities::Densities>::default(),
        Box::<diagnosis::Checks>::default(),
        Box::<effects::Effects>::default(),
        Box::<map::Map>::default(),
    ]
}

/// The reason that `view` has nothing to show, if there is one.
fn unavailable(view: View, parts: &Parts) -> Option<&'static str> {
    let model = parts.session.model();
    Some(match view {
        View::Densities if !has_distributions(model) => {
            "Only a model of numbers has densities to draw"
        }
        View::Stays if !model.normalized => "Weights imply no distribution of durations",
        View::Effects if model.effects.is_empty() => {
            "The model has no effects of covariates: try :add-term transitions ~ COLUMN"
        }
        View::Map if map::source(&parts.session).is_none() => {
            "Only a track has a map: read two columns of positions with --track X,Y"
        }
        View::Fits if parts.scene::<Fits>().own.list.is_empty() => {
            "No models have been fitted: try :fit 2..4"
        }
        _ => return None,
    })
}

/// The views that get a tab: the open one, and those that are available and not trivial.
fn listed(parts: &Parts) -> Vec<View> {
    let is_trivial = |view| match view {
        View::Sequences => parts.session.data().len() == 1,
        View::Stays => parts.session.model().transitions.durations().is_none(),
        _ => false,
    };
    let is_listed = |&view: &View| {
        parts.layers.view() == Some(view) || !is_trivial(view) && unavailable(view, parts).is_none()
    };
    View::ALL.into_iter().filter(is_listed).collect()
}

fn open(parts: &mut Parts, view: View) {
    if let Some(reason) = unavailable(view, parts) {
        return parts.session.warn(reason);
    }
    // Keys that the view does not bind must not edit a pane that it hides.
    parts.session.ui.focus = Pane::Trellis;
    parts.layers.open(Tabs(view));
}

fn cycle(parts: &mut Parts, by: isize) {
    let views = listed(parts);
    let at = views.iter().position(|&view| Some(view) == parts.layers.view()).unwrap_or(0);
    open(parts, views[(at + views.len()).saturating_add_signed(by) % views.len()]);
}

pub(in crate::tui) fn perform(parts: &mut Parts, action: ViewAction) {
    match action {
        ViewAction::Toggle(view) if parts.layers.view() == Some(view) => {
            parts.layers.close::<Tabs>()
        }
        ViewAction::Open(view) | ViewAction::Toggle(view) => open(parts, view),
        ViewAction::Next => cycle(parts, 1),
        ViewAction::Previous => cycle(parts, -1),
        ViewAction::Close => parts.layers.close::<Tabs>(),
        ViewAction::Chart(steps) => {
            parts.context::<Overview>().own.window.frame(steps);
            open(parts, View::Chart);
        }
        ViewAction::Export(path, format) => match table(parts) {
            Some((subject, grid)) => {
                export::save_table(&mut parts.context(), subject, grid, format, path)
            }
            None => parts.session.warn("This view has no numbers to write just now"),
        },
    }
}

/// A description of the open view and its numbers, once they are ready. It is `None` for the chart
/// and the list of segments, whose export runs in the background.
fn table(parts: &Parts) -> Option<(&'static str, Grid)> {
    Some(match parts.layers.view()? {
        View::Chart | View::Segments => return None,
        View::Sequences => ("the list of sequences", sequences::grid(&parts.scene())),
        View::Densities => {
            ("the densities", densities::grid(&parts.scene(), &Weights::of(&parts.scene()))?)
        }
        View::Stays => ("the distributions of stays", stays::grid(&parts.session)),
        View::Diagnosis => ("the findings", diagnosis::grid(&parts.scene())?),
        View::Fits => ("the fitted models", fits::grid(&parts.scene())),
        View::Effects => ("the curves", effects::grid(&parts.scene())?),
        View::Map => (
            "the positions that are drawn",
            map::grid(&parts.scene(), Overview::in_view(&parts.scene()))?,
        ),
    })
}

pub(super) fn refresh(parts: &mut Parts) {
    if parts.layers.view().is_some_and(|view| unavailable(view, parts).is_some()) {
        parts.layers.close::<Tabs>();
    }
    let shown = parts.layers.view();
    segments::refresh(&mut parts.context(), shown == Some(View::Segments));
    diagnosis::refresh(&mut parts.context(), shown == Some(View::Diagnosis));
    match shown {
        Some(View::Sequences) => sequences::refresh(&mut parts.context()),
        Some(View::Densities) => {
            let weights = Weights::of(&parts.scene());
            densities::refresh(&mut parts.context(), &weights);
        }
        Some(View::Effects) => effects::refresh(&mut parts.context()),
        Some(View::Map) => map::refresh(&mut parts.context()),
        _ => {}
    }
}

/// The layer that shows a view, under the row of tabs.
struct Tabs(View);

impl AnyLayer for Tabs {
    fn view(&self) -> Option<View> {
        Some(self.0)
    }

    fn figure(&self) -> Option<FigureKind> {
        Some(match self.0 {
            View::Densities => FigureKind::Densities,
            View::Diagnosis => FigureKind::Residuals,
            View::Effects => FigureKind::Effects,
            _ => FigureKind::Series,
        })
    }

    fn keys(&self, _: &Session) -> Option<&'static Keymap> {
        Some(KEYMAPS[self.0 as usize])
    }

    fn placement(&self) -> Place {
        Place::Screen
    }

    /// Closes the view for keys that act on the main screen.
    fn offer(&mut self, parts: &mut Parts, input: &Input) -> bool {
        let is_for_panes = match input {
            Input::Key(key) => matches!(key.code, KeyCode::Char('1'..='5' | 'i' | 'z')),
            _ => matches!(input, Input::Paste(_)),
        };
        if is_for_panes {
            parts.layers.close::<Self>();
        }
        false
    }

    fn paint(&self, parts: &Parts, area: Rect, canvas: &mut Canvas) {
        let [tabs, body] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        draw_tabs(&listed(parts), self.0, tabs, canvas);
        let overview = &parts.scene::<Overview>();
        // Draws the overview, and returns the area under it for a list of `rows`. The overview
        // keeps at least a third of the height, except on a low screen, where it is left out.
        let mut under_overview = |rows: u16| {
            let height = body.height.saturating_sub(rows).max(body.height / 3)
                * u16::from(body.height >= 14);
            let [above, below] =
                Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(body);
            overview::draw(overview, above, canvas, "Overview", false);
            below
        };
        match self.0 {
            View::Chart => chart::draw(overview, body, canvas),
            View::Segments => segments::draw(&parts.scene(), under_overview(u16::MAX), canvas),
            View::Sequences => sequences::draw(&parts.scene(), body, canvas),
            View::Densities => {
                densities::draw(&parts.scene(), &Weights::of(overview), body, canvas)
            }
            View::Stays => stays::draw(&parts.scene(), body, canvas),
            View::Diagnosis => diagnosis::draw(&parts.scene(), body, canvas),
            View::Fits => {
                let scene = &parts.scene::<Fits>();
                fits::draw(scene, under_overview(scene.own.list.len() as u16 + 7), canvas);
            }
            View::Effects => effects::draw(&parts.scene(), body, canvas),
            View::Map => map::draw(&parts.scene(), Overview::in_view(overview), body, canvas),
        }
    }
}

fn draw_tabs(views: &[View], shown: View, row: Rect, canvas: &mut Canvas) {
    let (theme, mut column) = (canvas.theme, 1);
    let fits = views.iter().map(|view| view.label(theme).width()).sum::<usize>() < row.width.into();
    for &view in views {
        let mut label = view.label(theme);
        if !fits && view != shown {
            label.spans[1].content = format!("{} ", text::clip(&label.spans[1].content, 3)).into();
        }
        let cells = canvas.put(row, column, 0, label);
        if view == shown {
            canvas.buffer.set_style(cells, theme.cursor());
        }
        canvas.on_click(cells, move |cx, _| cx.request_view(ViewAction::Open(view)));
        column += usize::from(cells.width);
    }
}
