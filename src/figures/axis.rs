//! Axes: their ranges, and where their ticks go for numbers, dates and names.

use std::ops::Range;

use jiff::civil::DateTime;
use jiff::{Span, ToSpan};
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::chart::{shortened, text_width};
use crate::files::output::{date_of, days_of};
use crate::math::significant;

#[derive(Clone, Debug)]
pub struct Axis {
    pub title: String,
    pub range: Range<f64>,
    pub ticks: Ticks,
    /// Whether the ticks are labelled. Panels that share an axis label it once.
    pub is_labelled: bool,
}

#[derive(Clone, Debug)]
pub enum Ticks {
    Numbers,
    /// Whole numbers only, such as steps and counts.
    Integers,
    /// The values are days from 1970.
    Dates,
    /// The values are hours from 0.
    Hours,
    Named(Vec<Tick>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    pub at: f64,
    pub label: String,
}

/// The least and the greatest of the finite `values`, or 0 and 1 if there are none.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Range<f64> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let widen = |range: Range<f64>, value: f64| range.start.min(value)..range.end.max(value);
    let range = finite.fold(f64::INFINITY..f64::NEG_INFINITY, widen);
    if range.start <= range.end { range } else { 0.0..1.0 }
}

impl Axis {
    /// An axis of numbers over `range`, which is widened only if it is too narrow to draw.
    pub fn exact(title: &str, range: Range<f64>) -> Self {
        let size = range.start.abs().max(range.end.abs());
        let slack = match range.end - range.start {
            width if width > 1e-12 * size && width > 1e-290 => 0.0,
            _ if size < 1e-280 => 0.5,
            _ => 0.05 * size,
        };
        let range = range.start - slack..range.end + slack;
        Self { title: title.into(), range, ticks: Ticks::Numbers, is_labelled: true }
    }

    /// An axis that holds `values`, with a margin.
    pub fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let Range { start, end } = extent(values);
        let margin = 0.05 * (end - start);
        Self::exact(title, start - margin..end + margin)
    }

    /// An axis from 0 to a little above `values`.
    pub fn from_zero(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let top = Some(extent(values).end).filter(|top| *top > 0.0).unwrap_or(1.0);
        Self::exact(title, 0.0..1.06 * top)
    }

    pub fn probability(title: &str) -> Self {
        let tick = |at: f64| Tick { at, label: at.to_string() };
        Self::exact(title, 0.0..1.0).with_ticks(Ticks::Named([0.0, 0.5, 1.0].map(tick).into()))
    }

    /// An axis with these names at 0, 1, 2 and so on.
    pub fn named<T: AsRef<str>>(title: &str, names: impl IntoIterator<Item = T>) -> Self {
        let tick =
            |(at, name): (usize, T)| Tick { at: at as f64, label: shortened(name.as_ref(), 20) };
        let ticks: Vec<Tick> = names.into_iter().enumerate().map(tick).collect();
        Self::exact(title, -0.5..ticks.len() as f64 - 0.5).with_ticks(Ticks::Named(ticks))
    }

    pub fn with_ticks(self, ticks: Ticks) -> Self {
        Self { ticks, ..self }
    }

    pub fn unlabelled(self) -> Self {
        Self { title: String::new(), is_labelled: false, ..self }
    }

    /// The ticks of an axis that is `length` pixels long, spaced so that their labels do not
    /// overlap.
    pub fn ticks(&self, length: f64, is_horizontal: bool) -> Vec<Tick> {
        let room = |tick: &Tick| if is_horizontal { text_width(&tick.label) + 8.0 } else { 13.0 };
        let pixels = |distance: f64| distance / (self.range.end - self.range.start) * length;
        let are_apart = |left: &Tick, right: &Tick| {
            pixels(right.at - left.at) >= (room(left) + room(right)) / 2.0
        };
        let most = (length / if is_horizontal { 42.0 } else { 24.0 }).clamp(3.0, 11.0) as usize;
        let candidates = (2..=most).rev().map(|most| match &self.ticks {
            Ticks::Numbers => numbers(&self.range, most, false),
            Ticks::Integers => numbers(&self.range, most, true),
            Ticks::Dates => dates(&self.range, most),
            Ticks::Hours => hours(&self.range, most),
            Ticks::Named(ticks) => ticks.iter().fold(Vec::new(), |mut kept, tick| {
                if kept.last().is_none_or(|last| are_apart(last, tick)) {
                    kept.push(tick.clone());
                }
                kept
            }),
        });
        let fits = |ticks: &Vec<Tick>| ticks.windows(2).all(|pair| are_apart(&pair[0], &pair[1]));
        candidates.into_iter().find(fits).unwrap_or_default()
    }
}

