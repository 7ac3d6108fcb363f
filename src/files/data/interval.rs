//! The time intervals and limits of `--every`, `--since` and `--until`.

use std::ops::Range;

use jiff::civil::Date;
use jiff::{Span, SpanRelativeTo, ToSpan, Unit};

use super::Options;
use super::dates::{self, SECONDS_A_DAY};
use super::draft::Draft;
use super::timeline::TimeKind;
use crate::files::{Error, Result, ensure_room};
use crate::model::quoted;

/// The most steps that `--every` may give a sequence.
const MOST_STEPS: f64 = 5e7;

/// The time from one step to the next.
#[derive(Clone, Copy)]
pub(super) enum Interval {
    /// Between times that are plain numbers.
    Number(f64),
    Days(f64),
    Months(f64),
}

impl Interval {
    pub fn parse(text: &str, time_kind: TimeKind) -> Result<Self> {
        let of_dates = || {
            let span: Span = text.parse().ok()?;
            match 12 * i32::from(span.get_years()) + span.get_months() {
                0 => span
                    .total((Unit::Day, SpanRelativeTo::days_are_24_hours()))
                    .ok()
                    .map(Self::Days),
                // Months vary in length, so a remainder in days would give no regular grid.
                months => span.years(0).months(0).is_zero().then(|| Self::Months(months.into())),
            }
        };
        let (interval, times, example) = match time_kind {
            TimeKind::Numbers => {
                (text.parse().ok().map(Self::Number), "plain numbers", "a number, as in --every 1")
            }
            _ => (
                of_dates(),
                "dates",
                "a length such as 30s, 15m, 1h, 1d, 1w, 3mo or 1y, without mixing months or years with shorter units",
            ),
        };
        interval.filter(|it| it.length() > 0.0 && it.length().is_finite()).ok_or_else(|| {
            Error::new(format!("--every cannot be {} where the times are {times}", quoted(text)))
                .mend(format!("give {example}"))
        })
    }

    /// The value of `--every` for a step of this size.
    pub fn flag_value(step: f64, time_kind: TimeKind) -> String {
        let months = (step / 30.44).round();
        let seconds = (step * SECONDS_A_DAY * 1e3).round() / 1e3;
        match [(86_400.0, "d"), (3600.0, "h"), (60.0, "m")].iter().find(|it| seconds % it.0 == 0.0)
        {
            _ if time_kind == TimeKind::Numbers => rounded(step),
            _ if step > 28.5 && (step - 30.44 * months).abs() < 2.0 => format!("{months}mo"),
            Some((size, unit)) => format!("{}{unit}", seconds / size),
            None => format!("{seconds}s"),
        }
    }

    fn length(self) -> f64 {
        let (Self::Number(length) | Self::Days(length) | Self::Months(length)) = self;
        length
    }

    /// The number of intervals from `origin` to `time`.
    fn count(self, origin: f64, time: f64) -> f64 {
        let month = |days| {
            dates::date_of(days)
                .map_or(f64::NAN, |it| 12.0 * f64::from(it.year()) + f64::from(it.month()))
        };
        let distance =
            if let Self::Months(_) = self { month(time) - month(origin) } else { time - origin };
        distance / self.length()
    }

    /// The time and the label of the step that is `count` intervals after `origin`.
    fn after(self, origin: f64, count: f64) -> (f64, String) {
        let distance = count * self.length();
        let time = match self {
            Self::Number(_) => return (origin + distance, rounded(origin + distance)),
            Self::Days(_) => dates::date_of(origin + distance),
            Self::Months(_) => dates::date_of(origin)
                .and_then(|it| it.checked_add(Span::new().try_months(distance as i64).ok()?).ok()),
        };
        time.map_or((f64::NAN, String::new()), |time| (dates::days_of(time), dates::label(time)))
    }

