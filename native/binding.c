// appliance.inference._encoder; _encoder.pyi describes it.
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <structmember.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "forward.h"

// It has no close(): a call in progress holds a reference, so the file cannot be unmapped under it.
typedef struct {
    PyObject ob_base;
    int descriptor;
    void *mapped;
    size_t size;
    const Kernel *kernel;
    Model model;
} Encoder;

static const Kernel *kernel_named(const char *name) {
    const Kernel *kernel;
    for (size_t rank = 0; (kernel = kernel_at(rank)); rank++)
        if (!name || strcmp(name, kernel->name) == 0)
            return kernel;
    PyErr_Format(PyExc_LookupError, "this processor has no kernel called %s", name);
    return NULL;
}

static bool map_file(Encoder *self, PyObject *file) {
    int theirs = PyObject_AsFileDescriptor(file);
    if (theirs < 0)
        return false;
    struct stat status;
    if ((self->descriptor = fcntl(theirs, F_DUPFD_CLOEXEC, 0)) >= 0 && fstat(self->descriptor, &status) == 0) {
        self->size = (size_t)status.st_size;
        if (self->size == 0) {
            PyErr_SetString(PyExc_ValueError, "its header is not whole GGUF");
            return false;
        }
        self->mapped = mmap(NULL, self->size, PROT_READ, MAP_SHARED, self->descriptor, 0);
    }
    if (self->mapped == MAP_FAILED)
        PyErr_SetFromErrno(PyExc_OSError);
    return self->mapped != MAP_FAILED;
}

static PyObject *encoder_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"file", "kernel", NULL};
    PyObject *file;
    const char *kernel = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$z", names, &file, &kernel))
        return NULL;
    Encoder *self = (Encoder *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->descriptor = -1;
    self->mapped = MAP_FAILED;
    if ((self->kernel = kernel_named(kernel)) && map_file(self, file)) {
        PyThreadState *thread = PyEval_SaveThread();
        Verdict verdict = model_open(&self->model, self->mapped, self->size, self->descriptor);
        madvise(self->mapped, self->size, MADV_DONTNEED); // Most of the header is never read again.
        PyEval_RestoreThread(thread);
        if (verdict == MODEL_OK)
            return (PyObject *)self;
        PyErr_SetString(verdict == MODEL_DAMAGED       ? PyExc_ValueError
                        : verdict == MODEL_UNSUPPORTED ? PyExc_NotImplementedError
                                                       : PyExc_MemoryError,
                        self->model.reason);
    }
    Py_DECREF((PyObject *)self);
    return NULL;
}

static void encoder_free(PyObject *object) {
    Encoder *self = (Encoder *)object;
    PyTypeObject *type = Py_TYPE(object);
    model_close(&self->model);
    if (self->mapped != MAP_FAILED)
        munmap(self->mapped, self->size);
    if (self->descriptor >= 0)
        close(self->descriptor);
    PyObject_Free(object);
    Py_DECREF((PyObject *)type);
}

static PyObject *encoder_tokenize(PyObject *object, PyObject *argument) {
    char *text;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(argument, &text, &length) < 0)
        return NULL;
    if (!((Encoder *)object)->model.tokenizes)
        return PyErr_Format(PyExc_NotImplementedError, "it has no tokenizer for byte pairs");
    // Taking the GIL back can cost milliseconds, and a short text takes microseconds.
    PyThreadState *thread = length > 4096 ? PyEval_SaveThread() : NULL;
    size_t count;
    uint32_t *tokens = tokenize(&((Encoder *)object)->model, (Bytes){(uint8_t *)text, (size_t)length, false}, &count);
    if (thread)
        PyEval_RestoreThread(thread);
    if (!tokens)
        return PyErr_NoMemory();
    PyObject *result = PyBytes_FromStringAndSize((char *)tokens, (Py_ssize_t)(count * sizeof *tokens));
    free(tokens);
    return result;
}

// The input gets a copy of the tokens, which is aligned and cannot change between the check and its use.
static bool read_input(const Model *model, PyObject *pair, Input *input) {
    const char *bytes;
    Py_ssize_t size, second;
    if (!PyArg_Parse(pair, "(y#n)", &bytes, &size, &second))
        return false;
    if (size % sizeof(uint32_t) || second < 0)
        return PyErr_Format(PyExc_ValueError, "tokens take four bytes each, and positions count from zero");
    uint32_t *tokens = PyMem_Malloc((size_t)size);
    if (!tokens)
        return PyErr_NoMemory();
    *input = (Input){memcpy(tokens, bytes, size), size / sizeof *tokens, second};
    return accepts(model, *input) ||
           PyErr_Format(PyExc_ValueError, "the tokens do not fit the model's window, vocabulary or token types");
}

