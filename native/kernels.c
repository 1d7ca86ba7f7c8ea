#include "kernels.h"

extern const Kernel KERNEL_AVX2, KERNEL_SSSE3, KERNEL_PORTABLE;

static const Kernel *const KERNELS[] = {
#ifdef __x86_64__
    &KERNEL_AVX2,
    &KERNEL_SSSE3,
#endif
    &KERNEL_PORTABLE,
};

const Kernel *kernel_at(size_t rank) {
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++)
        if (KERNELS[i]->runs_here() && rank-- == 0)
            return KERNELS[i];
    return NULL;
}
