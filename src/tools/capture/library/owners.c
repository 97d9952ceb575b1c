// What an array or a range of memory is a part of: a level of a mipmapped array, a plane of a video
// array, a mapping of another API's resource, or a variable of a module.
#include "capture.h"
#include <search.h>
#include <stdlib.h>

enum { SPARSE = 0x40, DEFERRED_MAPPING = 0x80 };

// A handle counts as a range of one byte. Handles are host addresses, which no device address equals.
struct part {
  handle start, end, whole;
  int is_level, is_unbacked;
  // The format of an array that was created whole, and the number of a plane.
  uint32_t format, plane;
};

static pthread_mutex_t parts_lock = PTHREAD_MUTEX_INITIALIZER;
static void *parts;

void owners_after_fork(void) {
  parts_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  parts = NULL;
}

// Ranges that overlap count as equal.
static int compare(const void *first, const void *second) {
  const struct part *a = first, *b = second;
  return a->end <= b->start ? -1 : b->end <= a->start;
}

static struct part *find(handle start, size_t bytes) {
  struct part **found = tfind(&(struct part){.start = start, .end = start + bytes}, &parts, compare);
  return found ? *found : NULL;
}

// Whatever was in the range before is gone, and `new` takes its place if it is given.
static void replace_range(handle start, size_t bytes, const struct part *new) {
  pthread_mutex_lock(&parts_lock);
  for (struct part *old; (old = find(start, bytes)); free(old)) tdelete(old, &parts, compare);
  struct part *kept = new ? malloc(sizeof *kept) : NULL;
  if (kept) *kept = *new, tsearch(kept, &parts, compare);
  pthread_mutex_unlock(&parts_lock);
}

void array_made(const struct call *call, const handle *array, struct array shape, int is_mipmapped, unsigned levels) {
  handle made = call->result ? 0 : *array;
  int is_unbacked = !!(shape.flags & (SPARSE | DEFERRED_MAPPING));
  if (made) replace_range(made, 1, &(struct part){made, made + 1, 0, 0, is_unbacked, shape.format, 0});
  NOTE_WITH(&shape, sizeof shape, ARRAY_MADE, made, (uint64_t)is_mipmapped, levels);
}

void part_given(handle part, size_t bytes, handle whole, int is_level) {
  if (bytes && part != whole) replace_range(part, bytes, &(struct part){part, part + bytes, whole, is_level, 0, 0, 0});
}

void plane_given(handle part, handle whole, unsigned plane) {
  if (part != whole) replace_range(part, 1, &(struct part){part, part + 1, whole, 0, 0, 0, plane});
}

void forget_part(handle part) { replace_range(part, 1, NULL); }

struct origin origin_of(handle array_or_pointer) {
  struct origin origin = {.owners = {array_or_pointer}};
  pthread_mutex_lock(&parts_lock);
  const struct part *part = find(array_or_pointer, 1);
  origin.is_known = part != NULL;
  origin.is_level = part && part->is_level;
  origin.plane = part ? part->plane : 0;
  for (int depth = 1; part && depth < OWNERS; depth++) {
    origin.is_unbacked |= part->is_unbacked;
    if (depth == 2) origin.whole_format = part->format;
    origin.owners[depth] = part->whole;
    part = part->whole ? find(part->whole, 1) : NULL;
  }
  pthread_mutex_unlock(&parts_lock);
  return origin;
}
