# Recorded on an H100 80GB HBM3 with driver 580, by `NAME > NAME.h100.txt`, and for the last by
# `misuse | xargs -n 1 misuse | sort > misuse.h100.txt`.

# The second has the findings of the maps that the driver refuses turned off.
foreach name, options : {
  'mbarriers': [],
  'tensor_map_encoding': ['--check', 'none'],
  'plain_copies': [],
  'tensor_copies': [],
}
  program = executable(name, name + '.cu', include_directories: root_include)
  foreach seed : name == 'tensor_map_encoding' ? ['0'] : ['0', '1']
    test(
      'conformance @0@, seed @1@'.format(name, seed),
      matches_gpu,
      args: [files(name + '.h100.txt'), tilecheck, options, '--seed', seed, '--', program],
    )
  endforeach
endforeach

test(
  'misuse of asynchronous instructions',
  find_program('check_misuse.py'),
  args: [
    tilecheck,
    executable('misuse', 'misuse.cu', include_directories: root_include),
    files('misuse.cu', 'misuse.h100.txt'),
  ],
)
