/* Direct3D 12 as the system has it: a library that is loaded when a program needs it. */
#pragma once

#include <stdbool.h>

#define COBJMACROS
#include <wsl/winadapter.h> /* before Direct3D's own headers */

#include <directx/d3d12.h>

typedef struct {
    ID3D12Device *device; /* NULL if the system has none */
    bool has_windows_abi; /* a method returns a struct through a pointer, whatever the headers say for Linux */
} D3d12System;

D3d12System rt_d3d12_system(void);

typedef struct {
    D3D12_CPU_DESCRIPTOR_HANDLE cpu;
    D3D12_GPU_DESCRIPTOR_HANDLE gpu;
} D3d12Descriptor;

D3d12Descriptor rt_d3d12_heap_start(const D3d12System *system, ID3D12DescriptorHeap *heap);

/* Of any COM object, or NULL. */
void rt_d3d12_release(void *object);
