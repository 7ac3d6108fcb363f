//! Fitting models to data in the background, and keeping the fits to choose from.

mod data;
pub(super) mod dialog;
mod distributions;
pub(super) mod fits;
pub(super) mod progress;
pub(super) mod terms;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use data::FitData;
use fits::{Fits, Fitted, adopt_with};
use progress::{JOB, ProgressDialog};

use crate::engine::{self, EngineError, Fit, Fitting, TrainError, parse_states};
use crate::files::data::Data;
use crate::files::{Error, ModelFile};
use crate::model::counted;
use crate::tui::context::Context;
use crate::tui::overlays::Menu;
use crate::tui::session::{JobHandle, LOADING, Session};
use crate::tui::state::{Action, Outcome, View, ViewAction};

/// Fits a first model to `data`. If neither the command line nor the data's labels give the states,
/// it asks the user first.
pub(in crate::tui) fn fit(cx: &mut Context<Fits>, data: Data) {
    let data = FitData::read(data);
    *cx.own = Fits::default();
    match cx.launch.fit.clone().or(data.description.states.as_ref().map(|_| Fitting::default())) {
        Some(request) => {
            cx.own.waiting = Some(data.clone());
            start(cx, data, request);
        }
        None => cx.spawn(
            "proposing distributions",
            move |_| (distributions::propose(&data), Some(data)),
            |cx, proposed| (cx.own.proposals, cx.own.waiting) = proposed,
        ),
    }
}

/// Keeps the question about the states open until there is a model, and drops the fits that no
/// longer suit the data.
pub(super) fn refresh(cx: &mut Context<Fits>) {
    let (current, covariates) = (cx.model(), cx.sequence().covariates.as_ref());
    let suits = |Fitted { model, .. }: &Fitted| {
        (model.symbols(), model.emissions.columns())
            == (current.symbols(), current.emissions.columns())
            && Fitting::lacks(model) == Fitting::lacks(current)
            && model
                .terms()
                .iter()
                .all(|term| covariates.is_some_and(|all| all.position(&term.name).is_some()))
    };
    if !cx.own.list.iter().all(suits) {
        let kept = cx.own.list.iter().filter(|&fitted| suits(fitted)).cloned().collect();
        *cx.own = Fits::by_bic(kept, 0);
    }
    if cx.layers.get::<ProgressDialog>().is_none() {
        cx.cancel(JOB);
    }
    if cx.has_model() {
        cx.own.waiting = None;
    } else if cx.layers.iter().next().is_none()
        && !cx.is_running(LOADING)
        && let Some(data) = cx.own.waiting.clone()
    {
        ask(cx, &data);
    }
}

fn ask(cx: &mut Context<Fits>, data: &FitData) {
    let proposals = &cx.own.proposals;
    let named = proposals.iter().filter(|proposal| {
        !proposal.is_default() || data.description.suffixes.iter().any(Option::is_some)
    });
    let distributions: Vec<_> =
        named.map(|proposal| (proposal.column.clone(), proposal.chosen().to_owned())).collect();
    let with = |states: RangeInclusive<usize>| {
        let request = Fitting {
            states: Some(states),
            distributions: distributions.clone(),
            ..Fitting::default()
        };
        let data = data.clone();
        move |cx: &mut Context<Fits>| start(cx, data, request)
    };
    let mut text = data.summary.clone();
    if !proposals.is_empty() {
        let each: Vec<_> = proposals
            .iter()
            .take(6)
            .map(|proposal| format!("{}: {}", proposal.column, proposal.chosen()))
            .collect();
        text += &format!(
            "\nProposed: {}{}",
            each.join(", "),
            if proposals.len() > each.len() { ", …" } else { "" }
        );
    }
    let mut menu = Menu::new("How many hidden states?", text).suggesting_first().choice(
        'c',
        "compare 2 to 4 states, and take the best",
        with(2..=4),
    );
    for (states, digit) in (2..=6).zip('2'..) {
        menu = menu.choice(digit, format!("fit {states} states"), with(states..=states));
    }
    if !proposals.is_empty() {
        menu = menu.choice('d', "change the distributions", |cx| {
            cx.open(dialog::DistributionDialog::default())
        });
    }
    if let Some(column) = data.grouping.clone() {
        menu = menu.choice('b', format!("read one sequence for each {column}"), move |cx| {
            (cx.launch.options.reading.by, cx.own.waiting) = (Some(column), None);
            cx.request(Action::ReadData);
        });
    }
    let menu = menu.choice('m', "open a model for this data", |cx| cx.request(Action::PickModel));
    cx.open(menu.choice('q', "quit", |cx| cx.request(Action::Quit)));
}

