//! Comparing each of the engine's answers with the log-space version.

use super::generate::Generator;
use super::reference::{Arc, LOG_ZERO, Tables, log_joint};
use crate::engine::*;
use crate::math::Matrix;
use crate::model::*;

#[track_caller]
pub fn same_log(got: f64, want: f64) {
    assert!(
        got == want || (got - want).abs() <= 1e-10 * want.abs().max(1.0),
        "{got} against {want}"
    );
}

#[track_caller]
pub fn same_shares(got: impl IntoIterator<Item = f64>, want: &[f64]) {
    let got: Vec<f64> = got.into_iter().collect();
    let near = |(got, want): (&f64, &f64)| (got - want).abs() <= 1e-9 * want.abs().max(1.0);
    assert!(got.len() == want.len() && got.iter().zip(want).all(near), "{got:?} against {want:?}");
}

pub fn states_of(path: &Path) -> Vec<usize> {
    path.states.iter().flatten().collect()
}

pub fn check_passes(engine: &Engine, data: &[Sequence], tables: &[Tables]) {
    let scores = engine.score(data).unwrap();
    for (score, tables) in scores.iter().zip(tables) {
        same_log(score.log_likelihood, tables.total);
        let first_zero = tables.alpha_offsets.iter().position(|&offset| offset == LOG_ZERO);
        assert_eq!(
            score.impossible_at,
            first_zero.or((tables.total == LOG_ZERO).then(|| tables.alpha.len() - 1))
        );
    }
    if let Some(error) = scores.iter().enumerate().find_map(|(at, score)| score.possible(at).err())
    {
        assert_eq!(engine.posteriors(data).err(), Some(error));
        Method::ALL
            .iter()
            .for_each(|&method| assert_eq!(engine.decode(data, method).err(), Some(error)));
        return;
    }
    for (posteriors, tables) in engine.posteriors(data).unwrap().iter().zip(tables) {
        posteriors
            .rows()
            .enumerate()
            .for_each(|(step, row)| same_shares(row.to_vec(), &tables.gamma(step)));
    }
    for &method in Method::ALL {
        for ((path, tables), sequence) in
            engine.decode(data, method).unwrap().iter().zip(tables).zip(data)
        {
            same_log(path.log_probability, log_joint(engine.model(), sequence, &states_of(path)));
            if method == Method::Viterbi {
                same_log(path.log_probability, tables.best);
                continue;
            }
            for (step, state) in states_of(path).into_iter().enumerate() {
                let shares =
                    if method == Method::Filter { tables.filter(step) } else { tables.gamma(step) };
                assert!(
                    shares.iter().all(|share| *share <= shares[state] + 1e-9),
                    "{method} at {step}"
                );
            }
        }
    }
}

pub fn check_counts(engine: &Engine, data: &[Sequence]) {
    let model = engine.model();
    let mut want = Counts::empty(model).unwrap();
    let mut emitted =
        Matrix::filled(model.states.len(), model.symbols().map_or(1, |symbols| symbols.len()), 0.0);
    for sequence in data {
        let (tables, last) = (Tables::new(model, sequence, true), sequence.len() - 1);
        if tables.total == LOG_ZERO {
            return assert!(matches!(engine.expect(data), Err(EngineError::Impossible { .. })));
        }
        want.log_likelihood += tables.total;
        want.start.iter_mut().zip(tables.gamma(0)).for_each(|(count, gamma)| *count += gamma);
        want.end.iter_mut().zip(tables.gamma(last)).for_each(|(count, gamma)| *count += gamma);
        for step in 0..=last {
            if let Observation::Symbol(Some(symbol)) = sequence.values.get(step) {
                tables
                    .gamma(step)
                    .iter()
                    .enumerate()
                    .for_each(|(state, gamma)| emitted[(state, symbol)] += gamma);
            }
            for (&Arc { from, to, .. }, xi) in tables
                .arcs_into(step + 1)
                .iter()
                .zip(if step < last { tables.xi(step) } else { Vec::new() })
            {
                let moves = to % tables.ages == 0;
                want.transitions[(from / tables.ages, to / tables.ages)] += f64::from(moves) * xi;
                if let Some(stays) = &mut want.stays {
                    (if moves { &mut stays.ended } else { &mut stays.went_on }).flat_mut()[from] +=
                        xi;
                }
            }
        }
    }
    let got = engine.expect(data).unwrap();
    same_log(got.log_likelihood, want.log_likelihood);
    same_shares(got.start, &want.start);
    same_shares(got.end, &want.end);
    same_shares(got.transitions.flat().to_vec(), want.transitions.flat());
    if let Some((got, want)) = got.stays.zip(want.stays) {
        same_shares(got.ended.into_flat(), want.ended.flat());
        same_shares(got.went_on.into_flat(), want.went_on.flat());
    }
    // However little data a state has, its row must come out in the right proportions.
    for (state, row) in emitted.rows_mut().enumerate().filter(|_| model.symbols().is_some()) {
        let ratio = |symbol| {
            model.emissions.ratio(&got.emissions, Table::Probabilities.at(state, symbol)).unwrap()
        };
        let total = crate::math::normalize(row);
        assert!(
            (ratio(0).whole - total).abs() <= 1e-8 * total + 1e-305,
            "{} against {total}",
            ratio(0).whole
        );
        if total > 1e-290 {
            same_shares((0..row.len()).map(|symbol| ratio(symbol).part / total), row);
        }
    }
}

