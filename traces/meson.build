traces_dependencies = [sim_memory]
traces = declare_dependency(
  dependencies: traces_dependencies,
  link_with: static_library(
    'traces',
    'prediction.cpp',
    dependencies: [plain_code, traces_dependencies],
  ),
)
