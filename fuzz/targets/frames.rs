//! libFuzzer's entry to `src/fuzzing/frames.rs`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tailcap::fuzzing::frames::check(input));
