/* Changed bytes seldom leave JSON valid, and then only Jansson would be tested. */
#include "fuzz.h"

#include "base/context.h"

#include <jansson.h>
#include <stdlib.h>

static size_t below(unsigned *seed, size_t limit) {
    return (size_t)rand_r(seed) % limit;
}

static size_t child_count(const json_t *value) {
    return json_array_size(value) + json_object_size(value);
}

static const char *key_at(json_t *object, size_t index) {
    void *at = json_object_iter(object);
    for (; at && index > 0; index--)
        at = json_object_iter_next(object, at);
    return json_object_iter_key(at);
}

static json_t *child_at(json_t *value, size_t index) {
    return json_is_array(value) ? json_array_get(value, index)
                                : json_object_get(value, key_at(value, index));
}

/* A list or an object that is not empty, at or below `value`, which is one. */
static json_t *some_holder(json_t *value, unsigned *seed) {
    json_t *child = child_at(value, below(seed, child_count(value)));
    return child_count(child) && below(seed, 4) ? some_holder(child, seed) : value;
}

static json_t *some_value(json_t *root, unsigned *seed) {
    static const char *const odd[] = {"null",
                                      "true",
                                      "false",
                                      "0",
                                      "-1",
                                      "1",
                                      "2",
                                      "3",
                                      "0.5",
                                      "1e308",
                                      "-1e308",
                                      "1e-320",
                                      "1000000",
                                      "\"\"",
                                      "\"x\"",
                                      "\"\\u0000\"",
                                      "[]",
                                      "{}",
                                      "[0]",
                                      "[[1]]",
                                      "[null, 1]",
                                      "{\"x\": {}}",
                                      "9223372036854775807"};
    if (below(seed, 3))
        return json_loads(odd[below(seed, FRM_COUNT(odd))], JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    json_t *holder = some_holder(root, seed);
    return json_deep_copy(child_at(holder, below(seed, child_count(holder))));
}

size_t fuzz_mutate_json(char *text, size_t length, size_t capacity, unsigned seed) {
    json_t *root = json_loadb(text, length, JSON_ALLOW_NUL, NULL);
    size_t written = 0;
    if (child_count(root)) {
        json_t *holder = some_holder(root, &seed), *value = some_value(root, &seed);
        size_t index = below(&seed, child_count(holder));
        if (json_is_object(holder))
            json_object_set(holder, key_at(holder, index), value);
        else if (below(&seed, 4))
            json_array_set(holder, index, value);
        else if (below(&seed, 2))
            json_array_insert(holder, index, value);
        else
            json_array_remove(holder, index);
        json_decref(value);
        written = json_dumpb(root, NULL, 0, JSON_COMPACT) <= capacity
                      ? json_dumpb(root, text, capacity, JSON_COMPACT)
                      : 0;
    }
    json_decref(root);
    return written;
}
