//! Turns pseudos outside the FLAT family, and copies, into real instructions.

use flatsel_matcher::{Instruction, Opcode};
use smallvec::{SmallVec, smallvec};

use super::{EncodeError, Encoding, Family, InstructionSet, NonFlatInstruction, PhysReg, RegisterFile, Source};

/// The real instructions that one pseudo or copy becomes.
pub type Expansion<'a> = SmallVec<[NonFlatInstruction<'a>; 2]>;

/// What an instruction's record says about its real form.
pub(super) enum Recipe {
    Single {
        encoding: Encoding,
        negate: u8,
        /// The inputs that have no field: a tied one, and modifiers that are switched off.
        unwritten: u32,
    },
    ScalarPair([&'static str; 2]),
    VectorPair([&'static str; 2]),
    InitM0,
}

impl InstructionSet<'_> {
    /// The real instruction with gfx9's mnemonic `name`, if the processor has it and a record describes it.
    pub fn encoding(&self, name: &str) -> Option<&Encoding> {
        self.encodings.get(name)
    }

    /// Every real instruction outside the FLAT family that a record describes, in order of name.
    pub fn encodings(&self) -> Vec<&Encoding> {
        let mut names: Vec<_> = self.encodings.names().collect();
        names.sort_unstable();
        names.into_iter().filter_map(|name| self.encoding(name)).collect()
    }

    /// The real instruction of an opcode that becomes exactly one.
    pub fn encoding_of(&self, opcode: Opcode) -> Option<&Encoding> {
        match self.recipe(opcode)? {
            Recipe::Single { encoding, .. } => Some(encoding),
            _ => None,
        }
    }

    /// An instruction by [`encoding`](Self::encoding)'s name.
    pub fn named<'a>(
        &'a self,
        name: &str,
        results: &[PhysReg],
        sources: &[Source<'a>],
    ) -> Result<NonFlatInstruction<'a>, EncodeError> {
        let encoding = self.encoding(name).ok_or_else(|| self.error(name, NO_RECORD))?;
        Ok(NonFlatInstruction::new(encoding, results, sources))
    }

    /// VCC, as wide as the wave.
    pub fn vcc(&self) -> PhysReg {
        PhysReg::VCC.part(0, (self.subtarget.wave_size() / 32) as u16)
    }

    fn recipe(&self, opcode: Opcode) -> Option<&Recipe> {
        let recipe = self.recipes.get(opcode.index())?;
        recipe.get_or_init(|| self.read_recipe(self.subtarget.patterns().instruction(opcode)).map(Box::new)).as_deref()
    }

    fn read_recipe(&self, instruction: Instruction<'_>) -> Option<Recipe> {
        let name = match instruction.name() {
            "S_ADD_U64_PSEUDO" => return Some(Recipe::ScalarPair(["s_add_u32", "s_addc_u32"])),
            "S_SUB_U64_PSEUDO" => return Some(Recipe::ScalarPair(["s_sub_u32", "s_subb_u32"])),
            "V_ADD_U64_PSEUDO" => return Some(Recipe::VectorPair(["v_add_co_u32", "v_addc_co_u32"])),
            "V_SUB_U64_PSEUDO" => return Some(Recipe::VectorPair(["v_sub_co_u32", "v_subb_co_u32"])),
            "SI_INIT_M0" => return Some(Recipe::InitM0),
            name => name.trim_end_matches("_e32").trim_end_matches("_e64").to_ascii_lowercase(),
        };
        let record = instruction.data();
        let encoding = self.encoding(record.string("EncodingName").unwrap_or(&name))?.clone();
        let mut unwritten = 0;
        for (index, input) in instruction.inputs().enumerate().take(32) {
            if input.class().name() == "Modifier_0" || instruction.tied_input() == Some(index) {
                unwritten |= 1 << index;
            }
        }
        Some(Recipe::Single { encoding, negate: record.int("Negate").unwrap_or(0) as u8, unwritten })
    }

    /// The real instructions of an opcode outside the FLAT family, given its results and all its explicit inputs.
    ///
    /// A tied input must be in its result's registers already. The result of a 64-bit add or subtraction must be the
    /// registers of an input, or apart from it. No hazard is padded.
    pub fn expand<'a>(
        &'a self,
        opcode: Opcode,
        results: &[PhysReg],
        inputs: &[Source<'a>],
    ) -> Result<Expansion<'a>, EncodeError> {
        let fail = |reason| Err(self.error(self.name(opcode), reason));
        let Some(recipe) = self.recipe(opcode) else { return fail(NO_RECORD) };
        match (recipe, results, inputs) {
            (Recipe::Single { encoding, negate, unwritten }, ..) => {
                let mut instruction =
                    NonFlatInstruction { negate: *negate, ..NonFlatInstruction::new(encoding, results, &[]) };
                for (index, &input) in inputs.iter().enumerate() {
                    if unwritten.checked_shr(index as u32).unwrap_or(0) & 1 == 0 {
                        instruction.sources.push(input);
                    } else if input != Source::Immediate(0) && input.register().as_ref() != results.first() {
                        return fail("a modifier is on, or a tied input is not in the result's registers");
                    }
                }
                Ok(smallvec![instruction])
            }
            (Recipe::InitM0, [], [source]) => Ok(smallvec![self.named("s_mov_b32", &[PhysReg::M0], &[*source])?]),
            (Recipe::ScalarPair(names) | Recipe::VectorPair(names), &[result], &[a, b]) => {
                if [result.into(), a, b].iter().filter_map(|it| it.register()).any(|it| it.bits() != 64) {
                    return fail("its registers must be 64 bits wide");
                }
                if matches!(recipe, Recipe::VectorPair(["v_add_co_u32", _]))
                    && let Some(whole) = self.encoding("v_lshl_add_u64")
                {
                    return Ok(smallvec![NonFlatInstruction::new(whole, results, &[a, Source::Immediate(0), b])]);
                }
                if [a, b].iter().any(|input| input.dword(1) == result.part(0, 1).into()) {
                    return fail("the low half of its result would overwrite the high half of an input");
                }
                if matches!(recipe, Recipe::VectorPair(_)) {
                    return self.vector_pair(*names, result, [a, b]);
                }
                let half = |(name, half)| self.named(name, &[result.part(half, 1)], &[a.dword(half), b.dword(half)]);
                names.iter().copied().zip(0..).map(half).collect()
            }
            _ => fail("it has the wrong number of operands"),
        }
    }

    fn vector_pair<'a>(
        &'a self,
        [plain, with_carry]: [&str; 2],
        result: PhysReg,
        inputs: [Source<'a>; 2],
    ) -> Result<Expansion<'a>, EncodeError> {
        let (vcc, high) = (self.vcc(), result.part(1, 1));
        // Before gfx10 the carry takes the one place on the constant bus, so a scalar half is brought in afterwards.
        let is_late = |half: Source<'_>| {
            self.family < Family::Gfx10 && half.register().is_some_and(|it| it.file == RegisterFile::Sgpr)
        };
        let halves = inputs.map(|input| input.dword(1));
        let [a, b] = halves.map(|half| if is_late(half) { Source::Immediate(0) } else { half });
        let mut expansion: Expansion<'a> = smallvec![
            self.named(plain, &[result.part(0, 1), vcc], &inputs.map(|input| input.dword(0)))?,
            self.named(with_carry, &[high, vcc], &[a, b, vcc.into()])?,
        ];
        for (half, name) in halves.into_iter().zip(["v_add_co_u32", plain]) {
            if is_late(half) {
                expansion.push(self.named(name, &[high, vcc], &[high.into(), half])?);
            }
        }
        Ok(expansion)
    }

    /// The instructions that make all these moves as if at once. They may change SCC.
    pub fn copy<'a>(&'a self, moves: &[(PhysReg, Source<'a>)]) -> Result<Expansion<'a>, EncodeError> {
        let mut pending: SmallVec<[(PhysReg, Source<'a>); 4]> = SmallVec::new();
        for &(to, from) in moves.iter().filter(|&&(to, from)| from != to.into()) {
            if from.register().is_some_and(|from| from.bits() != to.bits()) {
                return Err(self.error("COPY", format!("{to} and its source differ in width")));
            }
            let is_even_pair =
                |it: PhysReg| it.file == RegisterFile::Sgpr && it.count == 2 && it.first.is_multiple_of(2);
            let is_small = matches!(from, Source::Immediate(-16..=64));
            if moves.len() == 1 && is_even_pair(to) && from.register().map_or(is_small, is_even_pair) {
                return Ok(smallvec![self.named("s_mov_b64", &[to], &[from])?]);
            }
            pending.extend((0..to.count).map(|index| (to.part(index, 1), from.dword(index))));
        }
        let mut expansion = Expansion::new();
        while !pending.is_empty() {
            let is_read = |register: PhysReg| {
                pending.iter().any(|(_, from)| from.register().is_some_and(|it| it.overlaps(register)))
            };
            match pending.iter().position(|&(to, _)| !is_read(to)) {
                Some(index) => {
                    let (to, from) = pending.remove(index);
                    expansion.push(self.single_move(to, from)?);
                }
                None => self.break_cycle(&mut pending, &mut expansion)?,
            }
        }
        Ok(expansion)
    }

    fn single_move<'a>(&'a self, to: PhysReg, from: Source<'a>) -> Result<NonFlatInstruction<'a>, EncodeError> {
        let is_from_agpr = from.register().is_some_and(|it| it.file == RegisterFile::Agpr);
        let name = match (to.file, is_from_agpr) {
            _ if to.half.is_some() => "v_mov_b16",
            (RegisterFile::Sgpr, _) => "s_mov_b32",
            (RegisterFile::Vgpr, false) => "v_mov_b32",
            (RegisterFile::Vgpr, true) => "v_accvgpr_read_b32",
            (RegisterFile::Agpr, false) => "v_accvgpr_write_b32",
            (RegisterFile::Agpr, true) => "v_accvgpr_mov_b32",
        };
        self.named(name, &[to], &[from])
    }

    /// Every pending move overwrites the source of another. Three exclusive ors exchange one pair without a spare register.
    fn break_cycle<'a>(
        &'a self,
        pending: &mut SmallVec<[(PhysReg, Source<'a>); 4]>,
        expansion: &mut Expansion<'a>,
    ) -> Result<(), EncodeError> {
        let (a, Source::Register(b)) = pending.remove(0) else {
            return Err(self.error("COPY", "two moves have one destination"));
        };
        let name = match a.file {
            _ if a.half.is_some() => "v_xor_b16",
            RegisterFile::Sgpr => "s_xor_b32",
            _ => "v_xor_b32",
        };
        for to in [a, b, a] {
            expansion.push(self.named(name, &[to], &[a.into(), b.into()])?);
        }
        for (_, from) in pending.iter_mut().filter(|(_, from)| *from == a.into()) {
            *from = b.into();
        }
        pending.retain(|&mut (to, from)| from != to.into());
        Ok(())
    }
}

const NO_RECORD: &str = "no NonFlatEncoding record gives it an opcode here";
