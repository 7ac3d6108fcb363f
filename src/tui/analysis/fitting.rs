//! Fitting models to data in the background, and keeping the candidates to choose from.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::views::View;
use super::views::table::Table;
use crate::engine::{
    self, Candidate, Fit, Fitting, Progress, TrainError, TrainingData, parse_states,
};
use crate::files::data::Data;
use crate::files::{Error, ModelFile};
use crate::model::{Emissions, Frozen, Model, Names, Reading, Sequence, counted};
use crate::tui::overlays::{Menu, picker};
use crate::tui::panes::bars::log_likelihood;
use crate::tui::{App, Canvas, Change, Job, Keymap, Layer, Outcome, Place, disk, glyphs, key};

const JOB: &str = "fitting";

pub(super) static KEYMAP: Keymap = Keymap {
    title: "While models are fitted",
    keys: &[
        key("<Esc>", "Stop, and take the best so far", |app| {
            app.watch(JOB).into_iter().for_each(engine::Watch::cancel)
        })
        .hint("Esc stop"),
        key("q <C-c>", "Quit", disk::save::quit).hint("q quit"),
    ],
    commands: &[],
};

#[derive(Default)]
pub(super) struct Fits {
    pub candidates: Vec<Candidate>,
    pub best: usize,
    pub table: Table,
    /// Data that has no model yet.
    waiting: Option<Subject>,
}

/// What a fit is made from.
#[derive(Clone)]
struct Subject {
    sequences: Arc<Vec<Sequence>>,
    symbols: Option<Names>,
    states: Option<Names>,
    columns: Vec<String>,
    reading: Reading,
    summary: String,
}

/// Fits a first model to `data`, after asking how if the command line did not say.
pub(in crate::tui) fn fit(app: &mut App, data: Data) {
    let Data { sequences, symbols, states, columns, reading, summary, .. } = data;
    let subject =
        Subject { sequences: Arc::new(sequences), symbols, states, columns, reading, summary };
    let request = app.launch.fit.clone().or(subject.states.as_ref().map(|_| Fitting::default()));
    app.analysis.fits.waiting = Some(subject.clone());
    if let Some(request) = request {
        start(app, subject, request);
    }
}

/// Keeps the question on screen until there is a model, and drops candidates that no longer suit.
pub(super) fn refresh(app: &mut App) {
    let suits = |model: &Model| {
        (model.symbols(), model.emissions.columns())
            == (app.model().symbols(), app.model().emissions.columns())
    };
    let is_outdated =
        app.analysis.fits.candidates.first().is_some_and(|first| !suits(&first.trained.model));
    if is_outdated {
        app.analysis.fits = Fits::default();
    }
    if app.has_model() {
        app.analysis.fits.waiting = None;
    } else if let Some(subject) =
        app.analysis.fits.waiting.clone().filter(|_| app.layers.iter().next().is_none())
    {
        ask(app, &subject);
    }
}

fn ask(app: &mut App, subject: &Subject) {
    let with = |states: RangeInclusive<usize>| {
        let subject = subject.clone();
        move |app: &mut App| {
            start(app, subject, Fitting { states: Some(states), ..Fitting::default() })
        }
    };
    let menu = Menu::new("How many hidden states?", &subject.summary).suggesting_first().choice(
        'c',
        "compare 2 to 4 states, and take the best",
        with(2..=4),
    );
    let menu = (2..=6).zip('2'..).fold(menu, |menu, (states, digit)| {
        menu.choice(digit, format!("fit {states} states"), with(states..=states))
    });
    app.open(menu.choice('m', "open a model for this data", picker::open).choice(
        'q',
        "quit",
        disk::save::quit,
    ));
}

/// Fits new models, of the present one's kind, to the data on screen.
pub(super) fn refit(app: &mut App, typed: &str) -> Outcome {
    if app.data().iter().any(|sequence| sequence.labels.is_some()) {
        return Err("The data's known labels fix the states: t trains them".into());
    }
    let model = app.model();
    let components = match &model.emissions {
        Emissions::Mixture(mixture) => Some(mixture.weights.width()),
        _ => None,
    };
    let request = Fitting {
        states: Some(parse_states(typed)?),
        emissions: Some(model.emissions.kind()),
        components,
        durations: model.transitions.durations().map(|stays| stays.kind()),
        stationary: model.stationary,
        ..app.launch.fit.clone().unwrap_or_default()
    };
    let subject = Subject {
        sequences: Arc::clone(app.data()),
        symbols: model.symbols().cloned(),
        states: None,
        columns: (0..model.emissions.columns().unwrap_or(0))
            .map(|column| model.data_column(column))
            .collect(),
        reading: model.reading.clone(),
        summary: String::new(),
    };
    app.stop_training();
    start(app, subject, request);
    Ok(())
}

