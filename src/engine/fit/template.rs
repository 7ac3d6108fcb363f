//! The model of one state that every start of a fit is made from. It has the simplest kind of
//! emissions that can express what was asked for.

use super::fitting::require;
use super::scale::first_dependent;
use super::terms::{Target, WantedEffect, find_column};
use super::{Request, Spread, TrainingData};
use crate::engine::data::{column_values, covariate_values};
use crate::math::Matrix;
use crate::model::distribution::{Support, WeightedData};
use crate::model::{
    Categorical, ColumnModel, Covariance, Emissions, Gaussian, Independent, Kind, Mixture, Model,
    ModelError, Names, Poisson, Role, Section, Table, Trials, quoted,
};

/// First guesses are made from about this many steps.
const GUESS_SAMPLE: usize = 4096;

/// A model of one state that roughly fits the whole data, with effects of zero on its emissions. If
/// `tied`, its spreads will be shared by any states that are made from it.
pub(super) fn one_state(request: &Request, tied: bool) -> Result<Model, ModelError> {
    let (fitting, width) = (request.fitting, request.columns.len());
    let shared = shared_parameters(request, tied)?;
    let effects: Vec<&WantedEffect> =
        request.effects.iter().filter(|it| !it.target.is_of_chain()).collect();
    let all_are = |support| request.columns.iter().all(|choice| choice.is_usual(support));
    let shares_spreads = shared.len() == width && shared.iter().all(|it| it.key() == "sd");
    let is_gaussian = all_are(Support::Real)
        && (shared.is_empty() || shares_spreads)
        && effects.iter().all(|effect| acts_on_all_means(effect, &effects, width));
    let is_mixture = request.components > 1 || fitting.emissions == Some(Kind::Mixture);

    let emissions = if let Some(symbols) = request.input.symbols() {
        let even = Matrix::filled(1, symbols.len(), 1.0 / symbols.len() as f64);
        Emissions::Categorical(Categorical::new(symbols.clone(), even))
    } else if is_gaussian && is_mixture {
        let weights = Matrix::filled(1, request.components, 1.0 / request.components as f64);
        Emissions::Mixture(Mixture { weights, components: normals(request, shares_spreads)? })
    } else if is_gaussian {
        Emissions::Gaussian(normals(request, shares_spreads)?)
    } else if is_mixture || fitting.has_full_covariance() {
        return Err(ModelError::general(
            "`--covariance` and `--components` need Gaussian columns that all have the same terms, \
             on their means alone, and no `--shared`",
        ));
    } else if all_are(Support::Counts) && shared.is_empty() && effects.is_empty() {
        let rates = Matrix::from_fn(1, width, |_, at| request.scales[at].moments.mean.max(1e-9));
        Emissions::Poisson(Poisson { rates })
    } else {
        let columns =
            (0..width).map(|at| column_model(request, at, &shared)).collect::<Result<_, _>>()?;
        Emissions::Independent(Independent { columns })
    };
    let mut model =
        Model::new(Names::numbered("s", 1), vec![1.0], Matrix::filled(1, 1, 1.0), emissions);
    for effect in effects {
        let table = table_of(request.input, &model, &effect.target)?;
        effect.add_to(&mut model, table)?;
    }
    Ok(model)
}

/// Whether every column's mean has an effect of this term, as in a Gaussian's table of effects.
pub(super) fn acts_on_all_means(
    effect: &WantedEffect,
    all: &[&WantedEffect],
    width: usize,
) -> bool {
    let on_mean = |it: &WantedEffect| match &it.target {
        Target::Column { column, key } if key.as_deref().is_none_or(|key| key == "mean") => {
            Some(*column)
        }
        _ => None,
    };
    let has = |column| all.iter().any(|it| it.term == effect.term && on_mean(it) == Some(column));
    on_mean(effect).is_some() && (0..width).all(has) && (width == 1 || !effect.shared)
}

/// The table that a formula's target names.
pub(super) fn table_of(
    input: &TrainingData,
    model: &Model,
    target: &Target,
) -> Result<Table, ModelError> {
    let (column, key) = match target {
        Target::Start => return Ok(Table::Start),
        Target::Transitions => return Ok(model.transitions.table()),
        Target::Column { column, key } => (column, key),
    };
    let is_own = |table: &Table| {
        table.section() == Section::Emissions
            && table.term().is_none()
            && table.column().is_none_or(|at| at == *column)
    };
    let own: Vec<Table> = model.tables().into_iter().filter(is_own).collect();
    let is_named = |table: &&Table| {
        let is_whole_row = table.column().is_none() && model.symbols().is_none();
        is_whole_row || key.as_deref().is_none_or(|key| key == table.key())
    };
    own.iter().find(is_named).copied().ok_or_else(|| {
        let keys: Vec<&str> = own.iter().map(|table| table.key()).collect();
        lacks_parameter(input, *column, key.as_deref().unwrap_or_default(), &keys)
    })
}

