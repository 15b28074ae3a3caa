// The wave: what it starts with, its exchanges between lanes, and its waits for others.

// These make no code. Their result is a register that the wave starts with.
def INPUT_32 : Pseudo<(outs SReg_32:$result), (ins i32imm:$number)>;
def INPUT_64 : Pseudo<(outs SReg_64:$result), (ins i32imm:$number)>;
def INPUT_LANES : Pseudo<(outs VGPR_32:$result), (ins i32imm:$number)>;
def : GCNPat<(i32 (Toy<"input"> (i32 imm:$number))), (INPUT_32 $number)>;
def : GCNPat<(i64 (Toy<"input"> (i32 imm:$number))), (INPUT_64 $number)>;
def : GCNPat<(i32 (Toy<"lane_input"> (i32 imm:$number))), (INPUT_LANES $number)>;

def SHARED_BASE : Pseudo<(outs SReg_64:$result)>;
def PRIVATE_BASE : Pseudo<(outs SReg_64:$result)>;
def GLOBAL_ADDRESS : Pseudo<(outs SReg_64:$result), (ins i32imm:$global)>;
def : GCNPat<(i64 (Toy<"shared_base">)), (SHARED_BASE)>;
def : GCNPat<(i64 (Toy<"private_base">)), (PRIVATE_BASE)>;
def : GCNPat<(i64 (Toy<"global_address"> (i32 imm:$global))), (GLOBAL_ADDRESS $global)>;

class BallotPat<ValueType vt, RegisterOperand reg>
    : GCNPat<(vt (Toy<"ballot"> i1:$a)), (Plain<"s_and_mask", reg, [LaneMask, LaneMask]> $a, (EXEC_MASK))>;

let SubtargetPredicate = isWave32 in def : BallotPat<i32, SReg_32>;
let SubtargetPredicate = isWave64 in def : BallotPat<i64, SReg_64>;

foreach op = ["mbcnt_lo", "mbcnt_hi"] in
  def : GCNPat<(i32 (Toy<op> i32:$a, i32:$b)), (Plain<"v_" # op # "_u32_b32", VGPR_32, [VSrc_b32, VSrc_b32]> $a, $b)>;
def : GCNPat<(i32 (Toy<"readlane"> i32:$a, i32:$lane)),
             (Plain<"v_readlane_b32", SReg_32, [VGPR_32, SSrc_b32]> $a, $lane)>;
def : GCNPat<(i32 (Toy<"bpermute"> i32:$address, i32:$a)),
             (Plain<"ds_bpermute_b32", VGPR_32, [VGPR_32, VGPR_32, i32imm]> $address, $a, 0)>;

// A lane that the settings leave out keeps the old value.
let Constraints = "$result = $old" in
  def V_MOV_DPP : Real<"v_mov_b32_dpp", (outs VGPR_32:$result), (ins VGPR_32:$old, VGPR_32:$src0, i32imm:$settings)>;
def : GCNPat<(i32 (Toy<"dpp"> i32:$old, i32:$a, (i32 imm:$settings))), (V_MOV_DPP $old, $a, $settings)>;

let SubtargetPredicate = Lacks<FeatureGFX12Insts> in def : GCNPat<(Toy<"barrier">), (Real<"s_barrier", (outs), (ins)>)>;
let SubtargetPredicate = isGFX12Plus in
  def : GCNPat<(Toy<"barrier">),
               (in_order (Effect<"s_barrier_signal", [i32imm]> -1), (Effect<"s_barrier_wait", [i32imm]> -1))>;
def : GCNPat<(Toy<"sleep"> (i32 imm:$time)), (Effect<"s_sleep", [i32imm]> $time)>;

def TRAP : Pseudo<(outs)>;
def WAIT_FOR_MEMORY : Pseudo<(outs)>;
def : GCNPat<(Toy<"trap">), (TRAP)>;
def : GCNPat<(Toy<"wait_for_memory">), (WAIT_FOR_MEMORY)>;
