#include "loader/patches.h"

#include "ops/routines/patch.h"

static void draw(const pf_chain *chain, const pf_patching *patching, uint64_t key,
                 pf_actions *actions) {
    /* The layout has checked all that can fail but the count, and extra regions may be left out. */
    if (pf_chain_draw(chain, PF_ALL_OPS, patching->form, key, actions, NULL) != PINFEED_OK)
        actions->count = PF_MIN(actions->count, PF_MAX_ACTIONS);
}

static void draw_row(const pf_patched *field, uint32_t row, pf_actions *actions) {
    uint64_t key = pf_derive(field->keys[row], field->patching->view);
    draw(&field->layout->tail->rows, field->patching, key, actions);
    for (size_t i = 0; i < actions->count; i++)
        ((pinfeed_patch *)actions->list[i].parameters)->row = row;
}

static void draw_batch(const pf_patched *field, pf_actions *actions) {
    draw(&field->layout->tail->batches, field->patching, field->keys[0], actions);
}

static const pinfeed_patch *patch_at(const pf_actions *actions, size_t index) {
    return (const pinfeed_patch *)actions->list[index].parameters;
}

void pf_erase_row(const pf_patched *field, uint32_t row) {
    pf_actions actions;
    draw_row(field, row, &actions);
    for (size_t i = 0; i < actions.count; i++)
        pf_run_patch(&field->target, patch_at(&actions, i), 0, patch_at(&actions, i)->height, NULL);
}

void pf_mix_lines(const pf_patched *field, uint64_t first, uint64_t end) {
    pf_actions actions;
    draw_batch(field, &actions);
    for (size_t i = 0; i < actions.count; i++) {
        const pinfeed_patch *patch = patch_at(&actions, i);
        uint64_t from = PF_MAX(first, patch->y), to = PF_MIN(end, patch->y + patch->height);
        if (from < to)
            pf_run_patch(&field->target, patch, (uint32_t)(from - patch->y), (uint32_t)(to - from),
                         field->blank);
    }
}

void pf_mix_labels(const pf_patched *field, float *labels, uint64_t classes) {
    pinfeed_patch_target target = {.dtype = PINFEED_FLOAT32,
                                   .rows = field->target.rows,
                                   .channels = 1,
                                   .row_stride = classes,
                                   .y_stride = classes,
                                   .x_stride = 1};
    target.buffer = labels;
    pf_actions actions;
    draw_batch(field, &actions);
    for (size_t i = 0; i < actions.count; i++) {
        pinfeed_patch blend = {
            .kind = PINFEED_PATCH_BLEND, .width = (uint32_t)classes, .height = 1};
        memcpy(blend.values, patch_at(&actions, i)->values, sizeof blend.values);
        pf_run_patch(&target, &blend, 0, 1, field->blank);
    }
}

typedef struct launcher {
    const pf_patched *field;
    void *queue;
    void (*record)(void *user, void *event);
    void *user;
    pinfeed_patch waiting[PINFEED_MAX_PATCHES];
    uint32_t count;
} launcher;

static pinfeed_status launch(launcher *self, pinfeed_error *error) {
    const pf_patched *field = self->field;
    if (!self->count)
        return PINFEED_OK;
    void *done = NULL;
    PF_TRY(field->layout->backend->run_patches(field->layout->handle, self->queue,
                                               field->patching->prepared, &field->target,
                                               self->waiting, self->count, &done, error));
    self->count = 0;
    self->record(self->user, done);
    return PINFEED_OK;
}

pinfeed_status pf_submit_patches(const pf_patched *field, void *queue,
                                 void (*record)(void *user, void *event), void *user,
                                 pinfeed_error *error) {
    launcher self = {field, queue, record, .user = user};
    pf_actions actions;
    /* One command's patches may not overlap, so it takes each row's first, then each one's second.
     */
    for (size_t turn = 0, turns = 1; turn < turns; turn++) {
        for (uint32_t row = 0; row < field->target.rows; row++) {
            draw_row(field, row, &actions);
            turns = PF_MAX(turns, actions.count);
            if (turn < actions.count)
                self.waiting[self.count++] = *patch_at(&actions, turn);
            if (self.count == PINFEED_MAX_PATCHES)
                PF_TRY(launch(&self, error));
        }
        PF_TRY(launch(&self, error));
    }
    draw_batch(field, &actions);
    for (size_t i = 0; i < actions.count; i++) {
        self.waiting[self.count++] = *patch_at(&actions, i);
        PF_TRY(launch(&self, error));
    }
    return PINFEED_OK;
}

size_t pf_patch_commands(const pf_layout *layout) {
    size_t commands = 0;
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i].patching.prepared)
            commands += PF_MAX_ACTIONS * (pf_divide_up(layout->rows, PINFEED_MAX_PATCHES) + 1) + 1;
    return commands;
}
