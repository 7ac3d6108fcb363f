//! Adding a term to the model, or dropping one, and fitting it again.

use std::borrow::Cow;
use std::sync::Arc;

use super::data::FitData;
use super::fits::{Fits, Fitted, adopt_fit};
use super::{options_of_model, progress, start_job};
use crate::engine::{self, Fitting, Formula};
use crate::files::data::{Options, Source, Target};
use crate::math::Matrix;
use crate::model::{Covariates, Model, Names, Sequence, quoted};
use crate::tui::context::Context;
use crate::tui::disk::read::read;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::{Outcome, Refusal, View, ViewAction};

/// Adds the terms of a formula, `TARGET ~ TERM`.
pub(in crate::tui::analysis) fn add(cx: &mut Context<Fits>, typed: &str) -> Outcome {
    let (formula, data) = (Formula::parse(typed)?, FitData::on_screen(cx));
    let mut request = options_of_model(cx, &data);
    request.formulas.push(formula);
    refit(cx, data, request, format!("With {typed}"));
    Ok(())
}

/// Drops a term from every parameter, or as `TARGET ~ TERM` from one.
pub(in crate::tui::analysis) fn drop(cx: &mut Context<Fits>, typed: &str) -> Outcome {
    let is_targeted = typed.contains('~');
    let dropped =
        Formula::parse(&if is_targeted { typed.into() } else { format!("any ~ {typed}") })?;
    let data = FitData::on_screen(cx);
    let mut request = options_of_model(cx, &data);
    // The name of a text column matches its indicators, `name=level`, and the name of an observed
    // column matches its parameters, `name.parameter`.
    let is_part_of = |name: &str, given: &str, separator: char| {
        name.strip_prefix(given).is_some_and(|rest| rest.is_empty() || rest.starts_with(separator))
    };
    let is_target = |target: &str| {
        !is_targeted
            || is_part_of(target, &dropped.target, '.')
            || (target == "means" && data.description.columns.contains(&dropped.target))
    };
    let count = |request: &Fitting| {
        request.formulas.iter().map(|formula| formula.terms.len()).sum::<usize>()
    };
    let before = count(&request);
    for formula in request.formulas.iter_mut().filter(|formula| is_target(&formula.target)) {
        formula.terms.retain(|term| {
            !dropped.terms.iter().any(|given| is_part_of(&term.name, &given.name, '='))
        });
    }
    if count(&request) == before {
        return Err(
            format!("the model has no effect {}; Tab lists its terms", quoted(typed)).into()
        );
    }
    request.formulas.retain(|formula| !formula.terms.is_empty());
    refit(cx, data, request, format!("Without {typed}"));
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

/// Fits `request`, and compares it with the earlier fits on the observations that all of them use.
/// `change` begins the message that reports the result.
fn refit(cx: &mut Context<Fits>, mut data: FitData, request: Fitting, change: String) {
    let (model, mut fits) = (Arc::clone(cx.model()), cx.own.list.clone());
    let known = fits.iter().position(|fitted| fitted.model == model);
    let (sources, options, is_edited) =
        (cx.launch.sources.clone(), cx.launch.options.clone(), cx.document.is_data_edited());
    let work = move |job: &JobHandle| -> Result<_, Refusal> {
        match data.input().with_terms(&request).map(|_| ()) {
            Ok(()) => {}
            Err(error) if sources.is_empty() || sources.contains(&Source::Stdin) => {
                return Err(error.into());
            }
            Err(error) if is_edited => {
                return Err(format!(
                    "{error}. The data is edited, so no column can be added from its file"
                )
                .into());
            }
            Err(_) => read_terms(job, &mut data, &model, &sources, options, &request)?,
        }
        if let Cow::Owned(sequences) = data.input().with_terms(&request)? {
            data.sequences = Arc::new(sequences);
        }
        let fit = engine::fit(&data.input(), &request, &job.watch, &progress::reporter(job))?;
        let before = known.unwrap_or(fits.len());
        let new = Fitted::of(&fit.candidates[fit.best]);
        fits.extend(known.is_none().then(|| Fitted { model, search: None, ..new.clone() }));
        fits.push(new);
        let models: Vec<&Model> = fits.iter().map(|fitted| &*fitted.model).collect();
        let criteria = engine::compare(&models, &data.sequences, &job.watch)?;
        fits.iter_mut().zip(criteria).for_each(|(fitted, criteria)| fitted.criteria = criteria);
        Ok((data.sequences, fits, before))
    };
    start_job(cx, String::new(), work, move |cx, outcome| {
        let (sequences, list, before) = match outcome {
            Ok(outcome) => outcome,
            Err(refusal) => return cx.warn(refusal.0),
        };
        let last = list.len() - 1;
        let [old, new] = [before, list.len() - 1].map(|at| list[at].criteria);
        let by_bic =
            |&a: &usize, &b: &usize| list[a].criteria.bic().total_cmp(&list[b].criteria.bic());
        let best =
            (0..list.len()).filter(|&at| !list[at].is_spurious()).min_by(by_bic).unwrap_or(last);
        *cx.own = Fits::of(list, best, last);
        cx.add_covariates(sequences);
        adopt_fit(cx, last);
        cx.request_view(ViewAction::Open(View::Fits));
        let ln_p = new.log_likelihood - old.log_likelihood;
        let (aic, bic) = (new.aic() - old.aic(), new.bic() - old.bic());
        cx.inform(format!("{change}: ln P {ln_p:+.2}, AIC {aic:+.1}, BIC {bic:+.1}. u goes back"));
    });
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
    (options.terms, options.move_terms) = (request.terms(), request.move_terms());
    // Only a reading for a fit expands a column of text into indicators.
    let read = read(job, sources, Target::Model(model), &options).or_else(|first| {
        options.reading = options.reading.clone().or(&model.reading);
        read(job, sources, Target::Fit(None), &options).map_err(|_| first)
    })?;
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
