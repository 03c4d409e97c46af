/* The loops of convolutions with NEON: 32 registers of 16 bytes. */
#define IN_SET(name, type) name##_neon_##type
#define VECTOR_BYTES 16
#define TILE_VECTORS 4

#include "tensor/conv_set.inc"
