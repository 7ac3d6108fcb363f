//! Saving and reporting a trained model. Training may have taken hours, so a model that cannot be
//! saved is printed.

use std::io;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::Result;
use crate::cli::commands::info::parameter_table;
use crate::cli::failure::{note, print_stderr};
use crate::cli::input::check_output;
use crate::cli::report::{Report, nats, print};
use crate::engine::{Candidate, Fit, Outcome, Trained};
use crate::files::data::Source;
use crate::files::output::{Column, Format};
use crate::files::{self, ModelFile, Stamp};
use crate::model::{Model, counted, printable};
use crate::worksheet::tables::model_grids;

/// A trained model, and the fit that chose it if it came from data alone.
#[derive(Clone, Copy)]
pub struct TrainingResult<'a> {
    pub trained: &'a Trained,
    pub fit: Option<&'a Fit>,
}

/// Where the model and the report of its training go.
pub struct Destination {
    path: Option<PathBuf>,
    /// The file at `path` before the training. If it is changed meanwhile, it is not overwritten.
    stamp: Option<Stamp>,
    format: Format,
}

impl Destination {
    /// Fails if `path` cannot be written, or is one of the `inputs`.
    pub fn check(path: Option<PathBuf>, format: Format, inputs: &[Source]) -> Result<Self> {
        path.iter().try_for_each(|path| check_output(path, inputs))?;
        Ok(Self { stamp: path.as_ref().and_then(Stamp::of), path, format })
    }

    /// Fails, before the training, if the file to be written cannot hold this kind of model.
    pub fn check_format(&self, file: &ModelFile) -> Result<()> {
        if let Some(path) = self.path.as_ref().filter(|path| files::is_json(path)) {
            file.text_for(path, &file.model, &[])?;
        }
        Ok(())
    }

    /// Saves or prints the model, and reports on the training. The comments, the observations and
    /// the frozen parameters come from `file`.
    pub fn deliver(&self, file: &ModelFile, result: TrainingResult) -> Result<()> {
        let model = &result.trained.model;
        let print_toml = || {
            let text = file.to_toml(model, &file.observations)?;
            print(|out| Ok(out.write_all(text.as_bytes())?))
        };
        result.summarise(self.format == Format::Table);
        if let Some(path) = &self.path {
            let saved = file.text_for(path, model, &file.observations).and_then(|text| {
                files::save_unless_changed(path, self.stamp, |out| out.write_all(text.as_bytes()))
            });
            if let Err(error) = saved {
                if print_toml().is_ok() {
                    note(["the model could not be saved, so it went to standard output"]);
                }
                return Err(error.into());
            }
            print_stderr(format_args!("Saved {}.", printable(&path.to_string_lossy())));
        }
        match self.format {
            Format::Table if self.path.is_some() => Ok(()),
            Format::Table => print_toml(),
            Format::Json => Report::print(self.format, |report| report.json(&result.json(file))),
            Format::Markdown | Format::Latex => Report::print(self.format, |report| {
                numbers(report, model)?;
                Ok(result.table(report)?)
            }),
            _ => Report::print(self.format, |report| Ok(result.table(report)?)),
        }
    }
}

/// Writes a table on standard error, unless it is empty.
fn tell_table(write: impl FnOnce(&mut Report) -> io::Result<()>) {
    let mut text = Vec::new();
    if write(&mut Report::new(&mut text, Format::Table)).is_ok() && !text.is_empty() {
        print_stderr(format_args!("\n{}", String::from_utf8_lossy(&text)));
    }
}

/// Writes each of the model's tables, as on a worksheet.
fn numbers(report: &mut Report, model: &Model) -> io::Result<()> {
    let format = report.format;
    model_grids(model).try_for_each(|grid| grid.write(report.block()?, format))
}

