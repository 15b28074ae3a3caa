//! `isel-dump instructions`

use std::collections::HashSet;
use std::fmt::Write;

use flatsel::amdgpu::real::{FlatInstruction, InstructionSet, PhysReg, RegisterFile};

use crate::cli::{OutputArgs, TargetArgs};
use crate::diagnostic::{Failure, printable};
use crate::setup;

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isel-dump instructions --mcpu=gfx1100 --pseudos")]
pub struct Args {
    /// Add each instruction's pseudo and older mnemonics to its comment
    #[arg(long)]
    pseudos: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    target: TargetArgs,
}

/// Prints one line for each form of each instruction, and another with its data in AGPRs where it takes those.
pub fn run(args: &Args) -> Result<(), Failure> {
    let target = setup::subtarget(&setup::patterns(&args.target.patterns)?, &args.target)?;
    let target =
        target.ok_or_else(|| Failure::Usage("choose a processor with --mcpu, such as --mcpu=gfx942".into()))?;
    let set = InstructionSet::new(&target).map_err(|error| Failure::Message(error.to_string()))?;
    let (mut text, mut seen, mut outcome) = (String::new(), HashSet::new(), Ok(()));
    for pseudo in set.pseudos() {
        let sample = set.sample(pseudo);
        let takes_agprs = [pseudo.vdst, pseudo.vdata].into_iter().flatten().any(|class| class.or_agpr);
        let in_agprs = |data: Option<PhysReg>| data.map(|data| PhysReg { file: RegisterFile::Agpr, ..data });
        let second = takes_agprs.then(|| FlatInstruction {
            vdst: in_agprs(sample.vdst),
            vdata: in_agprs(sample.vdata),
            ..sample
        });
        for instruction in [sample].into_iter().chain(second) {
            let mut line = match set.encode(&instruction) {
                Ok(encoded) => encoded.to_string(),
                Err(error) => {
                    Failure::Message(error.to_string()).report();
                    outcome = Err(Failure::Reported);
                    break;
                }
            };
            if args.pseudos {
                let _ = write!(line, " ; {}", set.name(pseudo.opcode));
                line.extend(pseudo.real.iter().flat_map(|real| &real.aliases).flat_map(|alias| [", alias ", alias]));
            }
            // A true16 pseudo is the same real instruction as its plain twin.
            if seen.insert(line.clone()) {
                let _ = writeln!(text, "{}", printable(&line));
            }
        }
    }
    outcome.and(args.output.write_whole(text))
}
