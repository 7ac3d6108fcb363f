//! The times of a table's rows: their order, repeats and holes. A hole is a long interval with no
//! row.

use rayon::prelude::*;

use super::Order;
use super::dates;
use super::draft::Draft;
use super::interval::Interval;
use super::sink::Sink;
use crate::files::{Error, Result, ensure_room};
use crate::model::{Times, counted, quoted};

/// An interval of at least this many times the usual one is a hole.
const HOLE: f64 = 4.0;
/// The longest that a market closes for, in days.
const HOLIDAY: f64 = 11.0;

/// The type of the rows' time labels.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum TimeKind {
    /// Words, or nothing.
    #[default]
    Labels,
    Numbers,
    Dates,
    /// Dates such as 1/2/2024, where the rows must show whether the day or the month comes first.
    AmbiguousDates,
}

/// What is known of the times of the source being read.
#[derive(Default)]
pub(super) struct Timeline {
    pub time_kind: TimeKind,
    /// Whether this program wrote the rows, which are then in order.
    is_own_output: bool,
    /// The orders of day, month and year that earlier rows have ruled out.
    ruled_out: [bool; 3],
    /// The trend of all the rows so far.
    trend: Trend,
    /// Whether falling times, repeats and holes have had their notes, which a stream gives only
    /// once.
    noted: [bool; 3],
    /// The column to suggest for `--by`, if the times turn out to fall or repeat.
    pub grouping_column: Option<String>,
}

/// How often the time rises, falls or repeats from one row to the next.
#[derive(Clone, Copy, Default)]
struct Trend {
    rises: usize,
    falls: usize,
    repeats: usize,
}

impl Trend {
    fn of(times: &[f64]) -> Self {
        steps(times).fold(Self::default(), |trend, (_, step)| {
            trend.plus(Self {
                rises: (step > 0.0).into(),
                falls: (step < 0.0).into(),
                repeats: (step == 0.0).into(),
            })
        })
    }

    fn plus(self, other: Self) -> Self {
        Self {
            rises: self.rises + other.rises,
            falls: self.falls + other.falls,
            repeats: self.repeats + other.repeats,
        }
    }

    /// A few steps the other way are allowed for, as when the clocks change.
    fn is_newest_first(self) -> bool {
        self.falls > 3 * self.rises
    }
}

/// Each row that has a time, other than the first, with the difference from the previous such row.
fn steps(times: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    let mut last = f64::NAN;
    let known = times.iter().enumerate().filter(|(_, time)| !time.is_nan());
    known.map(move |(row, &time)| (row, time - std::mem::replace(&mut last, time))).skip(1)
}

impl Timeline {
    pub fn begin(&mut self, time_kind: TimeKind, is_own_output: bool) {
        *self = Self { time_kind, is_own_output, ..Self::default() };
    }

    /// Reads dates such as 1/2/2024 in the order of day and month under which the rows are most
    /// evenly spaced. `need` names what needs exact times, if anything does.
    fn resolve_date_order(
        &mut self,
        drafts: &mut [Draft],
        order: Option<Order>,
        need: Option<&str>,
    ) -> Result<()> {
        ensure_room(
            3 * size_of::<f64>() * drafts.iter().map(|it| it.time_values.len()).sum::<usize>(),
        )?;
        let parse = |draft: &Draft| {
            let labels = draft.times.as_ref();
            let orders = |reader: &mut dates::Reader, row| {
                let times = labels.and_then(|it| reader.parse(it.get(row)));
                // Infinity marks a reading under which the label is no date.
                times.map_or([f64::NAN; 3], |it| it.map(|it| it.unwrap_or(f64::INFINITY)))
            };
            let rows = (0..draft.time_values.len()).into_par_iter().with_min_len(4096);
            rows.map_init(dates::Reader::default, orders).collect::<Vec<_>>()
        };
        let all: Vec<_> = drafts.iter().map(parse).collect();
        let mut orders = Vec::new();
        for at in 0..3 {
            self.ruled_out[at] |= all.iter().flatten().any(|it| it[at].is_infinite());
            if !self.ruled_out[at] {
                let times: Vec<Vec<_>> =
                    all.iter().map(|rows| rows.iter().map(|it| it[at]).collect()).collect();
                orders.push(DateOrder::new(at, times));
            }
        }
        orders.sort_by(|a, b| {
            a.exceptions.cmp(&b.exceptions).then(a.unevenness.total_cmp(&b.unevenness))
        });
        let has_order_flag = matches!(order, Some(Order::File | Order::Reverse));
        let reorder = "add --order file if the oldest row is first, or --order reverse";
        let rewrite = "write the dates as in 2024-01-31";
        let Some((best, others)) = orders.split_first_mut() else {
            let error =
                Error::new("the dates mix day/month with month/day, so their order is unclear");
            return if has_order_flag && need.is_none() {
                Ok(())
            } else {
                Err(error.mend(need.map_or(reorder, |_| rewrite)))
            };
        };
        for rival in others.iter().filter(|it| it.exceptions == best.exceptions) {
            if rival.newest_first != best.newest_first && !has_order_flag {
                let cause =
                    "the dates rise or fall, according to whether the day or the month comes first";
                return Err(Error::new(cause).mend(reorder));
            }
            let is_as_even = rival.order < 2 && rival.unevenness < 2.0 * best.unevenness;
            let differs = || steps(&rival.times.concat()).ne(steps(&best.times.concat()));
            if let Some(need) = need.filter(|_| is_as_even && differs()) {
                return Err(Error::new(format!(
                    "{need} needs to know whether the day or the month comes first"
                ))
                .mend(rewrite));
            }
        }
        drafts
            .iter_mut()
            .zip(best.times.drain(..))
            .for_each(|(draft, times)| draft.time_values = times);
        Ok(())
    }

