//! A map of a track, with each step in the colour of its Viterbi state.

use std::ops::Range;
use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::chart;
use super::keys::{LEAVE, NEXT, PREVIOUS};
use super::plots::notice;
use crate::files::output::{Grid, Value};
use crate::math::Matrix;
use crate::model::term::Geometry;
use crate::model::{Sequence, Values};
use crate::tui::analysis::overview::digest::Spread;
use crate::tui::analysis::overview::{CLOSER, FARTHER, LEFT, RIGHT, WHOLE};
use crate::tui::context::{Context, Scene};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::short_name;
use crate::tui::plot::{self, Plot, Point};
use crate::tui::session::Session;

const JOB: &str = "mapping";
/// The most line segments that are drawn. More would not change the picture.
const MAX_LINES: usize = 4000;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Map",
    keys: &[&LEFT, &RIGHT, &CLOSER, &FARTHER, &WHOLE, &NEXT, &PREVIOUS, &LEAVE],
    commands: &[],
};

#[derive(Default)]
pub(super) struct Map {
    asked: Option<Request>,
    /// One for each step, with NaN where it is unknown.
    positions: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq)]
struct Request {
    data_version: u64,
    sequence: usize,
    /// Following a file adds steps without a new version.
    len: usize,
}

impl Map {
    fn is_known(&self, step: usize) -> bool {
        self.positions.get(step).is_some_and(|(x, y)| x.is_finite() && y.is_finite())
    }

    /// The steps that are drawn when `steps` are in view.
    fn drawn(&self, steps: Range<usize>) -> Vec<usize> {
        let stride = steps.len().div_ceil(MAX_LINES).max(1);
        steps.step_by(stride).filter(|&step| self.is_known(step)).collect()
    }
}

/// Where the positions come from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// Two of the covariates.
    Covariates { x: usize, y: usize, is_spherical: bool },
    /// Two columns of observations, the step lengths and the turning angles, which are integrated.
    /// The map then has an arbitrary origin and orientation.
    Integrated { step: usize, angle: usize },
}

pub(super) fn source(session: &Session) -> Option<Source> {
    let model = session.model();
    let read = |track: &[String]| {
        let ([first, second], covariates) =
            (<&[_; 2]>::try_from(track).ok()?, session.sequence().covariates.as_ref()?);
        let (x, y) = (covariates.position(first)?, covariates.position(second)?);
        Some(match Geometry::from_names(first, second) {
            Geometry::Plane => Source::Covariates { x, y, is_spherical: false },
            Geometry::LongitudeLatitude => Source::Covariates { x, y, is_spherical: true },
            Geometry::LatitudeLongitude => Source::Covariates { x: y, y: x, is_spherical: true },
        })
    };
    let column =
        |name: &str| (0..model.emissions.columns()?).find(|&at| model.data_column(at) == name);
    let integrated = || Some(Source::Integrated { step: column("step")?, angle: column("angle")? });
    read(&session.launch.options.reading.track)
        .or_else(|| read(&model.reading.track))
        .or_else(integrated)
}

fn positions(sequence: &Sequence, source: Source) -> Vec<Point> {
    match (source, &sequence.covariates, &sequence.values) {
        (Source::Covariates { x, y, .. }, Some(all), _) => {
            all.values.rows().map(|row| (row[x], row[y])).collect()
        }
        (Source::Integrated { step, angle }, _, Values::Numbers(rows)) => {
            integrate(rows, step, angle)
        }
        _ => Vec::new(),
    }
}

/// The position before each row's move. A row turns by its angle, and then moves by its step
/// length. A missing value counts as 0.
fn integrate(rows: &Matrix, step: usize, angle: usize) -> Vec<Point> {
    let or_zero = |value: f64| if value.is_nan() { 0.0 } else { value };
    let (mut at, mut heading) = ((0.0, 0.0), 0.0_f64);
    let advance = |row: &[f64]| {
        heading += or_zero(row[angle]);
        let next =
            (at.0 + or_zero(row[step]) * heading.cos(), at.1 + or_zero(row[step]) * heading.sin());
        std::mem::replace(&mut at, next)
    };
    rows.rows().map(advance).collect()
}

pub(super) fn refresh(cx: &mut Context<Map>) {
    let (index, len) = (cx.cursor.sequence, cx.sequence().len());
    let request =
        Some(Request { data_version: cx.document.status.versions.data, sequence: index, len });
    if let Some(source) = source(cx).filter(|_| cx.own.asked != request) {
        *cx.own = Map { asked: request, positions: Vec::new() };
        let data = Arc::clone(cx.data());
        cx.spawn(
            JOB,
            move |_| positions(&data[index], source),
            |cx, positions| cx.own.positions = positions,
        );
    }
}

