"""The enumerations of opcodes.pxd, for lowering."""

include "opcodes.pxd"
