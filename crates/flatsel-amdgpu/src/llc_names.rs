//! The ways of naming a target that llc and clang take, beyond the records of `patterns/`.

/// Splits a target id such as `gfx90a:sramecc-:xnack+` into its processor and switches such as `-sramecc,+xnack`.
/// A plain name, or anything else that is no target id, comes back whole.
pub fn split_target_id(id: &str) -> (&str, String) {
    let Some((processor, settings)) = id.split_once(':') else { return (id, String::new()) };
    let switch = |setting: &str| match setting.split_at_checked(setting.len().checked_sub(1)?)? {
        (name @ ("xnack" | "sramecc"), sign @ ("+" | "-")) => Some([sign, name].concat()),
        _ => None,
    };
    match settings.split(':').map(switch).collect::<Option<Vec<_>>>() {
        Some(switches) => (processor, switches.join(",")),
        None => (id, String::new()),
    }
}

/// The features of llc 16, 19 and 22 that selection does not read. A user may switch them, and llc is told.
pub(crate) fn other_features() -> impl Iterator<Item = &'static str> {
    OTHER_FEATURES.split(' ')
}

const OTHER_FEATURES: &str = "\
    1024-addressable-vgprs 16-bit-insts 45-bit-num-records-buffer-resource 64-bit-literals DumpCode a16 \
    add-min-max-insts add-no-carry-insts add-sub-u64-insts addressablelocalmemorysize163840 \
    addressablelocalmemorysize32768 addressablelocalmemorysize327680 addressablelocalmemorysize65536 \
    allocate1_5xvgprs aperture-regs architected-sgprs ashr-pk-insts assembler-permissive-wavesize \
    atomic-buffer-pk-add-bf16-inst atomic-ds-pk-add-16-insts atomic-pk-fadd-no-rtn-insts auto-waitcnt-before-barrier \
    back-off-barrier bf16-cvt-insts bf16-pk-insts bf16-trans-insts bf8-cvt-scale-insts bitop3-insts block-vgpr-csr \
    bvh-dual-bvh-8-insts ci-insts clusters cube-insts cvt-fp8-vop1-bug cvt-norm-insts cvt-pk-f16-f32-inst \
    cvt-pknorm-vop2-insts cvt-pknorm-vop3-insts d16-write-vgpr32 default-component-broadcast default-component-zero \
    dl-insts dot1-insts dot10-insts dot11-insts dot12-insts dot13-insts dot2-insts dot3-insts dot4-insts dot5-insts \
    dot6-insts dot7-insts dot8-insts dot9-insts dpp dpp-64bit dpp-src1-sgpr dpp8 ds-src2-insts dumpcode enable-ds128 \
    enable-prt-strict-null extended-image-insts f16bf16-to-fp6bf6-cvt-scale-insts f32-to-f16bf16-cvt-sr-insts \
    fast-denormal-f32 fast-fmaf fma-mix-bf16-insts fma-mix-insts fmacf64-inst fmaf force-store-sc0-sc1 \
    fp4-cvt-scale-insts fp64 fp6bf6-cvt-scale-insts fp8-conversion-insts fp8-cvt-scale-insts fp8-insts fp8e5m3-insts \
    full-rate-64-ops g16 gcn3-encoding gds get-wave-id-inst gfx10 gfx10_a-encoding gfx10_b-encoding gfx11 \
    gfx11-full-vgprs gfx12 gfx7-gfx8-gfx9-insts gfx9 gws half-rate-64-ops ieee-minimum-maximum-insts \
    image-gather4-d16-bug image-insts image-store-d16-bug inst-fwd-prefetch-bug int-clamp-insts inv-2pi-inline-imm \
    kernarg-preload lds-barrier-arrive-atomic lds-branch-vmem-war-hazard ldsbankcount16 ldsbankcount32 lerp-inst \
    load-store-opt localmemorysize32768 localmemorysize65536 lshl-add-u64-inst mad-intra-fwd-bug mad-mac-f32-insts \
    mad-mix-insts mad-u32-inst mai-insts max-hard-clause-length-32 max-hard-clause-length-63 \
    max-private-element-size-16 max-private-element-size-4 max-private-element-size-8 mfma-inline-literal-bug \
    mimg-r128 min3-max3-pkf16 minimum3-maximum3-f16 minimum3-maximum3-f32 minimum3-maximum3-pkf16 movrel \
    msaa-load-dst-sel-bug no-data-dep-hazard no-sdst-cmpx nsa-clause-bug nsa-encoding nsa-max-size-13 nsa-max-size-5 \
    nsa-to-vmem-bug offset-3f-bug packed-fp32-ops packed-tid partial-nsa-encoding permlane16-swap permlane32-swap \
    pk-add-min-max-insts pk-fmac-f16-inst point-sample-accel precise-memory priv-enabled-trap2-nop-bug prng-inst \
    promote-alloca pseudo-scalar-trans qsad-insts r128-a16 relaxed-buffer-oob-mode required-export-priority \
    requires-cov6 restricted-soffset s-memrealtime s-memtime-inst s-wakeup-barrier-inst sad-insts safe-cu-prefetch \
    safe-smem-prefetch salu-float scalar-atomics scalar-dwordx3-loads scalar-flat-scratch-insts scalar-stores sdwa \
    sdwa-mav sdwa-omod sdwa-out-mods-vopc sdwa-scalar sdwa-sdst sea-islands setprio-inc-wg-inst setreg-vgpr-msb-fixup \
    sgpr-init-bug shader-cycles-hi-lo-registers shader-cycles-register si-scheduler smem-to-vector-write-hazard \
    southern-islands tanh-insts tensor-cvt-lut-insts trap-handler trig-reduced-range unaligned-buffer-access \
    unaligned-ds-access unpacked-d16-vmem unsafe-ds-offset-folding user-sgpr-init16-bug valu-trans-use-hazard \
    vcmpx-exec-war-hazard vcmpx-permlane-hazard vgpr-index-mode vgpr-singleuse-hint vmem-to-scalar-write-hazard \
    vmem-write-vgpr-in-order volcanic-islands vop3-literal vop3p vopd vscnt wait-xcnt \
    waits-before-system-scope-stores wavefrontsize16 xf32-insts xnack-support";
