// The patterns of loads, stores and atomics. Each line covers every segment and address mode of one operation,
// and applies on the processors that have its instruction.

// A line names the instruction without its segment, and the fragment without its address space.
// No other lane sees private memory, so an atomic access to it is a plain one by the time it is matched.
class Segments<string op, string node> {
  Instruction Flat = !cast<Instruction>("FLAT_" # op);
  Instruction Global = !cast<Instruction>("GLOBAL_" # op);
  Instruction Scratch = !cast<Instruction>("SCRATCH_" # op);
  PatFrag FlatNode = !cast<PatFrag>(node # "_flat");
  PatFrag GlobalNode = !cast<PatFrag>(node # "_global");
  PatFrag PrivateNode = !cast<PatFrag>(node # "_private");
}

multiclass LoadPats<string op, string node, ValueType vt, string last = ""> {
  defvar s = Segments<op, node>;
  defm : FlatLoadPats<FormOf<s.Flat, last>.Inst, s.FlatNode, vt>;
  defm : GlobalFLATLoadPats<s.Global, s.GlobalNode, vt, last>;
  if !not(s.PrivateNode.IsAtomic) then
    defm : ScratchFLATLoadPats<s.Scratch, s.PrivateNode, vt, last>;
}

multiclass D16LoadPats<string op, string node, ValueType vt> {
  defvar s = Segments<op, node>;
  defm : FlatLoadPats_D16<s.Flat, s.FlatNode, vt>;
  defm : GlobalFLATLoadPats_D16<s.Global, s.GlobalNode, vt>;
  defm : ScratchFLATLoadPats_D16<s.Scratch, s.PrivateNode, vt>;
}

multiclass StorePats<string op, string node, ValueType vt, string last = ""> {
  defvar s = Segments<op, node>;
  // LLVM selects the true16 form of a flat store with a scalar base only when it is atomic.
  defm : FlatStorePats<s.Flat, s.FlatNode, vt, last, !if(s.FlatNode.IsAtomic, last, "")>;
  defm : GlobalFLATStorePats<s.Global, s.GlobalNode, vt, last>;
  if !not(s.PrivateNode.IsAtomic) then
    defm : ScratchFLATStorePats<s.Scratch, s.PrivateNode, vt, last>;
}

multiclass AtomicPats<string op, string node, ValueType vt, ValueType dataVT = vt> {
  defm : FlatAtomicPat<"FLAT_ATOMIC_" # op, node # "_flat", vt, dataVT>;
  defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_" # op, node # "_global", vt, dataVT>;
}

//--- Whole registers. Legalisation turns any other type into dwords, and any atomic one into an integer. ---//

multiclass WholeRegisterPats<string size, list<ValueType> types> {
  foreach vt = types in {
    defm : LoadPats<"LOAD_" # size, "load", vt>;
    defm : StorePats<"STORE_" # size, "store", vt>;
  }
}

defm : WholeRegisterPats<"DWORD", Reg32Types.types>;
defm : WholeRegisterPats<"DWORDX2", VReg_64.RegTypes>;
defm : WholeRegisterPats<"DWORDX3", VReg_96.RegTypes>;
defm : WholeRegisterPats<"DWORDX4", VReg_128.RegTypes>;

defm : LoadPats<"LOAD_DWORD", "atomic_load_32", i32>;
defm : LoadPats<"LOAD_DWORDX2", "atomic_load_64", i64>;
defm : StorePats<"STORE_DWORD", "atomic_store_32", i32>;
defm : StorePats<"STORE_DWORDX2", "atomic_store_64", i64>;

// Only the cooperative atomic intrinsics give these.
defm : LoadPats<"LOAD_DWORDX4", "atomic_load_128", v4i32>;
defm : StorePats<"STORE_DWORDX4", "atomic_store_128", v4i32>;

//--- Bytes and halves, from and to 32-bit values. As in LLVM, an atomic one stays a 16-bit value. ---//

defm : LoadPats<"LOAD_UBYTE", "az_extloadi8", i32>;
defm : LoadPats<"LOAD_SBYTE", "sextloadi8", i32>;
defm : LoadPats<"LOAD_USHORT", "az_extloadi16", i32>;
defm : LoadPats<"LOAD_SSHORT", "sextloadi16", i32>;

defm : StorePats<"STORE_BYTE", "truncstorei8", i32>;
defm : StorePats<"STORE_SHORT", "truncstorei16", i32>;

//--- The same for 16-bit values, which true16 keeps in half a register ---//

// A load into half a register is a D16 load, so SRAM ECC rules it out.
def LoadsWholeRegisters : Predicate<(not (all_of UseRealTrue16Insts, D16PreservesUnusedBits))>;

let True16Predicate = LoadsWholeRegisters in {
  defm : LoadPats<"LOAD_UBYTE", "az_extloadi8", i16>;
  defm : LoadPats<"LOAD_SBYTE", "sextloadi8", i16>;
  defm : LoadPats<"LOAD_USHORT", "load", i16>;
  defm : LoadPats<"LOAD_UBYTE", "atomic_load_8", i16>;
  defm : LoadPats<"LOAD_USHORT", "atomic_load_16", i16>;
}

defm : LoadPats<"LOAD_UBYTE_D16", "az_extloadi8", i16, "_t16">;
defm : LoadPats<"LOAD_SBYTE_D16", "sextloadi8", i16, "_t16">;
defm : LoadPats<"LOAD_SHORT_D16", "load", i16, "_t16">;
defm : LoadPats<"LOAD_UBYTE_D16", "atomic_load_8", i16, "_t16">;
defm : LoadPats<"LOAD_SHORT_D16", "atomic_load_16", i16, "_t16">;

foreach last = ["", "_t16"] in
  let True16Predicate = !if(!empty(last), NotUseRealTrue16Insts, UseRealTrue16Insts) in {
    defm : StorePats<"STORE_BYTE", "truncstorei8", i16, last>;
    defm : StorePats<"STORE_SHORT", "store", i16, last>;
    defm : StorePats<"STORE_BYTE", "atomic_store_8", i16, last>;
    defm : StorePats<"STORE_SHORT", "atomic_store_16", i16, last>;
  }

//--- One half of a packed register ---//

let OtherPredicates = [D16PreservesUnusedBits] in {
  defm : D16LoadPats<"LOAD_UBYTE_D16", "az_extloadi8_d16_lo", v2i16>;
  defm : D16LoadPats<"LOAD_SBYTE_D16", "sextloadi8_d16_lo", v2i16>;
  defm : D16LoadPats<"LOAD_SHORT_D16", "load_d16_lo", v2i16>;
  defm : D16LoadPats<"LOAD_UBYTE_D16_HI", "az_extloadi8_d16_hi", v2i16>;
  defm : D16LoadPats<"LOAD_SBYTE_D16_HI", "sextloadi8_d16_hi", v2i16>;
  defm : D16LoadPats<"LOAD_SHORT_D16_HI", "load_d16_hi", v2i16>;
}

// The shift adds 8 to the complexity, so these outrank the plain stores.
defm : StorePats<"STORE_BYTE_D16_HI", "truncstorei8_hi16", i32>;
defm : StorePats<"STORE_SHORT_D16_HI", "truncstorei16_hi16", i32>;

//--- Read-modify-write operations. Whatever has no pattern here becomes a compare-and-swap loop. ---//

foreach vt = [i32, i64] in {
  defvar x2 = !if(!eq(vt.Size, 64), "_X2", "");
  defm : AtomicPats<"SWAP" # x2, "atomic_swap", vt>;
  defm : AtomicPats<"ADD" # x2, "atomic_load_add", vt>;
  defm : AtomicPats<"SUB" # x2, "atomic_load_sub", vt>;
  defm : AtomicPats<"AND" # x2, "atomic_load_and", vt>;
  defm : AtomicPats<"OR" # x2, "atomic_load_or", vt>;
  defm : AtomicPats<"XOR" # x2, "atomic_load_xor", vt>;
  defm : AtomicPats<"SMIN" # x2, "atomic_load_min", vt>;
  defm : AtomicPats<"SMAX" # x2, "atomic_load_max", vt>;
  defm : AtomicPats<"UMIN" # x2, "atomic_load_umin", vt>;
  defm : AtomicPats<"UMAX" # x2, "atomic_load_umax", vt>;
  defm : AtomicPats<"INC" # x2, "atomic_load_uinc_wrap", vt>;
  defm : AtomicPats<"DEC" # x2, "atomic_load_udec_wrap", vt>;
}

defm : AtomicPats<"CMPSWAP", "AMDGPUatomic_cmp_swap", i32, v2i32>;
defm : AtomicPats<"CMPSWAP_X2", "AMDGPUatomic_cmp_swap", i64, v2i64>;
defm : AtomicPats<"COND_SUB_U32", "atomic_load_usub_cond", i32>;
defm : FlatAtomicPat<"FLAT_ATOMIC_CSUB_U32", "atomic_load_usub_sat_flat", i32>;
defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_CSUB", "atomic_load_usub_sat_global", i32>;

defm : AtomicPats<"ADD_F32", "atomic_load_fadd", f32>;
defm : AtomicPats<"ADD_F64", "atomic_load_fadd", f64>;
defm : AtomicPats<"PK_ADD_F16", "atomic_load_fadd", v2f16>;
defm : AtomicPats<"PK_ADD_BF16", "atomic_load_fadd", v2bf16>;
defm : AtomicPats<"FMIN", "atomic_load_fmin", f32>;
defm : AtomicPats<"FMAX", "atomic_load_fmax", f32>;
defm : AtomicPats<"MIN_F64", "atomic_load_fmin", f64>;
defm : AtomicPats<"MAX_F64", "atomic_load_fmax", f64>;
