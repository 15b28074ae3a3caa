//! Gets IR text out of the forms that clang writes: bitcode, and bundles with a module for each processor.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, program};

const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const TEXT_START: &[u8] = b"; __CLANG_OFFLOAD_BUNDLE____START__ ";

/// One module for an AMD GPU.
pub struct Part {
    /// Its target id, such as `gfx90a:xnack+`, if it comes from a bundle.
    pub target: Option<String>,
    /// Its text. In a bundle of texts, its lines keep their numbers.
    pub text: Vec<u8>,
}

/// The modules of a file. Plain text is one, and comes back as it is. A bundle's host code is left out.
///
/// Bitcode goes through the `llvm-dis` that belongs to `llc`, if that is named, or else through the one on `PATH`.
pub fn unpack(bytes: Vec<u8>, llc: Option<&Path>) -> Result<Vec<Part>, Error> {
    let entries = if bytes.starts_with(BUNDLE) {
        binary_entries(&bytes).ok_or(Error::Message("this offload bundle is cut short".into()))?
    } else if bytes.trim_ascii_start().starts_with(TEXT_START) {
        text_entries(&bytes)
    } else if bytes.starts_with(b"CCOB") {
        return Err(Error::Message("this offload bundle is compressed: build it with --no-offload-compress".into()));
    } else {
        return Ok(vec![Part { target: None, text: disassemble(bytes, llc)? }]);
    };
    let mut parts = Vec::new();
    for (id, contents) in entries {
        // An id is the kind of offloading, a triple, and a target id.
        if let Some(at) = id.find("-gfx").filter(|_| id.contains("-amd-")) {
            parts.push(Part { target: Some(id[at + 1..].to_owned()), text: disassemble(contents, llc)? });
        }
    }
    if parts.is_empty() {
        return Err(Error::Message("this offload bundle has no module for an AMD GPU".into()));
    }
    Ok(parts)
}

/// After the magic string comes a count, and for each entry its offset, its size, and its id with that id's length.
fn binary_entries(bytes: &[u8]) -> Option<Vec<(String, Vec<u8>)>> {
    let number = |rest: &mut &[u8]| usize::try_from(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)).ok();
    let mut rest = &bytes[BUNDLE.len()..];
    let mut entries = Vec::new();
    for _ in 0..number(&mut rest)? {
        let (offset, size, length) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
        let id = String::from_utf8_lossy(rest.split_off(..length)?).into_owned();
        entries.push((id, bytes.get(offset..)?.get(..size)?.to_vec()));
    }
    Some(entries)
}

fn text_entries(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut entries: Vec<(String, Vec<u8>)> = Vec::new();
    for (number, line) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
        if let Some(id) = line.strip_prefix(TEXT_START) {
            entries.push((String::from_utf8_lossy(id.trim_ascii()).into_owned(), vec![b'\n'; number]));
        }
        if let Some((_, text)) = entries.last_mut() {
            text.extend_from_slice(line);
        }
    }
    entries
}

fn disassemble(bytes: Vec<u8>, llc: Option<&Path>) -> Result<Vec<u8>, Error> {
    if !flatsel::llvm::is_bitcode(&bytes) {
        return Ok(bytes);
    }
    // An older llc need not read the text that a newer llvm-dis writes.
    let sibling = |llc: &Path| -> Option<PathBuf> {
        let path = llc.with_file_name(format!("llvm-dis{}", llc.file_name()?.to_str()?.strip_prefix("llc")?));
        if path.components().count() == 1 { program::on_path(path.to_str()?) } else { path.is_file().then_some(path) }
    };
    let program = program::find(llc.and_then(sibling).as_deref(), "llvm-dis", "IR as text in place of bitcode")?;
    Ok(program::run(Command::new(program).args(["-", "-o", "-"]), &bytes)?.result)
}
