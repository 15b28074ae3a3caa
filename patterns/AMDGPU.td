// The root of the stock patterns.

include "core.td"
include "registers.td"
include "features.td"
include "processors.td"
include "flat-formats.td"
include "fragments.td"
include "flat-pattern-classes.td"
// llvm-base.td leaves these to LLVM's own files.
#ifndef FROM_LLVM_TREE
include "flat-instructions.td"
include "flat-encodings.td"
include "flat-patterns.td"
include "flat-intrinsics.td"
include "lds-patterns.td"
#endif
include "arithmetic.td"
include "encodings.td"
