//! The terminal's abilities, from environment variables.

use std::env;
use std::io::{self, IsTerminal};

/// Whether colour is wanted, by the rule at no-color.org, and can be shown.
pub fn wants_colour() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) && takes_escapes()
}

#[cfg(unix)]
fn takes_escapes() -> bool {
    !is_term("dumb")
}

/// A Windows console prints escape sequences as text until this call asks it to obey them.
#[cfg(windows)]
fn takes_escapes() -> bool {
    !is_term("dumb") && crossterm::ansi_support::supports_ansi()
}

/// Whether the locale names an encoding other than UTF-8. `C` and an unset locale name none, and
/// are usual in containers whose terminal does show UTF-8.
pub fn needs_ascii() -> bool {
    let variables = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter();
    let mut locales = variables.filter_map(|name| env::var(name).ok());
    locales.find(|locale| !locale.is_empty()).is_some_and(|locale| names_other_encoding(&locale))
}

/// A locale is written `language_TERRITORY.encoding@modifier`.
fn names_other_encoding(locale: &str) -> bool {
    let encoding = locale.split('@').next().and_then(|name| name.split_once('.'));
    encoding.is_some_and(|(_, name)| !name.replace('-', "").eq_ignore_ascii_case("utf8"))
}

fn is_term(name: &str) -> bool {
    env::var_os("TERM").is_some_and(|term| term == name)
}

/// Whether to ask for the background colour. The Linux console would print the question, and on
/// Windows crossterm may drop the answer's Esc, so that the rest would act as keys.
pub(super) fn can_ask_background() -> bool {
    cfg!(unix) && wants_colour() && !is_term("linux")
}

/// Refuses an output that cannot show a full screen.
pub(super) fn require_screen() -> io::Result<()> {
    let need = match io::stdout().is_terminal() {
        false => "a terminal",
        true if is_term("dumb") => "a terminal that can move its cursor, and TERM is `dumb`",
        true if !takes_escapes() => "Windows 10 or later, with the legacy console switched off",
        true => return Ok(()),
    };
    Err(io::Error::other(format!(
        "it needs {need}; for plain text, see the commands in `hmm-tui --help`"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_named_encoding_rules_out_unicode() {
        for locale in ["C", "POSIX", "C.utf8", "en_GB", "de_DE.UTF-8@euro", "UTF-8"] {
            assert!(!names_other_encoding(locale), "{locale}");
        }
        for locale in ["en_US.ISO-8859-1", "zh_CN.GB18030", "de_DE.iso885915@euro"] {
            assert!(names_other_encoding(locale), "{locale}");
        }
    }
}
