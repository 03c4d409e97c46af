/* The loops of convolutions with AVX2 and FMA: 16 registers of 32 bytes. */
#define IN_SET(name, type) name##_avx2_##type
#define VECTOR_BYTES 32
#define TILE_VECTORS 2

#include "tensor/conv_set.inc"