fn start(app: &mut App, subject: Subject, request: Fitting) {
    app.open(Waiting { summary: subject.summary.clone(), progress: None });
    let (Subject { sequences, symbols, states, columns, reading, summary }, tagged) =
        (subject, app.launch.options.tagged);
    let work = move |job: &Job| {
        let input =
            TrainingData { sequences: &sequences, symbols, states, columns, reading, tagged };
        let shown = std::sync::atomic::AtomicU32::new(u32::MAX);
        let report = |progress: Progress| {
            let percent = (100.0 * progress.fraction) as u32;
            if shown.swap(percent, std::sync::atomic::Ordering::Relaxed) != percent {
                job.post(move |app| {
                    app.with(|waiting: &mut Waiting, _| waiting.progress = Some(progress))
                });
            }
        };
        engine::fit(&input, &request, &job.watch, &report)
    };
    app.spawn(JOB, work, move |app, outcome| {
        app.close::<Waiting>();
        match outcome {
            Ok(fit) => adopt(app, fit, &summary),
            Err(TrainError::Engine(engine::EngineError::Cancelled)) => {
                app.say("Stopped before any model was ready")
            }
            Err(error) if app.has_model() || app.launch.fit.is_none() => app.warn(error),
            Err(error) => app.fail(Error::new(error.to_string())),
        }
    });
}

fn adopt(app: &mut App, Fit { candidates, best, notes }: Fit, summary: &str) {
    let table = Table { len: candidates.len(), selected: best, ..Table::default() };
    let before =
        std::mem::replace(&mut app.analysis.fits, Fits { candidates, best, table, waiting: None });
    let Candidate { trained, .. } = app.analysis.fits.candidates[best].clone();
    let states = counted(trained.model.states.len(), "state");
    match before.waiting {
        Some(subject) => {
            app.begin(ModelFile::new(trained.model), Arc::unwrap_or_clone(subject.sequences));
            app.open(View::Chart);
        }
        None => switch(app, best),
    }
    let verdict = match table.len {
        1 => format!("Fitted {states}"),
        _ => format!("BIC chooses {states}; C compares the others"),
    };
    let notes = notes.iter().chain(&trained.notes).map(|note| format!("Note: {note}"));
    let said = [summary.to_owned(), verdict].into_iter().chain(notes);
    let said: Vec<_> = said
        .filter(|part| !part.is_empty())
        .map(|part| part.trim_end_matches('.').to_owned())
        .collect();
    app.say(said.join(". "));
}

/// Puts a candidate in place of the model, as one step of the history.
pub(super) fn switch(app: &mut App, candidate: usize) {
    let Some(Candidate { trained, .. }) = app.analysis.fits.candidates.get(candidate) else {
        return;
    };
    if trained.model != **app.model() {
        let label = format!("the change to {}", counted(trained.model.states.len(), "state"));
        let model = Arc::new(trained.model.clone());
        app.change(&label, [Change::Frozen(Frozen::default()), Change::Model(model)]);
        // Saving asks before trained values replace the user's own.
        app.document.status.is_trained = true;
    }
}

/// The progress of a fit. Nothing may change the data meanwhile.
struct Waiting {
    summary: String,
    progress: Option<Progress>,
}

impl Layer for Waiting {
    fn keymap(&self) -> &'static Keymap {
        &KEYMAP
    }

    fn place(&self) -> Place {
        Place::Dialog
    }

    fn draw(&self, _: &App, area: Rect, canvas: &mut Canvas) {
        let (inner, theme) = (canvas.popup(area, 60, 6, "Fitting"), canvas.theme);
        if let Some(Progress { states, fraction, log_likelihood: best }) = &self.progress {
            let best = best.map_or(String::new(), |best| {
                format!(", best ln P so far {}", log_likelihood(best))
            });
            canvas.line(inner, 0, format!("Trying {}{best}", counted(*states, "state")));
            let bar = Span::styled(glyphs::bar(*fraction, 54), theme.accent());
            canvas.line(
                inner,
                1,
                Line::from(vec![bar, format!("{:5.0}%", 100.0 * fraction).into()]),
            );
        }
        canvas.prose(inner, 3, &crate::model::printable(&self.summary), theme.dim());
    }
}
