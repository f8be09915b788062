nvcc = find_program('nvcc')
ptxas = find_program(cuda_root / 'bin/ptxas')
sample_ptx = {}
foreach name, option : {'sample': '-lineinfo', 'sample_debug': '-G'}
  sample_ptx += {
    name: custom_target(
      input: 'sample.cu',
      output: name + '.ptx',
      command: [nvcc, '-ptx', '-arch=compute_90a', option, '@INPUT@', '-o', '@OUTPUT@'],
    ),
  }
endforeach
dialect = import('fs').copyfile('dialect.ptx')
texts = [dialect, sample_ptx['sample'], sample_ptx['sample_debug']]

images = [
  custom_target(
    input: 'dialect.ptx',
    output: 'dialect.cubin',
    command: [ptxas, '-arch=sm_90a', '@INPUT@', '-o', '@OUTPUT@'],
  ),
  custom_target(
    input: 'empty.cu',
    output: 'targets.fatbin',
    command: [
      [nvcc, '-fatbin', '@INPUT@', '-o', '@OUTPUT@'],
      '-gencode=arch=compute_80,code=[sm_80,compute_80]',
      '-gencode=arch=compute_90,code=compute_90',
      '-gencode=arch=compute_90a,code=compute_90a',
    ],
  ),
]
foreach compression : ['none', 'speed', 'size']
  images += custom_target(
    input: sample_ptx['sample'],
    output: compression + '.fatbin',
    command: [
      [nvcc, '-fatbin', '@INPUT@', '-o', '@OUTPUT@'],
      ['-gencode=arch=compute_90a,code=[sm_90a,compute_90a]', '--compress-mode=' + compression],
    ],
  )
endforeach
sample_cubin = custom_target(
  input: sample_ptx['sample'],
  output: ['sample.cubin', 'sample.report'],
  command: [
    ['sh', '-c', '"$1" -v -arch=sm_90a "$2" -o "$3" 2>"$4"', 'sh'],
    [ptxas, '@INPUT@', '@OUTPUT0@', '@OUTPUT1@'],
  ],
)
images += sample_cubin[0]

test(
  'ptx',
  executable(
    'ptx_tests',
    files('fatbin_test.cpp', 'parser_test.cpp'),
    cpp_args: '-DINPUT_FOLDER="@0@"'.format(meson.current_build_dir()),
    dependencies: [test_code, sim_ptx],
  ),
  depends: [texts, images, sample_cubin],
  protocol: 'gtest',
)

# libFuzzer comes with clang, whichever compiler builds the rest.
clang = find_program('clang++-22', 'clang++', required: false)
if clang.found() and not is_sanitized
  sanitizers = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
  instrument = generator(
    clang,
    output: '@BASENAME@.o',
    depfile: '@BASENAME@.d',
    arguments: sanitizers + [
      '-std=c++20', '-O1', '-gline-tables-only', '-D_GLIBCXX_ASSERTIONS', '-I@SOURCE_ROOT@',
      '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
    ],
  )
  fuzzers = {
    'fuzz_ptx': [sim_ptx_text_sources, texts, ['-dict=' + meson.current_source_dir() / 'ptx.dict']],
    'fuzz_fatbin': [sim_ptx_image_sources, images, []],
  }
  foreach name, parts : fuzzers
    fuzzer = custom_target(
      input: instrument.process(name + '.cpp', parts[0]),
      output: name,
      command: [clang, sanitizers, '@INPUT@', '-lfmt', '-llz4', '-lzstd', '-o', '@OUTPUT@'],
    )
    seeds = []
    foreach seed : parts[1]
      seeds += seed.full_path()
    endforeach
    test(
      name,
      fuzzer,
      args: ['-seed=1', '-runs=20000', '-seed_inputs=' + ','.join(seeds), parts[2]],
      depends: parts[1],
      timeout: 120,
    )
  endforeach
endif
