// A pattern that is wrong on purpose: the hardware does not sign-extend this lane offset before gfx1250.
let AddedComplexity = 100 in
  def : GCNPat<(i32 (load_global (ptradd i64:$base, (i64 (sext i32:$offset))))),
               (GLOBAL_LOAD_DWORD_SADDR $base, $offset, 0, 0)>;
