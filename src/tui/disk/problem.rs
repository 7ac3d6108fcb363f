//! Opening an invented problem: the one that `worksheet --states N --seed S` prints.

use super::{Disk, picker};
use crate::explain::practice::Problem;
use crate::files::ModelFile;
use crate::tui::context::Context;
use crate::tui::state::Outcome;

pub(in crate::tui) fn file(Problem { model, sequence }: Problem) -> ModelFile {
    let mut file = ModelFile::new(model);
    file.observations = vec![sequence];
    file.notes = vec!["To work this problem yourself, press w and then a".into()];
    file
}

/// `typed` holds the states, the seed and the steps, of which the last ones may be left out.
pub(in crate::tui) fn open(cx: &mut Context<Disk>, typed: &str) -> Outcome {
    let numbers = typed.split_whitespace().map(str::parse).collect::<Result<Vec<u64>, _>>();
    let numbers = numbers
        .ok()
        .filter(|it| it.len() <= 3)
        .ok_or("give whole numbers: the states, a seed and the steps, as in :problem 3 7")?;
    let (states, seed) =
        (numbers.first().map_or(3, |&it| it as usize), numbers.get(1).copied().unwrap_or(0));
    let problem = Problem::invent(states, seed, numbers.get(2).map(|&it| it as usize))?;
    picker::switch_to(cx, file(problem))
}
