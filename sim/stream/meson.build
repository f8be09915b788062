sim_stream = declare_dependency(
  dependencies: sim_events,
  link_with: static_library(
    'stream',
    'block_recorder.cpp',
    'launch_recorder.cpp',
    cpp_args: '-U_GLIBCXX_ASSERTIONS',
    dependencies: sim_events,
    pic: true,
  ),
)
