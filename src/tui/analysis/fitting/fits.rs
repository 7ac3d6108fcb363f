//! The models that have been fitted, and the data that waits for one.

use std::sync::Arc;

use super::distributions::Proposal;
use super::subject::Subject;
use crate::engine::Candidate;
use crate::model::{Criteria, Frozen, Model, counted};
use crate::tui::analysis::table::{List, Table};
use crate::tui::context::Context;
use crate::tui::state::Change;

#[derive(Default)]
pub(in crate::tui) struct Fits {
    pub(in crate::tui::analysis) list: Vec<Fitted>,
    pub best: usize,
    pub(in crate::tui::analysis) table: Table,
    /// Data that has no model yet, and a distribution for each of its columns.
    pub(super) waiting: Option<Subject>,
    pub(super) proposals: Vec<Proposal>,
}

/// One row of the comparison.
#[derive(Clone)]
pub(in crate::tui::analysis) struct Fitted {
    pub model: Arc<Model>,
    pub criteria: Criteria,
    /// The search that found it. A model of the user's own had none.
    pub search: Option<Arc<Candidate>>,
}

impl Fitted {
    pub fn of(candidate: &Candidate) -> Self {
        Self {
            model: Arc::new(candidate.trained.model.clone()),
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
            table: Table { len: list.len(), selected, ..Table::default() },
            list,
            best,
            ..Self::default()
        }
    }
}

/// Puts one of the fits in place of the model, as one step of the history.
pub(in crate::tui::analysis) fn switch(cx: &mut Context<Fits>, row: usize) {
    let Some(Fitted { model, search, .. }) =
        cx.own.list.get(row).filter(|fitted| fitted.model != *cx.model()).cloned()
    else {
        return;
    };
    let label = match model.states.len() {
        states if states == cx.model().states.len() => "the change to another fit".into(),
        states => format!("the change to {}", counted(states, "state")),
    };
    cx.change(&label, [Change::Frozen(Frozen::default()), Change::Model(model)]);
    // Saving asks before trained values replace the user's own.
    cx.document.status.is_trained = search.is_some();
}

impl List for Fits {
    const SORTS: usize = 0;

    fn table(&mut self) -> &mut Table {
        &mut self.table
    }
}
