//! A figure or the report, as `plot` and `report` make them, written in the background.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::job;
use crate::engine::{Engine, Summary, Uncertainty, Watch, summary};
use crate::figures::{FigureKind, Figures, Options, Provenance, report};
use crate::files::{self, Origin};
use crate::model::Sequence;
use crate::tui::context::{Context, Scene};
use crate::tui::disk::{paths, save};
use crate::tui::session::Session;
use crate::tui::state::{Outcome, Pane, Refusal};

/// The most steps in a figure of the trellis. For a longer sequence the default figure is the
/// series.
const TRELLIS_STEPS: usize = 10;

/// The kind of figure that is closest to what is on screen.
pub(super) fn on_screen(scene: &Scene) -> FigureKind {
    let of_layer = scene.layers.iter().rev().find_map(|layer| layer.figure());
    of_layer.unwrap_or(match scene.sequence().len() {
        len if len == 0 || scene.ui.focus == Pane::Model => FigureKind::Diagram,
        ..=TRELLIS_STEPS => FigureKind::Trellis,
        _ => FigureKind::Series,
    })
}

/// Everything that a figure or the report is made from, as it was when the user asked.
struct Inputs {
    engine: Arc<Engine>,
    data: Arc<Vec<Sequence>>,
    titles: Vec<String>,
    uncertainty: Uncertainty,
    /// The standard errors, or why there are none, if that is known already.
    errors: Option<Result<Arc<Summary>, String>>,
    provenance: Provenance,
    options: Options,
}

impl Inputs {
    fn of(session: &Session, kind: Option<FigureKind>) -> Self {
        let (model, launch, len) = (session.model(), &session.launch, session.sequence().len());
        let first = session.cursor.step.min(len.saturating_sub(TRELLIS_STEPS));
        let is_of_one_sequence = matches!(kind, Some(FigureKind::Trellis | FigureKind::Forecast));
        Self {
            engine: Arc::clone(session.engine()),
            data: Arc::clone(session.data()),
            titles: save::column_titles(session),
            uncertainty: Uncertainty { frozen: session.frozen().clone(), ..Uncertainty::default() },
            errors: session.errors().cloned(),
            provenance: Provenance {
                model: match session.document.origin() {
                    Origin::BuiltIn(name) => (*name).into(),
                    Origin::File { path, .. } => path.display().to_string(),
                    Origin::Memory => "a model made in the explorer".into(),
                },
                sources: launch.sources.iter().map(|source| source.name()).collect(),
                reading: launch.options.reading.clone().or(&model.reading),
                notes: Vec::from_iter(
                    session
                        .document
                        .is_unsaved()
                        .then(|| "It has edits that were not saved.".into()),
                ),
                no_summary: None,
                command: ":export, in the explorer".into(),
            },
            options: Options {
                sequence: is_of_one_sequence.then_some(session.cursor.sequence),
                steps: (kind == Some(FigureKind::Trellis))
                    .then(|| first..len.min(first + TRELLIS_STEPS)),
                ..Options::default()
            },
        }
    }

    /// The figure of this `kind`, in the format of `path`. With no `kind`, it is the report.
    fn render(
        mut self,
        kind: Option<FigureKind>,
        path: &Path,
        watch: &Watch,
    ) -> Result<Vec<u8>, Refusal> {
        let engine = self.engine.watching(watch.clone());
        let model = engine.model();
        let mut figures = Figures::new(&engine, &self.data, &self.titles);
        figures.frozen = self.uncertainty.frozen.clone();
        if kind.is_none_or(|kind| kind == FigureKind::Effects) {
            let find = || {
                summary(model, &self.data, &self.uncertainty, watch)
                    .map(Arc::new)
                    .map_err(|it| it.to_string())
            };
            match self.errors.take().unwrap_or_else(find) {
                Ok(errors) => figures.summary = Some(Arc::unwrap_or_clone(errors)),
                Err(reason) => self.provenance.no_summary = Some(reason),
            }
        }
        let Some(kind) = kind else {
            return Ok(report(&figures, &self.provenance, &self.options)?.into_bytes());
        };
        let figure = figures.draw(kind, &self.options)?;
        let is_png = paths::has_extension(path, "png");
        Ok(if is_png { figure.png()? } else { figure.svg()?.into_bytes() })
    }
}

/// Writes the figure of this `kind`, or with `None` the report.
pub(super) fn save(cx: &mut Context, kind: Option<FigureKind>, path: PathBuf) -> Outcome {
    let inputs = Inputs::of(cx, kind);
    paths::confirm_replace(cx, &path.clone(), move |cx| {
        job::start(cx, path, move |job, path| {
            let bytes = inputs.render(kind, path, &job.watch)?;
            files::save(path, |out| out.write_all(&bytes))?;
            Ok(kind.map_or("the report".into(), |kind| format!("a figure of the {kind}")))
        });
    });
    Ok(())
}