pub fn check_trellis(trellis: &Trellis, tables: &Tables) {
    let states = 0..trellis.engine().model().states.len();
    for step in trellis.steps() {
        for (slot, _) in tables.alpha[step].iter().enumerate().filter(|_| !trellis.is_preview()) {
            let at = Slot { state: slot / tables.ages, age: slot % tables.ages };
            same_log(
                trellis.slot_alpha(step, at).ln(),
                tables.alpha[step][slot] + tables.alpha_offsets[step],
            );
            same_log(
                trellis.slot_beta(step, at).ln(),
                tables.beta[step][slot] + tables.beta_offsets[step],
            );
            same_log(
                trellis.slot_delta(step, at).ln(),
                tables.delta[step][slot] + tables.delta_offsets[step],
            );
        }
        if tables.total == LOG_ZERO {
            continue;
        }
        same_shares(
            states.clone().map(|state| trellis.gamma(step, state).to_f64()),
            &tables.gamma(step),
        );
        same_shares(
            states.clone().map(|state| trellis.filter(step, state).to_f64()),
            &tables.filter(step),
        );
        if step + 1 < trellis.steps().end {
            let mut want = Matrix::filled(states.len(), states.len(), 0.0);
            for (&Arc { from, to, .. }, xi) in
                tables.arcs_into(step + 1).iter().zip(tables.xi(step))
            {
                want[(from / tables.ages, to / tables.ages)] += xi;
            }
            let got = Matrix::from_fn(states.len(), states.len(), |from, to| {
                trellis.xi(step, from, to).to_f64()
            });
            same_shares(got.into_flat(), want.flat());
        }
    }
}

pub fn check_checkpoints(
    generator: &mut Generator,
    engine: &Engine,
    checkpoints: &Checkpoints,
    sequence: &Sequence,
    tables: &Tables,
) {
    same_log(checkpoints.score().log_likelihood, tables.total);
    let decoded = engine.decode(std::slice::from_ref(sequence), Method::Viterbi).ok();
    assert_eq!(checkpoints.path().map(states_of), decoded.map(|paths| states_of(&paths[0])));
    let steps = generator.below(sequence.len())..sequence.len();
    let scan = checkpoints.scan(engine, sequence, steps.clone()).unwrap();
    assert_eq!(checkpoints.posteriors(engine, sequence, steps.clone()).unwrap(), scan.posteriors);
    let trellis = checkpoints.forward_backward(engine, sequence, steps.clone()).unwrap();
    for (row, step) in steps.enumerate().filter(|_| tables.total > LOG_ZERO) {
        same_shares(scan.posteriors.row(row).to_vec(), &tables.gamma(step));
        let forecast = |state| trellis.forecast(step, state).to_f64();
        same_shares((0..scan.forecasts.width()).map(forecast), scan.forecasts.row(row));
        same_log(scan.surprises[row], trellis.surprise(step));
    }
    let boundary = checkpoints.blocks().last().unwrap().start;
    for start in
        [0, boundary.saturating_sub(2), generator.below(sequence.len()), sequence.len() - 1]
    {
        check_trellis(&checkpoints.trellis(engine, sequence, start..start + 4).unwrap(), tables);
        if let Some(preview) = Trellis::preview(engine, sequence, start..start + 4).unwrap() {
            check_trellis(&preview, tables);
        }
    }
}

pub fn check_all(generator: &mut Generator, engine: &Engine, data: &[Sequence]) {
    let tables: Vec<Tables> =
        data.iter().map(|sequence| Tables::new(engine.model(), sequence, false)).collect();
    check_passes(engine, data, &tables);
    check_counts(engine, data);
    check_checkpoints(
        generator,
        engine,
        &Checkpoints::new(engine, &data[0]).unwrap(),
        &data[0],
        &tables[0],
    );
}
