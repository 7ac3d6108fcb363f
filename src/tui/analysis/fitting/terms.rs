//! Adding a term to the model, or dropping one, and training it from its present values.

use std::borrow::Cow;
use std::sync::Arc;

use super::data::FitData;
use super::fits::{Fits, Fitted, adopt_with};
use super::{options_of_model, progress, start_job};
use crate::engine::{self, Candidate, Fitting, Formula, Progress, Trainer, Training};
use crate::files::data::{Options, Source, Target};
use crate::math::Matrix;
use crate::model::{Covariates, Frozen, Kind, Model, Names, Section, Sequence, Table, quoted};
use crate::tui::context::Context;
use crate::tui::disk::read::read;
use crate::tui::session::{FOLLOWING, JobHandle, Session, terms};
use crate::tui::state::{Outcome, Refusal, View, ViewAction};

/// A model counts as being at its optimum if training gains fewer nats than this.
const NEGLIGIBLE: f64 = 0.005;

/// What is done to the model's effects.
enum Edit {
    Add(Formula),
    Drop(Vec<Table>),
}

impl Edit {
    fn apply(
        &self,
        model: &Model,
        frozen: &Frozen,
        data: &FitData,
    ) -> Result<(Model, Frozen), Refusal> {
        let dropped = match self {
            Self::Add(formula) => return Ok(data.input().with_effects(model, frozen, formula)?),
            Self::Drop(dropped) => dropped,
        };
        let mut new = model.clone();
        new.effects.list.retain(|effect| !dropped.contains(&effect.table()));
        for (at, term) in model.terms().iter().enumerate().rev() {
            let is_trials = model.emissions.trials().any(|(_, name)| name == term.name);
            if !is_trials && new.effects.list.iter().all(|effect| effect.term != at) {
                new.effects.terms.remove(at);
                new.effects.list.iter_mut().for_each(|it| it.term -= usize::from(it.term > at));
            }
        }
        let frozen = frozen.carried(model, &new);
        Ok((new, frozen))
    }
}

/// Adds the terms of a formula, `TARGET ~ TERM`.
pub(in crate::tui::analysis) fn add(cx: &mut Context<Fits>, typed: &str) -> Outcome {
    refit(cx, Edit::Add(Formula::parse(typed)?), format!("With {typed}"));
    Ok(())
}

/// Drops a term from every parameter, or as `TARGET ~ TERM` from one.
pub(in crate::tui::analysis) fn drop(cx: &mut Context<Fits>, typed: &str) -> Outcome {
    let is_targeted = typed.contains('~');
    let dropped =
        Formula::parse(&if is_targeted { typed.into() } else { format!("any ~ {typed}") })?;
    let data = FitData::on_screen(cx);
    let (model, mut tables) = (cx.model(), Vec::new());
    let targets = is_targeted.then(|| data.input().targeted(model, &dropped)).transpose()?;
    // The name of a text column matches its indicators, `name=level`.
    let is_dropped = |name: &str| {
        let mut rests = dropped.terms.iter().filter_map(|term| name.strip_prefix(&term.name));
        rests.any(|rest| rest.is_empty() || rest.starts_with('='))
    };
    for effect in &model.effects.list {
        let (name, key) = (&model.terms()[effect.term].name, effect.base.key());
        let is_target = |table: &Table| {
            // A column stands for all its parameters.
            let is_whole_column = data.description.columns.contains(&dropped.target);
            *table == effect.base
                || (is_whole_column
                    && table.column().is_some()
                    && table.column() == effect.base.column())
        };
        if !is_dropped(name) || targets.as_ref().is_some_and(|all| !all.iter().any(is_target)) {
            continue;
        }
        let is_joint = effect.base.section() == Section::Emissions
            && effect.base.column().is_none()
            && data.description.columns.len() > 1;
        if is_joint && is_targeted && ![key, "means"].contains(&&*dropped.target) {
            return Err(format!("that term acts on every column: drop `{key} ~ {name}`").into());
        }
        tables.push(effect.table());
    }
    if tables.is_empty() {
        return Err(
            format!("the model has no effect {}; Tab lists its terms", quoted(typed)).into()
        );
    }
    refit(cx, Edit::Drop(tables), format!("Without {typed}"));
    Ok(())
}

