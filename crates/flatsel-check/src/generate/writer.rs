//! The text of one function, and the values that are in scope at its end.

use std::fmt::{Display, Write};

use fastrand::Rng;

/// Writes an instruction and gives the name of its result.
macro_rules! define {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.define(text)
    }};
}
pub(super) use define;

#[derive(Clone)]
pub(super) struct Pointer {
    pub name: String,
    pub space: u32,
    /// A power of two that divides it.
    pub align: u64,
    /// Whether it points at the start of an object of [`OBJECT_BYTES`], which accesses must stay inside.
    pub is_object: bool,
}

pub(super) const OBJECT_BYTES: i64 = 16384;

impl Pointer {
    pub fn ty(&self) -> String {
        pointer_type(self.space)
    }

    pub fn index_type(&self) -> &'static str {
        if matches!(self.space, 3 | 5) { "i32" } else { "i64" }
    }
}

/// Writes it as an operand, with its type.
impl Display for Pointer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.ty(), self.name)
    }
}

pub(super) fn pointer_type(space: u32) -> String {
    if space == 0 { "ptr".to_owned() } else { format!("ptr addrspace({space})") }
}

pub(super) struct Writer<'a> {
    pub rng: Rng,
    pub processor: &'a str,
    pub parameters: Vec<String>,
    /// Each value in scope, after its type.
    pub values: Vec<(String, String)>,
    pub pointers: Vec<Pointer>,
    /// Where results are stored, so that they are compared.
    pub sink: String,
    /// The label of the present block.
    pub block: String,
    pub is_kernel: bool,
    pub body: String,
    names: u32,
}

impl<'a> Writer<'a> {
    pub fn new(rng: Rng, processor: &'a str) -> Self {
        Self {
            rng,
            processor,
            parameters: Vec::new(),
            values: Vec::new(),
            pointers: Vec::new(),
            sink: String::new(),
            block: "entry".to_owned(),
            is_kernel: false,
            body: "entry:\n".to_owned(),
            names: 0,
        }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// `text`, this many times in a hundred.
    pub fn maybe(&mut self, percent: u32, text: &'static str) -> &'static str {
        if self.chance(percent) { text } else { "" }
    }

    pub fn number(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    pub fn name(&mut self) -> String {
        format!("%v{}", self.number())
    }

    pub fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.body, "  {text}");
    }

    pub fn define(&mut self, text: String) -> String {
        let name = self.name();
        self.line(format_args!("{name} = {text}"));
        name
    }

    /// A new parameter, of a type that may have attributes after it.
    pub fn parameter(&mut self, ty: &str, is_uniform: bool) -> String {
        let name = self.name();
        self.parameters.push(format!("{ty} {}{name}", if is_uniform && !self.is_kernel { "inreg " } else { "" }));
        name
    }

    /// New labels that share a number.
    pub fn labels<const N: usize>(&mut self, names: [&str; N]) -> [String; N] {
        let number = self.number();
        names.map(|name| format!("{name}{number}"))
    }

    /// How many values and pointers are in scope.
    pub fn scope(&self) -> (usize, usize) {
        (self.values.len(), self.pointers.len())
    }

    /// Forgets what was defined since `scope` was taken.
    pub fn leave_scope(&mut self, (values, pointers): (usize, usize)) {
        self.values.truncate(values);
        self.pointers.truncate(pointers);
    }

    pub fn start_block(&mut self, label: &str) {
        let _ = writeln!(self.body, "{label}:");
        self.block = label.to_owned();
    }

    /// Lets later instructions use a value.
    pub fn keep(&mut self, ty: &str, name: String) -> String {
        self.values.push((ty.to_owned(), name.clone()));
        name
    }

    /// A value in scope. The latest are the likeliest.
    pub fn existing(&mut self, ty: &str) -> Option<String> {
        let found: Vec<&String> = self.values.iter().filter(|(own, _)| own == ty).map(|(_, name)| name).collect();
        let first = if self.rng.bool() { found.len().saturating_sub(3) } else { 0 };
        self.rng.choice(&found[first..]).map(|&name| name.clone())
    }

    /// An offset near the end of some immediate field or of a 32-bit register, or else a small one.
    pub fn offset(&mut self, step: i64, is_wide: bool) -> i64 {
        let near = step * self.rng.i64(-1..=1);
        let edge = match self.rng.u32(..20) {
            0..3 => return 0,
            3..8 => return step * self.rng.i64(-40..120),
            18.. if is_wide => 1 << self.rng.u32(31..=33),
            _ => 1 << self.pick(&[11, 12, 13, 23, 24]),
        };
        self.pick(&[edge, edge, -edge]) + near
    }

    /// The definition. `result` is a type and a value.
    pub fn finish(mut self, name: &str, result: Option<(String, String)>, attachments: &str) -> String {
        let (ty, value) = result.unwrap_or(("void".to_owned(), String::new()));
        self.line(format!("ret {ty} {value}").trim_end());
        let convention = if self.is_kernel { "amdgpu_kernel " } else { "" };
        format!("define {convention}{ty} @{name}({}){attachments} {{\n{}}}\n\n", self.parameters.join(", "), self.body)
    }
}
