// Opcodes and mnemonics outside the FLAT family: what arithmetic.td selects, and what its pseudos and copies become.
//
// An instruction has the encoding that is named like it, in lower case and without `_e32` or `_e64`, unless its
// `EncodingName` field names another. Bit n of its `Negate` field, if it has one, negates source n.

// `name` is gfx9's mnemonic.
//
// `format` is the bit layout: SOP1, SOP2, SOPC, SOPP, SMEM, DS, VOP1, VOP3, VOP3P or DPP. VALU is VOP3, shortened to
// VOP1 or VOP2 where the operands allow it. Its opcodes are those of VOP3, from which the short ones follow.
//
// `operands` lists the results, then `=`, then the sources, each as a letter and a width:
//   v, a, s  VGPRs, AGPRs or SGPRs                 m  a lane mask, as wide as the wave
//   x        a VGPR, an SGPR or a constant         i  an immediate field
//   c        an SGPR or a constant
//
// `opcodes` are those of gfx7, gfx8 and gfx9, gfx10, gfx11, and gfx12, with -1 for none. `lacking` lists the families
// that lack the instruction though their column has it. Each of `renames` is a family and its mnemonic from then on.
class NonFlatEncoding<string name, string format, string operands, list<int> opcodes,
                      list<list<string>> renames = [], list<string> lacking = []> : TargetData {
  string Name = name;
  string Format = format;
  string Operands = operands;
  list<int> Opcodes = opcodes;
  list<list<string>> Renames = renames;
  list<string> Lacking = lacking;
  bit IsTranscendental = 0; // it runs on the slower unit, which has hazards of its own
  bit ReadsVCC = 0;         // it reads VCC without an operand
}

//--- Scalar ---//

def : NonFlatEncoding<"s_mov_b32", "SOP1", "s32 = c32", [0x3, 0x0, 0x3, 0x0, 0x0]>;
def : NonFlatEncoding<"s_sext_i32_i8", "SOP1", "s32 = c32", [0x19, 0x16, 0x19, 0xe, 0xe]>;
def : NonFlatEncoding<"s_sext_i32_i16", "SOP1", "s32 = c32", [0x1a, 0x17, 0x1a, 0xf, 0xf]>;
def : NonFlatEncoding<"s_mov_b64", "SOP1", "s64 = c64", [0x4, 0x1, 0x4, 0x1, 0x1]>;
def : NonFlatEncoding<"s_setpc_b64", "SOP1", "= s64", [0x20, 0x1d, 0x20, 0x48, 0x48], [["gfx1250", "s_set_pc_i64"]]>;
def : NonFlatEncoding<"s_add_i32", "SOP2", "s32 = c32 c32", [0x2, 0x2, 0x2, 0x2, 0x2], [["gfx12", "s_add_co_i32"]]>;
def : NonFlatEncoding<"s_sub_i32", "SOP2", "s32 = c32 c32", [0x3, 0x3, 0x3, 0x3, 0x3], [["gfx12", "s_sub_co_i32"]]>;
def : NonFlatEncoding<"s_add_u32", "SOP2", "s32 = c32 c32", [0x0, 0x0, 0x0, 0x0, 0x0], [["gfx12", "s_add_co_u32"]]>;
def : NonFlatEncoding<"s_sub_u32", "SOP2", "s32 = c32 c32", [0x1, 0x1, 0x1, 0x1, 0x1], [["gfx12", "s_sub_co_u32"]]>;
def : NonFlatEncoding<"s_addc_u32", "SOP2", "s32 = c32 c32", [0x4, 0x4, 0x4, 0x4, 0x4], [["gfx12", "s_add_co_ci_u32"]]>;
def : NonFlatEncoding<"s_subb_u32", "SOP2", "s32 = c32 c32", [0x5, 0x5, 0x5, 0x5, 0x5], [["gfx12", "s_sub_co_ci_u32"]]>;
def : NonFlatEncoding<"s_and_b32", "SOP2", "s32 = c32 c32", [0xe, 0xc, 0xe, 0x16, 0x16]>;
def : NonFlatEncoding<"s_or_b32", "SOP2", "s32 = c32 c32", [0x10, 0xe, 0x10, 0x18, 0x18]>;
def : NonFlatEncoding<"s_xor_b32", "SOP2", "s32 = c32 c32", [0x12, 0x10, 0x12, 0x1a, 0x1a]>;
def : NonFlatEncoding<"s_lshl_b32", "SOP2", "s32 = c32 c32", [0x1e, 0x1c, 0x1e, 0x8, 0x8]>;
def : NonFlatEncoding<"s_lshr_b32", "SOP2", "s32 = c32 c32", [0x20, 0x1e, 0x20, 0xa, 0xa]>;
def : NonFlatEncoding<"s_ashr_i32", "SOP2", "s32 = c32 c32", [0x22, 0x20, 0x22, 0xc, 0xc]>;
def : NonFlatEncoding<"s_mul_i32", "SOP2", "s32 = c32 c32", [0x26, 0x24, 0x26, 0x2c, 0x2c]>;
def : NonFlatEncoding<"s_mul_hi_u32", "SOP2", "s32 = c32 c32", [-1, 0x2c, 0x35, 0x2d, 0x2d], [], ["gfx8"]>;
def : NonFlatEncoding<"s_pack_ll_b32_b16", "SOP2", "s32 = c32 c32", [-1, 0x32, 0x32, 0x32, 0x32], [], ["gfx8"]>;
def : NonFlatEncoding<"s_and_b64", "SOP2", "s64 = c64 c64", [0xf, 0xd, 0xf, 0x17, 0x17]>;
def : NonFlatEncoding<"s_or_b64", "SOP2", "s64 = c64 c64", [0x11, 0xf, 0x11, 0x19, 0x19]>;
def : NonFlatEncoding<"s_xor_b64", "SOP2", "s64 = c64 c64", [0x13, 0x11, 0x13, 0x1b, 0x1b]>;
def : NonFlatEncoding<"s_lshl_b64", "SOP2", "s64 = c64 c32", [0x1f, 0x1d, 0x1f, 0x9, 0x9]>;
def : NonFlatEncoding<"s_lshr_b64", "SOP2", "s64 = c64 c32", [0x21, 0x1f, 0x21, 0xb, 0xb]>;
def : NonFlatEncoding<"s_ashr_i64", "SOP2", "s64 = c64 c32", [0x23, 0x21, 0x23, 0xd, 0xd]>;
def : NonFlatEncoding<"s_endpgm", "SOPP", "=", [0x1, 0x1, 0x1, 0x30, 0x30]>;
def : NonFlatEncoding<"s_nop", "SOPP", "= i", [0x0, 0x0, 0x0, 0x0, 0x0]>;
def : NonFlatEncoding<"s_waitcnt_depctr", "SOPP", "= i", [-1, -1, 0x23, 0x8, 0x8], [["gfx12", "s_wait_alu"]]>;

