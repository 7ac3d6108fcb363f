//! Converts a sheet of an Excel or OpenDocument workbook to CSV for the table reader. Each row
//! becomes the line of the same number, so that messages name the sheet's rows.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};
use jiff::civil::DateTime;

use super::alphabet::{fold, listed};
use super::binary::{damaged, push_quoted};
use crate::files::{Error, Result, ensure_room};
use crate::math::OutOfMemory;
use crate::model::{nearest, quoted};

/// The most bytes of a workbook once it is unpacked, and of the text that a sheet gives.
const MOST_BYTES: u64 = 512 << 20;

/// A sheet of at most this many rows may be a cover sheet.
const COVER_ROWS: usize = 50;

type Book = Sheets<Cursor<Arc<[u8]>>>;

/// The CSV text of the `sheet` with this name or position, else of the first. A short first sheet
/// is taken for a cover and skipped if a later one is far longer.
pub(super) fn to_csv(
    bytes: Arc<[u8]>,
    sheet: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>> {
    check_size(&bytes)?;
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|_| damaged("a workbook", "it is damaged, or has a password"))?;
    let names = book.sheet_names();
    if let Some(wanted) = sheet {
        let by_position = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let name = names.iter().find(|name| fold(name) == fold(wanted)).or_else(by_position);
        let lacking = || {
            Error::new(format!("there is no sheet called {}", quoted(wanted)))
                .mend(format!("the sheets are {}", listed(names.iter())))
                .suggest(nearest(wanted, names.iter().map(String::as_str)))
        };
        return sheet_text(&mut book, name.ok_or_else(lacking)?);
    }
    let sheets = book.sheets_metadata().iter();
    let shown =
        sheets.filter(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible);
    let mut best: Option<(usize, String, Vec<u8>)> = None;
    for name in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let text = sheet_text(&mut book, &name)?;
        let rows = memchr::memchr_iter(b'\n', &text).count();
        if best.as_ref().is_none_or(|(most, ..)| rows > 4 * most) {
            best = Some((rows, name, text));
        }
        if rows > COVER_ROWS {
            break;
        }
    }
    let (_, name, text) = best.unwrap_or_default();
    if names.len() > 1 {
        let (name, all) = (quoted(&name), listed(names.iter()));
        notes.push(format!("read the sheet {name}; --sheet chooses among {all}"));
    }
    Ok(text)
}

fn too_large() -> Error {
    Error::new("the workbook is past the limit of 512 MB, unpacked")
        .mend("save the data as CSV or Parquet")
}

/// Refuses an archive that unpacks to too much, whatever sizes it declares.
fn check_size(bytes: &[u8]) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else {
        return Ok(ensure_room(16 * bytes.len())?);
    };
    let (mut total, mut held) = (0, 0);
    for at in 0..archive.len() {
        let Ok(part) = archive.by_index(at) else { continue };
        // The sheets of an .xlsx are read a cell at a time, and all else is held in memory.
        let is_streamed = part.name_raw().starts_with(b"xl/worksheets/");
        let size = io::copy(&mut part.take(MOST_BYTES + 1 - total), &mut io::sink());
        let size = size.map_err(|error| damaged("a workbook", error))?;
        (total, held) = (total + size, held + if is_streamed { 0 } else { size });
        if total > MOST_BYTES {
            return Err(too_large());
        }
    }
    ensure_room(4 * held as usize)?;
    if let Ok(content) = archive.by_name("content.xml") {
        let cells = open_document_cells(&io::read_to_string(content).unwrap_or_default());
        // calamine holds a value and a formula for each, in lists that double as they grow.
        ensure_room(cells.saturating_mul(2 * (size_of::<Data>() + size_of::<String>())))?;
    }
    Ok(())
}

/// The total number of cells in the sheets' bounding rectangles. OpenDocument may repeat a row or a
/// cell a million times in a few bytes, and calamine allocates them all without checking for
/// memory.
fn open_document_cells(content: &str) -> usize {
    /// Counts the elements called `tag`, with their `repeats`, up to the last one that has a value.
    fn extent(text: &str, tag: &str, repeats: &str) -> usize {
        let count = |element: &str| {
            let (_, rest) = element.split('>').next()?.split_once(repeats)?;
            rest.split(['"', '\'']).nth(1)?.parse().ok()
        };
        let last = text.rfind("value-type").map_or(0, |at| at + text[at..].find('>').unwrap_or(0));
        let filled = &text[..last];
        filled
            .split(tag)
            .skip(1)
            .fold(0, |all: usize, it| all.saturating_add(count(it).unwrap_or(1)))
    }
    let of_sheet = |sheet: &str| {
        let rows = sheet.split("<table:table-row ").flat_map(|it| it.split("<table:table-row>"));
        let width = rows.map(|row| extent(row, "<table:", "columns-repeated")).max().unwrap_or(0);
        extent(sheet, "<table:table-row", "rows-repeated").saturating_mul(width)
    };
    content.split("<table:table ").map(of_sheet).fold(0, usize::saturating_add)
}

