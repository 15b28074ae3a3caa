#include "runtime.h"

extern "C" __global__ void rows(int *__restrict out, const int *__restrict in, size_t pitch, int count) {
  int sum = 0;
#pragma nounroll
  for (int row = 0; row < count; row++)
    sum += in[row * pitch + threadIdx.x];
  out[blockIdx.x * pitch + threadIdx.x] = sum;
}

void launch_rows(int *out, const int *in) { rows<<<1, 2>>>(out, in, 2, 3); }
