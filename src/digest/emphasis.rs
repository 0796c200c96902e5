//! What differs between the digests of a success, of a failure, and of a command that still runs.

/// A line of this weight is left out only for lack of room. Every distinct error weighs more.
pub const ALWAYS_WORTH: f32 = 0.3;

pub struct Emphasis {
    /// The weight of a warning, and of one that repeats an earlier one.
    pub warnings: f32,
    pub repeated_warnings: f32,
    /// The weight of lines that may or may not be errors.
    pub doubtful: f32,
    /// The weight of the last lines halves after this many bytes.
    pub end_half_life: f32,
    /// The weight of the first line.
    pub start: f32,
    /// The lower this is, the more lines the reply takes.
    pub threshold: f32,
}

impl Emphasis {
    pub const SUCCESS: Self = Self {
        warnings: 0.8,
        repeated_warnings: 0.0,
        doubtful: 0.29,
        end_half_life: 300.0,
        start: 0.2,
        threshold: 0.25,
    };

    /// A server's first lines say where it listens.
    pub const RUNNING: Self = Self {
        warnings: 0.5,
        doubtful: 0.3,
        end_half_life: 500.0,
        start: 0.9,
        threshold: 0.15,
        ..Self::SUCCESS
    };

    /// A known tool has reported errors in a known form, so little else is needed.
    pub const KNOWN_FAILURE: Self = Self {
        warnings: 0.36,
        repeated_warnings: 0.2,
        doubtful: 0.25,
        end_half_life: 300.0,
        start: 0.1,
        threshold: 0.2,
    };

    /// Any of a script's steps may have ended it, whatever errors are recognised, so more is shown.
    pub const FAILED_SCRIPT: Self = Self {
        warnings: 0.2,
        repeated_warnings: 0.2,
        doubtful: 0.45,
        end_half_life: 1500.0,
        start: 0.3,
        threshold: 0.04,
    };

    /// No error is recognised, so the cause is probably near the end, or among the warnings.
    pub const UNEXPLAINED_FAILURE: Self = Self {
        warnings: 0.4,
        repeated_warnings: 0.4,
        end_half_life: 2500.0,
        ..Self::FAILED_SCRIPT
    };
}
