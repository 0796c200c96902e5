//! libFuzzer's entry to `src/fuzzing/arguments.rs`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tailcap::fuzzing::arguments::check(input));
