//! Names for fitted states, from the columns in which they differ.

use std::f64::consts::SQRT_2;

use super::order::argsort;
use crate::model::distribution::{Marginal, Support};
use crate::model::{Axis, Link, Model, Names, Table};

/// A name has at most this many parts.
const MOST_PARTS: usize = 3;

/// Names for the states of `model`, whose columns are called `columns`.
pub(super) fn state_names(model: &Model, columns: &[String]) -> Names {
    let states = model.states.len();
    let names = match model.symbols() {
        _ if states == 1 => None,
        Some(symbols) => by_symbols(model, symbols),
        None => by_columns(model, columns),
    };
    let names =
        names.map(with_duplicates_numbered).filter(|names| Axis::State.check(names).is_ok());
    names.map_or_else(|| Names::numbered("s", states), Names::new)
}

/// Adds a number to each name that occurs more than once.
fn with_duplicates_numbered(names: Vec<String>) -> Vec<String> {
    let count = |among: &[String], name: &String| among.iter().filter(|it| *it == name).count();
    let apart = |(at, name): (usize, &String)| match count(&names, name) {
        1 => name.clone(),
        _ => format!("{name}-{}", count(&names[..=at], name)),
    };
    names.iter().enumerate().map(apart).collect()
}

/// The symbols that are likelier in `state` than in the average state, in falling order of that
/// excess. Those with less than `share` of the greatest excess are left out.
fn enriched(model: &Model, table: Table, state: usize, share: f64) -> Vec<usize> {
    let states = model.states.len();
    let probability = |state, symbol| model.get(table.at(state, symbol));
    let usual = |symbol| (0..states).map(|at| probability(at, symbol)).sum::<f64>() / states as f64;
    let negated: Vec<f64> =
        (0..model.width(table)).map(|at| usual(at) - probability(state, at)).collect();
    let mut richest = argsort(&negated);
    let threshold = (share * negated[richest[0]]).min(-1e-3);
    richest.retain(|&at| negated[at] < threshold);
    richest
}

/// Names such as `CG-rich`.
fn by_symbols(model: &Model, symbols: &Names) -> Option<Vec<String>> {
    let table = model.emission_matrix().filter(|_| symbols.len() <= 64)?;
    let is_letter =
        |name: &String| name.chars().count() == 1 && name.chars().all(char::is_alphabetic);
    let separator = if symbols.iter().all(is_letter) { "" } else { "+" };
    let name = |state: usize| {
        let mut richest =
            enriched(model, table, state, if symbols.len() <= 4 { 0.15 } else { 0.5 });
        richest.retain(|&at| symbols[at].chars().all(char::is_alphanumeric));
        richest.truncate(MOST_PARTS);
        richest.sort_unstable();
        let parts: Vec<&str> = richest.iter().map(|&at| &*symbols[at]).collect();
        if parts.is_empty() { "other".into() } else { format!("{}-rich", parts.join(separator)) }
    };
    Some((0..model.states.len()).map(name).collect())
}

/// One way in which states differ, such as the level of a column.
struct Contrast {
    /// What each state is called in this respect.
    words: Vec<String>,
    /// About how many standard deviations lie between the extreme states.
    strength: f64,
}

fn by_columns(model: &Model, columns: &[String]) -> Option<Vec<String>> {
    let (states, width) = (model.states.len(), model.emissions.columns()?);
    let of_column = |at| (0..states).map(|state| model.emissions.marginal(state, at)).collect();
    let marginals: Vec<Vec<Box<dyn Marginal>>> =
        (0..width).map(of_column).collect::<Option<_>>()?;
    let label = |at: usize| match columns.get(at) {
        Some(name) => name.split_whitespace().collect::<Vec<_>>().join("_"),
        None => format!("x{}", at + 1),
    };
    let support = |at: usize| marginals[at][0].support();
    if width > 1 && (0..width).all(|at| support(at) == Support::YesNo) {
        return Some(
            (0..states).map(|state| by_yes_no_columns(&marginals, state, label)).collect(),
        );
    }
    let contrasts =
        |at: usize| match model.symbol_table(at).zip(model.emissions.column_kind(at).symbols()) {
            Some((table, symbols)) => vec![by_level_of_factor(model, table, symbols, &label(at))],
            None => numeric_contrasts(&marginals[at], (width > 1).then(|| label(at))),
        };
    let mut contrasts: Vec<Contrast> = (0..width).flat_map(contrasts).collect();
    contrasts.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    // The strongest contrasts go first. Each is used only where it separates states of one name.
    let mut names: Vec<Vec<&str>> = vec![Vec::new(); states];
    for Contrast { words, .. } in &contrasts {
        let separates = |state: usize| {
            (0..states).any(|other| names[other] == names[state] && words[other] != words[state])
        };
        let extended: Vec<usize> =
            (0..states).filter(|&it| names[it].len() < MOST_PARTS && separates(it)).collect();
        extended.into_iter().for_each(|state| names[state].push(&words[state]));
    }
    (!names[0].is_empty()).then(|| names.iter().map(|parts| parts.join("+")).collect())
}

/// The yes/no columns that are mostly on in `state`, compared with the other states.
fn by_yes_no_columns(
    marginals: &[Vec<Box<dyn Marginal>>],
    state: usize,
    label: impl Fn(usize) -> String,
) -> String {
    let is_on = |&at: &usize| {
        let (least, greatest) = range(marginals[at].iter().map(|marginal| marginal.mean()));
        greatest > 2.0 * least && marginals[at][state].mean() > least.midpoint(greatest)
    };
    let negated: Vec<f64> = marginals.iter().map(|column| -column[state].mean()).collect();
    let mut on: Vec<usize> = argsort(&negated).into_iter().filter(is_on).take(MOST_PARTS).collect();
    on.sort_unstable();
    if on.is_empty() {
        "none".into()
    } else {
        on.into_iter().map(label).collect::<Vec<_>>().join("+")
    }
}

