/* A pinfeed_state as bytes and as a file, and resuming from one. docs/ranks-and-resume.md gives
 * the format. */
#include "api/state.h"

#include "base/error.h"
#include "base/random.h"
#include "base/sized.h"
#include "base/thread.h"
#include "base/util.h"
#include "order/buckets.h"

#include <pinfeed/overwrite.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char magic[] = PINFEED_STATE_SIGNATURE;

/* Little-endian, as the machine is. Every version starts with this header, and ends with a checksum
 * of all that is before it. Between them lie the state's members from `seed` on, as far as the
 * version uses them. */
typedef struct header {
    char magic[8];
    uint32_t version;
    uint32_t size;
} header;

#define MEMBERS_BEFORE(member) (offsetof(pinfeed_state, member) - offsetof(pinfeed_state, seed))
enum { FRAME_BYTES = sizeof(header) + sizeof(uint64_t) };
enum { PLAIN_BYTES = FRAME_BYTES + MEMBERS_BEFORE(mix_epoch_samples) };
enum { MIXTURE_BYTES = FRAME_BYTES + MEMBERS_BEFORE(mix_taken) }; /* and a count for each source */

_Static_assert(PLAIN_BYTES == 72 && MIXTURE_BYTES == 112, "the formats have no padding");
_Static_assert(MIXTURE_BYTES + sizeof((pinfeed_state){0}.mix_taken) <= PINFEED_STATE_MAX_BYTES,
               "the largest mixture fits");

/* 0 if no format holds such a state. */
static size_t encoded_size(const pinfeed_state *state) {
    if (state->version == PINFEED_STATE_VERSION)
        return PLAIN_BYTES;
    bool is_mixture = state->version == PINFEED_STATE_VERSION_MIXTURE && state->mix_sources &&
                      state->mix_sources <= PINFEED_MIX_MAX_SOURCES;
    return is_mixture ? MIXTURE_BYTES + state->mix_sources * sizeof *state->mix_taken : 0;
}

pinfeed_status pinfeed_state_encode(const pinfeed_state *given, void *bytes, size_t capacity,
                                    size_t *size, pinfeed_error *error) {
    pinfeed_state state;
    PF_TRY(pf_sized_import(&state, sizeof state, given, "pinfeed_state", error));
    header head = {.version = state.version, .size = (uint32_t)encoded_size(&state)};
    if (!head.size)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "cannot encode this state of version %u",
                       state.version);
    if (!bytes || !size || capacity < head.size)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "there is no room for the state; give PINFEED_STATE_MAX_BYTES");
    memcpy(head.magic, magic, sizeof head.magic);
    memcpy(bytes, &head, sizeof head);
    memcpy((char *)bytes + sizeof head, (const char *)&state + offsetof(pinfeed_state, seed),
           head.size - FRAME_BYTES);
    uint64_t checksum = pf_hash_bytes(0, bytes, head.size - sizeof checksum);
    memcpy((char *)bytes + head.size - sizeof checksum, &checksum, sizeof checksum);
    *size = head.size;
    return PINFEED_OK;
}

static pinfeed_status refuse_damage(const char *what, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the state is damaged (its %s is wrong); resume from an earlier one", what);
}

pinfeed_status pinfeed_state_decode(const void *bytes, size_t size, pinfeed_state *out,
                                    pinfeed_error *error) {
    header head = {0};
    if (bytes)
        memcpy(&head, bytes, PF_MIN(size, sizeof head));
    if (!bytes || memcmp(head.magic, magic, sizeof head.magic) != 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "this is not a saved pinfeed state%s",
                       size ? "" : ": it is empty");
    if (head.version >
        (head.size > PLAIN_BYTES ? PINFEED_STATE_VERSION_MIXTURE : PINFEED_STATE_VERSION))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the state says that it is of version %u, newer than pinfeed %s reads; "
                       "upgrade pinfeed, unless the state is damaged",
                       head.version, pinfeed_version());
    if (size != head.size || size < PLAIN_BYTES)
        return refuse_damage("length", error);
    uint64_t checksum;
    memcpy(&checksum, (const char *)bytes + size - sizeof checksum, sizeof checksum);
    if (checksum != pf_hash_bytes(0, bytes, size - sizeof checksum))
        return refuse_damage("checksum", error);
    pinfeed_state state = {sizeof state, head.version, .seed = 0};
    memcpy((char *)&state + offsetof(pinfeed_state, seed), (const char *)bytes + sizeof head,
           PF_MIN(size - FRAME_BYTES, sizeof state - offsetof(pinfeed_state, seed)));
    return size == encoded_size(&state) ? pf_export_state(&state, out, error)
                                        : refuse_damage("length", error);
}

pinfeed_status pf_export_state(const pinfeed_state *state, pinfeed_state *out,
                               pinfeed_error *error) {
    if (state->mix_sources && out && out->struct_size < sizeof *state)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "this program's pinfeed_state is too small for a mixture's; build it with "
                       "the headers of pinfeed %s",
                       pinfeed_version());
    return pf_sized_export(out, state, sizeof *state, "pinfeed_state", error);
}

/* Returns an errno value. */
static int write_and_close(int descriptor, const char *bytes, size_t size) {
    int code = 0;
    while (size && !code) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0) {
            code = errno == EINTR ? 0 : errno;
        } else {
            bytes += written;
            size -= (size_t)written;
        }
    }
    if (!code && fsync(descriptor) != 0 && errno != EINVAL)
        code = errno;
    if (close(descriptor) != 0 && !code)
        code = errno;
    return code;
}

