//! From selected instructions to bytes.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::process::{Command, Stdio};

use flatsel::amdgpu::{Bank, InstrKind, VReg};
use flatsel::real::{
    Assignment, Encoded, Half, InstructionSet, NonFlatInstruction, PhysReg, RegisterFile, SlotKind, Source,
};
use flatsel::{Module, Options, Selection, Selector};
use flatsel_check::generate::{Generator, Style};
use flatsel_check::isa::{Alu, Concrete, Domain};

const PROCESSORS: [&str; 14] = [
    "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100",
    "gfx1151", "gfx1200", "gfx1250",
];

/// Spreads registers over the file with no regard for liveness, which encoding does not depend on.
struct Spread<'a> {
    selection: &'a Selection,
    frame_offset: i64,
    frame_base: Option<PhysReg>,
}

impl Assignment for Spread<'_> {
    fn register(&self, register: VReg) -> PhysReg {
        let (class, number) = (self.selection.machine.class(register), register.as_u32() as u16);
        match (class.bank, class.bits) {
            (Bank::Sgpr | Bank::Mask, _) => PhysReg::sgpr(number % 16 * 4, class.dwords() as u16),
            (_, 16) => PhysReg::vgpr_half(200 + number % 50, [Half::Low, Half::High][usize::from(number % 3 == 0)]),
            _ => PhysReg::vgpr(number % 48 * 4, class.dwords() as u16),
        }
    }

    fn frame_offset(&self, _: u32) -> i64 {
        self.frame_offset
    }

    fn frame_base(&self) -> Option<PhysReg> {
        self.frame_base
    }

    fn spare_sgpr(&self) -> Option<PhysReg> {
        Some(PhysReg::sgpr(100, 1))
    }
}

fn assemble(set: &InstructionSet, assignment: &Spread) -> Vec<Encoded> {
    let selection = assignment.selection;
    let selected =
        selection.machine.instructions().iter().filter(|it| !matches!(it.kind, InstrKind::Generic | InstrKind::Phi));
    selected
        .flat_map(|it| set.assemble(selection.mir(), it, assignment).unwrap_or_else(|error| panic!("{error}")))
        .collect()
}

/// Every distinct instruction of some random functions.
fn random_code(processor: &str, functions: u64) -> Vec<Encoded> {
    let selector = Selector::new(Options { jobs: 1, ..Options::for_processor(processor) }).unwrap();
    let target = selector.default_target().unwrap();
    let set = InstructionSet::new(&target).unwrap();
    let (mut code, mut seen) = (Vec::new(), BTreeSet::new());
    for style in [Style::Matrix, Style::Rich] {
        let text = Generator::new(style, 16).for_processor(processor).module(0..functions);
        let selections = selector.select_module(&Module::parse(text.as_bytes()).unwrap());
        for (index, selection) in selections.iter().flatten().enumerate() {
            let frame_base = (index % 2 == 0 && target.uses_flat_scratch()).then_some(PhysReg::sgpr(32, 1));
            let assignment = Spread { selection, frame_offset: [0, 48, 70_000][index % 3], frame_base };
            code.extend(assemble(&set, &assignment).into_iter().filter(|it| seen.insert(it.text.clone())));
        }
    }
    code
}

#[test]
fn whatever_is_selected_is_encoded() {
    for processor in PROCESSORS {
        let code = random_code(processor, 20);
        let mnemonics = BTreeSet::from_iter(code.iter().filter_map(|it| it.text.split(' ').next()));
        assert!(mnemonics.len() > 25, "{processor}: {mnemonics:?}");
    }
}

fn texts(processor: &str, source: &str, frame_offset: i64, frame_base: Option<PhysReg>) -> Vec<String> {
    let function = Module::parse(source.as_bytes()).unwrap().function(0).unwrap();
    let selection = Selector::new(Options::for_processor(processor)).unwrap().select(function).unwrap();
    let set = InstructionSet::new(&selection.target).unwrap();
    assemble(&set, &Spread { selection: &selection, frame_offset, frame_base }).into_iter().map(|it| it.text).collect()
}

#[test]
fn an_access_gets_its_frame_offset_and_its_memory_model() {
    let store = "define void @f() { %a = alloca [8 x i32], addrspace(5)
        %p = getelementptr inbounds i32, ptr addrspace(5) %a, i32 2
        store volatile i32 7, ptr addrspace(5) %p  ret void }";
    let middle = |offset, base| {
        let all = texts("gfx942", store, offset, base);
        assert_eq!(all[all.len() - 2..], ["s_waitcnt vmcnt(0)", "s_setpc_b64 s[30:31]"]);
        all[1..all.len() - 2].join("; ")
    };
    let base = Some(PhysReg::sgpr(32, 1));
    assert_eq!(middle(16, None), "scratch_store_dword off, v0, off offset:24 sc0 sc1");
    assert_eq!(middle(16, base), "scratch_store_dword off, v0, s32 offset:24 sc0 sc1");
    assert_eq!(middle(8192, None), "s_mov_b32 s100, 0x2000; scratch_store_dword off, v0, s100 offset:8 sc0 sc1");
    assert_eq!(middle(8192, base), "s_add_i32 s100, s32, 0x2000; scratch_store_dword off, v0, s100 offset:8 sc0 sc1");
}

