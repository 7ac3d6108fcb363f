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
    /// The number of runs that became spurious, whether they finished or were dropped.
    pub collapsed: usize,
}

impl RestartPool {
    pub fn of(run: Run) -> Self {
        Self { runs: vec![run], collapsed: 0 }
    }

    /// Adds those of `running` that have finished to the pool, and returns the best of the rest, up
    /// to `most`. A run that approaches the same optimum as a better one is merged into it.
    pub fn select(&mut self, mut running: Vec<Run>, most: usize) -> Vec<Run> {
        let spurious = |runs: &[Run]| -> usize {
            runs.iter().filter(|run| !run.rank_key().sound).map(|run| run.merged).sum()
        };
        self.collapsed += spurious(&running);
        let mut left: Vec<Run> = Vec::new();
        sort_best_first(&mut running, 0.0);
        for run in running {
            match self.runs.iter_mut().chain(&mut left).find(|ahead| run.approaches(ahead)) {
                Some(ahead) => ahead.merged += run.merged,
                None if run.is_finished() => self.runs.push(run),
                None => left.push(run),
            }
        }
        sort_best_first(&mut self.runs, 0.0);
        sort_best_first(&mut left, 1.0);
        // Spurious runs are dropped only once a sound one has finished.
        if let Some(best) = self.runs.first().map(Run::rank_key).filter(|best| best.sound) {
            let projected = |run: &Run| run.rank_key().objective + HORIZON * run.gain + MARGIN;
            left.retain(|run| run.rank_key().sound && projected(run) > best.objective);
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

/// Sorts the runs by their objective, projected `strides` ahead at their last gain, with spurious
/// runs last. Runs that differ only by rounding keep their order, whatever the units.
fn sort_best_first(runs: &mut [Run], strides: f64) {
    let projected = |run: &Run| run.rank_key().objective + strides * run.gain.clamp(0.0, f64::MAX);
    let top = runs.iter().map(projected).fold(f64::MIN, f64::max);
    runs.sort_by_key(|run| (!run.rank_key().sound, ((top - projected(run)) * 1e5) as u64));
}
