#include "observatory/page.h"

#include "diag/dump_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// A string of these files, one after another. They have a section of their own, which no other run pages in.
#define FILE_PART(name) ".incbin \"observatory/page/" name "\"\n"
#define EMBED(symbol, parts)                                                                             \
    __asm__(".pushsection .observatory, \"a\", @progbits\n" #symbol ":\n" parts ".byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(page_frame, FILE_PART("page.html"));
EMBED(page_style, FILE_PART("page.css"));
EMBED(page_script, FILE_PART("common.js") FILE_PART("film.js") FILE_PART("process.js") FILE_PART("program.js")
                       FILE_PART("frame.js") FILE_PART("bytes.js") FILE_PART("heap.js") FILE_PART("start.js"));

typedef struct Output {
    DumpFile *file;
    uint8_t *buffer;
    size_t used;
} Output;

static void put(Output *output, const char *bytes, size_t length) {
    while (length) {
        size_t part = MINIMUM(length, DUMP_BUFFER_SIZE - output->used);
        memcpy(output->buffer + output->used, bytes, part);
        bytes += part;
        length -= part;
        if ((output->used += part) < DUMP_BUFFER_SIZE) continue;
        output->buffer = dump_file_exchange(output->file, output->used);
        output->used = 0;
    }
}

int page_write(const char *path, bool overwrites, const Text *data) {
    const struct {
        const char *after, *text;
    } fillings[] = {{"<style>", page_style}, {"id=\"data\">", data->bytes}, {"<script type=\"module\">", page_script}};
    Output output = {.file = dump_file_create(path, overwrites, 0)};
    if (!output.file) return errno;
    output.buffer = dump_file_exchange(output.file, 0);
    const char *rest = page_frame;
    for (size_t index = 0; index < COUNT_OF(fillings); index++) {
        const char *place = strstr(rest, fillings[index].after);
        CHECK(place);
        place += strlen(fillings[index].after);
        put(&output, rest, (size_t)(place - rest));
        put(&output, fillings[index].text, strlen(fillings[index].text));
        rest = place;
    }
    put(&output, rest, strlen(rest));
    dump_file_exchange(output.file, output.used);
    if (dump_file_close(output.file) >= 0) return 0;
    int error = errno;
    unlink(path);
    return error;
}
