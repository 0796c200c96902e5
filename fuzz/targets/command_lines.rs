//! libFuzzer's entry to `src/fuzzing/command_lines.rs`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tailcap::fuzzing::command_lines::check(input));
