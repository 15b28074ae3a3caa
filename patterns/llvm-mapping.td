// What the records of LLVM's own AMDGPU target mean to flatsel. This file is read after LLVM's, in LLVM's dialect.
//
// It names LLVM's records by strings, since each release has only some of them. A later record hides an earlier one,
// so a further --patterns file can map what a patch adds. Quoted text on the right is in flatsel's dialect.

class FlatselMapping<string from> {
  string From = from;
}

//--- Nodes ---//

// An SDNode, an intrinsic or a fragment with C++ in it, and the operator or fragment that stands for it.
// Fragments without C++, and intrinsics that stay calls, are translated as they stand.
class FlatselNode<string from, string to = from> : FlatselMapping<from> {
  string To = to;
}

foreach name = ["add", "ptradd", "sub", "mul", "and", "or", "xor", "shl", "srl", "sra", "zext", "sext", "anyext", "trunc",
                "node", "imm", "timm", "int_amdgcn_global_load_lds"] in
  def : FlatselNode<name>;

def : FlatselNode<"ld", "plain_load">;
def : FlatselNode<"st", "plain_store">;
def : FlatselNode<"atomic_load", "ordered_load">;
def : FlatselNode<"atomic_store", "ordered_store">;

foreach half = ["lo", "hi"] in {
  def : FlatselNode<"SIload_d16_" # half, "load_d16_" # half # "_any">;
  def : FlatselNode<"SIload_d16_" # half # "_u8", "az_extloadi8_d16_" # half # "_any">;
  def : FlatselNode<"SIload_d16_" # half # "_i8", "sextloadi8_d16_" # half # "_any">;
}

foreach op = ["add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "uinc_wrap", "udec_wrap",
              "usub_cond", "usub_sat", "fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum"] in
  def : FlatselNode<"atomic_load_" # op, "atomic_load_" # op # "_any">;
def : FlatselNode<"atomic_swap", "atomic_swap_any">;
def : FlatselNode<"AMDGPUatomic_cmp_swap", "AMDGPUatomic_cmp_swap_any">;
def : FlatselNode<"SIatomic_fmin", "atomic_load_fmin_any">;
def : FlatselNode<"SIatomic_fmax", "atomic_load_fmax_any">;

// flatsel reads a call of one of these as the atomicrmw that later replaced it.
def : FlatselNode<"int_amdgcn_atomic_cond_sub_u32", "atomic_load_usub_cond_any">;
def : FlatselNode<"int_amdgcn_global_atomic_csub", "atomic_load_usub_sat_global">;
foreach segment = ["flat", "global"] in {
  foreach op = ["fadd", "fmin", "fmax"] in
    def : FlatselNode<"int_amdgcn_" # segment # "_atomic_" # op, "atomic_load_" # op # "_" # segment>;
  def : FlatselNode<"int_amdgcn_" # segment # "_atomic_fadd_v2bf16", "atomic_load_fadd_" # segment>;
}

// LLVM's C++ promotes loads and stores of one type to another. The patterns for `from` then serve flatsel's type `also`.
class FlatselPromotion<string from, string also> : FlatselMapping<from> {
  string Also = also;
}

def : FlatselPromotion<"v3i32", "v3f32">;

// A transform in a result that only turns a constant into an immediate.
class FlatselIdentity<string from> : FlatselMapping<from>;

foreach width = [1, 8, 16, 32] in {
  def : FlatselIdentity<"as_i" # width # "imm">;
  def : FlatselIdentity<"as_i" # width # "timm">;
}

// A ComplexPattern's C++ function, and the selector that does its work. Results that LLVM's lacks are left unnamed.
class FlatselSelector<string to, string from = "Select" # to> : FlatselMapping<from> {
  string To = to;
}

foreach name = ["FlatOffset", "GlobalOffset", "ScratchOffset", "GlobalSAddr", "GlobalSAddrGLC", "GlobalSAddrCPol",
                "GlobalSAddrCPolM0", "GlobalSAddrNoIOffset", "GlobalSAddrNoIOffsetM0", "ScratchSAddr", "ScratchSVAddr"] in
  def : FlatselSelector<name>;

//--- Predicates ---//
//
// A predicate means what its CondString says. That is read as an expression of `&&`, `||` and `!` over terms.
// A term `hasFoo()` asks for the SubtargetFeature whose field is Foo or HasFoo, unless it is listed here.

// A term, without `Subtarget->`. In `to`, "+name" is the tree's feature of that name, and any other string is one of
// flatsel's predicates.
class FlatselTerm<string from, dag to> : FlatselMapping<from> {
  dag To = to;
}

