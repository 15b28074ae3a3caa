// Uses each part of flatsel's C API. docs/c-api.md says how to build it.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flatsel.h"

static const FlatselType I32 = {.kind = FLATSEL_TYPE_KIND_INT, .bits = 32};
static const FlatselType I64 = {.kind = FLATSEL_TYPE_KIND_INT, .bits = 64};
static const FlatselType GLOBAL_POINTER = {.kind = FLATSEL_TYPE_KIND_POINTER, .space = 1};

static const char KERNEL[] = "define amdgpu_kernel void @fill(ptr addrspace(1) %out, i64 %row) {\n"
                             "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n"
                             "  %wide = zext i32 %id to i64\n"
                             "  %index = add i64 %wide, %row\n"
                             "  %p = getelementptr i32, ptr addrspace(1) %out, i64 %index\n"
                             "  store i32 %id, ptr addrspace(1) %p\n"
                             "  ret void\n"
                             "}\n";

static void check(FlatselError *error) {
  if (error) {
    (void)fprintf(stderr, "error: %s\n", error->message);
    flatsel_error_free(error);
    abort();
  }
}

static void print_error(FlatselError *error) {
  if (!error) {
    abort();
  }
  printf("error %d at line %u: %s\n", (int)error->kind, error->line, error->message);
  flatsel_error_free(error);
}

static void print_instruction(const FlatselEncoded *instruction) {
  printf("%s ;", instruction->text);
  for (uint32_t i = 0; i < instruction->size; i++) {
    printf(" %02x", instruction->bytes[i]);
  }
  printf("\n");
}

static void print_steps(const FlatselSteps *steps) {
  for (uint32_t i = 0; i < steps->count; i++) {
    print_instruction(&steps->steps[i]);
  }
}

// A real compiler would compute the operand's term, and ask its allocator. Here each value's name is its register.
static FlatselRegister place(const FlatselAnswer *answer, FlatselOperand operand) {
  FlatselRegister where = {.file = operand.file, .count = (uint16_t)(operand.bits / 32)};
  if (operand.file != FLATSEL_REGISTER_FILE_NONE) {
    const FlatselNode *term = &answer->terms[operand.term];
    if (term->op != FLATSEL_OP_VALUE) {
      abort();
    }
    where.first = (uint16_t)term->value;
  }
  return where;
}

// v9 = atomic_fetch_add(s[4:5] + v0 + 16, v1), sequentially consistent at agent scope.
static void atomic_add(const FlatselTarget *target) {
  const FlatselNode nodes[] = {
      {.op = FLATSEL_OP_VALUE, .type = GLOBAL_POINTER, .flags = FLATSEL_NODE_FLAG_UNIFORM, .value = 4},
      {.op = FLATSEL_OP_VALUE, .type = I32, .value = 0},
      {.op = FLATSEL_OP_ZEXT, .type = I64, .operands = {1}},
      {.op = FLATSEL_OP_PTR_ADD, .operands = {0, 2}},
      {.op = FLATSEL_OP_CONSTANT, .type = I64, .value = 16},
      {.op = FLATSEL_OP_VALUE, .type = I32, .value = 1},
      {.op = FLATSEL_OP_PTR_ADD, .operands = {3, 4}},
  };
  const FlatselAccess access = {
      .operation = FLATSEL_OPERATION_ATOMIC,
      .rmw = FLATSEL_RMW_ADD,
      .type = I32,
      .space = 1,
      .ordering = FLATSEL_ORDERING_SEQ_CST,
      .scope = FLATSEL_SCOPE_AGENT,
      .flags = FLATSEL_ACCESS_FLAG_RETURNS,
  };
  FlatselAnswer *answer = NULL;
  FlatselCoherence coherence;
  check(flatsel_query(target, nodes, sizeof nodes / sizeof *nodes, &access, &answer));
  check(flatsel_coherence(target, &access, &coherence));
  for (size_t i = 0; i < answer->choice_count; i++) {
    const FlatselChoice *choice = &answer->choices[i];
    FlatselInstruction instruction = {
        .opcode = choice->opcode,
        .vdst = {.file = choice->vdst.file, .first = 9, .count = 1},
        .vaddr = place(answer, choice->vaddr),
        .vdata = place(answer, choice->vdata),
        .saddr = place(answer, choice->saddr),
        .offset = choice->offset,
        .cpol = choice->cpol | coherence.cpol,
    };
    FlatselEncoded encoded;
    check(flatsel_encode(target, &instruction, &encoded));
    print_steps(&coherence.before);
    print_instruction(&encoded);
    print_steps(&coherence.after);

    instruction.offset = 1 << 20;
    print_error(flatsel_encode(target, &instruction, &encoded));
  }
  flatsel_answer_free(answer);
}

// v2 = an object that frame layout later puts at offset 48.
static void load_from_frame(const FlatselTarget *target) {
  const FlatselNode object = {.op = FLATSEL_OP_STACK_OBJECT, .start = 4, .end = 16};
  const FlatselAccess access = {.type = I32, .space = 5};
  FlatselAnswer *answer = NULL;
  FlatselFrameOffset split;
  check(flatsel_query(target, &object, 1, &access, &answer));
  check(flatsel_split_frame_offset(target, answer->choices[0].opcode, 48, false, &split));
  flatsel_answer_free(answer);

  const FlatselInstruction instruction = {
      .opcode = split.opcode,
      .vdst = {.file = FLATSEL_REGISTER_FILE_VGPR, .first = 2, .count = 1},
      .offset = split.immediate,
  };
  FlatselEncoded encoded;
  FlatselSteps fence;
  check(flatsel_encode(target, &instruction, &encoded));
  check(flatsel_fence(target, FLATSEL_ORDERING_ACQUIRE, FLATSEL_SCOPE_SYSTEM, &fence));
  print_instruction(&encoded);
  print_steps(&fence);
}

static void rewrite_and_compile(const FlatselTarget *target) {
  FlatselBytes text;
  FlatselBytes code_object;
  check(flatsel_rewrite_ir(target, KERNEL, strlen(KERNEL), &text));
  printf("the text %s\n", strcmp((const char *)text.data, KERNEL) == 0 ? "is the same" : "was rewritten");
  check(flatsel_compile_ir(target, (const char *)text.data, text.size, FLATSEL_FILE_KIND_CODE_OBJECT, &code_object));
  printf("the code object is an %.3s file\n", (const char *)code_object.data + 1);
  flatsel_bytes_free(text);
  flatsel_bytes_free(code_object);

  const char *wrong = "define amdgpu_kernel void @k() {\n  lode i32\n}\n";
  print_error(flatsel_compile_ir(target, wrong, strlen(wrong), FLATSEL_FILE_KIND_CODE_OBJECT, &code_object));
}

int main(void) {
  FlatselTarget *target = NULL;
  print_error(flatsel_target_new("gfx9420", NULL, 0, &target));
  print_error(flatsel_target_new(NULL, NULL, 0, &target));
  check(flatsel_target_new("gfx942", NULL, 0, &target));
  atomic_add(target);
  load_from_frame(target);
  rewrite_and_compile(target);
  flatsel_target_free(target);
  return 0;
}
