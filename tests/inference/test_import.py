import subprocess
import sys

PROGRAM = """
import sys, threading, numpy
before = {name.partition(".")[0] for name in sys.modules}
settings = numpy.geterr()

import fastfuzzy as ff
x = ff.Variable("x", (0, 1), {"t": ff.Gaussian(0, 1)})
system = ff.System([x], [ff.Variable.partition("y", (0, 1), 3)], "if x is t then y is t1")
system(0.5), system.evaluate(numpy.zeros((9, 1))), system.evaluate({"x": [0.5]})

loaded = {name.partition(".")[0] for name in sys.modules} - before - sys.stdlib_module_names
print(*sorted(name for name in loaded if "cython" not in name))
assert threading.active_count() == 1
assert numpy.geterr() == settings
assert sys.float_info.min / 2 > 0, "subnormal numbers are flushed"
"""


def test_importing_and_evaluating_load_numpy_alone_and_leave_no_trace():
    result = subprocess.run([sys.executable, "-W", "error", "-c", PROGRAM], capture_output=True, text=True)
    assert (result.stdout, result.stderr, result.returncode) == ("fastfuzzy\n", "", 0)
