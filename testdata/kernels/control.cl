// Uniform and divergent control flow.

kernel void collatz(global int *out) {
  int i = global_id(x), steps = 0;
  for (uint n = i + 1; n != 1; steps++)
    n = n & 1 ? 3 * n + 1 : n / 2;
  out[i] = steps;
}

kernel void switches(global int *out, global const int *in, int mode) {
  int i = global_id(x), value = in[i];
  switch (value & 7) {
  case 0: value = in[i + 1]; break;
  case 1:
  case 5: out[i + 128] = value; // Falls through.
  case 2: value *= 9; break;
  case 6: return;
  default: value ^= in[0];
  }
  switch (mode) {
  case 1: value += in[1]; break;
  case 4: value -= in[2]; break;
  case 9: value *= in[3]; break;
  }
  out[i] = value;
}

kernel void nested_loops(global int *out, global const int *in) {
  int i = global_id(x), sum = 0;
  for (int row = 0; row < i % 7; row++) {
    if (in[row] & 1)
      continue;
    for (int column = row; column < 12; column++) {
      int value = in[column + i] & 255;
      if (value > 240)
        goto done;
      if (value < 40)
        break;
      sum += value * row;
    }
    sum ^= 5;
  }
  sum = -sum;
done:
  out[i] = sum;
}

kernel void matrix_product(global float *c, global const float *a, global const float *b, int n) {
  int column = global_id(x), row = global_id(y);
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

kernel void binary_search(global int *out, global const int *sorted, global const int *keys, int n) {
  int i = global_id(x), low = 0, high = n;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] == keys[i]) {
      out[i] = middle;
      return;
    }
    if (sorted[middle] < keys[i])
      low = middle + 1;
    else
      high = middle;
  }
  out[i] = ~low;
}

// Every value in the loop is uniform, but lanes leave at different times and keep what they saw.
kernel void late_exit(global int *out, global const int *restrict in) {
  int i = global_id(x), k = 0, seen;
  bool odd = false;
  do {
    seen = in[k++];
    odd ^= seen & 1;
  } while ((seen & 15) != (i & 15) && k < 40);
  out[i] = odd ? seen + k : in[k] - k;
}

// The phis of this loop exchange their values, so their copies must happen at once.
kernel void rotate_values(global uint *out, uint rounds) {
  uint i = global_id(x), a = i, b = 1, c = 2, x = rounds, y = 7;
  for (uint k = 0; k < rounds; k++) {
    uint t = x;
    x = y;
    y = t;
    out[128 + k] = x;
  }
  for (uint k = 0; k < (i & 7); k++) {
    uint t = a;
    a = b;
    b = c;
    c = t;
  }
  out[i] = a + 1000 * b + 1000000 * c + y;
}
