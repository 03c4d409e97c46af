/* The loops compiled with AVX2 and FMA: 16 registers of 32 bytes. */
#define SET_NAME "AVX2"
#define IN_SET(name, type) name##_avx2_##type
#define VECTOR_BYTES 32
#define SYMBOL_F64 "_ZGVdN4v_"
#define SYMBOL_F32 "_ZGVdN8v_"
#define TILE_VECTORS 2

#include "tensor/vector_loops.inc"
