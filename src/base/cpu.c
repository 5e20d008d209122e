#include "base/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

typedef enum level { UNKNOWN, PLAIN, NEON, AVX2, AVX512 } level;

static level detect(void) {
#if defined(__x86_64__)
    /* Older compilers' builtin does not know F16C. */
    unsigned eax, ebx, ecx, edx;
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2") || !__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !(ecx & bit_F16C))
        return PLAIN;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
               ? AVX512
               : AVX2;
#elif defined(__aarch64__)
    return NEON;
#else
    return PLAIN;
#endif
}

static level capped(level found) {
    const char *cap = getenv("PINFEED_SIMD");
    if (cap && strcmp(cap, "none") == 0)
        return PLAIN;
    return cap && strcmp(cap, "avx2") == 0 && found == AVX512 ? AVX2 : found;
}

static level usable(void) {
    static _Atomic level cached;
    level answer = atomic_load_explicit(&cached, memory_order_relaxed);
    if (answer == UNKNOWN) {
        answer = capped(detect());
        atomic_store_explicit(&cached, answer, memory_order_relaxed);
    }
    return answer;
}

bool pf_cpu_has_avx2(void) {
    return usable() >= AVX2;
}

/* Intel's servers from Skylake to Cooper Lake, which alone have AVX-512 without VBMI. */
static bool is_skylake_server(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512bw") && !__builtin_cpu_supports("avx512vbmi");
#else
    return false;
#endif
}

static _Thread_local bool keeps_clock;

void pf_cpu_keep_clock(bool keeps) {
    keeps_clock = keeps;
}

bool pf_cpu_has_avx512(void) {
    return usable() == AVX512 && !(keeps_clock && is_skylake_server());
}

bool pf_cpu_has_neon(void) {
    return usable() == NEON;
}

bool pf_cpu_streams_slowly(void) {
    return is_skylake_server();
}
