/* Shared memory that moves to the host on a page fault, as in Intel's driver. */
#ifndef SIMDEVICE_MIGRATION_H
#define SIMDEVICE_MIGRATION_H

/* Installs the SIGSEGV handler. Like that driver, the layer never installs it again. */
void migration_start(void);
/* See simdevice.h. */
volatile char *migration_page(void);

#endif
