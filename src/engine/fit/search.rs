//! The search for the best model with a given number of states.
//!
//! Fresh starts race, and the slowest drop out at each round. Changes to the winners race next, until
//! many runs agree or the effort is spent. Long data is searched on a sample, and only the best few
//! models go on to larger samples and then to all of it.

use std::borrow::Cow;
use std::sync::Arc;

use rand::SeedableRng;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::pool::RestartPool;
use super::run::{Run, STRIDE};
use super::sample::sample;
use super::starts::{Initialiser, Starts};
use super::{Candidate, Request, durations, moves, tidy};
use crate::engine::train::{TrainError, Trainer, Training, seed_of};
use crate::engine::{EngineError, Watch};
use crate::model::{DurationKind, Model, Names, Rules, Sequence, Table};

/// The steps in the first sample. Each later one is `GROWTH` times as large.
const SAMPLE: usize = 1 << 15;
const GROWTH: usize = 8;
/// A run has settled when a stride gains fewer nats than this.
const SETTLED: f64 = 2.5e-3;
/// The runs in a race, for each state.
const RUNS_PER_STATE: usize = 5;
/// The share of them that may go on after each round.
const SURVIVORS: f64 = 0.75;
/// The search is over when this many runs agree, or this share of them.
const ENOUGH: (usize, f64) = (40, 0.6);
/// Or else when changes have had this many updates, at up to six states: for numbers, and for
/// symbols, where more effort buys less.
const EFFORT: [usize; 2] = [2500, 1700];
/// Any state can gain some nats by collapsing on one value. A lead of this many is more than that.
const FAR_AHEAD: f64 = 60.0;
/// The work that one race may take, in roughly nanoseconds, and so may all the changes.
const BUDGET: f64 = 1.5e9;
/// About how many updates a run gets.
const UPDATES: usize = 25;

pub(super) struct Search<'a> {
    request: &'a Request<'a>,
    states: usize,
    watch: &'a Watch,
    /// Takes the share that is done, and ln P if it is of all the data.
    report: &'a (dyn Fn(f64, Option<f64>) + Sync),
    rules: Arc<Rules>,
    /// The runs that have been begun.
    begun: usize,
    /// The updates that they have made.
    updates: usize,
    halvings: i32,
}

impl<'a> Search<'a> {
    pub fn new(
        request: &'a Request<'a>,
        states: usize,
        watch: &'a Watch,
        report: &'a (dyn Fn(f64, Option<f64>) + Sync),
    ) -> Self {
        let rules = Arc::default();
        Self { request, states, watch, report, rules, begun: 0, updates: 0, halvings: 0 }
    }

    pub fn run(mut self) -> Result<Candidate, TrainError> {
        let (request, all) = (self.request, self.request.input.sequences);
        let blank = request.blank(Names::numbered("s", self.states))?;
        self.rules = Arc::new(request.rules(&blank));
        let mut size = SAMPLE.max(20 * blank.parameters());
        let mut data = sample(all, &request.moments, size);
        let mut pool = self.explore(&blank, &data)?;
        let (mut earlier, doubts) = (0, doubts(&pool));
        if let Some(law) = request.fitting.durations.filter(|_| self.states > 1) {
            earlier = self.begun;
            pool = self.add_durations(law, pool, &data)?;
        }
        let (restarts, finished, agreed) = (self.begun - earlier, pool.finished(), pool.agreed());
        while let Cow::Owned(_) = data {
            size = if self.watch.is_cancelled() { request.steps } else { size * GROWTH };
            data = sample(all, &request.moments, size);
            let best = pool.distinct(self.affordable(pool.0[0].trainer.model(), &data, 1, 4));
            let model = |at: usize| best[at].trainer.model();
            let next =
                self.halve(best.len(), &data, |at, _| Ok(moves::softened(model(at), 1e-6)))?;
            pool = if next.0.is_empty() { self.as_it_is(model(0), &data)? } else { next };
        }
        let mut winner = pool.0.swap_remove(0);
        self.polish(&mut winner)?;
        // A cut that shows would bend the law of the stays, so it is moved out of the way.
        for _ in 0..3 {
            let Some(longer) = durations::lengthened(winner.trainer.model(), all) else { break };
            winner = self.halve(1, all, |_, _| Ok(longer.clone()))?.0.pop().unwrap_or(winner);
        }
        let mut trained = winner.trainer.run_as(all, self.watch, tidy::tidied)?;
        trained.notes.extend(doubts);
        Ok(Candidate { restarts, finished, agreed, ..Candidate::only(trained, request.steps) })
    }