#[test]
fn a_volatile_load_into_lds_is_coherent_and_awaited() {
    let source = "define void @f(ptr addrspace(1) %p, ptr addrspace(3) inreg %l) {
        call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) %l, i32 4, i32 0, i32 -2147483648)
        ret void }";
    let all = texts("gfx942", source, 0, None);
    assert_eq!(
        all[all.len() - 4..][..3],
        ["s_mov_b32 m0, s4", "global_load_lds_dword v[0:1], off sc0 sc1", "s_waitcnt vmcnt(0)"]
    );
}

/// Runs instructions in one lane of the hardware model. Each must also pass the encoder's checks.
fn execute(set: &InstructionSet, code: &[NonFlatInstruction], registers: &mut HashMap<PhysReg, u32>) {
    let scc = PhysReg::sgpr(253, 1);
    for instruction in code {
        set.write_non_flat(instruction, &mut Vec::new(), None).unwrap();
        let alu = Alu::<Concrete>::find(&instruction.encoding.mnemonic).unwrap();
        let read = |source: Source| match source {
            Source::Register(register) => (0..register.count).fold(0, |bits, index| {
                bits | u64::from(*registers.get(&register.part(index, 1)).unwrap_or(&0)) << (32 * index)
            }),
            Source::Immediate(value) => value as u64,
            Source::Spelled(..) => unreachable!(),
        };
        let sources = instruction.sources.iter().copied().chain([scc.into()]);
        let inputs = Vec::from_iter(alu.inputs().iter().zip(sources).map(|(ty, it)| Concrete.bits(ty.width, read(it))));
        let outputs = alu.apply(&inputs);
        let targets = instruction.results.iter().copied().chain([scc]);
        for (register, value) in targets.zip([outputs.value, outputs.flag].into_iter().flatten()) {
            registers.extend(
                (0..register.count).map(|index| (register.part(index, 1), (value.term() >> (32 * index)) as u32)),
            );
        }
    }
}

#[test]
fn a_64_bit_pseudo_carries_wherever_its_operands_are() {
    let (a, b) = (0x0000_0007_8000_0001u64, 0x0000_0002_9000_0005u64);
    for processor in ["gfx900", "gfx942", "gfx1030", "gfx1200", "gfx1250"] {
        let target = Selector::new(Options::for_processor(processor)).unwrap().default_target().unwrap();
        let set = InstructionSet::new(&target).unwrap();
        let (v, s) = (|first| PhysReg::vgpr(first, 2), |first| PhysReg::sgpr(first, 2));
        let vector = [(v(0), v(2)), (s(0), v(2)), (v(0), s(2))].map(|(x, y)| ("V", x, y, [v(0), v(2), v(4)]));
        for (unit, x, y, results) in vector.into_iter().chain([("S", s(0), s(2), [s(0), s(2), s(4)])]) {
            for (operation, expected) in [("ADD", a + b), ("SUB", a - b)] {
                let opcode =
                    target.patterns().find_instruction(&format!("{unit}_{operation}_U64_PSEUDO")).unwrap().opcode();
                for result in results {
                    let halves = |register: PhysReg, value: u64| {
                        [0, 1].map(|at| (register.part(at, 1), (value >> (32 * at)) as u32))
                    };
                    let mut registers = HashMap::from_iter(halves(x, a).into_iter().chain(halves(y, b)));
                    execute(&set, &set.expand(opcode, &[result], &[x.into(), y.into()]).unwrap(), &mut registers);
                    for (register, value) in halves(result, expected) {
                        assert_eq!(registers[&register], value, "{processor}: {result} = {x} {operation} {y}");
                    }
                }
            }
        }
    }
}

#[test]
fn copies_happen_as_if_at_once() {
    let target = Selector::new(Options::for_processor("gfx1100")).unwrap().default_target().unwrap();
    let set = InstructionSet::new(&target).unwrap();
    for register in [PhysReg::vgpr, PhysReg::sgpr] {
        for choice in 0..5u16.pow(4) {
            let from = |index: u16| choice / 5u16.pow(index.into()) % 5;
            let moves = Vec::from_iter((0..4).map(|index| (register(index, 1), register(from(index), 1).into())));
            let mut registers = HashMap::from_iter((0..5).map(|index| (register(index, 1), 1 << index)));
            execute(&set, &set.copy(&moves).unwrap(), &mut registers);
            assert!((0..4).all(|index| registers[&register(index, 1)] == 1 << from(index)), "{moves:?}");
        }
    }
}

