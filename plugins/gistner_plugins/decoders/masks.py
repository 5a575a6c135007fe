from gistner import Allowed, Array


def viable_tags(allowed: Allowed, lengths: Array) -> Array:
    """The allowed tags from which an allowed path can still be finished."""
    viable = allowed.tags.copy()
    for position in range(viable.shape[1] - 1, 0, -1):
        has_ended = (position >= lengths)[:, None]
        viable[:, position - 1] &= (viable[:, position] @ allowed.transitions.T) | has_ended
    return viable
