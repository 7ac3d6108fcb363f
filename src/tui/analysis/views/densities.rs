//! Each state's density, weighted by its share of the steps, over the histogram of one column.

use std::ops::Range;
use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::{LEAVE, NEXT, PREVIOUS};
use crate::math::significant;
use crate::model::{Emissions, Marginal};
use crate::tui::analysis::overview::SIGNAL;
use crate::tui::analysis::overview::digest::Spread;
use crate::tui::analysis::overview::signal::{Signal, Source};
use crate::tui::analysis::{Analysis, Summaries};
use crate::tui::context::{Context, Scene};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::labels::short_name;
use crate::tui::plot::{self, Plot};
use crate::tui::session::Session;

const JOB: &str = "counting values";
/// More values than this would not change the picture.
const SAMPLE: usize = 100_000;
/// The most states that are drawn: those with the largest shares.
const MOST: usize = 8;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Densities",
    keys: &[&SIGNAL.hint("v column"), &NEXT, &PREVIOUS, &LEAVE],
    commands: &[],
};

#[derive(Default)]
pub(in crate::tui::analysis) struct Histogram {
    sorted: Vec<f64>,
    asked: Option<(u64, usize, Signal)>,
}

impl Histogram {
    /// The values, but for the few far outliers that would squeeze the rest into one bar.
    fn extent(&self) -> Option<Range<f64>> {
        let (last, tail) = (self.sorted.len().checked_sub(1)?, self.sorted.len() / 200);
        let core = plot::extent(self.sorted[tail], self.sorted[last - tail]);
        let (reach, margin) = ((core.end - core.start) / 3.0, (core.end - core.start) / 12.0);
        let low = self.sorted[0].clamp(core.start - reach, core.start);
        Some(low - margin..self.sorted[last].clamp(core.end, core.end + reach) + margin)
    }

    /// The share of the values for each unit of width, in the bin that holds `x`.
    fn density(&self, x: f64, origin: f64, width: f64) -> f64 {
        let from = origin + ((x - origin) / width).floor() * width;
        let below = |edge: f64| self.sorted.partition_point(|&value| value < edge);
        (below(from + width) - below(from)) as f64 / self.sorted.len() as f64 / width
    }
}

fn signal(scene: &Scene<Analysis>) -> Signal {
    Signal::new(scene.model(), scene.own.summaries.choice)
}

pub(super) fn refresh(cx: &mut Context<Analysis>) {
    let (sequence, signal) = (cx.cursor.sequence, signal(&cx.scene()));
    let request = Some((cx.revision(), sequence, signal.clone()));
    if cx.is_running(JOB) || cx.own.histogram.asked == request {
        return;
    }
    cx.own.histogram.asked = request;
    let data = Arc::clone(cx.data());
    let work = move |_: &_| {
        let values = &data[sequence].values;
        let stride = values.len().div_ceil(SAMPLE).max(1);
        // The offset varies, so that a cycle in the data cannot fall in step with the stride.
        let steps =
            (0..values.len() / stride).map(|at| at * stride + ((at * 0x9e37_79b9) >> 12) % stride);
        let mut sorted: Vec<_> = steps.filter_map(|step| signal.at(values, step)).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted
    };
    cx.spawn(JOB, work, |cx, sorted| cx.own.histogram.sorted = sorted);
}

struct Curve {
    state: usize,
    share: f64,
    law: Box<dyn Marginal>,
}

fn curves(scene: &Scene<Analysis>, column: usize) -> Vec<Curve> {
    let (steps, states) = (0..scene.sequence().len(), scene.model().states.len());
    let all = Summaries::of(scene, &steps)
        .map(|digest| digest.over(steps))
        .filter(|all| all.doubt.count > 0);
    let curve = |state| {
        let share = all.as_ref().map_or(1.0 / states as f64, |all| all.share(state));
        Some(Curve { state, share, law: scene.model().emissions.marginal(state, column)? })
    };
    let mut curves: Vec<_> = (0..states).filter_map(curve).collect();
    curves.sort_by(|a, b| b.share.total_cmp(&a.share));
    curves.truncate(MOST);
    curves.sort_by_key(|curve| curve.state);
    curves
}

