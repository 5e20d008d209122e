/* --save: batches read back from the device, as .npy files. */
#ifndef CLI_SAVER_H
#define CLI_SAVER_H

#include <pinfeed/pinfeed.h>

typedef struct batch_saver batch_saver;

/* These return the exit status. */

/* Refuses a folder that holds anything. Nothing is created before the first batch. */
int saver_create(const char *folder, batch_saver **out);
/* After a failure, no file of that batch is left. */
int saver_write(batch_saver *saver, const pinfeed_batch *batch);
/* Makes the folder, if no batch did. */
int saver_finish(batch_saver *saver);
void saver_destroy(batch_saver *saver);

#endif
