// Address modes, access sizes and address spaces.

kernel void stencil(global float *out, global const float *in, int width, int height) {
  int x = global_id(x), y = global_id(y);
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
    return;
  global const float *centre = in + y * width + x;
  out[y * width + x] = centre[-1] + centre[1] + centre[-width] + centre[width] - 4 * centre[0];
}

kernel void half_pairs(global half2 *out, global half *high, global const half *in, global const half2 *pairs) {
  uint i = local_id(x);
  half2 gathered = (half2)(in[i], in[127 - i]);
  out[i] = gathered;
  half2 kept = pairs[i];
  high[i] = kept.y;
  kept.x = in[i + 32];
  out[i + 64] = kept;
  out[i + 128] = gathered * pairs[63 - i] + (half)0.5f;
}

kernel void private_array(global int *out, global const int *in, int pick) {
  int i = global_id(x);
  int table[80];
  for (int k = 0; k < 80; k++)
    table[k] = in[k] * i;
  table[in[i] & 63] += 1000;
  out[i] = table[(in[i] + i) & 63] + table[pick] - table[79];
}

kernel void private_bytes(global int *out, global const int *in) {
  uint i = local_id(x);
  volatile char bytes[64];
  volatile short shorts[8];
  for (int k = 0; k < 64; k++)
    bytes[k] = k * 5 + i;
  for (int k = 0; k < 8; k++)
    shorts[(k + i) & 7] = k * -1000;
  volatile short *chosen = i & 1 ? shorts : shorts + 4;
  out[i] = bytes[in[i] & 63] + *chosen;
}

kernel void generic_pointer(global int *out, global int *in) {
  local int shared[64];
  int own[4];
  uint i = local_id(x);
  shared[i] = 100 + i;
  for (int k = 0; k < 4; k++)
    own[k] = 200 + k;
  int *choices[3] = {(int *)in + i, (int *)shared + i, (int *)own + (i & 3)};
  int *volatile chosen = choices[i % 3];
  int *p = chosen;
  *p += 5000;
  out[i] = in[i] + shared[i] * 3 + own[i & 3] * 7;
}

kernel void far_offsets(global uint *out, global const uint *in) {
  uint i = local_id(x);
  global const uint *middle = in + 3000 + i;
  out[i] = middle[-2999] + middle[-1024] * 2 + middle[1023] * 3 + middle[1024] * 5 + middle[2500] * 7;
  if (i == 0)
    out[2000] = in[5000];
}

typedef struct {
  long next;
  int value;
} Link;

kernel void pointer_chase(global int *out, global const Link *links) {
  int i = global_id(x), sum = 0;
  for (global const Link *link = links + i; link != links; link += link->next)
    sum += link->value;
  out[i] = sum;
}

constant short squares[8] = {0, -1, 4, -9, 16, -25, 36, -49};
constant float weights[4] = {0.5f, 1.5f, -2.0f, 8.0f};

kernel void constant_table(global float *out, int pick) {
  uint i = local_id(x);
  out[i] = squares[i & 7] * weights[pick];
}

typedef struct {
  int words[11];
} Record;

kernel void copy_records(global Record *out, global const Record *in) {
  int i = global_id(x);
  if (i & 1)
    out[i] = in[i - 1];
  else
    __builtin_memset(&out[i], 0x11, sizeof(Record));
}

kernel void wide_vectors(global int8 *out, global const int8 *in, global int3 *triples) {
  int i = global_id(x);
  int8 v = in[i];
  out[i] = v.s76543210 + v * 2;
  triples[i] = v.s135 - v.s024;
}
