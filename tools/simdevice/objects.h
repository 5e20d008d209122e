/* The objects that the program holds, by handle. */
#ifndef SIMDEVICE_OBJECTS_H
#define SIMDEVICE_OBJECTS_H

#include "simulation.h"

enum { KERNEL_ARGUMENTS = 8 };

/* Something that the program holds a reference to. */
typedef struct object {
    struct object *next;
    const void *handle;
    object_kind kind;
    uint32_t references;
    cl_int failure;       /* an event reports this in place of CL_COMPLETE */
    uint64_t transfer_ns; /* a write's time on the simulated bus */
    uint64_t device_bytes, pinned_bytes;
    char *mapped; /* where pinned memory is mapped, and how much of it */
    size_t mapped_bytes;
    bool kept_from_children;            /* that mapping is */
    cl_mem arguments[KERNEL_ARGUMENTS]; /* a kernel's first ones, which may not be buffers at all */
} object;

/* These need the lock. object_get() adds an unknown object, with no reference yet. */
object *object_find(const void *handle);
object *object_get(const void *handle, object_kind kind);
bool is_pinned(const void *address, size_t bytes);
/* NULL and 0 end the mapping. */
void object_set_mapping(object *buffer, void *address, size_t bytes);
/* These take it. */
void object_retained(const void *handle, object_kind kind);
void object_released(const void *handle);

#endif