static PyObject *run(const Encoder *self, PyObject *pairs, Input *inputs, size_t count, float *out) {
    for (size_t i = 0; i < count; i++)
        if (!read_input(&self->model, PyTuple_GetItem(pairs, i), &inputs[i]))
            return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    bool done = forward(&self->model, self->kernel, inputs, count, out);
    PyEval_RestoreThread(thread);
    if (!done)
        return errno == ENOMEM ? PyErr_NoMemory() : PyErr_SetFromErrno(PyExc_OSError);
    return PyBytes_FromStringAndSize((char *)out, count * self->model.outputs * sizeof *out);
}

static PyObject *encoder_run(PyObject *object, PyObject *pairs) {
    const Encoder *self = (Encoder *)object;
    size_t count = (size_t)PyTuple_Size(pairs);
    Input *inputs = PyMem_Calloc(count, sizeof *inputs);
    float *out = PyMem_Calloc(count, self->model.outputs * sizeof *out);
    PyObject *result = inputs && out ? run(self, pairs, inputs, count, out) : PyErr_NoMemory();
    for (size_t i = 0; inputs && i < count; i++)
        PyMem_Free((void *)inputs[i].tokens);
    PyMem_Free(inputs);
    PyMem_Free(out);
    return result;
}

static PyObject *encoder_kernel(PyObject *object, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(((Encoder *)object)->kernel->name);
}

static PyObject *decode(Bytes text) {
    return PyUnicode_DecodeUTF8((const char *)text.at, (Py_ssize_t)text.left, "replace");
}

static PyObject *encoder_name(PyObject *object, void *Py_UNUSED(closure)) {
    return decode(((Encoder *)object)->model.name);
}

// Takes over the reference to `item`. If that is NULL or cannot be added, it drops the list and gives NULL.
static PyObject *append(PyObject *list, PyObject *item) {
    if (!item || PyList_Append(list, item) < 0)
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *encoder_labels(PyObject *object, void *Py_UNUSED(closure)) {
    const Model *model = &((Encoder *)object)->model;
    Bytes strings = model->labels;
    PyObject *labels = PyList_New(0);
    for (size_t i = 0; labels && i < model->label_count; i++)
        labels = append(labels, decode(read_string(&strings)));
    return labels;
}

static PyObject *encoder_classifies(PyObject *object, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(((Encoder *)object)->model.pooling == POOL_RANK);
}

static PyObject *kernels(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    PyObject *names = PyList_New(0);
    for (size_t rank = 0; names && kernel_at(rank); rank++)
        names = append(names, PyUnicode_FromString(kernel_at(rank)->name));
    return names;
}

#define MEMBER(name, type)                                                                                             \
    { #name, type, offsetof(Encoder, model.name), READONLY, NULL }
static PyMemberDef members[] = {
    MEMBER(outputs, T_UINT),   MEMBER(window, T_UINT),    MEMBER(type_count, T_UINT),    MEMBER(opening, T_UINT),
    MEMBER(separator, T_UINT), MEMBER(lowercase, T_BOOL), MEMBER(strip_accents, T_BOOL), MEMBER(is_unigram, T_BOOL),
    MEMBER(tokenizes, T_BOOL), {0},
};
static PyGetSetDef properties[] = {
    {.name = "kernel", .get = encoder_kernel},
    {.name = "name", .get = encoder_name},
    {.name = "labels", .get = encoder_labels},
    {.name = "classifies", .get = encoder_classifies},
    {0},
};
static PyMethodDef methods[] = {
    {"tokenize", encoder_tokenize, METH_O, NULL},
    {"run", encoder_run, METH_VARARGS, NULL},
    {0},
};
static PyType_Slot slots[] = {
    {Py_tp_new, encoder_new},   {Py_tp_dealloc, encoder_free}, {Py_tp_members, members},
    {Py_tp_getset, properties}, {Py_tp_methods, methods},      {0},
};
static PyType_Spec spec = {"appliance.inference._encoder.Encoder", sizeof(Encoder), 0, Py_TPFLAGS_DEFAULT, slots};
static PyMethodDef functions[] = {{"kernels", kernels, METH_NOARGS, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "appliance.inference._encoder", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__encoder(void) {
    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? PyType_FromSpec(&spec) : NULL;
    if (!type || PyModule_AddObjectRef(module, "Encoder", type) < 0)
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
