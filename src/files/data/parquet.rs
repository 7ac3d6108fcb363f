//! A Parquet file, as the CSV text that the table reader takes. It is made a row at a time.

use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;

use jiff::SignedDuration;
use parquet::basic::{Compression, LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;

use super::binary::{catch_panic, damaged, push_quoted};
use super::dates::{self, EPOCH};
use super::feed::LINE_BYTES;
use crate::files::{Error, Result, ensure_room};

/// The most cells in a file. A few bytes can promise billions.
const MOST_CELLS: i64 = 1 << 30;
const WHAT: &str = "a Parquet file";

pub(super) struct Rows {
    rows: RowIter<'static>,
    /// Whether each column is a timestamp in nanoseconds, which the library gives as an integer.
    in_nanoseconds: Vec<bool>,
    line: Cursor<Vec<u8>>,
}

impl Rows {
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
                "it is packed with {}",
                codec.split('(').next().unwrap_or_default()
            ))
            .mend("save it with snappy, gzip or zstd compression"));
        }
        let mut header = Vec::new();
        write_row(columns.iter(), &mut header, |column, out| push_quoted(column.name(), out));
        let in_nanoseconds = (columns.iter().map(|column| column.get_basic_info().logical_type_ref()))
            .map(|kind| matches!(kind, Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS))
            .collect();
        Ok(Self {
            rows: RowIter::from_file_into(Box::new(file)),
            in_nanoseconds,
            line: Cursor::new(header),
        })
    }
}

impl Read for Rows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            let next =
                catch_panic(WHAT, || self.rows.next().transpose().map_err(|it| damaged(WHAT, it)));
            let Some(row) = next.map_err(io::Error::other)? else { return Ok(0) };
            self.line.set_position(0);
            self.line.get_mut().clear();
            let cells = row.get_column_iter().zip(&self.in_nanoseconds);
            write_row(cells, self.line.get_mut(), |((_, value), &nanoseconds), out| {
                write_cell(value, nanoseconds, out)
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

fn write_cell(value: &Field, in_nanoseconds: bool, out: &mut Vec<u8>) {
    let time = |since: SignedDuration| {
        EPOCH.checked_add(since).map_or_else(|_| value.to_string(), dates::label)
    };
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
        Field::Long(count) if in_nanoseconds => time(SignedDuration::from_nanos(count)),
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
