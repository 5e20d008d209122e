/* What the usual titles of a list's columns mean. */
#ifndef PF_FORMATS_LIST_TITLES_H
#define PF_FORMATS_LIST_TITLES_H

#include "formats/list/csv.h"

typedef enum pf_title {
    PF_TITLE_PATH,
    PF_TITLE_SOUND,
    PF_TITLE_TEXT,
    PF_TITLE_ID,
    PF_TITLE_SURE_LABEL,
    PF_TITLE_LIKELY_LABEL,
    PF_TITLE_UNLIKELY_LABEL,
    PF_TITLE_ROW_NUMBER,
    PF_TITLE_SOUND_FACT,
    PF_TITLE_TAGS,
    PF_TITLE_START,
} pf_title;

/* Case, spaces, dashes, underscores and a leading # do not count. */
bool pf_has_title(const pf_csv_row *header, size_t column, pf_title title);

#endif
