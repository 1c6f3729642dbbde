// What these programs share. Each sets one trap for `smfit tune`, and runs as `./NAME out.txt`.
// misleading_test.cpp patches them as text, so every launch is a statement on one line whose
// configuration starts with `grid, block`, and every kernel is in the global namespace.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <cuda_runtime.h>

template <class T>
T* device_zeros(std::size_t count) {
  T* data = nullptr;
  cudaMalloc(&data, count * sizeof(T));
  cudaMemset(data, 0, count * sizeof(T));
  return data;
}

template <class T>
T* to_device(const std::vector<T>& values) {
  T* data = device_zeros<T>(values.size());
  cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return data;
}

template <class T>
std::vector<T> to_host(const T* data, std::size_t count) {
  std::vector<T> values(count);
  cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost);
  return values;
}

template <class T>
double sum_on_host(const T* data, std::size_t count) {
  double sum = 0;
  for (const T value : to_host(data, count)) {
    sum += static_cast<double>(value);
  }
  return sum;
}

/// The same sequence in every run.
inline unsigned next_random() {
  static std::uint64_t state = 1;
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return static_cast<unsigned>(state >> 33);
}

/// The time once the GPU is idle.
inline double idle_time_ms() {
  cudaDeviceSynchronize();
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

/// It goes to stderr, so that the results are the same in every run.
inline void print_ms_since(double start_ms) {
  static_cast<void>(std::fprintf(stderr, "ms %.2f\n", idle_time_ms() - start_ms));
}

inline std::FILE* open_or_exit(const char* path, const char* mode = "w") {
  std::FILE* file = path != nullptr ? std::fopen(path, mode) : nullptr;
  if (file == nullptr) {
    std::puts("Give the name of a file that can be written");
    std::exit(2);
  }
  return file;
}

inline void write_and_close(std::FILE* file, const std::string& bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() || std::fclose(file) != 0) {
    std::perror("Cannot write the result");
    std::exit(2);
  }
}

inline std::string whole_number(double value) {
  return std::to_string(static_cast<long long>(value));
}

/// Waits for the GPU, and gives 1 if any CUDA call failed.
inline int cuda_exit_status() {
  cudaError_t error = cudaDeviceSynchronize();
  if (error == cudaSuccess) {
    error = cudaGetLastError();
  }
  if (error != cudaSuccess) {
    std::printf("CUDA error: %s\n", cudaGetErrorString(error));
  }
  return error == cudaSuccess ? 0 : 1;
}
