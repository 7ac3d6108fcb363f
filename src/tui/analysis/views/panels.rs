//! The plots of the diagnostics view.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::engine::diagnose::{Diagnosis, Frequency, Quantile, Residuals, StateUse};
use crate::model::Model;
use crate::tui::analysis::overview::digest::Spread;
use crate::tui::analysis::table::thin_bar;
use crate::tui::draw::{Canvas, text};
use crate::tui::labels::{column_name, short_name};
use crate::tui::plot::Plot;

#[derive(Clone, Copy)]
pub(super) enum Panel<'a> {
    Quantiles(&'a Residuals),
    Autocorrelation(&'a Residuals),
    Frequencies(&'a [Frequency]),
    Shares(&'a [StateUse]),
    Stays(usize, &'a StateUse),
}

pub(super) fn panels(diagnosis: &Diagnosis) -> Vec<Panel<'_>> {
    let residuals = diagnosis
        .worst_first()
        .into_iter()
        .flat_map(|of| [Panel::Quantiles(of), Panel::Autocorrelation(of)]);
    let frequencies =
        (!diagnosis.frequencies.is_empty()).then_some(Panel::Frequencies(&diagnosis.frequencies));
    let stays = diagnosis.states.iter().enumerate().filter(|(_, used)| !used.stays.bins.is_empty());
    let stays = stays.map(|(state, used)| Panel::Stays(state, used));
    residuals.chain(frequencies).chain([Panel::Shares(&diagnosis.states)]).chain(stays).collect()
}

/// One bar of a chart: an observed share, and any share that the model predicts.
struct Bar {
    label: String,
    seen: f64,
    expected: Option<f64>,
    style: Style,
}

impl Panel<'_> {
    pub fn draw(self, model: &Model, area: Rect, canvas: &mut Canvas) {
        let theme = canvas.theme;
        let column = |of: &Residuals| match model.emissions.columns() {
            Some(1) => String::new(),
            _ => {
                format!(" · {}", text::fit(&column_name(model, of.column).unwrap_or_default(), 12))
            }
        };
        let title = match self {
            Self::Quantiles(of) => format!("Residuals against normal (Q-Q){}", column(of)),
            Self::Autocorrelation(of) => format!("Autocorrelation by lag{}", column(of)),
            Self::Frequencies(_) => "Symbols: seen ━ and predicted ┃".into(),
            Self::Shares(_) => "Each state's share".into(),
            Self::Stays(state, _) => {
                format!("Stays in {}: seen ━, model ┃", short_name(&model.states, state, 12))
            }
        };
        let inner = canvas.frame(area, title, false);
        match self {
            Self::Quantiles(of) => quantiles(of, inner, canvas),
            Self::Autocorrelation(of) => autocorrelation(of, inner, canvas),
            Self::Frequencies(all) => {
                let total: f64 = all.iter().map(|one| one.observed).sum();
                let bar = |one: &Frequency| Bar {
                    label: model
                        .symbols()
                        .and_then(|names| names.get(one.symbol))
                        .cloned()
                        .unwrap_or_default(),
                    seen: one.observed / total,
                    expected: Some(one.predicted / total),
                    style: theme.accent(),
                };
                bars(all.iter().map(bar), inner, canvas);
            }
            Self::Shares(all) => {
                let mut order: Vec<_> = (0..all.len()).collect();
                if all.len() > inner.height.into() {
                    order.sort_by(|&a, &b| all[b].share.total_cmp(&all[a].share));
                }
                let bar = |state: usize| Bar {
                    label: short_name(&model.states, state, 13),
                    seen: all[state].share,
                    expected: None,
                    style: theme.state(state),
                };
                bars(order.into_iter().map(bar), inner, canvas);
            }
            Self::Stays(state, used) => {
                // Neighbouring lengths are joined until all of them fit.
                let joined = used.stays.bins.len().div_ceil(inner.height.max(1).into());
                let bars_of = used.stays.bins.chunks(joined).map(|bins| Bar {
                    label: range_label(
                        *bins[0].lengths.start(),
                        *bins[bins.len() - 1].lengths.end(),
                    ),
                    seen: bins.iter().map(|bin| bin.seen).sum(),
                    expected: Some(bins.iter().map(|bin| bin.implied).sum()),
                    style: theme.state(state),
                });
                bars(bars_of, inner, canvas);
            }
        }
    }
}

fn range_label(from: usize, to: usize) -> String {
    if to == from { from.to_string() } else { format!("{from}–{to}") }
}

fn quantiles(of: &Residuals, area: Rect, canvas: &mut Canvas) {
    let limit = |value: fn(&Quantile) -> f64| {
        Spread::over(of.quantiles.iter().map(value)).high.clamp(2.0, 12.0) + 0.2
    };
    let (x, y) = (limit(|point| point.expected.abs()), limit(|point| point.observed.abs()));
    let (plot, theme) = (Plot::with_axes(canvas, area, -x..x, -y.max(x)..y.max(x)), canvas.theme);
    plot.lines(canvas, [[(-x, -x), (x, x)]], theme.border());
    plot.points(
        canvas,
        of.quantiles.iter().map(|point| (point.expected, point.observed)),
        theme.accent(),
    );
}

fn autocorrelation(of: &Residuals, area: Rect, canvas: &mut Canvas) {
    let limit =
        1.1 * of.autocorrelation.iter().fold(1.5 * of.band, |most, one| one.abs().max(most));
    let lags = of.autocorrelation.len() as f64;
    let plot = Plot::with_axes(canvas, area, 0.3..lags + 0.7, -limit..limit);
    let theme = canvas.theme;
    for edge in [-of.band, of.band] {
        plot.dotted(canvas, |_| edge, theme.border());
    }
    for (is_outside, style) in [(false, theme.accent()), (true, theme.warning())] {
        let lags = (1..)
            .map(f64::from)
            .zip(&of.autocorrelation)
            .filter(|(_, value)| (value.abs() > of.band) == is_outside);
        plot.lines(canvas, lags.map(|(lag, &value)| [(lag, 0.0), (lag, value)]), style);
    }
}

fn bars(bars: impl Iterator<Item = Bar>, area: Rect, canvas: &mut Canvas) {
    let bars: Vec<_> = bars.take(area.height.into()).collect();
    let names = bars.iter().map(|bar| text::width(&bar.label)).max().unwrap_or(0).min(13);
    let most =
        bars.iter().fold(0.0, |most, bar| bar.seen.max(bar.expected.unwrap_or(0.0)).max(most));
    let room = usize::from(area.width).saturating_sub(names + 9);
    for (row, Bar { label, seen, expected, style }) in bars.iter().enumerate() {
        let share = Span::styled(format!(" {:5.1}% ", 100.0 * seen), canvas.theme.dim());
        let line = vec![
            text::pad_left(label, names).into(),
            share,
            Span::styled(thin_bar(seen / most, room), *style),
        ];
        canvas.line(area, row, Line::from(line));
        if let Some(expected) = expected {
            canvas.put(
                area,
                names + 8 + (expected / most * room as f64).round() as usize,
                row,
                Span::styled("┃", Style::reset()),
            );
        }
    }
}