fn by_level_of_factor(model: &Model, table: Table, symbols: &Names, label: &str) -> Contrast {
    let states = 0..model.states.len();
    let word = |state| match enriched(model, table, state, 1.0 - 1e-9).first() {
        Some(&symbol) => format!("{label}={}", symbols[symbol]),
        None => format!("any-{label}"),
    };
    // The arcsine of a root has the same variance at any probability.
    let apart = |symbol| {
        let angle = |state| 2.0 * model.get(table.at(state, symbol)).sqrt().asin();
        let (least, greatest) = range(states.clone().map(angle));
        greatest - least
    };
    let strength = (0..symbols.len()).map(apart).fold(0.0, f64::max);
    Contrast { words: states.map(word).collect(), strength }
}

/// The contrasts of level and of spread in one column. The only column needs no `label`.
fn numeric_contrasts(marginals: &[Box<dyn Marginal>], label: Option<String>) -> Vec<Contrast> {
    let centre_and_spread = |marginal: &dyn Marginal| match marginal.variance().sqrt() {
        deviation if deviation.is_finite() => (marginal.mean(), deviation),
        _ => (marginal.quantile(0.5), (marginal.quantile(0.84) - marginal.quantile(0.16)) / 2.0),
    };
    let (levels, spreads): (Vec<f64>, Vec<f64>) =
        marginals.iter().map(|marginal| centre_and_spread(&**marginal)).unzip();
    let (support, (narrow, wide)) = (marginals[0].support(), range(spreads.iter().copied()));
    let (lowest, highest) = range(levels.iter().copied());
    // Spread names the states only where it changes more than the level does.
    let spread_leads = match support {
        Support::Real if label.is_some() => 2.0 * (highest - lowest) < wide - narrow,
        Support::Real => highest - lowest < wide - narrow,
        _ => false,
    };
    let contrast = |values: &[f64], gap: &dyn Fn(usize, usize) -> f64, words: Vocabulary| {
        // With one column every state needs a word. With more, close states share one.
        let least_gap = if label.is_some() { 0.5 } else { 1e-9 };
        let (order, mut ranks, mut rank) = (argsort(values), vec![0; values.len()], 0);
        for pair in order.windows(2) {
            rank += usize::from(gap(pair[0], pair[1]) > least_gap);
            ranks[pair[1]] = rank;
        }
        let word = |&own: &usize| match &label {
            Some(label) if support == Support::YesNo && rank == 1 => {
                format!("{}{label}", ["no-", ""][own])
            }
            Some(label) => format!("{}-{label}", words(own, rank + 1)),
            None => words(own, rank + 1),
        };
        let strength = gap(order[0], order[order.len() - 1]);
        Contrast { words: ranks.iter().map(word).collect(), strength }
    };
    let shift = |a: usize, b: usize| {
        let pooled = (spreads[a].hypot(spreads[b]) / SQRT_2).max(f64::MIN_POSITIVE);
        let by_ranks = if support == Support::Positive {
            rank_shift(&*marginals[a], &*marginals[b])
        } else {
            0.0
        };
        ((levels[b] - levels[a]) / pooled).max(by_ranks)
    };
    let level = contrast(&levels, &shift, level_word);
    let mut spread = contrast(&spreads, &|a, b| (spreads[b] / spreads[a]).ln(), spread_word);
    // A state on one repeated value has no spread, but its level makes the better name.
    spread.strength = match spread_leads {
        true => spread.strength.min(3.0).max(level.strength.min(3.0).next_up()),
        false if support == Support::Circle => spread.strength,
        false => spread.strength.min(level.strength / 2.0),
    };
    match support {
        Support::Circle => vec![spread, Contrast { strength: 0.0, ..level }],
        Support::Real => vec![level, spread],
        _ => vec![level],
    }
}

/// The shift, in standard deviations, between two normals that overlap as much as these two do.
/// Unlike a difference of means, it is not hidden by a long tail.
fn rank_shift(lower: &dyn Marginal, upper: &dyn Marginal) -> f64 {
    let points = (0..10).map(|at| upper.quantile(0.05 + 0.1 * f64::from(at)));
    let probability_above =
        points.map(|value| lower.below(value) - lower.mass(value) / 2.0).sum::<f64>() / 10.0;
    Link::Logit.apply(probability_above.clamp(0.001, 0.999)) / 1.2
}

/// Gives the word for a rank, counted from 0, among so many ranks.
type Vocabulary = fn(usize, usize) -> String;

fn level_word(rank: usize, ranks: usize) -> String {
    let words: &[&str] = match ranks {
        1 | 2 => &["low", "high"],
        3 => &["low", "mid", "high"],
        4 => &["lowest", "low", "high", "highest"],
        5 => &["lowest", "low", "mid", "high", "highest"],
        6 => &["lowest", "lower", "low", "high", "higher", "highest"],
        7 => &["lowest", "lower", "low", "mid", "high", "higher", "highest"],
        _ => return format!("level{}", rank + 1),
    };
    words[rank].into()
}

fn spread_word(rank: usize, ranks: usize) -> String {
    let words: &[&str] = match ranks {
        1 | 2 => &["calm", "volatile"],
        3 => &["calm", "moderate", "volatile"],
        4 => &["calmest", "calm", "volatile", "most-volatile"],
        5 => &["calmest", "calm", "moderate", "volatile", "most-volatile"],
        _ => return format!("spread{}", rank + 1),
    };
    words[rank].into()
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}
