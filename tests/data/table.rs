use hmm_tui::files::data::{Decimal, Order};
use hmm_tui::model::{Kind, Split, Transform};

use super::*;

#[test]
fn tables_from_spreadsheets_r_and_pandas_read_the_same() {
    for text in [
        "day,温度,wind\n2024-03-01,0.1,1500\n2024-03-02,-0.4,2\n",
        "day;温度;wind\r01.03.2024;0,1;1.500,0\r13.03.2024;−0,4;2",
        "温度\twind\n0,1\t1\u{a0}500\n-0,4\t2\n",
        "\u{feff}Station log,,\r\n,,\r\nday,温度, Wind \r\n1/3/24,0.1,\"1,500.0\"\r\n,,\r\n1/4/24,-0.4,2\r\n,,\r\n",
        "sep=;\n温度;wind;\n0.1;1500;\n-0.4;2;\n",
        "\"\",\"温度\",\"wind\"\n\"1\",0.1,1500\n\"2\",-0.4,2\n",
        "\"温度\" \"wind\"\n\"1\" 0.1 1500\n\"2\" -0.4 2\n",
        ",温度,wind\n0,0.1,1500.0\n1,-0.4,2.0\n",
        "# 温度 wind\n1.0e-01  1.5e+03\n-4.0e-01 2.0e+00\n",
        "# Source: us, today\nGroup,Values,\nnote,温度,wind\n,°C,m/s\n\"a,\n\"\"b\"\"\", 0.1, 1500\nc,-0.4,2\n",
        "Version,3\nid,温度,wind\na,0.1,1500\nb,-0.4,2\nTotal,-0.3,1502\nMade by us\n",
        "day,温度,wind\n2 Mar 2024,-0.4,2\n1 Mar 2024,0.1,1500\n",
        "```csv\n温度,wind\n0.1,1500\n   \n-0.4,2\n```\n",
    ] {
        for options in [columns(&["温度", "WIND"]), Options::default()] {
            assert_eq!(shown(csv(text, &gaussian(2), &options)), "0.1 1500 -0.4 2", "{text}");
        }
    }
    for text in ["0.1,1500\n-0.4,2\n", "0,1;1500\n-0,4;2\n", ",0,1\n0,0.1,1500\n1,-0.4,2\n"] {
        assert_eq!(
            shown(csv(text, &gaussian(2), &Options::default())),
            "0.1 1500 -0.4 2",
            "{text}"
        );
    }
}

#[test]
fn summary_statistics_below_the_data_are_a_footer() {
    let rows: String = (0..30).map(|row| format!("{row},1.5\n")).collect();
    let text = format!(",x\n{rows}count,30\nmean,1.5\nstd,0\n25%,1.5\n50%,1.5\nmax,1.5\n");
    assert_eq!(shown(csv(&text, &gaussian(1), &Options::default())), ["1.5"; 30].join(" "));
}

#[test]
fn a_table_may_have_one_column() {
    for text in
        ["x\n1.5\n2\n", "1.5\n2", "x\n1,5\n2\n", "My title\n\nx\n1.5\n2", "wind speed\n1,5\n2,0"]
    {
        assert_eq!(one_column(text), "1.5 2", "{text}");
    }
    assert_eq!(one_column("x\nNA\n1\n\"\"\n2\n"), "NaN 1 NaN 2");
    let data = csv("x\n1\n\n2\n\n", &gaussian(1), &Options::default()).unwrap();
    assert!(data.notes[0].contains("1 empty row"), "{:?}", data.notes);
    assert_fails(one_column("x\n"), &["no data"]);
    for bad in ["-", "about 1.5", "error"] {
        assert_fails(one_column(&format!("x\n{bad}\n1\n2\n")), &["a.csv:2", "not a number"]);
    }
    assert_fails(one_column("1.5,2.5,3.5\n"), &["--input text"]);
    assert_fails(shown(fit("x\n1.5%\n2%\n", &Options::default())), &["1.5%", "unit"]);
    assert_eq!(shown(fit("2020,2021\n1,2\n3,5\n", &columns(&["2021"]))), "2 5");
}

