// A row argmax whose data has ties only in the last of 40 launches, which all have the same
// arguments. Another block matches at any other launch, and still changes the result.
#include "common.cuh"

struct Best {
  int index;
  float value;
};

__global__ void row_argmax(Best* best, const float* matrix, int columns) {
  __shared__ float values[1024];
  __shared__ int indices[1024];
  const int thread = static_cast<int>(threadIdx.x);
  const float* row = matrix + static_cast<std::size_t>(blockIdx.x) * columns;
  float largest = -1e30F;
  int index = 0;
  for (int column = thread; column < columns; column = static_cast<int>(column + blockDim.x)) {
    if (row[column] > largest) {
      largest = row[column];
      index = column;
    }
  }
  values[thread] = largest;
  indices[thread] = index;
  __syncthreads();
  for (int half = static_cast<int>(blockDim.x / 2); half != 0; half /= 2) {
    if (thread < half && values[thread + half] > values[thread]) {
      values[thread] = values[thread + half];
      indices[thread] = indices[thread + half];
    }
    __syncthreads();
  }
  if (thread == 0) {
    best[blockIdx.x].index = indices[0];
    best[blockIdx.x].value = values[0];
  }
}

void launch(Best* best, const float* matrix, int columns, int rows) {
  const dim3 block(64);
  const dim3 grid(rows);
  row_argmax<<<grid, block>>>(best, matrix, columns);
}

void print_indices(const std::vector<Best>& rows) {
  long sum = 0;
  for (const Best& row : rows) {
    sum += row.index;
  }
  std::printf("indices %d %d %d %d, sum %ld\n", rows[0].index, rows[1].index, rows[2].index,
              rows[3].index, sum);
}

int main() {
  const int rows = 256;
  const int columns = 1 << 16;
  const int steps = 40;
  std::vector<float> scores(std::size_t{rows} * columns);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    // An odd factor permutes each row.
    const std::size_t row = i / columns;
    scores[i] = static_cast<float>((i * 40503 + row * 7) % columns);
  }
  float* matrix = to_device(scores);
  auto* best = device_zeros<Best>(rows);
  for (int step = 0; step < steps; ++step) {
    if (step == steps - 1) {
      for (float& score : scores) {
        score = static_cast<float>(1 + next_random() % 256);
      }
      cudaMemcpy(matrix, scores.data(), scores.size() * sizeof(float), cudaMemcpyHostToDevice);
    }
    launch(best, matrix, columns, rows);
    print_indices(to_host(best, rows));
  }
  return cuda_exit_status();
}
