//! Data files, as people type and save them: text, FASTA, tables, workbooks, Parquet and `.npy`.
//!
//! Text of any kind is decoded into a `buffer`, from which a parser (`text` or `table`) puts rows
//! in a `sink`. `timeline` orders the rows, and a `plan` turns them into steps. [`read`] does that
//! once for each source and [`Stream`] does it for each batch, so the two give the same steps.

mod alphabet;
mod binary;
mod buffer;
mod dates;
mod decoding;
mod digits;
mod draft;
mod interval;
mod json;
mod kept;
mod kinds;
mod npy;
mod numerals;
mod options;
mod outcome;
mod parquet;
mod parser;
mod plan;
mod rules;
mod sink;
mod source;
mod stream;
mod swar;
mod table;
mod text;
mod timeline;
mod workbook;

pub(crate) use dates::{date_of, days_of};
#[cfg(feature = "app")]
pub(crate) use dates::{parse_time, seconds_since_midnight};
#[cfg(feature = "app")]
pub(crate) use interval::first_since;
pub(crate) use kept::KeptColumns;
pub use options::{Decimal, Input, Options, Order, Target, Unknown, original_name};
pub use outcome::{Candidate, ColumnChoice, Data, Failure};
#[cfg(feature = "app")]
pub(crate) use rules::check_trials;
pub use source::{Progress, Source};
pub use stream::{Batch, Piece, Stream};
pub(crate) use text::TextWriter;
pub use text::write_text;
pub(crate) use timeline::with_parsed_times;

use self::decoding::Window;
use self::parser::{Format, Parser};
use self::plan::Plan;
use self::sink::Sink;
use crate::files::{Error, Result, ensure_room};
use crate::math::OutOfMemory;
use crate::model::{Model, Sequence, Transform, counted, quoted};

/// Reads every source in turn. `watch` is called with the progress, and cancels by returning false.
///
/// ```
/// use hmm_tui::files::data::{Options, Source, Target, read};
///
/// let sources = [Source::Inline("walk, shop, ?, walk".into())];
/// let data = read(&sources, Target::Fit(None), &Options::default(), &mut |_| true)?;
/// assert_eq!(data.sequences[0].len(), 4);
/// assert_eq!(data.symbols.as_deref(), Some(&["shop".into(), "walk".into()][..]));
/// # Ok::<(), hmm_tui::files::Error>(())
/// ```
pub fn read(
    sources: &[Source],
    target: Target,
    options: &Options,
    watch: &mut dyn FnMut(Progress) -> bool,
) -> Result<Data, Failure> {
    let mut sink = Sink::new(target, options);
    let total = sources.iter().map(Source::size).sum();
    let (mut sequences, mut notes, mut unseen, mut done) = (Vec::new(), Vec::new(), Vec::new(), 0);
    let mut kept = Vec::new();
    for source in sources {
        let mut report = |bytes| {
            watch(Progress { bytes: done + bytes, total })
                .then_some(())
                .ok_or_else(Error::cancelled)
        };
        let (name, before) = (source.name(), sequences.len());
        read_source(source, &mut sink, &mut report, &mut sequences, &mut kept)
            .map_err(|it| it.in_file(&name))?;
        if sequences.len() == before {
            let cause = if options.has_time_range() {
                "none of its rows is within --since and --until"
            } else {
                "there is no data in it"
            };
            return Err(Error::new(cause).in_file(name).into());
        }
        ensure_room(64 * (sequences.len() - before)).map_err(Error::from)?;
        if !matches!(source, Source::Inline(_)) {
            sink.notes.extend(note_on_gaps(&sequences[before..]));
        }
        unseen.extend(sink.symbols.take_unseen(&sequences[before..]));
        notes.extend(sink.take_notes(&name));
        done += source.size().unwrap_or(0);
    }
    if let Some(path) = &options.transition_scores {
        npy::read_transition_scores(path, target, &mut sequences)
            .map_err(|it| it.in_file(path.display()))?;
    }
    Ok(Data { notes, unseen, kept, ..Data::new(sink, sequences)? })
}

/// The sequences in some text that is in the model's units, such as its own `observations`.
pub fn read_text(text: &str, model: &Model) -> Result<Vec<Sequence>> {
    let mut sink = Sink::new(Target::Model(model), &Options::default());
    let mut sequences = Vec::new();
    read_source(
        &Source::Inline(text.into()),
        &mut sink,
        &mut |_| Ok(()),
        &mut sequences,
        &mut Vec::new(),
    )?;
    Ok(sequences)
}

/// The one symbol that `text` names, or `None` for a gap.
pub fn read_value(text: &str, model: &Model) -> Result<Option<usize>> {
    Sink::new(Target::Model(model), &Options::default()).symbols.code(text)
}

/// The number that a table's covariate has for yes or no, or for a date that is not ambiguous.
pub(crate) fn read_word(text: &str) -> Option<f64> {
    numerals::yes_or_no(text).or_else(|| dates::unambiguous(text))
}