#[test]
fn a_bad_cell_is_reported_with_its_place_in_any_row() {
    assert_fails(
        one_column("day,x\n2024-01-01,1\n2024-01-02,3.7S\n2024-01-03,1\n"),
        &["a.csv:3:12", "3.7S", "\"x\""],
    );
    for text in
        ["x\n3.7S\n1\n2\n", "x\n1\n2\nabc", "day,x\n2024-01-01,oops\n2024-01-02,1\n2024-01-03,1"]
    {
        assert_fails(one_column(text), &["not a number"]);
    }
    assert_fails(shown(csv("x\nabc\n1\n2\n", &gaussian(1), &columns(&["x"]))), &["a.csv:2", "abc"]);
    assert_fails(one_column("id,x\na,1\nb,2\nc,1,5\nd,3\n"), &["a.csv:4", "more than"]);
    assert_fails(one_column("id,x\na,1\n\"b,2\n"), &["a.csv:3", "never closed"]);
    assert_fails(one_column("id,x\na,1\nTotal,1\nb,2\n"), &["a.csv:3", "Total"]);
}

#[test]
fn thousands_are_never_guessed() {
    let text = "x\n\"1,234\"\n987\n";
    assert_fails(one_column(text), &["1,234", "--decimal"]);
    assert_fails(one_column("id;x\na;1.234\nb;987\n"), &["1.234", "--decimal"]);
    assert_fails(one_column(&format!("id\tx\n{}a\t1,234\n", "a\t5\n".repeat(300))), &["--decimal"]);
    let mark = |decimal| Options { decimal: Some(decimal), ..Options::default() };
    assert_eq!(shown(csv(text, &gaussian(1), &mark(Decimal::Point))), "1234 987");
    assert_eq!(shown(csv(text, &gaussian(1), &mark(Decimal::Comma))), "1.234 987");
    assert_eq!(one_column("x\n\"1,234\"\n\"$1,234,567\"\n"), "1234 1234567");
    assert_eq!(one_column("x\n1.234\n987\n"), "1.234 987");
    assert_eq!(one_column("x\n\"1\u{a0}257,637\"\n\"987,125\"\n"), "1257.637 987.125");
}

#[test]
fn a_missing_cell_keeps_the_rest_of_its_row() {
    let text = "day,a,b\n1,0.1,1.5\n2,,0.25\n3,NA,.\n4,3.75,\n";
    let read = shown(csv(text, &gaussian(2), &columns(&["a", "b"])));
    assert_eq!(read, "0.1 1.5 NaN 0.25 NaN NaN 3.75 NaN");
}

#[test]
fn several_columns_are_a_choice() {
    let text = "year,count,depth,place\n1900,13,2,a\n1901,8,5,a\n";
    let Err(Failure::Columns(choice)) = fit(text, &Options::default()) else { panic!() };
    let names: Vec<_> = choice.candidates.iter().map(|it| &it.name).collect();
    assert_eq!(names, ["count", "depth"]);
    assert_eq!([&choice.groups[0].name, &choice.times[0].name], ["place", "year"]);
    assert_eq!(choice.candidates[0].samples, ["13", "8"]);
    assert_fails(shown(fit(text, &columns(&["cuont"]))), &["did you mean \"count\""]);
    let data = fit(text, &columns(&["COUNT"])).unwrap();
    assert_eq!(data.reading.columns, ["count"]);
    assert_eq!(data.sequences[0].times.as_ref().unwrap().get(1), "1901");
}

#[test]
fn rows_are_reversed_only_if_their_dates_clearly_fall() {
    let dated = |dates: &[&str]| {
        let rows = dates.iter().zip(1..).map(|(date, value)| format!("{date},{value}\n"));
        format!("day,x\n{}", rows.collect::<String>())
    };
    assert_eq!(one_column(&dated(&["2/1/2024", "1/31/2024", "1/2/2024"])), "3 2 1");
    assert_eq!(one_column(&dated(&["30/01/2024", "31/01/2024", "01/02/2024"])), "1 2 3");
    assert_eq!(one_column(&dated(&["03/01/2024", "02/01/2024", "01/01/2024"])), "3 2 1");
    assert_eq!(one_column(&dated(&["2024-10-27T02:30+02:00", "2024-10-27T02:00+01:00"])), "1 2");
    let unclear = dated(&["01/02/2024", "02/01/2024"]);
    assert_fails(one_column(&unclear), &["--order"]);
    for (order, values) in [(Order::File, "1 2"), (Order::Reverse, "2 1")] {
        let options = Options { order: Some(order), ..Options::default() };
        assert_eq!(shown(csv(&unclear, &gaussian(1), &options)), values);
    }
    assert_eq!(shown(fit("year,x\n2001,5\n2000,7\n", &columns(&["x"]))), "7 5");
}

