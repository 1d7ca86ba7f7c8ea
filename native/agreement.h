// A kernel's check of itself, against a fault in a compiler, a processor or a hypervisor.
#pragma once

#include "kernels.h"

// Whether `kernel` quantizes and multiplies a small made-up layer as `reference` does. It takes microseconds.
bool agrees(const Kernel *kernel, const Kernel *reference);
