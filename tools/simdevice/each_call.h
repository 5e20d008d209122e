/* Applies EACH(name) to every call in the list, and undefines it. */
#define QUERY(name, ...) EACH(name)
#define ACTION(name, ...) EACH(name)
#define CREATE(name, ...) EACH(name)
#define COMMAND(name, ...) EACH(name)
#define COUNTED(retain, release, ...) EACH(retain) EACH(release)
#define SPECIAL(name) EACH(name)
#include "call_list.h"
#undef EACH
