/* The front of the layer: counts each call and each object, and fails, hangs or crashes calls. */
#include "events.h"
#include "install.h"
#include "objects.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool chosen(const call_trigger *fault, int call) {
    if (fault->call == ANY_CALL)
        return hits(fault->when, sim.history.calls);
    return fault->call == call && hits(fault->when, sim.history.each_call[call]);
}

/* Counts the call, and returns the error that it is to give, if any. */
static cl_int enter(int call, bool needs_device) {
    lock();
    sim.history.calls++;
    sim.history.each_call[call]++;
    bool hangs = chosen(&sim.settings.hang_call, call);
    bool crashes = chosen(&sim.settings.crash_call, call);
    bool fails = chosen(&sim.settings.fail_call, call);
    sim.history.faults += hangs || crashes || fails;
    cl_int status = fails || (needs_device && sim.history.lost) ? sim.settings.error : CL_SUCCESS;
    unlock();

    if (crashes) {
        /* Past any handler, and on a thread that blocks signals too. */
        sigset_t fault;
        sigemptyset(&fault);
        sigaddset(&fault, SIGSEGV);
        signal(SIGSEGV, SIG_DFL);
        pthread_sigmask(SIG_UNBLOCK, &fault, NULL);
        raise(SIGSEGV);
    }
    if (hangs)
        for (;;)
            pause();
    return status;
}

/* The same for calls that give their status through a pointer. */
static bool refused(int call, cl_int *status) {
    cl_int fault = enter(call, true);
    if (fault != CL_SUCCESS && status)
        *status = fault;
    return fault != CL_SUCCESS;
}

static cl_int enqueued(cl_int status, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    if (status == CL_SUCCESS && event) {
        object_retained(*event, EVENT);
        inherit_failure(*event, wait_count, waits);
    }
    return status;
}

typedef void (*context_callback)(const char *, const void *, size_t, void *);
typedef void (*event_callback)(cl_event, cl_int, void *);
typedef void (*buffer_callback)(cl_mem, void *);
typedef void (*program_callback)(cl_program, void *);
#define INFO size_t, void *, size_t *

/* From a list of up to six types, a parameter list and the matching argument list. */
#define SEVENTH(a, b, c, d, e, f, chosen, ...) chosen
#define PARAMETERS(...) SEVENTH(__VA_ARGS__, P6, P5, P4, P3, P2, P1, 0)(__VA_ARGS__)
#define P1(type) type a1
#define P2(type, ...) type a2, P1(__VA_ARGS__)
#define P3(type, ...) type a3, P2(__VA_ARGS__)
#define P4(type, ...) type a4, P3(__VA_ARGS__)
#define P5(type, ...) type a5, P4(__VA_ARGS__)
#define P6(type, ...) type a6, P5(__VA_ARGS__)
#define ARGUMENTS(...) SEVENTH(__VA_ARGS__, A6, A5, A4, A3, A2, A1, 0)()
#define A1() a1
#define A2() a2, A1()
#define A3() a3, A2()
#define A4() a4, A3()
#define A5() a5, A4()
#define A6() a6, A5()
#define WAIT_PARAMETERS cl_uint wait_count, const cl_event *waits, cl_event *event
#define WAIT_ARGUMENTS wait_count, waits, event

#define PLAIN(name, needs_device, ...)                                                             \
    static cl_int front_##name(PARAMETERS(__VA_ARGS__)) {                                          \
        cl_int fault = enter(CALL_##name, needs_device);                                           \
        return fault ? fault : simulated.name(ARGUMENTS(__VA_ARGS__));                             \
    }
#define QUERY(name, ...) PLAIN(name, false, __VA_ARGS__)
#define ACTION(name, ...) PLAIN(name, true, __VA_ARGS__)

#define CREATE(name, type, kind, ...)                                                              \
    static type front_##name(PARAMETERS(__VA_ARGS__), cl_int *status) {                            \
        if (refused(CALL_##name, status))                                                          \
            return NULL;                                                                           \
        type created = simulated.name(ARGUMENTS(__VA_ARGS__), status);                             \
        if (created)                                                                               \
            object_retained(created, kind);                                                        \
        return created;                                                                            \
    }

#define ENQUEUE(name, ...)                                                                         \
    cl_int fault = enter(CALL_##name, true);                                                       \
    return fault ? fault : enqueued(simulated.name(__VA_ARGS__), WAIT_ARGUMENTS)
#define COMMAND(name, ...)                                                                         \
    static cl_int front_##name(cl_command_queue queue, PARAMETERS(__VA_ARGS__), WAIT_PARAMETERS) { \
        ENQUEUE(name, queue, ARGUMENTS(__VA_ARGS__), WAIT_ARGUMENTS);                              \
    }

/* A release that is to fail still releases, since the program could do nothing about the leak. */
#define COUNTED(retain, release, type, kind)                                                       \
    static cl_int front_##retain(type handle) {                                                    \
        cl_int status = enter(CALL_##retain, false);                                               \
        if (status == CL_SUCCESS)                                                                  \
            status = simulated.retain(handle);                                                     \
        if (status == CL_SUCCESS)                                                                  \
            object_retained(handle, kind);                                                         \
        return status;                                                                             \
    }                                                                                              \
    static cl_int front_##release(type handle) {                                                   \
        cl_int fault = enter(CALL_##release, false);                                               \
        object_released(handle);                                                                   \
        cl_int status = simulated.release(handle);                                                 \
        return fault ? fault : status;                                                             \
    }

#define SPECIAL(name)
#include "call_list.h"

static cl_int front_clEnqueueMarkerWithWaitList(cl_command_queue queue, WAIT_PARAMETERS) {
    ENQUEUE(clEnqueueMarkerWithWaitList, queue, WAIT_ARGUMENTS);
}

static cl_int front_clEnqueueBarrierWithWaitList(cl_command_queue queue, WAIT_PARAMETERS) {
    ENQUEUE(clEnqueueBarrierWithWaitList, queue, WAIT_ARGUMENTS);
}

static void *front_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      cl_map_flags flags, size_t offset, size_t bytes,
                                      WAIT_PARAMETERS, cl_int *status) {
    if (refused(CALL_clEnqueueMapBuffer, status))
        return NULL;
    void *address = simulated.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes,
                                                 WAIT_ARGUMENTS, status);
    if (address)
        enqueued(CL_SUCCESS, WAIT_ARGUMENTS);
    return address;
}

static void *front_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                              unsigned alignment) {
    if (refused(CALL_clSVMAlloc, NULL))
        return NULL;
    void *address = simulated.clSVMAlloc(context, flags, bytes, alignment);
    if (address)
        object_retained(address, BUFFER);
    return address;
}

static void front_clSVMFree(cl_context context, void *address) {
    enter(CALL_clSVMFree, false);
    object_released(address);
    simulated.clSVMFree(context, address);
}

void install_calls(cl_icd_dispatch *table) {
#define EACH(name) table->name = front_##name;
#include "each_call.h"
}
