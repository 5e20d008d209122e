#include "inject.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long calls, first_failure;
static atomic_bool failures_last, injected, only_memory, spared;

void inject_at(long nth, bool lasting) {
    calls = 0;
    first_failure = nth;
    failures_last = lasting;
    injected = false;
    only_memory = true;
}

bool was_injected(void) {
    return injected;
}

bool only_memory_failed(void) {
    return only_memory;
}

void spare_own_calls(void) {
    spared = true;
}

bool call_fails(int code) {
    long call = ++calls;
    if (!first_failure || call < first_failure || (call > first_failure && !failures_last))
        return false;
    injected = true;
    if (code != ENOMEM)
        only_memory = false;
    errno = code;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define WRAP(type, name, code, failure, parameters, arguments)                                     \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return !spared && call_fails(code) ? (failure) : __real_##name arguments;                  \
    }

/* clang-format off */
WRAP(void *, malloc, ENOMEM, NULL, (size_t size), (size))
WRAP(void *, calloc, ENOMEM, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, ENOMEM, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, ENOMEM, NULL, (void *old, size_t n, size_t size), (old, n, size))
WRAP(void *, aligned_alloc, ENOMEM, NULL, (size_t align, size_t size), (align, size))
WRAP(int, posix_memalign, ENOMEM, ENOMEM, (void **out, size_t align, size_t size), (out, align, size))
WRAP(char *, strdup, ENOMEM, NULL, (const char *text), (text))
WRAP(char *, strndup, ENOMEM, NULL, (const char *text, size_t most), (text, most))
WRAP(void *, mmap64, ENOMEM, MAP_FAILED, (void *at, size_t size, int access, int flags, int fd, off_t offset), (at, size, access, flags, fd, offset))
WRAP(int, open64, EIO, -1, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(int, openat64, EIO, -1, (int folder, const char *path, int flags, mode_t mode), (folder, path, flags, mode))
WRAP(int, fstat64, EIO, -1, (int fd, struct stat *status), (fd, status))
WRAP(ssize_t, read, EIO, -1, (int fd, void *to, size_t size), (fd, to, size))
WRAP(ssize_t, pread64, EIO, -1, (int fd, void *to, size_t size, off_t offset), (fd, to, size, offset))
WRAP(struct dirent *, readdir64, EIO, NULL, (DIR *folder), (folder))
WRAP(int, pthread_create, EAGAIN, EAGAIN, (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *argument), (thread, how, run, argument))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
