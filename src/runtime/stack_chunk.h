// Frames in the heap. A StackChunk holds a few consecutive frames and never changes; older ones are in its `parent`.
//
// The collector knows nothing of chunks, because each is two plain arrays:
//   a long[]:    the image of the stack, and then a bit for each of its words that held an object;
//   an Object[]: those objects in order, and then for each frame something that keeps its code and classes alive.
// An image runs from the newest frame's saved registers, or else from its pc, to the oldest frame's return address,
// which is enter_java_return. So each chunk, once thawed, is a run of its own.
#pragma once

#include "runtime/frame.h"

// Copies the frames from `frame`, which it moves, to the end of its run, and leaves the stack as it is. Gives the
// newest chunk; the oldest has `older` as its parent. Null, with OutOfMemoryError pending, if there is no room.
Object *chunks_freeze(Thread *thread, Frame *frame, Handle older);

// None of the rest is a safepoint.
Object *chunk_parent(const Object *chunk);
size_t chunk_stack_size(const Object *chunk); // a multiple of 16
// Writes the frames into the chunk_stack_size bytes below `end`, and gives the newest.
Anchor chunk_thaw(const Object *chunk, uint8_t *end);

// The image can be walked in place, though its references are stale.
uint8_t *chunk_image(const Object *chunk);
uint8_t *chunk_first_frame(const Object *chunk);
