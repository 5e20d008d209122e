/* Owns the entries. One is freed only while it is in no list and nobody holds it; holds begin under
 * the lock, and end without it. */
#include "formats/table/groups.h"

#include "base/progress.h"
#include "base/thread.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

/* It may hold this much even if other caches have spent the budget. */
#define FREE_ROOM (4 * PF_MIB)

enum {
    LEAST_GROUPS = 2,    /* workers that read in order are spread over two */
    BLOCKS_AT_ONCE = 36, /* of a block shuffle's window, and a few of the next */
    SLICES_IN_BLOCK = 4, /* so that those beside a block, which are never used, go early */
    MOST_WASTE = 64, /* rows that are loaded for each that is read, in an order of the program's */
    WASTED_LOADS = 64
};

typedef struct entry {
    pf_rows rows;
    size_t group;
    uint64_t bytes;
    bool is_kept;
    atomic_size_t holds;
    struct entry *sibling; /* the next of its group, or of those to free */
    TAILQ_ENTRY(entry) by_age;
} entry;

TAILQ_HEAD(entry_queue, entry);

typedef struct slot {
    entry *entries;
    bool is_loading;
    bool is_hinted; /* since its last load */
} slot;

/* What threads change. The child of a fork() leaves its parent's alone, and starts another. */
typedef struct cache {
    uint32_t process;
    pthread_mutex_t lock;
    struct entry_queue groups, slices; /* oldest first */
    size_t group_count, loads;
    uint64_t used;
    uint64_t largest, loaded_bytes, loaded_rows, load_count;
    bool has_evicted;
    slot slots[];
} cache;

struct pf_groups {
    const pf_table_parts *parts;
    const pf_table_columns *columns;
    pf_notifier *notifier;  /* notified when a load ends */
    _Atomic uint64_t taken; /* from budgets */
    _Atomic uint64_t rows_read;
    cache *_Atomic cache;
    entry *_Atomic kept[];
};

/* How a load will fit in. */
typedef struct outlook {
    uint64_t room;
    uint64_t whole_bytes; /* of the table, at a guess */
    size_t most_loads;
    uint64_t best_block; /* in rows: the largest that can always be served from one load */
    int64_t reach;       /* the rows to keep on each side of the wanted one; 0 to keep the group */
} outlook;

static void free_entries(entry *first) {
    for (entry *next; first; first = next) {
        next = first->sibling;
        pf_release_group(&first->rows.array);
        free(first->rows.slice);
        free(first);
    }
}

static pinfeed_status find_cache(pf_groups *self, cache **out, pinfeed_error *error) {
    cache *old = *out = atomic_load(&self->cache);
    if (old && old->process == pf_process_generation())
        return PINFEED_OK;
    cache *made = calloc(1, sizeof *made + self->parts->group_count * sizeof *made->slots);
    if (!made)
        return PF_NO_MEMORY(error);
    *made = (cache){pf_process_generation(), .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&made->groups);
    TAILQ_INIT(&made->slices);
    if (!atomic_compare_exchange_strong(&self->cache, &old, made))
        free(made);
    *out = atomic_load(&self->cache);
    return PINFEED_OK;
}

static pinfeed_status load(const pf_groups *self, size_t group, entry **out, pinfeed_error *error) {
    pinfeed_group_load loaded;
    PF_TRY(pf_load_group(self->parts, group, false, &loaded, error));
    if (!(*out = calloc(1, sizeof **out))) {
        pf_release_group(&loaded.array);
        return PF_NO_MEMORY(error);
    }
    (*out)->rows = (pf_rows){pf_group_start(self->parts, group), loaded.array.length,
                             pf_part_of_group(self->parts, group), .array = loaded.array};
    (*out)->group = group;
    (*out)->bytes = loaded.bytes;
    (*out)->is_kept = !loaded.bytes || (*out)->rows.part->table.resident;
    return PINFEED_OK;
}

pinfeed_status pf_groups_create(const pf_table_parts *parts, const pf_table_columns *columns,
                                pf_groups **out, pinfeed_error *error) {
    pf_groups *self = *out = calloc(1, sizeof *self + parts->group_count * sizeof *self->kept);
    if (!self)
        return PF_NO_MEMORY(error);
    self->parts = parts;
    self->columns = columns;
    self->notifier = pf_notifier_borrow();
    for (size_t group = 0; group < parts->group_count; group++) {
        entry *loaded;
        if (!pf_part_of_group(parts, group)->table.resident || !pf_group_rows(parts, group))
            continue;
        PF_TRY(pf_progress_step("indexing", group, parts->group_count, error));
        PF_TRY(load(self, group, &loaded, error));
        atomic_store(&self->kept[group], loaded);
    }
    return PINFEED_OK;
}

