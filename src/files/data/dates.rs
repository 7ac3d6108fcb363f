//! Dates and times, as days from 1970-01-01. jiff does the calendar arithmetic, but parses few of
//! the date formats that people use, so labels are parsed here.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, ISOWeekDate, Weekday};

use super::alphabet::fold;

/// A label's time when read as day/month/year, as month/day/year and as year/month/day. A label
/// that is not ambiguous has the same time in all three.
pub(crate) type TimeByOrder = [Option<f64>; 3];

pub(super) const SECONDS_A_DAY: f64 = 86_400.0;
pub(super) const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// How each month's name starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
const MONTHS: [&str; 12] = [
    "jan jän ene gen",
    "feb fév fev",
    "mar mär mrz mrt",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
];
/// Words that may appear in a date, and are ignored.
const FILLERS: [&str; 16] = [
    "t", "z", "st", "nd", "rd", "th", "of", "de", "utc", "gmt", "年", "月", "日", "년", "월", "일",
];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// The time of `label`, if it is a number, a date or a time of day.
pub(crate) fn parse_time(label: &str) -> Option<TimeByOrder> {
    fast_float2::parse(label).map_or_else(|_| parse(label), |number| Some([Some(number); 3]))
}

/// The days from the start of 1970 to `time`.
pub(crate) fn days_of(time: DateTime) -> f64 {
    time.duration_since(EPOCH).as_secs_f64() / SECONDS_A_DAY
}

/// The inverse of [`days_of`], to the nearest millisecond.
pub(crate) fn date_of(days: f64) -> Option<DateTime> {
    let milliseconds = Some((days * SECONDS_A_DAY * 1e3).round()).filter(|it| it.is_finite())?;
    EPOCH.checked_add(SignedDuration::from_millis(milliseconds as i64)).ok()
}

/// The time of day of a time in days, to the nearest millisecond.
pub(crate) fn seconds_since_midnight(days: f64) -> f64 {
    (days * SECONDS_A_DAY * 1e3).round().rem_euclid(SECONDS_A_DAY * 1e3) / 1e3
}

/// `time` in ISO 8601, without the time of day at midnight.
pub(super) fn label(time: DateTime) -> String {
    if time == time.start_of_day() {
        time.date().to_string()
    } else {
        format!("{} {}", time.date(), time.time())
    }
}

/// The time of a date that is written as one number: a day such as 20240131, or a month such as
/// 202401.
pub(super) fn compact(label: &str) -> Option<f64> {
    let is_likely = ["18", "19", "20"].iter().any(|it| label.starts_with(it));
    let number = |digits: std::ops::Range<usize>| label.get(digits)?.parse::<i8>().ok();
    let day = match label.len() {
        6 if is_likely => 1,
        8 if is_likely => number(6..8)?,
        _ => return None,
    };
    let date = Date::new(label.get(..4)?.parse().ok()?, number(4..6)?, day).ok()?;
    Some(days_of(date.into()))
}

/// The time of `label`, if it is a date or a time of day.
#[inline]
pub(super) fn parse(label: &str) -> Option<TimeByOrder> {
    let compact = || label.trim_end_matches('Z').parse::<DateTime>().ok().map(days_of);
    let only = parse_iso(label.as_bytes())
        .or_else(|| (label.as_bytes().get(8) == Some(&b'T')).then(compact)?);
    only.map(|days| [Some(days); 3]).or_else(|| Parts::of(label)?.times())
}

/// The time of `label`, if it is the same under every order of day and month.
pub(super) fn unambiguous(label: &str) -> Option<f64> {
    let [first, rest @ ..] = parse(label)?;
    first.filter(|_| rest == [first; 2])
}

/// The fast path for `2024-01-31`, perhaps with a time such as `09:30:00` after it.
#[inline]
fn parse_iso(label: &[u8]) -> Option<f64> {
    let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = label else { return None };
    let year = 100 * i16::from(pair(c1, c2)?) + i16::from(pair(y1, y2)?);
    let seconds = match rest {
        [] => 0.0,
        [b' ' | b'T', clock @ ..] => Clock::at(clock).filter(|it| it.1.is_empty())?.0.seconds(),
        _ => return None,
    };
    let date = Date::new(year, pair(m1, m2)? as i8, pair(d1, d2)? as i8).ok()?;
    Some((date.duration_since(EPOCH.date()).as_secs() as f64 + seconds) / SECONDS_A_DAY)
}

