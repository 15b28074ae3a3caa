// The processors: their features, offset ranges, encodings and memory models.

// The byte offsets that selection may put into an instruction.
class OffsetRange<int min, int max> {
  int Min = min;
  int Max = max;
}

def NoOffset : OffsetRange<0, 0>;
def Unsigned11 : OffsetRange<0, 2047>;
def Unsigned12 : OffsetRange<0, 4095>;
def Signed12 : OffsetRange<-2048, 2047>;
def Signed13 : OffsetRange<-4096, 4095>;
def Signed24 : OffsetRange<-8388608, 8388607>;

// Processors that share opcode numbers, a bit layout and a memory model. Rust knows the last two by the name `layout`,
// which a new family can take from an older one. The record's name must be `name` in capitals.
class Family<string name, string layout = name> {
  string Name = name;
  string Layout = layout;
}

foreach name = ["7", "8", "9", "90A", "940", "10", "11", "12", "1250"] in
  def GFX # name : Family<"gfx" # !tolower(name)>;

// The record's name is the spelling in -mcpu.
class Processor<Family family, list<Feature> features, OffsetRange flat, OffsetRange global, OffsetRange scratch>
    : TargetData {
  string Name = NAME;
  string FamilyName = family.Name;
  string LayoutName = family.Layout;
  list<Feature> Features = features;
  int FlatMinOffset = flat.Min;
  int FlatMaxOffset = flat.Max;
  int GlobalMinOffset = global.Min;
  int GlobalMaxOffset = global.Max;
  int ScratchMinOffset = scratch.Min;
  int ScratchMaxOffset = scratch.Max;
  bit IsSibling = 0; // reports that go through every processor leave siblings out
}

// A processor like `other`, with `extra` features.
class Like<Processor other, list<Feature> extra = []>
    : Processor<!cast<Family>(!toupper(other.FamilyName)), other.Features # extra, NoOffset, NoOffset, NoOffset> {
  let FlatMinOffset = other.FlatMinOffset;
  let FlatMaxOffset = other.FlatMaxOffset;
  let GlobalMinOffset = other.GlobalMinOffset;
  let GlobalMaxOffset = other.GlobalMaxOffset;
  let ScratchMinOffset = other.ScratchMinOffset;
  let ScratchMaxOffset = other.ScratchMaxOffset;
}

// Another name for `other`, as far as the FLAT family can tell.
class SiblingOf<Processor other> : Like<other> {
  let IsSibling = 1;
}

// The last two are defaults of the amdhsa triple.
defvar Common = [FeatureFlatAddressSpace, FeatureFlatForGlobal, FeatureUnalignedAccessMode];
defvar Segments = Common # [FeatureFlatInstOffsets, FeatureFlatGlobalInsts, FeatureFlatScratchInsts,
                          FeatureUnalignedScratchAccess];
defvar ECC = [FeatureSupportsSRAMECC, FeatureSRAMECC];
defvar ArchitectedScratch = [FeatureArchitectedFlatScratch, FeatureFlatScratchSTMode, FeatureFlatScratchSVSMode];
defvar MinMaxF32 = [FeatureAtomicFMinFMaxF32FlatInsts, FeatureAtomicFMinFMaxF32GlobalInsts];
defvar MinMaxF64 = [FeatureAtomicFMinFMaxF64FlatInsts, FeatureAtomicFMinFMaxF64GlobalInsts];
defvar AddF32 = [FeatureAtomicFaddNoRtnInsts, FeatureAtomicFaddRtnInsts, FeatureFlatAtomicFaddF32Inst,
                 FeatureMemoryAtomicFAddF32DenormalSupport];
defvar PackedAdd = [FeatureAtomicGlobalPkAddF16Insts, FeatureAtomicGlobalPkAddBF16Inst, FeatureAtomicFlatPkAdd16Insts];

defvar GFX9Base = Segments # [FeatureGFX9Insts, FeatureWavefrontSize64, FeatureNegativeScratchOffsetBug,
                              FeatureVMemToLDSLoad];
defvar GFX90ABase = GFX9Base # ECC # MinMaxF64 # [FeatureGFX90AInsts, FeatureAlignedVGPRs, FeatureAtomicFaddF64Inst];
defvar GFX10Base = Segments # MinMaxF32 # MinMaxF64 # [FeatureGFX10Insts, FeatureWavefrontSize32, FeatureVMemToLDSLoad];
defvar GFX11Base = Segments # ArchitectedScratch # MinMaxF32 # AddF32 # [FeatureWavefrontSize32, FeatureTrue16];
defvar GFX12Base = GFX11Base # PackedAdd # [FeatureGFX12Insts, FeatureSignedScratchOffsets, FeatureScalarSubwordLoads,
                                            FeatureAgentScopeFineGrainedRemoteMemoryAtomics];

