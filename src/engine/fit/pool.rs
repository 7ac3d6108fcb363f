//! The runs of a search: which continue, which are duplicates, and which have finished.

use super::run::Run;

/// The strides over which a run's last gain is projected, to decide whether to drop it.
const HORIZON: f64 = 15.0;
/// A run is dropped if that projection is this many nats behind a run that has finished.
const MARGIN: f64 = 0.5;

/// The runs that have finished on some data.
#[derive(Default)]
pub(super) struct RestartPool {
    /// The runs, from the best.
    pub runs: Vec<Run>,
    /// How many runs became spurious, whether they finished or were dropped.
    pub collapsed: usize,
}

impl RestartPool {
    pub fn of(run: Run) -> Self {
        Self { runs: vec![run], collapsed: 0 }
    }

    /// Takes in those of `running` that have converged, and returns the `most` promising of the
    /// rest. A run that approaches the same optimum as a better one is merged into it.
    pub fn select(&mut self, mut running: Vec<Run>, most: usize) -> Vec<Run> {
        let spurious = |runs: &[Run]| -> usize {
            runs.iter().filter(|run| !run.merit().sound).map(|run| run.merged).sum()
        };
        self.collapsed += spurious(&running);
        let mut left: Vec<Run> = Vec::new();
        rank(&mut running, 0.0);
        for run in running {
            match self.runs.iter_mut().chain(&mut left).find(|ahead| run.approaches(ahead)) {
                Some(ahead) => ahead.merged += run.merged,
                None if run.is_finished() => self.runs.push(run),
                None => left.push(run),
            }
        }
        rank(&mut self.runs, 0.0);
        rank(&mut left, 1.0);
        // Spurious runs are dropped only once a sound one has finished.
        if let Some(best) = self.runs.first().map(Run::merit).filter(|best| best.sound) {
            let reach = |run: &Run| run.merit().objective + HORIZON * run.gain + MARGIN;
            left.retain(|run| run.merit().sound && reach(run) > best.objective);
        }
        left.truncate(most);
        self.collapsed -= spurious(&left);
        left
    }

    /// The best run on each of the first `count` different optima.
    pub fn distinct(&self, count: usize) -> Vec<Run> {
        self.runs.chunk_by(Run::agrees).take(count).map(|runs| runs[0].clone()).collect()
    }

    /// How many runs were not dropped.
    pub fn finished(&self) -> usize {
        self.runs.iter().map(|run| run.merged).sum()
    }

    /// How many runs reached the best optimum.
    pub fn agreed(&self) -> usize {
        self.runs.iter().filter(|run| run.agrees(&self.runs[0])).map(|run| run.merged).sum()
    }
}

/// Sorts the runs by where `strides` more like their last would take them, sound ones first. Runs
/// that differ only by rounding keep their order, whatever the units.
fn rank(runs: &mut [Run], strides: f64) {
    let reach = |run: &Run| run.merit().objective + strides * run.gain.clamp(0.0, f64::MAX);
    let top = runs.iter().map(reach).fold(f64::MIN, f64::max);
    runs.sort_by_key(|run| (!run.merit().sound, ((top - reach(run)) * 1e5) as u64));
}
