// The root when the FLAT family comes from LLVM's source tree: the stock records without their processors, FLAT-family
// instructions and patterns, and with the fragments that llvm-mapping.td names. The translated records follow it.

#define FROM_LLVM_TREE
include "AMDGPU.td"

// LLVM's own fragments choose among the address spaces.
def any_spaces : SegmentSpaces<[0, 1, 4, 5]>;

class AnyLoad<bit atomic> : LoadFrag<"any", ["none", "any", "zero", "sign"], ?, atomic>;
class AnyStore<bit atomic> : StoreFrag<"any", ["none", "truncate"], ?, atomic>;

def plain_load : AnyLoad<0>;
def plain_store : AnyStore<0>;
def ordered_load : AnyLoad<1>;
def ordered_store : AnyStore<1>;

foreach half = ["lo", "hi"] in {
  defvar op = !cast<SDNode>("ld_d16_" # half);
  def load_d16_ # half # _any : D16LoadFrag<"any", op, ["none"], i16>;
  def az_extloadi8_d16_ # half # _any : D16LoadFrag<"any", op, ["any", "zero"], i8>;
  def sextloadi8_d16_ # half # _any : D16LoadFrag<"any", op, ["sign"], i8>;
}

class AnyAtomic<SDNode op> : AccessFrag<"any", (ops node:$ptr, node:$data), (op node:$ptr, node:$data)>;

foreach op = AtomicOperations in
  def atomic_load_ # op # _any : AnyAtomic<!cast<SDNode>("atomic_load_" # op)>;
def atomic_swap_any : AnyAtomic<atomic_swap>;
def AMDGPUatomic_cmp_swap_any : AnyAtomic<cmpswap>;

// A stock selector, or if LLVM ranks it otherwise, a second record with the same code.
class SameCodeAs<ComplexPattern stock, int complexity> : ComplexPattern<stock.Ty, stock.NumOperands, complexity> {
  let AcceptsLike = stock.AcceptsLike;
  string Code = !cast<string>(stock);
}
class WithComplexity<ComplexPattern stock, int complexity> {
  ComplexPattern Selector = !if(!eq(stock.Complexity, complexity), stock, SameCodeAs<stock, complexity>);
}

class ImportedPseudo<string base, string opName, string kind, string segment, string mode, dag results, dag inputs>
    : FLAT_Pseudo<base, opName, kind, AddressForm<segment, mode, "", (ins), (ins), []>, results, inputs>;

// In LLVM a pattern applies wherever its own predicates hold, whether or not its instructions exist there.
class ImportedPat<dag source, dag result, string writtenClass, string writtenSource, string writtenResult>
    : GCNPat<source, result> {
  bit InheritsPredicates = 0;
  string WrittenClass = writtenClass;
  string WrittenPatternToMatch = writtenSource;
  string WrittenResult = writtenResult;
}

// In LLVM each form of an operation has a real instruction of its own.
class ImportedEncoding<FLAT_Pseudo pseudo, list<Family> families, int opcode, string mnemonic, list<string> aliases,
                       bit ldsBit> : FlatEncoding<pseudo, families, opcode, mnemonic> {
  string Pseudo = !cast<string>(pseudo);
  let Aliases = aliases;
  let LdsBit = ldsBit;
}
