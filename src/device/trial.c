#include "device/trial.h"

#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A child that computes or waits for a disk gets more time than one that sleeps. */
enum { PATIENCE_SECONDS = 5, BUSY_PATIENCE = 12, SHORTEST_NAP_NS = 100000 };

/* The program's exit handlers and buffered output belong to the parent. */
static void skip_exit_handlers(void) {
    _exit(EXIT_FAILURE);
}

static void leave_the_program_behind(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    /* Ctrl-C reaches the whole group, and must not pass for a crash. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    int nowhere = open("/dev/null", O_WRONLY);
    if (nowhere >= 0) {
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
    }
    atexit(skip_exit_handlers);
}

static bool is_asleep(pid_t child) {
    char path[32], text[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", child);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return name_end && strncmp(name_end, ") S", 3) == 0;
}

/* False if it had to be killed. The status stays if the program has reaped the child itself. */
static bool await(pid_t child, int *status) {
    for (uint64_t waited = 0; waitpid(child, status, WNOHANG) == 0;) {
        if (waited > PATIENCE_SECONDS * PF_SECOND) {
            kill(child, SIGKILL);
            waitpid(child, NULL, is_asleep(child) ? 0 : WNOHANG);
            return false;
        }
        uint64_t nap = pf_clamp(waited, SHORTEST_NAP_NS, 10 * PF_MILLISECOND);
        nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
        waited += is_asleep(child) ? nap : nap / BUSY_PATIENCE;
    }
    return true;
}

pinfeed_status pf_try_in_child(void (*load)(const char *path), const char *path,
                               pinfeed_error *error) {
    const char *wanted = getenv("PINFEED_BACKEND_TRIAL");
    if (wanted && strcmp(wanted, "0") == 0)
        return PINFEED_OK;
    atomic_bool *loaded =
        mmap(NULL, sizeof *loaded, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (loaded == MAP_FAILED)
        return PINFEED_OK;
    pid_t child = fork();
    if (child == 0) {
        leave_the_program_behind();
        load(path);
        *loaded = true;
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    bool ended = child < 0 || await(child, &status);
    bool passed = child < 0 || *loaded;
    munmap(loaded, sizeof *loaded);
    if (passed)
        return PINFEED_OK;
    if (WIFSIGNALED(status))
        pf_error_set(error, PINFEED_ERROR_DEVICE,
                     "it crashed as it was loaded, with signal %d (%s)", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
    else
        pf_error_set(error, PINFEED_ERROR_DEVICE, "it %s as it was loaded",
                     ended ? "ended the process" : "hung");
    pf_error_append(error, "; rebuild or remove it, or set PINFEED_BACKEND_TRIAL=0 to load it "
                           "without a trial in a child process");
    return PINFEED_ERROR_DEVICE;
}