#[inline]
fn pair(tens: u8, units: u8) -> Option<u8> {
    (tens.is_ascii_digit() && units.is_ascii_digit()).then(|| 10 * (tens - b'0') + (units - b'0'))
}

/// A time of day as it is written, before any `pm` or offset.
#[derive(Clone, Copy)]
struct Clock {
    hours: u8,
    /// The seconds since the hour began.
    past: f64,
}

impl Clock {
    /// The `9:30`, `09:30:00` or `09:30:00.25` that starts `text`, and what follows it.
    #[inline]
    fn at(text: &[u8]) -> Option<(Self, &[u8])> {
        let (hours, minutes, rest) = match *text {
            [h1, h2, b':', m1, m2, ref rest @ ..] => (pair(h1, h2)?, pair(m1, m2)?, rest),
            [h, b':', m1, m2, ref rest @ ..] => (pair(b'0', h)?, pair(m1, m2)?, rest),
            _ => return None,
        };
        let (seconds, rest) = match *rest {
            [b':', _, _, b'.', ..] => {
                let (seconds, length) = fast_float2::parse_partial(&rest[1..]).ok()?;
                (seconds, &rest[1 + length..])
            }
            [b':', s1, s2, ref rest @ ..] => (f64::from(pair(s1, s2)?), rest),
            _ => (0.0, rest),
        };
        Some((Self { hours, past: 60.0 * f64::from(minutes) + seconds }, rest))
    }

    #[inline]
    fn seconds(self) -> f64 {
        3600.0 * f64::from(self.hours) + self.past
    }
}

/// Parses consecutive labels. In a long table most differ from the previous one only in their time
/// of day, so the rest of the label is cached.
#[derive(Default)]
pub(super) struct Reader {
    /// The text before and after the time of day, in the last label that had one.
    before: Vec<u8>,
    after: Vec<u8>,
    /// Whether that label had `am` or `pm`.
    is_twelve_hour: bool,
    /// The seconds from 1970 to 0:00 on that label's day.
    origin: Option<TimeByOrder>,
}

impl Reader {
    /// The same result as [`parse`].
    #[inline]
    pub fn parse(&mut self, label: &str) -> Option<TimeByOrder> {
        let known = || {
            let (clock, after) = Clock::at(label.as_bytes().strip_prefix(&self.before[..])?)?;
            let is_same = after.iter().eq(&self.after);
            self.origin.filter(|_| is_same).map(|origin| self.after_origin(origin, clock))
        };
        known().or_else(|| self.parse_uncached(label))
    }

    fn parse_uncached(&mut self, label: &str) -> Option<TimeByOrder> {
        let (times, text) = (parse(label)?, label.as_bytes());
        let Some(colon) = text.iter().position(|&it| it == b':') else { return Some(times) };
        let start =
            text[..colon].iter().rposition(|it| !it.is_ascii_digit()).map_or(0, |at| at + 1);
        // Any other character, such as a decimal comma, may continue the time of day.
        let is_zone = |after: &[u8]| after.first().is_none_or(|it| b" +-Z".contains(it));
        let Some((clock, after)) = Clock::at(&text[start..]).filter(|it| is_zone(it.1)) else {
            return Some(times);
        };
        text[..start].clone_into(&mut self.before);
        after.clone_into(&mut self.after);
        let half = after.trim_ascii_start().get(..2).unwrap_or_default();
        self.is_twelve_hour = [b"am", b"pm"].iter().any(|it| half.eq_ignore_ascii_case(*it));
        let seconds = self.seconds(clock);
        let origin = times.map(|it| Some((it? * SECONDS_A_DAY - seconds).round()));
        self.origin = Some(origin);
        Some(self.after_origin(origin, clock))
    }

    #[inline]
    fn seconds(&self, clock: Clock) -> f64 {
        let hours = if self.is_twelve_hour { clock.hours % 12 } else { clock.hours };
        Clock { hours, ..clock }.seconds()
    }

