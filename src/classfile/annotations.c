// The formats are those of JVMS 4.7.16 to 4.7.22.
#include "classfile/annotations.h"

enum { DEEPEST_NESTING = 32 };

typedef struct Rewriter {
    uint8_t *at, *end;
    Renumbering *renumber;
    void *context;
} Rewriter;

// Null, and nothing is left, if there are not that many bytes.
static uint8_t *take(Rewriter *rewriter, size_t count) {
    uint8_t *start = rewriter->at;
    bool fits = count <= (size_t)(rewriter->end - start);
    rewriter->at = fits ? start + count : rewriter->end;
    return fits ? start : NULL;
}

static unsigned take_number(Rewriter *rewriter, size_t size) {
    const uint8_t *number = take(rewriter, size);
    return !number ? 0 : size == 1 ? *number : read_u2(number);
}

static void rewrite_index(Rewriter *rewriter) {
    uint8_t *place = take(rewriter, 2);
    if (!place) return;
    unsigned index = rewriter->renumber(read_u2(place), rewriter->context);
    place[0] = (uint8_t)(index >> 8);
    place[1] = (uint8_t)index;
}

static void rewrite_value(Rewriter *rewriter, unsigned nesting);

static void rewrite_annotation(Rewriter *rewriter, unsigned nesting) {
    rewrite_index(rewriter);
    for (unsigned left = take_number(rewriter, 2); left; left--) {
        rewrite_index(rewriter);
        rewrite_value(rewriter, nesting + 1);
    }
}

static void rewrite_value(Rewriter *rewriter, unsigned nesting) {
    if (nesting > DEEPEST_NESTING) rewriter->at = rewriter->end;
    unsigned tag = take_number(rewriter, 1);
    if (tag == '@') {
        rewrite_annotation(rewriter, nesting);
    } else if (tag == '[') {
        for (unsigned left = take_number(rewriter, 2); left; left--) rewrite_value(rewriter, nesting + 1);
    } else {
        rewrite_index(rewriter);
        if (tag == 'e') rewrite_index(rewriter);
    }
}

// The targets within code are in no attribute that reflection reads.
static void skip_type_target(Rewriter *rewriter) {
    static const uint8_t SIZES[] = {[0x00] = 1, [0x01] = 1, [0x10] = 2, [0x11] = 2, [0x12] = 2, [0x16] = 1, [0x17] = 2};
    unsigned target = take_number(rewriter, 1);
    take(rewriter, target < COUNT_OF(SIZES) ? SIZES[target] : SIZE_MAX);
    take(rewriter, 2 * (size_t)take_number(rewriter, 1));
}

void annotations_renumber(uint8_t *bytes, size_t length, AttributeName name, Renumbering *renumber, void *context) {
    Rewriter rewriter = {.end = bytes + length, renumber, context};
    rewriter.at = bytes;
    if (name == ATTRIBUTE_ANNOTATION_DEFAULT) return rewrite_value(&rewriter, 0);
    for (unsigned lists = name == ATTRIBUTE_PARAMETER_ANNOTATIONS ? take_number(&rewriter, 1) : 1; lists; lists--) {
        for (unsigned left = take_number(&rewriter, 2); left; left--) {
            if (name == ATTRIBUTE_TYPE_ANNOTATIONS) skip_type_target(&rewriter);
            rewrite_annotation(&rewriter, 0);
        }
    }
}