void pf_groups_destroy(pf_groups *groups) {
    if (!groups)
        return;
    cache *own = atomic_load(&groups->cache);
    own = own && own->process == pf_process_generation() ? own : NULL;
    for (size_t group = 0; group < groups->parts->group_count; group++) {
        free_entries(atomic_load(&groups->kept[group]));
        free_entries(own ? own->slots[group].entries : NULL);
    }
    free(own);
    free(groups);
}

uint64_t pf_groups_held_bytes(pf_groups *groups) {
    return atomic_load(&groups->taken);
}

void pf_groups_count_reads(pf_groups *groups, size_t rows) {
    if (atomic_load(&groups->cache))
        atomic_fetch_add(&groups->rows_read, rows);
}

const pf_rows *pf_groups_find_kept(const pf_groups *groups, int64_t row) {
    return (const pf_rows *)atomic_load(&groups->kept[pf_group_of_row(groups->parts, row)]);
}

void pf_groups_drop(const pf_rows *rows) {
    entry *held = (entry *)rows;
    if (held && !held->is_kept)
        atomic_fetch_sub(&held->holds, 1);
}

/* The functions from here to the next such comment need the lock. */

static struct entry_queue *queue_of(cache *own, const entry *member) {
    return member->rows.slice ? &own->slices : &own->groups;
}

static entry *find(cache *own, size_t group, int64_t row, bool needs_group) {
    entry *found = NULL;
    for (entry *at = own->slots[group].entries; at; at = at->sibling)
        if (!at->rows.slice
                ? !found
                : !needs_group && (uint64_t)(row - at->rows.first) < (uint64_t)at->rows.count)
            found = at;
    return found;
}

static void add(cache *own, entry *added) {
    added->sibling = own->slots[added->group].entries;
    own->slots[added->group].entries = added;
    TAILQ_INSERT_TAIL(queue_of(own, added), added, by_age);
    own->used += added->bytes;
    own->group_count += !added->rows.slice;
}

static entry *oldest_unheld(struct entry_queue *queue) {
    entry *at = TAILQ_FIRST(queue);
    while (at && atomic_load(&at->holds))
        at = TAILQ_NEXT(at, by_age);
    return at;
}

/* Makes room for what it has and for the loads under way. Gives what to free. */
static entry *make_room(pf_groups *self, cache *own, pf_budget *budget) {
    for (entry *unused = NULL;;) {
        uint64_t needed = own->used + own->loads * own->largest, taken = atomic_load(&self->taken);
        uint64_t more =
            budget ? PF_MIN(needed - PF_MIN(needed, taken), atomic_load(&budget->left)) : 0;
        if (more && pf_budget_take(budget, more))
            taken = atomic_fetch_add(&self->taken, more) + more;
        if (needed <= PF_MAX(taken, FREE_ROOM))
            return unused;
        bool has_spare = own->group_count > 1 && own->group_count + own->loads > LEAST_GROUPS;
        entry *victim = has_spare ? oldest_unheld(&own->groups) : NULL;
        if (!victim && own->used - PF_MIN(own->used, own->group_count * own->largest) > taken / 4)
            victim = oldest_unheld(&own->slices);
        if (!victim)
            return unused;
        entry **link = &own->slots[victim->group].entries;
        while (*link != victim)
            link = &(*link)->sibling;
        *link = victim->sibling;
        TAILQ_REMOVE(queue_of(own, victim), victim, by_age);
        own->used -= victim->bytes;
        own->group_count -= !victim->rows.slice;
        own->has_evicted = true;
        victim->sibling = unused;
        unused = victim;
    }
}

static outlook look_ahead(pf_groups *self, const cache *own, const pf_budget *budget) {
    uint64_t room = atomic_load(&self->taken) + (budget ? atomic_load(&budget->left) : 0);
    outlook view = {PF_MAX(room, FREE_ROOM), .most_loads = own->load_count ? SIZE_MAX : 1};
    if (!own->largest || !own->load_count || !budget || !budget->workers)
        return view;
    double row_bytes = (double)own->loaded_bytes / (double)own->loaded_rows;
    uint64_t group_rows = own->loaded_rows / own->load_count, block = budget->block_size;
    view.whole_bytes = (uint64_t)PF_MIN(row_bytes * (double)self->parts->rows, 0x1p62);
    /* Loading takes about as much again as it gives. */
    view.most_loads = PF_MAX(view.room / 4 / own->largest, 1);
    uint64_t for_groups =
        (LEAST_GROUPS + PF_MIN(view.most_loads, budget->workers) - 1) * own->largest;
    uint64_t for_slices = PF_MAX(view.room - PF_MIN(view.room, for_groups), view.room / 4);
    row_bytes += (double)(self->columns->count * sizeof(uint64_t));
    uint64_t reach = PF_MAX((uint64_t)((double)for_slices / row_bytes / (2 * BLOCKS_AT_ONCE)), 2);
    for (view.best_block = 2; 2 * view.best_block <= reach && view.best_block < 2 * group_rows;)
        view.best_block *= 2;
    bool blocks_fit = BLOCKS_AT_ONCE * (block / group_rows + 2) <= view.room / own->largest;
    if (view.whole_bytes > view.room && block > 1 && !blocks_fit)
        view.reach = (int64_t)PF_MIN(block, reach);
    return view;
}

