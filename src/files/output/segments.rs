//! Tables of segments: the runs of one state in decoded paths.

use std::io::{self, Write};
use std::ops::Range;

use super::{Column, Format, Label, Table};
use crate::model::{Codes, Names, Segment, SegmentSupport, Sequence, quoted};

/// Writes a row for each segment of each path. Steps count from 1 and include the last.
///
/// BED is half-open. It holds the sequence's times if they are coordinates, and else steps from 0.
pub fn write_segments(
    out: &mut dyn Write,
    format: Format,
    states: &Names,
    paths: &[(&Sequence, &Codes)],
) -> io::Result<()> {
    write_supported_segments(out, format, states, paths, format.names_sequences(paths.len()), None)
}

/// Like [`write_segments`], with each segment's probability and the interval of its start, if
/// `support` is given. BED has only the probability, as its score from 0 to 1000. Rows name their
/// sequence if `named`.
pub fn write_supported_segments(
    out: &mut dyn Write,
    format: Format,
    states: &Names,
    paths: &[(&Sequence, &Codes)],
    named: bool,
    support: Option<&[Vec<SegmentSupport>]>,
) -> io::Result<()> {
    if format == Format::Bed {
        return write_bed(out, states, paths, support);
    }
    let timed = paths.iter().any(|(sequence, _)| sequence.times.is_some());
    let longest = paths.iter().map(|(_, path)| path.len()).max().unwrap_or(0);
    let steps = |title| Column::count(title, longest);
    let times = |titles: [&'static str; 2]| titles.map(Column::text).into_iter().filter(|_| timed);
    let mut columns = Vec::from_iter(named.then(|| Column::text("sequence")));
    columns.extend(["start", "end", "length"].map(steps));
    columns.extend([Column::text("state")].into_iter().chain(times(["from", "to"])));
    if support.is_some() {
        columns.extend([Column::number("probability"), steps("start_lower"), steps("start_upper")]);
        columns.extend(times(["from_lower", "from_upper"]));
    }
    let (mut table, states) = (Table::new(out, format, columns), Label::each(format, states));
    for (index, (sequence, path)) in paths.iter().enumerate() {
        let name = Label::new(format, &sequence.name);
        let time = |step| sequence.times.as_ref().map_or("", |times| times.get(step));
        for (number, Segment { steps, state }) in path.segments().enumerate() {
            let row = table.row()?;
            if named {
                row.label(&name);
            }
            row.count(steps.start + 1).count(steps.end).count(steps.len()).label(&states[state]);
            if timed {
                row.text(time(steps.start)).text(time(steps.end - 1));
            }
            if let Some(support) = support {
                let SegmentSupport { probability, earliest, latest } = support[index][number];
                row.number(probability).count(earliest + 1).count(latest + 1);
                if timed {
                    row.text(time(earliest)).text(time(latest));
                }
            }
            row.end();
        }
    }
    table.finish()
}

fn write_bed(
    out: &mut dyn Write,
    states: &Names,
    paths: &[(&Sequence, &Codes)],
    support: Option<&[Vec<SegmentSupport>]>,
) -> io::Result<()> {
    let coordinates = paths.iter().map(|(sequence, _)| Coordinates::of(sequence));
    let coordinates: Vec<Coordinates> = coordinates.collect::<io::Result<_>>()?;
    let mut table = Table::new(out, Format::Bed, [Column::text("")]);
    let states = Label::each(Format::Bed, states);
    for (index, (sequence, path)) in paths.iter().enumerate() {
        let name = Label::new(Format::Bed, &sequence.name);
        for (number, Segment { steps, state }) in path.segments().enumerate() {
            let Range { start, end } = coordinates[index].of_steps(steps);
            let row = table.row()?.label(&name).count(start).count(end).label(&states[state]);
            if let Some(support) = support {
                row.count((1000.0 * support[index][number].probability).round() as usize);
            }
            row.end();
        }
    }
    table.finish()
}

/// Where a sequence's steps lie on a genome.
enum Coordinates<'a> {
    /// Each step is one position, counted from 0.
    Steps,
    /// Each step has a start and an end.
    Intervals { starts: &'a [f64], ends: &'a [f64] },
    /// Each step has a start, and one width: the spacing of even bins, or else 1.
    Starts { starts: &'a [f64], width: f64 },
}

impl<'a> Coordinates<'a> {
    /// Times that are numbers are taken as coordinates, and must be valid in BED. With dates or
    /// words, the steps are used.
    fn of(sequence: &'a Sequence) -> io::Result<Self> {
        let Some(times) = &sequence.times else { return Ok(Self::Steps) };
        let Some(starts) = times.numbers().filter(|_| !super::are_dates(times)) else {
            return Ok(Self::Steps);
        };
        let is_position = |value: f64| (0.0..9e15).contains(&value) && value.fract() == 0.0;
        let is_valid = |step: usize| {
            let end = times.ends().map_or(starts[step], |ends| ends[step]);
            let rises = step == 0 || starts[step - 1] <= starts[step];
            is_position(starts[step]) && is_position(end) && starts[step] <= end && rises
        };
        if let Some(step) = (0..starts.len()).find(|&step| !is_valid(step)) {
            return Err(io::Error::other(format!(
                "BED needs whole coordinates that rise from 0 or more, but step {} of {} is at {}",
                step + 1,
                quoted(&sequence.name),
                quoted(times.get(step))
            )));
        }
        if let Some(ends) = times.ends() {
            return Ok(Self::Intervals { starts, ends });
        }
        // Bins may have holes, but most are adjacent, and every spacing is a whole number of bins.
        let spacings = || starts.windows(2).map(|pair| pair[1] - pair[0]);
        let least = spacings().fold(f64::INFINITY, f64::min);
        let are_bins = spacings().all(|spacing| spacing % least == 0.0)
            && 2 * spacings().filter(|&spacing| spacing == least).count() >= starts.len();
        Ok(Self::Starts { starts, width: if are_bins { least } else { 1.0 } })
    }

    fn of_steps(&self, steps: Range<usize>) -> Range<usize> {
        let (first, last) = (steps.start, steps.end - 1);
        match *self {
            Self::Steps => steps,
            Self::Intervals { starts, ends } => starts[first] as usize..ends[last] as usize,
            Self::Starts { starts, width } => {
                starts[first] as usize..(starts[last] + width) as usize
            }
        }
    }
}
