// The root of the stock patterns.

include "core.td"
include "registers.td"
