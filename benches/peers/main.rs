//! Times one job of the library for `benches/engine.py`, and prints the time and the answer.
//!
//! The model and the data are in memory before the clock starts. Preparing the engine is timed.

use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use hmm_tui::engine::{Engine, Method, Trainer, Training, Watch};
use hmm_tui::files::ModelFile;
use hmm_tui::files::data::{self, Options, Source, Target};
use hmm_tui::math::Matrix;
use hmm_tui::model::{Model, Table};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// As long as the peers get.
const BUDGET: Duration = Duration::from_millis(300);

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments == ["peak"] {
        return time(|| Ok(multiply_adds()), |&count| vec![count as f64]);
    }
    let [job, model, data] = &arguments[..] else {
        eprintln!("This is one part of a benchmark. Run: python3 benches/engine.py");
        return Ok(());
    };
    let model = Arc::new(ModelFile::open(model)?.model);
    let source = [Source::File(data.into())];
    let read = data::read(&source, Target::Model(&model), &Options::default(), &mut |_| true);
    let data = read.map_err(hmm_tui::files::Error::from)?.sequences;
    let engine = || Engine::new(model.clone());
    let (training, watch) = (Training::default(), Watch::default());
    let trainer = || Trainer::new(model.clone(), &data, &training, &watch);
    match job.as_str() {
        "score" => time(
            || Ok(engine().score(&data)?),
            |scores| vec![scores.iter().map(|score| score.log_likelihood).sum()],
        ),
        "viterbi" => time(
            || Ok(engine().decode(&data, Method::Viterbi)?),
            |paths| vec![paths.iter().map(|path| path.log_probability).sum()],
        ),
        "posteriors" => time(|| Ok(engine().posteriors(&data)?), |gammas| weighted_means(gammas)),
        "update" => {
            // A step re-estimates the model, and then counts under it: one of each half of an
            // update.
            let ready = trainer()?;
            let step = || {
                let mut trainer = ready.clone();
                trainer.step(&data, &watch)?;
                Ok(trainer)
            };
            time(step, |trainer| transitions_and_centres(trainer.model()))
        }
        "fit" => time(
            || Ok(trainer()?.run(&data, &watch, |_| {})?),
            |trained| vec![trained.log_likelihood()],
        ),
        _ => Err(format!("there is no job {job}").into()),
    }
}

/// Does nothing but independent multiply-adds in registers, on every thread, and returns how many.
fn multiply_adds() -> usize {
    const SUMS: usize = 12;
    const ROUNDS: usize = 2_000_000;
    #[inline(always)]
    fn run<S: Simd>(simd: S) -> usize {
        let factor = S::f64s::splat(simd, black_box(0.5));
        let mut sums = [0.0; SUMS].map(|start| S::f64s::splat(simd, black_box(start)));
        for _ in 0..ROUNDS {
            for sum in &mut sums {
                *sum = sum.mul_add(factor, factor);
            }
        }
        for sum in sums {
            black_box(sum);
        }
        ROUNDS * SUMS * S::f64s::LEN
    }
    rayon::broadcast(|_| dispatch!(Level::new(), simd => run(simd))).into_iter().sum()
}

/// Warms up with one run, whose result gives the answer, and then keeps the shortest.
fn time<T>(work: impl Fn() -> Outcome<T>, answer: impl Fn(&T) -> Vec<f64>) -> Outcome<()> {
    let answer = answer(&work()?);
    let (begun, mut best) = (Instant::now(), Duration::MAX);
    while best == Duration::MAX || begun.elapsed() < BUDGET {
        let start = Instant::now();
        black_box(work()?);
        best = best.min(start.elapsed());
    }
    println!("{}", serde_json::json!({ "seconds": best.as_secs_f64(), "answer": answer }));
    Ok(())
}

/// Each state's mean γ, with weights that change from step to step so that order counts too.
fn weighted_means(gammas: &[Matrix]) -> Vec<f64> {
    let steps: usize = gammas.iter().map(Matrix::height).sum();
    let mut means = vec![0.0; gammas.first().map_or(0, Matrix::width)];
    for (step, row) in gammas.iter().flat_map(Matrix::rows).enumerate() {
        let weight = (step % 7 + 1) as f64 / steps as f64;
        means.iter_mut().zip(row).for_each(|(mean, share)| *mean += weight * share);
    }
    means
}

fn transitions_and_centres(model: &Model) -> Vec<f64> {
    let tables = [Table::Transitions, Table::Probabilities, Table::Means, Table::Rates];
    let of_columns = model.tables().into_iter().filter(|table| table.column().is_some());
    tables
        .into_iter()
        .chain(of_columns)
        .filter_map(|table| model.numbers(table))
        .flatten()
        .copied()
        .collect()
}
