/* A table with no Arrow library, whose groups are windows on static arrays. Row r has id r, the
 * list r % 5 .. 4, and the kind "even" or "odd". It allocates nothing. */
#ifndef TESTS_SUPPORT_MOCK_TABLE_H
#define TESTS_SUPPORT_MOCK_TABLE_H

#include <pinfeed/table.h>

#include <stdatomic.h>

enum { MOCK_ROWS = 1 << 15, MOCK_GROUPS = 256, MOCK_COLUMNS = 3 };

typedef struct mock_table {
    int64_t group_rows;
    uint64_t group_bytes; /* that it claims */
    atomic_int loads, live, most_live, destroyed;
    int64_t rows[MOCK_GROUPS];
} mock_table;

static int64_t mock_ids[MOCK_ROWS];
static int32_t mock_starts[MOCK_ROWS], mock_sizes[MOCK_ROWS];
static int8_t mock_kinds[MOCK_ROWS];

#define MOCK_ARRAY(count, ...)                                                                     \
    .length = (count), .buffers = (const void *[]){NULL, __VA_ARGS__},                             \
    .n_buffers = sizeof((const void *[]){NULL, __VA_ARGS__}) / sizeof(void *)

static struct ArrowArray mock_items = {MOCK_ARRAY(5, (int16_t[]){0, 1, 2, 3, 4})};
static struct ArrowArray mock_names = {MOCK_ARRAY(2, (int32_t[]){0, 4, 7}, "evenodd")};
static struct ArrowArray mock_columns[MOCK_COLUMNS] = {
    {MOCK_ARRAY(MOCK_ROWS, mock_ids)},
    {MOCK_ARRAY(MOCK_ROWS, mock_starts, mock_sizes), .n_children = 1,
     .children = (struct ArrowArray *[]){&mock_items}},
    {MOCK_ARRAY(MOCK_ROWS, mock_kinds), .dictionary = &mock_names}};
/* For each set of columns, as bits. */
static struct ArrowArray *mock_children[1 << MOCK_COLUMNS][MOCK_COLUMNS];

static const struct ArrowSchema mock_schema = {
    "+s", .n_children = MOCK_COLUMNS,
    .children = (struct ArrowSchema *[]){
        &(struct ArrowSchema){"l", .name = "id"},
        &(struct ArrowSchema){"+vl", "list", .n_children = 1,
                              .children =
                                  (struct ArrowSchema *[]){&(struct ArrowSchema){.format = "s"}}},
        &(struct ArrowSchema){"c", "kind", .dictionary = &(struct ArrowSchema){.format = "u"}}}};

static void mock_release(struct ArrowArray *array) {
    ((mock_table *)array->private_data)->live--;
    array->release = NULL;
}

static pinfeed_status mock_load(void *user, pinfeed_group_load *load, pinfeed_error *problem) {
    (void)problem;
    static const void *no_nulls[1];
    mock_table *self = user;
    unsigned set = 0;
    for (size_t i = 0; i < load->column_count; i++)
        set |= 1u << load->columns[i];
    load->array = (struct ArrowArray){self->group_rows,
                                      .offset = (int64_t)load->group * self->group_rows,
                                      .n_buffers = 1,
                                      .n_children = (int64_t)load->column_count,
                                      no_nulls,
                                      mock_children[set],
                                      .release = mock_release,
                                      self};
    load->bytes = self->group_bytes;
    self->loads += !load->brief;
    for (int live = ++self->live, most = self->most_live; most < live;)
        atomic_compare_exchange_weak(&self->most_live, &most, live);
    return PINFEED_OK;
}

static void mock_destroy(void *user) {
    ((mock_table *)user)->destroyed++;
}

static inline pinfeed_table mock_describe(mock_table *self, size_t groups) {
    for (int row = 0; row < MOCK_ROWS; row++) {
        mock_ids[row] = row;
        mock_sizes[row] = 5 - (mock_starts[row] = row % 5);
        mock_kinds[row] = (int8_t)(row % 2);
    }
    for (unsigned set = 0; set < 1u << MOCK_COLUMNS; set++)
        for (unsigned column = 0, count = 0; column < MOCK_COLUMNS; column++)
            if (set >> column & 1)
                mock_children[set][count++] = &mock_columns[column];
    for (size_t i = 0; i < groups; i++)
        self->rows[i] = self->group_rows;
    return *PINFEED_TABLE(.resident = !self->group_bytes, .schema = &mock_schema,
                          .group_rows = self->rows, .group_count = groups, .user = self,
                          .load = mock_load, .destroy = mock_destroy);
}

#endif
