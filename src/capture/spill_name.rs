//! The names of spill files.

use std::ffi::OsStr;

pub const PREFIX: &str = "pi-output-";

pub const SUFFIX: &str = ".log";

/// Returns the name of a spill file. The Pi agent names its own files in the same way, so the last
/// eight hex digits are a checksum of the first eight, which tells ours apart. This must never
/// change, because the files of every release are recognised by it.
pub fn file_name(random: u32) -> String {
    let check = (u64::from(random) ^ u64::from_be_bytes(*b"tailcap1"))
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        >> 32;
    format!("{PREFIX}{random:08x}{check:08x}{SUFFIX}")
}

/// Whether tailcap gave a file this name.
pub fn is_our_name(name: &OsStr) -> bool {
    let random = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.get(..8));
    random
        .and_then(|digits| u32::from_str_radix(digits, 16).ok())
        .is_some_and(|random| *file_name(random) == *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_names_are_told_from_those_of_others() {
        assert_eq!(file_name(0x3f9a_1c07), "pi-output-3f9a1c0791f2774f.log");
        assert!(is_our_name(file_name(7).as_ref()));
        for other in ["pi-output-3f9a1c07.log", "pi-output-3f9a1c07aabbccdd.log", "pi-output-é.log"]
        {
            assert!(!is_our_name(other.as_ref()), "{other}");
        }
    }
}
