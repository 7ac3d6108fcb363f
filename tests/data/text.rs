use std::io::Write;

use hmm_tui::files::data::{Decimal, Unknown, read_text, write_text};
use hmm_tui::model::{Kind, Split, Transform};

use super::*;

fn read_for(model: &Model, text: impl AsRef<[u8]>) -> String {
    with(model, text, &Options::default())
}

fn with(model: &Model, text: impl AsRef<[u8]>, options: &Options) -> String {
    shown(load(file("a.txt", text), Target::Model(model), options))
}

fn fitted(text: &str, kind: Option<Kind>) -> String {
    shown(load(file("a.txt", text), Target::Fit(kind), &Options::default()))
}

fn weather() -> Model {
    categorical(&["walk", "shop", "clean"])
}

#[test]
fn words_as_people_type_them() {
    for text in [
        "walk shop clean",
        "Walk, SHOP，clean\r\n\r\n",
        "['walk', \"shop\", “clean”]\n",
        "\u{feff}walk\rshop\rclean",
        "walk;shop、ｃｌｅａｎ",
        "```text\n# a day each\nwalk\u{a0}shop\tclean\n```\n",
        "[np.str_('walk'), np.str_('shop'), np.str_('clean')]",
    ] {
        assert_eq!(read_for(&weather(), text), "walk shop clean", "{text}");
    }
    assert_eq!(read_for(&categorical(&["0", "1"]), "1.000e+00\n0.000e+00\n"), "1 0");
    assert_eq!(read_for(&categorical(&["café", "tea"]), "cafe\u{301} tea"), "café tea");
}

#[test]
fn a_long_text_reads_as_its_words_do() {
    let names = ["a", "ab", "abcdefgh", "abcdefghi", "红白", "b"];
    let words: Vec<_> = (0..60_000_usize).map(|at| names[at * at / 5 % 6]).collect();
    let between = |at: usize| [" ", "\n", "  ", ", ", "\t"].get(at % 41).copied().unwrap_or(" ");
    let text: String =
        words.iter().enumerate().flat_map(|(at, &word)| [word, between(at)]).collect();
    assert!(read_for(&categorical(&names), &text) == words.join(" "));
    assert!(fitted(&text, None) == words.join(" "));
}

#[test]
fn encodings_come_from_the_mark_or_the_flag() {
    let utf16: Vec<_> = "\u{feff}walk shop\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_for(&weather(), &utf16), "walk shop");
    assert_fails(read_for(&weather(), &utf16[2..]), &["--encoding"]);
    let (boxes, gbk) = (categorical(&["红", "白"]), b"\n\xba\xec\xb0\xd7");
    assert_fails(read_for(&boxes, gbk), &["a.txt:2", "--encoding"]);
    assert_eq!(
        with(&boxes, gbk, &Options { encoding: Some("gbk".into()), ..Options::default() }),
        "红 白"
    );
}

#[test]
fn a_declared_symbol_overrides_other_readings() {
    let marks = categorical(&["?", ",", "1,000", "heavy rain", "heavy", ">5", "it's", "a", "A"]);
    let text = ">5 ? , 1,000 heavy rain heavy it's A a";
    assert_eq!(read_for(&marks, text), text);
    let data = read_text("heavy rain 'heavy rain'", &marks).unwrap();
    assert_eq!(data[0].values, Sequence::of_symbols([3, 3]).values);
    assert_eq!(read_for(&categorical(&["<", ">", " "]), "><\n> <"), "> < >   <");
}

