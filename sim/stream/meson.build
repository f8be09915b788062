sim_stream = declare_dependency(
  dependencies: sim_events,
  link_with: static_library(
    'stream',
    'block_recorder.cpp',
    'launch_recorder.cpp',
    dependencies: [hot_code, sim_events],
    pic: true,
  ),
)
