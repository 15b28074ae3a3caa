// The intrinsics that are FLAT-family instructions, and their patterns.

//--- Transposed loads ---//

foreach name = ["tr_b64", "tr_b128", "tr4_b64", "tr6_b96"] in
  def int_amdgcn_global_load_ # name : AMDGCNAccess;

defm : GlobalFLATLoadPats<GLOBAL_LOAD_TR_B64_w32, int_amdgcn_global_load_tr_b64, v2i32>;
defm : GlobalFLATLoadPats<GLOBAL_LOAD_TR_B64_w64, int_amdgcn_global_load_tr_b64, i32>;
foreach vt = [v8i16, v8f16, v8bf16] in
  defm : GlobalFLATLoadPats<GLOBAL_LOAD_TR_B128_w32, int_amdgcn_global_load_tr_b128, vt>;
foreach vt = [v4i16, v4f16, v4bf16] in
  defm : GlobalFLATLoadPats<GLOBAL_LOAD_TR_B128_w64, int_amdgcn_global_load_tr_b128, vt>;
defm : GlobalFLATLoadPats<GLOBAL_LOAD_TR4_B64, int_amdgcn_global_load_tr4_b64, v2i32>;
defm : GlobalFLATLoadPats<GLOBAL_LOAD_TR6_B96, int_amdgcn_global_load_tr6_b96, v3i32>;

//--- Atomics that never become a loop ---//

let Writes = 1 in
  foreach name = ["global_atomic_ordered_add_b64", "global_atomic_fmin_num", "global_atomic_fmax_num",
                  "flat_atomic_fmin_num", "flat_atomic_fmax_num"] in
    def int_amdgcn_ # name : AMDGCNAccess;

defm : GlobalFLATAtomicPatsRtn<"GLOBAL_ATOMIC_ORDERED_ADD_B64", "int_amdgcn_global_atomic_ordered_add_b64", i64>;

foreach op = ["min", "max"] in {
  defvar flat = "int_amdgcn_flat_atomic_f" # op # "_num";
  defvar global = "int_amdgcn_global_atomic_f" # op # "_num";
  defm : FlatAtomicPat<"FLAT_ATOMIC_F" # !toupper(op), flat, f32>;
  defm : FlatAtomicPat<"FLAT_ATOMIC_" # !toupper(op) # "_F64", flat, f64>;
  defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_F" # !toupper(op), global, f32>;
  defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_" # !toupper(op) # "_F64", global, f64>;
}

//--- Prefetches and monitored loads, whose last operand is the cache policy ---//

