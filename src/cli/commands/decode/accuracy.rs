//! How decoded states compare with known ones.

use std::cmp::Reverse;

use serde::Serialize;

use crate::cli::Result;
use crate::cli::report::Report;
use crate::engine::Confusion;
use crate::files::output::Column;
use crate::math::significant;
use crate::model::Names;

/// The most states for which the confusion matrix fits a screen. With more, only the commonest
/// mistakes are listed.
const MAX_MATRIX_STATES: usize = 12;
const MAX_LISTED_MISTAKES: usize = 20;

#[derive(Serialize)]
pub struct Accuracy<'a> {
    accuracy: Option<f64>,
    states: &'a [String],
    confusion: Vec<Vec<usize>>,
}

pub fn json<'a>(confusion: &Confusion, states: &'a Names) -> Accuracy<'a> {
    let row = |label| (0..states.len()).map(|decoded| confusion.count(label, decoded)).collect();
    Accuracy {
        accuracy: confusion.accuracy(),
        states,
        confusion: (0..states.len()).map(row).collect(),
    }
}

pub fn write(report: &mut Report, confusion: &Confusion, names: &Names) -> Result<()> {
    let Some(accuracy) = confusion.accuracy() else { return Ok(()) };
    let (share, right, all) = (significant(accuracy, 6), confusion.correct(), confusion.total());
    report.result_sentence(&format!(
        "Accuracy {share}: {right} of {all} labelled steps are right."
    ))?;
    let states = 0..names.len();
    if !report.format.is_for_people() {
        return Ok(());
    } else if names.len() <= MAX_MATRIX_STATES {
        let decoded = names.iter().map(|name| Column::number(format!("as {name}")));
        let mut table = report.table([Column::text("label")].into_iter().chain(decoded))?;
        for (label, name) in names.iter().enumerate() {
            let row = table.row()?.text(name);
            states.clone().fold(row, |row, at| row.count(confusion.count(label, at))).end();
        }
        return Ok(table.finish()?);
    }
    let pairs = states.clone().flat_map(|label| states.clone().map(move |at| (label, at)));
    let mut mistakes: Vec<_> =
        pairs.filter(|&(label, at)| label != at && confusion.count(label, at) > 0).collect();
    mistakes.sort_by_key(|&(label, at)| Reverse(confusion.count(label, at)));
    let columns = [Column::text("label"), Column::text("mistaken for"), Column::number("steps")];
    let mut table = report.table(columns)?;
    for &(label, at) in mistakes.iter().take(MAX_LISTED_MISTAKES) {
        table.row()?.text(&names[label]).text(&names[at]).count(confusion.count(label, at)).end();
    }
    Ok(table.finish()?)
}
