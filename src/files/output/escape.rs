//! Escaping, so that names from users cannot act as formulas, markup or terminal commands.

use super::Format;
use crate::model::printable;

impl Format {
    /// Adds `text` to `out`, so that a reader of this format shows just that text.
    pub fn escape(self, text: &str, out: &mut String) {
        // Most labels are dates and plain words, which no format but JSON changes.
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-:./".contains(&byte);
        match self {
            Self::Json => out.push_str(&serde_json::Value::from(text).to_string()),
            Self::Bed => bed(&printable(text), out),
            Self::Latex => latex(&printable(text), out),
            _ if !text.starts_with('-') && text.bytes().all(plain) => out.push_str(text),
            Self::Table => out.push_str(&printable(text)),
            Self::Csv | Self::Tsv => csv(&printable(text), out),
            Self::Markdown => markdown(&printable(text), out),
        }
    }

    /// `text`, escaped.
    pub fn escaped(self, text: &str) -> String {
        let mut out = String::new();
        self.escape(text, &mut out);
        out
    }
}

/// Whether a spreadsheet would run `text` as a formula, were it not for any `'` at its start.
pub(in crate::files) fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

fn csv(text: &str, out: &mut String) {
    // A leading `'` makes a formula text. The reader removes one, so a name that has one gets two.
    let guard = if is_formula(text) && !is_number(text) { "'" } else { "" };
    // In much of the world, spreadsheets split cells at semicolons.
    if text.contains([',', ';', '"']) || text.trim() != text {
        out.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
    } else {
        out.extend([guard, text]);
    }
}

/// Whether `text` is a decimal number, which `-inf` and `+nan` are not.
fn is_number(text: &str) -> bool {
    text.ends_with(|last: char| last.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

fn bed(text: &str, out: &mut String) {
    // Readers split fields at any white space, and skip lines that start like a header.
    if text.is_empty() || ["#", "track", "browser"].iter().any(|start| starts_with(text, start)) {
        out.push('_');
    }
    out.extend(text.chars().map(|letter| if letter.is_whitespace() { '_' } else { letter }));
}

/// Whether `text` starts with `start`, in either case.
fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

fn markdown(text: &str, out: &mut String) {
    for letter in text.chars() {
        if r"\`*_[]<>|&~$#".contains(letter) {
            out.push('\\');
        }
        out.push(letter);
    }
}

/// The characters in this program's formulas, and their commands in LaTeX's maths mode.
const MATHS: [(char, &str); 23] = [
    ('α', r"\alpha"),
    ('β', r"\beta"),
    ('γ', r"\gamma"),
    ('δ', r"\delta"),
    ('λ', r"\lambda"),
    ('μ', r"\mu"),
    ('ξ', r"\xi"),
    ('π', r"\pi"),
    ('σ', r"\sigma"),
    ('ψ', r"\psi"),
    ('Σ', r"\sum"),
    ('·', r"\cdot"),
    ('×', r"\times"),
    ('÷', r"\div"),
    ('−', "-"),
    ('→', r"\to"),
    ('…', r"\ldots"),
    ('∞', r"\infty"),
    ('′', "{}'"),
    ('²', "{}^2"),
    ('ₜ', "{}_t"),
    ('ᵢ', "{}_i"),
    ('ⱼ', "{}_j"),
];

/// How LaTeX can typeset a character.
#[derive(Clone, Copy, PartialEq)]
enum Script {
    /// In pdfLaTeX's default fonts.
    Latin,
    Maths(&'static str),
    SubscriptDigit,
    Other,
}

fn script(letter: char) -> Script {
    if letter.is_ascii() {
        return Script::Latin;
    }
    match (MATHS.iter().find(|(sign, _)| *sign == letter), letter) {
        (Some((_, maths)), _) => Script::Maths(maths),
        (_, '₀'..='₉') => Script::SubscriptDigit,
        (_, 'À'..='ÿ') if !"ÐÞðþ".contains(letter) => Script::Latin,
        _ => Script::Other,
    }
}

fn latex(mut text: &str, out: &mut String) {
    let mut in_maths = false;
    while let Some(kind) = text.chars().next().map(script) {
        let run;
        (run, text) = text.split_at(text.find(|it| script(it) != kind).unwrap_or(text.len()));
        let is_maths = matches!(kind, Script::Maths(_) | Script::SubscriptDigit);
        if std::mem::replace(&mut in_maths, is_maths) != is_maths {
            out.push('$');
        }
        match kind {
            Script::Latin => run.chars().for_each(|letter| latex_letter(letter, out)),
            Script::Maths(maths) => run.chars().for_each(|_| out.push_str(maths)),
            Script::SubscriptDigit => {
                let digit = |low: char| char::from_digit(low as u32 - '₀' as u32, 10);
                out.extend(["{}_{", &String::from_iter(run.chars().filter_map(digit)), "}"]);
            }
            // pdfLaTeX stops at a character that it lacks, so it gets the code points. XeLaTeX and
            // LuaLaTeX, which define `\Umathchar`, get the text.
            Script::Other => {
                let codes: String =
                    run.chars().map(|it| format!("[U+{:04X}]", it as u32)).collect();
                out.extend([r"{\ifdefined\Umathchar ", run, r"\else", &codes, r"\fi}"]);
            }
        }
    }
    if in_maths {
        out.push('$');
    }
}

fn latex_letter(letter: char, out: &mut String) {
    match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => out.extend(['\\', letter]),
        '\\' => out.push_str(r"\textbackslash{}"),
        '^' => out.push_str(r"\textasciicircum{}"),
        '~' => out.push_str(r"\textasciitilde{}"),
        '<' => out.push_str(r"\textless{}"),
        '>' => out.push_str(r"\textgreater{}"),
        '|' => out.push_str(r"\textbar{}"),
        '`' => out.push_str(r"\textasciigrave{}"),
        '\'' => out.push_str(r"\textquotesingle{}"),
        '"' => out.push_str(r"\texttt{\char34}"),
        // The line break before a row would take these for its own arguments.
        '[' | '*' => out.extend(['{', letter, '}']),
        '-' if out.ends_with('-') => out.push_str("{}-"),
        _ => out.push(letter),
    }
}

#[cfg(test)]
mod tests {
    use super::Format::*;

    #[test]
    fn names_are_escaped_for_each_format() {
        for (format, text, escaped) in [
            (Table, "a\x1b[2J", r"a\u{1b}[2J"),
            (Json, "a\"\n", r#""a\"\n""#),
            (Csv, "=1+1", "'=1+1"),
            (Csv, "-1.5e3", "-1.5e3"),
            (Csv, "-1+A1", "'-1+A1"),
            (Csv, "-inf", "'-inf"),
            (Csv, "'=a", "''=a"),
            (Bed, "Tracks7", "_Tracks7"),
            (Bed, "browser_1", "_browser_1"),
            (Csv, " @a,\"b\"", r#""' @a,""b""""#),
            (Csv, "2024-01-02", "2024-01-02"),
            (Bed, "#chr 1", "_#chr_1"),
            (Markdown, "a|*b*<i>", r"a\|\*b\*\<i\>"),
            (Latex, "[a_b]--é%", r"{[}a\_b]-{}-é\%"),
            (Latex, "α₁₂(i)", r"$\alpha{}_{12}$(i)"),
            (Latex, "红1", r"{\ifdefined\Umathchar 红\else[U+7EA2]\fi}1"),
        ] {
            assert_eq!(format.escaped(text), escaped);
        }
    }
}
