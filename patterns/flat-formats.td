// The classes of FLAT-family pseudos. Each multiclass stamps out one operation in all its address modes.

// Where the address comes from. `vaddr` and `saddr` are operand lists, empty where the mode has none.
class AddressForm<string segment, string mode, string suffix, dag vaddr, dag saddr, list<Predicate> predicates> {
  string Segment = segment;
  string Mode = mode;
  string Suffix = suffix;
  dag VAddr = vaddr;
  dag SAddr = saddr;
  list<Predicate> Predicates = predicates;
  bit IsScratch = !eq(segment, "scratch");
  dag Address = !if(IsScratch, !con(vaddr, saddr), !con(saddr, vaddr));
  list<Register> Uses = !if(!eq(segment, "global"), [EXEC], [EXEC, FLAT_SCR]);
}

defvar VectorPointer = (ins VReg_64:$vaddr);
defvar LaneOffset = (ins VGPR_32:$vaddr);
defvar Base64 = (ins SReg_64:$saddr);
defvar Base32 = (ins SReg_32:$saddr);

def FlatVAddrForm : AddressForm<"flat", "vaddr", "", VectorPointer, (ins), [HasFlatAddressSpace]>;
def FlatSAddrForm : AddressForm<"flat", "saddr", "_SADDR", LaneOffset, Base64, [HasFlatGVSMode]>;
def GlobalVAddrForm : AddressForm<"global", "vaddr", "", VectorPointer, (ins), [HasFlatGlobalInsts]>;
def GlobalSAddrForm : AddressForm<"global", "saddr", "_SADDR", LaneOffset, Base64, [HasFlatGlobalInsts]>;
def ScratchSVForm : AddressForm<"scratch", "vaddr", "", LaneOffset, (ins), [HasFlatScratchInsts]>;
def ScratchSSForm : AddressForm<"scratch", "saddr", "_SADDR", (ins), Base32, [HasFlatScratchInsts]>;
def ScratchSVSForm : AddressForm<"scratch", "svs", "_SVS", LaneOffset, Base32, [HasFlatScratchSVSMode]>;
def ScratchSTForm : AddressForm<"scratch", "st", "_ST", (ins), (ins), [HasFlatScratchSTMode]>;
// The addtid instructions take the lane's number in place of a VGPR.
def GlobalLaneForm : AddressForm<"global", "st", "", (ins), (ins), [HasFlatGlobalInsts]>;
def GlobalLaneSAddrForm : AddressForm<"global", "saddr", "_SADDR", (ins), Base64, [HasFlatGlobalInsts]>;

defvar FlatForms = [FlatVAddrForm, FlatSAddrForm];
defvar GlobalForms = [GlobalVAddrForm, GlobalSAddrForm];
defvar ScratchForms = [ScratchSVForm, ScratchSSForm, ScratchSVSForm, ScratchSTForm];
defvar Modifiers = (ins flat_offset:$offset, CPol_0:$cpol);

class FLAT_Pseudo<string base, string opName, string kind, AddressForm form, dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let Uses = form.Uses;
  let FormPredicates = form.Predicates;
  string BasePseudo = base; // the operation's first form, under which its encodings are listed
  string Mnemonic = opName; // unless an encoding renames it
  string Kind = kind;       // "load", "store", "atomic", "to-lds", "from-lds", "prefetch", "cache" or "tensor"
  string Segment = form.Segment; // "flat", "global" or "scratch"
  string Mode = form.Mode;  // "vaddr", "saddr", "svs" or "st"
  string Variant = "";      // "t16" or "agpr" for those register kinds
  bit IsAtomicRet = 0;
}

//--- Loads and stores ---//

class FLAT_Load_Pseudo<string base, string opName, AddressForm form, RegisterOperand regOp, bit tied = 0>
    : FLAT_Pseudo<base, opName, "load", form, (outs regOp:$vdst),
                  !con(form.Address, Modifiers, !if(tied, (ins regOp:$vdst_in), (ins)))> {
  let Constraints = !if(tied, "$vdst = $vdst_in", "");
  let mayLoad = 1;
}

