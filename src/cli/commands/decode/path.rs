//! One path for each sequence, by step or by segment, and how it compares with known states.

use crate::cli::Result;
use crate::cli::input::Job;
use crate::cli::report::{Json, Listing, Report, Seen, nats};
use crate::engine::{Confusion, Method, Path};
use crate::explain::word_ends;
use crate::files::output::{Column, Format, Label, write_segments};
use crate::math::{Wide, significant};
use crate::model::{Segment, Sequence, Values};

/// The most states whose confusion table fits a screen. Past that, the worst mistakes are listed.
const SQUARE: usize = 12;

pub struct Decoded<'a> {
    job: &'a Job,
    paths: Vec<Path>,
    confusion: Option<Confusion>,
}

impl<'a> Decoded<'a> {
    pub fn new(job: &'a Job, method: Method) -> Result<Self> {
        let paths = job.run("decoding", 2, |engine| engine.decode(&job.data, method))?;
        let mut confusion = None;
        for (sequence, path) in job.data.iter().zip(&paths) {
            if let Some(labels) = &sequence.labels {
                let blank = || Confusion::new(job.model().states.len());
                confusion.get_or_insert_with(blank).add(labels, &path.states);
            }
        }
        Ok(Self { job, paths, confusion })
    }

    pub fn steps(&self, report: &mut Report) -> Result<()> {
        let (Job { data, columns, .. }, model) = (self.job, self.job.model());
        let (all, states) =
            (|it: &Sequence| 0..it.len(), Label::each(report.format, &model.states));
        if report.format == Format::Json {
            let head = &|index, json: &mut Json| self.head(index, json);
            let listing =
                Listing { top: self.top(), data, wanted: &all, head, key: "path", width: 1 };
            return report.listing(listing, |span, json| {
                let path = &self.paths[span.index].states;
                span.steps.clone().fold(json, |json, step| json.label(&states, path.get(step)));
                Ok(())
            });
        }
        let (seen, labelled) = (Seen::new(report.format, model, columns), self.confusion.is_some());
        let titles = ["state", "label"].into_iter().take(1 + usize::from(labelled));
        let columns = seen.columns().chain(titles.map(Column::text));
        report.steps(data, all, columns, seen.titles.len() + 2, |span, rows| {
            let (Sequence { values, labels, .. }, path) = (span.sequence, &self.paths[span.index]);
            for step in span.steps.clone() {
                let row = match self.job.unseen(span.index, step) {
                    Some(word) => rows.at(step).text(word),
                    None => seen.write(rows.at(step), values, step),
                };
                row.label(&states[path.states.get(step).unwrap_or(0)]);
                match labels.as_ref().and_then(|labels| labels.get(step)) {
                    Some(label) => row.label(&states[label]).end(),
                    None if labelled => row.blank().end(),
                    None => row.end(),
                }
            }
            Ok(())
        })?;
        self.summarise(report)
    }

    pub fn segments(&self, report: &mut Report) -> Result<()> {
        let (format, names) = (report.format, &self.job.model().states);
        let paths: Vec<_> =
            self.job.data.iter().zip(self.paths.iter().map(|it| &it.states)).collect();
        if format != Format::Json {
            write_segments(report.block()?, format, names, &paths)?;
            return self.summarise(report);
        }
        let states = Label::each(format, names);
        Ok(report.sequences(self.top(), |report, json| {
            for (index, (sequence, path)) in paths.into_iter().enumerate() {
                self.head(index, json.open('{').key("name").text(&sequence.name));
                json.key("segments").open('[');
                for Segment { steps, state } in path.segments() {
                    json.open('{').key("start").count(steps.start + 1).key("end").count(steps.end);
                    json.key("state").label(&states, Some(state));
                    if let Some(times) = &sequence.times {
                        json.key("from").text(times.get(steps.start));
                        json.key("to").text(times.get(steps.end - 1));
                    }
                    report.spill(json.close('}'))?;
                }
                report.spill(json.close(']').close('}'))?;
            }
            std::io::Result::Ok(())
        })?)
    }

