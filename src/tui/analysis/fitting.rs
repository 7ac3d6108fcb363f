//! Fitting models to data in the background, and keeping the candidates to choose from.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::Analysis;
use super::views::View;
use super::views::table::Table;
use crate::engine::{
    self, Candidate, Fit, Fitting, Progress, TrainError, TrainingData, parse_states,
};
use crate::files::data::Data;
use crate::files::{Error, ModelFile};
use crate::model::{ColumnKind, Frozen, Model, Names, Reading, Sequence, counted};
use crate::tui::context::{Context, Layer, Scene, key};
use crate::tui::draw::{Canvas, glyphs};
use crate::tui::keymap::Keymap;
use crate::tui::overlays::Menu;
use crate::tui::panes::bars::log_likelihood;
use crate::tui::session::JobHandle;
use crate::tui::state::{Action, Change, Outcome, Place};

const JOB: &str = "fitting";

pub(super) static KEYMAP: Keymap = Keymap {
    title: "While models are fitted",
    keys: &[
        &key("<Esc>", "Stop, and take the best so far", |cx| {
            cx.jobs.watch(JOB).into_iter().for_each(engine::Watch::cancel)
        })
        .hint("Esc stop"),
        &key("q <C-c>", "Quit", |cx| cx.request(Action::Quit)).hint("q quit"),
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
    kinds: Vec<ColumnKind>,
    suffixes: Vec<Option<String>>,
    levels: Vec<(String, Names)>,
    reading: Reading,
    summary: String,
}

/// Fits a first model to `data`, after asking how if the command line did not say.
pub(in crate::tui) fn fit(cx: &mut Context<Analysis>, data: Data) {
    let Data {
        sequences, symbols, states, columns, typed, suffixes, levels, reading, summary, ..
    } = data;
    let kinds = typed.into_iter().map(|column| column.kind).collect();
    let subject = Subject {
        sequences: Arc::new(sequences),
        symbols,
        states,
        columns,
        kinds,
        suffixes,
        levels,
        reading,
        summary,
    };
    let request = cx.launch.fit.clone().or(subject.states.as_ref().map(|_| Fitting::default()));
    cx.own.fits.waiting = Some(subject.clone());
    if let Some(request) = request {
        start(cx, subject, request);
    }
}

/// Keeps the question on screen until there is a model, and drops candidates that no longer suit.
pub(super) fn refresh(cx: &mut Context<Analysis>) {
    let suits = |model: &Model| {
        (model.symbols(), model.emissions.columns())
            == (cx.model().symbols(), cx.model().emissions.columns())
    };
    let is_outdated =
        cx.own.fits.candidates.first().is_some_and(|first| !suits(&first.trained.model));
    if is_outdated {
        cx.own.fits = Fits::default();
    }
    if cx.layers.get::<Waiting>().is_none() {
        cx.cancel(JOB);
    }
    if cx.has_model() {
        cx.own.fits.waiting = None;
    } else if let Some(subject) =
        cx.own.fits.waiting.clone().filter(|_| cx.layers.iter().next().is_none())
    {
        ask(cx, &subject);
    }
}

fn ask(cx: &mut Context<Analysis>, subject: &Subject) {
    let with = |states: RangeInclusive<usize>| {
        let subject = subject.clone();
        move |cx: &mut Context<Analysis>| {
            start(cx, subject, Fitting { states: Some(states), ..Fitting::default() })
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
    cx.open(
        menu.choice('m', "open a model for this data", |cx| cx.request(Action::PickModel)).choice(
            'q',
            "quit",
            |cx| cx.request(Action::Quit),
        ),
    );
}

/// Fits new models, of the present one's kind, to the data on screen.
pub(super) fn refit(cx: &mut Context<Analysis>, typed: &str) -> Outcome {
    if cx.data().iter().any(|sequence| sequence.labels.is_some()) {
        return Err("The data's known labels fix the states: t trains them".into());
    }
    let model = cx.model();
    let columns: Vec<String> =
        (0..model.emissions.columns().unwrap_or(0)).map(|at| model.data_column(at)).collect();
    let like = cx.launch.fit.clone().unwrap_or_default().like(model, &columns);
    let request = Fitting { states: Some(parse_states(typed)?), ..like };
    let subject = Subject {
        sequences: Arc::clone(cx.data()),
        symbols: model.symbols().cloned(),
        states: None,
        columns,
        kinds: model.columns().into_iter().flatten().map(|column| column.kind).collect(),
        suffixes: Vec::new(),
        levels: Vec::new(),
        reading: model.reading.clone(),
        summary: String::new(),
    };
    cx.stop_training();
    start(cx, subject, request);
    Ok(())
}

fn start(cx: &mut Context<Analysis>, subject: Subject, request: Fitting) {
    cx.open(Waiting { summary: subject.summary.clone(), progress: None });
    let (
        Subject { sequences, symbols, states, columns, kinds, suffixes, levels, reading, summary },
        tagged,
    ) = (subject, cx.launch.options.tagged);
    let work = move |job: &JobHandle| {
        let input = TrainingData {
            sequences: &sequences,
            symbols,
            states,
            columns,
            kinds,
            suffixes,
            levels,
            reading,
            tagged,
        };
        let shown = std::sync::atomic::AtomicU32::new(u32::MAX);
        let report = |progress: Progress| {
            let percent = (100.0 * progress.fraction) as u32;
            if shown.swap(percent, std::sync::atomic::Ordering::Relaxed) != percent {
                job.post_in::<Analysis>(move |cx| {
                    cx.with(|waiting: &mut Waiting, _| waiting.progress = Some(progress))
                });
            }
        };
        engine::fit(&input, &request, &job.watch, &report)
    };
    cx.spawn(JOB, work, move |cx, outcome| {
        cx.close::<Waiting>();
        match outcome {
            Ok(fit) => adopt(cx, fit, &summary),
            Err(TrainError::Engine(engine::EngineError::Cancelled)) => {
                cx.say("Stopped before any model was ready")
            }
            Err(error) if cx.has_model() || cx.launch.fit.is_none() => cx.warn(error),
            Err(error) => cx.fail(Error::new(error.to_string())),
        }
    });
}

fn adopt(cx: &mut Context<Analysis>, Fit { candidates, best, notes }: Fit, summary: &str) {
    let table = Table { len: candidates.len(), selected: best, ..Table::default() };
    let before =
        std::mem::replace(&mut cx.own.fits, Fits { candidates, best, table, waiting: None });
    let Candidate { trained, .. } = cx.own.fits.candidates[best].clone();
    let states = counted(trained.model.states.len(), "state");
    match before.waiting {
        Some(subject) => {
            cx.begin(ModelFile::new(trained.model), Arc::unwrap_or_clone(subject.sequences));
            cx.open(View::Chart);
        }
        None => switch(cx, best),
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
    cx.say(said.join(". "));
}

/// Puts a candidate in place of the model, as one step of the history.
pub(super) fn switch(cx: &mut Context<Analysis>, candidate: usize) {
    let Some(Candidate { trained, .. }) = cx.own.fits.candidates.get(candidate) else {
        return;
    };
    if trained.model != **cx.model() {
        let label = format!("the change to {}", counted(trained.model.states.len(), "state"));
        let model = Arc::new(trained.model.clone());
        cx.change(&label, [Change::Frozen(Frozen::default()), Change::Model(model)]);
        // Saving asks before trained values replace the user's own.
        cx.document.status.is_trained = true;
    }
}

/// The progress of a fit. Nothing may change the data meanwhile.
struct Waiting {
    summary: String,
    progress: Option<Progress>,
}

impl Layer for Waiting {
    type Own = Analysis;

    fn keymap(&self) -> &'static Keymap {
        &KEYMAP
    }

    fn place(&self) -> Place {
        Place::Dialog
    }

    fn draw(&self, _: &Scene<Analysis>, area: Rect, canvas: &mut Canvas) {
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
