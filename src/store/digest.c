#include "store/digest.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

Digest digest_of(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (Digest){hash.low64, hash.high64};
}

Digest digest_join(Digest first, Digest second) {
    Digest both[] = {first, second};
    return digest_of(both, sizeof both);
}

Digest digest_add_string(Digest so_far, const char *string) {
    return string ? digest_add(so_far, string, strlen(string)) : digest_add_word(so_far, 0);
}
