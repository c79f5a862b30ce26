"""An STM32F405 with no crystal, and the cable on USART1."""

from darter.hil.emulator.chips._stm32f4 import Stm32f4


class Board(Stm32f4):
    pass
