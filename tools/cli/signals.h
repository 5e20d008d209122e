/* SIGINT, SIGTERM, and the SIGBUS of a mapped file that was truncated.
 *
 * While a loader is attached, they cancel it and leave the rest to the main thread. At any other
 * time nothing is worth finishing, and they end the process at once with the right status. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <pinfeed/pinfeed.h>

/* Writes to standard error, as a handler may. */
void signals_say(const char *text);

/* Makes a closed pipe or a file size limit an error of the write, and not a signal. */
void signals_ignore_write_failures(void);
void signals_install(void);
/* Ends the thread that signals_install() starts. Attaching a loader does so too. */
void signals_stop_listening(void);

/* Until a loader is attached, ending at once renames `from` to `to` first. They are borrowed. */
void signals_rename_on_exit(const char *from, const char *to);

void signals_attach(pinfeed_loader *loader);
/* After this the loader may be destroyed. */
void signals_detach(void);

/* The exit status that a signal has asked for, or 0. */
int signals_status(void);
/* Whether a thread is stuck on a truncated file, so that the loader cannot be destroyed. */
bool signals_thread_is_lost(void);

#endif
