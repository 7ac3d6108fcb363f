//! Parallel maps whose results keep the order of their inputs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Calls `work` on each index below `len`. It is not generic, so that rayon's scheduling is
/// compiled once and not for every caller.
fn each_index(len: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..len).into_par_iter().with_max_len(len.div_ceil(256).max(1)).for_each(work);
}

/// Applies `make` to each item, on all threads.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    make: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let places: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    each_index(places.len(), &|at| {
        let (item, made) = &mut *places[at].lock().unwrap_or_else(PoisonError::into_inner);
        *made = item.take().map(&make);
    });
    places.into_iter().filter_map(|place| place.into_inner().ok()?.1).collect()
}

/// Like [`map`], but it skips the items after one that fails. The error is that of the first such
/// item, on any number of threads.
pub fn try_map<T: Send, R: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    make: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let failed = AtomicUsize::new(usize::MAX);
    let attempt = |(at, item)| {
        let result = (at < failed.load(Ordering::Relaxed)).then(|| make(item))?;
        if result.is_err() {
            failed.fetch_min(at, Ordering::Relaxed);
        }
        Some(result)
    };
    map(items.into_iter().enumerate(), attempt).into_iter().flatten().collect()
}

/// Cuts `items` into consecutive groups. A group ends as soon as its sizes add up to `enough`.
pub fn bundles<T>(
    mut items: impl Iterator<Item = T>,
    size: impl Fn(&T) -> usize,
    enough: usize,
) -> impl Iterator<Item = Vec<T>> {
    std::iter::from_fn(move || {
        let (mut bundle, mut total) = (Vec::new(), 0);
        while let Some(item) = (total < enough).then(|| items.next()).flatten() {
            total += size(&item).max(1);
            bundle.push(item);
        }
        (!bundle.is_empty()).then_some(bundle)
    })
}

/// Applies `make` to each item on all threads, while this thread passes the results to `take` in
/// order. Only a few results for each thread are held at once.
pub fn in_order<T: Send, R: Send, E: Send>(
    mut items: impl Iterator<Item = T>,
    make: impl Fn(T) -> Result<R, E> + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let mut wave = || items.by_ref().take(2 * rayon::current_num_threads()).collect::<Vec<T>>();
    let make = |wave: Vec<T>| map(wave, &make);
    let mut made = make(wave());
    while !made.is_empty() {
        let (ready, next) = (std::mem::take(&mut made), wave());
        rayon::in_place_scope(|scope| {
            if !next.is_empty() {
                scope.spawn(|_| made = make(next));
            }
            ready.into_iter().try_for_each(|result| take(result?))
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_the_first_error_wins() {
        assert_eq!(map(0..1000, |at| 2 * at), Vec::from_iter((0..2000).step_by(2)));
        assert_eq!(try_map(0..1000, |at| if at < 499 { Ok(at) } else { Err(at) }), Err(499));
    }
}
