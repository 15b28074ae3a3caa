// The FLAT family of the small target.

class FLAT_Pseudo<string mnemonic, dag results, dag inputs> : Instruction, SIMCInstr<NAME, SIEncodingFamily.NONE> {
  let OutOperandList = results;
  let InOperandList = inputs;
  let Uses = [EXEC];
  let Predicates = [HasGlobal];
  string Mnemonic = mnemonic;
  bit is_flat_global = 1;
  bit IsAtomicRet = 0;
}

class FLAT_Real<bits<7> opcode, FLAT_Pseudo pseudo> : Instruction, SIMCInstr<pseudo.PseudoInstr, SIEncodingFamily.VI> {
  let AsmString = pseudo.Mnemonic # " $operands";
  let Predicates = pseudo.Predicates;
  bits<64> Inst;
  let Inst{24-18} = opcode;
}

defvar Modifiers = (ins flat_offset:$offset, CPol_0:$cpol);

multiclass Load<string mnemonic, int opcode, SDPatternOperator node> {
  let mayLoad = 1 in {
    def "" : FLAT_Pseudo<mnemonic, (outs VGPR_32:$vdst), !con((ins VReg_64:$vaddr), Modifiers)>;
    def _SADDR : FLAT_Pseudo<mnemonic, (outs VGPR_32:$vdst), !con((ins SReg_64:$saddr, VGPR_32:$vaddr), Modifiers)>;
  }
  foreach form = ["", "_SADDR"] in
    def NAME # form # _vi : FLAT_Real<opcode, !cast<FLAT_Pseudo>(NAME # form)>;

  let Predicates = [HasGlobal] in {
    def : Pat<(i32 (node (GlobalOffset i64:$vaddr, i32:$offset))), (!cast<Instruction>(NAME) $vaddr, $offset)>;
    let AddedComplexity = 1 in
      def : Pat<(i32 (node (GlobalSAddr (i64 SReg_64:$saddr), (i32 VGPR_32:$lane), i32:$offset))),
                (!cast<Instruction>(NAME # "_SADDR") $saddr, $lane, $offset)>;
  }
}

defm GLOBAL_LOAD_DWORD : Load<"global_load_dword", 20, load_global>;
defm GLOBAL_LOAD_SBYTE : Load<"global_load_sbyte", 17, sextloadi8_global>;

let mayLoad = 1 in
  def GLOBAL_LOAD_DWORDX3 : FLAT_Pseudo<"global_load_dwordx3", (outs VReg_96:$vdst), !con((ins VReg_64:$vaddr), Modifiers)>;
def GLOBAL_LOAD_DWORDX3_vi : FLAT_Real<22, GLOBAL_LOAD_DWORDX3>;
def : Pat<(v3i32 (load_global (GlobalOffset i64:$vaddr, i32:$offset))), (GLOBAL_LOAD_DWORDX3 $vaddr, $offset)>;

let mayStore = 1 in
  def GLOBAL_STORE_DWORD : FLAT_Pseudo<"global_store_dword", (outs), !con((ins VReg_64:$vaddr, VGPR_32:$vdata), Modifiers)>;
def GLOBAL_STORE_DWORD_vi : FLAT_Real<28, GLOBAL_STORE_DWORD>;
def : Pat<(store_global i32:$data, (GlobalOffset i64:$vaddr, i32:$offset)), (GLOBAL_STORE_DWORD $vaddr, $data, $offset)>;

let Predicates = [HasNand] in {
  let mayLoad = 1, mayStore = 1, IsAtomicRet = 1 in
    def GLOBAL_ATOMIC_NAND_RTN : FLAT_Pseudo<"global_atomic_nand", (outs VGPR_32:$vdst),
                                             (ins VReg_64:$vaddr, VGPR_32:$vdata, flat_offset:$offset, CPol_1:$cpol)>;
  def : Pat<(i32 (nand_global (GlobalOffset i64:$vaddr, i32:$offset), i32:$data)),
            (GLOBAL_ATOMIC_NAND_RTN $vaddr, $data, $offset)>;
}
def GLOBAL_ATOMIC_NAND_RTN_vi : FLAT_Real<99, GLOBAL_ATOMIC_NAND_RTN>;
