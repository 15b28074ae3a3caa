// Pseudo to real: the opcode and the mnemonic of each operation, by family.
//
// A row serves every address mode of its operation, and the returning and no-return forms. Whether a processor has
// the instruction at all is up to the pseudo's predicates.

// One operation in each of `segments`. The names leave out the segment.
multiclass Encode<list<string> segments, string op, list<Family> families, int opcode, string name = "",
                  list<string> aliases = []> {
  foreach segment = segments in {
    defvar pseudo = !cast<FLAT_Pseudo>(segment # "_" # op);
    defvar prefix = !tolower(segment) # "_";
    def : FlatEncoding<pseudo, families, opcode, !if(!empty(name), pseudo.Mnemonic, prefix # name),
                       !foreach(alias, aliases, prefix # alias)>;
  }
}

defvar AllSegments = ["FLAT", "GLOBAL", "SCRATCH"];
defvar AtomicSegments = ["FLAT", "GLOBAL"];
defvar LdsSegments = ["GLOBAL", "SCRATCH"];

// gfx10 went back to gfx7's numbers, and gfx11 renamed everything.
defvar Numbers7 = [GFX7, GFX10];
defvar Numbers8 = [GFX8, GFX9, GFX90A, GFX940];
defvar Numbers11 = [GFX11, GFX12, GFX1250];
defvar Numbers12 = [GFX12, GFX1250];

multiclass Everywhere<list<string> segments, string op, int gfx7, int gfx8, int gfx11, string name11> {
  defm : Encode<segments, op, Numbers7, gfx7>;
  defm : Encode<segments, op, Numbers8, gfx8>;
  defm : Encode<segments, op, Numbers11, gfx11, name11>;
}

multiclass EncodeAccess<string op, int gfx7, int gfx8, int gfx11, string name11>
    : Everywhere<AllSegments, op, gfx7, gfx8, gfx11, name11>;
multiclass EncodeAtomic<string op, int gfx7, int gfx8, int gfx11, string name11>
    : Everywhere<AtomicSegments, "ATOMIC_" # op, gfx7, gfx8, gfx11, "atomic_" # name11>;

//                                       gfx7 gfx8 gfx11
defm : EncodeAccess<"LOAD_UBYTE",          8,  16,  16, "load_u8">;
defm : EncodeAccess<"LOAD_SBYTE",          9,  17,  17, "load_i8">;
defm : EncodeAccess<"LOAD_USHORT",        10,  18,  18, "load_u16">;
defm : EncodeAccess<"LOAD_SSHORT",        11,  19,  19, "load_i16">;
defm : EncodeAccess<"LOAD_DWORD",         12,  20,  20, "load_b32">;
defm : EncodeAccess<"LOAD_DWORDX2",       13,  21,  21, "load_b64">;
defm : EncodeAccess<"LOAD_DWORDX3",       15,  22,  22, "load_b96">;
defm : EncodeAccess<"LOAD_DWORDX4",       14,  23,  23, "load_b128">;
defm : EncodeAccess<"STORE_BYTE",         24,  24,  24, "store_b8">;
defm : EncodeAccess<"STORE_SHORT",        26,  26,  25, "store_b16">;
defm : EncodeAccess<"STORE_DWORD",        28,  28,  26, "store_b32">;
defm : EncodeAccess<"STORE_DWORDX2",      29,  29,  27, "store_b64">;
defm : EncodeAccess<"STORE_DWORDX3",      31,  30,  28, "store_b96">;
defm : EncodeAccess<"STORE_DWORDX4",      30,  31,  29, "store_b128">;
defm : EncodeAccess<"LOAD_UBYTE_D16",     32,  32,  30, "load_d16_u8">;
defm : EncodeAccess<"LOAD_SBYTE_D16",     34,  34,  31, "load_d16_i8">;
defm : EncodeAccess<"LOAD_SHORT_D16",     36,  36,  32, "load_d16_b16">;
defm : EncodeAccess<"LOAD_UBYTE_D16_HI",  33,  33,  33, "load_d16_hi_u8">;
defm : EncodeAccess<"LOAD_SBYTE_D16_HI",  35,  35,  34, "load_d16_hi_i8">;
defm : EncodeAccess<"LOAD_SHORT_D16_HI",  37,  37,  35, "load_d16_hi_b16">;
defm : EncodeAccess<"STORE_BYTE_D16_HI",  25,  25,  36, "store_d16_hi_b8">;
defm : EncodeAccess<"STORE_SHORT_D16_HI", 27,  27,  37, "store_d16_hi_b16">;

defm : EncodeAtomic<"SWAP",               48,  64,  51, "swap_b32">;
defm : EncodeAtomic<"CMPSWAP",            49,  65,  52, "cmpswap_b32">;
defm : EncodeAtomic<"ADD",                50,  66,  53, "add_u32">;
defm : EncodeAtomic<"SUB",                51,  67,  54, "sub_u32">;
defm : EncodeAtomic<"SMIN",               53,  68,  56, "min_i32">;
defm : EncodeAtomic<"UMIN",               54,  69,  57, "min_u32">;
defm : EncodeAtomic<"SMAX",               55,  70,  58, "max_i32">;
defm : EncodeAtomic<"UMAX",               56,  71,  59, "max_u32">;
defm : EncodeAtomic<"AND",                57,  72,  60, "and_b32">;
defm : EncodeAtomic<"OR",                 58,  73,  61, "or_b32">;
defm : EncodeAtomic<"XOR",                59,  74,  62, "xor_b32">;
defm : EncodeAtomic<"INC",                60,  75,  63, "inc_u32">;
defm : EncodeAtomic<"DEC",                61,  76,  64, "dec_u32">;
defm : EncodeAtomic<"SWAP_X2",            80,  96,  65, "swap_b64">;
defm : EncodeAtomic<"CMPSWAP_X2",         81,  97,  66, "cmpswap_b64">;
defm : EncodeAtomic<"ADD_X2",             82,  98,  67, "add_u64">;
defm : EncodeAtomic<"SUB_X2",             83,  99,  68, "sub_u64">;
defm : EncodeAtomic<"SMIN_X2",            85, 100,  69, "min_i64">;
defm : EncodeAtomic<"UMIN_X2",            86, 101,  70, "min_u64">;
defm : EncodeAtomic<"SMAX_X2",            87, 102,  71, "max_i64">;
defm : EncodeAtomic<"UMAX_X2",            88, 103,  72, "max_u64">;
defm : EncodeAtomic<"AND_X2",             89, 104,  73, "and_b64">;
defm : EncodeAtomic<"OR_X2",              90, 105,  74, "or_b64">;
defm : EncodeAtomic<"XOR_X2",             91, 106,  75, "xor_b64">;
defm : EncodeAtomic<"INC_X2",             92, 107,  76, "inc_u64">;
defm : EncodeAtomic<"DEC_X2",             93, 108,  77, "dec_u64">;

defm : Encode<["GLOBAL"], "ATOMIC_CSUB", [GFX10], 52>;
defm : Encode<["GLOBAL"], "ATOMIC_CSUB", [GFX11], 55, "atomic_csub_u32">;
defm : Encode<["GLOBAL"], "ATOMIC_CSUB", Numbers12, 55, "atomic_sub_clamp_u32", ["atomic_csub_u32"]>;
defm : Encode<["FLAT"], "ATOMIC_CSUB_U32", Numbers12, 55, "atomic_sub_clamp_u32">;
defm : Encode<AtomicSegments, "ATOMIC_COND_SUB_U32", Numbers12, 80>;
defm : Encode<["GLOBAL"], "ATOMIC_ORDERED_ADD_B64", [GFX12], 115>;

//--- Floating-point atomics ---//

defm : Encode<AtomicSegments, "ATOMIC_FCMPSWAP", Numbers7, 62>;
defm : Encode<AtomicSegments, "ATOMIC_FCMPSWAP", [GFX11], 80, "atomic_cmpswap_f32">;
defm : Encode<AtomicSegments, "ATOMIC_FCMPSWAP_X2", Numbers7, 94>;
defm : Encode<AtomicSegments, "ATOMIC_ADD_F32", Numbers8, 77>;
defm : Encode<AtomicSegments, "ATOMIC_ADD_F32", Numbers11, 86>;
defm : Encode<AtomicSegments, "ATOMIC_ADD_F64", Numbers8, 79>;
defm : Encode<AtomicSegments, "ATOMIC_ADD_F64", [GFX1250], 85>;
defm : Encode<AtomicSegments, "ATOMIC_PK_ADD_F16", Numbers8, 78>;
defm : Encode<AtomicSegments, "ATOMIC_PK_ADD_F16", Numbers12, 89>;
defm : Encode<AtomicSegments, "ATOMIC_PK_ADD_BF16", Numbers8, 82>;
defm : Encode<AtomicSegments, "ATOMIC_PK_ADD_BF16", Numbers12, 90>;

// Each maximum follows its minimum.
foreach next = [0, 1] in {
  defvar op = ["min", "max"][next];
  defvar f32Op = "ATOMIC_F" # !toupper(op);
  defvar f64Op = "ATOMIC_" # !toupper(op) # "_F64";
  defm : Encode<AtomicSegments, f32Op, Numbers7, !add(63, next)>;
  defm : Encode<AtomicSegments, f32Op, [GFX11], !add(81, next), "atomic_" # op # "_f32">;
  defm : Encode<AtomicSegments, f32Op, Numbers12, !add(81, next), "atomic_" # op # "_num_f32", ["atomic_" # op # "_f32"]>;
  let Aliases = []<string> in defm : Encode<AtomicSegments, f64Op, Numbers7, !add(95, next), "atomic_f" # op # "_x2">;
  defm : Encode<AtomicSegments, f64Op, Numbers8, !add(80, next)>;
  defm : Encode<AtomicSegments, f64Op, [GFX1250], !add(91, next), "atomic_" # op # "_num_f64">;
}

//--- Transfers to and from LDS ---//

foreach index = 0...4 in {
  defvar op = ["UBYTE", "SBYTE", "USHORT", "SSHORT", "DWORD"][index];
  let LdsBit = 1, Aliases = []<string> in {
    defm : Encode<LdsSegments, "LOAD_LDS_" # op, [GFX9, GFX90A], !add(16, index), "load_" # !tolower(op)>;
    defm : Encode<LdsSegments, "LOAD_LDS_" # op, [GFX10], !add(8, index), "load_" # !tolower(op)>;
  }
  defm : Encode<LdsSegments, "LOAD_LDS_" # op, [GFX940], !add(38, index)>;
}
def : FlatEncoding<GLOBAL_LOAD_LDS_DWORDX4, [GFX940], 125>;
def : FlatEncoding<GLOBAL_LOAD_LDS_DWORDX3, [GFX940], 126>;

foreach index = 0...3 in {
  defvar size = [8, 32, 64, 128][index];
  defm : Encode<["GLOBAL"], "LOAD_ASYNC_TO_LDS_B" # size, [GFX1250], !add(95, index)>;
  defm : Encode<["GLOBAL"], "STORE_ASYNC_FROM_LDS_B" # size, [GFX1250], !add(99, index)>;
  defm : Encode<["CLUSTER"], "LOAD_ASYNC_TO_LDS_B" # size, [GFX1250], !add(106, index)>;
}

//--- The rest ---//

foreach index = 0...2 in {
  defvar size = [32, 64, 128][index];
  defm : Encode<["CLUSTER"], "LOAD_B" # size, [GFX1250], !add(103, index)>;
  defm : Encode<["FLAT", "GLOBAL"], "LOAD_MONITOR_B" # size, [GFX1250], !add(112, index)>;
}
defm : Encode<["FLAT", "GLOBAL"], "PREFETCH_B8", [GFX1250], 93>;
defm : Encode<["GLOBAL", "SCRATCH"], "LOAD_BLOCK", Numbers12, 83>;
defm : Encode<["GLOBAL", "SCRATCH"], "STORE_BLOCK", Numbers12, 84>;

def : FlatEncoding<GLOBAL_LOAD_TR_B128_w32, [GFX12], 87>;
def : FlatEncoding<GLOBAL_LOAD_TR_B128_w64, [GFX12], 87>;
def : FlatEncoding<GLOBAL_LOAD_TR_B128_w32, [GFX1250], 87, "global_load_tr16_b128">;
def : FlatEncoding<GLOBAL_LOAD_TR_B64_w32, [GFX12], 88>;
def : FlatEncoding<GLOBAL_LOAD_TR_B64_w64, [GFX12], 88>;
def : FlatEncoding<GLOBAL_LOAD_TR_B64_w32, [GFX1250], 88, "global_load_tr8_b64">;
def : FlatEncoding<GLOBAL_LOAD_TR4_B64, [GFX1250], 115>;
def : FlatEncoding<GLOBAL_LOAD_TR6_B96, [GFX1250], 116>;
def : FlatEncoding<GLOBAL_LOAD_DWORD_ADDTID, [GFX10], 22>;
def : FlatEncoding<GLOBAL_LOAD_DWORD_ADDTID, Numbers11, 40, "global_load_addtid_b32">;
def : FlatEncoding<GLOBAL_STORE_DWORD_ADDTID, [GFX10], 23>;
def : FlatEncoding<GLOBAL_STORE_DWORD_ADDTID, Numbers11, 41, "global_store_addtid_b32">;
def : FlatEncoding<GLOBAL_INV, Numbers12, 43>;
def : FlatEncoding<GLOBAL_WB, Numbers12, 44>;
def : FlatEncoding<GLOBAL_WBINV, Numbers12, 79>;
def : FlatEncoding<TENSOR_SAVE, [GFX1250], 110>;
def : FlatEncoding<TENSOR_STOP, [GFX1250], 111>;
