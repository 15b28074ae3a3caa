// Conditions, and the integer arithmetic that addresses do not need. Every condition is a lane mask.

def select : SDNode<"select">;
def uniform_select : Uniform<(ops node:$c, node:$a, node:$b), (select node:$c, node:$a, node:$b)>;

foreach op = ["and", "or", "xor"] in
  def : GCNPat<(!cast<SDNode>(op) i1:$a, i1:$b), (Plain<"s_" # op # "_{mask}", LaneMask, [LaneMask, LaneMask]> $a, $b)>;

// The scalar unit compares into SCC. It is used at once, so no instruction ever has to preserve it.
multiclass ComparePats<string condition, string scalar, string vector, string kind> {
  defvar op = SDNode<"icmp " # condition>;
  defvar compare = "s_cmp_" # scalar # "_" # kind # "32 $1, $2\n\t";
  def : UniformPat<op, i32, (Asm<compare # "s_cselect_{mask} $0, -1, 0", (outs LaneMask:$result), Scalars32> $a, $b)>;
  def : DivergentPat<op, i32, (Plain<"v_cmp_" # vector # "_" # kind # "32", LaneMask, [VSrc_b32, VSrc_b32]> $a, $b)>;
  def : GCNPat<(op i64:$a, i64:$b),
               (Plain<"v_cmp_" # vector # "_" # kind # "64", LaneMask, [VSrc_b64, VSrc_b64]> $a, $b)>;
  def : GCNPat<(i32 (uniform_select (op i32:$a, i32:$b), i32:$x, i32:$y)),
               (Asm<compare # "s_cselect_b32 $0, $3, $4", (outs SReg_32:$result),
                    !con(Scalars32, (ins SSrc_b32:$then, SSrc_b32:$otherwise))> $a, $b, $x, $y)>;
}

defm : ComparePats<"eq", "eq", "eq", "u">;
defm : ComparePats<"ne", "lg", "ne", "u">;
foreach order = ["lt", "le", "gt", "ge"] in {
  defm : ComparePats<"u" # order, order, order, "u">;
  defm : ComparePats<"s" # order, order, order, "i">;
}

// A uniform condition says nothing of the lanes that are off.
def S_SELECT : Asm<"s_and_{mask} $c, $1, {exec}\n\ts_cselect_b32 $0, $2, $3", (outs SReg_32:$result, LaneMask:$unused),
                   !con((ins LaneMask:$condition), Scalars32)>;
def V_CNDMASK : Plain<"v_cndmask_b32", VGPR_32, [VSrc_b32, VSrc_b32, LaneMask]>;
def : GCNPat<(i32 (uniform_select i1:$c, i32:$a, i32:$b)), (S_SELECT $c, $a, $b)>;
def : GCNPat<(i32 (select i1:$c, i32:$a, i32:$b)), (V_CNDMASK $b, $a, $c)>;

foreach op = ["min", "max"] in
  foreach kind = ["i", "u"] in
    defm : BinaryPats<SDNode<!subst("i", "s", kind) # op>, i32,
                      Plain<"s_" # op # "_" # kind # "32", SReg_32, [SSrc_b32, SSrc_b32]>,
                      Plain<"v_" # op # "_" # kind # "32", VGPR_32, [VSrc_b32, VSrc_b32]>>;

defm : BinaryPats<Toy<"multiply_high">, i32, S_MUL_HI_U32, V_MUL_HI_U32_e64>;
def : GCNPat<(i32 (Toy<"permute_bytes"> i32:$a, i32:$b, i32:$c)), (V_PERM_B32_e64 $a, $b, $c)>;

multiclass BitPats<string name, string scalar, string vector> {
  defm : ExtensionPats<Toy<name>, i32, i32, (Plain<scalar, SReg_32, [SSrc_b32]> $a),
                       (Asm<vector, (outs VGPR_32:$result), (ins VSrc_b32:$src0)> $a)>;
}

defm : BitPats<"count_ones", "s_bcnt1_i32_b32", "v_bcnt_u32_b32 $0, $1, 0">;
defm : BitPats<"leading_zeros", "s_flbit_i32_b32", "v_ffbh_u32 $0, $1">;
defm : BitPats<"trailing_zeros", "s_ff1_i32_b32", "v_ffbl_b32 $0, $1">;
defm : BitPats<"reverse_bits", "s_brev_b32", "v_bfrev_b32 $0, $1">;
