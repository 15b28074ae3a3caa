//! Values as the kernel's author would write them, from debug information.

use std::fmt::Write;

use flatsel::Module;
use flatsel::dag::{Function, NodeId, Op, Quoted};
use flatsel::llvm::Variable;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many operators deep a value without a variable is spelled out.
const DEPTH: u32 = 5;
/// Stands for what cannot be spelled.
pub(crate) const GAP: &str = "…";

/// The variables of one function, as it was read.
pub(crate) struct Author<'f> {
    function: &'f Function,
    variables: FxHashMap<NodeId, Variable>,
    by_ir_name: FxHashMap<&'f str, NodeId>,
    is_opencl: bool,
}

/// An expression, with how tightly its outermost operator binds.
struct Spelled(String, Binding);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loose,
    Sum,
    Product,
    Whole,
}

impl Spelled {
    fn within(self, least: Binding) -> String {
        if self.1 < least { format!("({})", self.0) } else { self.0 }
    }
}

impl<'f> Author<'f> {
    /// `function` is the one numbered `index`.
    pub fn of(module: &Module<'_>, index: usize, function: &'f Function) -> Self {
        let mut author =
            Self { function, variables: Default::default(), by_ir_name: Default::default(), is_opencl: false };
        let Some(location) = function.origins().values().find_map(|it| module.source_location(it.debug_location?))
        else {
            return author;
        };
        author.is_opencl = location.file.ends_with(".cl");
        for origin in function.origins().values() {
            author
                .by_ir_name
                .extend(origin.value.expand().map(|id| (function.text(origin.name), function.resolve(id))));
        }
        let all: Vec<_> = module
            .variables(index)
            .into_iter()
            .filter_map(|it| Some((*author.by_ir_name.get(&*it.value)?, it)))
            .collect();
        // A loop's counter also holds its start and its next value, but a reader takes its name for the phi.
        let is_phi = |id: NodeId| function[id].op() == Op::Phi;
        let counters: FxHashSet<u32> = all.iter().filter(|(id, _)| is_phi(*id)).map(|(_, it)| it.metadata).collect();
        for (id, variable) in all.into_iter().filter(|(id, it)| is_phi(*id) || !counters.contains(&it.metadata)) {
            author.variables.entry(id).or_insert(variable);
        }
        author
    }

    /// Whether debug information names any value.
    pub fn has_variables(&self) -> bool {
        !self.variables.is_empty()
    }

    pub fn variable(&self, id: NodeId) -> Option<&Variable> {
        self.variables.get(&id)
    }

    /// A value as an expression that the author could paste into the source, if it is one.
    pub fn exactly(&self, id: NodeId) -> Option<String> {
        Some(self.spell(id, DEPTH).within(Binding::Sum)).filter(|text| !text.contains(GAP) && !text.contains('@'))
    }

    /// What an access does, such as `load of a[i]`.
    pub fn summary(&self, access: NodeId) -> String {
        let verb = match self.function[access].op() {
            Op::Load => "load of",
            Op::Store => "store to",
            Op::MemCopy | Op::MemMove => "copy to",
            Op::MemSet => "fill of",
            Op::Call => "call with",
            _ => "atomic on",
        };
        let pointers = self.function.operands(access).iter().copied();
        let address =
            self.function.address(access).or(pointers.into_iter().find(|&it| self.function[it].ty().is_pointer()));
        match address {
            _ if let Some(builtin) = self.builtin(access) => format!("{verb} {builtin}"),
            Some(address) if self.has_variables() => format!("{verb} {}", self.pointee(address, DEPTH)),
            Some(address) => format!("{verb} {}", self.function.label(address)),
            None => "access".to_owned(),
        }
    }

    /// Prose with each IR name, such as `%12`, replaced by what the author wrote.
    pub fn translate(&self, text: &str) -> String {
        self.replace_names(text, |id, stands_alone| {
            let spelled = self.spell(id, DEPTH).within(if stands_alone { Binding::Loose } else { Binding::Whole });
            Some(spelled).filter(|text| text != GAP)
        })
    }

    /// The same for only those IR names that a variable holds.
    pub fn name_variables(&self, text: &str) -> String {
        self.replace_names(text, |id, _| Some(self.variable(id)?.name.clone()))
    }

