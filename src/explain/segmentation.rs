//! Word segmentation by tagging: each character begins a word (B), is in its middle (M), ends it
//! (E) or is a word by itself (S).

use crate::model::Model;

/// The states at which a word ends, if the model's states are exactly those four tags.
pub fn word_ends(model: &Model) -> Option<[usize; 2]> {
    let [begin, middle, end, single] = ["B", "M", "E", "S"].map(|tag| model.states.position(tag));
    model.symbols().and(begin).and(middle).filter(|_| model.states.len() == 4)?;
    Some([end?, single?])
}
