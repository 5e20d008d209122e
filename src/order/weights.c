/* Owns the classes, each member's class number in as few bits as hold it, and the running sum at
 * the end of each group of members. A draw finds its group, and adds that group's weights again.
 * Weights that seldom repeat have no classes, and groups of one. */
#include "order/weights.h"

#include "base/error.h"
#include "base/random.h"
#include "base/util.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 32, FIRST_CLASSES = 16, MEMBERS_FOR_A_WEIGHT = 16, MOST_WEIGHTS = 1 << 16 };

typedef struct weight_class {
    uint64_t key;  /* a label, or a weight's bits */
    double weight; /* until labels are balanced, how many members have it */
} weight_class;

struct pf_weights {
    uint64_t members, added, budget;
    double *sums;
    unsigned code_bits; /* 0 without classes */
    uint8_t *codes;
    weight_class *classes;
    size_t class_count, class_capacity;
    uint32_t *slots; /* a hash table of twice that capacity: a class's number plus one, or 0 */
};

static uint64_t count_sums(const pf_weights *self) {
    return self->code_bits ? pf_divide_up(self->members, GROUP) : self->members;
}

/* A code is read as a whole word, so one more follows the last. */
static size_t code_bytes(uint64_t members, unsigned bits) {
    return pf_divide_up(members, 8) * bits + sizeof(uint64_t);
}

uint64_t pf_weights_held_bytes(const pf_weights *self) {
    if (!self)
        return 0;
    return count_sums(self) * sizeof *self->sums + code_bytes(self->members, self->code_bits) +
           self->class_capacity * (sizeof *self->classes + 2 * sizeof *self->slots);
}

static pinfeed_status check_budget(const pf_weights *self, unsigned code_bits, size_t classes,
                                   pinfeed_error *error) {
    pf_weights wanted = {.members = PF_MIN(self->members, UINT64_MAX / 16),
                         .code_bits = code_bits,
                         .class_capacity = classes};
    uint64_t bytes = pf_weights_held_bytes(&wanted);
    if (bytes <= self->budget && classes < UINT32_MAX)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                   "drawing from %" PRIu64 " samples by `weights` or `balance` needs at least %s, "
                   "but the memory budget is %s; raise `memory_budget`",
                   self->members, pf_size_text(bytes).text, pf_size_text(self->budget).text);
}

static inline size_t code_at(const uint8_t *codes, unsigned bits, uint64_t member) {
    uint64_t word, at = member * bits;
    memcpy(&word, codes + at / 8, sizeof word);
    return word >> at % 8 & (((uint64_t)1 << bits) - 1);
}

static void set_code(uint8_t *codes, unsigned bits, uint64_t member, uint64_t code) {
    uint64_t word, at = member * bits;
    memcpy(&word, codes + at / 8, sizeof word);
    word = (word & ~((((uint64_t)1 << bits) - 1) << at % 8)) | code << at % 8;
    memcpy(codes + at / 8, &word, sizeof word);
}

static inline double class_weight(const pf_weights *self, uint64_t member) {
    return self->classes[code_at(self->codes, self->code_bits, member)].weight;
}

static pinfeed_status widen_codes(pf_weights *self, pinfeed_error *error) {
    unsigned bits = self->code_bits;
    PF_TRY(check_budget(self, bits + 1, self->class_capacity, error));
    size_t before = self->codes ? code_bytes(self->members, bits) : 0;
    size_t after = code_bytes(self->members, bits + 1);
    uint8_t *codes = realloc(self->codes, after);
    if (!codes)
        return PF_NO_MEMORY(error);
    memset(codes + before, 0, after - before);
    for (uint64_t member = self->added; member--;)
        set_code(codes, bits + 1, member, code_at(codes, bits, member));
    self->codes = codes;
    self->code_bits++;
    return PINFEED_OK;
}

static uint32_t *find_slot(const pf_weights *self, uint64_t key) {
    size_t mask = 2 * self->class_capacity - 1, at = pf_mix(key) & mask;
    while (self->slots[at] && self->classes[self->slots[at] - 1].key != key)
        at = (at + 1) & mask;
    return &self->slots[at];
}

static pinfeed_status grow_classes(pf_weights *self, pinfeed_error *error) {
    size_t capacity = PF_MAX(2 * self->class_capacity, FIRST_CLASSES);
    PF_TRY(check_budget(self, self->code_bits, capacity, error));
    weight_class *classes = realloc(self->classes, capacity * sizeof *classes);
    if (!classes)
        return PF_NO_MEMORY(error);
    self->classes = classes;
    free(self->slots);
    if (!(self->slots = calloc(2 * capacity, sizeof *self->slots)))
        return PF_NO_MEMORY(error);
    self->class_capacity = capacity;
    for (size_t i = 0; i < self->class_count; i++)
        *find_slot(self, classes[i].key) = (uint32_t)i + 1;
    return PINFEED_OK;
}