#[test]
fn an_unknown_symbol_is_reported_with_its_place_or_replaced() {
    let text = "walk\n".repeat(40_000) + "clean shpo";
    assert_fails(read_for(&weather(), text), &["a.txt:40001:7", "shpo", "\"shop\""]);
    assert_fails(read_for(&categorical(&["a", "b"]), "ab".repeat(100_000) + "z"), &[":1:200001"]);
    let lenient = Options { unknown: Some(Unknown::Missing), ..Options::default() };
    assert_eq!(with(&categorical(&["a", "b"]), "a z b ?", &lenient), "a _ b _");
    assert_eq!(read_for(&with_unknown(&["the", "<unk>"]), "The cat"), "the <unk>");
    assert_eq!(read_for(&with_unknown(&["我", "<unk>"]), "我们<unk>"), "我 <unk> <unk>");
    let (tagger, lines) =
        (with_unknown(&["the", "<unk>"]), flags(|it| it.split = Some(Split::Lines)));
    let data = load(file("a", "cat the Dog\nthe\ncat"), Target::Model(&tagger), &lines).unwrap();
    assert_eq!(data.unseen, [&["cat", "Dog"][..], &[], &["cat"]]);
    assert_eq!(with(&with_unknown(&["我", "<unk>"]), "我们", &lenient), "我 _");
    assert_fails(read_for(&weather(), " \n"), &["a.txt", "no data"]);
}

#[test]
fn sequences_split_where_asked() {
    let (model, text) = (categorical(&["a", "b"]), "a b\nb\n \n\na");
    assert_eq!(read_for(&model, text), "a b b a");
    assert_eq!(with(&model, text, &flags(|it| it.split = Some(Split::Lines))), "a b | b | a");
    assert_eq!(with(&model, text, &flags(|it| it.split = Some(Split::Paragraphs))), "a b b | a");
}

#[test]
fn fasta_in_several_gzip_members() {
    let pack = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let packed = [pack(">one first record\nACgt\nNNcg\n\n"), pack(">two\r\nGGC\r\n")].concat();
    let bases = categorical(&["A", "C", "G", "T"]);
    for target in [Target::Model(&bases), Target::Fit(None)] {
        let data = load(file("a.FA.gz", &packed), target, &Options::default()).unwrap();
        assert_eq!([&data.sequences[0].name, &data.sequences[1].name], ["one", "two"]);
        assert!(data.notes[0].contains("2 ambiguity codes"), "{:?}", data.notes);
        assert_eq!(shown(Ok(data)), "A C G T _ _ C G | G G C");
    }
    let cut = file("a.fa.gz", &packed[..packed.len() - 9]);
    assert_fails(shown(load(cut, Target::Model(&bases), &Options::default())), &["a.fa.gz"]);
}

#[test]
fn numbers_and_their_commas() {
    let one_column = gaussian(1);
    for text in ["1.5 -2 ?", "1.5,-2,nan", "array([1.5, −2, None])", "# x\n15e-1;-2\nNA\n"] {
        assert_eq!(read_for(&one_column, text), "1.5 -2 NaN", "{text}");
    }
    assert_eq!(read_for(&one_column, "1,2\n3,4,5"), "1 2 3 4 5");
    assert_eq!(read_for(&one_column, "[1,2]"), "1 2");
    for text in ["1,5 2,5", "1,5, 2,5", "1,234.5 7"] {
        assert_fails(read_for(&one_column, text), &["--decimal"]);
    }
    let mark = |decimal| Options { decimal: Some(decimal), ..Options::default() };
    assert_eq!(with(&one_column, "1,5 2,5", &mark(Decimal::Comma)), "1.5 2.5");
    assert_eq!(with(&one_column, "1,5 2,5", &mark(Decimal::Point)), "1 5 2 5");
    assert_fails(read_for(&one_column, "1\n2 3.7S"), &["a.txt:2:3", "3.7S"]);
    assert_fails(read_for(&one_column, "inf"), &["inf"]);
    assert_fails(read_for(&gaussian(2), "1 2\n3\n4 5 6"), &["a.txt:2", "2 numbers"]);
    assert_fails(read_for(&model("emissions.kind = 'scores'"), "1,? 0,,11"), &["only some"]);
    assert_fails(fitted("0 2.5", Some(Kind::Poisson)), &["2.5", "count"]);
}

