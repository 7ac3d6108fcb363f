//! NumPy's `.npy`: a short header, then the array's memory.

use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::buffer::WINDOW;
use super::draft::{Draft, push_code};
use super::sink::{Sink, Vocabulary};
use super::source::Bytes;
use super::{Source, Target};
use crate::files::{Error, Result};
use crate::math::{Matrix, OutOfMemory, Store};
use crate::model::{Codes, ColumnKind, Sequence, Split, counted, limits, quoted};

/// NumPy itself refuses a longer header.
const HEADER_BYTES: usize = 10_000;

/// Turns the bytes of some elements into numbers.
type Convert = fn(&[u8], &mut Vec<f64>);

/// The layout of an array, from its header.
struct Array {
    height: usize,
    width: usize,
    by_column: bool,
    element_bytes: usize,
    big_endian: bool,
    convert: Convert,
}

pub(super) fn read(
    source: &Source,
    sink: &mut Sink,
    report: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<()> {
    let is_split = sink.options.reading.split.is_some_and(|it| it != Split::None);
    if let Some(flag) =
        sink.options.table_flag().filter(|&it| it != "--column").or(is_split.then_some("--split"))
    {
        return Err(Error::new(format!("{flag} needs a table, and an array has no named columns")));
    }
    let mut bytes = source.open()?;
    let array = Array::new(&mut bytes, false)?;
    let mut names = sink.options.reading.columns.clone();
    let suffixes: Vec<_> = names.iter_mut().map(|name| sink.split_suffix(name, false)).collect();
    let columns = array.columns(&names)?;
    sink.expect_columns(vec![ColumnKind::Number; columns.len()], suffixes)?;
    let numeric = sink.numeric == Some(true);
    sink.choose_transform(false);
    let mut draft = Draft { name: source.sequence_name(), ..Draft::default() };
    // A single column of symbols is coded as it is read, so that it takes one byte for each step.
    let direct = !numeric && array.width == 1;
    let total = array.height * array.width;
    if !direct && source.size() >= Some((total * array.element_bytes) as u64) {
        draft.numbers.expect(total);
    }
    let mut needs_check = false;
    array.read(&mut bytes, |numbers, position| {
        // A chunk is tested while it is in the cache, which spares most arrays a second pass.
        if !(numeric && sink.rules.is_uniform() && sink.rules.are_plain(Some(0), numbers)) {
            numbers.iter_mut().for_each(|number| *number = sink.rules.without_sentinel(*number));
            needs_check = true;
        }
        draft.numbers.try_extend(numbers)?;
        if direct {
            code_symbols(&mut draft, sink)?;
        }
        report(position)
    })?;
    if !direct {
        draft.numbers = array.select(draft.numbers, &columns)?;
    }
    if numeric {
        code_columns(&mut draft.numbers, sink)?;
        if needs_check {
            check_numbers(&draft.numbers, &columns, sink)?;
        }
    } else {
        code_symbols(&mut draft, sink)?;
    }
    sink.drafts.push(draft);
    Ok(())
}

/// Reads an array with N×N scores for every transition, and divides it among `sequences`.
pub(super) fn read_transition_scores(
    path: &Path,
    target: Target,
    sequences: &mut [Sequence],
) -> Result<()> {
    let mut bytes = Source::File(path.into()).open()?;
    let array = Array::new(&mut bytes, true)?;
    let (states, moves) =
        (array.width.isqrt(), sequences.iter().map(|it| it.len() - 1).sum::<usize>());
    let wanted = if let Target::Model(model) = target { model.states.len() } else { states };
    if (array.height, states) != (moves, wanted) {
        let found = format!("{}×{states}×{states}", array.height);
        return Err(Error::new(format!(
            "its shape is {found}, and the data needs {moves}×{wanted}×{wanted}"
        ))
        .mend("give a matrix for each move, of which a sequence has one fewer than it has steps"));
    }
    let mut all = Store::default();
    array.read(&mut bytes, |numbers, _| Ok(all.try_extend(numbers)?))?;
    // An array in Fortran's order has each matrix transposed too.
    let column = |at: usize| if array.by_column { at % states * states + at / states } else { at };
    let all = array.select(all, &(0..array.width).map(column).collect::<Vec<_>>())?;
    if let Some(at) = all.iter().position(|&score| score.is_nan() || score > limits::MAGNITUDE) {
        let cause =
            format!("the score {:?} of move {} is not a log-weight", all[at], at / array.width + 1);
        return Err(
            Error::new(cause).mend("write -inf to rule a move out, and 0 to leave it as it is")
        );
    }
    let mut rest = &all[..];
    for sequence in sequences {
        let mut scores = Matrix::try_zeros(sequence.len() - 1, array.width)?;
        let own;
        (own, rest) = rest.split_at(scores.flat().len());
        scores.flat_mut().copy_from_slice(own);
        sequence.transition_scores = Some(scores);
    }
    Ok(())
}

impl Array {
    /// Reads the header of an array that has a row for each step, or with `of_matrices` a square
    /// matrix for each transition.
    fn new(bytes: &mut Bytes, of_matrices: bool) -> Result<Self> {
        let header = header(bytes)?;
        let refusal = || {
            Error::new(format!("it holds {}, which are not plain numbers", header.dtype().descr()))
                .mend("save array.astype(float)")
        };
        let DType::Plain(kind) = header.dtype() else { return Err(refusal()) };
        let convert = converter(kind.type_char(), kind.size_field()).ok_or_else(refusal)?;
        let (height, width) = match *header.shape() {
            [height, from, to] if of_matrices && from == to && from > 0 => (height, from * to),
            ref shape if of_matrices => {
                return Err(Error::new(format!("its shape is {shape:?}"))
                    .mend("save (T−1)×N×N scores, for T steps and N states"));
            }
            [height] => (height, 1),
            [height, width] | [1, height, width] if width > 0 => (height, width),
            ref shape => {
                return Err(Error::new(format!("its shape is {shape:?}"))
                    .mend("save a vector, or a matrix with a row for each step"));
            }
        };
        Ok(Self {
            height: height as usize,
            width: width as usize,
            by_column: header.order() == Order::Fortran,
            element_bytes: kind.size_field() as usize,
            big_endian: kind.endianness() == Endianness::Big,
            convert,
        })
    }

    /// Passes the elements to `take` in chunks, in their stored order, with the bytes read so far.
    fn read(
        &self,
        bytes: &mut Bytes,
        mut take: impl FnMut(&mut [f64], u64) -> Result<()>,
    ) -> Result<()> {
        let (mut buffer, mut numbers, total) =
            (vec![0; WINDOW], Vec::new(), self.height * self.width);
        let most = WINDOW / self.element_bytes;
        for done in (0..total).step_by(most) {
            let chunk = &mut buffer[..most.min(total - done) * self.element_bytes];
            if bytes.read_full(chunk)? < chunk.len() {
                let promised = counted(total, "value");
                return Err(Error::new(format!(
                    "it ends before the {promised} that its header declares"
                )));
            }
            if self.big_endian {
                chunk.chunks_exact_mut(self.element_bytes).for_each(<[u8]>::reverse);
            }
            numbers.clear();
            (self.convert)(chunk, &mut numbers);
            take(&mut numbers, bytes.position())?;
        }
        Ok(())
    }

    /// The columns that `names` pick by position, or all of them.
    fn columns(&self, names: &[String]) -> Result<Vec<usize>> {
        let width = self.width;
        if names.is_empty() {
            // The header's width is not trusted with an allocation. Any count this large is refused
            // later.
            return Ok((0..width.min(1 << 20)).collect());
        }
        let position = |name: &String| match name.trim().parse::<usize>() {
            Ok(number @ 1..) if number <= width => Ok(number - 1),
            _ => Err(Error::new(format!("an array has no column called {}", quoted(name)))
                .mend(format!("give its position, from 1 to {width}"))),
        };
        names.iter().map(position).collect()
    }

    /// The `columns` of the stored `numbers`, row after row.
    fn select(&self, numbers: Store, columns: &[usize]) -> Result<Store, OutOfMemory> {
        if (!self.by_column || self.width == 1) && columns.iter().copied().eq(0..self.width) {
            return Ok(numbers);
        }
        let (down, across) = if self.by_column { (1, self.height) } else { (self.width, 1) };
        let mut rows = Store::zeros(self.height * columns.len())?;
        for (step, row) in rows.chunks_exact_mut(columns.len()).enumerate() {
            for (value, column) in row.iter_mut().zip(columns) {
                *value = numbers[step * down + column * across];
            }
        }
        Ok(rows)
    }
}

/// Reads the header, after checking what `npyz` does not.
fn header(bytes: &mut Bytes) -> Result<NpyHeader> {
    let mut start = vec![0; 12];
    let count = bytes.read_full(&mut start)?;
    let length = match start[..count] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, _, _] => {
            10 + usize::from(u16::from_le_bytes([a, b]))
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d] => {
            (u32::from_le_bytes([a, b, c, d]) as usize).saturating_add(12)
        }
        _ => return Err(Error::new("it is not a .npy file").mend("write it with numpy.save")),
    };
    let damaged = || Error::new("its header is damaged, or is not that of a plain array");
    if !(12..=HEADER_BYTES).contains(&length) {
        return Err(damaged());
    }
    start.resize(length, 0);
    let count = bytes.read_full(&mut start[12..])?;
    // The parser of `npyz` takes exponential time on nested brackets, and multiplies sizes
    // unchecked.
    let text = String::from_utf8_lossy(&start[10..12 + count]);
    let shape = text.split(['(', ')']).nth(1).unwrap_or_default();
    let mut sizes = shape.split(',').map(str::trim).filter(|size| !size.is_empty());
    let total = sizes
        .try_fold(16_usize, |total, size| total.checked_mul(size.parse::<usize>().ok()?.max(1)));
    if text.matches(['(', '[', '{']).count() > 3 || total.is_none() {
        return Err(damaged());
    }
    NpyHeader::from_reader(&start[..12 + count]).map_err(|_| damaged())
}

