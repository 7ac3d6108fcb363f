//! A screen as plain text, as a picture, or as one frame of an animation.

mod shapes;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::style::{Color, Modifier};
use shapes::{HEIGHT, Shapes, WIDTH};

use super::terminal::{Background, palette_index, visible};

const MARGIN: u32 = 14;
const FONTS: &str = "'DejaVu Sans Mono',Menlo,Consolas,'Noto Sans Mono CJK SC',monospace";

/// The characters on `screen`, with no trailing spaces.
pub fn text(screen: &Buffer) -> String {
    let line = |y| visible(screen, y).map(|(_, cell)| cell.symbol()).collect::<String>();
    screen.area.rows().map(|row| line(row.y).trim_end().to_owned() + "\n").collect()
}

/// `screen` as an SVG image.
pub fn picture(screen: &Buffer, background: Background) -> String {
    let palette = Palette::new(background);
    let rows = screen.area.rows().map(|row| {
        let top = u32::from(row.y - screen.area.y) * HEIGHT;
        format!("<g transform=\"translate(0 {top})\">{}</g>\n", palette.row(screen, row.y))
    });
    palette.window(screen, &rows.collect::<String>())
}

/// Screens of one size as an SVG image that shows each for its duration, in a loop. A viewer that
/// cannot animate shows the first.
pub fn animation(frames: &[(Buffer, Duration)], background: Background) -> String {
    let Some((first, _)) = frames.first() else { return String::new() };
    let palette = Palette::new(background);
    let total: f64 = frames.iter().map(|(_, time)| time.as_secs_f64()).sum();
    let (mut rows, mut body, mut from) = (BTreeMap::new(), String::new(), 0.0);
    for (number, (screen, time)) in frames.iter().enumerate() {
        let until = (from + time.as_secs_f64() / total).min(1.0);
        let _ = write!(
            body,
            "<g display=\"{}\"><animate attributeName=\"display\" values=\"none;inline;none\" \
             keyTimes=\"0;{from:.4};{until:.4}\" calcMode=\"discrete\" dur=\"{total}s\" \
             repeatCount=\"indefinite\"/>",
            if number == 0 { "inline" } else { "none" },
        );
        // Most rows recur, so each is written once and referred to.
        for (row, top) in screen.area.rows().zip((0..).step_by(HEIGHT as usize)) {
            let unused = rows.len();
            let id = rows.entry(palette.row(screen, row.y)).or_insert(unused);
            let _ = write!(body, "<use href=\"#r{id}\" y=\"{top}\"/>");
        }
        body.push_str("</g>\n");
        from = until;
    }
    let rows: String =
        rows.iter().map(|(row, id)| format!("<g id=\"r{id}\">{row}</g>\n")).collect();
    palette.window(first, &format!("<defs>\n{rows}</defs>\n{body}"))
}

/// Colours are 0xRRGGBB.
struct Palette {
    bg: u32,
    fg: u32,
    named: [u32; 8],
}

/// A run of characters in one style, which becomes one `<text>` element.
struct Word {
    x: u16,
    cells: u16,
    text: String,
    fg: u32,
    modifier: Modifier,
}

impl Palette {
    fn new(background: Background) -> Self {
        match background {
            Background::Dark => Self {
                bg: 0x15171c,
                fg: 0xdcdfe4,
                named: [0, 0xe5686f, 0x8cc670, 0xe3c06b, 0x62a8ee, 0xc585dd, 0x5bc0c9, 0xc0c4cc],
            },
            Background::Light => Self {
                bg: 0xffffff,
                fg: 0x22262c,
                named: [0, 0xc42b35, 0x2b7d32, 0x946a00, 0x1760c4, 0x8d3bb5, 0x137b85, 0xc0c4cc],
            },
        }
    }

    fn rgb(&self, colour: Color) -> Option<u32> {
        let level = |step: u32| if step == 0 { 0 } else { 55 + 40 * step };
        Some(match u32::from(palette_index(colour)?) {
            8 => 0x7d838d,
            15 => 0xffffff,
            index @ ..16 => self.named[index as usize % 8],
            index @ ..232 => {
                let cube = index - 16;
                level(cube / 36) << 16 | level(cube / 6 % 6) << 8 | level(cube % 6)
            }
            index => (8 + 10 * (index - 232)) * 0x010101,
        })
    }

