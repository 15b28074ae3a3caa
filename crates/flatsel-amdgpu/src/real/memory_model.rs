//! The cache bits, waits, write-backs and invalidates that make an access coherent.
//!
//! A release writes dirty lines back and waits for earlier accesses. An acquire waits for its own access and then
//! invalidates the caches that are narrower than its scope. The waits here are the ones that the model needs
//! whatever came before; a backend that tracks its counters may drop those that it knows to be zero.

use flatsel_dag::{Access, AddressSpace, Hints, Ordering, Scope, ScopeLevel};

use super::operands::policy as cpol;
use super::{Encoded, Family, FlatInstruction, InstructionSet};

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A load.
    Load,
    /// A store.
    Store,
    /// A read-modify-write or a compare-and-swap.
    Atomic {
        /// Whether it is the returning form.
        returns: bool,
    },
}

bitflags::bitflags! {
    /// Kinds of outstanding operation. Older processors count several kinds in one counter.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Counters: u8 {
        /// Vector loads and returning atomics: `vmcnt` or `loadcnt`.
        const LOAD = 1;
        /// Vector stores and no-return atomics: `vmcnt`, `vscnt` or `storecnt`.
        const STORE = 1 << 1;
        /// LDS accesses: `lgkmcnt` or `dscnt`.
        const LDS = 1 << 2;
        /// Scalar loads: `lgkmcnt` or `kmcnt`.
        const SCALAR = 1 << 3;
        /// Image loads: `vmcnt`, or `samplecnt` and `bvhcnt`.
        const IMAGE = 1 << 4;
        /// Address translations, on gfx1250: `xcnt`.
        const TRANSLATION = 1 << 5;
    }
}

/// What a [`Step`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// It waits until none of these is outstanding.
    Wait(Counters),
    /// It writes dirty cache lines back.
    WriteBack,
    /// It discards cache lines that may be stale.
    Invalidate,
}

/// One instruction that the memory model needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What it is for.
    pub kind: StepKind,
    /// Its text and bytes.
    pub instruction: Encoded,
}

/// What surrounds one access.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coherence {
    /// The instructions before it.
    pub before: Vec<Step>,
    /// The bits to add to its `cpol` operand.
    pub cpol: u32,
    /// The instructions after it.
    pub after: Vec<Step>,
}

/// The memories that an access reaches, or that its ordering covers.
#[derive(Clone, Copy)]
struct Spaces {
    global: bool,
    lds: bool,
    gds: bool,
}

impl Spaces {
    const ALL: Spaces = Spaces { global: true, lds: true, gds: true };

    fn of(space: AddressSpace) -> Spaces {
        Spaces {
            global: !matches!(space, AddressSpace::LDS | AddressSpace::REGION | AddressSpace::PRIVATE),
            lds: matches!(space, AddressSpace::FLAT | AddressSpace::LDS),
            gds: space == AddressSpace::REGION,
        }
    }
}

/// One atomic access or fence.
#[derive(Clone, Copy)]
struct Request {
    level: ScopeLevel,
    ordered: Spaces,
    /// Accesses to different memories must be ordered against each other too.
    across_spaces: bool,
    releases: bool,
}

fn acquires(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
}

fn releases(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
}