impl<'a> TrainingResult<'a> {
    /// The fit, if it compared several numbers of states.
    fn choice(self) -> Option<&'a Fit> {
        self.fit.filter(|fit| fit.candidates.len() > 1)
    }

    /// Reports on standard error how the training ended.
    fn summarise(self, with_table: bool) {
        let Trained { model, history, iterations, outcome, .. } = self.trained;
        if self.choice().is_some() && with_table {
            tell_table(|report| self.table(report));
        }
        let (updates, last) = (counted(*iterations, "update"), nats(self.trained.log_likelihood()));
        let how = match outcome {
            Outcome::Converged if *iterations == 0 => "Counted in one pass".into(),
            Outcome::Converged => format!("Converged after {updates}"),
            Outcome::Limit => {
                format!("Stopped at the limit of {updates}, which is not convergence")
            }
            Outcome::Interrupted => format!("Interrupted after {updates}"),
        };
        print_stderr(match (self.fit.map(|fit| &fit.candidates[fit.best]), &history[..]) {
            (Some(best), _) => {
                let states = counted(model.states.len(), "state");
                let agreement = if best.restarts > 1 {
                    format!("; {}", best.agreement())
                } else {
                    String::new()
                };
                format!("{how}: ln P = {last} with {states}{agreement}.")
            }
            (None, [first, _, ..]) => format!("{how}: ln P went from {} to {last}.", nats(*first)),
            (None, _) => format!("{how}: ln P = {last}."),
        });
        if with_table {
            tell_table(|report| parameter_table(report, model));
        }
    }

    fn json(self, file: &ModelFile) -> impl Serialize {
        #[derive(Serialize)]
        struct Whole<M> {
            #[serde(flatten)]
            training: Value,
            model: M,
            #[serde(skip_serializing_if = "Option::is_none")]
            candidates: Option<Value>,
        }
        let Trained { model, history, iterations, outcome, .. } = self.trained;
        let training = json!({
            "outcome": outcome.name(),
            "iterations": iterations,
            "log_likelihood": self.trained.log_likelihood(),
            "history": history,
        });
        let entry = |candidate: &Candidate| {
            let Candidate { trained, criteria, validation, .. } = candidate;
            json!({
                "states": trained.model.states.len(),
                "log_likelihood": criteria.log_likelihood,
                "parameters": criteria.parameters,
                "aic": criteria.aic(),
                "bic": criteria.bic(),
                "icl": validation.map(|it| it.icl),
                "held_out": validation.map(|it| it.held_out),
                "floored": candidate.floored,
                "spurious": candidate.spurious,
                "restarts": candidate.restarts,
                "agreed": candidate.agreed,
            })
        };
        let candidates = self.fit.map(|fit| fit.candidates.iter().map(entry).collect());
        Whole { training, model: file.keys_for(model), candidates }
    }

    /// The candidates if there are several, or else the likelihood after each update.
    fn table(self, report: &mut Report) -> io::Result<()> {
        let for_people = report.format.is_for_people();
        let score = if for_people { "ln P" } else { "log_likelihood" };
        let Some(fit) = self.choice() else {
            let mut table = report.table(["update", score].map(Column::number))?;
            for (update, &log_likelihood) in self.trained.history.iter().enumerate() {
                table.row()?.count(update).nats(log_likelihood).end();
            }
            return table.finish();
        };
        let held_out = if for_people { "held-out" } else { "held_out" };
        let numbers = ["states", score, "parameters", "AIC", "BIC", "restarts", "agreed"];
        let (first, added) = (numbers.map(Column::number), ["ICL", held_out].map(Column::number));
        // Programs may read the columns by position, so for them ICL and held-out come last.
        let mut titles: Vec<Column> = first.into_iter().chain([Column::text("note")]).collect();
        let place = if for_people { 5 } else { titles.len() };
        titles.splice(place..place, added);
        let mut table = report.table(titles)?;
        for (at, candidate) in fit.candidates.iter().enumerate() {
            let Candidate { trained, criteria, validation, restarts, agreed, .. } = candidate;
            let (icl, held_out) =
                validation.map_or((f64::NAN, f64::NAN), |it| (it.icl, it.held_out));
            let row = table.row()?.count(trained.model.states.len()).nats(criteria.log_likelihood);
            row.count(criteria.parameters).nats(criteria.aic()).nats(criteria.bic());
            if for_people {
                row.nats(icl).nats(held_out);
            }
            let floor = if candidate.spurious { "spurious" } else { "at the floor" };
            let marks =
                [(at == fit.best, "chosen"), (candidate.floored || candidate.spurious, floor)];
            let marks: Vec<&str> = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
            row.count(*restarts).count(*agreed).text(&marks.join("; "));
            if !for_people {
                row.nats(icl).nats(held_out);
            }
            row.end();
        }
        table.finish()
    }
}