pub(super) fn draw(scene: &Scene<Map>, steps: Range<usize>, area: Rect, canvas: &mut Canvas) {
    let [frame, readout] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
    let (source, positions, theme) = (source(scene), &scene.own.positions, canvas.theme);
    let title = if matches!(source, Some(Source::Integrated { .. })) {
        "Map, from the steps and turns"
    } else {
        "Map"
    };
    let inner = canvas.frame(frame, title, true);
    let shown = scene.own.drawn(steps.clone());
    if shown.is_empty() {
        let words = if scene.is_running(JOB) { "Reading the track…" } else { "No positions." };
        return notice(title, words, frame, canvas);
    }
    let across = Spread::over(shown.iter().map(|&step| positions[step].0));
    let up = Spread::over(shown.iter().map(|&step| positions[step].1));
    // A degree of longitude is shorter than one of latitude, and a cell is twice as high as it is
    // wide.
    let is_spherical = matches!(source, Some(Source::Covariates { is_spherical: true, .. }));
    let longitude_scale =
        if is_spherical { up.low.midpoint(up.high).to_radians().cos().max(0.01) } else { 1.0 };
    let room = Plot::room(inner);
    let width = f64::from(room.width.max(1)) / longitude_scale;
    let height = 2.0 * f64::from(room.height.max(1));
    let unit = 1.04 * ((across.high - across.low) / width).max((up.high - up.low) / height);
    let centred = |spread: Spread, half: f64| {
        plot::extent(
            spread.low.midpoint(spread.high) - half,
            spread.low.midpoint(spread.high) + half,
        )
    };
    let plot = Plot::with_axes(
        canvas,
        inner,
        centred(across, unit * width / 2.0),
        centred(up, unit * height / 2.0),
    );

    let path = scene.checkpoints().and_then(|checkpoints| checkpoints.path());
    let style = |step| {
        path.and_then(|path| path.states.get(step)).map_or(theme.dim(), |state| theme.state(state))
    };
    let mut lines: Vec<_> = shown
        .windows(2)
        .map(|pair| ([positions[pair[0]], positions[pair[1]]], style(pair[0])))
        .collect();
    // Short steps are drawn last, since a long one would hide them.
    let length = |[from, to]: [Point; 2]| (to.0 - from.0).hypot(to.1 - from.1);
    lines.sort_by(|a, b| length(b.0).total_cmp(&length(a.0)));
    plot.coloured_lines(canvas, &lines);
    if scene.own.is_known(scene.cursor.step) {
        let (x, y) = positions[scene.cursor.step];
        let (column, row) = plot.cell_at(x, y);
        canvas.put(plot.area, column, row, Span::styled("◆", Style::reset().patch(theme.cursor())));
    }

    let states = &scene.model().states;
    let name =
        |state| Span::styled(format!("━ {}  ", short_name(states, state, 12)), theme.state(state));
    canvas.caption(
        frame,
        frame.height.saturating_sub(1),
        Line::from_iter((0..states.len().min(usize::from(frame.width) / 16)).map(name)),
    );
    let range = format!("steps {}–{}", text::grouped(steps.start + 1), text::grouped(steps.end));
    canvas.caption(frame, 0, Span::styled(range, theme.dim()));
    let line = chart::at_cursor(scene, canvas);
    canvas.line(readout.inner(Margin::new(1, 0)), 0, line);
}

pub(super) fn grid(scene: &Scene<Map>, steps: Range<usize>) -> Option<Grid> {
    let path = &scene.checkpoints()?.path().filter(|_| !scene.is_running(JOB))?.states;
    let row = |step: usize| {
        let (x, y) = scene.own.positions[step];
        let state = path
            .get(step)
            .map_or(Value::Blank, |state| Value::Text(scene.model().states[state].clone()));
        ((step + 1).to_string(), vec![Value::Number(x), Value::Number(y), state])
    };
    let rows = scene.own.drawn(steps).into_iter().map(row).collect();
    Some(Grid { corner: "step".into(), titles: ["x", "y", "state"].map(String::from).into(), rows })
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;
    use crate::model::term::Track;

    #[test]
    fn integrating_undoes_the_steps_and_turns_of_a_track() {
        let (xs, ys) = ([0.0, 2.0, 2.0, -1.0, 0.5], [0.0, 0.0, 1.0, 1.0, -3.0]);
        let Track { step: steps, angle: angles } = Track::new(&xs, &ys, Geometry::Plane).unwrap();
        assert_eq!(angles[1], FRAC_PI_2);
        let rows = Matrix::from_fn(5, 2, |row, column| [&steps, &angles][column][row]);
        for (at, (x, y)) in integrate(&rows, 0, 1).into_iter().enumerate() {
            assert!((x - xs[at]).hypot(y - ys[at]) < 1e-12, "step {at}");
        }
    }
}
