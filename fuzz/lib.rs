//! What the targets for data files share: a model and flags chosen by the input's first bytes.

use std::sync::LazyLock;

use hmm_tui::files::data::{self, Decimal, Options, Source, Stream, Target};
use hmm_tui::files::{Error, ModelFile};
use hmm_tui::model::{Kind, Model, Split, Transform};

const EMISSIONS: [&str; 7] = [
    "symbols = ['A', 'C', 'G', 'T']\nprobabilities = [{ A = 1 }, { C = 1 }]",
    "symbols = ['walk', 'a b', 'a', ',', '>', '?', '红']\nprobabilities = [{ a = 1 }, { a = 1 }]",
    "symbols = ['a', ' ', '<u>']\nunknown = '<u>'\nprobabilities = [{ a = 1 }, { a = 1 }]",
    "kind = 'gaussian'\nmeans = [0, 1]\nvariances = [1, 1]",
    "kind = 'gaussian'\nmeans = [[0, 1], [1, 0]]\nvariances = [[1, 1], [1, 1]]",
    "kind = 'poisson'\nrates = [1, 2]",
    "kind = 'scores'",
];

static MODELS: LazyLock<[Model; 7]> = LazyLock::new(|| {
    EMISSIONS.map(|lines| {
        let text =
            format!("states = ['x', 'y']\ntransitions = [[0, 1], [1, 0]]\n[emissions]\n{lines}");
        ModelFile::parse(&text, "fuzz.toml").unwrap().model
    })
});

fn options(bits: u8, table: bool) -> Options {
    let on = |bit: u8| bits >> bit & 1 == 1;
    let column = |bit, name: &str| (table && on(bit)).then(|| name.to_owned());
    let mut options =
        Options { labels: column(0, "y"), tagged: !table && on(0), ..Options::default() };
    options.reading.by = column(1, "id");
    options.reading.columns.extend(column(2, "x"));
    options.reading.split =
        (on(1) || on(2)).then_some(if on(1) { Split::Lines } else { Split::Paragraphs });
    options.reading.transform =
        on(3).then_some(if on(4) { Transform::Diff } else { Transform::LogReturns });
    options.decimal = on(5).then_some(if on(6) { Decimal::Comma } else { Decimal::Point });
    if table && on(7) {
        options.reading.every = on(6).then(|| "1d".into());
        options.terms.extend(column(4, "lag(x, 1)*id=a"));
        options.keep = on(5);
    }
    options
}

/// Reads `input` as the file `name`. It must give an error or valid data, and never panic.
pub fn read(name: &str, input: &[u8]) {
    let [target, bits, bytes @ ..] = input else { return };
    let source = Source::Kept { name: name.into(), bytes: bytes.into() };
    let options = options(*bits, ![".txt", ".npy"].iter().any(|it| name.ends_with(it)));
    let target = match usize::from(*target) % 10 {
        7 => Target::Fit(None),
        8 => Target::Fit(Some(Kind::Categorical)),
        9 => Target::Fit(Some(Kind::Poisson)),
        model => Target::Model(&MODELS[model]),
    };
    if let Target::Model(model) = target
        && let Ok(mut stream) = Stream::open(&source, model, &options, false)
    {
        while let Ok(Some(_)) = stream.next_batch() {}
    }
    let read = match data::read(&[source], target, &options, &mut |_| true) {
        Ok(read) => read,
        Err(failure) => return drop(Error::from(failure).report(false)),
    };
    for sequence in &read.sequences {
        assert!(!sequence.is_empty());
        assert!(sequence.labels.iter().all(|labels| labels.len() == sequence.len()));
        assert!(sequence.times.iter().all(|times| times.len() == sequence.len()));
    }
    if let Target::Model(model) = target {
        let mut text = Vec::new();
        data::write_text(&mut text, model, &read.sequences).unwrap();
        let again = data::read_text(str::from_utf8(&text).unwrap(), model).unwrap();
        // NaN is not equal to itself, but prints as itself.
        let shown = |all: &[hmm_tui::model::Sequence]| {
            all.iter().map(|it| format!("{:?}", it.values)).collect::<Vec<_>>()
        };
        assert_eq!(shown(&again), shown(&read.sequences));
    }
}