    /// Inserts a gap in `draft` for each time that has no row. Its times must not fall.
    pub fn fill(self, draft: &mut Draft, width: usize) -> Result<()> {
        let Some((&first, &last)) = draft.time_values.first().zip(draft.time_values.last()) else {
            return Ok(());
        };
        let origin = *draft.first_time.get_or_insert(first);
        let start = draft.last_time.map_or(0.0, |time| self.count(origin, time).round() + 1.0);
        let steps = self.count(origin, last).round() + 1.0 - start;
        if steps > MOST_STEPS || steps.is_nan() {
            return Err(Error::new(format!(
                "--every would give {steps:.0} steps, which is past its limit of {MOST_STEPS}"
            ))
            .mend("give it a longer interval, or check the first and last times"));
        }
        ensure_room(steps as usize * (80 + width * size_of::<f64>()))?;
        let mut rows = Vec::with_capacity(steps as usize);
        for (row, &time) in draft.time_values.iter().enumerate() {
            let count = self.count(origin, time);
            let step = count.round() - start;
            if step < rows.len() as f64 || (count - count.round()).abs() > 0.25 {
                let label = quoted(draft.times.as_ref().map_or("", |times| times.get(row)));
                let problem = if step < rows.len() as f64 {
                    "on the same step as the row above"
                } else {
                    "between two steps"
                };
                return Err(Error::new(format!(
                    "under --every, the row at {label} falls {problem}"
                ))
                .mend(
                    "give a shorter interval, or if the rows are several series, add --by COLUMN",
                ));
            }
            rows.resize(step as usize, None);
            rows.push(Some(row));
        }
        // Times with an offset are stored in UTC, so the label of an inserted step is marked as
        // UTC.
        let clock = draft.times.as_ref().and_then(|times| times.get(0).split_once(':'));
        let zone =
            if clock.is_some_and(|(_, rest)| rest.contains(['+', '-'])) { " UTC" } else { "" };
        Ok(draft.rearrange(width, &rows, |step| {
            let (time, label) = self.after(origin, start + step as f64);
            (time, label + zone)
        })?)
    }
}

/// `number` as text, without the floating-point error of adding decimal fractions.
fn rounded(number: f64) -> String {
    format!("{number:.13e}").parse().unwrap_or(number).to_string()
}

/// The range of times that `--since` and `--until` keep. Each includes the whole day, month or year
/// that it names.
pub(super) fn window(options: &Options, time_kind: TimeKind) -> Result<Option<Range<f64>>> {
    let period = |flag: &str, text: &Option<String>| {
        let Some(text) = text else { return Ok(f64::NEG_INFINITY..f64::INFINITY) };
        let (period, example) = match time_kind {
            TimeKind::Numbers => {
                (text.parse().ok().map(|it: f64| it..it.next_up()), "a number, as the times are")
            }
            _ => (
                calendar_period(text),
                "a date such as 2024, 2024-01, 2024-01-31 or 2024-01-31T09:30",
            ),
        };
        period.ok_or_else(|| {
            Error::new(format!("{flag} cannot be {}", quoted(text))).mend(format!("give {example}"))
        })
    };
    let window = period("--since", &options.since)?.start..period("--until", &options.until)?.end;
    Ok(options.has_time_range().then_some(window))
}

/// The index of the first of `times` that `--since` would keep, or their count if it keeps none.
#[cfg(feature = "app")]
pub(crate) fn first_since(since: &str, times: Option<&crate::model::Times>) -> Result<usize> {
    let Some((times, numbers)) = times.and_then(|it| Some((it, it.numbers()?))) else {
        return Err(super::timeline::no_times("--since"));
    };
    let time_kind =
        if crate::files::output::are_dates(times) { TimeKind::Dates } else { TimeKind::Numbers };
    let options = Options { since: Some(since.into()), ..Options::default() };
    let start = window(&options, time_kind)?.map_or(f64::NEG_INFINITY, |window| window.start);
    Ok(numbers.iter().position(|&time| time >= start).unwrap_or(numbers.len()))
}

/// The times within the year, quarter, month, week, day or millisecond that `text` names.
fn calendar_period(text: &str) -> Option<Range<f64>> {
    if let (4, Ok(year)) = (text.len(), text.parse()) {
        let first = Date::new(year, 1, 1).ok()?;
        let last = first.last_of_year();
        return Some(dates::days_of(first.into())..dates::days_of(last.into()) + 1.0);
    }
    let mut readings =
        dates::parse(text).or_else(|| Some([dates::compact(text); 3]))?.into_iter().flatten();
    let start = readings.next().filter(|&first| readings.all(|it| it == first))?;
    let numbers = text.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty()).count();
    let has_month_name = text.chars().filter(|it| it.is_alphabetic()).count() >= 3;
    let length = match numbers + usize::from(has_month_name) {
        _ if text.contains(':') || start.fract() != 0.0 => 1.millisecond(),
        2 if text.contains(['Q', 'q']) => 3.months(),
        2 if text.contains(['W', 'w']) => 1.week(),
        2 => 1.month(),
        1 if text.len() == 6 => 1.month(),
        _ => 1.day(),
    };
    // Half a millisecond allows for the rounding of times in days.
    let slack = 0.5e-3 / SECONDS_A_DAY;
    Some(start - slack..dates::days_of(dates::date_of(start)?.checked_add(length).ok()?) - slack)
}
