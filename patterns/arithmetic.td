// The integer arithmetic of addresses and the packing of halves: scalar for uniform values, vector for the rest.

//--- Instructions ---//

class SALU<RegisterOperand result, dag inputs, list<Register> defs = [SCC]> : Instruction {
  let OutOperandList = (outs result:$sdst);
  let InOperandList = inputs;
  let Defs = defs;
}

class VALU<RegisterOperand result, dag inputs> : Instruction {
  let OutOperandList = (outs result:$vdst);
  let InOperandList = inputs;
  let Uses = [EXEC];
}

defvar Scalars32 = (ins SSrc_b32:$src0, SSrc_b32:$src1);
defvar Scalars64 = (ins SSrc_b64:$src0, SSrc_b64:$src1);
defvar Vectors32 = (ins VSrc_b32:$src0, VSrc_b32:$src1);
defvar ThreeVectors32 = !con(Vectors32, (ins VSrc_b32:$src2));
defvar Clamped32 = !con(Vectors32, (ins Modifier_0:$clamp));

// Selection itself emits the moves, V_READFIRSTLANE_B32 and the adds, to put operands where instructions want them.
def S_MOV_B32 : SALU<SReg_32, (ins SSrc_b32:$src0), []>;
def S_MOV_B64 : SALU<SReg_64, (ins SSrc_b64:$src0), []>;
def V_MOV_B32_e32 : VALU<VGPR_32, (ins VSrc_b32:$src0)>;
def V_READFIRSTLANE_B32 : VALU<SReg_32, (ins VGPR_32:$src0)>;

foreach op = ["ADD_I32", "SUB_I32", "AND_B32", "OR_B32", "XOR_B32", "LSHL_B32", "LSHR_B32", "ASHR_I32"] in
  def S_ # op : SALU<SReg_32, Scalars32>;
foreach op = ["ADD_U64_PSEUDO", "SUB_U64_PSEUDO", "AND_B64", "OR_B64", "XOR_B64"] in
  def S_ # op : SALU<SReg_64, Scalars64>;
foreach op = ["LSHL_B64", "LSHR_B64", "ASHR_I64"] in
  def S_ # op : SALU<SReg_64, (ins SSrc_b64:$src0, SSrc_b32:$src1)>;
foreach op = ["SEXT_I32_I8", "SEXT_I32_I16"] in
  def S_ # op : SALU<SReg_32, (ins SSrc_b32:$src0), []>;
def S_MUL_I32 : SALU<SReg_32, Scalars32, []>;

foreach op = ["AND_B32", "OR_B32", "XOR_B32", "LSHLREV_B32", "LSHRREV_B32", "ASHRREV_I32", "MUL_LO_U32", "MUL_HI_U32"] in
  def V_ # op # _e64 : VALU<VGPR_32, Vectors32>;
foreach op = ["MUL_U32_U24", "MUL_I32_I24"] in
  def V_ # op # _e64 : VALU<VGPR_32, Clamped32>;
def V_BFE_I32_e64 : VALU<VGPR_32, ThreeVectors32>;

foreach op = ["ADD", "SUB"] in {
  let Defs = [VCC] in def V_ # op # _U64_PSEUDO : VALU<VReg_64, (ins VSrc_b64:$src0, VSrc_b64:$src1)>;
  let SubtargetPredicate = isGFX9Plus in def V_ # op # _U32_e64 : VALU<VGPR_32, Clamped32>;
  let OutOperandList = (outs VGPR_32:$vdst, LaneMask:$sdst) in def V_ # op # _CO_U32_e64 : VALU<VGPR_32, Clamped32>;
}

// gfx8 reversed the operands of the 64-bit shifts.
foreach op = ["LSHL_B64", "LSHR_B64", "ASHR_I64"] in {
  let SubtargetPredicate = isGFX7Only in def V_ # op # _e64 : VALU<VReg_64, (ins VSrc_b64:$src0, VSrc_b32:$src1)>;
  let SubtargetPredicate = isGFX8Plus in
    def V_ # !subst("_", "REV_", op) # _e64 : VALU<VReg_64, (ins VSrc_b32:$src0, VSrc_b64:$src1)>;
}

let SubtargetPredicate = isGFX8Plus in def V_PERM_B32_e64 : VALU<VGPR_32, ThreeVectors32>;
let SubtargetPredicate = isGFX9Plus in {
  def S_MUL_HI_U32 : SALU<SReg_32, Scalars32, []>;
  def S_PACK_LL_B32_B16 : SALU<SReg_32, Scalars32, []>;
}

//--- Operations on two values ---//

class UniformPat<SDPatternOperator op, ValueType vt, dag result> : GCNPat<(UniformBinFrag<op> vt:$a, vt:$b), result>;
class DivergentPat<SDPatternOperator op, ValueType vt, dag result> : GCNPat<(DivergentBinFrag<op> vt:$a, vt:$b), result>;

multiclass BinaryPats<SDPatternOperator op, ValueType vt, Instruction scalar, Instruction vector> {
  def : UniformPat<op, vt, (scalar $a, $b)>;
  def : DivergentPat<op, vt, (vector $a, $b)>;
}

defvar LowA = (EXTRACT_SUBREG $a, sub0);
defvar LowB = (EXTRACT_SUBREG $b, sub0);
defvar HighA = (EXTRACT_SUBREG $a, sub1);
defvar HighB = (EXTRACT_SUBREG $b, sub1);

