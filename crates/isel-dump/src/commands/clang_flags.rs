//! `isel-dump clang-flags`

use std::ffi::OsString;
use std::path::PathBuf;

use flatsel_llc::plugin::{Clang, shim_version};

use crate::cli::OptimiserArgs;
use crate::diagnostic::{Failure, note};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  clang++ -O3 --offload-arch=gfx942 --offload-arch=gfx1100 $(isel-dump clang-flags) app.hip
  clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 $(isel-dump clang-flags --clang=clang-22) kernel.cl

The first use builds a plugin for that clang, and keeps it in $XDG_CACHE_HOME/flatsel or ~/.cache/flatsel.";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The clang that will get the flags [default: clang++, clang or clang-22 on PATH]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
    #[command(flatten)]
    optimiser: OptimiserArgs,
}

/// Prints the flags, which serve for compiling and for linking.
pub fn run(args: &Args) -> Result<(), Failure> {
    let failure = |error: flatsel_llc::Error| Failure::Message(error.to_string());
    let clang = Clang::find(args.clang.as_deref()).map_err(failure)?;
    let program =
        std::env::current_exe().map_err(|error| Failure::Message(format!("cannot find isel-dump itself: {error}")))?;
    let mut command = vec![program.into(), "for-plugin".into(), format!("--shim={}", shim_version()).into()];
    command.extend(optimiser_arguments());
    let announce = || note("building the plugin for this clang, which is needed only once");
    let plugin = clang.plugin(&cache()?, &command, announce).map_err(failure)?;
    // With -fgpu-rdc or the new offload driver, it is the linker that generates code.
    let flags = format!(
        "--start-no-unused-arguments -fpass-plugin={0} -Xoffload-linker --load-pass-plugin={0} --end-no-unused-arguments\n",
        plugin.display()
    );
    Output::write_whole(None, flags)
}

/// This command's own arguments, as they were typed, but for `--clang`.
fn optimiser_arguments() -> Vec<OsString> {
    let (mut arguments, mut kept) = (std::env::args_os().skip(1), Vec::new());
    while let Some(argument) = arguments.next() {
        if argument == "--clang" {
            arguments.next();
        } else if argument != "clang-flags" && !argument.as_encoded_bytes().starts_with(b"--clang=") {
            kept.push(argument);
        }
    }
    kept
}

fn cache() -> Result<PathBuf, Failure> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    // The flags go through `$(...)` and build systems, where nothing can quote them.
    let is_plain = |character: char| character.is_alphanumeric() || "/._-+@~".contains(character);
    match folder {
        Some(folder) if folder.to_str().is_some_and(|text| text.chars().all(is_plain)) => Ok(folder.join("flatsel")),
        _ => Err(Failure::Message(
            "the plugin needs a folder whose path has no spaces or special characters: set XDG_CACHE_HOME to one"
                .into(),
        )),
    }
}