pinfeed_status pf_weights_create(uint64_t members, uint64_t budget, pf_weights **out,
                                 pinfeed_error *error) {
    pf_weights *self = *out = malloc(sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    *self = (pf_weights){.members = members, .budget = budget};
    PF_TRY(widen_codes(self, error));
    return grow_classes(self, error);
}

static void drop_classes(pf_weights *self) {
    free(self->codes);
    free(self->classes);
    free(self->slots);
    self->codes = NULL;
    self->classes = NULL;
    self->slots = NULL;
    self->code_bits = 0;
    self->class_count = self->class_capacity = 0;
}

void pf_weights_destroy(pf_weights *self) {
    if (!self)
        return;
    drop_classes(self);
    free(self->sums);
    free(self);
}

/* Puts the next member into the key's class. */
static pinfeed_status add_member(pf_weights *self, uint64_t key, weight_class **joined,
                                 pinfeed_error *error) {
    uint32_t number = *find_slot(self, key);
    if (!number) {
        if (self->class_count >> self->code_bits)
            PF_TRY(widen_codes(self, error));
        if (self->class_count == self->class_capacity)
            PF_TRY(grow_classes(self, error));
        self->classes[self->class_count++] = (weight_class){key, 0};
        *find_slot(self, key) = number = (uint32_t)self->class_count;
    }
    set_code(self->codes, self->code_bits, self->added++, number - 1);
    *joined = &self->classes[number - 1];
    return PINFEED_OK;
}

pinfeed_status pf_weights_add_label(pf_weights *self, int64_t label, pinfeed_error *error) {
    weight_class *joined;
    PF_TRY(add_member(self, (uint64_t)label, &joined, error));
    joined->weight++;
    return PINFEED_OK;
}

void pf_weights_balance(pf_weights *self, bool negative_is_missing) {
    for (weight_class *each = self->classes; each < self->classes + self->class_count; each++)
        each->weight = negative_is_missing && (int64_t)each->key < 0 ? 0 : 1 / each->weight;
}

/* From here on `sums` holds each member's own weight, until they are summed. */
static pinfeed_status spell_out(pf_weights *self, pinfeed_error *error) {
    PF_TRY(check_budget(self, 0, 0, error));
    if (!(self->sums = malloc(self->members * sizeof *self->sums)))
        return PF_NO_MEMORY(error);
    for (uint64_t member = 0; member < self->added; member++)
        self->sums[member] = class_weight(self, member);
    drop_classes(self);
    return PINFEED_OK;
}

pinfeed_status pf_weights_add(pf_weights *self, double weight, pinfeed_error *error) {
    if (self->class_count > PF_MIN(self->members / MEMBERS_FOR_A_WEIGHT, MOST_WEIGHTS - 1))
        PF_TRY(spell_out(self, error));
    if (!self->code_bits) {
        self->sums[self->added++] = weight;
        return PINFEED_OK;
    }
    uint64_t key;
    memcpy(&key, &weight, sizeof key);
    weight_class *joined;
    PF_TRY(add_member(self, key, &joined, error));
    joined->weight = weight;
    return PINFEED_OK;
}

pinfeed_status pf_weights_sum(pf_weights *self, uint64_t *hash, pinfeed_error *error) {
    if (!self->sums && !(self->sums = calloc(PF_MAX(count_sums(self), 1), sizeof *self->sums)))
        return PF_NO_MEMORY(error);
    double total = 0;
    uint64_t folded = pf_derive(*hash, self->members * sizeof total), bits;
    for (uint64_t member = 0; member < self->members; member++) {
        total += self->code_bits ? class_weight(self, member) : self->sums[member];
        self->sums[self->code_bits ? member / GROUP : member] = total;
        memcpy(&bits, &total, sizeof bits);
        folded = pf_hash_word(folded, bits);
    }
    *hash = folded;
    /* Below this, the point that a draw picks could round to zero. */
    if (total > 0x1p-960 && isfinite(total))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the weights sum to %g; at least one must be positive, and the sum finite",
                   total);
}

uint64_t pf_weights_pick(const pf_weights *self, double share) {
    uint64_t low = 0, high = count_sums(self) - 1;
    /* The point is above zero, so the first sum that reaches it has a weight of its own. */
    double point = share * self->sums[high];
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (self->sums[middle] >= point)
            high = middle;
        else
            low = middle + 1;
    }
    if (!self->code_bits)
        return low;
    double total = low ? self->sums[low - 1] : 0;
    uint64_t member = low * GROUP;
    for (uint64_t last = PF_MIN(member + GROUP, self->members) - 1; member < last; member++) {
        total += class_weight(self, member);
        if (total >= point)
            break;
    }
    return member;
}
