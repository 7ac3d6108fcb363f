//! The search for the best model with a given number of states.
//!
//! Fresh starts are compared by successive halving: after each round of updates, the quarter of the
//! runs with the lowest objective stops. Proposals, which are changes to the best models, are
//! compared in the same way, until many runs agree or the budget is spent. Long data is searched on
//! a sample, and only the best few models go on to larger samples and then to all of it.

use std::borrow::Cow;
use std::sync::Arc;

use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::features::feature_sets;
use super::pool::RestartPool;
use super::run::{Fallback, Run, STRIDE};
use super::sample::sample;
use super::starts::{Initialiser, Starts};
use super::{Candidate, Request, StartKind, durations, notes, order, proposals};
use crate::engine::data::total_steps;
use crate::engine::train::{Outcome, PointMasses, TrainError, Trained, Trainer, Training, seed_of};
use crate::engine::{Engine, EngineError, Watch};
use crate::math::{normalize, parallel};
use crate::model::{Model, Names, Rules, Sequence, Table};

/// The steps in the first sample. Each later one is `GROWTH` times as large.
pub(super) const SAMPLE: usize = 1 << 15;
const GROWTH: usize = 8;
/// A run has converged when a stride gains fewer nats than this.
const TOLERANCE: f64 = 2.5e-3;
/// The runs that are compared at once, for each state.
const RUNS_PER_STATE: usize = 5;
/// The share of them that may continue after each round.
const SURVIVING_SHARE: f64 = 0.75;
/// The search ends when this many runs agree on the best optimum.
const ENOUGH_AGREED: usize = 40;
/// It also ends when this share of all the runs agree.
const ENOUGH_AGREED_SHARE: f64 = 0.6;
/// The most updates that the proposals may take together, for numbers and up to six states.
const PROPOSAL_UPDATES: usize = 2500;
/// The limit on those updates for symbols, where more updates help less.
const PROPOSAL_UPDATES_FOR_SYMBOLS: usize = 1700;
/// With this many steps for each parameter, chance patterns make no local optima.
const AMPLE_STEPS: usize = 1000;
/// On such data, no proposals are tried if this share of the fresh starts agree.
const AMPLE_AGREED_SHARE: f64 = 0.7;
/// The time allowed for the fresh starts, and again for the proposals, in roughly nanoseconds.
const BUDGET: f64 = 1.5e9;
/// About how many updates a run gets.
const UPDATES_PER_RUN: usize = 25;

pub(super) struct Search<'a> {
    request: &'a Request<'a>,
    states: usize,
    watch: &'a Watch,
    /// Receives the share of the work that is done, and ln P if it was computed on all the data.
    report: &'a (dyn Fn(f64, Option<f64>) + Sync),
    rules: Arc<Rules>,
    masses: Arc<PointMasses>,
    /// The number of runs started so far.
    started: usize,
    /// The number of updates that they have made.
    updates: usize,
    /// The number of successive halvings started so far, from which progress is estimated.
    halvings: i32,
}

impl<'a> Search<'a> {
    pub fn new(
        request: &'a Request<'a>,
        states: usize,
        watch: &'a Watch,
        report: &'a (dyn Fn(f64, Option<f64>) + Sync),
    ) -> Self {
        let (rules, masses) = (Arc::default(), Arc::default());
        Self { request, states, watch, report, rules, masses, started: 0, updates: 0, halvings: 0 }
    }

    pub fn run(mut self) -> Result<Candidate, TrainError> {
        let (request, all) = (self.request, self.request.input.sequences);
        let blank = request.blank(Names::numbered("s", self.states), false)?;
        self.rules = Arc::new(request.rules(&blank));
        let mut size = SAMPLE.max(20 * blank.parameters());
        let mut data = sample(all, &request.scales, size);
        self.masses = Arc::new(PointMasses::find(&data, &self.rules.min_variances));
        let mut pool = self.explore(&blank, &data, true)?;
        let (mut earlier, note) = (0, notes::of_search(request, &pool, &self.masses));
        if request.has_varying_chain() || (request.fitting.durations.is_some() && self.states > 1) {
            earlier = self.started;
            pool = self.extend_chain(pool, &data)?;
        }
        let (restarts, finished, agreed) = (self.started - earlier, pool.finished(), pool.agreed());
        while let Cow::Owned(_) = data {
            size = if self.watch.is_cancelled() { request.steps } else { size * GROWTH };
            data = sample(all, &request.scales, size);
            pool = self.refine(&pool, &data)?;
        }
        let mut winner = self.polished(pool.runs.swap_remove(0))?;
        // A maximum duration that cuts off part of a distribution would bias its estimate.
        for _ in 0..3 {
            let Some(longer) = durations::lengthened(winner.model(), all) else { break };
            winner = self.halve(1, all, |_, _| Ok(longer.clone()))?.runs.pop().unwrap_or(winner);
        }
        let spurious = winner.narrowing.is_spurious();
        let mut trained = self.finish(winner)?;
        trained.notes.extend(note);
        let candidate = Candidate::only(trained, request.steps);
        Ok(Candidate { spurious, restarts, finished, agreed, ..candidate })
    }

