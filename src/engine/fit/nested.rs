//! Extending a given model by effects of zero, and training it from there. Unlike a new fit, this
//! keeps everything else about the model, so the change in ln P is due to the effects alone.

use super::fitting::require;
use super::template::{acts_on_all_means, table_of};
use super::terms::{Target, listed_effects, targets, wanted_effects};
use super::{Candidate, Fitting, Formula, TrainingData};
use crate::engine::Watch;
use crate::engine::data::total_steps;
use crate::engine::train::{PointMasses, TrainError, Trainer, Training, min_variances};
use crate::math::Matrix;
use crate::model::{
    Axis, Covariance, DistributionChoice, Emissions, Frozen, Independent, Kind, Model, ModelError,
    Names, Part, Section, Sequence, Table,
};

impl TrainingData<'_> {
    /// `model` with an effect of zero for each term of `formula`, and its `frozen` numbers. The
    /// sequences must hold the terms, which [`TrainingData::with_terms`] ensures.
    pub fn with_effects(
        &self,
        model: &Model,
        frozen: &Frozen,
        formula: &Formula,
    ) -> Result<(Model, Frozen), ModelError> {
        // The model's own effects are listed too, since a new term may be collinear with them.
        let mut fitting = Fitting::default().like(model, &self.columns);
        let columns =
            Vec::from_iter(model.emissions.column_models().iter().map(DistributionChoice::of));
        let own = listed_effects(self, &fitting, &columns)?.len();
        fitting.formulas.push(formula.clone());
        let all = wanted_effects(self, &fitting, &columns)?;
        let (new, listed) = (&all[own..], Vec::from_iter(&all));
        let kind = model.emissions.kind();
        require(
            kind != Kind::Scores || formula.is_of_chain(),
            || "scores take no effects: name transitions or start",
        )?;
        let has_joint_tables = matches!(kind, Kind::Gaussian | Kind::Mixture | Kind::Poisson);
        let needs_columns = has_joint_tables
            && !formula.is_of_chain()
            && !new.iter().all(|effect| acts_on_all_means(effect, &listed, self.width()));
        let (mut model, frozen) = match needs_columns {
            true => self.by_columns(model, frozen)?,
            false => (model.clone(), frozen.clone()),
        };
        let before = model.effects.list.len();
        for effect in new {
            let table = table_of(self, &model, &effect.target)?;
            effect.add_to(&mut model, table)?;
        }
        require(model.effects.list.len() > before, || "the model already has that effect")?;
        self.record_levels(&mut model);
        Ok((model, frozen))
    }

    /// The tables of `model` that the target of `formula` names.
    pub fn targeted(&self, model: &Model, formula: &Formula) -> Result<Vec<Table>, ModelError> {
        let is_named = |table: &Table| table.column().is_none() && table.key() == formula.target;
        if let Some(table) =
            model.tables().into_iter().filter(|it| it.term().is_none()).find(is_named)
        {
            return Ok(vec![table]);
        }
        let mut tables = Vec::new();
        for target in targets(self, &Fitting::default(), formula)? {
            let table = table_of(self, model, &target)?;
            // A table of several columns is found under any key, such as `sd` for the means.
            let is_meant = match &target {
                Target::Column { key: Some(key), .. } => table.key().starts_with(key),
                _ => true,
            };
            if is_meant {
                tables.push(table);
            }
        }
        Ok(tables)
    }

    /// The same model with independent columns, in which each parameter has effects of its own.
    fn by_columns(&self, old: &Model, held: &Frozen) -> Result<(Model, Frozen), ModelError> {
        let (states, width) = (old.states.len(), self.width());
        let is_emitted = |table: &Table| table.section() == Section::Emissions;
        let is_joint = old.effects.list.iter().any(|it| is_emitted(&it.base) && it.shared);
        let (distribution, tied) = match &old.emissions {
            _ if is_joint && width > 1 => None,
            Emissions::Gaussian(it) if it.covariance == Covariance::Diagonal || width == 1 => {
                Some(("normal", it.tied))
            }
            Emissions::Poisson(_) => Some(("poisson", false)),
            _ => None,
        }
        .ok_or_else(|| {
            ModelError::general(
                "this model's columns are not independent, so a term can only act on all their \
                 means: write `means ~ TERM`",
            )
        })?;
        let choice = DistributionChoice::parse(distribution)?;
        let mut columns = Vec::from_iter((0..width).map(|at| choice.column(&self.column_key(at))));
        columns.iter_mut().filter(|_| tied).try_for_each(|column| column.share("sd"))?;
        let emissions = Emissions::Independent(Independent { columns });
        let mut blank =
            Model::new(Names::numbered("s", 1), vec![1.0], Matrix::filled(1, 1, 1.0), emissions);
        blank.select(Axis::State, &vec![0; states])?;

        let mut model = Model { emissions: blank.emissions, ..old.clone() };
        model.effects.list.retain(|effect| !is_emitted(&effect.base));
        let mut frozen = held.clone();
        frozen.0.retain(|part| !is_emitted(&part.table()));
        for table in old.tables().into_iter().filter(is_emitted) {
            let is_spread = [Table::Variances, Table::Covariances].contains(&table);
            let key = choice.distribution.parameters()[usize::from(is_spread)].key;
            for entry in old.entries(table) {
                let mut to = Table::of_column(entry.column, key);
                if let Some(effect) = old.effects.get(table) {
                    to = model.add_effect(to, &old.terms()[effect.term].name, effect.shared)?;
                }
                let value = old.get(entry);
                model.row_mut(to, entry.state)[0] = if is_spread { value.sqrt() } else { value };
                if held.contains(entry) {
                    frozen.0.insert(Part::Entry(to.at(entry.state, 0)));
                }
            }
        }
        Ok((model, frozen))
    }
}

impl Candidate {
    /// Trains `model` from its own values. `each` is called after every update.
    pub fn trained_from(
        model: Model,
        data: &[Sequence],
        training: &Training,
        watch: &Watch,
        each: impl FnMut(&Trainer),
    ) -> Result<Self, TrainError> {
        let masses = PointMasses::find(data, &min_variances(&model, data));
        let mut trainer = Trainer::new(model, data, training, watch)?;
        trainer.converge(data, watch, each)?;
        let spurious = trainer.narrowing(&masses).is_spurious();
        let mut candidate = Self { spurious, ..Self::only(trainer.finish(), total_steps(data)) };
        candidate.criteria.parameters = candidate.trained.model.free_parameters(&training.frozen);
        Ok(candidate)
    }
}
