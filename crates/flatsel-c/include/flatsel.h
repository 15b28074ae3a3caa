/* flatsel's C API. cbindgen writes this file from the Rust source: do not edit it.
 *
 * A function that can fail returns NULL, or else an error that the caller frees, and then leaves its outputs alone.
 * Every pointer must be NULL or valid for what its function says. A NULL that is not allowed gives an error.
 * Any number of threads may share a FlatselTarget. */

#ifndef FLATSEL_H
#define FLATSEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Why a call failed.
typedef enum FlatselErrorKind {
  // An argument is NULL or out of range, or a query is ill-typed.
  FLATSEL_ERROR_KIND_ARGUMENT = 1,
  // The text is not valid LLVM IR.
  FLATSEL_ERROR_KIND_READ,
  // The processor or a feature is unknown, or the call does not serve that processor.
  FLATSEL_ERROR_KIND_TARGET,
  // The input is valid, but cannot be selected or compiled.
  FLATSEL_ERROR_KIND_UNSUPPORTED,
  // An operand does not fit its instruction.
  FLATSEL_ERROR_KIND_ENCODE,
  // flatsel has a bug. The target can still be used.
  FLATSEL_ERROR_KIND_INTERNAL,
} FlatselErrorKind;

// The kinds of answer.
typedef enum FlatselAnswerKind {
  // The choices make the access.
  FLATSEL_ANSWER_KIND_INSTRUCTIONS,
  // It is a scalar, LDS or buffer access.
  FLATSEL_ANSWER_KIND_OTHER_FAMILY,
  // No one instruction does this atomic.
  FLATSEL_ANSWER_KIND_EXPANDED,
} FlatselAnswerKind;

// The bits of `flatsel_target_new`'s flags.
typedef enum FlatselTargetFlag {
  // Select addresses as they are written, as LLVM does.
  FLATSEL_TARGET_FLAG_KEEP_ADDRESSES = 1,
  // Queries and rewrites may assume that each access lies within 4 GiB above its uniform pointer.
  FLATSEL_TARGET_FLAG_ASSUME_NARROW_OFFSETS = 2,
  // The code runs under a system other than amdhsa, such as amdpal.
  FLATSEL_TARGET_FLAG_OUTSIDE_HSA = 4,
} FlatselTargetFlag;

// What `flatsel_compile_ir` writes.
typedef enum FlatselFileKind {
  // A linked ELF file that a runtime can load.
  FLATSEL_FILE_KIND_CODE_OBJECT,
  // A relocatable ELF file.
  FLATSEL_FILE_KIND_OBJECT,
  // Text for llvm-mc.
  FLATSEL_FILE_KIND_ASSEMBLY,
} FlatselFileKind;

// What a node computes. A query may use those up to ADDR_SPACE_CAST, and an answer all of them.
typedef enum FlatselOp {
  // One of the caller's values, which `value` names in any way that the caller likes.
  FLATSEL_OP_VALUE,
  // The address of an object in the caller's frame, which `value` names. `end` is its size and `start` its alignment.
  FLATSEL_OP_STACK_OBJECT,
  // The constant `value`.
  FLATSEL_OP_CONSTANT,
  FLATSEL_OP_ADD,
  FLATSEL_OP_SUB,
  FLATSEL_OP_MUL,
  FLATSEL_OP_SHL,
  FLATSEL_OP_LSHR,
  FLATSEL_OP_ASHR,
  FLATSEL_OP_AND,
  FLATSEL_OP_OR,
  FLATSEL_OP_XOR,
  // A pointer plus a number of bytes.
  FLATSEL_OP_PTR_ADD,
  FLATSEL_OP_ZEXT,
  FLATSEL_OP_SEXT,
  // An extension whose new bits may be anything.
  FLATSEL_OP_ANY_EXT,
  FLATSEL_OP_TRUNC,
  FLATSEL_OP_BITCAST,
  FLATSEL_OP_ADDR_SPACE_CAST,
  // The operand's bits from bit `value` on.
  FLATSEL_OP_SLICE,
  // The operands side by side, the first lowest.
  FLATSEL_OP_CONCAT,
  // A copy.
  FLATSEL_OP_FREEZE,
  FLATSEL_OP_READ_FIRST_LANE,
  // A product of the low 24 bits of each operand.
  FLATSEL_OP_MUL_U24,
  FLATSEL_OP_MUL_I24,
  // The low bits of the result of the choice with the index `value`.
  FLATSEL_OP_LOADED,
} FlatselOp;