    /// Every run that finished on `data`. There is at least one. If many collapse, and the search
    /// `may_simplify`, they include the simpler models that this one contains.
    fn explore(
        &mut self,
        blank: &Model,
        data: &[Sequence],
        may_simplify: bool,
    ) -> Result<RestartPool, TrainError> {
        let (rules, states, scales) = (Arc::clone(&self.rules), self.states, &self.request.scales);
        let initialiser = Initialiser::new(blank, data, scales, &rules, self.watch)?;
        let starts = Starts::new(initialiser, data, feature_sets(self.request, data));
        let has_one_optimum = states == 1 && self.request.components == 1;
        let usual = if has_one_optimum { 1 } else { (RUNS_PER_STATE * states).max(10) };
        let asked = self.request.fitting.restarts;
        let count = asked.unwrap_or(self.affordable_runs(blank, data, usual.min(8), usual));
        blank.ensure_room(Training::COPIES * count)?;
        let mut pool = self.halve(count, data, |run, seed| Ok(starts.make(run, seed)?))?;
        if pool.runs.is_empty() {
            return Err(EngineError::Cancelled.into());
        }
        // One restart means one run.
        if count == 1 || states == 1 {
            return Ok(pool);
        }
        if may_simplify && 4 * pool.collapsed >= count {
            TrainError::unless_cancelled(self.add_simpler(&mut pool, blank, data))?;
        }
        if self.is_ample(blank) && pool.agreed() as f64 >= AMPLE_AGREED_SHARE * count as f64 {
            return Ok(pool);
        }
        let count = self.affordable_runs(blank, data, 4, usual);
        let effort =
            if blank.symbols().is_some() { PROPOSAL_UPDATES_FOR_SYMBOLS } else { PROPOSAL_UPDATES };
        let effort = effort * states.max(6).pow(2) / 36;
        let limit = self.updates
            + UPDATES_PER_RUN * self.affordable_runs(blank, data, 8, effort / UPDATES_PER_RUN);
        let mut leader: Option<Run> = None;
        while self.updates < limit && !self.watch.is_cancelled() {
            let (parents, before) = (pool.distinct(3), self.updates);
            // Each new leader is tried with every first state, in at most half of the runs.
            let is_new =
                leader.replace(parents[0].clone()).is_none_or(|it| !it.agrees(&parents[0]));
            let firsts = if is_new && !self.is_stationary() { states } else { 0 };
            let proposal = |run: usize, seed| match run < firsts.min(count / 2) {
                true => Ok(proposals::starting_in(parents[0].model(), run)),
                false => {
                    Ok(proposals::propose(&parents, &starts, &mut Pcg64::seed_from_u64(seed))?)
                }
            };
            self.halve_into(&mut pool, count, data, proposal)?;
            let enough =
                ENOUGH_AGREED.min((ENOUGH_AGREED_SHARE * self.started as f64).ceil() as usize);
            if pool.agreed() >= enough || self.updates == before {
                break;
            }
        }
        Ok(pool)
    }

    fn is_ample(&self, model: &Model) -> bool {
        self.request.steps >= AMPLE_STEPS * model.parameters()
    }

    fn is_stationary(&self) -> bool {
        self.request.fitting.start == StartKind::Stationary
    }

