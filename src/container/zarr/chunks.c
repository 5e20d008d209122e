/* Owns an array's finder, and the objects that it keeps open: shards, and large chunks that have no
 * codec. Any other chunk is opened for each load. A chunk is found once, and stays so. */
#include "container/zarr/chunks.h"

#include "base/memory.h"
#include "base/overlap.h"
#include "base/progress.h"
#include "base/thread.h"
#include "base/util.h"
#include "container/zarr/layout.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FOLDER_BYTES = 1100, MOST_DIGITS = 20 };
/* The fingerprint needs the first few objects. */
enum { NEEDED_ALONE = 4, MOST_AT_ONCE = 64, MOST_OPENED_AHEAD = 1 << 14 };

typedef struct finder {
    pf_chunk_finder calls;
    pf_zarr_store *store;
    pf_zarr_layout layout;
    uint16_t steps; /* of every chunk that was written */
    size_t object_count;
    atomic_size_t needed_objects, next_object; /* for opening them ahead */
    pf_zarr_origin origin;
    _Atomic uint64_t confirmed_at;
    pf_bytes files; /* a pf_file * for each */
    char folder[];
} finder;

/* Held only to set chunks, and never across I/O. A fork() waits for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void guard_forks(void) {
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

static finder *finder_of(const pf_chunked_array *array) {
    return (finder *)array->finder;
}

/* The object that holds a chunk. */
typedef struct object {
    uint64_t corner[PF_CHUNKED_MAX_RANK]; /* its first chunk's place in the grid */
    char key[MOST_FOLDER_BYTES + PF_CHUNKED_MAX_RANK * (MOST_DIGITS + 1) + 2];
} object;

static void find_object(const pf_chunked_array *array, size_t number, object *out) {
    const pf_zarr_layout *layout = &finder_of(array)->layout;
    for (size_t axis = array->rank; axis--; number /= array->grid[axis]) {
        uint64_t place = number % array->grid[axis];
        out->corner[axis] = place - place % layout->shard.lengths[axis];
    }
    char *at = stpcpy(stpcpy(out->key, finder_of(array)->folder), layout->has_prefix ? "c" : "");
    for (size_t axis = 0; axis < array->rank; axis++) {
        if (axis || layout->has_prefix)
            *at++ = layout->separator;
        at += snprintf(at, MOST_DIGITS + 1, "%" PRIu64,
                       out->corner[axis] / layout->shard.lengths[axis]);
    }
}

static void name_chunk(const pf_chunked_array *array, size_t number, pinfeed_error *error) {
    object holder;
    find_object(array, number, &holder);
    if (finder_of(array)->layout.is_sharded)
        pf_error_prefix(error, "the chunk at byte %" PRIu64 " of the shard %s is damaged",
                        array->chunks[number].offset, holder.key);
    else
        pf_error_prefix(error, "the chunk %s is damaged", holder.key);
}

/* A store that is gone lacks every chunk, and one that was written anew may have another layout.
 * Neither shows in a chunk, so the metadata is looked at again after an object was first seen. One
 * look serves all that were seen before it began. */
static pinfeed_status confirm_metadata(finder *self, uint64_t seen_at, pinfeed_error *error) {
    if (self->confirmed_at > seen_at)
        return PINFEED_OK;
    char key[MOST_FOLDER_BYTES + 16];
    stpcpy(stpcpy(key, self->origin.is_at_root ? "" : self->folder), self->origin.name);
    uint64_t began = pf_now();
    PF_TRY(pf_zarr_store_confirm(self->store, key, &self->origin.stamp, error));
    self->confirmed_at = began;
    return PINFEED_OK;
}

