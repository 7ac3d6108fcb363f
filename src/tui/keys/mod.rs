//! The key tables that belong to no one pane, and the two readers of all the tables: the help and
//! the command line.

pub(super) mod command_line;
mod commands;
pub(super) mod help;
pub(super) mod main;
pub(super) mod tables;
#[cfg(test)]
mod tests;

pub(super) use tables::active;
