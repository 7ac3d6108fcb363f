//! The edges against the textbook's products, and the screen against the edges.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::layout::Margin;
use ratatui::style::Color;

use super::super::{geometry, shown};
use super::*;
use crate::files::ModelFile;
use crate::math::Matrix;
use crate::model::{Categorical, Emissions, Model, Names, Sequence};
use crate::tui::draw::lattice::{Role, Stroke};
use crate::tui::panes::why::highlights;
use crate::tui::state::Pane;
use crate::tui::{Driver, Launch};

const SYMBOLS: usize = 3;

/// Rows of probabilities. With `zeros`, about a fifth of those off the diagonal are 0.
fn rows(height: usize, width: usize, zeros: bool) -> impl Strategy<Value = Matrix> {
    prop::collection::vec(0.01..1.0_f64, height * width).prop_map(move |draws| {
        let weight = |row, column| match draws[row * width + column] {
            ..0.2 if zeros && row != column => 0.0,
            draw => f64::powi(draw, 3),
        };
        let total = |row| (0..width).map(|column| weight(row, column)).sum::<f64>();
        Matrix::from_fn(height, width, |row, column| weight(row, column) / total(row))
    })
}

fn models() -> impl Strategy<Value = Model> {
    (2..=6_usize).prop_flat_map(|states| {
        let tables =
            (rows(1, states, false), rows(states, states, true), rows(states, SYMBOLS, false));
        tables.prop_map(move |(start, transitions, emissions)| {
            let emissions = Categorical::new(Names::numbered("o", SYMBOLS), emissions);
            let (names, start) = (Names::numbered("s", states), start.row(0).to_vec());
            Model::new(names, start, transitions, Emissions::Categorical(emissions))
        })
    })
}

fn open(model: Model, symbols: Vec<usize>, keys: &str) -> Driver {
    let mut driver = Driver::new(Launch::of("boxes"), 160, 44).unwrap();
    driver.app.begin(ModelFile::new(model), vec![Sequence::of_symbols(symbols)]);
    driver.settle();
    driver.keys("&").unwrap().keys(keys).unwrap();
    driver
}

/// What is drawn, with the first step in view and the lattice's place.
fn drawn(driver: &Driver) -> (Lattice, usize, Geometry, Rect) {
    let scene = driver.app.parts.scene();
    let area = scene.layout().area(Pane::Trellis).unwrap().inner(Margin::new(2, 1));
    let (lit, geometry) = (highlights(&scene), geometry(&scene, area).unwrap());
    let cells = Cells::new(&scene, &lit, shown(&scene));
    (build(&cells, &geometry), cells.steps.start, geometry, area)
}

