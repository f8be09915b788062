traces_dependencies = [
  dependency('boost', modules: 'json', version: '>=1.81', include_type: 'system'),
  dependency('libzstd'),
  meson.get_compiler('cpp').find_library('csv', has_headers: 'csv.h'),
  fmt,
  layouts,
  sim_timing,
]
traces_csv_sources = files(
  'compare/comparison.cpp',
  'compare/csv.cpp',
  'compare/measurements.cpp',
  'compare/numbers.cpp',
  'compare/plot.cpp',
)
traces = declare_dependency(
  dependencies: traces_dependencies,
  link_with: static_library(
    'traces',
    traces_csv_sources,
    'file/reader.cpp',
    'file/writer.cpp',
    'plan/groups.cpp',
    'plan/plan.cpp',
    'plan/schedule.cpp',
    'prediction.cpp',
    'replay/block_order.cpp',
    'replay/refit.cpp',
    'residency/charts.cpp',
    'residency/json.cpp',
    'residency/page.cpp',
    'residency/study.cpp',
    'residency/wording.cpp',
    'roofline.cpp',
    dependencies: [plain_code, traces_dependencies],
  ),
)
