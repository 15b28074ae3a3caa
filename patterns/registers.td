// Register classes and operand kinds.
//
// Banks:
//   "vgpr", "sgpr"  that kind of register
//   "agpr"          an accumulator register, which no pattern selects
//   "av"            a VGPR, or an AGPR on processors whose memory instructions can use those
//   "vsrc"          a VGPR, or an SGPR or a constant as far as the constant bus allows
//   "ssrc"          an SGPR or a constant
//   "mask"          one bit for each lane, in as many SGPRs as the wave needs
// Tuples are aligned on the processors that ask for it.

class RegisterTypes<list<ValueType> members> {
  list<ValueType> types = members;
}

def Reg16Types : RegisterTypes<[i16, f16, bf16]>;
def Reg32Types : RegisterTypes<[i32, f32, v2i16, v2f16, v2bf16]>;
def Reg64Types : RegisterTypes<[i64, f64, v2i32, v2f32, v4i16, v4f16, v4bf16]>;
def Reg96Types : RegisterTypes<[v3i32, v3f32]>;
def Reg128Types : RegisterTypes<[v4i32, v4f32, v2i64, v2f64, v8i16, v8f16, v8bf16]>;

// A narrow value sits in the low bits of a register, and the bits above it are arbitrary.
class RegisterClass<string bank, int size> : RegisterOperand<bank, size,
    !cond(!eq(size, 16) : !listconcat(Reg16Types.types, [i8]),
          !eq(size, 32) : !listconcat(Reg32Types.types, Reg16Types.types, [i8]),
          !eq(size, 64) : Reg64Types.types,
          !eq(size, 96) : Reg96Types.types,
          !eq(size, 128) : Reg128Types.types,
          true : []<ValueType>)>;

def VGPROp_16 : RegisterClass<"vgpr", 16>;
def VGPR_32 : RegisterClass<"vgpr", 32>;
def SReg_32 : RegisterClass<"sgpr", 32>;

foreach size = [64, 96, 128, 256, 512, 1024] in {
  def VReg_ # size : RegisterClass<"vgpr", size>;
  def SReg_ # size : RegisterClass<"sgpr", size>;
}

foreach size = [32, 64, 96, 128] in
  def AVLdSt_ # size : RegisterClass<"av", size>;

def AGPR_32 : RegisterClass<"agpr", 32>;
def AReg_64 : RegisterClass<"agpr", 64>;
def AReg_128 : RegisterClass<"agpr", 128>;

foreach size = [32, 64] in {
  def VSrc_b # size : RegisterClass<"vsrc", size>;
  def SSrc_b # size : RegisterClass<"ssrc", size>;
}

def LaneMask : RegisterOperand<"mask", 1, [i1]>;

def i32imm : ImmediateOperand<?>;
def flat_offset : ImmediateOperand<?>;
def CPol_0 : ImmediateOperand<0>;
def CPol_GLC1 : ImmediateOperand<1>;
def Modifier_0 : ImmediateOperand<0>; // clamp, source modifiers and the like, switched off

def EXEC : Register<"exec">;
def FLAT_SCR : Register<"flat_scr">;
def M0 : Register<"m0">;
def SCC : Register<"scc">;
def VCC : Register<"vcc">;
def ASYNCcnt : Register<"asynccnt">;

def lo16 : SubRegIndex<16, 0>;
def hi16 : SubRegIndex<16, 16>;
foreach index = 0...3 in
  def sub # index : SubRegIndex<32, !mul(32, index)>;
def sub0_sub1 : SubRegIndex<64, 0>;
def sub2_sub3 : SubRegIndex<64, 64>;