    /// The column that seems to divide the rows into sequences, if their `trend` falls or repeats.
    fn suggested_by(&self, trend: Trend) -> Option<&str> {
        self.grouping_column.as_deref().filter(|_| trend.falls + trend.repeats > 0)
    }

    /// Adds notes on times that fall or repeat, and on holes. `trend` is that of all the `drafts`.
    fn note_irregular_times(&mut self, drafts: &[Draft], trend: Trend, notes: &mut Vec<String>) {
        let first = |is: fn(f64) -> bool| {
            drafts.iter().find_map(|draft| {
                Some(label(draft, steps(&draft.time_values).find(|it| is(it.1))?.0))
            })
        };
        let column = self.suggested_by(trend).map_or("COLUMN".into(), quoted);
        let advice = format!("if they are several series, add --by {column}");
        let falls = (trend.falls > 0).then(|| first(|step| step < 0.0)).flatten().map(|at| {
            format!("the rows are not all in date order, as at {at}, and were not sorted; {advice}")
        });
        let repeats = (trend.repeats > 0).then(|| first(|step| step == 0.0)).flatten().map(|at| {
            let rows = counted(trend.repeats, "row");
            format!("the time of the row above comes again in {rows}, as at {at}; {advice}")
        });
        let holes = (trend.falls == 0).then(|| note_on_holes(drafts, self.time_kind)).flatten();
        for (note, noted) in [falls, repeats, holes].into_iter().zip(&mut self.noted) {
            notes.extend(note.filter(|_| !std::mem::replace(noted, true)));
        }
    }
}

/// The times of every sequence, under one order of day, month and year.
struct DateOrder {
    /// The index of that order in [`dates::TimeByOrder`].
    order: usize,
    times: Vec<Vec<f64>>,
    /// How many steps go against their sequence's trend.
    exceptions: usize,
    /// For each sequence, whether its rows are newest first.
    newest_first: Vec<bool>,
    /// The longest step over the shortest.
    unevenness: f64,
}

impl DateOrder {
    fn new(order: usize, times: Vec<Vec<f64>>) -> Self {
        let trends: Vec<_> = times.iter().map(|it| Trend::of(it)).collect();
        let sizes = || {
            times.iter().flat_map(|it| steps(it)).map(|(_, step)| step.abs()).filter(|&it| it > 0.0)
        };
        // A year of two digits seldom comes first.
        let penalty = if order == 2 { 4.0 } else { 1.0 };
        Self {
            order,
            exceptions: trends.iter().map(|it| it.rises.min(it.falls)).sum(),
            newest_first: trends.iter().map(|it| it.is_newest_first()).collect(),
            unevenness: penalty * sizes().fold(0.0, f64::max) / sizes().fold(f64::MAX, f64::min),
            times,
        }
    }
}

