instruction_sources += files(
  'barrier_handle.cpp',
  'box_rows.cpp',
  'bulk_copies.cpp',
  'copy_engine.cpp',
  'mbarriers.cpp',
  'peer_stores.cpp',
  'proxies.cpp',
  'reductions.cpp',
  'tensor_copies.cpp',
  'thread_copies.cpp',
)
