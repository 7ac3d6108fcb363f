//! Figures for papers, and a report that holds them.
//!
//! Each kind of figure has a file that describes it as panels of marks (`chart`). One file
//! (`render`) draws any such description with plotters.

mod axis;
mod chart;
mod decoding;
mod densities;
mod diagram;
mod effects;
mod forecast;
mod render;
mod report;
mod residuals;
mod series;
#[cfg(test)]
mod tests;
mod trellis;

use std::cell::OnceCell;
use std::ops::Range;

pub use chart::Figure;
pub use report::{Provenance, report};

use self::decoding::Decoding;
use crate::engine::diagnose::Diagnosis;
use crate::engine::{Engine, EngineError, Future, Summary, Undefined};
use crate::files::output::{Format, ValueColumns};
use crate::model::{Frozen, Model, Sequence, choices};

choices! {
    /// What a figure shows.
    FigureKind {
        /// The data over time, with its decoded states.
        Series = "series",
        /// Each state's distribution, over the data's histogram.
        Densities = "densities",
        /// The states and the transitions between them.
        Diagram = "diagram",
        /// Some steps of the trellis, with γ, ξ and the Viterbi path.
        Trellis = "trellis",
        /// Checks of the fit.
        Residuals = "residuals",
        /// How parameters change with covariates.
        Effects = "effects",
        /// The steps after the data.
        Forecast = "forecast",
    }
}

/// Why there is no figure.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FigureError {
    /// A pass over the data failed.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The model makes no forecasts.
    #[error(transparent)]
    Undefined(#[from] Undefined),
    /// This model, data or choice of steps has no such figure.
    #[error("{0}")]
    Unavailable(String),
    /// The drawing library failed.
    #[error("cannot draw the figure: {0}")]
    Drawing(String),
}

type Result<T, E = FigureError> = std::result::Result<T, E>;

fn unavailable<T>(reason: impl Into<String>) -> Result<T> {
    Err(FigureError::Unavailable(reason.into()))
}

/// Which part of the data a figure shows.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// One sequence. By default the series has them all, and the trellis and the forecast the
    /// first.
    pub sequence: Option<usize>,
    /// The steps of the series or the trellis, within each sequence.
    pub steps: Option<Range<usize>>,
    /// How many steps to forecast. By default it is a quarter of the data, and at most 30.
    pub ahead: Option<usize>,
    /// The covariates and the times of those steps.
    pub future: Future,
}

impl Options {
    /// How many steps the trellis shows by default.
    pub(crate) const TRELLIS_STEPS: usize = 10;

    /// How many steps after `sequence` are forecast by default.
    pub fn usual_ahead(sequence: &Sequence) -> usize {
        (sequence.len() / 4).clamp(3, 30)
    }
}

/// A model and its data, with a cache of the results that figures share.
pub struct Figures<'a> {
    engine: &'a Engine,
    data: &'a [Sequence],
    titles: Vec<String>,
    /// Covariates that the series shows above the observations, such as the prices that returns
    /// were computed from. Each is a title, and then the covariate's name.
    pub extra_series: Vec<(String, String)>,
    /// The two covariates that hold a track's positions, which the series shows as a map.
    pub track: Option<[String; 2]>,
    /// The title of the time axis.
    pub time_title: Option<String>,
    /// The summary that gives the confidence bands of effects.
    pub summary: Option<Summary>,
    /// The parameters that were not estimated.
    pub frozen: Frozen,
    decoding: OnceCell<Decoding>,
    diagnosis: OnceCell<Diagnosis>,
}

impl<'a> Figures<'a> {
    /// `titles` names the columns of values, if they have names. The diagram and the densities need
    /// no data.
    pub fn new(engine: &'a Engine, data: &'a [Sequence], titles: &[String]) -> Self {
        Self {
            engine,
            data,
            titles: ValueColumns::new(Format::Table, engine.model(), titles).titles,
            extra_series: Vec::new(),
            track: None,
            time_title: engine.model().reading.time.clone(),
            summary: None,
            frozen: Frozen::default(),
            decoding: OnceCell::new(),
            diagnosis: OnceCell::new(),
        }
    }

    /// Makes one figure.
    pub fn draw(&self, kind: FigureKind, options: &Options) -> Result<Figure> {
        let needs_no_data = matches!(kind, FigureKind::Diagram | FigureKind::Densities);
        if self.steps() == 0 && !needs_no_data {
            return unavailable(format!("a figure of the {kind} needs data"));
        } else if options.sequence.is_some_and(|index| index >= self.data.len()) {
            return unavailable("the data has no such sequence");
        }
        match kind {
            FigureKind::Series => series::draw(self, options),
            FigureKind::Densities => densities::draw(self),
            FigureKind::Diagram => diagram::draw(self),
            FigureKind::Trellis => trellis::draw(self, options),
            FigureKind::Residuals => residuals::draw(self),
            FigureKind::Effects => effects::draw(self),
            FigureKind::Forecast => forecast::draw(self, options),
        }
    }

    /// The number of steps in all the sequences.
    fn steps(&self) -> usize {
        self.data.iter().map(Sequence::len).sum()
    }

    fn model(&self) -> &'a Model {
        self.engine.model()
    }

    /// The model whose numbers are printed: the summary's optimum, so that they agree with its
    /// table.
    fn estimated_model(&self) -> &Model {
        self.summary.as_ref().map_or(self.model(), |summary| &summary.model)
    }

    fn decoding(&self) -> Result<&Decoding> {
        cached(&self.decoding, || Decoding::new(self.engine, self.data))
    }

    fn diagnosis(&self) -> Result<&Diagnosis> {
        cached(&self.diagnosis, || self.engine.diagnose_frozen(self.data, &self.frozen))
    }
}

fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, EngineError>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
