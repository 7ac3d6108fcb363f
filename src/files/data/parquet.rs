//! Converts a Parquet file to CSV for the table reader, a row at a time.

use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;

use jiff::civil::DateTime;
use jiff::{SignedDuration, Span, ToSpan};
use parquet::basic::{Compression, LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;
use serde_json::Value;

use super::binary::{catch_panic, damaged, push_quoted};
use super::buffer::LINE_BYTES;
use super::dates::{self, EPOCH};
use crate::files::{Error, Result, ensure_room};

/// The most cells in a file. A few bytes of metadata can declare billions.
const MOST_CELLS: i64 = 1 << 30;
const WHAT: &str = "a Parquet file";

/// The rows of a file, read as CSV text.
pub(super) struct CsvReader {
    rows: RowIter<'static>,
    interpretations: Vec<Interpretation>,
    line: Cursor<Vec<u8>>,
}

/// How to interpret a column's values, where the library's `Field` is not enough.
#[derive(Clone, Copy)]
enum Interpretation {
    Plain,
    /// The library gives nanoseconds as an integer. A time with a zone is stored in UTC.
    Timestamp {
        in_nanoseconds: bool,
        is_utc: bool,
    },
    /// A pandas period, which is stored as its ordinal. `first` is the start of period 0.
    Period {
        first: DateTime,
        length: Span,
    },
    /// A pandas period of one business day, stored as the weekdays since 1970-01-01.
    BusinessDay,
}

impl Interpretation {
    /// `pandas` is the file's pandas metadata, or null.
    fn of(column: &Type, pandas: &Value) -> Self {
        if let Some(LogicalType::Timestamp(time)) = column.get_basic_info().logical_type_ref() {
            let in_nanoseconds = time.unit == TimeUnit::NANOS;
            return Self::Timestamp { in_nanoseconds, is_utc: time.is_adjusted_to_u_t_c };
        }
        let mut described = pandas["columns"].as_array().into_iter().flatten();
        let kind =
            described.find(|it| it["field_name"] == column.name()).map(|it| &it["numpy_type"]);
        let frequency = || kind?.as_str()?.strip_prefix("period[")?.strip_suffix(']');
        frequency().and_then(Self::period).unwrap_or(Self::Plain)
    }

    /// The periods of a pandas frequency such as `M` or `Q-MAR`, whose suffix names the month or
    /// the day on which a year or a week ends.
    fn period(frequency: &str) -> Option<Self> {
        let frequency = frequency.trim_start_matches(char::is_numeric);
        let (unit, end) = frequency.split_once('-').unwrap_or((frequency, ""));
        let among = |names: &str| names.split(' ').position(|it| it == end).map(|at| at as i64);
        let months = || among("DEC NOV OCT SEP AUG JUL JUN MAY APR MAR FEB JAN").map(i64::months);
        // Week 1 is the one that ends on the first such day from Sunday, 1970-01-04, on.
        let days = || among("SUN MON TUE WED THU FRI SAT").map(|at| (10 - at).days());
        let (length, lead) = match unit {
            "B" => return Some(Self::BusinessDay),
            "Y" | "A" => (1.year(), months()?),
            "Q" => (3.months(), months()?),
            "M" => (1.month(), Span::new()),
            "W" => (1.week(), days()?),
            "D" => (1.day(), Span::new()),
            "h" | "H" => (1.hour(), Span::new()),
            "min" | "T" => (1.minute(), Span::new()),
            "s" | "S" => (1.second(), Span::new()),
            _ => return None,
        };
        Some(Self::Period { first: EPOCH.checked_sub(lead).ok()?, length })
    }
}

impl CsvReader {
    pub fn new(bytes: Arc<[u8]>) -> Result<Self> {
        let file = SerializedFileReader::new(bytes::Bytes::from_owner(bytes))
            .map_err(|it| damaged(WHAT, it))?;
        let (groups, columns) =
            (file.metadata().row_groups(), file.metadata().file_metadata().schema().get_fields());
        let rows =
            groups.iter().fold(0, |all: i64, group| all.saturating_add(group.num_rows().max(0)));
        if rows.saturating_mul(columns.len() as i64) > MOST_CELLS {
            return Err(Error::new(format!("it is past the limit of {MOST_CELLS} cells")));
        }
        ensure_room(
            groups.iter().map(|group| group.total_byte_size().max(0) as usize).max().unwrap_or(0),
        )?;
        let mut codecs = groups.iter().flat_map(|group| group.columns()).map(|it| it.compression());
        if let Some(codec) = codecs.find(|it| {
            matches!(
                it,
                Compression::BROTLI(_) | Compression::LZ4 | Compression::LZ4_RAW | Compression::LZO
            )
        }) {
            let codec = codec.to_string().to_lowercase();
            return Err(Error::new(format!(
                "it is compressed with {}",
                codec.split('(').next().unwrap_or_default()
            ))
            .mend("save it with snappy, gzip or zstd compression"));
        }
        let mut header = Vec::new();
        write_row(columns.iter(), &mut header, |column, out| push_quoted(column.name(), out));
        let mut pairs = file.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let pandas =
            pairs.find(|it| it.key == "pandas").and_then(|it| it.value.as_ref()?.parse().ok());
        let pandas = pandas.unwrap_or(Value::Null);
        let interpretations =
            columns.iter().map(|column| Interpretation::of(column, &pandas)).collect();
        Ok(Self {
            rows: RowIter::from_file_into(Box::new(file)),
            interpretations,
            line: Cursor::new(header),
        })
    }
}

impl Read for CsvReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            let next =
                catch_panic(WHAT, || self.rows.next().transpose().map_err(|it| damaged(WHAT, it)));
            let Some(row) = next.map_err(io::Error::other)? else { return Ok(0) };
            self.line.set_position(0);
            self.line.get_mut().clear();
            let cells = row.get_column_iter().zip(&self.interpretations);
            write_row(cells, self.line.get_mut(), |((_, value), &interpretation), out| {
                write_cell(value, interpretation, out)
            });
        }
        self.line.read(buffer)
    }
}

