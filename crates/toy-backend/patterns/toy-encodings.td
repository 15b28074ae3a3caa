// The encodings that the toy's patterns and its own code need, beyond flatsel's. encodings.td explains the fields.

class ToyEncoding<string name, string format, string operands, int gfx942, int gfx11, int gfx12,
                  list<list<string>> renames = []>
    : NonFlatEncoding<name, format, operands, [-1, gfx942, -1, gfx11, gfx12], renames,
                      ["gfx8", "gfx9", "gfx90a", "gfx1250"]>;

//--- Lane masks, which have 64 bits on CDNA and 32 on RDNA ---//

def : ToyEncoding<"s_and_mask", "SOP2", "m = m m", 0xd, 0x16, 0x16, [["gfx940", "s_and_b64"], ["gfx11", "s_and_b32"]]>;
def : ToyEncoding<"s_or_mask", "SOP2", "m = m m", 0xf, 0x18, 0x18, [["gfx940", "s_or_b64"], ["gfx11", "s_or_b32"]]>;
def : ToyEncoding<"s_xor_mask", "SOP2", "m = m m", 0x11, 0x1a, 0x1a, [["gfx940", "s_xor_b64"], ["gfx11", "s_xor_b32"]]>;
def : ToyEncoding<"s_andn2_mask", "SOP2", "m = m m", 0x13, 0x22, 0x22,
                  [["gfx940", "s_andn2_b64"], ["gfx11", "s_and_not1_b32"]]>;
def : ToyEncoding<"s_cselect_mask", "SOP2", "m = m m", 0xb, 0x30, 0x30,
                  [["gfx940", "s_cselect_b64"], ["gfx11", "s_cselect_b32"]]>;

//--- Scalar arithmetic ---//

def : ToyEncoding<"s_cmp_eq_u32", "SOPC", "= c32 c32", 0x6, 0x6, 0x6>;
def : ToyEncoding<"s_cmp_lg_u32", "SOPC", "= c32 c32", 0x7, 0x7, 0x7>;
def : ToyEncoding<"s_cmp_lt_u32", "SOPC", "= c32 c32", 0xa, 0xa, 0xa>;
def : ToyEncoding<"s_cmp_lt_i32", "SOPC", "= c32 c32", 0x4, 0x4, 0x4>;
def : ToyEncoding<"s_cmp_le_u32", "SOPC", "= c32 c32", 0xb, 0xb, 0xb>;
def : ToyEncoding<"s_cmp_le_i32", "SOPC", "= c32 c32", 0x5, 0x5, 0x5>;
def : ToyEncoding<"s_cmp_gt_u32", "SOPC", "= c32 c32", 0x8, 0x8, 0x8>;
def : ToyEncoding<"s_cmp_gt_i32", "SOPC", "= c32 c32", 0x2, 0x2, 0x2>;
def : ToyEncoding<"s_cmp_ge_u32", "SOPC", "= c32 c32", 0x9, 0x9, 0x9>;
def : ToyEncoding<"s_cmp_ge_i32", "SOPC", "= c32 c32", 0x3, 0x3, 0x3>;
def : ToyEncoding<"s_cselect_b32", "SOP2", "s32 = c32 c32", 0xa, 0x30, 0x30>;
def : ToyEncoding<"s_min_u32", "SOP2", "s32 = c32 c32", 0x7, 0x13, 0x13>;
def : ToyEncoding<"s_min_i32", "SOP2", "s32 = c32 c32", 0x6, 0x12, 0x12>;
def : ToyEncoding<"s_max_u32", "SOP2", "s32 = c32 c32", 0x9, 0x15, 0x15>;
def : ToyEncoding<"s_max_i32", "SOP2", "s32 = c32 c32", 0x8, 0x14, 0x14>;
def : ToyEncoding<"s_bcnt1_i32_b32", "SOP1", "s32 = c32", 0xc, 0x18, 0x18>;
def : ToyEncoding<"s_flbit_i32_b32", "SOP1", "s32 = c32", 0x12, 0xa, 0xa, [["gfx11", "s_clz_i32_u32"]]>;
def : ToyEncoding<"s_ff1_i32_b32", "SOP1", "s32 = c32", 0x10, 0x8, 0x8, [["gfx11", "s_ctz_i32_b32"]]>;
def : ToyEncoding<"s_brev_b32", "SOP1", "s32 = c32", 0x8, 0x4, 0x4>;
def : ToyEncoding<"s_bitset1_b32", "SOP1", "s32 = c32", 0x1a, 0x12, 0x12>;
def : ToyEncoding<"s_getpc_b64", "SOP1", "s64 =", 0x1c, 0x47, 0x47>;

