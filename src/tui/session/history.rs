//! Changing the document, undo and redo. A change stops training and drops stale inference.

use std::mem::{replace, swap, take};
use std::sync::Arc;

use super::Session;
use crate::files::{ModelFile, Origin};
use crate::model::{Frozen, Model, Sequence};
use crate::tui::state::cursor::Cursor;
use crate::tui::state::document::{Change, Document, Status, Step};

impl Session {
    pub fn has_model(&self) -> bool {
        self.document.file.is_some()
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.document.model
    }

    pub fn data(&self) -> &Arc<Vec<Sequence>> {
        &self.document.data
    }

    /// The sequence that the cursor is in. It may be empty.
    pub fn sequence(&self) -> &Sequence {
        &self.data()[self.cursor.sequence]
    }

    pub fn frozen(&self) -> &Frozen {
        &self.document.frozen
    }

    /// A number that changes whenever the model or the data does.
    pub fn revision(&self) -> u64 {
        self.document.revision
    }

    /// Starts afresh on `file` and `data`, with no history.
    pub fn begin(&mut self, file: ModelFile, data: Vec<Sequence>) {
        self.stop_training();
        let revision = self.revision() + 1;
        let mut document = Document { revision, ..Document::of(file.model.clone(), data) };
        // Versions never repeat, even between documents, since they name the recovery copies.
        document.status.versions.data = revision;
        document.mark_data_as_read();
        document.retype_data();
        // A new model counts as unsaved. A generated problem, which has observations of its own,
        // does not, since its seed reproduces it.
        if matches!(file.origin, Origin::Memory) && file.observations.is_empty() {
            document.status.versions.model = revision;
        }
        document.frozen.clone_from(&file.frozen);
        document.examples.clone_from(&file.observations);
        document.file = Some(Arc::new(file));
        self.document = document;
        self.forget_errors();
        self.cursor = Cursor::default();
        self.choose_first_view();
        self.forget_inference();
    }

    /// Makes `changes` as one step of the history, which `label` names.
    pub fn change(&mut self, label: &str, changes: impl IntoIterator<Item = Change>) {
        self.stop_training();
        let mut status = Status { run: None, ..self.document.status.clone() };
        let changes: Vec<_> = changes.into_iter().collect();
        let version = self.revision() + 1;
        for change in &changes {
            match change {
                Change::Model(_) | Change::Numbers(_) | Change::Frozen(_) => {
                    status.versions.model = version
                }
                Change::Data(data) if Arc::ptr_eq(data, self.data()) => {
                    status.versions.data = version
                }
                Change::Data(_) | Change::Splice { .. } => {
                    (status.versions.data, status.rows_version) = (version, version)
                }
                Change::Covariates(_) | Change::Examples(_) => {}
            }
        }
        self.record(label, changes, status);
    }

    pub fn record(&mut self, label: &str, changes: Vec<Change>, status: Status) {
        let inverse = self.apply_step(Step { label: label.to_owned(), changes, status });
        self.document.undo.push(inverse);
        self.document.forget_redo();
    }

    pub fn undo(&mut self) {
        self.stop_training();
        let Some(step) = self.document.undo.pop() else { return self.inform("Nothing to undo") };
        self.inform(format!("Undid {}", step.label));
        let inverse = self.replay_step(step);
        self.document.redo.push(inverse);
    }

    pub fn redo(&mut self) {
        let Some(step) = self.document.redo.pop() else { return self.inform("Nothing to redo") };
        self.stop_training();
        self.inform(format!("Redid {}", step.label));
        let inverse = self.replay_step(step);
        self.document.undo.push(inverse);
    }

    /// Applies a step of the history, and moves the cursor to where it changed the data.
    fn replay_step(&mut self, step: Step) -> Step {
        let inverse = self.apply_step(step);
        if let [Change::Splice { sequence, steps, .. }] = &inverse.changes[..] {
            self.go_to_sequence(*sequence);
            self.go_to(steps.start);
        }
        inverse
    }

    fn apply_step(&mut self, mut step: Step) -> Step {
        swap(&mut step.status, &mut self.document.status);
        step.changes = take(&mut step.changes).into_iter().map(|one| self.apply(one)).collect();
        step.changes.reverse();
        self.document.retype_data();
        self.keep_cursor_inside();
        step
    }

    /// Makes a change without recording it, and returns the change that undoes it.
    pub fn apply(&mut self, change: Change) -> Change {
        self.forget_errors();
        let document = &mut self.document;
        document.revision += 1;
        let inverse = match change {
            Change::Model(model) => Change::Model(replace(&mut document.model, model)),
            Change::Numbers(mut numbers) => {
                Arc::make_mut(&mut document.model).exchange(&mut numbers);
                Change::Numbers(numbers)
            }
            Change::Data(data) => Change::Data(replace(&mut document.data, data)),
            Change::Covariates(data) => Change::Covariates(replace(&mut document.data, data)),
            Change::Splice { sequence, steps, with } => {
                let target = &mut Arc::make_mut(&mut document.data)[sequence];
                let removed = target.slice(steps.clone());
                target.splice(steps.clone(), &with);
                self.note_splice(sequence, steps.clone(), with.len());
                let steps = steps.start..steps.start + with.len();
                return Change::Splice { sequence, steps, with: Box::new(removed) };
            }
            Change::Examples(new) => return Change::Examples(replace(&mut document.examples, new)),
            Change::Frozen(new) => return Change::Frozen(replace(&mut document.frozen, new)),
        };
        self.forget_inference();
        inverse
    }
}