static pinfeed_status load_chunk(const pf_chunked_array *array, size_t number, pf_bytes *room,
                                 pf_encoded *stored, pinfeed_error *error) {
    finder *self = finder_of(array);
    object holder;
    find_object(array, number, &holder);
    /* No codec makes its input much larger, but for the index of a shard. */
    size_t most = self->layout.element.kind == PF_ZARR_VARYING || self->layout.inner
                      ? PF_MAX_ENCODED_BYTES
                      : 2 * array->chunk_bytes + PF_MIB;
    pf_zarr_stamp stamp;
    PF_TRY(pf_zarr_store_load(self->store, holder.key, PF_MIN(most, PF_MAX_ENCODED_BYTES), room,
                              stored, &stamp, error));
    /* A chunk with no file has no use for its offset, so that holds what its first load found. */
    uint64_t first = 0, found = stored->bytes ? (stamp.size + 1) << 32 | stamp.crc : 1;
    if (!__atomic_load_n(&array->chunks[number].offset, __ATOMIC_RELAXED))
        PF_TRY(confirm_metadata(self, stamp.seen_at, error));
    bool is_same = __atomic_compare_exchange_n(&array->chunks[number].offset, &first, found, false,
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
                   first == found;
    if (is_same && (stored->bytes || pf_zarr_store_is_remote(self->store)))
        return PINFEED_OK;
    return pf_zarr_changed(holder.key, stored->bytes ? "changed" : "removed", error);
}

static void hint_load(const pf_chunked_array *array, size_t number) {
    object holder;
    find_object(array, number, &holder);
    pf_zarr_store_hint_load(finder_of(array)->store, holder.key);
}

static void set_chunk(pf_chunk *chunk, pf_file *file, uint64_t offset, uint64_t size,
                      uint16_t steps) {
    chunk->file = file;
    chunk->offset = offset;
    chunk->size = (uint32_t)size;
    chunk->steps = steps;
    atomic_store_explicit(&chunk->is_found, true, memory_order_release);
}

/* Asking a remote store whether the chunk is there would cost as much as loading it. */
static pinfeed_status find_loaded_chunk(const pf_chunked_array *array, size_t number,
                                        pinfeed_error *error) {
    finder *self = finder_of(array);
    object holder;
    find_object(array, number, &holder);
    bool exists = true;
    if (!pf_zarr_store_is_remote(self->store))
        PF_TRY(pf_zarr_store_has(self->store, holder.key, &exists, error));
    if (!exists)
        PF_TRY(confirm_metadata(self, pf_now(), error));
    take_lock();
    if (!pf_chunked_has_found(array, number))
        set_chunk(&array->chunks[number], NULL, 0, 0, exists ? self->steps : 0);
    drop_lock();
    return PINFEED_OK;
}

static pinfeed_status check_sizes(const pf_chunked_array *array, const pf_shard_range *index,
                                  pinfeed_error *error) {
    const finder *self = finder_of(array);
    for (size_t i = 0; i < self->layout.shard.chunk_count; i++) {
        uint64_t size = index[i].size;
        if (!pf_is_absent(index[i]) &&
            (self->steps ? !size || size > UINT32_MAX : size != array->chunk_bytes))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "it holds %" PRIu64 " bytes for a chunk of %zu", size,
                           array->chunk_bytes);
    }
    return PINFEED_OK;
}

/* Sets the chunks that lie within the array. `number` and `inside` are the positions so far, over
 * the axes before `axis`, in the grid and in the object. */
static void set_chunks(const pf_chunked_array *array, const object *holder, pf_file *file,
                       const pf_shard_range *index, size_t axis, size_t number, size_t inside) {
    const finder *self = finder_of(array);
    if (axis == array->rank) {
        if (index && !pf_is_absent(index[inside]))
            set_chunk(&array->chunks[number], file, index[inside].offset, index[inside].size,
                      self->steps);
        else
            set_chunk(&array->chunks[number], NULL, 0, 0, 0);
        return;
    }
    uint64_t length = self->layout.shard.lengths[axis], first = holder->corner[axis];
    for (uint64_t i = 0; i < PF_MIN(length, array->grid[axis] - first); i++)
        set_chunks(array, holder, file, index, axis + 1, number * array->grid[axis] + first + i,
                   inside * length + i);
}

