//! Each transition, stationary share and parameter as a curve over a covariate, with its interval.

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Margin, Rect, Size};
use ratatui::text::{Line, Span};

use super::keys::{LEAVE, NEXT, NEXT_STATE, PREVIOUS, PREVIOUS_STATE};
use super::plots::{notice, plot_places};
use crate::engine::{EffectCurves, EffectPanel, Estimate, effect_curves};
use crate::files::output::{Grid, Value};
use crate::model::{Model, printable};
use crate::tui::context::{Context, Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::short_name;
use crate::tui::plot::{self, Plot};

const JOB: &str = "effect curves";
const MAX_PANELS: usize = 200;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Effects",
    keys: &[
        &key_in::<Effects>("<Right> l", "Next plot", |cx| cx.own.cycle_panels(1)).hint("←→ plots"),
        &key_in::<Effects>("<Left> h", "The plot before", |cx| cx.own.cycle_panels(-1)),
        &NEXT_STATE,
        &PREVIOUS_STATE,
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

#[derive(Default)]
pub(super) struct Effects {
    asked: Option<Request>,
    shown: Option<Shown>,
    first_panel: usize,
}

#[derive(Clone, Copy, PartialEq)]
struct Request {
    revision: u64,
    has_bands: bool,
}

struct Shown {
    request: Request,
    /// The model that the curves are of. The one on screen may have other states by now.
    model: Arc<Model>,
    curves: Result<EffectCurves, String>,
}

impl Effects {
    fn cycle_panels(&mut self, by: isize) {
        let curves = self.shown.as_ref().and_then(|shown| shown.curves.as_ref().ok());
        let count = curves.map_or(0, |curves| curves.panels.len()).max(1);
        self.first_panel = (self.first_panel + count).saturating_add_signed(by) % count;
    }
}

pub(super) fn refresh(cx: &mut Context<Effects>) {
    cx.want_errors();
    let summary = cx.errors().and_then(|errors| errors.as_ref().ok()).cloned();
    let request = Request { revision: cx.revision(), has_bands: summary.is_some() };
    if cx.is_running(JOB) || cx.own.asked.replace(request) == Some(request) {
        return;
    }
    let (model, data) = (Arc::clone(cx.model()), Arc::clone(cx.data()));
    let work = move |_: &_| {
        let curves = effect_curves(&model, &data, summary.as_deref(), MAX_PANELS)
            .map_err(|error| error.to_string());
        Shown { request, model, curves }
    };
    cx.spawn(JOB, work, |cx, shown| cx.own.shown = Some(shown));
}

pub(super) fn draw(scene: &Scene<Effects>, area: Rect, canvas: &mut Canvas) {
    let (Effects { shown, first_panel, .. }, theme) = (scene.own, canvas.theme);
    let (shown, panels) = match shown.as_ref().map(|shown| (shown, &shown.curves)) {
        Some((shown, Ok(curves))) => (shown, &curves.panels),
        Some((_, Err(reason))) => return notice("Effects", reason, area, canvas),
        None => return notice("Effects", "Working it out…", area, canvas),
    };
    let [plots, legend] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(2)]).areas(area);
    let places = plot_places(plots, panels.len(), Size::new(40, 9));
    for (at, &place) in (*first_panel..).zip(&places) {
        draw_panel(&panels[at % panels.len()], scene.cursor.state, place, canvas);
    }
    if places.len() < panels.len() {
        let more = Span::styled(format!("→ {} more", panels.len() - places.len()), theme.accent());
        canvas.caption(plots, plots.height.saturating_sub(1), more);
    }
    let (legend, states) = (legend.inner(Margin::new(1, 0)), &shown.model.states);
    let name = |state| {
        let style = if state == scene.cursor.state {
            theme.state(state).reversed()
        } else {
            theme.state(state)
        };
        [Span::styled(format!("━━ {}", short_name(states, state, 12)), style), "  ".into()]
    };
    let mut key = Line::from_iter((0..states.len().min(12)).flat_map(name));
    let notes =
        ["A move has the colour of the state that it leaves.", "(for a move, the state it leaves)"];
    let note = notes.into_iter().find(|note| key.width() + note.len() <= legend.width.into());
    key.extend(note.map(|note| Span::styled(note, theme.dim())));
    canvas.line(legend, 0, key);
    let (status, style) = match scene.errors() {
        _ if shown.request.revision != scene.revision() => ("updating…".into(), theme.lit()),
        Some(Ok(_)) if shown.request.has_bands => (
            "Shaded: 95% intervals (↑↓ if they overlap). Other covariates at their means.".into(),
            theme.dim(),
        ),
        Some(Err(reason)) => (format!("No intervals: {}", printable(reason)), theme.dim()),
        None if !scene.is_finding_errors() => {
            (":errors works out the intervals.".into(), theme.dim())
        }
        _ => ("Working out the intervals…".into(), theme.lit()),
    };
    canvas.line(legend, 1, Span::styled(text::fit(&status, legend.width.into()), style));
}

