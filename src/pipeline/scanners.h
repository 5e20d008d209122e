/* Reading the header of every encoded row of a stage, on several threads, while it is opened.
 *
 * What each header says is kept in the disk cache with its row's version, in pages of rows. A later
 * scan reads only the rows whose versions have changed. */
#ifndef PF_PIPELINE_SCANNERS_H
#define PF_PIPELINE_SCANNERS_H

#include "pipeline/stage.h"

/* Saved state depends on it. */
enum { PF_START_BYTES = 4096 };

/* All zeros for a row that is bad. */
typedef union pf_row_facts {
    struct {
        uint32_t width, height; /* upright */
        uint32_t traits;
    } image;
    struct {
        uint64_t frames;
        uint32_t rate, channels;
    } sound;
} pf_row_facts;

typedef struct pf_scan {
    const char *task; /* for progress */
    const char *kind; /* of the facts, for their keys */
    /* Gets zeros to fill in. PINFEED_END asks for more of a file that is not whole. */
    pinfeed_status (*read)(const pf_encoded *file, pf_row_facts *facts, pinfeed_error *error);
    /* Whether read() could have given these. */
    bool (*are_possible)(const pf_row_facts *facts);
} pf_scan;

/* Sets *facts to an array with an element for each row. Free it after a failure too. An I/O error
 * is a failure, since it may pass, and what was learned without that row could prove wrong. */
pinfeed_status pf_scan_all(const pf_stage *stage, const pf_scan *scan, pf_row_facts **facts,
                           pinfeed_error *error);
/* One row, of which bad data is a failure too. */
pinfeed_status pf_scan_row(pf_stage_reader *reader, const pf_scan *scan, int64_t index,
                           pf_row_facts *facts, pinfeed_error *error);
/* For a scan that found no good row: says why not. `plural` is as "images". */
pinfeed_status pf_refuse_all_rows(pf_stage_reader *reader, const pf_scan *scan, const char *plural,
                                  pinfeed_error *error);
/* What that puts before the first row's failure. */
void pf_count_unreadable(const pf_stage *stage, const char *plural, pinfeed_error *error);

/* Before `count` evenly spread rows are read one by one: lets a remote storage fetch them at once.
 */
void pf_hint_spread(pf_stage_reader *reader, int64_t count);
static inline int64_t pf_spread_row(const pf_stage *stage, int64_t number, int64_t count) {
    return number * stage->inner->length / count;
}

#endif