def : FlatselTerm<"enableFlatScratch()", (all_of "EnableFlatScratch")>;
def : FlatselTerm<"d16PreservesUnusedBits()", (all_of "D16PreservesUnusedBits")>;
def : FlatselTerm<"hasD16LoadStore()", (all_of "HasD16LoadStore")>;
def : FlatselTerm<"hasFlatScratchSTMode()", (all_of "HasFlatScratchSTMode")>;
def : FlatselTerm<"hasFlatScratchSVSMode()", (all_of "HasFlatScratchSVSMode")>;
def : FlatselTerm<"useRealTrue16Insts()", (all_of "+true16", "+real-true16")>;
foreach lanes = [32, 64] in {
  def : FlatselTerm<"isWave" # lanes # "()", (all_of !strconcat("isWave", !cast<string>(lanes)))>;
  def : FlatselTerm<"getWavefrontSize() == " # lanes, (all_of !strconcat("isWave", !cast<string>(lanes)))>;
}

// A value of getGeneration(), with what holds from that generation on. They stand in order.
class FlatselGeneration<string from, string reached> : FlatselMapping<from> {
  string Reached = reached;
}

def : FlatselGeneration<"SOUTHERN_ISLANDS", "TruePredicate">;
def : FlatselGeneration<"SEA_ISLANDS", "TruePredicate">;
def : FlatselGeneration<"VOLCANIC_ISLANDS", "isGFX8Plus">;
foreach number = 9...12 in
  def : FlatselGeneration<"GFX" # number, "isGFX" # number # "Plus">;

//--- Processors ---//
//
// A processor of the tree has the offset ranges, memory model and features of flatsel's of that name. Only the features
// that the tree's predicates ask about follow the tree.

// A processor that flatsel does not know, and the one that it is like.
class FlatselProcessor<string from, string to> : FlatselMapping<from> {
  string To = to;
}

def : FlatselProcessor<"gfx940", "gfx942">;
def : FlatselProcessor<"gfx941", "gfx942">;
def : FlatselProcessor<"generic-hsa", "gfx700">;

// A feature that follows the tree though no predicate asks about it, since the selectors or the optimiser do, and
// older patterns cannot take what they would then give.
class FlatselTreeFeature<string from> : FlatselMapping<from>;

def : FlatselTreeFeature<"scale-offset">;
def : FlatselTreeFeature<"flat-gvs-mode">;

//--- Instructions ---//

// A piece of a mnemonic that tells an instruction's kind, where its operands do not.
class FlatselKind<string from, string to> : FlatselMapping<from> {
  string To = to;
}

def : FlatselKind<"_load_lds_", "to-lds">;
def : FlatselKind<"_to_lds_", "to-lds">;
def : FlatselKind<"_from_lds_", "from-lds">;
def : FlatselKind<"_prefetch_", "prefetch">;
def : FlatselKind<"tensor_", "tensor">;

// A class of real instructions, and the bits of its `Inst` field that hold the opcode.
class FlatselOpcodeField<string from, int low, int width> : FlatselMapping<from> {
  int Low = low;
  int Width = width;
}

def : FlatselOpcodeField<"FLAT_Real", 18, 7>;
def : FlatselOpcodeField<"VFLAT_Real", 14, 8>;

// One of flatsel's families, the members of SIEncodingFamily that it looks in, first to last, and its processors.
class FlatselFamily<string from, list<string> encodings, string condition> : FlatselMapping<from> {
  list<string> Encodings = encodings;
  string Condition = condition;
}

def : FlatselFamily<"gfx7", ["SI"], "isGFX7Only">;
def : FlatselFamily<"gfx8", ["VI"], "(all_of isGFX8Plus, (not isGFX9Plus))">;
def : FlatselFamily<"gfx9", ["VI"], "(all_of isGFX9Plus, (not isGFX90APlus), (not isGFX10Plus))">;
def : FlatselFamily<"gfx90a", ["GFX90A", "GFX9", "VI"], "isGFX90AOnly">;
def : FlatselFamily<"gfx940", ["GFX940", "GFX90A", "GFX9", "VI"], "isGFX940Plus">;
def : FlatselFamily<"gfx10", ["GFX10"], "(all_of isGFX10Plus, (not isGFX11Plus))">;
def : FlatselFamily<"gfx11", ["GFX11"], "(all_of isGFX11Plus, (not isGFX12Plus))">;
def : FlatselFamily<"gfx12", ["GFX12"], "isGFX12Not1250">;
def : FlatselFamily<"gfx1250", ["GFX1250", "GFX12"], "isGFX1250">;

//--- Anything else ---//

// Records in flatsel's dialect, which are read after the translated ones and can name their instructions.
class FlatselRecords<code text> : FlatselMapping<text>;
