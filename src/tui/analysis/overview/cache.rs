//! The cells of the tracks as last drawn. Drawing them is most of the cost of a frame, and moving
//! the cursor does not change them.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use ratatui::buffer::Cell;
use ratatui::layout::Rect;

use super::signal::Signal;
use crate::tui::draw::{Canvas, Theme};

/// Everything that the tracks are drawn from.
#[derive(PartialEq)]
pub(super) struct Inputs {
    pub area: Rect,
    pub steps: Range<usize>,
    pub digest_version: u64,
    /// The document's revision, which covers the names of states and symbols.
    pub revision: u64,
    pub signals: Arc<[Signal]>,
    /// The signal or the state that the user has put first.
    pub choice: usize,
    pub theme: Theme,
    pub is_ascii: bool,
}

#[derive(Default)]
pub(super) struct TrackCache(RefCell<Option<(Inputs, Vec<Cell>)>>);

impl TrackCache {
    /// Copies the stored cells if `inputs` have not changed, and otherwise calls `draw`.
    pub fn draw(&self, inputs: Inputs, canvas: &mut Canvas, draw: impl FnOnce(&mut Canvas)) {
        let area = inputs.area.intersection(canvas.buffer.area);
        let drawn = |canvas: &mut Canvas| {
            draw(canvas);
            Vec::from_iter(area.positions().map(|at| canvas.buffer[at].clone()))
        };
        match &mut *self.0.borrow_mut() {
            Some((stored, cells)) if *stored == inputs => {
                debug_assert!(drawn(canvas) == *cells, "the tracks depend on more than `Inputs`");
                area.positions()
                    .zip(cells)
                    .for_each(|(at, cell)| canvas.buffer[at].clone_from(cell));
            }
            stale => *stale = Some((inputs, drawn(canvas))),
        }
    }
}
