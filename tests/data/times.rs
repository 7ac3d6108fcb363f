//! The times of a table's rows.

use hmm_tui::model::{Times, Transform};

use super::*;

fn times(data: &Data) -> &Times {
    data.sequences[0].times.as_ref().unwrap()
}

/// A table whose values count its rows, at these times.
fn timed<T: std::fmt::Display>(times: impl IntoIterator<Item = T>) -> String {
    let rows = times.into_iter().zip(1..).map(|(time, value)| format!("{time},{value}\n"));
    format!("time,x\n{}", rows.collect::<String>())
}

fn every(length: &str) -> Options {
    flags(|it| it.every = Some(length.into()))
}

#[test]
fn dates_are_days_from_1970() {
    for (labels, days) in [
        (["1970-01-02", "1970-01-03 12:00"], [1.0, 2.5]),
        (["19700102", "19700201"], [1.0, 31.0]),
        (["197001", "197002"], [0.0, 31.0]),
        (["13/01/1970", "01/02/1970"], [12.0, 31.0]),
        (["0.5", "7"], [0.5, 7.0]),
    ] {
        assert_eq!(
            times(&fit(&timed(labels), &Options::default()).unwrap()).numbers().unwrap(),
            days
        );
    }
}

#[test]
fn a_year_is_a_time_and_joins_its_parts() {
    for (text, label) in [
        ("year,x\n1959,4\n1960,2\n", "1960"),
        ("year,quarter,x\n1959.0,4.0,4\n1960.0,1.0,2\n", "1960Q1"),
        ("x,Year,Month\n4,1959,12\n2,1960,1\n", "1960-01"),
        ("year,month,day,hour,x\n1959,12,31,23,4\n1960,1,1,0,2\n", "1960-01-01 00:00"),
        ("Time,Date,x\n23:00,1959-12-31,4\n00:00,1960-01-01,2\n", "1960-01-01 00:00"),
    ] {
        let data = fit(text, &Options::default()).unwrap();
        assert_eq!((times(&data).get(1), &data.columns[0][..]), (label, "x"));
        assert_eq!(shown(Ok(data)), "4 2");
    }
}

#[test]
fn the_time_of_every_row_is_checked() {
    let notes = |change: fn(usize) -> usize| {
        fit(&timed((0..30_000).map(change)), &Options::default()).unwrap().notes.concat()
    };
    assert_eq!(notes(|row| row), "");
    assert!(
        notes(|row| if row == 20_001 { 19_999 } else { row }).contains("order, as at \"19999\"")
    );
    assert!(
        notes(|row| if row == 20_001 { 20_000 } else { row }).contains("1 row, as at \"20000\"")
    );
    assert!(notes(|row| if row > 20_000 { row + 9 } else { row }).contains("--every 1 "));
}

#[test]
fn weekends_and_holidays_are_not_holes() {
    let notes = |days: &[u8]| {
        let text = timed(days.iter().map(|day| format!("2024-04-{day:02}")));
        fit(&text, &Options::default()).unwrap().notes.concat()
    };
    assert_eq!(notes(&[1, 2, 3, 4, 9, 10, 11, 12, 15, 16]), "");
    assert!(notes(&[1, 2, 3, 4, 5, 6, 7, 15, 16]).contains("--every 1d"));
}

#[test]
fn every_inserts_gaps() {
    for (labels, length, inserted) in [
        (["2024-03-01 10:00", "2024-03-01 11:01", "2024-03-01 14:00"], "1h", "2024-03-01 12:00:00"),
        (["2023-12-31", "2024-01-31", "2024-04-30"], "1mo", "2024-02-29"),
        (["0.1", "0.2", "0.5"], "0.1", "0.3"),
    ] {
        let data = fit(&timed(labels), &every(length)).unwrap();
        assert_eq!(times(&data).get(2), inserted);
        assert_eq!(shown(Ok(data)), "1 2 NaN NaN 3");
    }
    assert_fails(shown(fit(&timed([1, 2, 2]), &every("1"))), &["same step"]);
    assert_fails(shown(fit(&timed([1, 2]), &every("1h"))), &["plain numbers"]);
    let months = timed(["2024-01-01", "2024-02-16"]);
    assert_fails(shown(fit(&months, &every("1mo15d"))), &["without mixing months"]);
    assert_fails(shown(fit(&timed([1e0, 1e12]), &every("1"))), &["limit"]);
    assert_fails(shown(fit("x\n1\n2\n", &every("1"))), &["--time"]);
    assert_fails(
        shown(fit(&timed(["01/01/2024", "01/02/2024"]), &every("1d"))),
        &["day or the month"],
    );
}

