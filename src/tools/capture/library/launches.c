// What a launch is given, and where it runs.
#include "capture.h"
#include <string.h>

uint64_t launches;
// Every object's handle so far lies between these.
static handle least = UINT64_MAX, most;

// Each context numbers its objects from 1. An ID outlasts a reset, where the context's address does not change.
uint64_t identity(handle context) {
  uint64_t id;
  if (!context && CALL(cuCtxGetCurrent, &context)) return 0;
  return context && !CALL(cuCtxGetId, context, &id) ? id : context;
}

void handle_issued(handle object) {
  pthread_mutex_lock(&lock);
  if (object < least) __atomic_store_n(&least, object, __ATOMIC_RELAXED);
  if (object > most) __atomic_store_n(&most, object, __ATOMIC_RELAXED);
  pthread_mutex_unlock(&lock);
}

// A launch runs in the context of its stream, which need not be the current one. Returns 0 for the
// current one, and for a green context, which shares the objects of another.
static handle context_of(void *stream) {
  handle context = 0, green = 0, current = 0;
  if (stream == STREAM_LEGACY || stream == STREAM_PER_THREAD) return 0;
  if (driver.cuStreamGetCtx_v2 ? driver.cuStreamGetCtx_v2(stream, &context, &green) : CALL(cuStreamGetCtx, stream, &context))
    return 0;
  (void)CALL(cuCtxGetCurrent, &current);
  return green || context == current ? 0 : context;
}

// A handle may be a parameter, or a member of one.
static void find_handles(struct launch *launch, uint32_t parameter, const char *bytes, size_t size) {
  handle first = __atomic_load_n(&least, __ATOMIC_RELAXED), last = __atomic_load_n(&most, __ATOMIC_RELAXED), value;
  for (size_t at = 0; at + sizeof value <= size && launch->count < MOST_WORDS; at += sizeof value) {
    memcpy(&value, bytes + at, sizeof value);
    if (value >= first && value <= last) launch->words[launch->count++] = (struct word){value, parameter, (uint32_t)at};
  }
}

// The runtime launches a CUkernel in place of a CUfunction, and each kind has its own getters.
// The sizes are not cached, since a stale one would read past the program's array.
static void read_parameters(struct launch *launch, handle function, void **parameters, void **extra) {
  enum { BUFFER_POINTER = 1, BUFFER_SIZE };
  size_t offset, size, buffer_size = 0;
  const char *buffer = NULL;
  for (; extra && extra[0]; extra += 2) {
    if (extra[0] == (void *)BUFFER_POINTER) buffer = extra[1];
    if (extra[0] == (void *)BUFFER_SIZE && extra[1]) buffer_size = *(size_t *)extra[1];
  }
  int first = CALL(cuFuncGetParamInfo, function, 0, &offset, &size), is_kernel = first == INVALID_HANDLE;
  int (*info)(handle, size_t, size_t *, size_t *) = is_kernel ? driver.cuKernelGetParamInfo : driver.cuFuncGetParamInfo;
  uint32_t index = 0;
  for (; info && !info(function, index, &offset, &size); index++) {
    if (parameters && parameters[index]) find_handles(launch, index, parameters[index], size);
    else if (buffer && offset + size <= buffer_size) find_handles(launch, index, buffer + offset, size);
  }
  // An older driver does not say where one parameter ends and the next begins.
  if (!index && buffer) find_handles(launch, UINT32_MAX, buffer, buffer_size);
  int (*get_name)(const char **, handle) = is_kernel ? driver.cuKernelGetName : driver.cuFuncGetName;
  if (!get_name || get_name(&launch->occasion.kernel, function)) launch->occasion.kernel = NULL;
}

// A graph has no function.
void launching(struct launch *launch, const struct call *call, handle function, void **parameters, void **extra) {
  launch->occasion = (struct occasion){.stream = call->stream, .launch = __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED)};
  launch->count = launch->context = 0;
  if (!any_alive() && !__atomic_load_n(&most, __ATOMIC_RELAXED)) return;
  launch->occasion.context = context_of(call->stream);
  launch->context = identity(launch->occasion.context);
  if (function) read_parameters(launch, function, parameters, extra);
  look_before_launch(launch, !function, call->timing == IN_GRAPH);
}

void launched(struct launch *launch, const struct call *call, handle function) {
  enum { MOST_NAME_BYTES = 4096 };
  if (call->result) return;
  char details[sizeof launch->words + MOST_NAME_BYTES];
  const char *name = launch->occasion.kernel ? launch->occasion.kernel : "";
  size_t words = launch->count * sizeof(struct word), name_bytes = strnlen(name, MOST_NAME_BYTES);
  memcpy(details, launch->words, words);
  memcpy(details + words, name, name_bytes);
  NOTE_WITH(details, words + name_bytes, LAUNCHED, function, launch->context, launch->occasion.launch, launch->count);
  // A graph may write the texels before its kernel reads them, or afterwards, so both ends are looked at.
  launch->occasion.after_graph = 1;
  if (!function && launch->context) look_before_launch(launch, 1, call->timing == IN_GRAPH);
}
