/* Carries pinned arrays into the child of a fork().
 *
 * ROCm keeps its pinned pages from children, which crash on them. Other drivers share theirs, so
 * that a child would see the parent reuse them. Such pages are copied just before the fork, and the
 * child moves the copy to their address. Ordinary pages are left to the kernel. */
#include "native.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* A range that children get for as long as this object lives. */
typedef struct inherited_object {
    PyObject base;
    struct inherited_object *next, **link;
    char *start;
    size_t bytes;
} inherited_object;

/* One mapping, which holds the copied pages after its first. */
typedef struct page_copy {
    struct page_copy *next;
    char *home;
    size_t bytes;
} page_copy;

/* Over both lists, and held across a fork, which need not have the GIL. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static inherited_object *ranges;
static page_copy *copies;

static size_t page_size(void) {
    return (size_t)getpagesize();
}

static void copy_pages(char *home, size_t bytes) {
    page_copy *copy = mmap(NULL, page_size() + bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED)
        return;
    *copy = (page_copy){copies, home, bytes};
    memcpy((char *)copy + page_size(), home, bytes);
    copies = copy;
}

/* The pages of the ranges that lie in one of the process's mappings. */
static void copy_within(uintptr_t first, uintptr_t end) {
    for (const inherited_object *range = ranges; range; range = range->next) {
        uintptr_t start = (uintptr_t)range->start, mask = page_size() - 1;
        uintptr_t from = Py_MAX(start & ~mask, first);
        uintptr_t to = Py_MIN((start + range->bytes + mask) & ~mask, end);
        if (from < to)
            copy_pages(range->start + (ptrdiff_t)(from - start), to - from);
    }
}

static void before_fork(void) {
    pthread_mutex_lock(&lock);
    FILE *mappings = ranges ? fopen("/proc/self/smaps", "re") : NULL;
    if (!mappings)
        return;
    char *line = NULL, *rest;
    uintptr_t first = 0, end = 0;
    for (size_t size = 0; getline(&line, &size, mappings) > 0;) {
        uintptr_t number = strtoul(line, &rest, 16);
        if (*rest == '-') {
            first = number;
            end = strtoul(rest + 1, NULL, 16);
        } else if (strncmp(line, "VmFlags: rd", strlen("VmFlags: rd")) == 0 &&
                   (strstr(line, " dc") || strstr(line, " wf") || strstr(line, " sh"))) {
            copy_within(first, end); /* it is not copied, is wiped, or is shared */
        }
    }
    free(line);
    fclose(mappings);
}

static void after_fork(bool in_child) {
    while (copies) {
        page_copy *mapping = copies, copy = *mapping;
        bool moved = in_child && mremap((char *)mapping + page_size(), copy.bytes, copy.bytes,
                                        MREMAP_MAYMOVE | MREMAP_FIXED, copy.home) != MAP_FAILED;
        munmap(mapping, page_size() + (moved ? 0 : copy.bytes));
        copies = copy.next;
    }
    pthread_mutex_unlock(&lock);
}

static void in_parent(void) {
    after_fork(false);
}

static void in_child(void) {
    after_fork(true);
}

static PyObject *inherited_new(PyTypeObject *type, PyObject *arguments,
                               PyObject *Py_UNUSED(names)) {
    static bool watches_forks;
    PyObject *address;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "On", &address, &bytes))
        return NULL;
    char *start = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred())
        return NULL;
    watches_forks = watches_forks || pthread_atfork(before_fork, in_parent, in_child) == 0;
    inherited_object *self =
        watches_forks ? (inherited_object *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self)
        return PyErr_NoMemory();
    self->start = start;
    self->bytes = (size_t)bytes;
    pthread_mutex_lock(&lock);
    self->link = &ranges;
    self->next = ranges;
    if (ranges)
        ranges->link = &self->next;
    ranges = self;
    pthread_mutex_unlock(&lock);
    return &self->base;
}

static void inherited_dealloc(inherited_object *self) {
    pthread_mutex_lock(&lock);
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    pthread_mutex_unlock(&lock);
    pf_free_object(self);
}

pf_type pf_inherited_type = {
    PF_TYPE("Inherited", inherited_object),
    .create = inherited_new,
    .destroy = (destructor)inherited_dealloc,
};