/// The completions of `:add-term`.
pub(in crate::tui::analysis) fn targets(session: &Session, _: &str) -> Vec<String> {
    let chain = [session.model().transitions.table().key().to_owned(), "start".into()];
    chain
        .into_iter()
        .chain(FitData::on_screen(session).description.columns)
        .map(|target| target + " ~ ")
        .collect()
}

/// The completions of `:drop-term`.
pub(in crate::tui::analysis) fn names(session: &Session, _: &str) -> Vec<String> {
    session.model().terms().iter().map(|term| term.name.clone()).collect()
}

/// Trains the model with and without `edit`, and compares both with the earlier fits on the
/// observations that all of them use. `change` begins the message that reports the result.
fn refit(cx: &mut Context<Fits>, edit: Edit, change: String) {
    let (model, mut fits) = (Arc::clone(cx.model()), cx.own.list.clone());
    let (mut data, rules) = (FitData::on_screen(cx), cx.training_rules());
    let formulas = if let Edit::Add(formula) = &edit { vec![formula.clone()] } else { Vec::new() };
    let request = Fitting { formulas, ..options_of_model(cx, &data) };
    let (sources, options, is_edited) =
        (cx.launch.sources.clone(), cx.launch.options.clone(), cx.document.are_rows_edited());
    let (is_following, carries) = (cx.is_running(FOLLOWING), terms::carries(cx));
    let work = move |job: &JobHandle| -> Result<_, Refusal> {
        let original = Arc::clone(&data.sequences);
        let has_files = !sources.is_empty() && !sources.contains(&Source::Stdin);
        // A lag reaches back to rows before `--since`, which only the file has.
        let is_cut = has_files && !is_edited && options.since.is_some();
        match data.input().with_terms(&request).map(|it| matches!(it, Cow::Owned(_))) {
            Ok(is_derived) if !(is_derived && is_cut) => {}
            Err(error) if !has_files => return Err(error.into()),
            Err(error) if is_edited => {
                return Err(format!(
                    "{error}. The data is edited, so no column can be added from its file"
                )
                .into());
            }
            _ => read_terms(job, &mut data, &model, &sources, options, &request)?,
        }
        if let Cow::Owned(sequences) = data.input().with_terms(&request)? {
            data.sequences = Arc::new(sequences);
        }
        let edited = edit.apply(&model, &rules.frozen, &data)?;
        if data.sequences.iter().any(|it| terms::first_missing(&edited.0, it).is_some()) {
            fill_terms(&edited.0, &mut Arc::make_mut(&mut data.sequences)[..], carries)?;
        }
        let extended = Some(Arc::clone(&data.sequences)).filter(|it| !Arc::ptr_eq(it, &original));
        if is_following && extended.is_some() {
            return Err("rows are still arriving, and they would lack the new term".into());
        }
        let (report, frozen) = (progress::reporter(job), &rules.frozen);
        let train = |(model, frozen): (Model, Frozen)| -> Result<_, Refusal> {
            let (states, rules) = (model.states.len(), Training { frozen, ..rules.clone() });
            let each = |trainer: &Trainer| {
                let fraction = trainer.history().len() as f64 / (rules.iterations + 1) as f64;
                report(Progress {
                    states,
                    fraction,
                    log_likelihood: trainer.history().last().copied(),
                });
            };
            let found = Candidate::trained_from(model, &data.sequences, &rules, &job.watch, each)?;
            let gain = found.trained.log_likelihood() - found.trained.history[0];
            Ok((Fitted { frozen: rules.frozen, ..Fitted::of(&found) }, gain))
        };
        let (mut new, _) = train(edited)?;
        let (mut old, gain) = train(((*model).clone(), frozen.clone()))?;
        if gain < NEGLIGIBLE {
            (old.model, old.search) = (model, None);
        } else {
            // The two runs may have found different optima, which is no effect of the term.
            let (other, _) = train(edit.apply(&old.model, frozen, &data)?)?;
            let rank = |it: &Fitted| (!it.is_spurious(), it.criteria.log_likelihood);
            new = if rank(&other) > rank(&new) { other } else { new };
        }
        let alone = new.criteria.log_likelihood - old.criteria.log_likelihood;
        let rows = [old, new].map(|fitted| {
            let is_same = |it: &Fitted| it.model == fitted.model && it.frozen == fitted.frozen;
            fits.iter().position(is_same).unwrap_or_else(|| {
                fits.push(fitted);
                fits.len() - 1
            })
        });
        let models = Vec::from_iter(fits.iter().map(|fitted| (&*fitted.model, &fitted.frozen)));
        let criteria = engine::compare(&models, &data.sequences, &job.watch)?;
        fits.iter_mut().zip(criteria).for_each(|(fitted, criteria)| fitted.criteria = criteria);
        Ok((extended, fits, rows, gain, alone))
    };
    start_job(cx, String::new(), work, move |cx, outcome| {
        let (extended, list, rows, gain, alone) = match outcome {
            Ok(outcome) => outcome,
            Err(refusal) => return cx.warn(refusal.0),
        };
        let [old, new] = rows.map(|at| list[at].criteria);
        let is_spurious = rows.iter().any(|&at| list[at].is_spurious());
        *cx.own = Fits::by_bic(list, rows[1]);
        adopt_with(cx, rows[1], extended);
        cx.request_view(ViewAction::Open(View::Fits));
        let ln_p = new.log_likelihood - old.log_likelihood;
        let (aic, bic) = (new.aic() - old.aic(), new.bic() - old.bic());
        let apart = match gain < NEGLIGIBLE {
            true => String::new(),
            false => format!(", beyond the {gain:.2} that training alone gains"),
        };
        let caveat = match () {
            () if is_spurious => ", but one fit is spurious",
            () if (alone - ln_p).abs() > NEGLIGIBLE => ", on the values that all fits observe",
            () => "",
        };
        cx.inform(format!(
            "{change}: ln P {ln_p:+.2}{apart}, AIC {aic:+.1}, BIC {bic:+.1}{caveat}. u goes back"
        ));
    });
}

