#include "storage/remote/remote.h"

#include "base/names.h"
#include "base/random.h"
#include "base/thread.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What opening a brief file fetches. */
#define FIRST_BYTES (4 * PF_MIB)
/* Files that a server gives only whole are held in memory while they are open. */
#define MOST_HELD_BYTES (1024 * PF_MIB)

/* At about 170 bytes each. A later file is known only while it is open. */
enum { MOST_REMEMBERED = 1 << 21 };

typedef struct record {
    uint64_t size, modified, version;
    size_t etag; /* its place among the ETags */
    pinfeed_path_kind kind;
} record;

typedef struct pf_remote_files {
    /* Under PF_LOCK_REMOTE. */
    pf_names paths;
    pf_bytes records; /* one for each path */
    pf_bytes etags;

    atomic_bool avoids_head;
    _Atomic uint64_t held_bytes;
} pf_remote_files;

typedef struct open_file {
    pf_remote_facts facts;
    pf_bytes start; /* what opening has fetched */
    char *link;     /* under PF_LOCK_REMOTE */
    uint8_t *_Atomic whole;
    pf_turn fetcher; /* of `whole` */
} open_file;

pinfeed_status pf_remote_start(pf_remote *remote, const pf_service *service,
                               const pinfeed_settings *settings, pinfeed_error *error) {
    *remote = (pf_remote){.service = service, .files = calloc(1, sizeof(pf_remote_files))};
    return remote->files ? pf_client_create(settings, &remote->client, error) : PF_NO_MEMORY(error);
}

void pf_remote_end(pf_remote *remote) {
    pf_client_destroy(remote->client);
    if (!remote->files)
        return;
    pf_names_free(&remote->files->paths);
    free(remote->files->records.data);
    free(remote->files->etags.data);
    free(remote->files);
}

/* What is known. */

static void read_record(const pf_remote_files *files, int64_t at, pf_remote_facts *facts) {
    const record *found = (const record *)files->records.data + at;
    *facts =
        (pf_remote_facts){found->kind, found->size, found->modified, found->version, "", false};
    snprintf(facts->etag, sizeof facts->etag, "%s", (char *)files->etags.data + found->etag);
}

static pinfeed_status recall(pf_remote_files *files, const char *path, pf_remote_facts *facts,
                             bool *is_known, pinfeed_error *error) {
    int64_t at = -1;
    pf_lock_library(PF_LOCK_REMOTE);
    pinfeed_status status = pf_names_find(&files->paths, path, &at, error);
    if ((*is_known = status == PINFEED_OK && at >= 0))
        read_record(files, at, facts);
    pf_unlock_library(PF_LOCK_REMOTE);
    return status;
}

static pinfeed_status add_record(pf_remote_files *files, const char *path,
                                 const pf_remote_facts *facts, pinfeed_error *error) {
    record added = {facts->size, facts->modified, facts->version, files->etags.size, facts->kind};
    if (!pf_bytes_reserve(&files->records, files->records.size + sizeof added) ||
        !pf_bytes_append_text(&files->etags, facts->etag, strlen(facts->etag)))
        return PF_NO_MEMORY(error);
    PF_TRY(pf_names_add(&files->paths, path, SIZE_MAX, error));
    pf_bytes_append(&files->records, &added, sizeof added);
    return PINFEED_OK;
}

/* What was known before stands, and replaces `facts`. */
static pinfeed_status remember(pf_remote_files *files, const char *path, pf_remote_facts *facts,
                               pinfeed_error *error) {
    int64_t at = -1;
    pf_lock_library(PF_LOCK_REMOTE);
    pinfeed_status status = pf_names_find(&files->paths, path, &at, error);
    if (status == PINFEED_OK && at >= 0)
        read_record(files, at, facts);
    else if (status == PINFEED_OK && files->paths.count < MOST_REMEMBERED)
        status = add_record(files, path, facts, error);
    pf_unlock_library(PF_LOCK_REMOTE);
    return status;
}

