//! Choosing the distribution of each `auto` column, by BIC.

use std::sync::Arc;

use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::run::Run;
use super::sample::sample;
use super::search::{SAMPLE, Search};
use super::starts::Initialiser;
use super::{Fitting, Request, TrainingData};
use crate::engine::data::{column_values, total_steps};
use crate::engine::train::{PointMasses, TrainError, Trainer};
use crate::engine::{Engine, Method, Path, Watch};
use crate::math::parallel;
use crate::model::{Criteria, DistributionChoice, Names, Sequence};

/// The distributions that were tried for one column.
pub(super) struct Ranking {
    pub column: usize,
    /// Each distribution with its BIC, the best first.
    pub ranked: Vec<(DistributionChoice, f64)>,
}

/// `request` with the best distribution for each of its `auto` columns, given `states`.
///
/// One search finds the states. Then each column in turn tries each distribution that suits it, in
/// a run that begins from the best path of that search.
pub(super) fn resolve<'a>(
    request: &Request<'a>,
    states: usize,
    watch: &Watch,
) -> Result<(Request<'a>, Vec<Ranking>), TrainError> {
    let (mut chosen, mut rankings) = (request.clone(), Vec::new());
    if !request.columns.iter().any(|choice| choice.auto) {
        return Ok((chosen, rankings));
    }
    let data = &*sample(request.input.sequences, &request.scales, SAMPLE);
    let labelled = match request.input.states {
        Some(_) => data.to_vec(),
        None => with_best_paths(request, data, states, watch)?,
    };
    for at in (0..request.columns.len()).filter(|&at| request.columns[at].auto) {
        let kind = request.input.kind(at);
        let attempt = |choice: DistributionChoice| {
            let trial = chosen.with_column(at, choice.clone()).ok()?;
            match bic(&trial, data, &labelled, states, watch) {
                // It lacks a parameter that a formula or `--shared` names.
                Err(TrainError::Refused(_)) => None,
                bic => Some(bic.map(|bic| (choice, bic))),
            }
        };
        let choices =
            DistributionChoice::suitable(kind, column_values(request.input.sequences, at));
        let mut ranked: Vec<_> =
            parallel::map(choices, attempt).into_iter().flatten().collect::<Result<_, _>>()?;
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((best, _)) = ranked.first() {
            chosen = chosen.with_column(at, best.clone())?;
        }
        rankings.push(Ranking { column: at, ranked });
    }
    Ok((chosen, rankings))
}

/// `data`, labelled with its best paths under a fit with a constant chain.
fn with_best_paths(
    request: &Request,
    data: &[Sequence],
    states: usize,
    watch: &Watch,
) -> Result<Vec<Sequence>, TrainError> {
    let input = &TrainingData { sequences: data, ..request.input.clone() };
    let fitting = &Fitting { continuous: false, durations: None, ..request.fitting.clone() };
    let steps = total_steps(data);
    let mut plain = Request { input, fitting, steps, ..request.clone() };
    plain.effects.retain(|effect| !effect.target.is_of_chain());
    let model = Search::new(&plain, states, watch, &|_, _| {}).run()?.trained.model;
    let paths = Engine::new(model).watching(watch.clone()).decode(data, Method::Viterbi)?;
    let label =
        |(path, it): (Path, &Sequence)| Sequence { labels: Some(path.states), ..it.clone() };
    Ok(paths.into_iter().zip(data).map(label).collect())
}

/// The BIC of one run that starts from the labelled data. It is infinite if the run is spurious.
fn bic(
    request: &Request,
    data: &[Sequence],
    labelled: &[Sequence],
    states: usize,
    watch: &Watch,
) -> Result<f64, TrainError> {
    let blank = request.blank(Names::numbered("s", states), false)?;
    let rules = Arc::new(request.rules(&blank));
    let initialiser = Initialiser::new(&blank, data, &request.scales, &rules, watch)?;
    let start = initialiser.estimate(labelled, 1.0, &mut Pcg64::seed_from_u64(0))?;
    let trainer =
        Trainer::with_rules(Arc::clone(&rules), start.into(), data, &request.training, watch)?;
    let mut run = Run::new(trainer, 0.01, Arc::new(PointMasses::find(data, &rules.min_variances)));
    run.advance(50, data, watch)?;
    let (log_likelihood, steps) = (run.rank_key().objective, total_steps(data));
    let criteria = Criteria { log_likelihood, parameters: blank.parameters(), steps };
    Ok(if run.rank_key().sound { criteria.bic() } else { f64::INFINITY })
}
