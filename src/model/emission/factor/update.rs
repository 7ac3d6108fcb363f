//! The M step of factors: Newton's method on the exact objective, within the parameters' limits.
//!
//! Each state of each factor is maximised by itself, unless a shared number joins it to others.

use foldhash::HashMap;

use super::objective::{Objective, Point};
use super::spread::VaryingSpread;
use super::{Coefficient, Factor, FactorStatistics};
use crate::math::newton::{Evaluation, Newton, Variable};
use crate::math::normalize;
use crate::model::distribution::{SpreadLimit, Support};
use crate::model::{
    Constraint, Effects, Entry, Link, NO_DATA, Parameterised, Remark, Rules, Statistics, Storage,
    Table,
};

/// An effect on a logarithm or on log-odds stops where a term of typical size changes them by this.
const LARGEST_EFFECT: f64 = 50.0;
/// With covariates, the odds between two symbols stop at 10¹² to 1.
const LARGEST_LOG_ODDS: f64 = 27.631;

/// ln 10⁻¹², where the estimate of a positive parameter stops if its range includes 0.
const LEAST_LOG: f64 = -27.631;

/// A number that the update may change.
struct Unknown {
    variable: Variable,
    /// The range that the minimum variance allows, on the link's scale.
    spread: (f64, f64),
}

/// One state of one factor.
struct FactorState {
    factor: usize,
    state: usize,
    /// Its coefficients, on their links' scales.
    linked: Vec<f64>,
    /// For each coefficient that is free, its position there and among the joint problem's
    /// unknowns.
    free: Vec<(usize, usize)>,
}

/// Factor states that are maximised together, because they share an unknown.
#[derive(Default)]
struct JointProblem {
    members: Vec<FactorState>,
    unknowns: Vec<Unknown>,
    /// The unknown that stands for each shared table.
    shared: HashMap<Table, usize>,
}

/// Updates the numbers of `family` and the effects on them, which `factors` were made from.
pub fn reestimate(
    family: &mut dyn Parameterised,
    effects: &mut Effects,
    factors: &[Factor],
    statistics: &Statistics,
    rules: &Rules,
    remarks: &mut Vec<Remark>,
) {
    for (Entry { table, state, column }, value) in maximise(factors, statistics, rules, remarks) {
        let slopes = effects.get_mut(table).map(|effect| &mut effect.slopes[..]);
        if let Some(numbers) = slopes.or(family.storage_mut(table).map(Storage::numbers_mut)) {
            numbers[state * numbers.len() / factors[0].states() + column] = value;
        }
    }
}

/// The new value of each entry that an update changes.
fn maximise(
    factors: &[Factor],
    statistics: &Statistics,
    rules: &Rules,
    remarks: &mut Vec<Remark>,
) -> Vec<(Entry, f64)> {
    let (none, mut changes, mut objectives) = (FactorStatistics::default(), Vec::new(), Vec::new());
    for (at, factor) in factors.iter().enumerate() {
        let statistics = statistics.factors.get(at).unwrap_or(&none);
        match factor.is_table() {
            true => update_table(factor, statistics, rules, remarks, &mut changes),
            false => objectives.push(Objective::new(factor, statistics, rules.pseudocount)),
        }
    }
    let mut groups = groups(&objectives, rules, remarks);
    let start = |group: &JointProblem| {
        let weight =
            |member: &FactorState| objectives[member.factor].statistics.weight(member.state);
        let variables = group.unknowns.iter().map(Unknown::bounded).collect();
        Newton::new(variables, group.members.iter().map(weight).sum())
    };
    let mut searches: Vec<Newton> = groups.iter().map(start).collect();
    // Within its new bounds a problem keeps to the limit, so a second round is the last.
    for round in 0..2 {
        while searches.iter().any(|search| search.trial().is_some()) {
            advance(&objectives, &groups, &mut searches);
        }
        for (group, search) in groups.iter_mut().zip(&mut searches).filter(|_| round == 0) {
            if group.limit_varying_spreads(&objectives, search.best(), rules) {
                *search = start(group);
            }
        }
    }
    for (group, search) in groups.iter().zip(&searches) {
        for member in &group.members {
            let factor = objectives[member.factor].factor;
            member.add_changes(factor, search.best(), &mut changes);
            for &(at, unknown) in &member.free {
                let table = factor.coefficients().nth(at).map(|(_, it)| it.table);
                let remark = |table| {
                    group.unknowns[unknown].remark(search.best()[unknown], table, member.state)
                };
                remarks.extend(table.and_then(remark));
            }
        }
    }
    changes
}

