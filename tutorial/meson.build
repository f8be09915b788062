tutorial_programs = [
  executable('first_kernel', 'first_kernel.cu'),
  executable('gemm_layouts', 'gemm_layouts.cu', dependencies: kernels),
  executable('tour', 'tour.cpp', dependencies: [kernels, plain_code], link_language: 'cuda'),
]
