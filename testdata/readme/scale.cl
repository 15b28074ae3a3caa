// clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -fno-discard-value-names -fno-ident -S -emit-llvm scale.cl
kernel void scale(global float *out, global const float *in, float factor) {
  size_t i = (size_t)__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
  out[i] = factor * in[i + 4];
}
