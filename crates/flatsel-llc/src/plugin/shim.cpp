// The LLVM pass plugin that `isel-dump clang-flags` builds. It holds no logic of its own: it prints the module, runs
// isel-dump on the text, and puts the function bodies that come back in place of the old ones.
//
// The file `arguments`, beside the plugin, holds the command to run, with a NUL after each word. The request is the
// module's text. For remarks, a NUL and its text before the early rewrite follow, since that is nearer to the source.
// The reply is IR text whose functions are named `flatsel.body.N`, for the Nth definition. Comment lines before it
// carry messages:
//
//   ; warning TEXT
//   ; passed FUNCTION LOCATION TEXT    FUNCTION is a definition's number, and LOCATION a metadata node's, or `-`
//   ; missed FUNCTION LOCATION TEXT

#include "llvm-c/Core.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/AsmParser/SlotMapping.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/TypeFinder.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Triple.h"
#include <dlfcn.h>
#include <mutex>

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#if __has_include("llvm/Target/RegisterTargetPassConfigCallback.h")
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#define HAS_LATE_HOOK 1
#else
#define HAS_LATE_HOOK 0
#endif

using namespace llvm;

namespace {

constexpr const char *PassName = "flatsel";
constexpr StringLiteral BodyPrefix = "flatsel.body.";

/// Prints each distinct warning once. It goes past the diagnostic handler, so that -Werror cannot fail the build.
void warn(const Twine &Message) {
  static std::mutex Mutex;
  static StringSet<> Seen;
  const std::lock_guard<std::mutex> Lock(Mutex);
  if (Seen.insert(Message.str()).second)
    WithColor::warning(errs(), PassName) << Message << '\n';
}

Expected<std::unique_ptr<MemoryBuffer>> readFile(const Twine &Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  return std::move(*Buffer);
}

/// Runs isel-dump on the module's text, and returns its reply.
Expected<std::unique_ptr<MemoryBuffer>> ask(const Module &M, StringRef Source, ArrayRef<std::string> MoreArguments) {
  Dl_info Self;
  if (!dladdr(reinterpret_cast<void *>(&warn), &Self))
    return createStringError(inconvertibleErrorCode(), "the plugin cannot find its own file");
  auto Command = readFile(sys::path::parent_path(Self.dli_fname) + "/arguments");
  if (!Command)
    return Command.takeError();
  SmallVector<StringRef> Arguments;
  (*Command)->getBuffer().split(Arguments, '\0', -1, false);
  append_range(Arguments, MoreArguments);

  SmallString<128> Request, Reply;
  int Descriptor = -1;
  if (auto Code = sys::fs::createTemporaryFile(PassName, "ll", Descriptor, Request))
    return errorCodeToError(Code);
  const FileRemover RequestRemover(Request);
  raw_fd_ostream Stream(Descriptor, /*shouldClose=*/true);
  M.print(Stream, nullptr);
  if (!Source.empty())
    Stream << '\0' << Source;
  Stream.close();
  if (auto Code = Stream.error()) {
    Stream.clear_error();
    return createFileError(Request, Code);
  }
  if (auto Code = sys::fs::createTemporaryFile(PassName, "ll", Reply))
    return errorCodeToError(Code);
  const FileRemover ReplyRemover(Reply);

  std::string Failure;
  const std::optional<StringRef> Redirects[] = {Request.str(), Reply.str(), StringRef()};
  const int Status = sys::ExecuteAndWait(Arguments[0], Arguments, std::nullopt, Redirects, 0, 0, &Failure);
  if (Status != 0)
    return createStringError(inconvertibleErrorCode(), Arguments[0] + " failed" + (Failure.empty() ? "" : ": ") +
                                                           Failure + "; run `isel-dump clang-flags` again");
  return readFile(Reply);
}

/// What the names and numbers in the module's printed text stand for.
SlotMapping slotsOf(Module &M) {
  SlotMapping Slots;
  auto NumberUnnamed = [&](auto Globals) {
    for (GlobalValue &Global : Globals)
      if (!Global.hasName())
        Slots.GlobalValues.add(Slots.GlobalValues.getNext(), &Global);
  };
  NumberUnnamed(M.globals());
  NumberUnnamed(M.aliases());
  NumberUnnamed(M.ifuncs());
  NumberUnnamed(M.functions());

  TypeFinder Structures;
  Structures.run(M, /*onlyNamed=*/false);
  for (StructType *Structure : Structures) {
    if (Structure->hasName())
      Slots.NamedTypes[Structure->getName()] = Structure;
    else if (!Structure->isLiteral())
      Slots.Types.emplace(Slots.Types.size(), Structure);
  }

  ModuleSlotTracker Tracker(&M);
  // The tracker numbers the module only once it is asked about a function.
  const Function &First = *find_if(M, [](const Function &F) { return !F.isDeclaration(); });
  Tracker.incorporateFunction(First);
  Tracker.getLocalSlot(&First.getEntryBlock());
  ModuleSlotTracker::MachineMDNodeListType Nodes;
  Tracker.collectMDNodes(Nodes, 0, ~0U);
  for (auto [Number, Node] : Nodes)
    Slots.MetadataNodes[Number].reset(const_cast<MDNode *>(Node));
  return Slots;
}

/// Passes on the messages at the start of the reply, and returns the rest.
StringRef takeMessages(StringRef Reply, ArrayRef<Function *> Definitions, const SlotMapping &Slots) {
  while (Reply.consume_front("; ")) {
    StringRef Line, Kind, Index, Location;
    std::tie(Line, Reply) = Reply.split('\n');
    std::tie(Kind, Line) = Line.split(' ');
    if (Kind == "warning") {
      warn(Line);
      continue;
    }
    std::tie(Index, Line) = Line.split(' ');
    std::tie(Location, Line) = Line.split(' ');
    unsigned Number = 0;
    if (Index.getAsInteger(10, Number) || Number >= Definitions.size())
      continue;
    const BasicBlock *Region = &Definitions[Number]->getEntryBlock();
    auto Node = Location.getAsInteger(10, Number) ? Slots.MetadataNodes.end() : Slots.MetadataNodes.find(Number);
    const DebugLoc Place(Node == Slots.MetadataNodes.end() ? nullptr : dyn_cast<DILocation>(Node->second.get()));
    if (Kind == "passed")
      Region->getContext().diagnose(OptimizationRemark(PassName, "ScalarBase", Place, Region) << Line);
    else
      Region->getContext().diagnose(OptimizationRemarkMissed(PassName, "VectorAddress", Place, Region) << Line);
  }
  return Reply;
}

/// Adds the functions of `Text` to the module, where they share its types, globals and metadata.
Error parseInto(Module &M, StringRef Text, const SlotMapping &Slots) {
  // Only the parser's entry point for a type takes a slot mapping, so a type is parsed first. Starting on the module
  // then drops the token after it.
  SourceMgr Sources;
  const unsigned Buffer = Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(("i1 i1\n" + Text).str()), {});
  SMDiagnostic Diagnostic;
  LLVMContext &Context = M.getContext();
  const bool DiscardsNames = Context.shouldDiscardValueNames();
  Context.setDiscardValueNames(false);
  LLParser Parser(Sources.getMemoryBuffer(Buffer)->getBuffer(), Sources, Diagnostic, &M, nullptr, Context);
  Type *Unused = nullptr;
  unsigned Length = 0;
  const bool Failed = Parser.parseTypeAtBeginning(Unused, Length, &Slots) || Parser.Run(/*UpgradeDebugInfo=*/false);
  Context.setDiscardValueNames(DiscardsNames);
  if (Failed)
    return createStringError(inconvertibleErrorCode(), "LLVM rejects the rewritten IR: " + Diagnostic.getMessage());
  return Error::success();
}

