//! Fitting models to data in the background, and keeping the fits to choose from.

pub(super) mod dialog;
mod distributions;
pub(super) mod fits;
pub(super) mod progress;
mod subject;
pub(super) mod terms;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use fits::{Fits, Fitted, switch};
use progress::{JOB, Waiting};
use subject::Subject;

use crate::engine::{self, EngineError, Fit, Fitting, TrainError, parse_states};
use crate::files::data::Data;
use crate::files::{Error, ModelFile};
use crate::model::counted;
use crate::tui::context::Context;
use crate::tui::overlays::Menu;
use crate::tui::session::{JobHandle, LOADING, Session};
use crate::tui::state::{Action, Outcome, View, ViewAction};

/// Fits a first model to `data`, after asking how if the command line did not say.
pub(in crate::tui) fn fit(cx: &mut Context<Fits>, data: Data) {
    let subject = Subject::read(data);
    *cx.own = Fits::default();
    match cx.launch.fit.clone().or(subject.description.states.as_ref().map(|_| Fitting::default()))
    {
        Some(request) => {
            cx.own.waiting = Some(subject.clone());
            start(cx, subject, request);
        }
        None => cx.spawn(
            "proposing distributions",
            move |_| (distributions::propose(&subject), Some(subject)),
            |cx, proposed| (cx.own.proposals, cx.own.waiting) = proposed,
        ),
    }
}

/// Keeps the question on screen until there is a model, and drops fits that no longer suit the data.
pub(super) fn refresh(cx: &mut Context<Fits>) {
    let (current, covariates) = (cx.model(), cx.sequence().covariates.as_ref());
    let suits = |Fitted { model, .. }: &Fitted| {
        (model.symbols(), model.emissions.columns())
            == (current.symbols(), current.emissions.columns())
            && model
                .terms()
                .iter()
                .all(|term| covariates.is_some_and(|all| all.position(&term.name).is_some()))
    };
    if !cx.own.list.iter().all(suits) {
        *cx.own = Fits::default();
    }
    if cx.layers.get::<Waiting>().is_none() {
        cx.cancel(JOB);
    }
    if cx.has_model() {
        cx.own.waiting = None;
    } else if cx.layers.iter().next().is_none()
        && !cx.is_running(LOADING)
        && let Some(subject) = cx.own.waiting.clone()
    {
        ask(cx, &subject);
    }
}

fn ask(cx: &mut Context<Fits>, subject: &Subject) {
    let proposals = &cx.own.proposals;
    let named = proposals.iter().filter(|proposal| {
        !proposal.is_default() || subject.description.suffixes.iter().any(Option::is_some)
    });
    let distributions: Vec<_> =
        named.map(|proposal| (proposal.column.clone(), proposal.chosen().to_owned())).collect();
    let with = |states: RangeInclusive<usize>| {
        let request = Fitting {
            states: Some(states),
            distributions: distributions.clone(),
            ..Fitting::default()
        };
        let subject = subject.clone();
        move |cx: &mut Context<Fits>| start(cx, subject, request)
    };
    let mut text = subject.summary.clone();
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
        menu =
            menu.choice('d', "change the distributions", |cx| cx.open(dialog::Dialog::default()));
    }
    if let Some(column) = subject.grouping.clone() {
        menu = menu.choice('b', format!("read one sequence for each {column}"), move |cx| {
            (cx.launch.options.reading.by, cx.own.waiting) = (Some(column), None);
            cx.request(Action::ReadData);
        });
    }
    let menu = menu.choice('m', "open a model for this data", |cx| cx.request(Action::PickModel));
    cx.open(menu.choice('q', "quit", |cx| cx.request(Action::Quit)));
}

fn like_the_model(session: &Session, subject: &Subject) -> Fitting {
    session
        .launch
        .fit
        .clone()
        .unwrap_or_default()
        .like(session.model(), &subject.description.columns)
}

/// Fits new models, of the present one's kind, to the data on screen.
pub(super) fn refit(cx: &mut Context<Fits>, typed: &str) -> Outcome {
    let subject = Subject::on_screen(cx);
    if subject.description.states.is_some() {
        return Err("The data's known labels fix the states: t trains them".into());
    }
    let request = Fitting { states: Some(parse_states(typed)?), ..like_the_model(cx, &subject) };
    start(cx, subject, request);
    Ok(())
}

/// Runs `work` behind the dialog of progress, which keeps the user from changing the data meanwhile.
fn start_job<T: Send + 'static>(
    cx: &mut Context<Fits>,
    summary: String,
    work: impl FnOnce(&JobHandle) -> T + Send + 'static,
    done: impl FnOnce(&mut Context<Fits>, T) + Send + 'static,
) {
    cx.stop_training();
    cx.open(Waiting { summary, progress: None });
    cx.spawn(JOB, work, |cx, outcome| {
        cx.close::<Waiting>();
        done(cx, outcome);
    });
}

fn start(cx: &mut Context<Fits>, mut subject: Subject, request: Fitting) {
    let (summary, criterion) = (subject.summary.clone(), request.choose.name().to_uppercase());
    let work = move |job: &JobHandle| -> Result<_, TrainError> {
        if let Cow::Owned(with_lags) = subject.input().with_terms(&request)? {
            subject.sequences = Arc::new(with_lags);
        }
        Ok((
            engine::fit(&subject.input(), &request, &job.watch, &progress::reporter(job))?,
            subject,
        ))
    };
    start_job(cx, summary, work, move |cx, outcome| match outcome {
        Ok((fit, subject)) => adopt(cx, fit, subject, &criterion),
        Err(TrainError::Engine(EngineError::Cancelled)) => {
            cx.say("Stopped before any model was ready")
        }
        Err(error) if cx.has_model() || cx.launch.fit.is_none() => cx.warn(error),
        Err(error) => cx.fail(Error::new(error.to_string())),
    });
}

fn adopt(
    cx: &mut Context<Fits>,
    Fit { candidates, best, notes }: Fit,
    subject: Subject,
    criterion: &str,
) {
    *cx.own = Fits::of(candidates.iter().map(Fitted::of).collect(), best, best);
    let trained = &candidates[best].trained;
    if cx.has_model() {
        cx.add_covariates(subject.sequences);
        switch(cx, best);
    } else {
        cx.begin(ModelFile::new(trained.model.clone()), Arc::unwrap_or_clone(subject.sequences));
        cx.request_view(ViewAction::Open(View::Chart));
    }
    let states = counted(trained.model.states.len(), "state");
    let verdict = match candidates.len() {
        1 => format!("Fitted {states}"),
        _ => format!("{criterion} chooses {states}; C compares the others"),
    };
    let notes = notes.iter().chain(&trained.notes).map(|note| format!("Note: {note}"));
    let said = [subject.summary, verdict].into_iter().chain(notes).filter(|part| !part.is_empty());
    cx.say(said.map(|part| part.trim_end_matches('.').to_owned()).collect::<Vec<_>>().join(". "));
}
