/* What can be learned from the first bytes of a stage's encoded images. Both pass over bad images,
 * which fail when their turn comes. */
#ifndef PF_PIPELINE_SCAN_H
#define PF_PIPELINE_SCAN_H

#include "pipeline/image_losses.h"
#include "pipeline/stage.h"

/* Reads every header, sets the size of each view, and adds the images' traits to *traits. It fails
 * if every image is bad. */
pinfeed_status pf_scan_sizes(pf_stage *stage, bool ignore_exif, pf_image_losses *losses,
                             unsigned *traits, pinfeed_error *error);
/* Those of the first image, or none if it is bad. */
pinfeed_status pf_scan_first_traits(const pf_stage *stage, unsigned *traits, pinfeed_error *error);
/* Folds the starts of a few rows, of images or of sound, into *hash. */
pinfeed_status pf_scan_fingerprint(const pf_stage *stage, uint64_t *hash, pinfeed_error *error);

#endif
