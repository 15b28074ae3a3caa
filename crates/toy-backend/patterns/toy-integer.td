// Conditions, and the integer arithmetic that addresses do not need. Every condition is a lane mask.

def select : SDNode<"select">;
def uniform_select : Uniform<(ops node:$c, node:$a, node:$b), (select node:$c, node:$a, node:$b)>;

foreach op = ["and", "or", "xor"] in
  def : GCNPat<(!cast<SDNode>(op) i1:$a, i1:$b), (Plain<"s_" # op # "_mask", LaneMask, [LaneMask, LaneMask]> $a, $b)>;

def S_AND_MASK : Plain<"s_and_mask", LaneMask, [LaneMask, LaneMask]>;
def S_CSELECT_MASK : Plain<"s_cselect_mask", LaneMask, [i32imm, i32imm]>;
def S_CSELECT_B32 : Plain<"s_cselect_b32", SReg_32, [SSrc_b32, SSrc_b32]>;

// The scalar unit compares into SCC. It is used at once, so only moves ever have to preserve it.
multiclass ComparePats<string condition, string scalar, string vector, string kind> {
  defvar op = SDNode<"icmp " # condition>;
  defvar compare = Effect<"s_cmp_" # scalar # "_" # kind # "32", [SSrc_b32, SSrc_b32]>;
  def : UniformPat<op, i32, (in_order (compare $a, $b), (S_CSELECT_MASK -1, 0))>;
  def : DivergentPat<op, i32, (Plain<"v_cmp_" # vector # "_" # kind # "32", LaneMask, [VSrc_b32, VSrc_b32]> $a, $b)>;
  def : GCNPat<(op i64:$a, i64:$b),
               (Plain<"v_cmp_" # vector # "_" # kind # "64", LaneMask, [VSrc_b64, VSrc_b64]> $a, $b)>;
  def : GCNPat<(i32 (uniform_select (op i32:$a, i32:$b), i32:$x, i32:$y)),
               (in_order (compare $a, $b), (S_CSELECT_B32 $x, $y))>;
}

defm : ComparePats<"eq", "eq", "eq", "u">;
defm : ComparePats<"ne", "lg", "ne", "u">;
foreach order = ["lt", "le", "gt", "ge"] in {
  defm : ComparePats<"u" # order, order, order, "u">;
  defm : ComparePats<"s" # order, order, order, "i">;
}

// A uniform condition says nothing of the lanes that are off.
def V_CNDMASK : Plain<"v_cndmask_b32", VGPR_32, [VSrc_b32, VSrc_b32, LaneMask]>;
def : GCNPat<(i32 (uniform_select i1:$c, i32:$a, i32:$b)),
             (in_order (S_AND_MASK $c, (EXEC_MASK)), (S_CSELECT_B32 $a, $b))>;
def : GCNPat<(i32 (select i1:$c, i32:$a, i32:$b)), (V_CNDMASK $b, $a, $c)>;

foreach op = ["min", "max"] in
  foreach kind = ["i", "u"] in
    defm : BinaryPats<SDNode<!subst("i", "s", kind) # op>, i32,
                      Plain<"s_" # op # "_" # kind # "32", SReg_32, [SSrc_b32, SSrc_b32]>,
                      Plain<"v_" # op # "_" # kind # "32", VGPR_32, [VSrc_b32, VSrc_b32]>>;

defm : BinaryPats<Toy<"multiply_high">, i32, S_MUL_HI_U32, V_MUL_HI_U32_e64>;
def : GCNPat<(i32 (Toy<"permute_bytes"> i32:$a, i32:$b, i32:$c)), (V_PERM_B32_e64 $a, $b, $c)>;

multiclass BitPats<string name, string scalar, dag vector> {
  defm : ExtensionPats<Toy<name>, i32, i32, (Plain<scalar, SReg_32, [SSrc_b32]> $a), vector>;
}

defm : BitPats<"count_ones", "s_bcnt1_i32_b32", (Plain<"v_bcnt_u32_b32", VGPR_32, [VSrc_b32, VSrc_b32]> $a, 0)>;
defm : BitPats<"leading_zeros", "s_flbit_i32_b32", (Plain<"v_ffbh_u32", VGPR_32, [VSrc_b32]> $a)>;
defm : BitPats<"trailing_zeros", "s_ff1_i32_b32", (Plain<"v_ffbl_b32", VGPR_32, [VSrc_b32]> $a)>;
defm : BitPats<"reverse_bits", "s_brev_b32", (Plain<"v_bfrev_b32", VGPR_32, [VSrc_b32]> $a)>;
