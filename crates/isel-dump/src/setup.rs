//! From arguments to patterns, a selector and the functions to work on.

use std::path::{Path, PathBuf};

use flatsel::matcher::{Source, SourceMap, closest_name, limits};
use flatsel::{Module, Options, Patterns, Selector, Subtarget};
use flatsel_debug::symbols::{is_called, plain_name};

use crate::cli::{SelectionArgs, TargetArgs};
use crate::diagnostic::{Failure, report_pattern_error, report_pattern_warning};

fn read_source(path: &Path) -> Result<Source, String> {
    // One byte more than the limit is enough for the evaluator to refuse it.
    let read =
        |file: std::fs::File| std::io::read_to_string(std::io::Read::take(file, limits::SOURCE_BYTES as u64 + 1));
    let text = std::fs::File::open(path).and_then(read).map_err(|error| match error.kind() {
        std::io::ErrorKind::InvalidData => {
            format!("{} is not UTF-8: if it is UTF-16 or Latin-1, save it as UTF-8", path.display())
        }
        std::io::ErrorKind::IsADirectory => {
            format!("{} is a folder, which only the first --patterns may name", path.display())
        }
        _ => format!("cannot read {}: {error}", path.display()),
    })?;
    Ok(Source::new(path.to_string_lossy(), text))
}

/// The stock patterns, with the files among `paths` added. A folder that comes first takes the stock patterns' place:
/// it is one like theirs, or LLVM's source tree.
pub fn patterns(paths: &[PathBuf]) -> Result<Patterns, Failure> {
    if paths.is_empty() { Ok(Patterns::stock()) } else { Ok(compile_patterns(paths)?.0) }
}

/// The same, compiled now even if they are the stock ones, with the text that their places refer to.
pub fn compile_patterns(paths: &[PathBuf]) -> Result<(Patterns, SourceMap), Failure> {
    let folder = paths.first().filter(|first| first.is_dir());
    let files = paths.iter().skip(folder.iter().len()).map(|path| read_source(path));
    let files: Vec<Source> = files.collect::<Result<_, _>>().map_err(Failure::Message)?;
    let mut sources = SourceMap::default();
    let outcome = match folder.and_then(|folder| llvm_tree(folder)) {
        Some(tree) => compile_llvm_tree(&mut sources, &tree, files)?,
        None => compile_own_dialect(&mut sources, folder, files)?,
    };
    match outcome {
        Ok(patterns) => {
            for warning in patterns.warnings() {
                report_pattern_warning(&sources, warning);
            }
            Ok((patterns, sources))
        }
        Err(error) => {
            for error in error.all() {
                report_pattern_error(&sources, error);
            }
            Err(Failure::Reported)
        }
    }
}

type Compiled = Result<Patterns, flatsel::matcher::Error>;

fn compile_own_dialect(
    sources: &mut SourceMap,
    folder: Option<&PathBuf>,
    files: Vec<Source>,
) -> Result<Compiled, Failure> {
    let stock = Patterns::stock_root();
    let root = stock.name.clone();
    let base = folder.map_or(Ok(stock), |folder| read_source(&folder.join(&root))).map_err(Failure::Message)?;
    let include = |name: &str, includer: &str| match Patterns::stock_file(includer).and(Patterns::stock_file(name)) {
        // A file that llvm-tblgen can read by itself starts with this include, and those records are there already.
        _ if name == root => Ok(Source::new(name, "")),
        Some(stock) if folder.is_none() => Ok(stock),
        _ => read_source(&Path::new(includer).with_file_name(name)),
    };
    Ok(Patterns::compile_with_stock_code(sources, std::iter::once(base).chain(files).collect(), include))
}

/// Where the AMDGPU target lies in the `llvm` folder of LLVM's source.
const LLVM_TARGET: &str = "lib/Target/AMDGPU";

/// The `llvm` folder, if `folder` is that, the checkout around it, or its AMDGPU target.
fn llvm_tree(folder: &Path) -> Option<PathBuf> {
    let above = folder.join("FLATInstructions.td").is_file().then(|| folder.join("../../.."));
    [folder.to_owned(), folder.join("llvm")].into_iter().chain(above).find(|tree| tree.join(LLVM_TARGET).is_dir())
}

