/* What a shader binds and what it needs of a device, which the metadata and the container must both state. */
#pragma once

#include "backend/dxil/shader.h"

/* A buffer, or the cbuffer of root constants. */
typedef struct {
    DxilBuffer binding;
    uint32_t id; /* counts within its class */
    bool has_64bit_atomics;
} Resource;

typedef Vec(Resource) Resources;

/* In the container's order: the cbuffer, SRVs, and UAVs. */
Resources resources_of(const Shader *shader);

/* The resource that a handle stands for, or NULL if it is not one of them. */
Resource *resource_of_handle(const Resources *resources, LLVMValueRef handle);

/* The same features have one set of bits in the entry point's metadata, and another in the part SFI0. */
typedef struct {
    uint64_t entry, container;
} FeatureFlags;

FeatureFlags features_of(const Shader *shader);