void moveBody(Function &From, Function &To) {
  for (BasicBlock &Block : To)
    Block.dropAllReferences();
  To.erase(To.begin(), To.end());
  for (auto [New, Old] : zip(From.args(), To.args()))
    New.replaceAllUsesWith(&Old);
  if (To.getContext().shouldDiscardValueNames())
    for (BasicBlock &Block : From) {
      Block.setName("");
      for (Instruction &I : Block)
        I.setName("");
    }
  To.splice(To.end(), &From);
}

/// Returns whether the module has changed. The optimiser's passes are not told the target machine.
bool rewrite(Module &M, StringRef Stage, const TargetMachine *Machine) {
  SmallVector<Function *> Definitions;
  for (Function &F : M)
    if (!F.isDeclaration())
      Definitions.push_back(&F);
  if (Definitions.empty() || Triple(M.getTargetTriple()).getArch() != Triple::amdgcn)
    return false;

  std::vector<std::string> Arguments = {("--stage=" + Stage).str(), "--llvm=" + std::to_string(LLVM_VERSION_MAJOR)};
  if (Machine) {
    Arguments.push_back(("--processor=" + Machine->getTargetCPU()).str());
    Arguments.push_back(("--features=" + Machine->getTargetFeatureString()).str());
  }
  // One thread takes a module through both rewrites.
  thread_local std::string EarlyText;
  const std::string Source = std::exchange(EarlyText, {});
  if (M.getContext().getDiagHandlerPtr()->isAnyRemarkEnabled(PassName) || M.getContext().getLLVMRemarkStreamer()) {
    Arguments.emplace_back("--remarks");
    if (Stage == "early")
      raw_string_ostream(EarlyText) << M;
  }
  auto Reply = ask(M, Stage == "late" ? Source : "", Arguments);
  if (!Reply) {
    warn("addresses stay as they are: " + toString(Reply.takeError()));
    return false;
  }
  if ((*Reply)->getBufferSize() == 0)
    return false;

  const SlotMapping Slots = slotsOf(M);
  const StringRef Bodies = takeMessages((*Reply)->getBuffer(), Definitions, Slots);
  if (Bodies.empty())
    return false;
  Error Failure = parseInto(M, Bodies, Slots);
  const bool IsParsed = !Failure;
  if (!IsParsed)
    warn("addresses stay as they are: " + toString(std::move(Failure)));
  for (auto [Number, Old] : enumerate(Definitions)) {
    Function *New = M.getFunction((BodyPrefix + Twine(Number)).str());
    if (!New)
      continue;
    // A `blockaddress` elsewhere would lose its block.
    if (IsParsed && none_of(*Old, [](const BasicBlock &Block) { return Block.hasAddressTaken(); }))
      moveBody(*New, *Old);
    New->eraseFromParent();
  }
  return true;
}