// llvm-base.td takes its processors from LLVM's own files.
#ifndef FROM_LLVM_TREE

def gfx700 : Processor<GFX7, Common # MinMaxF32 # MinMaxF64 # [FeatureWavefrontSize64], NoOffset, NoOffset, NoOffset>;
def gfx803 : Processor<GFX8, Common # [FeatureGFX8Insts, FeatureWavefrontSize64], NoOffset, NoOffset, NoOffset>;
def gfx900 : Processor<GFX9, GFX9Base, Unsigned12, Signed13, Unsigned12>;
def gfx906 : Like<gfx900, ECC>;
def gfx908 : Like<gfx906, [FeatureAtomicFaddNoRtnInsts, FeatureAtomicGlobalPkAddF16NoRtnInsts]>;
def gfx90a : Processor<GFX90A,
    GFX90ABase # [FeatureAtomicFaddNoRtnInsts, FeatureAtomicFaddRtnInsts, FeatureAtomicGlobalPkAddF16Insts],
    Unsigned12, Signed13, Unsigned12>;
def gfx942 : Processor<GFX940,
    GFX90ABase # ArchitectedScratch # AddF32 # PackedAdd
        # [FeatureGFX940Insts, FeatureAgentScopeFineGrainedRemoteMemoryAtomics],
    Unsigned12, Signed13, Unsigned12>;
def gfx950 : Like<gfx942, [FeatureGFX950Insts]>;
def gfx1010 : Processor<GFX10,
    GFX10Base # [FeatureFlatSegmentOffsetBug, FeatureNegativeUnalignedScratchOffsetBug, FeatureLdsMisalignedBug],
    NoOffset, Signed12, Signed12>;
def gfx1030 : Processor<GFX10, GFX10Base # [FeatureGFX10_3Insts, FeatureFlatScratchSTMode],
    Unsigned11, Signed12, Signed12>;
def gfx1100 : Processor<GFX11, GFX11Base # [FeatureGFX11Insts, FeatureRealTrue16, FeatureFlatScratchSVSSwizzleBug],
    Unsigned12, Signed13, Signed13>;
def gfx1151 : Like<gfx1100>;
def gfx1200 : Processor<GFX12, GFX12Base, Signed24, Signed24, Signed24>;
def gfx1250 : Processor<GFX1250,
    GFX12Base # ECC # MinMaxF64
        # [FeatureGFX1250Insts, FeatureCuMode, FeatureXNACK, FeatureAlignedVGPRs, FeatureFlatGVSMode, FeatureScaleOffset,
           FeatureSignedGVSOffset, FeatureGloballyAddressableScratch, FeatureAtomicFaddF64Inst,
           FeatureEmulatedSystemScopeAtomics, FeatureVmemPrefInsts, FeatureMcastLoadInsts, FeatureTransposeLoadF4F6Insts],
    Signed24, Signed24, Signed24>;

multiclass Siblings<Processor of, list<string> names> {
  foreach name = names in
    def NAME # name : SiblingOf<of>;
}

defm gfx : Siblings<gfx700, ["701", "702", "703", "704", "705"]>;
defm gfx : Siblings<gfx803, ["801", "802", "805", "810"]>;
defm gfx : Siblings<gfx900, ["902", "904", "909", "90c", "9-generic"]>;
defm gfx : Siblings<gfx942, ["9-4-generic"]>;
defm gfx : Siblings<gfx1010, ["1011", "1012", "1013", "10-1-generic"]>;
defm gfx : Siblings<gfx1030, ["1031", "1032", "1033", "1034", "1035", "1036", "10-3-generic"]>;
defm gfx : Siblings<gfx1100, ["1101", "1102", "1103", "11-generic"]>;
defm gfx : Siblings<gfx1151, ["1150", "1152", "1153", "1154", "1170", "1171", "1172", "11-7-generic"]>;
defm gfx : Siblings<gfx1200, ["1201", "12-generic"]>;
defm gfx : Siblings<gfx1250, ["1251", "12-5-generic"]>;
defm "" : Siblings<gfx700, ["bonaire", "hawaii", "kabini", "kaveri", "mullins"]>;
defm "" : Siblings<gfx803, ["carrizo", "fiji", "iceland", "polaris10", "polaris11", "stoney", "tonga", "tongapro"]>;

#endif
