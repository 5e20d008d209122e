/* The name of something in the disk cache: a hash of all that its content depends on. */
#ifndef PF_STORAGE_CACHE_KEY_H
#define PF_STORAGE_CACHE_KEY_H

#include "base/random.h"

typedef struct pf_cache_key {
    uint64_t words[2];
} pf_cache_key;

static inline pf_cache_key pf_key_with_number(pf_cache_key key, uint64_t number) {
    return (pf_cache_key){{pf_derive(key.words[0], number), pf_derive(key.words[1], ~number)}};
}

static inline pf_cache_key pf_key_with_text(pf_cache_key key, const char *text) {
    return (pf_cache_key){{pf_hash_text(key.words[0], text), pf_hash_text(key.words[1], text)}};
}

/* `kind` names the layout, as "tar index 1". Change it whenever that changes. */
static inline pf_cache_key pf_key_of(const char *kind) {
    return pf_key_with_text((pf_cache_key){{1, 2}}, kind);
}

#endif
