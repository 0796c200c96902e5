//! The two shapes of call that libproc has.

use std::ffi::c_int;

/// Calls a libproc function that fills a buffer with a list and returns its length in bytes, or 0
/// on failure. With no buffer, it returns the room that it needs.
///
/// # Safety
/// `fill` must write no more bytes than it is told, and any bytes must be a valid `T`.
pub unsafe fn list<T>(fill: impl Fn(*mut libc::c_void, c_int) -> c_int) -> Vec<T> {
    /// For the entries that are added between the two calls.
    const SPARE: usize = 64;
    let room = fill(std::ptr::null_mut(), 0).max(0) as usize / size_of::<T>() + SPARE;
    let mut entries = Vec::<T>::with_capacity(room);
    let filled =
        fill(entries.as_mut_ptr().cast(), (room * size_of::<T>()) as c_int).max(0) as usize;
    // SAFETY: that many entries were written.
    unsafe { entries.set_len(room.min(filled / size_of::<T>())) };
    entries
}

/// Calls a libproc function that fills one record and returns its length in bytes, or 0 on failure.
///
/// # Safety
/// As for [`list`].
pub unsafe fn record<T>(fill: impl FnOnce(*mut libc::c_void, c_int) -> c_int) -> Option<T> {
    let mut record = std::mem::MaybeUninit::<T>::zeroed();
    let size = size_of::<T>() as c_int;
    if fill(record.as_mut_ptr().cast(), size) == size {
        // SAFETY: any bytes are a valid `T`.
        Some(unsafe { record.assume_init() })
    } else {
        None
    }
}