//--- Vector ---//

def : NonFlatEncoding<"v_mov_b32", "VALU", "v32 = x32", [0x181, 0x141, 0x181, 0x181, 0x181]>;
def : NonFlatEncoding<"v_readfirstlane_b32", "VOP1", "s32 = v32", [0x2, 0x2, 0x2, 0x2, 0x2]>;
def : NonFlatEncoding<"v_and_b32", "VALU", "v32 = x32 x32", [0x11b, 0x113, 0x11b, 0x11b, 0x11b]>;
def : NonFlatEncoding<"v_or_b32", "VALU", "v32 = x32 x32", [0x11c, 0x114, 0x11c, 0x11c, 0x11c]>;
def : NonFlatEncoding<"v_xor_b32", "VALU", "v32 = x32 x32", [0x11d, 0x115, 0x11d, 0x11d, 0x11d]>;
def : NonFlatEncoding<"v_lshlrev_b32", "VALU", "v32 = x32 x32", [0x11a, 0x112, 0x11a, 0x118, 0x118]>;
def : NonFlatEncoding<"v_lshrrev_b32", "VALU", "v32 = x32 x32", [0x116, 0x110, 0x116, 0x119, 0x119]>;
def : NonFlatEncoding<"v_ashrrev_i32", "VALU", "v32 = x32 x32", [0x118, 0x111, 0x118, 0x11a, 0x11a]>;
def : NonFlatEncoding<"v_mul_lo_u32", "VALU", "v32 = x32 x32", [0x169, 0x285, 0x169, 0x32c, 0x32c]>;
def : NonFlatEncoding<"v_mul_hi_u32", "VALU", "v32 = x32 x32", [0x16a, 0x286, 0x16a, 0x32d, 0x32d]>;
def : NonFlatEncoding<"v_mul_u32_u24", "VALU", "v32 = x32 x32", [0x10b, 0x108, 0x10b, 0x10b, 0x10b]>;
def : NonFlatEncoding<"v_mul_i32_i24", "VALU", "v32 = x32 x32", [0x109, 0x106, 0x109, 0x109, 0x109]>;
def : NonFlatEncoding<"v_add_u32", "VALU", "v32 = x32 x32", [-1, 0x134, 0x125, 0x125, 0x125],
                      [["gfx10", "v_add_nc_u32"]], ["gfx8"]>;
