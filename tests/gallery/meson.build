gallery = executable(
  'gallery',
  'gallery.cu',
  include_directories: root_include,
  dependencies: tilecheck_control,
)

foreach kind : ['quiet', 'invalid-launch', 'misaligned', 'deadlock']
  test(
    'gallery ' + kind,
    find_program('check.py'),
    args: [tilecheck, gallery, kind],
    env: {'PYTHONDONTWRITEBYTECODE': '1'},
    timeout: 300,
  )
endforeach
