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

commands = {'thrust': [executable('thrust', 'thrust.cu', dependencies: harness)]}
foreach family : ['tma', 'pingpong', 'cooperative', 'fp8', 'sm80']
  name = 'cutlass_' + family
  program = executable(
    name,
    name + '.cu',
    dependencies: [harness, cutlass],
    override_options: ['werror=false', 'warning_level=0'],
  )
  commands += {name: [program]}
endforeach

triton_runner = executable(
  'triton_runner',
  'triton_runner.cpp',
  dependencies: [harness, cuda_headers],
  link_args: ['-L' + cuda_root / 'lib64', '-l:libcudart.so.13'],
  build_rpath: cuda_root / 'lib64',
)
triton_launches = custom_target(
  input: ['compile_triton.py', 'triton_kernels.py'],
  output: 'launches.txt',
  build_by_default: true,
  command: [python, '@INPUT0@', '@OUTDIR@'],
)
commands += {'triton': [triton_runner, triton_launches]}

# Every check is on, and only the faults that docs/races.md describes are waived.
foreach name, command : commands
  waivers = meson.current_source_dir() / (name + '.waivers.toml')
  options = import('fs').exists(waivers) ? ['--waivers', waivers] : []
  test(
    name,
    matches_gpu,
    args: [meson.current_source_dir() / (name + '.h100.txt'), tilecheck, options, '--', command],
    suite: 'outside',
    timeout: 300,
  )
endforeach
