#include "kernels.h"

#include <pthread.h>

#include "agreement.h"

extern const Kernel KERNEL_AVX512, KERNEL_AVXVNNI, KERNEL_AVX2, KERNEL_SSSE3, KERNEL_PORTABLE;

static const Kernel *const KERNELS[] = {
#ifdef HAS_VNNI_KERNELS
    &KERNEL_AVX512,   &KERNEL_AVXVNNI,
#endif
#ifdef __x86_64__
    &KERNEL_AVX2,     &KERNEL_SSSE3,
#endif
    &KERNEL_PORTABLE,
};
enum { KERNEL_COUNT = sizeof KERNELS / sizeof *KERNELS };

static const Kernel *usable[KERNEL_COUNT];

static void find_usable(void) {
    for (size_t i = 0, found = 0; i < KERNEL_COUNT; i++)
        if (KERNELS[i] == &KERNEL_PORTABLE || (KERNELS[i]->runs_here() && agrees(KERNELS[i], &KERNEL_PORTABLE)))
            usable[found++] = KERNELS[i];
}

const Kernel *kernel_at(size_t rank) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_usable);
    return rank < KERNEL_COUNT ? usable[rank] : NULL;
}
