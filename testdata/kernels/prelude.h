// What the kernels would take from a device library, written with clang's builtins.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define local_id(axis) __builtin_amdgcn_workitem_id_##axis()
#define group_id(axis) __builtin_amdgcn_workgroup_id_##axis()
#define group_size(axis) __builtin_amdgcn_workgroup_size_##axis()
#define global_id(axis) ((int)(group_id(axis) * group_size(axis) + local_id(axis)))

#define DEVICE __MEMORY_SCOPE_DEVICE
#define GROUP __MEMORY_SCOPE_WRKGRP
#define fetch(operation, pointer, value, scope) \
  __scoped_atomic_fetch_##operation(pointer, value, __ATOMIC_RELAXED, scope)

static inline void group_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
