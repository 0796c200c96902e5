//! Device numbers.

/// The device number of `/dev/tty`: major 2, minor 0.
pub const DEV_TTY: u64 = 2 << 24;