fn write_row<T>(
    cells: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    for cell in cells {
        write(cell, out);
        out.push(b',');
    }
    out.pop();
    out.push(b'\n');
}

fn write_cell(value: &Field, interpretation: Interpretation, out: &mut Vec<u8>) {
    let label = |time: Result<DateTime, _>| match (time, interpretation) {
        (Ok(time), Interpretation::Timestamp { is_utc: true, .. }) => {
            format!("{} {}+00:00", time.date(), time.time())
        }
        (Ok(time), _) => dates::label(time),
        (Err(_), _) => value.to_string(),
    };
    let time = |since: SignedDuration| label(EPOCH.checked_add(since));
    let text = match *value {
        Field::Null => "NA".into(),
        Field::Double(number) => return out.extend(zmij::Buffer::new().format(number).bytes()),
        Field::Float(number) => {
            return out.extend(zmij::Buffer::new().format(f64::from(number)).bytes());
        }
        // The table reader refuses a row this long, so the rest need not be copied.
        Field::Str(ref text) => {
            return push_quoted(&text[..text.floor_char_boundary(2 * LINE_BYTES)], out);
        }
        Field::Long(count) => match interpretation {
            Interpretation::Timestamp { in_nanoseconds: true, .. } => {
                time(SignedDuration::from_nanos(count))
            }
            Interpretation::Period { first, length } => {
                label(length.checked_mul(count).and_then(|since| first.checked_add(since)))
            }
            Interpretation::BusinessDay => {
                // 1970-01-01 was a Thursday, which is three days after a Monday.
                let weekends = count.saturating_add(3).div_euclid(5);
                let days = Span::new().try_days(count.saturating_add(2 * weekends));
                label(days.and_then(|since| EPOCH.checked_add(since)))
            }
            _ => count.to_string(),
        },
        Field::TimestampMicros(count) => time(SignedDuration::from_micros(count)),
        Field::TimestampMillis(count) => time(SignedDuration::from_millis(count)),
        Field::Date(days) => time(SignedDuration::from_hours(24 * i64::from(days))),
        Field::Bytes(_) | Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_) => {
            "(nested)".into()
        }
        _ => return drop(write!(out, "{value}")),
    };
    out.extend(text.bytes());
}
