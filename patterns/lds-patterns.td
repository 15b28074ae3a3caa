// Loads into LDS at the address in M0. LLVM selects these in C++, so they are added to its patterns too.
//
// The offset also moves the LDS address, so no constant may fold into it.

multiclass LoadToLdsPats<Instruction inst, int bytes> {
  def : GCNPat<(int_amdgcn_global_load_lds i64:$vaddr, i32:$lds, bytes, timm:$offset, timm:$cpol),
               (in_order (SI_INIT_M0 $lds), (inst $vaddr, $offset, $cpol))>;
  let AddedComplexity = GlobalSAddrTier in
    def : GCNPat<(int_amdgcn_global_load_lds (GlobalSAddrNoIOffset $saddr, $voffset, $cpol), i32:$lds, bytes,
                                             timm:$offset, timm),
                 (in_order (SI_INIT_M0 $lds), (FormOf<inst, "_SADDR">.Inst $saddr, $voffset, $offset, $cpol))>;
}

multiclass LoadToLdsPatsIfDefined<string op, int bytes> {
  defvar name = "GLOBAL_LOAD_LDS_" # op;
  if !exists<Instruction>(name) then
    defm : LoadToLdsPats<!cast<Instruction>(name), bytes>;
}

defm : LoadToLdsPatsIfDefined<"UBYTE", 1>;
defm : LoadToLdsPatsIfDefined<"USHORT", 2>;
defm : LoadToLdsPatsIfDefined<"DWORD", 4>;
defm : LoadToLdsPatsIfDefined<"DWORDX3", 12>;
defm : LoadToLdsPatsIfDefined<"DWORDX4", 16>;
