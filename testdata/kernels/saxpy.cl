kernel void saxpy(int n, float a, global const float *x, global float *y) {
  int i = global_id(x);
  if (i < n)
    y[i] = a * x[i] + y[i];
}
