//! Box lines, blocks and braille as geometry. As text they would leave gaps in most fonts.

use std::collections::BTreeMap;
use std::fmt::Write;

/// A cell's width in pixels.
pub(super) const WIDTH: u32 = 9;
/// A cell's height in pixels.
pub(super) const HEIGHT: u32 = 20;
const W: f32 = WIDTH as f32;
const H: f32 = HEIGHT as f32;

/// Each glyph is followed by the weights of its arms: up, down, left and right.
const LINES: &str = "─0011 ━0022 │1100 ┃2200 ┌0101 ┍0102 ┎0201 ┏0202 ┐0110 ┑0120 ┒0210 ┓0220 \
    └1001 ┕1002 ┖2001 ┗2002 ┘1010 ┙1020 ┚2010 ┛2020 ├1101 ┝1102 ┞2101 ┟1201 ┠2201 ┡2102 ┢1202 \
    ┣2202 ┤1110 ┥1120 ┦2110 ┧1210 ┨2210 ┩2120 ┪1220 ┫2220 ┬0111 ┭0121 ┮0112 ┯0122 ┰0211 ┱0221 \
    ┲0212 ┳0222 ┴1011 ┵1021 ┶1012 ┷1022 ┸2011 ┹2021 ┺2012 ┻2022 ┼1111 ┽1121 ┾1112 ┿1122 ╀2111 \
    ╁1211 ╂2211 ╃2121 ╄2112 ╅1221 ╆1212 ╇2122 ╈1222 ╉2221 ╊2212 ╋2222 ╴0010 ╵1000 ╶0001 ╷0100 \
    ╸0020 ╹2000 ╺0002 ╻0200 ╼0012 ╽1200 ╾0021 ╿2100";
/// The quarters that `▖` to `▟` fill, as bits from the top left in reading order.
const QUARTERS: [u8; 10] = [4, 8, 1, 13, 9, 7, 11, 2, 6, 14];
/// The column and row of each bit of a braille pattern.
const DOTS: [(u8, u8); 8] = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)];

#[derive(Clone, Copy)]
struct Block {
    left: f32,
    top: f32,
    right: f32,
    bottom: f32,
}

/// The shapes in one row. Those of a colour make one path, which leaves no seams between them.
#[derive(Default)]
pub(super) struct Shapes {
    /// By colour, and by opacity in quarters.
    blocks: BTreeMap<(u32, u32), Vec<Block>>,
    /// By colour and thickness.
    strokes: BTreeMap<(u32, u32), String>,
}

