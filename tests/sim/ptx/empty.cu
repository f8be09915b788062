// The least that nvcc compiles for several targets at once.
__global__ void empty() {}
