sweep = executable('sweep', 'sweep.cu')

test(
  'approximate instructions on a sample',
  matches_gpu,
  args: [files('sample.h100.txt'), tilecheck, '--check', 'none', '--', sweep, 'digest', '8', '4099'],
)
test(
  'approximate instructions on every input',
  matches_gpu,
  args: [files('every_input.h100.txt'), tilecheck, '--check', 'none', '--', sweep, 'digest', '8', '1'],
  suite: 'outside',
  timeout: 3600,
)
