//! Converts the JSON data that `sample` and the explorer write to CSV, for the table reader.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::binary::push_quoted;
use crate::files::{Error, Result, ensure_room};
use crate::model::Column;

#[derive(Deserialize)]
struct Saved {
    sequences: Vec<SavedSequence>,
}

#[derive(Deserialize)]
struct SavedSequence {
    name: String,
    #[serde(default)]
    times: Vec<Value>,
    #[serde(default)]
    states: Vec<Value>,
    observations: Vec<Value>,
    #[serde(default)]
    covariates: BTreeMap<String, Vec<Value>>,
}

fn values(step: &Value) -> &[Value] {
    step.as_array().map_or(std::slice::from_ref(step), Vec::as_slice)
}

pub(super) fn to_csv(bytes: &[u8]) -> Result<Vec<u8>> {
    // Two bytes of JSON can become a whole `Value`, in a vector with as much again in spare
    // capacity.
    ensure_room(bytes.len().saturating_mul(size_of::<Value>()))?;
    let Saved { sequences } = serde_json::from_slice(bytes).map_err(|error| {
        Error::new(format!(
            "it is JSON, but not a list of values or data that `sample` wrote: {error}"
        ))
        .mend("save the data as CSV")
    })?;
    let steps = sequences.iter().flat_map(|sequence| &sequence.observations);
    let width = steps.map(|step| values(step).len()).max().unwrap_or(1);
    let has_times = sequences.iter().any(|sequence| !sequence.times.is_empty());
    let titles: Vec<_> = (0..width).map(|at| Column::unnamed(at, width)).collect();
    let time = if has_times { "time," } else { "" };
    let mut text = format!("sequence,step,{time}{},state", titles.join(",")).into_bytes();
    let terms = Vec::from_iter(sequences.iter().take(1).flat_map(|it| it.covariates.keys()));
    for term in &terms {
        text.push(b',');
        push_quoted(term, &mut text);
    }
    text.push(b'\n');
    for SavedSequence { name, times, states, observations, covariates } in &sequences {
        for (step, observed) in observations.iter().enumerate() {
            text.try_reserve(2 * (name.len() + bytes.len().min(1 << 20)))
                .map_err(crate::math::OutOfMemory::from)?;
            push_quoted(name, &mut text);
            text.extend(format!(",{}", step + 1).bytes());
            let time = has_times.then(|| times.get(step));
            let terms = terms.iter().map(|term| covariates.get(*term)?.get(step));
            for cell in time
                .into_iter()
                .chain(values(observed).iter().map(Some))
                .chain([states.get(step)])
                .chain(terms)
            {
                text.push(b',');
                match cell {
                    None | Some(Value::Null) => {}
                    Some(Value::String(word)) => push_quoted(word, &mut text),
                    Some(other) => text.extend(other.to_string().bytes()),
                }
            }
            text.push(b'\n');
        }
    }
    Ok(text)
}