multiclass BitwisePats<SDPatternOperator op, string name> {
  defvar vector = !cast<Instruction>("V_" # name # "_B32_e64");
  defm : BinaryPats<op, i32, !cast<Instruction>("S_" # name # "_B32"), vector>;
  def : UniformPat<op, i64, (!cast<Instruction>("S_" # name # "_B64") $a, $b)>;
  def : DivergentPat<op, i64, (REG_SEQUENCE VReg_64, (vector LowA, LowB), sub0, (vector HighA, HighB), sub1)>;
}

multiclass ShiftPats<SDPatternOperator op, string name, string kind> {
  def : UniformPat<op, i32, (!cast<Instruction>("S_" # name # kind # "32") $a, $b)>;
  def : UniformPat<op, i64, (!cast<Instruction>("S_" # name # kind # "64") $a, LowB)>;
  def : DivergentPat<op, i32, (!cast<Instruction>("V_" # name # "REV" # kind # "32_e64") $b, $a)>;
  def : DivergentPat<op, i64, (!cast<Instruction>("V_" # name # "REV" # kind # "64_e64") LowB, $a)>;
  def : DivergentPat<op, i64, (!cast<Instruction>("V_" # name # kind # "64_e64") $a, LowB)>;
}

// The low half of a 64-bit product, and the three products that make its high half.
class Product64<RegisterOperand tuple, Instruction low, Instruction high, Instruction sum> {
  dag Result = (REG_SEQUENCE tuple, (low LowA, LowB), sub0,
                             (sum (high LowA, LowB), (sum (low LowA, HighB), (low HighA, LowB))), sub1);
}

defm : BinaryPats<add_or_ptradd, i32, S_ADD_I32, V_ADD_U32_e64>;
defm : BinaryPats<add_or_ptradd, i64, S_ADD_U64_PSEUDO, V_ADD_U64_PSEUDO>;
defm : BinaryPats<sub, i32, S_SUB_I32, V_SUB_U32_e64>;
defm : BinaryPats<sub, i64, S_SUB_U64_PSEUDO, V_SUB_U64_PSEUDO>;
defm : BinaryPats<mul, i32, S_MUL_I32, V_MUL_LO_U32_e64>;
def : UniformPat<mul, i64, Product64<SReg_64, S_MUL_I32, S_MUL_HI_U32, S_ADD_I32>.Result>;
def : DivergentPat<mul, i64, Product64<VReg_64, V_MUL_LO_U32_e64, V_MUL_HI_U32_e64, V_ADD_U32_e64>.Result>;
def : GCNPat<(mul_u24 i32:$a, i32:$b), (V_MUL_U32_U24_e64 $a, $b)>;
def : GCNPat<(mul_i24 i32:$a, i32:$b), (V_MUL_I32_I24_e64 $a, $b)>;

let SubtargetPredicate = isGFX7GFX8 in {
  def : DivergentPat<add_or_ptradd, i32, (V_ADD_CO_U32_e64 $a, $b)>;
  def : DivergentPat<sub, i32, (V_SUB_CO_U32_e64 $a, $b)>;
  def : GCNPat<(mul i64:$a, i64:$b), Product64<VReg_64, V_MUL_LO_U32_e64, V_MUL_HI_U32_e64, V_ADD_CO_U32_e64>.Result>;
}

defm : BitwisePats<and, "AND">;
defm : BitwisePats<or, "OR">;
defm : BitwisePats<xor, "XOR">;
defm : ShiftPats<shl, "LSHL", "_B">;
defm : ShiftPats<srl, "LSHR", "_B">;
defm : ShiftPats<sra, "ASHR", "_I">;

//--- Extensions. Truncations and bitcasts need no instruction. ---//

multiclass ExtensionPats<SDPatternOperator op, ValueType to, ValueType from, dag scalar, dag vector> {
  def : GCNPat<(to (UniformUnaryFrag<op> from:$a)), scalar>;
  def : GCNPat<(to (DivergentUnaryFrag<op> from:$a)), vector>;
}

foreach to = [i16, i32] in {
  defm : ExtensionPats<zext, to, i8, (S_AND_B32 $a, 255), (V_AND_B32_e64 255, $a)>;
  defm : ExtensionPats<sext, to, i8, (S_SEXT_I32_I8 $a), (V_BFE_I32_e64 $a, 0, 8)>;
}
defm : ExtensionPats<zext, i32, i16, (S_AND_B32 $a, 65535), (V_AND_B32_e64 65535, $a)>;
defm : ExtensionPats<sext, i32, i16, (S_SEXT_I32_I16 $a), (V_BFE_I32_e64 $a, 0, 16)>;
defm : ExtensionPats<zext, i64, i32, (REG_SEQUENCE SReg_64, $a, sub0, 0, sub1), (REG_SEQUENCE VReg_64, $a, sub0, 0, sub1)>;
defm : ExtensionPats<sext, i64, i32, (REG_SEQUENCE SReg_64, $a, sub0, (S_ASHR_I32 $a, 31), sub1),
                                     (REG_SEQUENCE VReg_64, $a, sub0, (V_ASHRREV_I32_e64 31, $a), sub1)>;

//--- Two halves in one register ---//

foreach vt = Reg16Types.types in {
  def : UniformPat<concat, vt, (S_PACK_LL_B32_B16 $a, $b)>;
  // The selector takes bytes 0 and 1 of the second source, then bytes 0 and 1 of the first.
  def : DivergentPat<concat, vt, (V_PERM_B32_e64 $b, $a, 0x05040100)>;
  let SubtargetPredicate = isGFX7GFX8 in
    def : UniformPat<concat, vt, (S_OR_B32 (S_AND_B32 $a, 65535), (S_LSHL_B32 $b, 16))>;
  let SubtargetPredicate = isGFX7Only in
    def : DivergentPat<concat, vt, (V_OR_B32_e64 (V_AND_B32_e64 65535, $a), (V_LSHLREV_B32_e64 16, $b))>;
}