/// Carries the terms of the transitions over their gaps, if the data is read so. It refuses any gap
/// that is left, as the reader would.
fn fill_terms(model: &Model, data: &mut [Sequence], carries: bool) -> Outcome {
    for sequence in data {
        if carries {
            terms::carry_over_gaps(model, sequence);
        }
        if let Some((step, term)) = terms::first_missing(model, sequence) {
            let (term, step, name) = (quoted(term), step + 1, quoted(&sequence.name));
            let or = if carries { "" } else { ", or restart with --missing-covariates previous" };
            return Err(
                format!("{term} is missing at step {step} of {name}: fill it in{or}").into()
            );
        }
    }
    Ok(())
}

/// Reads the terms of `request` from the files, and adds them to the sequences of `data`.
fn read_terms(
    job: &JobHandle,
    data: &mut FitData,
    model: &Model,
    sources: &[Source],
    mut options: Options,
    request: &Fitting,
) -> Outcome {
    options.terms = request.terms();
    // Only a reading for a fit expands a column of text into indicators, and quotes the names that
    // a saved term would misread. It cannot find every model's columns.
    let scores = Some(model.emissions.kind()).filter(|&kind| kind == Kind::Scores);
    let for_fit = Options { reading: data.description.reading.clone(), ..options.clone() };
    let read = read(job, sources, Target::Fit(scores), &for_fit)
        .or_else(|_| read(job, sources, Target::Model(model), &options))?;
    if !read.sequences.iter().map(Sequence::len).eq(data.sequences.iter().map(Sequence::len)) {
        return Err("the data's file has changed: :reload it first".into());
    }
    for (sequence, new) in Arc::make_mut(&mut data.sequences).iter_mut().zip(read.sequences) {
        sequence.covariates =
            [new.covariates, sequence.covariates.take()].into_iter().flatten().reduce(merged);
    }
    data.description.levels = read.levels;
    Ok(())
}

/// The columns of `first`, and those of `second` that it lacks.
fn merged(first: Covariates, second: Covariates) -> Covariates {
    let extra = (0..second.names.len()).filter(|&at| first.position(&second.names[at]).is_none());
    let (extra, kept) = (Vec::from_iter(extra), first.names.len());
    let value = |step: usize, at: usize| match at.checked_sub(kept) {
        None => first.values[(step, at)],
        Some(at) => second.values[(step, extra[at])],
    };
    Covariates {
        names: Names::new(first.names.iter().chain(extra.iter().map(|&at| &second.names[at]))),
        values: Matrix::from_fn(first.values.height(), kept + extra.len(), value),
    }
}
