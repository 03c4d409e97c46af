/* The loops of convolutions with AVX-512: 32 registers of 64 bytes. */
#define IN_SET(name, type) name##_avx512_##type
#define VECTOR_BYTES 64
#define TILE_VECTORS 4

#include "tensor/conv_set.inc"