// The bits of `FlatselNode.flags`.
typedef enum FlatselNodeFlag {
  // It is the same in all lanes. A wrong claim gives wrong code.
  FLATSEL_NODE_FLAG_UNIFORM = 1,
  // No unsigned wrap.
  FLATSEL_NODE_FLAG_NUW = 2,
  // No signed wrap.
  FLATSEL_NODE_FLAG_NSW = 4,
  // The pointer stays within its object.
  FLATSEL_NODE_FLAG_INBOUNDS = 8,
  // The operands of an `or` share no bit.
  FLATSEL_NODE_FLAG_DISJOINT = 16,
  // The access lies within 4 GiB above this pointer value.
  FLATSEL_NODE_FLAG_NARROW_OFFSETS = 32,
} FlatselNodeFlag;

// The kinds of scalar.
typedef enum FlatselTypeKind {
  FLATSEL_TYPE_KIND_INT,
  FLATSEL_TYPE_KIND_FLOAT,
  FLATSEL_TYPE_KIND_BFLOAT,
  FLATSEL_TYPE_KIND_POINTER,
} FlatselTypeKind;

// What an access does.
typedef enum FlatselOperation {
  FLATSEL_OPERATION_LOAD,
  FLATSEL_OPERATION_STORE,
  FLATSEL_OPERATION_ATOMIC,
  FLATSEL_OPERATION_COMPARE_SWAP,
} FlatselOperation;

// The operations of LLVM's atomicrmw. 0 is none, so that an atomic cannot be left without one.
typedef enum FlatselRmw {
  FLATSEL_RMW_XCHG = 1,
  FLATSEL_RMW_ADD,
  FLATSEL_RMW_SUB,
  FLATSEL_RMW_AND,
  FLATSEL_RMW_NAND,
  FLATSEL_RMW_OR,
  FLATSEL_RMW_XOR,
  FLATSEL_RMW_MAX,
  FLATSEL_RMW_MIN,
  FLATSEL_RMW_UMAX,
  FLATSEL_RMW_UMIN,
  FLATSEL_RMW_UINC_WRAP,
  FLATSEL_RMW_UDEC_WRAP,
  FLATSEL_RMW_USUB_COND,
  FLATSEL_RMW_USUB_SAT,
  FLATSEL_RMW_FADD,
  FLATSEL_RMW_FSUB,
  FLATSEL_RMW_FMAX,
  FLATSEL_RMW_FMIN,
  FLATSEL_RMW_FMAXIMUM,
  FLATSEL_RMW_FMINIMUM,
} FlatselRmw;

// The orderings of LLVM.
typedef enum FlatselOrdering {
  FLATSEL_ORDERING_NOT_ATOMIC,
  FLATSEL_ORDERING_UNORDERED,
  FLATSEL_ORDERING_MONOTONIC,
  FLATSEL_ORDERING_ACQUIRE,
  FLATSEL_ORDERING_RELEASE,
  FLATSEL_ORDERING_ACQ_REL,
  FLATSEL_ORDERING_SEQ_CST,
} FlatselOrdering;

// Which threads an atomic access synchronises with, widest first.
typedef enum FlatselScope {
  FLATSEL_SCOPE_SYSTEM,
  FLATSEL_SCOPE_AGENT,
  FLATSEL_SCOPE_CLUSTER,
  FLATSEL_SCOPE_WORKGROUP,
  FLATSEL_SCOPE_WAVEFRONT,
  FLATSEL_SCOPE_SINGLE_THREAD,
} FlatselScope;

// The bits of `FlatselAccess.flags`.
typedef enum FlatselAccessFlag {
  // It is volatile.
  FLATSEL_ACCESS_FLAG_VOLATILE = 1,
  // Its data need not stay in the caches.
  FLATSEL_ACCESS_FLAG_NONTEMPORAL = 2,
  // Use a vector load even where a scalar one would do.
  FLATSEL_ACCESS_FLAG_VECTOR = 4,
  // The memory is not fine-grained, which allows more atomics.
  FLATSEL_ACCESS_FLAG_NO_FINE_GRAINED = 8,
  // The memory is not on another device, which allows more atomics.
  FLATSEL_ACCESS_FLAG_NO_REMOTE = 16,
  // A flat address is not in private memory.
  FLATSEL_ACCESS_FLAG_NOT_PRIVATE = 32,
  // A float atomic may treat denormals as the hardware likes.
  FLATSEL_ACCESS_FLAG_IGNORE_DENORMAL_MODE = 64,
  // The ordering covers only the access's own address space.
  FLATSEL_ACCESS_FLAG_ONE_ADDRESS_SPACE = 128,
  // An atomic's old value is wanted.
  FLATSEL_ACCESS_FLAG_RETURNS = 256,
  // An extending load extends the sign, and not zeros.
  FLATSEL_ACCESS_FLAG_SIGN_EXTENDS = 512,
} FlatselAccessFlag;

