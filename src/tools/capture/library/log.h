// The file that texfuzz shares with every process of the captured program. Each one maps it, so a
// crash loses nothing. ../log.rs and ../journal.rs have the same layout, and say what the fields mean.
#include <stddef.h>
#include <stdint.h>

enum { RECORDS = 4096, VERSIONS = 8, FORMATS = 256, JOURNAL_WORDS = 1 << 19 };
enum { ARRAY, MIPMAPPED, LINEAR, PITCH2D };

// The driver's descriptors.
struct resource {
  uint32_t kind;
  uint64_t handle;
  uint32_t format, channels;
  size_t width, height, pitch;
  uint32_t reserved[22], flags;
};
struct sampler {
  uint32_t address[3], filter, flags, anisotropy, mip_filter;
  float bias, clamp[2], border[4];
  uint32_t reserved[12];
};
struct view {
  uint32_t format;
  size_t width, height, depth;
  uint32_t levels[2], layers[2], reserved[16];
};
struct array {
  size_t width, height, depth;
  uint32_t format, channels, flags;
};
// CUDA_MEMCPY3D
enum { HOST = 1, DEVICE, IN_ARRAY, UNIFIED };
struct side {
  size_t x, y, z, level;
  uint32_t memory;
  const void *host;
  uint64_t device, array, reserved;
  size_t pitch, height;
};
struct copy {
  struct side from, to;
  size_t row_bytes, rows, slices;
};

enum moment { CREATION = 1, RELEASE, LAUNCH, PASSED };
enum obstacle { TOO_LARGE = 1, NO_ROOM, NOT_WRITTEN, CAPTURING, BUSY, NOT_COPIED, NOT_READABLE, TAKEN_AWAY };

// Compared as bytes, so its padding is always zero.
struct descriptors {
  struct resource resource;
  struct sampler sampler;
  struct view view;
  struct array array;
  uint32_t levels, has_view, is_reference, refusal, is_level, is_unbacked, whole_format, plane;
};

struct version {
  uint64_t hash, launch;
  uint32_t after_graph, is_saved;
};

struct record {
  struct descriptors given;
  struct version versions[VERSIONS];
  uint64_t made, chances, skipped;
  uint32_t count, moment, best_moment, obstacle, error, ready;
};

enum kind {
  STARTED = 1, ALLOCATED, FREED, ARRAY_MADE, PART_GIVEN, ARRAY_DESTROYED, TEXTURE_MADE, BOUND, SURFACE_MADE,
  OBJECT_DESTROYED, NOT_RELEASED, CONTEXT_ENDED, SETTING_REFUSED, READ_BACK, COPIED, BATCH_COPIED, FILLED,
  MODULE_LOADED, FUNCTION_SOUGHT, LAUNCHED, TEXELS_SAVED, STREAM_MADE, EVENT_RECORDED, EVENT_AWAITED, STREAM_DONE,
  EVENT_DONE, UNSEEN_ORDER, UNSEEN_WRITES, ARRAYS_MAPPED
};
enum timing { AT_ONCE, QUEUED, IN_GRAPH };

// In the journal, a word with the length comes before an entry, and its details follow it.
struct journal_entry {
  uint32_t kind, process, result, timing;
  uint64_t stream, numbers[4];
  char call[40];
};

// An aligned word among a kernel's parameters whose value may be an object's handle.
struct word {
  uint64_t value;
  uint32_t parameter, offset;
};

struct log {
  uint64_t size, most_bytes;
  int64_t room;
  uint64_t processes, claimed, untracked, unhooked;
  uint8_t element_bytes[FORMATS][5], block_edge[FORMATS];
  struct record records[RECORDS];
  struct { uint64_t claimed, read, is_abandoned, words[JOURNAL_WORDS]; } journal;
};