/// The conversion for little-endian elements of this kind and size.
fn converter(kind: TypeChar, size: u64) -> Option<Convert> {
    macro_rules! from {
        ($element:ty, $number:expr) => {
            |bytes, out| {
                out.extend(
                    bytes.as_chunks().0.iter().map(|&it| $number(<$element>::from_le_bytes(it))),
                )
            }
        };
    }
    Some(match (kind, size) {
        (TypeChar::Float, 8) => from!(f64, f64::from),
        (TypeChar::Float, 4) => from!(f32, f64::from),
        (TypeChar::Float, 2) => from!(half::f16, f64::from),
        (TypeChar::Int, 8) => from!(i64, |it| it as f64),
        (TypeChar::Int, 4) => from!(i32, f64::from),
        (TypeChar::Int, 2) => from!(i16, f64::from),
        (TypeChar::Int, 1) => from!(i8, f64::from),
        (TypeChar::Uint, 8) => from!(u64, |it| it as f64),
        (TypeChar::Uint, 4) => from!(u32, f64::from),
        (TypeChar::Uint, 2) => from!(u16, f64::from),
        (TypeChar::Uint | TypeChar::Bool, 1) => from!(u8, f64::from),
        _ => return None,
    })
}

/// Prefixes `error` with the row at `index`.
fn in_row(index: usize, error: Error) -> Error {
    Error { cause: format!("row {}: {}", index + 1, error.cause), ..error }
}