/// ∂ ln P / ∂ link(entry), for each entry of `table`.
pub fn gradient(factors: &[Factor], statistics: &Statistics, table: Table) -> Vec<f64> {
    let count = |factor: &Factor| factor.coefficients().filter(|(_, it)| it.table == table).count();
    let width: usize = factors.iter().map(count).sum();
    let mut gradient = vec![0.0; width * factors[0].states()];
    for (factor, statistics) in factors.iter().zip(&statistics.factors).filter(|it| count(it.0) > 0)
    {
        let points: Vec<Point> = (0..factor.states()).map(|it| (it, factor.linked(it))).collect();
        let evaluate = || Objective::new(factor, statistics, 0.0).evaluate(&points);
        let evaluations = (!factor.is_table()).then(evaluate);
        for &(state, _) in &points {
            let own = factor.coefficients().enumerate().filter(|(_, (_, it))| it.table == table);
            for (at, (parameter, coefficient)) in own {
                let base = factor.parameters[parameter].base(state);
                gradient[state * width + coefficient.index] = match &evaluations {
                    _ if !factor.parameters[parameter].link().apply(base).is_finite() => 0.0,
                    Some(evaluations) => evaluations[state].gradient[at],
                    None => statistics.count(at, state) - base * statistics.weight(state),
                };
            }
        }
    }
    gradient
}

/// The M step of a table of symbols' probabilities, which has a closed form.
fn update_table(
    factor: &Factor,
    statistics: &FactorStatistics,
    rules: &Rules,
    remarks: &mut Vec<Remark>,
    changes: &mut Vec<(Entry, f64)>,
) {
    let table = factor.parameters[0].coefficients[0].table;
    for state in 0..factor.states() {
        let mut row: Vec<f64> = factor.parameters.iter().map(|it| it.base(state)).collect();
        let entry = |symbol| table.at(state, symbol);
        if !rules.reestimate(&mut row, |symbol| statistics.count(symbol, state), entry) {
            remarks.push(Remark::NoData { table, state });
        }
        changes.extend((0..).map(entry).zip(row));
    }
}

/// Divides the free coefficients of all factors and states into independent problems.
fn groups(objectives: &[Objective], rules: &Rules, remarks: &mut Vec<Remark>) -> Vec<JointProblem> {
    let mut groups: Vec<JointProblem> = Vec::new();
    for (index, objective) in objectives.iter().enumerate() {
        let factor = objective.factor;
        let sizes: Vec<f64> =
            (0..factor.terms.len()).map(|it| objective.typical_size(it)).collect();
        let shared =
            || factor.coefficients().filter(|(_, it)| it.is_shared).map(|(_, it)| it.table);
        for state in 0..factor.states() {
            let has_data = objective.statistics.weight(state) >= NO_DATA;
            let joins =
                |group: &JointProblem| shared().any(|table| group.shared.contains_key(&table));
            let joined = shared().next().and_then(|_| groups.iter().rposition(joins));
            let position = joined.unwrap_or_else(|| {
                groups.push(JointProblem::default());
                groups.len() - 1
            });
            let (group, linked) = (&mut groups[position], factor.linked(state));
            let (spread, mut free) = (factor.spread_limit(state, rules), Vec::new());
            for (at, (parameter, coefficient)) in factor.coefficients().enumerate() {
                if factor.is_fixed(state, parameter, coefficient, rules) {
                    continue;
                } else if !has_data && !coefficient.is_shared {
                    let remark = Remark::NoData { table: coefficient.table.base(), state };
                    remarks.extend((remarks.last() != Some(&remark)).then_some(remark));
                    continue;
                }
                let size = coefficient.term.map(|term| sizes[term]);
                let unknown = factor.unknown(state, parameter, linked[at], size, spread.as_ref());
                free.push((at, group.add(unknown, coefficient)));
            }
            group.members.push(FactorState { factor: index, state, linked, free });
        }
    }
    groups
}

