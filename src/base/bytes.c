#include "base/bytes.h"

#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_REQUEST (SIZE_MAX / 4)

bool pf_bytes_reserve(pf_bytes *bytes, size_t size) {
    if (bytes->data && size <= bytes->capacity)
        return true;
    if (size > LARGEST_REQUEST)
        return false;
    size_t capacity = PF_MAX(size, bytes->capacity + bytes->capacity / 2) + 64;
    void *data = realloc(bytes->data, capacity);
    if (!data)
        return false;
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

bool pf_bytes_append(pf_bytes *bytes, const void *more, size_t size) {
    if (size > LARGEST_REQUEST || !pf_bytes_reserve(bytes, bytes->size + size))
        return false;
    if (size)
        memcpy((char *)bytes->data + bytes->size, more, size);
    bytes->size += size;
    return true;
}

bool pf_bytes_append_text(pf_bytes *bytes, const char *text, size_t length) {
    return pf_bytes_append(bytes, text, length) && pf_bytes_append(bytes, "", 1);
}

typedef struct pf_arena_block {
    struct pf_arena_block *next;
    size_t size;
    _Alignas(64) uint8_t bytes[];
} block;

void *pf_arena_take(pf_arena *arena, size_t size) {
    if (size > LARGEST_REQUEST)
        return NULL;
    size = pf_round_up(size, 64);
    if (!arena->blocks || size > arena->blocks->size - arena->used) {
        size_t room = size + (arena->blocks ? 2 * arena->blocks->size : 256 * PF_KIB);
        /* A codec's vector code may read a little past what it asked for. */
        block *fresh = pf_alloc_aligned(sizeof *fresh + room + 64);
        if (!fresh)
            return NULL;
        fresh->next = arena->blocks;
        fresh->size = room;
        arena->blocks = fresh;
        arena->used = 0;
    }
    arena->used += size;
    return arena->blocks->bytes + arena->used - size;
}

static void free_blocks(block *first) {
    for (block *next; first; first = next) {
        next = first->next;
        free(first);
    }
}

void pf_arena_reset(pf_arena *arena) {
    if (arena->blocks) {
        free_blocks(arena->blocks->next); /* the first is larger than all of these together */
        arena->blocks->next = NULL;
    }
    arena->used = 0;
}

void pf_arena_free(pf_arena *arena) {
    free_blocks(arena->blocks);
    *arena = (pf_arena){0};
}
