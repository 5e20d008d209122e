#include "order/order.h"

#include "base/util.h"

/* Each use of randomness has a key of its own. */
enum { KEY_SHUFFLE = 1, KEY_AUGMENT = 2, KEY_DRAW = 3, KEY_WINDOW = 4, KEY_ROTATE = 5 };
enum { BLOCKS_IN_WINDOW = 32, ENOUGH_BLOCKS = 24 };

static bool custom_step(const pf_order *order, pf_cursor at, pf_step *step) {
    size_t low = 0;
    size_t high = order->batch_count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (order->batch_ends[middle] > at.position)
            high = middle;
        else
            low = middle + 1;
    }
    *step = (pf_step){at, order->batch_ends[low], (uint32_t)(order->batch_ends[low] - at.position)};
    return true;
}

bool pf_order_step(const pf_order *order, uint64_t length, pf_cursor at, pf_step *step) {
    if (at.position >= length)
        return false;
    if (order->batch_ends)
        return custom_step(order, at, step);
    uint64_t left = length - at.position;
    uint64_t full = (uint64_t)order->batch_size * order->world_size;
    *step = (pf_step){at, at.position + PF_MIN(left, full), order->batch_size};
    if (left < full && order->last_batch == PINFEED_LAST_BATCH_KEEP)
        step->rows = (uint32_t)pf_divide_up(left, order->world_size);
    return left >= full || order->last_batch != PINFEED_LAST_BATCH_DROP;
}

uint64_t pf_order_contiguous_position(const pf_order *order, pf_cursor start, uint32_t row) {
    start.position += (uint64_t)(row - row % order->batch_size) * order->world_size;
    pf_step step = {.rows = order->batch_size};
    pf_order_step(order, order->length, start, &step);
    return start.position + (uint64_t)order->rank * step.rows + row % order->batch_size;
}

uint64_t pf_order_step_count(const pf_order *order) {
    if (order->batch_ends)
        return order->batch_count;
    uint64_t full = (uint64_t)order->batch_size * order->world_size;
    return order->last_batch == PINFEED_LAST_BATCH_DROP ? order->length / full
                                                        : pf_divide_up(order->length, full);
}

uint32_t pf_order_longest_step(const pf_order *order) {
    uint32_t longest = 0;
    pf_step step = {0};
    while (pf_order_step(order, order->length, (pf_cursor){0, step.end}, &step)) {
        longest = PF_MAX(longest, step.rows);
        if (!order->batch_ends)
            break;
    }
    return longest;
}

int64_t pf_order_member(const pf_order *order, uint64_t member) {
    uint64_t entry =
        order->is_split ? pf_permute(&order->split, order->split_start + member) : member;
    return order->pool ? order->pool[entry] : (int64_t)entry;
}

static uint64_t draw(const pf_epoch_keys *epoch, uint64_t position) {
    pf_random random = {pf_derive(pf_derive(epoch->key, KEY_DRAW), position)};
    return pf_weights_pick(epoch->order->weights, 1 - pf_random_unit(&random));
}

/* No window is thin that has as many blocks as a block has rows: of its T rows, a block then makes
 * up at most the square root of T, which is what chance does to T independent rows. */
bool pf_order_has_thin_window(const pf_order *order) {
    uint64_t blocks = order->block_size ? pf_divide_up(order->members, order->block_size) : 0;
    uint64_t last = blocks % BLOCKS_IN_WINDOW;
    return !order->mixture && blocks > BLOCKS_IN_WINDOW && last &&
           last < PF_MIN(order->block_size, ENOUGH_BLOCKS);
}

void pf_order_swap_windows(pf_order *order) {
    order->even_windows = !order->even_windows;
    order->fingerprint ^= PF_EVEN_WINDOWS_MARK;
}

bool pf_order_can_follow(const pf_order *order, uint64_t fingerprint) {
    return fingerprint == order->fingerprint ||
           (pf_order_has_thin_window(order) &&
            fingerprint == (order->fingerprint ^ PF_EVEN_WINDOWS_MARK));
}

/* Even windows differ by one block at most, and the longer ones come last. */
static void enter_window(pf_epoch_keys *epoch, uint64_t position) {
    const pf_order *order = epoch->order;
    uint64_t block = position / order->block_size;
    uint64_t blocks = pf_divide_up(order->members, order->block_size);
    uint64_t length = BLOCKS_IN_WINDOW, shorter = 0; /* windows have one block less than that */
    if (order->even_windows) {
        uint64_t windows = blocks / BLOCKS_IN_WINDOW;
        length = blocks / windows + 1;
        shorter = windows - blocks % windows;
    }
    if (block < shorter * (length - 1)) {
        length--;
        shorter = 0;
    }
    uint64_t window = (block + shorter) / length;
    uint64_t first = window * length - shorter;
    uint64_t end = first + length < blocks ? (first + length) * order->block_size : order->members;
    epoch->window_start = first * order->block_size;
    pf_permutation_init(&epoch->within, end - epoch->window_start,
                        pf_derive(pf_derive(epoch->key, KEY_WINDOW), window));
}

