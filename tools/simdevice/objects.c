#include "objects.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BUCKET_BITS = 12 };

static object *buckets[1 << BUCKET_BITS];
static object *buffers; /* a list of their own, since is_pinned() searches them by address */

static object **find_link(object **link, const void *handle) {
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static object **bucket_of(const void *handle) {
    return &buckets[(uintptr_t)handle * 0x9e3779b97f4a7c15u >> (64 - BUCKET_BITS)];
}

static object **link_to(const void *handle) {
    object **link = find_link(bucket_of(handle), handle);
    return *link ? link : find_link(&buffers, handle);
}

object *object_find(const void *handle) {
    return *link_to(handle);
}

object *object_get(const void *handle, object_kind kind) {
    object **link = find_link(kind == BUFFER ? &buffers : bucket_of(handle), handle);
    if (*link)
        return *link;
    *link = malloc(sizeof **link);
    if (!*link) {
        /* Carrying on would give wrong counts and lose injected faults. */
        fputs("simdevice: out of memory\n", stderr);
        abort();
    }
    **link = (object){.handle = handle, .kind = kind};
    sim.live[kind]++;
    return *link;
}

bool is_pinned(const void *address, size_t bytes) {
    for (const object *buffer = buffers; buffer; buffer = buffer->next) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)buffer->mapped;
        if (buffer->mapped && offset < buffer->mapped_bytes &&
            bytes <= buffer->mapped_bytes - offset)
            return true;
    }
    return false;
}

/* Only the pages that the mapping has to itself. */
static void advise(const object *buffer, int advice) {
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)buffer->mapped % page;
    if (buffer->mapped_bytes > skipped)
        madvise(buffer->mapped + skipped, (buffer->mapped_bytes - skipped) / page * page, advice);
}

void object_set_mapping(object *buffer, void *address, size_t bytes) {
    if (buffer->kept_from_children)
        advise(buffer, MADV_DOFORK);
    buffer->mapped = address;
    buffer->mapped_bytes = bytes;
    buffer->kept_from_children = address && sim.settings.vendor == VENDOR_AMD;
    if (buffer->kept_from_children)
        advise(buffer, MADV_DONTFORK);
}

void object_retained(const void *handle, object_kind kind) {
    lock();
    object_get(handle, kind)->references++;
    unlock();
}

void object_released(const void *handle) {
    lock();
    object **link = link_to(handle), *found = *link;
    if (found && --found->references == 0) {
        object_set_mapping(found, NULL, 0);
        sim.live[found->kind]--;
        sim.device_bytes -= found->device_bytes;
        sim.pinned_bytes -= found->pinned_bytes;
        *link = found->next;
        free(found);
    }
    unlock();
}