static bool is_weak(const char *etag) {
    return !strncmp(etag, "W/", 2);
}

/* Servers differ in the quotes, between a listing and a header. */
static pf_span bare(const char *etag) {
    etag += is_weak(etag) ? 2 : 0;
    etag += *etag == '"';
    return (pf_span){etag, strcspn(etag, "\"")};
}

/* nginx makes its ETag of the date's second and the size, so it tells no more than those. */
static bool is_sure(const char *etag, uint64_t modified) {
    char second[20];
    snprintf(second, sizeof second, "%" PRIx64 "-", modified);
    pf_span own = bare(etag);
    return own.length && !is_weak(etag) && strncmp(own.text, second, strlen(second)) != 0;
}

/* A date names a version only once its second is over, at the server's `date`. */
static uint64_t version_of(const pf_remote_facts *facts, uint64_t date, uint64_t salt) {
    pf_span etag = bare(facts->etag);
    uint64_t version = pf_hash_bytes(pf_derive(salt, facts->size), etag.text, etag.length);
    if (is_sure(facts->etag, facts->modified))
        return version | 1;
    return date != PF_UNTOLD && facts->modified < date ? pf_derive(version, facts->modified) | 1
                                                       : 0;
}

pinfeed_status pf_remote_note(pf_remote *remote, const char *path, pf_remote_facts *facts,
                              uint64_t salt, pinfeed_error *error) {
    facts->modified = PF_UNTOLD;
    facts->version = version_of(facts, PF_UNTOLD, salt);
    /* A folder never hides a file of the same name, which a listing visits first. */
    return remember(remote->files, path, facts, error);
}

/* Judging an answer. */

static uint64_t size_in(const pf_call *call) {
    const pf_response *response = &call->response;
    if (response->code != 200)
        return response->total;
    return response->length == PF_UNTOLD && !call->method && !response->is_cut ? call->body->size
                                                                               : response->length;
}

static pinfeed_status changed(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "the file has changed on the server; leave files unchanged during a run");
}

static pinfeed_status check_answer(const pf_call *call, const pf_remote_facts *facts,
                                   pinfeed_error *error) {
    const pf_response *response = &call->response;
    if (response->is_encoded && !pf_ends_in_one_of(".gz.tgz", call->path, strlen(call->path)))
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "the server sends the file with a Content-Encoding, so that its ranges are "
                       "not the file's; store and serve it as it is");
    pf_span known = bare(facts->etag), told = bare(response->etag);
    bool has_etags = known.length && told.length;
    bool has_dates = facts->modified != PF_UNTOLD && response->modified != PF_UNTOLD;
    if ((size_in(call) != PF_UNTOLD && size_in(call) != facts->size) ||
        (has_etags &&
         (known.length != told.length || memcmp(known.text, told.text, told.length) != 0)) ||
        (has_dates && (!has_etags || is_weak(facts->etag)) &&
         facts->modified != response->modified))
        return changed(error);
    if (response->code == 206 && call->is_ranged &&
        (response->first != call->offset || call->body->size > response->last - call->offset + 1))
        return PF_FAIL(error, PINFEED_ERROR_IO, "the server sent another range than was asked for");
    return PINFEED_OK;
}

/* Describing. */

static pinfeed_status refuse_whole(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "the server ignores requests for ranges, and such files may hold only %s of "
                   "memory in all; use a server such as nginx, or download the files",
                   pf_size_text(MOST_HELD_BYTES).text);
}

