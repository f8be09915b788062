test(
  'an installation can move',
  find_program('test_install.sh'),
  args: [meson.project_build_root(), cli_subjects['SUBJECT']],
  depends: [tilecheck, properties_archive],
)

# The linters read build/, and only `./dev lint` installs them.
has_linters = find_program('clang-tidy-22', required: false).found()
if has_linters and meson.project_build_root() == meson.project_source_root() / 'build'
  test('lint', python, args: files('test_lint.py'), timeout: 120)
endif
