/* What ops draw for one image: a list of actions, with every random choice made.
 *
 * Actions are plain data. So the host, a device, and the image's masks and boxes can each follow
 * the same list. */
#ifndef PF_OPS_ACTION_H
#define PF_OPS_ACTION_H

#include "base/cpu.h"
#include "base/util.h"
#include "ops/resample/view.h"

enum { PF_MAX_ACTIONS = 48, PF_PARAMETER_BYTES = 144, PF_MAX_PASSES = 64 /* on a device */ };

/* An image's size and the type of its pixels. */
typedef struct pf_form {
    pf_extent size;
    pf_pixel_type type;
} pf_form;

typedef struct pf_action pf_action;
struct pf_passes;

/* `input` is a whole, upright image. `out` has no gaps, and is not the input. */
typedef void pf_routine_function(const pf_action *action, const pf_picture *input, void *scratch,
                                 uint8_t *restrict out);

/* A way to compute pixels. It works in integers, so that every variant gives the same bits. */
typedef struct pf_routine {
    pf_routine_function *plain;
    pf_routine_function *avx2;                        /* or NULL */
    size_t (*scratch_bytes)(const pf_action *action); /* or NULL */
    /* In place of all those, for a program's own. It may fail, so it is never the last action. */
    pinfeed_status (*attempt)(const pf_action *action, const pf_picture *input, uint8_t *out,
                              pinfeed_error *error);
    /* The same work for a device, on uint8 pixels; see pass.h. NULL keeps the action on the host,
     * with all before it. */
    void (*add_passes)(const pf_action *action, struct pf_passes *passes);
} pf_routine;

struct pf_action {
    const pf_routine *routine; /* NULL for a sweep */
    pf_form output;
    union {
        pf_geometry geometry;                            /* of a sweep */
        _Alignas(8) char parameters[PF_PARAMETER_BYTES]; /* in the routine's own struct */
    };
};

typedef struct pf_actions {
    pf_form form; /* after the actions so far */
    size_t count; /* past PF_MAX_ACTIONS if some did not fit */
    pf_action list[PF_MAX_ACTIONS];
} pf_actions;

/* It joins the sweep before it, wherever that gives the same bits. */
void pf_add_sweep(pf_actions *actions, const pf_geometry *geometry);
/* The action gives actions->form, so a routine that changes that sets it first. */
void pf_add_routine(pf_actions *actions, const pf_routine *routine, const void *parameters,
                    size_t bytes);

static inline pf_routine_function *pf_fastest(const pf_routine *routine) {
    return routine->avx2 && pf_cpu_has_avx2() ? routine->avx2 : routine->plain;
}

/* Compiles the PF_INLINE function NAME once for each instruction set, for PF_VARIANTS(NAME). */
#define PF_VARIANT(name, suffix, ...)                                                              \
    __VA_ARGS__ static void name##_##suffix(const pf_action *action, const pf_picture *input,      \
                                            void *scratch, uint8_t *restrict out) {                \
        name(action, input, scratch, out);                                                         \
    }
#ifdef __x86_64__
#define PF_DEFINE_VARIANTS(name)                                                                   \
    PF_VARIANT(name, plain, ) PF_VARIANT(name, avx2, __attribute__((target("avx2"))))
#define PF_VARIANTS(name) .plain = name##_plain, .avx2 = name##_avx2
#else
#define PF_DEFINE_VARIANTS(name) PF_VARIANT(name, plain, )
#define PF_VARIANTS(name) .plain = name##_plain
#endif

PF_INLINE uint8_t pf_saturate(int32_t value) {
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

#endif