/// Whether the confidence intervals of two estimates overlap.
fn overlap(one: &Estimate, other: &Estimate) -> bool {
    one.interval.zip(other.interval).is_some_and(|(a, b)| a.lower < b.upper && b.lower < a.upper)
}

fn draw_panel(panel: &EffectPanel, chosen: usize, area: Rect, canvas: &mut Canvas) {
    let title = printable(&format!("{} by {}", panel.title, panel.covariate)).into_owned();
    let inner = canvas.frame(area, text::fit(&title, area.width.saturating_sub(4).into()), false);
    let theme = canvas.theme;
    let [low, high] = panel.range();
    // A flat curve gets an axis in proportion to its value.
    let margin = (0.02 * high.abs() - (high - low)).max(0.0) / 2.0;
    let (first, last) = (panel.xs[0], panel.xs[panel.xs.len() - 1]);
    let (x, y) = (plot::extent(first, last), plot::extent(low - margin, high + margin));
    let plot = match panel.names.is_empty() {
        true => Plot::with_axes(canvas, inner, x, y),
        false => Plot::with_whole_axes(canvas, inner, x, y, &panel.names),
    };
    // A cell has one background, so a band that would overlap another is left out.
    let mut curves = Vec::from_iter(&panel.curves);
    curves.sort_by_key(|(state, _)| *state != chosen);
    let mut shaded: Vec<&[Estimate]> = Vec::new();
    for (state, curve) in &curves {
        if shaded.iter().any(|other| other.iter().zip(curve).any(|(a, b)| overlap(a, b))) {
            continue;
        }
        shaded.push(curve);
        let span = |x: f64| {
            let place = (x - plot.x.start) / (plot.x.end - plot.x.start) * (curve.len() - 1) as f64;
            curve.get(place.round() as usize)?.interval.map(|it| (it.lower, it.upper))
        };
        plot.band(canvas, span, if theme.has_colour() { theme.band(*state) } else { theme.dim() });
    }
    // The curves are drawn in one call, so that those that share a cell all keep their dots. The
    // chosen one comes last, and gives the cell its colour.
    let lines = curves.into_iter().rev().flat_map(|(state, curve)| {
        let point = |at: usize| (panel.xs[at], curve[at].value);
        (1..curve.len()).map(move |at| ([point(at - 1), point(at)], theme.state(*state)))
    });
    plot.coloured_lines(canvas, &Vec::from_iter(lines));
}

/// A row for each point of each curve.
pub(super) fn grid(scene: &Scene<Effects>) -> Option<Grid> {
    let shown = scene.own.shown.as_ref().filter(|it| it.request.revision == scene.revision())?;
    let mut rows = Vec::new();
    for panel in &shown.curves.as_ref().ok()?.panels {
        for (state, curve) in &panel.curves {
            for (&x, Estimate { value, interval }) in panel.xs.iter().zip(curve) {
                let names = [&shown.model.states[*state], &panel.covariate]
                    .map(|it| Value::Text(it.clone()));
                let numbers = [
                    Some(x),
                    Some(*value),
                    interval.map(|it| it.lower),
                    interval.map(|it| it.upper),
                ];
                let numbers = numbers.map(|number| number.map_or(Value::Blank, Value::Number));
                rows.push((panel.title.clone(), names.into_iter().chain(numbers).collect()));
            }
        }
    }
    let titles = ["state", "covariate", "at", "value", "lower", "upper"].map(String::from).into();
    Some(Grid { corner: "quantity".into(), titles, rows })
}
