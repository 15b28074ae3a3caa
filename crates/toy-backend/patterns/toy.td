// What the toy backend adds to flatsel's stock patterns.

// An instruction that says how it is printed. `$0` is its result, `$c` a second one, and `$1` its first input.
// `{exec}` and `{vcc}` are those registers, and `{mask}` is b32 or b64, by the wave's size.
class Asm<string text, dag outputs, dag inputs> : Instruction {
  let OutOperandList = outputs;
  let InOperandList = inputs;
  string Assembly = text;
}

// `mnemonic $0, $1, $2`, and so on.
class Plain<string mnemonic, RegisterOperand result, list<Operand> inputs>
    : Asm<mnemonic # " $0" # !foldl("", !range(inputs), text, n, text # ", $" # !add(n, 1)),
          (outs result:$result), !dag(ins, inputs, !foreach(n, !range(inputs), "src" # n))>;

// Lowering calls `toy.NAME` where it wants one particular instruction.
class Toy<string name> : Intrinsic<"toy." # name>;

class Uniform<dag operands, dag fragment> : PatFrag<operands, fragment> {
  let IsDivergent = 0;
}

include "toy-integer.td"
include "toy-float.td"
include "toy-memory.td"
include "toy-wave.td"
