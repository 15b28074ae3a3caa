// An imaginary processor with a streaming load and an atomic nand. docs/patterns.md goes through it.

def FeatureExtension : Feature<"extension-insts">;
def HasExtension : Has<FeatureExtension>;
def gfx1299 : Like<gfx1200, [FeatureExtension]>;

let SubtargetPredicate = HasExtension in {
  defm GLOBAL_LOAD_STREAM_B32 : FLAT_Global_Load_Pseudo<"global_load_stream_b32", VGPR_32>;
  defm GLOBAL_ATOMIC_NAND : FLAT_Global_Atomic_Pseudo<"global_atomic_nand_b32", VGPR_32>;
}

def : FlatEncoding<GLOBAL_LOAD_STREAM_B32, [GFX12], 200>;
def : FlatEncoding<GLOBAL_ATOMIC_NAND, [GFX12], 201>;

def int_stream : MemoryIntrinsic<"llvm.amdgcn.global.load.stream">;

defm : GlobalFLATLoadPats<GLOBAL_LOAD_STREAM_B32, int_stream, i32>;
defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_NAND", "atomic_load_nand_global", i32>;

def : FlatMeaning<GLOBAL_LOAD_STREAM_B32, "load", i32>;
def : FlatMeaning<GLOBAL_ATOMIC_NAND, "nand", i32>;
