//! Measurements, and the Markdown tables that show them.

/// One measured quantity. Less is better.
pub struct Row {
    pub what: String,
    pub value: f64,
    pub unit: &'static str,
    pub target: Option<f64>,
}

impl Row {
    fn written(&self, value: f64) -> String {
        format!("{}{}", (value * 100.0).round() / 100.0, self.unit)
    }
}

/// The rows of several rounds of the same measurements, with the median of each value.
pub fn medians(mut rounds: Vec<Vec<Row>>) -> Vec<Row> {
    let median = |at: usize| {
        let mut values: Vec<_> = rounds.iter().map(|rows| rows[at].value).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let values: Vec<_> = (0..rounds[0].len()).map(median).collect();
    rounds.swap_remove(0).into_iter().zip(values).map(|(row, value)| Row { value, ..row }).collect()
}

pub fn print_heading(has_base: bool) {
    match has_base {
        true => println!("| What | Measured | Target | Base | Ratio |\n|---|---|---|---|---|"),
        false => println!("| What | Measured | Target |\n|---|---|---|"),
    }
}

/// Prints `row`, and beside it the same measurement of the base build, if there is one.
pub fn print(row: &Row, base: Option<&Row>) {
    let is_missed = row.target.is_some_and(|target| row.value > target);
    let verdict = if is_missed { " **missed**" } else { "" };
    let target = row.target.map(|target| row.written(target)).unwrap_or_default();
    let comparison = base.map(|base| {
        let ratio = if row.value == base.value { 1.0 } else { row.value / base.value };
        format!(" {} | {ratio:.2} |", row.written(base.value))
    });
    let value = row.written(row.value);
    println!("| {} | {value}{verdict} | {target} |{}", row.what, comparison.unwrap_or_default());
}
