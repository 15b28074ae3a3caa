// One of each construct, for comparison with llvm-tblgen.
#ifndef LANGUAGE_TD
#define LANGUAGE_TD
/* Comments /* nest */. */
def ops; def ins; def x; def y;
deftype Byte = bits<8>;
defvar Widths = [8, 16, 32];

class Sized<int size, string unit = "B" # size> {
  int Size = size;
  int Bits = !mul(Size, 8);
  string Unit = unit;
  list<int> More = [Size] # Widths;
  bit Wide = !gt(Bits, 32);
  int Nothing = ?;
  assert !gt(size, 0), "empty " # unit;
}
def Late : Sized<4> { let Size = 8; }
let Size = 2 in def Outer : Sized<4, unit = "b">;
let Size = 2 in def Inner : Sized<4> { let Size = 3; }
def 16bit : Sized<size = 2>;
class Left : Sized<1> { string Name = NAME; Sized Self = !cast<Sized>(NAME); }
class Tagged<string tag> { string Tag = tag; int Size = 7; }
def Both : Left, Tagged<"a" "b\t\"">;
def Own : Sized<1> { Sized Me = Own; code Text = [{ a "b" }]; }

class Encoded<Byte op> {
  bits<16> Word;
  bits<2> Mode = 0b10;
  let Word{7-0} = op;
  let Word{9...8} = Mode;
  let Word{15, 12} = {1, 0};
  bits<4> Mixed = {Mode, op{0}, 1};
  int Low = op{3-0};
  bits<4> Reversed = op{0...3};
}
def Enc : Encoded<0xa5> { let Mode = -1; }

class Fact<int n> { int ret = !if(!le(n, 1), 1, !mul(n, Fact<!sub(n, 1)>.ret)); }
def Numbers {
  list<int> a = [!add(1, 2, 3), !div(-7, 2), !shl(1, 40), !sra(-8, 1), !srl(-1, 60), !logtwo(9), !xor(5, 1),
                 !and(6, 3), !or(4, 1), !not(0), Fact<5>.ret, Fact<3>.ret, true, +3];
  list<bit> b = [!eq("a", "a"), !ne(x, y), !lt("a", "b"), !ge(1, 2), !isa<Sized>(Late), !isa<Sized>(x),
                 !exists<Sized>("Late"), !exists<Sized>("Never"), !empty([]<int>), !initialized(?)];
  list<string> c = [!strconcat("a", "b", "c"), !interleave(Widths, ", "), !subst("a", "bb", "banana"),
                    !substr("hello", 1, 3), !substr("hello", 2), !toupper("a1"), !tolower("A_"), !cast<string>(Late),
                    !cast<string>(12), "w" # Widths, !cond(false : "no", true : "yes"), !repr([1, 2])];
  list<list<int>> d = [!range(3), !range(1, 8, 3), !range(4, 0, -2), !range(Widths), !tail(Widths), Widths[2...1],
                       Widths[0,], Widths[0, 1-2], !listsplat(7, 2), !listremove(Widths, [16]),
                       !listflatten([[1], [2, 3]]), !filter(w, Widths, !gt(w, 8)), !foreach(w, Widths, !div(w, 8)),
                       !foldl([]<int>, Widths, all, w, [w] # all)];
  list<int> e = [!head(Widths), !size("abc"), !find("abcb", "b", 2), !find("a", "z"), Widths[1]];
  list<dag> f = [!con((ops x:$a), (ops 1, "s", $b)), !dag(ops, [x, y], ["p", ?]), !setdagop((ops 1), ins),
                 !foreach(v, (ops x, (ops y, x:$n)), !subst(x, y, v)), (ops:$top (ins), [1], ?),
                 !setdagarg((ops 1:$a), "a", 2), !setdagname((ops 1), 0, "n"), (!getdagop((ins)) 1)];
  int g = !getdagarg<int>((ops 1:$a, 2:$b), "b");
  string h = !getdagname((ops 1:$a), 0);
}

class Rule<dag pattern> { dag Pattern = pattern; int Rank = 0; }
multiclass Forms<int size, bit scalar = true> {
  def "" : Sized<size>;
  if scalar then
    let Unit = "s" in def _S : Sized<!add(size, Fact<size>.ret)>;
  else {
    defvar double = !mul(size, 2);
    def Big # NAME : Sized<double>;
  }
  foreach i = 0...1 in def _ # i : Sized<!add(i, 1)> { Sized Base = !cast<Sized>(NAME); }
}
multiclass Rules<string name> {
  def : Rule<(ops !cast<Sized>(name):$a)>;
  let Rank = 1 in def : Rule<(ops Sized<2, name>)>;
}
multiclass Nested<int size> : Forms<size> {
  defm _X2 : Forms<!mul(size, 2), false>, Tagged<NAME>;
}
multiclass ManyRules<list<string> names> {
  foreach name = names in defm : Rules<name>;
  defm : Rules<"Late">;
}
let Unit = "outer" in defm LOAD : Nested<2>;
defset list<Rule> AllRules = {
  defm : ManyRules<["LOAD", "LOAD_X2"]>;
  foreach name = ["Inner", "Outer"] in let Rank = 5 in defm : Rules<name>;
  foreach i = {1-2, 5} in if !ne(i, 2) then def : Rule<(ops i)>;
}
def Summary { list<Rule> Rules = AllRules; list<int> Ranks = !foreach(rule, Rules, rule.Rank); }
#else
def Skipped;
#endif

class Fruit;
def Pear : Fruit;
def Apple : Fruit;
def Basket {
  list<Fruit> All = !instances<Fruit>();
  list<Fruit> Some = !instances<Fruit>("^P");
  bit Matches = !match("global_load", "_(load|store)$");
  string OperatorName = !getdagopname(!setdagopname((Pear 1), "first"));
}

// A loop's variable hides a field of its name.
class HasSize { int Size = 64; int Copy = 0; }
foreach Size = [2] in
  def SizedInLoop : HasSize { let Copy = Size; }
