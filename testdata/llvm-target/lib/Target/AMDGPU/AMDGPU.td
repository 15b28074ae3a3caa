// A very small target in the shape of LLVM's AMDGPU one, for testing `--patterns=DIR`. It is built on an installed
// Target.td, and has the classes and fields that the import reads.

include "llvm/Target/Target.td"

def FeatureFlat : SubtargetFeature<"flat-address-space", "FlatAddressSpace", "true", "">;
def FeatureGlobal : SubtargetFeature<"flat-global-insts", "FlatGlobalInsts", "true", "", [FeatureFlat]>;
def FeatureNand : SubtargetFeature<"nand-insts", "HasNandInsts", "true", "">;

def : ProcessorModel<"gfx900", NoSchedModel, [FeatureGlobal]>;
def : ProcessorModel<"gfx906", NoSchedModel, [FeatureGlobal, FeatureNand]>;

def HasGlobal : Predicate<"Subtarget->hasFlatGlobalInsts()">;
def HasNand : Predicate<"Subtarget->hasNandInsts() && Subtarget->getGeneration() < AMDGPUSubtarget::GFX10">;

def R0 : Register<"r0">;
def EXEC : Register<"exec">;

class Registers<ValueType type, bit isVector> : RegisterClass<"AMDGPU", [type], 32, (add R0)> {
  bit HasVGPR = isVector;
  bit HasSGPR = !not(isVector);
}

def VGPR_32 : Registers<i32, true>;
def VReg_64 : Registers<i64, true>;
def VReg_96 : Registers<v3i32, true>;
def SReg_64 : Registers<i64, false>;
def flat_offset : Operand<i32>;
def CPol_0 : OperandWithDefaultOps<i32, (ops (i32 0))>;
def CPol_1 : OperandWithDefaultOps<i32, (ops (i32 1))>;

def SIEncodingFamily {
  int NONE = -1;
  int VI = 1;
}

class SIMCInstr<string pseudo, int family> {
  string PseudoInstr = pseudo;
  int Subtarget = family;
}

def GlobalOffset : ComplexPattern<iPTR, 2, "SelectGlobalOffset", [], [], -10>;
def GlobalSAddr : ComplexPattern<iPTR, 3, "SelectGlobalSAddr", [], [], -10>;

let AddressSpaces = [1] in {
  let IsLoad = 1 in {
    def load_global : PatFrag<(ops node:$ptr), (load node:$ptr)>;
    def sextloadi8_global : PatFrag<(ops node:$ptr), (sextloadi8 node:$ptr)>;
  }
  let IsStore = 1 in def store_global : PatFrag<(ops node:$value, node:$ptr), (store node:$value, node:$ptr)>;
  let IsAtomic = 1 in def nand_global : PatFrag<(ops node:$ptr, node:$data), (atomic_load_nand node:$ptr, node:$data)>;
}

include "FLATInstructions.td"
