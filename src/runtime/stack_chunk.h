// Frames in the heap. A StackChunk holds what one freeze took, and thawing uses it up from the newest frame on. Older
// frames are in its `parent`.
//
// The collector knows nothing of chunks, because each is two plain arrays:
//   a long[]:    the image of the stack, and then a bit for each of its words that held a reference;
//   an Object[]: those references in order, and then whatever keeps the frames' code and classes alive.
// An image runs from the newest frame's saved registers, or else from its pc, to the oldest frame's return address,
// which is enter_java_return.
#pragma once

#include "runtime/frame.h"

// Copies the frames from `top` to the end of its run, which it gives, and leaves the stack as it is. `*chunk` is null
// or a used-up chunk to fill again, and becomes the result. Null, with OutOfMemoryError pending, if there is no room.
uint8_t *chunk_freeze(Thread *thread, Anchor top, Handle chunk);

// None of the rest is a safepoint.
size_t chunk_measure(const Object *chunk, unsigned frame_count); // the bytes of about that many of the newest frames
// Moves frames of a measured size to the stack below `end`, as a run of their own, and gives the newest.
Anchor chunk_thaw(Object *chunk, size_t size, uint8_t *end);
// A copy of the frames as far as the one at this offset in the image, with their references, in a block that the caller
// frees under MEMORY_RUNTIME. Gives that frame.
Anchor chunk_copy_frame(const Object *chunk, size_t offset, void **block);
bool chunk_is_empty(const Object *chunk);
Object *chunk_parent(const Object *chunk);

// The image can be walked in place, though its references are stale.
uint8_t *chunk_image(const Object *chunk);
uint8_t *chunk_first_frame(const Object *chunk);