fn numbers(range: &Range<f64>, most: usize, are_whole: bool) -> Vec<Tick> {
    // plotters' search for round numbers has absolute tolerances, so it gets a range of about 10.
    let unit = 10_f64.powf((range.end - range.start).log10().floor() - 1.0);
    let points = RangedCoordf64::from(range.start / unit..range.end / unit).key_points(most);
    let points: Vec<f64> = points.into_iter().map(|point| point.round() * unit).collect();
    let spacing = if let [first, second, ..] = points[..] { second - first } else { unit };
    let size = range.start.abs().max(range.end.abs());
    let label = |at: f64| match (-(spacing.log10() + 1e-9).floor()).max(0.0) as usize {
        _ if at == 0.0 => "0".into(),
        decimals if decimals <= 5 && size < 1e12 => grouped(&format!("{at:.decimals$}"), size),
        _ => {
            let digits = (size / spacing).log10().ceil().max(1.0) as usize + 1;
            format!("{:e}", significant(at, digits.min(16)).parse().unwrap_or(at))
        }
    };
    let is_wanted = |at: &f64| !are_whole || (at - at.round()).abs() < 1e-6;
    let text =
        |at: f64| if are_whole { grouped(&format!("{:.0}", at + 0.0), size) } else { label(at) };
    points
        .into_iter()
        .filter(is_wanted)
        .map(|at| Tick { at, label: text(at).replace('-', "−") })
        .collect()
}

/// `number` with commas between its thousands, if `size` is at least 10,000. Smaller numbers may be
/// years.
pub fn grouped(number: &str, size: f64) -> String {
    let mut text = number.to_owned();
    let (mut end, sign) =
        (text.find('.').unwrap_or(text.len()), usize::from(text.starts_with('-')));
    while size >= 1e4 && end > sign + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// At most `most` ticks for a `range` in hours from 0. Where they can be, they are at a divisor of
/// 24.
fn hours(range: &Range<f64>, most: usize) -> Vec<Tick> {
    let last = (range.end + 1e-9) as usize;
    match [1, 2, 3, 6, 12].into_iter().find(|spacing| last / spacing < most) {
        Some(spacing) if last >= 2 => (0..=last)
            .step_by(spacing)
            .map(|hour| Tick { at: hour as f64, label: hour.to_string() })
            .collect(),
        _ => numbers(range, most, false),
    }
}

/// Ticks at the finest round spacing of the calendar that gives at most `most` of them.
fn dates(range: &Range<f64>, most: usize) -> Vec<Tick> {
    let (Some(first), Some(last)) = (date_of(range.start), date_of(range.end)) else {
        return numbers(range, most, false);
    };
    let midnight = first.start_of_day();
    let (month, year) = (midnight.first_of_month(), midnight.first_of_year());
    let minute = first.date().at(first.hour(), first.minute(), 0, 0);
    let clock = if first.date() == last.date() { "%H:%M" } else { "%-d %b %H:%M" };
    let years = |count: i16| {
        let round = DateTime::new(year.year() - year.year().rem_euclid(count), 1, 1, 0, 0, 0, 0);
        (round.unwrap_or(year), count.years(), "%Y")
    };
    let spacings = ([1, 5, 15, 30].map(|count| (minute, count.seconds(), "%H:%M:%S")).into_iter())
        .chain(
            [1, 5, 15, 30]
                .map(|count| (first.date().at(first.hour(), 0, 0, 0), count.minutes(), clock)),
        )
        .chain([1, 3, 6, 12].map(|count| (midnight, count.hours(), clock)))
        .chain([1, 2, 7, 14].map(|count| (month, count.days(), "%-d %b %Y")))
        .chain([1, 2, 3, 6].map(|count| (year, count.months(), "%b %Y")))
        .chain([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000].map(years));
    let ticks = |(origin, spacing, pattern): (DateTime, Span, &str)| {
        let within =
            origin.series(spacing).skip_while(|it| *it < first).take_while(|it| *it <= last);
        let tick = |it: DateTime| Tick { at: days_of(it), label: it.strftime(pattern).to_string() };
        within.take(most + 1).map(tick).collect::<Vec<_>>()
    };
    spacings.map(ticks).find(|ticks| ticks.len() <= most).unwrap_or_default()
}