impl Shapes {
    /// Draws `glyph` in column `x` if it is a line, a block or braille, and returns whether it is.
    pub(super) fn draw(&mut self, glyph: char, x: u16, colour: u32) -> bool {
        let origin = f32::from(x) * W;
        let offset_from = |first: char| glyph as u32 - first as u32;
        let opacity = if matches!(glyph, '░'..='▓') { offset_from('░') + 1 } else { 4 };
        let mut fill = |left: f32, top, right: f32, bottom| {
            let block = Block { left: origin + left, top, right: origin + right, bottom };
            self.fill(colour, opacity, block);
        };
        match glyph {
            '▁'..='█' => fill(0.0, H - H * offset_from('▀') as f32 / 8.0, W, H),
            '▉'..='▏' => fill(0.0, 0.0, W - W * offset_from('█') as f32 / 8.0, H),
            '░'..='▓' => fill(0.0, 0.0, W, H),
            '▀' => fill(0.0, 0.0, W, H / 2.0),
            '▔' => fill(0.0, 0.0, W, H / 8.0),
            '▐' => fill(W / 2.0, 0.0, W, H),
            '▕' => fill(W - W / 8.0, 0.0, W, H),
            '▖'..='▟' => {
                for quarter in
                    (0..4u8).filter(|bit| QUARTERS[offset_from('▖') as usize] >> bit & 1 == 1)
                {
                    let (left, top) = (f32::from(quarter % 2) * W, f32::from(quarter / 2) * H);
                    fill(left / 2.0, top / 2.0, (left + W) / 2.0, (top + H) / 2.0);
                }
            }
            '\u{2800}'..='\u{28ff}' => {
                let path = self.strokes.entry((colour, 3)).or_default();
                for (_, (column, row)) in
                    (0..).zip(DOTS).filter(|(bit, _)| glyph as u32 >> bit & 1 == 1)
                {
                    let x = origin + (f32::from(column) + 0.5) * W / 2.0;
                    let _ = write!(path, "M{x} {}h0", (f32::from(row) + 0.5) * H / 4.0);
                }
            }
            '╭'..='╰' => {
                let down = if matches!(glyph, '╭' | '╮') { 1.0 } else { -1.0 };
                let right = if matches!(glyph, '╭' | '╰') { 1.0 } else { -1.0 };
                let (x, y) = (origin + W / 2.0, H / 2.0 + 0.5);
                let _ = write!(
                    self.strokes.entry((colour, 1)).or_default(),
                    "M{x} {}V{}Q{x} {y} {} {y}",
                    (1.0 + down) * H / 2.0,
                    y + down * W / 2.0,
                    x + right * W / 2.0,
                );
            }
            '─'..='╿' => {
                let Some((_, arms)) = LINES.split_once(glyph) else { return false };
                // Half the thickness of each arm, and of the joint across it.
                let half = |arm: usize| (f32::from(arms.as_bytes()[arm] - b'0') - 0.5).max(0.0);
                let [up, down, left, right] = [0, 1, 2, 3].map(half);
                let (x, y) = (W / 2.0, H / 2.0 + 0.5);
                let (wide, tall) = (up.max(down), left.max(right));
                fill(x - up, 0.0, x + up, y + tall);
                fill(x - down, y - tall, x + down, H);
                fill(0.0, y - left, x + wide, y + left);
                fill(x - wide, y - right, W, y + right);
            }
            _ => return false,
        }
        true
    }

    pub(super) fn underline(&mut self, x: u16, colour: u32) {
        let left = f32::from(x) * W;
        self.fill(colour, 4, Block { left, top: H - 3.0, right: left + W, bottom: H - 2.0 });
    }

    fn fill(&mut self, colour: u32, opacity: u32, block: Block) {
        if block.left == block.right || block.top == block.bottom {
            return;
        }
        let blocks = self.blocks.entry((colour, opacity)).or_default();
        match blocks.last_mut() {
            Some(last)
                if (last.top, last.bottom) == (block.top, block.bottom)
                    && last.right >= block.left =>
            {
                last.right = block.right;
            }
            _ => blocks.push(block),
        }
    }

    pub(super) fn svg(&self) -> String {
        let mut svg = String::new();
        for (&(colour, opacity), blocks) in &self.blocks {
            let _ = write!(svg, "<path fill=\"#{colour:06x}\" shape-rendering=\"crispEdges\" ");
            if opacity < 4 {
                let _ = write!(svg, "opacity=\"{}\" ", opacity as f32 / 4.0);
            }
            svg.push_str("d=\"");
            for Block { left, top, right, bottom } in blocks {
                let _ = write!(svg, "M{left} {top}H{right}V{bottom}H{left}z");
            }
            svg.push_str("\"/>");
        }
        for ((colour, thickness), path) in &self.strokes {
            let _ = write!(
                svg,
                "<path fill=\"none\" stroke=\"#{colour:06x}\" stroke-width=\"{thickness}\" \
                 stroke-linecap=\"round\" d=\"{path}\"/>"
            );
        }
        svg
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_join_into_one_block() {
        let mut shapes = Shapes::default();
        assert!((0..3).all(|x| shapes.draw('─', x, 0)));
        assert!(!shapes.draw('a', 3, 0));
        assert!(shapes.svg().contains("d=\"M0 10H27V11H0z\""), "{}", shapes.svg());
    }
}
