//! Finds the cells of regular rows 64 bytes at a time, for [`plain`](super::plain).

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

/// The cells of the regular rows at the start of some text. A row is regular if it is one line and
/// has exactly the table's number of columns.
#[derive(Default)]
pub(super) struct CellIndex {
    /// Where each cell starts, and then where the next row would.
    starts: Vec<u32>,
    width: usize,
    pub rows: usize,
}

impl CellIndex {
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, text: &[u8], separator: u8, width: usize) {
        /// Cell starts are stored this many at a time, which avoids an unpredictable branch.
        const BATCH: usize = 4;
        self.starts.resize(self.starts.len().max(text.len() + 2 * 64), 0);
        let ((blocks, rest), mut last) = (text.as_chunks::<64>(), [1; 64]);
        last[..rest.len()].copy_from_slice(rest);
        let (mut count, mut lines, mut quoted, mut last_end) = (1, 0, 0_u64, 1);
        for (index, block) in blocks.iter().chain([&last]).enumerate() {
            let block = u8x64::load_array_ref(simd, block);
            let (breaks, quotes) =
                (block.simd_eq(b'\n').to_bitmask(), block.simd_eq(b'"').to_bitmask());
            // A running exclusive or marks the bytes between quotes.
            let carried = (quoted >> 63).wrapping_neg();
            quoted = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift)
                ^ carried;
            let mut ends = (breaks | block.simd_eq(separator).to_bitmask()) & !quoted;
            let has_run_of_spaces = separator == b' ' && ends & (ends << 1 | last_end) != 0;
            if breaks & quoted != 0 || has_run_of_spaces {
                break;
            }
            (last_end, lines) = (ends >> 63, lines + breaks.count_ones() as usize);
            let (found, after) = (ends.count_ones() as usize, 64 * index as u32 + 1);
            for batch in self.starts[count..].as_chunks_mut::<BATCH>().0 {
                for start in batch {
                    *start = after + ends.trailing_zeros();
                    ends &= ends.wrapping_sub(1);
                }
                if ends == 0 {
                    break;
                }
            }
            count += found;
        }
        let rows = self.starts[1..count].chunks_exact(width);
        let is_break = |next: &u32| text[*next as usize - 1] == b'\n';
        // If every row ends a line and there are no more lines, no line ends inside a row.
        let mut regular = rows.clone().take_while(|row| is_break(&row[width - 1])).count();
        if regular != lines {
            regular =
                rows.take(regular).take_while(|row| !row[..width - 1].iter().any(is_break)).count();
        }
        (self.width, self.rows) = (width, regular);
    }

    /// Where `row` starts.
    #[inline]
    pub fn start(&self, row: usize) -> usize {
        self.starts[row * self.width] as usize
    }

    /// The bytes of one cell.
    #[inline(always)]
    pub fn cell(&self, row: usize, column: usize) -> Range<usize> {
        let edges = &self.starts[row * self.width + column..][..2];
        edges[0] as usize..edges[1] as usize - 1
    }

    #[inline(always)]
    pub fn column(&self, column: usize, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        rows.map(move |row| self.cell(row, column))
    }
}