static pinfeed_status advise(const pf_groups *self, const cache *own, outlook view,
                             pf_read_context *context, pinfeed_error *error) {
    const char *name = pf_part_at(self->parts, 0)->name;
    if (!view.whole_bytes)
        return PINFEED_OK;
    uint64_t block = context->budget->block_size;
    bool is_wasteful = block ? 4 * block <= view.best_block || block == 1 ||
                                   (view.reach && block > 2 * view.best_block)
                             : own->load_count > WASTED_LOADS + 2 * self->parts->group_count &&
                                   own->loaded_rows > MOST_WASTE * atomic_load(&self->rows_read);
    if (own->has_evicted && view.whole_bytes > view.room && is_wasteful &&
        own->loaded_rows > 4 * own->load_count)
        PF_TRY(pf_warn(context->warnings, error,
                       "%s takes about %s when decoded, and the memory budget has room for %s, so "
                       "this order decodes groups of %" PRIu64
                       " rows again and again, which is slow. "
                       "Shuffle with `block_size=%" PRIu64 "`, give a `spill_dir` to decode each "
                       "group once onto disk, or raise `memory_budget`",
                       name, pf_size_text(view.whole_bytes).text, pf_size_text(view.room).text,
                       own->loaded_rows / own->load_count, view.best_block));
    if (PF_MIN(LEAST_GROUPS, self->parts->group_count) * own->largest > view.room)
        PF_TRY(
            pf_warn(context->warnings, error,
                    "a group of %s takes %s, which the memory budget has no room for, so it is "
                    "exceeded; raise `memory_budget`, give it when the table is opened, or write "
                    "smaller groups",
                    name, pf_size_text(own->largest).text));
    return PINFEED_OK;
}

/* Gives the entry, or NULL: then either the caller has claimed the load, or it must wait. */
static entry *hold_or_claim(pf_groups *self, cache *own, size_t group, int64_t row,
                            bool needs_group, const pf_budget *budget, bool *has_claimed) {
    entry *found = atomic_load(&self->kept[group]);
    if (!found && (found = find(own, group, row, needs_group))) {
        atomic_fetch_add(&found->holds, 1);
        TAILQ_REMOVE(queue_of(own, found), found, by_age);
        TAILQ_INSERT_TAIL(queue_of(own, found), found, by_age);
    }
    *has_claimed = !found && !own->slots[group].is_loading &&
                   own->loads < look_ahead(self, own, budget).most_loads;
    own->slots[group].is_loading |= *has_claimed;
    own->slots[group].is_hinted &= !*has_claimed;
    own->loads += *has_claimed;
    return found;
}

/* These take the lock themselves. */

void pf_groups_hint(pf_groups *groups, int64_t row) {
    size_t group = pf_group_of_row(groups->parts, row);
    const pf_table_part *part = pf_part_of_group(groups->parts, group);
    cache *own;
    if (!part->table.extents || !part->file || find_cache(groups, &own, NULL) != PINFEED_OK)
        return;
    pthread_mutex_lock(&own->lock);
    slot *wanted = &own->slots[group];
    bool is_news = !wanted->is_hinted && !wanted->is_loading && !find(own, group, row, false);
    wanted->is_hinted |= is_news;
    pthread_mutex_unlock(&own->lock);
    size_t first = (group - part->first_group) * (size_t)part->table.schema->n_children;
    for (size_t i = 0; is_news && i < part->selection->top_count; i++) {
        const uint64_t *extent = &part->table.extents[2 * (first + part->selection->tops[i])];
        pf_file_hint(part->file, extent[0], extent[1]);
    }
}

