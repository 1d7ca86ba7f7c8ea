// Working memory for one call. It comes straight from the system, as malloc would keep it, and once for each thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *memory;
    size_t size;
} Scratch;

// Sets each of `parts` to an area of the size given for it, with any content. False if memory ran out.
bool scratch_take(Scratch *scratch, size_t count, const size_t sizes[], void *parts[]);
void scratch_return(Scratch scratch);
