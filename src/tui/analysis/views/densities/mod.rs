//! Each state's density, weighted by its share of the steps, over the histogram of each column.

mod fitted;

use std::sync::Arc;

use fitted::{ColumnFit, Density, POINTS, over_covariates};
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::keys::{LEAVE, NEXT, PREVIOUS};
use super::plots::{notice, plot_places};
use crate::files::output::{Grid, Value};
use crate::model::{Names, printable};
use crate::tui::analysis::overview::SIGNAL;
use crate::tui::analysis::overview::digest::Spread;
use crate::tui::analysis::overview::state::Overview;
use crate::tui::context::{Context, Scene};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::{short_name, widest};
use crate::tui::plot::{self, Plot};
use crate::tui::session::JobHandle;

const JOB: &str = "fitted densities";
/// Of more states than this, those with the largest shares are drawn.
const MAX_STATES: usize = 8;
const MAX_COLUMNS: usize = 8;
/// The smallest size of a column's plot with its legend.
const MIN_PLOT_SIZE: Size = Size::new(40, 16);

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Densities",
    keys: &[&SIGNAL.hint("v column"), &NEXT, &PREVIOUS, &LEAVE],
    commands: &[],
};

#[derive(Default)]
pub(super) struct Densities {
    asked: Option<Request>,
    shown: Option<Shown>,
}

#[derive(Clone, PartialEq)]
struct Request {
    revision: u64,
    sequence: usize,
    first_column: usize,
    states: Vec<usize>,
    has_posterior: bool,
}

struct Shown {
    request: Request,
    /// The states' names at the time of the request.
    names: Names,
    columns: Vec<ColumnFit>,
    is_averaged: bool,
}

/// The inputs that this view gets from the overview.
pub(super) struct Weights {
    /// Each state's share of the sequence, or equal shares until that is known.
    shares: Vec<f64>,
    /// Whether `shares` are those of the present model and data.
    are_final: bool,
    first_column: usize,
}

impl Weights {
    pub fn of(scene: &Scene<Overview>) -> Self {
        let (steps, states) = (0..scene.sequence().len(), scene.model().states.len());
        let are_final = Overview::are_current(scene) || steps.is_empty();
        let all = Overview::digest(scene, &steps)
            .map(|digest| digest.over(steps))
            .filter(|all| all.doubt.count > 0);
        let share = |state| all.as_ref().map_or(1.0 / states as f64, |all| all.share(state));
        let first_column = scene.own.choice % scene.model().emissions.columns().unwrap_or(1);
        Self { shares: (0..states).map(share).collect(), are_final, first_column }
    }
}

pub(super) fn refresh(cx: &mut Context<Densities>, weights: &Weights) {
    let mut states = crate::math::largest(&weights.shares, MAX_STATES);
    let count = cx.model().emissions.columns().unwrap_or(1);
    states.sort_unstable();
    let checkpoints = cx.checkpoints().filter(|_| !cx.model().terms().is_empty()).cloned();
    let request = Request {
        revision: cx.revision(),
        sequence: cx.cursor.sequence,
        first_column: weights.first_column,
        states,
        has_posterior: checkpoints.is_some(),
    };
    if cx.is_running(JOB) || cx.own.asked.as_ref() == Some(&request) {
        return;
    }
    cx.own.asked = Some(request.clone());
    let (engine, data) = (Arc::clone(cx.engine()), Arc::clone(cx.data()));
    let work = move |job: &JobHandle| {
        let (model, sequence) = (engine.model(), &data[request.sequence]);
        let steps = checkpoints.map_or(Vec::new(), |known| {
            over_covariates(&engine.watching(job.watch.clone()), sequence, &known)
        });
        let fitted = |at: usize| {
            let column = (request.first_column + at) % count;
            ColumnFit::new(model, sequence, column, &request.states, &steps)
        };
        let columns = (0..count.min(MAX_COLUMNS)).filter_map(fitted).collect();
        Shown { request, names: model.states.clone(), columns, is_averaged: !steps.is_empty() }
    };
    cx.spawn(JOB, work, |cx, shown| cx.own.shown = Some(shown));
}

