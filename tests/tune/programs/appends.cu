// It appends to its output, and counts its runs in a second file that it reads and rewrites. Each
// run starts from what the last one left, so no two are alike unless the files are put back.
#include <fstream>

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
  int runs = 0;
  std::ifstream("runs.txt") >> runs;
  const std::string run = std::to_string(runs + 1);
  write_and_close(open_or_exit("runs.txt"), run + "\n");

  const int count = 1 << 23;
  auto* values = device_zeros<float>(count);
  for (int step = 0; step < 10; ++step) {
    launch(values, count);
  }
  const std::string sum = whole_number(sum_on_host(values, count));
  write_and_close(open_or_exit(argv[1], "a"), "run " + run + ": sum " + sum + "\n");
  return cuda_exit_status();
}
