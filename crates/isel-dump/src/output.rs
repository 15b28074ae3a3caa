//! Where results go: standard output, or a file that is replaced only once it is whole.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::diagnostic::Failure;

/// A destination.
pub enum Output {
    /// Standard output.
    Stdout,
    /// A device or a pipe, which cannot be replaced.
    Stream(File, PathBuf),
    /// A file that has no name until it is whole, so that not even a signal leaves it behind.
    Replacement(AtomicWriteFile, PathBuf),
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::PipeClosed,
        _ => Failure::Message(format!("cannot write {}: {error}", path.display())),
    }
}

/// Each wait for a pipe's reader costs more than copying 32 KiB, so a pipe gets room for a large write.
fn widen_pipe() {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 512 << 10);
}

impl Output {
    /// Opens the destination that `-o` names. Nothing and `-` are standard output.
    pub fn open(path: Option<&Path>) -> Result<Self, Failure> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            widen_pipe();
            return Ok(Self::Stdout);
        };
        if std::fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            let stream = File::options().write(true).open(path).map_err(|error| failure(path, &error))?;
            return Ok(Self::Stream(stream, path.to_owned()));
        }
        // A link keeps pointing at its file.
        let target = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        Ok(Self::Replacement(AtomicWriteFile::open(target).map_err(|error| failure(path, &error))?, path.to_owned()))
    }

    /// Opens a destination, writes all that it is to hold, and puts it in place.
    pub fn write_whole(path: Option<&Path>, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
        let mut output = Self::open(path)?;
        output.write(bytes).and_then(|()| output.finish())
    }

    /// Writes all of `bytes`.
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
        let bytes = bytes.as_ref();
        match self {
            Self::Stdout => {
                io::stdout().write_all(bytes).map_err(|error| failure(Path::new("standard output"), &error))
            }
            Self::Stream(file, path) => file.write_all(bytes).map_err(|error| failure(path, &error)),
            Self::Replacement(file, path) => file.write_all(bytes).map_err(|error| failure(path, &error)),
        }
    }

    /// Whether this is a terminal that takes colours.
    pub fn is_coloured(&self) -> bool {
        matches!(self, Self::Stdout) && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    }

    /// Puts the file in place. Without this call, a file that was there stays as it was.
    pub fn finish(self) -> Result<(), Failure> {
        match self {
            Self::Stdout => io::stdout().flush().map_err(|error| failure(Path::new("standard output"), &error)),
            Self::Stream(..) => Ok(()),
            Self::Replacement(file, path) => file.commit().map_err(|error| failure(&path, &error)),
        }
    }
}