/* Some servers lack HEAD, and a signed link is signed for GET alone. */
static pinfeed_status ask(pf_remote *remote, pf_call *call, size_t first_bytes,
                          pinfeed_error *error) {
    const pf_response *response = &call->response;
    bool uses_head = !first_bytes && !remote->files->avoids_head;
    if (uses_head) {
        call->method = "HEAD";
        pinfeed_status status = pf_client_call(remote->client, call, error);
        int code = response->code;
        if (status == PINFEED_OK ? size_in(call) != PF_UNTOLD
                                 : code != 400 && code != 403 && code != 405 && code != 501)
            return status;
        pf_string_clear(&call->link);
    }
    call->method = NULL;
    call->is_ranged = true;
    call->most = PF_MAX(first_bytes, 1);
    PF_TRY(pf_client_call(remote->client, call, error));
    if (uses_head)
        remote->files->avoids_head = true;
    if (size_in(call) != PF_UNTOLD)
        return PINFEED_OK;
    call->is_ranged = false;
    call->most = MOST_HELD_BYTES;
    PF_TRY(pf_client_call(remote->client, call, error));
    return size_in(call) == PF_UNTOLD ? refuse_whole(error) : PINFEED_OK;
}

/* A file that is dated in this very second could be written again without a sign. */
static pinfeed_status ask_when_settled(pf_remote *remote, pf_call *call, size_t first_bytes,
                                       pinfeed_error *error) {
    const pf_response *response = &call->response;
    PF_TRY(ask(remote, call, first_bytes, error));
    if (response->date == PF_UNTOLD || response->modified != response->date ||
        is_sure(response->etag, response->modified))
        return PINFEED_OK;
    PF_TRY(pf_pause(PF_SECOND, error));
    return ask(remote, call, first_bytes, error);
}

/* Leaves up to `first_bytes` of the file in the call's body, if it has to ask. */
static pinfeed_status describe(pf_remote *remote, pf_call *call, size_t first_bytes,
                               pf_remote_facts *facts, pinfeed_error *error) {
    const pf_response *response = &call->response;
    bool is_known;
    PF_TRY(recall(remote->files, call->path, facts, &is_known, error));
    if (is_known)
        return PINFEED_OK;
    call->stops_at_folder = true;
    pinfeed_status status = ask_when_settled(remote, call, first_bytes, error);
    bool is_folder = call->found_folder;
    bool is_empty = response->code == 416 && call->is_ranged; /* it has no first byte */
    facts->is_denied = response->code == 403;
    if (status != PINFEED_OK && !is_folder && !is_empty)
        return status;
    *facts = (pf_remote_facts){.kind = is_folder ? PINFEED_PATH_FOLDER : PINFEED_PATH_FILE,
                               .size = status == PINFEED_OK ? size_in(call) : 0,
                               .modified = response->modified};
    memcpy(facts->etag, response->etag, sizeof facts->etag);
    facts->version = version_of(facts, response->date, call->salt);
    PF_TRY(remember(remote->files, call->path, facts, error));
    return status == PINFEED_OK ? check_answer(call, facts, error) : PINFEED_OK;
}

pinfeed_status pf_remote_describe(pf_remote *remote, const char *path, pf_remote_facts *facts,
                                  pinfeed_error *error) {
    pf_call call;
    pf_bytes body = {0};
    pf_call_start(&call, remote->service, remote, path);
    call.body = &body;
    pinfeed_status status = describe(remote, &call, 0, facts, error);
    free(body.data);
    return status;
}

/* Open files. */

pinfeed_status pf_remote_open(pinfeed_stored_file *file, pinfeed_error *error) {
    pf_remote *remote = file->session;
    open_file *self = file->handle = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_call call;
    pf_call_start(&call, remote->service, remote, file->path);
    call.body = &self->start;
    pinfeed_status status =
        describe(remote, &call, file->brief ? FIRST_BYTES : 0, &self->facts, error);
    if (status == PINFEED_OK && self->facts.kind != PINFEED_PATH_FILE)
        status = PF_FAIL(error, PINFEED_ERROR_DATA, "it is a folder");
    if (status != PINFEED_OK) {
        pf_remote_close(file);
        return status;
    }
    file->size = self->facts.size;
    file->version = self->facts.version;
    file->data = file->brief && self->start.size == file->size ? self->start.data : NULL;
    return PINFEED_OK;
}

