/* Statuses, errors and element types, and the conventions of every pinfeed header.
 *
 * - A function that can fail returns a status and takes an optional `pinfeed_error *` last. After
 *   a failure its handle outputs are NULL.
 * - A struct that the caller fills begins with `struct_size`, and zero means default. The
 *   PINFEED_* macros fill the size in C; in C++, zero the struct and set the size. In an array of
 *   such structs every element has the same size. The library copies what it needs from them,
 *   strings and arrays included, unless a comment says otherwise.
 * - Those structs grow at their end. A member that an older library lacks must be zero, or the
 *   call fails with PINFEED_ERROR_UNSUPPORTED; in a struct that it fills, it sets such a member to
 *   zero. A member named `reserved` is padding, and never gains a meaning: leave it zero.
 * - A struct that the library hands out by pointer may grow at its end: never copy or index it.
 *   The handles in it are borrowed: retain one to keep it longer.
 * - Enums gain values, so give each switch a default. Every negative status is a failure.
 * - What a callback is given lives until it returns. It must not throw or jump out.
 * - Functions named *_release and *_destroy accept NULL.
 * - The library never prints, exits, aborts, or changes the environment or signal handlers. */
#ifndef PINFEED_CORE_H
#define PINFEED_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PINFEED_BEGIN_DECLS extern "C" {
#define PINFEED_END_DECLS }
/* In C++, an enum without a fixed type cannot hold the values that later releases add. */
#define PINFEED_OPEN : unsigned
#define PINFEED_OPEN_SIGNED : int
#else
#define PINFEED_BEGIN_DECLS
#define PINFEED_END_DECLS
#define PINFEED_OPEN
#define PINFEED_OPEN_SIGNED
#endif

#define PINFEED_API __attribute__((visibility("default")))

/* A pointer to a temporary `type`, with its size set. It lives until the end of the block. */
#define PINFEED_SIZED(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

/* The most axes of a batch, the row axis included. */
#define PINFEED_MAX_DIMS 16

/* A timeout that never expires. */
#define PINFEED_FOREVER (-1)

PINFEED_BEGIN_DECLS

typedef enum pinfeed_status PINFEED_OPEN_SIGNED {
    PINFEED_OK = 0,
    PINFEED_END = 1,       /* the epoch or the stream is over */
    PINFEED_TIMEOUT = 2,   /* not yet; nothing was lost, so call again */
    PINFEED_CANCELLED = 3, /* the program interrupted the call; nothing was lost */

    PINFEED_ERROR_ARGUMENT = -1,    /* an option is malformed, or conflicts with another */
    PINFEED_ERROR_IO = -2,          /* a file cannot be opened, read or written */
    PINFEED_ERROR_DATA = -3,        /* the data is damaged, or does not fit the options */
    PINFEED_ERROR_UNSUPPORTED = -4, /* valid, but this build, device or source cannot do it */
    PINFEED_ERROR_MEMORY = -5,      /* out of host memory, device memory or budget */
    PINFEED_ERROR_DEVICE = -6,      /* the device is missing or has failed */
    PINFEED_ERROR_USAGE = -7,       /* the call is not allowed now, as after fork() */
    PINFEED_ERROR_SYSTEM = -8       /* the operating system refused, as when out of threads */
} pinfeed_status;

/* Owned by the caller; nothing in it needs freeing. Written whenever the status is not OK. It never
 * grows, and its wording may change. */
typedef struct pinfeed_error {
    pinfeed_status status;
    char message[2044]; /* the cause and the remedy; may quote raw bytes from file names */
} pinfeed_error;

typedef enum pinfeed_switch PINFEED_OPEN {
    PINFEED_AUTO = 0,
    PINFEED_ON = 1,
    PINFEED_OFF = 2
} pinfeed_switch;

typedef enum pinfeed_dtype PINFEED_OPEN {
    PINFEED_DTYPE_AUTO = 0,
    PINFEED_BOOL = 1,
    PINFEED_INT8 = 2,
    PINFEED_UINT8 = 3,
    PINFEED_INT16 = 4,
    PINFEED_UINT16 = 5,
    PINFEED_INT32 = 6,
    PINFEED_UINT32 = 7,
    PINFEED_INT64 = 8,
    PINFEED_UINT64 = 9,
    PINFEED_FLOAT16 = 10,
    PINFEED_BFLOAT16 = 11,
    PINFEED_FLOAT32 = 12,
    PINFEED_FLOAT64 = 13,
    PINFEED_COMPLEX64 = 14,
    PINFEED_COMPLEX128 = 15
} pinfeed_dtype;

/* How a field's rows are stored. Every kind reaches the consumer as a dense array. */
typedef enum pinfeed_field_kind PINFEED_OPEN {
    PINFEED_FIELD_DENSE = 0,  /* every row has the same shape */
    PINFEED_FIELD_RAGGED = 1, /* height x width x channels, with a size for each row */
    PINFEED_FIELD_CSR = 2,    /* a sparse vector */
    /* The first axis varies, and may be empty. F arrives padded to the batch's longest row, with
     * the int32 field F_length beside it. */
    PINFEED_FIELD_SEQUENCE = 3
} pinfeed_field_kind;

/* These are safe on any thread, and their strings are static. */
PINFEED_API const char *pinfeed_version(void);
PINFEED_API const char *pinfeed_status_name(pinfeed_status status);
/* NumPy's name and the size in bytes; NULL and 0 for an unknown type. */
PINFEED_API const char *pinfeed_dtype_name(pinfeed_dtype dtype);
PINFEED_API size_t pinfeed_dtype_size(pinfeed_dtype dtype);
/* PINFEED_DTYPE_AUTO for an unknown name. */
PINFEED_API pinfeed_dtype pinfeed_dtype_from_name(const char *name);

PINFEED_END_DECLS

#endif
