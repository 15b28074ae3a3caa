// Features, under llc's -mattr names where it has one, and the predicates over them.

//--- Generations ---//

def FeatureGFX8Insts : Feature<"gfx8-insts">;
def FeatureGFX9Insts : Feature<"gfx9-insts", [FeatureGFX8Insts]>;
def FeatureGFX90AInsts : Feature<"gfx90a-insts", [FeatureGFX9Insts]>;
def FeatureGFX940Insts : Feature<"gfx940-insts", [FeatureGFX90AInsts]>;
def FeatureGFX950Insts : Feature<"gfx950-insts", [FeatureGFX940Insts]>;
def FeatureGFX10Insts : Feature<"gfx10-insts", [FeatureGFX9Insts]>;
def FeatureGFX10_3Insts : Feature<"gfx10-3-insts", [FeatureGFX10Insts]>;
def FeatureGFX11Insts : Feature<"gfx11-insts", [FeatureGFX10_3Insts]>;
def FeatureGFX12Insts : Feature<"gfx12-insts", [FeatureGFX11Insts]>;
def FeatureGFX1250Insts : Feature<"gfx1250-insts", [FeatureGFX12Insts]>;

class Has<Feature feature> : Predicate<(all_of feature)>;
class Lacks<Feature feature> : Predicate<(not feature)>;

def isGFX7Only : Lacks<FeatureGFX8Insts>;
def isGFX8Plus : Has<FeatureGFX8Insts>;
def isGFX9Plus : Has<FeatureGFX9Insts>;
def isGFX90APlus : Has<FeatureGFX90AInsts>; // gfx90a, gfx942 and gfx950, whose memory instructions take AGPRs
def isGFX940Plus : Has<FeatureGFX940Insts>;
def HasGFX950Insts : Has<FeatureGFX950Insts>;
def isGFX10Plus : Has<FeatureGFX10Insts>;
def isGFX10_3Plus : Has<FeatureGFX10_3Insts>;
def isGFX11Plus : Has<FeatureGFX11Insts>;
def isGFX12Plus : Has<FeatureGFX12Insts>;
def isGFX1250 : Has<FeatureGFX1250Insts>;
def isGFX7GFX8 : Lacks<FeatureGFX9Insts>;
def isGFX7GFX10 : Predicate<(any_of isGFX7Only, (all_of isGFX10Plus, (not isGFX11Plus)))>;
def isGFX7GFX10GFX11 : Predicate<(any_of isGFX7Only, (all_of isGFX10Plus, (not isGFX12Plus)))>;
def isGFX90AOnly : Predicate<(all_of isGFX90APlus, (not isGFX940Plus))>;
def isGFX12Not1250 : Predicate<(all_of isGFX12Plus, (not isGFX1250))>;

//--- Modes that a user may switch ---//

def FeatureWavefrontSize32 : Feature<"wavefrontsize32">;
def FeatureWavefrontSize64 : Feature<"wavefrontsize64">; // wins if both are on
def FeatureCuMode : Feature<"cumode">;                   // a workgroup stays on one compute unit
def FeatureTgSplit : Feature<"tgsplit">;                 // a workgroup may span compute units
def FeatureXNACK : Feature<"xnack">;
def FeatureSRAMECC : Feature<"sramecc">;
def FeatureRealTrue16 : Feature<"real-true16">;
def FeatureEnableFlatScratch : Feature<"enable-flat-scratch">;
def FeatureFlatForGlobal : Feature<"flat-for-global">;
def FeatureUnalignedAccessMode : Feature<"unaligned-access-mode">;
def FeatureAtomicCSubNoRtnInsts : Feature<"atomic-csub-no-rtn-insts">;

//--- Addressing ---//

def FeatureFlatAddressSpace : Feature<"flat-address-space">;
def FeatureFlatInstOffsets : Feature<"flat-inst-offsets">;
def FeatureFlatGlobalInsts : Feature<"flat-global-insts">;
def FeatureFlatScratchInsts : Feature<"flat-scratch-insts">;
def FeatureArchitectedFlatScratch : Feature<"architected-flat-scratch">;
def FeatureUnalignedScratchAccess : Feature<"unaligned-scratch-access">;
def FeatureFlatScratchSTMode : Feature<"flat-scratch-st-mode">;   // an offset alone
def FeatureFlatScratchSVSMode : Feature<"flat-scratch-svs-mode">; // an SGPR plus a VGPR
def FeatureSignedScratchOffsets : Feature<"signed-scratch-offsets">; // a scratch address register may be negative
def FeatureFlatGVSMode : Feature<"flat-gvs-mode">;                // FLAT_*_SADDR
def FeatureScaleOffset : Feature<"scale-offset">;
def FeatureSignedGVSOffset : Feature<"signed-gvs-offset">;        // the lane offset of _SADDR is sign-extended
def FeatureGloballyAddressableScratch : Feature<"globally-addressable-scratch">;

def HasFlatAddressSpace : Has<FeatureFlatAddressSpace>;
def HasFlatGlobalInsts : Has<FeatureFlatGlobalInsts>;
def HasFlatScratchInsts : Has<FeatureFlatScratchInsts>;
def HasFlatScratchSTMode : Has<FeatureFlatScratchSTMode>;
def HasFlatScratchSVSMode : Has<FeatureFlatScratchSVSMode>;
def HasFlatGVSMode : Has<FeatureFlatGVSMode>;
def EnableFlatScratch
    : Predicate<(all_of HasFlatScratchInsts, (any_of FeatureArchitectedFlatScratch, FeatureEnableFlatScratch))>;

//--- Hardware bugs. A processor's offset ranges already allow for the first two. ---//

