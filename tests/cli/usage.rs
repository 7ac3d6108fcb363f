//! Exit statuses, and the messages that go with them.

use crate::Folder;

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for (arguments, piece) in [
        ("scroe weather --format json", "did you mean \"score\""),
        ("weathr", "did you mean \"weather\""),
        ("train weather d.csv --states 2", "must be data"),
        ("score weather d.txt --obs walk", "not both"),
        ("score weather - -", "only once"),
        ("score weather --column x", "need a data file"),
        ("score weather --format bed", "possible values"),
        ("score weather --threads 0", "from 1 to 1024"),
        ("--ascii score weather", "after the command"),
        ("decode weather --format bed", "needs --segments"),
        ("decode weather --top 2 --segments", "cannot be used with"),
        ("decode weather --top 2 --method filter", "goes with --method viterbi"),
        ("decode weather --top 1e9", "limit of 100000"),
        ("decode weather --follow", "reads one file"),
        ("trellis weather --from 3 --to 2", "past --to"),
        ("sample weather --length 99999999999999999999", "limit"),
        ("snapshot weather --size 9999x9999", "limit of 1000"),
        ("train weather --tolerance -1", "tolerance"),
        ("train weather --durations table", "--states"),
        ("train d.csv", "--states N"),
        ("train d.csv --states 2 --emissions poisson --covariance full", "Gaussian"),
        ("train d.csv --states 5000", "4096"),
        ("convert weather out.yaml", ".toml or .json"),
    ] {
        folder.fails(arguments, 2, piece);
    }
}

#[test]
fn bad_input_exits_with_1() {
    let folder = Folder::new().with_small().with("typo.txt", "walk\nshpo\n");
    for (arguments, piece) in [
        ("score weather.toml", "weather.toml"),
        ("score small.toml", "no `observations`"),
        ("score weather typo.txt", "typo.txt:2"),
        ("trellis boxes a b c", "--obs"),
        ("trellis boxes --from 4", "3 steps"),
        ("explain boxes --at 3 --show xi", "last step"),
        ("train boxes --freeze transition", "transitions"),
    ] {
        folder.fails(arguments, 1, piece);
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let line = "(hmm-tui sample casino --length 1e11 --format csv; echo $? >&2) | head -n 1";
    let ran = Folder::new().run(line);
    assert_eq!([ran.out, ran.err], ["sequence,step,symbol,state\n", "0\n"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    for command in ["score boxes", "decode boxes --format json", "man", "completions bash"] {
        Folder::new().fails(&format!("{command} > /dev/full"), 1, "no space");
    }
}

#[test]
fn every_command_has_an_example_and_is_in_the_manuals() {
    let folder = Folder::new();
    let [help, man] = ["--help", "man"].map(|arguments| folder.ok(arguments).out);
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed.filter_map(|line| line.get(2..)?.split(' ').next()).collect();
    assert!(commands.len() > 13);
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    for command in commands.into_iter().filter(|name| !["", "help"].contains(name)) {
        folder.prints(&format!("{command} --help"), &["Example", &format!("  hmm-tui {command}")]);
        assert!(man.contains(&format!(".SS {command}")));
        let short = folder.ok(&format!("{command} -h")).out;
        let opening = short.lines().next().unwrap();
        assert!(words(&help).contains(&words(&format!("{command} {opening}"))), "{opening}");
        assert!(!short.contains("<MODEL>") || short.contains("Arguments:\n  <MODEL>"), "{short}");
        assert!(
            include_str!("../../docs/commands.md").contains(&format!("`{command}")),
            "{command}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_model_too_large_for_a_job_is_an_error_and_not_an_abort() {
    let names = |prefix: &str, count: usize| {
        (0..count).map(|at| format!("{prefix}{at}")).collect::<Vec<_>>()
    };
    let (states, symbols) = (names("s", 400), names("w", 40_000));
    let rows =
        states.iter().map(|state| format!("transitions.{state}.s0 = 1\n")).collect::<String>();
    let unlisted = vec![1.0 / 40_000.0; 400];
    let emissions = format!("symbols = {symbols:?}\nunlisted = {unlisted:?}\nprobabilities = {{}}");
    let folder = Folder::new()
        .with("m.toml", &format!("states = {states:?}\n{rows}[emissions]\n{emissions}"));
    // Its table takes 128 MB.
    let run = |megabytes: usize, command: &str| {
        folder.run(&format!(
            "ulimit -v {megabytes}000; hmm-tui {command} m.toml --obs 'w1 w2' --threads 1"
        ))
    };
    assert!(run(520, "decode").out.contains("s0"));
    for (megabytes, command) in [
        (230, "score"),
        (520, "train"),
        (520, "train --restarts 3"),
        (520, "diagnose"),
        (520, "snapshot"),
    ] {
        let ran = run(megabytes, command);
        assert!(
            ran.status == Some(1) && ran.err.contains("not enough memory"),
            "{command}: {}",
            ran.err
        );
    }
}
