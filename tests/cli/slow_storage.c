/* Preloaded into the command, this makes each pread() take as long as a slow disk's would. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_NS = 10000000 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) ssize_t pread64(int descriptor, void *to, size_t size,
                                                       off64_t offset) {
    nanosleep(&(struct timespec){.tv_nsec = DELAY_NS}, NULL);
    return syscall(SYS_pread64, descriptor, to, size, offset);
}
