#include "migration.h"

#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

static char *page;
static struct sigaction previous;

static void on_fault(int number, siginfo_t *about, void *context) {
    if (about->si_addr == page)
        mprotect(page, 1, PROT_READ | PROT_WRITE);
    else if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(number, about, context);
    else
        sigaction(number, &previous, NULL); /* the fault then repeats */
}

void migration_start(void) {
    void *mapped = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return;
    page = mapped;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
              &previous);
}

volatile char *migration_page(void) {
    return page && mprotect(page, 1, PROT_NONE) == 0 ? page : NULL;
}
