//! Which key tables there are, and which of them apply now.

use super::main;
use crate::tui::context::Scene;
use crate::tui::keymap::Keymap;
use crate::tui::state::Pane;
use crate::tui::{analysis, disk, editing, lessons, overlays, panes};

/// The tables that apply whichever pane has the focus.
pub(super) static GLOBAL: [&Keymap; 4] =
    [&main::MOVING, &main::GENERAL, &lessons::KEYMAP, &analysis::KEYMAP];

/// The keys that apply while `pane` has the focus.
fn of_pane(pane: Pane) -> &'static Keymap {
    match pane {
        Pane::Trellis => &panes::trellis::KEYMAP,
        Pane::Model => &panes::model::KEYMAP,
        Pane::Observations => &panes::observations::KEYMAP,
        Pane::Training => &panes::training::KEYMAP,
        Pane::Why => &panes::why::KEYMAP,
        Pane::Overview => &analysis::OVERVIEW,
    }
}

/// Every table except that of the help itself, in the order that the help lists them.
pub(in crate::tui) fn all() -> impl Iterator<Item = &'static Keymap> {
    let modes =
        [editing::KEYMAPS, overlays::KEYMAPS, disk::KEYMAPS, lessons::KEYMAPS, analysis::KEYMAPS];
    GLOBAL.into_iter().chain(Pane::ALL.map(of_pane)).chain(modes.into_iter().flatten().copied())
}

/// The tables that a key is looked up in now, in order.
pub(in crate::tui) fn active(scene: &Scene) -> Vec<&'static Keymap> {
    let mut keymaps = Vec::new();
    for layer in scene.layers.iter().rev() {
        keymaps.extend(layer.keys(scene));
        if layer.placement().is_modal() {
            return keymaps;
        }
    }
    keymaps.push(of_pane(scene.ui.focus));
    keymaps.extend(GLOBAL);
    keymaps
}
