# Included at the top of llama.cpp's own project when it is built for the binary.

# ggml builds fourteen CPU variants or one, and has no option to choose. Mini PCs need three: SSE4.2, AVX2, and
# AVX2 with VNNI. The source is pip's throw-away copy, so the other lines are taken out of it.
set(variants "${CMAKE_CURRENT_SOURCE_DIR}/ggml/src/CMakeLists.txt")
file(READ "${variants}" text)
string(REGEX REPLACE "ggml_add_cpu_backend_variant\\((sse42|haswell|alderlake) " "KEPT_VARIANT(\\1 " text "${text}")
string(REGEX REPLACE "ggml_add_cpu_backend_variant\\([^)]*\\)" "" text "${text}")
string(REPLACE "KEPT_VARIANT" "ggml_add_cpu_backend_variant" text "${text}")
file(WRITE "${variants}" "${text}")

# The wheel holds the bindings' licence only.
install(FILES "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE" DESTINATION "${SKBUILD_PLATLIB_DIR}/llama_cpp" RENAME LICENSE.llama.cpp)
