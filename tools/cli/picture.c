#include "picture.h"

#include "failure.h"

#ifdef CLI_HAVE_PNG

#include <errno.h>
#include <png.h>
#include <string.h>

int picture_write_png(const picture *image, const char *path) {
    FILE *file = fopen(path, "wbe");
    if (!file)
        return fail_run("cannot write %s: %s", path, strerror(errno));
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->width,
                     .height = (png_uint_32)image->height,
                     .format = PNG_FORMAT_RGB};
    bool encoded = png_image_write_to_stdio(&png, file, 0, image->pixels, 0, NULL);
    int code = ferror(file) ? errno : 0;
    if (fclose(file) != 0 && code == 0)
        code = errno;
    if (code || !encoded)
        return fail_run("cannot write %s: %s", path, code ? strerror(code) : png.message);
    return 0;
}

#else

int picture_write_png(const picture *image, const char *path) {
    (void)image;
    return fail_run("cannot write %s: this pinfeed was built without PNG support; install "
                    "libpng-dev and rebuild with -Dpng=enabled",
                    path);
}

#endif
