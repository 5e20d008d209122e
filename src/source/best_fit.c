#include "source/best_fit.h"

/* Every list here is a chain through an array, and ends with this. */
#define NONE UINT32_MAX

static void push(uint32_t *head, uint32_t *links, uint32_t member) {
    links[member] = *head;
    *head = member;
}

static uint32_t pop(uint32_t *head, const uint32_t *links) {
    uint32_t member = *head;
    *head = links[member];
    return member;
}

static uint32_t rest_of(const pf_best_fit *self, uint32_t document) {
    uint32_t length = self->lengths[document];
    return length < self->row_length ? length : length % self->row_length;
}

bool pf_best_fit_place(pf_best_fit *self, const uint32_t *lengths, uint32_t count,
                       uint32_t row_length) {
    if (!pf_bytes_reserve(&self->room, (2 * (size_t)row_length + 5 * (size_t)count) * sizeof count))
        return false;
    uint32_t *of_length = memset(self->room.data, 0xff, 2 * (size_t)row_length * sizeof count);
    uint32_t *with_space = of_length + row_length, *space = with_space + row_length;
    uint32_t *next_row = space + count, *last_in_row = self->last_in_row = next_row + count;
    uint32_t *links = self->earlier = last_in_row + count;
    uint32_t *long_ones = self->long_ones = links + count;
    self->lengths = lengths;
    self->row_length = row_length;
    self->whole_rows = 0;
    for (uint32_t document = 0; document < count; document++) {
        push(&of_length[rest_of(self, document)], links, document);
        if (lengths[document] >= row_length) {
            self->whole_rows += lengths[document] / row_length;
            *long_ones++ = document;
        }
    }
    /* As the length falls, rows become able to take it in falling order of their space. So a stack
     * of those has the best fit on top, and nothing is searched. */
    uint32_t able = NONE, rows = 0;
    for (uint32_t length = row_length - 1; length > 0; length--) {
        while (with_space[length] != NONE)
            push(&able, next_row, pop(&with_space[length], next_row));
        while (of_length[length] != NONE) {
            if (able == NONE) {
                space[rows] = row_length;
                last_in_row[rows] = NONE;
                push(&able, next_row, rows++);
            }
            uint32_t row = able;
            push(&last_in_row[row], links, pop(&of_length[length], links));
            if ((space[row] -= length) < length)
                push(&with_space[space[row]], next_row, pop(&able, next_row));
        }
    }
    self->rows = self->whole_rows + rows;
    return true;
}

bool pf_best_fit_list(const pf_best_fit *self, uint64_t row, pf_bytes *pieces) {
    pieces->size = 0;
    if (row < self->whole_rows) {
        const uint32_t *document = self->long_ones;
        while (row >= self->lengths[*document] / self->row_length)
            row -= self->lengths[*document++] / self->row_length;
        pf_piece piece = {*document, (uint32_t)row * self->row_length, self->row_length, 0};
        return pf_bytes_append(pieces, &piece, sizeof piece);
    }
    uint32_t offset = 0;
    for (uint32_t at = self->last_in_row[row - self->whole_rows]; at != NONE;
         at = self->earlier[at]) {
        uint32_t rest = rest_of(self, at);
        pf_piece piece = {at, self->lengths[at] - rest, rest, offset};
        if (!pf_bytes_append(pieces, &piece, sizeof piece))
            return false;
        offset += rest;
    }
    return true;
}