/// Puts the rows that have been read in order, checks their times, and fills their holes under
/// `--every`. The rows of a stream cannot be reversed.
pub(super) fn arrange(sink: &mut Sink, is_stream: bool) -> Result<()> {
    let (width, need) = (sink.stored_width(), sink.needs_times());
    let Sink { timeline, drafts, options, notes, .. } = sink;
    if let (TimeKind::Labels, Some(need)) = (timeline.time_kind, need) {
        return Err(no_times(need));
    }
    let order = options.order.or(timeline.is_own_output.then_some(Order::File));
    if timeline.time_kind == TimeKind::AmbiguousDates {
        // A stream's first rows are too few to justify an error.
        let settled = timeline.resolve_date_order(drafts, order, need);
        settled.or_else(|error| if is_stream && need.is_none() { Ok(()) } else { Err(error) })?;
    }
    let (mut is_reversed, mut total) = (false, Trend::default());
    for draft in drafts.iter_mut() {
        let joint =
            [draft.last_time, draft.time_values.first().copied()].map(|it| it.unwrap_or(f64::NAN));
        let mut trend = Trend::of(&draft.time_values).plus(Trend::of(&joint));
        let so_far = timeline.trend.plus(trend);
        let must_reverse = match order {
            Some(Order::File) => false,
            Some(Order::Reverse) => true,
            _ if is_stream => so_far.falls > 1 && so_far.is_newest_first(),
            _ => trend.is_newest_first(),
        };
        if must_reverse && is_stream {
            return Err(Error::new("rows that are newest first cannot be read as they arrive")
                .mend("sort them oldest first, or add --order file"));
        } else if must_reverse {
            draft.reverse(width)?;
            (trend.rises, trend.falls) = (trend.falls, trend.rises);
            is_reversed = true;
        }
        (timeline.trend, total) = (so_far, total.plus(trend));
    }
    let checks_order = matches!(order, None | Some(Order::Dates));
    if is_reversed && checks_order {
        notes.push("the rows are dated newest first, so they were read from the bottom; --order file keeps their order".into());
    }
    // The model's `every` does not apply to data without times, such as a sample, nor to this
    // program's own output, which has a row for each step already.
    let every = if timeline.is_own_output { &options.reading.every } else { &sink.reading.every };
    if let Some(every) = every.as_ref().filter(|_| timeline.time_kind != TimeKind::Labels) {
        let interval = Interval::parse(every, timeline.time_kind)?;
        for draft in drafts.iter_mut() {
            check_rising(draft, "--every")?;
            interval.fill(draft, width)?;
        }
    } else if sink.is_continuous {
        drafts.iter().try_for_each(|draft| check_rising(draft, "continuous time"))?;
    } else if checks_order {
        sink.grouping = sink.grouping.take().or(timeline.suggested_by(total).map(String::from));
        timeline.note_irregular_times(drafts, total, notes);
    }
    for draft in drafts {
        draft.last_time = draft.time_values.last().copied().or(draft.last_time);
    }
    Ok(())
}

/// The error for data without times, where `need` names the flag or the feature that needs them.
pub(super) fn no_times(need: &str) -> Error {
    Error::new(format!("{need} needs a column of dates or numbers that gives each row's time"))
        .mend("name it with --time")
}

fn label(draft: &Draft, row: usize) -> String {
    quoted(draft.times.as_ref().map_or("", |times| times.get(row)))
}

/// Refuses a row that has no time, or one before that of the row above.
fn check_rising(draft: &Draft, need: &str) -> Result<()> {
    let mut last = draft.last_time.unwrap_or(f64::MIN);
    let Some(row) = draft
        .time_values
        .iter()
        .position(|&time| time.is_nan() || time < std::mem::replace(&mut last, time))
    else {
        return Ok(());
    };
    let place = format!("row {} of {}", draft.rows_taken + row + 1, quoted(&draft.name));
    Err(if draft.time_values[row].is_nan() {
        Error::new(format!("{place} has no time, which {need} needs"))
    } else {
        Error::new(format!(
            "the time falls to {} in {place}, and {need} needs it to rise",
            label(draft, row)
        ))
        .mend("sort the rows, or if they are several series, add --by COLUMN")
    })
}

/// A note on the holes in rows that are otherwise evenly spaced.
fn note_on_holes(drafts: &[Draft], time_kind: TimeKind) -> Option<String> {
    let all = || {
        drafts
            .iter()
            .flat_map(|it| steps(&it.time_values).map(move |(row, step)| (it, row, step)))
            .filter(|it| it.2 > 0.0)
    };
    let (least, most) =
        all().fold((f64::MAX, 0.0), |(least, most), (.., step)| (step.min(least), step.max(most)));
    if most < HOLE * least {
        return None;
    }
    let mut sizes: Vec<_> = all().map(|it| it.2).collect();
    let middle = (sizes.len() - 1) / 2;
    let usual = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
    let is_even =
        2 * sizes.iter().filter(|&&it| (it / usual - 1.0).abs() < 0.15).count() > sizes.len();
    // 1970-01-03 was a Saturday.
    let is_weekend = |day: &f64| (day - 2.0).rem_euclid(7.0) < 2.0;
    let is_market = time_kind != TimeKind::Numbers
        && (usual - 1.0).abs() < 0.1
        && !drafts.iter().any(|it| it.time_values.iter().any(is_weekend));
    let holes = || all().filter(|it| it.2 >= if is_market { HOLIDAY } else { HOLE * usual });
    let (draft, row, _) = holes().max_by(|a, b| a.2.total_cmp(&b.2)).filter(|_| is_even)?;
    Some(format!(
        "the times have {}, the longest before {}, and each counts as one step; --every {} puts a gap at each time with no row",
        counted(holes().count(), "hole"),
        label(draft, row),
        Interval::flag_value(usual, time_kind),
    ))
}

/// `labels` with their numbers, if they are all numbers or all dates.
pub(crate) fn with_parsed_times(labels: Times) -> Times {
    let under = |order: usize| {
        labels.iter().map(|it| dates::parse_time(it)?[order]).collect::<Option<Vec<_>>>()
    };
    match (0..3).filter_map(under).min_by_key(|times| Trend::of(times).falls) {
        Some(numbers) => labels.with_numbers(numbers),
        None => labels,
    }
}
