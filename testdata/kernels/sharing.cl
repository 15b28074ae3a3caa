// LDS, barriers, atomics, fences and exchanges between lanes.

kernel void transpose(global float *out, global const float *in, int width, int height) {
  local float tile[16][17];
  uint x = local_id(x), y = local_id(y);
  tile[y][x] = in[global_id(y) * width + global_id(x)];
  group_barrier();
  out[(group_id(x) * 16 + y) * height + group_id(y) * 16 + x] = tile[x][y];
}

kernel void reduce(global int *total, global const int *in, int n) {
  local int partial[128];
  int i = global_id(x);
  uint lane = local_id(x);
  partial[lane] = i < n ? in[i] : 0;
  for (uint stride = 64; stride > 0; stride /= 2) {
    group_barrier();
    if (lane < stride)
      partial[lane] += partial[lane + stride];
  }
  if (lane == 0)
    fetch(add, total, partial[0], DEVICE);
}

kernel void histogram(global uint *bins, global const uchar *in, int n) {
  local uint counts[16];
  uint lane = local_id(x);
  if (lane < 16)
    counts[lane] = 0;
  group_barrier();
  for (int i = global_id(x); i < n; i += __builtin_amdgcn_grid_size_x())
    fetch(add, &counts[in[i] >> 4], 1, GROUP);
  group_barrier();
  if (lane < 16)
    fetch(add, &bins[lane], counts[lane], DEVICE);
}

kernel void prefix_sum(global long *data, local long *buffer) {
  uint lane = local_id(x);
  long sum = data[lane];
  for (uint distance = 1; distance < group_size(x); distance *= 2) {
    buffer[lane] = sum;
    group_barrier();
    if (lane >= distance)
      sum += buffer[lane - distance];
    group_barrier();
  }
  data[lane] = sum;
}

kernel void bitonic_sort(global short *data) {
  local short keys[128];
  uint lane = local_id(x);
  keys[lane] = data[lane];
  for (uint size = 2; size <= 128; size *= 2)
    for (uint stride = size / 2; stride > 0; stride /= 2) {
      group_barrier();
      uint other = lane ^ stride;
      if (other > lane) {
        short a = keys[lane], b = keys[other];
        if ((a > b) == !(lane & size)) {
          keys[lane] = b;
          keys[other] = a;
        }
      }
    }
  group_barrier();
  data[lane] = keys[lane];
}

kernel void compare_and_swap(global uint *products, global const uint *in) {
  int i = global_id(x);
  global uint *product = products + (i & 3);
  uint seen = __scoped_atomic_load_n(product, __ATOMIC_RELAXED, DEVICE);
  while (!__scoped_atomic_compare_exchange_n(product, &seen, seen * (in[i] | 1), false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_RELAXED, DEVICE)) {
  }
}

kernel void integer_atomics(global int *words, global ulong *longs, global int *own, global const int *in) {
  int i = global_id(x), value = in[i];
  fetch(min, words, value, DEVICE);
  fetch(max, (global uint *)words + 1, value, DEVICE);
  fetch(xor, words + 2, value, __MEMORY_SCOPE_SYSTEM);
  fetch(sub, words + 3, value, DEVICE);
  fetch(add, longs, (ulong)value << 8, DEVICE);
  fetch(or, longs + 1, 1ul << (value & 62), DEVICE);
  own[i + 128] = __scoped_atomic_exchange_n(own + i, value, __ATOMIC_SEQ_CST, DEVICE);
}

kernel void expanded_atomics(global float *sums, global uchar *bytes, global const float *in) {
  int i = global_id(x);
  fetch(add, sums + (i & 1), in[i], DEVICE);
  fetch(max, sums + 2, in[i], DEVICE);
  fetch(add, bytes + (i & 7), (uchar)i, DEVICE);
}

kernel void generic_atomics(global int *out, global int *counter) {
  local int shared;
  uint lane = local_id(x);
  shared = 0;
  group_barrier();
  int *p = lane % 3 ? (int *)&shared : (int *)counter;
  fetch(add, p, (int)lane, GROUP);
  group_barrier();
  out[lane] = shared;
}

// The last group to arrive adds up what all groups have published.
kernel void last_group(global int *out, global int *parts, global uint *arrived, uint groups) {
  if (local_id(x) != 0)
    return;
  __scoped_atomic_store_n(parts + group_id(x), 10 + group_id(x), __ATOMIC_RELEASE, DEVICE);
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  if (__scoped_atomic_fetch_add(arrived, 1, __ATOMIC_ACQ_REL, DEVICE) != groups - 1)
    return;
  int sum = 0;
  for (uint k = 0; k < groups; k++)
    sum += __scoped_atomic_load_n(parts + k, __ATOMIC_ACQUIRE, DEVICE);
  *out = sum;
}

// Run in groups of 32, so that both wave sizes give the same answer.
kernel void lane_exchange(global int *out, global const int *in) {
  int i = global_id(x), value = in[i];
  uint lane = __builtin_amdgcn_mbcnt_lo(-1, 0);
  out[4 * i] = __builtin_amdgcn_ds_bpermute((lane ^ 5) * 4, value);
  out[4 * i + 1] = __builtin_amdgcn_readfirstlane(value) - __builtin_amdgcn_readlane(value, 9);
  out[4 * i + 2] = __builtin_amdgcn_ballot_w64(value < 0);
  out[4 * i + 3] = __builtin_amdgcn_update_dpp(-1, value, 0x112, 15, 15, false);
}
