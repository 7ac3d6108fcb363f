//! The models that have been fitted, and any data that has no model yet.

use std::sync::Arc;

use super::data::FitData;
use super::distributions::Proposal;
use crate::engine::Candidate;
use crate::model::{Criteria, Frozen, Model, Sequence, counted};
use crate::tui::analysis::table::{List, ListState};
use crate::tui::context::Context;
use crate::tui::state::Change;

#[derive(Default)]
pub(in crate::tui) struct Fits {
    pub(in crate::tui::analysis) list: Vec<Fitted>,
    /// The index of the fit that the criterion prefers.
    pub best: usize,
    pub(in crate::tui::analysis) table: ListState,
    /// Data that has no model yet, and a distribution for each of its columns.
    pub(super) waiting: Option<FitData>,
    pub(super) proposals: Vec<Proposal>,
}

/// One row of the comparison.
#[derive(Clone)]
pub(in crate::tui::analysis) struct Fitted {
    pub model: Arc<Model>,
    pub frozen: Frozen,
    pub criteria: Criteria,
    /// The result of the search that found the model. It is `None` for the user's own model.
    pub search: Option<Arc<Candidate>>,
}

impl Fitted {
    pub fn of(candidate: &Candidate) -> Self {
        Self {
            model: Arc::new(candidate.trained.model.clone()),
            frozen: Frozen::default(),
            criteria: candidate.criteria,
            search: Some(Arc::new(candidate.clone())),
        }
    }

    pub fn is_spurious(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.spurious)
    }
}

impl Fits {
    pub(super) fn of(list: Vec<Fitted>, best: usize, selected: usize) -> Self {
        Self {
            table: ListState { len: list.len(), selected, ..ListState::default() },
            list,
            best,
            ..Self::default()
        }
    }

    /// The fits, of which the best is the one with the lowest BIC that is not spurious.
    pub(super) fn by_bic(list: Vec<Fitted>, selected: usize) -> Self {
        let bic = |at: usize| list[at].criteria.bic();
        let sound = (0..list.len()).filter(|&at| !list[at].is_spurious());
        let best = sound.min_by(|&a, &b| bic(a).total_cmp(&bic(b))).unwrap_or(selected);
        Self::of(list, best, selected)
    }
}

/// Replaces the model by the fit in `row`, as one step of the history.
pub(in crate::tui::analysis) fn adopt_fit(cx: &mut Context<Fits>, row: usize) {
    adopt_with(cx, row, None);
}

/// Like [`adopt_fit`]. The same step replaces the data by `extended`, which has the fit's terms.
pub(super) fn adopt_with(cx: &mut Context<Fits>, row: usize, extended: Option<Arc<Vec<Sequence>>>) {
    let Some(Fitted { model, frozen, search, .. }) =
        cx.own.list.get(row).filter(|fitted| fitted.model != *cx.model()).cloned()
    else {
        return;
    };
    let label = match model.states.len() {
        states if states == cx.model().states.len() => "the change to another fit".into(),
        states => format!("the change to {}", counted(states, "state")),
    };
    let changes = [Change::Frozen(frozen), Change::Model(model)];
    cx.change(&label, changes.into_iter().chain(extended.map(Change::Covariates)));
    // Saving asks before trained values replace the user's own.
    cx.document.status.is_trained = search.is_some();
}

impl List for Fits {
    const SORTABLE_COLUMNS: usize = 0;

    fn table(&mut self) -> &mut ListState {
        &mut self.table
    }
}