/// Refuses the first number or step that cannot be an observation.
fn check_numbers(numbers: &[f64], columns: &[usize], sink: &Sink) -> Result<()> {
    let width = columns.len();
    let objection =
        |(at, &value)| Some((at, value, sink.rules.raw_objection(Some(at % width), value)?));
    if let Some((at, value, reason)) = numbers.iter().enumerate().find_map(objection) {
        let (row, column) = (at / width + 1, columns[at % width] + 1);
        return Err(Error::new(format!("row {row}, column {column}: {value:?} {reason}")));
    }
    numbers.chunks_exact(width).enumerate().try_for_each(|(step, row)| {
        sink.rules.check_step(row.iter().copied()).map_err(|error| in_row(step, error))
    })
}

/// Turns the numbers in each column of symbols into indices, unless they are positions already.
fn code_columns(numbers: &mut [f64], sink: &mut Sink) -> Result<()> {
    for (column, kind) in sink.kinds.clone().iter().enumerate() {
        let ColumnKind::Symbols(names) = kind else { continue };
        if sink.fitting || !are_by_position(names) {
            for number in
                numbers.iter_mut().skip(column).step_by(sink.kinds.len()).filter(|it| !it.is_nan())
            {
                let code =
                    sink.alphabet_mut(Vocabulary::Value(column)).code(&number.to_string())?;
                *number = code.map_or(f64::NAN, |code| code as f64);
            }
        }
    }
    Ok(())
}

/// Whether integers in an array are positions among `symbols`, which holds if no symbol is a
/// number.
fn are_by_position(symbols: &[String]) -> bool {
    symbols.iter().all(|name| name.parse::<f64>().is_err())
}

/// Turns the draft's numbers into symbols: by name, or by position from 0, as hmmlearn has them, if
/// the model's symbols are not numbers.
fn code_symbols(draft: &mut Draft, sink: &mut Sink) -> Result<()> {
    let names = sink.symbols.names.clone();
    let by_position = !sink.fitting && are_by_position(&names);
    let mut known = [None; Codes::BYTE_GAP as usize];
    for &number in std::mem::take(&mut draft.numbers).iter() {
        let index = Some(number as usize).filter(|&index| index as f64 == number);
        let code = match (index, index.and_then(|index| *known.get(index)?)) {
            _ if number.is_nan() => None,
            (Some(index), _) if by_position && index < names.len() => Some(index),
            (_, Some(code)) => Some(code),
            _ => {
                let name = number.to_string();
                let code = sink.symbols.code(&name).map_err(|it| in_row(draft.codes.len(), it))?;
                index
                    .and_then(|index| known.get_mut(index))
                    .into_iter()
                    .for_each(|it| *it = sink.symbols.exact(&name));
                code
            }
        };
        push_code(&mut draft.codes, code)?;
    }
    Ok(())
}