/* Makes the rename survive a power cut, where the file system can. */
static void sync_folder_of(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        slash[1] = '\0';
    int descriptor = open(slash ? path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static int replace_file(const char *path, const char *bytes, size_t size) {
    /* Ranks on several machines may save to one path at once. */
    char temporary[PATH_MAX];
    unsigned long long unique = pf_derive((uint64_t)getpid(), pf_now());
    if (snprintf(temporary, sizeof temporary, "%s.%016llx.tmp", path, unique) >=
        (int)sizeof temporary)
        return ENAMETOOLONG;
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    int code = write_and_close(descriptor, bytes, size);
    if (!code && rename(temporary, path) != 0)
        code = errno;
    if (code)
        unlink(temporary);
    else
        sync_folder_of(temporary);
    return code;
}

pinfeed_status pinfeed_state_save(const pinfeed_state *state, const char *path,
                                  pinfeed_error *error) {
    char bytes[PINFEED_STATE_MAX_BYTES];
    size_t size;
    PF_TRY(pinfeed_state_encode(state, bytes, sizeof bytes, &size, error));
    if (!path)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the state's path is NULL");
    /* Renaming would replace a device such as /dev/null, or a link rather than its target. */
    struct stat existing;
    char target[PATH_MAX];
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "cannot save the state to %s: it is not a regular file", path);
    PF_TRY(pinfeed_check_file_kind(path, magic, "a saved state", error));
    int code = replace_file(realpath(path, target) ? target : path, bytes, size);
    return code ? PF_FAIL_ERRNO(error, PINFEED_ERROR_IO, code, "cannot save the state to %s", path)
                : PINFEED_OK;
}

pinfeed_status pinfeed_state_load(const char *path, pinfeed_state *state, pinfeed_error *error) {
    if (!path)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the state's path is NULL");
    char bytes[PINFEED_STATE_MAX_BYTES + 1];
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : pread(descriptor, bytes, sizeof bytes, 0);
    int code = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (size < 0)
        return PF_FAIL_ERRNO(error, PINFEED_ERROR_IO, code, "cannot read the state %s", path);
    pinfeed_status status = pinfeed_state_decode(bytes, (size_t)size, state, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", path);
    return status;
}

/* A state does not say which release saved it. */
#define OLD_STATE_ADVICE ", and if release 1.0 saved it, open them with `read_as=1.0`"

/* A window of buckets that is partly taken cannot be drawn again by other weights, or to another
 * end: some of its samples would come twice, and others not at all. */
static pinfeed_status check_window(const pinfeed_state *state, const pf_order *order,
                                   pinfeed_error *error) {
    uint64_t size = pf_bucket_window(pf_order_bucket_size_in(order, state->order_fingerprint));
    uint64_t taken = state->position % size, end = state->position - taken + size;
    if (!taken || (state->mix_fingerprint == order->mixture->fingerprint &&
                   PF_MIN(end, state->mix_epoch_samples) == PF_MIN(end, order->length)))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the state is in the middle of a window of buckets, which must end as it began; "
                   "go on with the state's weights and `draws` for %" PRIu64
                   " more samples, and change them at a state from there",
                   PF_MIN(end, state->mix_epoch_samples) - state->position);
}

static pinfeed_status check_fit(pinfeed_state state, pinfeed_state ours, const pf_order *order,
                                pinfeed_error *error) {
    if (state.version > (state.mix_sources ? PINFEED_STATE_VERSION_MIXTURE : PINFEED_STATE_VERSION))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the state is of version %u, newer than pinfeed %s reads; upgrade pinfeed",
                       state.version, pinfeed_version());
    if (state.version == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the state is empty: it has no version");
    if (state.mix_sources != ours.mix_sources)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is from other data: its number of mixed sources is %" PRIu64
                       ", and this run's %" PRIu64
                       "; resume with the same inputs, and give one that is to rest the weight 0",
                       state.mix_sources, ours.mix_sources);
    if (state.source_length != ours.source_length)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is from other data, of %" PRIu64
                       " samples where this has %" PRIu64
                       "; resume with the same inputs and options" OLD_STATE_ADVICE,
                       state.source_length, ours.source_length);
    if (state.data_fingerprint != ours.data_fingerprint)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is from other data: the length is the same, but the fingerprint "
                       "is not; resume with the same inputs, in the same order" OLD_STATE_ADVICE);
    if (state.seed != ours.seed)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state was saved with seed %" PRIu64 ", not %" PRIu64
                       "; resume with that seed",
                       state.seed, ours.seed);
    if (!pf_order_can_follow(order, state.order_fingerprint) &&
        !pf_order_bucket_size_in(order, state.order_fingerprint))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is from another order; resume with the same `shuffle`, "
                       "`block_size`, `subset`, `split`, `weights` and `bucket`%s",
                       order->buckets ? ", and sequences that are cut and measured as before" : "");
    if (order->mixture && order->buckets)
        PF_TRY(check_window(&state, order, error));
    if (order->mixture && state.position > order->length)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is %" PRIu64
                       " samples into its epoch, and `draws` is only %" PRIu64 "; raise it",
                       state.position, order->length);
    if (order->mixture && !pf_mixture_can_follow(order->mixture, &state))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state's epoch or position was edited, so it cannot take other weights; "
                       "seek the loader, and save that state");
    if (state.position > order->length || state.epoch > INT64_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is damaged: the data has no position %" PRIu64
                       " in epoch %" PRIu64,
                       state.position, state.epoch);
    return PINFEED_OK;
}

pinfeed_status pf_import_state(const pinfeed_state *given, pinfeed_state ours,
                               const pf_order *order, pinfeed_state *state, pinfeed_error *error) {
    PF_TRY(pf_sized_import(state, sizeof *state, given, "pinfeed_state", error));
    return check_fit(*state, ours, order, error);
}
