#!/bin/sh
# Regenerates each NAME.ll from NAME.cl with clang-22, less what ties it to one processor and the
# metadata that only an OpenCL runtime or LLVM's own optimiser reads.
set -eu
cd "$(dirname "$0")"
for source in *.cl; do
  clang-22 -cl-std=CL2.0 -cl-uniform-work-group-size -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib \
    -cl-fp32-correctly-rounded-divide-sqrt -O2 -fno-unroll-loops -fno-ident \
    -fno-discard-value-names -include prelude.h -S -emit-llvm "$source" -o - |
    sed -E 's/ "target-(cpu|features)"="[^"]*"//g; s/,? !(tbaa|tbaa\.struct|llvm\.loop|kernel_arg_[a-z_]+) ![0-9]+//g' |
    opt-22 -S -passes=internalize,globaldce -internalize-public-api-list='[!_]*' |
    sed -E '/^(;|$)/d; s/ +; preds.*//' >"${source%.cl}.ll"
done