void pf_remote_close(pinfeed_stored_file *file) {
    open_file *self = file->handle;
    if (self->whole)
        ((pf_remote *)file->session)->files->held_bytes -= self->facts.size;
    free(self->whole);
    free(self->start.data);
    free(self->link);
    free(self);
}

/* Fetches into `body`, up to its capacity. The link saves later reads a redirect. */
static pinfeed_status fetch(const pinfeed_stored_file *file, bool is_ranged, uint64_t offset,
                            pf_bytes *body, pinfeed_error *error) {
    pf_remote *remote = file->session;
    open_file *self = file->handle;
    pf_call call;
    pf_call_start(&call, remote->service, remote, file->path);
    call.body = body;
    call.most = body->capacity;
    call.is_ranged = is_ranged;
    call.offset = offset;
    call.etag = *self->facts.etag == '"' ? self->facts.etag : NULL;
    pf_lock_library(PF_LOCK_REMOTE);
    pf_string_add(&call.link, "%s", self->link ? self->link : "");
    pf_unlock_library(PF_LOCK_REMOTE);

    pinfeed_status status = pf_client_call(remote->client, &call, error);
    if (status == PINFEED_ERROR_DATA)
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "the file has left the server; leave files unchanged during a run");
    PF_TRY(status);
    PF_TRY(check_answer(&call, &self->facts, error));
    if (call.response.code != 206 && offset)
        body->size = 0;
    char *link = call.link.length ? strdup(call.link.text) : NULL;
    pf_lock_library(PF_LOCK_REMOTE);
    free(self->link);
    self->link = link;
    pf_unlock_library(PF_LOCK_REMOTE);
    return PINFEED_OK;
}

static pinfeed_status fetch_whole(const pinfeed_stored_file *file, pinfeed_error *error) {
    pf_remote_files *files = ((pf_remote *)file->session)->files;
    size_t size = ((open_file *)file->handle)->facts.size;
    pf_bytes body = {.capacity = size};
    uint64_t held = atomic_fetch_add(&files->held_bytes, size) + size;
    pinfeed_status status = held > MOST_HELD_BYTES        ? refuse_whole(error)
                            : !(body.data = malloc(size)) ? PF_NO_MEMORY(error)
                                                          : fetch(file, false, 0, &body, error);
    if (status == PINFEED_OK && body.size != size)
        status = changed(error);
    if (status == PINFEED_OK) {
        ((open_file *)file->handle)->whole = body.data;
        return PINFEED_OK;
    }
    files->held_bytes -= size;
    free(body.data);
    return status;
}

/* For a server that ignores ranges. One thread fetches the file, and the others wait for it. */
static pinfeed_status hold_whole(const pinfeed_stored_file *file, pinfeed_error *error) {
    open_file *self = file->handle;
    PF_TRY(pf_take_turn(&self->fetcher, error));
    pinfeed_status status = self->whole ? PINFEED_OK : fetch_whole(file, error);
    pf_end_turn(&self->fetcher);
    return status;
}

pinfeed_status pf_remote_read(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                              size_t size, pinfeed_error *error) {
    open_file *self = file->handle;
    while (size) {
        const uint8_t *whole = self->whole;
        pf_bytes body = {.data = bytes, .capacity = size};
        if (whole || offset < self->start.size) {
            body.size = whole ? size : PF_MIN(size, self->start.size - offset);
            memcpy(bytes, (whole ? whole : (const uint8_t *)self->start.data) + offset, body.size);
        } else {
            if (!self->fetcher)
                PF_TRY(fetch(file, true, offset, &body, error));
            if (!body.size)
                PF_TRY(hold_whole(file, error));
        }
        bytes = (uint8_t *)bytes + body.size;
        offset += body.size;
        size -= body.size;
    }
    return PINFEED_OK;
}
