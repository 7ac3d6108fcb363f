//! Making a model whose states are given: by labels in the data, or by columns of scores.

use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::starts::Initialiser;
use super::{Request, StartKind, durations};
use crate::engine::Watch;
use crate::engine::train::{Outcome, TrainError, Trained, Trainer, Training};
use crate::math::{Matrix, OutOfMemory, normalize};
use crate::model::{
    Axis, Categorical, Emissions, Model, Names, Part, Sequence, Table, Values, limits,
};

/// The pseudocount of a start, a transition or a common symbol, unless the user gives one.
const PSEUDOCOUNT: f64 = 0.1;

/// Counts what is labelled and, unless that determines the model, trains on all of the data.
pub(super) fn train(
    request: &Request,
    watch: &Watch,
    report: &(dyn Fn(f64, Option<f64>) + Sync),
) -> Result<Trained, TrainError> {
    let (input, fitting, data) = (request.input, request.fitting, request.input.sequences);
    let is_whole =
        |it: &Sequence| it.labels.as_ref().is_some_and(|l| l.iter().all(|at| at.is_some()));
    let whole = data.iter().all(is_whole);
    // Unlabelled steps may need events that the labelled ones lack, so the first counts are
    // smoothed.
    let given = fitting.pseudocount.filter(|&count| whole || count > 0.0);
    let pseudocount =
        fitting.pseudocount.unwrap_or(PSEUDOCOUNT * f64::from(input.states.is_some()));
    let mut training = Training { pseudocount, ..request.training.clone() };

    let mut model = request.blank(state_names(request), false)?;
    if let Some(symbols) = input.symbols() {
        let open = fitting.pseudocount != Some(0.0);
        let family = SymbolCounts::new(data, model.states.len(), symbols)?.family(
            given,
            open,
            input.tagged,
        )?;
        if whole && model.effects.is_empty() {
            training.frozen.0.insert(Part::Table(Table::Probabilities));
        } else if fitting.pseudocount.is_none() {
            training.pseudocount = PSEUDOCOUNT.min(10.0 / symbols.len() as f64);
        }
        // The unknown symbol is never in the data, so training would set its probability to 0.
        let shares =
            |at| (0..model.states.len()).map(move |state| Table::Probabilities.at(state, at));
        training.frozen.0.extend(family.unknown.into_iter().flat_map(shares).map(Part::Entry));
        model.emissions = Emissions::Categorical(family);
    } else if !fitting.is_scored() {
        let (rules, known) = (request.rules(&model), labelled_steps(data));
        let unlabelled: Vec<_> =
            known.iter().map(|it| Sequence { labels: None, ..it.clone() }).collect();
        let initialiser = Initialiser::new(&model, &unlabelled, &request.scales, &rules, watch)?;
        let estimate =
            initialiser.estimate(&known, 1.0, &mut Pcg64::seed_from_u64(fitting.seed))?;
        (model.emissions, model.effects) = (estimate.emissions, estimate.effects);
    }
    count_chain(&mut model, data, given.unwrap_or(if whole { PSEUDOCOUNT } else { 1.0 }));
    if let Some(kind) = fitting.durations {
        let emissions = model.emissions.clone();
        model = Model { emissions, ..durations::semi_markov(&model, kind, None, data, watch)? };
    }
    model = request.with_varying_chain(model)?;
    if fitting.start == StartKind::Stationary {
        (model.start, model.stationary) = (model.stationary_start()?, true);
    }
    let counted = whole
        && input.symbols().is_some()
        && !model.stationary
        && fitting.durations.is_none()
        && !fitting.continuous
        && model.effects.is_empty();
    if counted {
        training = Training { iterations: 0, ..Training::default() };
    }
    let trained = Trainer::new(model, data, &training, watch)?.run(data, watch, |trainer| {
        let fraction = trainer.history().len() as f64 / (training.iterations + 1) as f64;
        report(fraction, trainer.history().last().copied());
    })?;
    Ok(if counted { Trained { outcome: Outcome::Converged, ..trained } } else { trained })
}

/// The labels, or else the names of the columns of scores.
fn state_names(request: &Request) -> Names {
    let (count, columns) = (*request.states.start(), &request.input.columns);
    request.input.states.clone().unwrap_or_else(|| match Axis::State.check(columns) {
        Ok(()) if columns.len() == count => Names::new(columns),
        _ => Names::numbered("s", count),
    })
}

