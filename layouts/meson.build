layouts = declare_dependency(include_directories: root_include)
# For the host only. The installed property library holds a copy, so it uses no other library.
grid_picture = files('grid_picture.cpp')
subdir('include/tilecheck/layouts')