#[test]
fn since_and_until_take_whole_periods_after_the_transform() {
    let text =
        timed(["2023-12-31 23:00", "2024-01-01", "2024-01-31 18:00", "2024-02-01", "2025-01-01"]);
    let between = |since: &str, until: &str, transform| {
        let (since, until) = (Some(since.into()), Some(until.into()));
        shown(fit(&text, &Options { since, until, ..flags(|it| it.transform = transform) }))
    };
    assert_eq!(between("2024", "2024", None), "2 3 4");
    assert_eq!(between("2023-12", "2024-01", None), "1 2 3");
    assert_eq!(between("2024-01-01", "2024-01-31", Some(Transform::Diff)), "1 1");
    assert_eq!(between("2024-01-31T18:00", "2024-01-31T18:00", None), "3");
    assert_fails(between("2030", "2031", None), &["none of its rows"]);
    assert_fails(between("soon", "2031", None), &["--since", "soon"]);
}

#[test]
fn continuous_time_must_not_fall() {
    let options = Options { continuous: true, ..Options::default() };
    assert_eq!(shown(fit(&timed([1, 1, 50]), &options)), "1 2 3");
    assert_fails(shown(fit(&timed([1, 2, 3, 4, 5, 6, 2]), &options)), &["falls", "row 7"]);
}

#[test]
fn intervals_keep_their_ends() {
    let options = flags(|it| (it.time, it.columns) = (Some("start".into()), vec!["v".into()]));
    let data = fit("start,end,v\n100,150,1\n200,250,2\n", &options).unwrap();
    assert_eq!(times(&data).ends().unwrap(), [150.0, 250.0]);
}

#[test]
fn times_that_start_again_name_the_column_that_divides_them() {
    let rows = |name| (1..9).map(move |day| format!("{name},2024-01-0{day},{day}.5\n"));
    let text = format!("firm,day,x\n{}", rows("a").chain(rows("b")).collect::<String>());
    let data = fit(&text, &Options::default()).unwrap();
    assert!(
        data.notes[0].ends_with("add --by \"firm\"") && data.grouping.is_some(),
        "{:?}",
        data.notes
    );
}

#[test]
fn a_time_of_day_in_its_own_column_completes_the_date_also_in_terms() {
    for clocks in [["18:00", "21:00"], ["18.00.00", "21.00.00"]] {
        let [first, last] = clocks;
        let emptied = ";;,,\n".repeat(100);
        let text = format!("Date;Time;x\n13/01/1970;{first};1\n13/01/1970;{last};2\n{emptied}");
        let mut options = Options { terms: vec!["Date".into(), "Time".into()], ..every("90m") };
        options.reading.columns = vec!["x".into()];
        let data = csv(&text, &gaussian(1), &options).unwrap();
        let terms = data.sequences[0].covariates.as_ref().unwrap().values.flat();
        assert_eq!(terms, [12.75, 0.75, 12.8125, 0.8125, 12.875, 0.875], "{first}");
    }
}

#[test]
fn only_the_rows_that_are_kept_are_checked_against_the_model() {
    let counts = model("emissions = { kind = 'poisson', rates = [1, 2] }");
    let until = |year: &str| {
        let options = Options { until: Some(year.into()), ..columns(&["n"]) };
        shown(csv("year,n\n2001,1\n2002,2\n2003,-1\n", &counts, &options))
    };
    assert_eq!(until("2002"), "1 2");
    assert_fails(until("2003"), &["step 3", "-1"]);
}
