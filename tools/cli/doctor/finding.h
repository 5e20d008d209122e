/* What a check finds. Its process writes this into memory that the doctor shares, so the doctor
 * knows how far it came even if it hangs or crashes. */
#ifndef CLI_DOCTOR_FINDING_H
#define CLI_DOCTOR_FINDING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Names the descriptor of that memory. */
#define FINDING_VARIABLE "PINFEED_DOCTOR_FINDING"

typedef enum verdict { UNDECIDED, PASS, WARN, FAIL, SKIP, VERDICTS } verdict;

enum { MAX_TIMINGS = 8 };

typedef struct timing {
    uint64_t bytes;
    double latency; /* of one write, from submission to completion, in seconds */
    double bytes_per_second;
} timing;

typedef struct finding {
    _Atomic uint64_t steps; /* rises as long as the check gets on */
    char step[128];         /* where it is, as in "in the backend's write()" */

    verdict verdict;
    char message[3072]; /* what was seen, and what that means */
    char advice[512];   /* what to set or mend; may be empty */
    bool has_latency;
    double latency; /* of a callback, in seconds */
    uint32_t timing_count;
    timing timings[MAX_TIMINGS];

    char device[128]; /* the string that opens it again */
    char device_name[128];
    bool malformed_device;

    /* The doctor's own. */
    bool hung;
    double seconds;
} finding;

#endif
