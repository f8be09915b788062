"""The examples of docs/python.md run as they stand."""

import re
import runpy
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/python.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


@pytest.mark.parametrize("number", range(3))
def test_example(number, tmp_path):
    assert len(EXAMPLES) == 3
    script = tmp_path / "example.py"  # Triton reads a kernel's source from its file
    script.write_text(EXAMPLES[number])
    runpy.run_path(str(script))