//--- Control ---//

def : ToyEncoding<"s_branch", "SOPP", "= i", 0x2, 0x20, 0x20>;
def : ToyEncoding<"s_cbranch_execz", "SOPP", "= i", 0x8, 0x25, 0x25>;
def : ToyEncoding<"s_trap", "SOPP", "= i", 0x12, 0x10, 0x10>;
def : ToyEncoding<"s_sleep", "SOPP", "= i", 0xe, 0x3, 0x3>;
def : ToyEncoding<"s_sethalt", "SOPP", "= i", 0xd, 0x2, 0x2>;
def : ToyEncoding<"s_sendmsg", "SOPP", "= i", 0x10, 0x36, 0x36>;
def : ToyEncoding<"s_barrier_wait", "SOPP", "= i", -1, -1, 0x14>;
def : ToyEncoding<"s_barrier", "SOPP", "=", 0xa, 0x3d, -1>;
def : ToyEncoding<"s_barrier_signal", "SOP1", "= c32", -1, -1, 0x4e>;
def : ToyEncoding<"s_sendmsg_rtn_b32", "SOP1", "s32 = i", -1, 0x4c, 0x4c>;

//--- Vector integers ---//

def : ToyEncoding<"v_cmp_eq_u32", "VALU", "m = x32 x32", 0xca, 0x4a, 0x4a>;
def : ToyEncoding<"v_cmp_ne_u32", "VALU", "m = x32 x32", 0xcd, 0x4d, 0x4d>;
def : ToyEncoding<"v_cmp_lt_u32", "VALU", "m = x32 x32", 0xc9, 0x49, 0x49>;
def : ToyEncoding<"v_cmp_lt_i32", "VALU", "m = x32 x32", 0xc1, 0x41, 0x41>;
def : ToyEncoding<"v_cmp_le_u32", "VALU", "m = x32 x32", 0xcb, 0x4b, 0x4b>;
def : ToyEncoding<"v_cmp_le_i32", "VALU", "m = x32 x32", 0xc3, 0x43, 0x43>;
def : ToyEncoding<"v_cmp_gt_u32", "VALU", "m = x32 x32", 0xcc, 0x4c, 0x4c>;
def : ToyEncoding<"v_cmp_gt_i32", "VALU", "m = x32 x32", 0xc4, 0x44, 0x44>;
def : ToyEncoding<"v_cmp_ge_u32", "VALU", "m = x32 x32", 0xce, 0x4e, 0x4e>;
def : ToyEncoding<"v_cmp_ge_i32", "VALU", "m = x32 x32", 0xc6, 0x46, 0x46>;
def : ToyEncoding<"v_cmp_eq_u64", "VALU", "m = x64 x64", 0xea, 0x5a, 0x5a>;
def : ToyEncoding<"v_cmp_ne_u64", "VALU", "m = x64 x64", 0xed, 0x5d, 0x5d>;
def : ToyEncoding<"v_cmp_lt_u64", "VALU", "m = x64 x64", 0xe9, 0x59, 0x59>;
def : ToyEncoding<"v_cmp_lt_i64", "VALU", "m = x64 x64", 0xe1, 0x51, 0x51>;
def : ToyEncoding<"v_cmp_le_u64", "VALU", "m = x64 x64", 0xeb, 0x5b, 0x5b>;
def : ToyEncoding<"v_cmp_le_i64", "VALU", "m = x64 x64", 0xe3, 0x53, 0x53>;
def : ToyEncoding<"v_cmp_gt_u64", "VALU", "m = x64 x64", 0xec, 0x5c, 0x5c>;
def : ToyEncoding<"v_cmp_gt_i64", "VALU", "m = x64 x64", 0xe4, 0x54, 0x54>;
def : ToyEncoding<"v_cmp_ge_u64", "VALU", "m = x64 x64", 0xee, 0x5e, 0x5e>;
def : ToyEncoding<"v_cmp_ge_i64", "VALU", "m = x64 x64", 0xe6, 0x56, 0x56>;
def : ToyEncoding<"v_cndmask_b32", "VALU", "v32 = x32 x32 m", 0x100, 0x101, 0x101>;
def : ToyEncoding<"v_min_u32", "VALU", "v32 = x32 x32", 0x10e, 0x113, 0x113>;
def : ToyEncoding<"v_min_i32", "VALU", "v32 = x32 x32", 0x10c, 0x111, 0x111>;
def : ToyEncoding<"v_max_u32", "VALU", "v32 = x32 x32", 0x10f, 0x114, 0x114>;
def : ToyEncoding<"v_max_i32", "VALU", "v32 = x32 x32", 0x10d, 0x112, 0x112>;
def : ToyEncoding<"v_bcnt_u32_b32", "VALU", "v32 = x32 x32", 0x28b, 0x31e, 0x31e>;
def : ToyEncoding<"v_mbcnt_lo_u32_b32", "VALU", "v32 = x32 x32", 0x28c, 0x31f, 0x31f>;
def : ToyEncoding<"v_mbcnt_hi_u32_b32", "VALU", "v32 = x32 x32", 0x28d, 0x320, 0x320>;
def : ToyEncoding<"v_ffbh_u32", "VALU", "v32 = x32", 0x16d, 0x1b9, 0x1b9, [["gfx11", "v_clz_i32_u32"]]>;
def : ToyEncoding<"v_ffbl_b32", "VALU", "v32 = x32", 0x16e, 0x1ba, 0x1ba, [["gfx11", "v_ctz_i32_b32"]]>;
def : ToyEncoding<"v_bfrev_b32", "VALU", "v32 = x32", 0x16c, 0x1b8, 0x1b8>;
def : ToyEncoding<"v_readlane_b32", "VALU", "s32 = v32 c32", 0x289, 0x360, 0x360>;
def : ToyEncoding<"v_mov_b32_dpp", "DPP", "v32 = v32 i", 0x1, 0x1, 0x1>;

