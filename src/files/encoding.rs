//! Decodes a file to UTF-8 with lines that end in LF, whatever encoding and line endings it was
//! saved with.

use std::io::{self, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_874, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Failure;
use super::error::FileError;
use super::reply::Guesses;
use crate::text::{binary, quote};

/// How many bytes are examined to guess an encoding or line ending.
pub const SAMPLE: usize = 64 << 10;

pub type Stream = Box<dyn Read + Send>;

pub struct Decoded {
    pub stream: Stream,
    pub guesses: Guesses,
    pub is_binary: bool,
}

/// The encoding that the caller named, if any. Python's spellings, such as `latin-1` and `utf_8`,
/// are taken too.
pub fn named(label: &Option<String>) -> Result<Option<&'static Encoding>, Failure> {
    let Some(label) = label.as_ref().filter(|label| !label.eq_ignore_ascii_case("auto")) else {
        return Ok(None);
    };
    let plain = label.to_ascii_lowercase().replace('_', "-");
    let plain = plain
        .replace("-sig", "")
        .replace("16-", "16")
        .replace("cp932", "sjis")
        .replace("cp936", "gbk");
    let spellings = [label.clone(), plain.replace('-', ""), plain];
    let found =
        spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    found.map(Some).ok_or_else(|| {
        let known = "utf-8, utf-16le, latin1, windows-1251, gbk, big5, shift_jis or euc-kr";
        Failure::from(FileError::UnknownEncoding { label: quote(label), known })
    })
}

/// Whether [`decode`] would leave this whole file as it is.
pub fn is_plain(text: &[u8]) -> bool {
    memchr::memchr(0, text).is_none()
        && Encoding::utf8_valid_up_to(text) == text.len()
        && Encoding::for_bom(text).is_none()
        && !has_cr_line_ends(text)
}

/// Decodes a file that starts with `sample`. A byte order mark beats the `named` encoding, and that
/// beats a guess.
pub fn decode(
    mut sample: Vec<u8>,
    mut rest: Stream,
    named: Option<&'static Encoding>,
) -> io::Result<Decoded> {
    let mut guesses = Guesses::default();
    let encoding = if let Some((marked, mark_len)) = Encoding::for_bom(&sample) {
        sample.drain(..mark_len);
        marked
    } else if let Some(named) = named {
        named
    } else if let Some(guessed) = guess(&sample) {
        guesses.encoding =
            Some(if guessed == WINDOWS_1252 { "Windows-1252 (Latin-1)" } else { guessed.name() });
        guessed
    } else {
        UTF_8
    };
    if encoding != UTF_8 {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(encoding)).bom_sniffing(false);
        rest = Box::new(decoder.build(rejoin(std::mem::take(&mut sample), rest)));
        rest.by_ref().take(SAMPLE as u64).read_to_end(&mut sample)?;
    }
    let is_binary = binary::is_file(&sample);
    guesses.cr_line_ends = !is_binary && has_cr_line_ends(&sample);
    let mut stream = rejoin(sample, rest);
    if guesses.cr_line_ends {
        stream = Box::new(CrAsLf(stream));
    }
    Ok(Decoded { stream, guesses, is_binary })
}

/// `None` for binary data, and for UTF-8 even if it has stray bytes, which the detector would not
/// pass.
fn guess(sample: &[u8]) -> Option<&'static Encoding> {
    let valid = sample.utf8_chunks().flat_map(|chunk| chunk.valid().bytes());
    let characters = valid.filter(|byte| *byte >= 0xC0).count();
    let invalid = binary::invalid_bytes(sample);
    if invalid <= characters || binary::is_file(sample) {
        return None;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The sample may end in the middle of a character, so the detector is never told of an end.
    detector.feed(sample, false);
    let encoding = detector.guess(None, Utf8Detection::Deny);
    // In the other encodings text is seldom valid UTF-8 by chance, so there a valid character
    // weighs more.
    let is_often_valid = !encoding.is_single_byte() || encoding == WINDOWS_874;
    (is_often_valid || invalid > characters * 4).then_some(encoding)
}

pub fn rejoin(sample: Vec<u8>, rest: Stream) -> Stream {
    Box::new(Cursor::new(sample).chain(rest))
}

fn has_cr_line_ends(sample: &[u8]) -> bool {
    // If the file goes on past the sample, a few CRs may only be strays in a very long first line.
    let fewest = if sample.len() < SAMPLE { 1 } else { 16 };
    memchr::memchr(b'\n', sample).is_none() && memchr::memchr_iter(b'\r', sample).count() >= fewest
}

struct CrAsLf(Stream);

impl Read for CrAsLf {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        for byte in &mut buffer[..len] {
            *byte = if *byte == b'\r' { b'\n' } else { *byte };
        }
        Ok(len)
    }
}
