// Each kernel has an access that keeps a vector address, and that one kind of edit mends.
#include "runtime.h"

template <typename T> __global__ void gather(T *out, const T *table, const int *index) {
  int j = index[threadIdx.x];
  atomicAdd(&out[j], table[j]);
}
template __global__ void gather<int>(int *, const int *, const int *);

__global__ void copy(int *to, const int *from) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

__global__ void sweep(int *to, const int *from, int rows, unsigned step) {
  unsigned k = threadIdx.x;
  int sum = 0;
#pragma clang loop vectorize(disable) unroll(disable)
  for (int row = 0; row < rows; row++, k += step)
    sum += from[k];
  *to = sum;
}
