//! The views that take the whole screen, and what can be asked of them.

use std::ops::Range;
use std::path::PathBuf;

use ratatui::text::{Line, Span};

use crate::files::output::Format;
use crate::tui::draw::Theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Chart,
    Segments,
    Sequences,
    Densities,
    Stays,
    Diagnosis,
    Fits,
    Effects,
    Map,
}

impl View {
    pub const ALL: [Self; 9] = [
        Self::Chart,
        Self::Segments,
        Self::Sequences,
        Self::Densities,
        Self::Stays,
        Self::Diagnosis,
        Self::Fits,
        Self::Effects,
        Self::Map,
    ];

    /// The key that opens it, and its name.
    const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Chart => ("c", "chart"),
            Self::Segments => ("s", "segments"),
            Self::Sequences => ("S", "sequences"),
            Self::Densities => ("E", "densities"),
            Self::Stays => ("V", "stays"),
            Self::Diagnosis => ("D", "diagnose"),
            Self::Fits => ("C", "fits"),
            Self::Effects => ("B", "effects"),
            Self::Map => ("@", "map"),
        }
    }

    pub const fn key(self) -> &'static str {
        self.names().0
    }

    pub fn label(self, theme: Theme) -> Line<'static> {
        let (key, name) = self.names();
        Line::from(vec![
            Span::styled(format!(" {key} "), theme.accent()),
            format!("{name} ").into(),
        ])
    }
}

pub(crate) enum ViewAction {
    Open(View),
    /// Open the view, or close it if it is open.
    Toggle(View),
    Next,
    Previous,
    Close,
    /// Open the chart on these steps.
    Chart(Range<usize>),
    /// Write the open view's table.
    Export(PathBuf, Format),
}
