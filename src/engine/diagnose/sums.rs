//! The pass over the data that gathers the sums behind the checks.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::evidence::add_to;
use super::frequencies::SymbolSums;
use super::residuals::{Columns, ResidualSums};
use super::stays::StaySums;
use crate::engine::forecast::hazard_table;
use crate::engine::inference::{ByStays, PathDraw};
use crate::engine::paths::{PathSampler, Window, window_steps};
use crate::engine::sample::generator;
use crate::engine::spans::{CheckpointCache, Span, batches, bundles, in_order};
use crate::engine::{Engine, EngineError};
use crate::math::{Matrix, parallel};
use crate::model::Sequence;

/// The sums that can take the steps in any order.
pub struct Sums {
    pub residuals: ResidualSums,
    pub frequencies: SymbolSums,
    /// The expected steps in each state.
    pub usage: Vec<f64>,
}

impl Sums {
    fn new(columns: &Columns) -> Self {
        Self {
            residuals: ResidualSums::new(columns),
            frequencies: SymbolSums::new(columns.model),
            usage: vec![0.0; columns.model.states.len()],
        }
    }

    fn add(&mut self, columns: &Columns, span: &Span, forecasts: &Matrix, gamma: &Matrix) {
        self.residuals.add(columns, span, forecasts, gamma);
        self.frequencies.add(columns.model, span, forecasts);
        gamma.rows().for_each(|row| add_to(&mut self.usage, row));
    }

    fn merge(&mut self, other: &Self) {
        self.residuals.merge(&other.residuals);
        self.frequencies.merge(&other.frequencies);
        add_to(&mut self.usage, &other.usage);
    }
}

/// Where the forecasts, γ and the drawn path come from.
pub enum PosteriorSource<'a> {
    Checkpoints,
    Stays(ByStays<'a>),
}

impl<'a> PosteriorSource<'a> {
    /// ln P of the data, which must be possible, and the faster method that applies to all of it.
    pub fn choose(engine: &'a Engine, data: &[Sequence]) -> Result<(f64, Self), EngineError> {
        engine.check_inputs(data)?;
        if let Some(mut pass) = engine.stays_for_paths()? {
            let scores = parallel::try_map(data, |sequence| pass.score(sequence))?;
            if let Some(scores) = scores.into_iter().collect::<Option<Vec<_>>>() {
                pass.forecasts = true;
                return Ok((scores.iter().map(|it| it.log_likelihood).sum(), Self::Stays(pass)));
            }
        }
        let mut log_likelihood = 0.0;
        for (index, score) in engine.score(data)?.into_iter().enumerate() {
            log_likelihood += score.possible(index)?.log_likelihood;
        }
        Ok((log_likelihood, Self::Checkpoints))
    }

    pub fn sum(
        &self,
        engine: &'a Engine,
        columns: &Columns,
    ) -> Result<(Sums, StaySums<'a>), EngineError> {
        let (mut all, mut stays) = (Sums::new(columns), StaySums::new(engine, columns.data));
        match self {
            Self::Checkpoints => from_checkpoints(engine, columns, &mut all, &mut stays)?,
            Self::Stays(pass) => from_stays(pass, columns, &mut all, &mut stays)?,
        }
        Ok((all, stays))
    }
}

fn from_checkpoints(
    engine: &Engine,
    columns: &Columns,
    all: &mut Sums,
    stays: &mut StaySums,
) -> Result<(), EngineError> {
    let cache = CheckpointCache::new(engine, columns.data)?;
    let scan = |spans| {
        let (mut sums, mut windows) = (Sums::new(columns), Vec::new());
        for span in spans {
            let window =
                Window::new(engine, &*cache.of(&span)?, span.sequence, span.steps.clone())?;
            sums.add(columns, &span, &window.scan.forecasts, &window.scan.posteriors);
            windows.push((span, window));
        }
        Ok((sums, windows))
    };
    let hazards = hazard_table(columns.model);
    let mut sampler = PathSampler::new(engine, hazards.as_ref(), Pcg64Mcg::seed_from_u64(0));
    let most = window_steps(engine);
    in_order(batches(columns.data, |it| 0..it.len(), most), scan, |(sums, windows)| {
        all.merge(&sums);
        windows.iter().for_each(|(span, window)| stays.add(&mut sampler, span, window));
        Ok(())
    })
}

fn from_stays(
    pass: &ByStays,
    columns: &Columns,
    all: &mut Sums,
    stays: &mut StaySums,
) -> Result<(), EngineError> {
    let smooth = |batch: Vec<(usize, &Sequence)>| {
        let (mut sums, mut paths) = (Sums::new(columns), Vec::new());
        for (index, sequence) in batch {
            let (mut path, mut random) =
                (PathDraw::new(pass, sequence.len())?, generator(0, index));
            pass.smooth(sequence, None, |segment, gamma| {
                let (steps, wanted) = (segment.steps.clone(), 0..sequence.len());
                let span = Span { index, sequence, steps, wanted };
                rayon::join(
                    || sums.add(columns, &span, &segment.forecasts, &gamma),
                    || path.extend(pass, segment, &mut random),
                );
            })?;
            paths.push(path.states);
        }
        Ok((sums, paths))
    };
    let batches = bundles(columns.data.iter().enumerate(), |it| it.1.len(), pass.stretch_steps);
    in_order(batches, smooth, |(sums, paths)| {
        all.merge(&sums);
        paths.iter().for_each(|path| stays.add_path(path));
        Ok(())
    })
}
