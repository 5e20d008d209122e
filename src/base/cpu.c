#include "base/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

static bool detect_avx2(void) {
    const char *mask = getenv("PINFEED_SIMD");
    if (mask && strcmp(mask, "none") == 0)
        return false;
#ifdef __x86_64__
    /* Older compilers' builtin does not know F16C. */
    unsigned eax, ebx, ecx, edx;
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) &&
           (ecx & bit_F16C);
#else
    return false;
#endif
}

bool pf_cpu_has_avx2(void) {
    enum { UNKNOWN, ABSENT, PRESENT };
    static _Atomic int cached;
    int answer = atomic_load_explicit(&cached, memory_order_relaxed);
    if (answer == UNKNOWN) {
        answer = detect_avx2() ? PRESENT : ABSENT;
        atomic_store_explicit(&cached, answer, memory_order_relaxed);
    }
    return answer == PRESENT;
}