def FeatureFlatSegmentOffsetBug : Feature<"flat-segment-offset-bug">;
def FeatureNegativeScratchOffsetBug : Feature<"negative-scratch-offset-bug">;
def FeatureNegativeUnalignedScratchOffsetBug : Feature<"negative-unaligned-scratch-offset-bug">;
def FeatureFlatScratchSVSSwizzleBug : Feature<"flat-scratch-svs-swizzle-bug">;
def FeatureLdsMisalignedBug : Feature<"lds-misaligned-bug">;

//--- Registers ---//

def FeatureSupportsSRAMECC : Feature<"sramecc-support">;
def FeatureTrue16 : Feature<"true16">;
def FeatureAlignedVGPRs : Feature<"vgpr-align2">;

def isWave64 : Has<FeatureWavefrontSize64>;
def isWave32 : Lacks<FeatureWavefrontSize64>;
def HasD16LoadStore : Has<FeatureGFX9Insts>;
// With SRAM ECC, a D16 load writes the whole register.
def D16PreservesUnusedBits : Predicate<(all_of HasD16LoadStore, (not (all_of FeatureSupportsSRAMECC, FeatureSRAMECC)))>;
def UseRealTrue16Insts : Predicate<(all_of FeatureTrue16, FeatureRealTrue16)>;
def NotUseRealTrue16Insts : Predicate<(not UseRealTrue16Insts)>;

//--- Atomics ---//

def FeatureAtomicFaddNoRtnInsts : Feature<"atomic-fadd-no-rtn-insts">;
def FeatureAtomicFaddRtnInsts : Feature<"atomic-fadd-rtn-insts">;
def FeatureFlatAtomicFaddF32Inst : Feature<"flat-atomic-fadd-f32-inst">;
def FeatureAtomicFaddF64Inst : Feature<"flat-buffer-global-fadd-f64-inst">;
def FeatureAtomicGlobalPkAddF16NoRtnInsts : Feature<"atomic-buffer-global-pk-add-f16-no-rtn-insts">;
def FeatureAtomicGlobalPkAddF16Insts : Feature<"atomic-buffer-global-pk-add-f16-insts">;
def FeatureAtomicGlobalPkAddBF16Inst : Feature<"atomic-global-pk-add-bf16-inst">;
def FeatureAtomicFlatPkAdd16Insts : Feature<"atomic-flat-pk-add-16-insts">;
def FeatureAtomicFMinFMaxF32FlatInsts : Feature<"atomic-fmin-fmax-flat-f32">;
def FeatureAtomicFMinFMaxF64FlatInsts : Feature<"atomic-fmin-fmax-flat-f64">;
def FeatureAtomicFMinFMaxF32GlobalInsts : Feature<"atomic-fmin-fmax-global-f32">;
def FeatureAtomicFMinFMaxF64GlobalInsts : Feature<"atomic-fmin-fmax-global-f64">;
// These three decide whether an atomic that has an instruction may use it.
def FeatureAgentScopeFineGrainedRemoteMemoryAtomics : Feature<"agent-scope-fine-grained-remote-memory-atomics">;
def FeatureEmulatedSystemScopeAtomics : Feature<"emulated-system-scope-atomics">;
def FeatureMemoryAtomicFAddF32DenormalSupport : Feature<"memory-atomic-fadd-f32-denormal-support">;

def HasAtomicCSubNoRtnInsts : Has<FeatureAtomicCSubNoRtnInsts>;
def HasAtomicFaddNoRtnInsts : Has<FeatureAtomicFaddNoRtnInsts>;
def HasAtomicFaddRtnInsts : Has<FeatureAtomicFaddRtnInsts>;
def HasFlatAtomicFaddF32Inst : Has<FeatureFlatAtomicFaddF32Inst>;
def HasAtomicFaddF64Inst : Has<FeatureAtomicFaddF64Inst>;
def HasAtomicGlobalPkAddF16Insts : Has<FeatureAtomicGlobalPkAddF16Insts>;
def HasAtomicGlobalPkAddF16NoRtnInsts
    : Predicate<(any_of FeatureAtomicGlobalPkAddF16NoRtnInsts, FeatureAtomicGlobalPkAddF16Insts)>;
def HasAtomicGlobalPkAddBF16Inst : Has<FeatureAtomicGlobalPkAddBF16Inst>;
def HasAtomicFlatPkAdd16Insts : Has<FeatureAtomicFlatPkAdd16Insts>;
def HasAtomicFMinFMaxF32FlatInsts : Has<FeatureAtomicFMinFMaxF32FlatInsts>;
def HasAtomicFMinFMaxF64FlatInsts : Has<FeatureAtomicFMinFMaxF64FlatInsts>;
def HasAtomicFMinFMaxF32GlobalInsts : Has<FeatureAtomicFMinFMaxF32GlobalInsts>;
def HasAtomicFMinFMaxF64GlobalInsts : Has<FeatureAtomicFMinFMaxF64GlobalInsts>;

//--- Other instructions ---//

def FeatureVMemToLDSLoad : Feature<"vmem-to-lds-load-insts">;
def FeatureVmemPrefInsts : Feature<"vmem-pref-insts">;
def FeatureMcastLoadInsts : Feature<"mcast-load-insts">;
def FeatureTransposeLoadF4F6Insts : Feature<"transpose-load-f4f6-insts">;
def FeatureScalarSubwordLoads : Feature<"scalar-subword-loads">;

def HasVMemToLDSLoad : Has<FeatureVMemToLDSLoad>;
def HasVmemPrefInsts : Has<FeatureVmemPrefInsts>;
def HasMcastLoadInsts : Has<FeatureMcastLoadInsts>;
def HasTransposeLoadF4F6Insts : Has<FeatureTransposeLoadF4F6Insts>;
