use hmm_tui::math::Matrix;
use hmm_tui::model::{Axis, Kind, Model, Names, Sequence, Table, parse_number};

use crate::{every_file, open, saved};

#[test]
fn typing_a_row_entry_by_entry_gives_that_row() {
    let mut model = open("boxes").model;
    let row = model.row_entries(Table::Transitions.at(0, 0));
    model.set(row[0], 0.8, &[]).unwrap();
    assert_eq!(model.transitions.matrix().row(0), [0.8, 0.08, 0.12]);
    model.set(row[1], 0.15, &row[..1]).unwrap();
    assert_eq!(model.transitions.matrix().row(0), [0.8, 0.15, 0.05]);
    // Entries that were typed earlier are rescaled only when no other entry can be.
    model.set(row[1], 0.5, &row[..2]).unwrap();
    assert_eq!(model.transitions.matrix().row(0), [0.5, 0.5, 0.0]);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let before = saved("full").model;
    let mut model = before.clone();
    assert!(model.set(Table::Start.at(0, 0), 1.5, &[]).is_err());
    assert!(model.set(Table::Means.at(0, 0), f64::NAN, &[]).is_err());
    assert!(model.set(Table::Covariances.at(0, 1), 99.0, &[]).is_err());
    assert!(model.set_row(Table::Start.at(0, 0), &[0.5, 0.4]).is_err());
    assert!(model.set_row(Table::Covariances.at(0, 0), &[1.0, 0.1, 0.2, 1.0]).is_err());
    assert!(model.rename(Axis::State, 0, "high").is_err());
    assert!(model.add_name(Axis::Symbol, "x").is_err());
    assert_eq!(model, before);
}

#[test]
fn linked_numbers_move_together() {
    let mut tied = saved("full").model;
    tied.set(Table::Covariances.at(1, 1), -0.25, &[]).unwrap();
    assert_eq!(tied.numbers(Table::Covariances).unwrap(), [1.0, -0.25, -0.25, 2.0].repeat(2));

    let mut ending = open("ice-cream").model;
    ending.set(Table::End.at(0, 0), 0.55, &[]).unwrap();
    assert_eq!(ending.transitions.matrix().row(0), [0.4, 0.05]);

    let mut steady = open("earthquakes").model;
    steady.set_row(Table::Transitions.at(0, 0), &[1.0, 0.0, 0.0]).unwrap();
    assert_eq!(steady.start, [1.0, 0.0, 0.0]);
    steady.set(Table::Start.at(0, 0), 0.5, &[]).unwrap();
    assert_eq!((steady.stationary, steady.start), (false, vec![0.5, 0.25, 0.25]));
}

#[test]
fn nudges_are_round_and_finer_near_the_ends() {
    let nudged = |name, table: Table, steps| {
        let mut model = open(name).model;
        model.nudge(table.at(0, 0), steps, &[]).unwrap();
        model.get(table.at(0, 0))
    };
    assert_eq!(nudged("weather", Table::Transitions, 3), 0.73);
    assert_eq!(nudged("gc", Table::Transitions, 1), 0.9991);
    assert_eq!(nudged("gc", Table::Transitions, -1), 0.998);
    assert_eq!(nudged("nile", Table::Means, -1), 840.0);
    assert_eq!(nudged("earthquakes", Table::Rates, -1), 9.9);
}

#[test]
fn every_entry_of_every_kind_can_be_nudged_and_named() {
    for file in every_file() {
        let mut model = file.model;
        for table in model.tables() {
            for entry in (0..model.width(table).min(9)).map(|column| table.at(1, column)) {
                let fixed = table == Table::Transitions && model.distribution(entry).is_none()
                    || table.base() == Table::TransitionRates && entry.column == entry.state;
                let before = model.get(entry);
                let outcome = model.nudge(entry, if before > 0.5 { -1 } else { 1 }, &[]);
                let alone = model.distribution(entry).is_some_and(|row| row.len() == 1);
                assert_eq!(outcome.is_err(), fixed || alone, "{}", model.entry_label(entry));
                assert_eq!(model.get(entry) == before, outcome.is_err());
                assert_eq!(model.check(), Ok(()));
            }
        }
    }
    assert_eq!(
        saved("full").model.entry_label(Table::Covariances.at(1, 1)),
        "covariance(high, 温度×wind)"
    );
    assert_eq!(saved("mixture").model.column_label(Table::Means, 2), "#2 x1");
}

#[test]
fn data_follows_a_removed_symbol() {
    let mut model = open("weather").model;
    let mut sequence = Sequence::of_symbols([0, 1, 2]);
    model.remove(Axis::Symbol, 1).unwrap().apply(&mut sequence);
    assert_eq!(sequence, Sequence::of_symbols([Some(0), None, Some(1)]));
    assert!((model.get(Table::Probabilities.at(0, 0)) - 1.0 / 6.0).abs() < 1e-14);
}

#[test]
fn a_new_state_is_reachable_and_has_its_own_emissions() {
    for mut model in every_file().into_iter().map(|file| file.model) {
        let new = model.states.len();
        let added = model.add_name(Axis::State, "new");
        assert_eq!(added.is_ok(), model.emissions.kind() != Kind::Scores);
        if added.is_ok() {
            // In continuous time it is a tenth of the largest rate.
            let link = if model.depends_on_time() { 0.03 } else { 0.1 };
            assert_eq!((model.check(), model.transitions.matrix()[(0, new)]), (Ok(()), link));
            let differs = |table| model.row(table, new) != model.row(table, new - 1);
            assert!(
                model
                    .tables()
                    .into_iter()
                    .filter(|it| it.section() == hmm_tui::model::Section::Emissions)
                    .any(differs)
            );
        }
    }
}

#[test]
fn checking_a_misshapen_model_is_safe() {
    let breaks: [fn(&mut Model); 5] = [
        |model| model.states = Names::default(),
        |model| model.states = Names::numbered("s", 9),
        |model| model.start.clear(),
        |model| {
            *model.transitions.matrix_mut() =
                Matrix::from_flat(1, model.transitions.matrix().flat().to_vec())
        },
        |model| model.end = Some(vec![0.5]),
    ];
    for file in every_file() {
        for damage in breaks {
            let mut model = file.model.clone();
            damage(&mut model);
            assert!(model.check().is_err());
        }
    }
}

#[test]
fn numbers_read_as_people_type_them() {
    for (text, value) in [(" 1 / 4", 0.25), (".5", 0.5), ("7%", 0.07), ("−2e3", -2000.0)] {
        assert_eq!(parse_number(text), Ok(value));
    }
    assert!(["", "1/0", "nan", "0,5", "1/2/3"].into_iter().all(|text| parse_number(text).is_err()));
}
