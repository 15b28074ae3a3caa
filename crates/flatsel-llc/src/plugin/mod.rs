//! Builds the pass plugin for a clang, and keeps it in a cache. `shim.cpp` says how the plugin talks to its command.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, program};

const SHIM: &str = include_str!("shim.cpp");
const PLUGIN: &str = "flatsel.so";
/// The oldest release whose headers have all that the shim uses.
const OLDEST_CLANG: u32 = 19;

/// The plugin expects each rewritten function under this name, with the number of its definition after it.
pub const BODY_PREFIX: &str = "flatsel.body.";

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Names this version of the shim, so that a command can tell whether a plugin that calls it is stale.
pub fn shim_version() -> String {
    digest(SHIM)
}

/// What changes when a program is replaced.
fn identity(program: &Path) -> Option<impl Hash + use<>> {
    let metadata = fs::metadata(program).ok()?;
    Some((fs::canonicalize(program).ok()?, metadata.len(), metadata.modified().ok()))
}

/// A clang that can load the plugin.
pub struct Clang {
    program: PathBuf,
    version: u32,
    /// Its whole answer to `--version`.
    description: String,
}

impl Clang {
    /// The program that is named, or else the first of `clang++`, `clang` and `clang-22` on `PATH` that is new enough.
    pub fn find(named: Option<&Path>) -> Result<Self, Error> {
        if let Some(named) = named {
            return Self::at(named.to_owned());
        }
        let found = ["clang++", "clang", "clang-22"].into_iter().filter_map(program::on_path);
        found.map(Self::at).find(Result::is_ok).unwrap_or_else(|| {
            let advice = "install clang 22, or name yours with --clang";
            Err(Error::Message(format!("found no clang of release {OLDEST_CLANG} or later on PATH: {advice}")))
        })
    }

    fn at(program: PathBuf) -> Result<Self, Error> {
        let answer = program::run(Command::new(&program).arg("--version"), b"")?.result;
        let description = String::from_utf8_lossy(&answer).into_owned();
        match program::major_version(&description, "clang version") {
            Some(version @ OLDEST_CLANG..) => Ok(Self { program, version, description }),
            _ => Err(Error::Message(format!("{} is no clang of release {OLDEST_CLANG} or later", program.display()))),
        }
    }

    /// The folder of its own executable, to which `program` may be only a link or a script.
    fn installation(&self) -> PathBuf {
        self.description.lines().find_map(|line| line.strip_prefix("InstalledDir: ")).unwrap_or_default().into()
    }

    /// The path of a plugin for this clang that runs `command`. It is built in `cache` if it is not there yet, and
    /// `announce` is called first. Any number of processes may ask at once.
    ///
    /// The path changes with clang, the shim, the command and its program, so build caches see each change.
    pub fn plugin(&self, cache: &Path, command: &[OsString], announce: impl FnOnce()) -> Result<PathBuf, Error> {
        let shared = cache.join(digest((SHIM, &self.description, identity(&self.installation().join("clang")))));
        let own = shared.join(digest((command, command.first().map(|program| identity(program.as_ref())))));
        if own.join(PLUGIN).is_file() && own.join("arguments").is_file() {
            return Ok(own.join(PLUGIN));
        }
        let failed = |error: io::Error| Error::Message(format!("cannot write to {}: {error}", cache.display()));
        fs::create_dir_all(&own).map_err(failed)?;
        let lock = File::create(shared.join("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        // Each file gets its name only once it is whole, because others look for it without the lock.
        let draft = shared.join("draft.so");
        if !shared.join(PLUGIN).is_file() {
            self.build(&draft, announce)?;
            fs::rename(&draft, shared.join(PLUGIN)).map_err(failed)?;
        }
        let words: Vec<u8> = command.iter().flat_map(|word| [word.as_encoded_bytes(), b"\0"].concat()).collect();
        fs::write(&draft, words).and_then(|()| fs::rename(&draft, own.join("arguments"))).map_err(failed)?;
        fs::copy(shared.join(PLUGIN), &draft).and_then(|_| fs::rename(&draft, own.join(PLUGIN))).map_err(failed)?;
        Ok(own.join(PLUGIN))
    }

    fn build(&self, plugin: &Path, announce: impl FnOnce()) -> Result<(), Error> {
        let headers = self.installation().with_file_name("include");
        if !headers.join("llvm/Passes/PassBuilder.h").is_file() {
            return Err(Error::Message(format!(
                "the plugin is built against LLVM's headers, which are not in {}\n\
                 install llvm-{}-dev on Debian or Ubuntu, llvm-devel on Fedora, llvmdev from conda-forge, or \
                 rocm-llvm-dev for ROCm's clang",
                headers.display(),
                self.version
            )));
        }
        announce();
        // LLVM's symbols come from the program that loads the plugin, so it links no library of LLVM.
        let flags = "--driver-mode=g++ -x c++ -std=c++17 -O1 -DNDEBUG -fPIC -shared -fno-rtti -fno-exceptions \
                     -fvisibility=hidden -s - -o";
        let mut build = Command::new(&self.program);
        program::run(build.args(flags.split(' ')).arg(plugin).arg("-I").arg(headers), SHIM.as_bytes()).map_err(
            |error| {
                Error::Message(format!(
                    "cannot build the plugin, which needs the C++ library's headers, as in g++\n{error}"
                ))
            },
        )?;
        let mut load = OsString::from("-fpass-plugin=");
        load.push(plugin);
        let mut probe = Command::new(&self.program);
        program::run(probe.args(["-x", "c", "-O2", "-S", "-o", "-", "-"]).arg(load), b"")
            .map_err(|error| Error::Message(format!("this clang cannot load the plugin\n{error}")))?;
        Ok(())
    }
}