    /// The cell's foreground and background.
    fn colours(&self, cell: &Cell) -> (u32, u32) {
        let mut fg = self.rgb(cell.fg).unwrap_or(self.fg);
        let bg = self.rgb(cell.bg).unwrap_or(self.bg);
        if cell.modifier.contains(Modifier::DIM) {
            fg = (fg >> 1 & 0x7f7f7f) + (bg >> 1 & 0x7f7f7f);
        }
        if cell.modifier.contains(Modifier::REVERSED) { (bg, fg) } else { (fg, bg) }
    }

    fn row(&self, screen: &Buffer, y: u16) -> String {
        let (mut behind, mut shapes) = (Shapes::default(), Shapes::default());
        let mut words: Vec<Word> = Vec::new();
        for (x, cell) in visible(screen, y) {
            let ((fg, bg), cells) = (self.colours(cell), cell.cell_width());
            let (symbol, modifier) = (cell.symbol(), cell.modifier);
            for x in x..x + cells {
                if bg != self.bg {
                    behind.draw('█', x, bg);
                }
                if modifier.contains(Modifier::UNDERLINED) {
                    shapes.underline(x, fg);
                }
            }
            if symbol == " " || symbol.parse().is_ok_and(|glyph| shapes.draw(glyph, x, fg)) {
                continue;
            }
            // Only ASCII is as wide as its cell in every font, so any other character gets its own
            // element.
            match words.last_mut() {
                Some(word)
                    if (word.x + word.cells, word.fg, word.modifier) == (x, fg, modifier)
                        && word.text.is_ascii()
                        && symbol.is_ascii() =>
                {
                    word.text.push_str(symbol);
                    word.cells += cells;
                }
                _ => words.push(Word { x, cells, text: symbol.into(), fg, modifier }),
            }
        }
        behind.svg() + &shapes.svg() + &words.iter().map(|word| self.word(word)).collect::<String>()
    }

    fn word(&self, word: &Word) -> String {
        let width = u32::from(word.cells) * WIDTH;
        let middle = f64::from(u32::from(word.x) * WIDTH) + f64::from(width) / 2.0;
        let mut svg = format!("<text x=\"{middle}\" y=\"15\"");
        if word.text.len() > 1 && word.text.is_ascii() {
            let _ = write!(svg, " textLength=\"{width}\"");
        }
        if word.fg != self.fg {
            let _ = write!(svg, " fill=\"#{:06x}\"", word.fg);
        }
        for (modifier, attribute) in [
            (Modifier::BOLD, " font-weight=\"bold\""),
            (Modifier::ITALIC, " font-style=\"italic\""),
            (Modifier::CROSSED_OUT, " text-decoration=\"line-through\""),
        ] {
            svg.extend(word.modifier.contains(modifier).then_some(attribute));
        }
        let illegal =
            |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
        let text = word.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        format!("{svg}>{}</text>", text.replace(illegal, "\u{fffd}"))
    }

    fn window(&self, screen: &Buffer, body: &str) -> String {
        let width = u32::from(screen.area.width) * WIDTH + 2 * MARGIN;
        let height = u32::from(screen.area.height) * HEIGHT + 2 * MARGIN;
        let Self { bg, fg, .. } = self;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"{FONTS}\" font-size=\"15\" \
             text-anchor=\"middle\">\n\
             <rect width=\"{width}\" height=\"{height}\" rx=\"10\" fill=\"#{bg:06x}\" \
             stroke=\"#8886\"/>\n\
             <g transform=\"translate({MARGIN} {MARGIN})\" fill=\"#{fg:06x}\">\n{body}</g>\n</svg>\n"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_keep_the_grid() {
        let screen = Buffer::with_lines(["红白 ab ", "x"]);
        assert_eq!(text(&screen), "红白 ab\nx\n");
        let svg = picture(&screen, Background::Dark);
        assert!(svg.contains("<text x=\"27\" y=\"15\">白</text>"), "{svg}");
        assert!(svg.contains("<text x=\"54\" y=\"15\" textLength=\"18\">ab</text>"), "{svg}");
    }

    #[test]
    fn markup_in_a_name_stays_text() {
        let svg = picture(&Buffer::with_lines(["<script>&"]), Background::Light);
        assert!(svg.contains(">&lt;script&gt;&amp;</text>"), "{svg}");
    }

    #[test]
    fn an_animation_writes_a_recurring_row_once() {
        let frame = |last| (Buffer::with_lines(["same", last]), Duration::from_secs(1));
        let svg = animation(&[frame("one"), frame("two")], Background::Dark);
        assert_eq!(svg.matches(">same<").count(), 1);
        assert!(svg.contains("keyTimes=\"0;0.5000;1.0000\""), "{svg}");
    }
}
