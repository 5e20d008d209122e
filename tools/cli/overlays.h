/* What preview adds to a batch's images: captions, masks and boxes. */
#ifndef CLI_OVERLAYS_H
#define CLI_OVERLAYS_H

#include "drawing.h"

#include <pinfeed/pinfeed.h>

/* A batch that was read back. It starts with only the first two members set. */
typedef struct fetched_batch {
    const pinfeed_source *source;
    const pinfeed_batch *batch;
    void **data; /* for each of the batch's fields, of which the source's come first */
} fetched_batch;

/* Returns the exit status. End it after a failure too. */
int fetched_batch_read(fetched_batch *self);
void fetched_batch_end(fetched_batch *self);

/* Which view a field is of those that have its stored name; 0 if it is no view. */
size_t view_number(const pinfeed_source *source, size_t field);

/* As many whole characters of a row as fit, on one line. False if the field is no text. */
bool row_text(const pinfeed_batch *batch, size_t field, size_t row, char *out, size_t capacity);

/* The start of the row's text, or else its class or label, or else its sample's number. */
typedef struct caption {
    char text[64];
} caption;
caption caption_of(const fetched_batch *self, size_t row);

/* Draws the masks and boxes of one view of a row over its image. */
void draw_targets(const fetched_batch *self, size_t row, size_t view, const canvas *tile,
                  int64_t scale);

#endif