pub(super) fn draw(scene: &Scene<Densities>, weights: &Weights, area: Rect, canvas: &mut Canvas) {
    let (shares, theme) = (&weights.shares, canvas.theme);
    let is_usable = |shown: &&Shown| shown.names.len() == shares.len() && !shown.columns.is_empty();
    let Some(shown) = scene.own.shown.as_ref().filter(is_usable) else {
        let words =
            if scene.is_running(JOB) { "Working it out…" } else { "There is nothing to draw." };
        return notice("Densities", words, area, canvas);
    };
    let [plots, legend] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
    let places = plot_places(plots, shown.columns.len(), MIN_PLOT_SIZE);
    for (fitted, &place) in shown.columns.iter().zip(&places) {
        draw_column(fitted, &shown.names, shares, place, canvas);
    }
    let has_components =
        shown.columns[0].densities.iter().any(|density| !density.components.is_empty());
    let remark = match (has_components, shown.is_averaged) {
        (true, _) => "  dots: components",
        (_, true) => ", over covariates",
        _ => "",
    };
    let key = format!("grey: data  colours: each state × its share, and the sum{remark}");
    canvas.put(legend, 1, 0, Span::styled(key, theme.dim()));
    let hidden = scene.model().emissions.columns().unwrap_or(1).saturating_sub(places.len());
    if hidden > 0 {
        let more = Span::styled(format!("v {hidden} more"), theme.accent());
        canvas.caption(plots, plots.height.saturating_sub(1), more);
    }
    if shown.request.revision != scene.revision() || !weights.are_final {
        canvas.caption(area, 0, Span::styled("updating…", theme.lit()));
    }
}

fn draw_column(fitted: &ColumnFit, names: &Names, shares: &[f64], area: Rect, canvas: &mut Canvas) {
    let inner = canvas.frame(area, format!("Densities of {}", text::fit(&fitted.label, 24)), true);
    let theme = canvas.theme;
    let zero: f64 =
        fitted.densities.iter().map(|density| shares[density.state] * density.zero).sum();
    let rows = (fitted.densities.len() as u16 + u16::from(zero > 0.0)).min(inner.height / 3);
    let [chart, legend] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(rows)]).areas(inner);
    let (x, columns) = (fitted.range.clone(), Plot::room(chart).width.max(1));
    let seen = fitted.histogram(columns);
    let total = |x: f64| fitted.total(shares, x);
    let xs = || {
        (0..columns)
            .map(|at| x.start + (f64::from(at) + 0.5) / f64::from(columns) * (x.end - x.start))
    };
    let (bars, peak) = (Spread::over(xs().map(&seen)).high, Spread::over(xs().map(total)).high);
    // A collapsed state, or a density that is unbounded at 0, must not flatten the histogram.
    let top = if bars > 0.0 { bars.max(peak.min(2.0 * bars)) } else { peak.max(f64::MIN_POSITIVE) };
    let plot = match fitted.support.is_discrete() {
        true => Plot::with_whole_axes(canvas, chart, x.clone(), 0.0..1.04 * top, &fitted.names),
        false => Plot::with_axes(canvas, chart, x.clone(), 0.0..1.04 * top),
    };
    // The parts of a stacked bar differ only in colour, so without colour curves are drawn.
    match fitted.names.is_empty() || !theme.has_colour() || canvas.is_ascii {
        true => draw_curves(fitted, names, shares, &plot, canvas),
        false => draw_categories(fitted, shares, &plot, canvas),
    }
    let width = widest(names, usize::from(legend.width) / 3);
    // The distribution's name is the same in every state, so it is written once, on the frame.
    let name_and_parameters = |density: &Density| {
        density
            .description
            .split_once('(')
            .map(|(name, rest)| (name.to_owned(), rest.trim_end_matches(')').to_owned()))
    };
    if let Some((name, _)) = fitted
        .densities
        .first()
        .and_then(name_and_parameters)
        .filter(|(name, _)| name.len() + text::width(&fitted.label) + 21 <= area.width.into())
    {
        canvas.caption(area, 0, Span::styled(name, theme.dim()));
    }
    let row = |density @ Density { state, .. }: &Density| {
        let description = &name_and_parameters(density)
            .map_or(density.description.clone(), |(_, parameters)| parameters);
        let description =
            &format!("{}{description}", if fitted.is_averaged { "base " } else { "" });
        Line::from(vec![
            Span::styled(text::pad(&short_name(names, *state, width), width), theme.state(*state)),
            format!("{:6.1}%  ", 100.0 * shares[*state]).into(),
            Span::styled(
                text::fit(
                    &printable(description),
                    usize::from(legend.width).saturating_sub(width + 9),
                ),
                theme.dim(),
            ),
        ])
    };
    let zeros = (zero > 0.0).then(|| {
        Line::styled(
            format!("zeros: {:.2}% seen, {:.2}% expected", 100.0 * fitted.zeros(), 100.0 * zero),
            theme.dim(),
        )
    });
    canvas.paragraph(legend, fitted.densities.iter().map(row).chain(zeros));
}