#[test]
fn a_transform_works_within_each_sequence_in_date_order() {
    let text = "id,day,x\na,2024-01-03,9\nb,2024-01-03,5\na,2024-01-02,4\nb,2024-01-02,6\na,2024-01-01,1\n";
    let options = flags(|it| (it.by, it.transform) = (Some("id".into()), Some(Transform::Diff)));
    let data = fit(text, &options).unwrap();
    assert_eq!(data.sequences[0].times.as_ref().unwrap().get(0), "2024-01-02");
    let model = Model { reading: data.reading.clone(), ..gaussian(1) };
    assert_eq!(shown(Ok(data)), "3 5 | -1");
    assert_eq!(shown(csv(text, &model, &Options::default())), "3 5 | -1");
    assert_eq!(
        shown(csv(text, &model, &flags(|it| it.transform = Some(Transform::None)))),
        "1 4 9 | 6 5"
    );
    let logs = flags(|it| it.transform = Some(Transform::LogReturns));
    assert_eq!(shown(fit("x\n1\n2\n", &logs)), 2_f64.ln().to_string());
    assert_fails(shown(fit("x\n1\n0\n", &logs)), &["a.csv:3", "logarithm"]);
}

#[test]
fn symbols_and_labels() {
    let options = Options { labels: Some("state".into()), ..Options::default() };
    let model = categorical(&["NA", "b", "3"]);
    let data = csv("seen,state\nNA,\nb,X\n,y\n3.0,\n", &model, &options).unwrap();
    assert_eq!(
        data.sequences[0].labels,
        Some([None, Some(0), Some(1), None].into_iter().collect())
    );
    assert_eq!(shown(Ok(data)), "NA b _ 3");
    assert_fails(shown(csv("seen,state\nb,z\n", &model, &options)), &["a.csv:2:3", "state \"z\""]);
    assert_eq!(shown(csv("b\nNA\nb\n", &model, &Options::default())), "b NA b");
    for text in [
        "sky\nsun\nheavy rain\nsun\n",
        "sun\nheavy rain\nsun\n",
        "day,sky\n2024-01-01,sun\n2024-01-02,heavy rain\n2024-01-03,sun",
    ] {
        assert_eq!(shown(fit(text, &Options::default())), "sun heavy rain sun", "{text}");
    }
}

#[test]
fn scores_match_states_by_name_else_by_position() {
    let scores = |text| shown(csv(text, &model("emissions.kind = 'scores'"), &Options::default()));
    assert_eq!(scores("frame,y,x\n1,-1,-inf\n2,,\n"), "-inf -1 NaN NaN");
    assert_eq!(scores("p,q\n-1,-2\n"), "-1 -2");
    assert_fails(scores("y,z\n-1,-2\n"), &["named after a state"]);
    assert_fails(scores("x,y\n-1,-2\n-1,\n"), &["a.csv:3", "only some"]);
}

#[test]
fn a_long_table_reads_as_its_rows_do() {
    let value = |row: usize| {
        if row % 9001 == 77 {
            f64::NAN
        } else {
            (row as f64 - 900.0) / 7.0_f64.powi(row as i32 % 2) / 8.0
        }
    };
    let note = format!("\"{}\"", "b,1,2\n".repeat(20_000));
    let line = |row| format!("{},{},{row}\n", if row == 30_000 { &note } else { "a" }, value(row));
    let text = format!("note,x,t\n{}Total,1,2\n", (0..60_000).map(line).collect::<String>());
    let options = flags(|it| (it.columns, it.time) = (vec!["x".into()], Some("t".into())));
    let data = csv(&text, &gaussian(1), &options).unwrap();
    assert!(
        data.sequences[0].times.as_ref().unwrap().iter().eq((0..60_000).map(|it| it.to_string()))
    );
    assert!(shown(Ok(data)).split(' ').eq((0..60_000).map(|row| value(row).to_string())));
    assert_fails(
        shown(csv(&(text + "a,1,2\n"), &gaussian(1), &options)),
        &["a.csv:80002", "Total"],
    );
}

