"""Hands a property to Hypothesis, which draws its cases, shrinks a failure and saves it."""

import contextlib
import re
from collections.abc import Callable, Sequence

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from ._case import Draws, Inapplicable
from ._ready import BATTERY
from ._trial import Describe, Property, Trial


def check(
    describe: Describe,
    property: Property,
    *,
    cases: int | None = None,
    same_bits: bool = True,
    sm_counts: Sequence[int] = (2, 7),
) -> None:
    """Raises for the smallest case that fails, or if the property has nothing to test."""
    __tracebackhide__ = True
    if lack := _search(describe, property, cases, same_bits, sm_counts):
        raise AssertionError(f"{property.name} has nothing to test: {lack}")


def battery(
    describe: Describe,
    *,
    cases: int | None = None,
    same_bits: bool = True,
    sm_counts: Sequence[int] = (2, 7),
) -> Callable[[Property], None]:
    """A test for pytest of each property but agrees_across: `test_gemm = battery(describe)`."""
    import pytest

    properties = [make() for make in BATTERY]

    @pytest.mark.parametrize("property", properties, ids=[own.name for own in properties])
    def test(property: Property) -> None:
        __tracebackhide__ = True
        if lack := _search(describe, property, cases, same_bits, sm_counts):
            pytest.skip(lack)

    return test


def _search(
    describe: Describe,
    property: Property,
    cases: int | None,
    same_bits: bool,
    sm_counts: Sequence[int],
) -> str | None:
    """Returns why there was nothing to test, if so."""
    __tracebackhide__ = True
    if not isinstance(property, Property):
        raise TypeError(f"{property!r} is no property; call it, as in matches_reference()")
    lacks: list[str] = []
    launches: list[bool] = []

    def test(data: st.DataObject) -> None:
        __tracebackhide__ = True
        trial = Trial(describe, Draws(data), same_bits, sm_counts)
        try:
            property.test(trial)
        except Inapplicable as lack:
            lacks.append(str(lack))
        except HypothesisException:
            raise
        except Exception:
            if hypothesis.control.current_build_context().is_final:
                with contextlib.suppress(Exception):  # the description may be what failed
                    for line in trial.inputs():
                        hypothesis.note(line)
            raise
        else:
            launches.append(trial.has_launched)

    # Hypothesis saves failures under the test's name.
    owner = getattr(describe, "func", describe)
    test.__name__ = re.sub(r"\W", "_", f"{getattr(owner, '__qualname__', '')}_{property.name}")
    inherited = hypothesis.settings()
    settings = hypothesis.settings(
        max_examples=inherited.max_examples if cases is None else cases,
        deadline=None,
        # It traces every line of Python, and runs hundreds more cases.
        phases=[phase for phase in inherited.phases if phase != hypothesis.Phase.explain],
        report_multiple_bugs=False,
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
    )
    settings(hypothesis.given(st.data())(test))()
    if not launches:
        return lacks[-1]
    if not any(launches):
        raise AssertionError(f"no case of {property.name} launched a kernel")
    return None
