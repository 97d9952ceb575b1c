// The file that texfuzz shares with every process of the captured program. Each one maps it, so a
// crash loses nothing. ../log.rs has the same layout, and says what the fields mean.
#include <stddef.h>
#include <stdint.h>

enum { RECORDS = 4096, VERSIONS = 8, FORMATS = 256 };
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

enum moment { CREATION = 1, RELEASE, LAUNCH, PASSED };
enum obstacle { TOO_LARGE = 1, NO_ROOM, NOT_WRITTEN, CAPTURING, BUSY, NOT_COPIED, NOT_READABLE };

// Compared as bytes, so its padding is always zero.
struct descriptors {
  struct resource resource;
  struct sampler sampler;
  struct view view;
  struct array array;
  uint32_t levels, has_view, is_reference, refusal;
};

struct version {
  uint64_t hash, launch, after_graph;
  char kernel[64];
};

struct record {
  struct descriptors given;
  struct version versions[VERSIONS];
  uint64_t made, chances, skipped, launch_after_free;
  uint32_t count, moment, best_moment, obstacle, error, ready;
};

struct log {
  uint64_t size, most_bytes;
  int64_t room;
  uint64_t processes, claimed, untracked, unhooked;
  uint8_t element_bytes[FORMATS][5], block_edge[FORMATS];
  struct record records[RECORDS];
};
