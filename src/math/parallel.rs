//! Work on all threads whose results are used in order, in bounded memory.

use rayon::prelude::*;

/// `items` in groups, each of which closes once its sizes add up to `enough`.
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

/// Makes something of each item on all threads, while this thread takes the results in order.
pub fn in_order<T: Send, R: Send, E: Send>(
    mut items: impl Iterator<Item = T>,
    make: impl Fn(T) -> Result<R, E> + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let mut wave = || items.by_ref().take(2 * rayon::current_num_threads()).collect::<Vec<T>>();
    let make = |wave: Vec<T>| wave.into_par_iter().map(&make).collect::<Vec<_>>();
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