/// The term of a move as the textbook has it, from the engine's tables.
fn term(session: &Session, step: usize, from: usize, to: usize) -> f64 {
    let trellis = session.trellis().unwrap();
    let moved =
        session.model().transitions.matrix()[(from, to)] * trellis.emission(step + 1, to).to_f64();
    match session.cursor.quantity {
        Quantity::Alpha | Quantity::Filter => trellis.alpha(step, from).to_f64() * moved,
        Quantity::Beta => moved * trellis.beta(step + 1, to).to_f64(),
        _ => trellis.xi(step, from, to).to_f64(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_possible_move_is_an_edge_as_strong_as_its_term(
        model in models(),
        symbols in prop::collection::vec(0..SYMBOLS, 2..9),
    ) {
        let states = model.states.len();
        let pairs = || (0..states).flat_map(|from| (0..states).map(move |to| (from, to)));
        let possible: BTreeSet<_> = pairs().filter(|&at| model.transitions.matrix()[at] > 0.0).collect();
        let mut driver = open(model, symbols, "ll");
        for keys in ["1", "jjjjjj", "2", "4", "5"] {
            let (lattice, first, ..) = drawn(driver.keys(keys).unwrap());
            for (step, column) in (first..).zip(&lattice.columns[..lattice.columns.len() - 1]) {
                let edges: BTreeSet<_> = column.edges.iter().map(|edge| (edge.from, edge.to)).collect();
                prop_assert_eq!(&edges, &possible);
                let term = |(from, to)| term(&driver.app, step, from, to);
                let largest = pairs().map(term).fold(0.0, f64::max);
                for edge in &column.edges {
                    prop_assert_eq!(edge.stroke, Stroke::of(term((edge.from, edge.to)) / largest));
                }
            }
        }
    }

    #[test]
    fn viterbi_draws_every_backpointer_and_an_unbroken_best_path(
        model in models(),
        symbols in prop::collection::vec(0..SYMBOLS, 2..9),
        state in 0..6_usize,
    ) {
        let states = model.states.len();
        let driver = open(model, symbols, &format!("3l{}", "j".repeat(state)));
        let ((lattice, first, geometry, area), screen) = (drawn(&driver), driver.shot().buffer);
        let trellis = driver.app.trellis().unwrap();
        let path = &driver.app.checkpoints().unwrap().path().unwrap().states;
        for (at, column) in lattice.columns[..lattice.columns.len() - 1].iter().enumerate() {
            let (step, edges) = (first + at, || column.edges.iter());
            let solid = edges().filter(|edge| edge.stroke != Stroke::Dotted);
            let solid: Vec<_> = solid.map(|edge| (edge.from, edge.to)).collect();
            let pointers = (0..states).map(|to| (trellis.best_sources(step + 1, to)[0], to));
            prop_assert_eq!(solid, pointers.collect::<Vec<_>>());
            let best: Vec<_> = edges().filter(|edge| edge.role == Role::Best).collect();
            prop_assert_eq!(best.len(), 1);
            prop_assert_eq!([Some(best[0].from), Some(best[0].to)], [path.get(step), path.get(step + 1)]);
            // Each column of the gap has a piece of the path, or of its one label.
            let left = geometry.node_area(area, at, 0).right();
            let has_path = |x| (area.y + 1..area.bottom()).any(|y| {
                let cell = &screen[(x, y)];
                cell.fg == Color::Reset && cell.symbol() != " "
            });
            let covered = (left..left + geometry.gap as u16).filter(|&x| !has_path(x)).count();
            prop_assert!(covered <= best[0].label.as_ref().unwrap().text.width(), "{}", driver.text());
        }
    }
}

fn edges_of(model: &str, keys: &str) -> Vec<Vec<(usize, usize, Role)>> {
    let mut driver = Driver::new(Launch::of(model), 120, 35).unwrap();
    let (lattice, ..) = drawn(driver.keys(keys).unwrap());
    let edges = |column: &Column| column.edges.iter().map(|it| (it.from, it.to, it.role)).collect();
    lattice.columns.iter().map(edges).collect()
}

#[test]
fn a_walk_through_adds_the_edges_of_one_cell_at_a_time() {
    let count = |keys| edges_of("weather", keys).concat().len();
    assert_eq!(["w", "wll", "wlll", "wllll", "wlllll"].map(count), [0, 0, 2, 4, 6]);
    assert_eq!(edges_of("weather", "wlll")[0], [(0, 0, Role::Input), (1, 0, Role::Input)]);
}

#[test]
fn listed_and_drawn_paths_are_lines() {
    let chosen = |keys| {
        let edges = edges_of("boxes", keys).concat().into_iter();
        edges.filter(|edge| edge.2 == Role::Chosen).map(|edge| (edge.0, edge.1)).collect::<Vec<_>>()
    };
    // The second best path is box3 box2 box2.
    assert_eq!(chosen("pj"), [(2, 1), (1, 1)]);
    assert_eq!(chosen("dlj"), [(2, 0), (0, 2)]);
}

#[test]
fn edges_carry_the_probabilities_of_their_own_step() {
    const REST: &str = "states = ['a', 'b']\n\
        emissions = { symbols = ['y', 'n'], probabilities = [[0.8, 0.2], [0.3, 0.7]] }\n";
    let folder = tempfile::tempdir().unwrap();
    let [model, data] = ["model.toml", "rows.csv"].map(|name| folder.path().join(name));
    std::fs::write(&data, "t,seen,x\n0,y,0\n1,n,1\n4,n,2\n").unwrap();
    // Into the second step, a → a has 0.9 / (0.9 + 0.1 e²), or (0.1 + 0.5 exp(−0.6)) / 0.6.
    for (keys, label) in [
        (
            "transitions = [[0.9, 0.1], [0.2, 0.8]]\neffects.transitions.x = [[0, 2], [0, 0]]\n\
             data.columns = ['seen']",
            "×0.549",
        ),
        ("rates = [[0, 0.5], [0.1, 0]]\ndata = { columns = ['seen'], time = 't' }", "×0.624"),
    ] {
        std::fs::write(&model, format!("{REST}{keys}")).unwrap();
        let sources = vec![crate::files::data::Source::File(data.clone())];
        let mut driver = Driver::new(Launch { sources, ..Launch::of(&model) }, 160, 44).unwrap();
        let (lattice, ..) = drawn(driver.keys("l").unwrap());
        let edges = &lattice.columns[0].edges;
        let staying = edges.iter().find(|edge| (edge.from, edge.to) == (0, 0)).unwrap();
        assert_eq!((edges.len(), &*staying.label.as_ref().unwrap().text.content), (4, label));
    }
}
