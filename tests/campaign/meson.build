foreach name : ['campaign', 'slurm']
  test(
    name,
    python,
    args: files('test_@0@.py'.format(name)),
    env: cli_environment + {
      'FORGETFUL': demo_forgetful.full_path(),
      'PYTHONPATH': meson.project_source_root() / 'tests/cli',
    },
    depends: [cli_programs, demo_forgetful],
    timeout: 300,
  )
endforeach
