foreach title, part : {
  'an installation can move': {'class': 'Tree', 'suite': [], 'timeout': 120},
  'an installation works with CUDA elsewhere': {'class': 'Elsewhere', 'suite': 'outside', 'timeout': 300},
  'meson dist builds and installs': {'class': 'Dist', 'suite': 'outside', 'timeout': 3600},
}
  test(
    title,
    python,
    args: [files('test_install.py'), part['class']],
    env: cli_environment + {
      'BUILD': meson.project_build_root(),
      'PYTHONPATH': meson.project_source_root() / 'tests/cli',
    },
    depends: [cli_programs, properties_archive, manual],
    suite: part['suite'],
    timeout: part['timeout'],
  )
endforeach

# The linters read build/, and only `./dev lint` installs them.
has_linters = find_program('clang-tidy-22', required: false).found()
if has_linters and meson.project_build_root() == meson.project_source_root() / 'build'
  test('lint', python, args: files('test_lint.py'), timeout: 120)
endif
