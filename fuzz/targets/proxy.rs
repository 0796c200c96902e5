//! libFuzzer's entry to `src/fuzzing/proxy.rs`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tailcap::fuzzing::proxy::check(input));
