// The accesses outside the FLAT family: scalar loads and LDS.

// Selectors in the toy backend's own Rust code. Each gives a base and an immediate.
def ScalarAddress : ComplexPattern<i64, 2>;
def LdsAddress : ComplexPattern<i32, 2>;

// Whether lowering has left a load to the scalar unit.
def IsScalarLoad : NodePredicate;

def scalar_load : PatFrag<(ops node:$ptr), (ld node:$ptr)> {
  let Predicates = [IsScalarLoad];
}

class ScalarLoadPat<string size, ValueType vt, RegisterOperand reg>
    : GCNPat<(vt (scalar_load (ScalarAddress i64:$base, i32:$offset))),
             (Plain<"s_load_" # size, reg, [SReg_64, i32imm]> $base, $offset)>;

def : ScalarLoadPat<"dword", i32, SReg_32>;
def : ScalarLoadPat<"dwordx2", i64, SReg_64>;
def : ScalarLoadPat<"dwordx4", v4i32, SReg_128>;

class InLds<dag operands, dag fragment> : PatFrag<operands, fragment> {
  let AddressSpaces = [3];
}

class SizedInLds<dag operands, dag fragment, ValueType memory, list<string> extensions> : InLds<operands, fragment> {
  let MemoryVT = memory;
  let Extensions = extensions;
}

defvar Lds = (LdsAddress i32:$base, i32:$offset);

class LdsLoadPat<string size, ValueType memory, string extension, ValueType vt = i32, RegisterOperand reg = VGPR_32>
    : GCNPat<(vt (SizedInLds<(ops node:$ptr), (ld node:$ptr), memory, [extension]> Lds)),
             (Plain<"ds_read_" # size, reg, [VGPR_32, i32imm]> $base, $offset)>;

class LdsStorePat<ValueType memory, ValueType vt = i32, RegisterOperand reg = VGPR_32>
    : GCNPat<(SizedInLds<(ops node:$value, node:$ptr), (st node:$value, node:$ptr), memory, ["none", "truncate"]>
             vt:$value, Lds),
             (Effect<"ds_write_b" # memory.Size, [VGPR_32, reg, i32imm]> $base, $value, $offset)>;

foreach memory = [i8, i16] in {
  def : LdsLoadPat<"u" # memory.Size, memory, "zero">;
  def : LdsLoadPat<"i" # memory.Size, memory, "sign">;
  def : LdsStorePat<memory>;
}

multiclass LdsPats<ValueType vt, RegisterOperand reg> {
  def : LdsLoadPat<"b" # vt.Size, vt, "none", vt, reg>;
  def : LdsStorePat<vt, vt, reg>;
}

defm : LdsPats<i32, VGPR_32>;
defm : LdsPats<i64, VReg_64>;
defm : LdsPats<v4i32, VReg_128>;

class LdsAtomicPat<SDPatternOperator op, string name, string kind, ValueType vt, RegisterOperand reg>
    : GCNPat<(vt (InLds<(ops node:$ptr, node:$data), (op node:$ptr, node:$data)> Lds, vt:$data)),
             (Plain<"ds_" # name # "_rtn_" # kind # vt.Size, reg, [VGPR_32, reg, i32imm]> $base, $data, $offset)>;

class LdsCompareSwapPat<ValueType vt, dag result>
    : GCNPat<(vt (InLds<(ops node:$ptr, node:$old, node:$new), (SDNode<"cmpxchg"> node:$ptr, node:$old, node:$new)>
                     Lds, vt:$expected, vt:$new)),
             result>;

multiclass LdsAtomicPats<ValueType vt, ValueType float, RegisterOperand reg> {
  foreach names = [["add", "add", "u"], ["sub", "sub", "u"], ["and", "and", "b"], ["or", "or", "b"],
                   ["xor", "xor", "b"], ["min", "min", "i"], ["max", "max", "i"], ["umin", "min", "u"],
                   ["umax", "max", "u"], ["uinc_wrap", "inc", "u"], ["udec_wrap", "dec", "u"]] in
    def : LdsAtomicPat<!cast<SDNode>("atomic_load_" # names[0]), names[1], names[2], vt, reg>;
  def : LdsAtomicPat<atomic_load_fmin, "min", "f", float, reg>;
  def : LdsAtomicPat<atomic_load_fmax, "max", "f", float, reg>;
  foreach type = [vt, float] in
    def : LdsAtomicPat<atomic_swap, "wrxchg", "b", type, reg>;

  // gfx11 exchanged its operands.
  defvar swap = Plain<"ds_cmpst_rtn_b" # vt.Size, reg, [VGPR_32, reg, reg, i32imm]>;
  let SubtargetPredicate = isGFX940Plus in def : LdsCompareSwapPat<vt, (swap $base, $expected, $new, $offset)>;
  let SubtargetPredicate = isGFX11Plus in def : LdsCompareSwapPat<vt, (swap $base, $new, $expected, $offset)>;
}

defm : LdsAtomicPats<i32, f32, VGPR_32>;
defm : LdsAtomicPats<i64, f64, VReg_64>;
def : LdsAtomicPat<atomic_load_fadd, "add", "f", f32, VGPR_32>;
let SubtargetPredicate = isGFX940Plus in def : LdsAtomicPat<atomic_load_fadd, "add", "f", f64, VReg_64>;
