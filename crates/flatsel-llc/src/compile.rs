//! Compiles a front end's IR with llc, and rewrites its addresses before llc's IR passes and again after them.

use flatsel::dag::Quoted;
use flatsel::{Level, Module, Options, Rewrite, Selector, Stage};

use crate::{Error, Llc};

/// llc is stopped and started again here: after its last IR pass that reshapes addresses, and before it orders
/// functions callee first.
const CUT: &str = "amdgpu-perf-hint";

/// What llc is to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    /// Assembly.
    Assembly,
    /// A relocatable object.
    Object,
}

/// How to compile.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The level, the promise and the target. The stage and the release of LLVM are ignored.
    pub options: &'a Options,
    /// More arguments for each run of llc.
    pub llc_arguments: &'a [String],
    /// What to write.
    pub file_type: FileType,
    /// Whether the function with this name is rewritten.
    pub is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
}

/// The result of a [`Job`].
#[derive(Default)]
pub struct Compiled {
    /// The assembly or the object.
    pub code: Vec<u8>,
    /// The processor that it is for.
    pub processor: String,
    /// llc's warnings and remarks.
    pub messages: String,
    /// The IR on the way, unless nothing was to be rewritten: after the early rewrite, after llc's IR passes, and
    /// after the late rewrite.
    pub steps: Option<[Vec<u8>; 3]>,
    /// How many better addresses the late rewrite found and could not write as IR.
    pub unwritten: usize,
}

impl Job<'_> {
    /// Whether the arguments leave llc at `-O2` or above. Below that it lacks the pass to stop at.
    pub fn llc_optimises(&self) -> bool {
        let mut arguments = self.llc_arguments.iter();
        let mut level = None;
        while let Some(argument) = arguments.next() {
            match argument.strip_prefix('-').and_then(|name| name.trim_start_matches('-').strip_prefix('O')) {
                Some("") => level = arguments.next().map(String::as_str),
                Some(value) => level = Some(value.trim_start_matches('=')),
                None => {}
            }
        }
        !matches!(level, Some("0" | "1"))
    }

    /// Compiles a front end's IR. Where nothing is rewritten, the result is that of plain llc.
    pub fn run(&self, llc: &Llc, text: &[u8]) -> Result<Compiled, Error> {
        let source = Module::parse(text)?;
        let processor = self.processor(&source)?;
        let mut llc = llc.clone();
        llc.processor = Some(processor.clone());
        let run = |text: &[u8], own: &[&str]| {
            let arguments = self.llc_arguments.iter().map(String::as_str).chain(own.iter().copied());
            llc.run_with_messages(text, &arguments.collect::<Vec<_>>())
        };
        let file_type = if self.file_type == FileType::Assembly { "-filetype=asm" } else { "-filetype=obj" };
        if self.options.level == Level::O1 || !self.llc_optimises() {
            let output = run(text, &[file_type])?;
            return Ok(Compiled { code: output.result, processor, messages: output.messages, ..Compiled::default() });
        }

        // A function that cannot be read yet may be readable once llc has lowered it. If it is wrong, llc says so.
        let early = source.patched(self.rewrite(&source, &llc, Stage::Early)?.patches);
        let stop = format!("-stop-before={CUT}");
        let first = llc.run_with_messages(&early, &[self.arguments_up_to_the_cut(), vec![&stop]].concat())?;
        let failed = |errors| Error::Prepared { text: first.result.clone(), errors };
        let prepared = Module::parse(&first.result).map_err(|error| failed(vec![error.into()]))?;
        let rewrite = self.rewrite(&prepared, &llc, Stage::Late)?;
        if !rewrite.errors.is_empty() {
            return Err(failed(rewrite.errors));
        }
        let unwritten = rewrite.patches.iter().map(|patch| patch.unwritten().len()).sum();
        let (is_unchanged, late) = (rewrite.is_empty(), prepared.patched(rewrite.patches));
        // A restarted llc knows a little less than one that runs through, so it is restarted only for a reason.
        let (code, messages) = if is_unchanged {
            let whole = run(&early, &[file_type])?;
            (whole.result, whole.messages)
        } else {
            let second = run(&late, &[file_type, &format!("-start-before={CUT}")])?;
            (second.result, first.messages.clone() + &second.messages)
        };
        Ok(Compiled { code, processor, messages, steps: Some([early, prepared.patched([]), late]), unwritten })
    }

    /// A stopped llc 22 crashes in its analysis of the stack frame if it is asked for that pass's remarks.
    fn arguments_up_to_the_cut(&self) -> Vec<&str> {
        let (mut arguments, mut kept) = (self.llc_arguments.iter(), Vec::new());
        while let Some(argument) = arguments.next() {
            let (name, value) = argument.split_once('=').map_or((&**argument, None), |(name, it)| (name, Some(it)));
            if !matches!(name.trim_start_matches('-'), "pass-remarks-analysis" | "pass-remarks-output") {
                kept.push(argument.as_str());
            } else if value.is_none() {
                arguments.next();
            }
        }
        kept
    }

    fn rewrite(&self, module: &Module<'_>, llc: &Llc, stage: Stage) -> Result<Rewrite, Error> {
        let (processor, llvm_version) = (llc.processor.clone(), Some(llc.version()));
        let selector = Selector::new(Options { processor, stage, llvm_version, ..self.options.clone() })?;
        let wanted = (0..module.function_count()).filter(|&index| (self.is_wanted)(&module.function_name(index)));
        Ok(selector.rewrite(module, &wanted.collect::<Vec<_>>()))
    }

    /// The one processor that the options and the functions name. An object can be marked with only one.
    fn processor(&self, module: &Module<'_>) -> Result<String, Error> {
        let mut chosen = self.options.processor.as_ref().map(|name| (name.clone(), format!("--mcpu is {name}")));
        for index in 0..module.function_count() {
            let attributes = module.function_attributes(index);
            let Some(own) = attributes.get("target-cpu").filter(|it| !matches!(*it, "" | "generic" | "generic-hsa"))
            else {
                continue;
            };
            let claim = || format!("@{} has \"target-cpu\"=\"{own}\"", Quoted(&module.function_name(index)));
            let (name, other) = chosen.get_or_insert_with(|| (own.to_owned(), claim()));
            if name != own {
                let advice = "a front end's IR suits only the processor that it was made for";
                return Err(Error::Message(format!("{}, but {other}\n{advice}", claim())));
            }
        }
        let Some((name, _)) = chosen else {
            return Err(Error::Message("no function has a \"target-cpu\": name a processor with --mcpu".into()));
        };
        flatsel::Subtarget::new(&self.options.patterns, &name, "")?;
        Ok(name)
    }
}
