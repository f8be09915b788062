sim_ptx = declare_dependency(include_directories: root_include)
