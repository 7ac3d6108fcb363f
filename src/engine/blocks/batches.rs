//! Distributes blocks over lanes and threads. The groups and batches depend on the data alone,
//! which is why results do not depend on the number of threads.

use std::ops::Range;

use super::{Pass, Workspaces};
use crate::engine::EngineError;
use crate::engine::arithmetic::Semiring;
use crate::math::parallel;

use crate::math::lanes::LANES;

/// Work of fewer multiplications than this takes less time than waking another thread.
const FEWEST_FOR_THREADS: usize = 400_000;
/// A batch of this many steps is long enough to amortise its overhead.
const STEPS_IN_BATCH: usize = 32_768;
/// With more slots than this, eight blocks side by side would take too much memory.
const MOST_SLOTS_IN_LANES: usize = 8192;

impl<R: Semiring> Pass<'_, R> {
    /// How many blocks may run side by side.
    pub fn lanes(&self) -> usize {
        if self.engine.slots() > MOST_SLOTS_IN_LANES { 1 } else { LANES }
    }

    pub fn is_worth_threads(&self, steps: usize) -> bool {
        let cost = self.cost().unwrap_or(0);
        steps.saturating_mul(cost + 32) >= FEWEST_FOR_THREADS
    }

    /// Sorts `members`, whose lengths `len` gives, into groups of like length, and cuts those into
    /// at most `most` batches. Work that is worth threads gets an even number of batches, so `most`
    /// may be rounded up.
    pub fn batches(
        &self,
        members: &mut [usize],
        len: impl Fn(usize) -> usize,
        most: usize,
    ) -> Vec<Batch> {
        if members.len() > 1 {
            // Longest first, with the length and the member packed into one number, which sorts
            // fastest.
            let key = |member: usize| (!(len(member).min(1 << 20) as u64) << 40) | member as u64;
            let mut keys: Vec<u64> = members.iter().map(|&member| key(member)).collect();
            keys.sort_unstable();
            members
                .iter_mut()
                .zip(keys)
                .for_each(|(member, key)| *member = (key << 24 >> 24) as usize);
        }
        let (mut groups, mut steps) = (Vec::new(), 0);
        let mut start = 0;
        while start < members.len() {
            let mut end = members.len().min(start + self.lanes());
            // Mostly empty lanes are slower than one block at a time.
            if members[start..end].iter().map(|&member| len(member)).sum::<usize>()
                <= 2 * len(members[start])
            {
                end = start + 1;
            }
            steps += len(members[start]) * (end - start);
            groups.push(start..end);
            start = end;
        }
        let parallel = self.is_worth_threads(steps);
        // A wrong guess makes a whole batch run again, so long groups do not share one.
        let wanted = (groups.len() / 4).min(64).max(steps / STEPS_IN_BATCH);
        let count = if parallel { wanted.clamp(2, most.max(2)).min(groups.len()) } else { 1 };
        // Neighbouring blocks of one length stay together. Uneven sequences are assigned round-
        // robin.
        let is_even =
            members.first().zip(members.last()).is_none_or(|(&a, &z)| len(a) <= len(z) + 1);
        let mut batches = vec![Vec::new(); count.next_multiple_of(if count > 1 { 2 } else { 1 })];
        let (count, all) = (batches.len(), groups.len());
        for (index, group) in groups.into_iter().enumerate() {
            batches[if is_even { index * count / all } else { index % count }].push(group);
        }
        batches.retain(|batch| !batch.is_empty());
        batches
    }

    /// Runs `work` on groups of `members`, on all threads. Returns each member with its result.
    pub fn in_groups<T: Send>(
        &self,
        mut members: Vec<usize>,
        len: impl Fn(usize) -> usize,
        work: impl Fn(&[usize], &mut Workspaces<R>) -> Result<Vec<T>, EngineError> + Sync,
    ) -> Result<Vec<(usize, T)>, EngineError> {
        if let [only] = members[..] {
            let results = work(&members, &mut Workspaces::default())?;
            return Ok(results.into_iter().map(|result| (only, result)).collect());
        }
        let batches = self.batches(&mut members, len, 64);
        let results = on_all_threads(&batches, |groups, workspaces: &mut Workspaces<R>| {
            let mut results = Vec::with_capacity(groups.iter().map(Range::len).sum());
            for group in groups {
                let group = &members[group.clone()];
                results.extend(group.iter().copied().zip(work(group, workspaces)?));
            }
            Ok(results)
        })?;
        let mut all = Vec::with_capacity(members.len());
        results.into_iter().for_each(|mut results| all.append(&mut results));
        Ok(all)
    }
}

/// The groups that one thread runs in turn. Each group is a range of the sorted members.
type Batch = Vec<Range<usize>>;

/// Maps `work` over `items` in parallel, with scratch space that each thread reuses.
pub fn on_all_threads<I: Sync, S: Default + Send, T: Send>(
    items: &[I],
    work: impl Fn(&I, &mut S) -> Result<T, EngineError> + Sync,
) -> Result<Vec<T>, EngineError> {
    if items.len() <= 1 || rayon::current_num_threads() == 1 {
        let mut scratch = S::default();
        return items.iter().map(|item| work(item, &mut scratch)).collect();
    }
    let idle = std::sync::Mutex::new(Vec::new());
    let with_scratch = |item| {
        let mut scratch = idle.lock().ok().and_then(|mut idle| idle.pop()).unwrap_or_default();
        let result = work(item, &mut scratch);
        if let Ok(mut idle) = idle.lock() {
            idle.push(scratch);
        }
        result
    };
    parallel::try_map(items, with_scratch)
}
