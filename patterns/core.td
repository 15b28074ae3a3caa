// The classes that the pattern compiler reads. Nothing here is particular to AMDGPU.

// A record of this class is copied into the compiled table, where Rust finds it by any of its classes.
// Its bit, bits, int, string and record fields come along, and lists of those. Dags do not.
class TargetData;

//--- Types ---//

// A pointer has the integer type of its width.
class ValueType<string kind, int elementBits, int lanes = 0> {
  string Kind = kind; // "int", "float" or "bfloat"
  int ElementBits = elementBits;
  int Lanes = lanes; // 0 for a scalar
  int Size = !mul(elementBits, !if(lanes, lanes, 1));
}

foreach width = [1, 8, 16, 32, 64] in
  def i # width : ValueType<"int", width>;
foreach width = [16, 32, 64] in
  def f # width : ValueType<"float", width>;
def bf16 : ValueType<"bfloat", 16>;

class VectorOf<int lanes, ValueType element> : ValueType<element.Kind, element.ElementBits, lanes>;

foreach element = [i16, f16, bf16] in
  foreach lanes = [2, 4, 8] in
    def v # lanes # element : VectorOf<lanes, element>;
foreach element = [i32, f32] in
  foreach lanes = [2, 3, 4] in
    def v # lanes # element : VectorOf<lanes, element>;
foreach element = [i64, f64] in
  def v2 # element : VectorOf<2, element>;

//--- Features ---//

// `name` is the spelling in -mattr. Switching a feature on also switches on those it implies.
class Feature<string name, list<Feature> implies = []> : TargetData {
  string Name = name;
  list<Feature> Implies = implies;
}

def all_of;
def any_of;
def not;

// A condition on the processor, over features and other predicates: (all_of FeatureA, (not HasB)).
class Predicate<dag condition> {
  dag Condition = condition;
}

def TruePredicate : Predicate<(all_of)>;

// A pattern applies where its own predicates hold, and those of every instruction that it emits.
class PredicateControl {
  Predicate SubtargetPredicate = TruePredicate;
  Predicate True16Predicate = TruePredicate;
  list<Predicate> OtherPredicates = [];
}

//--- Instructions ---//

def ins;
def outs;

// A physical register that an instruction reads or writes without an operand. `name` is its spelling in MIR.
class Register<string name> {
  string Name = name;
}

class Operand : TargetData;

// An operand that holds a value of one of `regTypes`. The target gives `bank` its meaning.
class RegisterOperand<string bank, int size, list<ValueType> regTypes> : Operand {
  string Bank = bank;
  int Size = size;
  list<ValueType> RegTypes = regTypes;
}

// A pattern may leave out an operand that has a default, the last ones first.
class ImmediateOperand<int default> : Operand {
  int Default = default;
}

class Instruction : PredicateControl, TargetData {
  dag OutOperandList = (outs); // the first is the result, and any others are dead
  dag InOperandList = (ins);
  string Constraints = ""; // "$vdst = $vdst_in" ties an input to a result
  list<Register> Defs = [];
  list<Register> Uses = [];
  list<Predicate> FormPredicates = []; // what its address mode needs, safe from a `let` of the other predicates
  bit mayLoad = 0;
  bit mayStore = 0;
}

class SubRegIndex<int size, int offset> {
  int Size = size;
  int Offset = offset;
}

// What a pattern's result can hold besides instructions.
def EXTRACT_SUBREG;   // (EXTRACT_SUBREG value, sub0)
def REG_SEQUENCE;     // (REG_SEQUENCE VReg_64, low, sub0, high, sub1)
def COPY_TO_REGCLASS; // (COPY_TO_REGCLASS value, VGPR_32)
def in_order;         // (in_order first, second) emits both, and gives the last one's result

//--- Source patterns ---//

class SDPatternOperator;

// `opcode` is the operation as `isel-dump --emit=dag` prints it: "add", "icmp ult", "atomicrmw xor".
class SDNode<string opcode> : SDPatternOperator {
  string Opcode = opcode;
}

// A call of the intrinsic `name`, whatever types follow that name.
class Intrinsic<string name> : SDPatternOperator {
  string Name = name;
}

// An intrinsic that accesses memory through the operand numbered `pointer`.
class MemoryIntrinsic<string name, int pointer = 0> : Intrinsic<name>, TargetData {
  int Pointer = pointer;
  bit Reads = 1;
  bit Writes = 0;
  int Bytes = 0;        // 0 takes the size of the result
  int BytesOperand = ?; // the constant operand that gives the size, if one does
}

def node; // any value: node:$x
def imm;  // any constant: imm:$x
def timm; // the same, under the name that LLVM uses for an intrinsic's immediates
def ops;

// A test of one node that the target's Rust code makes. It has the name of its record.
class NodePredicate;

// A name for one or more shapes. The fields constrain each shape's root, and an unset field allows anything.
class PatFrags<dag operands, list<dag> fragments> : SDPatternOperator {
  dag Operands = operands;
  list<dag> Fragments = fragments;
  list<int> AddressSpaces = ?;
  ValueType MemoryVT = ?;       // only its size counts
  list<string> Extensions = ?;  // "none", "any", "zero" or "sign" for a load; "none" or "truncate" for a store
  bit IsAtomic = ?;
  bit IsDivergent = ?;
  bit HasNoUse = ?;
  bit HasOneUse = ?;
  list<NodePredicate> Predicates = [];
}

class PatFrag<dag operands, dag fragment> : PatFrags<operands, [fragment]>;

// A selector in the target's Rust code, which turns a value of type `ty` into `results` operands or refuses it.
// It has the name of its record, unless a string field `Code` gives another.
class ComplexPattern<ValueType ty, int results, int complexity = !mul(3, results)> {
  ValueType Ty = ty;
  int NumOperands = results;
  int Complexity = complexity;
  string AcceptsLike = ?; // another selector that accepts the same nodes, which rules out some ties
}

class Pat<dag source, dag result> : PredicateControl {
  dag PatternToMatch = source;
  dag Result = result;
  int AddedComplexity = 0;
}
