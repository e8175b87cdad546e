// 128-bit hashes of content. They tell accidents apart, not adversaries: whoever supplies a class can already run code.
#pragma once

#include "base/common.h"

typedef struct Digest {
    uint64_t low, high;
} Digest;

Digest digest_of(const void *bytes, size_t size);
Digest digest_join(Digest first, Digest second); // order matters
static inline Digest digest_add(Digest so_far, const void *bytes, size_t size) {
    return digest_join(so_far, digest_of(bytes, size));
}
static inline Digest digest_add_word(Digest so_far, uint64_t word) { return digest_join(so_far, (Digest){word, 0}); }
Digest digest_add_string(Digest so_far, const char *string); // null differs from every string
static inline bool digest_equals(Digest a, Digest b) { return a.low == b.low && a.high == b.high; }
