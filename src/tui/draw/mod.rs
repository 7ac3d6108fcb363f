//! What every pane draws with: the canvas, the theme, the glyphs and the width of text.

mod canvas;
pub(crate) mod glyphs;
pub(crate) mod lattice;
pub(crate) mod text;
mod theme;

pub(crate) use canvas::{Canvas, Target, below};
pub(crate) use theme::Theme;
pub use theme::ThemeName;