#[test]
fn the_time_of_day_joins_its_date() {
    let text = "Date,Time,x\n2024-01-01,10:02,3\n2024-01-01,10:01,2\n2024-01-01,9:59,1\n";
    let data = fit(text, &Options::default()).unwrap();
    assert_eq!(data.sequences[0].times.as_ref().unwrap().get(0), "2024-01-01 9:59");
    assert_eq!(shown(Ok(data)), "1 2 3");
    assert_eq!(shown(fit("unix,x\n1700000060,2\n1700000000,1\n", &columns(&["x"]))), "1 2");
}

#[test]
fn a_last_row_with_no_date_is_a_total() {
    assert_eq!(one_column("day,x\n2024-01-01,1\n2024-01-02,2\n,3\n\n"), "1 2");
    assert_eq!(one_column("day,x\n2024-01-01,1\n,2\n2024-01-02,3\n,4\n"), "1 2 3 4");
}

#[test]
fn an_ambiguous_single_column_is_an_error() {
    let series = "0\n1.5\n2.0\n";
    assert_fails(one_column(series), &["a.csv:1", "pandas"]);
    assert_eq!(shown(fit(series, &columns(&["0"]))), "1.5 2");
    assert_eq!(shown(fit(series, &columns(&["1"]))), "0 1.5 2");
    assert_fails(one_column("1,5\n2,25\n"), &["--decimal comma"]);
    let empty = csv("x\nNA\nNA\n", &gaussian(1), &Options::default()).unwrap();
    assert!(empty.notes[0].contains("every value"));
}

#[test]
fn rows_of_bare_separators_among_the_data_are_noted() {
    let notes = |text| csv(text, &gaussian(2), &Options::default()).unwrap().notes;
    assert!(notes("a,b\n1,2\n,\n3,4\n,\n5,6\n,\n")[0].contains("2 empty rows, from line 3"));
    assert!(notes("a,b\n1,2\n\n3,4\n,\n").is_empty());
}

#[test]
fn a_long_table_of_several_sequences_reads_alike_however_its_cells_are_written() {
    let (groups, words) = (["a", "b, c", "d"], ["x", "a long word", "y,z"]);
    let group = |row: usize| if row < 20_000 { row / 700 % 3 } else { row % 3 };
    let number = |row: usize| (row as f64 - 9000.0) / [8.0, 7.0, 1e9][row / 3000 % 3];
    let quoted = |text: &str, row: usize| match text.contains(',') || row % 5000 > 4000 {
        true => format!("\"{text}\""),
        false => format!("{}{text}", if row % 9000 > 8000 { " " } else { "" }),
    };
    let line = |row: usize| {
        let cells =
            [&row.to_string(), groups[group(row)], &number(row).to_string(), words[row % 7 % 3]];
        // One row lacks its last cell, and the next has one too many.
        let end = ["\r\n", ",,\r\n", ",\r\n"][row.wrapping_sub(25_000).min(2)];
        cells.map(|cell| quoted(cell, row)).join(",") + end
    };
    let text = format!("t,run,x,word,unused\r\n{}", (0..40_000).map(line).collect::<String>());
    let rows = |of: usize| (0..40_000).filter(move |&row| group(row) == of);
    for (column, model) in [("x", gaussian(1)), ("word", categorical(&words))] {
        let options = flags(|it| {
            (it.columns, it.by, it.time) =
                (vec![column.into()], Some("run".into()), Some("t".into()));
        });
        let data = csv(&text, &model, &options).unwrap();
        assert!(data.sequences.iter().map(|it| &it.name).eq(groups));
        for (at, sequence) in data.sequences.iter().enumerate() {
            let cell = |row| {
                if column == "x" { number(row).to_string() } else { words[row % 7 % 3].into() }
            };
            assert!(
                values_text(sequence, model.symbols())
                    == rows(at).map(cell).collect::<Vec<_>>().join(" ")
            );
            assert!(sequence.times.as_ref().unwrap().iter().eq(rows(at).map(|it| it.to_string())));
        }
    }
}

