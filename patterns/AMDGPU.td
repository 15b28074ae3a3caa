// The root of the stock patterns.

include "core.td"
include "registers.td"
include "features.td"
include "processors.td"
include "flat-formats.td"
include "flat-instructions.td"
include "flat-encodings.td"
include "fragments.td"
include "flat-pattern-classes.td"
include "flat-patterns.td"
include "flat-intrinsics.td"
include "arithmetic.td"