// Where an operand is.
typedef enum FlatselRegisterFile {
  // The instruction lacks the operand.
  FLATSEL_REGISTER_FILE_NONE,
  FLATSEL_REGISTER_FILE_VGPR,
  FLATSEL_REGISTER_FILE_SGPR,
  FLATSEL_REGISTER_FILE_AGPR,
  // Bits 15:0 of one VGPR.
  FLATSEL_REGISTER_FILE_VGPR_LOW,
  // Bits 31:16 of one VGPR.
  FLATSEL_REGISTER_FILE_VGPR_HIGH,
} FlatselRegisterFile;

// A processor with its features and settings.
typedef struct FlatselTarget FlatselTarget;

// A failure. Free it with `flatsel_error_free`.
typedef struct FlatselError {
  // Its kind.
  enum FlatselErrorKind kind;
  // The line of IR text that it is about, from 1, or else 0.
  uint32_t line;
  // What went wrong, in UTF-8.
  char *message;
} FlatselError;

// Consecutive registers.
typedef struct FlatselRegister {
  // A FlatselRegisterFile.
  uint32_t file;
  // The number of the first.
  uint16_t first;
  // How many.
  uint16_t count;
} FlatselRegister;

// A FLAT-family instruction with physical registers.
typedef struct FlatselInstruction {
  // From a FlatselChoice.
  uint32_t opcode;
  // The result.
  struct FlatselRegister vdst;
  // The vector address or the lane offset.
  struct FlatselRegister vaddr;
  // The data.
  struct FlatselRegister vdata;
  // The scalar base.
  struct FlatselRegister saddr;
  // The immediate offset.
  int64_t offset;
  // The cache policy: that of the choice, or-ed with that of `flatsel_coherence`.
  uint32_t cpol;
} FlatselInstruction;

// One real instruction.
typedef struct FlatselEncoded {
  // The length of the machine code.
  uint32_t size;
  // The machine code.
  uint8_t bytes[12];
  // The assembly, ending in NUL.
  char text[160];
} FlatselEncoded;

// How a scratch access reaches a frame offset.
typedef struct FlatselFrameOffset {
  // The instruction, which may have another address mode.
  uint32_t opcode;
  // Whether it still has an saddr.
  bool has_saddr;
  // Its immediate offset.
  int64_t immediate;
  // What its saddr must hold beyond the frame's base, or its vaddr if it has no saddr.
  int64_t remainder;
} FlatselFrameOffset;

// A scalar or a vector type.
typedef struct FlatselType {
  // A FlatselTypeKind.
  uint32_t kind;
  // The width of a scalar. A pointer's address space decides its own.
  uint16_t bits;
  // The elements of a vector, or 0 for a scalar.
  uint16_t lanes;
  // A pointer's address space, as LLVM numbers it: 0 flat, 1 global, 3 LDS, 4 constant, 5 private.
  uint16_t space;
} FlatselType;

// One access. With the other fields 0, `type` and `space` describe a plain, naturally aligned load.
typedef struct FlatselAccess {
  // A FlatselOperation.
  uint32_t operation;
  // The type in memory.
  struct FlatselType type;
  // The address space of the pointer.
  uint16_t space;
  // The width of the integer that a load extends to, or 0.
  uint16_t extend_to;
  // The alignment in bytes, or 0 for the natural one.
  uint32_t align;
  // A FlatselRmw, for FLATSEL_OPERATION_ATOMIC.
  uint32_t rmw;
  // A FlatselOrdering.
  uint32_t ordering;
  // The FlatselOrdering of a compare-and-swap that fails.
  uint32_t failure_ordering;
  // A FlatselScope.
  uint32_t scope;
  // FlatselAccessFlag bits.
  uint32_t flags;
} FlatselAccess;

// Waits, write-backs and invalidates, in order.
typedef struct FlatselSteps {
  // How many.
  uint32_t count;
  // The instructions.
  struct FlatselEncoded steps[12];
} FlatselSteps;

// What the memory model puts around one access.
typedef struct FlatselCoherence {
  // The bits to add to its cache policy.
  uint32_t cpol;
  // The instructions before it.
  struct FlatselSteps before;
  // The instructions after it.
  struct FlatselSteps after;
} FlatselCoherence;

// One step of an address, in a query or in an answer.
typedef struct FlatselNode {
  // A FlatselOp.
  uint32_t op;
  // The type of its result.
  struct FlatselType type;
  // FlatselNodeFlag bits.
  uint32_t flags;
  // The indices of earlier nodes.
  uint32_t operands[4];
  // How many operands a node of an answer has. A query need not set it.
  uint32_t operand_count;
  // What FlatselOp says.
  int64_t value;
  // A value lies in [start, end). If the two are equal, nothing is known.
  uint64_t start;
  // See `start`.
  uint64_t end;
} FlatselNode;