//--- Floats ---//

def : ToyEncoding<"v_add_f32", "VALU", "v32 = x32 x32", 0x101, 0x103, 0x103>;
def : ToyEncoding<"v_mul_f32", "VALU", "v32 = x32 x32", 0x105, 0x108, 0x108>;
def : ToyEncoding<"v_min_f32", "VALU", "v32 = x32 x32", 0x10a, 0x10f, 0x115, [["gfx12", "v_min_num_f32"]]>;
def : ToyEncoding<"v_max_f32", "VALU", "v32 = x32 x32", 0x10b, 0x110, 0x116, [["gfx12", "v_max_num_f32"]]>;
def : ToyEncoding<"v_floor_f32", "VALU", "v32 = x32", 0x15f, 0x1a4, 0x1a4>;
def : ToyEncoding<"v_ceil_f32", "VALU", "v32 = x32", 0x15d, 0x1a2, 0x1a2>;
def : ToyEncoding<"v_trunc_f32", "VALU", "v32 = x32", 0x15c, 0x1a1, 0x1a1>;
def : ToyEncoding<"v_rndne_f32", "VALU", "v32 = x32", 0x15e, 0x1a3, 0x1a3>;
def : ToyEncoding<"v_fract_f32", "VALU", "v32 = x32", 0x15b, 0x1a0, 0x1a0>;
let IsTranscendental = 1 in def : ToyEncoding<"v_rcp_f32", "VALU", "v32 = x32", 0x162, 0x1aa, 0x1aa>;
let IsTranscendental = 1 in def : ToyEncoding<"v_rsq_f32", "VALU", "v32 = x32", 0x164, 0x1ae, 0x1ae>;
let IsTranscendental = 1 in def : ToyEncoding<"v_sqrt_f32", "VALU", "v32 = x32", 0x167, 0x1b3, 0x1b3>;
def : ToyEncoding<"v_frexp_mant_f32", "VALU", "v32 = x32", 0x174, 0x1c0, 0x1c0>;
let IsTranscendental = 1 in def : ToyEncoding<"v_exp_f32", "VALU", "v32 = x32", 0x160, 0x1a5, 0x1a5>;
let IsTranscendental = 1 in def : ToyEncoding<"v_log_f32", "VALU", "v32 = x32", 0x161, 0x1a7, 0x1a7>;
let IsTranscendental = 1 in def : ToyEncoding<"v_sin_f32", "VALU", "v32 = x32", 0x169, 0x1b5, 0x1b5>;
let IsTranscendental = 1 in def : ToyEncoding<"v_cos_f32", "VALU", "v32 = x32", 0x16a, 0x1b6, 0x1b6>;
def : ToyEncoding<"v_fma_f32", "VALU", "v32 = x32 x32 x32", 0x1cb, 0x213, 0x213>;
def : ToyEncoding<"v_div_fixup_f32", "VALU", "v32 = x32 x32 x32", 0x1de, 0x227, 0x227>;
let ReadsVCC = 1 in def : ToyEncoding<"v_div_fmas_f32", "VALU", "v32 = x32 x32 x32", 0x1e2, 0x237, 0x237>;
def : ToyEncoding<"v_med3_f32", "VALU", "v32 = x32 x32 x32", 0x1d6, 0x21f, 0x231, [["gfx12", "v_med3_num_f32"]]>;
def : ToyEncoding<"v_div_scale_f32", "VALU", "v32 m = x32 x32 x32", 0x1e0, 0x2fc, 0x2fc>;
def : ToyEncoding<"v_ldexp_f32", "VALU", "v32 = x32 x32", 0x288, 0x31c, 0x31c>;
def : ToyEncoding<"v_frexp_exp_i32_f32", "VALU", "v32 = x32", 0x173, 0x1bf, 0x1bf>;
def : ToyEncoding<"v_cvt_i32_f32", "VALU", "v32 = x32", 0x148, 0x188, 0x188>;
def : ToyEncoding<"v_cvt_u32_f32", "VALU", "v32 = x32", 0x147, 0x187, 0x187>;
def : ToyEncoding<"v_cvt_f32_i32", "VALU", "v32 = x32", 0x145, 0x185, 0x185>;
def : ToyEncoding<"v_cvt_f32_u32", "VALU", "v32 = x32", 0x146, 0x186, 0x186>;
def : ToyEncoding<"v_cmp_class_f32", "VALU", "m = x32 x32", 0x10, 0x7e, 0x7e>;
def : ToyEncoding<"v_cmp_eq_f32", "VALU", "m = x32 x32", 0x42, 0x12, 0x12>;
def : ToyEncoding<"v_cmp_gt_f32", "VALU", "m = x32 x32", 0x44, 0x14, 0x14>;
def : ToyEncoding<"v_cmp_ge_f32", "VALU", "m = x32 x32", 0x46, 0x16, 0x16>;
def : ToyEncoding<"v_cmp_lt_f32", "VALU", "m = x32 x32", 0x41, 0x11, 0x11>;
def : ToyEncoding<"v_cmp_le_f32", "VALU", "m = x32 x32", 0x43, 0x13, 0x13>;
def : ToyEncoding<"v_cmp_lg_f32", "VALU", "m = x32 x32", 0x45, 0x15, 0x15>;
def : ToyEncoding<"v_cmp_o_f32", "VALU", "m = x32 x32", 0x47, 0x17, 0x17>;
def : ToyEncoding<"v_cmp_u_f32", "VALU", "m = x32 x32", 0x48, 0x18, 0x18>;
def : ToyEncoding<"v_cmp_nlg_f32", "VALU", "m = x32 x32", 0x4a, 0x1a, 0x1a>;
def : ToyEncoding<"v_cmp_nle_f32", "VALU", "m = x32 x32", 0x4c, 0x1c, 0x1c>;
def : ToyEncoding<"v_cmp_nlt_f32", "VALU", "m = x32 x32", 0x4e, 0x1e, 0x1e>;
def : ToyEncoding<"v_cmp_nge_f32", "VALU", "m = x32 x32", 0x49, 0x19, 0x19>;
def : ToyEncoding<"v_cmp_ngt_f32", "VALU", "m = x32 x32", 0x4b, 0x1b, 0x1b>;
def : ToyEncoding<"v_cmp_neq_f32", "VALU", "m = x32 x32", 0x4d, 0x1d, 0x1d>;

