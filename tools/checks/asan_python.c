/* Python, linked to ASan's runtime so that it can import an instrumented extension. Preloading
 * would do too, but every program that a test starts would inherit that. */
#include <Python.h>

/* Python does not free everything at exit, and hdf5plugin gives free() memory from new[]. Other
 * programs keep both checks. */
const char *__asan_default_options(void) {
    return "detect_leaks=0:alloc_dealloc_mismatch=0";
}

int main(int argc, char **argv) {
    /* Python's own pools would hide a reference that was dropped too early. */
    setenv("PYTHONMALLOC", "malloc", 0);
    return Py_BytesMain(argc, argv);
}