multiclass PolicyPats<string inst, SDPatternOperator node, ComplexPattern address, bit hasSAddr = 1> {
  def : GCNPat<(node (address $vaddr, $offset), timm:$cpol), (!cast<Instruction>(inst) $vaddr, $offset, $cpol)>;
  if hasSAddr then
    let AddedComplexity = GlobalSAddrTier in
      def : GCNPat<(node (GlobalSAddrCPol $saddr, $voffset, $offset, $cpol), timm),
                   (!cast<Instruction>(inst # "_SADDR") $saddr, $voffset, $offset, $cpol)>;
}

let Bytes = 1 in {
  def int_amdgcn_flat_prefetch : AMDGCNAccess;
  def int_amdgcn_global_prefetch : AMDGCNAccess;
}
defm : PolicyPats<"FLAT_PREFETCH_B8", int_amdgcn_flat_prefetch, FlatOffset>;
defm : PolicyPats<"GLOBAL_PREFETCH_B8", int_amdgcn_global_prefetch, GlobalOffset>;

foreach size = [32, 64, 128] in {
  def int_amdgcn_flat_load_monitor_b # size : AMDGCNAccess;
  def int_amdgcn_global_load_monitor_b # size : AMDGCNAccess;
  defm : PolicyPats<"FLAT_LOAD_MONITOR_B" # size, !cast<Intrinsic>("int_amdgcn_flat_load_monitor_b" # size), FlatOffset,
                    hasSAddr = 0>;
  defm : PolicyPats<"GLOBAL_LOAD_MONITOR_B" # size, !cast<Intrinsic>("int_amdgcn_global_load_monitor_b" # size),
                    GlobalOffset>;
}

//--- Cluster loads, whose mask of workgroups goes to M0 ---//

foreach size = [32, 64, 128] in {
  def int_amdgcn_cluster_load_b # size : AMDGCNAccess;
  defvar load = !cast<Intrinsic>("int_amdgcn_cluster_load_b" # size);
  defvar inst = !cast<Instruction>("CLUSTER_LOAD_B" # size);
  def : GCNPat<(load (GlobalOffset $vaddr, $offset), timm:$cpol, i32:$mask),
               (in_order (SI_INIT_M0 $mask), (inst $vaddr, $offset, $cpol))>;
  let AddedComplexity = GlobalSAddrTier in
    def : GCNPat<(load (GlobalSAddrCPolM0 $saddr, $voffset, $offset, $cpol), timm, i32:$mask),
                 (in_order (SI_INIT_M0 $mask), (FormOf<inst, "_SADDR">.Inst $saddr, $voffset, $offset, $cpol))>;
}

//--- Asynchronous transfers to and from LDS. The offset also moves the LDS address, so no constant may fold into it. ---//

foreach size = [8, 32, 64, 128] in {
  let Writes = 1, Bytes = !div(size, 8) in
    foreach name = ["global_load_async_to_lds", "cluster_load_async_to_lds", "global_store_async_from_lds"] in
      def int_amdgcn_ # name # "_b" # size : AMDGCNAccess;

  defvar load = !cast<Intrinsic>("int_amdgcn_global_load_async_to_lds_b" # size);
  defvar cluster = !cast<Intrinsic>("int_amdgcn_cluster_load_async_to_lds_b" # size);
  defvar store = !cast<Intrinsic>("int_amdgcn_global_store_async_from_lds_b" # size);
  defvar loadInst = !cast<Instruction>("GLOBAL_LOAD_ASYNC_TO_LDS_B" # size);
  defvar clusterInst = !cast<Instruction>("CLUSTER_LOAD_ASYNC_TO_LDS_B" # size);
  defvar storeInst = !cast<Instruction>("GLOBAL_STORE_ASYNC_FROM_LDS_B" # size);

  def : GCNPat<(load i64:$vaddr, i32:$lds, timm:$offset, timm:$cpol), (loadInst $lds, $vaddr, $offset, $cpol)>;
  def : GCNPat<(cluster i64:$vaddr, i32:$lds, timm:$offset, timm:$cpol, i32:$mask),
               (in_order (SI_INIT_M0 $mask), (clusterInst $lds, $vaddr, $offset, $cpol))>;
  def : GCNPat<(store i64:$vaddr, i32:$lds, timm:$offset, timm:$cpol), (storeInst $vaddr, $lds, $offset, $cpol)>;

  let AddedComplexity = GlobalSAddrTier in {
    def : GCNPat<(load (GlobalSAddrNoIOffset $saddr, $voffset, $cpol), i32:$lds, timm:$offset, timm),
                 (FormOf<loadInst, "_SADDR">.Inst $lds, $saddr, $voffset, $offset, $cpol)>;
    def : GCNPat<(cluster (GlobalSAddrNoIOffsetM0 $saddr, $voffset, $cpol), i32:$lds, timm:$offset, timm, i32:$mask),
                 (in_order (SI_INIT_M0 $mask), (FormOf<clusterInst, "_SADDR">.Inst $lds, $saddr, $voffset, $offset, $cpol))>;
    def : GCNPat<(store (GlobalSAddrNoIOffset $saddr, $voffset, $cpol), i32:$lds, timm:$offset, timm),
                 (FormOf<storeInst, "_SADDR">.Inst $saddr, $voffset, $lds, $offset, $cpol)>;
  }
}
