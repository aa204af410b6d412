/* The file formats. A reader gets `result` as rt_array_load does. */
#pragma once

#include "runtime/files/array.h"

/* Those of one tensor. */
typedef void TensorReader(Input *input, RtValue *result);
typedef void TensorWriter(Output *output, const RtValue *tensor);

TensorReader rt_npy_read, rt_idx_read, rt_csv_read, rt_png_read;
TensorWriter rt_npy_write, rt_csv_write, rt_tsv_write, rt_png_write;

/* The table of contents of a safetensors file, which is zero at first. An empty key means the file's lone tensor. */
typedef struct {
    struct json_t *header, *metadata;
    RtObject *entries;
    int64_t data_offset;
} Safetensors;

void rt_safetensors_open(Safetensors *table, Input *input);
bool rt_safetensors_has(const Safetensors *table, const File *file, const char *key);
void rt_safetensors_read(const Safetensors *table, Input *input, const char *key, RtValue *result);

void rt_safetensors_add(Safetensors *table, const File *file, const char *key, const RtValue *tensor);
/* Notes in the metadata that a list has this element, which may hold no tensor. */
void rt_safetensors_mark(Safetensors *table, const File *file, const char *key);
void rt_safetensors_write(Safetensors *table, Output *output);

void rt_safetensors_free(Safetensors *table);
