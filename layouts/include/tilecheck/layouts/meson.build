# The headers as users include them: <tilecheck/layouts/tile.h>.
layout_headers = []
foreach name : ['algebra', 'banks', 'fragment', 'layout', 'raster', 'require', 'shared', 'tile']
  layout_headers += custom_target(
    input: meson.project_source_root() / 'layouts' / name + '.h',
    output: name + '.h',
    command: ['sed', 's|^#include "layouts/|#include "tilecheck/layouts/|', '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('includedir') / 'tilecheck/layouts',
  )
endforeach
