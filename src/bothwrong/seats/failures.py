"""The failures of a model server that no retry will mend, in the same words for every provider."""

from bothwrong.errors import InputError, StoppedEarlyError
from bothwrong.seats import endpoints
from bothwrong.seats.spec import SeatSpec


def bad_key(spec: SeatSpec, said: str) -> InputError:
    sent_none = not spec.api_key_env and not endpoints.is_at_home(spec)
    problem = "wants a key: name its variable in api_key_env" if sent_none else "refused the key"
    return InputError("bad-key", f"Seat '{spec.name}': {endpoints.server(spec)} {problem}. {said}")


def unknown_model(spec: SeatSpec, said: str) -> InputError:
    check = "the name and the base_url" if spec.base_url else "the name"
    return InputError(
        "unknown-model",
        f"Seat '{spec.name}': {endpoints.server(spec)} has no model '{spec.model_name}'. "
        f"Check {check}. {said}",
    )


def unreachable(spec: SeatSpec, said: str) -> InputError:
    return InputError(
        "seat-unreachable",
        f"Seat '{spec.name}': cannot reach {endpoints.server(spec)}. Check that the server is "
        f"up and the address right. {said}",
    )


def out_of_credit(spec: SeatSpec, said: str) -> StoppedEarlyError:
    return StoppedEarlyError(
        "out-of-credit",
        f"Seat '{spec.name}' has used up its quota or credit. {said}",
    )