    /// Adds the best models of simpler problems, both as they are and as starts. Where many runs
    /// collapse, those that do not may be worse than these.
    fn add_simpler(
        &mut self,
        pool: &mut RestartPool,
        blank: &Model,
        data: &[Sequence],
    ) -> Result<(), TrainError> {
        let best_of = |states: usize, tied: bool, data: &[Sequence]| {
            let (rules, masses) = (Arc::clone(&self.rules), Arc::clone(&self.masses));
            let mut search = Search {
                rules,
                masses,
                ..Search::new(self.request, states, self.watch, &|_, _| {})
            };
            let blank = self.request.blank(Names::numbered("s", states), tied)?;
            let mut best = search.explore(&blank, data, states < self.states)?.runs.swap_remove(0);
            best.tolerance /= 100.0;
            best.advance(100, data, self.watch).map(|_| best)
        };
        let (mut smaller, mut tied) =
            (best_of(self.states - 1, false, data)?, best_of(self.states, true, data)?);
        let occupancy = smaller.trainer.counts().occupancy();
        let largest = (0..occupancy.len()).max_by(|&a, &b| occupancy[a].total_cmp(&occupancy[b]));
        let enlarged = proposals::with_state_duplicated(smaller.model(), largest.unwrap_or(0))?;
        smaller.trainer.replace_model(enlarged, data)?;
        let mut untied = blank.clone();
        for table in blank.tables() {
            let numbers = untied.numbers_mut(table).unwrap_or_default();
            numbers.copy_from_slice(tied.model().numbers(table).unwrap_or_default());
        }
        untied.stationary = self.is_stationary();
        tied.trainer.replace_model(untied, data)?;

        let mut simpler =
            vec![smaller.into_fallback(Fallback::Smaller), tied.into_fallback(Fallback::Tied)];
        if let Some((mass, rest)) = self.masses.without_scattered(blank, data) {
            let mut run = best_of(self.states, false, &rest)?;
            run.trainer.replace_model(run.model().clone(), data)?;
            simpler.push(run.into_fallback(Fallback::Without(mass)));
        }

        self.halve_into(pool, simpler.len() + 2, data, |run, seed| match simpler.get(run + 1) {
            Some(run) => Ok(run.model().clone()),
            None => Ok(proposals::jittered(simpler[0].model(), &mut Pcg64::seed_from_u64(seed))),
        })?;
        self.started += simpler.len();
        pool.select(simpler, 0);
        Ok(())
    }

    /// How many runs of a model of this shape fit in [`BUDGET`], kept between `least` and `most`.
    fn affordable_runs(
        &self,
        model: &Model,
        data: &[Sequence],
        least: usize,
        most: usize,
    ) -> usize {
        let steps = total_steps(data);
        let numbers = if model.symbols().is_some() { 0 } else { model.emission_parameters() };
        let ages = model.transitions.ages();
        let each_step = self.states * (self.states / 4 + 2 * ages) + numbers;
        // Effects and continuous time take exponentials at every step, in the M step too.
        let varies = !model.effects.is_empty() || model.transitions.rates().is_some();
        let each_step = each_step + if varies { 10 * model.parameters() } else { 0 };
        let each_run = UPDATES_PER_RUN * (steps * each_step + 30 * model.parameters());
        ((BUDGET / each_run as f64) as usize).clamp(least, most)
    }

    /// A run on `data` from `model`.
    fn new_run(
        &self,
        mut model: Model,
        data: &[Sequence],
        watch: &Watch,
    ) -> Result<Run, EngineError> {
        model.stationary = self.is_stationary();
        model.follow_transitions();
        // On long data, a tighter tolerance would cost updates and not rank the runs better.
        let tolerance = match self.request.steps > 2 * SAMPLE {
            true => 1e-6 * total_steps(data) as f64,
            false => TOLERANCE,
        };
        let (rules, training) = (Arc::clone(&self.rules), &self.request.training);
        let trainer = Trainer::with_rules(rules, model.into(), data, training, watch)?;
        Ok(Run::new(trainer, tolerance, Arc::clone(&self.masses)))
    }

    /// Compares `count` runs from `start(run, seed)`, and returns those that finish.
    fn halve(
        &mut self,
        count: usize,
        data: &[Sequence],
        start: impl Fn(usize, u64) -> Result<Model, TrainError> + Sync,
    ) -> Result<RestartPool, TrainError> {
        let mut pool = RestartPool::default();
        self.halve_into(&mut pool, count, data, start).map(|()| pool)
    }

