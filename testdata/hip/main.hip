// With rows.hip, a whole program.
#include "runtime.h"

struct Pair {
  int first, second;
};

extern "C" __global__ void tiles(int *out, const Pair *in, int stride) {
  __builtin_assume(stride > 0 && stride < (1 << 20));
  int i = threadIdx.x / 2 * stride + threadIdx.x % 2;
  out[i] = in[i].first + in[i].second;
}

void launch_rows(int *out, const int *in);

extern int launches;

int main() {
  tiles<<<1, 4>>>(nullptr, nullptr, 3);
  launch_rows(nullptr, nullptr);
  return launches == 2 ? 0 : 1;
}