class FLAT_Store_Pseudo<string base, string opName, AddressForm form, RegisterOperand regOp>
    : FLAT_Pseudo<base, opName, "store", form, (outs),
                  !con(!if(form.IsScratch, !con((ins regOp:$vdata), form.Address),
                           !con(form.VAddr, (ins regOp:$vdata), form.SAddr)), Modifiers)> {
  let mayStore = 1;
}

multiclass LoadForms<string opName, list<AddressForm> forms, RegisterOperand regOp, bit tied = 0> {
  foreach form = forms in
    def NAME # form.Suffix : FLAT_Load_Pseudo<NAME, opName, form, regOp, tied>;
}

multiclass StoreForms<string opName, list<AddressForm> forms, RegisterOperand regOp> {
  foreach form = forms in
    def NAME # form.Suffix : FLAT_Store_Pseudo<NAME, opName, form, regOp>;
}

multiclass FLAT_Flat_Load_Pseudo<string opName, RegisterOperand regOp = AVLdSt_32, bit HasTiedOutput = 0>
    : LoadForms<opName, FlatForms, regOp, HasTiedOutput>;
multiclass FLAT_Global_Load_Pseudo<string opName, RegisterOperand regOp = AVLdSt_32, bit HasTiedOutput = 0>
    : LoadForms<opName, GlobalForms, regOp, HasTiedOutput>;
multiclass FLAT_Scratch_Load_Pseudo<string opName, RegisterOperand regOp = AVLdSt_32, bit HasTiedOutput = 0>
    : LoadForms<opName, ScratchForms, regOp, HasTiedOutput>;
multiclass FLAT_Flat_Store_Pseudo<string opName, RegisterOperand regOp = AVLdSt_32>
    : StoreForms<opName, FlatForms, regOp>;
multiclass FLAT_Global_Store_Pseudo<string opName, RegisterOperand regOp = AVLdSt_32>
    : StoreForms<opName, GlobalForms, regOp>;
multiclass FLAT_Scratch_Store_Pseudo<string opName, RegisterOperand regOp = AVLdSt_32>
    : StoreForms<opName, ScratchForms, regOp>;

// A load into the low half and into the high half, and the true16 form, which becomes one of them once its
// register is allocated.
multiclass D16LoadForms<string opName, list<AddressForm> forms> {
  defm "" : LoadForms<opName, forms, AVLdSt_32, tied = 1>;
  defm _HI : LoadForms<opName # "_hi", forms, AVLdSt_32, tied = 1>;
  foreach form = forms in
    let Variant = "t16", True16Predicate = UseRealTrue16Insts, OtherPredicates = [D16PreservesUnusedBits] in
      def NAME # !if(!eq(form.Segment, "flat"), "_t16" # form.Suffix, form.Suffix # "_t16")
          : FLAT_Load_Pseudo<NAME, opName, form, VGPROp_16>;
}

// The same three for a store.
multiclass NarrowStoreForms<string opName, list<AddressForm> forms> {
  defm "" : StoreForms<opName, forms, AVLdSt_32>;
  let SubtargetPredicate = HasD16LoadStore in
    defm _D16_HI : StoreForms<opName # "_d16_hi", forms, AVLdSt_32>;
  foreach form = forms in
    let Variant = "t16", True16Predicate = UseRealTrue16Insts in
      def NAME # form.Suffix # "_t16" : FLAT_Store_Pseudo<NAME, opName, form, VGPROp_16>;
}

//--- Atomics ---//

