//! The block in which macOS gives a process's arguments and variables. It is parsed here so that
//! tests on Linux cover it.

/// Returns the arguments and the variables, each ended by a NUL. The block holds the number of
/// arguments, the program's path, NULs as padding, the arguments, and then any variables.
pub fn split(block: &[u8]) -> (&[u8], &[u8]) {
    let Some((count, rest)) = block.split_first_chunk() else { return (&[], &[]) };
    let path = rest.iter().take_while(|byte| **byte != 0).count();
    let padding = rest[path..].iter().take_while(|byte| **byte == 0).count();
    let strings = &rest[path + padding..];
    let arguments =
        strings.split_inclusive(|byte| *byte == 0).take(u32::from_ne_bytes(*count) as usize);
    strings.split_at(arguments.map(<[u8]>::len).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_tells_arguments_from_variables_and_a_cut_block_is_safe() {
        let block = [&3u32.to_ne_bytes()[..], b"/bin/env\0\0\0\0env\0\0A=1\0B=2\0"].concat();
        assert_eq!(split(&block), (&b"env\0\0A=1\0"[..], &b"B=2\0"[..]));
        for len in 0..block.len() - 4 {
            assert_eq!(split(&block[..len]).1, b"");
        }
    }
}