/* Where a block begins is not known, so this keeps as much on both sides of one of its rows. */
static pinfeed_status keep_slices(const pf_groups *self, cache *own, const entry *whole,
                                  int64_t row, int64_t reach, pinfeed_error *error) {
    const pf_rows *rows = &whole->rows;
    int64_t step = (int64_t)pf_divide_up((uint64_t)reach, SLICES_IN_BLOCK);
    int64_t end = PF_MIN(row - rows->first + reach, rows->count);
    for (int64_t at = PF_MAX(row - rows->first - reach + 1, 0) / step * step; at < end;
         at += step) {
        pf_rows cut = {rows->first + at, PF_MIN(step, rows->count - at), .part = rows->part};
        pthread_mutex_lock(&own->lock);
        const entry *found = find(own, whole->group, cut.first, false);
        bool is_there = found && found->rows.slice &&
                        found->rows.first + found->rows.count >= cut.first + cut.count;
        pthread_mutex_unlock(&own->lock);
        if (is_there)
            continue;
        entry *slice = calloc(1, sizeof *slice);
        if (!slice || pf_slice_cut(self->columns, rows->part->selection, &rows->array, at,
                                   cut.count, &cut.slice, &slice->bytes, error) != PINFEED_OK) {
            free(slice);
            return PF_NO_MEMORY(error);
        }
        slice->rows = cut;
        slice->group = whole->group;
        pthread_mutex_lock(&own->lock);
        add(own, slice);
        pthread_mutex_unlock(&own->lock);
    }
    return PINFEED_OK;
}

static pinfeed_status load_claimed(pf_groups *self, cache *own, size_t group,
                                   pf_read_context *context, entry **out, pinfeed_error *error) {
    pthread_mutex_lock(&own->lock);
    entry *unused = make_room(self, own, context->budget), *loaded = NULL;
    pthread_mutex_unlock(&own->lock);
    free_entries(unused);
    uint64_t start = pf_now();
    pinfeed_status status = load(self, group, &loaded, error);
    context->inflate_ns += pf_now() - start;

    pthread_mutex_lock(&own->lock);
    own->slots[group].is_loading = false;
    own->loads--;
    own->load_count += status == PINFEED_OK;
    if (status == PINFEED_OK && loaded->is_kept) {
        own->loaded_rows += (uint64_t)loaded->rows.count;
        atomic_store(&self->kept[group], loaded);
    } else if (status == PINFEED_OK) {
        atomic_init(&loaded->holds, 1);
        add(own, loaded);
        own->largest = PF_MAX(own->largest, loaded->bytes);
        own->loaded_bytes += loaded->bytes;
        own->loaded_rows += (uint64_t)loaded->rows.count;
        status = advise(self, own, look_ahead(self, own, context->budget), context, error);
    }
    pthread_mutex_unlock(&own->lock);
    pf_notify(self->notifier);
    *out = loaded;
    return status;
}

/* After a group was loaded for the row. */
static pinfeed_status settle(pf_groups *self, cache *own, const entry *whole, int64_t row,
                             pf_budget *budget, pinfeed_error *error) {
    pthread_mutex_lock(&own->lock);
    int64_t reach = look_ahead(self, own, budget).reach;
    pthread_mutex_unlock(&own->lock);
    pinfeed_status status = reach ? keep_slices(self, own, whole, row, reach, error) : PINFEED_OK;
    pthread_mutex_lock(&own->lock);
    entry *unused = make_room(self, own, budget);
    pthread_mutex_unlock(&own->lock);
    free_entries(unused);
    return status;
}

pinfeed_status pf_groups_hold(pf_groups *groups, int64_t row, bool needs_group,
                              pf_read_context *context, const pf_rows **out, pinfeed_error *error) {
    size_t group = pf_group_of_row(groups->parts, row);
    entry *found = atomic_load(&groups->kept[group]);
    cache *own = NULL;
    bool has_claimed = false;
    if (!found)
        PF_TRY(find_cache(groups, &own, error));
    while (!found && !has_claimed) {
        PF_TRY(pf_check_stop(context, error));
        uint32_t seen = pf_notifier_count(groups->notifier);
        pthread_mutex_lock(&own->lock);
        found = hold_or_claim(groups, own, group, row, needs_group, context->budget, &has_claimed);
        pthread_mutex_unlock(&own->lock);
        if (!found && !has_claimed) {
            uint64_t start = pf_now();
            pf_notifier_wait(groups->notifier, seen, start + 50 * PF_MILLISECOND);
            context->blocked_ns += pf_now() - start;
        }
    }
    pinfeed_status status =
        has_claimed ? load_claimed(groups, own, group, context, &found, error) : PINFEED_OK;
    if (status == PINFEED_OK && has_claimed && !found->is_kept)
        status = settle(groups, own, found, row, context->budget, error);
    if (status != PINFEED_OK)
        pf_groups_drop((const pf_rows *)found);
    *out = status == PINFEED_OK ? &found->rows : NULL;
    return status;
}
