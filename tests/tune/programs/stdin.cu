// A filter from standard input to a file. A later run that finds the pipe drained leaves the file
// empty.
#include <iostream>
#include <sstream>

#include "common.cuh"

__global__ void add_one(float* values, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[i] += 1;
  }
}

void launch(float* values, int count) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64);
  add_one<<<grid, block>>>(values, count);
}

int main(int /*argc*/, char** argv) {
  std::FILE* output = open_or_exit(argv[1]);
  const int count = 1 << 23;
  std::vector<float> numbers(count);
  std::size_t given = 0;
  while (given < 1000 && std::cin >> numbers[given]) {
    ++given;
  }
  float* values = to_device(numbers);
  for (int step = 0; step < 10; ++step) {
    launch(values, count);
  }
  std::ostringstream lines;
  for (const float value : to_host(values, given)) {
    lines << value << '\n';
  }
  write_and_close(output, lines.str());
  return cuda_exit_status();
}