// A returning atomic's result and data share one bit that picks their bank.
class InBank<string bank, RegisterOperand like> {
  RegisterOperand Class = !cast<RegisterOperand>(
      !if(!eq(like.Size, 32), bank # "GPR_32", bank # "Reg_" # like.Size));
}

class FLAT_AtomicForm<string base, string opName, AddressForm form, dag results, RegisterOperand dataOp,
                      list<Predicate> predicates>
    : FLAT_Pseudo<base, opName, "atomic", form, results,
                  !con(form.VAddr, (ins dataOp:$vdata), form.SAddr,
                       !if(!empty(results), Modifiers, (ins flat_offset:$offset, CPol_GLC1:$cpol)))> {
  let FormPredicates = form.Predicates # predicates;
  let IsAtomicRet = !not(!empty(results));
  let mayLoad = 1;
  let mayStore = 1;
}

// `rtn` and `noRtn` are what the returning and the no-return forms need beyond SubtargetPredicate.
// `agpr` is where the returning form takes AGPRs.
multiclass AtomicForms<string opName, list<AddressForm> forms, RegisterOperand regOp, RegisterOperand dataOp,
                       list<Predicate> rtn = [], list<Predicate> noRtn = [], Predicate agpr = isGFX90APlus> {
  foreach form = forms in {
    def NAME # form.Suffix : FLAT_AtomicForm<NAME, opName, form, (outs), dataOp, noRtn>;
    def NAME # form.Suffix # "_RTN" : FLAT_AtomicForm<NAME, opName, form, (outs InBank<"V", regOp>.Class:$vdst),
                                                      InBank<"V", dataOp>.Class, rtn>;
    if !ne(form, FlatSAddrForm) then
      let Variant = "agpr" in
        def NAME # form.Suffix # "_RTN_agpr"
            : FLAT_AtomicForm<NAME, opName, form, (outs InBank<"A", regOp>.Class:$vdst), InBank<"A", dataOp>.Class,
                              rtn # [agpr]>;
  }
}

// An operand takes every type of its size, so the types only have to fit.
multiclass TypedAtomicForms<string opName, list<AddressForm> forms, RegisterOperand regOp, ValueType dataVT,
                            RegisterOperand dataOp> : AtomicForms<opName, forms, regOp, dataOp> {
  assert !le(dataVT.Size, dataOp.Size), dataVT # " does not fit in " # dataOp;
}

multiclass FLAT_Atomic_Pseudo<string opName, RegisterOperand regOp, ValueType vt = i32, ValueType dataVT = vt,
                              RegisterOperand dataOp = regOp>
    : TypedAtomicForms<opName, FlatForms, regOp, dataVT, dataOp>;
multiclass FLAT_Global_Atomic_Pseudo<string opName, RegisterOperand regOp, ValueType vt = i32, ValueType dataVT = vt,
                                     RegisterOperand dataOp = regOp>
    : TypedAtomicForms<opName, GlobalForms, regOp, dataVT, dataOp>;

//--- Transfers to and from LDS, prefetches and cache control ---//

// These move no data through registers. `before` and `after` surround the address.
multiclass AddressOnlyForms<string opName, string kind, list<AddressForm> forms, dag before = (ins), dag after = (ins)> {
  foreach form = forms in
    let mayLoad = 1, mayStore = 1 in
      def NAME # form.Suffix
          : FLAT_Pseudo<NAME, opName, kind, form, (outs), !con(before, form.Address, after, Modifiers)>;
}

class FLAT_CacheControl_Pseudo<string opName>
    : FLAT_Pseudo<NAME, opName, "cache", GlobalLaneForm, (outs), (ins CPol_0:$cpol)>;

//--- Meanings ---//

// What every form of an instruction does, for `check` and `verify`, which know the stock ones by their names.
// `operation` is "load", "sextload", "store", "cmpxchg" or that of an atomicrmw, and `vt` is the type in memory.
class FlatMeaning<FLAT_Pseudo pseudo, string operation, ValueType vt> : TargetData {
  string BasePseudo = pseudo.BasePseudo;
  string Operation = operation;
  string Kind = vt.Kind;
  int ElementBits = vt.ElementBits;
  int Size = vt.Size;
}

//--- Encodings ---//

// `mnemonic` replaces the pseudo's own, which the assembler then takes as an alias. A later row hides an earlier one.
class FlatEncoding<FLAT_Pseudo pseudo, list<Family> families, int opcode, string mnemonic = pseudo.Mnemonic,
                   list<string> aliases = []> : TargetData {
  string BasePseudo = pseudo.BasePseudo;
  list<string> Families = !foreach(family, families, family.Name);
  int Opcode = opcode;
  string Mnemonic = mnemonic;
  list<string> Aliases = !filter(alias, [pseudo.Mnemonic] # aliases, !ne(alias, mnemonic));
  bit LdsBit = 0; // the plain load's opcode, with the `lds` modifier
}
