//! The runs of a search: which go on, which are the same run, and which have won.

use super::run::Run;

/// A run is dropped if this many more strides like its last would leave it
const HOPE: f64 = 15.0;
/// this many nats behind one that has finished.
const MARGIN: f64 = 0.5;

/// The runs that have finished on some data, from the best.
#[derive(Default)]
pub(super) struct RestartPool(pub Vec<Run>);

impl RestartPool {
    /// Takes in those of `running` that have settled, and returns the `most` likeliest to win of the
    /// rest. A run that follows another joins it, which leaves its place to one that is somewhere new.
    pub fn sift(&mut self, mut running: Vec<Run>, most: usize) -> Vec<Run> {
        let mut left: Vec<Run> = Vec::new();
        rank(&mut running, 0.0);
        for run in running {
            match self.0.iter_mut().chain(&mut left).find(|ahead| run.follows(ahead)) {
                Some(ahead) => ahead.runs += run.runs,
                None if run.is_settled() => self.0.push(run),
                None => left.push(run),
            }
        }
        rank(&mut self.0, 0.0);
        rank(&mut left, 1.0);
        // Runs at the floor are dropped only once a sound one has finished.
        if let Some((true, home)) = self.0.first().map(Run::merit) {
            left.retain(|run| run.merit().0 && run.merit().1 + HOPE * run.gain + MARGIN > home);
        }
        left.truncate(most);
        left
    }

    /// The best run on each of the first `count` different optima.
    pub fn distinct(&self, count: usize) -> Vec<Run> {
        self.0.chunk_by(Run::agrees).take(count).map(|runs| runs[0].clone()).collect()
    }

    /// The runs that were not dropped.
    pub fn finished(&self) -> usize {
        self.0.iter().map(|run| run.runs).sum()
    }

    /// The runs that reached the best optimum.
    pub fn agreed(&self) -> usize {
        self.0.iter().filter(|run| run.agrees(&self.0[0])).map(|run| run.runs).sum()
    }
}

/// Puts first the run that would lead after `strides` more like its last. Runs that differ only by
/// rounding keep their order, whatever the units.
fn rank(runs: &mut [Run], strides: f64) {
    let reach = |run: &Run| run.merit().1 + strides * run.gain.clamp(0.0, f64::MAX);
    let top = runs.iter().map(reach).fold(f64::MIN, f64::max);
    runs.sort_by_key(|run| (!run.merit().0, ((top - reach(run)) * 1e5) as u64));
}
