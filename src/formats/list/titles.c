#include "formats/list/titles.h"

#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const spellings[] = {
    [PF_TITLE_PATH] =
        WORDS("path", "filepath", "imagepath", "imgpath", "image", "img", "file", "filename"),
    [PF_TITLE_SOUND] = WORDS("audio", "audiopath", "audiofile", "audiofilepath", "wav", "wavpath",
                             "wavfilename", "fname"),
    [PF_TITLE_TEXT] = WORDS("text", "sentence", "transcript", "transcription", "caption"),
    [PF_TITLE_ID] = WORDS("id", "imageid", "imgid", "imagename", "imgname", "idcode", "name"),
    [PF_TITLE_SURE_LABEL] = WORDS("label", "labels"),
    [PF_TITLE_LIKELY_LABEL] = WORDS("class", "target", "category", "cls", "y", "classid", "labelid",
                                    "classname", "labelname"),
    [PF_TITLE_UNLIKELY_LABEL] = WORDS("text", "caption", "captions", "prompt", "description",
                                      "sentence", "url", "split", "fold", "width", "height"),
    [PF_TITLE_ROW_NUMBER] = WORDS("id", "index", "idx", "imageid"),
    [PF_TITLE_SOUND_FACT] = WORDS("duration", "length", "offset", "samplerate", "samplingrate",
                                  "sr", "frames", "channels", "wavfilesize"),
    [PF_TITLE_TAGS] = WORDS("tags", "genres", "attributes", "keywords"),
    [PF_TITLE_START] = WORDS("offset", "start", "starttime", "begin", "onset"),
};

bool pf_has_title(const pf_csv_row *header, size_t column, pf_title title) {
    const char *cell = pf_csv_cell(header, column);
    cell += strspn(cell, "# ");
    for (const char *const *names = spellings[title]; *names; names++) {
        const char *a = cell, *b = *names;
        for (; *a && (strchr(" _-", *a) || (*a | 0x20) == *b); a++)
            b += !strchr(" _-", *a);
        if (!*a && !*b)
            return true;
    }
    return false;
}
