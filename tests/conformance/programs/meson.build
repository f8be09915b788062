recursive = ['-Xptxas=-suppress-stack-size-warning']

# A program's source, its recording, and its flags.
foreach name, program : {
  'calls': ['calls.cu', 'calls.h100.txt', recursive],
  'calls_for_debugger': ['calls.cu', 'calls.h100.txt', recursive + ['-G']],
  'clusters': ['clusters.cu', 'clusters.h100.txt', []],
  'fast_math_library': ['math_library.cu', 'fast_math_library.h100.txt', ['--use_fast_math']],
  'math_library': ['math_library.cu', 'math_library.h100.txt', []],
  'printing': ['printing.cu', 'printing.h100.txt', []],
  'synchronisation': ['synchronisation.cu', 'synchronisation.h100.txt', []],
}
  binary = executable(name, program[0], cuda_args: program[2], include_directories: root_include)
  test('conformance ' + name, matches_gpu, args: [files(program[1]), tilecheck, '--', binary])
endforeach