#if LLVM_PLUGIN_API_VERSION >= 2
bool namesProcessor(const Module &M) {
  return any_of(M, [](const Function &F) { return F.hasFnAttribute("target-cpu"); });
}

/// The early rewrite of IR that clang did not write, and whose functions leave the processor to the command line.
bool beforeCodeGen(Module &M, TargetMachine &Machine, CodeGenFileType, raw_pwrite_stream &) {
  if (!namesProcessor(M) && Machine.getOptLevel() != CodeGenOptLevel::None)
    rewrite(M, Machine.getOptLevel() >= CodeGenOptLevel::Default ? "early" : "only", &Machine);
  return false;
}
#endif

struct EarlyRewrite : PassInfoMixin<EarlyRewrite> {
  StringRef Stage;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
#if LLVM_PLUGIN_API_VERSION >= 2
    if (!namesProcessor(M))
      return PreservedAnalyses::all();
#endif
    return rewrite(M, Stage, nullptr) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

#if HAS_LATE_HOOK
struct LateRewrite : ModulePass {
  static inline char ID = 0;
  const TargetMachine &Machine;

  explicit LateRewrite(const TargetMachine &Machine) : ModulePass(ID), Machine(Machine) {}
  StringRef getPassName() const override { return "flatsel: better addresses"; }
  bool runOnModule(Module &M) override { return rewrite(M, "late", &Machine); }
};

/// The pass goes where `isel-dump compile` cuts llc. Below -O2 the pipeline has no such place.
void addLatePass(TargetMachine &Machine, PassManagerBase &, TargetPassConfig *Config) {
  if (Machine.getTargetTriple().getArch() != Triple::amdgcn || Machine.getOptLevel() < CodeGenOptLevel::Default)
    return;
  if (const PassInfo *Before = PassRegistry::getPassRegistry()->getPassInfo(StringRef("amdgpu-perf-hint")))
    Config->insertPass(Before->getTypeInfo(), new LateRewrite(Machine));
}
#endif

void registerPasses(PassBuilder &PB) {
  unsigned Major = 0;
  LLVMGetVersion(&Major, nullptr, nullptr);
  if (Major != LLVM_VERSION_MAJOR) {
    warn("addresses stay as they are: the plugin was built for another clang; run `isel-dump clang-flags` again");
    return;
  }
  // Releases after 19 also pass the phase. Code that the linker will optimise again is left to that run.
  auto AddEarlyPass = [](ModulePassManager &Passes, OptimizationLevel Level, auto... Phase) {
    const bool IsBeforeLink =
        ((Phase == ThinOrFullLTOPhase::FullLTOPreLink || Phase == ThinOrFullLTOPhase::ThinLTOPreLink) || ...);
    const bool LateFollows = HAS_LATE_HOOK && Level.getSpeedupLevel() >= 2;
    if (Level != OptimizationLevel::O0 && !IsBeforeLink)
      Passes.addPass(EarlyRewrite{{}, LateFollows ? "early" : "only"});
  };
  PB.registerOptimizerLastEPCallback(AddEarlyPass);
  PB.registerFullLinkTimeOptimizationLastEPCallback(AddEarlyPass);
#if HAS_LATE_HOOK
  // It is never destroyed, since LLVM's list of these may go first at exit.
  [[maybe_unused]] static const auto *const Late = new RegisterTargetPassConfigCallback(addLatePass);
#endif
}

} // namespace

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
  PassPluginLibraryInfo Info = {};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = PassName;
  Info.PluginVersion = "1";
  Info.RegisterPassBuilderCallbacks = registerPasses;
#if LLVM_PLUGIN_API_VERSION >= 2
  Info.PreCodeGenCallback = beforeCodeGen;
#endif
  return Info;
}
