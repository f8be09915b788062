// The seed decides which block goes first, and so which access the race is reported at.
__global__ void collide(int* words) {
  if (blockIdx.x == 0) words[0] = 1;
  if (blockIdx.x == 1) words[1] = words[0];
}

int main() {
  int* words = nullptr;
  cudaMalloc(&words, 2 * sizeof(int));
  cudaMemset(words, 0, 2 * sizeof(int));
  collide<<<2, 1>>>(words);
  return cudaDeviceSynchronize();
}