/// `data`, which holds numbers, with a gap at each step that has no label.
fn labelled_steps(data: &[Sequence]) -> Vec<Sequence> {
    let mut known = data.to_vec();
    for Sequence { values, labels, .. } in &mut known {
        let is_unknown = |&step: &usize| labels.as_ref().and_then(|it| it.get(step)).is_none();
        (0..values.len()).filter(is_unknown).for_each(|step| values.clear(step));
    }
    known
}

fn count_chain(model: &mut Model, data: &[Sequence], pseudocount: f64) {
    model.start.fill(pseudocount);
    model.transitions.matrix_mut().flat_mut().fill(pseudocount);
    for labels in data.iter().filter_map(|sequence| sequence.labels.as_ref()) {
        labels.iter().take(1).flatten().for_each(|state| model.start[state] += 1.0);
        for pair in labels.iter().zip(labels.iter().skip(1)).filter_map(|(from, to)| from.zip(to)) {
            model.transitions.matrix_mut()[pair] += 1.0;
        }
    }
    model
        .transitions
        .matrix_mut()
        .rows_mut()
        .chain([&mut model.start[..]])
        .for_each(to_probabilities);
}

/// Turns counts into probabilities. With no counts, they are uniform.
fn to_probabilities(row: &mut [f64]) {
    if normalize(row) == 0.0 {
        row.fill(1.0 / row.len() as f64);
    }
}

/// How often each state emitted each symbol.
struct SymbolCounts<'a> {
    symbols: &'a Names,
    counts: Matrix,
    /// How often each symbol was emitted by any state.
    totals: Vec<f64>,
}

impl<'a> SymbolCounts<'a> {
    fn new(data: &[Sequence], states: usize, symbols: &'a Names) -> Result<Self, OutOfMemory> {
        let mut counts = Matrix::try_zeros(states, symbols.len())?;
        let mut totals = vec![0.0; symbols.len()];
        for sequence in data {
            if let (Values::Symbols(codes), Some(labels)) = (&sequence.values, &sequence.labels) {
                for (state, symbol) in labels.iter().zip(codes.iter()).filter_map(|(a, b)| a.zip(b))
                {
                    counts[(state, symbol)] += 1.0;
                    totals[symbol] += 1.0;
                }
            }
        }
        Ok(Self { symbols, counts, totals })
    }

    /// The emissions, with `pseudocount` added to every count, or else with Good-Turing smoothing:
    /// the number of symbols that a state emitted once estimates how often it emits a new one. All
    /// the symbols that a state never emitted get one probability, which a file can state once.
    ///
    /// If `open` is set, a vocabulary of `words`, or one with rare symbols, gains an unknown
    /// symbol.
    fn family(
        self,
        pseudocount: Option<f64>,
        open: bool,
        words: bool,
    ) -> Result<Categorical, OutOfMemory> {
        let known = self.symbols.len();
        let rare = self.totals.iter().any(|&total| total <= 1.0);
        let open = open && (words || rare) && known < limits::SYMBOLS;
        let mut table = Matrix::try_zeros(self.counts.height(), known + usize::from(open))?;
        for (row, counts) in table.rows_mut().zip(self.counts.rows()) {
            let once = || counts.iter().zip(&self.totals).filter(|(count, _)| **count == 1.0);
            let new_words = once().filter(|(_, total)| **total == 1.0).count() as f64;
            let new_uses = once().count() as f64 - new_words;
            let unseen = counts.iter().filter(|&&count| count == 0.0).count().max(1) as f64;
            let zero = ((new_uses + PSEUDOCOUNT) / unseen).min(0.5);
            for (to, &count) in row.iter_mut().zip(counts) {
                *to = pseudocount.map_or(count.max(zero), |more| count + more);
            }
            row[known..].fill(pseudocount.unwrap_or(new_words + PSEUDOCOUNT));
            to_probabilities(row);
        }
        let mut name = String::from("<unknown>");
        while self.symbols.position(&name).is_some() {
            name = format!("<{name}>");
        }
        let symbols = Names::new(self.symbols.iter().chain(open.then_some(&name)));
        Ok(Categorical { symbols, probabilities: table, unknown: open.then_some(known) })
    }
}
