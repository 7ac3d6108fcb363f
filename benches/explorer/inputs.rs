//! The benchmark's models and data, made afresh in a temporary folder.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// Records of bases in stretches of about 3,000, poor and rich in G and C by turns.
pub fn genome(path: &Path, records: usize, bases: usize) {
    let mut random = Pcg64::seed_from_u64(bases as u64);
    let (mut file, mut is_rich) = (BufWriter::new(File::create(path).unwrap()), false);
    for record in 0..records {
        writeln!(file, ">record{record}").unwrap();
        for line in (0..bases).step_by(70) {
            is_rich ^= random.random_ratio(1, 43);
            let choices = if is_rich { b"GGGGGCCCCAAATTTT" } else { b"GGGCCCCAAAAATTTT" };
            let mut letters = vec![0; 70.min(bases - line)];
            random.fill(&mut letters[..]);
            letters.iter_mut().for_each(|letter| *letter = choices[usize::from(*letter % 16)]);
            letters.push(b'\n');
            file.write_all(&letters).unwrap();
        }
    }
}

/// A dense, sticky model over the four bases.
pub fn model(path: &Path, states: usize) {
    let bases = ["A", "C", "G", "T"].map(String::from);
    dense(path, states, &bases, |random| random.random_range(0.2..1.0));
}

/// A dense model whose rows are as uneven as a tagger's, and `steps` of its words at random.
pub fn tagger(model: &Path, text: &Path, states: usize, words: usize, steps: usize) {
    let words: Vec<_> = (1..=words).map(|word| format!("w{word}")).collect();
    dense(model, states, &words, |random| 100.0 * random.random::<f64>().powi(6) + 0.01);
    let mut random = Pcg64::seed_from_u64(2);
    let drawn: Vec<_> = (0..steps).map(|_| &*words[random.random_range(0..words.len())]).collect();
    std::fs::write(text, drawn.join(" ")).unwrap();
}

/// A model whose moves depend on two covariates, and a table of `steps` rows for it.
pub fn driven(model: &Path, table: &Path, steps: usize) {
    let keys = r#"states = ["low", "high"]
transitions = [[0.9, 0.1], [0.2, 0.8]]
effects.transitions = { x = [[0, 0.8], [-0.5, 0]], z = [[0, 0.3], [0.4, 0]] }
emissions = { symbols = ["a", "b"], probabilities = [[0.8, 0.2], [0.3, 0.7]] }
data.columns = ["seen"]
"#;
    std::fs::write(model, keys).unwrap();
    let (mut random, mut file) =
        (Pcg64::seed_from_u64(3), BufWriter::new(File::create(table).unwrap()));
    writeln!(file, "seen,x,z").unwrap();
    for step in 0..steps {
        let seen =
            if random.random_bool(if step / 9 % 2 == 0 { 0.8 } else { 0.3 }) { "a" } else { "b" };
        let [x, z]: [f64; 2] = random.random();
        writeln!(file, "{seen},{x:.3},{z:.3}").unwrap();
    }
}

fn dense(path: &Path, states: usize, symbols: &[String], weight: fn(&mut Pcg64) -> f64) {
    let mut random = Pcg64::seed_from_u64(1);
    let mut rows = |width: usize, own: f64| -> Vec<Vec<f64>> {
        let row = |state: usize| {
            let weight = |at| weight(&mut random) + if at == state { own } else { 0.0 };
            let weights: Vec<f64> = (0..width).map(weight).collect();
            let total: f64 = weights.iter().sum();
            weights.iter().map(|weight| weight / total).collect()
        };
        (0..states).map(row).collect()
    };
    let names: Vec<_> = (1..=states).map(|state| format!("s{state}")).collect();
    let text = format!(
        "states = {names:?}\ntransitions = {:?}\n[emissions]\nsymbols = {symbols:?}\nprobabilities = {:?}\n",
        rows(states, states as f64),
        rows(symbols.len(), 0.0),
    );
    std::fs::write(path, text).unwrap();
}
