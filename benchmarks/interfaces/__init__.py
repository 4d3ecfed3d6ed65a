"""Each feature through each interface, beside a peer, on small and large inputs."""

from collections.abc import Callable

from benchmarks.corpora import Split

Job = Callable[[], object]
Race = tuple[str, Job, Job]  # its name, ours, and the peer's


def query_for(test: Split) -> str:
    return " ".join(test.texts[0].split()[:6])