//--- Doubles ---//

def : ToyEncoding<"v_add_f64", "VALU", "v64 = x64 x64", 0x280, 0x327, 0x102>;
def : ToyEncoding<"v_mul_f64", "VALU", "v64 = x64 x64", 0x281, 0x328, 0x106>;
def : ToyEncoding<"v_min_f64", "VALU", "v64 = x64 x64", 0x282, 0x329, 0x10d, [["gfx12", "v_min_num_f64"]]>;
def : ToyEncoding<"v_max_f64", "VALU", "v64 = x64 x64", 0x283, 0x32a, 0x10e, [["gfx12", "v_max_num_f64"]]>;
def : ToyEncoding<"v_floor_f64", "VALU", "v64 = x64", 0x15a, 0x19a, 0x19a>;
def : ToyEncoding<"v_ceil_f64", "VALU", "v64 = x64", 0x158, 0x198, 0x198>;
def : ToyEncoding<"v_trunc_f64", "VALU", "v64 = x64", 0x157, 0x197, 0x197>;
def : ToyEncoding<"v_rndne_f64", "VALU", "v64 = x64", 0x159, 0x199, 0x199>;
def : ToyEncoding<"v_fract_f64", "VALU", "v64 = x64", 0x172, 0x1be, 0x1be>;
let IsTranscendental = 1 in def : ToyEncoding<"v_rcp_f64", "VALU", "v64 = x64", 0x165, 0x1af, 0x1af>;
let IsTranscendental = 1 in def : ToyEncoding<"v_rsq_f64", "VALU", "v64 = x64", 0x166, 0x1b1, 0x1b1>;
let IsTranscendental = 1 in def : ToyEncoding<"v_sqrt_f64", "VALU", "v64 = x64", 0x168, 0x1b4, 0x1b4>;
def : ToyEncoding<"v_frexp_mant_f64", "VALU", "v64 = x64", 0x171, 0x1bd, 0x1bd>;
def : ToyEncoding<"v_fma_f64", "VALU", "v64 = x64 x64 x64", 0x1cc, 0x214, 0x214>;
def : ToyEncoding<"v_div_fixup_f64", "VALU", "v64 = x64 x64 x64", 0x1df, 0x228, 0x228>;
let ReadsVCC = 1 in def : ToyEncoding<"v_div_fmas_f64", "VALU", "v64 = x64 x64 x64", 0x1e3, 0x238, 0x238>;
def : ToyEncoding<"v_div_scale_f64", "VALU", "v64 m = x64 x64 x64", 0x1e1, 0x2fd, 0x2fd>;
def : ToyEncoding<"v_ldexp_f64", "VALU", "v64 = x64 x32", 0x284, 0x32b, 0x32b>;
def : ToyEncoding<"v_frexp_exp_i32_f64", "VALU", "v32 = x64", 0x170, 0x1bc, 0x1bc>;
def : ToyEncoding<"v_cvt_i32_f64", "VALU", "v32 = x64", 0x143, 0x183, 0x183>;
def : ToyEncoding<"v_cvt_u32_f64", "VALU", "v32 = x64", 0x155, 0x195, 0x195>;
def : ToyEncoding<"v_cvt_f64_i32", "VALU", "v64 = x32", 0x144, 0x184, 0x184>;
def : ToyEncoding<"v_cvt_f64_u32", "VALU", "v64 = x32", 0x156, 0x196, 0x196>;
def : ToyEncoding<"v_cmp_class_f64", "VALU", "m = x64 x32", 0x12, 0x7f, 0x7f>;
def : ToyEncoding<"v_cmp_eq_f64", "VALU", "m = x64 x64", 0x62, 0x22, 0x22>;
def : ToyEncoding<"v_cmp_gt_f64", "VALU", "m = x64 x64", 0x64, 0x24, 0x24>;
def : ToyEncoding<"v_cmp_ge_f64", "VALU", "m = x64 x64", 0x66, 0x26, 0x26>;
def : ToyEncoding<"v_cmp_lt_f64", "VALU", "m = x64 x64", 0x61, 0x21, 0x21>;
def : ToyEncoding<"v_cmp_le_f64", "VALU", "m = x64 x64", 0x63, 0x23, 0x23>;
def : ToyEncoding<"v_cmp_lg_f64", "VALU", "m = x64 x64", 0x65, 0x25, 0x25>;
def : ToyEncoding<"v_cmp_o_f64", "VALU", "m = x64 x64", 0x67, 0x27, 0x27>;
def : ToyEncoding<"v_cmp_u_f64", "VALU", "m = x64 x64", 0x68, 0x28, 0x28>;
def : ToyEncoding<"v_cmp_nlg_f64", "VALU", "m = x64 x64", 0x6a, 0x2a, 0x2a>;
def : ToyEncoding<"v_cmp_nle_f64", "VALU", "m = x64 x64", 0x6c, 0x2c, 0x2c>;
def : ToyEncoding<"v_cmp_nlt_f64", "VALU", "m = x64 x64", 0x6e, 0x2e, 0x2e>;
def : ToyEncoding<"v_cmp_nge_f64", "VALU", "m = x64 x64", 0x69, 0x29, 0x29>;
def : ToyEncoding<"v_cmp_ngt_f64", "VALU", "m = x64 x64", 0x6b, 0x2b, 0x2b>;
def : ToyEncoding<"v_cmp_neq_f64", "VALU", "m = x64 x64", 0x6d, 0x2d, 0x2d>;
def : ToyEncoding<"v_cvt_f64_f32", "VALU", "v64 = x32", 0x150, 0x190, 0x190>;
def : ToyEncoding<"v_cvt_f32_f64", "VALU", "v32 = x64", 0x14f, 0x18f, 0x18f>;