/* `file` is NULL if the object is absent. */
static pinfeed_status keep_object(const pf_chunked_array *array, size_t number,
                                  const object *holder, pf_file *file, const pf_shard_range *index,
                                  pinfeed_error *error) {
    finder *self = finder_of(array);
    PF_TRY(confirm_metadata(self, pf_now(), error));
    if (file)
        PF_TRY(check_sizes(array, index, error));
    take_lock();
    bool is_new = !pf_chunked_has_found(array, number);
    bool has_room = !is_new || !file || pf_bytes_append(&self->files, &file, sizeof(pf_file *));
    if (is_new && has_room)
        set_chunks(array, holder, pf_file_retain(file), file ? index : NULL, 0, 0, 0);
    drop_lock();
    return has_room ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status open_object(const pf_chunked_array *array, size_t number,
                                  pinfeed_error *error) {
    const finder *self = finder_of(array);
    bool is_sharded = self->layout.is_sharded;
    object holder;
    find_object(array, number, &holder);
    pf_file *file;
    PF_TRY(pf_zarr_store_open_file(self->store, holder.key, &file, error));
    pf_shard_range *index = NULL, whole = {0, file ? pf_file_size(file) : 0};
    pinfeed_status status = file && is_sharded
                                ? pf_shard_read_index(&self->layout.shard, file, &index, error)
                                : PINFEED_OK;
    if (status == PINFEED_OK)
        status = keep_object(array, number, &holder, file, is_sharded ? index : &whole, error);
    if (status == PINFEED_ERROR_DATA) {
        pf_error_prefix(error, "the %s %s is damaged", is_sharded ? "shard" : "chunk", holder.key);
        pf_error_append(error, "; restore the file from a good copy");
    }
    free(index);
    pf_file_release(file);
    return status;
}

/* Objects that are opened side by side. */
typedef struct party {
    const pf_chunked_array *array;
    size_t chunks[MOST_AT_ONCE]; /* one of each; only the first is needed now */
    size_t count;
} party;

static size_t first_chunk_of(const pf_chunked_array *array, size_t object_number) {
    const uint64_t *lengths = finder_of(array)->layout.shard.lengths;
    size_t number = 0;
    for (size_t axis = array->rank, step = 1; axis--; step *= array->grid[axis]) {
        size_t across = pf_divide_up(array->grid[axis], lengths[axis]);
        number += object_number % across * lengths[axis] * step;
        object_number /= across;
    }
    return number;
}

static pinfeed_status open_one_of(void *user, size_t index, pinfeed_error *error) {
    const party *all = user;
    pinfeed_status status = open_object(all->array, all->chunks[index], error);
    return index ? PINFEED_OK : status; /* whoever needs it will meet the failure again */
}

static bool may_go_on(void *user, const pinfeed_progress *progress) {
    (void)user, (void)progress;
    return !pf_waits_must_end();
}

/* A remote object takes two round trips before any of its chunks can be asked for. Once several
 * were needed, the rest likely will be, so each brings ever more of those along. */
static pinfeed_status open_with_others(const pf_chunked_array *array, size_t number,
                                       pinfeed_error *error) {
    finder *self = finder_of(array);
    size_t needed = atomic_fetch_add(&self->needed_objects, 1);
    party all = {array, {number}, 1};
    for (size_t next; needed >= NEEDED_ALONE &&
                      all.count < PF_MIN(needed * NEEDED_ALONE, MOST_AT_ONCE) &&
                      (next = atomic_fetch_add(&self->next_object, 1)) < self->object_count;) {
        all.chunks[all.count] = first_chunk_of(array, next);
        all.count += !pf_chunked_has_found(array, all.chunks[all.count]);
    }
    if (all.count == 1)
        return open_object(array, number, error);
    pf_watch watch;
    pf_watch_begin(&watch, may_go_on, NULL);
    pinfeed_status status = pf_overlap(all.count, all.count, "indexing", open_one_of, &all, error);
    pf_watch_end(&watch, PINFEED_OK, NULL);
    return status;
}

static pinfeed_status find_chunk(const pf_chunked_array *array, size_t number,
                                 pinfeed_error *error) {
    const finder *self = finder_of(array);
    if (!self->layout.is_sharded && self->steps)
        return find_loaded_chunk(array, number, error);
    return pf_zarr_store_is_remote(self->store) && self->object_count <= MOST_OPENED_AHEAD
               ? open_with_others(array, number, error)
               : open_object(array, number, error);
}

static void destroy(pf_chunk_finder *calls) {
    finder *self = (finder *)calls;
    for (size_t i = 0; i < self->files.size / sizeof(pf_file *); i++)
        pf_file_release(((pf_file **)self->files.data)[i]);
    free(self->files.data);
    pf_zarr_layout_end(&self->layout);
    pf_zarr_store_release(self->store);
    free(self);
}

static pinfeed_status divide(pf_chunked_array *array, finder *self, pinfeed_error *error) {
    const pf_zarr_layout *layout = &self->layout;
    PF_TRY(pf_chunked_divide(array, layout->chunk_shape, error));
    self->object_count = 1;
    for (size_t axis = 0; axis < array->rank; axis++)
        self->object_count *= pf_divide_up(array->grid[axis], layout->shard.lengths[axis]);
    array->chain = layout->chain;
    self->steps = (uint16_t)((1u << layout->chain.count) - 1);
    bool lies_in_place =
        array->dtype &&
        (layout->is_sharded || array->chunk_bytes >= pf_zarr_store_large_size(self->store));
    if (!self->steps && !lies_in_place)
        self->steps = PF_CHUNK_COPIED;
    array->encoded_chunks = self->steps ? array->chunk_count : 0;
    array->largest_stored = array->chunk_bytes;
    return PINFEED_OK;
}

/* Before zarr 2.8, a store with its chunks in folders did not say so. Taken at its word, it would
 * be all fill. Only a local folder can be asked for, so elsewhere the first chunk must exist. */
static bool is_nested_unsaid(const finder *self, pf_json metadata) {
    if (self->layout.rank < 2 || !pf_json_is(pf_json_get(metadata, "zarr_format"), "2") ||
        !pf_json_is_nothing(pf_json_get(metadata, "dimension_separator")))
        return false;
    object first;
    char *end = stpcpy(stpcpy(first.key, self->folder), "0");
    bool exists = false;
    pinfeed_error ignored; /* S3 may answer 403 for what is absent */
    if (!pf_zarr_store_is_remote(self->store))
        pf_zarr_store_has(self->store, first.key, &exists, &ignored);
    for (size_t axis = 1; axis < self->layout.rank; axis++)
        end = stpcpy(end, "/0");
    if (!exists)
        pf_zarr_store_has(self->store, first.key, &exists, &ignored);
    return exists;
}

pinfeed_status pf_zarr_array_open(pf_zarr_store *store, const char *folder, pf_json metadata,
                                  const pf_zarr_origin *origin, pf_chunked_array *array,
                                  pf_zarr_element *element, pinfeed_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    *array = (pf_chunked_array){0};
    if (strlen(folder) >= MOST_FOLDER_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED, "its name is too long");
    finder *self = calloc(1, sizeof *self + strlen(folder) + 1);
    if (!self)
        return PF_NO_MEMORY(error);
    self->calls = (pf_chunk_finder){.find = find_chunk,
                                    .load = load_chunk,
                                    .hint_load = hint_load,
                                    .name = name_chunk,
                                    .destroy = destroy,
                                    .hint_use = pf_zarr_store_hint_use(store)};
    self->store = pf_zarr_store_retain(store);
    self->origin = *origin;
    stpcpy(self->folder, folder);
    array->finder = &self->calls;

    const pf_zarr_layout *layout = &self->layout;
    PF_TRY(pf_zarr_parse_layout(metadata, &self->layout, error));
    if (is_nested_unsaid(self, metadata))
        self->layout.separator = '/';
    *element = layout->element;
    pf_chunked_init(array, element->dtype, element->size, layout->shape, layout->rank);
    array->finder = &self->calls;
    array->big_endian = element->dtype && element->big_endian;
    /* A zero is kept too, since to xarray it marks what is missing, and null does not. */
    if (element->dtype && !pf_json_is_nothing(pf_json_get(metadata, "fill_value")) &&
        !(array->fill = pf_duplicate(layout->fill, 1, element->size)))
        return PF_NO_MEMORY(error);
    return divide(array, self, error);
}
