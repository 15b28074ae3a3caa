//! The promise of 32-bit offsets as clang records it for `__attribute__((annotate("flatsel-32bit-offsets")))`.

use flatsel_dag::{CallingConvention, Span};
use memchr::memmem;

use super::Module;
use crate::attributes::{Attributes, PROMISE_ATTRIBUTE, Place, SIGNED_PROMISE_ATTRIBUTE, read_integer};
use crate::error::{Error, Result};
use crate::lexer::{Lexer, Name, lossy};

/// One annotation of a kernel.
pub(crate) struct Promise {
    /// [`PROMISE_ATTRIBUTE`] or [`SIGNED_PROMISE_ATTRIBUTE`].
    pub attribute: &'static str,
    /// The numbers, from 0, of the parameters that it is about. With none, it is about every access of the kernel.
    pub parameters: Vec<u64>,
}

impl<'a> Module<'a> {
    /// What is valid IR, but probably not what its author meant.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Finds the annotations that make a promise, and warns of those that can have no effect.
    pub(super) fn read_annotations(&mut self) -> Result<()> {
        if let Some(mut lexer) = self.value_of(b"llvm.global.annotations").filter(|lexer| lexer.peek() == b'[') {
            lexer.take(1);
            let mut first = true;
            while lexer.list_goes_on(b']', std::mem::take(&mut first))? {
                self.types.read(&mut lexer)?;
                let start = lexer.position();
                let mut entry = lexer;
                lexer.skip_list_item()?;
                if entry.eat(b'{') {
                    self.read_annotation(&globals_of_list(entry)?, lexer.since(start))?;
                }
            }
        }
        if self.described.iter().any(|(name, _)| name.starts_with(b"llvm.var.annotation")) {
            self.warn_of_annotated_variables();
        }
        Ok(())
    }

    /// An entry's fields are the annotated global, the annotation, a file, a line, and the arguments.
    fn read_annotation(&mut self, fields: &[Option<Name<'a>>], span: Span) -> Result<()> {
        let [Some(subject), Some(text), ..] = fields else { return Ok(()) };
        let Some(attribute) = self.promise_named_by(text) else { return Ok(()) };
        let name = lossy(subject).escape_debug().to_string();
        let warn = |cause: String| Error { message: format!("\"{attribute}\" has no effect: {cause}"), span };
        let Some(pointers) = self.pointer_parameters_of_kernel(subject)? else {
            // For each OpenCL kernel, clang also makes a function with its body and its attributes.
            if !subject.starts_with(b"__clang_ocl_kern_imp_") {
                self.warnings.push(warn(format!("@{name} is not a kernel")));
            }
            return Ok(());
        };
        let arguments = fields.get(4).and_then(|arguments| self.value_of(arguments.as_ref()?));
        let Some(mut parameters) = arguments.map_or(Some(Vec::new()), |value| self.integers(value, &fields[4])) else {
            self.warnings.push(warn(format!("its arguments on @{name} must be the numbers of parameters")));
            return Ok(());
        };
        let names_any = !parameters.is_empty();
        let is_pointer = |&number: &u64| usize::try_from(number).is_ok_and(|it| pointers.get(it) == Some(&true));
        for number in parameters.extract_if(.., |number| !is_pointer(number)) {
            self.warnings.push(warn(format!("@{name} has no pointer as parameter {}, counting from 0", number as i64)));
        }
        if !names_any || !parameters.is_empty() {
            self.promises.entry(subject.clone()).or_default().push(Promise { attribute, parameters });
        }
        Ok(())
    }

    fn warn_of_annotated_variables(&mut self) {
        for at in memmem::find_iter(self.start.text(), "@llvm.var.annotation") {
            let mut lexer = self.start.moved_to(at as u32);
            let is_call = lexer.name().is_ok() && lexer.eat(b'(');
            let operands = globals_of_list(lexer).ok().filter(|_| is_call).unwrap_or_default();
            if let Some(attribute) = operands.get(1).and_then(|text| self.promise_named_by(text.as_ref()?)) {
                let message = format!(
                    "\"{attribute}\" has no effect on a parameter or a variable, because clang's optimiser loses which \
                     one it was: put annotate(\"{attribute}\", N) on the kernel, with N the parameter's number from 0"
                );
                return self.warnings.push(Error { message, span: lexer.since(at as u32) });
            }
        }
    }

    /// A cursor at the initialiser of a variable, past its type.
    fn value_of(&self, name: &[u8]) -> Option<Lexer<'a>> {
        let mut lexer = self.start.moved_to(self.global(name)?.typed_value?);
        self.types.read(&mut lexer).ok().map(|_| lexer)
    }

    fn promise_named_by(&self, variable: &[u8]) -> Option<&'static str> {
        let mut lexer = self.value_of(variable)?;
        let text = lexer.eat_word("c").then(|| lexer.string())?.ok()?;
        [PROMISE_ATTRIBUTE, SIGNED_PROMISE_ATTRIBUTE]
            .into_iter()
            .find(|it| text.strip_suffix(b"\0") == Some(it.as_bytes()))
    }

    /// The members of a structure, if they are all integers.
    fn integers(&self, mut value: Lexer<'a>, variable: &Option<Name<'a>>) -> Option<Vec<u64>> {
        if value.eat_word("zeroinitializer") {
            let start = self.global(variable.as_ref()?)?.typed_value?;
            let ty = self.types.read(&mut self.start.moved_to(start)).ok()?;
            return Some(vec![0; ty.members().min(1) as usize]);
        }
        value.expect(b'{').ok()?;
        let mut numbers = Vec::new();
        while value.list_goes_on(b'}', numbers.is_empty()).ok()? {
            self.types.read_single(&mut value).ok().filter(|ty| ty.is_int())?;
            numbers.push(read_integer(&mut value).ok()?);
        }
        Some(numbers)
    }

    /// For each parameter of the kernel with this name, whether it is or holds a pointer.
    fn pointer_parameters_of_kernel(&self, name: &[u8]) -> Result<Option<Vec<bool>>> {
        let Some(definition) = self.global_index(name).and_then(|index| self.definitions.get(index)) else {
            return Ok(None);
        };
        let mut lexer = self.start.moved_to(definition.span.start);
        lexer.word();
        if Attributes::read(&mut lexer, &self.types, Place::BeforeType)?.convention != CallingConvention::Kernel {
            return Ok(None);
        }
        lexer = lexer.moved_to(definition.name);
        lexer.name()?;
        lexer.expect(b'(')?;
        let mut pointers = Vec::new();
        while lexer.list_goes_on(b')', pointers.is_empty())? {
            pointers.push(self.types.read(&mut lexer)?.holds_pointer());
            lexer.skip_list_item()?;
        }
        Ok(Some(pointers))
    }
}

/// For each item of the list that the cursor is in, the first global that it names, be that inside a cast.
fn globals_of_list(mut lexer: Lexer<'_>) -> Result<Vec<Option<Name<'_>>>> {
    let mut globals = Vec::new();
    loop {
        let mut item = lexer;
        lexer.skip_list_item()?;
        while item.position() < lexer.position() && item.peek() != b'@' {
            item.skip_token();
        }
        globals.push((item.position() < lexer.position()).then(|| item.name()).transpose()?);
        if !lexer.eat(b',') {
            return Ok(globals);
        }
    }
}