    /// Compares `count` runs from `start(run, seed)` with those in `pool`, and adds those that
    /// finish.
    fn halve_into(
        &mut self,
        pool: &mut RestartPool,
        count: usize,
        data: &[Sequence],
        start: impl Fn(usize, u64) -> Result<Model, TrainError> + Sync,
    ) -> Result<(), TrainError> {
        let first = self.started;
        (self.started, self.halvings) = (first + count, self.halvings + 1);
        let new_run = |run: usize| {
            let model = start(run, seed_of(self.request.fitting.seed, first + run));
            match model.and_then(|model| Ok(self.new_run(model, data, self.watch)?)) {
                // A start under which the data is impossible is dropped like any other bad start.
                Err(TrainError::Engine(
                    EngineError::Cancelled | EngineError::Impossible { .. },
                )) => None,
                other => Some(other),
            }
        };
        let mut running: Vec<Run> =
            parallel::map(0..count, new_run).into_iter().flatten().collect::<Result<_, _>>()?;
        for round in 0.. {
            let strides =
                if round == 0 || running.len() == 1 { 2 } else { (1 + round / 2).min(10) };
            let advance = |run: &mut Run| run.advance(strides, data, self.watch);
            let made = parallel::try_map(&mut running, advance)?;
            self.updates += STRIDE * made.iter().sum::<usize>();
            let most = count as f64 * SURVIVING_SHARE.powi(round as i32 + 1);
            running = pool.select(running, (most as usize).max(3));
            let leaders = running.first().into_iter().chain(pool.runs.first());
            let best = leaders.filter_map(|it| it.trainer.history().last().copied());
            let is_whole = std::ptr::eq(data, self.request.input.sequences);
            let done = 1.0 - 0.8f64.powf(f64::from(self.halvings) - 1.0 / (round as f64 + 2.0));
            (self.report)(done, best.reduce(f64::max).filter(|_| is_whole));
            if running.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Trains the best few of `pool` on more data.
    fn refine(&mut self, pool: &RestartPool, data: &[Sequence]) -> Result<RestartPool, TrainError> {
        let best = pool.distinct(self.affordable_runs(pool.runs[0].model(), data, 1, 4));
        let start = |at: usize| proposals::mixed_with_uniform(best[at].model(), 1e-6);
        let next = self.halve(best.len(), data, |at, _| Ok(start(at)))?;
        let fallback = best[0].fallback.unwrap_or(Fallback::Stopped);
        match next.runs.first() {
            Some(run) if run.rank_key().sound || !best[0].rank_key().sound => Ok(next),
            // The model is scored on this data even if the search has been cancelled.
            _ => Ok(RestartPool::of(
                self.new_run(start(0), data, &Watch::default())?.into_fallback(fallback),
            )),
        }
    }

    /// Gives the best plain models durations, continuous time or effects on the chain, and compares
    /// them again. Those cost more at each step, and seldom change which steps belong together.
    fn extend_chain(
        &mut self,
        plain: RestartPool,
        data: &[Sequence],
    ) -> Result<RestartPool, TrainError> {
        let (best, request, watch) = (plain.distinct(8), self.request, self.watch);
        let parents: Vec<&Model> = best.iter().map(Run::model).collect();
        let extended = |plain: &Model, max| match request.fitting.durations {
            Some(kind) => Ok(durations::semi_markov(plain, kind, max, data, watch)?),
            None => Ok::<_, TrainError>(
                request.with_varying_chain(proposals::mixed_with_uniform(plain, 0.01))?,
            ),
        };
        let first = extended(parents[0], None)?;
        let max = first.transitions.durations().map(|durations| durations.max());
        let usual = match max {
            Some(_) => 2 * parents.len(),
            None if self.is_ample(parents[0]) => parents.len() + 1,
            None => 2 * parents.len().max(4),
        };
        let count = self.affordable_runs(&first, data, 1, usual);
        let start = |run: usize, seed: u64| match parents.get(run) {
            Some(parent) => extended(parent, max),
            None => {
                let random = &mut Pcg64::seed_from_u64(seed);
                extended(&proposals::jittered(parents[run % parents.len()], random), max)
            }
        };
        let pool = self.halve(count, data, start)?;
        match pool.runs.is_empty() {
            true => Ok(RestartPool::of(self.new_run(first, data, &Watch::default())?)),
            false => Ok(pool),
        }
    }

    /// Trains `winner` on to a tighter tolerance, since plain updates would stop short of the
    /// maximum.
    fn polished(&self, winner: Run) -> Result<Run, TrainError> {
        let mut polished = winner.clone();
        polished.tolerance = (self.request.training.tolerance / 20.0).max(1e-9);
        let strides = (winner.trainer.updates_left() / (STRIDE + 1)).min(100);
        polished.advance(strides, self.request.input.sequences, self.watch)?;
        Ok(if winner.rank_key().sound && !polished.rank_key().sound {
            winner.into_fallback(Fallback::Stopped)
        } else {
            polished
        })
    }

    /// The winner after its last updates, with the start that was asked for and its states in
    /// order.
    fn finish(&self, winner: Run) -> Result<Trained, TrainError> {
        let (data, mut trainer) = (self.request.input.sequences, winner.trainer);
        if winner.fallback.is_none() {
            trainer.converge(data, self.watch, |_| {})?;
        }
        let mut model = Model::clone(trainer.model());
        let is_smoothed = self.request.fitting.start == StartKind::Smoothed
            && model.effects.on(Table::Start).next().is_none();
        if is_smoothed {
            model.start = trainer.counts().occupancy();
            normalize(&mut model.start);
            let firsts = &trainer.counts().start;
            model.start.iter_mut().zip(firsts).for_each(|(share, firsts)| *share += firsts);
            normalize(&mut model.start);
        }
        let (model, order) = order::ordered_and_named(&model, self.request);
        let mut trained = trainer.finish_reordered(model, &order);
        if is_smoothed && let Some(last) = trained.history.last_mut() {
            *last = Engine::new(trained.model.clone()).log_likelihood(data)?;
        }
        if winner.fallback.is_some()
            && trained.outcome == Outcome::Interrupted
            && !self.watch.is_cancelled()
        {
            trained.outcome = Outcome::Converged;
        }
        Ok(trained)
    }
}
