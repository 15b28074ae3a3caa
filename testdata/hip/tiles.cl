kernel void tiles(global int *out, global const int2 *in, int stride) {
  __builtin_assume(stride > 0 && stride < (1 << 20));
  uint lane = __builtin_amdgcn_workitem_id_x();
  int i = lane / 2 * stride + lane % 2;
  out[i] = in[i].x + in[i].y;
}