//--- Halves, in the low bits of whole registers. From gfx11 their short forms reach only 128 VGPRs ---//

def : ToyEncoding<"v_cvt_f32_f16", "VOP3", "v32 = v32", 0x14b, 0x18b, 0x18b>;
def : ToyEncoding<"v_cvt_f16_f32", "VOP3", "v32 = x32", 0x14a, 0x18a, 0x18a>;
def : ToyEncoding<"v_fma_f16", "VOP3", "v32 = v32 v32 v32", 0x206, 0x248, 0x248>;

//--- Scalar loads and LDS ---//

def : ToyEncoding<"s_load_dword", "SMEM", "s32 = s64 i", 0x0, 0x0, 0x0, [["gfx11", "s_load_b32"]]>;
def : ToyEncoding<"s_load_dwordx2", "SMEM", "s64 = s64 i", 0x1, 0x1, 0x1, [["gfx11", "s_load_b64"]]>;
def : ToyEncoding<"s_load_dwordx4", "SMEM", "s128 = s64 i", 0x2, 0x2, 0x2, [["gfx11", "s_load_b128"]]>;
def : ToyEncoding<"ds_read_u8", "DS", "v32 = v32 i", 0x3a, 0x3a, 0x3a, [["gfx11", "ds_load_u8"]]>;
def : ToyEncoding<"ds_read_i8", "DS", "v32 = v32 i", 0x39, 0x39, 0x39, [["gfx11", "ds_load_i8"]]>;
def : ToyEncoding<"ds_read_u16", "DS", "v32 = v32 i", 0x3c, 0x3c, 0x3c, [["gfx11", "ds_load_u16"]]>;
def : ToyEncoding<"ds_read_i16", "DS", "v32 = v32 i", 0x3b, 0x3b, 0x3b, [["gfx11", "ds_load_i16"]]>;
def : ToyEncoding<"ds_read_b32", "DS", "v32 = v32 i", 0x36, 0x36, 0x36, [["gfx11", "ds_load_b32"]]>;
def : ToyEncoding<"ds_write_b8", "DS", "= v32 v32 i", 0x1e, 0x1e, 0x1e, [["gfx11", "ds_store_b8"]]>;
def : ToyEncoding<"ds_write_b16", "DS", "= v32 v32 i", 0x1f, 0x1f, 0x1f, [["gfx11", "ds_store_b16"]]>;
def : ToyEncoding<"ds_write_b32", "DS", "= v32 v32 i", 0xd, 0xd, 0xd, [["gfx11", "ds_store_b32"]]>;
def : ToyEncoding<"ds_read_b64", "DS", "v64 = v32 i", 0x76, 0x76, 0x76, [["gfx11", "ds_load_b64"]]>;
def : ToyEncoding<"ds_write_b64", "DS", "= v32 v64 i", 0x4d, 0x4d, 0x4d, [["gfx11", "ds_store_b64"]]>;
def : ToyEncoding<"ds_read_b128", "DS", "v128 = v32 i", 0xff, 0xff, 0xff, [["gfx11", "ds_load_b128"]]>;
def : ToyEncoding<"ds_write_b128", "DS", "= v32 v128 i", 0xdf, 0xdf, 0xdf, [["gfx11", "ds_store_b128"]]>;
def : ToyEncoding<"ds_bpermute_b32", "DS", "v32 = v32 v32 i", 0x3f, 0xb3, 0xb3>;
def : ToyEncoding<"ds_add_rtn_u32", "DS", "v32 = v32 v32 i", 0x20, 0x20, 0x20>;
def : ToyEncoding<"ds_sub_rtn_u32", "DS", "v32 = v32 v32 i", 0x21, 0x21, 0x21>;
def : ToyEncoding<"ds_and_rtn_b32", "DS", "v32 = v32 v32 i", 0x29, 0x29, 0x29>;
def : ToyEncoding<"ds_or_rtn_b32", "DS", "v32 = v32 v32 i", 0x2a, 0x2a, 0x2a>;
def : ToyEncoding<"ds_xor_rtn_b32", "DS", "v32 = v32 v32 i", 0x2b, 0x2b, 0x2b>;
def : ToyEncoding<"ds_min_rtn_i32", "DS", "v32 = v32 v32 i", 0x25, 0x25, 0x25>;
def : ToyEncoding<"ds_max_rtn_i32", "DS", "v32 = v32 v32 i", 0x26, 0x26, 0x26>;
def : ToyEncoding<"ds_min_rtn_u32", "DS", "v32 = v32 v32 i", 0x27, 0x27, 0x27>;
def : ToyEncoding<"ds_max_rtn_u32", "DS", "v32 = v32 v32 i", 0x28, 0x28, 0x28>;
def : ToyEncoding<"ds_inc_rtn_u32", "DS", "v32 = v32 v32 i", 0x23, 0x23, 0x23>;
def : ToyEncoding<"ds_dec_rtn_u32", "DS", "v32 = v32 v32 i", 0x24, 0x24, 0x24>;
def : ToyEncoding<"ds_min_rtn_f32", "DS", "v32 = v32 v32 i", 0x32, 0x32, 0x32, [["gfx12", "ds_min_num_rtn_f32"]]>;
def : ToyEncoding<"ds_max_rtn_f32", "DS", "v32 = v32 v32 i", 0x33, 0x33, 0x33, [["gfx12", "ds_max_num_rtn_f32"]]>;
def : ToyEncoding<"ds_add_rtn_f32", "DS", "v32 = v32 v32 i", 0x35, 0x79, 0x79>;
def : ToyEncoding<"ds_wrxchg_rtn_b32", "DS", "v32 = v32 v32 i", 0x2d, 0x2d, 0x2d, [["gfx11", "ds_storexchg_rtn_b32"]]>;
def : ToyEncoding<"ds_cmpst_rtn_b32", "DS", "v32 = v32 v32 v32 i", 0x30, 0x30, 0x30,
                  [["gfx11", "ds_cmpstore_rtn_b32"]]>;
