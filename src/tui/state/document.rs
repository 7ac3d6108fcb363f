//! The model and the data being edited, with their history. Applying a change returns its inverse,
//! so undo and redo are one operation. Edits of the data are stored as splices, not as copies.

use std::ops::Range;
use std::sync::Arc;

use super::training::Run;
use crate::files::{ModelFile, Origin};
use crate::math::Matrix;
use crate::model::{Covariates, Excerpt, Frozen, Model, Names, Sequence};

/// In a matrix row longer than this, repeated edits of one entry are merged in the history.
const LONG_ROW: usize = 4096;

/// One change to the document.
pub(crate) enum Change {
    Model(Arc<Model>),
    /// Some of the model's numbers. The history keeps this in place of a copy of a large model.
    Numbers(Excerpt),
    /// All the data, which must suit the model once every change of the step is made.
    Data(Arc<Vec<Sequence>>),
    /// The same data with other covariates, which does not count as an edit.
    Covariates(Arc<Vec<Sequence>>),
    /// `with` in place of `steps` of one sequence.
    Splice {
        sequence: usize,
        steps: Range<usize>,
        with: Box<Sequence>,
    },
    /// The model file's own observations, while other data is on screen.
    Examples(Vec<Sequence>),
    Frozen(Frozen),
}

/// What the history restores along with the changes.
#[derive(Clone, Default)]
pub(crate) struct Status {
    pub versions: Versions,
    /// The version of the data's steps, which a renaming leaves as they are.
    pub rows_version: u64,
    /// Whether the numbers came from training, and not from the user.
    pub is_trained: bool,
    /// The training that made the model. Any other change ends it.
    pub run: Option<Run>,
}

/// The versions of the model and the data. Equal versions mean equal contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Versions {
    pub model: u64,
    pub data: u64,
}

pub(crate) struct Step {
    pub label: String,
    pub changes: Vec<Change>,
    pub status: Status,
}

pub(crate) struct Document {
    /// Where the model came from, with its comments. `None` until there is a model.
    pub file: Option<Arc<ModelFile>>,
    pub model: Arc<Model>,
    /// At least one sequence, which may be empty.
    pub data: Arc<Vec<Sequence>>,
    pub examples: Vec<Sequence>,
    pub frozen: Frozen,
    pub status: Status,
    /// The versions that were last read or saved.
    pub saved: Versions,
    /// The version of the data as read from its files. Saving under a new name does not change it.
    pub as_read: u64,
    /// The version of its steps at that time.
    pub rows_as_read: u64,
    /// Whether a file has changed, and was not read again because of unsaved work.
    pub is_behind: bool,
    /// Increases with every change, including undo.
    pub revision: u64,
    pub undo: Vec<Step>,
    pub redo: Vec<Step>,
}

/// `data`, or one empty sequence that suits `model` in place of none.
pub(crate) fn or_empty(data: Vec<Sequence>, model: &Model) -> Arc<Vec<Sequence>> {
    Arc::new(if data.is_empty() { vec![empty_sequence(model)] } else { data })
}

pub(crate) fn empty_sequence(model: &Model) -> Sequence {
    let mut empty = model.sequence_of(Vec::new());
    let names = Names::new(model.terms().iter().map(|term| &term.name));
    empty.covariates = (!names.is_empty())
        .then(|| Covariates { values: Matrix::filled(0, names.len(), 0.0), names });
    empty
}

impl Document {
    /// A placeholder until a model is chosen, so that the model need not be an `Option`.
    pub fn blank() -> Self {
        Self::of(Model::placeholder("-"), Vec::new())
    }

    pub fn of(model: Model, data: Vec<Sequence>) -> Self {
        Self {
            file: None,
            data: or_empty(data, &model),
            model: Arc::new(model),
            examples: Vec::new(),
            frozen: Frozen::default(),
            status: Status::default(),
            saved: Versions::default(),
            as_read: 0,
            rows_as_read: 0,
            is_behind: false,
            revision: 0,
            undo: Vec::new(),
            redo: Vec::new(),
        }
    }

    /// Gives the data the model's types, after its symbols have been added to, renamed or removed.
    pub fn retype_data(&mut self) {
        let kinds = self.model.column_kinds();
        let is_current =
            |it: &Sequence| kinds.iter().enumerate().all(|(at, kind)| it.kind(at) == kind);
        if !self.data.first().is_none_or(is_current) {
            Arc::make_mut(&mut self.data).iter_mut().for_each(|it| it.set_kinds(&kinds));
        }
    }

    pub fn origin(&self) -> &Origin {
        self.file.as_ref().map_or(&Origin::Memory, |file| &file.origin)
    }

    pub fn is_model_unsaved(&self) -> bool {
        self.status.versions.model != self.saved.model
    }

    pub fn is_data_unsaved(&self) -> bool {
        self.status.versions.data != self.saved.data
    }

    /// Whether the data differs from its sources, even if it has been saved elsewhere.
    pub fn is_data_edited(&self) -> bool {
        self.status.versions.data != self.as_read
    }

    /// Whether the steps differ from the rows of the sources, in more than their names.
    pub fn are_rows_edited(&self) -> bool {
        self.status.rows_version != self.rows_as_read
    }

    /// Records that the data on screen is what its sources hold.
    pub fn mark_data_as_read(&mut self) {
        (self.saved.data, self.as_read) = (self.status.versions.data, self.status.versions.data);
        self.rows_as_read = self.status.rows_version;
    }

    pub fn is_unsaved(&self) -> bool {
        self.status.versions != self.saved
    }

    pub fn has_history(&self) -> bool {
        !(self.undo.is_empty() && self.redo.is_empty())
    }

    /// Stores `numbers` as the undo of the last step, in place of a whole model. A held key would
    /// fill memory with long rows, so of such repeated edits only the first and the last are kept.
    pub fn undo_by(&mut self, numbers: Excerpt) {
        let Some((last, earlier)) = self.undo.split_last_mut() else { return };
        let is_alike = |step: &Step| {
            step.label == last.label
                && matches!(&step.changes[..], [Change::Numbers(old)] if old.matches(&numbers))
        };
        let is_run = numbers.size() > LONG_ROW
            && earlier.last_chunk::<2>().is_some_and(|steps| steps.iter().all(is_alike));
        last.changes = vec![Change::Numbers(numbers)];
        if is_run {
            self.undo.remove(self.undo.len() - 2);
        }
    }

    pub fn forget_undo(&mut self) {
        self.undo.clear();
    }

    pub fn forget_redo(&mut self) {
        self.redo.clear();
    }
}
