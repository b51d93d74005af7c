from Cython.Build import cythonize
from setuptools import Extension, setup

import fastfuzzy as ff

modules = [
    Extension(name, [name + suffix], include_dirs=[ff.embed.get_include()])
    for name, suffix in [("host_in_cython", ".pyx"), ("host_in_c", ".c")]
]
setup(ext_modules=cythonize(modules, build_dir="build"), py_modules=[])
