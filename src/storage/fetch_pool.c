/* One lock guards all of this, and is never held in a fetch, a store or a copy.
 *
 * A fetch is in its origin's index until it is dropped, and in the list of its state. It is freed
 * once it is dropped and has no users. */
#include "storage/fetch_pool.h"

#include "base/progress.h"
#include "base/thread.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum {
    /* Threads start as they are needed, up to a width that grows while readers have to wait. */
    FIRST_WIDTH = 16,
    MOST_THREADS = 256,
    MOST_QUEUED = 32768,
    MOST_SPENT = 32,
    MOST_BUFFERS = 16,
    /* A fetch counts as this much at least, which keeps the indexes short. */
    LEAST_CHARGE = 8 << 10,
};
/* A wish waits this long for its neighbours. */
#define RIPENING (2 * PF_MILLISECOND)
/* Slower fetches than this lack bandwidth, and more at once would only delay each of them. */
#define SLOW_FETCH PF_SECOND
/* A piece that readers have passed by stays for this long, as workers are not quite in order. */
#define GRACE (2 * PF_SECOND)
#define WAIT_STEP (50 * PF_MILLISECOND)

typedef enum state {
    QUEUED,
    FETCHING,
    AWAITED, /* it has unread bytes, and the disk lacks them */
    SPARE,   /* it stays while there is room */
    SPENT,   /* it was read, and the disk has it */
    DROPPED,
    STATES
} state;

typedef struct fetch {
    pf_piece piece; /* first, so that pf_pool_give_back() can find the rest */
    pf_origin *origin;
    const pf_hinter *hinter;
    struct fetch *previous, *next;
    state state;
    uint32_t users;
    uint64_t turn;  /* in the order of all wishes */
    uint64_t since; /* it was queued, or arrived */
    size_t charge;
    pinfeed_status status;
    pinfeed_error *failure;
    pthread_cond_t arrived;
    pf_page_set unread;
    char path[];
} fetch;

typedef struct list {
    fetch *first, *last;
    size_t count;
} list;

typedef struct fetching_thread {
    pthread_t thread;
    atomic_bool cancelled;
    const pf_origin *origin; /* what it works for, if anything */
    const pf_hinter *hinter;
} fetching_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_condattr_t monotonic;
static struct {
    list lists[STATES];
    uint64_t held_bytes;
    uint64_t turns, latest_turn_read;
    uint64_t latest_duration;
    size_t origins;
    void *buffers[MOST_BUFFERS]; /* each holds a region, and has had its page faults */
    size_t buffer_count;

    fetching_thread threads[MOST_THREADS];
    size_t started, idle, width;
    bool has_lookout; /* a thread will look at the queue without being woken */
    bool is_ending;
    pthread_cond_t has_work, fetch_ended;
} pool = {.width = FIRST_WIDTH,
          .has_work = PTHREAD_COND_INITIALIZER,
          .fetch_ended = PTHREAD_COND_INITIALIZER};

static _Thread_local const pf_hinter *current_hinter;
static _Thread_local uint64_t waited;

void pf_hint_as(const pf_hinter *hinter) {
    current_hinter = hinter;
}

const pf_hinter *pf_current_hinter(void) {
    return current_hinter;
}

uint64_t pf_fetch_wait(void) {
    return waited;
}

/* The lists and the indexes. */

static void unlink_fetch(fetch *one) {
    list *from = &pool.lists[one->state];
    *(one->previous ? &one->previous->next : &from->first) = one->next;
    *(one->next ? &one->next->previous : &from->last) = one->previous;
    from->count--;
}

static void append(fetch *one, state to) {
    list *into = &pool.lists[one->state = to];
    one->previous = into->last;
    one->next = NULL;
    *(into->last ? &into->last->next : &into->first) = one;
    into->last = one;
    into->count++;
}

static void move(fetch *one, state to) {
    unlink_fetch(one);
    append(one, to);
}

static size_t count_fetches(const pf_origin *origin) {
    return origin->fetches.size / sizeof(fetch *);
}

static fetch *fetch_at(const pf_origin *origin, size_t place) {
    return place < count_fetches(origin) ? ((fetch **)origin->fetches.data)[place] : NULL;
}

