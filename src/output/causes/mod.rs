//! Error lines in a failed command's output.
