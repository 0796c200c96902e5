//! The `tailcap` program.
#![cfg_attr(not(test), no_main)]

#[cfg(not(test))]
#[path = "sys/entry.rs"]
mod entry;
