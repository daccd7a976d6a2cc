from numpy.random import MT19937

from rselect.types import Ints

def sample(twister: MT19937, n: int, size: int, replace: bool) -> Ints: ...
