from collections.abc import Mapping, Sequence

def call(
    name: str,
    arguments: Mapping[str, tuple[str, int, Sequence[int], Sequence[int]]],
    launches: bool,
    stream: int,
    /,
) -> int: ...
