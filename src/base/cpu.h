/* Which SIMD variants this process may run. */
#ifndef PF_BASE_CPU_H
#define PF_BASE_CPU_H

#include <stdbool.h>

/* AVX2 and F16C. False on other architectures, and with PINFEED_SIMD=none at the first call. */
bool pf_cpu_has_avx2(void);

#endif
