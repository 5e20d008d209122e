#include "interpose.h"

#include "inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static uintptr_t code_start, code_size;

static int find_code(struct dl_phdr_info *library, size_t size, void *name) {
    (void)size;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (!slash || strncmp(slash + 1, name, strlen(name)) != 0)
        return 0;
    for (int i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_LOAD && library->dlpi_phdr[i].p_flags & PF_X) {
            code_start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
            code_size = library->dlpi_phdr[i].p_memsz;
        }
    return 1;
}

bool inject_into_library(const char *name) {
    spare_own_calls();
    return dl_iterate_phdr(find_code, (void *)name);
}

/* A sanitizer's runtime may allocate before it is ready for instrumented code. */
#define INTERPOSE(name, parameters, arguments)                                                     \
    __attribute__((no_sanitize("address", "thread", "undefined"))) void *name parameters {         \
        static __typeof__(name) *next;                                                             \
        if (!next)                                                                                 \
            *(void **)&next = dlsym(RTLD_NEXT, #name);                                             \
        bool chosen = (uintptr_t)__builtin_return_address(0) - code_start < code_size;             \
        return chosen && call_fails(ENOMEM) ? NULL : next arguments;                               \
    }

INTERPOSE(malloc, (size_t size), (size))
INTERPOSE(calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, (void *old, size_t size), (old, size))