#[test]
fn with_no_model_the_kind_of_values_is_inferred() {
    assert_eq!(fitted("10 9 10", None), "10 9 10");
    assert_eq!(fitted("HHTH", None), "H H T H");
    assert_eq!(fitted("今天天气好\n我们去公园", None), "今 天 天 气 好 我 们 去 公 园");
    assert_eq!(fitted("walk\nshop\nclean\n", None), "walk shop clean");
    assert_eq!(fitted("3151162464466442453113\n2163", None).len(), 2 * 26 - 1);
    assert_fails(fitted("3151162464\n4664424531\n", None), &["--emissions"]);
    assert_eq!(fitted("31511\n46644\n", Some(Kind::Categorical)), "3 1 5 1 1 4 6 6 4 4");
    assert_fails(fitted("1.5 2.5 3.7S 4", None), &["3.7S"]);
    let data = load(file("a", "b 10 9 a"), Target::Fit(None), &Options::default()).unwrap();
    assert_eq!(data.symbols, Some(Names::new(["9", "10", "a", "b"])));
    assert_eq!(data.summary, r#"Read 4 steps in 1 sequence as 4 symbols ("9", "10", "a", "b")."#);
}

#[test]
fn tagged_text_splits_at_the_last_slash() {
    let options = Options { tagged: true, ..Options::default() };
    let data = load(file("a", "the/D 1/2/N ?/P\n\n>/P ,/P"), Target::Fit(None), &options).unwrap();
    assert_eq!(data.states, Some(Names::new(["D", "N", "P"])));
    assert_eq!(data.sequences[0].labels, Some([0, 1, 2].into_iter().collect()));
    assert_eq!(shown(Ok(data)), "the 1/2 ? | > ,");
    assert_fails(shown(load(file("a", "a/D dog"), Target::Fit(None), &options)), &["a:1:5", "dog"]);
}

#[test]
fn what_is_written_reads_back() {
    let ascii: Vec<_> = (' '..='~').map(String::from).collect();
    let many: Vec<_> = (0..300).map(|it| it.to_string()).collect();
    let mut models = vec![
        weather(),
        categorical(&["a", "b", "a b", " a", "?", ",", ">", ">s", "\"a\"", "# x", "```", "(", "c"]),
        categorical(&["it's", "'", "''", "a,b", "a", "b", ",", "#", ">s1", "NA", "[", "]"]),
        categorical(&[">", "#", "`", "?"]),
        categorical(&ascii.iter().map(String::as_str).collect::<Vec<_>>()),
        categorical(&many.iter().map(String::as_str).collect::<Vec<_>>()),
        with_unknown(&["<", "u", "<unk>"]),
    ];
    models[0].reading.split = Some(Split::Lines);
    for model in models {
        let count = model.symbols().unwrap().len();
        let code = |at: usize| Some((at * at / 7 + at / 3) % (count + 1)).filter(|&it| it < count);
        let sequences: Vec<_> =
            (0..40).map(|n| Sequence::of_symbols((n..n * 30 + 1).map(code))).collect();
        let mut text = Vec::new();
        write_text(&mut text, &model, &sequences).unwrap();
        let back = load(file("a", &text), Target::Model(&model), &Options::default()).unwrap();
        let same =
            back.sequences.iter().map(|it| &it.values).eq(sequences.iter().map(|it| &it.values));
        assert!(same, "{:?}", model.symbols());
    }
}

#[test]
fn a_remembered_transform_skips_what_is_in_the_models_units() {
    let mut model = gaussian(2);
    model.reading.transform = Some(Transform::Diff);
    assert_eq!(read_for(&model, "1 2\n4 8"), "3 6");
    assert_eq!(read_text("1 2\n4 8", &model).unwrap()[0].len(), 2);
    let mut text = Vec::new();
    write_text(&mut text, &model, &[Sequence::of_numbers(2, vec![0.1, f64::NAN, 1e21, -3.0])])
        .unwrap();
    assert_eq!(read_for(&model, text), "0.1 NaN 1000000000000000000000 -3");
}

#[test]
fn endless_values_and_blanks_are_refused() {
    assert_fails(read_for(&weather(), "w".repeat(300_000)), &["limit of 4096 bytes"]);
    assert_fails(read_for(&weather(), " ".repeat(33 << 20)), &["without a value"]);
    assert_fails(read_for(&weather(), [0; 9]), &["not text"]);
    let stopped =
        read(&[file("a", "walk")], Target::Fit(None), &Options::default(), &mut |_| false);
    assert_eq!(Error::from(stopped.unwrap_err()).fault, hmm_tui::files::Fault::Cancelled);
}

#[test]
fn a_table_in_a_text_file_is_read_as_one() {
    for text in [
        "Date\tflow\r\n2024-01-01\t1.5\r\n2024-01-02\t2\r\n2024-01-03\t4\r\n2024-01-04\t3\r\n",
        "2024-01-04 3\n2024-01-03 4\n2024-01-02 2\n2024-01-01 1.5\n",
        "\"x\"\n\"1\" 1.5\n\"2\" 2\n\"3\" 4\n\"4\" 3\n",
        "flow\n1.5\n2\n4\n3\n",
    ] {
        assert_eq!(read_for(&gaussian(1), text), "1.5 2 4 3", "{text}");
        assert_eq!(fitted(text, None), "1.5 2 4 3", "{text}");
    }
    let years: String = (1871..1891).map(|year| format!("{year} {}\n", year % 7)).collect();
    assert_fails(read_for(&gaussian(1), years), &["--column"]);
    assert_fails(read_for(&gaussian(1), "1.S\n2\n4\n3\n"), &["not a number"]);
    assert_fails(read_for(&gaussian(1), "inf\n2\n4\n3\n"), &["a.txt:1:1", "past the limit"]);
    let diary = "Date\tact\n2024-01-03\twalk\n2024-01-02\tshop\n2024-01-01\tshop\n";
    assert_eq!([read_for(&weather(), diary), fitted(diary, None)], ["shop shop walk"; 2]);
    assert_fails(fitted("A\n1\nA\n2\n1\n2\n", None), &["a.txt:1:1", "not a number"]);
    assert_eq!(fitted("up up\n1 up\nup 2\n1 up\n", None), "up up 1 up up 2 1 up");
}

#[test]
fn the_positions_that_r_prints_are_not_values() {
    assert_eq!(read_for(&gaussian(1), " [1] 1.5 2.0\n [3] 4.0\n"), "1.5 2 4");
    assert_eq!(read_for(&weather(), "[1] \"walk\" \"shop\"\n[3] \"walk\"\n"), "walk shop walk");
    assert_eq!(read_for(&gaussian(1), "[1] [2] [3]"), "1 2 3");
    assert_fails(read_for(&gaussian(1), "1,228.5\n"), &["take out the comma"]);
}

#[test]
fn a_no_break_space_separates_thousands_beside_a_decimal_comma() {
    let comma = Options { decimal: Some(Decimal::Comma), ..Options::default() };
    let read = |text| with(&gaussian(1), text, &comma);
    assert_eq!(read("1\u{a0}228,5\n2\u{202f}000\n"), "1228.5 2000");
    assert_eq!(read("1,5\u{a0}2,5"), "1.5 2.5");
}

#[test]
fn ambiguous_commas_and_brackets_are_errors() {
    assert_eq!(read_for(&gaussian(1), "1.5,,3.5, ,,7.5,\n8"), "1.5 NaN 3.5 NaN NaN 7.5 8");
    assert_eq!(read_for(&categorical(&["H", "T"]), "H,,,T"), "H _ _ T");
    assert_eq!(read_for(&gaussian(1), "100,200,300"), "100 200 300");
    assert_eq!(read_for(&gaussian(1), "[np.float64(2.5)]"), "2.5");
    assert_fails(read_for(&gaussian(1), "1.5\n(2.5)\n"), &["a.txt:2", "negative"]);
    assert_fails(read_for(&gaussian(1), "1,200\n950\n1,020,000\n"), &["1,200", "two ways"]);
    assert_eq!(read_for(&categorical(&["H", "T"]), "c(\"H\", \"T\")"), "H T");
}

#[test]
fn fasta_has_comments_and_may_be_rna() {
    let (dna, text) = (categorical(&["A", "C", "G", "T"]), ";old\n>s1\n;a cat\nACgu\n");
    let read = load(file("a.fa", text), Target::Model(&dna), &Options::default());
    assert_eq!(shown(read), "A C G T");
}
