nightly_workloads = executable(
  'workloads',
  'workloads.cpp',
  dependencies: [plain_code, kernels, properties],
  link_language: 'cuda',
)
nightly_subject = executable('nightly_subject', 'subject.cu', dependencies: tilecheck_control)

foreach name : ['outputs', 'counters', 'results', 'recorded']
  test(
    'nightly ' + name,
    python,
    args: files('test_@0@.py'.format(name)),
    env: {
      'TILECHECK': tilecheck.full_path(),
      'SUBJECT': nightly_subject.full_path(),
      'PROPERTIES': property_tests.full_path(),
      'PYTHONDONTWRITEBYTECODE': '1',
    },
    depends: [tilecheck, nightly_subject, property_tests],
    timeout: 600,
  )
endforeach