fn lacks_parameter(input: &TrainingData, column: usize, key: &str, keys: &[&str]) -> ModelError {
    let (name, key) = (input.column_name(column), quoted(key));
    ModelError::general(format!("{name} has no parameter {key}, only {}", keys.join(", ")))
}

/// The parameters that `--shared` names, and if `tied` every spread as well.
fn shared_parameters(request: &Request, tied: bool) -> Result<Vec<Table>, ModelError> {
    let keys = |at: usize| {
        let choice = &request.columns[at];
        let own = choice.distribution.parameters().iter().map(|definition| definition.key);
        own.chain(choice.zero.then_some("zero")).collect::<Vec<_>>()
    };
    let (mut tables, all) = (Vec::new(), 0..request.columns.len());
    for text in &request.fitting.shared {
        let table =
            |at, key: &str| Some(Table::of_column(at, keys(at).into_iter().find(|it| *it == key)?));
        let before = tables.len();
        match find_column(request.input, text).filter(|(at, _)| all.contains(at)) {
            Some((at, Some(key))) => {
                tables.push(
                    table(at, &key)
                        .ok_or_else(|| lacks_parameter(request.input, at, &key, &keys(at)))?,
                );
            }
            _ => tables.extend(all.clone().filter_map(|at| table(at, text))),
        }
        require(tables.len() > before, || {
            let example = all.clone().next().map_or("step.sd".into(), |at| {
                format!("{}.{}", request.input.column_key(at), keys(at).last().unwrap_or(&""))
            });
            format!("cannot share {}: name a column and a parameter, as in {example}", quoted(text))
        })?;
    }
    for (at, choice) in request.columns.iter().enumerate().filter(|_| tied) {
        let spreads = choice.distribution.parameters().iter().filter(|it| it.role == Role::Spread);
        tables.extend(spreads.map(|definition| Table::of_column(at, definition.key)));
    }
    tables.sort_unstable();
    tables.dedup();
    Ok(tables)
}

fn normals(request: &Request, tied: bool) -> Result<Gaussian, ModelError> {
    let (columns, is_full) = (request.scales.len(), request.fitting.has_full_covariance());
    let rows = request.input.sequences.iter().filter_map(|it| it.values.rows()).map(Matrix::rows);
    if is_full && let Some(at) = first_dependent(rows.flatten(), &request.scales) {
        return Err(ModelError::general(format!(
            "{} is a duplicate or a linear combination of the columns before it, so no covariance \
             matrix fits them: leave it out, or use `--covariance diagonal`",
            request.input.column_name(at)
        )));
    }
    let moments = |at: usize| request.scales[at % columns].moments;
    let means = Matrix::from_fn(1, request.components * columns, |_, at| moments(at).mean);
    let depth = if is_full { columns } else { 1 };
    let spreads = Matrix::from_fn(1, request.components * columns * depth, |_, at| {
        let is_variance = depth == 1 || at / columns % columns == at % columns;
        if is_variance { moments(at).variance } else { 0.0 }
    });
    let covariance = if is_full { Covariance::Full } else { Covariance::Diagonal };
    let tied = tied || request.fitting.covariance == Some(Spread::Tied);
    Ok(Gaussian { columns, means, spreads, covariance, tied })
}

fn column_model(request: &Request, at: usize, shared: &[Table]) -> Result<ColumnModel, ModelError> {
    let (input, choice) = (request.input, &request.columns[at]);
    let mut model = choice.column(&input.column_key(at));
    if let Some(symbols) = input.kind(at).symbols() {
        model = model.with_symbols(symbols.clone());
    }
    let stride = request.steps.div_ceil(GUESS_SAMPLE) | 1;
    let ordinary =
        |value: f64| if request.scales[at].is_outlying(value) { f64::NAN } else { value };
    let values: Vec<f64> =
        column_values(input.sequences, at).step_by(stride).map(ordinary).collect();
    let trials: Vec<f64> = match &choice.trials {
        Some(Trials::Column(name)) => {
            covariate_values(input.sequences, name).step_by(stride).collect()
        }
        Some(Trials::Fixed(count)) => vec![*count; values.len()],
        None => Vec::new(),
    };
    let data = WeightedData { values: &values, weights: &vec![1.0; values.len()], trials: &trials };
    model.guess(0, &data, 1e-6 * request.scales[at].moments.variance);
    let mut own = shared.iter().filter(|table| table.column() == Some(at));
    own.try_for_each(|table| model.share(table.key())).map(|()| model)
}
