/* The loops compiled with NEON, which every 64-bit ARM has: 32 registers of 16 bytes. */
#define SET_NAME "NEON"
#define IN_SET(name, type) name##_neon_##type
#define VECTOR_BYTES 16
#define TILE_VECTORS 4

#include "tensor/vector_loops.inc"
