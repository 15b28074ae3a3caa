//! The attributes and other keywords around functions, parameters and calls.

use flatsel_dag::{CallingConvention, Effects, Range, low_mask};
use memchr::memmem;

use crate::error::{Result, fail};
use crate::function::is_operation;
use crate::lexer::{Lexer, Name, lossy};
use crate::module::at_entity;
use crate::numbers;
use crate::types::Types;

/// The string attribute by which a pointer parameter promises that every access derived from it lies at an offset
/// in [0, 4 GiB) from it. On a function, it makes that promise for every uniform pointer.
pub const PROMISE_ATTRIBUTE: &str = "flatsel-32bit-offsets";

/// The same for offsets in [-2 GiB, 2 GiB).
pub const SIGNED_PROMISE_ATTRIBUTE: &str = "flatsel-signed-32bit-offsets";

/// Where a run of attributes stands, which decides whether a word that is not known is one of them.
/// Each release of LLVM adds some, and selection need not understand them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// Punctuation or one of a few keywords ends the run.
    Enclosed,
    /// The type of a result follows.
    BeforeType,
    /// The value of an argument follows.
    BeforeValue,
    /// Anything may follow, so only known words count.
    Open,
}

impl Place {
    /// Takes the word that comes next, with its arguments, if it can only be an attribute.
    fn skip_unknown(self, lexer: &mut Lexer<'_>, word: &[u8]) -> bool {
        let may_be_attribute = match (self, word) {
            (Self::Open, _) | (_, b"addrspace" | b"target" | b"ptr" | b"void" | b"float") => false,
            (_, b"half" | b"bfloat" | b"double" | b"fp128" | b"token") => false,
            (_, [b'i' | b'b', b'0'..=b'9', ..]) => false,
            (Self::Enclosed, b"prefix" | b"prologue" | b"personality") => false,
            (Self::Enclosed, _) => !at_entity(lexer),
            (Self::BeforeType, _) => true,
            (Self::BeforeValue, b"dso_local_equivalent" | b"no_cfi" | b"c") => false,
            (Self::BeforeValue, _) => !is_operation(word),
        };
        let mut after = *lexer;
        if !may_be_attribute || after.word().is_empty() || after.peek() == b'(' && after.skip_brackets().is_err() {
            return false;
        }
        if self == Self::Enclosed && after.eat(b'=') {
            after.word();
        }
        // Otherwise the word was itself the type or the value.
        let is_followed = match self {
            Self::BeforeType => !matches!(after.peek(), b'@' | b'%' | b'*') && after.peek_word() != b"asm",
            Self::BeforeValue => !matches!(after.peek(), b',' | b')'),
            Self::Enclosed | Self::Open => true,
        };
        if is_followed {
            *lexer = after;
        }
        is_followed
    }
}

/// What the DAG keeps of a run of attributes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes {
    pub convention: CallingConvention,
    pub in_register: bool,
    pub no_alias: bool,
    pub no_undef: bool,
    pub has_promise: bool,
    pub has_signed_promise: bool,
    pub is_optnone: bool,
    /// What `memory(...)` and its older spellings allow, where they rule something out.
    pub effects: Option<Effects>,
    /// The size and the ABI alignment of the object behind a `byref` pointer.
    pub by_reference: Option<(u64, u32)>,
    /// The same for `byval`.
    pub by_value: Option<(u64, u32)>,
    pub align: Option<u32>,
    pub range: Option<Range>,
}

/// An attribute that is no keyword.
pub(crate) enum Other<'a> {
    Group(u64),
    String(Name<'a>, Name<'a>),
}