    /// Every run that finished on `data`. There is at least one.
    fn explore(&mut self, blank: &Model, data: &[Sequence]) -> Result<RestartPool, TrainError> {
        let (rules, states) = (Arc::clone(&self.rules), self.states);
        let starts = Starts::new(
            Initialiser::new(blank, data, &rules, self.watch)?,
            data,
            &self.request.moments,
        );
        let is_plain = states == 1 && blank.width(Table::Weights) < 2;
        let usual = if is_plain { 1 } else { (RUNS_PER_STATE * states).max(10) };
        let asked = self.request.fitting.restarts;
        let count = asked.unwrap_or(self.affordable(blank, data, usual.min(8), usual));
        blank.ensure_room(Training::COPIES * count)?;
        let mut pool = self.halve(count, data, |run, seed| starts.make(run, seed))?;
        if pool.0.is_empty() {
            return Err(EngineError::Cancelled.into());
        }
        // One restart means one run.
        if count == 1 || states == 1 {
            return Ok(pool);
        }
        let count = self.affordable(blank, data, 4, usual);
        let effort = EFFORT[usize::from(blank.symbols().is_some())] * states.max(6).pow(2) / 36;
        let limit = self.updates + UPDATES * self.affordable(blank, data, 8, effort / UPDATES);
        let mut leader: Option<Run> = None;
        while self.updates < limit && !self.watch.is_cancelled() {
            let (parents, before) = (pool.distinct(3), self.updates);
            // Each new leader is tried with every first state, in at most half of the race.
            let is_new =
                leader.replace(parents[0].clone()).is_none_or(|it| !it.agrees(&parents[0]));
            let firsts = if is_new && !self.request.fitting.stationary { states } else { 0 };
            let change = |run: usize, seed| match run < firsts.min(count / 2) {
                true => Ok(moves::begun_in(parents[0].trainer.model(), run)),
                false => moves::changed(&parents, &starts, &mut Pcg64::seed_from_u64(seed)),
            };
            self.halve_into(&mut pool, count, data, change)?;
            let enough = ENOUGH.0.min((ENOUGH.1 * self.begun as f64).ceil() as usize);
            if pool.agreed() >= enough || self.updates == before {
                break;
            }
        }
        Ok(pool)
    }

    /// How many runs of a model of this shape a race can afford.
    fn affordable(&self, model: &Model, data: &[Sequence], least: usize, most: usize) -> usize {
        let steps: usize = data.iter().map(Sequence::len).sum();
        let numbers = if model.symbols().is_some() { 0 } else { model.emission_parameters() };
        let stays = model.transitions.ages();
        let each_step = self.states * (self.states / 4 + 2 * stays) + numbers;
        let each_run = UPDATES * (steps * each_step + 30 * model.parameters());
        ((BUDGET / each_run as f64) as usize).clamp(least, most)
    }

    /// Races `count` runs from `start(run, seed)`, and returns those that finish.
    fn halve(
        &mut self,
        count: usize,
        data: &[Sequence],
        start: impl Fn(usize, u64) -> Result<Model, EngineError> + Sync,
    ) -> Result<RestartPool, TrainError> {
        let mut pool = RestartPool::default();
        self.halve_into(&mut pool, count, data, start).map(|()| pool)
    }

