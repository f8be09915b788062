sim_ptx_sources = files(
  'cubin.cpp',
  'declarations.cpp',
  'expression.cpp',
  'fatbin.cpp',
  'functions.cpp',
  'initialiser.cpp',
  'lexer.cpp',
  'operands.cpp',
  'parser.cpp',
  'scopes.cpp',
  'source_lines.cpp',
  'types.cpp',
)
sim_ptx_needs = [fmt, dependency('liblz4'), dependency('libzstd')]

sim_ptx = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'ptx',
    sim_ptx_sources,
    include_directories: root_include,
    dependencies: sim_ptx_needs,
    pic: true,
  ),
)
