#include "harness.h"

#include "formats/annotations/objects.h"
#include "formats/annotations/yolo_text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = size ? (const char *)data : "";
    for (pf_yolo_lines lines = PF_YOLO_BOXES; lines <= PF_YOLO_KEYPOINTS; lines++) {
        pf_objects found = {0};
        pinfeed_error error = {0};
        pinfeed_status status = pf_yolo_parse(text, text + size, lines, 0, &found.objects, &error);
        if (status != PINFEED_OK && error.status != status)
            abort();
        for (size_t i = 0; i < pf_objects_count(&found); i++) {
            const pf_object *one = (pf_object *)found.objects.data + i;
            if (one->label < 0 || !(one->box[0] <= one->box[2] && one->box[1] <= one->box[3]))
                abort();
        }
        pf_objects_free(&found);
    }
    return 0;
}
