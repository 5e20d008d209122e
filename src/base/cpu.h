/* Which SIMD variants this process may run. PINFEED_SIMD, read at the first call, caps them: `none`
 * leaves plain C, and `avx2` leaves out AVX-512. Each is false on other architectures. */
#ifndef PF_BASE_CPU_H
#define PF_BASE_CPU_H

#include <stdbool.h>

bool pf_cpu_has_avx2(void);   /* with F16C, BMI1 and BMI2 */
bool pf_cpu_has_avx512(void); /* those, and AVX-512 F, BW, DQ and VL */
bool pf_cpu_has_neon(void);

/* Denies the calling thread AVX-512 where that lowers the core's clock, and so slows other work. */
void pf_cpu_keep_clock(bool keeps);

/* Whether a core streams stores more slowly than it writes through the cache, even to main memory.
 * PINFEED_SIMD does not change it. */
bool pf_cpu_streams_slowly(void);

#endif