// An operand of a choice.
typedef struct FlatselOperand {
  // A FlatselRegisterFile, which is NONE if the instruction lacks the operand.
  uint32_t file;
  // Its width, where 16 is half a VGPR.
  uint32_t bits;
  // For an input, the index of its term.
  uint32_t term;
} FlatselOperand;

// One instruction of an answer.
typedef struct FlatselChoice {
  // For `FlatselInstruction.opcode`. The numbers may change with each release.
  uint32_t opcode;
  // The result.
  struct FlatselOperand vdst;
  // The vector address or the lane offset.
  struct FlatselOperand vaddr;
  // The data of a store or an atomic.
  struct FlatselOperand vdata;
  // The scalar base.
  struct FlatselOperand saddr;
  // The immediate offset.
  int64_t offset;
  // The cache policy, before the memory model adds to it.
  uint32_t cpol;
  // Where its part of the access starts, in bytes.
  uint32_t first_byte;
  // The size of that part.
  uint32_t bytes;
  // The term that finishes an extending load, or -1 if the instruction does.
  int32_t extended;
} FlatselChoice;

// How to make an access. Free it with `flatsel_answer_free`.
typedef struct FlatselAnswer {
  // Its kind. Only INSTRUCTIONS has terms and choices.
  enum FlatselAnswerKind kind;
  // The arithmetic that is left to the caller, operands first.
  struct FlatselNode *terms;
  // How many.
  size_t term_count;
  // The instructions, in order.
  struct FlatselChoice *choices;
  // How many.
  size_t choice_count;
} FlatselAnswer;

// Bytes that the library made. Free them with `flatsel_bytes_free`.
typedef struct FlatselBytes {
  // The bytes. A NUL follows them, so text can be used as a string.
  uint8_t *data;
  // How many, without that NUL.
  size_t size;
} FlatselBytes;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes a target from a processor such as "gfx942", and features such as "+cumode", which may be NULL.
struct FlatselError *flatsel_target_new(const char *processor,
                                        const char *features,
                                        uint32_t flags,
                                        struct FlatselTarget **target);

// Frees a target, or does nothing with NULL.
void flatsel_target_free(struct FlatselTarget *target);

// Gives the machine code and the assembly of an instruction. Nothing is ever truncated to fit.
struct FlatselError *flatsel_encode(const struct FlatselTarget *target,
                                    const struct FlatselInstruction *instruction,
                                    struct FlatselEncoded *encoded);

// Places a scratch instruction at `offset` bytes from its frame's base. A kernel has no base register.
struct FlatselError *flatsel_split_frame_offset(const struct FlatselTarget *target,
                                                uint32_t scratch_opcode,
                                                int32_t offset,
                                                bool has_base_register,
                                                struct FlatselFrameOffset *split);

// Gives the cache bits and the instructions that make an access coherent.
struct FlatselError *flatsel_coherence(const struct FlatselTarget *target,
                                       const struct FlatselAccess *access,
                                       struct FlatselCoherence *coherence);

// Gives the instructions of a fence with a FlatselOrdering and a FlatselScope.
struct FlatselError *flatsel_fence(const struct FlatselTarget *target,
                                   uint32_t fence_ordering,
                                   uint32_t fence_scope,
                                   struct FlatselSteps *steps);

// Frees an error, or does nothing with NULL.
void flatsel_error_free(struct FlatselError *error);

// Frees an answer, or does nothing with NULL.
void flatsel_answer_free(struct FlatselAnswer *answer);

// Selects one access. The last node is its address. The node before that is the data of a store or an atomic, and the
// one before that is the value that a compare-and-swap expects.
struct FlatselError *flatsel_query(const struct FlatselTarget *target,
                                   const struct FlatselNode *nodes,
                                   size_t node_count,
                                   const struct FlatselAccess *access,
                                   struct FlatselAnswer **answer);

// Frees bytes, or does nothing if their `data` is NULL.
void flatsel_bytes_free(struct FlatselBytes bytes);

// Gives IR text with better addresses, to be compiled exactly as `text` would have been.
struct FlatselError *flatsel_rewrite_ir(const struct FlatselTarget *target,
                                        const char *text,
                                        size_t size,
                                        struct FlatselBytes *rewritten);

// Compiles the kernels of IR text with the toy backend, to a file of a FlatselFileKind.
struct FlatselError *flatsel_compile_ir(const struct FlatselTarget *target,
                                        const char *text,
                                        size_t size,
                                        uint32_t kind,
                                        struct FlatselBytes *file);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FLATSEL_H */
