//! libFuzzer's entry to `src/fuzzing/config.rs`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tailcap::fuzzing::config::check(input));
