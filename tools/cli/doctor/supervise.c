#include "supervise.h"

#include "../failure.h"

#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A compiler gets more of a core than this even on a crowded machine, and polling uses less. */
#define BUSY_SHARE 0.04
enum { BUSY_PATIENCE = 6, EXIT_NOT_STARTED = 127 };

static void CLI_PRINTF(3, 4) fail(finding *result, const char *advice, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->message, sizeof result->message, format, arguments);
    va_end(arguments);
    snprintf(result->advice, sizeof result->advice, "%s", advice);
    result->verdict = FAIL;
}

/* The doctor has no threads and no driver, so the child may do anything before exec. */
static _Noreturn void become_check(const check *chosen, const char *device, int shared,
                                   pid_t doctor) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != doctor)
        _exit(EXIT_NOT_STARTED);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    char number[16];
    snprintf(number, sizeof number, "%d", fcntl(shared, F_DUPFD, STDERR_FILENO + 1));
    /* What a driver prints must stay out of the report. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (setenv(FINDING_VARIABLE, number, 1) == 0)
        execl("/proc/self/exe", "pinfeed", "doctor-check", chosen->name, device, (char *)NULL);
    complain("cannot start /proc/self/exe: %s", strerror(errno));
    _exit(EXIT_NOT_STARTED);
}

static double cpu_seconds(pid_t process) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

/* Returns 0 once the child has ended, else the seconds that it has been stuck for. */
static double watch(pid_t child, const finding *shared, double patience, int *status) {
    uint64_t steps = 0;
    double stuck = 0, window = 0, cpu_before = 0, last = now();
    while (waitpid(child, status, WNOHANG) == 0) {
        sleep_for(0.005);
        /* Time in which we did not run either, as after Ctrl-Z, is not the child's fault. */
        double passed = now() - last;
        last += passed;
        stuck += passed < 0.1 ? passed : 0.1;
        if (shared->steps != steps) {
            steps = shared->steps;
            stuck = window = 0;
            cpu_before = cpu_seconds(child);
        } else if (stuck - window >= patience) {
            double cpu = cpu_seconds(child);
            if (cpu - cpu_before < BUSY_SHARE * patience || stuck >= BUSY_PATIENCE * patience)
                return stuck;
            window = stuck;
            cpu_before = cpu;
        }
    }
    return 0;
}

/* A process that is stuck inside a kernel driver may never die, so this does not wait for long. */
static void end_child(pid_t child) {
    kill(child, SIGKILL);
    for (double start = now(); waitpid(child, NULL, WNOHANG) == 0 && now() - start < 2;)
        sleep_for(0.005);
}

#define TERMINATE(text) (text)[sizeof(text) - 1] = '\0'

/* A driver that corrupts memory may have written anything there. */
static void take_finding(finding *result, const finding *shared) {
    memcpy(result, shared, sizeof *result);
    TERMINATE(result->step);
    TERMINATE(result->message);
    TERMINATE(result->advice);
    TERMINATE(result->device);
    TERMINATE(result->device_name);
    if ((unsigned)result->verdict >= VERDICTS)
        result->verdict = UNDECIDED;
    if (result->timing_count > MAX_TIMINGS)
        result->timing_count = 0;
    result->hung = false;
}

static void run_child(const check *chosen, const char *device, double patience, int descriptor,
                      finding *shared, finding *result) {
    snprintf(shared->step, sizeof shared->step, "while starting");
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL); /* if it is inherited as ignored, waitpid() learns nothing */
    pid_t doctor = getpid(), child = fork();
    if (child == 0)
        become_check(chosen, device, descriptor, doctor);
    if (child < 0) {
        fail(result, "Check `ulimit -u`.", "Cannot start a process: %s", strerror(errno));
        return;
    }
    int status = 0;
    double stuck = watch(child, shared, patience, &status);
    if (stuck > 0)
        end_child(child);
    take_finding(result, shared);

    char advice[sizeof result->advice];
    snprintf(advice, sizeof advice,
             "To see where, run `pinfeed doctor-check %s%s%s` under a debugger.%s", chosen->name,
             device ? " " : "", device ? device : "",
             stuck > 0
                 ? " If the device is merely slow, set PINFEED_DOCTOR_TIMEOUT to more seconds."
                 : "");
    result->hung = stuck > 0;
    if (result->hung)
        fail(result, advice, "The driver hangs %s: timed out after %.1f s with no progress.",
             result->step, stuck);
    else if (WIFSIGNALED(status))
        fail(result, advice, "The driver crashed %s, with signal %d (%s).", result->step,
             WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0 || result->verdict == UNDECIDED)
        fail(result, advice, "The process ended %s, with status %d.", result->step,
             WEXITSTATUS(status));
}

void supervise(const check *chosen, const char *device, double patience, finding *result) {
    double start = now();
    int descriptor = memfd_create("pinfeed-doctor", MFD_CLOEXEC);
    finding *shared = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, sizeof *shared) == 0)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (shared == MAP_FAILED) {
        fail(result, "Check `ulimit -n` and `ulimit -f`.", "Cannot share memory with the check: %s",
             strerror(errno));
    } else {
        run_child(chosen, device, patience, descriptor, shared, result);
        munmap(shared, sizeof *shared);
    }
    if (descriptor >= 0)
        close(descriptor);
    result->seconds = now() - start;
}