impl InstructionSet<'_> {
    /// The cache bits and the instructions around an access, from its address space, ordering, scope and hints.
    /// An LDS access gets its waits too.
    pub fn coherence(&self, operation: Operation, access: &Access) -> Coherence {
        let mut result = Coherence::default();
        let own = Spaces::of(access.space);
        let in_vector_memory = own.global || access.space == AddressSpace::PRIVATE;
        let counter = match operation {
            Operation::Load | Operation::Atomic { returns: true } => Counters::LOAD,
            _ => Counters::STORE,
        };
        if access.is_atomic() {
            let is_sequential = [access.ordering, access.failure_ordering].contains(&Ordering::SeqCst);

            let request = self.request(access.ordering, access.scope, own, access.space == AddressSpace::PRIVATE);
            if operation != Operation::Load && (request.releases || is_sequential) {
                self.release(Request { releases: true, ..request }, &mut result.before);
            } else if is_sequential {
                let all = Counters::LOAD | Counters::IMAGE | Counters::STORE;
                result.before.extend(self.wait(self.outstanding(request, request.ordered, all)));
            }
            if own.global && access.ordering != Ordering::Unordered {
                result.cpol = self.scope_bits(operation, request.level);
            }
            if operation != Operation::Store && (acquires(access.ordering) || acquires(access.failure_ordering)) {
                result.after.extend(self.wait(self.outstanding(request, own, counter)));
                self.invalidate(request, &mut result.after);
            }
        } else if in_vector_memory {
            result.cpol = self.hint_bits(operation, access.hints);
            if access.is_volatile() {
                if self.family == Family::Gfx12 && operation == Operation::Store {
                    // On gfx12.0, a system-scope store could overtake these.
                    result
                        .before
                        .extend(self.wait(Counters::LOAD | Counters::IMAGE | Counters::SCALAR | Counters::STORE));
                }
                let image = if operation == Operation::Load { Counters::IMAGE } else { Counters::empty() };
                result.after.extend(self.wait(counter | image));
            }
        }
        // An access that must happen once only may not be replayed after an earlier one's page fault.
        let once_only =
            access.is_volatile() && !access.is_atomic() || access.is_atomic() && operation != Operation::Load;
        if in_vector_memory && once_only {
            result.before.extend(self.wait(Counters::TRANSLATION));
        }
        result
    }

    /// The instructions of a fence.
    pub fn fence(&self, ordering: Ordering, scope: Scope) -> Vec<Step> {
        let request = self.request(ordering, scope, Spaces::ALL, false);
        let mut steps = Vec::new();
        if request.releases {
            self.release(request, &mut steps);
        } else if acquires(ordering) {
            steps.extend(self.wait(self.outstanding(request, request.ordered, Counters::LOAD | Counters::STORE)));
        }
        if acquires(ordering) {
            self.invalidate(request, &mut steps);
        }
        steps
    }

    /// The instructions that wait until none of `counters` is outstanding.
    pub fn wait(&self, counters: Counters) -> Vec<Step> {
        let step = |counters, text: String, word: u32| Step {
            kind: StepKind::Wait(counters),
            instruction: Encoded::new(text, word.into(), 4),
        };
        if self.family >= Family::Gfx12 {
            let absent = if self.family == Family::Gfx1250 { Counters::IMAGE } else { Counters::TRANSLATION };
            let all = [
                (Counters::IMAGE, "bvh", 0x43),
                (Counters::IMAGE, "sample", 0x42),
                (Counters::LOAD, "load", 0x40),
                (Counters::STORE, "store", 0x41),
                (Counters::LDS, "ds", 0x46),
                (Counters::SCALAR, "km", 0x47),
                (Counters::TRANSLATION, "x", 0x45),
            ];
            let wanted = all.into_iter().filter(|&(counter, ..)| counters.difference(absent).contains(counter));
            return wanted
                .map(|(counter, name, op)| step(counter, format!("s_wait_{name}cnt 0x0"), 0xbf80_0000 | op << 16))
                .collect();
        }
        let own_store_counter = if self.family >= Family::Gfx10 { Counters::STORE } else { Counters::empty() };
        let vm = (Counters::LOAD | Counters::IMAGE | Counters::STORE) - own_store_counter;
        // A field of all ones waits for nothing.
        let (mut word, vm_field, lgkm_field): (u32, u32, u32) = match self.family {
            Family::Gfx7 | Family::Gfx8 => (0xbf8c_0f7f, 0x000f, 0x0f00),
            Family::Gfx10 => (0xbf8c_ff7f, 0xc00f, 0x3f00),
            Family::Gfx11 => (0xbf89_fff7, 0xfc00, 0x03f0),
            _ => (0xbf8c_cf7f, 0xc00f, 0x0f00),
        };
        let (mut text, mut covered) = (String::from("s_waitcnt"), Counters::empty());
        for (group, field, name) in
            [(vm, vm_field, " vmcnt(0)"), (Counters::LDS | Counters::SCALAR, lgkm_field, " lgkmcnt(0)")]
        {
            if counters.intersects(group) {
                word &= !field;
                covered |= group;
                text += name;
            }
        }
        let mut steps = Vec::from_iter((!covered.is_empty()).then(|| step(covered, text, word)));
        if counters.intersects(own_store_counter) {
            let word = if self.family == Family::Gfx10 { 0xbbfd_0000 } else { 0xbc7c_0000 };
            steps.push(step(Counters::STORE, "s_waitcnt_vscnt null, 0x0".into(), word));
        }
        steps
    }

    fn request(&self, ordering: Ordering, scope: Scope, own: Spaces, is_private: bool) -> Request {
        let level = match scope.level {
            _ if is_private => ScopeLevel::SingleThread,
            level if !own.global && !own.gds => level.min(ScopeLevel::Workgroup),
            ScopeLevel::Cluster if self.family != Family::Gfx1250 => ScopeLevel::Agent,
            level => level,
        };
        let ordered = if scope.one_address_space { own } else { Spaces::ALL };
        Request { level, ordered, across_spaces: !scope.one_address_space, releases: releases(ordering) }
    }

    /// Whether the waves of this scope may sit behind different first-level caches.
    fn spans_caches(&self, level: ScopeLevel) -> bool {
        let spans_two_units = self.family >= Family::Gfx10 && !self.subtarget.traits.cu_mode;
        level > ScopeLevel::Workgroup || level == ScopeLevel::Workgroup && (spans_two_units || self.splits_workgroups)
    }

    /// What must complete for accesses to `spaces` to be ordered. `vector` is the vector accesses that matter.
    fn outstanding(&self, request: Request, spaces: Spaces, vector: Counters) -> Counters {
        let Request { level, .. } = request;
        let unordered_in_unit = self.family == Family::Gfx1250 || self.family >= Family::Gfx10 && request.releases;
        let mut counters = Counters::empty();
        if spaces.global && (self.spans_caches(level) || level == ScopeLevel::Workgroup && unordered_in_unit) {
            counters |= vector;
        }
        // LDS accesses of one wave stay in order with each other, but not with those to other memories.
        let lds = spaces.lds && level >= ScopeLevel::Workgroup && !self.splits_workgroups;
        if request.across_spaces && (lds || spaces.gds && self.spans_caches(level)) {
            counters |= Counters::LDS;
        }
        counters
    }

    fn scope_field(&self, level: ScopeLevel) -> u32 {
        match (self.family, level) {
            (Family::Gfx940, ScopeLevel::System) => cpol::GLC | cpol::SCC,
            (Family::Gfx940, ScopeLevel::Agent) => cpol::SCC,
            (Family::Gfx940, ScopeLevel::Workgroup) => cpol::GLC,
            (_, ScopeLevel::System) => cpol::SCOPE_SYS,
            (_, ScopeLevel::Agent) => cpol::SCOPE_DEV,
            _ if self.spans_caches(level) => cpol::SCOPE_SE,
            _ => 0,
        }
    }

    fn scope_bits(&self, operation: Operation, level: ScopeLevel) -> u32 {
        match (self.family, operation) {
            // `sc0` on an atomic is the return bit, so only system scope shows.
            (Family::Gfx940, Operation::Atomic { .. }) if level == ScopeLevel::System => cpol::SCC,
            (Family::Gfx940, Operation::Atomic { .. }) => 0,
            (Family::Gfx940 | Family::Gfx12 | Family::Gfx1250, _) => self.scope_field(level),
            (Family::Gfx10, Operation::Load) if level > ScopeLevel::Workgroup => cpol::GLC | cpol::DLC,
            (_, Operation::Load) if self.spans_caches(level) => cpol::GLC,
            _ => 0,
        }
    }

    fn hint_bits(&self, operation: Operation, hints: Hints) -> u32 {
        use cpol::{DLC, GLC, SCC, SLC};
        const TH_NON_TEMPORAL: u32 = 1;
        const TH_LAST_USE: u32 = 3;
        let is_load = operation == Operation::Load;
        let (volatile, streaming) = (hints.contains(Hints::VOLATILE), hints.contains(Hints::NONTEMPORAL));
        // For a load and for a store.
        let (volatile_bits, streaming_bits) = match self.family {
            Family::Gfx12 | Family::Gfx1250 => {
                let hint = if hints.contains(Hints::LAST_USE) {
                    TH_LAST_USE
                } else if streaming {
                    TH_NON_TEMPORAL
                } else {
                    0
                };
                return hint | if volatile { cpol::SCOPE_SYS } else { 0 };
            }
            Family::Gfx940 => ([GLC | SCC; 2], [SLC; 2]),
            Family::Gfx10 => ([GLC | DLC, 0], [SLC, GLC | SLC]),
            Family::Gfx11 => ([GLC | DLC, DLC], [SLC | DLC, GLC | SLC | DLC]),
            _ => ([GLC, 0], [GLC | SLC; 2]),
        };
        let bits = if volatile {
            volatile_bits
        } else if streaming {
            streaming_bits
        } else {
            [0; 2]
        };
        bits[usize::from(!is_load)]
    }

    fn release(&self, request: Request, steps: &mut Vec<Step>) {
        let narrowest_to_write_back = match self.family {
            Family::Gfx940 | Family::Gfx1250 => Some(ScopeLevel::Agent),
            Family::Gfx90a | Family::Gfx12 => Some(ScopeLevel::System),
            _ => None,
        };
        if request.ordered.global && narrowest_to_write_back.is_some_and(|narrowest| request.level >= narrowest) {
            let instruction = self.scoped_cache_control("buffer_wbl2", 0xe0a0_0000, "GLOBAL_WB", request.level);
            steps.push(Step { kind: StepKind::WriteBack, instruction });
        }
        steps.extend(self.wait(self.outstanding(
            request,
            request.ordered,
            Counters::LOAD | Counters::IMAGE | Counters::STORE,
        )));
    }

    fn invalidate(&self, request: Request, steps: &mut Vec<Step>) {
        let level = request.level;
        if !request.ordered.global || !self.spans_caches(level) {
            return;
        }
        let plain = |text: &str, word: u128| Encoded::new(text, word, 8);
        // Only HSA marks shared memory as volatile, so under other systems every line must go.
        let first_level = match (self.subtarget.outside_hsa, self.family) {
            (true, Family::Gfx7) => plain("buffer_wbinvl1", 0xe1c4_0000),
            (true, _) => plain("buffer_wbinvl1", 0xe0f8_0000),
            (false, Family::Gfx7) => plain("buffer_wbinvl1_vol", 0xe1c0_0000),
            (false, _) => plain("buffer_wbinvl1_vol", 0xe0fc_0000),
        };
        let instructions = match self.family {
            Family::Gfx90a if level == ScopeLevel::System => vec![plain("buffer_invl2", 0xe0a4_0000), first_level],
            Family::Gfx7 | Family::Gfx8 | Family::Gfx9 | Family::Gfx90a => vec![first_level],
            Family::Gfx10 | Family::Gfx11 => {
                let gl0 = if self.family == Family::Gfx10 { 0xe1c4_0000 } else { 0xe0ac_0000 };
                let gl1 = (level > ScopeLevel::Workgroup).then(|| plain("buffer_gl1_inv", gl0 + (1 << 18)));
                gl1.into_iter().chain([plain("buffer_gl0_inv", gl0)]).collect()
            }
            _ => vec![self.scoped_cache_control("buffer_inv", 0xe0a4_0000, "GLOBAL_INV", level)],
        };
        steps.extend(instructions.into_iter().map(|instruction| Step { kind: StepKind::Invalidate, instruction }));
    }

    /// A write-back or an invalidate: the buffer instruction `mnemonic` before gfx12, and then the pseudo `global`.
    fn scoped_cache_control(&self, mnemonic: &str, word: u128, global: &str, level: ScopeLevel) -> Encoded {
        let bits = self.scope_field(level);
        if self.family >= Family::Gfx12 {
            let instruction = self
                .by_name(global)
                .map(|pseudo| FlatInstruction { cpol: bits, ..FlatInstruction::new(pseudo.opcode) });
            return instruction
                .and_then(|instruction| self.encode(&instruction).ok())
                .expect("`new` checked that it exists");
        }
        let (mut text, mut word) = (mnemonic.to_owned(), word);
        for (bit, name, place) in [(cpol::GLC, " sc0", 14), (cpol::SCC, " sc1", 15)] {
            if self.family == Family::Gfx940 && bits & bit != 0 {
                text += name;
                word |= 1 << place;
            }
        }
        Encoded::new(text, word, 8)
    }
}
