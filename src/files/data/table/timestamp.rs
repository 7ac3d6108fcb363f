//! The columns that give each row its time, and how they join into one label.

use std::borrow::Cow;

use super::columns::Columns;
use super::records::Cell;
use super::types::Type;
use crate::files::data::Decimal;
use crate::files::data::numerals::{self, is_missing};
use crate::files::data::timeline::TimeKind;
use crate::files::data::{dates, plan};

const YEAR: [&str; 6] = ["year", "yr", "jahr", "année", "año", "年"];
const QUARTER: [&str; 3] = ["quarter", "qtr", "quartal"];
const CLOCK: [&str; 7] = ["time", "ora", "hora", "heure", "uhrzeit", "tijd", "aika"];
/// The names of the parts of a date that may follow a year, in order.
const CALENDAR: [&[&str]; 3] =
    [&["month", "mo", "monat", "mois", "mes", "月"], &["day", "tag", "日"], &["hour", "hr"]];

impl Columns<'_> {
    /// Whether a column's numbers mostly rise or mostly fall. Exceptions are allowed, since times
    /// start again in each sequence.
    pub fn is_mostly_monotonic(&self, column: usize) -> bool {
        let numbers = self.numbers(column);
        let count =
            |is: fn(&f64, &f64) -> bool| numbers.windows(2).filter(|it| is(&it[0], &it[1])).count();
        let (rises, falls) = (count(f64::lt), count(f64::gt));
        self.kind(column) == Type::Number && 4 * rises.min(falls) <= rises.max(falls)
    }

    /// Whether a column gives the time as plain numbers, such as years or seconds.
    fn counts_time(&self, column: usize) -> bool {
        let words = ["time", "day", "datum", "日期", "unix", "epoch"];
        let is_named = self.is_named(column, &words) || self.is_named(column, &YEAR);
        is_named && self.is_mostly_monotonic(column)
            || self.kind(column) == Type::Number
                && self.is_named(column, &["date", "timestamp", "datetime"])
    }

    fn is_clock(&self, column: usize) -> bool {
        self.kind(column) == Type::Date
            && self.cells(column).take(3).all(|it| (1..3).contains(&it.find(':').unwrap_or(0)))
    }

    /// Whether a column holds times of day such as `18.00.00`. Only its name distinguishes them
    /// from dates.
    fn is_clock_with_points(&self, column: usize) -> bool {
        let is_clock = |cell: &str| {
            let parts: Vec<_> = cell.split('.').map(|part| part.parse::<u8>().ok()).collect();
            matches!(parts[..], [Some(0..=24), Some(0..60), Some(0..60)])
        };
        self.is_called(column, &CLOCK)
            && self.cells(column).all(is_clock)
            && self.kind(column) != Type::Empty
    }

    /// The columns that make up the time, largest unit first: the `named` one, else the likeliest
    /// of the `free` ones, with those of the free ones that complete it.
    pub fn time_columns(&self, free: &[usize], named: Option<usize>) -> Vec<usize> {
        let find = |is: &dyn Fn(usize) -> bool| free.iter().copied().find(|&at| is(at));
        let date = find(&|at| self.kind(at) == Type::Date && !self.is_clock(at));
        let clock = find(&|at| self.is_clock(at));
        let year = || find(&|at| self.is_called(at, &YEAR) && self.counts_time(at));
        let guess = || date.or(clock).or_else(year).or_else(|| find(&|at| self.counts_time(at)));
        let Some(main) = named.or_else(guess) else { return Vec::new() };
        let lacks_clock =
            |&at: &usize| !self.cells(at).any(|cell| cell.contains([':', 'T']) && cell.len() > 12);
        let rest: Vec<_> = match self.kind(main) {
            Type::Date if self.is_clock(main) => {
                return date.filter(lacks_clock).into_iter().chain([main]).collect();
            }
            Type::Date => {
                let clock =
                    clock.or_else(|| find(&|at| at != main && self.is_clock_with_points(at)));
                clock.filter(|_| lacks_clock(&main)).into_iter().collect()
            }
            Type::Number if self.is_called(main, &YEAR) => {
                let part = |names: &[&str], most: f64| {
                    find(&|at| {
                        self.is_called(at, names) && self.numbers(at).iter().all(|&it| it <= most)
                    })
                };
                let parts: Vec<_> = CALENDAR
                    .iter()
                    .zip([12.0, 31.0, 24.0])
                    .map_while(|(names, most)| part(names, most))
                    .collect();
                if parts.is_empty() { part(&QUARTER, 4.0).into_iter().collect() } else { parts }
            }
            _ => Vec::new(),
        };
        [main].into_iter().chain(rest).collect()
    }
}

