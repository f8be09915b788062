sim_stream = declare_dependency(
  dependencies: [sim_events, threads],
  link_with: static_library(
    'stream',
    'block_codec.cpp',
    'block_recorder.cpp',
    'channel.cpp',
    'codec.cpp',
    'launch_recorder.cpp',
    dependencies: [hot_code, sim_events, threads],
    pic: true,
  ),
)
