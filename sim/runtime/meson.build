sim_runtime = declare_dependency(include_directories: root_include)