/// How a row's cells are combined into its time.
pub(super) struct Timestamp {
    pub columns: Vec<usize>,
    pub time_kind: TimeKind,
    /// The separator before each later part of the label.
    joins: &'static [&'static str],
    /// Whether dates are written as numbers, such as 20240131.
    is_compact: bool,
    has_clock_with_points: bool,
    decimal: Option<Decimal>,
}

impl Timestamp {
    pub fn new(table: &Columns, columns: Vec<usize>) -> Option<Self> {
        let main = *columns.first()?;
        let joins: &[_] = match columns.get(1) {
            Some(&second) if table.is_called(second, &QUARTER) => &["Q"],
            _ if table.kind(main) == Type::Number => &["-", "-", " "],
            _ => &[" "],
        };
        let is_compact = table.kind(main) == Type::Number
            && table.cells(main).all(|it| dates::compact(it).is_some());
        let decimal = table.decimal(main).or(Some(Decimal::Point));
        let has_clock_with_points = columns[1..].iter().any(|&at| table.is_clock_with_points(at));
        let mut timestamp = Self {
            columns,
            time_kind: TimeKind::Dates,
            joins,
            is_compact,
            has_clock_with_points,
            decimal,
        };
        let labels: Vec<_> =
            table.layout.rows.iter().map(|row| timestamp.label(|at| row.cell(at))).collect();
        let readings: Vec<_> = labels.iter().filter_map(|label| dates::parse(label)).collect();
        timestamp.time_kind = match table.kind(main) {
            _ if readings.iter().any(|it| it[0] != it[1] || it[0] != it[2]) => {
                TimeKind::AmbiguousDates
            }
            Type::Date => TimeKind::Dates,
            Type::Number if is_compact || !readings.is_empty() => TimeKind::Dates,
            Type::Number => TimeKind::Numbers,
            _ => TimeKind::Labels,
        };
        if timestamp.time_kind == TimeKind::Numbers {
            timestamp.columns.truncate(1);
        }
        Some(timestamp)
    }

    /// Each column that terms should read from the row's time, with its index among the inputs of a
    /// formula. Such a column then also has a value at the steps that `--every` adds.
    pub fn inputs(&self, table: &Columns) -> Vec<(usize, usize)> {
        match (table.kind(self.columns[0]), &self.columns[..]) {
            (Type::Date, &[date]) => vec![(date, plan::TIME)],
            (_, &[time]) if self.time_kind == TimeKind::Numbers => vec![(time, plan::TIME)],
            (Type::Date, &[date, clock]) => vec![(date, plan::TIME), (clock, plan::TIME_OF_DAY)],
            (_, &[_, _, _, hour]) => vec![(hour, plan::HOUR)],
            _ => Vec::new(),
        }
    }

    /// The label of the row whose cells `cell` gives.
    #[inline]
    pub fn label<'a>(&self, cell: impl Fn(usize) -> Cell<'a>) -> Cow<'a, str> {
        let first = cell(self.columns[0]).text();
        if self.columns.len() == 1 || is_missing(&first) {
            return first;
        }
        let mut label = first.trim_end_matches(".0").to_owned();
        for (&column, &join) in self.columns[1..].iter().zip(self.joins) {
            let mut part = Cow::from(cell(column).bare());
            if self.has_clock_with_points {
                part = part.replace('.', ":").into();
            }
            let part = part.trim_end_matches(".0").trim_start_matches(['Q', 'q']);
            let zero = if part.len() == 1 && join != "Q" { "0" } else { "" };
            let minutes = if join == " " && !part.contains(':') { ":00" } else { "" };
            if !is_missing(part) {
                label.extend([join, zero, part, minutes]);
            }
        }
        label.into()
    }

    /// The time that `label` stands for, if it is of the column's type, and NaN if it is missing.
    #[inline]
    pub fn number(&self, label: &str, reader: &mut dates::Reader) -> Option<f64> {
        let number = match self.time_kind {
            TimeKind::Labels => return Some(f64::NAN),
            TimeKind::Numbers => {
                numerals::parse(label, &mut { self.decimal }).ok().filter(|it| !it.is_infinite())
            }
            _ if self.is_compact => dates::compact(label),
            _ => reader.parse(label).and_then(|[first, second, third]| first.or(second).or(third)),
        };
        number.or_else(|| is_missing(label).then_some(f64::NAN))
    }
}
