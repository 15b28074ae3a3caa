// The wave: what it starts with, its exchanges between lanes, and its waits for others.

// These print nothing. Their result is a register that the wave starts with.
class Input<RegisterOperand reg> : Asm<"", (outs reg:$result), (ins i32imm:$number)>;

def : GCNPat<(i32 (Toy<"input"> (i32 imm:$number))), (Input<SReg_32> $number)>;
def : GCNPat<(i64 (Toy<"input"> (i32 imm:$number))), (Input<SReg_64> $number)>;
def : GCNPat<(i32 (Toy<"lane_input"> (i32 imm:$number))), (Input<VGPR_32> $number)>;

foreach base = ["shared_base", "private_base"] in
  def : GCNPat<(i64 (Toy<base>)), (Asm<"s_mov_b64 $0, src_" # base, (outs SReg_64:$result), (ins)>)>;

// `$l` and `$h` are the result's halves, and `$g` the global's label. A relocation counts from its own literal, so
// each adds that literal's distance from the end of s_getpc_b64.
class GlobalAddressPat<string text>
    : GCNPat<(i64 (Toy<"global_address"> (i32 imm:$global))),
             (Asm<"s_getpc_b64 $0\n\t" # text, (outs SReg_64:$result), (ins i32imm:$global)> $global)>;

let SubtargetPredicate = Lacks<FeatureGFX12Insts> in
  def : GlobalAddressPat<"s_add_u32 $l, $l, $g@rel32@lo+4\n\ts_addc_u32 $h, $h, $g@rel32@hi+12">;

// gfx12 does not extend the 48-bit address. The waits are here so that no padding moves the literals.
defvar Settle = "s_wait_alu depctr_sa_sdst(0)\n\t";
let SubtargetPredicate = isGFX12Plus in
  def : GlobalAddressPat<!strconcat(Settle, "s_sext_i32_i16 $h, $h\n\ts_add_u32 $l, $l, $g@rel32@lo+12\n\t",
                                    Settle, "s_addc_u32 $h, $h, $g@rel32@hi+24")>;

class BallotPat<ValueType vt, RegisterOperand reg>
    : GCNPat<(vt (Toy<"ballot"> i1:$a)),
             (Asm<"s_and_{mask} $0, $1, {exec}", (outs reg:$result), (ins LaneMask:$src0)> $a)>;

let SubtargetPredicate = isWave32 in def : BallotPat<i32, SReg_32>;
let SubtargetPredicate = isWave64 in def : BallotPat<i64, SReg_64>;

foreach op = ["mbcnt_lo", "mbcnt_hi"] in
  def : GCNPat<(i32 (Toy<op> i32:$a, i32:$b)), (Plain<"v_" # op # "_u32_b32", VGPR_32, [VSrc_b32, VSrc_b32]> $a, $b)>;
def : GCNPat<(i32 (Toy<"readlane"> i32:$a, i32:$lane)),
             (Plain<"v_readlane_b32", SReg_32, [VGPR_32, SSrc_b32]> $a, $lane)>;
def : GCNPat<(i32 (Toy<"bpermute"> i32:$address, i32:$a)),
             (Plain<"ds_bpermute_b32", VGPR_32, [VGPR_32, VGPR_32]> $address, $a)>;

// `$d` is the settings. A lane that they leave out keeps the old value.
let Constraints = "$result = $old" in
  def V_MOV_DPP : Asm<"v_mov_b32_dpp $0, $2 $d", (outs VGPR_32:$result),
                      (ins VGPR_32:$old, VGPR_32:$src0, i32imm:$settings)>;
def : GCNPat<(i32 (Toy<"dpp"> i32:$old, i32:$a, (i32 imm:$settings))), (V_MOV_DPP $old, $a, $settings)>;

class EffectPat<string name, string text> : GCNPat<(Toy<name>), (Asm<text, (outs), (ins)>)>;

let SubtargetPredicate = Lacks<FeatureGFX12Insts> in def : EffectPat<"barrier", "s_barrier">;
let SubtargetPredicate = isGFX12Plus in def : EffectPat<"barrier", "s_barrier_signal -1\n\ts_barrier_wait -1">;
def : EffectPat<"trap", "s_trap 2">;
def : GCNPat<(Toy<"sleep"> (i32 imm:$time)), (Asm<"s_sleep $1", (outs), (ins i32imm:$time)> $time)>;

// The printer writes this one, from flatsel's memory model.
def WAIT_FOR_MEMORY : Asm<"", (outs), (ins)>;
def : GCNPat<(Toy<"wait_for_memory">), (WAIT_FOR_MEMORY)>;
