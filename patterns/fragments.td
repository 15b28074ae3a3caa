// The operators of the DAG, and the fragments that name each kind of access.

class GCNPat<dag source, dag result> : Pat<source, result>;

//--- Operators ---//

foreach op = ["add", "ptradd", "sub", "mul", "mul_u24", "mul_i24", "and", "or", "xor", "shl", "zext", "sext", "anyext",
              "trunc", "concat", "readfirstlane"] in
  def !cast<string>(op) : SDNode<op>;
def srl : SDNode<"lshr">;
def sra : SDNode<"ashr">;
def ld : SDNode<"load">;
def st : SDNode<"store">;
def ld_d16_lo : SDNode<"load_d16_lo">;
def ld_d16_hi : SDNode<"load_d16_hi">;
def cmpswap : SDNode<"cmpswap">;

class UnaryFrag<SDPatternOperator op> : PatFrag<(ops node:$a), (op node:$a)>;
class BinaryFrag<SDPatternOperator op> : PatFrag<(ops node:$a, node:$b), (op node:$a, node:$b)>;

let IsDivergent = 0 in {
  class UniformUnaryFrag<SDPatternOperator op> : UnaryFrag<op>;
  class UniformBinFrag<SDPatternOperator op> : BinaryFrag<op>;
}
let IsDivergent = 1 in {
  class DivergentUnaryFrag<SDPatternOperator op> : UnaryFrag<op>;
  class DivergentBinFrag<SDPatternOperator op> : BinaryFrag<op>;
}

def add_or_ptradd : PatFrags<(ops node:$a, node:$b), [(add node:$a, node:$b), (ptradd node:$a, node:$b)]>;

//--- Accesses ---//

// Scalar loads and buffer instructions take some accesses to these address spaces, and outrank the FLAT family there.
def InFlatFamily : NodePredicate;

class SegmentSpaces<list<int> spaces> {
  list<int> Spaces = spaces;
}

// A flat instruction reaches global and constant memory too, which is how gfx7 and gfx8 get there.
def flat_spaces : SegmentSpaces<[0, 1, 4]>;
def global_spaces : SegmentSpaces<[1, 4]>;
def private_spaces : SegmentSpaces<[5]>;

// `segment` is "flat", "global" or "private".
class AccessFrag<string segment, dag operands, dag fragment> : PatFrag<operands, fragment> {
  let AddressSpaces = !cast<SegmentSpaces>(segment # "_spaces").Spaces;
  let Predicates = [InFlatFamily];
}

class LoadFrag<string segment, list<string> extensions, ValueType memory, bit atomic = 0>
    : AccessFrag<segment, (ops node:$ptr), (ld node:$ptr)> {
  let Extensions = extensions;
  let MemoryVT = memory;
  let IsAtomic = atomic;
}

class D16LoadFrag<string segment, SDNode half, list<string> extensions, ValueType memory>
    : AccessFrag<segment, (ops node:$ptr, node:$tied), (half node:$ptr, node:$tied)> {
  let Extensions = extensions;
  let MemoryVT = memory;
}

class StoreFrag<string segment, list<string> extensions, ValueType memory, bit atomic = 0, dag data = (? node:$value)>
    : AccessFrag<segment, (ops node:$value, node:$ptr), !con(!setdagop(data, st), (st node:$ptr))> {
  let Extensions = extensions;
  let MemoryVT = memory;
  let IsAtomic = atomic;
}

defvar HighHalf = (? (srl node:$value, (i32 16)));

foreach segment = ["flat", "global", "private"] in {
  def load_ # segment : LoadFrag<segment, ["none"], ?>;
  def store_ # segment : StoreFrag<segment, ["none"], ?>;

  foreach memory = [i8, i16] in {
    def extload # memory # "_" # segment : LoadFrag<segment, ["any"], memory>;
    def zextload # memory # "_" # segment : LoadFrag<segment, ["zero"], memory>;
    def az_extload # memory # "_" # segment : LoadFrag<segment, ["any", "zero"], memory>;
    def sextload # memory # "_" # segment : LoadFrag<segment, ["sign"], memory>;
    def truncstore # memory # "_" # segment : StoreFrag<segment, ["truncate"], memory>;
    def truncstore # memory # "_hi16_" # segment : StoreFrag<segment, ["truncate"], memory, data = HighHalf>;
  }

  foreach memory = [i8, i16, i32, i64, v4i32] in {
    def atomic_load_ # memory.Size # "_" # segment : LoadFrag<segment, ["none", "any", "zero"], memory, atomic = 1>;
    def atomic_store_ # memory.Size # "_" # segment : StoreFrag<segment, ["none", "truncate"], memory, atomic = 1>;
  }

  foreach half = ["lo", "hi"] in {
    defvar op = !cast<SDNode>("ld_d16_" # half);
    def load_d16_ # half # "_" # segment : D16LoadFrag<segment, op, ["none"], i16>;
    def az_extloadi8_d16_ # half # "_" # segment : D16LoadFrag<segment, op, ["any", "zero"], i8>;
    def sextloadi8_d16_ # half # "_" # segment : D16LoadFrag<segment, op, ["sign"], i8>;
  }
}

//--- Read-modify-write operations. There are none in private memory. ---//

multiclass AtomicFrags<SDPatternOperator op> {
  foreach segment = ["flat", "global"] in
    def NAME # "_" # segment : AccessFrag<segment, (ops node:$ptr, node:$data), (op node:$ptr, node:$data)>;
}

defvar AtomicOperations = ["add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "uinc_wrap",
                           "udec_wrap", "usub_cond", "usub_sat", "fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum"];

foreach op = AtomicOperations in {
  def atomic_load_ # op : SDNode<"atomicrmw " # op>;
  defm atomic_load_ # op : AtomicFrags<!cast<SDNode>("atomic_load_" # op)>;
}

def atomic_swap : SDNode<"atomicrmw xchg">;
defm atomic_swap : AtomicFrags<atomic_swap>;
defm AMDGPUatomic_cmp_swap : AtomicFrags<cmpswap>;

class NoUseFrag<SDPatternOperator op> : BinaryFrag<op> {
  let HasNoUse = 1;
}
