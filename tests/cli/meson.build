test(
  'cli report parts',
  executable('cli_tests', 'report_test.cpp', dependencies: [test_code, cli]),
  protocol: 'gtest',
)

cli_subjects = {
  'SUBJECT': executable('subject', 'subject.cu', dependencies: tilecheck_control),
  'CONTROLLED': executable('controlled', 'controlled.cu', dependencies: tilecheck_control),
  'REUSE': executable('reuse', 'reuse.cu', dependencies: tilecheck_control),
  'MIRROR': executable('mirror', 'mirror.cu'),
}
foreach name, flags : {
  'STATIC_RUNTIME': ['-arch=sm_90'],
  'NO_PTX': ['-cudart=shared', '-gencode=arch=compute_90a,code=sm_90a'],
  'WITH_RPATH': ['-cudart=shared', '-Xlinker=--disable-new-dtags,-rpath,' + cuda_root / 'lib64'],
}
  cli_subjects += {
    name: custom_target(
      input: 'one_launch.cu',
      output: name.to_lower(),
      command: [find_program('nvcc'), flags, nvcc_sanitizer_arguments, '-L' + cuda_root / 'lib64', '@INPUT@', '-o', '@OUTPUT@'],
    ),
  }
endforeach

cli_environment = {
  'TILECHECK': tilecheck.full_path(),
  'CUDA_ROOT': cuda_root,
  'PYTHONDONTWRITEBYTECODE': '1',
}
cli_programs = [tilecheck]
foreach name, program : cli_subjects
  cli_environment += {name: program.full_path()}
  cli_programs += program
endforeach
foreach name : ['run', 'control', 'reports', 'processes', 'profile', 'residency', 'runtime', 'mutate', 'undefined', 'time']
  test(
    'cli ' + name,
    find_program('python3'),
    args: files('test_@0@.py'.format(name)),
    env: cli_environment,
    depends: cli_programs,
    timeout: 300,
  )
endforeach
test(
  'the residency page in a browser',
  python,
  args: files('test_page.py'),
  env: cli_environment,
  depends: cli_programs,
  suite: 'outside',
  timeout: 120,
)
