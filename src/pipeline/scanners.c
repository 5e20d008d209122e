#include "pipeline/scanners.h"

#include "base/progress.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PAGE_ROWS = 2048, ROWS_FOR_A_THREAD = 4096, REMOTE_PAGES_AT_ONCE = 4 };
/* Fewer local rows are read within a millisecond or so. */
enum { LEAST_KEPT_ROWS = 256 };

/* A page of the cache has one of these for each of its rows. */
typedef struct record {
    uint64_t version; /* 0 if the row must be read again */
    pf_row_facts facts;
} record;

typedef struct taker {
    pf_sink sink;
    const pf_scan *scan;
    pf_row_facts facts;
} taker;

typedef struct scanning {
    const pf_stage *stage;
    const pf_scan *scan;
    pf_row_facts *facts;
    pf_disk_cache *cache; /* or NULL */
    size_t runs;          /* of a page's rows, that are scanned side by side */
    _Atomic uint64_t done;
} scanning;

typedef struct page {
    scanning *all;
    size_t first, rows, runs;
    record *records;
    atomic_bool has_news;
} page;

static pinfeed_status take(pf_sink *sink, uint32_t row, const pf_encoded *file,
                           pinfeed_error *error) {
    (void)row;
    taker *self = (taker *)sink;
    pf_row_facts facts;
    PF_TRY(self->scan->read(file, memset(&facts, 0, sizeof facts), error));
    self->facts = facts;
    return PINFEED_OK;
}

static pinfeed_status read_record(pf_stage_reader *reader, const pf_scan *scan, int64_t index,
                                  record *out, pinfeed_error *error) {
    taker self = {{.put_encoded = take}, scan, {.sound = {0}}};
    pinfeed_status status = pf_stage_read_into(reader, &self.sink, &(pf_sample){.index = index},
                                               PF_START_BYTES, &(pf_read_context){0}, error);
    *out = (record){status == PINFEED_OK ? self.sink.version : 0, self.facts};
    return status;
}

pinfeed_status pf_scan_row(pf_stage_reader *reader, const pf_scan *scan, int64_t index,
                           pf_row_facts *facts, pinfeed_error *error) {
    record found;
    pinfeed_status status = read_record(reader, scan, index, &found, error);
    *facts = found.facts;
    return status;
}

static pinfeed_status update(page *self, pf_stage_reader *reader, size_t row,
                             pinfeed_error *error) {
    const scanning *all = self->all;
    pinfeed_source *source = all->stage->inner;
    int64_t index = (int64_t)(self->first + row);
    record *own = &self->records[row];
    uint64_t before = own->version, now = 0;
    pinfeed_status status =
        before && all->scan->are_possible(&own->facts)
            ? source->ops->version_of(source, reader->inner, all->stage->field, index, &now, error)
            : PINFEED_OK;
    if (status != PINFEED_ERROR_DATA)
        PF_TRY(status);
    if (now && now == before)
        return PINFEED_OK;
    status = read_record(reader, all->scan, index, own, error);
    if (own->version != before)
        self->has_news = true;
    return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
}

static pinfeed_status scan_run(void *user, size_t run, pinfeed_error *error) {
    page *self = user;
    scanning *all = self->all;
    pf_stage_reader reader = {0};
    pinfeed_status status = pf_stage_reader_init(&reader, all->stage, error);
    size_t first = run * self->rows / self->runs, end = (run + 1) * self->rows / self->runs;
    for (size_t row = first; row < end && status == PINFEED_OK; row++) {
        status = pf_progress_step(all->scan->task, all->done + row - first,
                                  (uint64_t)all->stage->inner->length, error);
        if (status == PINFEED_OK)
            status = update(self, &reader, row, error);
    }
    all->done += end - first;
    pf_stage_reader_clear(&reader);
    return status;
}

static pf_disk_cache *place_page(void *user, size_t number, pf_cache_key *key) {
    const scanning *all = user;
    *key = pf_key_with_number(pf_stage_key(all->stage, all->scan->kind), number);
    return all->cache;
}

static pinfeed_status finish_page(void *user, size_t number, bool may_build, pinfeed_error *error) {
    scanning *all = user;
    page self = {all, .first = number * PAGE_ROWS};
    self.rows = PF_MIN((size_t)all->stage->inner->length - self.first, PAGE_ROWS);
    self.runs = PF_MIN(all->runs, self.rows);
    size_t size = self.rows * sizeof(record);
    pf_cache_key key;
    pf_disk_cache *cache = place_page(all, number, &key);
    pf_bytes blob = {0};
    if (!pf_disk_cache_get(cache, key, &blob) || blob.size != size) {
        free(blob.data);
        if (!may_build)
            return PINFEED_END;
        if (!(blob.data = calloc(1, size)))
            return PF_NO_MEMORY(error);
    }
    self.records = blob.data;
    pinfeed_status status =
        self.runs == 1 ? scan_run(&self, 0, error)
                       : pf_overlap(self.runs, self.runs, all->scan->task, scan_run, &self, error);
    for (size_t row = 0; row < self.rows; row++)
        all->facts[self.first + row] = self.records[row].facts;
    if (status == PINFEED_OK && self.has_news)
        pf_disk_cache_put(cache, key, self.records, size);
    free(self.records);
    return status;
}

pinfeed_status pf_scan_all(const pf_stage *stage, const pf_scan *scan, pf_row_facts **facts,
                           pinfeed_error *error) {
    const pinfeed_source *source = stage->inner;
    size_t rows = (size_t)source->length, pages = pf_divide_up(rows, PAGE_ROWS);
    if (!(*facts = calloc(rows, sizeof **facts)))
        return PF_NO_MEMORY(error);
    bool is_remote = source->traits.hints == PF_HINTS_ALWAYS;
    scanning all = {stage, scan, *facts, .runs = 1};
    if (source->ops->version_of && (is_remote || rows >= LEAST_KEPT_ROWS))
        all.cache = source->shelf.cache;
    size_t width = PF_MIN(pf_usable_cpus(), 1 + rows / ROWS_FOR_A_THREAD);
    if (is_remote && !source->traits.costly_readers) {
        width = PF_MIN(pages, REMOTE_PAGES_AT_ONCE);
        all.runs = PF_ROUND_TRIPS_AT_ONCE / width;
    }
    return pf_share_work(&(pf_shared_work){scan->task, pages, width, &all, place_page, finish_page},
                         error);
}

void pf_count_unreadable(const pf_stage *stage, const char *plural, pinfeed_error *error) {
    if (stage->inner->length > 1)
        pf_error_prefix(error, "none of the %" PRId64 " %s can be read", stage->inner->length,
                        plural);
}

pinfeed_status pf_refuse_all_rows(pf_stage_reader *reader, const pf_scan *scan, const char *plural,
                                  pinfeed_error *error) {
    pinfeed_status status = pf_scan_row(reader, scan, 0, &(pf_row_facts){0}, error);
    if (status == PINFEED_OK)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the %s are changing; try again", plural);
    pf_count_unreadable(reader->stage, plural, error);
    return status;
}

void pf_hint_spread(pf_stage_reader *reader, int64_t count) {
    pinfeed_source *source = reader->stage->inner;
    for (int64_t i = 0; source->traits.hints == PF_HINTS_ALWAYS && i < count; i++)
        pf_source_hint(source, reader->inner,
                       &(pf_sample){.index = pf_spread_row(reader->stage, i, count)}, 1);
}
