//! The distribution of each state's stays, beside the geometric one of a plain HMM with that mean.
//! In continuous time it is exponential. Where transitions vary, it is for those of one step.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::keys::{LEAVE, NEXT, NEXT_STATE, PREVIOUS, PREVIOUS_STATE};
use crate::files::output::{Grid, Value};
use crate::math::{Wide, significant};
use crate::model::Model;
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::plot::Plot;
use crate::tui::session::Session;
use crate::tui::session::at_step::AtStep;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Stays",
    keys: &[&NEXT_STATE, &PREVIOUS_STATE, &NEXT, &PREVIOUS, &LEAVE],
    commands: &[],
};

/// The most lengths of stay in a table.
const MAX_LENGTHS: usize = 10_000;
/// The number of times at which a density is written in a table.
const DENSITY_POINTS: usize = 100;
/// A geometric or exponential distribution is shown up to this many times its mean.
const MEANS_SHOWN: f64 = 4.0;

/// The distribution of one state's stays.
struct Stays {
    mean: f64,
    /// The probability of each length from 1, unless the distribution is geometric.
    table: Option<Vec<f64>>,
}

impl Stays {
    /// `None` if the state is never left.
    fn of(model: &Model, state: usize) -> Option<Self> {
        let table = model.transitions.durations().map(|durations| durations.stays(state));
        let table = table.map(|table| table.into_iter().map(Wide::to_f64).collect());
        Some(Self { mean: model.dwell(state).filter(|mean| mean.is_finite())?, table })
    }

    fn geometric(&self, length: f64) -> f64 {
        (1.0 - 1.0 / self.mean).powf(length.round().max(1.0) - 1.0) / self.mean
    }

    /// The density of a stay of this `time`, in continuous time.
    fn exponential(&self, time: f64) -> f64 {
        (-time / self.mean).exp() / self.mean
    }

    fn probability(&self, length: f64) -> f64 {
        let Some(table) = &self.table else { return self.geometric(length) };
        table.get((length.round() as usize).saturating_sub(1)).copied().unwrap_or(0.0)
    }

    /// The longest stay worth drawing, and the largest probability.
    fn extent(&self) -> (f64, f64) {
        let peak = self.table.iter().flatten().fold(1.0 / self.mean, |peak, &it| peak.max(it));
        let last =
            self.table.as_ref().and_then(|table| table.iter().rposition(|&it| it > peak / 200.0));
        let longest =
            last.map_or(MEANS_SHOWN * self.mean, |last| (last as f64 + 2.0).max(2.0 * self.mean));
        (longest.ceil(), peak)
    }
}

/// The parameters at the cursor, if the transitions differ between steps.
fn varying_step(session: &Session) -> Option<AtStep> {
    let model = session.model();
    let has_effects = model.effects.act_on(model.transitions.table());
    (has_effects || session.sequence().transition_scores.is_some())
        .then(|| AtStep::of_chain(session))?
}

/// A row for each state and each of some times, for a model in continuous time.
fn density_grid(model: &Model) -> Grid {
    let mut rows = Vec::new();
    for (state, name) in model.states.iter().enumerate() {
        let Some(stays) = Stays::of(model, state) else { continue };
        rows.extend((0..=DENSITY_POINTS).map(|at| {
            let time = MEANS_SHOWN * stays.mean * at as f64 / DENSITY_POINTS as f64;
            (name.clone(), vec![Value::Number(time), Value::Number(stays.exponential(time))])
        }));
    }
    Grid { corner: "state".into(), titles: vec!["time".into(), "density".into()], rows }
}

/// A row for each state and length of stay.
pub(super) fn grid(session: &Session) -> Grid {
    let at_step = varying_step(session);
    let model = at_step.as_ref().map_or(&**session.model(), |at| &at.model);
    if model.transitions.rates().is_some() {
        return density_grid(model);
    }
    let mut rows = Vec::new();
    for (state, name) in model.states.iter().enumerate() {
        let Some(stays) = Stays::of(model, state) else { continue };
        let longest = stays.extent().0 as usize;
        rows.extend((1..=longest).step_by(longest.div_ceil(MAX_LENGTHS)).map(|length| {
            let [own, plain] = [stays.probability(length as f64), stays.geometric(length as f64)];
            (name.clone(), vec![Value::Count(length), Value::Number(own), Value::Number(plain)])
        }));
    }
    Grid {
        corner: "state".into(),
        titles: ["steps", "probability", "geometric"].map(String::from).into(),
        rows,
    }
}

pub(super) fn draw(scene: &Scene, area: Rect, canvas: &mut Canvas) {
    let states = scene.model().states.len();
    let shown = text::page(scene.cursor.state, states, usize::from(area.height / 7).max(1));
    let places = Layout::vertical(vec![Constraint::Fill(1); shown.len()]).split(area);
    let at_step = varying_step(scene);
    for (state, &place) in shown.zip(places.iter()) {
        draw_state(scene, at_step.as_ref(), state, place, canvas);
    }
}

fn draw_state(
    session: &Session,
    at_step: Option<&AtStep>,
    state: usize,
    area: Rect,
    canvas: &mut Canvas,
) {
    let (model, theme) = (at_step.map_or(&**session.model(), |at| &at.model), canvas.theme);
    let title = AtStep::title(&text::fit(&model.states[state], 20), at_step);
    let inner =
        canvas.frame(area, Span::styled(title, theme.state(state)), state == session.cursor.state);
    let Some(stays) = Stays::of(model, state) else {
        canvas.line(inner, 0, Span::styled("Once entered, this state is never left.", theme.dim()));
        return;
    };
    let mean = format!("mean stay {}  ", significant(stays.mean, 4));
    let mut key = Line::from(Span::styled(mean, theme.dim()));
    if model.transitions.rates().is_some() {
        let (times, densities) = (0.0..MEANS_SHOWN * stays.mean, 0.0..1.05 / stays.mean);
        let plot = Plot::with_axes(canvas, inner, times, densities);
        plot.bars(canvas, |time| stays.exponential(time), theme.state(state));
        key.push_span(Span::styled("exponential, in continuous time", theme.dim()));
        canvas.caption(area, 0, key);
        return;
    }
    let (longest, peak) = stays.extent();
    let plot = Plot::with_axes(canvas, inner, 0.5..longest + 0.5, 0.0..1.05 * peak);
    plot.bars(canvas, |length| stays.probability(length), theme.state(state));
    if stays.table.is_some() {
        // The curve is left out of the lowest row wherever it would hide a bar.
        let lowest = plot.y.end / f64::from(plot.area.height.max(1));
        let is_clear =
            |length| stays.geometric(length) > lowest || stays.probability(length) < peak / 200.0;
        let points =
            plot.trace(|length| stays.geometric(length)).into_iter().filter(|it| is_clear(it.0));
        plot.points(canvas, points, Style::new().fg(Color::Reset));
        key.extend([Span::styled("■ this model  ", theme.state(state)), "⠒⠒ a plain HMM".into()]);
    } else {
        let condition =
            if at_step.is_some() { "if A stayed as here" } else { "as in any plain HMM" };
        key.push_span(Span::styled(format!("geometric, {condition}"), theme.dim()));
    }
    canvas.caption(area, 0, key);
}