impl Attributes {
    /// Reads attributes, linkage and the like, up to the first token that is none of them.
    #[inline(always)]
    pub fn read<'a>(lexer: &mut Lexer<'a>, types: &Types<'a>, place: Place) -> Result<Self> {
        let mut attributes = Self::default();
        attributes.add(lexer, types, place, |_| {}).map(|()| attributes)
    }

    /// Reads more attributes into these. `other` gets each group and each string attribute.
    #[inline(always)]
    pub fn add<'a>(
        &mut self,
        lexer: &mut Lexer<'a>,
        types: &Types<'a>,
        place: Place,
        mut other: impl FnMut(Other<'a>),
    ) -> Result<()> {
        loop {
            match lexer.peek() {
                b'a'..=b'z' if self.read_keyword(lexer, types, place)? => {}
                b'"' | b'#' if let Some(attribute) = self.read_other(lexer)? => other(attribute),
                _ => return Ok(()),
            }
        }
    }

    #[inline(never)]
    fn read_keyword<'a>(&mut self, lexer: &mut Lexer<'a>, types: &Types<'a>, place: Place) -> Result<bool> {
        let word = lexer.peek_word();
        if lexer.peek_at(word.len()) == b':' {
            return Ok(false);
        }
        if !is_keyword(word) {
            return Ok(place.skip_unknown(lexer, word));
        }
        lexer.take(word.len());
        match word {
            b"inreg" => self.in_register = true,
            b"noundef" => self.no_undef = true,
            b"noalias" => self.no_alias = true,
            b"align" => {
                let bracketed = !lexer.eat(b'=') && lexer.eat(b'(');
                self.align = Some(read_alignment(lexer)?);
                if bracketed {
                    lexer.expect(b')')?;
                }
            }
            b"byref" | b"byval" => {
                lexer.expect(b'(')?;
                let ty = types.read(lexer)?;
                let object = if word == b"byref" { &mut self.by_reference } else { &mut self.by_value };
                *object = Some((types.size(&ty), types.align(&ty)));
                lexer.expect(b')')?;
            }
            b"optnone" => self.is_optnone = true,
            b"readnone" => self.effects = Some(Effects::None),
            b"readonly" => self.effects = Some(Effects::Reads),
            b"memory" if lexer.peek() == b'(' => {
                let start = lexer.position();
                lexer.skip_brackets()?;
                let has = |access: &str| memmem::find(lexer.slice(lexer.since(start)), access.as_bytes()).is_some();
                self.effects = (!has("write")).then(|| if has("read") { Effects::Reads } else { Effects::None });
            }
            b"range" => {
                lexer.expect(b'(')?;
                let bits = types.read_single(lexer)?.element_bits();
                let start = read_integer(lexer)?;
                lexer.expect(b',')?;
                self.range = range(bits, start, read_integer(lexer)?);
                lexer.expect(b')')?;
            }
            b"amdgpu_kernel" | b"spir_kernel" => self.convention = CallingConvention::Kernel,
            b"amdgpu_gfx" | b"amdgpu_gfx_whole_wave" => {}
            _ if word.starts_with(b"amdgpu_") => self.convention = CallingConvention::Shader,
            b"cc" => self.set_convention(lexer.unsigned()?),
            [b'c', b'c', digits @ ..] => self.set_convention(numbers::word(digits).unwrap_or(0)),
            b"section" | b"partition" | b"gc" | b"code_model" => drop(lexer.string()?),
            _ if lexer.peek() == b'(' => lexer.skip_brackets()?,
            _ if place == Place::Enclosed && lexer.eat(b'=') => drop(lexer.word()),
            _ => {}
        }
        Ok(true)
    }

    fn set_convention(&mut self, number: u64) {
        self.convention = match number {
            76 | 91 => CallingConvention::Kernel,
            87..=90 | 93 | 95 | 96 | 104 | 105 => CallingConvention::Shader,
            _ => CallingConvention::Device,
        };
    }

    #[inline(never)]
    fn read_other<'a>(&mut self, lexer: &mut Lexer<'a>) -> Result<Option<Other<'a>>> {
        if lexer.peek() == b'#' {
            let is_group = lexer.peek_at(1).is_ascii_digit() && lexer.eat(b'#');
            return is_group.then(|| lexer.unsigned().map(Other::Group)).transpose();
        }
        let before = *lexer;
        let key = lexer.string()?;
        if lexer.peek() == b':' {
            *lexer = before;
            return Ok(None);
        }
        self.has_promise |= *key == *PROMISE_ATTRIBUTE.as_bytes();
        self.has_signed_promise |= *key == *SIGNED_PROMISE_ATTRIBUTE.as_bytes();
        Ok(Some(Other::String(key, if lexer.eat(b'=') { lexer.string()? } else { Name::default() })))
    }
}