#[test]
fn an_operand_that_does_not_fit_is_refused() {
    let target = Selector::new(Options::for_processor("gfx942")).unwrap().default_target().unwrap();
    let set = InstructionSet::new(&target).unwrap();
    let (v, s, constant) = (PhysReg::vgpr, PhysReg::sgpr, Source::Immediate);
    let cases: [(&str, PhysReg, &[Source], &str); 7] = [
        ("v_and_b32", v(0, 1), &[s(0, 1).into(), s(1, 1).into()], "can read 1 SGPRs"),
        ("v_mul_lo_u32", v(0, 1), &[constant(1000), v(1, 1).into()], "no literal"),
        ("s_and_b32", s(0, 1), &[constant(1000), constant(1001)], "one literal"),
        ("s_mov_b32", s(0, 1), &[v(0, 1).into()], "wrong register file"),
        ("s_mov_b64", s(0, 2), &[constant(1 << 31)], "does not fit"),
        ("v_lshlrev_b64", v(1, 2), &[constant(1), v(2, 2).into()], "even register"),
        ("v_mov_b32", v(0, 2), &[constant(1)], "32 bits wide"),
    ];
    for (name, result, sources, reason) in cases {
        let error =
            set.write_non_flat(&set.named(name, &[result], sources).unwrap(), &mut Vec::new(), None).unwrap_err();
        assert!(error.reason.contains(reason), "{error}");
    }
}

/// Each encoding with VGPRs, with an SGPR, and with constants, as far as it takes them.
fn samples(set: &InstructionSet) -> Vec<Encoded> {
    let mut all = Vec::new();
    for encoding in set.encodings().into_iter().filter(|it| !it.mnemonic.starts_with("s_wait")) {
        let count = all.len();
        for (place, constant) in
            (0..4).flat_map(|place| [None, Some(-3), Some(0x4000_0000), Some(777)].map(|it| (place, it)))
        {
            let register = |file, bits: u32, index: usize| PhysReg {
                file,
                first: 8 + 4 * index as u16,
                count: bits.div_ceil(32) as u16,
                half: (bits == 16).then_some([Half::Low, Half::High][usize::from(index == place)]),
            };
            let file = |kind, index| match kind {
                SlotKind::Agpr => RegisterFile::Agpr,
                SlotKind::Vgpr => RegisterFile::Vgpr,
                SlotKind::VectorSource if index != place => RegisterFile::Vgpr,
                _ => RegisterFile::Sgpr,
            };
            let results = Vec::from_iter(
                encoding.results.iter().zip(3..).map(|(it, at)| register(file(it.kind, at), it.bits, at)),
            );
            let sources =
                Vec::from_iter(encoding.sources.iter().zip(0..).map(|(slot, at)| match (slot.kind, constant) {
                    (SlotKind::Immediate, _) => Source::Immediate(3),
                    (SlotKind::VectorSource | SlotKind::ScalarSource, Some(value)) if at == place => {
                        Source::Immediate(value)
                    }
                    (kind, _) => register(file(kind, at), slot.bits, at).into(),
                }));
            let mut encoded = Encoded { text: String::new(), bytes: Vec::new() };
            let instruction = NonFlatInstruction::new(encoding, &results, &sources);
            if set.write_non_flat(&instruction, &mut encoded.bytes, Some(&mut encoded.text)).is_ok() {
                all.push(encoded);
            }
        }
        assert!(all.len() > count, "{encoding:?}");
    }
    all
}

#[test]
#[ignore = "needs llvm-mc-22: run cargo xtask oracle"]
fn llvm_mc_gives_the_same_text_and_bytes() {
    for processor in PROCESSORS {
        let target = Selector::new(Options::for_processor(processor)).unwrap().default_target().unwrap();
        let code = [samples(&InstructionSet::new(&target).unwrap()), random_code(processor, 150)].concat();
        let mut command = Command::new("llvm-mc-22");
        command.args(["-triple=amdgcn", "-show-encoding", &format!("-mcpu={processor}")]);
        command.args(processor.starts_with("gfx12").then_some("-mattr=+real-true16"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let input = String::from_iter(code.iter().map(|it| format!("{}\n", it.text)));
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{processor}");
        let text = String::from_utf8(output.stdout).unwrap();
        let lines = Vec::from_iter(text.lines().filter(|line| line.contains("encoding:")));
        assert_eq!(lines.len(), code.len());
        for (line, ours) in lines.iter().zip(&code) {
            assert_eq!(Vec::from_iter(line.split_whitespace()).join(" "), ours.to_string(), "{processor}");
        }
    }
}
