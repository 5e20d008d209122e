/* The objects that the program holds, by handle. */
#ifndef SIMDEVICE_OBJECTS_H
#define SIMDEVICE_OBJECTS_H

#include "simulation.h"

/* Something that the program holds a reference to. */
typedef struct object {
    struct object *next;
    const void *handle;
    object_kind kind;
    uint32_t references;
    cl_int failure;       /* an event reports this in place of CL_COMPLETE */
    uint64_t transfer_ns; /* a write's time on the simulated bus */
    uint64_t device_bytes, pinned_bytes;
    const char *mapped; /* where pinned memory is mapped, and how much of it */
    size_t mapped_bytes;
} object;

/* These need the lock. object_get() adds an unknown object, with no reference yet. */
object *object_find(const void *handle);
object *object_get(const void *handle, object_kind kind);
bool is_pinned(const void *address, size_t bytes);
/* These take it. */
void object_retained(const void *handle, object_kind kind);
void object_released(const void *handle);

#endif
