//! Time labels as dates, and the labels of the steps after the data.

use jiff::Span;
use jiff::civil::{Date, DateTime, Weekday};

use crate::files::data::{date_of, days_of};
use crate::model::{Times, are_dates};

const MILLISECONDS_IN_A_DAY: f64 = 86_400_000.0;

/// How many of the latest steps decide the spacing.
const RECENT: usize = 200;

/// Continues a sequence's times at their usual spacing.
#[derive(Clone, Debug)]
pub struct Calendar(Rule);

#[derive(Clone, Debug)]
enum Rule {
    Numbers { last: f64, spacing: f64, decimals: usize },
    Dates { last: DateTime, spacing: Spacing, pattern: &'static str },
}

#[derive(Clone, Copy, Debug)]
enum Spacing {
    Milliseconds(i64),
    /// Days, leaving out Saturdays and Sundays.
    Weekdays,
    Months(i64),
    MonthEnds(i64),
}

/// The date formats that later labels keep. Dates in any other format are continued in ISO 8601.
const PATTERNS: [&str; 24] = [
    "%Y-%m-%d",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d %H:%M:%S%.3f",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y/%m/%d",
    "%Y%m%d",
    "%Y-%m",
    "%YQ%q",
    "%Y-Q%q",
    "%Y Q%q",
    "%Y",
    "%m/%d/%Y",
    "%-m/%-d/%Y",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%b %Y",
    "%H:%M",
    "%H:%M:%S",
    "%Y-%m-%d %H:%M:%S+00:00",
];

impl Calendar {
    /// `None` unless the times are numbers or dates, at least two, that mostly rise.
    pub fn after(times: &Times) -> Option<Self> {
        let first = times.len().saturating_sub(RECENT);
        let numbers = &times.numbers()?[first..];
        let labels = || (first..times.len()).map(|step| times.get(step).trim());
        let spacing = median(numbers.windows(2).map(|pair| pair[1] - pair[0]))?;
        let last = *numbers.last().filter(|last| last.is_finite() && spacing > 0.0)?;
        if !are_dates(times) {
            let decimals = |number: &f64| number.to_string().split('.').nth(1).map_or(0, str::len);
            let decimals = numbers.iter().map(decimals).max().unwrap_or(0);
            return Some(Self(Rule::Numbers { last, spacing, decimals }));
        }
        let dates: Vec<DateTime> =
            numbers.iter().map(|&days| date_of(days)).collect::<Option<_>>()?;
        let reproduces = |pattern: &&str| {
            let written = dates.iter().map(|date| date.strftime(pattern).to_string());
            written.zip(labels()).all(|(written, label)| written == label)
        };
        let is_daily = dates.iter().all(|date| date.time() == jiff::civil::Time::midnight());
        let standard = if is_daily { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M:%S%.f" };
        let pattern = PATTERNS.into_iter().find(reproduces).unwrap_or(standard);
        let spacing = Spacing::of(&dates, spacing);
        Some(Self(Rule::Dates { last: *dates.last()?, spacing, pattern }))
    }

    /// The label and the number of the time that is `ahead` steps after the last. Past the year
    /// 9999, the label is empty and the number is NaN.
    pub fn at(&self, ahead: usize) -> (String, f64) {
        match self.0 {
            Rule::Numbers { last, spacing, decimals } => {
                let number = last + ahead as f64 * spacing;
                (format!("{number:.decimals$}"), number)
            }
            Rule::Dates { last, spacing, pattern } => match spacing.add(last, ahead as i64) {
                Some(date) => (date.strftime(pattern).to_string(), days_of(date)),
                None => (String::new(), f64::NAN),
            },
        }
    }

    /// The times of the next `steps` steps.
    pub fn times(&self, steps: usize) -> Times {
        let (labels, numbers): (Vec<String>, Vec<f64>) = (1..=steps).map(|k| self.at(k)).unzip();
        labels.into_iter().collect::<Times>().with_numbers(numbers)
    }
}

/// The lower median, so that it is one of the values.
fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}

fn is_weekend(date: Date) -> bool {
    matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday)
}

impl Spacing {
    /// The spacing of `dates`, whose median difference is `days`.
    fn of(dates: &[DateTime], days: f64) -> Self {
        let months = (days / 30.4375).round() as i64;
        let is_monthly = months > 0 && (days - 30.4375 * months as f64).abs() < 3.0;
        let spans_a_weekend = |pair: &[DateTime]| {
            pair[1].weekday().to_monday_one_offset() < pair[0].weekday().to_monday_one_offset()
        };
        if is_monthly && dates.iter().all(|date| date.day() == date.days_in_month()) {
            Self::MonthEnds(months)
        } else if is_monthly && dates.iter().all(|date| date.day() == dates[0].day()) {
            Self::Months(months)
        } else if days == 1.0
            && dates.windows(2).any(spans_a_weekend)
            && !dates.iter().any(|date| is_weekend(date.date()))
        {
            Self::Weekdays
        } else {
            Self::Milliseconds((days * MILLISECONDS_IN_A_DAY).round() as i64)
        }
    }

    fn add(self, last: DateTime, steps: i64) -> Option<DateTime> {
        let span = match self {
            Self::Milliseconds(each) => Span::new().try_milliseconds(each.checked_mul(steps)?),
            Self::Months(each) | Self::MonthEnds(each) => Span::new().try_months(each * steps),
            Self::Weekdays => {
                let weekends = (i64::from(last.weekday().to_monday_zero_offset()) + steps) / 5;
                Span::new().try_days(steps + 2 * weekends)
            }
        };
        let date = last.checked_add(span.ok()?).ok()?;
        Some(if matches!(self, Self::MonthEnds(_)) { date.last_of_month() } else { date })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_two(labels: &[&str], number: impl Fn(&str) -> f64) -> [String; 2] {
        let numbers = labels.iter().map(|label| number(label)).collect();
        let calendar = Calendar::after(&Times::from_iter(labels).with_numbers(numbers)).unwrap();
        [1, 2].map(|ahead| calendar.at(ahead).0)
    }

    #[test]
    fn numbers_continue_at_their_usual_spacing() {
        let number = |label: &str| label.parse().unwrap();
        assert_eq!(next_two(&["1966", "1968", "1969", "1970"], number), ["1971", "1972"]);
        assert_eq!(next_two(&["0.1", "0.2", "0.3"], number), ["0.4", "0.5"]);
    }

    #[test]
    fn clock_times_continue_from_midnight() {
        let days = |label: &str| label[..2].parse::<f64>().unwrap() / 24.0;
        assert_eq!(next_two(&["00:00:00", "01:00:00"], days), ["02:00:00", "03:00:00"]);
    }

    #[test]
    fn dates_follow_the_calendar() {
        let days = |label: &str| days_of(label.parse().unwrap());
        let cases: [(&[&str], _); 5] = [
            (
                &["2024-01-04", "2024-01-05", "2024-01-08", "2024-01-10", "2024-01-11"],
                ["2024-01-12", "2024-01-15"],
            ),
            (&["2024-01-05", "2024-01-06"], ["2024-01-07", "2024-01-08"]),
            (&["2023-12-31", "2024-01-31", "2024-02-29"], ["2024-03-31", "2024-04-30"]),
            (&["2023-04-01", "2023-07-01", "2023-10-01"], ["2024-01-01", "2024-04-01"]),
            (&["2024-01-01 22:50", "2024-01-01 23:30"], ["2024-01-02 00:10", "2024-01-02 00:50"]),
        ];
        for (labels, expected) in cases {
            assert_eq!(next_two(labels, days), expected);
        }
    }
}