/// Evaluates every unfinished search at its trial point, with one pass over each factor's data.
fn advance(objectives: &[Objective], groups: &[JointProblem], searches: &mut [Newton]) {
    let mut wanted: Vec<Vec<(usize, &FactorState, Point)>> = vec![Vec::new(); objectives.len()];
    let mut totals = Vec::new();
    for (index, (group, search)) in groups.iter().zip(&*searches).enumerate() {
        totals.push(search.trial().map(|trial| Evaluation::zeros(trial.len())));
        let Some(trial) = search.trial() else { continue };
        for member in group.members.iter().filter(|member| !member.free.is_empty()) {
            wanted[member.factor].push((index, member, (member.state, member.at(trial))));
        }
    }
    for (objective, wanted) in objectives.iter().zip(wanted).filter(|(_, it)| !it.is_empty()) {
        let (members, points): (Vec<_>, Vec<_>) =
            wanted.into_iter().map(|(group, member, point)| ((group, member), point)).unzip();
        for ((group, member), found) in members.into_iter().zip(objective.evaluate(&points)) {
            let Some(total) = &mut totals[group] else { continue };
            total.value += found.value;
            for &(i, row) in &member.free {
                total.gradient[row] += found.gradient[i];
                for &(j, column) in &member.free {
                    total.hessian[(row, column)] += found.hessian[(i, j)];
                }
            }
        }
    }
    for (search, total) in searches.iter_mut().zip(totals) {
        total.inspect(|total| search.advance(total));
    }
}

impl JointProblem {
    /// The position of `unknown`, which is that of its earlier copies if it is shared.
    fn add(&mut self, unknown: Unknown, coefficient: &Coefficient) -> usize {
        let next = self.unknowns.len();
        let position = match coefficient.is_shared {
            true => *self.shared.entry(coefficient.table).or_insert(next),
            false => next,
        };
        match self.unknowns.get_mut(position) {
            Some(earlier) => earlier.narrow(unknown.spread),
            None => self.unknowns.push(unknown),
        }
        position
    }

    /// Bounds the effects on spreads if the estimates `found` pass the minimum variance at some
    /// step, and returns whether they do.
    fn limit_varying_spreads(
        &mut self,
        objectives: &[Objective],
        found: &[f64],
        rules: &Rules,
    ) -> bool {
        let spreads = Vec::from_iter(self.members.iter().filter_map(|member| {
            Some((member, VaryingSpread::of(&objectives[member.factor], member.state, rules)?))
        }));
        let is_exceeded = spreads.iter().any(|(member, it)| it.is_exceeded(&member.at(found)));
        for (member, spread) in spreads.iter().filter(|_| is_exceeded) {
            for (position, bounds) in spread.bounds(&member.linked) {
                if let Some(&(_, unknown)) = member.free.iter().find(|it| it.0 == position) {
                    self.unknowns[unknown].narrow(bounds);
                }
            }
        }
        is_exceeded
    }
}

impl Unknown {
    fn narrow(&mut self, (least, greatest): (f64, f64)) {
        self.spread = (self.spread.0.max(least), self.spread.1.min(greatest));
    }

    /// The variable within the minimum variance too. A number that starts beyond a limit is not
    /// moved back to it, which could lower ln P.
    fn bounded(&self) -> Variable {
        let Variable { start, least, greatest, .. } = self.variable;
        let least = least.max(self.spread.0).min(start);
        Variable { least, greatest: greatest.min(self.spread.1).max(start), ..self.variable }
    }

    /// The remark to make if the estimate `value` is at a limit.
    fn remark(&self, value: f64, table: Table, state: usize) -> Option<Remark> {
        // A probability near 1 fixes its log-odds only roughly, so the comparison needs slack.
        let slack = if self.variable.scale.is_finite() { 1e-3 * self.variable.scale } else { 0.0 };
        let is_outside =
            |least: f64, greatest: f64| value <= least + slack || value >= greatest - slack;
        if is_outside(self.spread.0, self.spread.1) {
            return Some(Remark::MinVariance { state });
        }
        is_outside(self.variable.least, self.variable.greatest)
            .then_some(Remark::Limit { table, state })
    }
}

impl FactorState {
    /// Its coefficients, given the values of the joint problem's unknowns.
    fn at(&self, unknowns: &[f64]) -> Vec<f64> {
        let mut linked = self.linked.clone();
        self.free.iter().for_each(|&(at, unknown)| linked[at] = unknowns[unknown]);
        linked
    }