#[test]
fn no_row_is_dropped_without_a_note_or_an_error() {
    assert_eq!(one_column("x\n\"\"\n\"\"\n1.5\n\"\"\n2\n"), "NaN NaN 1.5 NaN 2");
    assert_eq!(one_column("\"\"\n1.5\n2\n"), "NaN 1.5 2");
    let note = |text: &str| csv(text, &gaussian(1), &columns(&["x"])).unwrap().notes.concat();
    assert!(note("x,y\n,\n1,2\n,\n3,4\n").contains("2 empty rows, from line 2"));
    assert!(note("site,x\n# 1,1.5\n# a remark\nB,3\n# 2,4\nB,5\n").contains("2 rows after"));
    let stray = "x,note\n1,ok\n2,\"5 in\n3,ok\n4,\"hi\"\n5,ok\n";
    assert_fails(shown(csv(stray, &gaussian(1), &columns(&["x"]))), &["a.csv:3", "never closed"]);
    let twice: String = (2..20).map(|row| format!("2020-01-{:02},{row}\n", row / 2)).collect();
    assert!(note(&format!("day,x\n{twice}")).contains("--by"));
}

#[test]
fn a_short_row_is_an_error_in_any_position() {
    for above in [0, 9, 20_000] {
        let text = |rows: &str| format!("a b c\n{}{rows}", "1 2 3\n".repeat(above));
        let read = |rows: &str| shown(csv(&text(rows), &gaussian(1), &columns(&["b"])));
        assert!(read("4  5   6\n6 7 8\n").ends_with("5 7"));
        assert_fails(
            read(&format!("4  5\n{}", "6 7 8\n".repeat(99))),
            &[&format!(":{}:", above + 2), "2 of"],
        );
        assert_fails(read("6 7 8\n6 7 8\n4 5"), &[&format!(":{}:", above + 4), "2 of"]);
    }
}

#[test]
fn rows_that_do_not_fit_are_headers_above_and_footers_below() {
    let body = "2024-01-01,1.5\n2024-01-02,2\n2024-01-03,4\n";
    for top in [
        ",0\n",
        "Date,600519\n",
        "Price,Close\nTicker,^N225\nDate,\n",
        "Kew\nday,x\n,mm\n",
        "2024-05-01\nday,x\n",
    ] {
        assert_eq!(one_column(&format!("{top}{body}")), "1.5 2 4", "{top}");
    }
    for foot in ["Итого,7.5\n", "Total 2024,99\nMax,14\n", ",7.5\n\nQuelle: DWD, Offenbach, 2024\n"]
    {
        let data = csv(&format!("day,x\n{body}{foot}"), &gaussian(1), &Options::default()).unwrap();
        assert!(data.notes[0].contains("below the data, from line 5"), "{:?}", data.notes);
        assert_eq!(shown(Ok(data)), "1.5 2 4");
    }
    let padded = format!("id,x\n{}Moyenne,9\n{}", "1,1.5\n2,2\n".repeat(99), ",\n".repeat(99));
    assert!(shown(csv(&padded, &gaussian(1), &columns(&["x"]))).ends_with("1.5 2"));
    for last in ["2024-01-04,n.d.", "2024-01-4x,1", "2024-01-04"] {
        assert_fails(one_column(&format!("day,x\n{body}{last}\n")), &["a.csv:5"]);
    }
    assert_fails(one_column(&format!("day,x\n{body}Итого,7.5\n{body}")), &["a.csv:5", "Итого"]);
    assert_fails(one_column(&format!("day,x\nsoon,0.5\n{body}")), &["a.csv:2", "soon"]);
    assert_fails(one_column("id,x\na,oops\nb,1\nc,2\nd,3\n"), &["a.csv:2", "oops"]);
    assert_eq!(one_column("x\n-$2.30\n$1.00\nSource: the bank\n"), "-2.3 1");
}

#[test]
fn words_are_not_touched_by_the_rules_for_numbers() {
    let text = "word\nwe\n.\nNa\n09\n9\n\"NA\"\nNA\n?\n\"?\"\nnull\nlunch\n";
    let words =
        load(file("a.csv", text), Target::Fit(Some(Kind::Categorical)), &Options::default());
    assert_eq!(shown(words), "we . Na 09 9 NA _ _ ? null lunch");
    assert_eq!(
        shown(csv("w\na\n.\nnull\n", &categorical(&["a", "."]), &Options::default())),
        "a . _"
    );
}

