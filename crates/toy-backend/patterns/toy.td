// What the toy backend adds to flatsel's stock patterns.

include "toy-encodings.td"

// An instruction with the encoding `name`, which gives both its text and its bytes.
class Real<string name, dag outputs, dag inputs> : Instruction {
  let OutOperandList = outputs;
  let InOperandList = inputs;
  string EncodingName = name;
}

class Sources<list<Operand> inputs> {
  dag List = !dag(ins, inputs, !foreach(n, !range(inputs), "src" # n));
}

// One with a result, and one without.
class Plain<string name, RegisterOperand result, list<Operand> inputs>
    : Real<name, (outs result:$result), Sources<inputs>.List>;
class Effect<string name, list<Operand> inputs> : Real<name, (outs), Sources<inputs>.List>;

// The same, with a minus before the source with this index.
class Negating<int source, string name, RegisterOperand result, list<Operand> inputs> : Plain<name, result, inputs> {
  int Negate = !shl(1, source);
}

// An instruction that src/machine/import.rs knows by name.
class Pseudo<dag outputs, dag inputs = (ins)> : Instruction {
  let OutOperandList = outputs;
  let InOperandList = inputs;
}

// It makes no code. Its result is EXEC itself.
def EXEC_MASK : Pseudo<(outs LaneMask:$result)>;

// Lowering calls `toy.NAME` where it wants one particular instruction.
class Toy<string name> : Intrinsic<"toy." # name>;

class Uniform<dag operands, dag fragment> : PatFrag<operands, fragment> {
  let IsDivergent = 0;
}

include "toy-integer.td"
include "toy-float.td"
include "toy-memory.td"
include "toy-wave.td"
