traces_dependencies = [
  dependency('boost', modules: 'json', version: '>=1.81', include_type: 'system'),
  fmt,
  sim_timing,
]
traces = declare_dependency(
  dependencies: traces_dependencies,
  link_with: static_library(
    'traces',
    'prediction.cpp',
    'residency/charts.cpp',
    'residency/json.cpp',
    'residency/page.cpp',
    'residency/study.cpp',
    'residency/wording.cpp',
    'roofline.cpp',
    dependencies: [plain_code, traces_dependencies],
  ),
)
