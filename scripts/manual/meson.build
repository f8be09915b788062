manual = custom_target(
  'manual',
  output: ['tilecheck.1', 'tilecheck', '_tilecheck'],
  command: [python, '-B', '-m', 'scripts.manual', meson.project_version(), tilecheck, '@OUTPUT@'],
  env: {'PYTHONPATH': meson.project_source_root()},
  depend_files: files('__main__.py', 'complete.bash', 'completions.py', 'help_pages.py', 'man_page.py'),
  install: true,
  install_dir: [
    get_option('mandir') / 'man1',
    get_option('datadir') / 'bash-completion/completions',
    get_option('datadir') / 'zsh/site-functions',
  ],
)
