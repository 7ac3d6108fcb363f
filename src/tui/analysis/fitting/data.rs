//! The data that a fit is made from.

use std::sync::Arc;

use crate::engine::TrainingData;
use crate::files::Origin;
use crate::files::data::Data;
use crate::model::{Column, Kind, Sequence};
use crate::tui::session::Session;

#[derive(Clone)]
pub(super) struct FitData {
    pub sequences: Arc<Vec<Sequence>>,
    /// The columns, states and options of the data. Its `sequences` are empty: see [`Self::input`].
    pub description: TrainingData<'static>,
    /// A sentence that describes what was read.
    pub summary: String,
    /// A column that seems to divide the rows into sequences, though none was named.
    pub grouping: Option<String>,
}

impl FitData {
    pub fn read(data: Data) -> Self {
        let description = TrainingData { sequences: &[], ..data.for_training() };
        let Data { sequences, summary, grouping, .. } = data;
        Self { sequences: Arc::new(sequences), description, summary, grouping }
    }

    /// The data on screen, as its model reads it.
    pub fn on_screen(session: &Session) -> Self {
        let (model, options) = (session.model(), &session.launch.options);
        // A model fitted here already holds the flags that it was read with. For a model from a
        // file, the flags take precedence.
        let mut reading = match session.document.origin() {
            Origin::Memory => model.reading.clone(),
            _ => options.reading.clone().or(&model.reading),
        };
        // A fit may have a kind of emissions that does not name its columns.
        if reading.columns.is_empty() {
            reading
                .columns
                .extend(model.emissions.column_models().iter().map(|it| it.name.clone()));
        }
        let count = model.emissions.columns().unwrap_or(1);
        let name = |at: usize| {
            // A fit names its states after the columns of scores, and a reader matches them by name.
            if model.emissions.kind() == Kind::Scores {
                return model.states[at].clone();
            }
            let known = model.emissions.column_name(at).or(reading.columns.get(at).map(|it| &**it));
            known.map_or_else(|| Column::unnamed(at, count), String::from)
        };
        let is_labelled = session.data().iter().any(|sequence| sequence.labels.is_some());
        let description = TrainingData {
            states: is_labelled.then(|| model.states.clone()),
            columns: (0..count).map(name).collect(),
            reading: reading.clone(),
            tagged: options.tagged,
            ..TrainingData::default()
        };
        Self {
            sequences: Arc::clone(session.data()),
            description,
            summary: String::new(),
            grouping: None,
        }
    }

    /// The description together with the sequences, as the engine takes them.
    pub fn input(&self) -> TrainingData<'_> {
        TrainingData { sequences: &self.sequences, ..self.description.clone() }
    }
}
