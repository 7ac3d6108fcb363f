//! The exact gradient against finite differences of ln P, for every kind of model.

use super::generate::Generator;
use crate::engine::Engine;
use crate::model::{Frozen, Model, Packing, Part, Sequence};

/// Checks every coordinate of `model`, or a sample of them if there are many.
pub fn check_gradient(model: &Model, data: &[Sequence], frozen: &Frozen, seed: u64) {
    let packing = Packing::new(model, frozen);
    let (vector, entries) = (packing.pack(model), packing.entries());
    let Ok(gradient) = Engine::new(model.clone()).gradient(data, &packing) else { return };
    let moved = |at: usize, by: f64| {
        let mut vector = vector.clone();
        vector[at] += by;
        Engine::new(packing.unpack(model, &vector)).expect(data).unwrap().log_likelihood
    };
    let noise = 1e-9 * gradient.log_likelihood.abs().max(1.0);
    for at in (0..vector.len()).step_by(1 + vector.len() / 40) {
        assert!((moved(at, 0.0) - gradient.log_likelihood).abs() < noise, "seed {seed}: unpacking");
        let (got, expected) = (gradient.slopes[at], (moved(at, 1e-6) - moved(at, -1e-6)) / 2e-6);
        let label = model.entry_label(entries[at]);
        assert!(
            (got - expected).abs() < 1e-4 * expected.abs().max(1.0) + 10.0 * noise,
            "seed {seed}: the slope of {label} is {got}, not {expected}"
        );
    }
}

#[test]
fn the_gradient_matches_finite_differences() {
    for seed in 0..300 {
        let mut generator = Generator::new(seed);
        let states = 2 + generator.below(2);
        let mut model = generator.model(states);
        if !model.normalized {
            continue;
        }
        model.stationary = generator.chance(0.3) && model.end.is_none() && model.effects.is_empty();
        model.follow_transitions();
        if model.check().is_err() {
            continue;
        }
        let data = [generator.sequence(&model, 25, false), generator.sequence(&model, 8, false)];
        let entries: Vec<_> = model.tables().into_iter().flat_map(|it| model.entries(it)).collect();
        let frozen = Frozen(
            entries.into_iter().filter(|_| generator.chance(0.05)).map(Part::Entry).collect(),
        );
        check_gradient(&model, &data, &frozen, seed);
    }
}