#[test]
fn sentinels_are_missing_and_are_counted() {
    let options = flags(|it| it.missing = vec!["-999".into(), "M".into()]);
    let data = fit(&format!("x\n{}", "1.5\n-999.0\nM\n2\n3\n".repeat(50)), &options).unwrap();
    assert_eq!(data.notes, ["a.csv: 100 of its 250 values are missing"]);
    assert_eq!(data.reading.missing, ["-999", "M"]);
    let text = load(file("a.txt", "1 -999 M 2"), Target::Model(&gaussian(1)), &options);
    assert_eq!(shown(text), "1 NaN NaN 2");
}

#[test]
fn a_corpus_has_a_token_to_a_line() {
    let mut options =
        flags(|it| (it.columns, it.split) = (vec!["1".into()], Some(Split::Paragraphs)));
    options.labels = Some("2".into());
    let text = "the x\n\" y\ndog x\n? y\n\n# y\nthe x\nNA NA\ndog x\n";
    let data = fit(text, &options).unwrap();
    assert_eq!(data.sequences[1].name, "a.csv:2");
    assert_eq!(shown(Ok(data)), "the \" dog ? | # the | dog");
    let data = csv("the\tx\ndog\tz\n", &categorical(&["the", "dog"]), &options).unwrap();
    assert!(data.notes.concat().contains("1 state that the model lacks"));
}

#[test]
fn a_row_may_be_a_sequence() {
    let options = flags(|it| it.split = Some(Split::Lines));
    assert_eq!(
        shown(csv("t1,t2,t3\nH,,T\nH,T,\nT\n", &categorical(&["H", "T"]), &options)),
        "H _ T | H T | T"
    );
    assert_eq!(shown(fit("1.5,2\n3,4\n", &options)), "1.5 2 | 3 4");
}

#[test]
fn a_column_that_looks_like_a_grouping_is_named() {
    let table = |name: &str, value: fn(usize) -> usize| {
        let rows: String =
            (0..30_000).map(|row| format!("a{},{}.5\n", value(row), row % 7)).collect();
        fit(&format!("{name},x\n{rows}"), &Options::default()).unwrap().grouping
    };
    assert_eq!(table("elk", |row| row / 9000).as_deref(), Some("elk"));
    assert_eq!(table("ID", |row| row % 3).as_deref(), Some("ID"));
    assert_eq!([table("sky", |row| row / 5 % 3), table("ID", |_| 1)], [None, None]);
}

#[test]
fn a_model_finds_its_columns_in_any_kind_of_text() {
    let model = |names: [&str; 2]| Model { reading: columns(&names).reading, ..gaussian(2) };
    let read = |model: &Model, text| {
        shown(load(file("a.txt", text), Target::Model(model), &Options::default()))
    };
    assert_eq!(read(&model(["a", "b"]), "b a\n2 1\n"), "1 2");
    assert_eq!(read(&model(["3", "2"]), "7\t2\t1\n9\t4\t3\n"), "1 2 3 4");
}

#[test]
fn a_last_row_of_sums_or_means_is_a_footer_in_any_language() {
    let table =
        |last: &str| one_column(&format!("ville,x\nNice,1.1\nLyon,2.4\nLille,0.5\n{last}\n"));
    for footer in ["Moyenne,1.3", "Moyenne,1.333", "Somme,4", "Somme,4.0\nMoyenne,1.33"] {
        assert_eq!(table(footer), "1.1 2.4 0.5", "{footer}");
    }
    assert_eq!(one_column("x,ville\n1.1,Nice\n2.4,Lyon\n0.5,Lille\n4,Somme\n"), "1.1 2.4 0.5");
    let numbered = "year,note,x\n2001,dry,1\n2002,wet,2\n2003,mild,3\n2004,cold,2\n";
    assert_eq!(shown(csv(numbered, &gaussian(1), &columns(&["x"]))), "1 2 3 2");
    assert_eq!(table("Metz,1.4"), "1.1 2.4 0.5 1.4");
    assert_eq!(table("Metz,1"), "1.1 2.4 0.5 1");
    assert_eq!(table("Metz,4\nPau,1"), "1.1 2.4 0.5 4 1");
    assert_eq!(one_column("id,x\ns1,1\ns2,2\ns3,3\ns4,2\n"), "1 2 3 2");
    assert_eq!(one_column("shift,x\nday,1\nnight,2\nday,3\nnight,2\n"), "1 2 3 2");
}