pub(super) fn draw(scene: &Scene<Analysis>, area: Rect, canvas: &mut Canvas) {
    let (Signal { label, source }, histogram, theme) =
        (signal(scene), &scene.own.histogram, canvas.theme);
    let Source::Column(column) = source else { return };
    let inner = canvas.frame(area, format!("Densities of {}", text::fit(&label, 24)), true);
    let curves = curves(scene, column);
    let rows = (curves.len() as u16 + 1).min(inner.height / 3);
    let [chart, legend] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(rows)]).areas(inner);
    let ends = curves.iter().flat_map(|curve| {
        [-4.0, 4.0].map(|by| curve.law.mean() + by * curve.law.variance().sqrt())
    });
    let Spread { low, high, .. } = Spread::over(ends);
    let x = histogram.extent().unwrap_or(plot::extent(low, high));

    let is_count = !scene.model().emissions.is_density();
    let columns = Plot::room(chart).width.max(1);
    let cell = (x.end - x.start) / f64::from(columns);
    let bins = (2.0 * (histogram.sorted.len() as f64).powf(0.4)).max(6.0);
    let width = cell * (f64::from(columns) / bins).ceil();
    let (origin, width) =
        if is_count { (-0.5, width.floor().max(cell.ceil())) } else { (x.start, width) };
    let seen = |x: f64| histogram.density(x, origin, width);
    let height = |law: &dyn Marginal, x: f64| match is_count {
        true if x < 0.0 => 0.0,
        true => {
            law.density(x.floor()) * (1.0 - x.fract()) + law.density(x.floor() + 1.0) * x.fract()
        }
        false => law.density(x),
    };
    let total =
        |x: f64| curves.iter().map(|curve| curve.share * height(&*curve.law, x)).sum::<f64>();
    let xs = || (0..columns).map(|at| x.start + (f64::from(at) + 0.5) * cell);
    let (bars, peak) = (Spread::over(xs().map(seen)).high, Spread::over(xs().map(total)).high);
    // A collapsed state must not flatten the histogram.
    let top = if bars > 0.0 { bars.max(peak.min(2.0 * bars)) } else { peak.max(f64::MIN_POSITIVE) };

    let plot = Plot::with_axes(canvas, chart, x.clone(), 0.0..1.04 * top);
    plot.bars(canvas, seen, plot::backdrop(theme));
    plot.curve(canvas, total, Style::new().fg(Color::Reset));
    for Curve { state, share, law } in &curves {
        if let Emissions::Mixture(mixture) = &scene.model().emissions {
            for (component, weight) in mixture.weights.row(*state).iter().enumerate().take(MOST) {
                let law = mixture.component(*state, component, column);
                plot.dotted(canvas, |x| share * weight * law.density(x), theme.state(*state));
            }
        }
        plot.curve(canvas, |x| share * height(&**law, x), theme.state(*state));
    }
    // Colour alone does not tell the curves apart, so each is named over its peak.
    for Curve { state, share, law } in &curves {
        let own = |x: f64| share * height(&**law, x);
        let Some(peak) = xs().max_by(|&a, &b| own(a).total_cmp(&own(b))) else { continue };
        let (name, (across, down)) =
            (short_name(&scene.model().states, *state, 12), plot.cell_at(peak, own(peak)));
        let column = across.saturating_sub(text::width(&name) / 2);
        let name = Span::styled(name, Style::reset().patch(theme.state(*state)).bold());
        canvas.put(plot.area, column, down.saturating_sub(1), name);
    }
    draw_legend(scene, &curves, legend, canvas);
    if !Summaries::are_current(scene) && !scene.sequence().is_empty() {
        canvas.caption(area, 0, Span::styled("updating…", theme.lit()));
    }
}

fn draw_legend(session: &Session, curves: &[Curve], area: Rect, canvas: &mut Canvas) {
    let (theme, names) = (canvas.theme, &session.model().states);
    let parts = if matches!(session.model().emissions, Emissions::Mixture(_)) {
        "  dots: components"
    } else {
        ""
    };
    let key = format!("bars: data  curves: each state × its share, and the sum{parts}");
    let width =
        curves.iter().map(|curve| text::width(&names[curve.state])).max().unwrap_or(0).min(20);
    let rows = curves.iter().map(|Curve { state, share, law }| {
        let figure = |label: &'static str, value: String| {
            [Span::styled(label, theme.dim()), text::pad(&value, 12).into()]
        };
        let name = Span::styled(
            format!("━━ {}   ", text::pad(&names[*state], width)),
            theme.state(*state),
        );
        let figures = [
            figure("share ", format!("{:.1}%", 100.0 * share)),
            figure("mean ", significant(law.mean(), 5)),
            figure("sd ", significant(law.variance().sqrt(), 4)),
        ];
        Line::from_iter([name].into_iter().chain(figures.into_iter().flatten()))
    });
    canvas.paragraph(area, rows.chain([Line::styled(key, theme.dim())]));
}
