traces_dependencies = [sim_timing]
traces = declare_dependency(
  dependencies: traces_dependencies,
  link_with: static_library(
    'traces',
    'prediction.cpp',
    'roofline.cpp',
    dependencies: [plain_code, traces_dependencies],
  ),
)