fn read_source(
    source: &Source,
    sink: &mut Sink,
    report: &mut dyn FnMut(u64) -> Result<()>,
    sequences: &mut Vec<Sequence>,
    kept: &mut Vec<KeptColumns>,
) -> Result<(), Failure> {
    (sink.plan, sink.timeline, sink.kept) = Default::default();
    if source.input(&sink.options) == Input::Npy {
        npy::read(source, sink, report)?;
    } else {
        read_windows(source, sink, report)?;
    }
    let mut empty = Vec::new();
    sequences.try_reserve(sink.drafts.len()).map_err(|it| Error::from(OutOfMemory::from(it)))?;
    take_steps(sink, false, &mut |_, sequence, columns| {
        if sequence.is_empty() {
            empty.push(sequence.name);
        } else {
            sequences.push(sequence);
            kept.extend(columns);
        }
    })?;
    sink.drafts.clear();
    if let Some(first) = empty.first() {
        let count = counted(empty.len(), "sequence");
        sink.notes.push(format!("left out {count} with no steps, such as {}", quoted(first)));
    }
    Ok(())
}

fn read_windows(
    source: &Source,
    sink: &mut Sink,
    report: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<(), Failure> {
    let (mut parser, mut decoding) = Parser::open(source, sink, false)?;
    let mut window = Window::default();
    decoding.fill(&mut window, false)?;
    parser.buffer.take(&mut window)?;
    let mut size = source.size();
    let may_be_endless = size.is_none() || source.is_gzip();
    while !parser.buffer.ended {
        let done = decoding.bytes.position();
        let is_table = matches!(parser.format, Format::Table(_));
        let mut parse = || parser.parse(sink);
        let mut fill = || Ok(decoding.fill(&mut window, is_table)?);
        // A single-threaded parser is fastest on the thread that read the text, which has it in
        // cache.
        if (is_table || source.is_gzip()) && rayon::current_num_threads() > 1 {
            overlap(parse, fill)?;
        } else {
            parse().and_then(|()| fill())?;
        }
        if may_be_endless {
            // Decoding a path takes two more bytes for each symbol, so stop once there is no room
            // for them.
            ensure_room(2 * sink.drafts.last().map_or(0, |it| it.codes.len()))
                .map_err(Error::from)?;
        }
        size.take().into_iter().for_each(|size| sink.reserve(done, size));
        parser.buffer.take(&mut window)?;
        report(decoding.bytes.position())?;
    }
    parser.parse(sink)?;
    report(decoding.bytes.position())?;
    if let Format::Table(_) = parser.format {
        // A table's rows may be reordered, so the unseen words no longer match the steps.
        sink.symbols.unseen.clear();
    }
    Ok(())
}

/// Runs `parse` on the thread pool while this thread runs `read`, which may block.
fn overlap<E: Send>(
    parse: impl FnOnce() -> Result<(), E> + Send,
    read: impl FnOnce() -> Result<(), E>,
) -> Result<(), E> {
    let mut parsed = Ok(());
    let read = rayon::in_place_scope(|scope| {
        scope.spawn(|_| parsed = parse());
        read()
    });
    parsed.and(read)
}

/// Turns the rows in the sink into steps, and passes each sequence to `take` with its index.
fn take_steps(
    sink: &mut Sink,
    is_stream: bool,
    take: &mut dyn FnMut(usize, Sequence, Option<KeptColumns>),
) -> Result<()> {
    if sink.drafts.is_empty() {
        return Ok(());
    } else if sink.rules.transform != Transform::None && sink.numeric != Some(true) {
        return Err(Error::new(format!(
            "--transform {} needs numbers, not symbols",
            sink.rules.transform
        )));
    }
    timeline::arrange(sink, is_stream)?;
    let plan = sink.plan.take().map_or_else(|| Plan::of_values(sink), Ok)?;
    if is_stream && plan.track.is_some() {
        return Err(Error::new(
            "a track cannot be read as it arrives, since each step needs the next row",
        ));
    }
    let mut drafts = std::mem::take(&mut sink.drafts);
    for (at, draft) in drafts.iter_mut().enumerate().filter(|(_, it)| !is_stream || it.count() > 0)
    {
        let (sequence, lines) = plan.take(draft, sink)?;
        take(at, sequence, sink.options.keep.then(|| sink.kept.rows(&lines)));
    }
    (sink.drafts, sink.plan) = (drafts, Some(plan));
    Ok(())
}

/// A note on how many values are missing, if any are.
fn note_on_gaps(sequences: &[Sequence]) -> Option<String> {
    let counts = sequences.iter().map(|it| (it.values.missing(), it.len() * it.values.width()));
    match counts.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1)) {
        (0, _) => None,
        (gaps, all) if gaps == all => Some("every value in it is missing".into()),
        (gaps, all) => Some(format!(
            "{gaps} of its {} {} missing",
            counted(all, "value"),
            if gaps == 1 { "is" } else { "are" }
        )),
    }
}
