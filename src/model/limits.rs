//! The largest inputs that are accepted. An input past a limit is refused with an error that names
//! the limit.

/// States in a model.
pub const STATES: usize = 4096;
/// Symbols in a model.
pub const SYMBOLS: usize = 1_000_000;
/// Symbols whose probabilities may depend on covariates.
pub const SYMBOLS_WITH_EFFECTS: usize = 64;
/// Columns of numbers in an observation.
pub const COLUMNS: usize = 4096;
/// Components of a mixture, in each state.
pub const COMPONENTS: usize = 1024;
/// Steps in one stay of a semi-Markov model.
pub const STAY: usize = 100_000;
/// Bytes in a name or in one value of a data file.
pub const NAME_BYTES: usize = 4096;
/// Bytes in a model file.
pub const MODEL_BYTES: usize = 64 << 20;
/// The absolute value of an observed number. Sums of its squares must not overflow.
pub const MAGNITUDE: f64 = 1e140;
