demo_forgetful = executable(
  'forgetful',
  'forgetful.cpp',
  'forgetful_kernel.cu',
  dependencies: moe_cases,
  cpp_args: '-O0',
)
demo_headline = executable(
  'headline',
  'headline.cpp',
  dependencies: [kernels, properties],
  link_language: 'cuda',
)