    #[inline]
    fn after_origin(&self, origin: TimeByOrder, clock: Clock) -> TimeByOrder {
        let seconds = self.seconds(clock);
        let time = |at: usize| Some((origin[at]? + seconds) / SECONDS_A_DAY);
        [time(0), time(1), time(2)]
    }
}

/// The parts of a label in any format.
#[derive(Default)]
struct Parts<'a> {
    numbers: [&'a str; 3],
    count: usize,
    month: Option<i8>,
    /// The letter before the number of a quarter, a week or a month.
    period: Option<u8>,
    /// Whether the label has a separator such as `-` or `/`. Two bare numbers are not a date.
    is_joined: bool,
    /// The time of day in seconds, in UTC.
    seconds: Option<f64>,
}

fn take_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|letter| !keep(letter)).unwrap_or(text.len()))
}

impl<'a> Parts<'a> {
    fn of(mut rest: &'a str) -> Option<Self> {
        let mut parts = Self::default();
        while let Some(first) = rest.chars().next() {
            rest = if first.is_ascii_digit() {
                match take_while(rest, |it| it.is_ascii_digit()) {
                    (_, after) if after.starts_with(':') && parts.seconds.is_none() => {
                        parts.clock(rest)?
                    }
                    (digits, after) => {
                        *parts.numbers.get_mut(parts.count)? = digits;
                        parts.count += 1;
                        after
                    }
                }
            } else if first.is_alphabetic() {
                let (word, after) = take_while(rest, char::is_alphabetic);
                parts.word(word).map(|()| after)?
            } else {
                parts.is_joined |= matches!(first, '-' | '/' | '_');
                &rest[first.len_utf8()..]
            };
        }
        Some(parts)
    }

    fn word(&mut self, typed: &str) -> Option<()> {
        let word = fold(typed);
        let starts = |name: &str| word.starts_with(name);
        let is_zone = self.seconds.is_some() && typed.len() <= 4 && typed.ends_with('T');
        if is_zone || FILLERS.contains(&&*word) || WEEKDAYS.into_iter().any(starts) {
            self.is_joined |= !word.is_ascii();
        } else if let "q" | "w" | "m" = &*word {
            self.period = word.bytes().next();
        } else {
            let month = MONTHS.iter().position(|names| names.split(' ').any(starts));
            self.month = Some(month.filter(|_| word.len() <= 10)? as i8 + 1);
        }
        Some(())
    }

