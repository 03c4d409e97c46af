/* The loops compiled with AVX-512: 32 registers of 64 bytes. */
#define SET_NAME "AVX-512"
#define IN_SET(name, type) name##_avx512_##type
#define VECTOR_BYTES 64
#define SYMBOL_F64 "_ZGVeN8v_"
#define SYMBOL_F32 "_ZGVeN16v_"
#define TILE_VECTORS 4

#include "tensor/vector_loops.inc"