fn compile_llvm_tree(sources: &mut SourceMap, tree: &Path, files: Vec<Source>) -> Result<Compiled, Failure> {
    let (target, headers) = (tree.join(LLVM_TARGET), tree.join("include"));
    let root = read_source(&target.join("AMDGPU.td")).map_err(Failure::Message)?;
    let include = |name: &str, includer: &str| {
        if name == "AMDGPU.td" {
            return Ok(Source::new(name, ""));
        }
        let places = [Path::new(includer).with_file_name(name), target.join(name), headers.join(name)];
        match places.iter().find(|path| path.is_file()) {
            Some(path) => read_source(path),
            None => Err(format!("it is neither in {} nor in {}", target.display(), headers.display())),
        }
    };
    Ok(Patterns::compile_llvm(sources, std::iter::once(root).chain(files).collect(), include))
}

/// The options that the arguments ask for.
pub fn options(target: &TargetArgs, selection: &SelectionArgs) -> Result<Options, Failure> {
    Ok(Options {
        processor: target.processor()?.map(String::from),
        features: target.features(),
        disabled_rules: selection.disable.clone(),
        patterns: patterns(&target.patterns)?,
        outside_hsa: false,
        jobs: selection.jobs.unwrap_or(0),
        ..selection.optimiser.options()
    })
}

/// The processor that `--mcpu` and `--mattr` describe, if they name one.
pub fn subtarget(patterns: &Patterns, target: &TargetArgs) -> Result<Option<Subtarget>, Failure> {
    let switches = target.features();
    Subtarget::check_features(patterns, &switches)?;
    Ok(target.processor()?.map(|name| Subtarget::new(patterns, name, &switches)).transpose()?)
}

/// A selector with the options that the arguments ask for.
pub fn selector(target: &TargetArgs, selection: &SelectionArgs) -> Result<Selector, Failure> {
    Ok(Selector::new(options(target, selection)?)?)
}

/// Picks the functions that `--function` names, and remembers which names no file has had.
pub struct FunctionFilter<'a> {
    wanted: &'a [String],
    /// Each name that has not been found, with the nearest that has been seen.
    missing: Vec<(&'a str, Option<String>)>,
}

impl<'a> FunctionFilter<'a> {
    /// With no names, it picks every function.
    pub fn new(wanted: &'a [String]) -> Self {
        Self { wanted, missing: wanted.iter().map(|name| (name.as_str(), None)).collect() }
    }

    /// Whether the function with this name is wanted.
    pub fn accepts(&self, name: &str) -> bool {
        self.wanted.is_empty() || self.wanted.iter().any(|wanted| is_called(name, wanted))
    }

    /// The numbers of the wanted functions of a module.
    pub fn pick(&mut self, module: &Module<'_>) -> Vec<usize> {
        let all = 0..module.function_count();
        if self.wanted.is_empty() {
            return all.collect();
        }
        let names: Vec<_> = all.clone().map(|index| module.function_name(index)).collect();
        self.missing.retain(|(wanted, _)| !names.iter().any(|name| is_called(name, wanted)));
        for (wanted, nearest) in &mut self.missing {
            let plain: Vec<_> = names.iter().map(|name| plain_name(name)).collect();
            let candidates = names.iter().map(|name| &**name).chain(plain.iter().map(String::as_str));
            *nearest = closest_name(wanted, candidates.chain(nearest.as_deref())).map(str::to_owned);
        }
        all.filter(|&index| self.accepts(&names[index])).collect()
    }

    /// Fails if a wanted function was in no module.
    pub fn finish(&self) -> Result<(), Failure> {
        let Some((name, nearest)) = self.missing.first() else { return Ok(()) };
        let suggestion = nearest.as_ref().map_or_else(String::new, |nearest| format!("; did you mean `{nearest}`?"));
        Err(Failure::Message(format!("no function named `{name}` is defined{suggestion}")))
    }
}
