//! Finds the IR in a file, or says what else the file is.

use flatsel_dag::Span;
use memchr::memmem;

use crate::error::{Result, fail};
use crate::limits;

/// Whether a file is LLVM bitcode, bare or in its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    matches!(bytes, [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..])
}

/// A file up to the end of its IR, where that starts, and whether it is wrapped in YAML.
pub(super) fn open(text: &[u8]) -> Result<(&[u8], usize, bool)> {
    let refuse = |message: &str| fail(Span::default(), message);
    let start = match text {
        _ if text.len() > limits::MODULE_BYTES => return refuse("a module may have at most 2 GiB of text"),
        _ if is_bitcode(text) => {
            return refuse("this is LLVM bitcode: turn it into text with `llvm-dis-22 FILE.bc -o FILE.ll`");
        }
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 1..=127, 0, ..] | [1..=127, 0, _, 0, ..] => {
            return refuse("this text is UTF-16: save it as UTF-8, or run `iconv -f UTF-16 -t UTF-8`");
        }
        [0xEF, 0xBB, 0xBF, ..] => 3,
        _ => 0,
    };
    let mut rest = text[start..].trim_ascii_start();
    while rest.starts_with(b"#") {
        rest = rest[memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..].trim_ascii_start();
    }
    let Some(marked) = rest.strip_prefix(b"---") else { return Ok((text, start, false)) };
    let Some(block) = marked.trim_ascii_start().strip_prefix(b"|") else {
        return refuse("this YAML holds no LLVM IR: its first document must start with `--- |`");
    };
    let start = text.len() - block.len();
    let marker = |marker: &[u8], within: &[u8]| {
        memmem::find_iter(within, marker).find(|&at| matches!(within[..at].last(), Some(b'\n' | b'\r')))
    };
    let length = marker(b"---", block).unwrap_or(block.len());
    let length = marker(b"...", &block[..length]).unwrap_or(length);
    Ok((&text[..start + length], start, true))
}