/// The options for fitting a model of the same form as the present one.
fn options_of_model(session: &Session, data: &FitData) -> Fitting {
    session.launch.fit.clone().unwrap_or_default().like(session.model(), &data.description.columns)
}

/// Fits new models, of the present one's kind, to the data on screen.
pub(super) fn refit(cx: &mut Context<Fits>, typed: &str) -> Outcome {
    let data = FitData::on_screen(cx);
    if data.description.states.is_some() {
        return Err("The data's known labels fix the states: t trains them".into());
    }
    if let Some(key) = Fitting::lacks(cx.model()) {
        let remedy = if cx.model().normalized { ": t trains this one" } else { "" };
        return Err(format!("A new fit would lose the model's `{key}`{remedy}").into());
    }
    let request = Fitting { states: Some(parse_states(typed)?), ..options_of_model(cx, &data) };
    start(cx, data, request);
    Ok(())
}

/// Runs `work` while the progress dialog is open, which keeps the user from changing the data.
fn start_job<T: Send + 'static>(
    cx: &mut Context<Fits>,
    summary: String,
    work: impl FnOnce(&JobHandle) -> T + Send + 'static,
    done: impl FnOnce(&mut Context<Fits>, T) + Send + 'static,
) {
    cx.stop_training();
    cx.open(ProgressDialog { summary, progress: None });
    cx.spawn(JOB, work, |cx, outcome| {
        cx.close::<ProgressDialog>();
        done(cx, outcome);
    });
}

fn start(cx: &mut Context<Fits>, mut data: FitData, request: Fitting) {
    let (summary, criterion) = (data.summary.clone(), request.choose.name().to_uppercase());
    let work = move |job: &JobHandle| -> Result<_, TrainError> {
        if let Cow::Owned(with_lags) = data.input().with_terms(&request)? {
            data.sequences = Arc::new(with_lags);
        }
        Ok((engine::fit(&data.input(), &request, &job.watch, &progress::reporter(job))?, data))
    };
    start_job(cx, summary, work, move |cx, outcome| match outcome {
        Ok((fit, data)) => adopt(cx, fit, data, &criterion),
        Err(TrainError::Engine(EngineError::Cancelled)) => {
            cx.inform("Stopped before any model was ready")
        }
        Err(error) if cx.has_model() || cx.launch.fit.is_none() => cx.warn(error),
        Err(error) => cx.fail(Error::new(error.to_string())),
    });
}

/// Stores the fits, and makes the best of them the model.
fn adopt(
    cx: &mut Context<Fits>,
    Fit { candidates, best, notes }: Fit,
    data: FitData,
    criterion: &str,
) {
    *cx.own = Fits::of(candidates.iter().map(Fitted::of).collect(), best, best);
    let trained = &candidates[best].trained;
    if cx.has_model() {
        // A fit like the present model needs no terms that the data lacks.
        adopt_with(cx, best, None);
    } else {
        cx.begin(ModelFile::new(trained.model.clone()), Arc::unwrap_or_clone(data.sequences));
        cx.request_view(ViewAction::Open(View::Chart));
    }
    let states = counted(trained.model.states.len(), "state");
    let verdict = match candidates.len() {
        1 => format!("Fitted {states}"),
        _ => format!("{criterion} chooses {states}; C compares the others"),
    };
    let notes = notes.iter().chain(&trained.notes).map(|note| format!("Note: {note}"));
    let parts = [data.summary, verdict].into_iter().chain(notes).filter(|part| !part.is_empty());
    cx.inform(
        parts.map(|part| part.trim_end_matches('.').to_owned()).collect::<Vec<_>>().join(". "),
    );
}
