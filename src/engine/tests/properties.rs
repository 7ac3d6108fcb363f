//! What must hold of every model and every sequence.

use fearless_simd::Level;

use super::checks::*;
use super::generate::{Generator, SHAPES};
use super::reference::{LOG_ZERO, Tables, all_paths, log_joint, log_sum, normalized_from_logs};
use crate::engine::*;

use crate::model::*;

/// Runs `check` on `count` seeds, or on `HMM_TUI_ROUNDS` times as many.
pub fn for_seeds(count: u64, check: impl Fn(&mut Generator) + std::panic::RefUnwindSafe) {
    let rounds = std::env::var("HMM_TUI_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for seed in 0..count * rounds {
        assert!(
            std::panic::catch_unwind(|| check(&mut Generator::new(seed))).is_ok(),
            "seed {seed}"
        );
    }
}

/// Checks the log-space version against a sum over all paths, and the engine against that version.
pub fn check_by_enumeration(generator: &mut Generator, model: Model, sequence: Sequence) {
    let (states, len) = (model.states.len(), sequence.len());
    let joints: Vec<f64> =
        all_paths(states, len).map(|path| log_joint(&model, &sequence, &path)).collect();
    let tables = Tables::new(&model, &sequence, false);
    same_log(tables.total, log_sum(joints.iter().copied()));
    same_log(tables.best, joints.iter().copied().fold(LOG_ZERO, f64::max));
    for step in (0..len).filter(|_| tables.total > LOG_ZERO) {
        let shares = normalized_from_logs(joints.clone());
        let through = |state| {
            let paths = all_paths(states, len).zip(&shares).filter(|(path, _)| path[step] == state);
            paths.map(|(_, share)| share).sum()
        };
        same_shares((0..states).map(through), &tables.gamma(step));
    }
    check_all(generator, &Engine::new(model), &[sequence]);
}

#[test]
fn the_log_space_version_agrees_with_enumeration_and_so_does_the_engine() {
    for_seeds(400, |generator| {
        let (states, len) = (1 + generator.below(3), 1 + generator.below(5));
        let model = generator.model(states);
        let sequence = generator.sequence(&model, len, true);
        check_by_enumeration(generator, model, sequence);
    });
}

#[test]
fn many_uneven_sequences_with_labels() {
    for_seeds(80, |generator| {
        let states = [2, 3, 5, 7, 9, 18][generator.below(6)];
        let (model, has_outliers) = (generator.model(states), generator.chance(0.5));
        let mut data = Vec::new();
        for _ in 0..2 + generator.below(20) {
            let len = if generator.chance(0.05) { 1100 } else { 1 + generator.below(30) };
            let mut sequence = generator.sequence(&model, len, has_outliers);
            let label = |_| generator.chance(0.01).then(|| generator.below(states));
            sequence.labels = Some((0..len).map(label).collect());
            data.push(sequence);
        }
        check_all(generator, &Engine::new(model), &data);
    });
}

#[test]
fn long_sequences_on_chains_that_mix_slowly_or_never() {
    for_seeds(90, |generator| {
        let states = [2, 2, 3, 4, 5, 11][generator.below(6)];
        let (model, has_outliers) = (generator.model(states), generator.chance(0.5));
        // Each of these is a length at which the data is cut in another way.
        let len = [341, 1024, 4096, 2048, 8192][generator.below(if states > 4 { 3 } else { 5 })]
            + generator.below(3)
            - 1;
        let sequence = generator.sequence(&model, len, has_outliers);
        check_all(generator, &Engine::new(model), &[sequence]);
    });
}

#[test]
fn long_stays_whose_old_ages_fall_under_epsilon() {
    for_seeds(24, |generator| {
        let (states, max) = (2 + generator.below(2), 30 + generator.below(30));
        let kind = if generator.chance(0.5) { Kind::Scores } else { Kind::Gaussian };
        let mut model = generator.plain(states, SHAPES[0], kind);
        generator.add_durations_up_to(&mut model, max);
        let mut data = Vec::new();
        for len in [1200, 70, 64, 40, 33, 9, 1] {
            let mut sequence = generator.sequence(&model, len, true);
            // Strong evidence against a state over many steps pushes its old ages below ε.
            if let Values::Numbers(rows) = &mut sequence.values {
                let sharpness = if kind == Kind::Scores { 25.0 } else { 2.0 };
                rows.flat_mut().iter_mut().for_each(|value| *value *= sharpness);
            }
            data.push(sequence);
        }
        check_all(generator, &Engine::new(model), &data);
    });
}

/// A model with stays of up to `max` steps, and data that drops starts, forbids states and has
/// gaps.
fn with_long_stays(
    generator: &mut Generator,
    max: usize,
    lens: &[usize],
) -> (Model, Vec<Sequence>) {
    let (states, shape) = (2 + generator.below(2), SHAPES[generator.below(SHAPES.len())]);
    let kind = [Kind::Scores, Kind::Gaussian, Kind::Categorical][generator.below(3)];
    let mut model = generator.plain(states, shape, kind);
    generator.add_durations_up_to(&mut model, max);
    if let Some(Durations::Poisson { rates, .. }) = model.transitions.durations_mut() {
        rates[0] = 0.7 * max as f64;
    }
    let has_outliers = generator.chance(0.5);
    let data = lens.iter().map(|&len| generator.sequence(&model, len, has_outliers)).collect();
    (model, data)
}

