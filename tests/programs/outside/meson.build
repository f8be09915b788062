python = find_program('python3')
cutlass_source = run_command(
  python,
  '-c', 'import importlib.util as u; print(*u.find_spec("cutlass_library").submodule_search_locations)',
  check: true,
).stdout().strip() / 'source'
cutlass = declare_dependency(
  compile_args: [
    '-isystem=' + cutlass_source / 'include',
    '-isystem=' + cutlass_source / 'tools/util/include',
    '--expt-relaxed-constexpr',
    # As CUTLASS is meant to be built: its assertions make ptxas serialise wgmma.
    '-DNDEBUG',
  ],
)

foreach name : ['cutlass_tma', 'cutlass_pingpong', 'cutlass_cooperative', 'cutlass_fp8', 'cutlass_sm80']
  program = executable(
    name,
    name + '.cu',
    dependencies: [harness, cutlass],
    override_options: ['werror=false', 'warning_level=0'],
  )
endforeach
thrust = executable('thrust', 'thrust.cu', dependencies: harness)
triton_runner = executable(
  'triton_runner',
  'triton_runner.cpp',
  dependencies: [harness, cuda_headers],
  link_args: ['-L' + cuda_root / 'lib64', '-l:libcudart.so.13'],
  build_rpath: cuda_root / 'lib64',
)
