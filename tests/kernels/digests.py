"""Prints a digest of each output of each manifest's examples, in the variants that repeat.

digests.h100.txt is what this printed on an H100, from the repository's root:
  python3 -m tests.kernels.digests build/kernels/libkernel_bindings.so
"""

import hashlib
import sys
from pathlib import Path

from kernels.benchmark.bindings import Library
from kernels.benchmark.manifest import load_all
from tests.kernels.device_case import DeviceCase


def main() -> None:
    library = Library(Path(sys.argv[1]))
    for manifest in load_all().values():
        for case in (case for case in manifest.examples if case.repeats):
            on_device = DeviceCase(case, library)
            on_device.launch()
            outputs = (on_device.read(name) for name, t in case.tensors.items() if t.output)
            digests = (hashlib.sha256(output).hexdigest()[:16] for output in outputs)
            print(case.operator, case.variant, case.dtype, case.sizes, *digests)


if __name__ == "__main__":
    main()