#[test]
fn long_durations_go_by_whole_stays() {
    for_seeds(12, |generator| {
        let max = [128, 131, 512][generator.below(3)];
        let (model, mut data) =
            with_long_stays(generator, max, &[if max < 512 { 1100 } else { 40 }, 70, 8, 1]);
        let label = |_| generator.chance(0.03).then(|| generator.below(2));
        data[1].labels = Some((0..70).map(label).collect());
        check_all(generator, &Engine::new(model), &data);
    });
}

#[test]
fn a_pass_by_stays_is_the_same_in_stretches_of_any_size() {
    for_seeds(40, |generator| {
        let max = 1 + generator.below(40);
        let (model, data) = with_long_stays(generator, max, &[150]);
        let (tables, engine) = (Tables::new(&model, &data[0], false), Engine::new(model));
        let trellis = Checkpoints::new(&engine, &data[0]).unwrap();
        let trellis = trellis.forward_backward(&engine, &data[0], 0..150).unwrap();
        let mut pass = engine.by_stays(0).unwrap().unwrap();
        (pass.forecasts, pass.stretch_steps) = (true, 1 + generator.below(60));
        let mut left = 150;
        let total = pass.smooth(&data[0], None, |stretch, gamma| {
            assert_eq!(std::mem::replace(&mut left, stretch.steps.start), stretch.steps.end);
            for (row, step) in stretch.steps.clone().enumerate() {
                same_shares(gamma.row(row).to_vec(), &tables.gamma(step));
                let forecast = |state| trellis.forecast(step, state).to_f64();
                same_shares((0..gamma.width()).map(forecast), stretch.forecasts.row(row));
            }
        });
        same_log(total.unwrap().unwrap_or(LOG_ZERO), tables.total);
        assert_eq!(left, if tables.total == LOG_ZERO { 150 } else { 0 });
    });
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [None];
    [Some(best)].into_iter().chain(lower).flatten().collect()
}

#[test]
fn every_instruction_set_gives_the_right_answers() {
    for_seeds(12, |generator| {
        let states = [2, 3, 7, 13, 35, 70][generator.below(6)];
        let model = generator.model(states);
        let data = [
            generator.sequence(&model, if states > 13 { 12 } else { 1100 }, false),
            generator.sequence(&model, 11, false),
            generator.sequence(&model, 10, false),
        ];
        for level in levels() {
            check_all(generator, &Engine { level, ..Engine::new(model.clone()) }, &data);
        }
    });
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let pools =
        [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for (seed, shape) in SHAPES.into_iter().enumerate() {
        let mut generator = Generator::new(seed as u64);
        let model = generator.plain(
            3,
            shape,
            if seed % 2 == 0 { Kind::Categorical } else { Kind::Gaussian },
        );
        let data = [70_000, 900, 30].map(|len| generator.sequence(&model, len, false));
        let engine = Engine::new(model);
        let all = || {
            (
                engine.score(&data),
                engine.expect(&data),
                engine.posteriors(&data),
                engine.decode(&data, Method::Viterbi),
            )
        };
        assert!(pools[0].install(all) == pools[1].install(all), "{shape:?}");
    }
}

#[test]
fn edited_checkpoints_equal_fresh_ones() {
    for_seeds(14, |generator| {
        let states = 2 + generator.below(2);
        let engine = Engine::new(generator.model(states));
        let mut sequence = generator.sequence(engine.model(), 9000, false);
        let mut checkpoints = Checkpoints::new(&engine, &sequence).unwrap();
        for _ in 0..4 {
            let start = [
                0,
                sequence.len(),
                checkpoints.blocks().last().unwrap().start,
                generator.below(sequence.len()),
            ][generator.below(4)];
            let removed = start..sequence.len().min(start + [0, 1, 3000][generator.below(3)]);
            let len = [0, 1, 700][generator.below(3)];
            let inserted = generator.sequence(engine.model(), len, true);
            sequence.splice(removed.clone(), &inserted);
            if sequence.is_empty() {
                return;
            }
            checkpoints.edit(&engine, &sequence, removed, len).unwrap();
            check_checkpoints(
                generator,
                &engine,
                &checkpoints,
                &sequence,
                &Tables::new(engine.model(), &sequence, false),
            );
        }
    });
}

#[test]
fn a_stream_is_filtered_like_the_whole() {
    for_seeds(60, |generator| {
        let model = generator.model(3);
        let sequence = generator.sequence(&model, 300, true);
        let tables = Tables::new(&model, &sequence, false);
        let mut filter = Filter::new(&Engine::new(model));
        while filter.steps() < sequence.len() {
            let steps =
                filter.steps()..sequence.len().min(filter.steps() + 1 + generator.below(40));
            match filter.push(&sequence.slice(steps.clone())) {
                Ok(rows) => steps
                    .zip(rows.rows())
                    .for_each(|(step, row)| same_shares(row.to_vec(), &tables.filter(step))),
                Err(error) => {
                    let step =
                        tables.alpha_offsets.iter().position(|&offset| offset == LOG_ZERO).unwrap();
                    return assert_eq!(error, EngineError::Impossible { sequence: 0, step });
                }
            }
        }
        same_log(
            filter.log_likelihood(),
            tables.alpha_offsets[299] + log_sum(tables.alpha[299].iter().copied()),
        );
    });
}

#[test]
fn every_number_of_states_is_cut_into_tiles_that_cover_it() {
    for states in 1..=42 {
        let generator = &mut Generator::new(states as u64);
        let model = generator.plain(states, SHAPES[states % 2], Kind::Categorical);
        let data = [9, 9, 8, 5].map(|len| generator.sequence(&model, len, false));
        for level in levels() {
            check_all(generator, &Engine { level, ..Engine::new(model.clone()) }, &data);
        }
    }
}