    /// Reads a time such as `10:30:00 pm +01:00`, and returns the text after it.
    fn clock(&mut self, text: &'a str) -> Option<&'a str> {
        let (time, rest) =
            take_while(text, |it| it.is_ascii_digit() || matches!(it, ':' | '.' | ','));
        let number = |part: &str| {
            fast_float2::parse(part).or_else(|_| fast_float2::parse(part.replace(',', "."))).ok()
        };
        let mut parts = time.split(':').map(number);
        let (mut hours, mut minutes): (f64, f64) = (parts.next()??, parts.next()??);
        let seconds = parts.next().unwrap_or(Some(0.0))?;
        let mut rest = rest.trim_start();
        let (word, after) = take_while(rest, |it| it.is_ascii_alphabetic());
        if let Some(half) =
            ["am", "pm", "utc", "gmt"].iter().position(|it| it.eq_ignore_ascii_case(word))
        {
            hours = if half < 2 { hours % 12.0 + 12.0 * half as f64 } else { hours };
            rest = after.trim_start();
        }
        if let Some(offset) = rest.strip_prefix(['+', '-']) {
            let (digits, after) = take_while(offset, |it| it.is_ascii_digit() || it == ':');
            let split = digits
                .split_once(':')
                .or_else(|| digits.split_at_checked(2))
                .unwrap_or((digits, ""));
            let sign = if rest.starts_with('-') { -1.0 } else { 1.0 };
            minutes -= sign * (60.0 * number(split.0)? + split.1.parse().unwrap_or(0.0));
            rest = after;
        }
        self.seconds = Some((hours * 60.0 + minutes) * 60.0 + seconds);
        Some(rest)
    }

    fn times(&self) -> Option<TimeByOrder> {
        let small = |text: &str| text.parse::<i8>().ok().filter(|_| text.len() <= 2);
        let year = |text: &str| match text.len() {
            2 => small(text).map(|year| i16::from(year) + if year < 69 { 2000 } else { 1900 }),
            4 => text.parse().ok(),
            _ => None,
        };
        let date = |y: &str, m: Option<i8>, d: &str| {
            let (y, m, d) = (year(y)?, m.filter(|it| (1..=12).contains(it))?, small(d)?);
            Date::new(y, m, d).ok()
        };
        let long = |text: &str| text.len() == 4;
        let dates = match (self.month, &self.numbers[..self.count]) {
            (None, []) if self.period.is_none() => [self.seconds.map(|_| EPOCH.date()); 3],
            (None, &[y, m, d]) if long(y) => [date(y, small(m), d); 3],
            (None, &[a, b, c]) => {
                [date(c, small(b), a), date(c, small(a), b), date(a, small(b), c)]
            }
            (None, &[y, part] | &[part, y]) if long(y) => {
                let only = match self.period {
                    Some(b'w') => ISOWeekDate::new(year(y)?, small(part)?, Weekday::Monday)
                        .ok()
                        .map(Date::from),
                    Some(b'q') => {
                        date(y, small(part).filter(|&it| it <= 4).map(|it| 3 * it - 2), "1")
                    }
                    period => {
                        date(y, small(part).filter(|_| period.is_some() || self.is_joined), "1")
                    }
                };
                [only; 3]
            }
            (Some(_), &[y, d]) if long(y) => [date(y, self.month, d); 3],
            (Some(_), &[d, y]) => [date(y, self.month, d); 3],
            (Some(_), &[y]) => [date(y, self.month, "1"); 3],
            _ => return None,
        };
        let times = dates.map(|date| {
            Some(
                (days_of(date?.into()) * SECONDS_A_DAY + self.seconds.unwrap_or(0.0))
                    / SECONDS_A_DAY,
            )
        });
        times.iter().any(Option::is_some).then_some(times)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_of_one_time_gives_that_time() {
        let noon = parse("2024-03-15 12:00").unwrap()[0];
        for label in [
            "2024-03-15T12:00:00Z",
            "2024-03-15T17:30:00.000+05:30",
            "2024/3/15 07:00:00 -0500",
            "Fri, 15 Mar 2024 12:00:00 GMT",
            "March 15th, 2024 12:00 PM",
            "Fri Mar 15 12:00:00 2024",
            "15-Mar-24 12:00",
            "15. März 2024 12:00",
            "15.03.2024 12:00",
            "20240315T120000",
            "2024-03-15 12:00:00 EST",
            "2024年3月15日 12:00",
        ] {
            assert_eq!(parse(label).unwrap()[0], noon, "{label}");
        }
    }

    #[test]
    fn a_reader_gives_each_label_the_time_that_it_has_alone() {
        let mut reader = Reader::default();
        for (before, after) in [
            ("2024-03-15 ", ""),
            ("2024-03-15T", "Z"),
            ("2024-03-15 ", "+05:30"),
            ("2024-03-15 ", "-0500"),
            ("1/2/2024 ", " AM"),
            ("1/2/2024 ", " pm"),
            ("1/2/2024 ", "pm"),
            ("1/2/2024 1", ""),
            ("Fri Mar 15 ", " 2024"),
            ("", ""),
        ] {
            for clock in
                ["9:30", "12:05", "11:59:59", "1:02:03.25", "1:02:03,5", "1:020", "1:2", "x"]
            {
                let label = format!("{before}{clock}{after}");
                assert_eq!(reader.parse(&label), parse(&label), "{label}");
            }
        }
    }

    #[test]
    fn keeps_only_the_orders_that_make_a_date() {
        let possible = |label| parse(label).map(|times| times.map(|it| it.is_some()));
        assert_eq!(possible("3/15/2024"), Some([false, true, false]));
        assert_eq!(possible("1/2/2024"), Some([true, true, false]));
        assert_eq!(parse("1970Q2"), Some([Some(90.0); 3]));
        assert_eq!(parse("1970-W02"), Some([Some(4.0); 3]));
        for label in ["", "May", "2024.5", "market 7", "31/31/2024", "a:b", "1.234.567", "1967 2"] {
            assert_eq!(possible(label), None, "{label}");
        }
    }
}
