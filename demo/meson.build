demo_forgetful = executable(
  'forgetful',
  'forgetful.cpp',
  'forgetful_kernel.cu',
  dependencies: [moe_kernel, property_library],
  cpp_args: '-O0',
)
demo_headline = executable(
  'headline',
  'headline.cpp',
  dependencies: [moe_kernel, properties],
  link_language: 'cuda',
)

foreach step : ['fault', 'traffic']
  test(
    step,
    python,
    args: [files('demo.py'), meson.project_build_root(), '--only', step],
    depends: [tilecheck, demo_forgetful, demo_headline],
    suite: 'demo',
    timeout: 120,
  )
endforeach
