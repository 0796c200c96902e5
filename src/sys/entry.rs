//! The binary's entry point, in place of Rust's standard one. That one reads `/proc/self/maps` and
//! sets up a signal stack just to report stack overflows, which would slow down every command.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

// SAFETY: `no_main` leaves this name free.
#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *mut *mut c_char) -> c_int {
    // SAFETY: the C library passes `count` pointers, in memory that the program may change.
    let pointers = unsafe { std::slice::from_raw_parts_mut(arguments, count as usize) };
    let copies = pointers.iter().map(|pointer| {
        // SAFETY: each points to a string that ends in NUL.
        OsStr::from_bytes(unsafe { CStr::from_ptr(*pointer) }.to_bytes()).to_owned()
    });
    tailcap::main(copies.collect(), &mut |title| retitle(pointers, title)).into()
}

/// Overwrites the arguments that the kernel shows to other processes with the words of `title`, as
/// far as they fit. `std::env::args` goes on giving the real ones. Call it before starting any
/// thread.
fn retitle(pointers: &mut [*mut c_char], title: &[&str]) {
    let mut title = title.iter().flat_map(|word| word.bytes().chain([0]));
    for pointer in pointers {
        // SAFETY: the string ends in NUL and is writable. Nothing else refers to it once its
        // pointer has been moved to a copy, which is never freed.
        let shown = unsafe {
            let copy = CStr::from_ptr(*pointer).to_owned();
            let len = copy.as_bytes_with_nul().len();
            std::slice::from_raw_parts_mut(
                std::mem::replace(pointer, copy.into_raw()).cast::<u8>(),
                len,
            )
        };
        // The strings lie end to end, so the title runs on from one into the next.
        shown.fill_with(|| title.next().unwrap_or(0));
    }
}
