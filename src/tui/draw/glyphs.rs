//! Bars made of block glyphs, and the ASCII replacements for every glyph that the explorer draws.

use ratatui::buffer::Buffer;

/// A horizontal bar that fills `share` of `width` cells, padded to that width.
pub(crate) fn bar(share: f64, width: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * (width * 8) as f64).round() as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    format!("{:width$}", "█".repeat(eighths / 8) + tip)
}

/// A thin bar that hangs under `share` of `width` cells.
pub(crate) fn rule(share: f64, width: usize) -> String {
    "▔".repeat((share.clamp(0.0, 1.0) * width as f64).round() as usize)
}

/// The line that leaves a cell on the sides that are true.
pub(crate) fn junction([up, down, left, right]: [bool; 4]) -> &'static str {
    let sides =
        [up, down, left, right].into_iter().fold(0, |bits, side| 2 * bits + usize::from(side));
    [" ", "─", "─", "─", "│", "╭", "╮", "┬", "│", "╰", "╯", "┴", "│", "├", "┤", "┼"][sides]
}

/// Like [`junction`], for a heavy line with no branch.
pub(crate) fn heavy_junction([up, down, left, right]: [bool; 4]) -> &'static str {
    match (up, down, left, right) {
        (true, true, ..) => "┃",
        (true, _, true, _) => "┛",
        (true, ..) => "┗",
        (_, true, true, _) => "┓",
        (_, true, ..) => "┏",
        _ => "━",
    }
}

/// The fill for a run of `state`, where there is no colour or only ASCII.
pub(crate) fn texture(state: usize) -> &'static str {
    ["░", "█", "▒", "▓"][state % 4]
}

/// One cell filled from the bottom to `share` of its height.
pub(crate) fn level(share: f64) -> &'static str {
    [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][(share.clamp(0.0, 1.0) * 8.0).round() as usize]
}

const LOW: &str = "₀₁₂₃₄₅₆₇₈₉₊₋ₜᵢⱼₖₛ";
const HIGH: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵀᴺ";

/// Glyphs, and the ASCII letters that stand for them, in the same order.
const PLAIN: &[(&str, &str)] = &[
    // Capitals, since `a` and `b` already name the entries of the model.
    ("αβγδξψπμσλθχεφΣΠΔ", "ABgdxypmsltcefSPD"),
    (LOW, "0123456789+-tijks"),
    (HIGH, "0123456789+-TN"),
    ("←→↑↓↔◀▶▲▼◂▸▴▾‹›⏎↺↻⌫", "<>^v-<>^v<>^v<><@@<"),
    ("′", "'"),
    ("−–—×·•●○◆◇∘…≈≠≤≥±∞√÷✓✗⋮“”‘’", "---*.**o*oo~~#<>+8V/+x:\"\"''"),
    ("─━═╌┄╴╶│┃║╎┆╱╲", "-==----||||:/\\"),
    ("▁▂▃▄▅▆▇█▀▔▏▎▍▌▋▊▉▐░▒▓■", "__.-==##\"\"||||###|.:%#"),
];

/// Longer replacements for formulas and sentences, where a glyph may take more than one cell.
const WORDS: &[(&str, &str)] = &[
    ("←→", "<->"),
    ("↑↓", "^v"),
    ("←", "<-"),
    ("→", "->"),
    ("↑", "Up"),
    ("↓", "Down"),
    ("⏎", "Enter"),
    ("⌫", "Backspace"),
    ("α", "alpha"),
    ("β", "beta"),
    ("γ", "gamma"),
    ("δ", "delta"),
    ("ξ", "xi"),
    ("ψ", "psi"),
    ("π", "pi"),
    ("Σ", "sum"),
    ("·", "*"),
    ("∘", ".*"),
    ("∞", "inf"),
    ("↻", "loop"),
];

/// `text`, spelled out if only ASCII is drawn.
pub(crate) fn spelled(text: &str, is_ascii: bool) -> String {
    if is_ascii { spell_out(text) } else { text.to_owned() }
}

/// `text` as one would type it, such as `alpha_{t-1}(i) * a(i -> j)`. Marks are left for
/// [`to_ascii`].
fn spell_out(mut text: &str) -> String {
    let mut spelled = String::new();
    while let Some(glyph) = text.chars().next() {
        let script = [(LOW, '_'), (HIGH, '^')].into_iter().find(|it| it.0.contains(glyph));
        let word = WORDS.iter().find(|pair| text.starts_with(pair.0));
        let mut used = glyph.len_utf8();
        if let Some((glyphs, sign)) = script {
            used = text.find(|next| !glyphs.contains(next)).unwrap_or(text.len());
            let run: String = text[..used].chars().filter_map(plain).collect();
            spelled.push(sign);
            spelled += &if run.contains(['+', '-']) { format!("{{{run}}}") } else { run };
        } else if let Some((glyphs, word)) = word {
            used = glyphs.len();
            spelled += word;
        } else if glyph == '…' && text[used..].starts_with(char::is_alphanumeric) {
            spelled += "..";
        } else {
            spelled.push(glyph);
        }
        text = &text[used..];
    }
    spelled
}

fn plain(glyph: char) -> Option<char> {
    let listed = |(glyphs, plain): &(&str, &str)| {
        glyphs.chars().zip(plain.chars()).find(|pair| pair.0 == glyph).map(|pair| pair.1)
    };
    PLAIN.iter().find_map(listed).or(match glyph {
        '\u{2500}'..='\u{257f}' => Some('+'),
        '\u{2580}'..='\u{259f}' => Some('#'),
        '\u{2800}' => Some(' '),
        '\u{2801}'..='\u{28ff}' => Some('*'),
        _ => None,
    })
}

/// Redraws a finished screen in ASCII. Scripts such as Chinese, whose width is unambiguous, stay.
pub(in crate::tui) fn to_ascii(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        if let Some(letter) = cell.symbol().chars().next().filter(|c| !c.is_ascii()).and_then(plain)
        {
            cell.set_char(letter);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_glyph_has_one_stand_in() {
        for (glyphs, plain) in PLAIN {
            assert!(plain.is_ascii());
            assert_eq!(glyphs.chars().count(), plain.len(), "{glyphs}");
        }
    }

    #[test]
    fn formulas_are_spelled_as_one_would_type_them() {
        let formula = "α₁₂(红) = Σᵢ αₜ₋₁(i) · a(i → j), T·Nᵀ, t = 2…T";
        let typed = "alpha_12(红) = sum_i alpha_{t-1}(i) * a(i -> j), T*N^T, t = 2..T";
        assert_eq!(spell_out(formula), typed);
    }

    #[test]
    fn bars_survive_any_number() {
        assert_eq!([bar(0.5, 3), bar(f64::NAN, 3), bar(9.0, 3)], ["█▌ ", "   ", "███"]);
    }
}
