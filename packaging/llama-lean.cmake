# Included at the top of llama.cpp's own project, to shorten its build.

# The Python bindings force the "common" library on but never load it. A plain variable hides their cache entry.
set(LLAMA_BUILD_COMMON OFF)

# libllama only lays out graphs and tokenizes. The arithmetic is in ggml, which keeps -O3.
cmake_language(DEFER CALL target_compile_options llama PRIVATE -O1)
