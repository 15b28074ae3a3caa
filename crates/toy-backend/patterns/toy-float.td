// Floating point, all of it on the vector unit.

// Its second result is put in VCC.
class ScaleForDivision<string f, RegisterOperand reg>
    : Real<"v_div_scale" # f, (outs reg:$result, LaneMask:$scaled), Sources<[reg, reg, reg]>.List> {
  let Defs = [VCC];
}

class FinishDivision<string f, RegisterOperand reg> : Plain<"v_div_fmas" # f, reg, [reg, reg, reg]> {
  let Uses = [VCC];
}

multiclass FloatPats<ValueType vt, RegisterOperand reg, RegisterOperand src> {
  defvar f = "_f" # vt.Size;

  def : GCNPat<(SDNode<"fadd"> vt:$a, vt:$b), (Plain<"v_add" # f, reg, [src, src]> $a, $b)>;
  def : GCNPat<(SDNode<"fmul"> vt:$a, vt:$b), (Plain<"v_mul" # f, reg, [src, src]> $a, $b)>;
  def : GCNPat<(SDNode<"fsub"> vt:$a, vt:$b), (Negating<1, "v_add" # f, reg, [src, src]> $a, $b)>;
  def : GCNPat<(vt (Toy<"negated_fma"> vt:$a, vt:$b, vt:$c)),
               (Negating<0, "v_fma" # f, reg, [src, src, src]> $a, $b, $c)>;

  foreach op = ["floor", "ceil", "trunc", "rndne", "fract", "rcp", "rsq", "sqrt", "frexp_mant"] in
    def : GCNPat<(vt (Toy<op> vt:$a)), (Plain<"v_" # op # f, reg, [src]> $a)>;
  foreach op = ["min", "max"] in
    def : GCNPat<(vt (Toy<op> vt:$a, vt:$b)), (Plain<"v_" # op # f, reg, [src, src]> $a, $b)>;
  foreach op = ["fma", "div_fixup"] in
    def : GCNPat<(vt (Toy<op> vt:$a, vt:$b, vt:$c)), (Plain<"v_" # op # f, reg, [src, src, src]> $a, $b, $c)>;
  def : GCNPat<(vt (Toy<"ldexp"> vt:$a, i32:$b)), (Plain<"v_ldexp" # f, reg, [src, VSrc_b32]> $a, $b)>;
  def : GCNPat<(i32 (Toy<"frexp_exp"> vt:$a)), (Plain<"v_frexp_exp_i32" # f, VGPR_32, [src]> $a)>;
  def : GCNPat<(i1 (Toy<"class"> vt:$a, i32:$b)), (Plain<"v_cmp_class" # f, LaneMask, [src, VSrc_b32]> $a, $b)>;

  // The hardware names an unordered comparison after the ordered one that it denies.
  foreach names = [["oeq", "eq"], ["ogt", "gt"], ["oge", "ge"], ["olt", "lt"], ["ole", "le"], ["one", "lg"],
                   ["ord", "o"], ["uno", "u"], ["ueq", "nlg"], ["ugt", "nle"], ["uge", "nlt"],
                   ["ult", "nge"], ["ule", "ngt"], ["une", "neq"]] in
    def : GCNPat<(SDNode<"fcmp " # names[0]> vt:$a, vt:$b),
                 (Plain<"v_cmp_" # names[1] # f, LaneMask, [src, src]> $a, $b)>;

  foreach kinds = [["si", "_i32"], ["ui", "_u32"]] in {
    def : GCNPat<(i32 (SDNode<"fpto" # kinds[0]> vt:$a)), (Plain<"v_cvt" # kinds[1] # f, VGPR_32, [src]> $a)>;
    def : GCNPat<(vt (SDNode<kinds[0] # "tofp"> i32:$a)), (Plain<"v_cvt" # f # kinds[1], reg, [VSrc_b32]> $a)>;
  }

  // The last step of a division learns from VCC whether the numerator was scaled, so that is done again.
  defvar scale = ScaleForDivision<f, reg>;
  def : GCNPat<(vt (Toy<"div_scale"> vt:$a, vt:$divisor, vt:$dividend)), (scale $a, $divisor, $dividend)>;
  def : GCNPat<(vt (Toy<"div_fmas"> vt:$a, vt:$b, vt:$c, vt:$dividend, vt:$divisor)),
               (in_order (scale $dividend, $divisor, $dividend), (FinishDivision<f, reg> $a, $b, $c))>;
}

defm : FloatPats<f32, VGPR_32, VSrc_b32>;
defm : FloatPats<f64, VReg_64, VSrc_b64>;

foreach op = ["exp", "log", "sin", "cos"] in
  def : GCNPat<(f32 (Toy<op> f32:$a)), (Plain<"v_" # op # "_f32", VGPR_32, [VSrc_b32]> $a)>;
def : GCNPat<(f32 (Toy<"med3"> f32:$a, f32:$b, f32:$c)),
             (Plain<"v_med3_f32", VGPR_32, [VSrc_b32, VSrc_b32, VSrc_b32]> $a, $b, $c)>;

def : GCNPat<(f64 (SDNode<"fpext"> f32:$a)), (Plain<"v_cvt_f64_f32", VReg_64, [VSrc_b32]> $a)>;
def : GCNPat<(f32 (SDNode<"fptrunc"> f64:$a)), (Plain<"v_cvt_f32_f64", VGPR_32, [VSrc_b64]> $a)>;

// A half is the low bits of an i32. A constant would be read as a half, so these take registers only.
def : GCNPat<(f32 (Toy<"from_half"> i32:$a)), (Plain<"v_cvt_f32_f16", VGPR_32, [VGPR_32]> $a)>;
def : GCNPat<(i32 (Toy<"to_half"> f32:$a)), (Plain<"v_cvt_f16_f32", VGPR_32, [VSrc_b32]> $a)>;
def : GCNPat<(i32 (Toy<"fma_half"> i32:$a, i32:$b, i32:$c)),
             (Plain<"v_fma_f16", VGPR_32, [VGPR_32, VGPR_32, VGPR_32]> $a, $b, $c)>;