/* Blocks are shuffled, then the rows within each window of blocks. The incomplete block stays
 * last, so each epoch rotates the members to give it other rows. */
static uint64_t block_shuffle(pf_epoch_keys *epoch, uint64_t position) {
    uint64_t members = epoch->order->members;
    uint64_t block_size = epoch->order->block_size;
    if (position - epoch->window_start >= epoch->within.length)
        enter_window(epoch, position);
    uint64_t first = epoch->window_start;
    uint64_t mixed = first + pf_permute(&epoch->within, position - first);
    uint64_t block = mixed / block_size;
    if (block < epoch->shuffle.length)
        mixed = pf_permute(&epoch->shuffle, block) * block_size + mixed % block_size;
    return (mixed + pf_derive(epoch->key, KEY_ROTATE) % members) % members;
}

/* Turns positions into members. */
static void find_members(pf_epoch_keys *epoch, uint64_t *numbers, size_t count) {
    const pf_order *order = epoch->order;
    if (order->weights) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = draw(epoch, numbers[i]);
    } else if (order->block_size > 1) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = block_shuffle(epoch, numbers[i]);
    } else if (order->shuffle) {
        pf_permute_run(&epoch->shuffle, numbers, count);
    }
}

static void derive_keys(const pf_order *order, uint64_t number, pf_epoch_keys *epoch) {
    *epoch = (pf_epoch_keys){order, order->fingerprint, number, pf_derive(order->seed, number),
                             .window_start = 0};
    epoch->augment_key = pf_derive(epoch->key, KEY_AUGMENT);
    if (order->shuffle && !order->mixture)
        pf_permutation_init(&epoch->shuffle, order->members / PF_MAX(order->block_size, 1),
                            pf_derive(epoch->key, KEY_SHUFFLE));
}

/* Turns a run of a mixture's positions into samples. Those in one pass over one source are found
 * together, since they share its keys. */
static void find_mixed_samples(const pf_order *order, uint64_t epoch, uint64_t *numbers,
                               size_t count) {
    const pf_order *parts[PF_PERMUTE_RUN];
    for (size_t i = 0; i < count; i++)
        parts[i] = &order->parts[pf_mixture_draw(order->mixture, epoch, numbers[i], &numbers[i])];
    for (size_t first = 0; first < count; first++) {
        const pf_order *part = parts[first];
        if (!part)
            continue;
        uint64_t pass = numbers[first] / part->length, own[PF_PERMUTE_RUN];
        size_t places[PF_PERMUTE_RUN], found = 0;
        for (size_t i = first; i < count; i++)
            if (parts[i] == part &&
                (own[found] = numbers[i] - pass * part->length) < part->length) {
                parts[i] = NULL;
                places[found++] = i;
            }
        pf_epoch_keys keys;
        derive_keys(part, pass, &keys);
        find_members(&keys, own, found);
        int64_t start = order->mixture->parts.starts[part - order->parts];
        for (size_t i = 0; i < found; i++)
            numbers[places[i]] = (uint64_t)(start + pf_order_member(part, own[i]));
    }
}

void pf_order_samples(const pf_order *order, pf_epoch_keys *epoch, pf_cursor start,
                      uint32_t first_row, size_t count, pf_sample *samples) {
    if (epoch->order != order || epoch->fingerprint != order->fingerprint ||
        epoch->number != start.epoch)
        derive_keys(order, start.epoch, epoch);
    for (size_t done = 0; done < count; done += PF_PERMUTE_RUN) {
        uint64_t numbers[PF_PERMUTE_RUN];
        size_t run = PF_MIN(count - done, PF_PERMUTE_RUN);
        for (size_t i = 0; i < run; i++) {
            uint32_t row = first_row + (uint32_t)(done + i);
            numbers[i] = pf_order_position(order, start, row);
            if (numbers[i] >= order->length)
                numbers[i] %= order->length;
            samples[done + i] =
                (pf_sample){.random_key = pf_derive(epoch->augment_key, numbers[i]), .row = row};
        }
        if (order->mixture)
            find_mixed_samples(order, epoch->number, numbers, run);
        else
            find_members(epoch, numbers, run);
        for (size_t i = 0; i < run; i++)
            samples[done + i].index = pf_order_member(order, numbers[i]);
    }
}
