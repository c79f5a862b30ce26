from collections.abc import Callable

REGISTERS_ORIGIN: int

class Hooks:
    deadline: int
    error: BaseException | None
    def __init__(
        self,
        stop: int,
        origin: int,
        size: int,
        jump_cycles: int,
        measure: Callable[[int, int], tuple[int, int]],
        on_unknown: Callable[[int], int],
    ) -> None: ...
    @property
    def readers(self) -> dict[int, Callable[[], int]]: ...
    @property
    def writers(self) -> dict[int, Callable[[int], object]]: ...
    @property
    def addresses(self) -> tuple[int, int, int, int]: ...
    @property
    def instructions(self) -> int: ...
    @property
    def cycles(self) -> int: ...
    def by_block(self) -> dict[int, int]: ...
