// A stand-in for libcuda that runs kernels.cu on the CPU, and is stricter than the real one.
// Memory starts as NaN and ends at a page that faults. A block's threads are fibres, each of which runs
// alone up to the next barrier, in an order that alternates, so a missing barrier gives a wrong result.

#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(threads)
#define __shared__ static
using std::min;

static struct { unsigned x, y; } threadIdx, blockIdx, gridDim;
static void __syncthreads();

#include "../kernels.cu"

using Kernel = void (*)(const void *);
template <class A, void (*kernel)(A)> static void unpack(const void *arguments) { kernel(*(const A *)arguments); }
template <class A> A argumentsOf(void (*)(A));
#define ENTRY(name) {#name, unpack<decltype(argumentsOf(name)), name>}

static const std::map<std::string, Kernel> kernels = {
    ENTRY(tile32), ENTRY(tile64), ENTRY(product32), ENTRY(product64), ENTRY(fold),
    ENTRY(update), ENTRY(solve),  ENTRY(factor),    ENTRY(identity),  ENTRY(square)};

// Fibres start through ucontext, and then switch by _longjmp, which makes no system call.
static jmp_buf scheduler, fibres[THREADS];
static Kernel running;
static const void *runningArguments;
static int waiting;  // at the barrier

static void yield() {
  if (!_setjmp(fibres[threadIdx.x])) _longjmp(scheduler, 1);
}

static void __syncthreads() { waiting++, yield(); }

static void startFibres() {
  static char stacks[THREADS][(1 << 16) + 320];
  for (threadIdx.x = 0; threadIdx.x < THREADS; threadIdx.x++) {
    ucontext_t fibre;
    getcontext(&fibre);
    fibre.uc_stack = {stacks[threadIdx.x], 0, sizeof stacks[0]};
    makecontext(&fibre, [] { for (;;) yield(), running(runningArguments); }, 0);
    if (!_setjmp(scheduler)) setcontext(&fibre);
  }
}

__attribute__((noinline)) static void resume(int thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(fibres[thread], 1);
}

// runBlock reports whether all threads met at every barrier.
static bool runBlock() {
  static bool backwards;
  backwards = !backwards;
  do {
    waiting = 0;
    for (int t = 0; t < THREADS; t++) resume(backwards ? THREADS - 1 - t : t);
  } while (waiting == THREADS);
  return waiting == 0;
}

enum { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, NO_DEVICE = 100, INVALID_CONTEXT = 201, NOT_FOUND = 500, NOT_READY = 600, LAUNCH_FAILED = 719 };

// The tests read and set this. Call number failAt fails, counting down.
struct Controls { long cards = 1, version = 99000, capability = 90, total = 1 << 30, used, failAt; } standIn;

static std::mutex mutex;
static std::map<char *, size_t> allocations;
static std::string module;
static thread_local int contexts;
static thread_local bool pending;  // the thread's stream has work that nobody has waited for

#define ENTER(allowed)                        \
  std::lock_guard<std::mutex> lock(mutex);    \
  if (!(allowed)) return INVALID_CONTEXT;     \
  if (--standIn.failAt == 0) return LAUNCH_FAILED

static bool allocated(char *at, size_t bytes) {
  auto after = allocations.upper_bound(at);
  return after != allocations.begin() && (--after, at + bytes <= after->first + after->second);
}

static const size_t page = getpagesize();
static size_t roundUp(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

extern "C" {

int cuInit(unsigned flags) {
  static std::once_flag once;
  ENTER(true);
  std::call_once(once, startFibres);
  return flags ? INVALID_VALUE : standIn.cards ? SUCCESS : NO_DEVICE;
}

int cuGetErrorString(int, const char **text) { return *text = "the stand-in refuses", SUCCESS; }
int cuDriverGetVersion(int *version) { ENTER(true); return *version = standIn.version, SUCCESS; }
int cuDeviceGet(int *device, int ordinal) { ENTER(true); return *device = ordinal, SUCCESS; }
int cuDevicePrimaryCtxRetain(void **context, int) { ENTER(true); return *context = &standIn, SUCCESS; }
int cuCtxPushCurrent_v2(void *context) { ENTER(context == &standIn); return contexts++, SUCCESS; }
int cuCtxPopCurrent_v2(void **context) { ENTER(contexts-- > 0); return *context = &standIn, pending ? NOT_READY : SUCCESS; }
int cuStreamSynchronize_ptsz(void *) { pending = false; ENTER(contexts); return SUCCESS; }
int cuMemGetInfo_v2(size_t *free, size_t *total) { ENTER(contexts); return *total = standIn.total, *free = *total - standIn.used, SUCCESS; }
int cuModuleLoadData(void **handle, const char *image) { ENTER(contexts); return module = image, *handle = &module, SUCCESS; }

int cuDeviceGetAttribute(int *value, int attribute, int) {
  ENTER(true);
  *value = attribute == 75 ? standIn.capability / 10 : standIn.capability % 10;
  return attribute == 75 || attribute == 76 ? SUCCESS : INVALID_VALUE;
}

int cuModuleGetFunction(Kernel *function, void *handle, const char *name) {
  ENTER(contexts && handle == &module);
  if (module.find(".entry " + std::string(name) + "(") == module.npos) return NOT_FOUND;
  return *function = kernels.at(name), SUCCESS;
}

int cuMemAlloc_v2(char **at, size_t bytes) {
  ENTER(contexts);
  if (bytes == 0) return INVALID_VALUE;
  if (standIn.used + long(bytes) > standIn.total) return OUT_OF_MEMORY;
  const size_t size = roundUp(bytes, page);
  char *start = (char *)mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(start, 0xff, size);
  mprotect(start + size, page, PROT_NONE);
  *at = start + size - roundUp(bytes, 8);
  allocations[*at] = bytes, standIn.used += bytes;
  return SUCCESS;
}

int cuMemFree_v2(char *at) {
  ENTER(contexts);
  if (!allocations.count(at)) return INVALID_VALUE;
  munmap(at - size_t(at) % page, roundUp(allocations[at], page) + page);
  standIn.used -= allocations[at], allocations.erase(at);
  return SUCCESS;
}

int cuMemcpyHtoD_v2_ptds(char *to, const void *from, size_t bytes) {
  ENTER(contexts);
  return allocated(to, bytes) ? (memcpy(to, from, bytes), pending = true, SUCCESS) : INVALID_VALUE;
}

int cuMemcpyDtoH_v2_ptds(void *to, char *from, size_t bytes) {
  ENTER(contexts);
  return allocated(from, bytes) ? (memcpy(to, from, bytes), pending = false, SUCCESS) : INVALID_VALUE;
}

int cuLaunchKernel_ptsz(Kernel kernel, unsigned x, unsigned y, unsigned z, unsigned threadsX, unsigned threadsY, unsigned threadsZ,
                        unsigned shared, void *stream, void **arguments, void **extra) {
  ENTER(contexts);
  if (!x || !y || y > 65535 || z != 1 || threadsX != THREADS || threadsY != 1 || threadsZ != 1 || shared || stream || extra) return INVALID_VALUE;
  running = kernel, runningArguments = arguments[0], gridDim = {x, y}, pending = true;
  for (blockIdx.y = 0; blockIdx.y < y; blockIdx.y++)
    for (blockIdx.x = 0; blockIdx.x < x; blockIdx.x++)
      if (!runBlock()) return LAUNCH_FAILED;
  return SUCCESS;
}
}
