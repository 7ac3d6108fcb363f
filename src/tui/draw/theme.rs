//! Styles by meaning. They use the 256-colour palette, on the terminal's own background.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::model::choices;
use crate::tui::terminal::Background;

choices! {
    /// A set of colours.
    ThemeName {
        /// For a dark background.
        Dark = "dark",
        /// For a light background.
        Light = "light",
        /// No colour: bold, reverse and underline only.
        Mono = "mono",
    }
}

struct Palette {
    /// Close to Okabe and Ito's colours, which stay apart under each kind of colour blindness.
    states: [u8; 8],
    /// Backgrounds, from a small probability to a large one.
    shades: [u8; 5],
    /// Backgrounds in each state's hue.
    bands: [u8; 8],
    /// Text on a shade. It is explicit, so that it is legible even if the background was guessed
    /// wrongly.
    ink: u8,
    dim: u8,
    /// The lattice's edges, from light to heavy.
    edges: [u8; 3],
    border: u8,
    accent: u8,
    lit: u8,
    good: u8,
    warning: u8,
}

impl Palette {
    fn on(&self, background: u8) -> Style {
        Style::new().fg(Color::Indexed(self.ink)).bg(Color::Indexed(background))
    }
}

/// The least probability that gets each shade.
const SHADES: [f64; 5] = [0.02, 0.12, 0.25, 0.4, 0.6];

const DARK: Palette = Palette {
    states: [75, 214, 36, 175, 186, 166, 141, 250],
    shades: [234, 235, 236, 238, 240],
    bands: [24, 94, 23, 53, 58, 52, 60, 241],
    ink: 254,
    dim: 245,
    edges: [239, 243, 248],
    border: 59,
    accent: 80,
    lit: 221,
    good: 78,
    warning: 210,
};

const LIGHT: Palette = Palette {
    states: [25, 166, 29, 132, 100, 124, 92, 240],
    shades: [231, 255, 254, 253, 251],
    bands: [153, 223, 194, 225, 230, 224, 189, 251],
    ink: 234,
    dim: 242,
    edges: [251, 247, 242],
    border: 249,
    accent: 30,
    lit: 90,
    good: 28,
    warning: 160,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Theme(pub ThemeName);

impl Theme {
    fn palette(self) -> Option<&'static Palette> {
        match self.0 {
            ThemeName::Dark => Some(&DARK),
            ThemeName::Light => Some(&LIGHT),
            ThemeName::Mono => None,
        }
    }

    fn ink(self, pick: impl Fn(&Palette) -> u8, mono: Style) -> Style {
        self.palette().map_or(mono, |palette| Style::new().fg(Color::Indexed(pick(palette))))
    }

    /// The background that the colours were chosen for.
    pub fn background(self) -> Background {
        if self.0 == ThemeName::Light { Background::Light } else { Background::Dark }
    }

    pub fn has_colour(self) -> bool {
        self.palette().is_some()
    }

    /// The colour that `state` has everywhere.
    pub fn state(self, state: usize) -> Style {
        self.ink(|palette| palette.states[state % palette.states.len()], Style::new())
    }

    /// A background that is stronger for a larger probability. Shades mean nothing else.
    pub fn shade(self, share: f64) -> Style {
        match (self.palette(), SHADES.iter().rposition(|&least| share >= least)) {
            (None, Some(3..)) => Style::new().bold(),
            (None, _) => Style::new(),
            (Some(_), None) => self.dim(),
            (Some(palette), Some(level)) => palette.on(palette.shades[level]),
        }
    }

    /// The legend for the shades.
    pub fn shade_legend(self) -> Vec<Span<'static>> {
        if !self.has_colour() {
            let least = format!(" ≥ {}", SHADES[3]);
            return vec![Span::styled("bold", self.shade(1.0)), Span::styled(least, self.dim())];
        }
        let mut spans = SHADES.map(|least| Span::styled(" ", self.shade(least))).to_vec();
        spans.insert(0, Span::styled("0", self.dim()));
        spans.push(Span::styled("1", self.dim()));
        spans
    }

    /// A background for a run of steps in `state`.
    pub fn band(self, state: usize) -> Style {
        let band = |palette: &Palette| palette.on(palette.bands[state % palette.bands.len()]);
        self.palette().map_or(Style::new(), band)
    }

    /// Captions, and numbers that are not final.
    pub fn dim(self) -> Style {
        self.ink(|palette| palette.dim, Style::new().dim())
    }

    /// Frames and rules.
    pub fn border(self) -> Style {
        self.ink(|palette| palette.border, Style::new().dim())
    }

    /// The focus, and keys in hints.
    pub fn accent(self) -> Style {
        self.ink(|palette| palette.accent, Style::new().bold())
    }

    /// Styles a hint, which is a key, a blank and a description.
    pub fn hint(self, hint: &str) -> [Span<'_>; 2] {
        let (keys, words) = hint.split_at(hint.find(' ').unwrap_or(0));
        [Span::styled(keys, self.accent()), Span::styled(words, self.dim())]
    }

    /// The inputs of the cell under the cursor.
    pub fn lit(self) -> Style {
        self.ink(|palette| palette.lit, Style::new().underlined()).bold()
    }

    /// An edge of the lattice, at a `weight` of 0, 1 or 2.
    pub fn edge(self, weight: usize) -> Style {
        let mono = if weight < 2 { Style::new().dim() } else { Style::new() };
        self.ink(|palette| palette.edges[weight], mono)
    }

    /// An edge into the cell under the cursor. Underlining, as in [`Theme::lit`], would blur it.
    pub fn input_edge(self) -> Style {
        self.ink(|palette| palette.lit, Style::new().bold())
    }

    /// The selected cell or item.
    pub fn cursor(self) -> Style {
        self.accent().reversed().bold()
    }

    pub fn good(self) -> Style {
        self.ink(|palette| palette.good, Style::new().bold())
    }

    pub fn warning(self) -> Style {
        self.ink(|palette| palette.warning, Style::new().bold())
    }
}