fn draw_curves(
    fitted: &ColumnFit,
    names: &Names,
    shares: &[f64],
    plot: &Plot,
    canvas: &mut Canvas,
) {
    let theme = canvas.theme;
    let weighted =
        |density: &Density, x: f64| shares[density.state] * fitted.at(&density.heights, x);
    plot.bars(canvas, fitted.histogram(plot.area.width), plot::backdrop(theme));
    plot.curve(canvas, |x| fitted.total(shares, x), Style::new().fg(Color::Reset));
    for density in &fitted.densities {
        let style = theme.state(density.state);
        for heights in &density.components {
            plot.dotted(canvas, |x| shares[density.state] * fitted.at(heights, x), style);
        }
        plot.curve(canvas, |x| weighted(density, x), style);
    }
    // Each curve is also named above its peak, for terminals and readers without colour.
    for density in &fitted.densities {
        let Some(peak) = plot
            .midpoints(plot.area.width.into())
            .max_by(|&a, &b| weighted(density, a).total_cmp(&weighted(density, b)))
        else {
            continue;
        };
        let name = short_name(names, density.state, 12);
        let (column, row) = plot.cell_at(peak, weighted(density, peak));
        let column = column
            .saturating_sub(text::width(&name) / 2)
            .min(usize::from(plot.area.width).saturating_sub(text::width(&name)));
        canvas.put(
            plot.area,
            column,
            row.saturating_sub(1),
            Span::styled(name, Style::reset().patch(theme.state(density.state)).bold()),
        );
    }
}

/// Two bars for each category: its share of the data, and the states' parts of its probability.
fn draw_categories(fitted: &ColumnFit, shares: &[f64], plot: &Plot, canvas: &mut Canvas) {
    const WIDTH: f64 = 0.36;
    let (seen, theme) = (fitted.histogram(plot.area.width), canvas.theme);
    let is_within = |x: f64, from: f64| (from..from + WIDTH).contains(&(x - x.round()));
    plot.bars(canvas, |x| if is_within(x, -WIDTH) { seen(x) } else { 0.0 }, plot::backdrop(theme));
    for (top, density) in fitted.densities.iter().enumerate().rev() {
        let stacked = |x: f64| {
            let parts = fitted.densities[..=top].iter().filter(|_| is_within(x, 0.0));
            parts.map(|it| shares[it.state] * fitted.at(&it.heights, x)).sum()
        };
        plot.bars(canvas, stacked, theme.state(density.state));
    }
}

/// A row for each point of each column: the histogram, and each state's density times its share.
pub(super) fn grid(scene: &Scene<Densities>, weights: &Weights) -> Option<Grid> {
    let is_current = |it: &&Shown| it.request.revision == scene.revision() && weights.are_final;
    let shown = scene.own.shown.as_ref().filter(is_current)?;
    let mut rows = Vec::new();
    for fitted in &shown.columns {
        let seen = fitted.histogram(POINTS as u16);
        for x in fitted.points() {
            let at = fitted
                .names
                .get(x as usize)
                .map_or(Value::Number(x), |name| Value::Text(name.clone()));
            let states = fitted
                .densities
                .iter()
                .map(|it| weights.shares[it.state] * fitted.at(&it.heights, x));
            let numbers = [seen(x)].into_iter().chain(states).map(Value::Number);
            rows.push((fitted.label.clone(), [at].into_iter().chain(numbers).collect()));
        }
    }
    let states = shown.request.states.iter().map(|&state| shown.names[state].clone());
    let titles = ["value", "histogram"].map(String::from).into_iter().chain(states).collect();
    Some(Grid { corner: "column".into(), titles, rows })
}
