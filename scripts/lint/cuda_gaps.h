// What nvcc declares and clang's CUDA headers lack. clang-tidy reads this before each CUDA file.
#pragma once

#ifdef __CUDA__
// NOLINTBEGIN(readability-identifier-naming)
template <class T>
__device__ T __ldca(const T* address);
template <class T>
__device__ T __ldlu(const T* address);
template <class T>
__device__ void __stcg(T* address, T value);
template <class T>
__device__ void __stcs(T* address, T value);
template <class T>
__device__ void __stwb(T* address, T value);
// NOLINTEND(readability-identifier-naming)
#endif