def : ToyEncoding<"ds_add_rtn_u64", "DS", "v64 = v32 v64 i", 0x60, 0x60, 0x60>;
def : ToyEncoding<"ds_sub_rtn_u64", "DS", "v64 = v32 v64 i", 0x61, 0x61, 0x61>;
def : ToyEncoding<"ds_and_rtn_b64", "DS", "v64 = v32 v64 i", 0x69, 0x69, 0x69>;
def : ToyEncoding<"ds_or_rtn_b64", "DS", "v64 = v32 v64 i", 0x6a, 0x6a, 0x6a>;
def : ToyEncoding<"ds_xor_rtn_b64", "DS", "v64 = v32 v64 i", 0x6b, 0x6b, 0x6b>;
def : ToyEncoding<"ds_min_rtn_i64", "DS", "v64 = v32 v64 i", 0x65, 0x65, 0x65>;
def : ToyEncoding<"ds_max_rtn_i64", "DS", "v64 = v32 v64 i", 0x66, 0x66, 0x66>;
def : ToyEncoding<"ds_min_rtn_u64", "DS", "v64 = v32 v64 i", 0x67, 0x67, 0x67>;
def : ToyEncoding<"ds_max_rtn_u64", "DS", "v64 = v32 v64 i", 0x68, 0x68, 0x68>;
def : ToyEncoding<"ds_inc_rtn_u64", "DS", "v64 = v32 v64 i", 0x63, 0x63, 0x63>;
def : ToyEncoding<"ds_dec_rtn_u64", "DS", "v64 = v32 v64 i", 0x64, 0x64, 0x64>;
def : ToyEncoding<"ds_min_rtn_f64", "DS", "v64 = v32 v64 i", 0x72, 0x72, 0x72, [["gfx12", "ds_min_num_rtn_f64"]]>;
def : ToyEncoding<"ds_max_rtn_f64", "DS", "v64 = v32 v64 i", 0x73, 0x73, 0x73, [["gfx12", "ds_max_num_rtn_f64"]]>;
def : ToyEncoding<"ds_add_rtn_f64", "DS", "v64 = v32 v64 i", 0x7c, -1, -1>;
def : ToyEncoding<"ds_wrxchg_rtn_b64", "DS", "v64 = v32 v64 i", 0x6d, 0x6d, 0x6d, [["gfx11", "ds_storexchg_rtn_b64"]]>;
def : ToyEncoding<"ds_cmpst_rtn_b64", "DS", "v64 = v32 v64 v64 i", 0x70, 0x70, 0x70,
                  [["gfx11", "ds_cmpstore_rtn_b64"]]>;
