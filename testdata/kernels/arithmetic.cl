// Integers of every width, floating point, short vectors, and what a kernel is told at its launch.

kernel void narrow_integers(global int *out, global char *bytes, global ushort *shorts) {
  int i = global_id(x);
  char c = bytes[i];
  ushort s = shorts[i];
  bytes[i] = (char)(c * 3 + 7) >> 2;
  shorts[i] = (ushort)(s * s) / (ushort)((uchar)c | 1);
  out[i] = (c < (char)s ? (short)s : (uchar)c) + ((short)s > 1000);
}

kernel void long_integers(global long *out, global const long *in, long k) {
  int i = global_id(x);
  long a = in[i], b = in[i + 1];
  out[4 * i] = a * b - k * k;
  out[4 * i + 1] = (a << (i & 63)) ^ (b >> (i & 63)) ^ ((ulong)k >> (k & 63));
  out[4 * i + 2] = a < b ? a | k : (ulong)a < (ulong)k ? b & k : -b;
  out[4 * i + 3] = k < 0 ? k + 0x123456789 : a + 0x123456789;
}

kernel void divide_ints(global int *out, global const int *in, int k) {
  int i = global_id(x);
  int a = in[i], b = in[i + 1] >> (i & 31) | 2;
  out[5 * i] = a / b;
  out[5 * i + 1] = in[i + 2] % b;
  out[5 * i + 2] = (uint)a / (uint)b;
  out[5 * i + 3] = (uint)in[i + 2] % (uint)b;
  out[5 * i + 4] = a / 7 + a % 8 + (uint)a / 10 + 1000000 / k;
}

kernel void divide_longs(global long *out, global const long *in) {
  int i = global_id(x);
  long a = in[i], b = in[i + 1] >> (i & 63) | 2;
  out[4 * i] = a / b;
  out[4 * i + 1] = in[i + 2] % b;
  out[4 * i + 2] = (ulong)a / (ulong)b;
  out[4 * i + 3] = (ulong)in[i + 2] % (ulong)b;
}

kernel void floats(global float *out, global const float *in, float k) {
  int i = global_id(x);
  float a = in[i], b = in[i + 1];
  out[4 * i] = a / b;
  out[4 * i + 1] = __builtin_fmaxf(__builtin_fabsf(a), -b) - __builtin_floorf(b / 8);
  out[4 * i + 2] = a < b ? __builtin_copysignf(k * k, a) : __builtin_fminf(a, k);
  out[4 * i + 3] = __builtin_sqrtf(a * a);
}

kernel void doubles(global double *out, global const double *in, double k) {
  int i = global_id(x);
  double a = in[i], b = in[i + 1];
  out[3 * i] = __builtin_fma(a, k, b) - 0.1;
  out[3 * i + 1] = a / b;
  out[3 * i + 2] = a >= b ? -a * 3 : __builtin_trunc(b / 4) + i;
}

kernel void conversions(global float *reals, global long *integers, global const long *in) {
  int i = global_id(x);
  long a = in[i] >> (i & 63);
  float f = reals[4 * i];
  reals[4 * i] = (int)a;
  reals[4 * i + 1] = a;
  reals[4 * i + 2] = (half)(f * 1.001f);
  reals[4 * i + 3] = (double)(ulong)a * 0.5;
  integers[2 * i] = (int)f + (uchar)(uint)__builtin_fabsf(f);
  integers[2 * i + 1] = (long)(f * 1e12f);
}

kernel void bit_tricks(global uint *out, global const uint *in) {
  int i = global_id(x);
  uint a = in[i] >> (i & 31), b = in[i + 1];
  ulong wide = (ulong)a << 32 | b;
  out[4 * i] = __builtin_popcount(a) + 100 * (a ? __builtin_clz(a) : 32) + 10000 * (a ? __builtin_ctz(a) : 32);
  out[4 * i + 1] = __builtin_rotateleft32(b, i) ^ __builtin_bswap32(a) ^ __builtin_bitreverse32(b);
  out[4 * i + 2] = __builtin_popcountl(wide) + 100 * __builtin_clzl(wide | 1) + 10000 * __builtin_ctzl(wide << (i & 63) | 1ul << 63);
  out[4 * i + 3] = __builtin_elementwise_sub_sat(a, b) + __builtin_elementwise_max((int)a, (int)b) +
                   __builtin_elementwise_abs((int)b >> 1) + __builtin_elementwise_add_sat(a, b);
}

kernel void short_vectors(global float4 *points, global uchar4 *pixels, global short2 *pairs, float4 scale, int lane) {
  int i = global_id(x);
  float4 p = points[i].wzyx * scale;
  p[i & 3] = p[lane];
  points[i] = p;
  uchar4 c = pixels[i];
  pixels[i] = c > (uchar4)100 ? c.yxwz + (uchar4)(1, 2, 3, 4) : c >> (uchar4)1;
  pairs[i] = pairs[i].yx * as_short2(c);
}

kernel void ids(global uint *out) {
  uint width = __builtin_amdgcn_grid_size_x(), height = __builtin_amdgcn_grid_size_y();
  uint at = (global_id(z) * height + global_id(y)) * width + global_id(x);
  out[at] = local_id(x) | local_id(y) << 4 | local_id(z) << 8 | group_id(x) << 12 | group_id(y) << 16 | group_id(z) << 20;
}

typedef struct {
  int scale;
  short bias[4];
} Settings;

kernel void mixed_arguments(char a, global long *out, ushort b, uchar c, long d, Settings settings, half e) {
  uint i = local_id(x);
  out[i] = (a + b + c + d) * settings.scale + settings.bias[i & 3] + (int)e;
}
