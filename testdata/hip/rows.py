"""Compiles a Triton kernel for gfx942 with no GPU, and prints its assembly."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def rows(out, source, pitch):
    at = tl.program_id(0).to(tl.int64) * pitch + tl.arange(0, 256)
    tl.store(out + at, tl.load(source + at) + 1)


kernel = ASTSource(rows, {"out": "*i32", "source": "*i32", "pitch": "i64"})
print(triton.compile(kernel, target=GPUTarget("hip", "gfx942", 64)).asm["amdgcn"])