def : NonFlatEncoding<"v_add_co_u32", "VALU", "v32 m = x32 x32", [0x125, 0x119, 0x30f, 0x300, 0x300],
                      [["gfx7", "v_add_i32"], ["gfx8", "v_add_u32"], ["gfx9", "v_add_co_u32"]]>;
def : NonFlatEncoding<"v_addc_co_u32", "VALU", "v32 m = x32 x32 m", [0x128, 0x11c, 0x128, 0x120, 0x120],
                      [["gfx7", "v_addc_u32"], ["gfx9", "v_addc_co_u32"], ["gfx10", "v_add_co_ci_u32"]]>;
def : NonFlatEncoding<"v_sub_u32", "VALU", "v32 = x32 x32", [-1, 0x135, 0x126, 0x126, 0x126],
                      [["gfx10", "v_sub_nc_u32"]], ["gfx8"]>;
def : NonFlatEncoding<"v_sub_co_u32", "VALU", "v32 m = x32 x32", [0x126, 0x11a, 0x310, 0x301, 0x301],
                      [["gfx7", "v_sub_i32"], ["gfx8", "v_sub_u32"], ["gfx9", "v_sub_co_u32"]]>;
def : NonFlatEncoding<"v_subb_co_u32", "VALU", "v32 m = x32 x32 m", [0x129, 0x11d, 0x129, 0x121, 0x121],
                      [["gfx7", "v_subb_u32"], ["gfx9", "v_subb_co_u32"], ["gfx10", "v_sub_co_ci_u32"]]>;
def : NonFlatEncoding<"v_bfe_i32", "VALU", "v32 = x32 x32 x32", [0x149, 0x1c9, 0x149, 0x211, 0x211]>;
def : NonFlatEncoding<"v_perm_b32", "VALU", "v32 = x32 x32 x32", [-1, 0x1ed, 0x344, 0x244, 0x244]>;
def : NonFlatEncoding<"v_lshl_b64", "VALU", "v64 = x64 x32", [0x161, -1, -1, -1, -1]>;
def : NonFlatEncoding<"v_lshr_b64", "VALU", "v64 = x64 x32", [0x162, -1, -1, -1, -1]>;
def : NonFlatEncoding<"v_ashr_i64", "VALU", "v64 = x64 x32", [0x163, -1, -1, -1, -1]>;
def : NonFlatEncoding<"v_lshlrev_b64", "VALU", "v64 = x32 x64", [-1, 0x28f, 0x2ff, 0x33c, 0x11f]>;
def : NonFlatEncoding<"v_lshrrev_b64", "VALU", "v64 = x32 x64", [-1, 0x290, 0x300, 0x33d, 0x33d]>;
def : NonFlatEncoding<"v_ashrrev_i64", "VALU", "v64 = x32 x64", [-1, 0x291, 0x301, 0x33e, 0x33e]>;
def : NonFlatEncoding<"v_lshl_add_u64", "VALU", "v64 = x64 x32 x64", [-1, 0x208, -1, -1, 0x252],
                      [], ["gfx8", "gfx9", "gfx90a", "gfx12"]>;

//--- Copies of halves and of accumulator registers ---//

def : NonFlatEncoding<"v_mov_b16", "VOP3", "v16 = v16", [-1, -1, -1, 0x19c, 0x19c]>;
def : NonFlatEncoding<"v_xor_b16", "VOP3", "v16 = v16 v16", [-1, -1, -1, 0x364, 0x364]>;
def : NonFlatEncoding<"v_accvgpr_read_b32", "VOP3P", "v32 = a32", [-1, 0x58, -1, -1, -1], [], ["gfx8", "gfx9"]>;
def : NonFlatEncoding<"v_accvgpr_write_b32", "VOP3P", "a32 = x32", [-1, 0x59, -1, -1, -1], [], ["gfx8", "gfx9"]>;
def : NonFlatEncoding<"v_accvgpr_mov_b32", "VOP1", "a32 = a32", [-1, 0x52, -1, -1, -1], [], ["gfx8", "gfx9"]>;
