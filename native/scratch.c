#define _DEFAULT_SOURCE // MAP_ANONYMOUS
#include "scratch.h"

#include <stdatomic.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
#endif

// The process keeps one area of this size between calls, which spares short texts the page faults.
enum { SPARE_SIZE = 1 << 20, LINE = 64 };
static _Atomic(char *) spare;

// A gap follows each part, in which AddressSanitizer can see an overrun.
static size_t spaced(size_t size) { return (size / LINE + 2) * LINE; }

bool scratch_take(Scratch *scratch, size_t count, const size_t sizes[], void *parts[]) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += spaced(sizes[i]);
    char *memory = NULL;
    if (size <= SPARE_SIZE) {
        size = SPARE_SIZE;
        memory = atomic_exchange(&spare, NULL);
    }
    if (!memory)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    *scratch = (Scratch){memory, size};
    ASAN_POISON_MEMORY_REGION(memory, size);
    for (size_t i = 0; i < count; memory += spaced(sizes[i++])) {
        parts[i] = memory;
        ASAN_UNPOISON_MEMORY_REGION(memory, sizes[i]);
    }
    return true;
}

void scratch_return(Scratch scratch) {
    ASAN_UNPOISON_MEMORY_REGION(scratch.memory, scratch.size);
    char *unwanted = scratch.size == SPARE_SIZE ? atomic_exchange(&spare, scratch.memory) : scratch.memory;
    if (unwanted)
        munmap(unwanted, scratch.size);
}
