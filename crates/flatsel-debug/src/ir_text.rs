//! Writes small LLVM IR functions.

use std::fmt::Write;

use flatsel::dag::Type;
use flatsel::llvm::IrType;

/// What lets an atomic use its instruction on every processor that has one.
pub(crate) const NATIVE: &str = "syncscope(\"agent\") monotonic, !amdgpu.no.fine.grained.memory !{}, \
    !amdgpu.no.remote.memory !{}, !amdgpu.ignore.denormal.mode !{}, !noalias.addrspace !{i32 5, i32 6}";

/// A type in LLVM's syntax. The only opaque operands here are metadata.
fn ir_type(ty: Type) -> String {
    if ty == Type::OPAQUE { "metadata".to_owned() } else { IrType(ty).to_string() }
}

/// An operand. It displays with its type.
#[derive(Clone)]
pub(crate) struct Value {
    pub ty: Type,
    pub name: String,
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", ir_type(self.ty), self.name)
    }
}

/// The ways in which an address is formed. Between them they reach every address mode.
#[derive(Clone, Copy)]
pub(crate) enum AddressForm {
    Divergent,
    UniformPlusLane,
    Uniform,
}

impl AddressForm {
    pub const ALL: [Self; 3] = [Self::Divergent, Self::UniformPlusLane, Self::Uniform];
}

/// A function being written.
#[derive(Default)]
pub(crate) struct Text {
    parameters: Vec<String>,
    body: String,
    declarations: String,
    values: usize,
}

impl Text {
    pub fn argument(&mut self, ty: Type, uniform: bool) -> Value {
        let name = format!("%a{}", self.parameters.len());
        self.parameters.push(format!("{}{} {name}", ir_type(ty), if uniform { " inreg" } else { "" }));
        Value { ty, name }
    }

    pub fn emit(&mut self, ty: Type, instruction: String) -> Value {
        let name = format!("%v{}", self.values);
        self.values += 1;
        let _ = if ty == Type::VOID {
            writeln!(self.body, "  {instruction}")
        } else {
            writeln!(self.body, "  {name} = {instruction}")
        };
        Value { ty, name }
    }

    pub fn cast(&mut self, op: &str, value: Value, ty: Type) -> Value {
        if value.ty == ty { value } else { self.emit(ty, format!("{op} {value} to {}", ir_type(ty))) }
    }

    pub fn call(&mut self, ty: Type, callee: &str, operands: &[Value]) -> Value {
        let list = |each: &dyn Fn(&Value) -> String| operands.iter().map(each).collect::<Vec<_>>().join(", ");
        let signature = format!("{} @{callee}", ir_type(ty));
        let declaration = format!("declare {signature}({})\n", list(&|operand| ir_type(operand.ty)));
        if !self.declarations.contains(&declaration) {
            self.declarations += &declaration;
        }
        self.emit(ty, format!("call {signature}({})", list(&Value::to_string)))
    }

    pub fn address(&mut self, pointer: Type, form: AddressForm) -> Value {
        let mut address = self.argument(pointer, !matches!(form, AddressForm::Divergent));
        if let AddressForm::UniformPlusLane = form {
            let lane = self.argument(Type::I32, false);
            let offset = self.emit(Type::I32, format!("and {lane}, 4080"));
            let offset = self.cast("zext", offset, Type::int(pointer.bits() as u16));
            address = self.emit(pointer, format!("getelementptr inbounds nuw i8, {address}, {offset}"));
        }
        self.emit(pointer, format!("getelementptr inbounds nuw i8, {address}, i{} 16", pointer.bits()))
    }

    pub fn load(&mut self, address: &Value, ty: Type, is_atomic: bool) -> Value {
        if is_atomic && ty.bits() == 128 {
            return self.cooperative(ty, "load", std::slice::from_ref(address));
        }
        self.emit(ty, access("load", ir_type(ty), ty, address, is_atomic))
    }

    pub fn store(&mut self, address: &Value, data: Value, is_atomic: bool) -> Value {
        if is_atomic && data.ty.bits() == 128 {
            return self.cooperative(Type::VOID, "store", &[address.clone(), data]);
        }
        self.emit(Type::VOID, access("store", data.to_string(), data.ty, address, is_atomic))
    }

    /// The only atomic access of 128 bits.
    fn cooperative(&mut self, ty: Type, verb: &str, operands: &[Value]) -> Value {
        let relaxed = Value { ty: Type::I32, name: "0".into() };
        let scope = Value { ty: Type::OPAQUE, name: "!{!\"agent\"}".into() };
        self.call(ty, &format!("llvm.amdgcn.cooperative.atomic.{verb}.8x16B"), &[operands, &[relaxed, scope]].concat())
    }

    /// Arguments and results travel in 32 bits, so only arithmetic keeps an `i16` a 16-bit value.
    pub fn keep_narrow(&mut self, value: Value) -> Value {
        if value.ty != Type::I16 {
            return value;
        }
        let other = self.argument(value.ty, false);
        self.emit(value.ty, format!("add {value}, {}", other.name))
    }

    /// A new argument with `half` in place of one of its halves.
    pub fn insert_half(&mut self, half: Value, lane: u32) -> Value {
        let pair = self.argument(half.ty.vector(2), false);
        self.emit(pair.ty, format!("insertelement {pair}, {half}, i32 {lane}"))
    }

    /// A `cmpxchg` of two new arguments, and its old value.
    pub fn compare_and_swap(&mut self, address: &Value, ty: Type) -> Value {
        let (expected, new) = (self.argument(ty, false), self.argument(ty, false));
        let orderings = NATIVE.replacen("monotonic", "monotonic monotonic", 1);
        let pair = self.emit(Type::OPAQUE, format!("cmpxchg {address}, {expected}, {new} {orderings}"));
        self.emit(ty, format!("extractvalue {{ {}, i1 }} {}, 0", ir_type(ty), pair.name))
    }

    /// The whole function, which returns `result`.
    pub fn finish(&self, name: &str, result: Option<Value>) -> String {
        let result = result.filter(|value| value.ty != Type::VOID);
        let (ty, value) = result.map_or(("void".into(), "void".into()), |value| (ir_type(value.ty), value.to_string()));
        format!(
            "define {ty} @{name}({}) {{\n{}  ret {value}\n}}\n{}",
            self.parameters.join(", "),
            self.body,
            self.declarations
        )
    }
}

fn access(verb: &str, subject: String, ty: Type, address: &Value, is_atomic: bool) -> String {
    let (atomic, ordering) = if is_atomic { (" atomic", " syncscope(\"agent\") monotonic") } else { ("", "") };
    format!("{verb}{atomic} {subject}, {address}{ordering}, align {}", ty.bytes().next_power_of_two())
}