fn sheet_text(book: &mut Book, name: &str) -> Result<Vec<u8>> {
    let mut cells = Vec::new();
    let mut add = |(row, column): (u32, u32), value: &Data| {
        let mut text = Vec::new();
        write_cell(value, &mut text);
        if cells.len() % 4096 == 0 {
            ensure_room(64 << 20)?;
        }
        cells.try_reserve(1)?;
        cells.extend((!text.is_empty()).then_some((row as usize, column as usize, text)));
        Ok::<_, OutOfMemory>(())
    };
    if let Sheets::Xlsx(book) = book {
        // A range of cells is dense, so one far-off cell would take gigabytes.
        let mut reader =
            book.worksheet_cells_reader(name).map_err(|it| damaged("a workbook", it))?;
        while let Some(cell) = reader.next_cell().map_err(|it| damaged("a workbook", it))? {
            add(cell.get_position(), &cell.get_value().clone().into())?;
        }
    } else {
        let range = book.worksheet_range(name).map_err(|it| damaged("a workbook", it))?;
        let (top, left) = range.start().unwrap_or_default();
        range.used_cells().try_for_each(|(row, column, value)| {
            add((top + row as u32, left + column as u32), value)
        })?;
    }
    cells.sort_by_key(|&(row, column, _)| (row, column));
    cells.dedup_by_key(|&mut (row, column, _)| (row, column));
    let columns = || cells.iter().map(|cell| cell.1);
    let (Some(left), Some(right), Some(&(bottom, ..))) =
        (columns().min(), columns().max(), cells.last())
    else {
        return Ok(Vec::new());
    };
    let size = (bottom + 1)
        .saturating_mul(right - left + 1)
        .saturating_add(cells.iter().map(|it| it.2.len()).sum());
    if size as u64 > MOST_BYTES {
        return Err(too_large());
    }
    let (mut text, mut cells) = (Vec::new(), cells.into_iter().peekable());
    text.try_reserve(size).map_err(OutOfMemory::from)?;
    for row in 0..=bottom {
        for column in left..=right {
            if let Some((.., cell)) = cells.next_if(|cell| (cell.0, cell.1) == (row, column)) {
                text.extend(cell);
            }
            text.push(if column == right { b'\n' } else { b',' });
        }
    }
    Ok(text)
}

fn write_cell(value: &Data, out: &mut Vec<u8>) {
    let text = match value {
        // A sheet cannot quote a cell, so its `NA` and `?` are left unquoted and count as missing.
        Data::String(text) if text != "NA" && text != "?" && !text.is_empty() => {
            return push_quoted(&text.replace(['\n', '\r'], " "), out);
        }
        Data::DateTime(time) if time.is_duration() || (0.0..1.0).contains(&time.as_f64()) => {
            let seconds = (time.as_f64() * 86_400e3).round() / 1e3;
            let (hours, minutes) = ((seconds / 3600.0).floor(), (seconds / 60.0).floor() % 60.0);
            format!("{hours:02}:{minutes:02}:{:02}", (seconds % 60.0 * 1e3).round() / 1e3)
        }
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let [month, day, hour, minute, second] =
                [month, day, hour, minute, second].map(|it| it as i8);
            let time = DateTime::new(
                year as i16,
                month,
                day,
                hour,
                minute,
                second,
                i32::from(milli) * 1_000_000,
            );
            time.map_or_else(|_| value.to_string(), super::dates::label)
        }
        // OpenDocument writes a time of day as PT10H30M00S.
        Data::DurationIso(text) => {
            text.trim_start_matches("PT").trim_end_matches('S').replace(['H', 'M'], ":")
        }
        Data::DateTimeIso(text) => text.parse().map_or_else(|_| text.clone(), super::dates::label),
        value => value.to_string(),
    };
    out.extend(text.bytes());
}
