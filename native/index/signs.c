// appliance.index._signs; _signs.pyi describes it.
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 4096, BARRED = UINT16_MAX }; // so that any count of differences is less than BARRED

typedef struct {
    double size;
    size_t dimension;
} Strength;

static PyObject *zeros(size_t size, uint8_t **bytes) {
    PyObject *made = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (made)
        *bytes = memset(PyBytes_AsString(made), 0, size);
    return made;
}

static PyObject *quantize(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *floats;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "y#", &floats, &size))
        return NULL;
    size_t count = (size_t)size / sizeof(float);
    float value, largest = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(&value, floats + i * sizeof value, sizeof value);
        if (!isfinite(value))
            return PyErr_Format(PyExc_ValueError, "the vector holds something that is no finite number");
        largest = fmaxf(largest, fabsf(value));
    }
    uint8_t *out = NULL;
    PyObject *result = zeros((count + 7) / 8 * 8, &out);
    for (size_t i = 0; result && largest && i < count; i++) {
        memcpy(&value, floats + i * sizeof value, sizeof value);
        out[i] = (uint8_t)lrint(127 / (double)largest * value);
    }
    return result;
}

// The values of the stored vector among the arguments, less the common direction. The caller frees them.
static double *centre(PyObject *arguments, size_t *count) {
    const int8_t *vector;
    const char *common;
    Py_ssize_t size, common_size;
    if (!PyArg_ParseTuple(arguments, "y#z#", &vector, &size, &common, &common_size))
        return NULL;
    size_t leaning = common ? (size_t)common_size / sizeof(float) : 0;
    if (size % 8 || size > 8 * MOST_BYTES || leaning > (size_t)size)
        return (void *)PyErr_Format(PyExc_ValueError, "this is no stored vector of the common direction's size");
    double *values = PyMem_Calloc(*count = (size_t)size, sizeof *values), lean = 0;
    if (!values)
        return (void *)PyErr_NoMemory();
    for (size_t i = 0; i < leaning; i++) {
        float part;
        memcpy(&part, common + i * sizeof part, sizeof part);
        lean += vector[i] * (values[i] = part);
    }
    for (size_t i = 0; i < *count; i++)
        values[i] = vector[i] - lean * values[i];
    return values;
}

static PyObject *take_signs(PyObject *Py_UNUSED(module), PyObject *arguments) {
    size_t count;
    uint8_t *bits = NULL;
    double *values = centre(arguments, &count);
    PyObject *result = values ? zeros(count / 8, &bits) : NULL;
    for (size_t i = 0; result && i < count; i++)
        bits[i / 8] |= (values[i] > 0) << i % 8;
    PyMem_Free(values);
    return result;
}

static int compare_strengths(const void *first, const void *second) {
    const Strength *a = first, *b = second;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size) : a->dimension > b->dimension ? 1 : -1;
}

static PyObject *mark_strongest(PyObject *Py_UNUSED(module), PyObject *arguments) {
    size_t count;
    uint8_t *bits = NULL;
    double *values = centre(arguments, &count);
    if (!values)
        return NULL;
    Strength *order = PyMem_Calloc(count, sizeof *order);
    PyObject *result = order ? zeros(count / 8, &bits) : PyErr_NoMemory();
    if (result) {
        for (size_t i = 0; i < count; i++)
            order[i] = (Strength){isnan(values[i]) ? 0 : fabs(values[i]), i};
        qsort(order, count, sizeof *order, compare_strengths);
        for (size_t i = count / 2; i < count; i++)
            bits[order[i].dimension / 8] |= 1 << order[i].dimension % 8;
    }
    PyMem_Free(order);
    PyMem_Free(values);
    return result;
}

typedef struct {
    const uint8_t *rows, *partitions, *allowed, *signs, *counted;
    size_t count, allowed_count, width;
} Scan;

static inline uint64_t load_word(const uint8_t *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline __attribute__((always_inline)) void count_portably(Scan scan, uint16_t *differences) {
    const uint8_t *row = scan.rows;
    for (size_t i = 0; i < scan.count; i++, row += scan.width) {
        uint32_t partition;
        memcpy(&partition, scan.partitions + i * sizeof partition, sizeof partition);
        size_t at = 0, sum = 0;
        for (; at + 8 <= scan.width; at += 8)
            sum += __builtin_popcountll((load_word(row + at) ^ load_word(scan.signs + at)) &
                                        load_word(scan.counted + at));
        for (; at < scan.width; at++)
            sum += __builtin_popcount((row[at] ^ scan.signs[at]) & scan.counted[at]);
        differences[i] = partition < scan.allowed_count && scan.allowed[partition] ? sum : BARRED;
    }
}

#ifdef __x86_64__
static __attribute__((target("popcnt"))) void count_by_instruction(Scan scan, uint16_t *differences) {
    count_portably(scan, differences);
}
#endif

static void count_differences(Scan scan, uint16_t *differences) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("popcnt")) {
        count_by_instruction(scan, differences);
        return;
    }
#endif
    count_portably(scan, differences);
}

static PyObject *list_closest(Scan scan, size_t reach, uint16_t *differences, size_t *tally) {
    count_differences(scan, differences);
    for (size_t i = 0; i < scan.count; i++)
        if (differences[i] != BARRED)
            tally[differences[i]]++;
    size_t bound = 0;
    for (size_t nearer = 0; bound <= 8 * scan.width && (nearer += tally[bound]) < reach;)
        bound++;
    PyObject *found = PyList_New(0);
    for (size_t i = 0; found && i < scan.count; i++)
        if (differences[i] < bound) {
            PyObject *row = PyLong_FromSize_t(i);
            if (!row || PyList_Append(found, row) < 0)
                Py_CLEAR(found);
            Py_XDECREF(row);
        }
    return found;
}

// It keeps the GIL: taking that back can cost more than the scan of a large memory.
static PyObject *find_closest(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer rows, partitions;
    Scan scan;
    Py_ssize_t allowed_count, width, counted_width, reach;
    if (!PyArg_ParseTuple(arguments, "y*y*y#y#y#n", &rows, &partitions, &scan.allowed, &allowed_count, &scan.signs,
                          &width, &scan.counted, &counted_width, &reach))
        return NULL;
    scan.rows = rows.buf, scan.partitions = partitions.buf, scan.count = (size_t)partitions.len / sizeof(uint32_t);
    scan.allowed_count = (size_t)allowed_count, scan.width = (size_t)width;
    PyObject *found = NULL;
    if (width != counted_width || width > MOST_BYTES || (size_t)rows.len != scan.count * scan.width || reach < 0)
        PyErr_Format(PyExc_ValueError, "the rows, their partitions and the signs do not fit together");
    else {
        uint16_t *differences = PyMem_Malloc(scan.count * sizeof *differences);
        size_t *tally = PyMem_Calloc(8 * scan.width + 1, sizeof *tally);
        found = differences && tally ? list_closest(scan, (size_t)reach, differences, tally) : PyErr_NoMemory();
        PyMem_Free(differences);
        PyMem_Free(tally);
    }
    PyBuffer_Release(&rows);
    PyBuffer_Release(&partitions);
    return found;
}

static PyMethodDef functions[] = {
    {"quantize", quantize, METH_VARARGS, NULL},
    {"take_signs", take_signs, METH_VARARGS, NULL},
    {"mark_strongest", mark_strongest, METH_VARARGS, NULL},
    {"find_closest", find_closest, METH_VARARGS, NULL},
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "appliance.index._signs", .m_methods = functions};

PyMODINIT_FUNC PyInit__signs(void) { return PyModule_Create(&definition); }