/* The place of the first fetch that ends after the page. */
static size_t find(const pf_origin *origin, uint64_t page) {
    size_t low = 0;
    for (size_t high = count_fetches(origin); low < high;) {
        size_t middle = (low + high) / 2;
        if (((fetch **)origin->fetches.data)[middle]->piece.pages.end > page)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void charge(fetch *one, size_t bytes) {
    pool.held_bytes += bytes - one->charge;
    one->charge = bytes;
}

static void free_if_unused(fetch *one) {
    if (one->users || one->state != DROPPED)
        return;
    unlink_fetch(one);
    charge(one, 0);
    pthread_cond_destroy(&one->arrived);
    if (one->piece.size == PF_REGION && one->piece.bytes && pool.buffer_count < MOST_BUFFERS)
        pool.buffers[pool.buffer_count++] = one->piece.bytes;
    else
        free(one->piece.bytes);
    free(one->failure);
    free(one);
}

/* For a fetch that has a user, who will free it. */
static void withdraw(fetch *one) {
    pf_bytes *index = &one->origin->fetches;
    size_t at = find(one->origin, one->piece.pages.first) * sizeof one;
    index->size -= sizeof one;
    memmove((char *)index->data + at, (char *)index->data + at + sizeof one, index->size - at);
    move(one, DROPPED);
}

static void drop(fetch *one) {
    withdraw(one);
    free_if_unused(one);
}

/* The caller is no longer one of its users. */
static void leave(fetch *one) {
    bool is_spent = one->state == SPENT;
    one->users--;
    if (!is_spent)
        free_if_unused(one);
    else if (pool.lists[SPENT].count > MOST_SPENT)
        drop(pool.lists[SPENT].first);
}

/* Memory. */

static bool is_awaited(const fetch *one) {
    static const pf_page_set none;
    return memcmp(&one->unread, &none, sizeof none) != 0;
}

/* Puts a piece that has arrived at the end of the list that it now belongs in. */
static void file_away(fetch *one) {
    if (!one->piece.is_on_disk)
        move(one, is_awaited(one) ? AWAITED : SPARE);
    else
        move(one, is_awaited(one) ? SPARE : SPENT);
}

static size_t expected_charge(const fetch *one) {
    pf_pages pages = one->piece.pages;
    size_t bytes = one->piece.path ? one->origin->usual_size : (pages.end - pages.first) * PF_PAGE;
    return PF_MAX(bytes, LEAST_CHARGE);
}

/* What a reader still waits for is never given up for what it will want later. */
static bool make_room_for(const fetch *newcomer) {
    while (pool.held_bytes &&
           pool.held_bytes + expected_charge(newcomer) > newcomer->origin->memory_limit) {
        fetch *spare = pool.lists[pool.lists[SPENT].first ? SPENT : SPARE].first;
        fetch *oldest = pool.lists[AWAITED].first;
        if (!spare &&
            !(oldest && oldest->turn < pool.latest_turn_read && oldest->since + GRACE < pf_now()))
            return false;
        drop(spare ? spare : oldest);
    }
    return true;
}

/* Fetching. */

static void *run_thread(void *argument);

static size_t most_threads(void) {
    struct rlimit files; /* each has a connection, and files of the cache */
    return getrlimit(RLIMIT_NOFILE, &files) ? FIRST_WIDTH
                                            : pf_clamp(files.rlim_cur / 8, 1, MOST_THREADS);
}

static void call_for_work(void) {
    if (pool.has_lookout || pool.is_ending || !pool.lists[QUEUED].first ||
        !make_room_for(pool.lists[QUEUED].first))
        return;
    if (pool.idle) {
        pool.has_lookout = true;
        pthread_cond_signal(&pool.has_work);
    } else if (pool.started < pool.width && pool.started < most_threads()) {
        fetching_thread *added = &pool.threads[pool.started];
        added->origin = NULL;
        added->hinter = NULL;
        pool.has_lookout =
            pf_thread_start(&added->thread, "pinfeed-fetch", run_thread, added, NULL) == PINFEED_OK;
        pool.started += pool.has_lookout;
    }
}

static void arrive(fetch *one, const pf_piece *piece, pinfeed_status status,
                   const pinfeed_error *cause) {
    one->piece.bytes = piece->bytes;
    one->piece.size = piece->size;
    one->piece.version = piece->version;
    one->piece.is_on_disk = piece->is_on_disk;
    one->status = status;
    one->since = pf_now();
    if (status == PINFEED_OK)
        one->origin->usual_size = piece->size;
    else if ((one->failure = malloc(sizeof *cause)))
        *one->failure = *cause;
    charge(one, PF_MAX(piece->size, LEAST_CHARGE));
    /* Only those who wait for it hear of a failure that may pass. A later reader tries again. */
    if (status == PINFEED_OK || (status == PINFEED_ERROR_DATA && piece->path))
        file_away(one);
    else
        withdraw(one);
    pthread_cond_broadcast(&one->arrived);
}

/* The caller is one of its users. */
static void make_fetch(fetch *one) {
    pf_origin *origin = one->origin;
    move(one, FETCHING);
    charge(one, expected_charge(one));
    call_for_work();
    pf_piece piece = one->piece;
    if (piece.pages.end - piece.pages.first == PF_REGION_PAGES && pool.buffer_count)
        piece.bytes = pool.buffers[--pool.buffer_count];
    pinfeed_error cause = {0};
    uint64_t began = pf_now();
    pthread_mutex_unlock(&lock);
    pinfeed_status status = origin->fetch(origin, &piece, &cause);
    pthread_mutex_lock(&lock);
    arrive(one, &piece, status, &cause);
    pool.latest_duration = one->since - began;
    if (status != PINFEED_OK || piece.is_on_disk)
        return;
    pthread_mutex_unlock(&lock);
    bool is_stored = origin->store(origin, &piece);
    pthread_mutex_lock(&lock);
    one->piece.is_on_disk = is_stored;
    if (is_stored && one->state != DROPPED)
        file_away(one);
}

static void *run_thread(void *argument) {
    fetching_thread *self = argument;
    pf_end_waits_on(&self->cancelled);
    pthread_mutex_lock(&lock);
    pool.has_lookout = false;
    while (!pool.is_ending) {
        fetch *one = pool.lists[QUEUED].first;
        bool is_unripe = one && !one->piece.path && pf_now() < one->since + RIPENING;
        if (!one || (is_unripe && pool.has_lookout) || !make_room_for(one)) {
            pool.idle++;
            pthread_cond_wait(&pool.has_work, &lock);
            pool.idle--;
            pool.has_lookout = false;
        } else if (is_unripe) {
            pool.has_lookout = true;
            pthread_mutex_unlock(&lock);
            nanosleep(&(struct timespec){.tv_nsec = RIPENING}, NULL);
            pthread_mutex_lock(&lock);
            pool.has_lookout = false;
        } else {
            self->origin = one->origin;
            self->hinter = one->hinter;
            self->cancelled = false;
            one->users++;
            make_fetch(one);
            leave(one);
            self->origin = NULL;
            self->hinter = NULL;
            pthread_cond_broadcast(&pool.fetch_ended);
        }
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* Wishing. */

static pf_pages overlap(pf_pages a, pf_pages b) {
    return (pf_pages){PF_MAX(a.first, b.first), PF_MIN(a.end, b.end)};
}

static void await(fetch *one, pf_pages pages) {
    pf_set_pages(&one->unread, overlap(pages, one->piece.pages), true);
    if (one->state == SPARE || one->state == SPENT)
        file_away(one);
    if (one->state == AWAITED) {
        one->turn = ++pool.turns;
        one->hinter = current_hinter;
    }
}

bool pf_pool_expect(pf_origin *origin, pf_pages pages) {
    pthread_mutex_lock(&lock);
    fetch *one;
    for (size_t place = find(origin, pages.first);
         pages.first < pages.end && (one = fetch_at(origin, place)) &&
         one->piece.pages.first <= pages.first;
         place++) {
        await(one, pages);
        pages.first = one->piece.pages.end;
    }
    pthread_mutex_unlock(&lock);
    return pages.first >= pages.end;
}

static bool can_join(const fetch *neighbour, pf_pages pages, const pf_wish *wish) {
    if (!neighbour || neighbour->state != QUEUED || wish->path ||
        neighbour->hinter != current_hinter ||
        neighbour->piece.pages.first / PF_REGION_PAGES != pages.first / PF_REGION_PAGES)
        return false;
    pf_pages other = neighbour->piece.pages;
    pf_pages gap = {PF_MIN(other.end, pages.end), PF_MAX(other.first, pages.first)};
    return gap.end - gap.first <= wish->widest_gap &&
           (!wish->on_disk || pf_find_page(wish->on_disk, gap, true) == gap.end);
}

/* The earlier wish keeps its place in the queue. */
static void join(fetch *low, fetch *high) {
    fetch *kept = low->turn < high->turn ? low : high, *other = kept == low ? high : low;
    pf_pages both = {low->piece.pages.first, high->piece.pages.end};
    for (size_t i = 0; i < PF_COUNT(kept->unread.words); i++)
        kept->unread.words[i] |= other->unread.words[i];
    drop(other);
    kept->piece.pages = both;
}

/* No fetch has any of the pages, and `place` is where theirs belongs. */
static bool enqueue(pf_origin *origin, size_t place, pf_pages pages, const pf_wish *wish) {
    size_t path_size = wish->path ? strlen(wish->path) + 1 : 0;
    pf_bytes *index = &origin->fetches;
    fetch *one = NULL;
    if ((pool.lists[QUEUED].count >= MOST_QUEUED && !wish->is_urgent) ||
        !pf_bytes_reserve(index, index->size + sizeof one) ||
        !(one = malloc(sizeof *one + path_size)))
        return false;
    *one = (fetch){.piece.pages = pages,
                   .origin = origin,
                   .hinter = current_hinter,
                   .turn = ++pool.turns,
                   .since = pf_now()};
    pthread_cond_init(&one->arrived, &monotonic);
    if (wish->path)
        one->piece.path = memcpy(one->path, wish->path, path_size);
    pf_set_pages(&one->unread, pages, true);
    append(one, QUEUED);
    fetch **slot = (fetch **)index->data + place;
    memmove(slot + 1, slot, index->size - place * sizeof one);
    index->size += sizeof one;
    *slot = one;

    fetch *low = place ? fetch_at(origin, place - 1) : NULL, *high = fetch_at(origin, place + 1);
    if (can_join(high, pages, wish))
        join(one, high);
    if (can_join(low, pages, wish))
        join(low, fetch_at(origin, place));
    return true;
}

bool pf_pool_wish(pf_origin *origin, const pf_wish *wish) {
    bool is_queued = true;
    pthread_mutex_lock(&lock);
    for (pf_pages rest = wish->pages; rest.first < rest.end && is_queued;) {
        size_t place = find(origin, rest.first);
        fetch *next = fetch_at(origin, place);
        if (next && next->piece.pages.first <= rest.first) {
            await(next, rest);
            rest.first = next->piece.pages.end;
            continue;
        }
        pf_pages run = {rest.first, next ? PF_MIN(next->piece.pages.first, rest.end) : rest.end};
        if (wish->on_disk) {
            run.first = pf_find_page(wish->on_disk, run, false);
            run.end = pf_find_page(wish->on_disk, run, true);
        }
        is_queued = run.first == run.end || enqueue(origin, place, run, wish);
        rest.first = run.end;
    }
    if (!wish->is_urgent)
        call_for_work();
    pthread_mutex_unlock(&lock);
    return is_queued;
}

/* Reading. */

static pinfeed_status wait_for(fetch *one, pinfeed_error *error) {
    while (one->state == FETCHING) {
        uint64_t until = pf_now() + WAIT_STEP;
        struct timespec deadline = {(time_t)(until / PF_SECOND), (long)(until % PF_SECOND)};
        pthread_cond_timedwait(&one->arrived, &lock, &deadline);
        pthread_mutex_unlock(&lock); /* the program's callback may call the library */
        pinfeed_status status = pf_wait_check(error);
        pthread_mutex_lock(&lock);
        PF_TRY(status);
    }
    return PINFEED_OK;
}

/* PINFEED_END if its maker was cancelled, which is no failure of this reader's. */
static pinfeed_status complete(fetch *one, pinfeed_error *error) {
    bool makes_it = one->state == QUEUED;
    if (makes_it || one->state == FETCHING) {
        uint64_t began = pf_now();
        if (!pool.idle && pool.started >= pool.width && pool.latest_duration < SLOW_FETCH &&
            pool.lists[QUEUED].count > makes_it)
            pool.width = PF_MIN(pool.width + pool.width / 2, MOST_THREADS);
        pinfeed_status status = PINFEED_OK;
        if (makes_it) {
            make_room_for(one);
            make_fetch(one);
        } else {
            call_for_work();
            status = wait_for(one, error);
        }
        waited += pf_now() - began;
        PF_TRY(status);
    }
    if (one->status == PINFEED_OK)
        return PINFEED_OK;
    if (one->state != DROPPED)
        withdraw(one);
    if (one->status == PINFEED_ERROR_USAGE && !makes_it)
        return PINFEED_END;
    return one->failure ? pf_error_copy(error, one->failure) : PF_NO_MEMORY(error);
}

static void note_read(fetch *one, pf_pages pages) {
    /* Outside a loader, hints stand for a walk that reads only some of the bytes. */
    pf_set_pages(&one->unread, one->hinter ? overlap(pages, one->piece.pages) : one->piece.pages,
                 false);
    pool.latest_turn_read = PF_MAX(pool.latest_turn_read, one->turn);
    if (one->state != DROPPED && (one->state != AWAITED || !is_awaited(one)))
        file_away(one);
}

pinfeed_status pf_pool_take(pf_origin *origin, pf_pages *pages, const pf_piece **piece,
                            pinfeed_error *error) {
    pinfeed_status status = PINFEED_END;
    *piece = NULL;
    pthread_mutex_lock(&lock);
    while (status == PINFEED_END) {
        fetch *one = fetch_at(origin, find(origin, pages->first));
        if (!one || one->piece.pages.first > pages->first) {
            pages->end = one ? PF_MIN(one->piece.pages.first, pages->end) : pages->end;
            status = PINFEED_OK;
            break;
        }
        one->users++;
        if ((status = complete(one, error)) == PINFEED_OK) {
            note_read(one, *pages);
            *piece = &one->piece;
        } else {
            leave(one);
        }
    }
    pthread_mutex_unlock(&lock);
    return status;
}

void pf_pool_give_back(const pf_piece *piece) {
    fetch *one = (fetch *)piece;
    pthread_mutex_lock(&lock);
    leave(one);
    call_for_work();
    pthread_mutex_unlock(&lock);
}

uint64_t pf_pool_arrival(pf_origin *origin, uint64_t page) {
    pthread_mutex_lock(&lock);
    const fetch *one = fetch_at(origin, find(origin, page));
    uint64_t time = one && one->piece.pages.first <= page && one->state > FETCHING ? one->since : 0;
    pthread_mutex_unlock(&lock);
    return time;
}

/* Ending. */

/* Waits until no thread works for the origin, or for the hinter. */
static void cancel_fetches(const pf_origin *origin, const pf_hinter *hinter) {
    for (bool found = true; found;) {
        found = false;
        for (fetching_thread *one = pool.threads; one < pool.threads + pool.started; one++)
            if (origin ? one->origin == origin : one->hinter == hinter) {
                one->cancelled = true;
                found = true;
            }
        if (found)
            pthread_cond_wait(&pool.fetch_ended, &lock);
    }
}

void pf_forget_hints(const pf_hinter *hinter, bool is_final) {
    pthread_mutex_lock(&lock);
    for (state from = QUEUED; from <= AWAITED; from++)
        for (fetch *next = pool.lists[from].first, *one; (one = next);) {
            next = one->next;
            if (one->hinter != hinter)
                continue;
            one->unread = (pf_page_set){0};
            if (from == QUEUED)
                drop(one);
            else if (from == AWAITED)
                move(one, SPARE);
        }
    if (is_final)
        cancel_fetches(NULL, hinter);
    pthread_mutex_unlock(&lock);
}

static void end_threads(void) {
    pool.is_ending = true;
    pthread_cond_broadcast(&pool.has_work);
    size_t count = pool.started;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++)
        pthread_join(pool.threads[i].thread, NULL);
    pthread_mutex_lock(&lock);
    pool.started = 0;
    pool.is_ending = pool.has_lookout = false;
    pool.width = FIRST_WIDTH;
    while (pool.buffer_count)
        free(pool.buffers[--pool.buffer_count]);
}

static void drop_all(pf_origin *origin, bool only_queued) {
    for (size_t place = count_fetches(origin); place--;)
        if (!only_queued || fetch_at(origin, place)->state == QUEUED)
            drop(fetch_at(origin, place));
}

void pf_origin_end(pf_origin *origin) {
    pthread_mutex_lock(&lock);
    drop_all(origin, true);
    cancel_fetches(origin, NULL);
    drop_all(origin, false);
    free(origin->fetches.data);
    if (!--pool.origins && !pool.is_ending)
        end_threads();
    call_for_work();
    pthread_mutex_unlock(&lock);
}

/* Forking. */

static void before_fork(void) {
    pthread_mutex_lock(&lock);
}

static void in_parent(void) {
    pthread_mutex_unlock(&lock);
}

/* The child has none of the threads that were fetching, waiting or copying. */
static void in_child(void) {
    for (state from = DROPPED + 1; from--;)
        for (fetch *next = pool.lists[from].first, *one; (one = next);) {
            next = one->next;
            one->users = 0;
            pthread_cond_init(&one->arrived, &monotonic);
            if (from == DROPPED)
                free_if_unused(one);
            else if (from == AWAITED)
                move(one, SPARE);
            else if (from < AWAITED)
                drop(one);
        }
    pool.started = pool.idle = 0;
    pool.is_ending = pool.has_lookout = false;
    pool.has_work = pool.fetch_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pthread_mutex_unlock(&lock);
}

static void set_up(void) {
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_atfork(before_fork, in_parent, in_child);
}

void pf_origin_begin(pf_origin *origin) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    origin->fetches = (pf_bytes){0};
    origin->usual_size = PF_REGION;
    pthread_mutex_lock(&lock);
    pool.origins++;
    pthread_mutex_unlock(&lock);
}