    /// `replacement` is told whether the name has brackets around it.
    fn replace_names(&self, text: &str, replacement: impl Fn(NodeId, bool) -> Option<String>) -> String {
        if !self.has_variables() {
            return text.to_owned();
        }
        let mut pieces = text.split('%');
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_at(piece.bytes().take_while(|&byte| Quoted::is_bare_byte(byte)).count());
            let stands_alone = result.ends_with(['(', '[']) && rest.starts_with([')', ']']);
            let _ = match self
                .by_ir_name
                .get(name)
                .filter(|_| !name.is_empty())
                .and_then(|&id| replacement(id, stands_alone))
            {
                Some(spelled) => write!(result, "{spelled}{rest}"),
                None => write!(result, "%{piece}"),
            };
        }
        result
    }

    /// What a pointer points to: `a[i]` or `*p`.
    fn pointee(&self, pointer: NodeId, depth: u32) -> String {
        let spelled = self.spell(pointer, depth);
        match spelled.0.strip_prefix('&') {
            Some(element) => element.to_owned(),
            None => format!("*{}", spelled.within(Binding::Whole)),
        }
    }

    /// Conversions are left out, as they mostly are in source.
    fn spell(&self, id: NodeId, depth: u32) -> Spelled {
        let (function, whole) = (self.function, |text: String| Spelled(text, Binding::Whole));
        let node = &function[id];
        if let Some(variable) = self.variable(id) {
            return whole(variable.name.clone());
        }
        if let Some(constant) = node.signed_constant() {
            return whole(constant.to_string());
        }
        if let Some(builtin) = self.builtin(id) {
            return whole(builtin);
        }
        let Some(inner) = depth.checked_sub(1) else { return whole(GAP.into()) };
        let operand = |index: usize| self.spell(function.operand(id, index), inner);
        let binary = |symbol: &str, binding: Binding, left: Binding, right: Binding| {
            Spelled(format!("{} {symbol} {}", operand(0).within(left), operand(1).within(right)), binding)
        };
        let bitwise = |symbol: &str| binary(symbol, Binding::Loose, Binding::Whole, Binding::Whole);
        match node.op() {
            Op::ZExt | Op::SExt | Op::Trunc | Op::Bitcast | Op::AddrSpaceCast | Op::Freeze | Op::LaneCopy => {
                // A cast is no operator to the reader, but a long chain of them must end too.
                self.spell(
                    function.operand(id, 0),
                    if function[function.operand(id, 0)].op().is_pure() { inner } else { depth },
                )
            }
            Op::Add => binary("+", Binding::Sum, Binding::Sum, Binding::Sum),
            Op::Sub => binary("-", Binding::Sum, Binding::Sum, Binding::Product),
            Op::Mul | Op::MulU24 | Op::MulI24 => binary("*", Binding::Product, Binding::Product, Binding::Whole),
            Op::UDiv | Op::SDiv => binary("/", Binding::Product, Binding::Product, Binding::Whole),
            Op::URem | Op::SRem => binary("%", Binding::Product, Binding::Product, Binding::Whole),
            Op::Shl => bitwise("<<"),
            Op::LShr | Op::AShr => bitwise(">>"),
            Op::And => bitwise("&"),
            Op::Or => bitwise("|"),
            Op::Xor => bitwise("^"),
            Op::PtrAdd => self.element(function.operand(id, 0), function.operand(id, 1), depth),
            Op::Load => whole(self.pointee(function.operand(id, 0), inner)),
            Op::GlobalAddress => whole(function.label(id)),
            _ => whole(GAP.into()),
        }
    }

    /// A pointer plus a byte offset, as `&a[i]` where the offset is a scaled index.
    fn element(&self, pointer: NodeId, offset: NodeId, depth: u32) -> Spelled {
        let function = self.function;
        let base = self.spell(pointer, depth - 1);
        if let Some(bytes) = function[offset].signed_constant() {
            let sign = if bytes < 0 { '-' } else { '+' };
            return Spelled(format!("({} {sign} {} bytes)", base.0, bytes.unsigned_abs()), Binding::Whole);
        }
        // The reader makes the scaling of a `getelementptr`, which so has no name.
        let is_scaled = matches!(function[offset].op(), Op::Shl | Op::Mul) && function.value_name(offset).is_none();
        let index = self.spell(if is_scaled { function.operand(offset, 0) } else { offset }, depth).0;
        match base.0.strip_prefix('&').and_then(|it| it.strip_suffix(']')) {
            Some(outer) => Spelled(format!("&{outer} + {index}]"), Binding::Whole),
            None => Spelled(format!("&{}[{index}]", base.within(Binding::Whole)), Binding::Whole),
        }
    }

    /// The language's name for an id or a size of the dispatch.
    fn builtin(&self, id: NodeId) -> Option<String> {
        let function = self.function;
        let (hip, opencl, dimension) = match function[id].op() {
            Op::WorkitemId => ("threadIdx", "get_local_id", function[id].dimension()),
            Op::WorkgroupId => ("blockIdx", "get_group_id", function[id].dimension()),
            Op::Load if !function.legacy_implicit_arguments => {
                let (mut pointer, mut offset) = (function.operand(id, 0), 0);
                if function[pointer].op() == Op::PtrAdd {
                    offset = u32::try_from(function[function.operand(pointer, 1)].constant()?).ok()?;
                    pointer = function.operand(pointer, 0);
                }
                match (function.callee_name(pointer)?, offset, function[id].ty().bits()) {
                    ("llvm.amdgcn.implicitarg.ptr", 0 | 4 | 8, 32) => ("gridDim", "get_num_groups", offset / 4),
                    ("llvm.amdgcn.implicitarg.ptr", 12 | 14 | 16, 16) => ("blockDim", "get_local_size", offset / 2 - 6),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let axis = ["x", "y", "z"].get(dimension as usize)?;
        Some(if self.is_opencl { format!("{opencl}({dimension})") } else { format!("{hip}.{axis}") })
    }
}
