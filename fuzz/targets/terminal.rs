//! libFuzzer's entry to `src/fuzzing/terminal.rs`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tailcap::fuzzing::terminal::check(input));
