# How other projects find what is installed. These files still work if the prefix moves.
prefix = get_option('prefix')
pkgconfig_dir = get_option('libdir') / 'pkgconfig'
cmake_dir = get_option('libdir') / 'cmake/tilecheck'
package = {
  'VERSION': meson.project_version(),
  'BINDIR': get_option('bindir'),
  'LIBDIR': get_option('libdir'),
  'INCLUDEDIR': get_option('includedir'),
  'PREFIX_FROM_PKGCONFIG': import('fs').relative_to(prefix, prefix / pkgconfig_dir),
  'PREFIX_FROM_CMAKE': import('fs').relative_to(prefix, prefix / cmake_dir),
}
foreach name, folder : {
  'tilecheck.pc': pkgconfig_dir,
  'tilecheck-properties.pc': pkgconfig_dir,
  'tilecheck-config.cmake': cmake_dir,
  'tilecheck-config-version.cmake': cmake_dir,
}
  configure_file(input: name + '.in', output: name, configuration: package, install_dir: folder)
endforeach
