foreach name : ['replay', 'compare', 'plan']
  test(
    'traces ' + name,
    python,
    args: files('test_@0@.py'.format(name)),
    env: cli_environment + {
      'GALLERY': gallery.full_path(),
      'PYTHONPATH': meson.project_source_root() / 'tests/cli',
    },
    depends: [tilecheck, gallery],
    timeout: 300,
  )
endforeach

if clang.found() and not is_sanitized
  seeds = []
  foreach seed : ['version_1.trace', 'raw_page.csv', 'details_page.csv']
    seeds += meson.current_source_dir() / seed
  endforeach
  test(
    'fuzz_readers',
    custom_target(
      input: instrument.process(
        'fuzz_readers.cpp',
        traces_csv_sources,
        files('../../sim/stream/block_codec.cpp', '../../sim/stream/codec.cpp'),
        files('../../traces/file/reader.cpp'),
        extra_args: '-O0',
      ),
      output: 'fuzz_readers',
      command: [clang, sanitizers, '@INPUT@', '-lfmt', '-lcsv', '-lzstd', '-o', '@OUTPUT@'],
    ),
    args: ['-seed=1', '-runs=20000', '-max_len=16384', '-seed_inputs=' + ','.join(seeds)],
    timeout: 120,
  )
endif