    fn top(&self) -> Json {
        let (mut top, states) = (Json::default(), &self.job.model().states);
        if let Some(confusion) = &self.confusion {
            top.key("accuracy").value(confusion.accuracy()).key("states").value(&states[..]);
            let row =
                |label| Vec::from_iter((0..states.len()).map(|at| confusion.count(label, at)));
            top.key("confusion").value(Vec::from_iter((0..states.len()).map(row)));
        }
        top
    }

    fn head(&self, index: usize, json: &mut Json) {
        json.key("log_probability").number(self.paths[index].log_probability);
        if let Some(words) = self.words(index) {
            json.key("words").value(words);
        }
    }

    /// The words that the path makes, if the states are B, M, E and S.
    fn words(&self, index: usize) -> Option<Vec<String>> {
        let (model, path) = (self.job.model(), &self.paths[index].states);
        let (Values::Symbols(codes), symbols) = (&self.job.data[index].values, model.symbols()?)
        else {
            return None;
        };
        let (ends, mut words) = (word_ends(model)?, vec![String::new()]);
        for (step, state) in path.iter().flatten().enumerate() {
            let symbol = codes.get(step).map_or("?", |code| &symbols[code]);
            words.last_mut()?.push_str(self.job.unseen(index, step).unwrap_or(symbol));
            words.extend((ends.contains(&state) && step + 1 < path.len()).then(String::new));
        }
        Some(words)
    }

    fn summarise(&self, report: &mut Report) -> Result<()> {
        let total: f64 = self.paths.iter().map(|path| path.log_probability).sum();
        let subject = match (self.job.model().normalized, self.paths.len()) {
            (true, 1) => "P(path, data)",
            (true, _) => "P(paths, data)",
            (false, _) => "weight",
        };
        // Once there are many steps, only the logarithm means anything to a reader.
        let plain = Some(Wide::from_ln(total)).filter(|plain| plain.fits());
        let plain = plain.map(|it| format!(", so {subject} = {}", significant(it, 6)));
        report.say(format!("ln {subject} = {}{}.", nats(total), plain.unwrap_or_default()))?;
        if total == f64::NEG_INFINITY {
            report.announce(
                "Each step's likeliest state makes a path that the model cannot follow.",
            )?;
        }
        if report.format.is_for_people() {
            for words in (0..self.paths.len()).map_while(|index| self.words(index)) {
                report.say(format!("Words: {}", words.join(" / ")))?;
            }
        }
        self.confusion.as_ref().map_or(Ok(()), |confusion| self.compare(report, confusion))
    }

    fn compare(&self, report: &mut Report, confusion: &Confusion) -> Result<()> {
        let Some(accuracy) = confusion.accuracy() else { return Ok(()) };
        let (share, right, all) =
            (significant(accuracy, 6), confusion.correct(), confusion.total());
        report
            .announce(&format!("Accuracy {share}: {right} of {all} labelled steps are right."))?;
        let (names, states) = (&self.job.model().states, 0..self.job.model().states.len());
        if !report.format.is_for_people() {
            return Ok(());
        } else if names.len() <= SQUARE {
            let decoded = names.iter().map(|name| Column::number(format!("as {name}")));
            let mut table = report.table([Column::text("label")].into_iter().chain(decoded))?;
            for (label, name) in names.iter().enumerate() {
                let row = table.row()?.text(name);
                states.clone().fold(row, |row, at| row.count(confusion.count(label, at))).end();
            }
            return Ok(table.finish()?);
        }
        let pairs = states.clone().flat_map(|label| states.clone().map(move |at| (label, at)));
        let mut mistakes: Vec<_> =
            pairs.filter(|&(label, at)| label != at && confusion.count(label, at) > 0).collect();
        mistakes.sort_by_key(|&(label, at)| std::cmp::Reverse(confusion.count(label, at)));
        let columns =
            [Column::text("label"), Column::text("mistaken for"), Column::number("steps")];
        let mut table = report.table(columns)?;
        for &(label, at) in mistakes.iter().take(20) {
            table
                .row()?
                .text(&names[label])
                .text(&names[at])
                .count(confusion.count(label, at))
                .end();
        }
        Ok(table.finish()?)
    }
}
