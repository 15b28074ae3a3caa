//! A file's bytes in memory.

use std::io;
use std::ops::Deref;
use std::path::Path;

/// Some bytes, and the memory that they start.
pub struct Contents {
    memory: Box<dyn AsRef<[u8]> + Send + Sync>,
    length: usize,
}

impl Contents {
    /// Reads a whole file.
    pub fn read(path: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(contents) = Self::read_into_huge_pages(path) {
            return Ok(contents);
        }
        std::fs::read(path).map(Self::from)
    }

    /// Faulting in 4 KiB pages takes three times as long as filling them, which shows on a large module.
    #[cfg(target_os = "linux")]
    fn read_into_huge_pages(path: &Path) -> Option<Self> {
        const HUGE_PAGE: usize = 2 << 20;
        let length = usize::try_from(path.metadata().ok()?.len()).ok().filter(|&length| length >= HUGE_PAGE)?;
        let mut memory = memmap2::MmapMut::map_anon(length.next_multiple_of(HUGE_PAGE)).ok()?;
        memory.advise(memmap2::Advice::HugePage).ok()?;
        io::Read::read_exact(&mut std::fs::File::open(path).ok()?, &mut memory[..length]).ok()?;
        Some(Self { memory: Box::new(memory), length })
    }
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len(), memory: Box::new(bytes) }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.memory).as_ref()[..self.length]
    }
}
