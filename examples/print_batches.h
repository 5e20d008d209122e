/* What the examples of a storage and of a format share: open the inputs of a command line, and
 * print a line for each batch. An argument such as --batch_size=4 sets an option. */
#ifndef PRINT_BATCHES_H
#define PRINT_BATCHES_H

/* Returns the program's exit status. */
int print_batches(int argc, char **argv);

#endif
