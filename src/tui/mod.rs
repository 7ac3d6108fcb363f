//! The explorer.
//!
//! An event goes to one handler, the derived state is brought up to date, and the screen is drawn
//! from the state. Drawing changes nothing. Input, signals and background jobs feed one channel.
//!
//! A function takes the narrowest of these that it can:
//!
//! | Type | Holds |
//! |---|---|
//! | `Session` | The document, the cursor, inference, training and jobs |
//! | `Scene<P>` | Read-only: the session, the layers, and the state `P` of one feature or view |
//! | `Context<P>` | The same, for a handler to change |
//!
//! A handler asks for anything else with an `Action`, which the event loop in `app` carries out.
//! Imports between these modules point one way, in the order that `tests/imports.rs` lists, and so
//! do those between the files of a module.

mod analysis;
mod app;
mod context;
mod disk;
mod draw;
mod editing;
mod frontend;
mod keymap;
mod keys;
mod labels;
mod layout;
mod lessons;
mod notation;
mod overlays;
mod panes;
mod plot;
mod screen;
mod session;
mod state;
pub mod svg;
mod terminal;
#[cfg(test)]
mod tests;

pub use draw::ThemeName;
pub(crate) use draw::text::wrap;
pub use frontend::{Driver, Shot, run, snapshot};
pub(crate) use state::jobs::lower_priority;
pub use state::{Launch, Look};
pub use terminal::Background;
pub(crate) use terminal::wants_colour;