    fn add_changes(&self, factor: &Factor, unknowns: &[f64], changes: &mut Vec<(Entry, f64)>) {
        let (linked, mut weights, mut has_moved) = (self.at(unknowns), Vec::new(), false);
        for (at, (parameter, coefficient)) in factor.coefficients().enumerate() {
            let (definition, is_new) =
                (factor.parameters[parameter].definition, linked[at] != self.linked[at]);
            let value = match (coefficient.term, definition.constraint) {
                (Some(_), _) => linked[at],
                (None, Constraint::Simplex) => {
                    weights.push(linked[at].exp());
                    has_moved |= is_new;
                    continue;
                }
                (None, Constraint::Angle) => Support::Circle.canonical(linked[at]),
                (None, constraint) => constraint
                    .link()
                    .invert(linked[at])
                    .clamp(definition.range.0, definition.range.1),
            };
            changes.extend(is_new.then_some((coefficient.entry(self.state), value)));
        }
        if has_moved {
            normalize(&mut weights);
            let entries = factor.parameters.iter().map(|it| it.coefficients[0].entry(self.state));
            changes.extend(entries.zip(weights));
        }
    }
}

impl Factor {
    /// The reference symbol, against which log-odds are taken: the first that is possible.
    fn reference(&self, state: usize) -> usize {
        self.parameters.iter().position(|parameter| parameter.base(state) > 0.0).unwrap_or(0)
    }

    /// Whether the update must leave `coefficient` of parameter `at` as it is.
    fn is_fixed(&self, state: usize, at: usize, coefficient: &Coefficient, rules: &Rules) -> bool {
        let parameter = &self.parameters[at];
        let is_frozen = |it: &Coefficient| rules.frozen.holds(it.entry(state), it.is_shared);
        // A row of probabilities is scaled as a whole, so one frozen entry fixes the others too.
        let is_fixed_by_row = || {
            let any_frozen = || self.parameters.iter().any(|it| is_frozen(&it.coefficients[0]));
            at == self.reference(state) || (coefficient.term.is_none() && any_frozen())
        };
        is_frozen(coefficient)
            || !parameter.link().apply(parameter.base(state)).is_finite()
            || (parameter.definition.constraint == Constraint::Simplex && is_fixed_by_row())
    }

    pub(super) fn spread_limit(&self, state: usize, rules: &Rules) -> Option<SpreadLimit> {
        let variance = rules.min_variances.get(self.column).copied().unwrap_or(0.0);
        let values: Vec<f64> = self.parameters.iter().map(|it| it.base(state)).collect();
        self.distribution.spread_limit(variance.sqrt(), &values)
    }

    /// The base of a parameter, or an effect on it of a term with this typical `size`.
    fn unknown(
        &self,
        state: usize,
        at: usize,
        start: f64,
        size: Option<f64>,
        spread: Option<&SpreadLimit>,
    ) -> Unknown {
        let (definition, link) = (self.parameters[at].definition, self.parameters[at].link());
        let scale = if definition.constraint == Constraint::Real { f64::INFINITY } else { 1.0 };
        let unbounded = (f64::NEG_INFINITY, f64::INFINITY);
        let (least, greatest) = match size {
            Some(_) if link == Link::Identity => unbounded,
            Some(size) => (-LARGEST_EFFECT / size, LARGEST_EFFECT / size),
            None if definition.constraint == Constraint::Simplex => {
                let reference = self.parameters[self.reference(state)].base(state).ln();
                (reference - LARGEST_LOG_ODDS, reference + LARGEST_LOG_ODDS)
            }
            // A rate may be 0 in a model, but an estimate that reached 0 could never leave it.
            None if definition.limits.0 == 0.0 => (LEAST_LOG, link.apply(definition.limits.1)),
            None => (link.apply(definition.limits.0), link.apply(definition.limits.1)),
        };
        // With effects, the base is the spread at no particular step.
        let spread =
            spread.filter(|(parameter, _)| *parameter == at && !self.parameters[at].varies());
        Unknown {
            variable: Variable { start, least, greatest, scale: scale / size.unwrap_or(1.0) },
            spread: spread
                .map_or(unbounded, |(_, it)| (link.apply(*it.start()), link.apply(*it.end()))),
        }
    }
}
