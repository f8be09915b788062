benchmark_cases = ['gemm_mma', 'gemm_wgmma', 'moe_reduce_fused', 'sgemm', 'triad']

benchmark_harness = declare_dependency(
  dependencies: [kernels, properties],
  link_with: static_library(
    'benchmark_harness',
    'bf16_gemm_case.cpp',
    'harness.cpp',
    'native.cpp',
    # The bounds checks that Meson turns on in the standard library stop loops from vectorising.
    cpp_args: ['-O3', '-march=native', '-U_GLIBCXX_ASSERTIONS'],
    dependencies: [kernels, properties, sim_numerics],
  ),
)

sparse_allocation = executable('sparse_allocation', 'sparse_allocation.cu')
test('60 GB in under 200 MB', tilecheck, args: ['run', '--', sparse_allocation], suite: 'benchmarks')

large_gemm = executable(
  'large_gemm',
  'large_gemm.cpp',
  cpp_args: ['-O3', '-march=native', '-U_GLIBCXX_ASSERTIONS'],
  dependencies: kernels,
  link_language: 'cuda',
)

benchmark_programs = [sparse_allocation, large_gemm]
foreach name : benchmark_cases
  program = executable(name, 'cases' / name + '.cu', dependencies: benchmark_harness)
  benchmark_programs += program
  test(
    name + ' agrees with plain C++',
    tilecheck,
    args: ['run', '--check=none', '--', program],
    suite: 'benchmarks',
    timeout: 120,
  )
endforeach
alias_target('benchmarks', benchmark_programs, moe_properties)
