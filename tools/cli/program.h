/* The whole command, which the Python package also holds, so as to run it with its reader of
 * tables. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

/* Gives the exit status. It takes over the process's signals and streams, so call it once. */
int program_run(int argc, char **argv);

#endif
