sim_ptx_image_sources = files('cubin.cpp', 'fatbin.cpp')
sim_ptx_text_sources = files(
  'declarations.cpp',
  'expression.cpp',
  'functions.cpp',
  'initialiser.cpp',
  'lexer.cpp',
  'operands.cpp',
  'parser.cpp',
  'scopes.cpp',
  'source_lines.cpp',
  'types.cpp',
)

sim_ptx = declare_dependency(
  include_directories: root_include,
  link_with: static_library(
    'ptx',
    sim_ptx_image_sources + sim_ptx_text_sources,
    include_directories: root_include,
    dependencies: [plain_code, dependency('liblz4'), dependency('libzstd')],
    pic: true,
  ),
)
