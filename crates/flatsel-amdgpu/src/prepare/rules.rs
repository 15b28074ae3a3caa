//! The names of the combines, so that each can be switched off alone.

macro_rules! rules {
    ($($variant:ident = $name:literal: $summary:literal,)*) => {
        /// A combine. Selection is right with any set of them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule { $(#[doc = $summary] $variant,)* }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it does.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }
        }
    };
}

rules! {
    Constants = "constants": "Folds constants and identities, and turns products and quotients by powers of two into shifts.",
    Casts = "casts": "Merges chains of casts, and drops those that change nothing.",
    Parts = "parts": "Takes a part of a value from where that value was put together.",
    MergeOffsets = "merge-offsets": "(p + C1) + C2 becomes p + (C1 + C2).",
    ConstantOutermost = "constant-outermost": "(p + C) + x and p + (x + C) become (p + x) + C.",
    KeepInbounds = "keep-inbounds": "Merged offsets stay inbounds where both were, so that flat accesses can fold them.",
    DistributeShift = "distribute-shift": "(x + C) << k becomes (x << k) + (C << k), and likewise for products.",
    NarrowShift = "narrow-shift": "zext(x) << k becomes zext(x << k) when no bit is lost.",
    NarrowImports = "narrow-imports": "A shifted 64-bit index from another block whose high half is 0 becomes an extension of its low half.",
    UniformFirst = "uniform-first": "p + (u + v) becomes (p + u) + v when only v is divergent.",
    HighHalfAdd = "high-half-add": "Adding a multiple of 2^32 touches only the high half.",
    ExtendingLoads = "extending-loads": "An extension, comparison or conversion of a narrow load makes it an extending load.",
    WideExtendingLoads = "wide-extending-loads": "An extension to 64 bits takes its low half from a load that extends to 32.",
    TruncatingStores = "truncating-stores": "A store of a truncated value becomes a truncating store.",
    NarrowLoads = "narrow-loads": "A load shrinks to the dwords that are used.",
    JoinLoads = "join-loads": "Neighbouring narrow loads that are shifted and ored together become one load.",
    SelectOfLoads = "select-of-loads": "A choice between two loads becomes a load from a chosen address.",
    RedundantAccesses = "redundant-accesses": "Drops repeated loads, loads of a value just stored, and stores that do nothing.",
    MergeStores = "merge-stores": "Neighbouring stores of constants, of one value's parts or of neighbouring loads become one.",
    D16Loads = "d16-loads": "A load of one half of a packed register writes that half directly.",
}

impl Rule {
    /// The rule with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }
}

/// A set of rules, empty by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules(u32);

impl Rules {
    /// Every rule.
    pub const ALL: Self = Self((1 << Rule::ALL.len()) - 1);
    /// The rules that give LLVM 22's choices.
    pub const LLVM: Self = Self::ALL.without(Rule::KeepInbounds).without(Rule::WideExtendingLoads);

    /// Whether a rule is in the set.
    #[inline]
    pub const fn contains(self, rule: Rule) -> bool {
        self.0 >> rule as u32 & 1 == 1
    }

    /// The set without one rule.
    pub const fn without(self, rule: Rule) -> Self {
        Self(self.0 & !(1 << rule as u32))
    }
}
