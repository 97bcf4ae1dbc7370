"""Dividing work among jobs. A shard's name is such as 2-of-4."""

MAX_SHARDS = 1000
MAX_SHARD = 5_000_000  # candidates, which some steps hold together


def shard_names(count: int) -> list[str]:
    return [f"{number}-of-{count}" for number in range(1, count + 1)]


def dealt(shard: str) -> slice:
    """A shard's paragraphs or blocks. They are dealt in turn, which evens out the shards."""
    number, count = map(int, shard.split("-of-"))
    return slice(number - 1, None, count)