/// A string attribute as the DAG keeps it.
pub(crate) fn owned(key: &[u8], value: &[u8]) -> (String, String) {
    (lossy(key).into_owned(), lossy(value).into_owned())
}

/// The range from `start` up to `end` of integers with `bits` bits, if it says anything that the DAG can keep.
pub(crate) fn range(bits: u32, start: u64, end: u64) -> Option<Range> {
    let (start, end) = (start & low_mask(bits), end & low_mask(bits));
    (bits <= 64 && start != end).then_some(Range { start, end })
}

/// The low 64 bits of an integer.
pub(crate) fn read_integer(lexer: &mut Lexer<'_>) -> Result<u64> {
    if let Some(number) = lexer.short_number(0) {
        return Ok(number);
    }
    let before = *lexer;
    match lexer.word() {
        b"true" => Ok(1),
        b"false" => Ok(0),
        text => numbers::word(text).map_or_else(|| before.expected("an integer"), Ok),
    }
}

/// The number after `align`.
#[inline]
pub(crate) fn read_alignment(lexer: &mut Lexer<'_>) -> Result<u32> {
    let start = lexer.position();
    match lexer.unsigned()? {
        bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(bytes.min(1 << 31) as u32),
        _ => fail(lexer.since(start), "an alignment must be a power of two, at most 2^32"),
    }
}

/// Whether a word is an attribute, a calling convention, a linkage or another qualifier, in LLVM 15 to 22.
fn is_keyword(word: &[u8]) -> bool {
    match word {
        // The commonest words that end a run of attributes.
        b"ptr" | b"void" | b"float" | [b'i', b'0'..=b'9', ..] => false,
        // Parameters and results.
        b"align" | b"alignstack" | b"allocalign" | b"allocptr" | b"byref" | b"byval" | b"captures" => true,
        b"dead_on_return" | b"dead_on_unwind" | b"dereferenceable" | b"dereferenceable_or_null" => true,
        b"elementtype" | b"immarg" | b"inalloca" | b"initializes" | b"inreg" | b"nest" | b"preallocated" => true,
        b"range" | b"readnone" | b"readonly" | b"returned" | b"signext" | b"sret" | b"swiftasync" => true,
        b"swifterror" | b"swiftself" | b"writable" | b"writeonly" | b"zeroext" => true,
        // Functions.
        b"allockind" | b"allocsize" | b"alwaysinline" | b"argmemonly" | b"builtin" | b"cold" | b"convergent" => true,
        b"coro_elide_safe" | b"coro_only_destroy_when_complete" | b"disable_sanitizer_instrumentation" => true,
        b"fn_ret_thunk_extern" | b"hot" | b"hybrid_patchable" | b"inaccessiblememonly" | b"inlinehint" => true,
        b"inaccessiblemem_or_argmemonly" | b"jumptable" | b"memory" | b"minsize" | b"mustprogress" | b"naked" => true,
        b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing" | b"optnone" | b"optsize" => true,
        b"presplitcoroutine" | b"returns_twice" | b"safestack" | b"shadowcallstack" | b"skipprofile" => true,
        b"speculatable" | b"speculative_load_hardening" | b"ssp" | b"sspreq" | b"sspstrong" | b"strictfp" => true,
        b"uwtable" | b"vscale_range" | b"willreturn" => true,
        // Linkage, visibility and placement.
        b"appending" | b"available_externally" | b"common" | b"extern_weak" | b"external" | b"internal" => true,
        b"linkonce" | b"linkonce_odr" | b"private" | b"weak" | b"weak_odr" | b"default" | b"hidden" => true,
        b"protected" | b"dllexport" | b"dllimport" | b"dso_local" | b"dso_preemptable" | b"thread_local" => true,
        b"local_unnamed_addr" | b"unnamed_addr" | b"externally_initialized" | b"comdat" | b"section" => true,
        b"partition" | b"gc" | b"code_model" => true,
        b"spir_func" | b"spir_kernel" | b"ptx_device" | b"ptx_kernel" => true,
        b"none" | b"notail" | b"no_cfi" => false,
        _ => {
            ["no", "sanitize_", "amdgpu_", "cc"].iter().any(|prefix| word.starts_with(prefix.as_bytes()))
                || word.ends_with(b"cc")
        }
    }
}