    /// The same, against the runs that are in `pool` already.
    fn halve_into(
        &mut self,
        pool: &mut RestartPool,
        count: usize,
        data: &[Sequence],
        start: impl Fn(usize, u64) -> Result<Model, EngineError> + Sync,
    ) -> Result<(), TrainError> {
        let first = self.begun;
        (self.begun, self.halvings) = (first + count, self.halvings + 1);
        // On long data, a small gain for each step is many nats, and tells the runs apart no better.
        let tolerance = match self.request.steps > 2 * SAMPLE {
            true => 1e-6 * data.iter().map(Sequence::len).sum::<usize>() as f64,
            false => SETTLED,
        };
        let enter = |run: usize| {
            let mut model = start(run, seed_of(self.request.fitting.seed, first + run))?;
            model.stationary = self.request.fitting.stationary;
            model.follow_transitions();
            let (rules, training) = (Arc::clone(&self.rules), &self.request.training);
            let trainer = Trainer::under(rules, model.into(), data, training, self.watch)?;
            Ok(Run::new(trainer, tolerance))
        };
        // A start under which the data is impossible has simply lost.
        let entered = |run| match enter(run) {
            Err(EngineError::Cancelled | EngineError::Impossible { .. }) => None,
            other => Some(other),
        };
        let mut running: Vec<Run> =
            (0..count).into_par_iter().filter_map(entered).collect::<Result<_, _>>()?;
        for round in 0.. {
            let strides =
                if round == 0 || running.len() == 1 { 2 } else { (1 + round / 2).min(10) };
            let advance = |run: &mut Run| run.advance(strides, data, self.watch);
            let made = running.par_iter_mut().with_max_len(1).map(advance);
            self.updates += STRIDE * made.sum::<Result<usize, _>>()?;
            let most = count as f64 * SURVIVORS.powi(round as i32 + 1);
            running = pool.sift(running, (most as usize).max(3));
            let leader = running.first().into_iter().chain(pool.0.first()).map(|run| &run.trainer);
            let best = leader.filter_map(|it| it.history().last().copied()).reduce(f64::max);
            let whole = std::ptr::eq(data, self.request.input.sequences);
            let done = 1.0 - 0.8f64.powf(f64::from(self.halvings) - 1.0 / (round as f64 + 2.0));
            (self.report)(done, best.filter(|_| whole));
            if running.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Races the best plain models as semi-Markov ones.
    fn add_durations(
        &mut self,
        law: DurationKind,
        plain: RestartPool,
        data: &[Sequence],
    ) -> Result<RestartPool, TrainError> {
        let best = plain.distinct(8);
        let parents: Vec<&Model> = best.iter().map(|run| &**run.trainer.model()).collect();
        let first = durations::semi_markov(parents[0], law, None, data, self.watch)?;
        let (max, watch) = (first.transitions.durations().map(|law| law.max()), self.watch);
        let count = self.affordable(&first, data, 1, 2 * parents.len());
        let start = |run: usize, seed: u64| {
            let parent = match parents.get(run) {
                Some(&parent) => parent.clone(),
                None => {
                    moves::jolted(parents[run - parents.len()], &mut Pcg64::seed_from_u64(seed))
                }
            };
            durations::semi_markov(&parent, law, max, data, watch)
        };
        let pool = self.halve(count, data, start)?;
        if pool.0.is_empty() { self.as_it_is(&first, data) } else { Ok(pool) }
    }

    /// A pool of one model, scored even if the search has been cancelled.
    fn as_it_is(&self, model: &Model, data: &[Sequence]) -> Result<RestartPool, TrainError> {
        let mut model = moves::softened(model, 1e-6);
        model.follow_transitions();
        let (rules, training) = (Arc::clone(&self.rules), &self.request.training);
        let trainer = Trainer::under(rules, model.into(), data, training, &Watch::default())?;
        Ok(RestartPool(vec![Run::new(trainer, SETTLED)]))
    }

    /// Runs on past the tolerance, since plain updates would crawl to a stop short of the top.
    fn polish(&self, winner: &mut Run) -> Result<(), TrainError> {
        winner.tolerance = (self.request.training.tolerance / 20.0).max(1e-9);
        let strides = (winner.trainer.updates_left() / (STRIDE + 1)).min(100);
        winner.advance(strides, self.request.input.sequences, self.watch).map(drop)
    }
}

/// Whether the fit may have been spoilt by values that no normal law describes, and how.
fn doubts(RestartPool(pool): &RestartPool) -> Option<String> {
    let (best, normals) = (&pool[0].trainer, pool[0].trainer.model().normals()?);
    let lead = |run: &Run| run.trainer.objective() - best.objective();
    let fewest = pool[0].visits().into_iter().fold(f64::MAX, f64::min);
    let cause = if best.is_at_min_variance() {
        return None;
    } else if pool.iter().any(|run| lead(run) > FAR_AHEAD) {
        "restarts with a variance at the floor were passed over, though far likelier"
    } else if fewest < normals.columns as f64 + 2.5
        && best.model().transitions.durations().is_none()
    {
        "a state rests on only a few steps"
    } else {
        return None;
    };
    Some(format!(
        "{cause}, so the data may have an outlier or a repeated value: mark it as missing, or try \
         fewer states or `--covariance tied`"
    ))
}
