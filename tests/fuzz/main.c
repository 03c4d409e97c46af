/* libFuzzer's entry points. FUZZ_TARGET chooses the parser. */
#include "fuzz.h"

#include "base/context.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const struct {
    const char *name;
    void (*run)(frm_context *ctx, const char *bytes, size_t length);
} in_c[] = {{"idx", fuzz_idx},
            {"cifar", fuzz_cifar},
            {"npy", fuzz_npy},
            {"npz", fuzz_npz},
            {"safetensors", fuzz_safetensors},
            {"answers", fuzz_answers},
            {"keys", fuzz_keys}};

void fuzz_fail(const char *problem) {
    fprintf(stderr, "broken promise: %s\n", problem);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static frm_context *ctx;
    const char *target = getenv("FUZZ_TARGET");
    EXPECT(target);
    if (!ctx) {
        setlocale(LC_CTYPE, "C.UTF-8");
        ctx = frm_context_new();
        frm_memory_set_limit(ctx, 128 << 20);
    }
    for (int i = 0; i < FRM_COUNT(in_c); i++) {
        if (strcmp(in_c[i].name, target) == 0) {
            size_t before = frm_memory_used(ctx);
            in_c[i].run(ctx, (const char *)data, size);
            EXPECT(frm_memory_used(ctx) == before);
            return 0;
        }
    }
    fuzz_in_lua(ctx, target, (const char *)data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    size_t changed = seed % 4 ? fuzz_mutate_json((char *)data, size, capacity, seed) : 0;
    return changed ? changed : LLVMFuzzerMutate(data, size, capacity);
}
